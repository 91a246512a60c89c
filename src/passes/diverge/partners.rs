//! Says which function of one pipeline is which of the other.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Trails;
use crate::demangle::demangle;
use crate::hash::{hash, hash_in_order};
use crate::lists::matches_in_order;
use crate::pair::{Pair, Side};
use crate::syntax::{tokens, unquote};

/// Each function of either pipeline, as its positions in [`Trails::functions`]. Those left without a partner by name
/// pair by demangled name, since two compilers give Rust symbols different hashes.
pub fn functions(trails: Pair<&Trails>) -> Result<Vec<Pair<Option<usize>>>> {
    let name = |side: Side, position: usize| trails[side].functions[position].0.as_str();
    let positions: Pair<Vec<usize>> = trails.map(|trails| (0..trails.functions.len()).collect());
    let mut pairs = matches_in_order(positions.as_ref().map(Vec::as_slice), name);

    let mut namesakes: BTreeMap<String, Pair<Vec<usize>>> = BTreeMap::new();
    for side in Side::BOTH {
        let paired: FxHashSet<usize> = pairs.iter().map(|pair| pair[side]).collect();
        for &position in positions[side].iter().filter(|position| !paired.contains(position)) {
            if let Some(plain) = demangle(name(side, position)) {
                namesakes.entry(plain).or_default()[side].push(position);
            }
        }
    }
    for instances in namesakes.values() {
        pairs.extend(most_alike(trails, instances)?);
    }

    let partners: BTreeMap<usize, usize> = pairs.iter().map(|pair| (pair.left, pair.right)).collect();
    let paired: FxHashSet<usize> = partners.values().copied().collect();
    let lefts = positions.left.iter().map(|left| Pair::new(Some(*left), partners.get(left).copied()));
    let rights = positions.right.iter().filter(|right| !paired.contains(right));
    Ok(lefts.chain(rights.map(|&right| Pair::new(None, Some(right)))).collect())
}

/// The instances of a generic function have one demangled name, and come in the order of their hashes. Only what they
/// hold tells them apart, and for some not before inlining.
fn most_alike(trails: Pair<&Trails>, instances: &Pair<Vec<usize>>) -> Result<Vec<Pair<usize>>> {
    match (&instances.left[..], &instances.right[..]) {
        ([], _) | (_, []) => return Ok(Vec::new()),
        (&[left], &[right]) => return Ok(vec![Pair::new(left, right)]),
        _ => {}
    }
    let lines_of_each = |side: Side| instances[side].iter().map(|&it| lines_ever_in(trails[side], it)).collect();
    let lines: Pair<Vec<FxHashSet<u64>>> = Pair::<Result<_>>::from_fn(lines_of_each).transpose()?;
    let mut ranked = Vec::new();
    for (left, lefts) in instances.left.iter().zip(&lines.left) {
        for (right, rights) in instances.right.iter().zip(&lines.right) {
            let shared = lefts.intersection(rights).count();
            let per_mille = 2000 * shared / (lefts.len() + rights.len()).max(1);
            ranked.push((Reverse(per_mille), Pair::new(*left, *right)));
        }
    }
    ranked.sort_unstable();
    let (mut pairs, mut taken) = (Vec::new(), Pair::<FxHashSet<usize>>::default());
    for (_, pair) in ranked {
        if !taken.left.contains(&pair.left) && taken.right.insert(pair.right) {
            taken.left.insert(pair.left);
            pairs.push(pair);
        }
    }
    Ok(pairs)
}

/// A hash of each line that a function has in any of its states, less the names and numbers that a compiler makes up.
fn lines_ever_in(trails: &Trails, function: usize) -> Result<FxHashSet<u64>> {
    let word = |text: &str| match text.split_at_checked(1) {
        Some(("@", symbol)) => hash(demangle(unquote(symbol))),
        Some((sigil @ ("%" | "!" | "#"), _)) => hash(sigil),
        _ => hash(text),
    };
    let mut lines = FxHashSet::default();
    for stop in &trails.functions[function].1 {
        let text = trails.text(stop)?;
        let code = text.lines().filter(|line| line.starts_with([' ', '\t']) || line.starts_with("define "));
        lines.extend(code.map(|line| hash_in_order(0, tokens(line, 0).map(|token| word(token.text)))));
    }
    Ok(lines)
}
