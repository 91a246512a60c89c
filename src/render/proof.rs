//! What the reports for people say about proofs.

use std::fmt;

use super::terminal::{Role, Terminal};
use super::wording::grouped;
use crate::diff::excerpt::{WIDTH, start_of};
use crate::diff::{Diff, Proof, Section, Verdict, VerdictCounts, Witness};
use crate::pair::Side;

impl Verdict {
    /// What reports call it: `equivalent`, `refines`, `differs` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Equivalent => "equivalent",
            Verdict::Refines => "refines",
            Verdict::Differs => "differs",
            Verdict::Unknown => "unknown",
        }
    }

    pub(super) fn role(self) -> Role {
        match self {
            Verdict::Equivalent | Verdict::Refines => Role::Line(Side::Right),
            Verdict::Differs => Role::Line(Side::Left),
            Verdict::Unknown => Role::Note,
        }
    }
}

impl VerdictCounts {
    /// Each verdict with its count; none if no proof was tried.
    pub fn listed(&self) -> Vec<(Verdict, usize)> {
        if *self == VerdictCounts::default() {
            return Vec::new();
        }
        vec![
            (Verdict::Equivalent, self.equivalent),
            (Verdict::Refines, self.refines),
            (Verdict::Differs, self.differs),
            (Verdict::Unknown, self.unknown),
        ]
    }

    /// As in `12 equivalent, 3 refines, 0 differs, 1 unknown`.
    pub fn describe(&self) -> Option<String> {
        let counts = self.listed().into_iter().map(|(verdict, count)| format!("{} {}", grouped(count), verdict.name()));
        counts.reduce(|all, next| format!("{all}, {next}"))
    }
}

impl Diff {
    /// The least reassuring verdict, or `not proved` if all are proofs but something else differs too.
    pub(super) fn overall_verdict(&self) -> Option<&'static str> {
        let verdicts: Vec<Verdict> =
            self.sections.iter().filter_map(|section| Some(section.proof.as_ref()?.verdict)).collect();
        let worst_first = [Verdict::Differs, Verdict::Unknown, Verdict::Refines, Verdict::Equivalent];
        let worst = worst_first.into_iter().find(|verdict| verdicts.contains(verdict))?;
        Some(if worst.is_proved() && !self.is_proved() { "not proved" } else { worst.name() })
    }
}

impl Section {
    /// Whether a proof takes the place of its blocks in a report.
    pub(super) fn is_body_proved(&self) -> bool {
        self.proof.as_ref().is_some_and(|proof| proof.verdict.is_proved())
    }
}

impl Proof {
    /// The verdict, and whether it leaves something uncovered.
    pub(super) fn label(&self) -> String {
        let rest = match self.verdict.is_proved() {
            true if self.leaves_header => ", but its header differs",
            false if self.agrees_where_defined => ", but proved to agree wherever neither has undefined behaviour",
            _ => "",
        };
        format!("{}{rest}", self.verdict.name())
    }

    /// The label and the reason.
    pub(super) fn headline(&self) -> String {
        match &self.reason {
            Some(reason) => format!("{}: {reason}", self.label()),
            None => self.label(),
        }
    }

    /// What a text report says: one line for a proof, and else the headline with the whole witness below it.
    pub(super) fn lines(&self) -> (String, Vec<String>) {
        match &self.witness {
            None => (self.headline(), Vec::new()),
            Some(witness) if self.verdict.is_proved() => {
                (format!("{} ({})", self.headline(), witness.in_short()), Vec::new())
            }
            Some(witness) => {
                let lines = witness.parts().into_iter().map(|(name, text)| format!("{:10}{text}", format!("{name}:")));
                (self.headline(), lines.collect())
            }
        }
    }
}

impl Witness {
    /// Each fact with what it is about.
    pub(super) fn parts(&self) -> Vec<(&'static str, String)> {
        let mut parts = Vec::new();
        if !self.arguments.is_empty() {
            parts.push(("given", self.arguments.join(", ")));
        }
        parts.extend(self.memory.iter().map(|fact| ("memory", fact.clone())));
        parts.extend(self.calls.iter().map(|fact| ("call", fact.clone())));
        parts.extend(Side::BOTH.map(|side| (side.name(), self.outcomes[side].clone())));
        parts
    }

    /// As in `given i8 %a = 127, the left returns poison and the right returns i8 -128`.
    pub(super) fn in_short(&self) -> String {
        let mut facts = [&self.arguments[..], &self.memory, &self.calls].concat();
        // A fact that is cut short would seem to hold another number.
        let fits = |count: &usize| facts[..*count].join(", ").chars().count() <= WIDTH;
        let count = (2..=facts.len()).take_while(fits).last().unwrap_or(1);
        if count < facts.len() {
            facts.splice(count.., ["...".to_owned()]);
        }
        let given = if facts.is_empty() {
            String::new()
        } else {
            format!("given {}, ", start_of(&facts.join(", "), 2 * WIDTH))
        };
        let outcomes = self.outcomes.as_ref().map(|outcome| start_of(outcome, 2 * WIDTH));
        format!("{given}the left {} and the right {}", outcomes.left, outcomes.right)
    }
}

/// `function f: VERDICT`, and below it the lines of any witness, each after `indent`.
pub fn write_verdict(out: &mut Terminal, section: &Section, indent: &str) -> fmt::Result {
    let Some(proof) = &section.proof else { return Ok(()) };
    let (headline, witness) = proof.lines();
    out.write(Role::Heading, &format!("{}: ", section.title()))?;
    out.write(proof.verdict.role(), &headline)?;
    out.end_with_comment(section.demangled().as_deref())?;
    witness.iter().try_for_each(|line| out.write_line(Role::Note, &format!("{indent}{line}")))
}
