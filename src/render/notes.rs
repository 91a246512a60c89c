//! Puts notes into words.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::diff::{LocalName, NodeChange, Note, Row};
use crate::ir::Opcode;
use crate::pair::Pair;

impl Row {
    /// Its notes in words, to be shown right beside it.
    pub fn worded_notes(&self) -> Vec<String> {
        self.notes.iter().map(|note| describe(note, self)).collect()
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
    let text = row.lines.as_ref().map(Option::as_ref).newest().map_or("", |line| &line.text);
    match text.split_once(" = ") {
        Some((name, _)) if text.starts_with('%') => name.to_owned(),
        _ => format!("the {}", Opcode::keyword(text)),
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
        Note::BlockMoved => "the block has another place in the function".to_owned(),
        Note::CaseMoved => "the case has another place in the switch".to_owned(),
        Note::InstructionMoved(None) => "moved within the block".to_owned(),
        Note::InstructionMoved(Some(LocalName { own, .. })) => {
            format!("moved {} block %{own}", if row.lines.left.is_some() { "to" } else { "from" })
        }
        Note::Reordered => "the same parts stand in another order".to_owned(),
        Note::Invalid(side, fault) => format!("on the {}, {fault}", side.name()),
        Note::Attributes(changes) => {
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
            format!("{} {name} is {} {partner}", side.name(), side.other().name())
        }
        Note::Definition { side, name, value } => format!("{} {name} = {value}", side.name()),
        Note::Operand { operands, .. } => {
            let (old, new) = (&operands.left.name.own, &operands.right.name.own);
            match &operands.left.name.partner {
                Some(partner) => format!("operand: %{old} -> %{new} (the left %{old} is the right %{partner})"),
                None => format!("operand: %{old} -> %{new} (the left %{old} has no counterpart)"),
            }
        }
    }
}

fn node(change: &NodeChange) -> String {
    match change {
        NodeChange::Whole(nodes) => arrow(nodes),
        NodeChange::Elements(elements) => format!("among its parts, {}", arrow(elements)),
        NodeChange::Identity(node) => format!("{node} is another node on each side"),
    }
}

/// As in `old -> new`.
fn arrow(texts: &Pair<String>) -> String {
    let texts = texts.as_ref().map(|text| if text.is_empty() { "(none)" } else { text });
    format!("{} -> {}", texts.left, texts.right)
}
