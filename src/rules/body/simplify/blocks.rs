//! The part of the rule `empty-blocks` that joins blocks, and removes those that only branch on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::phis::{Incoming, Phi};
use super::shape::{PrintedEdge, Shape};
use crate::ir::{Flow, LocalId, Ref};
use crate::rules::line::{LineOf, Used, operands};
use crate::rules::table::Rule;
use crate::syntax::Opcode;

/// Many edges into a removed block times many phis after it could exhaust memory. This bounds the entries of all phis,
/// for each printed one and each instruction.
const MOST_GROWTH: usize = 16;

/// An edge between blocks that remain.
#[derive(Clone, Copy)]
struct RemainingEdge {
    from: LocalId,
    /// Which of the targets that the terminator names it starts with.
    position: usize,
    /// The printed block by which the target's phis know it.
    via: LocalId,
}

/// `None` if the phis would grow too large.
pub fn remove_empty(draft: &mut Draft, flow: &Flow, phis: &[Phi]) -> Option<Shape> {
    let mut shape = Shape::default();
    join_to_only_predecessors(draft, flow, &mut shape);
    find_forwarding_blocks(draft, flow, &mut shape);

    let mut edges_into: FxHashMap<LocalId, Vec<RemainingEdge>> = FxHashMap::default();
    for &from in draft.function.blocks.iter().filter(|&&block| shape.remains(block)) {
        let last = shape.last_piece(from);
        for (position, &to) in flow.successors(last).iter().enumerate() {
            let printed = shape.forwards.get(&to).copied().unwrap_or(PrintedEdge { from: last, to });
            edges_into.entry(printed.to).or_default().push(RemainingEdge { from, position, via: printed.from });
        }
    }
    for (&block, onward) in &shape.forwards {
        draft.remove(flow.terminator(shape.last_piece(block)));
        draft.code.stand_ins.insert(block, Used::Local(onward.to));
    }

    let mut room =
        MOST_GROWTH * (draft.function.locals.len() + phis.iter().map(|phi| phi.entries.len()).sum::<usize>());
    for phi in phis {
        if draft.is_present(phi.local)
            && let Some(edges) = edges_into.get(&draft.function.locals[phi.local].block)
        {
            room = room.checked_sub(edges.len())?;
            rewrite_phi(draft, flow, &shape, phi, edges);
        }
    }
    draft.refresh_all();
    Some(shape)
}

fn join_to_only_predecessors(draft: &mut Draft, flow: &Flow, shape: &mut Shape) {
    let function = draft.function;
    for &block in &flow.reachable[1..] {
        let &[predecessor] = flow.predecessors(block) else { continue };
        let branch = flow.terminator(predecessor);
        let mut phis =
            function.instructions_in(block).take_while(|&local| function.locals[local].opcode == Opcode::Phi);
        if is_jump(draft, flow, branch)
            && metadata_of(draft, branch).is_empty()
            && !has_address(draft, flow, block)
            && !phis.any(|phi| draft.is_present(phi))
        {
            let head = shape.heads.get(&predecessor).copied().unwrap_or(predecessor);
            shape.heads.insert(block, head);
            shape.joined.entry(head).or_default().push(block);
            draft.remove(branch);
        }
    }
}

fn find_forwarding_blocks(draft: &Draft, flow: &Flow, shape: &mut Shape) {
    let floating: FxHashSet<LocalId> = draft.floating.iter().copied().collect();
    let mut next_edges: FxHashMap<LocalId, PrintedEdge> = FxHashMap::default();
    for &block in draft.function.blocks[1..].iter().filter(|&&block| shape.remains(block)) {
        let last = shape.last_piece(block);
        let branch = flow.terminator(last);
        let mut instructions = shape.pieces(block).flat_map(|piece| draft.function.instructions_in(piece));
        if is_jump(draft, flow, branch)
            && instructions.all(|local| local == branch || !draft.is_present(local) || floating.contains(&local))
            && !flow.predecessors(block).is_empty()
            && !has_address(draft, flow, block)
            && only_repeats_loop_metadata(draft, flow, block, branch)
        {
            next_edges.insert(block, PrintedEdge { from: last, to: flow.successors(last)[0] });
        }
    }

    for &start in &draft.function.blocks {
        let (mut path, mut block) = (Vec::new(), start);
        while let Some(edge) = next_edges.remove(&block) {
            path.push((block, edge));
            block = edge.to;
        }
        // Blocks that forward to each other are an endless loop, and stay.
        if let Some(cycle) = path.iter().position(|&(member, _)| member == block) {
            path.truncate(cycle);
        }
        if let Some(&(_, last_edge)) = path.last() {
            let last_edge = shape.forwards.get(&last_edge.to).copied().unwrap_or(last_edge);
            shape.forwards.extend(path.iter().map(|&(member, _)| (member, last_edge)));
        }
    }
}

/// In a fragment, the target may be missing.
fn is_jump(draft: &Draft, flow: &Flow, terminator: LocalId) -> bool {
    draft.text(terminator).starts_with("br label ")
        && flow.successors(draft.function.locals[terminator].block).len() == 1
}

/// The attachments that are compared.
fn metadata_of<'m>(draft: &Draft<'_, 'm>, local: LocalId) -> Vec<(&'m str, Ref)> {
    let instruction = &draft.function.locals[local];
    let sifted = draft.sieve.sift(instruction.line, LineOf::Instruction(instruction.opcode));
    sifted.attachments.iter().map(|attachment| (attachment.kind, attachment.node.target)).collect()
}

/// LLVM copies the `!llvm.loop` of a branch to the block with which it splits one of its edges.
fn only_repeats_loop_metadata(draft: &Draft, flow: &Flow, block: LocalId, branch: LocalId) -> bool {
    match metadata_of(draft, branch)[..] {
        [] => true,
        [attachment @ ("!llvm.loop", _)] => {
            flow.predecessors(block).iter().all(|&from| metadata_of(draft, flow.terminator(from)).contains(&attachment))
        }
        _ => false,
    }
}

/// A `callbr` hands the addresses of its targets to its assembly.
fn has_address(draft: &Draft, flow: &Flow, block: LocalId) -> bool {
    let label = draft.function.locals[block].name;
    draft.sieve.roles.addressed_blocks.contains(&label.start)
        || flow.predecessors(block).iter().any(|&from| draft.keyword(flow.terminator(from)) == "callbr")
}

/// Gives a phi an entry for each remaining predecessor. Where the edges from one bring different values, each edge
/// has its own entry, which says when it is taken.
fn rewrite_phi(draft: &mut Draft, flow: &Flow, shape: &Shape, phi: &Phi, edges: &[RemainingEdge]) {
    let printed: FxHashMap<LocalId, Incoming> = phi.entries.iter().map(|&entry| (entry.block, entry)).collect();
    let mut entries: Vec<(Incoming, LocalId, String)> = Vec::new();
    for edges in edges.chunk_by(|one, next| one.from == next.from) {
        let value = |edge: &RemainingEdge| draft.code.stand_ins.resolve(printed[&edge.via].value);
        let from = edges[0].from;
        if edges.iter().all(|edge| value(edge).is(value(&edges[0]), draft.sieve.module)) {
            entries.push((printed[&edges[0].via], from, String::new()));
        } else {
            let cases = cases_of(draft, flow.terminator(shape.last_piece(from)));
            let case =
                |edge: &RemainingEdge| cases.get(edge.position).cloned().unwrap_or_else(|| edge.position.to_string());
            entries.extend(edges.iter().map(|edge| (printed[&edge.via], from, format!(" on {}", case(edge)))));
        }
    }
    entries.sort_by_key(|(incoming, ..)| incoming.span);

    let is_ordered = !draft.sieve.rules.ignores(Rule::EntryOrder);
    let mut writer = draft.writer(phi.local);
    operands::write_head_around(&mut writer, phi.entries[0].span.through(phi.entries[phi.entries.len() - 1].span));
    for (incoming, from, case) in entries {
        writer.forms.push_text("[ ");
        writer.copy(incoming.value_span);
        writer.forms.push_text(", ");
        writer.forms.push_operand(Ref::Local(from));
        writer.forms.push_text(&case);
        writer.forms.push_text(" ]");
        writer.forms.end_term(incoming.span);
    }
    draft.code.form_ids[phi.local] = Some(writer.forms.end_form(is_ordered));
}

/// When each printed target of a `br` or a `switch` is taken. Other terminators keep their targets in place.
fn cases_of(draft: &Draft, terminator: LocalId) -> Vec<String> {
    if draft.keyword(terminator) == "br" {
        let are_exchanged = draft.choices.get(&terminator).is_some_and(|choice| choice.has_arms_exchanged);
        return vec![(!are_exchanged).to_string(), are_exchanged.to_string()];
    }
    match draft.sieve.module.view(&draft.function.locals[terminator]) {
        Some(switch) if switch.keyword.text == "switch" => {
            let values = switch.operands.iter().step_by(2).skip(1).map(|case| case.value.text);
            std::iter::once("default").chain(values).map(str::to_owned).collect()
        }
        _ => Vec::new(),
    }
}
