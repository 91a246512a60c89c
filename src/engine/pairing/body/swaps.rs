//! A last, local search: where two paired instructions disagree on an operand, tries pairing those
//! operands instead, and keeps the result if fewer lines would be marked.

use super::graph::Graph;
use crate::engine::check::{Class, Equality};
use crate::engine::map::BodyMap;
use crate::hash::hash;
use crate::ir::{LocalId, Ref};
use crate::lists::{Few, matches_in_order};
use crate::pair::{Pair, Side};
use crate::rules::{Form, Term};
use crate::syntax::Opcode;

/// How far up the operands one attempt goes. A swap often pays only once its operands follow.
const DEPTH: usize = 4;
/// A value with more users or operands than this is left where it is.
const MOST_NEIGHBOURS: usize = 48;

/// Returns whether it changed anything.
pub fn improve(graphs: Pair<&Graph>, map: &mut BodyMap, changed: &[LocalId]) -> bool {
    let mut search = Search { graphs, map, undo: Vec::new() };
    let mut improved = false;
    for &user in changed {
        let Some(users) = search.map.locals.pair_of(Side::Left, user) else { continue };
        for candidate in search.better_partner(user).into_iter().chain(search.disagreements(users)) {
            improved |= search.attempt(candidate);
        }
    }
    improved
}

struct Search<'a> {
    graphs: Pair<&'a Graph<'a>>,
    map: &'a mut BodyMap,
    /// Each new pair, with the partners that its members had.
    undo: Vec<(Pair<LocalId>, Pair<Option<LocalId>>)>,
}

impl Search<'_> {
    /// Pairs `first`, then two operands in which it differs or else two of its users, and so on. It keeps the swaps up
    /// to the one after which the fewest lines were marked.
    fn attempt(&mut self, first: Pair<LocalId>) -> bool {
        let (mut next, mut change, mut best) = (Some(first), 0, (0, 0));
        while let Some(pair) = next.filter(|_| self.undo.len() < DEPTH) {
            let Some(step) = self.swap(pair) else { break };
            change += step;
            best = best.min((change, self.undo.len()));
            next = self.disagreements(pair).first().copied().or_else(|| self.better_user(pair.left));
        }
        for (pair, old) in self.undo.split_off(best.1).into_iter().rev() {
            self.map.locals.remove(Side::Left, pair.left);
            if let Some(displaced) = old.right {
                self.map.locals.remove(Side::Left, displaced);
            }
            for side in Side::BOTH {
                self.map.locals.insert_all(old[side].map(|partner| Pair::oriented(side, pair[side], partner)));
            }
        }
        self.undo.clear();
        best.0 < 0
    }

    /// Pairs two instructions, and their old partners with each other. Returns the change in cost.
    fn swap(&mut self, pair: Pair<LocalId>) -> Option<isize> {
        if self.map.locals.contains(pair) || self.would_mark_unchanged(pair) {
            return None;
        }
        let old = Pair::from_fn(|side| self.map.locals.partner(side, pair[side]));
        let mut affected = Vec::new();
        for side in Side::BOTH {
            for local in [Some(pair[side]), old[side.other()]].into_iter().flatten() {
                let users = Some(self.graphs[side].users(local)).filter(|users| users.len() <= MOST_NEIGHBOURS)?;
                affected.extend(users.iter().chain([&local]).map(|&local| (side, local)));
            }
        }
        affected.sort_unstable();
        affected.dedup();

        let before = self.cost(&affected)?;
        Side::BOTH.into_iter().for_each(|side| self.map.locals.remove(side, pair[side]));
        self.map.locals.insert(pair);
        self.map.locals.insert_all(Pair::new(old.right, old.left).both());
        self.undo.push((pair, old));
        Some(self.cost(&affected)? - before)
    }

    /// Whether pairing two unlike instructions takes one of them from its equal. That can shorten a
    /// report, as when many users are rewired to a new value, but only by marking the wrong lines.
    fn would_mark_unchanged(&self, pair: Pair<LocalId>) -> bool {
        let are_alike = self.share_a_block(pair) && Pair::from_fn(|side| self.graphs[side].exact[pair[side]]).agrees();
        let is_unchanged = |side: Side| self.map.locals.pair_of(side, pair[side]).is_some_and(|old| self.is_same(old));
        !are_alike && Side::BOTH.into_iter().any(is_unchanged)
    }

    /// How many of these instructions would be marked, order aside.
    fn cost(&self, instructions: &[(Side, LocalId)]) -> Option<isize> {
        let mut marked = 0;
        for &(side, local) in instructions {
            if self.graphs[side].outline.form(local)?.operands().len() > 2 * MOST_NEIGHBOURS {
                return None;
            }
            marked += isize::from(!self.map.locals.pair_of(side, local).is_some_and(|pair| self.is_same(pair)));
        }
        Some(marked)
    }

    /// Another user of the same operands, to which a left instruction would be equal.
    fn better_partner(&self, local: LocalId) -> Option<Pair<LocalId>> {
        let operands = self.graphs.left.outline.form(local)?.operands().iter().take(MOST_NEIGHBOURS);
        let partners = operands.filter_map(|operand| self.map.locals.partner(Side::Left, operand.local()?));
        let users = partners.map(|partner| self.graphs.right.users(partner)).min_by_key(|users| users.len())?;
        users.iter().take(MOST_NEIGHBOURS).map(|&user| Pair::new(local, user)).find(|&pair| self.is_same(pair))
    }

    /// A user of a left value that would be equal to another user than its partner.
    fn better_user(&self, local: LocalId) -> Option<Pair<LocalId>> {
        let differs =
            |&&user: &&LocalId| !self.map.locals.pair_of(Side::Left, user).is_some_and(|pair| self.is_same(pair));
        self.graphs.left.users(local).iter().filter(differs).find_map(|&user| self.better_partner(user))
    }

    fn share_a_block(&self, pair: Pair<LocalId>) -> bool {
        self.map.have_one_place(Pair::from_fn(|side| self.graphs[side].outline.block_of(pair[side])))
    }

    fn is_same(&self, pair: Pair<LocalId>) -> bool {
        self.share_a_block(pair) && self.forms(pair).is_some_and(|forms| self.equality(pair).forms(forms))
    }

    /// The instructions that only one of two paired users has as operands, matched up in order.
    fn disagreements(&self, users: Pair<LocalId>) -> Vec<Pair<LocalId>> {
        let is_small =
            |forms: &Pair<Form>| forms.left.operands().len().max(forms.right.operands().len()) <= MOST_NEIGHBOURS;
        let Some(forms) = self.forms(users).filter(is_small) else { return Vec::new() };
        let equality = self.equality(users);
        let classes: Pair<Few<Class>> =
            Pair::from_fn(|side| forms[side].operands().iter().map(|&operand| equality.class(side, operand)).collect());
        let own: Pair<Few<(u64, LocalId)>> = Pair::from_fn(|side| {
            let outline = &self.graphs[side].outline;
            let in_term = |term: Term<'_>| {
                // In a phi, the values that come from the same block correspond.
                let from = term.operands.last().filter(|_| outline.opcode(users[side]) == Opcode::Phi);
                let slot = from.map_or(0, |&label| hash(equality.class(side, label)));
                let is_own = |&&operand: &&Ref| {
                    from.is_some() || !classes[side.other()].contains(&equality.class(side, operand))
                };
                let values = term.operands.iter().filter(is_own).filter_map(|operand| operand.local());
                values.filter(|&local| outline.form(local).is_some()).map(|local| (slot, local)).collect::<Few<_>>()
            };
            forms[side].terms().flat_map(in_term).collect()
        });
        let pairs = matches_in_order(own.as_ref().map(|own| &own[..]), |_, (slot, _)| slot).into_iter();
        pairs.map(|pair| pair.map(|(_, local)| local)).filter(|&pair| !self.map.locals.contains(pair)).collect()
    }

    fn forms(&self, pair: Pair<LocalId>) -> Option<Pair<Form<'_>>> {
        Pair::from_fn(|side| self.graphs[side].outline.form(pair[side])).both()
    }

    fn equality(&self, users: Pair<LocalId>) -> Equality<'_> {
        let equality = Equality::new(self.graphs.map(|graph| &graph.keys.exact));
        let functions = self.graphs.map(|graph| graph.outline.function());
        equality.within(functions, self.map).at(self.graphs.left.outline.opcode(users.left))
    }
}
