//! Shows that the target's memory may replace the source's.
//!
//! Both histories are followed back, case by case, to where they meet. From there on the two must make the same writes,
//! but for those that nothing can see, in an order that differs only among writes that do not alias.

use super::Run;
use crate::prove::code::attributes;
use crate::prove::failure::Mismatch;
use crate::prove::memory::{Content, History, Location, Memory, Write};
use crate::prove::obligations::{Attempt, Depth};
use crate::prove::terms::FALSE;

/// One history, with the writes that have been taken off it, latest first. Each is with the state before it.
#[derive(Clone)]
struct Unwound {
    rest: Memory,
    writes: Vec<(Memory, Write)>,
}

struct Comparison {
    /// If set, the slots are about to go.
    is_at_return: bool,
    cases_left: u32,
}

const MOST_CASES: u32 = 600;

impl Run<'_, '_, '_, '_> {
    pub(super) fn same_memory(&mut self, attempt: Attempt, source: Memory, target: Memory) -> Result<(), Mismatch> {
        self.compare_memories(attempt, [source, target], false)
    }

    pub(super) fn same_memory_at_return(
        &mut self,
        attempt: Attempt,
        source: Memory,
        target: Memory,
    ) -> Result<(), Mismatch> {
        self.compare_memories(attempt, [source, target], true)
    }

    fn compare_memories(
        &mut self,
        attempt: Attempt,
        memories: [Memory; 2],
        is_at_return: bool,
    ) -> Result<(), Mismatch> {
        let sides = memories.map(|rest| Unwound { rest, writes: Vec::new() });
        let mut comparison = Comparison { is_at_return, cases_left: MOST_CASES };
        if self.unwind(attempt, sides, &mut comparison) { Ok(()) } else { Err(Mismatch::Memory) }
    }

    fn unwind(&mut self, attempt: Attempt, mut sides: [Unwound; 2], comparison: &mut Comparison) -> bool {
        let terms = self.terms;
        while attempt.case != FALSE && sides[0].rest != sides[1].rest {
            let later = usize::from(sides[1].rest > sides[0].rest);
            match self.world.memories.history(sides[later].rest).clone() {
                History::Write(before, write) => {
                    sides[later].rest = before;
                    sides[later].writes.push((before, write));
                }
                History::Choose(condition, then, _) if terms.entails(attempt.case, condition) => {
                    sides[later].rest = then
                }
                History::Choose(condition, _, otherwise) if !terms.overlaps(attempt.case, condition) => {
                    sides[later].rest = otherwise
                }
                History::Choose(condition, then, otherwise) if comparison.cases_left > 0 => {
                    comparison.cases_left -= 1;
                    return [(condition, then), (terms.not(condition), otherwise)].into_iter().all(|(case, rest)| {
                        let mut sides = sides.clone();
                        sides[later].rest = rest;
                        self.unwind(attempt.within(terms, case), sides, comparison)
                    });
                }
                History::Choose(..) => return false,
                History::Entry | History::Event(..) => return self.never_arises(attempt),
            }
        }
        if attempt.case == FALSE {
            return true;
        }
        let [source, target] = sides.map(|side| self.visible(side.writes, comparison.is_at_return));
        self.same_writes(Attempt { depth: Depth::Logic, ..attempt }, source.clone(), &target)
            || self.never_arises(attempt)
            || (attempt.depth > Depth::Logic && self.same_writes(attempt, source, &target))
    }

    fn never_arises(&mut self, attempt: Attempt) -> bool {
        attempt.case != attempt.path && self.world.obligations.holds(attempt, FALSE)
    }

    /// Leaves out the writes that write what was there, and then those that are overwritten or go to a slot that is
    /// about to go.
    fn visible(&mut self, mut writes: Vec<(Memory, Write)>, is_at_return: bool) -> Vec<Write> {
        writes.retain(|(before, write)| !self.writes_what_was_there(*before, write));
        let (terms, objects, mut visible) = (self.terms, &self.world.objects, Vec::<Write>::new());
        for (_, write) in writes {
            let reads_it = |later: &Write| matches!(&later.content, Content::CopyOf(original) if original.may_alias(terms, objects, &write.to));
            // A marker also says whether the writes after it are defined, so it goes only if none of those may alias it.
            let is_marker = matches!(write.content, Content::Lifetime { .. });
            let is_needed_by =
                |later: &Write| reads_it(later) || (is_marker && later.to.may_alias(terms, objects, &write.to));
            let is_about_to_go = is_at_return
                && objects.all(write.to.provenance, |object| object.is_slot())
                && !visible.iter().any(is_needed_by);
            let mut until_read = visible.iter().rev().take_while(|later| !reads_it(later));
            let is_overwritten = !is_marker && until_read.any(|later| later.to.holds(terms, &write.to).is_some());
            if !is_about_to_go && !is_overwritten {
                visible.push(write);
            }
        }
        visible
    }

    fn writes_what_was_there(&mut self, before: Memory, write: &Write) -> bool {
        let must_initialize =
            self.code.header.parameters.iter().any(|parameter| attributes::has(&parameter.attributes, "initializes"));
        let (Content::Value(value), false) = (&write.content, must_initialize) else { return false };
        self.world.memories.read(&self.world.objects, before, &write.to, value.lane(self.terms)) == *value
    }

    /// Takes the target's writes, latest first, off the source's.
    fn same_writes(&mut self, attempt: Attempt, mut source: Vec<Write>, target: &[Write]) -> bool {
        if source.len() != target.len() {
            return false;
        }
        for write in target {
            let can_come_last =
                |&index: &usize| source[..index].iter().all(|later| self.commute(&source[index], later));
            let candidates: Vec<usize> = (0..source.len()).filter(can_come_last).collect();
            let is_elsewhere = |index: usize| source[index].to.address != write.to.address;
            let mut in_order = candidates
                .iter()
                .filter(|&&index| !is_elsewhere(index))
                .chain(candidates.iter().filter(|&&index| is_elsewhere(index)));
            let Some(&index) = in_order.find(|&&index| self.same_write(attempt, &source[index], write)) else {
                return false;
            };
            source.remove(index);
        }
        true
    }

    fn commute(&self, one: &Write, other: &Write) -> bool {
        let may_alias = |one: &Location, other: &Location| one.may_alias(self.terms, &self.world.objects, other);
        let reads = |reader: &Write, writer: &Write| matches!(&reader.content, Content::CopyOf(original) if may_alias(original, &writer.to));
        !(may_alias(&one.to, &other.to) || reads(one, other) || reads(other, one))
    }

    fn same_write(&mut self, attempt: Attempt, source: &Write, target: &Write) -> bool {
        self.same_location(attempt, &source.to, &target.to)
            && match (&source.content, &target.content) {
                (&Content::Value(source), &Content::Value(target))
                | (&Content::Repeated(source), &Content::Repeated(target)) => {
                    self.refine(attempt, source, target).is_ok()
                }
                (Content::CopyOf(source), Content::CopyOf(target)) => self.same_location(attempt, source, target),
                (source, target) => source == target,
            }
    }

    fn same_location(&mut self, attempt: Attempt, source: &Location, target: &Location) -> bool {
        self.may_be_one_address(source.pointer(), target.pointer())
            && self.world.obligations.are_equal(attempt, source.size, target.size)
            && self.refine(attempt, source.pointer(), target.pointer()).is_ok()
    }
}
