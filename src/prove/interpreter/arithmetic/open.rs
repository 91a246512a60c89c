//! Arithmetic on integers with open bits. A result covers every value that the operands can give.

use std::cmp::Ordering;

use smallvec::{SmallVec, smallvec};

use super::flags::{Computed, Flags};
use super::integer::{IntegerOp, Ring, Sign, evaluate};
use crate::prove::interpreter::value::{Lane, Open, ones, truncate};

/// With no more open bits than this among the operands, every value of them is tried.
const FEW_BITS: u32 = 4;

/// A division must be known not to be undefined.
pub fn evaluate_open(op: IntegerOp, flags: &Flags, width: u32, to: u32, operands: [Open; 3]) -> Lane {
    let [a, b, c] = operands;
    let reason = a.and(b).and(c);
    let is_exhaustive = operands.iter().map(|operand| operand.mask.count_ones()).sum::<u32>() <= FEW_BITS;
    let samples = operands.map(|operand| if is_exhaustive { all_values(operand) } else { extremes(operand, width) });
    // Each flag but the `exact` of a division is broken at an extreme, if anywhere.
    let (mut common, mut seen) = (u128::MAX, 0);
    for &x in &samples[0] {
        for &y in &samples[1] {
            for &z in &samples[2] {
                let Computed::Bits(bits) = evaluate(op, flags, width, to, [x, y, z]) else {
                    return Lane::Unknown(reason.read);
                };
                (common, seen) = (common & bits, seen | bits);
            }
        }
    }
    let moved = |amounts: [u128; 2]| {
        let of = |first, second| match evaluate(op, &Flags::default(), width, to, [first, second, amounts[1]]) {
            Computed::Bits(bits) => bits,
            _ => ones(to),
        };
        (of(a.bits, b.bits), of(a.mask, amounts[0]))
    };
    let (bits, mask) = match op {
        _ if is_exhaustive => (common, common ^ seen),
        IntegerOp::Divide(_) if flags.exact => return Lane::Unknown(reason.read),
        IntegerOp::Compare(predicate) if predicate.is_equality() => {
            let may_be_equal = (a.bits ^ b.bits) & !(a.mask | b.mask) == 0;
            (predicate.holds(Ordering::Less).into(), may_be_equal.into())
        }
        IntegerOp::And | IntegerOp::Nand | IntegerOp::Or | IntegerOp::Compare(_) => (common, common ^ seen),
        IntegerOp::Xor => (a.bits ^ b.bits, a.mask | b.mask),
        // A carry is open where it differs between the least and the greatest result.
        IntegerOp::Wrapping(Ring::Add) => {
            let (least, most) = (a.bits.wrapping_add(b.bits), a.most().wrapping_add(b.most()));
            (least, (least ^ most) | a.mask | b.mask)
        }
        IntegerOp::Wrapping(Ring::Subtract) => {
            let (least, most) = (a.bits.wrapping_sub(b.most()), a.most().wrapping_sub(b.bits));
            (least, (least ^ most) | a.mask | b.mask)
        }
        IntegerOp::Wrapping(Ring::Multiply) => {
            let first_open = |x: Open, y: Open| x.mask.trailing_zeros() + y.most().trailing_zeros();
            let possible = a.most().checked_mul(b.most()).map_or(u128::MAX, up_to);
            (a.bits.wrapping_mul(b.bits), u128::MAX.unbounded_shl(first_open(a, b).min(first_open(b, a))) & possible)
        }
        IntegerOp::Divide(Sign::Unsigned) | IntegerOp::Least(Sign::Unsigned) | IntegerOp::Greatest(Sign::Unsigned) => {
            (0, up_to(seen))
        }
        IntegerOp::Remainder(Sign::Unsigned) => (0, up_to(a.most().min(b.most() - 1))),
        IntegerOp::CountOnes | IntegerOp::LeadingZeros | IntegerOp::TrailingZeros => (0, up_to(width.into())),
        // These only move bits about.
        IntegerOp::ShiftLeft | IntegerOp::ShiftRight(_) if b.mask == 0 => moved([b.bits, 0]),
        IntegerOp::FunnelLeft | IntegerOp::FunnelRight if c.mask == 0 => moved([b.mask, c.bits]),
        IntegerOp::Resize(_) | IntegerOp::SwapBytes | IntegerOp::ReverseBits => moved([0, 0]),
        _ => (0, u128::MAX),
    };
    reason.with(truncate(bits, to), truncate(mask, to))
}

/// Whether the operation can give every value that [`evaluate_open`] covers, if its operands can have all of theirs.
pub fn is_tight(op: IntegerOp, width: u32, [a, b, _]: [Open; 3]) -> bool {
    match op {
        IntegerOp::And | IntegerOp::Or | IntegerOp::Xor | IntegerOp::Compare(_) => true,
        IntegerOp::Resize(Sign::Unsigned) | IntegerOp::SwapBytes | IntegerOp::ReverseBits => true,
        IntegerOp::ShiftLeft | IntegerOp::ShiftRight(Sign::Unsigned) => b.mask == 0,
        IntegerOp::Wrapping(Ring::Add | Ring::Subtract) => a.mask == ones(width) || b.mask == ones(width),
        _ => false,
    }
}

/// The bits that a number up to `most` can have.
fn up_to(most: u128) -> u128 {
    u128::MAX.unbounded_shr(most.leading_zeros())
}

/// Its least and its greatest value, signed and unsigned.
pub fn extremes(open: Open, width: u32) -> SmallVec<[u128; 4]> {
    match (open.mask, open.mask & 1 << (width - 1)) {
        (0, _) => smallvec![open.bits],
        (_, 0) => smallvec![open.bits, open.most()],
        (_, sign) => smallvec![open.bits, open.most(), open.bits | sign, open.most() & !sign],
    }
}

fn all_values(open: Open) -> SmallVec<[u128; 4]> {
    let subsets = std::iter::successors(Some(open.mask), |&subset| Some(subset.checked_sub(1)? & open.mask));
    subsets.map(|subset| open.bits | subset).collect()
}
