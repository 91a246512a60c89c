//! Says what differs between two paired lines: what to emphasise, what to note, what the edit is.

use super::lines::{Spot, local_name};
use super::words::{self, Hunk, Word};
use crate::diff::{Action, Edit, Row, RowKind};
use crate::engine::check::Equality;
use crate::engine::map::Bijection;
use crate::engine::map::BodyMap;
use crate::ir::{Function, ItemId, ItemKind, LocalId, Opcode, Ref, Span};
use crate::lists::zip;
use crate::pair::{Pair, Side};
use crate::rules::{LineKind, NormalModule, Purpose};

/// A table with more differing entries than this is not explained entry by entry.
const MOST_EXPLAINED: usize = 12;

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub functions: Pair<&'a Function>,
    pub map: &'a BodyMap,
}

#[derive(Clone, Copy)]
pub struct RowExplainer<'a> {
    pub modules: Pair<&'a NormalModule<'a>>,
    pub items: &'a Bijection<ItemId>,
    pub equality: Equality<'a>,
    pub body: Option<Body<'a>>,
}

impl<'a> RowExplainer<'a> {
    pub fn changed(&self, spots: Pair<Spot>) -> Row {
        self.changed_part(spots, spots.map(|spot| spot.whole.span))
    }

    pub fn changed_instruction(&self, spots: Pair<Spot>) -> Vec<Row> {
        match spots.map(|spot| spot.kind) {
            Pair { left: LineKind::Instruction(Opcode::Switch), right: LineKind::Instruction(Opcode::Switch) } => {
                self.changed_switch(spots)
            }
            Pair { left: LineKind::Instruction(opcode), .. } => {
                vec![RowExplainer { equality: self.equality.at(opcode), ..*self }.changed(spots)]
            }
            _ => vec![self.changed(spots)],
        }
    }

    pub(super) fn changed_part(&self, spots: Pair<Spot>, spans: Pair<Span>) -> Row {
        let hunks = words::differing(spots, spans, self.equality);
        let mut row = self.row(spots, spans, &hunks, spots.right.subject());
        let subjects = spots.map(Spot::subject);
        let callees = Pair::from_fn(|side| self.callee(side, spots[side]));
        if let Some(callees) = callees
            .both()
            .filter(|callees| hunks.iter().flat_map(|hunk| &hunk.left).any(|word| word.span == callees.left.span))
        {
            // Two unrelated calls differ in all sorts of things, of which only the callee is news.
            let callees = callees.map(|callee| vec![callee]);
            row.notes = self.hidden_differences(&callees, true);
            let names = Pair::from_fn(|side| self.abstracted(side, &callees[side]));
            row.edits = vec![Edit { subject: subjects.right.to_owned(), action: Action::Replaced(names) }];
        }
        if !subjects.agrees() {
            row.notes.clear();
            row.edits =
                vec![Edit { subject: "instruction".to_owned(), action: Action::Replaced(subjects.map(str::to_owned)) }];
        }
        // The entries of a table are too many, and too unlike those of any other, to count one by one.
        if hunks.len() > 2
            && matches!(spots.right.kind, LineKind::Item(ItemKind::Variable | ItemKind::Type | ItemKind::Node))
        {
            let content = Pair::from_fn(|_| "content".to_owned());
            row.edits = vec![Edit { subject: subjects.right.to_owned(), action: Action::Replaced(content) }];
        }
        let oddities = spots.map(|spot| spot.form.oddity());
        if !oddities.agrees() {
            row.notes.extend(
                Side::BOTH.into_iter().filter_map(|side| Some(format!("on the {}, {}", side.name(), oddities[side]?))),
            );
        } else if hunks.is_empty() && spans == spots.map(|spot| spot.whole.span) {
            row.notes.push("the same parts stand in another order".to_owned());
        }
        row
    }

    pub(super) fn row(&self, spots: Pair<Spot>, spans: Pair<Span>, hunks: &[Hunk], subject: &str) -> Row {
        let lines = Pair::from_fn(|side| {
            let emphasis: Vec<Span> = hunks.iter().flat_map(|hunk| &hunk[side]).map(|word| word.span).collect();
            Some(spots[side].part(spans[side], &emphasis))
        });
        let mut row = Row::new(RowKind::Changed, lines);
        let mut replace =
            |texts: Pair<String>| row.edits.push(Edit { subject: subject.to_owned(), action: Action::Replaced(texts) });
        let mut notes = Vec::new();

        let all = Pair::from_fn(|side| hunks.iter().flat_map(|hunk| &hunk[side]).copied().collect::<Vec<_>>());
        let groups = Pair::from_fn(|side| {
            all[side].iter().find_map(|word| self.item_of_kind(side, word, ItemKind::AttributeGroup))
        });
        let attributes = self.attribute_changes(groups);
        if !attributes.is_empty() {
            let listed = Pair::from_fn(|side| {
                attributes
                    .iter()
                    .map(|change| change[side].as_str())
                    .filter(|text| !text.is_empty())
                    .collect::<Vec<_>>()
                    .join(" ")
            });
            notes.push(format!("attributes: {}", listed.arrow()));
            attributes.into_iter().for_each(&mut replace);
        }

        let mut kinds: Vec<&str> =
            all.left.iter().chain(&all.right).filter(|word| is_attachment(word)).map(|word| word.text).collect();
        kinds.sort_unstable();
        kinds.dedup();
        for kind in kinds {
            let nodes = Pair::from_fn(|side| {
                all[side]
                    .iter()
                    .filter(|word| word.text == kind)
                    .filter_map(|word| word.target?.item())
                    .collect::<Vec<_>>()
            });
            if let Some(change) = self.node_change(nodes.as_ref().map(Vec::as_slice)) {
                notes.push(format!("{kind}: {change}"));
                replace(nodes.map(|nodes| if nodes.is_empty() { String::new() } else { kind.to_owned() }));
            }
        }

        let only_locals_differ = all.left.iter().chain(&all.right).all(|word| word.local().is_some());
        for hunk in hunks.iter().take(MOST_EXPLAINED) {
            let is_visible = |side, word: &&Word| {
                !is_attachment(word) && self.item_of_kind(side, word, ItemKind::AttributeGroup).is_none()
            };
            let hunk: Hunk =
                Pair::from_fn(|side| hunk[side].iter().filter(|word| is_visible(side, word)).copied().collect());
            if !hunk.left.is_empty() || !hunk.right.is_empty() {
                replace(Pair::from_fn(|side| self.abstracted(side, &hunk[side])));
                notes.extend(self.hidden_differences(&hunk, only_locals_differ));
            }
        }
        row.edits.sort();
        row.edits.dedup();
        for note in notes {
            row.notes.extend((!row.notes.contains(&note)).then_some(note));
        }
        row
    }

    fn callee(&self, side: Side, spot: Spot) -> Option<Word<'static>> {
        let slot = self.modules[side]
            .module
            .callee(spot.whole)
            .filter(|_| spot.kind == LineKind::Instruction(Opcode::Call))?;
        slot.target.item().map(|_| Word::of(slot))
    }

    fn item_of_kind(&self, side: Side, word: &Word, kind: ItemKind) -> Option<ItemId> {
        word.target?.item().filter(|&item| self.modules[side].kind(item) == kind)
    }

    /// Words without the names that vary from place to place.
    fn abstracted(&self, side: Side, words: &[Word]) -> String {
        const MOST_WORDS: usize = 8;
        let module = self.modules[side];
        let spell = |word: &Word| match word.target {
            Some(Ref::Local(_)) => "%_".to_owned(),
            Some(Ref::Item(item)) if module.kind(item) == ItemKind::Node => "!_".to_owned(),
            Some(Ref::Item(item)) if module.is_private(item) => "@_".to_owned(),
            _ => super::expand::shortened(module.module.str(word.span)),
        };
        let more = (words.len() > MOST_WORDS).then(|| "...".to_owned());
        let spelled = words.iter().take(MOST_WORDS).map(spell).chain(more).collect::<Vec<_>>().join(" ");
        spelled
            .replace(" (", "(")
            .replace("( ", "(")
            .replace(" )", ")")
            .replace("[ ", "[")
            .replace(" ]", "]")
            .replace("< ", "<")
            .replace(" >", ">")
    }

    /// What is behind the names in a hunk, where the names themselves do not tell.
    fn hidden_differences(&self, hunk: &Hunk, is_only_clue: bool) -> Vec<String> {
        let nodes = Pair::from_fn(|side| {
            hunk[side].iter().filter_map(|word| self.item_of_kind(side, word, ItemKind::Node)).collect::<Vec<_>>()
        });
        let mut notes = Vec::from_iter(
            self.node_change(nodes.as_ref().map(Vec::as_slice)).map(|change| format!("metadata: {change}")),
        );
        let spelling = |side: Side, word: &Word| self.modules[side].module.str(word.span);
        for side in Side::BOTH {
            for word in hunk[side].iter().take(MOST_EXPLAINED) {
                let is_spelled_alike =
                    hunk[side.other()].iter().any(|other| spelling(side.other(), other) == spelling(side, word));
                notes.extend(word.target.and_then(|target| self.item_note(side, target.item()?, is_spelled_alike)));
            }
        }
        let locals = hunk.as_ref().map(|words| words.iter().filter_map(Word::local).take(MOST_EXPLAINED));
        notes.extend(zip(locals).filter_map(|locals| self.local_note(locals, is_only_clue)));
        notes
    }

    fn item_note(&self, side: Side, item: ItemId, is_spelled_alike: bool) -> Option<String> {
        let (normal, module) = (self.modules[side], self.modules[side].module);
        let is_hidden = match normal.kind(item) {
            ItemKind::Variable => is_spelled_alike || normal.is_private(item),
            ItemKind::Type => is_spelled_alike || !self.items.is_paired(side, item),
            ItemKind::Function | ItemKind::Alias | ItemKind::Comdat => is_spelled_alike,
            ItemKind::BlockAddress if is_spelled_alike => {
                return Some("the address is that of another block".to_owned());
            }
            _ => false,
        };
        let name = module.str(module.items[item].name);
        let is_literal = normal.kind(item) == ItemKind::Variable && normal.is_private(item);
        if is_spelled_alike && normal.purpose != Purpose::Diff && normal.kind(item).is_symbol() && !is_literal {
            return Some(format!("{name} is not one and the same symbol to both functions"));
        }
        is_hidden.then(|| match self.items.partner(side, item).filter(|_| is_spelled_alike) {
            Some(partner) => {
                let other = self.modules[side.other()].module;
                format!("{} {name} is {} {}", side.name(), side.other().name(), other.str(other.items[partner].name))
            }
            None => format!("{} {name} = {}", side.name(), super::expand::initializer(module, item)),
        })
    }

    /// Says which operand changed, where renumbering makes that hard to see.
    fn local_note(&self, locals: Pair<LocalId>, is_only_clue: bool) -> Option<String> {
        let Body { functions, map } = self.body?;
        let name_on = |side: Side, local| format!("%{}", local_name(self.modules[side].module, functions[side], local));
        let names = Pair::from_fn(|side| name_on(side, locals[side]));
        let now_called = map.locals.partner(Side::Left, locals.left).map(|partner| name_on(Side::Right, partner));
        let explanation = match now_called {
            Some(name) if name == names.left => return None,
            _ if !names.agrees() && !is_only_clue => return None,
            Some(name) => format!("the left {} is the right {name}", names.left),
            None if names.agrees() => format!("the left {} has no counterpart", names.left),
            None => return None,
        };
        Some(format!("operand: {} ({explanation})", names.arrow()))
    }
}

fn is_attachment(word: &Word) -> bool {
    word.target.is_some() && !word.text.is_empty()
}

impl<T: AsRef<str>> Pair<T> {
    /// As in `old -> new`.
    pub(super) fn arrow(self) -> String {
        let texts = self.as_ref().map(|text| Some(text.as_ref()).filter(|text| !text.is_empty()).unwrap_or("(none)"));
        format!("{} -> {}", texts.left, texts.right)
    }
}
