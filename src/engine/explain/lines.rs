//! A line of a module, as a report shows it.

use crate::diff::{self, Respelling};
use crate::ir::{Frame, Function, ItemId, ItemKind, Line, LocalId, Module, Ref, Slot};
use crate::rules::{Form, LineOf, NormalModule, Outline};
use crate::syntax::{Opcode, Span};

/// An instruction or a definition.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub module: &'a NormalModule<'a>,
    pub kind: LineOf,
    pub defines: Ref,
    /// What is shown.
    pub whole: Line,
    /// Its own name, which is shown but not compared.
    pub name: Span,
    pub form: Form<'a>,
}

impl<'a> Spot<'a> {
    pub fn of_item(module: &'a NormalModule, item: ItemId) -> Option<Self> {
        let crate::ir::Item { kind, name, line, .. } = module.module.items[item];
        Some(Spot {
            module,
            kind: LineOf::Item(kind),
            defines: Ref::Item(item),
            whole: line,
            name,
            form: module.form(item)?,
        })
    }

    pub fn of_instruction(module: &'a NormalModule, outline: &Outline<'a>, local: LocalId) -> Option<Self> {
        let instruction = &outline.function().locals[local];
        let whole = instruction.whole_line();
        let name = Span { start: whole.span.start, end: instruction.line.span.start };
        Some(Spot {
            module,
            kind: LineOf::Instruction(instruction.opcode),
            defines: Ref::Local(local),
            whole,
            name,
            form: outline.form(local)?,
        })
    }

    /// What an edit of this line is said to be an edit of.
    pub fn subject(self) -> &'a str {
        let module = self.module.module;
        match self.kind {
            LineOf::Instruction(_) => Opcode::keyword(module.str(Span { start: self.name.end, ..self.whole.span })),
            LineOf::Item(ItemKind::Function) => Opcode::keyword(module.str(self.whole.span)),
            LineOf::Item(ItemKind::Variable | ItemKind::Alias) => "global",
            LineOf::Item(ItemKind::Type) => "type",
            LineOf::Item(ItemKind::Comdat) => "comdat",
            LineOf::Item(ItemKind::Node) => "metadata",
            LineOf::Item(_) => module.str(self.name),
        }
    }

    /// Where the line has the name that it defines, with its sigil, if it has one.
    pub fn own_name(self) -> Option<Slot> {
        let span = match self.defines {
            Ref::Local(_) if self.name.is_empty() => return None,
            Ref::Local(_) => Span { end: self.name.end - " = ".len() as u32, ..self.name },
            Ref::Item(_) => self.name,
        };
        Some(Slot { span, target: self.defines })
    }

    /// A part of the line, with its line breaks made into spaces.
    pub fn part(self, span: Span, emphasis: &[Span], respellings: Vec<(Span, String)>) -> diff::Line {
        let module = self.module.module;
        let mut text = String::new();
        // Where each of LLVM's lines starts, in the module's text and in the new one.
        let mut starts: Vec<(u32, usize)> = Vec::new();
        let mut offset = span.start;
        for printed in module.str(span).split('\n') {
            if !text.is_empty() {
                text.push(' ');
            }
            let unindented = printed.trim_start();
            starts.push((offset + (printed.len() - unindented.len()) as u32, text.len()));
            text.push_str(unindented);
            offset += printed.len() as u32 + 1;
        }
        let moved = |at: u32| {
            let (old, new) = starts[starts.partition_point(|&(start, _)| start <= at).saturating_sub(1)];
            new + at.saturating_sub(old) as usize
        };
        let range = |part: Span| moved(part.start)..moved(part.end);
        let respellings = respellings.into_iter().filter(|(part, _)| span.contains(*part));
        diff::Line {
            emphasis: emphasis.iter().copied().filter(|&part| span.contains(part)).map(range).collect(),
            respellings: respellings.map(|(part, text)| Respelling { range: range(part), text }).collect(),
            source: module.frame_of(self.whole).and_then(Frame::source),
            text,
        }
    }

    /// Makes the name that it defines stand out in its `line`, and stay as it is under `--brief`.
    pub fn emphasise_name(self, line: &mut diff::Line) {
        for name in self.part(self.whole.span, &[self.name], Vec::new()).emphasis {
            line.respellings.retain(|respelling| respelling.range != name);
            line.emphasis.push(name);
        }
        line.emphasis.sort_by_key(|range| range.start);
    }
}

/// The name of an argument, a value or a block, without its `%`.
pub fn local_name(module: &Module, function: &Function, local: LocalId) -> String {
    match module.str(function.locals[local].name) {
        // The entry block takes the number after the unnamed arguments.
        "" => function
            .arguments()
            .filter(|&argument| module.str(function.locals[argument].name).parse::<u32>().is_ok())
            .count()
            .to_string(),
        name => name.to_owned(),
    }
}
