//! The edits that two compilers make all over: to flags, attributes, metadata and lifetime markers.

use super::{Diff, Edit, Note, Row, Section};
use crate::syntax::{is_flag, is_parameter_attribute, tokens};

impl Diff {
    /// How many of its edits are such trifles. With one compiler on both sides none is: it may be what the user is after.
    pub(super) fn trifles(&self) -> usize {
        if !self.is_across_compilers {
            return 0;
        }
        self.sections.iter().flat_map(Section::all_rows).map(trifles_in).sum()
    }
}

fn trifles_in(row: &Row) -> usize {
    if row.each_line().all(|line| line.text.contains("@llvm.lifetime.")) {
        return row.edits.len();
    }
    let is_in_group = |edit: &Edit| {
        let changes =
            row.notes.iter().filter_map(|note| if let Note::Attributes(all) = note { Some(all) } else { None });
        changes.flatten().any(|change| edit.tokens() == Some(change.as_ref().map(String::as_str)))
    };
    row.edits.iter().filter(|edit| is_in_group(edit) || is_of_annotations(edit)).count()
}

fn is_of_annotations(edit: &Edit) -> bool {
    let is_annotation = |word: &str| is_flag(word) || is_parameter_attribute(word) || word.starts_with(['!', '(', ')']);
    let has_no_more = |text: &str| tokens(text, 0).all(|token| token.depth > 0 || is_annotation(token.text));
    edit.tokens().is_some_and(|texts| has_no_more(texts.left) && has_no_more(texts.right))
}
