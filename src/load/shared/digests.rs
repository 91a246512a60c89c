//! For each name in a text, a hash that it shares with the names that the engine is likely to find the same.

use index_vec::{IndexVec, index_vec};

use super::Leniency;
use crate::hash::{hash, hash_in_order};
use crate::load::survey::{Extent, NameId, Survey};
use crate::syntax::{LineKind, debug_info, unquote};

/// How many levels of references are followed.
const DEPTH: usize = 24;

pub struct Digests<'s> {
    survey: &'s Survey<'s>,
    leniency: Leniency,
    digests: IndexVec<NameId, Option<u64>>,
}

impl<'s> Digests<'s> {
    pub fn of(survey: &'s Survey, leniency: Leniency) -> Self {
        let mut digests = Digests { survey, leniency, digests: index_vec![None; survey.names.len()] };
        for name in survey.names.indices() {
            digests.visit(name, DEPTH);
        }
        digests
    }

    pub fn get(&self, name: NameId) -> u64 {
        self.digests[name].unwrap_or_default()
    }

    fn visit(&mut self, name: NameId, depth: usize) -> u64 {
        if depth > 0 && self.digests[name].is_none() {
            // A node that refers to itself, directly or not, sees this value.
            self.digests[name] = Some(0);
            self.digests[name] = Some(self.digest(name, depth));
        }
        self.get(name)
    }

    fn digest(&mut self, name: NameId, depth: usize) -> u64 {
        let survey = self.survey;
        let Some(definition) = survey.definition(name) else { return hash(survey.name(name)) };
        let content = survey.content_of(definition);
        let own_text = match definition.kind {
            LineKind::Node if self.leniency.ignores_debug_info && debug_info::is_node(content) => return 0,
            // A change in its text, such as the label of an alias scope, is not one in its users.
            LineKind::Node if content.starts_with(b"distinct ") => 0,
            LineKind::Node => match self.tbaa_type_name(definition) {
                Some(name) => return hash(name),
                None => self.text_around_names(definition),
            },
            LineKind::Type | LineKind::AttributeGroup => self.text_around_names(definition),
            LineKind::Variable if survey.linkage(name) == b"private" => self.text_around_names(definition),
            _ => {
                let ([_, stem], name) = (self.leniency.name_keys, String::from_utf8_lossy(&survey.name(name)[1..]));
                return hash(stem(unquote(&name)));
            }
        };
        let used = survey.mentions_in(definition).iter().skip(1);
        hash_in_order(own_text, used.map(|mention| self.visit(mention.name, depth - 1)))
    }

    fn text_around_names(&self, definition: &Extent) -> u64 {
        hash_in_order(0, self.survey.gaps(definition).map(hash))
    }

    fn tbaa_type_name(&self, node: &Extent) -> Option<&'s str> {
        // A descriptor has a parent or fields. A node such as `!{!"branch_weights", i32 1}` has none.
        let content = str::from_utf8(self.survey.content_of(node)).ok().filter(|_| node.mentions.len() > 1)?;
        (self.leniency.tbaa_type_name)(content)
    }
}
