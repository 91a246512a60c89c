//! Arithmetic on pointers, and on integers that hold them, that needs no more of their addresses than is known.

use crate::prove::interpreter::arithmetic::integer::{IntegerOp, Predicate, Ring, Sign, Wrapped, evaluate, wrapping};
use crate::prove::interpreter::arithmetic::{Computed, Flags};
use crate::prove::interpreter::code::{ElementPointer, Index, Lanewise};
use crate::prove::interpreter::machine::{FIRST_PAGE, Machine};
use crate::prove::interpreter::memory::Kind;
use crate::prove::interpreter::value::{Lane, Object, Pointer, ones, signed, truncate};

/// What went wrong in a `getelementptr`, whether or not it has the flag that forbids that.
#[derive(Default)]
struct Check {
    wraps_signed: bool,
    wraps_unsigned: bool,
    leaves_object: bool,
    /// Whether a flag may be broken in a way that cannot be told.
    is_unsure: bool,
}

impl Check {
    fn note(&mut self, result: Wrapped) -> u128 {
        self.wraps_signed |= result.as_signed;
        self.wraps_unsigned |= result.as_unsigned;
        result.bits
    }
}

/// No operand is poison.
pub fn element_pointer(machine: &mut Machine, step: &ElementPointer, base: Lane, indices: &[Lane]) -> Lane {
    let ElementPointer { width, flags, .. } = *step;
    let (mut lane, mut total, mut check) = (base, 0, Check::default());
    for (&index, &kind) in indices.iter().zip(&step.indices) {
        let bytes = match kind {
            Index::Field(offset) => offset.into(),
            Index::Elements { size, width: index_width } => {
                let settled = machine.settle(index);
                let Some(index) = machine.as_open(settled, index_width).filter(|it| it.mask == 0).map(|it| it.bits)
                else {
                    return Lane::Unknown(index.uninitialized_read());
                };
                let count = truncate(signed(index, index_width) as u128, width);
                check.wraps_signed |= signed(count, width) != signed(index, index_width);
                check.wraps_unsigned |= index_width > width && count != index;
                check.note(wrapping(Ring::Multiply, width, count, truncate(size.into(), width)))
            }
        };
        if bytes != 0 {
            total = check.note(wrapping(Ring::Add, width, total, bytes));
            lane = advance(machine, lane, bytes, width, &flags, &mut check);
        }
    }
    if flags.inbounds && (check.leaves_object || check.wraps_signed) {
        machine.poison("breaks its `inbounds`")
    } else if flags.nusw && check.wraps_signed {
        machine.poison("breaks its `nusw`")
    } else if flags.nuw && check.wraps_unsigned {
        machine.poison("breaks its `nuw`")
    } else if check.is_unsure {
        Lane::Unknown(lane.uninitialized_read())
    } else {
        lane
    }
}

fn advance(machine: &mut Machine, from: Lane, bytes: u128, width: u32, flags: &Flags, check: &mut Check) -> Lane {
    let is_backward = signed(bytes, width) < 0;
    let is_flagged = flags.inbounds || flags.nusw || flags.nuw;
    let from = match machine.settle(from) {
        Lane::Bits(address @ 1..) if flags.inbounds => {
            check.is_unsure |= machine.has_bare_loan;
            machine.pointer_at(address).map_or(from, Lane::Address)
        }
        settled => settled,
    };
    let (to, address) = match from {
        Lane::Address(start) => {
            let end = Pointer { offset: signed((start.offset as u128).wrapping_add(bytes), width) as i64, ..start };
            if !is_flagged {
                return Lane::Address(end);
            }
            let bounds = machine.bounds(start.object);
            let is_gone = matches!(start.object, Object::Local(_)) && bounds.is_none();
            let stays_within = bounds.and_then(|it| Some(it.holds(start.offset, 0)? & it.holds(end.offset, 0)?));
            // No object wraps around the address space.
            if stays_within == Some(true) || is_gone {
                check.wraps_unsigned |= is_backward;
                return Lane::Address(end);
            }
            check.leaves_object |= stays_within == Some(false);
            (Lane::Address(end), machine.address(start))
        }
        Lane::Bits(address) => {
            check.leaves_object |= address == 0 && !machine.is_null_valid;
            (Lane::Bits(truncate(address.wrapping_add(bytes), width)), Some(address))
        }
        Lane::Open(open) => (open.with(0, ones(width)), None),
        other => (other, None),
    };
    check.is_unsure |= flags.inbounds || (is_flagged && address.is_none());
    if let Some(address) = address {
        let carries = wrapping(Ring::Add, width, address, bytes).as_unsigned;
        check.wraps_unsigned |= carries;
        check.wraps_signed |= carries != is_backward;
    }
    to
}

/// An operation of which an operand is an address. `None` if it has to be done on the numbers.
pub fn arithmetic(machine: &mut Machine, step: &Lanewise, op: IntegerOp, [a, b]: [Lane; 2]) -> Option<Lane> {
    let width = step.from.width();
    match (op, a, b) {
        (IntegerOp::Resize(_), Lane::Address(pointer), _) if width == step.to.width() => {
            // What is made from an integer may point into any object, which only matters outside this one.
            let is_outside = step.to.is_pointer() && machine.holds(pointer, 1) == Some(false);
            match machine.address(pointer).filter(|_| is_outside) {
                Some(_) if !machine.is_source() => None,
                Some(address) if machine.pointer_at(address).is_some_and(|it| it.object != pointer.object) => {
                    Some(Lane::Unknown(None))
                }
                _ => Some(a),
            }
        }
        (IntegerOp::Compare(predicate), ..) => compare(machine, step, predicate, [a, b]),
        (IntegerOp::Wrapping(Ring::Subtract), Lane::Address(a), Lane::Address(b)) if a.object == b.object => {
            let [a, b] = stand_ins(machine, [a, b], width)?;
            machine.lane_of(evaluate(op, &step.flags, width, width, [a, b, 0])).ok()
        }
        (IntegerOp::Wrapping(Ring::Subtract), Lane::Address(pointer), Lane::Bits(bits))
        | (
            IntegerOp::Wrapping(Ring::Add) | IntegerOp::And | IntegerOp::Or | IntegerOp::Xor,
            Lane::Address(pointer),
            Lane::Bits(bits),
        )
        | (
            IntegerOp::Wrapping(Ring::Add) | IntegerOp::And | IntegerOp::Or | IntegerOp::Xor,
            Lane::Bits(bits),
            Lane::Address(pointer),
        ) => adjust(machine, step, op, pointer, bits),
        _ => None,
    }
}

/// Addresses for some pointers into one object: their own, or else ones that they could have.
fn stand_ins<const N: usize>(machine: &mut Machine, pointers: [Pointer; N], width: u32) -> Option<[u128; N]> {
    let anchor = Pointer { offset: 0, ..pointers[0] };
    let is_near = |pointer: &Pointer| u128::from(pointer.offset.unsigned_abs()) < 1 << (width - 3);
    let anchor = machine.address(anchor).or(pointers.iter().all(is_near).then_some(1 << (width - 2)))?;
    Some(pointers.map(|pointer| truncate(anchor.wrapping_add_signed(pointer.offset.into()), width)))
}

/// An address plus an offset, or with some low bits changed, still points into its object.
fn adjust(machine: &mut Machine, step: &Lanewise, op: IntegerOp, pointer: Pointer, bits: u128) -> Option<Lane> {
    let (width, is_placed) = (step.from.width(), machine.address(pointer).is_some());
    let changed = match op {
        IntegerOp::Wrapping(_) => 0,
        IntegerOp::And => truncate(!bits, width),
        _ => bits,
    };
    if !is_placed && changed >= machine.bounds(pointer.object)?.alignment.into() {
        return None;
    }
    let [before] = stand_ins(machine, [pointer], width)?;
    let Computed::Bits(after) = evaluate(op, &step.flags, width, width, [before, bits, 0]) else { return None };
    let result = pointer.plus(signed(after.wrapping_sub(before), width) as u64);
    let is_within = machine.holds(result, 0) == Some(true);
    let may_wrap = !is_placed && (step.flags.nuw || step.flags.nsw);
    (is_within || step.to.is_pointer() || !(is_placed || may_wrap)).then_some(Lane::Address(result))
}

fn compare(machine: &mut Machine, step: &Lanewise, predicate: Predicate, lanes: [Lane; 2]) -> Option<Lane> {
    let width = step.from.width();
    let numbers = match lanes {
        [Lane::Address(a), Lane::Address(b)] if a.object == b.object => {
            let is_within = [a, b].iter().all(|&pointer| machine.holds(pointer, 0) == Some(true));
            let is_decided = predicate.is_equality() || (is_within && predicate.sign == Sign::Unsigned);
            stand_ins(machine, [a, b], width).filter(|_| is_decided && !step.flags.samesign)?
        }
        _ if step.flags.samesign => return None,
        [Lane::Address(a), Lane::Address(b)] if predicate.is_equality() && are_apart(machine, [a, b]) => [0, 1],
        [Lane::Address(pointer), Lane::Bits(bits)] | [Lane::Bits(bits), Lane::Address(pointer)] => {
            let is_decided = match (predicate.is_equality(), machine.address(pointer)) {
                (_, Some(address)) => bits == 0 && address != 0 && predicate.is_equality(),
                (true, None) => bits < FIRST_PAGE || bits == ones(width),
                (false, None) => bits == 0 && predicate.sign == Sign::Unsigned,
            };
            let stand_in = |lane| if lane == Lane::Bits(bits) { bits } else { ones(width) - 1 };
            (is_decided && is_null(machine, pointer) == Some(false)).then(|| lanes.map(stand_in))?
        }
        _ => return None,
    };
    Some(Lane::Bits(predicate.holds(numbers[0].cmp(&numbers[1])).into()))
}

/// Whether pointers to different objects surely have different addresses.
fn are_apart(machine: &mut Machine, pointers: [Pointer; 2]) -> bool {
    let bounds = pointers.map(|pointer| machine.bounds(pointer.object));
    let is_inside = |index: usize| match (bounds[index], pointers[index]) {
        (Some(bounds), pointer) => bounds.is_alive && bounds.extent.holds(pointer.offset, 1),
        (None, Pointer { object, offset, .. }) => !matches!(object, Object::Local(_)) && offset == 0,
    };
    let symbols = pointers.map(|pointer| machine.world.program.symbol(pointer.object));
    let is_read_only = |index: usize| bounds[index].is_none_or(|bounds| bounds.kind == Kind::Constant);
    let may_be_merged = is_read_only(0) && is_read_only(1) && symbols.iter().flatten().any(|symbol| symbol.is_unnamed);
    is_inside(0) && is_inside(1) && !may_be_merged
}

/// `None` if that depends on where its object lies.
pub fn is_null(machine: &mut Machine, pointer: Pointer) -> Option<bool> {
    match machine.address(pointer) {
        Some(address) => Some(address == 0),
        None if pointer.offset == 0 || machine.holds(pointer, 0) != Some(false) => Some(false),
        None => None,
    }
}
