//! Loops, by induction.
//!
//! At a header, all that the loop changes becomes unknown, so the body is run once for any turn. The target takes the
//! source's unknowns for those of its variables that enter with the same values. At each edge back, it must show that they
//! are the same again, and that the source goes round too.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::guesses::{AboutLoop, Variation};
use super::invariants::Assumed;
use super::state::{State, Variable};
use super::trace::Step;
use super::{Outcome, Run, Task};
use crate::prove::code::graph::NodeId;
use crate::prove::failure::{Mismatch, Problem};
use crate::prove::meaning::Scalar;
use crate::prove::memory::{Clobber, History, Memory};
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Sign, TRUE, Terms};

/// The source enters a loop.
pub struct Entry {
    header: NodeId,
    /// Those that the loop changes.
    variables: Vec<Changing>,
    memory_in_a_turn: Memory,
    must_progress: bool,
}

#[derive(Clone, Copy)]
struct Changing {
    variable: Variable,
    on_entry: Scalar,
    in_a_turn: Scalar,
}

/// The source goes round again.
pub struct Turn {
    header: NodeId,
    state: State,
}

/// How a loop of this run starts a turn.
pub struct Head {
    state: State,
    /// The source's loop that this one is, or keeps step with.
    source: NodeId,
    /// For a variable of the target's, those of the source's whose value it has, and how that is extended.
    follows: BTreeMap<Variable, (Vec<Variable>, Sign)>,
    invariants: Vec<Assumed>,
}

impl Run<'_, '_, '_, '_> {
    /// The innermost loop around the node at hand, as the source calls it.
    pub(super) fn loop_in_the_source(&self) -> Option<NodeId> {
        Some(self.heads.get(&self.graph.loop_around(self.node)?)?.source)
    }

    fn about_loop(&self, header: NodeId) -> AboutLoop {
        self.guesses.loops.get(&(self.role, header)).cloned().unwrap_or_default()
    }

    pub(super) fn enter_loop(&mut self) -> Outcome<()> {
        let (header, about) = (self.node, self.about_loop(self.node));
        let mut changing = self.forget(&about)?;
        let (mut source, mut follows, mut invariants) = (header, BTreeMap::new(), Vec::new());
        if self.task == Task::Check {
            let Some(entry) = self.loop_of_the_source()? else { return Ok(()) };
            for own in &mut changing {
                if let Some((theirs, sign)) = self.counterparts(own, &entry.what.variables) {
                    own.in_a_turn = resized(self.terms, theirs[0].in_a_turn, sign, own.in_a_turn);
                    follows.insert(own.variable, (theirs.iter().map(|each| each.variable).collect(), sign));
                }
            }
            (source, self.state.memory) = (entry.what.header, entry.what.memory_in_a_turn);
        } else {
            for each in &changing {
                invariants.extend(self.assume_invariants(each.variable, each.on_entry, each.in_a_turn));
            }
            let written = self.world.owners.iter().filter(|(_, owner)| about.written.contains(owner));
            let mut through: Vec<_> = written.map(|(&provenance, _)| provenance).collect();
            through.sort_unstable();
            let clobber = Clobber {
                through,
                elsewhere: about.writes_elsewhere,
                errno: false,
                hidden: about.writes_hidden,
                frees: about.frees,
            };
            let turns = History::Event(self.state.memory, self.new_event(), clobber);
            let memory_in_a_turn = self.world.memories.make(turns);
            let must_progress = ["mustprogress", "willreturn"].iter().any(|name| self.code.has_attribute(name))
                || self.latch_properties("llvm.loop.mustprogress").all(|has| has);
            self.note(
                |trace| &mut trace.loop_entries,
                &[],
                Entry { header, variables: changing.clone(), memory_in_a_turn, must_progress },
            );
            self.state.memory = memory_in_a_turn;
        }
        self.state.variables.extend(changing.iter().map(|each| (each.variable, each.in_a_turn)));
        self.heads.insert(header, Head { state: self.state.clone(), source, follows, invariants });
        Ok(())
    }

    /// An unknown for each variable that the loop changes. Those that are guessed to stay equal share one.
    fn forget(&mut self, about: &AboutLoop) -> Outcome<Vec<Changing>> {
        let (terms, mut changing) = (self.terms, Vec::new());
        for (&variable, &variation) in &about.varying {
            let on_entry = self.state.get(terms, variable).ok_or(Problem::Invalid)?;
            // Only the source's are grouped: the target's go with those that they follow.
            let group = (self.role, self.node, on_entry, variation, (self.task != Task::Record).then_some(variable));
            let unknown = Scalar::unknown(terms, "in a turn", group, &[], on_entry.lane(terms));
            if variation.changes_object {
                self.capture(on_entry);
            }
            let in_a_turn = Scalar {
                bits: unknown.bits,
                provenance: if variation.changes_object { unknown.provenance } else { on_entry.provenance },
                poison: if variation.may_be_poison || on_entry.poison != FALSE { unknown.poison } else { FALSE },
                undef: if variation.may_be_undef || on_entry.undef != FALSE {
                    terms.unknown("undef in a turn", group, &[], 1)
                } else {
                    FALSE
                },
            };
            changing.push(Changing { variable, on_entry, in_a_turn });
        }
        Ok(changing)
    }

    /// For each latch of the loop at hand, whether its `!llvm.loop` has a property.
    fn latch_properties(&self, property: &str) -> impl Iterator<Item = bool> {
        self.graph.loops[&self.node]
            .written_latches
            .iter()
            .map(move |&latch| self.code.has_loop_property(latch, property))
    }

    fn loop_of_the_source(&mut self) -> Outcome<Option<Rc<Step<Entry>>>> {
        let candidates = self.due(&self.world.trace.loop_entries, |_| true);
        let matched = self.cover(candidates, Depth::Full, |run, attempt, step| {
            run.same_memory(attempt, step.memory, run.state.memory)
        });
        let mut steps = matched.map_err(Problem::UnmatchedLoop)?.steps;
        if steps.len() > 1 {
            return Err(Problem::UnmatchedLoop(Mismatch::Path));
        }
        let may_spin = steps.first().is_some_and(|entry| !entry.what.must_progress);
        for (property, is_unfounded) in [("llvm.loop.mustprogress", may_spin), ("llvm.loop.parallel_accesses", true)] {
            if is_unfounded && self.latch_properties(property).any(|has| has) {
                return Err(Problem::Promise(property.to_owned()));
            }
        }
        Ok(steps.pop())
    }

    /// The source's variables that one of the target's is guessed to follow. They share one unknown.
    fn counterparts(&mut self, own: &Changing, theirs: &[Changing]) -> Option<(Vec<Changing>, Sign)> {
        let (terms, header, lane) = (self.terms, self.node, own.on_entry.lane(self.terms));
        let is_possible = |&(other, sign): &(Changing, Sign)| {
            let its_lane = other.on_entry.lane(terms);
            let can_be_resized = !lane.is_pointer && !its_lane.is_pointer && other.on_entry.undef == FALSE;
            (its_lane == lane || can_be_resized)
                && (sign == Sign::Signed || its_lane.width < lane.width)
                && !self.guesses.not_following.contains(&(header, own.variable, other.variable, sign))
        };
        let all = theirs.iter().flat_map(|&other| [(other, Sign::Signed), (other, Sign::Unsigned)]);
        let mut possible: Vec<(Changing, Sign)> = all.filter(is_possible).collect();
        // Anything may replace a variable that is not initialized, so those come last.
        let is_unset = |value: Scalar| value.undef == TRUE || value.poison == TRUE;
        let on_entry = |(other, sign): (Changing, Sign)| resized(terms, other.on_entry, sign, own.on_entry);
        possible.sort_by_key(|&(other, sign)| {
            let is_resized = other.on_entry.lane(terms) != lane;
            (
                is_unset(other.on_entry) != is_unset(own.on_entry),
                on_entry((other, sign)).bits != own.on_entry.bits,
                is_resized,
            )
        });
        let attempt = self.attempt(Depth::Quick);
        let (first, sign) =
            possible.iter().copied().find(|&other| self.refine(attempt, on_entry(other), own.on_entry).is_ok())?;
        let sharing =
            possible.into_iter().filter(|&(other, its_sign)| its_sign == sign && other.in_a_turn == first.in_a_turn);
        Some((sharing.map(|(other, _)| other).collect(), sign))
    }

    /// The state is that in which the next turn of a loop would start.
    pub(super) fn end_turn(&mut self, header: NodeId) -> Outcome<()> {
        let about = self.about_loop(header);
        let mut revised = about.clone();
        self.revise_variables(header, &mut revised)?;
        if self.task == Task::Check {
            self.keep_step(header)?;
        } else {
            self.revise_writes(header, &mut revised);
            self.revise_invariants(header, &self.heads[&header].invariants.clone());
            self.note(|trace| &mut trace.turns, &[], Turn { header, state: self.state.clone() });
        }
        if revised != about {
            self.guesses.is_revised = true;
            self.guesses.loops.insert((self.role, header), revised);
        }
        Ok(())
    }

    fn revise_variables(&mut self, header: NodeId, about: &mut AboutLoop) -> Outcome<()> {
        let (terms, head) = (self.terms, self.heads.get(&header).ok_or(Problem::Invalid)?);
        let all = head
            .state
            .variables
            .keys()
            .chain(self.state.variables.keys())
            .copied()
            .filter(|variable| !head.follows.contains_key(variable));
        // For each unknown of the loop, the values that the variables which share it come back with.
        let (mut returns, mut captured) = (BTreeMap::<_, Vec<(Scalar, u32)>>::new(), Vec::new());
        let mut families = about.varying.values().map(|variation| variation.family).max().unwrap_or(0);
        for variable in BTreeSet::from_iter(all) {
            let (before, after) =
                head.state.get(terms, variable).zip(self.state.get(terms, variable)).ok_or(Problem::Invalid)?;
            let is_shared = about.varying.contains_key(&variable);
            if before == after && !is_shared {
                continue;
            }
            let variation: &mut Variation = about.varying.entry(variable).or_default();
            variation.changes_object |= after.provenance != before.provenance;
            variation.may_be_poison |= after.poison != FALSE;
            variation.may_be_undef |= after.undef != FALSE;
            if variation.changes_object {
                captured.push(after);
            }
            if is_shared {
                let seen = returns.entry(before.bits).or_default();
                if !seen.is_empty() && !seen.iter().any(|&(value, _)| value == after) {
                    families += 1;
                    variation.family = families;
                }
                variation.family =
                    seen.iter().find(|&&(value, _)| value == after).map_or(variation.family, |&(_, family)| family);
                seen.push((after, variation.family));
            }
        }
        captured.into_iter().for_each(|value| self.capture(value));
        Ok(())
    }

    fn revise_writes(&self, header: NodeId, about: &mut AboutLoop) {
        let clobber = self.world.memories.clobber_between(self.heads[&header].state.memory, self.state.memory);
        about.frees |= clobber.frees;
        about.writes_hidden |= clobber.hidden;
        about.writes_elsewhere |= clobber.elsewhere;
        for provenance in clobber.through.into_iter().flat_map(|provenance| self.terms.alternatives(provenance)) {
            match self.world.owners.get(&provenance) {
                Some(&owner) => _ = about.written.insert(owner),
                None => about.writes_elsewhere = true,
            }
        }
    }

    /// Shows that the source goes round too, with the same memory, and checks which variables still follow its.
    fn keep_step(&mut self, header: NodeId) -> Outcome<()> {
        let (terms, source, follows) = (self.terms, self.heads[&header].source, self.heads[&header].follows.clone());
        let candidates = self.due(&self.world.trace.turns, |turn| turn.header == source);
        let matched = self.cover(candidates, Depth::Full, |run, attempt, step| {
            run.same_memory(attempt, step.memory, run.state.memory)
        });
        let matched = matched.map_err(Problem::UnmatchedLoop)?;
        if matched.steps.is_empty() {
            return Ok(());
        }
        for (variable, (theirs, sign)) in follows {
            let own = self.state.get(terms, variable).ok_or(Problem::Invalid)?;
            let next_value = |&other: &Variable| {
                let values =
                    matched.steps.iter().map(|step| step.what.state.get(terms, other)).collect::<Option<_>>()?;
                Some((other, resized(terms, matched.junction.scalar(terms, values)?, sign, own)))
            };
            let mut next: Vec<(Variable, Scalar)> =
                theirs.iter().map(next_value).collect::<Option<_>>().ok_or(Problem::Invalid)?;
            next.sort_by_key(|(_, value)| value.bits != own.bits);
            let followed = [Depth::Logic, Depth::Full].into_iter().find_map(|depth| {
                next.iter().map(|&(_, value)| value).find(|&value| self.refine(self.attempt(depth), value, own).is_ok())
            });
            for (other, _) in next.into_iter().filter(|&(_, value)| Some(value) != followed) {
                self.guesses.not_following.insert((header, variable, other, sign));
                self.guesses.is_revised = true;
            }
        }
        Ok(())
    }
}

/// A counter of the source's in the width of the target's, which `indvars` may have widened.
fn resized(terms: &Terms, value: Scalar, sign: Sign, like: Scalar) -> Scalar {
    Scalar { bits: terms.resize(sign, value.bits, terms.width(like.bits)), ..value }
}
