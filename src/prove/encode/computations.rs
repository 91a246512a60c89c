//! Operations: [`meaning`] says what they give, and this adds what their operands' being `undef` makes of that.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::encoder::Encoder;
use super::observer::{Frozen, Observer};
use super::state::State;
use super::storage::Role;
use super::world::{Standard, World};
use crate::prove::code::{Flags, FloatOperation, Operation, ScalarType};
use crate::prove::failure::Outcome;
use crate::prove::meaning::objects::Escape;
use crate::prove::meaning::undef::{Instance, Use};
use crate::prove::meaning::{self, Value};
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, FloatOperator};

pub type Operands = SmallVec<[Value; 3]>;

pub fn compute<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    operation: &Operation,
    mut operands: Operands,
    ty: ScalarType,
) -> Outcome<Value> {
    let (world, terms, role) = (encoder.world, encoder.world.terms, encoder.function.role);
    match *operation {
        Operation::Copy => return Ok(operands[0]),
        Operation::Freeze => return Ok(freeze(encoder, observer, state, operands[0], ty)),
        Operation::Dereferenceable { or_null } => {
            require_dereferenceable(encoder, observer, state, &operands, or_null)?
        }
        Operation::Address { exposes: true } | Operation::Opaque { .. } => {
            for &pointer in operands.iter().filter(|operand| operand.is_pointer()) {
                world.objects.let_escape(pointer, Escape { to_pointers: 0, to_events: world.time.get() + 1 });
                observer.took_address(state, pointer.provenance, true);
            }
        }
        Operation::Address { exposes: false } => observer.took_address(state, operands[0].provenance, false),
        _ => {}
    }
    let is_choice = matches!(operation, Operation::Select | Operation::Element);
    let looked_at = match operation {
        Operation::Defined | Operation::NoUndef | Operation::Dereferenceable { .. } => 0,
        _ if is_choice => 1,
        _ => operands.len(),
    };
    if operands.iter().any(|operand| operand.origins != 0) {
        separate(world, role, &mut operands, looked_at);
        if *world.undefs.wanted.borrow() != world.undefs.habits {
            world.obligations.expect_another_round();
        }
    }
    if let Some((condition, cause)) = meaning::requirement(terms, operation, &operands) {
        let condition = if matches!(operation, Operation::Defined | Operation::NoUndef) {
            encoder.is_defined(operands[0])
        } else {
            condition
        };
        encoder.require(observer, state, condition, cause)?;
    }
    let (operation, has_free_zero) = with_usable_flags(world, operation);
    let mut value = meaning::apply(terms, world.objects, &operation, &operands, ty);
    if let Operation::Float(_, format, _) = *operation
        && has_free_zero
        && world.frees_zeros
    {
        value.bits = meaning::float::with_either_zero(terms, format, value.bits, world.time.get(), world.next_serial());
    }
    if looked_at == 0 && !operands.is_empty() || ty == ScalarType::Handle {
        return Ok(value);
    }
    value = observer.computed(state, value, meaning::other_spelling(terms, &operation, &operands, ty.width()));
    Ok(if operation.passes_on() {
        value
    } else {
        with_variation(world, state, value, &operands[..looked_at], is_choice)
    })
}

/// The operation with only those fast-math flags that the target has anywhere, and whether that took `nsz` away.
fn with_usable_flags<'o>(world: &World, operation: &'o Operation) -> (Cow<'o, Operation>, bool) {
    match *operation {
        Operation::Float(inner, format, flags) if !world.loose_flags.contains(flags) => {
            let usable = flags & world.loose_flags;
            let frees_zero = flags.contains(Flags::NSZ)
                && usable.is_empty()
                && !matches!(
                    inner,
                    FloatOperation::Compare(_)
                        | FloatOperation::IsOfClass(_)
                        | FloatOperation::Arithmetic(FloatOperator::ToInteger(..) | FloatOperator::Resize(_))
                );
            (Cow::Owned(Operation::Float(inner, format, usable)), frees_zero)
        }
        _ => (Cow::Borrowed(operation), false),
    }
}

/// Gives the operands instances that have nothing to do with each other. Those after the first `looked_at` are only
/// passed on, and only one of them is.
fn separate(world: &World, role: Role, operands: &mut [Value], looked_at: usize) {
    let is_target = role == Role::Target && world.standard == Standard::Refines;
    // By their terms, so that it makes no difference whether two are commuted.
    let mut order: SmallVec<[usize; 3]> = (0..looked_at).collect();
    order.sort_by_key(|&index| operands[index].bits);
    let mut taken = 0;
    for index in order {
        operands[index] = world.undefs.apart_from(
            world.undefs.looked_at(operands[index], is_target),
            taken,
            &[Use::LookedAt],
            is_target,
        );
        taken |= operands[index].origins;
    }
    for operand in &mut operands[looked_at..] {
        // A `select` of Booleans may stand for an `and`, an `or` or a wider `select`.
        let uses: &[Use] =
            if world.terms.width(operand.bits) == 1 { &[Use::LookedAt, Use::PassedOn] } else { &[Use::PassedOn] };
        *operand = world.undefs.apart_from(*operand, taken, uses, is_target);
    }
}

/// A result can vary only if an operand does.
fn with_variation(world: &World, state: &State, value: Value, looked_at: &[Value], is_choice: bool) -> Value {
    let terms = world.terms;
    let can_vary = terms.any(looked_at.iter().map(|operand| operand.undef));
    if can_vary == FALSE {
        return value;
    }
    let (varies, origins) =
        (world.undefs.varies(value.bits), looked_at.iter().fold(value.origins, |all, operand| all | operand.origins));
    if is_choice {
        return Value { undef: terms.or(value.undef, terms.and(can_vary, varies)), origins, ..value };
    }
    world.obligations.assume(state.attempt(Depth::Logic), terms.implies(varies, can_vary));
    let has_handle = looked_at.iter().any(|operand| operand.undef != FALSE && operand.origins == 0);
    if has_handle { world.undefs.perhaps(value, None) } else { Value { undef: varies, origins, ..value } }
}

fn require_dereferenceable<'t>(
    encoder: &Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    operands: &[Value],
    or_null: bool,
) -> Outcome<()> {
    const CAUSE: &str = "a pointer may not be `dereferenceable`";
    let (world, terms, pointer, size) = (encoder.world, encoder.world.terms, operands[0], operands[1].bits);
    if !pointer.is_pointer() {
        return encoder.require(
            observer,
            state,
            terms.unknown_at(state.turn, "dereferenceable", (or_null, state.epoch), &[pointer.bits, size], 1),
            CAUSE,
        );
    }
    let is_excused = terms.or(terms.is_zero(size), if or_null { world.objects.is_null(pointer) } else { FALSE });
    encoder.require(observer, state, terms.or(is_excused, world.objects.has_room(pointer, size)), CAUSE)?;
    encoder.require(observer, state, terms.or(is_excused, world.is_allocated(state.epoch, pointer.provenance)), CAUSE)
}

/// The target's choice may be any. The source makes the same one at its like `freeze` of the same value.
fn freeze<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &State,
    operand: Value,
    ty: ScalarType,
) -> Value {
    let (world, terms, role) = (encoder.world, encoder.world.terms, encoder.function.role);
    let mut draw = |key, time| {
        let earlier = encoder.freezes.entry((key, time)).or_default();
        let number = earlier.iter().position(|&paths| !terms.overlaps(paths, state.path)).unwrap_or(earlier.len());
        earlier.resize(earlier.len().max(number + 1), FALSE);
        earlier[number] = terms.or(earlier[number], state.path);
        number as u32
    };
    let time = state.turn.max(operand.birth(terms));
    let number = draw(operand.bits, time);
    let any = |purpose| Value::unknown(terms, time, purpose, (operand.bits, number), &[], ty).as_defined();
    if world.undefs.habits.seals_freezes && role == Role::Source {
        world.undefs.sealed.borrow_mut().insert(operand);
    }
    if world.undefs.sealed.borrow().contains(&operand) {
        let result = Value::unknown(terms, time, "sealed freeze", (operand, number), &[], ty).as_defined();
        // Alias analysis must know that it may be derived from its operand.
        let keeps_object = terms.unknown_at(time, "keeps its object", (operand, number), &[], 1);
        return Value { provenance: terms.choose(keeps_object, operand.provenance, result.provenance), ..result };
    }
    let (choice, is_undef) = (any("freeze"), world.undefs.is_constant(operand));
    // It is an instance of what it is computed from, so it makes no difference whether that is frozen instead.
    let exact = (operand.origins.count_ones() == 1 && is_undef == FALSE).then(|| {
        let number = draw(terms.constant(operand.origins.into(), 128), state.turn);
        world.undefs.instance(operand, operand.origins, Instance::Frozen { turn: state.turn, number })
    });
    let (instance, is_open) = match exact.flatten() {
        Some(instance) => (instance, instance.poison),
        None if operand.origins == 0 => (operand, terms.not(operand.is_defined(terms))),
        None => {
            let varies = terms.or(operand.undef, world.undefs.varies(operand.poison));
            (
                Value::choose(terms, varies, any("instance of frozen"), operand),
                terms.or(terms.and_not(operand.poison, varies), is_undef),
            )
        }
    };
    let is_open = terms.given(is_open, state.path);
    let result = Value::choose(terms, is_open, choice, instance.as_defined());
    observer.froze(
        state,
        Frozen {
            operand: Value { poison: if ty == ScalarType::Handle { operand.poison } else { is_open }, ..operand },
            choice,
            result,
        },
    );
    if ty == ScalarType::Handle { result } else { observer.computed(state, result, None) }
}
