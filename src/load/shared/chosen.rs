//! Finds the function bodies that matter when only some symbols are to be compared.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::bodies::{Use, use_of};
use super::digests::Digests;
use crate::load::survey::{Extent, NameId, Survey};
use crate::pair::{Pair, Side};
use crate::syntax::LineKind;

/// The symbols that the user chose.
pub struct Choice<'c> {
    /// Which of some names, given without their `@`.
    pub picks: &'c (dyn Fn(&[&str]) -> Vec<bool> + Sync),
    pub callees: Wanted,
}

/// When the internal functions that a chosen symbol uses matter too.
#[derive(Clone, Copy)]
pub enum Wanted {
    Never,
    IfUnchanged,
    Always,
}

type Flags = Pair<IndexVec<NameId, bool>>;

pub struct Scope<'a> {
    pub surveys: Pair<&'a Survey<'a>>,
    pub digests: Pair<&'a Digests<'a>>,
    /// For each symbol that pairs by its name, the other.
    pub partners: Pair<FxHashMap<NameId, NameId>>,
    pub ignores_debug_info: bool,
}

impl Scope<'_> {
    /// For each name, whether the report depends on its definition. `is_shared` is about a function on the left.
    pub fn needed(&self, choice: &Choice, is_shared: impl Fn(NameId) -> bool) -> Flags {
        let roots = self.chosen(choice);
        let may_be_unchanged = |&(side, root): &(Side, NameId)| {
            let is_function = self.surveys[side].definition(root).is_some_and(|root| root.kind == LineKind::Define);
            side == Side::Left && (!is_function || is_shared(root))
        };
        let with_callees = match choice.callees {
            Wanted::Never => false,
            Wanted::IfUnchanged => roots.iter().any(may_be_unchanged),
            Wanted::Always => true,
        };
        let reached = self.reach(roots, with_callees);
        Pair::in_parallel(|side| self.with_voters(side, &reached[side]))
    }

    fn chosen(&self, choice: &Choice) -> Vec<(Side, NameId)> {
        let (mut symbols, mut names) = (Vec::new(), Vec::new());
        for side in Side::BOTH {
            for (symbol, name) in self.surveys[side].names.iter_enumerated() {
                if let Some(name) = name.text.strip_prefix(b"@").and_then(|name| str::from_utf8(name).ok()) {
                    symbols.push((side, symbol));
                    names.push(name);
                }
            }
        }
        symbols
            .into_iter()
            .zip((choice.picks)(&names))
            .filter(|&(_, is_picked)| is_picked)
            .map(|(symbol, _)| symbol)
            .collect()
    }

    /// The chosen symbols, and what they take along.
    fn reach(&self, mut pending: Vec<(Side, NameId)>, with_callees: bool) -> Flags {
        let mut is_reached = self.surveys.map(|survey| index_vec![false; survey.names.len()]);
        while let Some((side, name)) = pending.pop() {
            if std::mem::replace(&mut is_reached[side][name], true) {
                continue;
            }
            pending.extend(self.partners[side].get(&name).map(|&partner| (side.other(), partner)));
            let Some(user) = self.surveys[side].definition(name) else { continue };
            let is_taken_along = |&used: &NameId| {
                let is_callee = with_callees && self.surveys[side].linkage(used) == b"internal";
                user.kind == LineKind::Alias || is_callee || !self.has_namesake(side, used)
            };
            pending.extend(self.used_by(side, user).filter(is_taken_along).map(|used| (side, used)));
        }
        is_reached
    }

    fn has_namesake(&self, side: Side, symbol: NameId) -> bool {
        let partner = self.partners[side].get(&symbol);
        partner.is_some_and(|&partner| self.surveys[side.other()].name(partner) == self.surveys[side].name(symbol))
    }

    fn used_by(&self, side: Side, user: &Extent) -> impl Iterator<Item = NameId> {
        let survey = self.surveys[side];
        let mentions = survey.mentions_in(user).iter();
        mentions
            .filter(move |&&used| use_of(survey, used, self.ignores_debug_info) != Use::Ignored)
            .map(|used| used.name)
    }

    /// An item that pairs neither by name nor by content pairs by its uses, so this adds all its users.
    fn with_voters(&self, side: Side, is_reached: &IndexVec<NameId, bool>) -> IndexVec<NameId, bool> {
        let survey = self.surveys[side];
        let mut counts: FxHashMap<u64, Pair<usize>> = FxHashMap::default();
        for side in Side::BOTH {
            for name in self.surveys[side].names.indices() {
                counts.entry(self.digests[side].get(name)).or_default()[side] += 1;
            }
        }
        let pairs_by_use = |name: NameId| {
            let counts = counts[&self.digests[side].get(name)];
            match survey.definition(name) {
                None => false,
                Some(node) if node.kind == LineKind::Node => {
                    survey.content_of(node).starts_with(b"distinct ") || counts[side.other()] == 0
                }
                Some(group) if group.kind == LineKind::AttributeGroup => false,
                Some(_) => !self.partners[side].contains_key(&name) && counts != Pair::new(1, 1),
            }
        };
        let mut is_voted_on: IndexVec<NameId, bool> =
            survey.names.indices().map(|name| is_reached[name] && pairs_by_use(name)).collect();

        // A vote for a list of scopes is one for those in it. LLVM prints a node before those that it refers to.
        let is_voter =
            |is_voted_on: &IndexVec<NameId, bool>, user| self.used_by(side, user).any(|used| is_voted_on[used]);
        for node in survey.extents.iter().rev().filter(|extent| extent.kind == LineKind::Node) {
            if let Some(name) = node.name.filter(|_| is_voter(&is_voted_on, node)) {
                is_voted_on[name] = true;
            }
        }
        let mut is_needed = is_reached.clone();
        for voter in survey.extents_of(LineKind::Define).filter(|function| is_voter(&is_voted_on, function)) {
            voter.name.into_iter().for_each(|name| is_needed[name] = true);
        }
        is_needed
    }
}
