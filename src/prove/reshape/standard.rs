//! The attributes that the C standard bears out for some library functions.

use crate::prove::code::{Attributes, Captures, Parameter, Promises};
use crate::syntax::MemoryEffects;

const COMPUTE: &str =
    "abs labs ceil ceilf copysign copysignf fabs fabsf floor floorf rint rintf round roundf trunc truncf";
const READ: &str = "bcmp memchr memcmp strchr strcmp strlen strncmp strrchr strstr";
const WRITE: &str = "memcpy memmove memset stpcpy strcpy strncpy";
/// Each with the index of its stream.
const PRINT: [(&str, Option<usize>); 7] = [
    ("fprintf", Some(0)),
    ("fputc", Some(1)),
    ("fputs", Some(1)),
    ("fwrite", Some(3)),
    ("printf", None),
    ("putchar", None),
    ("puts", None),
];

/// Whether all that a call or a declaration promises of a library function is true.
pub fn is_borne_out(name: &str, promised: &Attributes) -> bool {
    let is_in = |list: &str| list.split(' ').any(|listed| listed == name);
    let stream = PRINT.iter().find(|&&(printer, _)| printer == name).map(|&(_, stream)| stream);
    let mut known =
        Attributes { parameters: vec![Parameter::default(); promised.parameters.len()], ..Attributes::default() };
    known.result.ty.clone_from(&promised.result.ty);
    if stream.is_some() {
        known.promises = Promises::NOUNWIND | Promises::NOFREE;
    } else if is_in(COMPUTE) || is_in(READ) || is_in(WRITE) {
        known.promises = Promises::NOUNWIND
            | Promises::NOFREE
            | Promises::WILLRETURN
            | Promises::NOSYNC
            | Promises::NOCALLBACK
            | Promises::NORECURSE;
        let arguments = |is_so: bool| if is_so { MemoryEffects::ARGUMENTS } else { 0 };
        known.memory =
            MemoryEffects { reads: arguments(!is_in(COMPUTE) && name != "memset"), writes: arguments(is_in(WRITE)) };
    } else {
        return promised.first_unfounded(&known).is_none();
    }
    for (index, parameter) in known.parameters.iter_mut().enumerate() {
        let is_destination = index == 0 && is_in(WRITE);
        // A format may ask for a count to be written through any argument after it.
        let is_written =
            stream == Some(Some(index)) || (promised.is_variadic && index > usize::from(name == "fprintf"));
        parameter.promises.set(Promises::READONLY, !is_destination && !is_written);
        parameter.promises.set(Promises::WRITEONLY, is_destination);
        parameter.promises.set(Promises::RETURNED, is_destination && name != "stpcpy");
        parameter.promises.set(Promises::NOALIAS, is_in(WRITE) && name != "memmove");
        parameter.captures = if is_written && promised.is_variadic { Captures::all() } else { Captures::empty() };
        parameter.captures_by_result =
            if index == 0 && promised.result.ty == "ptr" { Captures::all() } else { parameter.captures };
    }
    promised.first_unfounded(&known).is_none()
}
