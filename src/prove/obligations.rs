//! Decides whether a condition holds, given all that the source's having no undefined behaviour implies.
//!
//! Decision diagrams settle most. The solver gets the rest, one small question at a time: the condition, and the part of
//! the path and of the facts that shares unknowns with it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::solver::{Answer, Fault, Solver};
use super::terms::smt::{self, Functions};
use super::terms::{FALSE, Operator, TRUE, Term, Terms};

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Without the solver.
    Logic,
    /// With a small question, for what would only be a help.
    Quick,
    Full,
}

/// Where something is to be shown, and how hard to try.
#[derive(Clone, Copy)]
pub struct Attempt {
    /// The paths that lead to the instruction at hand.
    pub path: Term,
    /// The part of them that the question is about.
    pub case: Term,
    pub depth: Depth,
}

impl Attempt {
    pub fn new(path: Term, depth: Depth) -> Attempt {
        Attempt { path, case: path, depth }
    }

    pub fn within(self, terms: &Terms, condition: Term) -> Attempt {
        Attempt { case: terms.and(self.case, condition), ..self }
    }
}

/// The solver's part in one proof. It outlasts the rounds, each of which has its own terms.
pub struct Consultation<'s> {
    pub solver: &'s mut Solver,
    /// For each question, in the solver's units.
    pub limit: u64,
    pub questions_left: u32,
    pub answers: FxHashMap<String, Answer>,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fact {
    path: Term,
    condition: Term,
}

pub struct Obligations<'t, 's> {
    terms: &'t Terms,
    pub consultation: &'t mut Consultation<'s>,
    facts: FxHashSet<Fact>,
    by_atom: FxHashMap<Term, Vec<Fact>>,
    /// For each unknown, the atoms of facts that it occurs in.
    atoms_by_unknown: FxHashMap<Term, Vec<Term>>,
    indexed_atoms: FxHashSet<Term>,
    unknowns: FxHashMap<Term, Rc<[Term]>>,
    /// The paths on which the source has undefined behaviour whatever the values.
    dead_ends: Vec<Term>,
    /// The solver's values for the last question that it refuted at full depth.
    pub counterexample: FxHashMap<Term, u128>,
}

/// How far from a condition facts are gathered for the solver.
struct Reach {
    hops: usize,
    most_facts: usize,
    functions: Functions,
}

const NEAR: Reach = Reach { hops: 1, most_facts: 24, functions: Functions::Abstracted };
const FAR: Reach = Reach { hops: 3, most_facts: 80, functions: Functions::Applied };

impl<'t, 's> Obligations<'t, 's> {
    pub fn new(terms: &'t Terms, consultation: &'t mut Consultation<'s>) -> Self {
        let (facts, by_atom, atoms_by_unknown, indexed_atoms, unknowns, counterexample) = Default::default();
        Obligations {
            terms,
            consultation,
            facts,
            by_atom,
            atoms_by_unknown,
            indexed_atoms,
            unknowns,
            dead_ends: Vec::new(),
            counterexample,
        }
    }

    /// Notes that a condition holds on a path.
    pub fn assume(&mut self, path: Term, condition: Term) {
        match condition {
            TRUE => {}
            FALSE => self.dead_ends.push(path),
            _ => {
                let atoms = self.terms.atoms(condition);
                for &atom in atoms.iter().filter(|&&atom| self.indexed_atoms.insert(atom)).collect::<Vec<_>>() {
                    self.unknowns_in(atom)
                        .iter()
                        .for_each(|&unknown| self.atoms_by_unknown.entry(unknown).or_default().push(atom));
                }
                self.assume_about(&atoms, path, condition);
            }
        }
    }

    /// The same, for a condition that is of use only in questions about some of its atoms.
    pub fn assume_about(&mut self, atoms: &[Term], path: Term, condition: Term) {
        if self.facts.insert(Fact { path, condition }) {
            atoms.iter().for_each(|&atom| self.by_atom.entry(atom).or_default().push(Fact { path, condition }));
        }
    }

    pub fn unknowns_in(&mut self, term: Term) -> Rc<[Term]> {
        self.unknowns.entry(term).or_insert_with(|| self.terms.unknowns(term).into()).clone()
    }

    pub fn holds(&mut self, attempt: Attempt, condition: Term) -> bool {
        let terms = self.terms;
        if terms.entails(attempt.case, condition) {
            return true;
        }
        let goal = terms.implies(attempt.case, condition);
        let mut atoms = terms.atoms(terms.given(goal, attempt.path));
        let doubt = self.without_dead_ends(terms.not(goal));
        if self.is_ruled_out_by_facts(doubt, &atoms) {
            return true;
        }
        if atoms.is_empty() {
            // The path itself is in doubt, most likely for its latest branches.
            atoms = terms.atoms(doubt).into_iter().rev().filter(|&atom| !self.is_opaque(atom)).take(3).collect();
        }
        let holds = (attempt.depth >= Depth::Quick && self.is_ruled_out_by_solver(doubt, &atoms, NEAR, false))
            || (attempt.depth == Depth::Full && self.is_ruled_out_by_solver(doubt, &atoms, FAR, true));
        if holds {
            self.assume_about(&atoms, attempt.case, condition);
        }
        holds
    }

    fn is_opaque(&self, atom: Term) -> bool {
        matches!(self.terms.operator(atom), Operator::Unknown(_))
    }

    fn without_dead_ends(&self, doubt: Term) -> Term {
        let terms = self.terms;
        self.dead_ends
            .iter()
            .fold(doubt, |doubt, &path| if terms.overlaps(doubt, path) { terms.and_not(doubt, path) } else { doubt })
    }

    /// Tries the facts about these atoms, and then those about the atoms of those.
    fn is_ruled_out_by_facts(&self, mut doubt: Term, atoms: &[Term]) -> bool {
        const HOPS: usize = 3;
        const MOST_FACTS: usize = 48;
        let terms = self.terms;
        let (mut frontier, mut seen_atoms, mut seen) =
            (atoms.to_vec(), FxHashSet::from_iter(atoms.iter().copied()), FxHashSet::default());
        let mut used = 0;
        for _ in 0..HOPS {
            for fact in std::mem::take(&mut frontier).iter().filter_map(|atom| self.by_atom.get(atom)).flatten() {
                if doubt == FALSE || used == MOST_FACTS {
                    break;
                }
                if !seen.insert(fact) || !terms.overlaps(doubt, fact.path) {
                    continue;
                }
                let known = terms.implies(terms.given(fact.path, doubt), fact.condition);
                if !terms.entails(doubt, known) {
                    (doubt, used) = (terms.and(doubt, known), used + 1);
                    frontier.extend(terms.atoms(fact.condition).into_iter().filter(|&atom| seen_atoms.insert(atom)));
                }
            }
        }
        doubt == FALSE
    }

    fn is_ruled_out_by_solver(&mut self, doubt: Term, atoms: &[Term], reach: Reach, wants_model: bool) -> bool {
        if self.consultation.questions_left == 0 || self.consultation.fault.is_some() || self.terms.is_exhausted() {
            return false;
        }
        let script = smt::script(self.terms, &self.question(doubt, atoms, &reach), reach.functions);
        let consultation = &mut *self.consultation;
        if let Some(known) = consultation.answers.get(&script.text) {
            return *known == Answer::Impossible;
        }
        let answer = consultation.solver.check(&script, consultation.limit).and_then(|answer| {
            if answer == Answer::Possible && wants_model {
                self.counterexample =
                    script.constants.iter().map(|&(term, _)| term).zip(consultation.solver.model(&script)?).collect();
            }
            Ok(answer)
        });
        let answer = answer.unwrap_or_else(|fault| {
            consultation.fault = Some(fault);
            Answer::Undecided
        });
        /// A question that uses up its limit takes as long as about this many others.
        const COST_OF_UNDECIDED: u32 = 50;
        let cost = if answer == Answer::Undecided { COST_OF_UNDECIDED } else { 1 };
        consultation.questions_left = consultation.questions_left.saturating_sub(cost);
        consultation.answers.insert(script.text, answer.clone());
        answer == Answer::Impossible
    }

    /// The doubt and the facts that bear on it, without the atoms that have nothing to do with it.
    fn question(&mut self, doubt: Term, atoms: &[Term], reach: &Reach) -> Vec<Term> {
        /// A fact that holds only on some of the paths in doubt is left out if it takes more atoms than this to say which.
        const MOST_PATH_ATOMS: usize = 6;
        let terms = self.terms;
        let on_path = terms.atoms(doubt);
        let (mut kept, mut frontier) = (FxHashSet::from_iter(atoms.iter().copied()), atoms.to_vec());
        let (mut unknowns, mut facts, mut seen) = (FxHashSet::default(), Vec::new(), FxHashSet::default());
        for _ in 0..reach.hops {
            let mut new_unknowns: Vec<Term> = Vec::new();
            let mut related = std::mem::take(&mut frontier);
            for &atom in &related {
                new_unknowns.extend(self.unknowns_in(atom).iter().filter(|&&unknown| unknowns.insert(unknown)));
            }
            for &atom in &on_path {
                if self.unknowns_in(atom).iter().any(|unknown| unknowns.contains(unknown)) && kept.insert(atom) {
                    frontier.push(atom);
                }
            }
            // The atoms that bring in the fewest other unknowns come first.
            related.extend(new_unknowns.iter().filter_map(|unknown| self.atoms_by_unknown.get(unknown)).flatten());
            related.sort_by_cached_key(|atom| {
                (
                    !atoms.contains(atom),
                    self.unknowns[atom].iter().filter(|each| !unknowns.contains(each)).count(),
                    *atom,
                )
            });
            for fact in related.iter().filter_map(|atom| self.by_atom.get(atom)).flatten() {
                if facts.len() == reach.most_facts || !seen.insert(*fact) || !terms.overlaps(doubt, fact.path) {
                    continue;
                }
                let path = terms.given(fact.path, doubt);
                let known = terms.given(terms.implies(path, fact.condition), doubt);
                if known != TRUE && terms.atoms(path).len() <= MOST_PATH_ATOMS && !facts.contains(&known) {
                    facts.push(known);
                    frontier.extend(terms.atoms(known).into_iter().filter(|&atom| kept.insert(atom)));
                }
            }
        }
        facts.push(terms.project(doubt, |atom| kept.contains(&atom)));
        facts
    }

    /// Whether two terms have the same value.
    pub fn are_equal(&mut self, attempt: Attempt, one: Term, other: Term) -> bool {
        /// Beyond so many cases, choices are left to the solver.
        const MOST_CASES: u32 = 64;
        self.are_equal_by_cases(attempt, one, other, &mut { MOST_CASES })
    }

    fn are_equal_by_cases(&mut self, attempt: Attempt, one: Term, other: Term, cases_left: &mut u32) -> bool {
        let terms = self.terms;
        let (one, other) = (terms.chosen(one, attempt.case), terms.chosen(other, attempt.case));
        if one == other || attempt.case == FALSE {
            return true;
        }
        if *cases_left > 0 {
            *cases_left -= 1;
            for (chooser, rest) in [(one.max(other), one.min(other)), (one.min(other), one.max(other))] {
                if let Some([condition, then, otherwise]) = terms.operands(chooser, Operator::Choose) {
                    let mut cases = [(condition, then), (terms.not(condition), otherwise)].into_iter();
                    return cases.all(|(case, value)| {
                        self.are_equal_by_cases(attempt.within(terms, case), value, rest, cases_left)
                    });
                }
            }
            // What the solver cannot or should not look into is equal if its operands are.
            let (first, second) = (terms.node(one), terms.node(other));
            let is_hard = matches!(first.operator, Operator::Unknown(_) | Operator::Divide(_) | Operator::Remainder(_));
            let mut operands = first.operands.iter().zip(&second.operands);
            if is_hard
                && first.operator == second.operator
                && operands.all(|(&one, &other)| self.are_equal_by_cases(attempt, one, other, cases_left))
            {
                return true;
            }
        }
        self.holds(attempt, terms.equal(one, other))
    }
}
