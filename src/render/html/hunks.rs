//! Divides a section into hunks and the folds between them.

use std::ops::Range;

use crate::diff::{Row, Section};

/// Unchanged lines in view on either side of a change.
const CONTEXT: usize = 3;
/// Fewer lines than this take less room than a fold.
const SHORTEST_FOLD: usize = 3;
/// The body of an added or removed function starts folded if it is longer.
const LONGEST_OPEN_BODY: usize = 30;
/// About how many folded lines a page holds. They would otherwise be most of a large one.
const FOLDED_LINES: usize = 30_000;
const LEAST_REACH: usize = 4;

/// Consecutive rows of one block, or of the section itself.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub block: Option<usize>,
    pub rows: &'a [Row],
}

pub enum Panel<'a> {
    Hunk(Passage<'a>),
    Fold(Fold<'a>),
}

pub struct Fold<'a> {
    pub lines: usize,
    /// Whether it holds a whole added or removed body, rather than context.
    pub is_body: bool,
    pub head: Vec<Passage<'a>>,
    /// The lines between `head` and `tail`, which the page does not hold.
    pub left_out: usize,
    pub tail: Vec<Passage<'a>>,
}

/// How many lines each end of a fold keeps, for a page of these sections.
pub fn reach<'a>(sections: impl Iterator<Item = &'a Section>) -> usize {
    let mut lengths: Vec<usize> = sections
        .flat_map(|section| panels(section, 0))
        .filter_map(|panel| match panel {
            Panel::Fold(fold) if !fold.is_body => Some(fold.lines),
            _ => None,
        })
        .collect();
    // Short folds stay whole, and the long ones share what room is left.
    lengths.sort_unstable();
    let mut room = FOLDED_LINES;
    for (index, &length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if length > share {
            return LEAST_REACH.max(share / 2);
        }
        room -= length;
    }
    FOLDED_LINES
}

pub fn panels<'a>(section: &'a Section, reach: usize) -> Vec<Panel<'a>> {
    let own = Passage { block: None, rows: &section.rows };
    let blocks =
        section.blocks.iter().enumerate().map(|(index, block)| Passage { block: Some(index), rows: &block.rows });
    let body_lines: usize = section.blocks.iter().map(|block| block.rows.len()).sum();
    if body_lines > LONGEST_OPEN_BODY && section.size.left.min(section.size.right) == 0 {
        let body = Fold { lines: body_lines, is_body: true, head: blocks.collect(), left_out: 0, tail: Vec::new() };
        return vec![Panel::Hunk(own), Panel::Fold(body)];
    }
    let passages: Vec<(Passage, bool)> = std::iter::once(own).chain(blocks).flat_map(Passage::divide).collect();
    let panel = |run: &[(Passage<'a>, bool)]| match run {
        [(passage, true)] => Panel::Hunk(*passage),
        _ => Panel::Fold(Fold::of_context(run.iter().map(|&(passage, _)| passage), reach)),
    };
    passages.chunk_by(|(_, is_shown), (_, next_is_shown)| !is_shown && !next_is_shown).map(panel).collect()
}

impl<'a> Passage<'a> {
    /// Where in the source program its first change comes from.
    pub fn source(&self) -> Option<&'a str> {
        self.rows.iter().filter(|row| row.is_marked()).find_map(Row::source)
    }

    fn part(self, range: Range<usize>) -> Passage<'a> {
        Passage { rows: &self.rows[range], ..self }
    }

    /// Its parts, each with whether it is in view.
    fn divide(self) -> Vec<(Passage<'a>, bool)> {
        let (length, mut shown) = (self.rows.len(), Vec::<Range<usize>>::new());
        // A function's header is in view even if it is unchanged.
        let is_header = self.block.is_none() && length == 1;
        for at in (0..length).filter(|&at| is_header || self.rows[at].is_marked()) {
            let around = at.saturating_sub(CONTEXT)..length.min(at + CONTEXT + 1);
            match shown.last_mut() {
                Some(last) if around.start < last.end + SHORTEST_FOLD => last.end = around.end,
                _ => shown.push(around),
            }
        }
        let (mut parts, mut at) = (Vec::new(), 0);
        for range in shown {
            parts.push((self.part(at..range.start), false));
            at = range.end;
            parts.push((self.part(range), true));
        }
        parts.push((self.part(at..length), false));
        parts.retain(|(part, _)| !part.rows.is_empty());
        parts
    }
}

impl<'a> Fold<'a> {
    fn of_context(passages: impl Iterator<Item = Passage<'a>> + Clone, reach: usize) -> Self {
        let lines: usize = passages.clone().map(|passage| passage.rows.len()).sum();
        let within = |kept: Range<usize>| {
            let mut start = 0;
            let clip = |passage: Passage<'a>| {
                let local = |line: usize| line.saturating_sub(start).min(passage.rows.len());
                let part = passage.part(local(kept.start)..local(kept.end));
                start += passage.rows.len();
                Some(part).filter(|part| !part.rows.is_empty())
            };
            passages.clone().filter_map(clip).collect()
        };
        let gap = if lines < 2 * reach + SHORTEST_FOLD { lines..lines } else { reach..lines - reach };
        Fold { lines, is_body: false, head: within(0..gap.start), left_out: gap.len(), tail: within(gap.end..lines) }
    }
}
