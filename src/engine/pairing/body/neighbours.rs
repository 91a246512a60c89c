//! Spreads pairs along def-use edges: to the operands in the same slots, and to equal users.

use super::pairer::Pairer;
use crate::hash::{hash, hash_in_any_order};
use crate::ir::LocalId;
use crate::lists::{Few, tally, unique_matches};
use crate::pair::{Pair, Side};
use crate::rules::{Form, Mobility};
use crate::syntax::Opcode;

/// An instruction with more operands is not looked at again each time that one of them is paired.
const FEW_OPERANDS: usize = 12;

/// What two operands in the same slot must have in common to be paired.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Leniency {
    /// Their form and their block.
    Equal,
    /// Their gist and their block.
    Similar,
    /// That, or else their form.
    Moved,
    /// That, or else their opcode and their block.
    SameOpcode,
    Any,
}

/// What can single out an operand of one user as the partner of an operand of the other.
#[derive(Clone, Copy)]
enum Clue {
    /// The same slot, block and form, and the same forms three operands deep.
    SlotAndTree,
    SlotAndForm,
    Form,
    Slot,
    /// The same slot, and operands of its own that are paired.
    SlotAndInputs,
    /// It is the only one left.
    Elimination,
}

impl Clue {
    const SUREST_FIRST: [Clue; 6] =
        [Clue::SlotAndTree, Clue::SlotAndForm, Clue::Form, Clue::Slot, Clue::SlotAndInputs, Clue::Elimination];
}

/// The weights of the two kinds of vote.
const EQUAL_USER: u32 = 3;
const OPERAND_IN_SLOT: u32 = 2;

type Votes = Vec<(Pair<LocalId>, u32)>;

impl Pairer<'_> {
    /// Spreads from the fresh pairs in rounds. Within a round the majority wins, so one rewired
    /// user does not decide where a much-used value goes.
    pub fn spread(&mut self, leniency: Leniency) {
        while !self.fresh.is_empty() {
            let (mut votes, mut users_to_revisit) = (Votes::new(), Vec::new());
            for pair in std::mem::take(&mut self.fresh) {
                self.vote_for_operands(pair, leniency, &mut votes);
                self.vote_for_users(pair, &mut votes);
                // With one operand settled, another may no longer be ambiguous.
                let users =
                    self.graphs.left.users(pair.left).iter().filter(|&&user| self.has_few_operands(Side::Left, user));
                users_to_revisit.extend(users.filter_map(|&user| self.map.locals.pair_of(Side::Left, user)));
            }
            users_to_revisit.sort_unstable();
            users_to_revisit.dedup();
            users_to_revisit.into_iter().for_each(|users| self.vote_for_operands(users, leniency, &mut votes));
            tally(votes).into_iter().for_each(|(pair, _)| self.insert(pair));
        }
    }

    /// Spreads from every pair that has an unpaired operand.
    pub fn revisit(&mut self, leniency: Leniency) {
        let graph = self.graphs.left;
        let unpaired = graph
            .exact
            .indices()
            .filter(|&local| !self.is_paired(Side::Left, local) && graph.outline.opcode(local) != Opcode::Label);
        let mut users: Vec<_> = unpaired
            .flat_map(|local| graph.users(local))
            .filter_map(|&user| self.map.locals.pair_of(Side::Left, user))
            .collect();
        users.sort_unstable();
        users.dedup();
        let mut votes = Votes::new();
        users.into_iter().for_each(|users| self.vote_for_operands(users, leniency, &mut votes));
        tally(votes).into_iter().for_each(|(pair, _)| self.insert(pair));
        self.spread(leniency);
    }

    fn has_few_operands(&self, side: Side, user: LocalId) -> bool {
        self.graphs[side].outline.form(user).is_some_and(|form| form.operands().len() <= FEW_OPERANDS)
    }

    fn vote_for_users(&self, pair: Pair<LocalId>, votes: &mut Votes) {
        let users: Pair<Few<LocalId>> = Pair::from_fn(|side| {
            let is_open = |&user: &LocalId| {
                !self.is_paired(side, user) && self.has_few_operands(side, user) && self.place(side, user).is_some()
            };
            self.graphs[side].users(pair[side]).iter().copied().filter(is_open).collect()
        });
        let key = |side, user| (self.place(side, user), self.known(side, user));
        votes.extend(
            unique_matches(users.as_ref().map(|users| &users[..]), key).into_iter().map(|users| (users, EQUAL_USER)),
        );
    }

    fn vote_for_operands(&self, users: Pair<LocalId>, leniency: Leniency, votes: &mut Votes) {
        let Some(forms) = Pair::from_fn(|side| self.graphs[side].outline.form(users[side])).both() else { return };
        let mut left_operands = forms.left.operands().iter().filter_map(|operand| operand.local());
        if left_operands.all(|local| self.is_paired(Side::Left, local)) {
            return;
        }
        let by_position = forms.map(|form| form.head().operands.len()).agrees();
        let mut open = Pair::from_fn(|side| self.open_operands(side, forms[side], by_position));
        for clue in Clue::SUREST_FIRST {
            if open.left.is_empty() || open.right.is_empty() {
                return;
            }
            let key = |side, (slot, local)| self.key(clue, side, slot, local);
            let matches = unique_matches(open.as_ref().map(|open| &open[..]), key);
            for side in Side::BOTH {
                let mut matched: Few<_> = matches.iter().map(|pair| pair[side]).collect();
                matched.sort_unstable();
                open[side].retain(|operand| matched.binary_search(operand).is_err());
            }
            let pairs = matches.into_iter().map(|pair| pair.map(|(_, local)| local));
            votes.extend(pairs.filter(|&pair| self.accepts(pair, leniency)).map(|pair| (pair, OPERAND_IN_SLOT)));
        }
    }

    fn key(&self, clue: Clue, side: Side, slot: u64, operand: LocalId) -> u64 {
        let graph = self.graphs[side];
        match clue {
            Clue::SlotAndTree => hash((slot, graph.far[operand], self.place(side, operand))),
            Clue::SlotAndForm => hash((slot, graph.exact[operand])),
            Clue::Form => graph.exact[operand],
            Clue::Slot => slot,
            Clue::SlotAndInputs => hash((slot, self.inputs(side, operand))),
            Clue::Elimination => 0,
        }
    }

    /// A hash of what an instruction works on, whatever it does with it.
    fn inputs(&self, side: Side, local: LocalId) -> u64 {
        let operands = self.graphs[side].outline.form(local).map_or(&[][..], Form::operands);
        hash_in_any_order(
            0,
            operands.iter().take(FEW_OPERANDS).filter_map(|&operand| self.known_operand(side, operand)),
        )
    }

    /// The unpaired values that a form uses, each with a hash of its slot.
    fn open_operands(&self, side: Side, form: Form, by_position: bool) -> Few<(u64, LocalId)> {
        let is_open =
            |&local: &LocalId| !self.is_paired(side, local) && self.graphs[side].outline.opcode(local) != Opcode::Label;
        let in_head = form
            .head()
            .operands
            .iter()
            .zip(1..)
            .map(|(&operand, position)| (if by_position { position } else { 0 }, operand));
        let in_entries = form.entries().enumerate().flat_map(|(position, entry)| {
            let slot = hash((
                entry.hash(|operand| self.known_operand(side, operand).unwrap_or(0)),
                form.is_ordered().then_some(position),
            ));
            entry.operands.iter().map(move |&operand| (slot, operand))
        });
        let mut open: Few<_> = in_head
            .chain(in_entries)
            .filter_map(|(slot, operand)| Some((slot, operand.local().filter(is_open)?)))
            .collect();
        open.sort_unstable();
        // In the folded `a + a + b`, only their counts tell two equal loads `a` and `b` apart.
        open.chunk_by(|one, next| one == next)
            .map(|repeats| (hash((repeats[0].0, repeats.len())), repeats[0].1))
            .collect()
    }

    fn accepts(&self, pair: Pair<LocalId>, leniency: Leniency) -> bool {
        let graphs = self.graphs;
        let are_arguments = Pair::from_fn(|side| graphs[side].outline.opcode(pair[side]) == Opcode::Argument);
        if are_arguments.left || are_arguments.right {
            return are_arguments.agrees();
        }
        let blocks = Pair::from_fn(|side| graphs[side].outline.block_of(pair[side]));
        let barriers = Pair::from_fn(|side| self.map.place(side, graphs[side].barriers[pair[side]])).both();
        let has_crossed = graphs.left.outline.mobility(pair.left) != Mobility::Free
            && barriers.is_some_and(|barriers| !barriers.agrees());
        let same_place = self.map.have_one_place(blocks) && !has_crossed;
        let same_form = graphs.left.exact[pair.left] == graphs.right.exact[pair.right];
        let needed = match (same_place, same_form) {
            (true, true) => Leniency::Equal,
            (true, false) if graphs.left.gist[pair.left] == graphs.right.gist[pair.right] => Leniency::Similar,
            (false, true) => Leniency::Moved,
            (true, false) if graphs.left.keyword[pair.left] == graphs.right.keyword[pair.right] => Leniency::SameOpcode,
            _ => Leniency::Any,
        };
        needed <= leniency
    }
}
