//! Notes on what is behind the names in two lines, where the names themselves do not tell.

use super::lines::{Spot, local_name};
use super::row::{Body, MOST_EXPLAINED, RowExplainer};
use super::words::{Hunk, Word};
use crate::diff::excerpt::{WIDTH, around_difference};
use crate::diff::{LocalName, Note, Operand, OperandRole, Origin};
use crate::ir::{ItemId, ItemKind, LocalId, Module};
use crate::lists::zip;
use crate::pair::{Pair, Side};
use crate::rules::{LineOf, Purpose};
use crate::syntax::{Definition, Opcode, Span};

impl RowExplainer<'_> {
    /// `is_only_clue` says that the lines differ in nothing but local names.
    pub(super) fn notes_on_names(&self, spots: Pair<Spot>, hunk: &Hunk, is_only_clue: bool) -> Vec<Note> {
        let mut notes = Vec::new();
        let nodes = Pair::from_fn(|side| {
            hunk[side].iter().filter_map(|word| self.item_of_kind(side, word, ItemKind::Node)).collect::<Vec<_>>()
        });
        if let Some(change) = self.node_change("", nodes) {
            notes.push(Note::Metadata { kind: None, change });
        }
        let named = hunk
            .as_ref()
            .map(|words| words.iter().filter(|word| word.item().is_some()).take(MOST_EXPLAINED).collect::<Vec<_>>());
        let spelling = |side: Side, word: &Word| self.modules[side].module.str(word.span);
        for position in 0..named.left.len().max(named.right.len()) {
            let here = named.as_ref().map(|words| words.get(position)?.item());
            if let Some(locations) = self.locations(here).filter(|locations| !locations.agrees()) {
                notes.push(Note::Location { locations, user: None });
                continue;
            }
            for side in Side::BOTH {
                let Some(word) = named[side].get(position) else { continue };
                let is_spelled_alike =
                    named[side.other()].iter().any(|other| spelling(side.other(), other) == spelling(side, word));
                notes.extend(self.item_note(side, here, is_spelled_alike));
            }
        }
        let locals = hunk.as_ref().map(|words| words.iter().filter_map(Word::local).take(MOST_EXPLAINED));
        notes.extend(zip(locals).filter_map(|locals| self.operand_note(spots.right, locals, is_only_clue)));
        notes
    }

    /// A note on one of two `items` that stand in the same place.
    fn item_note(&self, side: Side, items: Pair<Option<ItemId>>, is_spelled_alike: bool) -> Option<Note> {
        let item = items[side]?;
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
            _ => Note::Definition { side, name, value: self.contents(items)[side].clone() },
        })
    }

    /// What two variables hold or two types are, cut down to where they differ.
    fn contents(&self, items: Pair<Option<ItemId>>) -> Pair<String> {
        self.lookups.definitions.get_or_compute(items, |_| {
            let texts = Pair::from_fn(|side| items[side].map_or("", |item| content(self.modules[side].module, item)));
            around_difference(texts, WIDTH)
        })
    }

    /// Says which operand changed, where renumbering makes that hard to see.
    fn operand_note(&self, user: Spot, locals: Pair<LocalId>, is_only_clue: bool) -> Option<Note> {
        let body = self.body?;
        let operands = Pair::from_fn(|side| self.operand(body, side, locals[side]));
        if (operands.left.origin == Origin::Block) != (operands.right.origin == Origin::Block) {
            return None;
        }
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
            LineOf::Instruction(Opcode::Phi) => OperandRole::Predecessor,
            // Each case of a switch has a row of its own.
            LineOf::Instruction(Opcode::Switch) => OperandRole::Target(None),
            _ => {
                let slots = self.modules.right.module.slots(user.whole).iter();
                let targets: Vec<LocalId> = slots.filter_map(|slot| slot.target.local()).filter(is_block).collect();
                OperandRole::Target(targets.iter().position(|&target| target == local).filter(|_| targets.len() > 1))
            }
        }
    }
}

/// What a variable or a type is, without its linkage and such.
fn content(module: &Module, item: ItemId) -> &str {
    let definition = module.definition(item);
    if let Some(Definition::Variable(variable)) = module.view_of(item)
        && let Some(value) = variable.initializer()
        && let Some(keyword) = module.tokens(definition).find(|token| token.text == variable.keyword)
    {
        return module.str(Span { start: keyword.span.end, end: value.span.end }).trim_start();
    }
    module.str(definition)
}
