//! Copies pieces of a line into a form, leaving the noise behind.

use smallvec::SmallVec;

use super::sieve::{LineOf, Sieve, Sifted};
use super::stand_ins::{StandIns, Used};
use crate::ir::{Function, Line, LocalId, Module, Ref};
use crate::rules::form::{FormId, Forms, USED_EARLY, WEIGHT};
use crate::rules::roles::metadata::BranchWeights;
use crate::syntax::{Instruction, Span};

pub struct Writer<'w, 'm> {
    pub module: &'m Module,
    pub forms: &'w mut Forms,
    pub line: Line,
    pub sifted: Sifted<'m>,
    /// What is not copied, in order: the noise, the attachments, and what is replaced.
    skipped: SmallVec<[Span; 4]>,
    replacements: Vec<(Span, String)>,
    /// The instruction being written, if it has to stand below its operands.
    user: Option<(LocalId, &'m Function)>,
    stand_ins: Option<&'w StandIns>,
}

impl<'w, 'm> Writer<'w, 'm> {
    pub fn new(sieve: &Sieve<'m>, forms: &'w mut Forms, line: Line, kind: LineOf) -> Self {
        let sifted = sieve.sift(line, kind);
        let mut skipped = sifted.noise.clone();
        skipped.extend(sifted.attachments.iter().map(|attachment| attachment.span));
        skipped.sort_unstable();
        let (module, replacements) = (sieve.module, Vec::new());
        Writer { module, forms, line, sifted, skipped, replacements, user: None, stand_ins: None }
    }

    pub fn watch_for_early_uses(&mut self, user: LocalId, function: &'m Function) {
        self.user = Some((user, function));
    }

    pub fn use_stand_ins(&mut self, stand_ins: &'w StandIns) {
        self.stand_ins = Some(stand_ins);
    }

    /// Leaves a part of the line out.
    pub fn skip(&mut self, span: Span) {
        self.skipped.insert(self.skipped.partition_point(|&other| other < span), span);
    }

    /// Writes `text` in place of a part of the line.
    pub fn replace(&mut self, span: Span, text: String) {
        self.skip(span);
        self.replacements.push((span, text));
    }

    /// The view of the line, which must be an instruction.
    pub fn view(&self) -> Option<Instruction<'m>> {
        Instruction::parse(self.module.str(self.line.span), self.line.span.start)
    }

    /// Takes the `!prof` off the line, if its weights can be written beside the successors that they belong to.
    pub fn take_weights(&mut self, successors: usize) -> Option<BranchWeights<'m>> {
        let index = self.sifted.attachments.iter().position(|attachment| attachment.kind == "!prof")?;
        let weights = BranchWeights::of(self.module, self.sifted.attachments[index].node.target.item()?, successors)?;
        self.sifted.attachments.remove(index);
        Some(weights)
    }

    pub fn weight(&mut self, weight: &str) {
        self.forms.push_mark(WEIGHT);
        self.forms.push_text(weight);
        self.forms.push_mark(WEIGHT);
    }

    /// Writes the whole of `span` as a form with no entries.
    pub fn plain(mut self, span: Span) -> FormId {
        self.copy(span);
        self.end_head();
        self.forms.end_form(true)
    }

    pub fn end_head(&mut self) {
        for attachment in &self.sifted.attachments {
            self.forms.push_text(", ");
            self.forms.push_text(attachment.kind);
            self.forms.push_text(" ");
            self.forms.push_operand(attachment.node.target);
        }
        self.forms.end_term(self.line.span);
    }

    pub fn entry(&mut self, span: Span) {
        self.copy(span);
        self.forms.end_term(span);
    }

    /// Copies from the start of the line up to `span`.
    pub fn copy_before(&mut self, span: Span) {
        self.copy(Span { start: self.line.span.start, end: span.start });
    }

    /// Copies from after `span` to the end of the line.
    pub fn copy_after(&mut self, span: Span) {
        self.copy(Span { start: span.end, end: self.line.span.end });
    }

    pub fn copy(&mut self, mut span: Span) {
        for index in 0..self.skipped.len() {
            let skipped = self.skipped[index];
            if skipped.start < span.end && span.start < skipped.end {
                self.copy_all(Line { span: Span { start: span.start, end: skipped.start }, ..self.line });
                if let Some((_, text)) = self.replacements.iter().find(|(replaced, _)| *replaced == skipped) {
                    self.forms.push_text(text);
                }
                span.start = span.start.max(skipped.end);
            }
        }
        self.copy_all(Line { span, ..self.line });
    }

    /// Writes an operand that may be from another line.
    pub fn operand(&mut self, used: Used) {
        match self.stand_ins.map_or(used, |stand_ins| stand_ins.resolve(used)) {
            Used::Constant(spelling) => self.copy_all(spelling),
            Used::Local(local) => {
                self.forms.push_operand(Ref::Local(local));
                if self.is_used_early(local) {
                    self.forms.push_mark(USED_EARLY);
                }
            }
        }
    }

    fn copy_all(&mut self, part: Line) {
        let Span { mut start, end } = part.span;
        if start >= end {
            return;
        }
        let slots = self.module.slots(part);
        let first = slots.partition_point(|slot| slot.span.start < start);
        for slot in slots[first..].iter().take_while(|slot| slot.span.end <= end) {
            self.forms.push_text(self.module.str(Span { start, end: slot.span.start }));
            match slot.target {
                Ref::Local(local) => self.operand(Used::Local(local)),
                item => self.forms.push_operand(item),
            }
            start = slot.span.end;
        }
        self.forms.push_text(self.module.str(Span { start, end }));
    }

    fn is_used_early(&self, definition: LocalId) -> bool {
        self.user.is_some_and(|(user, function)| {
            definition >= user && function.locals[definition].block == function.locals[user].block
        })
    }
}
