//! Loads, stores and atomics, and when they are undefined. There is one thread, so an ordering changes nothing.

use smallvec::smallvec;

use super::aliasing::Labels;
use super::bytes::{Byte, Bytes};
use super::integer::{combine, truncate};
use super::machine::{Frame, Machine};
use super::memory::Kind;
use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::{Computed, Lane, Object, Pointer, Scalar, Value};
use crate::syntax::{Details, Instruction, Type};

/// A longer copy would take all of a run's steps.
const LONGEST_ACCESS: u64 = 1 << 12;

impl<'m> Machine<'_, '_, 'm> {
    pub fn access(&mut self, frame: &Frame<'_, 'm>, instruction: &Instruction<'m>) -> Flow<Value> {
        let is_ordered = instruction.qualifiers.iter().any(|word| !matches!(word.name, "align" | "unordered"));
        self.doubt_if((is_ordered || instruction.has_flag("volatile")) && !self.may_synchronize())?;
        let operands = self.operands(frame, &instruction.operands)?;
        let ty = |index: usize| &instruction.operands[index].ty;
        match (instruction.keyword.text, &instruction.details, &operands[..]) {
            ("fence", ..) => Ok(Value::new()),
            ("load", Details::Type(ty), [address]) => {
                let value = self.load(frame, instruction, ty, address)?;
                self.under_attachments(frame, instruction, ty, value)
            }
            ("store", _, [value, address]) => {
                self.store(frame, instruction, ty(0), address, value)?;
                Ok(Value::new())
            }
            ("atomicrmw", _, [address, operand]) => {
                let old = self.load(frame, instruction, ty(1), address)?;
                let new = self.modify(instruction, ty(1), &old, operand)?;
                self.store(frame, instruction, ty(1), address, &new)?;
                Ok(old)
            }
            ("cmpxchg", _, [address, expected, new]) => {
                let old = self.load(frame, instruction, ty(1), address)?;
                let ([Lane::Bits(_)], [Lane::Bits(_)]) = (&old[..], &expected[..]) else { return Err(Inconclusive) };
                let succeeds = old == *expected;
                // A weak one may fail all the same.
                self.doubt_if(succeeds && instruction.has_flag("weak"))?;
                self.store(frame, instruction, ty(1), address, if succeeds { new } else { &old })?;
                Ok(smallvec![old[0], Lane::Bits(succeeds.into())])
            }
            _ => Err(Inconclusive),
        }
    }

    fn modify(&mut self, instruction: &Instruction, ty: &Type, old: &Value, operand: &Value) -> Flow<Value> {
        let name = instruction.flags.last().ok_or(Inconclusive)?.name;
        if name == "xchg" {
            return Ok(operand.clone());
        }
        let Some(Scalar::Integer(width)) = Scalar::of(ty) else { return Err(Inconclusive) };
        self.lanewise(&[old.clone(), operand.clone()], |_, lanes| {
            let &[Lane::Bits(a), Lane::Bits(b)] = lanes else { return None };
            Some(Computed::bits(match name {
                "nand" => truncate(!(a & b), width),
                "min" => combine("smin", width, a, b)?,
                "max" => combine("smax", width, a, b)?,
                _ => combine(name, width, a, b)?,
            }))
        })
    }

    fn load(&mut self, frame: &Frame<'_, 'm>, at: &Instruction<'m>, ty: &Type<'m>, address: &[Lane]) -> Flow<Value> {
        let layout = frame.code.subject.layout;
        let size = layout.store_size(ty).ok_or(Inconclusive)?;
        let pointer = self.aligned_pointer(at, address, size)?;
        let labels = self.labels(frame, at)?;
        let bytes = self.read(pointer, size, &labels)?;
        self.value_of(layout, ty, bytes)
    }

    fn store(
        &mut self,
        frame: &Frame<'_, 'm>,
        at: &Instruction<'m>,
        ty: &Type<'m>,
        address: &[Lane],
        value: &[Lane],
    ) -> Flow<()> {
        let bytes = self.bytes_of(frame.code.subject.layout, ty, value)?;
        let pointer = self.aligned_pointer(at, address, bytes.len() as u64)?;
        let labels = self.labels(frame, at)?;
        self.write(pointer, &bytes, &labels)
    }

    fn aligned_pointer(&mut self, instruction: &Instruction, address: &[Lane], size: u64) -> Flow<Pointer> {
        let pointer = self.pointer(address)?;
        // A volatile access may reach a device at any address.
        if size == 0 || (instruction.has_flag("volatile") && self.holds(pointer, size) != Some(true)) {
            return Err(Inconclusive);
        }
        let alignment = instruction.qualifier("align").and_then(|align| align.argument.parse().ok());
        match self.is_aligned(pointer, alignment.unwrap_or(1)) {
            Some(false) => return Err(self.undefined("breaks its `align`")),
            is_aligned => self.doubt_if(is_aligned.is_none())?,
        }
        Ok(pointer)
    }

    /// A pointer that is about to be used.
    pub fn pointer(&mut self, address: &[Lane]) -> Flow<Pointer> {
        match *address {
            [Lane::Pointer(pointer)] => Ok(pointer),
            [Lane::Poison(poison)] => Err(self.undefined_by(poison, "uses a pointer that is poison")),
            _ => Err(Inconclusive),
        }
    }

    pub fn read(&mut self, pointer: Pointer, size: u64, labels: &Labels) -> Flow<Bytes> {
        let object = self.object_at(pointer, size)?;
        self.doubt_if(!self.memory.is_alive(object) || !self.may_read(pointer))?;
        self.record_access(pointer, size, false, labels)?;
        self.get(object, pointer.offset, size)
    }

    pub fn write(&mut self, pointer: Pointer, bytes: &[Byte], labels: &Labels) -> Flow<()> {
        let size = bytes.len() as u64;
        let object = self.object_at(pointer, size)?;
        if self.is_constant(object) || !self.memory.is_alive(object) {
            return Err(Inconclusive);
        }
        self.check_write(pointer, bytes)?;
        // SROA may keep a whole alloca in one integer, where poison in one part spoils the others.
        let is_part_of_alloca =
            self.memory.allocation(object).is_some_and(|it| it.kind == Kind::Stack && it.size > size);
        self.doubt_if(is_part_of_alloca && bytes.iter().any(|byte| matches!(byte, Byte::Poison(_))))?;
        self.record_access(pointer, size, true, labels)?;
        self.memory.put(object, pointer.offset, bytes);
        Ok(())
    }

    /// The object that holds `size` bytes at a pointer.
    pub fn object_at(&mut self, pointer: Pointer, size: u64) -> Flow<Object> {
        match (self.holds(pointer, size).ok_or(Inconclusive)?, pointer.object) {
            (_, None) => Err(self.undefined("uses a null pointer")),
            (false, _) => Err(self.undefined("reaches outside its object")),
            (true, _) if size > LONGEST_ACCESS => Err(Inconclusive),
            (true, Some(object)) => {
                self.spend(size as u32 / 8)?;
                Ok(object)
            }
        }
    }
}
