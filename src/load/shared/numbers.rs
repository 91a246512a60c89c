//! Gives nodes back the numbers that they have in the file. LLVM numbers only those that it was handed, so without most
//! of the debug info it would print `!tbaa !812` as `!tbaa !40`.
//!
//! Named metadata that lists the nodes goes through LLVM with the text, and comes back with their new numbers.

use index_vec::index_vec;

use crate::load::survey::{NameId, Survey};
use crate::syntax::LineKind;

const LIST: &[u8] = b"!irdiff.nodes = !{";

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

    pub fn line(&self) -> Vec<u8> {
        [LIST, &self.names.join(&b", "[..]), b"}\n"].concat()
    }

    /// What LLVM printed, with the input's numbers and without the list. `None` if the list is not as it was written.
    pub fn restore(&self, printed: &str) -> Option<String> {
        let survey = Survey::of(printed.as_bytes());
        let list = survey.extents_of(LineKind::NamedMetadata).find(|it| survey.text_of(it).starts_with(LIST))?;
        if list.mentions.len() != self.names.len() {
            return None;
        }
        let mut old_names = index_vec![None; survey.names.len()];
        for (mention, &old_name) in survey.mentions_in(list).iter().zip(&self.names) {
            old_names[mention.name].get_or_insert(old_name);
        }

        // A node that the input lacks, such as one that an upgrade made, gets a number that it does not use.
        let unused = self.highest_number() + 1;
        let mut restored = Vec::with_capacity(printed.len() + printed.len() / 8);
        for (part, mentions) in [
            (0..list.text.start, &survey.mentions[..list.mentions.start]),
            (list.text.end..printed.len(), &survey.mentions[list.mentions.end..]),
        ] {
            let mut copied = part.start;
            for &mention in mentions.iter().filter(|mention| survey.name(mention.name)[0] == b'!') {
                restored.extend(&survey.text[copied..mention.start as usize]);
                match old_names[mention.name] {
                    Some(old_name) => restored.extend(old_name),
                    None => restored.extend(format!("!{}", unused + mention.name.index()).bytes()),
                }
                copied = survey.range_of(mention).end;
            }
            restored.extend(&survey.text[copied..part.end]);
        }
        String::from_utf8(restored).ok()
    }

    fn highest_number(&self) -> usize {
        let numbers = self.survey.names.iter().filter_map(|name| name.text.strip_prefix(b"!"));
        let highest = numbers.max_by_key(|digits| (digits.len(), *digits));
        highest.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0)
    }
}
