//! Moves the points at which loops are cut. A loop is always cut at its header.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::prove::analysis::{Graph, Liveness, LoopId};
use crate::prove::code::{
    Action, Block, BlockId, Code, ENTRY, Exit, Instruction, Operand, Operation, ScalarType, Variable,
};

/// Makes a block on a loop's spine its header, as `loop-rotate` does: the loop is entered through a copy of all that
/// comes before that block. At the header itself, this peels a whole turn.
pub fn cut_at(code: &mut Code, graph: &Graph, cycle: LoopId, cut: BlockId) {
    let own = &graph.loops[cycle];
    let is_before = |block: &&BlockId| cut == own.header || graph.positions[**block] < graph.positions[cut];
    let before: Vec<BlockId> = own.blocks.iter().filter(is_before).copied().collect();
    let copies: FxHashMap<BlockId, BlockId> =
        before.iter().map(|&block| (block, code.blocks.push(code.blocks[block].clone()))).collect();
    for (&block, copy) in &copies {
        // Outside its loop, this would speak for the one around that.
        if graph.innermost[block] == Some(cycle) {
            code.blocks[*copy].instructions.retain(|each| !matches!(each.action, Action::MaySpin));
        }
        code.blocks[*copy]
            .exit
            .redirect(|next| copies.get(&next).copied().filter(|_| next != own.header).unwrap_or(next));
    }
    for &outside in graph.predecessors[own.header].iter().filter(|from| !own.latches.contains(from)) {
        code.blocks[outside].exit.redirect(|next| if next == own.header { copies[&next] } else { next });
    }
    if cut != own.header {
        let latch = code.blocks.push(Block::new(Exit::Jump(cut), code.blocks[own.latches[0]].place));
        before
            .iter()
            .for_each(|&block| code.blocks[block].exit.redirect(|next| if next == cut { latch } else { next }));
    }
}

/// `instcombine` makes one load of those that feed a phi. At a loop's header, this moves the cut past such a load. It
/// says whether there was one.
pub fn cut_after_merged_loads(code: &mut Code) -> bool {
    let mut uses: FxHashMap<Variable, usize> = FxHashMap::default();
    code.operands().filter_map(Operand::variable).for_each(|variable| *uses.entry(variable).or_default() += 1);
    let merged_load = |header: BlockId| {
        let instructions = &code.blocks[header].instructions;
        let is_copy = |each: &&Instruction| matches!(each.action, Action::Compute { operation: Operation::Copy, .. });
        let phis: Vec<Variable> =
            instructions.iter().take_while(is_copy).flat_map(|each| each.action.results()).collect();
        let Action::Load { from, .. } = &instructions.get(phis.len())?.action else { return None };
        let is_merged = from.pointer.variable().is_some_and(|pointer| phis.contains(&pointer) && uses[&pointer] == 1);
        is_merged.then_some((header, phis.len()))
    };
    let loads: Vec<(BlockId, usize)> =
        Graph::new(code).loops.iter().filter_map(|cycle| merged_load(cycle.header)).collect();
    for &(header, index) in &loads {
        let (rest, block) = (code.blocks.next_idx(), &mut code.blocks[header]);
        let after = Block {
            instructions: block.instructions.split_off(index + 1),
            exit: std::mem::replace(&mut block.exit, Exit::Jump(rest)),
            place: block.place,
        };
        code.blocks.push(after);
        let graph = Graph::new(code);
        graph.loop_headed_by(header).inspect(|&cycle| cut_at(code, &graph, cycle, rest));
    }
    !loads.is_empty()
}

/// Gives each cycle that can be entered at several blocks one header, which goes on to the block that a new variable
/// names. Fails if there are too many.
pub fn make_reducible(code: &mut Code) -> Option<()> {
    const MOST_HEADERS: usize = 32;
    const MOST_STEPS: u64 = 1 << 24;
    for count in 0..MOST_HEADERS {
        let graph = Graph::new(code);
        let Some(first) = graph.irreducible else {
            if count > 0 {
                // A variable may now seem to be needed on a path that never takes it to its use.
                let Liveness(live) = Liveness::new(code, &graph, MOST_STEPS)?;
                let unset = live[ENTRY]
                    .iter()
                    .filter(|variable| !code.parameters.iter().flatten().any(|lane| lane == *variable));
                let set = |&variable| {
                    Instruction::copy(variable, Operand::Poison(code.variables[variable]), code.header_place())
                };
                let first: Vec<Instruction> = unset.map(set).collect();
                code.blocks[ENTRY].instructions.splice(0..0, first);
            }
            return Some(());
        };
        add_header(code, &graph, &cycle_through(code, &graph, first));
    }
    None
}

/// The blocks that are on a cycle with one, and come no earlier than it.
fn cycle_through(code: &Code, graph: &Graph, first: BlockId) -> Vec<BlockId> {
    let reach = |neighbours: &dyn Fn(BlockId) -> Vec<BlockId>| {
        let (mut reached, mut pending) = (FxHashSet::default(), vec![first]);
        while let Some(block) = pending.pop() {
            if graph.positions[block] >= graph.positions[first] && reached.insert(block) {
                pending.extend(neighbours(block));
            }
        }
        reached
    };
    let forward = reach(&|block| code.blocks[block].exit.successors().to_vec());
    let backward = reach(&|block| graph.predecessors[block].clone());
    graph.order.iter().copied().filter(|block| forward.contains(block) && backward.contains(block)).collect()
}

fn add_header(code: &mut Code, graph: &Graph, cycle: &[BlockId]) {
    const BITS: u32 = 32;
    let inside: FxHashSet<BlockId> = cycle.iter().copied().collect();
    let mut entries: Vec<BlockId> = cycle.to_vec();
    entries.retain(|&block| graph.predecessors[block].iter().any(|from| !inside.contains(from)));
    // The order in the text is the likeliest to be the same on both sides.
    entries.sort_unstable_by_key(|&entry| code.blocks[entry].place.instruction);
    let (which, place) = (code.variables.push(ScalarType::Bits(BITS)), code.blocks[entries[0]].place);
    let exit = Exit::Switch {
        subject: Operand::Variable(which),
        cases: (0..).zip(entries.clone()).skip(1).collect(),
        default: entries[0],
    };
    let header = code.blocks.push(Block::new(exit, place));
    for (number, &entry) in (0..).zip(&entries) {
        for &from in &graph.predecessors[entry] {
            let instructions = vec![Instruction::copy(which, Operand::number(number, BITS), place)];
            let edge = code.blocks.push(Block { instructions, ..Block::new(Exit::Jump(header), place) });
            code.blocks[from].exit.redirect(|next| if next == entry { edge } else { next });
        }
    }
}
