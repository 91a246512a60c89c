//! The functions of C libraries and sanitizers that are told a place in the source.

use crate::ir::{ItemId, ItemKind, Module};
use crate::syntax::{Call, Type, unquote};

/// A letter for each parameter: `F` is the file, `L` the line, `N` the function's name, `C` the text of the
/// condition, and `i` any other integer.
const ASSERTIONS: &[(&str, &str)] = &[
    ("__assert_fail", "CFLN"),                         // glibc, musl
    ("__assert_perror_fail", "iFLN"),                  // glibc
    ("__assert_rtn", "NFLC"),                          // Darwin
    ("_assert", "CFL"),                                // Windows
    ("_wassert", "CFL"),                               // Windows
    ("__assert_func", "FLNC"),                         // newlib
    ("__assert2", "FLNC"),                             // Android, OpenBSD
    ("__assert13", "FLNC"),                            // NetBSD
    ("__assert_c99", "CFLN"),                          // Solaris
    ("__assert", "NFLC"),                              // FreeBSD
    ("__assert", "FLC"),                               // Android, newlib
    ("__assert", "CFL"),                               // Solaris, AIX
    ("__assertfail", "CFLNi"),                         // CUDA
    ("_ZSt21__glibcxx_assert_failPKciS0_S0_", "FLNC"), // libstdc++
];

const UBSAN: &str = "__ubsan_handle_";

/// What an argument of such a function is.
#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    /// A file, a line or a function's name.
    Location,
    /// The text of an assertion.
    Condition,
    /// The address of a record that has locations in it.
    Record,
    Other,
}

pub fn is_reporter(module: &Module, item: ItemId) -> bool {
    let name = unquote(module.name(item));
    // A name with two underscores is the C library's even where the module holds that library too.
    module.items[item].kind == ItemKind::Function
        && (module.is_declaration(item) || name.starts_with("__"))
        && (name.starts_with(UBSAN) || ASSERTIONS.iter().any(|&(known, _)| known == name))
}

/// What each argument of a call to a reporter is. Empty if the call has not the expected types.
pub fn arguments(call: &Call) -> Vec<Argument> {
    let name = unquote(&call.callee.text[1..]);
    if let Some(check) = name.strip_prefix(UBSAN) {
        // These two are also told where the `return` is.
        let has_two_records = check.starts_with("nonnull_return") || check.starts_with("nullability_return");
        return vec![Argument::Record; 1 + usize::from(has_two_records)];
    }
    let fits = |letters: &str| {
        let mut types = letters.chars().zip(&call.arguments);
        letters.len() == call.arguments.len()
            && types.all(|(letter, argument)| matches!(letter, 'L' | 'i') == matches!(argument.ty, Type::Integer(_)))
    };
    let signature = ASSERTIONS.iter().find(|&&(known, letters)| known == name && fits(letters));
    let argument = |letter: char| match letter {
        'F' | 'L' | 'N' => Argument::Location,
        'C' => Argument::Condition,
        _ => Argument::Other,
    };
    signature.map_or_else(Vec::new, |(_, letters)| letters.chars().map(argument).collect())
}
