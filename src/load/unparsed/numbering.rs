//! LLVM numbers the values and blocks that a text leaves unnamed. That takes the grammar, so it is not done here.

use super::statements::{is_label, keyword};
use crate::load::words::Word;
use crate::syntax::debug_info;

/// Whether a function uses a `%1` that could be one of those.
pub fn is_implicit(header: &[Word], body: &[&[Word]]) -> bool {
    let is_numbered = |word: &Word| matches!(word.text.as_bytes(), [b'%', b'0'..=b'9', ..]);
    let uses_numbers = body.iter().any(|line| line.iter().skip(1).any(is_numbered));
    let has_unlabelled_block = body.windows(2).any(|lines| ends_block(lines[0]) && !is_label(lines[1]));
    uses_numbers
        && (has_unlabelled_block || has_unnamed_parameter(header) || body.iter().any(|line| has_unnamed_result(line)))
}

fn ends_block(line: &[Word]) -> bool {
    !is_label(line)
        && matches!(keyword(line), "ret" | "br" | "switch" | "indirectbr" | "invoke" | "resume" | "unreachable")
}

fn has_unnamed_parameter(header: &[Word]) -> bool {
    let after_name = header.iter().skip_while(|word| !word.text.starts_with('@')).skip(2);
    let list: Vec<&Word> = after_name.take_while(|word| word.depth > 0).collect();
    list.split(|word| word.depth == 1 && word.text == ",").any(|parameter| match parameter {
        [] => false,
        [only] => only.text != "...",
        [.., last] => !last.text.starts_with('%'),
    })
}

fn has_unnamed_result(line: &[Word]) -> bool {
    if is_label(line) || line.get(1).is_some_and(|second| second.text == "=") {
        return false;
    }
    match keyword(line) {
        "store" | "fence" | "catchret" | "cleanupret" | "uselistorder" => false,
        "call" | "tail" | "musttail" | "notail" | "invoke" | "callbr" => {
            !line.windows(2).any(|pair| pair[0].depth == 1 && pair[0].text == "void" && pair[1].text != "*")
        }
        keyword => !ends_block(line) && !debug_info::is_record(keyword.as_bytes()),
    }
}
