//! A line-by-line diff, for text that is not valid IR.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::diff::{Action, Detail, Diff, Edit, Line, Row, RowKind, Section, SectionKind};
use crate::pair::{Pair, Side};
use crate::syntax::tokens;

/// Compares lines by their `keys`, and shows them as they are in `lines`.
pub fn text_diff<K: Eq + std::hash::Hash>(lines: Pair<&[&str]>, keys: Pair<&[K]>, detail: Detail) -> Diff {
    let mut rows = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, keys.left, keys.right) {
        let (tag, left, right) = operation.as_tag_tuple();
        let lines = Pair::new(&lines.left[left], &lines.right[right]);
        if tag != DiffTag::Equal {
            rows.extend(run(lines).into_iter().enumerate().map(|(index, row)| Row { continues_run: index > 0, ..row }));
        } else if detail == Detail::Context {
            rows.extend(in_step(lines).map(|texts| Row::new(RowKind::Same, texts.map(|text| Some(line(text))))));
        }
    }
    let section = Section {
        kind: SectionKind::Module,
        name: Pair::default(),
        size: Pair::default(),
        rows,
        blocks: Vec::new(),
        proof: None,
        effects: Default::default(),
    };
    let sections = if section.rows.iter().any(Row::is_marked) { vec![section] } else { Vec::new() };
    Diff { sections, ..Diff::default() }
}

/// The difference in something that is not compared as IR, if there is one. `what` is what the report calls it.
pub fn not_ir<K: Eq + std::hash::Hash>(
    what: &str,
    lines: Pair<Vec<String>>,
    keys: Pair<&[K]>,
    detail: Detail,
) -> Option<Section> {
    let lines = lines.as_ref().map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    let mut section = text_diff(lines.as_ref().map(Vec::as_slice), keys, detail).sections.pop()?;
    // Each edit says what came or went, so that to skip one does not skip all.
    for row in section.rows.iter_mut().filter(|row| row.is_marked()) {
        let whole = row.lines.as_ref().map(|line| line.as_ref().map_or("", |line| line.text.trim()));
        row.edits = vec![Edit::replaced(what, row.edits[0].tokens().unwrap_or(whole))];
    }
    Some(Section { kind: SectionKind::NotIr, name: Pair::from_fn(|_| Some(what.to_owned())), ..section })
}

fn line(text: &str) -> Line {
    Line { text: text.to_owned(), ..Line::default() }
}

fn in_step<'t>(lines: Pair<&[&'t str]>) -> impl Iterator<Item = Pair<&'t str>> {
    lines.left.iter().zip(lines.right).map(|(&left, &right)| Pair::new(left, right))
}

fn with_edit(action: Action, row: Row) -> Row {
    Row { edits: vec![Edit::new("line", action)], ..row }
}

/// Lines that replace as many others, and each resemble theirs, were changed. Others came and went.
fn run(lines: Pair<&[&str]>) -> Vec<Row> {
    let paired = lines.map(<[_]>::len).agrees().then(|| in_step(lines).map(changed).collect());
    paired.flatten().unwrap_or_else(|| {
        let alone = |side, kind, text| Row::new(kind, Pair::oriented(side, Some(line(text)), None));
        let removed =
            lines.left.iter().map(|text| with_edit(Action::Removed, alone(Side::Left, RowKind::Removed, text)));
        let added = lines.right.iter().map(|text| with_edit(Action::Added, alone(Side::Right, RowKind::Added, text)));
        removed.chain(added).collect()
    })
}

/// The row of two lines, if they share at least half their tokens.
fn changed(texts: Pair<&str>) -> Option<Row> {
    const MOST_TOKENS: usize = 1000;
    let tokens = texts.map(|text| tokens(text, 0).collect::<Vec<_>>());
    let count = Some(tokens.left.len() + tokens.right.len()).filter(|&count| count <= MOST_TOKENS)?;
    let keys = tokens.as_ref().map(|tokens| tokens.iter().map(|token| unnumbered(token.text)).collect::<Vec<_>>());
    let mut differing = Pair::<Vec<usize>>::default();
    let operations = capture_diff_slices(Algorithm::Myers, &keys.left, &keys.right);
    for operation in operations.iter().filter(|operation| operation.tag() != DiffTag::Equal) {
        differing.left.extend(operation.old_range());
        differing.right.extend(operation.new_range());
    }
    (2 * (differing.left.len() + differing.right.len()) <= count).then(|| {
        let range = |side: Side, token: usize| -> Range<usize> {
            tokens[side][token].span.start as usize..tokens[side][token].span.end as usize
        };
        let lines = Pair::from_fn(|side| {
            Some(Line {
                emphasis: differing[side].iter().map(|&token| range(side, token)).collect(),
                ..line(texts[side])
            })
        });
        let words =
            Pair::from_fn(|side| differing[side].iter().map(|&token| keys[side][token]).collect::<Vec<_>>().join(" "));
        with_edit(Action::Replaced(words), Row::new(RowKind::Changed, lines))
    })
}

/// A name that is only a number changes with every edit above it, and is not to stand out.
fn unnumbered(token: &str) -> &str {
    match token.trim_end_matches(|digit: char| digit.is_ascii_digit()) {
        "%" => "%_",
        "!" => "!_",
        "#" => "#_",
        _ => token,
    }
}
