//! Gives nodes back the numbers that they have in the file. LLVM numbers only those that it was handed, so without most
//! of the debug info it would print `!tbaa !812` as `!tbaa !40`.
//!
//! A list of the nodes goes through LLVM with the text, and comes back with their new numbers. It is attached to a
//! declaration that follows all functions, so that LLVM still prints the nodes in the order of their first use.

use index_vec::index_vec;

use crate::load::llvm::Printed;
use crate::load::survey::{NameId, Survey};
use crate::syntax::LineKind;

const CARRIER: &[u8] = b"@irdiff.nodes";

/// Some nodes of an input, by their names there.
pub struct NodeList<'s> {
    survey: &'s Survey<'s>,
    names: Vec<&'s [u8]>,
}

impl<'s> NodeList<'s> {
    pub fn new(survey: &'s Survey, nodes: impl Iterator<Item = NameId>) -> Self {
        // LLVM prints these in place, with no number.
        let is_numbered = |&name: &NameId| {
            survey.definition(name).is_some_and(|it| !survey.content_of(it).starts_with(b"!DIExpression"))
        };
        NodeList { survey, names: nodes.filter(is_numbered).map(|name| survey.name(name)).collect() }
    }

    /// The symbol at the start keeps LLVM from merging the list with a node of the input.
    pub fn declaration(&self) -> Vec<u8> {
        let mut line = [b"declare !irdiff.nodes !{ptr ", CARRIER].concat();
        self.names.iter().for_each(|name| line.extend(b", ".iter().chain(*name)));
        [&line, &b"} void "[..], CARRIER, b"()\n"].concat()
    }

    /// What LLVM printed, with the input's numbers and without the list. `None` if the list is not as it was written.
    pub fn restore(&self, mut printed: Printed) -> Option<Printed> {
        let survey = Survey::of(printed.text.as_bytes());
        let functions = survey.extents.iter().filter(|it| matches!(it.kind, LineKind::Define | LineKind::Declare));
        let (position, carrier) =
            functions.enumerate().find(|(_, it)| it.name.is_some_and(|name| survey.name(name) == CARRIER))?;
        let list = survey.definition(survey.mentions_in(carrier).first()?.name)?;
        // Its own name and the symbol come first.
        let new_names = survey.mentions_in(list).get(2..).filter(|names| names.len() == self.names.len())?;
        let mut old_names = index_vec![None; survey.names.len()];
        for (new, &old_name) in new_names.iter().zip(&self.names) {
            old_names[new.name].get_or_insert(old_name);
        }

        // A node that has no number in the input, such as one that an upgrade made, gets one that is not used there.
        let unused = self.highest_number() + 1;
        let mut restored = Vec::with_capacity(survey.text.len());
        for extent in survey.extents.iter().filter(|it| it.text != carrier.text && it.text != list.text) {
            let mut copied = extent.text.start;
            for &mention in survey.mentions_in(extent).iter().filter(|it| survey.name(it.name)[0] == b'!') {
                restored.extend(&survey.text[copied..mention.start as usize]);
                match old_names[mention.name] {
                    Some(old_name) => restored.extend(old_name),
                    None => restored.extend(format!("!{}", unused + mention.name.index()).bytes()),
                }
                copied = survey.range_of(mention).end;
            }
            restored.extend(&survey.text[copied..extent.text.end]);
            restored.push(b'\n');
        }
        if let Some(counts) = &mut printed.block_counts {
            counts.get(position)?;
            counts.remove(position);
        }
        Some(Printed { text: String::from_utf8(restored).ok()?, ..printed })
    }

    fn highest_number(&self) -> usize {
        let numbers = self.survey.names.iter().filter_map(|name| name.text.strip_prefix(b"!"));
        let highest = numbers.max_by_key(|digits| (digits.len(), *digits));
        highest.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0)
    }
}
