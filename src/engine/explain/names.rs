//! Notes on what is behind the names in two lines, where the names themselves do not tell.

use super::lines::{Spot, local_name};
use super::row::{Body, RowExplainer};
use super::words::{Hunk, Word};
use crate::diff::excerpt::{WIDTH, start_of};
use crate::diff::{LocalName, Note, Operand, OperandRole, Origin};
use crate::ir::{ItemId, ItemKind, LocalId, Module, Opcode};
use crate::lists::zip;
use crate::pair::{Pair, Side};
use crate::rules::{LineKind, Purpose};

/// No more than this many hunks of a line, or words of a hunk, get a note.
pub const MOST_EXPLAINED: usize = 12;

impl RowExplainer<'_> {
    /// `is_only_clue` says that the lines differ in nothing but local names.
    pub(super) fn notes_on_names(&self, spots: Pair<Spot>, hunk: &Hunk, is_only_clue: bool) -> Vec<Note> {
        let mut notes = Vec::new();
        let nodes = Pair::from_fn(|side| {
            hunk[side].iter().filter_map(|word| self.item_of_kind(side, word, ItemKind::Node)).collect::<Vec<_>>()
        });
        if let Some(change) = self.node_change(nodes) {
            notes.push(Note::Metadata { kind: None, change });
        }
        let spelling = |side: Side, word: &Word| self.modules[side].module.str(word.span);
        for side in Side::BOTH {
            for word in hunk[side].iter().take(MOST_EXPLAINED) {
                let Some(item) = word.item() else { continue };
                let is_spelled_alike =
                    hunk[side.other()].iter().any(|other| spelling(side.other(), other) == spelling(side, word));
                notes.extend(self.item_note(side, item, is_spelled_alike));
            }
        }
        let locals = hunk.as_ref().map(|words| words.iter().filter_map(Word::local).take(MOST_EXPLAINED));
        notes.extend(zip(locals).filter_map(|locals| self.operand_note(spots.right, locals, is_only_clue)));
        notes
    }

    fn item_note(&self, side: Side, item: ItemId, is_spelled_alike: bool) -> Option<Note> {
        let (normal, module) = (self.modules[side], self.modules[side].module);
        let kind = normal.kind(item);
        let name = module.str(module.items[item].name).to_owned();
        let is_literal = kind == ItemKind::Variable && normal.is_private(item);
        let needs_note = match kind {
            ItemKind::BlockAddress if is_spelled_alike => return Some(Note::OtherBlockAddress),
            ItemKind::Variable | ItemKind::Function | ItemKind::Alias | ItemKind::Comdat => {
                is_spelled_alike || is_literal
            }
            ItemKind::Type => is_spelled_alike || !self.items.is_paired(side, item),
            _ => false,
        };
        if !needs_note {
            return None;
        }
        if normal.purpose != Purpose::Diff && kind.is_symbol() && !is_literal {
            return Some(Note::OtherSymbol(name));
        }
        Some(match self.items.partner(side, item) {
            Some(partner) if is_spelled_alike => {
                let other = self.modules[side.other()].module;
                Note::Counterpart { side, name, partner: other.str(other.items[partner].name).to_owned() }
            }
            _ => Note::Definition { side, name, value: start_of(initializer(module, item), WIDTH) },
        })
    }

    /// Says which operand changed, where renumbering makes that hard to see.
    fn operand_note(&self, user: Spot, locals: Pair<LocalId>, is_only_clue: bool) -> Option<Note> {
        let body = self.body?;
        let operands = Pair::from_fn(|side| self.operand(body, side, locals[side]));
        let (old, new) = (&operands.left.name, &operands.right.name);
        let is_renumbered = old.partner.as_ref().is_some_and(|partner| *partner != old.own);
        let needs_note = match &old.partner {
            Some(_) => is_renumbered && (is_only_clue || old.own == new.own),
            None => old.own == new.own,
        };
        needs_note.then(|| Note::Operand { role: self.role(body, user, locals.right), operands })
    }

    pub(super) fn local_name(&self, body: Body, side: Side, local: LocalId) -> LocalName {
        let name_on = |side: Side, local| local_name(self.modules[side].module, body.functions[side], local);
        let partner = body.map.locals.partner(side, local).map(|partner| name_on(side.other(), partner));
        LocalName { own: name_on(side, local), partner }
    }

    fn operand(&self, body: Body, side: Side, local: LocalId) -> Operand {
        let (module, function) = (self.modules[side].module, body.functions[side]);
        let definition = &function.locals[local];
        let origin = match definition.opcode {
            Opcode::Argument => Origin::Argument,
            Opcode::Label => Origin::Block,
            _ => Origin::Instruction {
                opcode: Opcode::keyword(module.str(definition.line.span)).to_owned(),
                block: local_name(module, function, definition.block),
            },
        };
        Operand { name: self.local_name(body, side, local), origin }
    }

    /// What a local of the right side is to its `user`.
    fn role(&self, body: Body, user: Spot, local: LocalId) -> OperandRole {
        let is_block = |local: &LocalId| body.functions.right.locals[*local].opcode == Opcode::Label;
        if !is_block(&local) {
            return OperandRole::Value;
        }
        match user.kind {
            LineKind::Instruction(Opcode::Phi) => OperandRole::Predecessor,
            // Each case of a switch has a row of its own.
            LineKind::Instruction(Opcode::Switch) => OperandRole::Target(None),
            _ => {
                let slots = self.modules.right.module.slots(user.whole).iter();
                let targets: Vec<LocalId> = slots.filter_map(|slot| slot.target.local()).filter(is_block).collect();
                OperandRole::Target(targets.iter().position(|&target| target == local).filter(|_| targets.len() > 1))
            }
        }
    }
}

/// What a variable or a type is, without its linkage and such.
fn initializer(module: &Module, item: ItemId) -> &str {
    let definition = module.str(module.definition(item));
    let after_keyword = ["constant ", "global "]
        .into_iter()
        .filter_map(|keyword| definition.split_once(keyword))
        .min_by_key(|(before, _)| before.len());
    let value = after_keyword.map_or(definition, |(_, value)| value);
    value.rsplit_once(", align ").map_or(value, |(value, _)| value)
}
