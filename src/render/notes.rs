//! Puts notes into words.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::wording::counted;
use crate::demangle::demangle;
use crate::diff::excerpt::{WIDTH, around_difference, start_of};
use crate::diff::{LocalName, NodeChange, Note, Operand, OperandRole, Origin, Row, SourceLocation};
use crate::pair::Pair;

impl Row {
    /// Its notes in words, to be shown right beside it.
    pub fn worded_notes(&self) -> Vec<String> {
        self.word(&self.notes)
    }

    pub fn word(&self, notes: &[Note]) -> Vec<String> {
        notes.iter().map(|note| describe(note, self)).collect()
    }
}

/// The notes of a run, each once. They follow all its lines, so a note on some that moved has to say which.
pub fn notes_of(run: &[Row]) -> Vec<String> {
    let mut moves = BTreeMap::<String, Vec<usize>>::new();
    let mut notes: Vec<(usize, String)> = Vec::new();
    for (index, row) in run.iter().enumerate() {
        for note in &row.notes {
            match note {
                Note::InstructionMoved(_) => moves.entry(describe(note, row)).or_default().push(index),
                _ => notes.push((index, describe(note, row))),
            }
        }
    }
    for (whereabouts, rows) in moves {
        notes.push((rows[rows.len() - 1], say_which_moved(run, &rows, whereabouts)));
    }
    notes.sort_by_key(|&(index, _)| index);
    let mut seen = FxHashSet::default();
    notes.into_iter().map(|(_, note)| note).filter(|note| seen.insert(note.clone())).collect()
}

fn say_which_moved(run: &[Row], moved: &[usize], whereabouts: String) -> String {
    const MOST_NAMED: usize = 4;
    let mut names: Vec<String> = moved.iter().map(|&index| instruction_name(&run[index])).collect();
    names.dedup();
    if moved.len() == run.len() {
        whereabouts
    } else if names.len() <= MOST_NAMED {
        format!("{} {whereabouts}", names.join(", "))
    } else {
        format!("{} of these {whereabouts}", moved.len())
    }
}

/// `%sum`, or `the store` for one that has no result.
fn instruction_name(row: &Row) -> String {
    let text = row.each_line().next().map_or("", |line| &line.text);
    match text.split_once(" = ") {
        Some((name, _)) if text.starts_with('%') => name.to_owned(),
        _ => format!("the {}", row.all_edits().next().map_or("instruction", |edit| &edit.subject)),
    }
}

fn describe(note: &Note, row: &Row) -> String {
    match note {
        Note::BodyOnlyIn(side) => format!("only the {} module has a body", side.name()),
        Note::ArgumentsMoved(arguments) => {
            let arguments = arguments.iter().map(|names| arrow(&names.as_ref().map(|name| format!("%{name}"))));
            format!("arguments, as paired by their uses: {}", arguments.collect::<Vec<_>>().join(", "))
        }
        Note::MovedInSection => "it has another place among the variables of its section".to_owned(),
        Note::MovedFromFile(file) => format!("moved from {file}"),
        Note::Dropped { owner, places } => {
            let owner = if owner.is_empty() { "metadata" } else { owner };
            format!("in {owner} ({}), where LLVM's parser drops the difference", places.join(", "))
        }
        Note::BlockMoved => "the block has another place in the function".to_owned(),
        Note::CaseMoved => "the case has another place in the switch".to_owned(),
        Note::InstructionMoved(None) => "moved within the block".to_owned(),
        Note::InstructionMoved(Some(LocalName { own, .. })) => {
            format!("moved {} block %{own}", if row.lines.left.is_some() { "to" } else { "from" })
        }
        Note::Reordered => "the same parts stand in another order".to_owned(),
        Note::Invalid(side, fault) => format!("on the {}, {fault}", side.name()),
        Note::Attributes(changes) => {
            let changes: Vec<_> = changes
                .iter()
                .map(|change| around_difference(change.as_ref().map(String::as_str), 2 * WIDTH))
                .collect();
            let listed = Pair::from_fn(|side| {
                let attributes = changes.iter().map(|change| change[side].as_str());
                attributes.filter(|attribute| !attribute.is_empty()).collect::<Vec<_>>().join(" ")
            });
            format!("attributes: {}", arrow(&listed))
        }
        Note::Metadata { kind, change } => format!("{}: {}", kind.as_deref().unwrap_or("metadata"), node(change)),
        Note::Weight { case: Some(case), weights } => format!("weight of case {case}: {}", arrow(weights)),
        Note::Weight { case: None, weights } => format!("default weight: {}", arrow(weights)),
        Note::OtherBlockAddress => "the address is that of another block".to_owned(),
        Note::OtherSymbol(name) => format!("{name} is not one and the same symbol to both functions"),
        Note::Counterpart { side, name, partner } => {
            format!("what the {} calls {name} is {partner} on the {}", side.name(), side.other().name())
        }
        Note::Definition { side, name, value } => format!("{} {name} = {value}", side.name()),
        Note::Location { locations, user: None } => location(locations),
        Note::Location { locations, user: Some(user) } => {
            let user = demangle(user).unwrap_or_else(|| user.clone());
            format!("{}, used in {}", location(locations), start_of(&user, 2 * WIDTH))
        }
        Note::Inverted => {
            let is_select = row.lines.right.as_ref().is_some_and(|line| line.text.starts_with('%'));
            format!("condition inverted and {} exchanged", if is_select { "values" } else { "targets" })
        }
        Note::RenamedFrom(name) => format!("renamed from {name}"),
        Note::Replaced { values, uses } => replaced(values, *uses),
        Note::BlocksRemoved { blocks, instructions } => {
            format!(
                "removed: {} with {} (-u shows them)",
                counted(*blocks, "block"),
                counted(*instructions, "instruction")
            )
        }
        Note::TargetsExchanged => "targets exchanged".to_owned(),
        Note::Operand { role, operands } => {
            let lead = match role {
                OperandRole::Value => "now uses".to_owned(),
                OperandRole::Predecessor => "a value now comes from".to_owned(),
                OperandRole::Target(None) => "the target is now".to_owned(),
                OperandRole::Target(Some(0)) => "the first target is now".to_owned(),
                OperandRole::Target(Some(1)) => "the second target is now".to_owned(),
                OperandRole::Target(Some(position)) => format!("target {} is now", position + 1),
            };
            format!("{lead} {} instead of {}", new_operand(&operands.right), old_operand(&operands.left))
        }
    }
}

pub fn replaced(values: &Pair<String>, uses: usize) -> String {
    format!("{} replaces {} in {}", values.right, values.left, counted(uses, "use"))
}

fn new_operand(Operand { name, origin }: &Operand) -> String {
    let (own, is_new) = (&name.own, name.partner.is_none());
    match origin {
        Origin::Argument if is_new => format!("a new argument (%{own})"),
        Origin::Argument => format!("the argument %{own}"),
        Origin::Block if is_new => format!("a new block (%{own})"),
        Origin::Block => format!("block %{own}"),
        Origin::Instruction { opcode, block } => {
            format!("the result of {} `{opcode}` in block %{block} (%{own})", if is_new { "a new" } else { "the" })
        }
    }
}

/// It goes by its name on the right, where the reader can look it up.
fn old_operand(Operand { name, origin }: &Operand) -> String {
    let what = match origin {
        Origin::Argument => "argument".to_owned(),
        Origin::Block => "block".to_owned(),
        Origin::Instruction { opcode, .. } => format!("`{opcode}`"),
    };
    match &name.partner {
        Some(partner) => format!("the {what} that is now %{partner}"),
        None => format!("a removed {what}"),
    }
}

/// As in `src/parse.rs:336:25 -> 339:25`.
fn location(locations: &Pair<Option<SourceLocation>>) -> String {
    let whole = |SourceLocation { file, line, column }: &SourceLocation| format!("{file}:{line}:{column}");
    match (&locations.left, &locations.right) {
        (Some(old), Some(new)) if old.file == new.file => format!("{} -> {}:{}", whole(old), new.line, new.column),
        (Some(old), Some(new)) => format!("{} -> {}", whole(old), whole(new)),
        (only, None) | (None, only) => only.iter().map(whole).collect(),
    }
}

fn node(change: &NodeChange) -> String {
    match change {
        NodeChange::Whole(nodes) => arrow(nodes),
        NodeChange::Elements(Pair { left, right }) if left.is_empty() => format!("gains {right}"),
        NodeChange::Elements(Pair { left, right }) if right.is_empty() => format!("loses {left}"),
        NodeChange::Elements(Pair { left, right }) => format!("has {right} instead of {left}"),
        NodeChange::Moved(elements) => format!("has {elements} in another place"),
        NodeChange::Identity(node) => format!("{node} is another node on each side"),
    }
}

/// As in `old -> new`.
fn arrow(texts: &Pair<String>) -> String {
    let texts = texts.as_ref().map(|text| if text.is_empty() { "(none)" } else { text });
    format!("{} -> {}", texts.left, texts.right)
}
