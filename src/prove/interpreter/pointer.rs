//! Arithmetic on pointers, and what can be told of their addresses.

use super::integer::{self, signed, truncate, wrapping};
use super::machine::Machine;
use super::run::Flow;
use super::value::{Computed, Lane, Object, Pointer, Scalar, Value};
use crate::syntax::{Instruction, Layout, Type};

impl<'m> Machine<'_, '_, 'm> {
    /// `getelementptr`.
    pub fn element_pointers(
        &mut self,
        layout: &Layout<'m>,
        instruction: &Instruction<'m>,
        element: &Type<'m>,
        operands: &[Value],
    ) -> Flow<Value> {
        self.lanewise(operands, |machine, lanes| machine.element_pointer(layout, instruction, element, lanes))
    }

    fn element_pointer(
        &self,
        layout: &Layout<'m>,
        instruction: &Instruction<'m>,
        element: &Type<'m>,
        lanes: &[Lane],
    ) -> Option<Computed> {
        let [Lane::Pointer(base), indices @ ..] = lanes else { return None };
        let width = self.world.program.pointer_width;
        let is_in_bounds = instruction.has_flag("inbounds");
        let (mut pointer, mut total, mut ty) = (*base, 0, None);
        let mut check = Check { is_sure: !instruction.has_flag("inrange"), ..Check::default() };
        for (&index, operand) in indices.iter().zip(&instruction.operands[1..]) {
            let (Lane::Bits(index), Scalar::Integer(index_width)) = (index, Scalar::of(&operand.ty)?) else {
                return None;
            };
            let count = truncate(signed(index, index_width) as u128, width);
            check.wraps_signed |= signed(count, width) != signed(index, index_width);
            check.wraps_unsigned |= index_width > width && count != index;

            let (step, inner) = step_into(layout, ty, element, count)?;
            ty = Some(inner);
            let bytes = match step {
                Step::Field(offset) => offset.into(),
                Step::Elements(size) => check.note(wrapping("mul", width, count, truncate(size.into(), width))?),
            };
            total = check.note(wrapping("add", width, total, bytes)?);
            let from = pointer;
            pointer.offset = signed(u128::from(pointer.offset as u64).wrapping_add(bytes), width) as i64;
            if count != 0 {
                self.check_step(from, pointer, bytes, instruction, &mut check);
            }
        }
        Some(if is_in_bounds && (check.leaves_object || check.wraps_signed) {
            Computed::Poison("breaks its `inbounds`")
        } else if check.wraps_signed && instruction.has_flag("nusw") {
            Computed::Poison("breaks its `nusw`")
        } else if check.wraps_unsigned && instruction.has_flag("nuw") {
            Computed::Poison("breaks its `nuw`")
        } else if check.is_sure {
            Computed::Lane(Lane::Pointer(pointer))
        } else {
            Computed::UNKNOWN
        })
    }

    /// Notes what is wrong with adding `bytes` to an address.
    fn check_step(&self, from: Pointer, to: Pointer, bytes: u128, instruction: &Instruction, check: &mut Check) {
        let program = &self.world.program;
        let is_backward = signed(bytes, program.pointer_width) < 0;
        let stays_within = self.holds(from, 0).zip(self.holds(to, 0)).map(|(from, to)| from && to);
        check.leaves_object |= stays_within == Some(false) && bytes != 0;
        check.is_sure &= stays_within == Some(true) || !instruction.has_flag("inbounds");
        match program.address(from).zip(program.address(to)) {
            Some((from, to)) => {
                check.wraps_unsigned |= to < from;
                check.wraps_signed |= (to < from) != is_backward;
            }
            // No object wraps around the address space.
            None if stays_within == Some(true) => check.wraps_unsigned |= is_backward,
            None => check.is_sure &= instruction.flags.is_empty(),
        }
    }

    /// An address that the program looks at.
    pub fn address(&mut self, pointer: Pointer) -> Option<u128> {
        self.reads_addresses |= pointer.object.is_some();
        self.world.program.address(pointer)
    }

    pub fn compare_pointers(&mut self, at: &Instruction, predicate: &str, a: Pointer, b: Pointer) -> Option<Computed> {
        let program = &self.world.program;
        let is_equality = matches!(predicate, "eq" | "ne");
        if let Some((x, y)) = program.address(a).zip(program.address(b)) {
            self.reads_addresses |= !is_equality && a.object != b.object;
            return integer::compare(at, predicate, program.pointer_width, x, y);
        }
        let is_within = |pointer| self.holds(pointer, 0) == Some(true);
        let is_ordered = predicate.starts_with('u') && is_within(a) && is_within(b);
        if at.has_flag("samesign") {
            Some(Computed::UNKNOWN)
        } else if a.object == b.object && (is_equality || is_ordered) {
            let position = |pointer: Pointer| (i128::from(pointer.offset) - i128::from(i64::MIN)) as u128;
            integer::compare(at, predicate, 128, position(a), position(b))
        } else if is_equality && self.are_apart(a, b) {
            Some(Computed::bits(predicate == "ne"))
        } else {
            Some(Computed::UNKNOWN)
        }
    }

    /// Whether pointers to different objects surely have different addresses.
    fn are_apart(&self, a: Pointer, b: Pointer) -> bool {
        let is_placed = |pointer: Pointer| match pointer.object {
            None => pointer.offset == 0,
            Some(object @ Object::Global(_)) if self.is_constant(object) => pointer.offset == 0,
            Some(object) => self.holds(pointer, 1) == Some(true) && self.memory.is_alive(object),
        };
        let may_be_merged = |pointer: Pointer| {
            pointer.object.is_some_and(|object| matches!(object, Object::Global(_)) && self.is_constant(object))
        };
        is_placed(a) && is_placed(b) && !(may_be_merged(a) && may_be_merged(b))
    }

    /// `None` if that depends on where its object lies.
    pub fn is_null(&self, pointer: Pointer) -> Option<bool> {
        match self.world.program.address(pointer) {
            Some(address) => Some(address == 0),
            None if pointer.offset == 0 || self.holds(pointer, 0) == Some(true) => Some(false),
            None => None,
        }
    }

    /// `None` if that depends on where its object lies.
    pub fn is_aligned(&self, pointer: Pointer, alignment: u64) -> Option<bool> {
        let known = pointer.object.map_or(Some(u64::MAX), |object| Some(self.bounds(object)?.alignment))?;
        let is_aligned = (pointer.offset as u64).is_multiple_of(alignment.min(known).max(1));
        (!is_aligned || alignment <= known).then_some(is_aligned)
    }
}

/// What went wrong in a `getelementptr`, whether or not it has the flag that forbids that.
#[derive(Default)]
struct Check {
    wraps_signed: bool,
    wraps_unsigned: bool,
    leaves_object: bool,
    /// Whether nothing else can have.
    is_sure: bool,
}

impl Check {
    fn note(&mut self, result: integer::Wrapped) -> u128 {
        self.wraps_signed |= result.as_signed;
        self.wraps_unsigned |= result.as_unsigned;
        result.bits
    }
}

enum Step {
    Field(u64),
    /// With the size of each.
    Elements(u64),
}

/// What an index counts in `outer`, and the type that it arrives at. The first index has no outer type.
fn step_into<'t, 'm>(
    layout: &'t Layout<'m>,
    outer: Option<&'t Type<'m>>,
    element: &'t Type<'m>,
    index: u128,
) -> Option<(Step, &'t Type<'m>)> {
    let element = match outer.map(|outer| layout.resolve(outer)) {
        None => element,
        Some(Type::Array { element, .. }) => element,
        Some(Type::Vector { element, .. }) if layout.bits(element)? == 8 * layout.size(element)? => element,
        Some(outer) => {
            let (offset, field) = layout.field(outer, index.try_into().ok()?)?;
            return Some((Step::Field(offset), field));
        }
    };
    Some((Step::Elements(layout.size(element)?), element))
}
