//! Decides what differs under a map. It uses no hash and nothing of pairing, so a poor map can only make a report longer.

use index_vec::{IndexVec, index_vec};

use super::function::{Function, LineId};
use super::line::{Line, Meaning, NameId, Word};
use crate::engine::Bijection;
use crate::lists::longest_increasing;
use crate::pair::{Pair, Side};

/// Which thing on the left is meant to be which on the right. Two blocks are paired if their labels are.
#[derive(Clone)]
pub struct Map {
    pub names: Bijection<NameId>,
    pub lines: Bijection<LineId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Same,
    Changed,
    /// It equals its partner, which has another place.
    Moved,
    /// It is the label of a block that has another place. The layout always counts, since a block can fall through.
    BlockMoved,
    Unpaired,
}

pub struct Verdicts(pub Pair<IndexVec<LineId, Verdict>>);

impl Verdicts {
    /// How many lines a report would mark.
    pub fn marked(&self) -> usize {
        self.0.left.iter().chain(&self.0.right).filter(|&&verdict| verdict != Verdict::Same).count()
    }
}

/// A word in terms that both sides share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term<'t> {
    Shared(Meaning<'t>),
    Unpaired(Side, NameId),
}

impl Map {
    pub fn term<'t>(&self, side: Side, word: &Word<'t>) -> Term<'t> {
        let Meaning::Name(kind, name) = word.meaning else { return Term::Shared(word.meaning) };
        match self.names.shared_id(side, name) {
            Some(shared) => Term::Shared(Meaning::Name(kind, shared)),
            None => Term::Unpaired(side, name),
        }
    }

    pub fn terms<'t>(&self, side: Side, words: &[Word<'t>]) -> impl Iterator<Item = Term<'t>> {
        words.iter().map(move |word| self.term(side, word))
    }

    fn are_equal(&self, lines: Pair<&Line>) -> bool {
        let sorted_entries = |side: Side| {
            let entries = lines[side].entries().map(|entry| (entry[0].entry > 0, self.terms(side, entry).collect()));
            let mut entries: Vec<(bool, Vec<Term>)> = entries.collect();
            entries.sort_unstable();
            entries
        };
        self.terms(Side::Left, &lines.left.words).eq(self.terms(Side::Right, &lines.right.words))
            || Pair::from_fn(sorted_entries).agrees()
    }
}

pub fn check(functions: Pair<&Function>, map: &Map) -> Verdicts {
    let lines_of = |pair: Pair<LineId>| Pair::from_fn(|side| &functions[side].lines[pair[side]]);
    let mut verdicts = functions.map(|function| index_vec![Verdict::Unpaired; function.lines.len()]);
    let mut judge = |pair: Pair<LineId>, if_equal: Verdict, otherwise: Verdict| {
        let verdict = if map.are_equal(lines_of(pair)) { if_equal } else { otherwise };
        Side::BOTH.into_iter().for_each(|side| verdicts[side][pair[side]] = verdict);
    };
    let pair_of = |left: LineId| map.lines.pair_of(Side::Left, left);
    let is_label = |line: LineId| functions.right.lines[line].block.is_some_and(|it| functions.right.label(it) == line);

    for pair in functions.left.properties().filter_map(pair_of).filter(|&pair| lines_of(pair).right.block.is_none()) {
        judge(pair, Verdict::Same, Verdict::Changed);
    }
    let mut labels = Vec::new();
    for block in 0..functions.left.block_count() {
        let label = pair_of(functions.left.label(block)).filter(|pair| is_label(pair.right));
        labels.extend(label);
        let partner = label.and_then(|pair| lines_of(pair).right.block);
        let pairs = functions.left.lines_in(block).skip(1).filter_map(pair_of).filter(|pair| !is_label(pair.right));
        let (within, without): (Vec<_>, Vec<_>) =
            pairs.partition(|&pair| partner.is_some() && lines_of(pair).right.block == partner);
        for (pair, is_in_place) in in_order(within).chain(without.into_iter().map(|pair| (pair, false))) {
            match is_in_place {
                true => judge(pair, Verdict::Same, Verdict::Changed),
                false => judge(pair, Verdict::Moved, Verdict::Unpaired),
            }
        }
    }
    for (pair, is_in_place) in in_order(labels) {
        match is_in_place {
            true => judge(pair, Verdict::Same, Verdict::Changed),
            false => judge(pair, Verdict::BlockMoved, Verdict::BlockMoved),
        }
    }
    Verdicts(verdicts)
}

/// Says of each pair whether it is among the most that have one order on both sides.
fn in_order(pairs: Vec<Pair<LineId>>) -> impl Iterator<Item = (Pair<LineId>, bool)> {
    let members = longest_increasing(&pairs.iter().map(|pair| pair.right).collect::<Vec<_>>());
    pairs.into_iter().zip(members)
}
