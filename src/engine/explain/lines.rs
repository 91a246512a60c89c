//! A line of a module, as a report shows it.

use crate::diff::{self, Action, Edit, Row, RowKind};
use crate::ir::{Function, ItemId, ItemKind, Line, LocalId, Module, Opcode, Span, unquote};
use crate::pair::{Pair, Side};
use crate::rules::{Form, LineKind, NormalModule, Outline};

/// An instruction or a definition.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub module: &'a NormalModule<'a>,
    pub kind: LineKind,
    /// What is shown.
    pub whole: Line,
    /// Its own name, which is shown but not compared.
    pub name: Span,
    pub form: Form<'a>,
}

impl<'a> Spot<'a> {
    pub fn of_item(module: &'a NormalModule, item: ItemId) -> Option<Self> {
        let crate::ir::Item { kind, name, line, .. } = module.module.items[item];
        Some(Spot { module, kind: LineKind::Item(kind), whole: line, name, form: module.form(item)? })
    }

    pub fn of_instruction(module: &'a NormalModule, outline: &Outline<'a>, local: LocalId) -> Option<Self> {
        let instruction = &outline.function().locals[local];
        let whole = instruction.whole_line();
        let name = Span { start: whole.span.start, end: instruction.line.span.start };
        Some(Spot { module, kind: LineKind::Instruction(instruction.opcode), whole, name, form: outline.form(local)? })
    }

    /// What an edit of this line is said to be an edit of.
    pub fn subject(self) -> &'a str {
        let module = self.module.module;
        match self.kind {
            LineKind::Instruction(_) => Opcode::keyword(module.str(Span { start: self.name.end, ..self.whole.span })),
            LineKind::Item(ItemKind::Function) => Opcode::keyword(module.str(self.whole.span)),
            LineKind::Item(ItemKind::Variable | ItemKind::Alias) => "global",
            LineKind::Item(ItemKind::Type) => "type",
            LineKind::Item(ItemKind::Comdat) => "comdat",
            LineKind::Item(ItemKind::Node) => "metadata",
            LineKind::Item(_) => module.str(self.name),
        }
    }

    pub fn line(self) -> diff::Line {
        self.part(self.whole.span, &[])
    }

    /// A part of the line, with its line breaks made into spaces.
    pub fn part(self, span: Span, emphasis: &[Span]) -> diff::Line {
        let module = self.module.module;
        let (mut text, mut ranges, mut offset) = (String::new(), Vec::new(), span.start);
        for printed in module.str(span).split('\n') {
            let piece = Span {
                start: offset + (printed.len() - printed.trim_start().len()) as u32,
                end: offset + printed.len() as u32,
            };
            text.push_str(if text.is_empty() { "" } else { " " });
            let moved = |at: u32| text.len() + (at - piece.start) as usize;
            ranges.extend(
                emphasis.iter().filter(|&&span| piece.contains(span)).map(|span| moved(span.start)..moved(span.end)),
            );
            text.push_str(module.str(piece));
            offset = piece.end + 1;
        }
        diff::Line { text, emphasis: ranges, source: source_location(module, self.whole) }
    }

    /// The row of a line that only `side` has.
    pub fn alone(self, side: Side) -> Row {
        one_sided(side, self.line(), self.subject())
    }

    pub fn emphasise_name(self, line: &mut Option<diff::Line>) {
        if let Some(line) = line {
            line.emphasis.extend(self.part(self.whole.span, &[self.name]).emphasis);
            line.emphasis.sort_by_key(|range| range.start);
        }
    }
}

pub fn one_sided(side: Side, line: diff::Line, subject: &str) -> Row {
    let (kind, action) = match side {
        Side::Left => (RowKind::Removed, Action::Removed),
        Side::Right => (RowKind::Added, Action::Added),
    };
    Row { edits: vec![Edit::new(subject, action)], ..Row::new(kind, Pair::oriented(side, Some(line), None)) }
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

fn source_location(module: &Module, line: Line) -> Option<String> {
    /// Lexical blocks and subprograms name their file, so it is never far.
    const MOST_SCOPES: usize = 4;
    let field = |node: ItemId, name: &str| {
        let mut tokens = module.tokens(module.definition(node));
        tokens.find(|token| token.depth == 1 && token.text == name).and_then(|_| tokens.nth(1))
    };
    let linked = |node: ItemId, name: &str| {
        let span = field(node, name)?.span;
        module.slots(module.items[node].line).iter().find(|slot| slot.span == span)?.target.item()
    };
    let location = module.attachments(line).find(|(kind, _)| *kind == "!dbg")?.1.target.item()?;
    let number = field(location, "line").filter(|number| number.text != "0")?.text;
    let mut scopes = std::iter::successors(Some(location), |&node| linked(node, "scope")).take(MOST_SCOPES);
    let file = field(scopes.find_map(|scope| linked(scope, "file"))?, "filename")?.text;
    Some(format!("{}:{number}", unquote(file)))
}
