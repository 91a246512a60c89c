//! What the C standard says of some library functions.

use crate::prove::code::{Attributes, Captures, Parameter, Promises};
use crate::syntax::MemoryEffects;

pub struct Prototype {
    pub name: &'static str,
    /// Its result, and then its parameters. `p` is a pointer, `s` a string that it reads or writes, `m` a pointer to as
    /// many bytes as the last `z` says, `o` a stream, `i` an `int`, `z` a `size_t` or a `long`, `q` a `long long`, `f` a `float`, `d` a
    /// `double`, `v` nothing and `.` any more.
    pub letters: &'static str,
    pub job: Job,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Computes,
    Reads,
    /// To its first argument.
    Writes,
    Prints,
    Other,
}

const PROTOTYPES: [(Job, &str); 5] = [
    (
        Job::Computes,
        "abs:ii ceil:dd ceilf:ff copysign:ddd copysignf:fff fabs:dd fabsf:ff ffs:ii ffsl:iz ffsll:iq floor:dd floorf:ff labs:zz rint:dd \
        rintf:ff round:dd roundf:ff trunc:dd truncf:ff",
    ),
    (
        Job::Reads,
        "bcmp:immz memchr:ppiz memcmp:immz strchr:psi strcmp:iss strlen:zs strncmp:ippz strrchr:psi strstr:pss",
    ),
    (Job::Writes, "memcpy:pmmz memmove:pmmz memset:pmiz stpcpy:pss strcpy:pss strncpy:pppz"),
    (Job::Prints, "fprintf:iop. fputc:iio fputs:ipo fwrite:zpzzo printf:is. putchar:ii puts:is"),
    (Job::Other, "calloc:pzz free:vp malloc:pz realloc:ppz snprintf:ipzp. sprintf:iss. strcat:pss"),
];

impl Prototype {
    pub fn of(name: &str) -> Option<Prototype> {
        PROTOTYPES.iter().find_map(|&(job, all)| {
            let (name, letters) =
                all.split(' ').filter_map(|entry| entry.split_once(':')).find(|&(its, _)| its == name)?;
            Some(Prototype { name, letters, job })
        })
    }
}

/// Whether all that a call or a declaration promises of a library function is true.
pub fn is_borne_out(name: &str, promised: &Attributes) -> bool {
    let (job, stream) = Prototype::of(name).map_or((Job::Other, None), |its| (its.job, its.letters[1..].find('o')));
    let mut known =
        Attributes { parameters: vec![Parameter::default(); promised.parameters.len()], ..Attributes::default() };
    known.result.ty.clone_from(&promised.result.ty);
    if job == Job::Prints {
        known.promises = Promises::NOUNWIND | Promises::NOFREE;
    } else if job != Job::Other {
        known.promises = Promises::NOUNWIND
            | Promises::NOFREE
            | Promises::WILLRETURN
            | Promises::NOSYNC
            | Promises::NOCALLBACK
            | Promises::NORECURSE;
        let arguments = |is_so: bool| if is_so { MemoryEffects::ARGUMENTS } else { 0 };
        known.memory = MemoryEffects {
            reads: arguments(job != Job::Computes && name != "memset"),
            writes: arguments(job == Job::Writes),
        };
    } else {
        return promised.first_unfounded(&known).is_none();
    }
    for (index, parameter) in known.parameters.iter_mut().enumerate() {
        let is_destination = index == 0 && job == Job::Writes;
        // A format may ask for a count to be written through any argument after it.
        let is_written = stream == Some(index) || (promised.is_variadic && index > usize::from(name == "fprintf"));
        parameter.promises.set(Promises::READONLY, !is_destination && !is_written);
        parameter.promises.set(Promises::WRITEONLY, is_destination);
        parameter.promises.set(Promises::RETURNED, is_destination && name != "stpcpy");
        parameter.promises.set(Promises::NOALIAS, job == Job::Writes && name != "memmove");
        parameter.captures = if is_written && promised.is_variadic { Captures::all() } else { Captures::empty() };
        parameter.captures_by_result =
            if index == 0 && promised.result.ty == "ptr" { Captures::all() } else { parameter.captures };
    }
    promised.first_unfounded(&known).is_none()
}
