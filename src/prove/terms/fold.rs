//! Keeps BDDs small, at the price of what they can tell.
//!
//! A value that many branches choose drags their conditions into all that is asked of it, and a few such values make a
//! BDD grow beyond any budget. So a large condition can be *folded* into one atom, and a comparison can be left outside
//! a large choice. What did not change is then still one term on both sides, and the solvers see into
//! what did.

use rustc_hash::FxHashSet;

use super::{FALSE, Node, Operator, Sign, TRUE, Term, Terms};

const MOST_NODES: u16 = 32;

impl Terms {
    /// The same condition, as one atom if it is large.
    pub fn folded(&self, condition: Term) -> Term {
        if self.nodes_in(condition) <= MOST_NODES {
            return condition;
        }
        self.apply(Operator::Folded, 1, &[condition])
    }

    /// A condition as it was before it was [`Terms::folded`].
    pub fn opened(&self, condition: Term) -> Term {
        let whole = self.operands(condition, Operator::Decide).filter(|parts: &[Term; 3]| parts[1..] == [TRUE, FALSE]);
        whole.and_then(|[atom, ..]| self.operands(atom, Operator::Folded)).map_or(condition, |[inner]| inner)
    }

    /// Whether a term is a folded condition or a large choice.
    pub fn is_folded(&self, term: Term) -> bool {
        match self.operator(term) {
            Operator::Choose => self.weight(term) > MOST_NODES,
            operator => operator == Operator::Folded,
        }
    }

    pub fn has_folded_summand(&self, term: Term) -> bool {
        self.linear(term).summands.iter().any(|&(summand, _)| self.is_folded(summand))
    }

    /// An atom about what is folded, as a condition and what the atom comes to where that holds and where it does not.
    pub fn unfolded(&self, atom: Term) -> Option<[Term; 3]> {
        if let Some([condition]) = self.operands(atom, Operator::Folded) {
            return Some([condition, TRUE, FALSE]);
        }
        let [subject, bound] = self.operands(atom, Operator::Below)?;
        let [condition, then, otherwise] = self.operands(subject, Operator::Choose)?;
        let is_below = |term| self.less(Sign::Unsigned, term, bound);
        self.has_few_offsets(subject).then(|| [condition, is_below(then), is_below(otherwise)])
    }

    /// Like [`Terms::unknowns`], with what is folded as one.
    pub fn leaves(&self, term: Term) -> Vec<Term> {
        let is_leaf = |part| matches!(self.operator(part), Operator::Unknown(_)) || self.is_folded(part);
        let mut parts = self.parts_within(&[term], |part| !is_leaf(part));
        parts.retain(|&part| is_leaf(part));
        parts.sort_unstable();
        parts
    }

    pub(super) fn weight_of_new(&self, node: &Node) -> u16 {
        // One that stays folded is a single subject.
        let part = |term| Some(self.weight(term)).filter(|&weight| weight <= MOST_NODES).unwrap_or(1);
        match (node.operator, &node.operands[..]) {
            // Jumps are threaded over these, so a comparison should see into them.
            (Operator::Choose, &[condition, then, otherwise])
                if self.value(then).or(self.value(otherwise)).is_some() =>
            {
                1 + self.nodes_in(condition).max(part(then) + part(otherwise))
            }
            (Operator::Choose, &[condition, then, otherwise]) => {
                self.nodes_in(condition) + part(then) + part(otherwise)
            }
            (Operator::Constant(_), _) => 0,
            (_, &[first, ..]) if node.width > 1 => part(first).max(1),
            _ => 1,
        }
    }

    fn weight(&self, term: Term) -> u16 {
        if term.is_decision() { 1 } else { self.with_entry(term, |entry| entry.weight) }
    }

    /// It stops counting above [`MOST_NODES`].
    fn nodes_in(&self, condition: Term) -> u16 {
        if condition <= TRUE {
            return 0;
        }
        let (mut seen, mut pending) = (FxHashSet::default(), vec![condition]);
        while let Some(term) = pending.pop().filter(|_| seen.len() <= usize::from(MOST_NODES)) {
            if let Some(decision) = self.as_decision(term).filter(|_| seen.insert(term)) {
                pending.extend([decision.then, decision.otherwise]);
            }
        }
        self.spend(seen.len() / 4);
        seen.len() as u16
    }
}
