//! Loads, stores and atomics. There is one thread, so an ordering changes nothing.

use smallvec::smallvec;

use super::scalars::apply;
use super::values::{bitcast, lanewise, spread_poison};
use crate::prove::interpreter::arithmetic::Flags;
use crate::prove::interpreter::arithmetic::integer::{IntegerOp, Predicate};
use crate::prove::interpreter::code::{Access, AccessKind, Labels, Lanewise, Op, Spread};
use crate::prove::interpreter::machine::{CAPTURES, Machine};
use crate::prove::interpreter::memory::{Byte, Bytes, Kind, encode};
use crate::prove::interpreter::run::Volatile;
use crate::prove::interpreter::shape::Shape;
use crate::prove::interpreter::stop::Flow;
use crate::prove::interpreter::value::{Lane, Object, Pointer, Scalar, Value};
use crate::syntax::{MemoryEffects, Type};

pub fn access<'m>(machine: &mut Machine<'_, 'm>, access: &Access<'m>, operands: &[&[Lane]]) -> Flow<Value> {
    let Access { shape, labels, .. } = access;
    if access.synchronizes {
        check_synchronization(machine)?;
    }
    match (access.kind, operands) {
        (AccessKind::Load { is_of_callee }, [[address]]) => {
            let pointer = target(machine, access, *address, None)?;
            machine.note_touch(pointer, false);
            machine.world.context.is_callee = is_of_callee;
            load(machine, shape, pointer, labels).inspect(|_| machine.world.context.is_callee = false)
        }
        (AccessKind::Store, [value, [address]]) => {
            machine.influence = machine.influences[1];
            let pointer = target(machine, access, *address, value.first().copied())?;
            machine.note_touch(pointer, true);
            let of_address = std::mem::replace(&mut machine.influence, machine.influences[0]);
            store(machine, shape, pointer, value, labels).inspect_err(|_| machine.influence = of_address)?;
            Ok(Value::new())
        }
        (AccessKind::Modify(operation), [[address], operand]) => {
            let pointer = target(machine, access, *address, None)?;
            let old = load(machine, shape, pointer, labels)?;
            let new = operation.map_or(Ok(Value::from(*operand)), |step| lanewise(machine, &step, &[&old, operand]))?;
            store(machine, shape, pointer, &new, labels).map(|()| old)
        }
        (AccessKind::CompareExchange { is_weak }, [[address], [expected], new]) => {
            let pointer = target(machine, access, *address, None)?;
            let (old, from) = (load(machine, shape, pointer, labels)?, shape.parts[0].scalar);
            let op = Op::Integer(IntegerOp::Compare(Predicate::EQUAL));
            let equality = Lanewise { op, from, to: Scalar::Integer(1), flags: Flags::default() };
            let Lane::Bits(is_equal) = apply(machine, &equality, [old[0], *expected, Lane::Bits(0)])? else {
                return Err(machine.unsure("compares values that are not defined"));
            };
            // A weak one may fail all the same, though no program relies on it to.
            let succeeds = is_equal == 1 && !(is_weak && !machine.is_whole() && machine.choose(2) == 1);
            if succeeds {
                store(machine, shape, pointer, new, labels)?;
            }
            Ok(smallvec![old[0], Lane::Bits(succeeds.into())])
        }
        (AccessKind::MaskedLoad(spread), [pointers, mask, others]) if mask.len() == others.len() => {
            let mut value = Value::from(*others);
            for (lane, pointer) in active_lanes(machine, access, spread, pointers, mask)? {
                value[lane] = load(machine, shape, pointer, labels)?[0];
            }
            Ok(value)
        }
        (AccessKind::MaskedStore(spread), [value, pointers, mask]) if mask.len() == value.len() => {
            for (lane, pointer) in active_lanes(machine, access, spread, pointers, mask)? {
                store(machine, shape, pointer, &value[lane..=lane], labels)?;
            }
            Ok(Value::new())
        }
        _ => Err(machine.cannot_run()),
    }
}

pub fn check_synchronization(machine: &mut Machine) -> Flow<()> {
    let is_forbidden = machine.promises.calls.iter().any(|call| call.contract.is_nosync);
    machine.doubt_if(is_forbidden, "synchronizes in a call that is `nosync`")
}

/// The pointer of an access, once its alignment is checked.
fn target(machine: &mut Machine, access: &Access, address: Lane, stored: Option<Lane>) -> Flow<Pointer> {
    let size = access.shape.size;
    // A volatile access may reach a device at any address.
    let is_device = access.is_volatile && !machine.is_whole();
    if size == 0
        || (is_device && !matches!(address, Lane::Address(pointer) if machine.holds(pointer, size) == Some(true)))
    {
        return Err(machine.unsure("may reach a device"));
    }
    let pointer = aligned(machine, address, access.alignment)?;
    if is_device && machine.bounds(pointer.object).is_some_and(|bounds| bounds.kind == Kind::Lasting) {
        // LLVM counts it as touching memory that IR cannot name.
        let is_allowed = machine.promises.allow_effects(MemoryEffects::INACCESSIBLE, MemoryEffects::INACCESSIBLE);
        machine.doubt_if(!is_allowed, "is volatile although `memory(...)` rules that out")?;
        let stored = access.shape.scalars().next().zip(stored);
        machine.record.volatile.push(Volatile { pointer: Pointer::to(pointer.object, pointer.offset), size, stored });
    }
    Ok(pointer)
}

pub fn aligned(machine: &mut Machine, address: Lane, alignment: u64) -> Flow<Pointer> {
    let pointer = machine.pointer(address)?;
    if alignment > 1 {
        match machine.is_aligned(pointer, alignment) {
            Some(false) => return Err(machine.undefined("breaks its `align`")),
            None if machine.bounds(pointer.object).is_some() => machine.doubt_if(true, "may break its `align`")?,
            _ => {}
        }
    }
    Ok(pointer)
}

fn active_lanes(
    machine: &mut Machine,
    access: &Access,
    spread: Spread,
    pointers: &[Lane],
    mask: &[Lane],
) -> Flow<Vec<(usize, Pointer)>> {
    let mut active = Vec::new();
    for (lane, &is_active) in mask.iter().enumerate() {
        match is_active {
            Lane::Bits(0) => continue,
            Lane::Bits(_) => {}
            _ => return Err(machine.unsure("has a mask that is not defined")),
        }
        let (base, position) = match spread {
            Spread::Contiguous => (0, lane),
            Spread::Packed => (0, active.len()),
            Spread::Scattered => (lane, 0),
        };
        let base = aligned(machine, *pointers.get(base).ok_or(machine.cannot_run())?, access.alignment)?;
        active.push((lane, base.plus(position as u64 * access.shape.size)));
    }
    Ok(active)
}

/// The integer that a vector is stored as, if its elements do not fill whole bytes.
fn packed<'m>(machine: &Machine<'_, 'm>, shape: &Shape<'m>) -> Option<Shape<'m>> {
    let width = shape.scalar()?.width() * shape.parts.len() as u32;
    Shape::of(machine.world.program.tables.units[0].layout, &Type::Integer(width)).filter(|whole| !whole.is_wide())
}

pub fn load<'m>(machine: &mut Machine<'_, 'm>, shape: &Shape<'m>, pointer: Pointer, labels: &Labels) -> Flow<Value> {
    if shape.parts.iter().any(|part| part.offset.is_none()) {
        let whole = packed(machine, shape).ok_or(machine.cannot_run())?;
        let value = load(machine, &whole, pointer, labels)?;
        return Ok(bitcast(machine, &whole, shape, &value));
    }
    let (mut bytes, mut value) = (machine.read(pointer, shape.size, labels)?, Value::new());
    for part in &shape.parts {
        value.push(machine.lane_in(&mut bytes[part.offset.unwrap_or(0) as usize..][..part.scalar.size()], part.scalar));
    }
    spread_poison(shape, &mut value);
    Ok(value)
}

/// Padding becomes `undef`.
pub fn store<'m>(
    machine: &mut Machine<'_, 'm>,
    shape: &Shape<'m>,
    pointer: Pointer,
    value: &[Lane],
    labels: &Labels,
) -> Flow<()> {
    if shape.parts.iter().any(|part| part.offset.is_none()) {
        let whole = packed(machine, shape).ok_or(machine.cannot_run())?;
        let value = bitcast(machine, shape, &whole, value);
        return store(machine, &whole, pointer, &value, labels);
    }
    let captures = !matches!(pointer.object, Object::Local(_)) && machine.may_hold_bare_argument(shape, value);
    machine.doubt_if(captures, CAPTURES)?;
    let mut bytes: Bytes = smallvec![Byte::UNDEF; shape.size as usize];
    for (part, &lane) in shape.parts.iter().zip(value) {
        let bytes = &mut bytes[part.offset.unwrap_or(0) as usize..][..part.scalar.size()];
        encode(lane, part.scalar, machine.world.program.is_big_endian, bytes);
    }
    machine.write(pointer, &bytes, labels)
}

pub fn load_scalar(machine: &mut Machine, pointer: Pointer, scalar: Scalar) -> Flow<Lane> {
    let mut bytes = machine.read(pointer, scalar.size() as u64, &Labels::default())?;
    Ok(machine.lane_in(&mut bytes, scalar))
}

pub fn store_scalar(machine: &mut Machine, pointer: Pointer, scalar: Scalar, lane: Lane) -> Flow<()> {
    let mut bytes: Bytes = smallvec![Byte::UNDEF; scalar.size()];
    encode(lane, scalar, machine.world.program.is_big_endian, &mut bytes);
    machine.write(pointer, &bytes, &Labels::default())
}
