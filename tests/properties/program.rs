//! A small model of LLVM IR, which is easy to generate and to rewrite.

#[derive(Clone)]
pub struct Program {
    pub functions: Vec<Function>,
    /// Private variables of type `i32`.
    pub privates: Vec<Private>,
    pub nodes: Vec<Node>,
    /// The one attribute in each attribute group.
    pub groups: Vec<&'static str>,
    /// Of an internal variable of type `i32`.
    pub internal_name: &'static str,
    pub style: Style,
}

/// What the printed module shows, though it has no bearing on the program.
#[derive(Clone, Default)]
pub struct Style {
    pub has_debug_info: bool,
    pub compiler_version: u8,
    pub first_node_number: usize,
    pub reverses_symbols: bool,
}

#[derive(Clone)]
pub struct Private {
    pub suffix: usize,
    pub initial: i32,
}

#[derive(Clone)]
pub struct Node {
    pub is_distinct: bool,
    pub content: i32,
}

/// Takes two `i32` and returns one.
#[derive(Clone)]
pub struct Function {
    pub blocks: Vec<Block>,
    /// Whether values and blocks are numbered in the order in which they are printed, or named.
    pub is_numbered: bool,
}

/// Blocks and instructions draw their ids from one series.
#[derive(Clone)]
pub struct Block {
    pub id: usize,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone)]
pub struct Instruction {
    pub id: usize,
    pub op: Op,
    pub operands: Vec<Value>,
    /// In a phi or a switch, one for each operand. The default goes with the switch's condition.
    pub labels: Vec<usize>,
    pub has_nsw: bool,
    pub node: Option<usize>,
    pub group: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Binary(&'static str),
    /// By a constant that is not zero.
    Divide(&'static str),
    Compare(&'static str),
    Intrinsic(&'static str),
    /// On floats or vectors.
    Arithmetic(&'static str, Type),
    FloatCompare(&'static str),
    /// From `i32` to a float or a vector.
    Widen(Type),
    /// And back.
    Narrow(Type),
    /// An `xor` with `true`.
    Not,
    Select,
    /// Of a place in an array of the outside world.
    Address {
        element_bytes: usize,
        index: usize,
    },
    Alloca,
    Load,
    VolatileLoad,
    Store,
    /// Calls the outside world, whose answer depends on all that it has been told.
    Observe,
    /// Asks the outside world whether to go round a loop again. In the end it says no.
    Again,
    Call(usize),
    /// Reports a failed assertion, which the outside world ignores.
    Assert {
        line: usize,
    },
    LifetimeStart,
    /// Like `Observe`. It never unwinds.
    Invoke,
    LandingPad,
    Phi,
    Jump,
    Branch,
    Switch,
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Constant(i32),
    Argument(usize),
    Result(usize),
    Private(usize),
    /// A variable of the outside world.
    Shared,
    Internal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Int,
    Bit,
    Pointer,
    Float,
    Vector,
    Exception,
}

/// How far the rule `instruction-order` lets an instruction move.
#[derive(Clone, Copy, PartialEq)]
pub enum Mobility {
    Free,
    Pinned,
    Ordered,
}

pub const ASSOCIATIVE: [&str; 5] = ["add", "mul", "and", "or", "xor"];
/// Each predicate, with the one that means the same once the operands are exchanged.
pub const MIRRORS: [[&str; 2]; 6] =
    [["eq", "eq"], ["ne", "ne"], ["slt", "sgt"], ["sle", "sge"], ["ult", "ugt"], ["ule", "uge"]];
pub const FLOAT_MIRRORS: [[&str; 2]; 4] = [["oeq", "oeq"], ["une", "une"], ["olt", "ogt"], ["uge", "ule"]];
/// Each predicate, with its inverse.
const INVERSES: [[&str; 2]; 5] = [["eq", "ne"], ["slt", "sge"], ["sgt", "sle"], ["ult", "uge"], ["ugt", "ule"]];
const FLOAT_INVERSES: [[&str; 2]; 3] = [["oeq", "une"], ["olt", "uge"], ["ogt", "ule"]];

fn counterpart(pairs: &[[&'static str; 2]], predicate: &str) -> Option<&'static str> {
    let &[one, other] = pairs.iter().find(|pair| pair.contains(&predicate))?;
    Some(if predicate == one { other } else { one })
}

impl Op {
    pub fn result(self) -> Option<Type> {
        match self {
            Op::Store | Op::Jump | Op::Branch | Op::Switch | Op::Return => None,
            Op::Assert { .. } | Op::LifetimeStart => None,
            Op::Compare(_) | Op::FloatCompare(_) | Op::Not | Op::Again => Some(Type::Bit),
            Op::Alloca | Op::Address { .. } => Some(Type::Pointer),
            Op::Arithmetic(_, result) | Op::Widen(result) => Some(result),
            Op::LandingPad => Some(Type::Exception),
            _ => Some(Type::Int),
        }
    }

    pub fn operand_type(self, position: usize) -> Type {
        match (self, position) {
            (Op::Select | Op::Branch | Op::Not, 0) => Type::Bit,
            (Op::Load | Op::VolatileLoad | Op::LifetimeStart, 0) | (Op::Store, 1) => Type::Pointer,
            (Op::Arithmetic(_, operand) | Op::Narrow(operand), _) => operand,
            (Op::FloatCompare(_), _) => Type::Float,
            _ => Type::Int,
        }
    }

    pub fn mobility(self) -> Mobility {
        match self {
            Op::Binary(_) | Op::Compare(_) | Op::Intrinsic(_) | Op::Select | Op::Phi => Mobility::Free,
            Op::Arithmetic(..) | Op::FloatCompare(_) | Op::Widen(_) | Op::Narrow(_) => Mobility::Free,
            Op::Not | Op::Address { .. } => Mobility::Free,
            Op::Divide(_) | Op::Alloca | Op::Load => Mobility::Pinned,
            _ => Mobility::Ordered,
        }
    }

    /// The operation that gives the same result from exchanged operands.
    pub fn mirrored(self) -> Option<Op> {
        match self {
            Op::Binary(name) if ASSOCIATIVE.contains(&name) => Some(self),
            Op::Intrinsic("smax" | "umin") => Some(self),
            Op::Arithmetic("add" | "fadd" | "fmul", _) => Some(self),
            Op::Compare(predicate) => counterpart(&MIRRORS, predicate).map(Op::Compare),
            Op::FloatCompare(predicate) => counterpart(&FLOAT_MIRRORS, predicate).map(Op::FloatCompare),
            _ => None,
        }
    }

    /// The comparison that gives the opposite result.
    pub fn inverted(self) -> Option<Op> {
        match self {
            Op::Compare(predicate) => counterpart(&INVERSES, predicate).map(Op::Compare),
            Op::FloatCompare(predicate) => counterpart(&FLOAT_INVERSES, predicate).map(Op::FloatCompare),
            _ => None,
        }
    }
}

impl Instruction {
    pub fn new(id: usize, op: Op, operands: Vec<Value>) -> Instruction {
        Instruction { id, op, operands, labels: Vec::new(), has_nsw: false, node: None, group: None }
    }

    pub fn uses(&self, other: &Instruction) -> bool {
        self.operands.contains(&Value::Result(other.id))
    }
}

impl Function {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    /// One that no block or instruction has, nor any above it.
    pub fn unused_id(&self) -> usize {
        let blocks = self.blocks.iter().map(|block| block.id);
        1 + self.instructions().map(|instruction| instruction.id).chain(blocks).max().unwrap()
    }

    pub fn use_count(&self, id: usize) -> usize {
        self.instructions().flat_map(|user| &user.operands).filter(|&&operand| operand == Value::Result(id)).count()
    }
}
