//! Finds out whether the target says `noundef` of a value from memory or from a callee where the source does not. Only
//! then must a proof follow whether those are `undef`, which takes another round.

use rustc_hash::FxHashMap;

use crate::prove::analysis::Outside;
use crate::prove::encode::{State, World};
use crate::prove::meaning::Value;
use crate::prove::terms::{Term, Terms};

/// By a loaded value or the result of a call, each path and barrier with which the source says so.
#[derive(Default)]
pub struct Marks(FxHashMap<Value, Vec<(Term, Term)>>);

impl Marks {
    pub fn add(&mut self, state: &State, value: Value, outside: Outside) {
        if outside == Outside::Itself {
            self.0.entry(value).or_default().push((state.path, state.barrier));
        }
    }

    /// The paths of a state on which they say nothing.
    fn unmarked(&self, world: &World, state: &State, value: Value) -> Term {
        let (terms, marks) = (world.terms, self.0.get(&value).map_or(&[][..], Vec::as_slice));
        terms.spend(marks.len());
        marks.iter().fold(state.path, |rest, &(path, barrier)| {
            terms.and_not(rest, terms.and(path, world.obligations.has_passed(barrier)))
        })
    }
}

/// The target's, on the paths where they may be new.
#[derive(Default)]
pub struct NewMarks {
    /// With their bits, those since its last call or return. They may be of its operands.
    latest: Vec<(Term, Term)>,
    earlier: Vec<Term>,
}

impl NewMarks {
    /// Of two computed values with the same terms, only one may vary, as with `v - v` and `v & 0`.
    pub fn add(&mut self, world: &World, marks: &Marks, state: &State, value: Value, outside: Outside) {
        match outside {
            Outside::Nothing => {}
            Outside::Itself => self.latest.push((value.bits, marks.unmarked(world, state, value))),
            Outside::Computed => self.latest.push((value.bits, state.path)),
        }
    }

    /// At a call or a return. `marked` are its operands, each in a case in which the source's is `noundef` there too.
    pub fn settle(&mut self, terms: &Terms, marked: impl Iterator<Item = (Value, Term)>) {
        for (operand, case) in marked {
            for (_, paths) in self.latest.iter_mut().filter(|(bits, _)| *bits == operand.bits) {
                *paths = terms.and_not(*paths, case);
            }
        }
        self.earlier.extend(self.latest.drain(..).map(|(_, paths)| paths));
    }

    pub fn paths(&self) -> impl Iterator<Item = Term> {
        self.earlier.iter().copied().chain(self.latest.iter().map(|&(_, paths)| paths))
    }
}
