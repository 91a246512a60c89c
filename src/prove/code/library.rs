//! What the C standard promises of some functions, and LLVM takes for granted when it adds attributes to their calls.

use crate::syntax::{Attribute, Span};

/// What a function needs of an argument that is a string: at least its terminator can be read.
pub fn of_argument(callee: &str, index: usize) -> Option<Attribute<'static>> {
    let strings: &[usize] = match callee {
        "@strlen" | "@strchr" | "@strrchr" | "@puts" | "@printf" => &[0],
        "@strcmp" | "@strcpy" | "@stpcpy" | "@strcat" | "@strstr" | "@sprintf" => &[0, 1],
        _ => &[],
    };
    strings.contains(&index).then_some(Attribute { name: "dereferenceable", argument: "1", span: Span::default() })
}
