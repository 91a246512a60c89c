//! One side's function as the prover and the interpreter both read it: its lines, less what `--ignore` hides.
//!
//! Nothing here says what a line means, so the two share no belief about that.

use index_vec::IndexSlice;

use crate::ir::{Function, ItemId, ItemKind, Line, LocalId, Module, Ref};
use crate::rules::{Rule, Rules};
use crate::syntax::{Attachment, Attribute, Attributes, Definition, Details, Header, Instruction, Layout, Metadata};
use crate::syntax::{MetadataKind, Opcode, Span, debug_info, is_flag};

#[derive(Clone, Copy)]
pub struct Subject<'m> {
    pub module: &'m Module,
    pub layout: &'m Layout<'m>,
    /// Two items of the two sides are one and the same thing just if their classes are equal.
    pub classes: &'m IndexSlice<ItemId, [u64]>,
    pub rules: Rules,
    /// The text that only says where something is in the source, and that the rules hide. In order.
    pub locations: &'m [Span],
    pub function: ItemId,
    pub body: &'m Function,
}

impl<'m> Subject<'m> {
    /// An instruction, with the attribute groups of a call written out. `None` if its syntax is not known.
    pub fn instruction(&self, local: LocalId) -> Option<Instruction<'m>> {
        let local = &self.body.locals[local];
        let mut instruction = self.module.view(local)?;
        instruction.flags.retain(|flag| !(is_flag(flag.name) && self.rules.ignores_flag(flag.name)));
        instruction.qualifiers.retain(|word| !(word.name == "align" && self.rules.ignores(Rule::Alignment)));
        self.keep_compared_attachments(&mut instruction.attachments);
        if let Details::Call(call) = &mut instruction.details {
            call.attributes = self.with_groups_written_out(local.line, &call.attributes)?;
            let of_arguments = call.arguments.iter_mut().map(|argument| &mut argument.attributes);
            of_arguments.chain([&mut call.result_attributes]).for_each(|list| self.keep_compared_attributes(list));
        }
        Some(instruction)
    }

    /// Whether an instruction is left out altogether, as a debug record is.
    pub fn skips(&self, local: LocalId) -> bool {
        let instruction = &self.body.locals[local];
        let marks_lifetime = || {
            self.module
                .callee(instruction.line)
                .is_some_and(|callee| self.module.str(callee.span).starts_with("@llvm.lifetime."))
        };
        instruction.opcode == Opcode::DebugRecord
            || (instruction.opcode == Opcode::Call && self.rules.ignores(Rule::Lifetimes) && marks_lifetime())
    }

    /// The header of any function of the module, with its attribute group written out.
    pub fn header(&self, function: ItemId) -> Option<Header<'m>> {
        let Definition::Function(mut header) = self.module.view_of(function)? else { return None };
        header.attributes = self.with_groups_written_out(self.module.items[function].line, &header.attributes)?;
        self.keep_compared_attachments(&mut header.attachments);
        let of_parameters = header.parameters.iter_mut().map(|parameter| &mut parameter.attributes);
        of_parameters.chain([&mut header.result_attributes]).for_each(|list| self.keep_compared_attributes(list));
        Some(header)
    }

    /// The node that some metadata in `line` is or refers to, with the line in which its own references are found.
    pub fn node(&self, line: Line, metadata: &Metadata<'m>) -> Option<(Metadata<'m>, Line)> {
        if !matches!(metadata.kind, MetadataKind::Reference) {
            return Some((metadata.clone(), line));
        }
        let item = self.item(line, metadata.span)?;
        match self.module.view_of(item)? {
            Definition::Metadata { node, .. } => Some((node, self.module.items[item].line)),
            _ => None,
        }
    }

    /// The item that is named at `span` of `line`.
    pub fn item(&self, line: Line, span: Span) -> Option<ItemId> {
        self.module.target(line, span).and_then(Ref::item)
    }

    /// Whether some text overlaps a source location that the rules hide.
    pub fn hides(&self, span: Span) -> bool {
        let before = &self.locations[..self.locations.partition_point(|location| location.start < span.end)];
        before.last().is_some_and(|location| span.start < location.end)
    }

    /// An instruction as LLVM printed it, on one line, for a message.
    pub fn quote(&self, local: LocalId) -> String {
        self.module.str(self.body.locals[local].whole_line().span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn with_groups_written_out(&self, line: Line, attributes: &[Attribute<'m>]) -> Option<Attributes<'m>> {
        let mut all = Vec::new();
        for &attribute in attributes {
            if !attribute.is_group() {
                all.push(attribute);
                continue;
            }
            let group = self
                .item(line, attribute.span)
                .filter(|&item| self.module.items[item].kind == ItemKind::AttributeGroup)?;
            let Definition::AttributeGroup { mut attributes, .. } = self.module.view_of(group)? else { return None };
            self.keep_compared_attributes(&mut attributes);
            all.extend(attributes);
        }
        Some(all)
    }

    fn keep_compared_attributes(&self, attributes: &mut Attributes) {
        attributes.retain(|attribute| !self.rules.ignores_attribute(attribute.name));
    }

    fn keep_compared_attachments(&self, attachments: &mut Vec<Attachment>) {
        attachments.retain(|attachment| {
            let kind = attachment.kind.text;
            !self.rules.ignores_attachment(kind) && !debug_info::is_attachment(kind)
        });
    }
}
