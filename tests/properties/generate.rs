//! Random programs in valid SSA that always end: control flow first, then operands from the
//! definitions that dominate. Constants are few, so that many instructions look alike.

use fastrand::Rng;

use crate::program::{
    ASSOCIATIVE, Block, FLOAT_MIRRORS, Function, Instruction, MIRRORS, Node, Op, Private, Program, Style, Type, Value,
};

pub const PRIVATES: usize = 3;
pub const NODES: usize = 3;
const GROUPS: [&str; 2] = ["nounwind", "cold"];

/// A function has up to `size` blocks.
pub fn program(rng: &mut Rng, functions: usize, size: usize) -> Program {
    Program {
        functions: (0..functions).map(|index| function(rng, index, size)).collect(),
        privates: (0..PRIVATES).map(|suffix| Private { suffix, initial: rng.i32(0..3) }).collect(),
        nodes: (0..NODES).map(|_| Node { is_distinct: rng.bool(), content: rng.i32(0..2) }).collect(),
        groups: GROUPS.to_vec(),
        internal_name: "counter",
        style: Style { has_debug_info: rng.u8(..4) == 0, ..Style::default() },
    }
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// An operation that can take the place of `op`.
pub fn alike(rng: &mut Rng, op: Op) -> Op {
    match op {
        Op::Binary(_) if rng.u8(..3) == 0 => Op::Binary("sub"),
        Op::Binary(_) => Op::Binary(pick(rng, &ASSOCIATIVE)),
        Op::Divide(_) => Op::Divide(pick(rng, &["udiv", "srem"])),
        Op::Compare(_) => Op::Compare(pick(rng, MIRRORS.as_flattened())),
        Op::Intrinsic(_) => Op::Intrinsic(pick(rng, &["smax", "umin", "usub.sat"])),
        Op::Arithmetic(_, Type::Float) => Op::Arithmetic(pick(rng, &["fadd", "fmul", "fsub"]), Type::Float),
        Op::Arithmetic(_, lanes) => Op::Arithmetic(pick(rng, &["add", "sub"]), lanes),
        Op::FloatCompare(_) => Op::FloatCompare(pick(rng, FLOAT_MIRRORS.as_flattened())),
        Op::Address { .. } => Op::Address { element_bytes: pick(rng, &[4, 8]), index: rng.usize(..3) },
        Op::Load | Op::VolatileLoad => pick(rng, &[Op::Load, Op::Load, Op::Load, Op::VolatileLoad]),
        Op::Call(callee) => Op::Call(rng.usize(..=callee)),
        _ => op,
    }
}

/// The successors of each block. Forward edges reach every block. A backward edge can enter a loop
/// anywhere, which makes some loops irreducible.
fn control_flow(rng: &mut Rng, blocks: usize) -> Vec<Vec<usize>> {
    let mut successors = vec![Vec::new(); blocks];
    for block in 1..blocks {
        successors[rng.usize(block.saturating_sub(2)..block)].push(block);
    }
    for (block, targets) in successors[..blocks - 1].iter_mut().enumerate() {
        targets.extend((0..pick(rng, &[0, 0, 1, 1, 2])).map(|_| rng.usize(block + 1..blocks)));
        if block > 0 && targets.len() == 1 && rng.u8(..4) > 0 {
            targets.insert(0, rng.usize(1..=block));
        }
    }
    successors
}

/// Whether every path from the entry to `block` passes through `other`.
fn is_dominated(successors: &[Vec<usize>], block: usize, other: usize) -> bool {
    let (mut reached, mut pending) = (vec![false; successors.len()], vec![0]);
    while let Some(next) = pending.pop() {
        if next != other && !std::mem::replace(&mut reached[next], true) {
            pending.extend(&successors[next]);
        }
    }
    !reached[block]
}

fn function(rng: &mut Rng, index: usize, size: usize) -> Function {
    let count = rng.usize(1..=size);
    let successors = control_flow(rng, count);
    let mut builder = Builder { rng, callees: index, next_id: count, code: Vec::new(), visible: Vec::new() };
    let (mut blocks, mut visible_at_end) = (Vec::<Block>::new(), Vec::new());
    for (id, targets) in successors.iter().enumerate() {
        let nearest_dominator = (0..id).rfind(|&other| is_dominated(&successors, id, other));
        builder.visible = nearest_dominator.map_or_else(parameters, |dominator| Vec::clone(&visible_at_end[dominator]));
        blocks.push(builder.block(id, targets));
        visible_at_end.push(std::mem::take(&mut builder.visible));
    }
    for block in &mut blocks {
        for phi in block.instructions.iter_mut().filter(|instruction| instruction.op == Op::Phi) {
            for (from, targets) in successors.iter().enumerate() {
                builder.visible.clone_from(&visible_at_end[from]);
                let (value, edges) = (builder.value(Type::Int), targets.iter().filter(|&&to| to == block.id).count());
                phi.operands.extend(std::iter::repeat_n(value, edges));
                phi.labels.extend(std::iter::repeat_n(from, edges));
            }
        }
    }
    for index in 0..count {
        if blocks[index].instructions.last().unwrap().op == Op::Invoke {
            let pad = builder.landing_pad();
            blocks[index].instructions.last_mut().unwrap().labels.push(pad.id);
            blocks.push(pad);
        }
    }
    Function { blocks, is_numbered: rng.bool() }
}

fn parameters() -> Vec<(Value, Type)> {
    let pointers = (0..PRIVATES)
        .map(Value::Private)
        .chain([Value::Shared, Value::Internal])
        .map(|pointer| (pointer, Type::Pointer));
    pointers.chain((0..2).map(|index| (Value::Argument(index), Type::Int))).collect()
}

struct Builder<'r> {
    rng: &'r mut Rng,
    /// It may call the functions below this index.
    callees: usize,
    next_id: usize,
    code: Vec<Instruction>,
    visible: Vec<(Value, Type)>,
}

impl Builder<'_> {
    fn block(&mut self, id: usize, targets: &[usize]) -> Block {
        for _ in 0..self.rng.usize(..3) {
            if id == 0 {
                let slot = self.push(Op::Alloca, Vec::new());
                let initial = self.value(Type::Int);
                self.push(Op::Store, vec![initial, slot]);
            } else {
                self.push(Op::Phi, Vec::new());
            }
        }
        (0..self.rng.usize(..7)).for_each(|_| self.statement());
        self.observe_unused_values();
        self.terminator(id, targets);
        Block { id, instructions: std::mem::take(&mut self.code) }
    }

    fn landing_pad(&mut self) -> Block {
        let id = self.next_id;
        self.next_id += 1;
        self.push(Op::LandingPad, Vec::new());
        self.push(Op::Return, vec![Value::Constant(0)]);
        Block { id, instructions: std::mem::take(&mut self.code) }
    }

    fn statement(&mut self) {
        match self.rng.u8(..20) {
            0..3 => self.operation(Op::Binary(""), 2),
            3..5 => self.tree(),
            5 => self.operation(Op::Intrinsic(""), 2),
            6 => self.operation(Op::Select, 3),
            7..10 => self.operation(Op::Load, 1),
            10..12 => self.operation(Op::Store, 2),
            12 => {
                let operands = vec![self.value(Type::Int), Value::Constant(self.rng.i32(2..5))];
                let op = alike(self.rng, Op::Divide(""));
                self.push(op, operands)
            }
            13 if self.callees > 0 => self.operation(Op::Call(self.callees - 1), 2),
            14..16 => {
                let wide = pick(self.rng, &[Type::Float, Type::Vector]);
                let result = self.operation(Op::Arithmetic("", wide), 2);
                self.push(Op::Narrow(wide), vec![result])
            }
            16 => self.operation(Op::Address { element_bytes: 0, index: 0 }, 0),
            17 if self.rng.bool() => self.push(Op::Assert { line: self.next_id }, Vec::new()),
            _ => self.operation(Op::Observe, 1),
        };
    }

    /// Most values get an effect, so that a wrong one shows when the program runs.
    fn observe_unused_values(&mut self) {
        let is_unused = |it: &&Instruction| it.op != Op::Observe && !self.code.iter().any(|user| user.uses(it));
        let numbers = self.code.iter().filter(|instruction| instruction.op.result() == Some(Type::Int));
        let unused: Vec<usize> = numbers.filter(is_unused).map(|instruction| instruction.id).collect();
        for id in unused {
            if self.rng.u8(..3) > 0 {
                self.push(Op::Observe, vec![Value::Result(id)]);
            }
        }
    }

    /// A tree of one operation, whose inner nodes nothing else uses.
    fn tree(&mut self) -> Value {
        let (op, mut root) = (alike(self.rng, Op::Binary("")), self.value(Type::Int));
        let leaves: Vec<Value> = (0..self.rng.usize(2..5)).map(|_| self.value(Type::Int)).collect();
        let visible = self.visible.len();
        for leaf in leaves {
            self.visible.truncate(visible);
            root = self.push(op, vec![root, leaf]);
        }
        root
    }

    fn terminator(&mut self, block: usize, targets: &[usize]) {
        match *targets {
            [] => self.operation(Op::Return, 1),
            [_] if self.rng.u8(..4) == 0 => self.operation(Op::Invoke, 1),
            [_] => self.push(Op::Jump, Vec::new()),
            [back, _] if back <= block => {
                let again = self.push(Op::Again, Vec::new());
                self.push(Op::Branch, vec![again])
            }
            [_, _] => self.operation(Op::Branch, 1),
            _ => {
                let operands = vec![self.value(Type::Int), Value::Constant(targets.len() as i32)];
                let selector = self.push(Op::Divide("urem"), operands);
                let cases = (1..targets.len() as i32).map(Value::Constant);
                self.push(Op::Switch, [selector].into_iter().chain(cases).collect())
            }
        };
        self.code.last_mut().unwrap().labels = targets.to_vec();
    }

    fn operation(&mut self, kind: Op, operands: usize) -> Value {
        let op = alike(self.rng, kind);
        let operands = (0..operands).map(|position| self.value(op.operand_type(position))).collect();
        self.push(op, operands)
    }

    fn value(&mut self, wanted: Type) -> Value {
        let fitting = self.visible.iter().rev().filter(|(_, actual)| *actual == wanted);
        let latest_first: Vec<Value> = fitting.map(|&(value, _)| value).collect();
        match (wanted, self.rng.u8(..6)) {
            (Type::Bit, 0) => self.operation(Op::FloatCompare(""), 2),
            (Type::Float | Type::Vector, choice) if choice < 3 || latest_first.len() < 2 => {
                self.operation(Op::Widen(wanted), 1)
            }
            (Type::Bit, _) => self.operation(Op::Compare(""), 2),
            (Type::Int, 0) => Value::Constant(self.rng.i32(0..4)),
            // Recent values are favoured, so that little of the code is dead.
            (_, 1..4) => pick(self.rng, &latest_first[..2]),
            _ => pick(self.rng, &latest_first),
        }
    }

    fn push(&mut self, op: Op, operands: Vec<Value>) -> Value {
        let mut instruction = Instruction::new(self.next_id, op, operands);
        instruction.has_nsw = matches!(op, Op::Binary("add" | "sub" | "mul")) && self.rng.u8(..6) == 0;
        instruction.node = (self.rng.u8(..8) == 0).then(|| self.rng.usize(..NODES));
        instruction.group = (op == Op::Observe && self.rng.bool()).then(|| self.rng.usize(..GROUPS.len()));
        let result = Value::Result(instruction.id);
        // The result of an `invoke` does not reach every block that its own dominates.
        if op != Op::Invoke {
            self.visible.extend(op.result().map(|kind| (result, kind)));
        }
        self.code.push(instruction);
        self.next_id += 1;
        result
    }
}
