//! Writes the metadata nodes that an abridged text needs. LLVM would parse the others only to drop them.

use index_vec::{IndexVec, index_vec};

use crate::load::survey::{Extent, NameId, Survey};
use crate::syntax::{LineKind, debug_info};

/// A longer chain of tuples is taken for a cycle.
const MOST_DEPTH: usize = 32;

#[derive(Default)]
pub struct NodeTexts {
    /// Definitions to go above all that uses them. For a node that is used above its definition, LLVM makes a
    /// placeholder and then replaces it in each user, which takes longer than the parse.
    pub early: Vec<u8>,
    /// The other definitions, in the input's order. They lead to a symbol, a type or debug info, where the order counts:
    /// LLVM attaches a `!DIAssignID` only if that is defined below.
    pub late: Vec<u8>,
    /// The nodes in either part that have all their content.
    pub unabridged: Vec<NameId>,
}

/// The nodes that `roots` need, directly or not.
pub fn write(survey: &Survey, roots: Vec<NameId>, ignores_debug_info: bool) -> NodeTexts {
    let needs = needs(survey, roots, ignores_debug_info);
    // Cycles through debug info are not looked for.
    let early = if ignores_debug_info { early_nodes(survey, &needs).unwrap_or_default() } else { Vec::new() };
    let mut texts = NodeTexts::default();
    let mut is_written = index_vec![false; needs.len()];
    for name in early {
        is_written[name] = true;
        node(survey, name).into_iter().for_each(|node| write_line(&mut texts.early, survey.text_of(node)));
    }
    for node in survey.extents_of(LineKind::Node) {
        match node.name.map(|name| (name, needs[name])) {
            Some((_, Need::Nothing)) => {}
            Some((name, Need::Name)) => write_line(&mut texts.late, &[survey.name(name), b" = !{}"].concat()),
            Some((name, Need::Content)) => {
                texts.unabridged.push(name);
                if !is_written[name] {
                    write_line(&mut texts.late, survey.text_of(node));
                }
            }
            None => write_line(&mut texts.late, survey.text_of(node)),
        }
    }
    texts
}

pub fn write_line(text: &mut Vec<u8>, line: &[u8]) {
    text.extend(line);
    text.push(b'\n');
}

/// The tuples that lead only to other tuples, each after its operands. `None` if there is a cycle, since then the order
/// of all definitions can decide which nodes LLVM merges. It merges no `distinct` node, so one may name itself.
fn early_nodes(survey: &Survey, needs: &IndexVec<NameId, Need>) -> Option<Vec<NameId>> {
    let mut search = Search { survey, is_early: index_vec![None; needs.len()], early: Vec::new() };
    for name in needs.indices().filter(|&name| needs[name] == Need::Content) {
        search.visit(name, MOST_DEPTH)?;
    }
    Some(search.early)
}

struct Search<'s> {
    survey: &'s Survey<'s>,
    /// `None` until that is decided.
    is_early: IndexVec<NameId, Option<bool>>,
    early: Vec<NameId>,
}

impl Search<'_> {
    /// Whether a name is that of an early node. `None` if the depth runs out, as it does in a cycle.
    fn visit(&mut self, name: NameId, depth: usize) -> Option<bool> {
        if self.is_early[name].is_some() {
            return self.is_early[name];
        }
        let survey = self.survey;
        let Some(tuple) = node(survey, name).filter(|node| !debug_info::is_node(survey.content_of(node))) else {
            self.is_early[name] = Some(false);
            return Some(false);
        };
        let is_distinct = survey.content_of(tuple).starts_with(b"distinct ");
        let mut is_early = true;
        // The first mention is the definition's own name.
        for used in survey.mentions_in(tuple)[1..].iter().filter(|used| !is_distinct || used.name != name) {
            is_early &= self.visit(used.name, depth.checked_sub(1)?)?;
        }
        if is_early {
            self.early.push(name);
        }
        self.is_early[name] = Some(is_early);
        Some(is_early)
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
