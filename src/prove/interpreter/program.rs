//! What all runs of two functions share: the symbols of both modules, and their lines, each parsed when first run.

use std::cell::OnceCell;
use std::rc::Rc;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::aliasing::TypePath;
use super::bytes::Byte;
use super::integer::truncate;
use super::run::{Cause, CauseId};
use super::value::{Object, Pointer};
use crate::ir::{ItemId, ItemKind, LocalId, Opcode};
use crate::pair::{Pair, Side};
use crate::prove::subject::Subject;
use crate::syntax::{Attribute, Definition, Header, Instruction, Variable};

/// How many given objects, and how many symbols, have room in the address space.
pub const MOST_OBJECTS: u32 = 500;

/// Every object that has an address is aligned to this.
pub const ANCHOR_ALIGNMENT: u64 = 1 << 16;

pub struct Program<'m> {
    pub subjects: Pair<Subject<'m>>,
    pub pointer_width: u32,
    pub is_big_endian: bool,
    symbols: Vec<Rc<Symbol<'m>>>,
    by_class: FxHashMap<u64, u32>,
    codes: FxHashMap<(Side, ItemId), Option<Rc<Code<'m>>>>,
    causes: IndexVec<CauseId, Cause<'m>>,
    cause_ids: FxHashMap<Cause<'m>, CauseId>,
    pub(super) initializers: FxHashMap<(Side, u32), Rc<[Byte]>>,
    pub(super) type_paths: FxHashMap<(Side, ItemId), Option<Rc<TypePath>>>,
}

/// A variable or a function, on the sides that have it.
pub struct Symbol<'m> {
    pub name: &'m str,
    pub items: Pair<Option<ItemId>>,
    pub headers: Pair<Option<Header<'m>>>,
    pub variables: Pair<Option<Variable<'m>>>,
    /// LLVM may merge or split a symbol that is internal or `unnamed_addr`, so its address is not part of the input.
    pub has_address: bool,
    /// LLVM sees every use of an internal variable: it may know what that holds, and that nothing reads it.
    pub is_hidden: bool,
    pub is_constant: bool,
}

/// A function that has a body.
pub struct Code<'m> {
    pub subject: Subject<'m>,
    pub side: Side,
    pub header: Header<'m>,
    instructions: IndexVec<LocalId, OnceCell<Option<Box<Instruction<'m>>>>>,
    scoped_allocas: OnceCell<FxHashSet<LocalId>>,
}

impl<'m> Program<'m> {
    /// `None` if the two sides are for different machines, or their pointers are not modelled.
    pub fn new(subjects: Pair<&Subject<'m>>) -> Option<Program<'m>> {
        let machines = subjects
            .map(|Subject { layout, .. }| (layout.pointer_bits(0), layout.is_big_endian, layout.is_integral(0)));
        let (pointer_width, is_big_endian, is_integral) = machines.left;
        if !machines.agrees() || !is_integral || !matches!(pointer_width, 32 | 64) {
            return None;
        }
        Some(Program {
            subjects: subjects.map(|&subject| subject),
            pointer_width,
            is_big_endian,
            symbols: Vec::new(),
            by_class: FxHashMap::default(),
            codes: FxHashMap::default(),
            causes: IndexVec::new(),
            cause_ids: FxHashMap::default(),
            initializers: FxHashMap::default(),
            type_paths: FxHashMap::default(),
        })
    }

    pub fn symbol(&self, index: u32) -> &Rc<Symbol<'m>> {
        &self.symbols[index as usize]
    }

    /// The symbols that runs have met so far.
    pub fn symbols(&self) -> impl Iterator<Item = (Object, &Symbol<'m>)> {
        (0..).map(Object::Global).zip(self.symbols.iter().map(Rc::as_ref))
    }

    pub(super) fn global(&mut self, side: Side, item: ItemId) -> Option<Object> {
        let class = self.subjects[side].classes[item];
        if let Some(&index) = self.by_class.get(&class) {
            return Some(Object::Global(index));
        }
        let index = u32::try_from(self.symbols.len()).ok().filter(|&index| index < MOST_OBJECTS)?;
        let other = self.subjects[side.other()].classes.position(|&other| other == class);
        self.symbols.push(Rc::new(Symbol::new(&self.subjects, Pair::oriented(side, Some(item), other))?));
        self.by_class.insert(class, index);
        Some(Object::Global(index))
    }

    /// `None` if the function's body was not loaded.
    pub fn code(&mut self, side: Side, function: ItemId) -> Option<Rc<Code<'m>>> {
        let subject = self.subjects[side];
        let make = || {
            let body = subject.module.items[function].body.as_deref().filter(|body| body.shared.is_none())?;
            Some(Rc::new(Code {
                subject: Subject { function, body, ..subject },
                side,
                header: subject.header(function)?,
                instructions: body.locals.iter().map(|_| OnceCell::new()).collect(),
                scoped_allocas: OnceCell::new(),
            }))
        };
        self.codes.entry((side, function)).or_insert_with(make).clone()
    }

    pub(super) fn intern(&mut self, cause: Cause<'m>) -> CauseId {
        *self.cause_ids.entry(cause).or_insert_with(|| self.causes.push(cause))
    }

    pub fn cause(&self, id: CauseId) -> Cause<'m> {
        self.causes[id]
    }

    /// The distance between the anchors of two objects.
    pub(super) fn spacing(&self) -> u64 {
        (1 << (self.pointer_width / 2 + 4)) + ANCHOR_ALIGNMENT
    }

    /// `None` if the input does not decide it.
    pub fn address(&self, pointer: Pointer) -> Option<u128> {
        let slot = match pointer.object {
            None => 0,
            Some(Object::Given(index)) => 1 + index,
            Some(Object::Global(index)) if self.symbol(index).has_address => 1 + MOST_OBJECTS + index,
            Some(_) => return None,
        };
        let address = (u64::from(slot) * self.spacing()).wrapping_add_signed(pointer.offset);
        Some(truncate(address.into(), self.pointer_width))
    }
}

fn has_any(attributes: &[Attribute], names: &[&str]) -> bool {
    attributes.iter().any(|attribute| names.contains(&attribute.name))
}

impl<'m> Symbol<'m> {
    fn new(subjects: &Pair<Subject<'m>>, items: Pair<Option<ItemId>>) -> Option<Symbol<'m>> {
        let (mut headers, mut variables) = (Pair::new(None, None), Pair::new(None, None));
        let (mut name, mut is_internal, mut is_unnamed) = ("", false, false);
        for side in [Side::Right, Side::Left] {
            let (Some(item), module) = (items[side], subjects[side].module) else { continue };
            name = module.str(module.items[item].name);
            is_internal |= matches!(module.linkage(item), "internal" | "private");
            match module.view_of(item)? {
                Definition::Variable(variable) if module.items[item].kind == ItemKind::Variable => {
                    is_unnamed |= variable.has_modifier("unnamed_addr");
                    variables[side] = Some(variable);
                }
                Definition::Function(header) => {
                    is_unnamed |= has_any(&header.attributes, &["unnamed_addr"]);
                    headers[side] = Some(subjects[side].header(item)?);
                }
                _ => return None,
            }
        }
        let keywords = || Side::BOTH.into_iter().filter_map(|side| Some(variables[side].as_ref()?.keyword));
        let is_constant = keywords().all(|keyword| keyword == "constant");
        let is_hidden = !is_constant && (is_internal || keywords().any(|keyword| keyword == "constant"));
        let has_address = !is_internal && !is_unnamed;
        Some(Symbol { name, items, headers, variables, has_address, is_hidden, is_constant })
    }

    /// `wanted`, unless only the other side has the symbol.
    pub fn side(&self, wanted: Side) -> Side {
        if self.items[wanted].is_some() { wanted } else { wanted.other() }
    }
}

impl<'m> Code<'m> {
    pub(super) fn instruction(&self, local: LocalId) -> Option<&Instruction<'m>> {
        self.instructions[local].get_or_init(|| self.subject.instruction(local).map(Box::new)).as_deref()
    }

    /// Whether an alloca is dead until its `llvm.lifetime.start`.
    pub(super) fn is_scoped(&self, alloca: LocalId) -> bool {
        let Subject { module, body, .. } = self.subject;
        let find = || {
            let calls = body.locals.iter().filter(|local| local.opcode == Opcode::Call);
            let starts = calls.filter(|call| {
                module.callee(call.line).is_some_and(|slot| module.str(slot.span).starts_with("@llvm.lifetime.start"))
            });
            starts.flat_map(|start| module.slots(start.line)).filter_map(|slot| slot.target.local()).collect()
        };
        self.scoped_allocas.get_or_init(find).contains(&alloca)
    }
}
