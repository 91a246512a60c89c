//! Finds the metadata nodes that an abridged text needs.

use index_vec::{IndexVec, index_vec};

use crate::load::survey::{NameId, Survey};
use crate::syntax::{LineKind, debug_info};

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Nothing,
    /// It is a list in debug info, and may as well be empty. A report takes only files and lines from debug info,
    /// while the lists of a unit lead to all its types and variables.
    Name,
    Content,
}

/// What `roots` need of each node, directly or not.
pub fn needs(survey: &Survey, roots: Vec<NameId>, ignores_debug_info: bool) -> IndexVec<NameId, Need> {
    let node = |name| survey.definition(name).filter(|extent| extent.kind == LineKind::Node);
    let is_list = |name| node(name).is_some_and(|node| survey.content_of(node).starts_with(b"!{"));
    let (mut needs, mut pending) = (index_vec![Need::Nothing; survey.names.len()], roots);
    while let Some(name) = pending.pop() {
        let is_new = std::mem::replace(&mut needs[name], Need::Content) != Need::Content;
        let Some(user) = node(name).filter(|_| is_new) else { continue };
        let is_ignored = ignores_debug_info && debug_info::is_node(survey.content_of(user));
        for used in survey.mentions_in(user).iter().map(|mention| mention.name) {
            match needs[used] {
                Need::Content => {}
                _ if is_ignored && is_list(used) => needs[used] = Need::Name,
                _ => pending.push(used),
            }
        }
    }
    needs
}
