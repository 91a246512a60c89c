//! Writes the metadata nodes that an abridged text needs. LLVM would parse the others only to drop them.

use index_vec::{IndexVec, index_vec};

use crate::load::survey::{Extent, NameId, Survey};
use crate::syntax::{LineKind, debug_info};

/// A node at the end of a longer chain is written late.
const MOST_DEPTH: usize = 32;

/// The definitions of nodes, in two parts.
#[derive(Default)]
pub struct NodeTexts {
    /// To go before all that uses them. For a node that is used above its definition, LLVM makes a placeholder and then
    /// replaces it in each user, which takes longer than the parse.
    pub early: Vec<u8>,
    /// Those that lead to a symbol, a type, a cycle or debug info. There the order can decide which nodes LLVM merges,
    /// and it attaches a `!DIAssignID` only if that is defined below.
    pub late: Vec<u8>,
    /// Those that are written as the input has them, in its order.
    pub whole: Vec<NameId>,
}

/// The nodes that `roots` need, directly or not.
pub fn write(survey: &Survey, roots: Vec<NameId>, ignores_debug_info: bool) -> NodeTexts {
    let needs = needs(survey, roots, ignores_debug_info);
    let mut writer = Writer { survey, is_early: index_vec![None; needs.len()], needs, texts: NodeTexts::default() };
    for node in survey.extents_of(LineKind::Node) {
        writer.texts.whole.extend(node.name.filter(|&name| writer.needs[name] == Need::Content));
        let is_late = |name| writer.needs[name] != Need::Nothing && !writer.write_early(name, MOST_DEPTH);
        if node.name.is_none_or(is_late) {
            writer.texts.late.extend(survey.text_of(node));
            writer.texts.late.push(b'\n');
        }
    }
    writer.texts
}

struct Writer<'s> {
    survey: &'s Survey<'s>,
    needs: IndexVec<NameId, Need>,
    /// `None` until that is decided.
    is_early: IndexVec<NameId, Option<bool>>,
    texts: NodeTexts,
}

impl Writer<'_> {
    /// Writes a node after its operands, if they can all be early too. Returns whether it is written.
    fn write_early(&mut self, name: NameId, depth: usize) -> bool {
        if let Some(is_early) = self.is_early[name] {
            return is_early;
        }
        let survey = self.survey;
        let Some(node) = node(survey, name).filter(|_| depth > 0) else { return false };
        // A node that leads back to this one gets this answer.
        self.is_early[name] = Some(false);
        let mut operands = survey.mentions_in(node).iter().map(|used| used.name).filter(|&used| used != name);
        if self.needs[name] == Need::Name {
            self.texts.early.extend([survey.name(name), b" = !{}"].concat());
        } else if !debug_info::is_node(survey.content_of(node))
            && operands.all(|operand| self.write_early(operand, depth - 1))
        {
            self.texts.early.extend(survey.text_of(node));
        } else {
            return false;
        }
        self.texts.early.push(b'\n');
        self.is_early[name] = Some(true);
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    /// It is a list in debug info, and may as well be empty. A report takes only files and lines from debug info,
    /// while the lists of a unit lead to all its types and variables.
    Name,
    Content,
}

fn needs(survey: &Survey, roots: Vec<NameId>, ignores_debug_info: bool) -> IndexVec<NameId, Need> {
    let is_list = |name| node(survey, name).is_some_and(|node| survey.content_of(node).starts_with(b"!{"));
    let (mut needs, mut pending) = (index_vec![Need::Nothing; survey.names.len()], roots);
    while let Some(name) = pending.pop() {
        let is_new = std::mem::replace(&mut needs[name], Need::Content) != Need::Content;
        let Some(user) = node(survey, name).filter(|_| is_new) else { continue };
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

fn node<'s>(survey: &'s Survey, name: NameId) -> Option<&'s Extent> {
    survey.definition(name).filter(|extent| extent.kind == LineKind::Node)
}
