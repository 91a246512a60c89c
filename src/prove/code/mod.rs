//! What can be read off a function before it is run: its instructions, its graph, and what its attributes promise.

pub mod attributes;
pub mod graph;
pub mod header;
pub mod lanes;
pub mod library;
mod liveness;
pub mod tbaa;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::failure::{Failure, Problem};
use super::subject::Subject;
use crate::ir::{ItemId, ItemKind, Line, LocalId, Ref};
use crate::syntax::{Attachment, Details, Header, Instruction, Metadata, Span, Type, Value};

pub struct Code<'m> {
    pub subject: Subject<'m>,
    pub header: Header<'m>,
    /// `None` for arguments, labels and what is skipped.
    instructions: IndexVec<LocalId, Option<Instruction<'m>>>,
    /// By block, the results that are used in or after it and defined before it, and its phis.
    pub live: FxHashMap<LocalId, FxHashSet<LocalId>>,
    /// The allocas that are made once, with a known size.
    pub slots: FxHashMap<LocalId, Slot>,
    /// Whether it has a pointer in any address space but the default one.
    pub has_address_spaces: bool,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub size: u64,
    pub alignment: u64,
    /// If a `llvm.lifetime.start` names it, it is dead until then.
    pub starts_dead: bool,
}

impl<'m> Code<'m> {
    pub fn new(subject: Subject<'m>) -> Result<Code<'m>, Failure> {
        let header = subject.header(subject.function).ok_or(Problem::Syntax)?;
        let mut instructions: IndexVec<LocalId, _> = subject.body.locals.indices().map(|_| None).collect();
        for local in subject.body.instructions().filter(|&local| !subject.skips(local)) {
            instructions[local] = Some(subject.instruction(local).ok_or_else(|| Problem::Syntax.at(&subject, local))?);
        }
        let lines =
            subject.body.locals.iter().map(|local| local.line).chain([subject.module.items[subject.function].line]);
        let has_address_spaces = lines.into_iter().any(|line| subject.module.str(line.span).contains("addrspace("));
        let (live, slots) = Default::default();
        let mut code = Code { subject, header, instructions, live, slots, has_address_spaces };
        code.live = liveness::of(&code);
        // `llvm.stackrestore` frees the allocas that come after its `llvm.stacksave`.
        let saves_stack = |instruction: &Instruction| {
            instruction.call().is_some_and(|call| call.callee.text.starts_with("@llvm.stacksave"))
        };
        code.slots = code
            .instructions_in(subject.body.blocks[0])
            .take_while(|(_, instruction)| !saves_stack(instruction))
            .filter_map(|(local, alloca)| Some((local, code.slot(alloca)?)))
            .collect();
        let started: Vec<LocalId> =
            code.instructions().filter_map(|(local, call)| code.started_by(local, call)).collect();
        for alloca in started {
            code.slots.entry(alloca).and_modify(|slot| slot.starts_dead = true);
        }
        Ok(code)
    }

    pub fn instruction(&self, local: LocalId) -> Option<&Instruction<'m>> {
        self.instructions[local].as_ref()
    }

    pub fn instructions(&self) -> impl Iterator<Item = (LocalId, &Instruction<'m>)> {
        self.instructions.iter_enumerated().filter_map(|(local, instruction)| Some((local, instruction.as_ref()?)))
    }

    pub fn instructions_in(&self, block: LocalId) -> impl Iterator<Item = (LocalId, &Instruction<'m>)> {
        self.subject.body.instructions_in(block).filter_map(|local| Some((local, self.instructions[local].as_ref()?)))
    }

    pub fn line(&self, instruction: LocalId) -> Line {
        self.subject.body.locals[instruction].line
    }

    /// The argument, result or block that an operand of an instruction names.
    pub fn local(&self, instruction: LocalId, value: &Value) -> Option<LocalId> {
        self.subject.module.target(self.line(instruction), value.span).and_then(Ref::local)
    }

    /// The blocks that an instruction names, in order.
    pub fn labels(&self, local: LocalId, instruction: &Instruction) -> Vec<LocalId> {
        let labels = instruction.operands.iter().filter(|operand| operand.ty == Type::Label);
        labels.filter_map(|label| self.local(local, &label.value)).collect()
    }

    pub fn successors(&self, block: LocalId) -> Vec<LocalId> {
        self.instructions_in(block).last().map_or_else(Vec::new, |(local, terminator)| self.labels(local, terminator))
    }

    /// The class of a block's `blockaddress`, if it has one.
    pub fn address_class(&self, block: LocalId) -> Option<u64> {
        let (module, wanted) = (self.subject.module, [Ref::Item(self.subject.function), Ref::Local(block)]);
        let is_of_block =
            |&item: &ItemId| module.slots(module.items[item].line).iter().map(|slot| slot.target).eq(wanted);
        module.items_of(ItemKind::BlockAddress).find(is_of_block).map(|item| self.subject.classes[item])
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        attributes::has(&self.header.attributes, name)
    }

    /// A stretch of a line in terms that hold on both sides: its text, with the class of each item in place of its name.
    pub fn spelling(&self, line: Line, mut span: Span) -> String {
        let (module, mut text, whole) = (self.subject.module, String::new(), span);
        for slot in module.slots(line).iter().filter(|slot| whole.contains(slot.span)) {
            text += module.str(Span { end: slot.span.start, ..span });
            text += &slot.target.item().map_or("%".to_owned(), |item| self.item_spelling(item));
            span.start = slot.span.end;
        }
        text + module.str(span)
    }

    /// A struct that is paired may still have changed, so it goes by its fields.
    fn item_spelling(&self, item: ItemId) -> String {
        let module = self.subject.module;
        match module.str(module.items[item].name) {
            name if name.starts_with('%') => self.type_spelling(&Type::Named(name)),
            _ => format!("<{}>", self.subject.classes[item]),
        }
    }

    /// A type without the names of its structs.
    pub fn type_spelling(&self, ty: &Type<'m>) -> String {
        lanes::spelling(self.subject.layout, ty)
    }

    pub fn attachment_spelling(&self, line: Line, attachment: &Attachment) -> String {
        self.spelling(line, attachment.kind.span.through(attachment.node.span))
    }

    /// The node of an instruction's attachment of this kind, with the line in which its references are found.
    pub fn attached(&self, local: LocalId, instruction: &Instruction<'m>, kind: &str) -> Option<(Metadata<'m>, Line)> {
        let attachment = instruction.attachments.iter().find(|attachment| attachment.kind.text == kind)?;
        self.subject.node(self.line(local), &attachment.node)
    }

    /// The classes of the nodes in a list, such as one of alias scopes.
    pub fn classes_in(&self, line: Line, list: &Metadata<'m>) -> Option<Vec<u64>> {
        let (list, line) = self.subject.node(line, list)?;
        list.elements()
            .iter()
            .map(|element| Some(self.subject.classes[self.subject.item(line, element.span)?]))
            .collect()
    }

    /// Whether the `!llvm.loop` of a block's terminator has a property, such as `llvm.loop.mustprogress`.
    pub fn has_loop_property(&self, latch: LocalId, property: &str) -> bool {
        let attached =
            self.instructions_in(latch).last().and_then(|(local, branch)| self.attached(local, branch, "!llvm.loop"));
        attached.is_some_and(|(node, line)| {
            let mut properties = node.elements().iter().filter_map(|element| self.subject.node(line, element));
            properties.any(|(each, _)| each.elements().first().and_then(Metadata::string) == Some(property))
        })
    }

    fn slot(&self, alloca: &Instruction<'m>) -> Option<Slot> {
        let ("alloca", Details::Type(ty), []) = (alloca.keyword.text, &alloca.details, &alloca.flags[..]) else {
            return None;
        };
        let count = alloca.operands.first().map_or(Some(1), |count| count.value.integer()?.try_into().ok())?;
        let size = self.subject.layout.size(ty)?.checked_mul(count).filter(|&size| size < 1 << 30)?;
        let is_plain = alloca.qualifier("addrspace").is_none() && self.subject.layout.pointer_bits(0) >= 32;
        is_plain.then(|| Slot { size, alignment: alignment(alloca), starts_dead: false })
    }

    fn started_by(&self, local: LocalId, instruction: &Instruction) -> Option<LocalId> {
        let call = instruction.call().filter(|call| call.callee.text.starts_with("@llvm.lifetime.start."))?;
        self.local(local, &call.arguments.last()?.value)
    }
}

pub fn alignment(instruction: &Instruction) -> u64 {
    instruction.qualifier("align").and_then(|align| align.argument.parse().ok()).unwrap_or(1)
}
