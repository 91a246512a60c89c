//! Branches, phis and returns.

use super::{Outcome, Run, Task};
use crate::ir::LocalId;
use crate::prove::failure::Problem;
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, TRUE, Term};
use crate::syntax::Instruction;

impl<'m> Run<'_, '_, '_, 'm> {
    pub(super) fn branch(&mut self, local: LocalId, instruction: &Instruction<'m>) -> Outcome<()> {
        let (terms, labels) = (self.terms, self.code.labels(local, instruction));
        if let [_] = instruction.operands[..] {
            return self.go_to(labels.into_iter().zip([TRUE]));
        }
        let subject = self.scalar(&instruction.operands[0])?;
        self.require(subject.is_defined(terms), "its condition may be poison")?;
        if instruction.keyword.text == "br" {
            return self.go_to(labels.into_iter().zip([subject.bits, terms.not(subject.bits)]));
        }
        let mut cases = Vec::new();
        for (case, &label) in instruction.operands[2..].iter().step_by(2).zip(&labels[1..]) {
            cases.push((self.scalar(case)?.bits, label));
        }
        // The order of the cases says nothing, and must not show in the terms.
        cases.sort_by_key(|&(value, _)| terms.value(value));
        let (mut edges, mut is_default) = (Vec::new(), TRUE);
        for (value, label) in cases {
            let is_case = terms.equal(subject.bits, value);
            edges.push((label, terms.and(is_default, is_case)));
            is_default = terms.and_not(is_default, is_case);
        }
        edges.push((labels[0], is_default));
        self.go_to(edges)
    }

    /// Sends the state to each block on its condition. The conditions exclude each other.
    pub(super) fn go_to(&mut self, edges: impl IntoIterator<Item = (LocalId, Term)>) -> Outcome<()> {
        let mut conditions: Vec<(LocalId, Term)> = Vec::new();
        for (label, condition) in edges {
            match conditions.iter_mut().find(|(known, _)| *known == label) {
                Some((_, any)) => *any = self.terms.or(*any, condition),
                None => conditions.push((label, condition)),
            }
        }
        let (leaving, line) = (self.state.clone(), self.line);
        for (label, condition) in conditions {
            self.state.path = self.terms.and(leaving.path, condition);
            if self.state.path != FALSE {
                self.follow_edge(label)?;
            }
            (self.state, self.line) = (leaving.clone(), line);
        }
        Ok(())
    }

    fn follow_edge(&mut self, label: LocalId) -> Outcome<()> {
        let (code, from) = (self.code, &self.graph.nodes[self.node]);
        let &(_, node) = from.successors.iter().find(|(known, _)| *known == label).ok_or(Problem::Invalid)?;
        let mut phis = Vec::new();
        for (local, phi) in code.instructions_in(label).filter(|(_, instruction)| instruction.keyword.text == "phi") {
            let mut entries = phi.operands.chunks_exact(2);
            let entry =
                entries.find(|entry| code.local(local, &entry[1].value) == Some(from.block)).ok_or(Problem::Invalid)?;
            self.line = code.line(local);
            let value = self.operand(&entry[0])?;
            phis.push((local, self.under_float_flags(phi, &entry[0].ty, value)?));
        }
        phis.iter().for_each(|(local, value)| self.state.define(*local, value));
        self.state.keep_values(&code.live[&label]);
        if self.graph.is_back_edge(self.node, node) {
            return self.end_turn(node);
        }
        self.arrivals.entry(node).or_default().push(self.state.clone());
        Ok(())
    }

    pub(super) fn leave(&mut self, instruction: &Instruction<'m>) -> Outcome<()> {
        let header = &self.code.header;
        if self.code.has_attribute("noreturn") {
            return self.require(FALSE, "the function is `noreturn`");
        }
        let mut value = instruction.operands.first().map_or(Ok(Vec::new()), |operand| self.operand(operand))?;
        self.constrain(&mut value, &header.result, &header.result_attributes)?;
        self.require_returned_argument(&value)?;
        if self.task != Task::Check {
            self.note(|trace| &mut trace.returns, &[], value);
            return Ok(());
        }
        let candidates = self.due(&self.world.trace.returns, |_| true);
        let matched = self.cover(candidates, Depth::Full, |run, attempt, step| {
            run.refine_all(attempt, &step.what, &value)?;
            run.same_memory_at_return(attempt, step.memory, run.state.memory)
        });
        matched.map(drop).map_err(Problem::Unmatched)
    }
}
