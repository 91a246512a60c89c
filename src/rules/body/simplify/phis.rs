//! The part of the rule `empty-blocks` that removes phis with only one value.

use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::ir::{Flow, Function, LocalId, Module};
use crate::rules::line::{LineOf, Used};
use crate::syntax::{Details, Opcode, Span};

/// A chain of phis around a loop can take a round for each of its links.
const MOST_ROUNDS: usize = 16;

pub struct Phi {
    pub local: LocalId,
    pub is_reachable: bool,
    pub flags: Vec<Span>,
    pub entries: Vec<Incoming>,
}

/// As in `[ %value, %block ]`.
#[derive(Clone, Copy)]
pub struct Incoming {
    pub value: Used,
    pub block: LocalId,
    pub span: Span,
    pub value_span: Span,
}

/// All phis, the reachable ones in reverse postorder. `None` if one is not valid.
pub fn read(module: &Module, function: &Function, flow: &Flow) -> Option<Vec<Phi>> {
    let unreachable = function.blocks.iter().filter(|&&block| !flow.is_reachable(block));
    let instructions = flow.reachable.iter().chain(unreachable).flat_map(|&block| function.instructions_in(block));
    let phis = instructions.filter(|&local| function.locals[local].opcode == Opcode::Phi);
    phis.map(|local| read_one(module, function, flow, local)).collect()
}

fn read_one(module: &Module, function: &Function, flow: &Flow, local: LocalId) -> Option<Phi> {
    let instruction = &function.locals[local];
    let view = module.view(instruction)?;
    let Details::Phi { entries: spans, .. } = &view.details else { return None };
    let mut entries = Vec::with_capacity(spans.len());
    for (&span, operands) in spans.iter().zip(view.operands.chunks(2)) {
        let value = Used::of(module, instruction.line, &operands[0].value);
        let block = module.target(instruction.line, operands[1].value.span)?.local()?;
        entries.push(Incoming { value, block, span, value_span: operands[0].value.span });
    }

    let mut by_block = entries.clone();
    by_block.sort_unstable_by_key(|entry| entry.block);
    let is_valid = by_block.iter().map(|entry| &entry.block).eq(flow.predecessors(instruction.block))
        && by_block.windows(2).all(|two| two[0].block != two[1].block || two[0].value.is(two[1].value, module))
        && entries.iter().all(|entry| entry.value.local().is_none_or(|value| flow.is_available(value, entry.block)));
    let flags = view.flags.iter().map(|flag| flag.span).collect();
    is_valid.then(|| Phi { local, is_reachable: flow.is_reachable(instruction.block), flags, entries })
}

/// Returns whether there were any.
///
/// Each phi is taken to have one value until its entries show otherwise, so that phis which only pass a value to each
/// other around a loop are removed too.
pub fn remove_trivial(draft: &mut Draft, phis: &[Phi]) -> bool {
    let module = draft.sieve.module;
    let candidates: Vec<&Phi> = phis.iter().filter(|phi| is_removable(draft, phi)).collect();
    // `None` until the first round has come to a phi. One with several values is its own value.
    let mut values: FxHashMap<LocalId, Option<Used>> = candidates.iter().map(|phi| (phi.local, None)).collect();
    for _ in 0..MOST_ROUNDS {
        let mut is_settled = true;
        for phi in &candidates {
            let itself = Used::Local(phi.local);
            let resolved = phi.entries.iter().map(|entry| draft.code.stand_ins.resolve(entry.value));
            let mut incoming = resolved
                .filter(|value| !value.is(itself, module))
                .filter_map(|value| value.local().and_then(|local| values.get(&local)).copied().unwrap_or(Some(value)));
            let first = incoming.next().unwrap_or(itself);
            let value = if incoming.all(|other| other.is(first, module)) { first } else { itself };
            let before = values.insert(phi.local, Some(value)).flatten();
            is_settled &= before.is_some_and(|before| before.is(value, module));
        }
        if is_settled {
            values.retain(|&phi, value| value.is_some_and(|value| value.local() != Some(phi)));
            for (&phi, value) in &values {
                value.iter().for_each(|&value| draft.replace(phi, value));
            }
            return !values.is_empty();
        }
    }
    false
}

/// A flag can make a phi poison, and metadata would be lost.
fn is_removable(draft: &Draft, phi: &Phi) -> bool {
    let sifted = draft.sieve.sift(draft.function.locals[phi.local].line, LineOf::Instruction(Opcode::Phi));
    phi.is_reachable
        && draft.is_present(phi.local)
        && sifted.attachments.is_empty()
        && phi.flags.iter().all(|&flag| sifted.is_noise(flag))
}
