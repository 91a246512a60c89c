//! Cuts long initializers down to the parts that differ.

use std::borrow::Cow;
use std::ops::Range;

use crate::diff::{Diff, Line, Row, RowKind};
use crate::pair::{Pair, Side};
use crate::syntax::tokens;

const LONG_LINE: usize = 240;
/// How many bytes stay on each side of a difference.
const KEPT_AROUND: usize = 40;
const CUT: &str = " ... ";

impl Row {
    /// The row as people are shown it. An instruction is always whole.
    pub fn abridged(&self) -> Cow<'_, Row> {
        self.cut_if(|line| line.text.len() > LONG_LINE && line.text.starts_with('@'))
    }

    /// The row as an example, which need not show all that differs.
    pub fn excerpt(&self) -> Row {
        let mut row = self.cut_if(|line| line.text.len() > LONG_LINE).into_owned();
        for line in row.lines.left.iter_mut().chain(&mut row.lines.right).filter(|line| line.text.len() > LONG_LINE) {
            let end = line.text.floor_char_boundary(LONG_LINE - CUT.len());
            line.text.replace_range(end.., CUT.trim_end());
            line.respellings.clear();
            line.emphasis.retain(|range| range.start < end);
            line.emphasis.iter_mut().for_each(|range| range.end = range.end.min(end));
        }
        row
    }

    fn cut_if(&self, is_long: impl Fn(&Line) -> bool) -> Cow<'_, Row> {
        match self.lines.as_ref().map(Option::as_ref).both() {
            Some(lines) if self.kind == RowKind::Changed && (is_long(lines.left) || is_long(lines.right)) => {
                let mut focused = Pair::from_fn(|side| with_counterparts(lines[side], lines[side.other()]));
                narrow_strings(&mut focused);
                Cow::Owned(Row { lines: focused.map(|line| Some(cut(&line))), ..self.clone() })
            }
            _ => Cow::Borrowed(self),
        }
    }
}

impl Diff {
    pub(crate) fn abridge(&mut self) {
        for row in self.sections.iter_mut().flat_map(|section| &mut section.rows) {
            if let Cow::Owned(abridged) = row.abridged() {
                *row = abridged;
            }
        }
    }
}

/// Adds an empty emphasis wherever only the `other` line has one, so that both show that place.
fn with_counterparts(line: &Line, other: &Line) -> Line {
    let (ours, theirs) = (shared_token_ends(line), shared_token_ends(other));
    let counterpart = |range: &Range<usize>| {
        let before = theirs.partition_point(|&end| end <= range.start).min(ours.len());
        let at = before.checked_sub(1).map_or(0, |last| ours[last]);
        at..at
    };
    let mut emphasis: Vec<_> = line.emphasis.iter().cloned().chain(other.emphasis.iter().map(counterpart)).collect();
    emphasis.sort_by_key(|range| (range.start, range.end));
    Line { emphasis, ..line.clone() }
}

/// Where each token ends that both lines have. Commas come and go with the entries between them.
fn shared_token_ends(line: &Line) -> Vec<usize> {
    let is_emphasised = |end: usize| {
        let next = line.emphasis.partition_point(|range| range.end < end);
        line.emphasis.get(next).is_some_and(|range| range.start < end)
    };
    let ends = tokens(&line.text, 0).filter(|token| token.text != ",").map(|token| token.span.end as usize);
    ends.filter(|&end| !is_emphasised(end)).collect()
}

/// A string is one token. This moves the emphasis to those of its bytes that differ.
fn narrow_strings(lines: &mut Pair<Line>) {
    let is_string = |line: &Line, range: &Range<usize>| line.text[range.clone()].starts_with("c\"");
    let strings = lines
        .as_ref()
        .map(|line| line.emphasis.iter().filter(|range| is_string(line, range)).cloned().collect::<Vec<_>>());
    if !strings.as_ref().map(Vec::len).agrees() {
        return;
    }
    let mut emphasis = lines
        .as_ref()
        .map(|line| line.emphasis.iter().filter(|range| !is_string(line, range)).cloned().collect::<Vec<_>>());
    for (left, right) in strings.left.into_iter().zip(strings.right) {
        let starts = Pair::new(byte_starts(&lines.left.text, left), byte_starts(&lines.right.text, right));
        let bytes = Pair::from_fn(|side| {
            starts[side].windows(2).map(|ends| &lines[side].text[ends[0]..ends[1]]).collect::<Vec<_>>()
        });
        for stretch in differing_stretches(bytes.as_ref().map(Vec::as_slice)) {
            for side in Side::BOTH {
                emphasis[side].push(starts[side][stretch[side].start]..starts[side][stretch[side].end]);
            }
        }
    }
    for side in Side::BOTH {
        emphasis[side].sort_by_key(|range| (range.start, range.end));
        lines[side].emphasis = std::mem::take(&mut emphasis[side]);
    }
}

/// Where each byte of a string is spelled, as a letter, `\\` or `\0A`; and then where it ends.
fn byte_starts(text: &str, string: Range<usize>) -> Vec<usize> {
    let next = |&at: &usize| {
        let length = match text.as_bytes()[at..string.end] {
            [] => return None,
            [b'\\', b'\\', ..] => 2,
            [b'\\', ..] => 3,
            _ => 1,
        };
        Some(text.ceil_char_boundary(at + length).min(string.end))
    };
    std::iter::successors(Some(string.start), next).collect()
}

/// In linear time: a table keeps its length and changes in places, and a text changes in one place.
fn differing_stretches(bytes: Pair<&[&str]>) -> Vec<Pair<Range<usize>>> {
    let agreement: Vec<bool> = bytes.left.iter().zip(bytes.right).map(|(left, right)| left == right).collect();
    let prefix = agreement.iter().take_while(|&&agrees| agrees).count();
    if bytes.left.len() != bytes.right.len() {
        let backwards = bytes.map(|bytes| bytes[prefix..].iter().rev());
        let suffix = backwards.left.zip(backwards.right).take_while(|(left, right)| left == right).count();
        return vec![bytes.map(|bytes| prefix..bytes.len() - suffix)];
    }
    let mut end = 0;
    let stretches = agreement.chunk_by(|one, next| one == next).filter_map(|stretch| {
        end += stretch.len();
        (!stretch[0]).then(|| Pair::from_fn(|_| end - stretch.len()..end))
    });
    stretches.collect()
}

/// Leaves out the middle of each long stretch that has no emphasis.
fn cut(line: &Line) -> Line {
    let (mut short, mut at) = (Line { source: line.source.clone(), ..Line::default() }, 0);
    for range in line.emphasis.iter().cloned().chain(std::iter::once(line.text.len()..line.text.len())) {
        let range = range.start.max(at)..range.end.max(at);
        let between = &line.text[at..range.start];
        if between.len() > 3 * KEPT_AROUND {
            let (head, tail) = ends_of(between);
            short.text.extend([head, CUT, tail]);
        } else {
            short.text.push_str(between);
        }
        if !range.is_empty() {
            short.emphasis.push(short.text.len()..short.text.len() + range.len());
        }
        at = range.end;
        short.text.push_str(&line.text[range]);
    }
    short
}

/// The two ends of a long text, in whole words where it has words.
fn ends_of(text: &str) -> (&str, &str) {
    let (inner, outer) = (KEPT_AROUND, KEPT_AROUND + KEPT_AROUND / 2);
    let space_in = |range: Range<usize>| {
        text.as_bytes()[range.clone()].iter().position(|&byte| byte == b' ').map(|at| range.start + at)
    };
    let head_end = space_in(inner..outer).unwrap_or(text.floor_char_boundary(inner));
    let tail_start = space_in(text.len() - outer..text.len() - inner).map(|space| space + 1);
    (&text[..head_end], &text[tail_start.unwrap_or(text.ceil_char_boundary(text.len() - inner))..])
}
