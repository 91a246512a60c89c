//! Rewrites that the default rules must see through.

use fastrand::Rng;

use crate::program::{ASSOCIATIVE, Function, Instruction, Mobility, Op, Program, Style, Value};

pub fn everywhere(rng: &mut Rng, program: &mut Program) {
    program.functions.iter_mut().for_each(|function| in_function(rng, function));
    outside_functions(rng, program);
}

pub fn outside_functions(rng: &mut Rng, program: &mut Program) {
    let mut suffixes: Vec<usize> = (0..=program.privates.len()).collect();
    rng.shuffle(&mut suffixes);
    program.privates.iter_mut().zip(suffixes).for_each(|(private, suffix)| private.suffix = suffix);
    program.style = Style {
        has_debug_info: rng.u8(..4) == 0,
        compiler_version: rng.u8(..2),
        first_node_number: rng.usize(..3),
        reverses_symbols: rng.bool(),
    };
}

pub fn in_function(rng: &mut Rng, function: &mut Function) {
    if rng.u8(..4) > 0 {
        regroup(rng, function);
    }
    reorder(rng, function);
}

pub fn reorder(rng: &mut Rng, function: &mut Function) {
    for rewrite in [commute, reorder_entries, reorder_blocks, reorder_instructions] {
        if rng.u8(..4) > 0 {
            rewrite(rng, function);
        }
    }
    function.is_numbered = rng.bool();
}

fn commute(rng: &mut Rng, function: &mut Function) {
    for instruction in function.instructions_mut() {
        if let Some(mirrored) = instruction.op.mirrored().filter(|_| rng.bool()) {
            instruction.op = mirrored;
            instruction.operands.swap(0, 1);
        }
    }
}

fn regroup(rng: &mut Rng, function: &mut Function) {
    let is_plain =
        |node: &Instruction| matches!(node.op, Op::Binary(name) if ASSOCIATIVE.contains(&name)) && !node.has_nsw;
    let before = function.clone();
    for block in &mut function.blocks {
        for _ in 0..block.instructions.len() {
            let code = &mut block.instructions;
            let outer = rng.usize(..code.len());
            let is_inner = |inner: &Instruction| {
                let is_alone = inner.node.is_none() && before.use_count(inner.id) == 1;
                inner.op == code[outer].op && is_plain(inner) && is_alone && code[outer].uses(inner)
            };
            if let Some(inner) = code.iter().position(is_inner).filter(|_| is_plain(&code[outer])) {
                exchange_leaves(rng, code, inner, outer);
            }
        }
    }
}

/// Turns `(a . b) . c` into `(a . c) . b` or `(c . b) . a`. The inner node moves down to its user.
pub fn exchange_leaves(rng: &mut Rng, code: &mut [Instruction], inner: usize, outer: usize) {
    let leaf = usize::from(code[outer].operands[0] == Value::Result(code[inner].id));
    let [inner_node, outer_node] = code.get_disjoint_mut([inner, outer]).unwrap();
    std::mem::swap(&mut inner_node.operands[rng.usize(..2)], &mut outer_node.operands[leaf]);
    code[inner..outer].rotate_left(1);
}

fn reorder_entries(rng: &mut Rng, function: &mut Function) {
    for instruction in function.instructions_mut() {
        let first = match instruction.op {
            Op::Phi => 0,
            Op::Switch => 1,
            _ => continue,
        };
        // A copy of the generator shuffles the labels as it does the operands.
        Rng::with_seed(rng.get_seed()).shuffle(&mut instruction.labels[first..]);
        rng.shuffle(&mut instruction.operands[first..]);
    }
}

fn reorder_blocks(rng: &mut Rng, function: &mut Function) {
    rng.shuffle(&mut function.blocks[1..]);
}

fn reorder_instructions(rng: &mut Rng, function: &mut Function) {
    for block in &mut function.blocks {
        let (_terminator, code) = block.instructions.split_last_mut().unwrap();
        for _ in 0..code.len() * code.len().saturating_sub(1) {
            let at = rng.usize(1..code.len());
            if may_exchange(&code[at - 1], &code[at]) {
                code.swap(at - 1, at);
            }
        }
    }
}

fn may_exchange(first: &Instruction, second: &Instruction) -> bool {
    match (first.op.mobility(), second.op.mobility()) {
        _ if first.op == Op::Phi => second.op == Op::Phi,
        _ if second.uses(first) => false,
        (Mobility::Free, _) | (_, Mobility::Free) | (Mobility::Pinned, Mobility::Pinned) => true,
        _ => false,
    }
}
