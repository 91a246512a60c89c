//! The kinds of instruction that some rule or heuristic tells apart.

use super::is_cast;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Argument,
    Label,
    /// `add`, `mul`, `and`, `or`, `xor`, `fadd` and `fmul`.
    Commutative,
    /// `sub`, `fsub` and the shifts.
    Binary,
    /// Divisions and remainders.
    Division,
    /// `icmp` and `fcmp`.
    Compare,
    /// Casts, `fneg`, `select`, `getelementptr`, `freeze`, and vector and aggregate operations.
    Pure,
    Phi,
    Alloca,
    Load,
    /// `call`, `invoke` and `callbr`.
    Call,
    Switch,
    /// An instruction that must come first in its block, phis aside.
    Pad,
    DebugRecord,
    /// Everything else, including instructions that a later LLVM adds.
    Other,
}

impl Opcode {
    /// The opcode of an instruction, given its text after the `%name = `.
    pub fn of(instruction: &str) -> Opcode {
        match Opcode::keyword(instruction) {
            "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => Opcode::Commutative,
            "sub" | "fsub" | "shl" | "lshr" | "ashr" => Opcode::Binary,
            "udiv" | "sdiv" | "fdiv" | "urem" | "srem" | "frem" => Opcode::Division,
            "icmp" | "fcmp" => Opcode::Compare,
            "getelementptr" | "select" | "freeze" | "fneg" => Opcode::Pure,
            "extractelement" | "insertelement" | "shufflevector" | "extractvalue" | "insertvalue" => Opcode::Pure,
            "phi" => Opcode::Phi,
            "alloca" => Opcode::Alloca,
            "load" => Opcode::Load,
            "call" | "invoke" | "callbr" => Opcode::Call,
            "switch" => Opcode::Switch,
            "landingpad" | "catchpad" | "cleanuppad" | "catchswitch" => Opcode::Pad,
            keyword if is_cast(keyword) => Opcode::Pure,
            keyword if keyword.starts_with('#') => Opcode::DebugRecord,
            _ => Opcode::Other,
        }
    }

    /// The word that names an instruction: `call` for `tail call i32 @f()`.
    pub fn keyword(instruction: &str) -> &str {
        let length = instruction.bytes().take_while(|byte| !matches!(byte, b' ' | b'(' | b',')).count();
        match &instruction[..length] {
            "tail" | "musttail" | "notail" => "call",
            keyword => keyword,
        }
    }

    pub fn is_instruction(self) -> bool {
        !matches!(self, Opcode::Argument | Opcode::Label)
    }
}
