//! The flags of an instruction, and what comes of an operation.

use crate::syntax::Instruction;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flags {
    pub nuw: bool,
    pub nsw: bool,
    pub exact: bool,
    pub disjoint: bool,
    pub nneg: bool,
    pub samesign: bool,
    pub inbounds: bool,
    pub nusw: bool,
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
    /// Whether the result need not be the one that IEEE 754 lays down.
    pub is_inexact: bool,
    /// What the function does with subnormal operands, and with subnormal results.
    pub denormal_operands: Denormals,
    pub denormal_results: Denormals,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Denormals {
    #[default]
    Kept,
    SignedZero,
    PositiveZero,
    Dynamic,
}

/// What an operation makes of operands that are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Computed {
    Bits(u128),
    /// A NaN that arithmetic made, whose sign and payload are open.
    Nan,
    /// With what the operation did.
    Poison(&'static str),
    Undefined(&'static str),
}

impl Flags {
    pub fn of(instruction: &Instruction) -> Flags {
        let has = |flag| instruction.has_flag(flag);
        let is_fast = |flag| has(flag) || has("fast");
        Flags {
            nuw: has("nuw"),
            nsw: has("nsw"),
            exact: has("exact"),
            disjoint: has("disjoint"),
            nneg: has("nneg"),
            samesign: has("samesign"),
            inbounds: has("inbounds"),
            nusw: has("nusw"),
            nnan: is_fast("nnan"),
            ninf: is_fast("ninf"),
            nsz: is_fast("nsz"),
            is_inexact: ["reassoc", "arcp", "contract", "afn"].into_iter().any(is_fast)
                || instruction.attachments.iter().any(|attachment| attachment.kind.text == "!fpmath"),
            ..Flags::default()
        }
    }
}
