//! Scalars as the bytes that hold them.

use smallvec::SmallVec;

use crate::prove::interpreter::value::{Cause, Lane, Loan, Object, Open, Pointer, Scalar, SiteId, ones};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Byte {
    Bits(u8),
    /// Of an integer that does not fill whole bytes, which only a load of the same width can read.
    Partial {
        bits: u8,
        width: u32,
    },
    /// `index` is its significance: 0 is the lowest of `size` bytes.
    Address {
        object: Object,
        offset: i64,
        loan: Loan,
        index: u8,
        size: u8,
    },
    Open {
        bits: u8,
        mask: u8,
        is_undef: bool,
        read: Option<SiteId>,
    },
    /// Never written since its object came to life.
    Uninitialized,
    /// What the input has at some offset. Copying it does not ask what that is.
    Given(Origin, i64),
    Poison(Option<Cause>),
    Unknown(Option<SiteId>),
}

pub type Bytes = SmallVec<[Byte; 8]>;

/// Where bytes come from that the function did not write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Entry(Object),
    /// What this call wrote.
    Write(CallId),
    /// The object that this call allocated.
    Allocation(CallId),
}

/// A call of a function that has no body here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallId {
    pub callee: Object,
    /// How many calls of that callee came before.
    pub nth: u32,
}

impl Byte {
    pub const UNDEF: Byte = Byte::Open { bits: 0, mask: u8::MAX, is_undef: true, read: None };
    pub const ANY: Byte = Byte::Open { bits: 0, mask: u8::MAX, is_undef: false, read: None };

    /// The pointer that it is a part of.
    pub fn pointer(self) -> Option<Pointer> {
        if let Byte::Address { object, offset, loan, .. } = self {
            Some(Pointer { object, offset, loan })
        } else {
            None
        }
    }
}

/// Fills as many bytes as the scalar has.
pub fn encode(lane: Lane, scalar: Scalar, is_big_endian: bool, bytes: &mut [Byte]) {
    let (width, size) = (scalar.width(), bytes.len() as u8);
    for (index, byte) in (0..).zip(bytes.iter_mut()) {
        let part = |bits: u128| (bits >> (8 * index)) as u8;
        *byte = match lane {
            Lane::Bits(bits) if width.is_multiple_of(8) => Byte::Bits(part(bits)),
            Lane::Bits(bits) => Byte::Partial { bits: part(bits), width },
            Lane::Address(Pointer { object, offset, loan }) => Byte::Address { object, offset, loan, index, size },
            Lane::Open(open) if part(open.mask) == 0 && width.is_multiple_of(8) => Byte::Bits(part(open.bits)),
            Lane::Open(Open { bits, mask, is_undef, read }) => {
                Byte::Open { bits: part(bits), mask: part(mask | !ones(width)), is_undef, read }
            }
            Lane::Poison(cause) => Byte::Poison(cause),
            Lane::Unknown(read) => Byte::Unknown(read),
        };
    }
    if is_big_endian {
        bytes.reverse();
    }
}

/// The scalar that the load at `site` reads. `number` gives the address of a pointer of which it reads only a part.
///
/// Bytes of which only some are poison are unknown. LLVM turns a small `memcpy` into an integer load and store, so it
/// does not keep to the rule that they make the whole value poison.
pub fn decode(
    bytes: &[Byte],
    scalar: Scalar,
    is_big_endian: bool,
    site: Option<SiteId>,
    mut number: impl FnMut(Pointer) -> Open,
) -> Lane {
    let in_order = |position: usize| bytes[if is_big_endian { bytes.len() - 1 - position } else { position }];
    match in_order(0) {
        Byte::Poison(cause) if bytes.iter().all(|byte| matches!(byte, Byte::Poison(_))) => return Lane::Poison(cause),
        Byte::Address { object, offset, loan, size, .. } if !matches!(scalar, Scalar::Float(_)) => {
            let is_next = |index: u8| in_order(index.into()) == Byte::Address { object, offset, loan, index, size };
            if scalar.width() == 8 * u32::from(size) && (0..size).all(is_next) {
                return Lane::Address(Pointer { object, offset, loan });
            }
        }
        _ => {}
    }
    let (mut whole, fills_bytes, mut has_fixed) = (Open::FIXED, scalar.width().is_multiple_of(8), false);
    let mut has_undef = false;
    for position in 0..bytes.len() {
        let (bits, mask, is_undef, read) = match in_order(position) {
            Byte::Bits(bits) if fills_bytes || bits == 0 => (bits, 0, false, None),
            Byte::Partial { bits, width } if width == scalar.width() => (bits, 0, false, None),
            Byte::Open { bits, mask, is_undef, read } => (bits, mask, is_undef, read),
            Byte::Uninitialized => (0, u8::MAX, true, site),
            byte @ Byte::Address { index, .. } if fills_bytes => {
                let address = byte.pointer().map_or(Open::FIXED, &mut number);
                ((address.bits >> (8 * index)) as u8, (address.mask >> (8 * index)) as u8, false, None)
            }
            Byte::Unknown(read) => return Lane::Unknown(read),
            _ => return Lane::Unknown(None),
        };
        whole.bits |= u128::from(bits) << (8 * position);
        whole.mask |= u128::from(mask) << (8 * position);
        whole.read = whole.read.or(read);
        has_fixed |= mask != 0 && !is_undef;
        has_undef |= is_undef;
    }
    // A lane is open for one reason only.
    if has_fixed && has_undef {
        return Lane::Unknown(None);
    }
    let all = ones(scalar.width());
    Open { is_undef: has_undef, ..whole }.with(whole.bits & all, whole.mask & all)
}
