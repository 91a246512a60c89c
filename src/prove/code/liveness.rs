//! Which results each block needs from those before it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Code;
use crate::ir::LocalId;

/// Each use is followed upward to its definition.
pub fn of(code: &Code) -> FxHashMap<LocalId, FxHashSet<LocalId>> {
    let body = code.subject.body;
    let mut predecessors: FxHashMap<LocalId, Vec<LocalId>> = FxHashMap::default();
    for &block in &body.blocks {
        code.successors(block).into_iter().for_each(|successor| predecessors.entry(successor).or_default().push(block));
    }
    let mut live: FxHashMap<_, FxHashSet<_>> = body.blocks.iter().map(|&block| (block, FxHashSet::default())).collect();
    let mut uses: Vec<(LocalId, LocalId)> = Vec::new();
    for (local, instruction) in code.instructions() {
        let block = body.locals[local].block;
        if instruction.keyword.text == "phi" {
            live.entry(block).or_default().insert(local);
            let entries = instruction.operands.chunks_exact(2);
            uses.extend(
                entries.filter_map(|entry| code.local(local, &entry[0].value).zip(code.local(local, &entry[1].value))),
            );
        } else {
            let operands = code.subject.module.slots(code.line(local)).iter().filter_map(|slot| slot.target.local());
            uses.extend(operands.map(|operand| (operand, block)));
        }
    }
    while let Some((value, block)) = uses.pop() {
        let definition = &body.locals[value];
        if definition.opcode.is_instruction()
            && definition.block != block
            && live.entry(block).or_default().insert(value)
        {
            uses.extend(predecessors.get(&block).into_iter().flatten().map(|&predecessor| (value, predecessor)));
        }
    }
    live
}
