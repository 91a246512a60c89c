//! Reads a function's arguments, blocks and instructions.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::names::Names;
use super::{Reader, type_or_value};
use crate::ir::{Function, Line, Local, LocalId, Ref};
use crate::syntax::{Opcode, Span, tokens};

impl<'t> Reader<'t> {
    /// Reads from after `header` through the closing brace.
    pub(super) fn read_body(&mut self, header: Line) -> Result<Function> {
        let (mut function, mut names) = (Function::default(), Names::default());
        self.read_arguments(header, &mut function, &mut names);
        loop {
            let line = self.scanner.next_line().context("LLVM printed a function with no end")?;
            let text = self.str(line.span);
            if text == "}" {
                break;
            }
            let local = if text.starts_with(' ') {
                let block = function.blocks.last().copied().unwrap_or_else(|| {
                    names.define_next_number(function.locals.next_idx());
                    add_label(&mut function, Span::default())
                });
                function.locals.push(self.read_instruction(line, block))
            } else {
                add_label(&mut function, self.read_label(line))
            };
            let name = function.locals[local].name;
            if !name.is_empty() {
                ensure!(names.get(self.str(name)).is_none(), "`%{}` is defined twice", self.str(name));
                names.define(self.str(name), local);
            }
        }
        let is_filled = |&block: &LocalId| function.instructions_in(block).next().is_some();
        ensure!(!function.blocks.is_empty() && function.blocks.iter().all(is_filled), "a block has no instructions");
        for local in &function.locals {
            self.resolve_locals(local, &names);
        }
        function.locals.shrink_to_fit();
        Ok(function)
    }

    fn read_arguments(&mut self, header: Line, function: &mut Function, names: &mut Names<'t, LocalId>) {
        let name_spans = type_or_value::argument_names(self.str(header.span), header.span.start);
        let block = LocalId::new(name_spans.len());
        let slots = &mut self.scanner.slots[header.slots.range()];
        for span in name_spans {
            let name = Span { start: span.start + 1, ..span };
            let argument = function.locals.push(Local { opcode: Opcode::Argument, name, line: Line::default(), block });
            names.define(&self.text[name.range()], argument);
            if let Ok(index) = slots.binary_search_by_key(&span, |slot| slot.span) {
                slots[index].target = Ref::Local(argument);
            }
        }
    }

    fn read_label(&mut self, mut line: Line) -> Span {
        let name = tokens(self.str(line.span), line.span.start).next().map_or(Span::default(), |name| name.span);
        // The rest is a comment that lists the predecessors.
        self.scanner.truncate(&mut line, name.start);
        name
    }

    fn read_instruction(&mut self, mut line: Line, block: LocalId) -> Local {
        line.span.start = line.span.end - self.str(line.span).trim_start_matches(' ').len() as u32;
        let mut name = Span::default();
        if let Some(result) = self.scanner.slots[line.slots.range()].first().map(|slot| slot.span)
            && result.start == line.span.start
            && self.text[result.end as usize..].starts_with(" = ")
        {
            self.scanner.forget_slot(&mut line, result);
            name = Span { start: result.start + 1, ..result };
            line.span.start = (result.end + " = ".len() as u32).min(line.span.end);
        }
        let text = self.str(line.span);
        let opcode = Opcode::of(text);
        // The printer adds a comment to calls of `llvm.experimental.gc.relocate`.
        if opcode == Opcode::Call
            && memchr::memchr(b';', text.as_bytes()).is_some()
            && let Some(comment) = tokens(text, line.span.start).find(|token| token.text == ";")
        {
            self.scanner.truncate(&mut line, comment.span.start - 1);
        }
        Local { opcode, name, line, block }
    }

    fn resolve_locals(&mut self, instruction: &Local, names: &Names<'t, LocalId>) {
        let span = instruction.line.span;
        let values = LazyCell::new(|| {
            let values = type_or_value::value_names(&self.text[span.range()], span.start)?;
            Some(values.into_iter().collect::<BTreeSet<Span>>())
        });
        for slot in &mut self.scanner.slots[instruction.line.slots.range()] {
            let Some(name) = self.text[slot.span.range()].strip_prefix('%') else { continue };
            let Some(local) = names.get(name) else { continue };
            if self.types.get(name).is_none() || values.as_ref().is_none_or(|values| values.contains(&slot.span)) {
                slot.target = Ref::Local(local);
            }
        }
    }
}

fn add_label(function: &mut Function, name: Span) -> LocalId {
    let block = function.locals.next_idx();
    function.blocks.push(block);
    function.locals.push(Local { opcode: Opcode::Label, name, line: Line::default(), block })
}
