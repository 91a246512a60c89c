//! What is known to hold, and what follows from it without a solver.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::prove::terms::{FALSE, Operator, TRUE, Term, Terms};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fact {
    pub path: Term,
    pub condition: Term,
}

pub struct Facts<'t> {
    terms: &'t Terms,
    all: FxHashSet<Fact>,
    by_atom: FxHashMap<Term, Vec<Fact>>,
    /// For each unknown, the atoms of facts that it occurs in. An atom about bounds goes by the size of its object.
    atoms_by_unknown: FxHashMap<Term, Vec<Term>>,
    filed_atoms: FxHashSet<Term>,
    unknowns: FxHashMap<Term, Rc<[Term]>>,
    /// The paths on which the source has undefined behaviour whatever the values.
    dead_ends: Vec<Term>,
}

impl<'t> Facts<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        let (all, by_atom, atoms_by_unknown, filed_atoms, unknowns) = Default::default();
        Facts { terms, all, by_atom, atoms_by_unknown, filed_atoms, unknowns, dead_ends: Vec::new() }
    }

    /// Notes that a condition holds on a path.
    pub fn assume(&mut self, path: Term, condition: Term) {
        if condition == FALSE {
            return self.dead_ends.push(path);
        }
        let atoms = self.terms.atoms(condition);
        for &atom in &atoms {
            if self.filed_atoms.insert(atom) {
                self.keys_of(atom).iter().for_each(|&key| self.atoms_by_unknown.entry(key).or_default().push(atom));
            }
        }
        self.assume_about(&atoms, path, condition);
    }

    /// The same, for a condition that is of use only in questions about some of its atoms.
    pub fn assume_about(&mut self, atoms: &[Term], path: Term, condition: Term) {
        if condition != TRUE && self.all.insert(Fact { path, condition }) {
            atoms.iter().for_each(|&atom| self.by_atom.entry(atom).or_default().push(Fact { path, condition }));
        }
    }

    pub fn unknowns_in(&mut self, term: Term) -> Rc<[Term]> {
        self.unknowns.entry(term).or_insert_with(|| self.terms.unknowns(term).into()).clone()
    }

    /// What an atom is filed under.
    pub fn keys_of(&mut self, atom: Term) -> Rc<[Term]> {
        match self.terms.operands(atom, Operator::InBounds) {
            Some([_, size]) => Rc::new([size]),
            None => self.unknowns_in(atom),
        }
    }

    pub fn about(&self, atom: Term) -> &[Fact] {
        self.by_atom.get(&atom).map_or(&[], Vec::as_slice)
    }

    pub fn atoms_under(&self, key: Term) -> &[Term] {
        self.atoms_by_unknown.get(&key).map_or(&[], Vec::as_slice)
    }

    /// A case together with the facts about some atoms, as far as it takes for a condition to follow. The facts that
    /// hold all through the case come first, since there are many others about what happens later.
    pub fn known_in(&self, case: Term, atoms: &[Term], condition: Term) -> Term {
        let terms = self.terms;
        let without =
            |known, &path: &Term| if terms.overlaps(known, path) { terms.and_not(known, path) } else { known };
        let mut known = self.dead_ends.iter().fold(case, without);
        known =
            self.with_facts(known, atoms, condition, |fact| terms.entails(case, fact.path).then_some(fact.condition));
        if !terms.entails(known, condition) {
            let between = atoms.iter().filter(|&&atom| self.lies_between_bounds(case, atom));
            known = between.fold(known, |known, &atom| terms.and(known, terms.holding(atom)));
        }
        self.with_facts(known, atoms, condition, |fact| {
            terms.overlaps(case, fact.path).then(|| terms.implies(terms.given(fact.path, case), fact.condition))
        })
    }

    /// Adds what the facts about some atoms `tell`, and then those about the atoms of those.
    fn with_facts(
        &self,
        mut known: Term,
        atoms: &[Term],
        condition: Term,
        tell: impl Fn(Fact) -> Option<Term>,
    ) -> Term {
        const HOPS: usize = 3;
        const MOST_FACTS: usize = 32;
        let terms = self.terms;
        let (mut frontier, mut seen_atoms) = (atoms.to_vec(), FxHashSet::from_iter(atoms.iter().copied()));
        let (mut seen, mut used) = (FxHashSet::default(), 0);
        for _ in 0..HOPS {
            for &fact in std::mem::take(&mut frontier).into_iter().flat_map(|atom| self.about(atom)) {
                if used == MOST_FACTS || terms.entails(known, condition) {
                    return known;
                }
                if let Some(more) =
                    seen.insert(fact).then(|| tell(fact)).flatten().filter(|&more| !terms.entails(known, more))
                {
                    (known, used) = (terms.and(known, more), used + 1);
                    frontier.extend(terms.atoms(fact.condition).into_iter().filter(|&atom| seen_atoms.insert(atom)));
                }
            }
        }
        known
    }

    /// An address is in bounds if one before it and one after it are.
    fn lies_between_bounds(&self, case: Term, atom: Term) -> bool {
        let terms = self.terms;
        let Some([offset, size]) = terms.operands(atom, Operator::InBounds) else { return false };
        let distance = |&other: &Term| {
            let [its_offset, _] = terms.operands(other, Operator::InBounds)?;
            let distance = terms
                .signed_value(terms.subtract(its_offset, offset))
                .filter(|distance| distance.unsigned_abs() >> (terms.width(offset) - 2) == 0)?;
            let shows_it =
                |fact: &Fact| terms.entails(case, fact.path) && terms.entails(fact.condition, terms.holding(other));
            self.about(other).iter().any(shows_it).then_some(distance)
        };
        let distances: Vec<i128> = self.atoms_under(size).iter().filter_map(distance).collect();
        distances.iter().any(|&distance| distance <= 0) && distances.iter().any(|&distance| distance >= 0)
    }
}
