//! Narrows a diff to the matching instructions that appear or disappear.

use regex::Regex;
use rustc_hash::FxHashMap;

use super::numbering::shape;
use crate::diff::{Diff, Line, Row, RowKind, Section, SectionKind};
use crate::pair::{Pair, Side};
use crate::syntax::{LineKind, classify};

/// `diff` needs [`Detail::Context`](crate::diff::Detail), for the bodies of functions that come and go.
pub fn narrow(diff: &mut Diff, pattern: &Regex) {
    diff.rehashed.clear();
    diff.sections.retain_mut(|section| section.kind == SectionKind::Function && narrow_function(section, pattern));
}

/// Returns whether anything is left.
fn narrow_function(section: &mut Section, pattern: &Regex) -> bool {
    let matching = |row: &Row| {
        let is_match = |line: &Line| row.is_marked() && is_instruction(&line.text) && pattern.is_match(&line.text);
        // If both lines match, the instruction was only altered.
        row.lines.clone().map(|line| line.filter(is_match)).only()
    };
    // One that disappears here and appears there has only moved.
    let key = |line: &Line| shape(&line.text).join(" ");
    let mut surplus = FxHashMap::<String, Pair<usize>>::default();
    for (side, line) in section.all_rows().filter_map(matching) {
        surplus.entry(key(&line)).or_default()[side] += 1;
    }
    let mut narrow_rows = |rows: &mut Vec<Row>| {
        let kept = rows.iter().filter_map(matching).filter(|(side, line)| {
            let counts = surplus.entry(key(line)).or_default();
            let is_surplus = counts[*side] > counts[side.other()];
            if is_surplus {
                counts[*side] -= 1;
            }
            is_surplus
        });
        *rows = kept.map(|(side, line)| one_sided(side, line)).collect();
    };
    narrow_rows(&mut section.rows);
    section.blocks.retain_mut(|block| {
        narrow_rows(&mut block.rows);
        block.successors = Pair::default();
        !block.rows.is_empty()
    });
    // The lines of a function that only one side has would be summed up, not shown.
    if let Some(side) = section.only_in() {
        section.name[side.other()] = section.name[side].clone();
        section.size = Pair::default();
    }
    section.all_rows().next().is_some()
}

fn one_sided(side: Side, line: Line) -> Row {
    let kind = if side == Side::Left { RowKind::Removed } else { RowKind::Added };
    Row::new(kind, Pair::oriented(side, Some(Line { emphasis: Vec::new(), ..line }), None))
}

fn is_instruction(line: &str) -> bool {
    // In a text diff, a case of a `switch` is a line of its own.
    matches!(classify(line, 0).0, LineKind::Instruction | LineKind::DebugRecord | LineKind::Unknown)
}
