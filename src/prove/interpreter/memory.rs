//! Objects, and the bytes that they hold. Whether an access is allowed is [`access`](super::access)'s to say.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::bytes::{Byte, Bytes};
use super::input::{Extent, Origin};
use super::machine::{Frame, Machine};
use super::program::ANCHOR_ALIGNMENT;
use super::run::Stop::Inconclusive;
use super::run::{Flow, Write};
use super::value::{Lane, Object, Pointer, Value, parts};
use crate::syntax::{Details, Instruction, Layout, Type};

/// A larger allocation may well fail.
const LARGEST_ALLOCATION: u128 = 1 << 20;

#[derive(Default)]
pub(super) struct Memory {
    pub locals: Vec<Allocation>,
    written: FxHashMap<Object, FxHashMap<i64, Byte>>,
    pub writes: Vec<Write>,
}

pub(super) struct Allocation {
    pub size: u64,
    pub alignment: u64,
    pub kind: Kind,
    pub is_alive: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Stack,
    Heap,
    ZeroedHeap,
    /// The result of the `noalias` call of this number.
    Returned(usize),
}

pub(super) struct Bounds {
    pub extent: Extent,
    /// A variable that another module may define can be larger than its type.
    pub is_exact: bool,
    pub alignment: u64,
}

impl Memory {
    pub fn allocate(&mut self, size: u128, alignment: u64, kind: Kind) -> Flow<Pointer> {
        if size > LARGEST_ALLOCATION {
            return Err(Inconclusive);
        }
        self.locals.push(Allocation { size: size as u64, alignment, kind, is_alive: true });
        Ok(Pointer::to(Object::Local(self.locals.len() as u32 - 1), 0))
    }

    pub fn allocation(&self, object: Object) -> Option<&Allocation> {
        if let Object::Local(index) = object { self.locals.get(index as usize) } else { None }
    }

    pub fn is_on_stack(&self, pointer: Pointer) -> bool {
        pointer.object.and_then(|object| self.allocation(object)).is_some_and(|it| it.kind == Kind::Stack)
    }

    pub fn is_alive(&self, object: Object) -> bool {
        self.allocation(object).is_none_or(|allocation| allocation.is_alive)
    }

    /// Either way, what it held is lost.
    pub fn set_alive(&mut self, index: u32, is_alive: bool) {
        self.locals[index as usize].is_alive = is_alive;
        self.written.remove(&Object::Local(index));
    }

    /// Ends the allocas from number `first` on.
    pub fn pop_stack(&mut self, first: u32) {
        for index in first..self.locals.len() as u32 {
            if self.locals[index as usize].kind == Kind::Stack {
                self.set_alive(index, false);
            }
        }
    }

    pub fn put(&mut self, object: Object, start: i64, bytes: &[Byte]) {
        self.written.entry(object).or_default().extend((start..).zip(bytes.iter().copied()));
        if !matches!(object, Object::Local(_)) {
            self.writes.push(Write { object, offset: start, bytes: bytes.into() });
        }
    }
}

impl<'m> Machine<'_, '_, 'm> {
    pub fn alloca(&mut self, frame: &Frame<'_, 'm>, instruction: &Instruction<'m>) -> Flow<Value> {
        let Details::Type(ty) = &instruction.details else { return Err(Inconclusive) };
        if !instruction.flags.is_empty() || instruction.qualifier("addrspace").is_some() {
            return Err(Inconclusive);
        }
        let count = match self.operands(frame, &instruction.operands)?.first().map(|count| count[0]) {
            None => 1,
            Some(Lane::Bits(count)) => count,
            Some(_) => return Err(Inconclusive),
        };
        let layout = frame.code.subject.layout;
        let size = layout.size(ty).and_then(|size| count.checked_mul(size.into())).ok_or(Inconclusive)?;
        let alignment = instruction.qualifier("align").and_then(|align| align.argument.parse().ok());
        let pointer = self.memory.allocate(size, alignment.unwrap_or(1), Kind::Stack)?;
        if frame.code.is_scoped(frame.local) {
            self.memory.set_alive(self.memory.locals.len() as u32 - 1, false);
        }
        Ok(smallvec![Lane::Pointer(pointer)])
    }

    /// `None` for a function, and for a variable of no known size.
    pub fn bounds(&self, object: Object) -> Option<Bounds> {
        let from_zero = |size: u64| Extent { start: 0, end: size as i64 };
        let program = &self.world.program;
        Some(match object {
            Object::Given(index) => {
                Bounds { extent: self.world.input.extents[index as usize], is_exact: true, alignment: ANCHOR_ALIGNMENT }
            }
            Object::Local(index) => {
                let Allocation { size, alignment, kind, .. } = self.memory.locals[index as usize];
                Bounds { extent: from_zero(size), is_exact: !matches!(kind, Kind::Returned(_)), alignment }
            }
            Object::Global(index) => {
                let symbol = program.symbol(index);
                let side = symbol.side(self.mode.definitions);
                let (variable, layout) = (symbol.variables[side].as_ref()?, program.subjects[side].layout);
                let size = layout.size(&variable.ty).filter(|&size| size < program.spacing() / 2)?;
                let stated = variable.attributes.iter().find(|attribute| attribute.name == "align");
                let alignment =
                    stated.and_then(|align| align.argument.parse().ok()).or(layout.alignment(&variable.ty))?;
                let may_be_replaced = ["common", "weak", "linkonce"].iter().any(|name| variable.has_modifier(name));
                let is_exact = variable.value.is_some() && !may_be_replaced;
                Bounds { extent: from_zero(size), is_exact, alignment: alignment.min(ANCHOR_ALIGNMENT) }
            }
        })
    }

    /// Whether `size` bytes at a pointer lie within its object. `None` if that is not known.
    pub fn holds(&self, pointer: Pointer, size: u64) -> Option<bool> {
        let Some(object) = pointer.object else { return (pointer.offset == 0).then_some(false) };
        let bounds = self.bounds(object)?;
        let holds = bounds.extent.holds(pointer.offset, size);
        (holds || bounds.is_exact).then_some(holds)
    }

    pub fn is_constant(&self, object: Object) -> bool {
        matches!(object, Object::Global(index) if self.world.program.symbol(index).is_constant)
    }

    /// Some bytes within an object.
    pub fn get(&mut self, object: Object, start: i64, size: u64) -> Flow<Bytes> {
        let offsets = start..start + size as i64;
        let given = |origin| offsets.clone().map(|offset| Byte::Given(origin, offset)).collect();
        let mut bytes: Bytes = match object {
            Object::Local(index) => match self.memory.locals[index as usize].kind {
                Kind::Stack | Kind::Heap => smallvec![Byte::Unknown; size as usize],
                Kind::ZeroedHeap => smallvec![Byte::Bits(0); size as usize],
                Kind::Returned(call) => given(Origin::Allocation(call)),
            },
            Object::Global(index) if self.world.program.symbol(index).is_hidden => {
                smallvec![Byte::Unknown; size as usize]
            }
            Object::Global(index) if self.is_constant(object) => match self.initializer(index)? {
                Some(bytes) => offsets.clone().map(|at| *bytes.get(at as usize).unwrap_or(&Byte::Unknown)).collect(),
                None => given(Origin::Entry(object)),
            },
            _ => given(Origin::Entry(object)),
        };
        if let Some(written) = self.memory.written.get(&object) {
            for (byte, offset) in bytes.iter_mut().zip(offsets) {
                *byte = *written.get(&offset).unwrap_or(byte);
            }
        }
        Ok(bytes)
    }

    /// The bytes that storing a value writes. Padding is unknown.
    pub fn bytes_of(&self, layout: &Layout<'m>, ty: &Type<'m>, value: &[Lane]) -> Flow<Bytes> {
        let parts = parts(layout, ty).ok_or(Inconclusive)?;
        let mut bytes: Bytes = smallvec![Byte::Unknown; layout.store_size(ty).ok_or(Inconclusive)? as usize];
        for (part, &lane) in parts.iter().zip(value) {
            let encoded = self.world.program.encode(lane, part.scalar);
            bytes[part.offset.ok_or(Inconclusive)? as usize..][..encoded.len()].copy_from_slice(&encoded);
        }
        Ok(bytes)
    }

    pub fn value_of(&mut self, layout: &Layout<'m>, ty: &Type<'m>, mut bytes: Bytes) -> Flow<Value> {
        let mut value = Value::new();
        for part in parts(layout, ty).ok_or(Inconclusive)? {
            let size = self.world.program.size_of(part.scalar);
            let bytes = &mut bytes[part.offset.ok_or(Inconclusive)? as usize..][..size];
            self.world.resolve(bytes, part.scalar);
            value.push(self.world.program.decode(bytes, part.scalar));
        }
        Ok(value)
    }
}
