//! Pairs registers, stack objects and other names by the votes of the paired lines that have them.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::engine::Bijection;
use crate::hash::hash;
use crate::lists::{common_subsequence, matches_in_order, tally, unique_matches, zip};
use crate::mir::check::Map;
use crate::mir::function::{Function, LineId};
use crate::mir::line::{Line, NameId, Word};
use crate::pair::{Pair, Side};

/// Hashes that tell names apart before any is paired.
pub struct Traits {
    /// Of the first line that defines or declares it.
    pub definitions: IndexVec<NameId, u64>,
    /// Of all the lines that have it.
    pub uses: IndexVec<NameId, u64>,
    /// How many names have each of the `definitions`.
    twins: FxHashMap<u64, usize>,
}

impl Traits {
    pub fn of(function: &Function) -> Traits {
        let blank = index_vec![0; function.names.all.len()];
        let mut traits = Traits { definitions: blank.clone(), uses: blank, twins: FxHashMap::default() };
        for line in function.lines.iter().rev() {
            for (position, word) in line.words.iter().enumerate() {
                let Some(name) = word.name() else { continue };
                let place = hash((line.shape, if word.entry == 0 { position } else { usize::MAX }));
                traits.uses[name] = traits.uses[name].wrapping_add(place);
                if position < line.defining {
                    traits.definitions[name] = place;
                }
            }
        }
        for &definition in &traits.definitions {
            *traits.twins.entry(definition).or_default() += 1;
        }
        traits
    }
}

/// Adds to `names` the pairs that `lines` speak for.
pub fn vote(
    functions: Pair<&Function>,
    traits: Pair<&Traits>,
    lines: &Bijection<LineId>,
    mut names: Bijection<NameId>,
) -> Bijection<NameId> {
    let mut votes = Vec::new();
    for pair in lines.pairs() {
        let lines = Pair::from_fn(|side| &functions[side].lines[pair[side]]);
        let weight = if lines.map(|line| line.shape).agrees() { 2 } else { 1 };
        for words in corresponding_parts(lines, &names) {
            votes.extend(corresponding_names(words).into_iter().map(|pair| (pair, weight)));
        }
        // On a tie, the definition decides.
        votes
            .extend(lines.map(Line::defined).both().filter(|&pair| are_of_one_kind(functions, pair)).map(|it| (it, 1)));
    }
    // A definition that has no twin and did not change keeps its partner, so users that were rewired are what is marked.
    let mut ranked = tally(votes);
    ranked.sort_by_key(|&(pair, votes)| {
        let definitions = Pair::from_fn(|side| traits[side].definitions[pair[side]]);
        let is_unique = Side::BOTH.into_iter().all(|side| traits[side].twins[&definitions[side]] == 1);
        (!(definitions.agrees() && is_unique), Reverse(votes), !are_spelled_alike(functions, pair))
    });
    for (pair, _) in ranked {
        names.insert(pair);
    }
    names
}

/// The words that have a fixed place, and the entries that are for the same block.
fn corresponding_parts<'l, 't>(lines: Pair<&'l Line<'t>>, blocks: &Bijection<NameId>) -> Vec<Pair<&'l [Word<'t>]>> {
    let parts = lines.map(|line| line.entries().collect::<Vec<_>>());
    let block_of = |side: Side, part: &[Word]| match part[0].entry {
        0 => Ok(()),
        _ => Err(part.last().and_then(|word| blocks.shared_id(side, word.name()?))),
    };
    unique_matches(parts.as_ref().map(Vec::as_slice), block_of).to_vec()
}

fn corresponding_names(words: Pair<&[Word]>) -> Vec<Pair<NameId>> {
    let shapes = words.map(|words| words.iter().map(|word| word.hash(|_| 0)).collect::<Vec<_>>());
    let positions = match shapes.agrees() {
        true => zip(words.map(|words| 0..words.len())).collect(),
        false => common_subsequence(shapes.as_ref().map(Vec::as_slice)),
    };
    positions.into_iter().filter_map(|at| Pair::from_fn(|side| words[side][at[side]].name()).both()).collect()
}

/// A spare name is like no other.
pub fn are_spelled_alike(functions: Pair<&Function>, names: Pair<NameId>) -> bool {
    Pair::from_fn(|side| functions[side].names.all.get(names[side])).agrees()
}

fn are_of_one_kind(functions: Pair<&Function>, names: Pair<NameId>) -> bool {
    Pair::from_fn(|side| functions[side].names.all[names[side]].kind).agrees()
}

/// Pairs the names that got no vote, such as that of a stack object which no instruction uses.
pub fn pair_the_rest(functions: Pair<&Function>, Map { names, lines }: &mut Map) {
    for pair in lines.pairs() {
        let free = Pair::from_fn(|side| {
            functions[side].lines[pair[side]].names().filter(|&name| !names.is_paired(side, name)).collect::<Vec<_>>()
        });
        for pair in
            matches_in_order(free.as_ref().map(Vec::as_slice), |side, name| functions[side].names.all[name].kind)
        {
            names.insert(pair);
        }
    }
}
