//! How far it is from a block to a return of its function, or to another block. A run that is stuck is steered the
//! shortest way there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, ItemId, Line, LocalId, Module, Opcode, Ref};
use crate::prove::interpreter::{Program, Run, SiteId};

/// What a call is taken to cost beyond the instructions of its callee.
const CALL: u32 = 10;

/// Callees of callees are measured this far down.
const DEEPEST: usize = 32;

/// A unit, one of its functions, and a block of that.
type Block = (usize, ItemId, LocalId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Destination {
    Return,
    Block(LocalId),
}

/// In instructions. `None` is for a dead end, such as the report of an error.
#[derive(Default)]
pub struct Exits {
    distances: FxHashMap<(Block, Destination), Option<u32>>,
    lengths: FxHashMap<Block, Option<u32>>,
    depth: usize,
}

impl Exits {
    /// From a block of the function that a site is in.
    pub fn distance(&mut self, program: &Program, site: SiteId, block: LocalId, to: Destination) -> Option<u32> {
        let site = program.site(site);
        self.measure(program.tables.units[site.unit].module, (site.unit, site.function, block), to)
    }

    pub fn may_return(&mut self, program: &Program, call: SiteId) -> bool {
        let call = program.site(call);
        self.of_call(program.tables.units[call.unit].module, call.unit, call.line).is_some()
    }

    /// For each frame of a run, how far it is from its return to the destination of the outermost.
    pub fn beyond_frames(&mut self, program: &Program, run: &Run, to: Destination) -> Vec<Option<u32>> {
        let mut beyond = vec![Some(0)];
        for call in &run.record.inner_calls {
            let to = if call.frame == 0 { to } else { Destination::Return };
            let own = self.distance(program, call.site, program.site(call.site).block, to);
            // The outermost function need not return for a run to be of use.
            let own = own.or((call.frame == 0 && to == Destination::Return).then_some(0));
            beyond.push(beyond[call.frame as usize].zip(own).map(|(outer, own)| own.saturating_add(outer)));
        }
        beyond
    }

    fn measure(&mut self, module: &Module, start @ (unit, function, first): Block, to: Destination) -> Option<u32> {
        if let Some(&known) = self.distances.get(&(start, to)) {
            return known;
        }
        let body = module.items[function].body.as_deref()?;
        // This is what a recursive call finds.
        self.distances.insert((start, to), Some(CALL));
        let (mut queue, mut seen) = (BinaryHeap::from([(Reverse(0u32), first)]), FxHashSet::default());
        let mut distance = None;
        while let Some((Reverse(before), block)) = queue.pop().filter(|_| distance.is_none()) {
            if to == Destination::Block(block) {
                distance = Some(before);
                break;
            }
            let length = seen.insert(block).then(|| self.length(module, body, (unit, function, block))).flatten();
            let (Some(length), Some(last)) = (length, body.instructions_in(block).last()) else { continue };
            let (after, line) = (before.saturating_add(length), body.locals[last].line);
            distance = (to == Destination::Return && module.str(line.span).starts_with("ret ")).then_some(after);
            let named = module.slots(line).iter().filter_map(|slot| slot.target.local());
            queue.extend(named.filter(|&it| body.locals[it].opcode == Opcode::Label).map(|it| (Reverse(after), it)));
        }
        self.distances.insert((start, to), distance);
        distance
    }

    fn length(&mut self, module: &Module, body: &Function, block @ (unit, _, label): Block) -> Option<u32> {
        if let Some(&known) = self.lengths.get(&block) {
            return known;
        }
        let length = body.instructions_in(label).try_fold(0u32, |sum, local| match body.locals[local].opcode {
            Opcode::DebugRecord => Some(sum),
            Opcode::Call => Some(sum.saturating_add(self.of_call(module, unit, body.locals[local].line)?)),
            _ => Some(sum.saturating_add(1)),
        });
        self.lengths.insert(block, length);
        length
    }

    fn of_call(&mut self, module: &Module, unit: usize, call: Line) -> Option<u32> {
        let Some(Ref::Item(callee)) = module.callee(call).map(|slot| slot.target) else { return Some(CALL) };
        let body = module.items[callee].body.as_deref().filter(|body| body.shared.is_none() && self.depth < DEEPEST);
        let Some(&entry) = body.and_then(|body| body.blocks.first()) else { return Some(1) };
        self.depth += 1;
        let inside = self.measure(module, (unit, callee, entry), Destination::Return);
        self.depth -= 1;
        inside.map(|inside| inside.saturating_add(CALL))
    }
}
