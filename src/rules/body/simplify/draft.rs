//! A body while it is being simplified. The rules record what they decide, and forms are written anew from that.

use rustc_hash::{FxHashMap, FxHashSet};

use super::comparisons::Respelling;
use crate::ir::{Function, LocalId};
use crate::rules::body::code::Code;
use crate::rules::form::FormId;
use crate::rules::line::{LineOf, Sieve, StandIns, Used, Writer, addresses, operands};
use crate::rules::table::Rule;
use crate::syntax::{Instruction, Opcode, Span};

pub struct Draft<'d, 'm> {
    pub sieve: &'d Sieve<'m>,
    pub function: &'m Function,
    pub code: Code,
    /// The instructions that belong to no block, each after its operands.
    pub floating: Vec<LocalId>,
    /// The branches and selects that no longer have their printed condition or order of arms.
    pub choices: FxHashMap<LocalId, Choice>,
    pub comparisons: FxHashMap<LocalId, Respelling>,
}

/// A conditional `br` or a `select`.
#[derive(Clone, Copy)]
pub struct Choice {
    pub condition: Used,
    pub has_arms_exchanged: bool,
}

impl<'d, 'm> Draft<'d, 'm> {
    pub fn new(sieve: &'d Sieve<'m>, function: &'m Function, printed: &Code) -> Self {
        let code = Code {
            forms: printed.forms.clone(),
            form_ids: printed.form_ids.clone(),
            mobility: printed.mobility.clone(),
            stand_ins: StandIns::default(),
            inverted: FxHashSet::default(),
            arrangement: None,
        };
        let (floating, choices, comparisons) = Default::default();
        let mut draft = Draft { sieve, function, code, floating, choices, comparisons };
        for local in function.instructions().filter(|&local| printed.form_ids[local].is_some()) {
            if draft.has_addresses(local) || draft.has_weighted_arms(local) {
                draft.rewrite(local);
            }
        }
        draft
    }

    pub fn text(&self, local: LocalId) -> &'m str {
        self.sieve.module.str(self.function.locals[local].line.span)
    }

    pub fn keyword(&self, local: LocalId) -> &'m str {
        Opcode::keyword(self.text(local))
    }

    pub fn is_present(&self, local: LocalId) -> bool {
        self.code.form_ids[local].is_some()
    }

    pub fn remove(&mut self, local: LocalId) {
        self.code.form_ids[local] = None;
    }

    /// Removes an instruction. Its users keep their old forms until they are refreshed.
    pub fn replace(&mut self, local: LocalId, stand_in: Used) {
        self.remove(local);
        self.code.stand_ins.insert(local, stand_in);
    }

    /// Writes an instruction anew if it uses something that was removed.
    pub fn refresh(&mut self, local: LocalId) {
        let operands = self.code.form(local).map_or(&[][..], |form| form.operands());
        if operands.iter().filter_map(|operand| operand.local()).any(|used| self.code.stand_ins.replaces(used)) {
            self.rewrite(local);
        }
    }

    pub fn refresh_all(&mut self) {
        for local in self.function.instructions() {
            self.refresh(local);
        }
    }

    pub fn rewrite(&mut self, local: LocalId) {
        let (rules, opcode) = (self.sieve.rules, self.function.locals[local].opcode);
        let (choice, respelling) = (self.choices.get(&local).copied(), self.comparisons.get(&local).copied());
        let needs_view = respelling.is_some() || choice.is_some() || self.has_weighted_arms(local);
        let mut writer = self.writer(local);
        let view = if needs_view { writer.view() } else { None };
        let form = match (&view, respelling) {
            (Some(view), Some(respelling)) => {
                if let Some((position, value)) = respelling.constant {
                    writer.replace(view.operands[position].span, value.to_string());
                }
                operands::write_comparison(writer, view, respelling.predicate, rules)
            }
            (Some(view), None) if view.operands.len() == 3 => write_choice(writer, view, choice),
            _ => operands::write_instruction(writer, opcode, rules),
        };
        self.code.form_ids[local] = Some(form);
    }

    /// A writer for an instruction, which puts in stand-ins and respells addresses.
    pub fn writer(&mut self, local: LocalId) -> Writer<'_, 'm> {
        let (instruction, has_addresses) = (&self.function.locals[local], self.has_addresses(local));
        let kind = LineOf::Instruction(instruction.opcode);
        let mut writer = Writer::new(self.sieve, &mut self.code.forms, instruction.line, kind);
        writer.use_stand_ins(&self.code.stand_ins);
        if has_addresses
            && let Some(layout) = &self.sieve.layout
            && let Some(view) = writer.view()
        {
            addresses::respell_instruction(&mut writer, layout, &view);
        }
        writer
    }

    fn has_addresses(&self, local: LocalId) -> bool {
        self.sieve.rules.ignores(Rule::Addresses) && addresses::may_occur_in(self.text(local))
    }

    /// Its weights have to be in its form on both sides, if the arms may be exchanged on one.
    fn has_weighted_arms(&self, local: LocalId) -> bool {
        self.sieve.rules.ignores(Rule::BranchSense)
            && matches!(self.keyword(local), "br" | "select")
            && self.sieve.module.attachments(self.function.locals[local].line).any(|(kind, _)| kind == "!prof")
    }
}

fn write_choice(mut writer: Writer, view: &Instruction, choice: Option<Choice>) -> FormId {
    let condition = &view.operands[0].value;
    writer.copy_before(condition.span);
    match choice {
        Some(choice) => writer.operand(choice.condition),
        None => writer.copy(condition.span),
    }
    let weights = writer.take_weights(2);
    let order = if choice.is_some_and(|choice| choice.has_arms_exchanged) { [1, 0] } else { [0, 1] };
    for arm in order {
        writer.forms.push_text(", ");
        writer.copy(view.operands[1 + arm].span);
        if let Some(weights) = &weights {
            writer.weight(&format!("{}, {}", weights.heading, weights.weights[arm]));
        }
    }
    let rest = Span { start: view.operands[2].span.end, end: writer.line.span.end };
    writer.plain(rest)
}
