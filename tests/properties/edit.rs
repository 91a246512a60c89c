//! Small random changes. Many are near misses of a rule, and some turn out to be mere noise.

use fastrand::Rng;

use crate::census::census;
use crate::generate::{NODES, PRIVATES, alike, pick};
use crate::noise::exchange_leaves;
use crate::program::{Function, Instruction, Op, Program, Type, Value};

/// Makes one change that no rule may hide.
pub fn real(rng: &mut Rng, program: &mut Program) {
    let before = census(program);
    let mut edits = std::iter::repeat_with(|| {
        let mut edited = program.clone();
        any(rng, &mut edited);
        edited
    });
    *program = edits.find(|edited| census(edited) != before).unwrap();
}

/// Makes one change.
pub fn any(rng: &mut Rng, program: &mut Program) {
    if rng.u8(..10) == 0 {
        return outside_functions(rng, program);
    }
    // The kind is chosen first, so that one that seldom applies is not crowded out.
    let edit = pick(rng, &EDITS);
    for _ in 0..100 {
        let function = rng.choice(&mut program.functions).unwrap();
        let block = rng.usize(..function.blocks.len());
        let position = rng.usize(..function.blocks[block].instructions.len());
        if edit(rng, Site { function, block, position }).is_some() {
            return;
        }
    }
    any(rng, program);
}

/// These change what a body means and leave its text alone.
pub fn outside_functions(rng: &mut Rng, program: &mut Program) {
    match rng.u8(..4) {
        0 => program.privates[rng.usize(..PRIVATES)].initial += 1,
        1 => program.nodes[rng.usize(..NODES)].content ^= 1,
        2 => program.nodes[rng.usize(..NODES)].is_distinct ^= true,
        _ => program.groups[0] = "noinline",
    }
}

struct Site<'f> {
    function: &'f mut Function,
    block: usize,
    position: usize,
}

impl Site<'_> {
    fn code(&mut self) -> &mut Vec<Instruction> {
        &mut self.function.blocks[self.block].instructions
    }

    fn instruction(&mut self) -> &mut Instruction {
        &mut self.function.blocks[self.block].instructions[self.position]
    }

    /// Whether it is no phi, landing pad or terminator.
    fn is_in_the_middle(&mut self) -> bool {
        self.position + 1 < self.code().len() && !matches!(self.instruction().op, Op::Phi | Op::LandingPad)
    }
}

/// Each gives `None` where it does not apply.
const EDITS: [fn(&mut Rng, Site) -> Option<()>; 12] = [
    change_operation,
    change_operand,
    exchange_operands,
    exchange_labels,
    regroup_anything,
    exchange_neighbours,
    cross_a_store,
    hoist_to_entry,
    toggle_flag,
    change_node,
    insert,
    remove,
];

fn change_operation(rng: &mut Rng, mut site: Site) -> Option<()> {
    let instruction = site.instruction();
    let op = alike(rng, instruction.op);
    (op != instruction.op && !instruction.has_nsw).then(|| instruction.op = op)
}

fn change_operand(rng: &mut Rng, mut site: Site) -> Option<()> {
    let (position, operand) = (site.position, rng.choice(0..site.instruction().operands.len())?);
    let wanted = site.instruction().op.operand_type(operand);
    let mut choices = match wanted {
        Type::Int => vec![Value::Constant(rng.i32(5..9))],
        Type::Bit | Type::Float | Type::Vector | Type::Exception => Vec::new(),
        Type::Pointer => (0..PRIVATES).map(Value::Private).collect(),
    };
    if site.instruction().op != Op::Switch || operand == 0 {
        let earlier = site.code()[..position].iter().filter(|earlier| earlier.op.result() == Some(wanted));
        choices.extend(earlier.map(|earlier| Value::Result(earlier.id)));
    }
    let (value, operand) = (rng.choice(choices)?, &mut site.instruction().operands[operand]);
    (*operand != value).then(|| *operand = value)
}

fn exchange_operands(_: &mut Rng, mut site: Site) -> Option<()> {
    let instruction = site.instruction();
    let first = usize::from(matches!(instruction.op, Op::Select | Op::Switch));
    (instruction.op != Op::Store && instruction.operands.len() > first + 1)
        .then(|| instruction.operands.swap(first, first + 1))
}

fn exchange_labels(_: &mut Rng, mut site: Site) -> Option<()> {
    let labels = &mut site.instruction().labels;
    (labels.len() > 1).then(|| labels.swap(0, 1))
}

/// Regroups with no regard for the operation, its flags or other users.
fn regroup_anything(rng: &mut Rng, mut site: Site) -> Option<()> {
    let (outer, code) = (site.position, site.code());
    let is_binary = |instruction: &Instruction| matches!(instruction.op, Op::Binary(_));
    let inner = code[..outer].iter().position(|inner| is_binary(inner) && code[outer].uses(inner))?;
    is_binary(&code[outer]).then(|| exchange_leaves(rng, code, inner, outer))
}

fn exchange_neighbours(_: &mut Rng, mut site: Site) -> Option<()> {
    let (at, in_the_middle, code) = (site.position, site.is_in_the_middle(), site.code());
    (in_the_middle && at + 2 < code.len() && !code[at + 1].uses(&code[at])).then(|| code.swap(at, at + 1))
}

/// Moves an instruction to just above the nearest store to a place that it uses.
fn cross_a_store(_: &mut Rng, mut site: Site) -> Option<()> {
    let (at, code) = (site.position, site.code());
    let store = code[..at].iter().rposition(|it| it.op == Op::Store && code[at].operands.contains(&it.operands[1]))?;
    (!code[store..at].iter().any(|earlier| code[at].uses(earlier))).then(|| code[store..=at].rotate_right(1))
}

fn hoist_to_entry(_: &mut Rng, mut site: Site) -> Option<()> {
    let uses_results = site.instruction().operands.iter().any(|operand| matches!(operand, Value::Result(_)));
    (site.block > 0 && site.is_in_the_middle() && !uses_results).then(|| {
        let hoisted = site.function.blocks[site.block].instructions.remove(site.position);
        site.function.blocks[0].instructions.insert(0, hoisted);
    })
}

fn toggle_flag(_: &mut Rng, mut site: Site) -> Option<()> {
    let instruction = site.instruction();
    matches!(instruction.op, Op::Binary("add" | "sub" | "mul")).then(|| instruction.has_nsw ^= true)
}

fn change_node(rng: &mut Rng, mut site: Site) -> Option<()> {
    let (old, new) = (&mut site.instruction().node, rng.bool().then(|| rng.usize(..NODES)));
    (*old != new).then(|| *old = new)
}

/// Repeats an instruction, which is the hardest insertion to notice.
fn insert(_: &mut Rng, mut site: Site) -> Option<()> {
    let id = site.function.unused_id();
    let (position, twin) = (site.position, Instruction { id, ..site.instruction().clone() });
    site.is_in_the_middle().then(|| site.code().insert(position, twin))
}

fn remove(_: &mut Rng, mut site: Site) -> Option<()> {
    let (position, id) = (site.position, site.instruction().id);
    if !site.is_in_the_middle() || site.function.use_count(id) > 0 {
        return None;
    }
    site.code().remove(position);
    Some(())
}
