//! Rewrites that only the rules of `--loose` see through, and `lifetimes`.

use fastrand::Rng;
use irdiff::Rule;

use crate::noise;
use crate::program::{Block, Function, Instruction, Mobility, Op, Program, Type, Value};

type Rewrite = fn(&mut Rng, &mut Function);

const REWRITES: [(Rule, Rewrite); 9] = [
    (Rule::BranchSense, invert_comparisons),
    (Rule::BranchSense, negate_conditions),
    (Rule::Addresses, respell_addresses),
    (Rule::SourceLocations, move_lines),
    (Rule::Lifetimes, start_lifetimes),
    (Rule::Placement, repeat_before_users),
    (Rule::Placement, hoist_to_entry),
    (Rule::EmptyBlocks, split_blocks),
    (Rule::EmptyBlocks, split_edges),
];

pub fn rules() -> Vec<Rule> {
    let mut rules: Vec<Rule> = REWRITES.iter().map(|&(rule, _)| rule).chain([Rule::Renames]).collect();
    rules.dedup();
    rules
}

/// The rewrites of these rules, amid changes of order.
pub fn everywhere(rng: &mut Rng, program: &mut Program, rules: &[Rule]) {
    for function in &mut program.functions {
        for (_, rewrite) in REWRITES.iter().filter(|(rule, _)| rules.contains(rule)) {
            rewrite(rng, function);
        }
        noise::reorder(rng, function);
    }
    if rules.contains(&Rule::Renames) {
        program.internal_name = "tally";
    }
}

fn exchange_arms(chooser: &mut Instruction) {
    match chooser.op {
        Op::Select => chooser.operands.swap(1, 2),
        _ => chooser.labels.swap(0, 1),
    }
}

/// Only branches and selects use a comparison.
fn invert_comparisons(rng: &mut Rng, function: &mut Function) {
    let mut inverted = Vec::new();
    for comparison in function.instructions_mut() {
        if let Some(inverse) = comparison.op.inverted().filter(|_| rng.bool()) {
            comparison.op = inverse;
            inverted.push(Value::Result(comparison.id));
            // As InstCombine does. The constants are small.
            if let (Op::Compare(predicate @ ("sle" | "ule")), Value::Constant(bound)) =
                (inverse, comparison.operands[1])
                && !matches!(comparison.operands[0], Value::Constant(_))
            {
                comparison.op = Op::Compare(if predicate == "sle" { "slt" } else { "ult" });
                comparison.operands[1] = Value::Constant(bound + 1);
            }
        }
    }
    let is_user = |user: &&mut Instruction| user.operands.first().is_some_and(|condition| inverted.contains(condition));
    function.instructions_mut().filter(is_user).for_each(exchange_arms);
}

/// Lets `make` put a new instruction, with the given id, before each one that is no phi, and change that one.
fn insert_before(function: &mut Function, mut make: impl FnMut(usize, &mut Instruction) -> Option<Instruction>) {
    let mut id = function.unused_id();
    for block in &mut function.blocks {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if instruction.op != Op::Phi
                && let Some(new) = make(id, &mut instruction)
            {
                block.instructions.push(new);
                id += 1;
            }
            block.instructions.push(instruction);
        }
    }
}

fn negate_conditions(rng: &mut Rng, function: &mut Function) {
    insert_before(function, |id, chooser| {
        if !matches!(chooser.op, Op::Select | Op::Branch) || rng.u8(..3) > 0 {
            return None;
        }
        exchange_arms(chooser);
        let condition = std::mem::replace(&mut chooser.operands[0], Value::Result(id));
        Some(Instruction::new(id, Op::Not, vec![condition]))
    });
}

fn respell_addresses(rng: &mut Rng, function: &mut Function) {
    for instruction in function.instructions_mut() {
        if let Op::Address { element_bytes, index } = instruction.op {
            let smaller = 1 << rng.u8(..3);
            instruction.op = Op::Address { element_bytes: smaller, index: index * element_bytes / smaller };
        }
    }
}

fn move_lines(rng: &mut Rng, function: &mut Function) {
    for instruction in function.instructions_mut() {
        if let Op::Assert { line } = &mut instruction.op {
            *line += rng.usize(..3);
        }
    }
}

/// Before the store that initializes a variable.
fn start_lifetimes(rng: &mut Rng, function: &mut Function) {
    let mut new_variable = None;
    insert_before(function, |id, instruction| {
        let variable = new_variable.take();
        if instruction.op == Op::Alloca && rng.bool() {
            new_variable = Some(Value::Result(instruction.id));
        }
        Some(Instruction::new(id, Op::LifetimeStart, vec![variable?]))
    });
}

fn can_float(instruction: &Instruction) -> bool {
    instruction.op.mobility() == Mobility::Free && instruction.op != Op::Phi
}

/// The original stays, even if that leaves it unused.
fn repeat_before_users(rng: &mut Rng, function: &mut Function) {
    let originals: Vec<Instruction> = function.instructions().filter(|it| can_float(it)).cloned().collect();
    insert_before(function, |id, user| {
        let operand = rng.choice(&mut user.operands).filter(|_| rng.u8(..3) == 0)?;
        let original = originals.iter().find(|original| *operand == Value::Result(original.id))?;
        *operand = Value::Result(id);
        Some(Instruction { id, ..original.clone() })
    });
}

fn hoist_to_entry(rng: &mut Rng, function: &mut Function) {
    let mut is_hoisted = |instruction: &mut Instruction| {
        let uses_results = instruction.operands.iter().any(|operand| matches!(operand, Value::Result(_)));
        can_float(instruction) && !uses_results && rng.bool()
    };
    let mut hoisted = Vec::new();
    for block in &mut function.blocks[1..] {
        hoisted.extend(block.instructions.extract_if(.., &mut is_hoisted));
    }
    function.blocks[0].instructions.splice(..0, hoisted);
}

/// Makes the phis of a block name another predecessor, for this many edges.
fn redirect_phis(function: &mut Function, block: usize, old: usize, new: usize, edges: usize) {
    let block = function.blocks.iter_mut().find(|candidate| candidate.id == block).unwrap();
    for phi in block.instructions.iter_mut().filter(|instruction| instruction.op == Op::Phi) {
        phi.labels.iter_mut().filter(|label| **label == old).take(edges).for_each(|label| *label = new);
    }
}

fn jump(id: usize, target: usize) -> Instruction {
    Instruction { labels: vec![target], ..Instruction::new(id, Op::Jump, Vec::new()) }
}

/// The lower half gets one of its operands through a phi.
fn split_blocks(rng: &mut Rng, function: &mut Function) {
    for index in 0..function.blocks.len() {
        let (id, block) = (function.unused_id(), &mut function.blocks[index]);
        let at = rng.usize(..block.instructions.len());
        if matches!(block.instructions[at].op, Op::Phi | Op::LandingPad) || rng.bool() {
            continue;
        }
        let (upper, mut instructions) = (block.id, block.instructions.split_off(at));
        block.instructions.push(jump(id + 1, id));
        let first = &mut instructions[0];
        if !first.operands.is_empty() && first.op.operand_type(0) == Type::Int {
            let value = std::mem::replace(&mut first.operands[0], Value::Result(id + 2));
            instructions
                .insert(0, Instruction { labels: vec![upper], ..Instruction::new(id + 2, Op::Phi, vec![value]) });
        }
        let successors = instructions.last().unwrap().labels.clone();
        function.blocks.push(Block { id, instructions });
        successors.into_iter().for_each(|successor| redirect_phis(function, successor, upper, id, usize::MAX));
    }
}

fn split_edges(rng: &mut Rng, function: &mut Function) {
    for index in 0..function.blocks.len() {
        let (id, from) = (function.unused_id(), function.blocks[index].id);
        let terminator = function.blocks[index].instructions.last_mut().unwrap();
        // Nothing may come between an `invoke` and its landing pad.
        let edges = if terminator.op == Op::Invoke { 1 } else { terminator.labels.len() };
        if let Some(edge) = rng.choice(0..edges).filter(|_| rng.bool()) {
            let target = std::mem::replace(&mut terminator.labels[edge], id);
            function.blocks.push(Block { id, instructions: vec![jump(id + 1, target)] });
            redirect_phis(function, target, from, id, 1);
        }
    }
}
