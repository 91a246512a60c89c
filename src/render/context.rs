//! Runs of changes, and the hunks that they form with the unchanged rows around them.

use std::borrow::Cow;

use crate::diff::{Block, Line, Row, RowKind, Section};
use crate::pair::{Pair, Side};

/// Each stretch of marked rows that has nothing unchanged within it.
pub fn runs(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    stretches(rows).filter(|run| run[0].is_marked())
}

/// The runs, and each unmarked row by itself.
fn stretches(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|row, next| row.is_marked() && next.continues_run)
}

pub fn source_of(run: &[Row]) -> Option<&str> {
    run.iter().find_map(Row::source)
}

/// A run of changes, or one unchanged row. A block's label is a row too.
pub struct Stretch<'a> {
    pub rows: Cow<'a, [Row]>,
    /// What its lines start with, so that labels stand out.
    pub indent: &'static str,
    block: Option<&'a Block>,
}

impl Stretch<'_> {
    pub fn is_marked(&self) -> bool {
        self.rows[0].is_marked()
    }
}

/// Changes that are shown together, and their context.
pub struct Hunk<'a> {
    pub stretches: Vec<Stretch<'a>>,
    /// Where its first change is, in the module and in the source program.
    pub block: Option<&'a Block>,
    pub source: Option<String>,
}

/// Changes share a hunk if their contexts touch and they come from the same line of source. A symbol
/// that only one side has is one hunk, and what a proof covers has none.
pub fn hunks(section: &Section, context: usize) -> Vec<Hunk<'_>> {
    if section.is_proved() {
        return Vec::new();
    }
    let is_whole = section.only_in().is_some();
    let (mut hunks, mut unchanged) = (Vec::<Hunk>::new(), Vec::new());
    for stretch in all_stretches(section) {
        if !stretch.is_marked() {
            unchanged.push(stretch);
            continue;
        }
        let source = source_of(&stretch.rows).map(str::to_owned);
        let is_near = unchanged.len() <= context.saturating_mul(2);
        match hunks.last_mut() {
            Some(hunk)
                if is_whole || (is_near && (source.is_none() || hunk.source.is_none() || source == hunk.source)) =>
            {
                hunk.source = hunk.source.take().or(source);
                hunk.stretches.extend(unchanged.drain(..).chain([stretch]));
            }
            previous => {
                if let Some(previous) = previous {
                    previous.stretches.extend(unchanged.drain(..context.min(unchanged.len() / 2)));
                }
                let (block, far) = (stretch.block, unchanged.len().saturating_sub(context));
                hunks.push(Hunk { stretches: unchanged.drain(..).skip(far).chain([stretch]).collect(), block, source });
            }
        }
    }
    if let Some(last) = hunks.last_mut() {
        last.stretches.extend(unchanged.into_iter().take(context));
    }
    hunks
}

fn all_stretches(section: &Section) -> impl Iterator<Item = Stretch<'_>> {
    let own = stretches(&section.rows).map(|rows| Stretch { rows: rows.into(), indent: "", block: None });
    let blocks = if section.is_body_proved() { &[] } else { &section.blocks[..] };
    own.chain(blocks.iter().flat_map(|block| {
        let label = Stretch { rows: vec![label_row(block)].into(), indent: "", block: Some(block) };
        let body =
            stretches(&block.rows).map(move |rows| Stretch { rows: rows.into(), indent: "  ", block: Some(block) });
        std::iter::once(label).chain(body)
    }))
}

fn label_row(block: &Block) -> Row {
    let labels = Pair::from_fn(|side| block.label[side].as_ref().filter(|_| !block.continues[side]));
    let (kind, source) = match labels.only().map(|(side, _)| side) {
        Some(_) if block.only_in().is_some() && !block.is_changed() => (RowKind::Same, None),
        Some(Side::Left) => (RowKind::Removed, source_of(&block.rows)),
        Some(Side::Right) => (RowKind::Added, source_of(&block.rows)),
        None => (RowKind::Same, None),
    };
    let line = |label| Line { text: format!("{label}:"), source: source.map(str::to_owned), ..Line::default() };
    Row::new(kind, labels.map(|label| label.map(line)))
}
