//! Holds a value against what is claimed of it.

use super::addresses::is_null;
use crate::prove::interpreter::arithmetic::float::classes;
use crate::prove::interpreter::code::{Claim, Claims};
use crate::prove::interpreter::machine::{Machine, NO_OBJECT};
use crate::prove::interpreter::stop::{Flow, Stop};
use crate::prove::interpreter::value::{Lane, Open, Scalar, truncate};

/// Makes poison of each lane that breaks a claim, and then stops if poison is not allowed.
pub fn enforce(machine: &mut Machine, claims: &Claims, value: &mut [Lane]) -> Flow<()> {
    for lane in value.iter_mut().filter(|_| !claims.list.is_empty()) {
        for claim in &claims.list {
            *lane = poison_if_broken(machine, claim, claims.scalar, *lane);
        }
        for claim in &claims.list {
            check_defined(machine, claim, *lane)?;
        }
    }
    Ok(())
}

fn poison_if_broken(machine: &mut Machine, claim: &Claim, scalar: Option<Scalar>, lane: Lane) -> Lane {
    let deed = match (claim, lane) {
        (_, Lane::Poison(_) | Lane::Unknown(_)) | (Claim::Defined | Claim::Dereferenceable { .. }, _) => return lane,
        (Claim::NotNull, _) => "breaks its `nonnull`",
        (Claim::Aligned { .. }, _) => "breaks its `align`",
        (Claim::Within(_), _) => "breaks its `range`",
        (Claim::NotOfClass(_), _) => "breaks its `nofpclass`",
    };
    match holds(machine, claim, scalar, lane) {
        Some(true) => lane,
        Some(false) => machine.poison(deed),
        None if lane.is_undef() && !machine.is_source() => {
            let settled = machine.settle(lane);
            poison_if_broken(machine, claim, scalar, settled)
        }
        None => Lane::Unknown(lane.uninitialized_read()),
    }
}

/// `None` if that depends on what is open.
fn holds(machine: &mut Machine, claim: &Claim, scalar: Option<Scalar>, lane: Lane) -> Option<bool> {
    let (scalar, width) = (scalar?, scalar?.width());
    match (claim, lane) {
        (Claim::NotNull, Lane::Address(pointer)) => return is_null(machine, pointer).map(|is_null| !is_null),
        (&Claim::Aligned { alignment, offset }, Lane::Address(pointer)) => {
            // A pointer to an allocation that is gone was as aligned as it claims, or else its use is undefined anyway.
            let is_gone =
                machine.bounds(pointer.object).is_none() && machine.world.program.symbol(pointer.object).is_none();
            return machine.is_aligned(pointer.plus(offset.wrapping_neg()), alignment).or(is_gone.then_some(true));
        }
        _ => {}
    }
    let number @ Open { bits, mask, .. } = machine.as_open(lane, width)?;
    match (claim, scalar) {
        (Claim::NotNull, _) => (bits != 0 || mask == 0).then_some(bits != 0),
        (&Claim::Aligned { alignment, offset }, _) => (mask.is_multiple_of(alignment.into()))
            .then(|| bits.wrapping_sub(offset.into()).is_multiple_of(alignment.into())),
        (Claim::Within(ranges), _) => {
            let distance = |from: i128, to: i128| truncate(to.wrapping_sub(from) as u128, width);
            let covers = |&(low, high): &(i128, i128)| {
                let [least, most] = [bits, number.most()].map(|end| distance(low, end as i128));
                least <= most && most < distance(low, high)
            };
            let is_covered = ranges.iter().any(covers);
            (is_covered || mask == 0).then_some(is_covered)
        }
        (&Claim::NotOfClass(forbidden), Scalar::Float(format)) => match classes(format, number) {
            classes if classes & forbidden == 0 => Some(true),
            classes => (classes & forbidden == classes).then_some(false),
        },
        _ => None,
    }
}

fn check_defined(machine: &mut Machine, claim: &Claim, lane: Lane) -> Flow<()> {
    const DEED: &str = "breaks its `dereferenceable`";
    let deed = match claim {
        Claim::Defined => "breaks its `noundef`",
        Claim::Dereferenceable { .. } => DEED,
        _ => return Ok(()),
    };
    if !matches!(lane, Lane::Bits(_) | Lane::Address(_) | Lane::Open(Open { is_undef: false, .. })) {
        return match machine.misuse(lane, [deed; 2]) {
            Stop::Doubt(cause) => machine.doubt_if(true, cause.deed),
            undefined => Err(undefined),
        };
    }
    let &Claim::Dereferenceable { size: size @ 1.., may_be_null } = claim else { return Ok(()) };
    let pointer = match lane {
        Lane::Bits(0) if may_be_null => return Ok(()),
        Lane::Bits(0) if !machine.is_null_valid => return Err(machine.undefined(DEED)),
        Lane::Address(pointer) => Some(pointer),
        Lane::Bits(address) => machine.pointer_at(address),
        _ => None,
    };
    let Some(pointer) = pointer else { return machine.doubt_if(true, NO_OBJECT) };
    match machine.holds(pointer, size) {
        Some(false) if !(may_be_null && is_null(machine, pointer) != Some(false)) => Err(machine.undefined(DEED)),
        holds => machine.doubt_if(holds != Some(true), "may break its `dereferenceable`"),
    }
}
