//! Scalars as the bytes that hold them.

use smallvec::SmallVec;

use super::input::Origin;
use super::integer::{signed, truncate};
use super::program::Program;
use super::run::CauseId;
use super::value::{Lane, Pointer, Scalar};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Byte {
    Bits(u8),
    /// Of an integer that does not fill whole bytes, which only a load of the same width can read.
    Partial {
        bits: u8,
        width: u32,
    },
    /// With its significance: 0 is the lowest byte.
    Pointer(Pointer, u8),
    /// What the input has at some offset. Copying it does not ask what that is.
    Given(Origin, i64),
    Poison(Option<CauseId>),
    Unknown,
}

pub type Bytes = SmallVec<[Byte; 8]>;

impl Program<'_> {
    pub fn size_of(&self, scalar: Scalar) -> usize {
        scalar.width(self.pointer_width).div_ceil(8) as usize
    }

    pub(super) fn encode(&self, lane: Lane, scalar: Scalar) -> Bytes {
        let width = scalar.width(self.pointer_width);
        let byte = |index: u32| match lane {
            Lane::Bits(bits) if !width.is_multiple_of(8) => Byte::Partial { bits: (bits >> (8 * index)) as u8, width },
            Lane::Bits(bits) => Byte::Bits((bits >> (8 * index)) as u8),
            Lane::Pointer(pointer) => Byte::Pointer(pointer, index as u8),
            Lane::Poison(cause) => Byte::Poison(cause),
            Lane::Nan | Lane::Unknown => Byte::Unknown,
        };
        let mut bytes: Bytes = (0..width.div_ceil(8)).map(byte).collect();
        if self.is_big_endian {
            bytes.reverse();
        }
        bytes
    }

    /// Bytes of which only some are poison are unknown. LLVM turns a small `memcpy` into an integer load and store, so
    /// it does not keep to the rule that they make the whole value poison.
    pub fn decode(&self, bytes: &[Byte], scalar: Scalar) -> Lane {
        let mut bytes = Bytes::from_slice(bytes);
        if self.is_big_endian {
            bytes.reverse();
        }
        match bytes[0] {
            Byte::Poison(cause) if bytes.iter().all(|byte| matches!(byte, Byte::Poison(_))) => Lane::Poison(cause),
            Byte::Pointer(pointer, 0) if scalar == Scalar::Pointer && is_whole(pointer, &bytes) => {
                Lane::Pointer(pointer)
            }
            _ => match self.number(&bytes, scalar.width(self.pointer_width)) {
                Some(address) if scalar == Scalar::Pointer => Lane::Pointer(self.pointer_at(address)),
                Some(bits) => Lane::Bits(bits),
                None => Lane::Unknown,
            },
        }
    }

    /// A pointer without provenance.
    pub(super) fn pointer_at(&self, address: u128) -> Pointer {
        Pointer { offset: signed(address, self.pointer_width) as i64, ..Pointer::NULL }
    }

    /// From the lowest byte up.
    fn number(&self, bytes: &[Byte], wanted_width: u32) -> Option<u128> {
        let (mut number, is_whole) = (0, wanted_width.is_multiple_of(8));
        for (position, &byte) in (0..).zip(bytes) {
            let bits = match byte {
                Byte::Bits(bits) if is_whole => bits,
                Byte::Partial { bits, width } if width == wanted_width => bits,
                Byte::Pointer(pointer, index) if is_whole => (self.address(pointer)? >> (8 * index)) as u8,
                _ => return None,
            };
            number |= u128::from(bits) << (8 * position);
        }
        Some(truncate(number, wanted_width))
    }
}

fn is_whole(pointer: Pointer, bytes: &[Byte]) -> bool {
    (0..).zip(bytes).all(|(index, &byte)| byte == Byte::Pointer(pointer, index))
}
