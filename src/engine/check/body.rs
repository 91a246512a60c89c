//! Judges each instruction of two bodies.

use index_vec::IndexVec;

use super::{Equality, order};
use crate::engine::map::BodyMap;
use crate::ir::LocalId;
use crate::lists::{longest_increasing, zip};
use crate::pair::{Pair, Side};
use crate::rules::{Outline, Rule, Rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    /// Its partner is in the same block, and differs.
    Changed,
    /// Its partner is in another block, or beyond an instruction that it may not cross.
    Moved,
    /// It ends a block that has moved, while the rule `block-order` is off.
    BlockMoved,
    Unpaired,
}

/// A verdict for each local. What is not compared is [`Verdict::Same`].
pub struct Verdicts(pub Pair<IndexVec<LocalId, Verdict>>);

impl Verdicts {
    pub fn of(outlines: Pair<&Outline>, map: &BodyMap, equality: Equality, rules: Rules) -> Verdicts {
        let functions = outlines.map(Outline::function);
        assert_anchored(outlines, map);
        let equality = equality.within(functions, map);
        let mut verdicts = Verdicts(outlines.map(|outline| {
            let unpaired = |local| if outline.form(local).is_some() { Verdict::Unpaired } else { Verdict::Same };
            outline.function().locals.indices().map(unpaired).collect()
        }));

        for pair in map.locals.pairs() {
            let Some(forms) = Pair::from_fn(|side| outlines[side].form(pair[side])).both() else { continue };
            let verdict = if !map.have_one_place(Pair::from_fn(|side| outlines[side].block_of(pair[side]))) {
                Verdict::Moved
            } else if equality.at(outlines.left.opcode(pair.left)).forms(forms) {
                Verdict::Same
            } else {
                Verdict::Changed
            };
            verdicts.set(pair, verdict);
        }

        let blocks: Vec<_> =
            outlines.left.blocks().iter().filter_map(|&block| map.locals.pair_of(Side::Left, block)).collect();
        let mut instructions: Pair<Vec<LocalId>> = Pair::default();
        for &block in &blocks {
            for side in Side::BOTH {
                instructions[side].clear();
                map.list_instructions(side, outlines[side], block[side], &mut instructions[side]);
            }
            let is_same = |local| verdicts.0.left[local] == Verdict::Same;
            for pair in order::out_of_order(outlines, &map.locals, instructions.as_ref(), is_same) {
                verdicts.set(pair, Verdict::Moved);
            }
        }
        verdicts.mark_splits(outlines, map);
        if !rules.ignores(Rule::BlockOrder) {
            verdicts.mark_moved_blocks(outlines, map, &blocks);
        }
        if map.is_simplified {
            verdicts.mark_inverted_comparisons(outlines, map, equality);
            verdicts.part_changed_floaters(outlines, map);
        }
        verdicts
    }

    /// How many lines a report marks.
    pub fn marked(&self) -> usize {
        self.0.left.iter().chain(&self.0.right).filter(|&&verdict| verdict != Verdict::Same).count()
    }

    fn set(&mut self, pair: Pair<LocalId>, verdict: Verdict) {
        self.0.left[pair.left] = verdict;
        self.0.right[pair.right] = verdict;
    }

    /// A comparison that was inverted on one side only is judged as printed, with its users, once any of them differs.
    /// Otherwise a new predicate would mark a branch that reads the same on both sides, and not itself.
    fn mark_inverted_comparisons(&mut self, outlines: Pair<&Outline>, map: &BodyMap, equality: Equality) {
        let with_condition = |users: Pair<LocalId>| {
            let first_local =
                |side: Side| outlines[side].form(users[side])?.operands().iter().find_map(|it| it.local());
            let conditions = Pair::from_fn(first_local).both()?;
            let are_inverted = Pair::from_fn(|side| outlines[side].is_inverted(conditions[side]));
            (!are_inverted.agrees() && map.locals.contains(conditions)).then_some((users, conditions))
        };
        let users: Vec<_> = map.locals.pairs().filter_map(with_condition).collect();
        for &(users, conditions) in &users {
            if self.0.left[users.left] == Verdict::Changed && self.0.left[conditions.left] == Verdict::Same {
                self.set(conditions, Verdict::Changed);
            }
        }
        let printed = outlines.map(|outline| outline.body.outline(|_| false));
        for (users, conditions) in users {
            let is_in_place = matches!(self.0.left[users.left], Verdict::Same | Verdict::Changed);
            if is_in_place && self.0.left[conditions.left] != Verdict::Same {
                let forms = Pair::from_fn(|side| printed[side].form(users[side])).both();
                let are_equal = forms.is_some_and(|forms| equality.forms(forms));
                self.set(users, if are_equal { Verdict::Same } else { Verdict::Changed });
            }
        }
    }

    /// Two instructions that belong to no block can be shown as one change only if they are printed in one.
    fn part_changed_floaters(&mut self, outlines: Pair<&Outline>, map: &BodyMap) {
        for pair in map.locals.pairs() {
            let printed_block = |side: Side| outlines[side].function().locals[pair[side]].block;
            let blocks = Pair::from_fn(|side| outlines[side].block_of(printed_block(side)));
            if self.0.left[pair.left] == Verdict::Changed && !map.have_one_place(blocks) {
                self.set(pair, Verdict::Unpaired);
            }
        }
    }

    /// A split is itself a difference, which the branch between its pieces shows.
    fn mark_splits(&mut self, outlines: Pair<&Outline>, map: &BodyMap) {
        for side in Side::BOTH {
            let left_early =
                |&&block: &&LocalId| map.place(side, block).is_some() && map.exit_place(side, block).is_none();
            for &block in outlines[side].blocks().iter().filter(left_early) {
                self.mark_terminator(outlines, map, side, block, Verdict::Moved);
            }
        }
    }

    fn mark_moved_blocks(&mut self, outlines: Pair<&Outline>, map: &BodyMap, blocks: &[Pair<LocalId>]) {
        let in_order = longest_increasing(&blocks.iter().map(|block| block.right).collect::<Vec<_>>());
        for (block, _) in blocks.iter().zip(in_order).filter(|(_, in_order)| !in_order) {
            self.mark_terminator(
                outlines,
                map,
                Side::Left,
                map.splits.left.last_piece(block.left),
                Verdict::BlockMoved,
            );
        }
    }

    fn mark_terminator(
        &mut self,
        outlines: Pair<&Outline>,
        map: &BodyMap,
        side: Side,
        block: LocalId,
        verdict: Verdict,
    ) {
        let unmarked = outlines[side].instructions_in(block).last().filter(|&last| self.0[side][last] == Verdict::Same);
        if let Some(pair) = unmarked.and_then(|last| map.locals.pair_of(side, last)) {
            self.set(pair, verdict);
        }
    }
}

/// The two things that a pairing is not free to choose.
fn assert_anchored(outlines: Pair<&Outline>, map: &BodyMap) {
    let functions = outlines.map(Outline::function);
    assert!(map.locals.contains(functions.map(|function| function.blocks[0])), "entry blocks pair with each other");
    if functions.map(|function| function.arguments().count()).agrees() {
        assert!(
            zip(functions.map(|function| function.arguments())).all(|pair| map.locals.contains(pair)),
            "arguments pair by position"
        );
    }
}
