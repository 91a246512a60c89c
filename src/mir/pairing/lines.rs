//! Pairs lines, from the surest evidence to the weakest.

use super::names::Traits;
use crate::engine::Bijection;
use crate::hash::hash;
use crate::lists::{common_subsequence, matches_in_order, unique_matches};
use crate::mir::check::Map;
use crate::mir::function::{Function, LineId};
use crate::mir::line::{Line, NameId, Role};
use crate::pair::{Pair, Side};

/// Some lines of each side, in their order.
type Stretch = Pair<Vec<LineId>>;

/// Pairs the lines of the bodies. `names` are those that are thought to correspond so far.
pub fn align(
    functions: Pair<&Function>,
    traits: Pair<&Traits>,
    blocks: &[Pair<usize>],
    names: &Bijection<NameId>,
) -> Bijection<LineId> {
    let mut lines = Bijection::new(functions.map(|function| function.lines.len()));
    for block in blocks {
        lines.insert(Pair::from_fn(|side| functions[side].label(block[side])));
    }
    let contents = |block: &Pair<usize>| Pair::from_fn(|side| functions[side].lines_in(block[side]).skip(1).collect());
    let blocks: Vec<Stretch> = blocks.iter().map(contents).collect();
    let mut aligner = Aligner { functions, lines, gaps: blocks.clone() };

    let identity = |side: Side, name: NameId| names.shared_id(side, name).map(hash);
    let by_uses = |side: Side, line: &Line| line.hash(|name| identity(side, name).unwrap_or(traits[side].uses[name]));
    let by_definitions =
        |side: Side, line: &Line| line.hash(|name| identity(side, name).unwrap_or(traits[side].definitions[name]));
    let by_result =
        |side: Side, line: &Line| line.defined().and_then(|name| identity(side, name)).unwrap_or(line.shape);

    aligner.in_order(by_uses);
    for block in &blocks {
        aligner
            .pair_moved(block, |lines| matches_in_order(lines, |side, at| by_uses(side, &functions[side].lines[at])));
    }
    let instructions = functions.map(|function| {
        function.lines.indices().filter(|&line| function.lines[line].role == Role::Instruction).collect()
    });
    aligner.pair_unique(&instructions, by_uses);
    aligner.in_order(by_definitions);
    blocks.iter().for_each(|block| aligner.pair_unique(block, by_definitions));
    aligner.in_order(by_result);
    aligner.in_order(|_, line| line.shape);
    aligner.pair_unique(&instructions, by_definitions);
    blocks.iter().for_each(|block| aligner.pair_unique(block, |_, line| line.shape));
    aligner.in_order(|_, line| hash(line.subject));
    aligner.pair_replacements();
    aligner.lines
}

struct Aligner<'f> {
    functions: Pair<&'f Function<'f>>,
    lines: Bijection<LineId>,
    /// What lies between the lines that were paired in order.
    gaps: Vec<Stretch>,
}

impl Aligner<'_> {
    fn free(&self, stretch: &Stretch) -> Stretch {
        Pair::from_fn(|side| stretch[side].iter().copied().filter(|&line| !self.lines.is_paired(side, line)).collect())
    }

    /// Pairs a common subsequence of each gap, which leaves smaller gaps.
    fn in_order(&mut self, key: impl Fn(Side, &Line) -> u64) {
        for gap in std::mem::take(&mut self.gaps) {
            let gap = self.free(&gap);
            let keys: Pair<Vec<u64>> = Pair::from_fn(|side| {
                gap[side].iter().map(|&line| key(side, &self.functions[side].lines[line])).collect()
            });
            let mut from = Pair::new(0, 0);
            for at in common_subsequence(keys.as_ref().map(Vec::as_slice)) {
                self.lines.insert(Pair::from_fn(|side| gap[side][at[side]]));
                self.add_gap(Pair::from_fn(|side| &gap[side][from[side]..at[side]]));
                from = at.map(|position| position + 1);
            }
            self.add_gap(Pair::from_fn(|side| &gap[side][from[side]..]));
        }
    }

    fn add_gap(&mut self, gap: Pair<&[LineId]>) {
        if !gap.left.is_empty() && !gap.right.is_empty() {
            self.gaps.push(gap.map(<[_]>::to_vec));
        }
    }

    fn pair_moved(&mut self, stretch: &Stretch, matches: impl Fn(Pair<&[LineId]>) -> Vec<Pair<LineId>>) {
        for pair in matches(self.free(stretch).as_ref().map(Vec::as_slice)) {
            self.lines.insert(pair);
        }
    }

    fn pair_unique(&mut self, stretch: &Stretch, key: impl Fn(Side, &Line) -> u64) {
        let functions = self.functions;
        self.pair_moved(stretch, |lines| {
            unique_matches(lines, |side, at| key(side, &functions[side].lines[at])).to_vec()
        });
    }

    /// One instruction that stands in the place of one other was changed into it, whatever their opcodes.
    fn pair_replacements(&mut self) {
        for gap in std::mem::take(&mut self.gaps) {
            let gap = self.free(&gap);
            let sole = Pair::from_fn(|side| match gap[side][..] {
                [line] if self.functions[side].lines[line].role == Role::Instruction => Some(line),
                _ => None,
            });
            if let Some(pair) = sole.both() {
                self.lines.insert(pair);
            }
        }
    }
}

/// Properties have no order. A declaration follows its name, if instructions have paired that.
pub fn pair_properties(functions: Pair<&Function>, Map { names, lines }: &mut Map) {
    type Key<'k> = &'k dyn Fn(Side, &Line) -> u64;
    let declared = |side: Side, line: &Line| line.defined().and_then(|name| names.shared_id(side, name));
    let content = |side: Side, line: &Line| line.hash(|name| names.shared_id(side, name).map_or(0, hash));
    let keys: [Key; 3] = [&content, &|_, line| line.shape, &|_, line| hash(line.subject)];
    for key in keys {
        let free: Stretch =
            Pair::from_fn(|side| functions[side].properties().filter(|&line| !lines.is_paired(side, line)).collect());
        let key = |side: Side, line: LineId| {
            let line = &functions[side].lines[line];
            (declared(side, line), key(side, line))
        };
        for pair in matches_in_order(free.as_ref().map(Vec::as_slice), key) {
            lines.insert(pair);
        }
    }
}
