//! Paired lines vote for pairing the items that they use in the same places.

use super::keys::Keys;
use crate::engine::map::BodyMap;
use crate::ir::{ItemId, LocalId, Ref};
use crate::lists::{Few, for_each_group, matches_in_order, tally, zip};
use crate::pair::{Pair, Side};
use crate::rules::{Form, Mobility, NormalBody, NormalModule, Term};

const SURE: u32 = 4;
const DOUBTFUL: u32 = 1;

/// The votes of a pair of items: of their own lines, and of their paired instructions.
pub fn votes(
    modules: Pair<&NormalModule>,
    keys: Pair<&Keys>,
    items: Pair<ItemId>,
    bodies: Option<(Pair<&NormalBody>, &BodyMap)>,
) -> Vec<(Pair<ItemId>, u32)> {
    let mut ballot = Ballot { modules, keys, body_map: bodies.map(|(_, map)| map), weight: SURE, votes: Vec::new() };
    ballot.forms(Pair::from_fn(|side| modules[side].form(items[side])));
    if let Some((bodies, map)) = bodies {
        let outlines = map.outlines(bodies);
        let is_open = |form: &Form| {
            form.operands().iter().any(|operand| operand.item().is_some_and(|item| keys.left.is_open[item]))
        };
        let voter = |(local, form): (LocalId, Form)| {
            let can_move = outlines.left.mobility(local) != Mobility::Ordered;
            let look = form.hash(|operand| operand.item().map_or(0, |item| keys.left.exact[item]));
            Some((can_move.then(|| (outlines.left.block_of(local), look)), map.locals.pair_of(Side::Left, local)?))
        };
        let mut voters: Vec<_> =
            outlines.left.instructions().filter(|(_, form)| is_open(form)).filter_map(voter).collect();
        voters.sort_unstable();
        for alike in voters.chunk_by(|one, next| one.0.is_some() && one.0 == next.0) {
            // Two instructions that look alike may each have the other's partner, so their votes count less.
            ballot.weight = if alike.len() == 1 { SURE } else { DOUBTFUL };
            alike.iter().for_each(|(_, pair)| ballot.forms(Pair::from_fn(|side| outlines[side].form(pair[side]))));
        }
    }
    ballot.weight = SURE;
    for used in Pair::from_fn(|side| modules[side].shared_uses(items[side])).both().into_iter().flat_map(zip) {
        used.both().into_iter().for_each(|used| ballot.in_same_place(used.map(Ref::Item)));
    }
    tally(ballot.votes)
}

struct Ballot<'a> {
    modules: Pair<&'a NormalModule<'a>>,
    keys: Pair<&'a Keys>,
    body_map: Option<&'a BodyMap>,
    weight: u32,
    votes: Vec<(Pair<ItemId>, u32)>,
}

impl Ballot<'_> {
    fn open(&self, side: Side, operand: Ref) -> Option<ItemId> {
        operand.item().filter(|&item| self.keys[side].is_open[item])
    }

    fn forms(&mut self, forms: Pair<Option<Form>>) {
        let Some(forms) = forms.both() else { return };
        if !forms.left.operands().iter().any(|&operand| self.open(Side::Left, operand).is_some()) {
            return;
        }
        self.terms(forms.map(Form::head));

        // Entries correspond if their locals do. Among several such, the items' content decides.
        let entries = forms.map(|form| form.entries().collect::<Few<_>>());
        let local_key = |side: Side, operand: Ref| {
            let shared = operand.local().zip(self.body_map).and_then(|(local, map)| map.place(side, local));
            shared.map_or(0, |shared| u64::from(shared.raw()))
        };
        let mut corresponding = Vec::new();
        for_each_group(
            entries.as_ref().map(|entries| &entries[..]),
            |side, entry| entry.hash(|operand| local_key(side, operand)),
            |group| match (group.left, group.right) {
                (&[left], &[right]) => corresponding.push(Pair::new(left, right)),
                _ => corresponding.extend(matches_in_order(group, |side, entry| {
                    entry.hash(|operand| operand.item().map_or(0, |item| self.keys[side].exact[item]))
                })),
            },
        );
        corresponding.into_iter().for_each(|entries| self.terms(entries));
    }

    fn in_same_place(&mut self, operands: Pair<Ref>) {
        self.votes.extend(Pair::from_fn(|side| self.open(side, operands[side])).both().map(|pair| (pair, self.weight)));
    }

    fn terms(&mut self, terms: Pair<Term>) {
        if terms.left.text == terms.right.text {
            zip(terms.map(|term| term.operands))
                .for_each(|operands| self.in_same_place(operands.map(|&operand| operand)));
            return;
        }
        // The line changed, so position means less: trust it only within a kind, and if none came or went.
        let open = Pair::from_fn(|side| {
            terms[side].operands.iter().filter_map(|&operand| self.open(side, operand)).collect::<Few<_>>()
        });
        let (modules, votes) = (self.modules, &mut self.votes);
        for_each_group(
            open.as_ref().map(|open| &open[..]),
            |side, item| modules[side].kind(item),
            |group| {
                if group.map(<[_]>::len).agrees() {
                    votes.extend(zip(group).map(|pair| (pair.map(|&item| item), DOUBTFUL)));
                }
            },
        );
    }
}
