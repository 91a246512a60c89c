//! Fits the dump of a loop, which holds only some blocks, into the text of its function.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::hash::hash;
use crate::passes::dump::label;
use crate::passes::numbering::shape;

pub struct Fitted<'t> {
    /// The blocks of the function that the dump's blocks replace, in the dump's order.
    pub replaced: Vec<&'t str>,
    pub dumped: Vec<&'t str>,
    /// The function with the dump's blocks in it.
    pub function: String,
}

pub fn fit<'t>(function: &'t str, dump: &'t str) -> Fitted<'t> {
    let body_start = function.find("{\n").map_or(0, |brace| brace + "{\n".len());
    let (header, body) = function.split_at(body_start);
    let (known, mut dumped) = (blocks(body), blocks(dump));
    // An exit is listed once for each edge to it.
    let mut listed = rustc_hash::FxHashSet::default();
    dumped.retain(|&block| listed.insert(block));

    let partners = partners(&known, &dumped);
    let mut slots: Vec<Vec<&str>> = known.iter().map(|&block| vec![block]).collect();
    let mut latest = partners.iter().flatten().next().copied().unwrap_or_default();
    for (&block, partner) in dumped.iter().zip(&partners) {
        latest = partner.unwrap_or(latest);
        match (slots.get_mut(latest), partner) {
            (Some(slot), Some(_)) => slot[0] = block,
            (Some(slot), None) => slot.push(block),
            (None, _) => {}
        }
    }
    let replaced = partners.iter().flatten().map(|&partner| known[partner]).collect();
    Fitted { replaced, dumped, function: format!("{header}{}}}\n", slots.concat().concat()) }
}

/// Each block's label and instructions, without the blank lines and comments between blocks.
fn blocks(text: &str) -> Vec<&str> {
    let (mut ranges, mut at) = (Vec::<std::ops::Range<usize>>::new(), 0);
    for line in text.split_inclusive('\n') {
        let is_instruction = line.starts_with(' ');
        match ranges.last_mut() {
            Some(block) if is_instruction && block.end == at => block.end += line.len(),
            _ if is_instruction || label(line).is_some() => ranges.push(at..at + line.len()),
            _ => {}
        }
        at += line.len();
    }
    ranges.into_iter().map(|range| &text[range]).collect()
}

/// For each dumped block, the known block that it is a version of. Labels may have been
/// renumbered, so the blocks with the most lines in common pair first, and of those the nearest.
fn partners<'t>(known: &[&'t str], dumped: &[&'t str]) -> Vec<Option<usize>> {
    const MOST_COMPARISONS: usize = 1 << 20;
    let positions: FxHashMap<&str, usize> = known.iter().copied().zip(0..).collect();
    let mut partners: Vec<Option<usize>> = dumped.iter().map(|block| positions.get(block).copied()).collect();
    let mut is_taken = vec![false; known.len()];
    for &partner in partners.iter().flatten() {
        is_taken[partner] = true;
    }

    let outline = |block: &'t str| {
        let shapes: Vec<u64> = block.lines().filter(|line| line.starts_with(' ')).map(shape).map(hash).collect();
        let terminator = block.lines().last().and_then(|line| line.split_whitespace().next());
        (block.lines().next().and_then(label), hash(terminator), shapes)
    };
    let open = |blocks: &[&'t str], is_open: &dyn Fn(usize) -> bool| -> Vec<_> {
        (0..blocks.len()).filter(|&index| is_open(index)).map(|index| (index, outline(blocks[index]))).collect()
    };
    let (olds, news) = (open(known, &|old| !is_taken[old]), open(dumped, &|new| partners[new].is_none()));
    let mut candidates = Vec::new();
    for ((new, (new_label, new_end, new_lines)), (old, (old_label, old_end, old_lines))) in
        news.iter().flat_map(|new| olds.iter().map(move |old| (new, old))).take(MOST_COMPARISONS)
    {
        let shared = new_lines.iter().filter(|line| old_lines.contains(line)).count().min(old_lines.len());
        let percent = 200 * shared / (new_lines.len() + old_lines.len()).max(1);
        // Only the entry goes without a label.
        let are_alike = new_end == old_end && new_label.is_some() == old_label.is_some();
        if are_alike && (percent >= 30 || (new_label == old_label && shared > 0)) {
            candidates.push((Reverse(percent), distance(*new_label, *old_label), *new, *old));
        }
    }
    candidates.sort_unstable();
    for (_, _, new, old) in candidates {
        if partners[new].is_none() && !is_taken[old] {
            is_taken[old] = true;
            partners[new] = Some(old);
        }
    }
    partners
}

fn distance(one: Option<&str>, other: Option<&str>) -> u64 {
    let numbers = || Some(one?.parse::<u64>().ok()?.abs_diff(other?.parse().ok()?));
    if one == other { 0 } else { numbers().unwrap_or(u64::MAX) }
}
