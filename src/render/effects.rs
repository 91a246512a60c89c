//! `--effects`: the functions that got better or worse, the most notable first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use super::Report;
use super::hunks::write_rehashed;
use super::terminal::{Role, Terminal};
use super::wording::{counted, grouped};
use crate::diff::{Check, Effect, Effects, Entry, Measure, Operation, Section, SectionKind, Totals};
use crate::pair::{Pair, Side};

/// All changed functions, of any number of entries. `P` is what a format needs to point at one.
pub struct Ranking<P> {
    notable: Vec<Function<P>>,
    functions: usize,
    instructions: Pair<usize>,
    /// Of those that have machine code.
    bytes: Option<Pair<usize>>,
    grown: usize,
    shrunk: usize,
}

pub struct Function<P> {
    pub place: P,
    size: Pair<usize>,
    effects: Effects,
}

impl<P> Default for Ranking<P> {
    fn default() -> Self {
        Ranking { notable: Vec::new(), functions: 0, instructions: Pair::default(), bytes: None, grown: 0, shrunk: 0 }
    }
}

impl<P> Ranking<P> {
    pub fn add(&mut self, section: &Section, place: impl FnOnce() -> P) {
        let Section { size, effects, .. } = section;
        if !section.kind.is_function() || *size == Pair::default() {
            return;
        }
        let sum = |sum: Pair<usize>, more: Pair<usize>| Pair::from_fn(|side| sum[side] + more[side]);
        self.functions += 1;
        self.instructions = sum(self.instructions, *size);
        self.bytes = self.bytes.into_iter().chain(effects.bytes).reduce(sum);
        let measured = effects.bytes.unwrap_or(*size);
        self.grown += usize::from(measured.right > measured.left);
        self.shrunk += usize::from(measured.right < measured.left);
        if !effects.list.is_empty() || measured.right > measured.left {
            self.notable.push(Function { place: place(), size: *size, effects: effects.clone() });
        }
    }

    /// Keeps all that have an effect or grew much, and a few that grew less.
    pub fn sorted(mut self) -> Self {
        const LEAST_BY_SIZE: usize = 5;
        self.notable.sort_by_cached_key(|function| (function.tier(), Reverse(function.change())));
        let mut by_size = 0;
        self.notable.retain(|function| {
            by_size += usize::from(function.effects.list.is_empty());
            let grew_much = function.size.right >= function.size.left + (function.size.left / 10).max(10);
            !function.effects.list.is_empty() || grew_much || by_size <= LEAST_BY_SIZE
        });
        self
    }

    pub fn listed(&self) -> &[Function<P>] {
        &self.notable
    }

    /// As in `12 functions changed, 3 grew and 2 shrank: 410 -> 452 instructions (+10%)`. `None` if no function changed.
    pub fn describe(&self) -> Option<String> {
        let (grown, shrunk) = (grouped(self.grown), grouped(self.shrunk));
        let sizes = describe_sizes(self.instructions, self.bytes);
        (self.functions > 0).then(|| {
            format!("{} changed, {grown} grew and {shrunk} shrank: {sizes}", counted(self.functions, "function"))
        })
    }

    /// As in `vectorized 1 better; inlined 2 worse, 1 better`. `None` if there are none.
    pub fn describe_kinds(&self) -> Option<String> {
        let mut effects: Vec<&Effect> = self.notable.iter().flat_map(|function| &function.effects.list).collect();
        effects.sort_by_key(|effect| &effect.measure);
        let kinds = effects.chunk_by(|one, next| one.kind() == next.kind()).map(|alike| {
            let worse = alike.iter().filter(|effect| effect.is_worse()).count();
            let counts =
                [(worse, "worse"), (alike.len() - worse, "better")].into_iter().filter(|&(count, _)| count > 0);
            let counts: Vec<String> = counts.map(|(count, word)| format!("{} {word}", grouped(count))).collect();
            format!("{} {}", alike[0].kind(), counts.join(", "))
        });
        kinds.reduce(|all, next| format!("{all}; {next}"))
    }

    /// As in `490 functions (26 grew a little)`: those that are not [`Ranking::listed`], if there are any.
    fn describe_rest(&self) -> Option<String> {
        let grown = self.grown - self.notable.iter().filter(|function| function.has_grown()).count();
        let grown = if grown > 0 { format!(" ({} grew a little)", grouped(grown)) } else { String::new() };
        Some(self.functions - self.notable.len())
            .filter(|&rest| rest > 0)
            .map(|rest| counted(rest, "function") + &grown)
    }
}

/// The most notable first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    LostOptimization,
    GrewOrCostsMore,
    Better,
}

impl<P> Function<P> {
    fn tier(&self) -> Tier {
        let mut worse = self.effects.list.iter().filter(|effect| effect.is_worse());
        if worse.clone().any(|effect| effect.measure.is_optimization()) {
            Tier::LostOptimization
        } else if self.has_grown() || worse.next().is_some() {
            Tier::GrewOrCostsMore
        } else {
            Tier::Better
        }
    }

    fn has_grown(&self) -> bool {
        let size = self.effects.bytes.unwrap_or(self.size);
        size.right > size.left
    }

    /// By how much its size changed, counting only growth while it is worse for that.
    fn change(&self) -> usize {
        let size = self.effects.bytes.unwrap_or(self.size);
        if self.tier() == Tier::GrewOrCostsMore {
            size.right.saturating_sub(size.left)
        } else {
            size.left.abs_diff(size.right)
        }
    }

    pub fn sizes(&self) -> String {
        describe_sizes(self.size, self.effects.bytes)
    }

    pub fn effects(&self) -> Vec<(&Effect, usize)> {
        distinct(&self.effects.list)
    }
}

/// Each effect, what got worse first, with how often it occurs.
fn distinct(effects: &[Effect]) -> Vec<(&Effect, usize)> {
    let mut effects: Vec<&Effect> = effects.iter().collect();
    effects.sort_by_key(|effect| (!effect.is_worse(), &effect.measure, effect.counts));
    effects.chunk_by(PartialEq::eq).map(|equal| (equal[0], equal.len())).collect()
}

/// As in `40 -> 52 instructions (+30%), 96 -> 128 bytes (+33%)`.
fn describe_sizes(instructions: Pair<usize>, bytes: Option<Pair<usize>>) -> String {
    let describe = |Pair { left, right }: Pair<usize>, noun: &str| {
        if left == right {
            return counted(left, noun);
        }
        let percent = 100. * (right as f64 / left as f64 - 1.);
        let digits = usize::from(percent.abs() < 9.5);
        let change = match (left, right) {
            (0, _) => " (new)".to_owned(),
            (_, 0) => " (gone)".to_owned(),
            _ => format!(" ({percent:+.digits$}%)"),
        };
        format!("{} -> {}{change}", grouped(left), counted(right, noun))
    };
    describe(instructions, "instruction")
        + &bytes.map(|bytes| format!(", {}", describe(bytes, "byte"))).unwrap_or_default()
}

impl Effect {
    /// Its `kind` in JSON.
    pub fn kind(&self) -> &'static str {
        match self.measure {
            Measure::Vectorized { .. } => "vectorized",
            Measure::Inlined { .. } => "inlined",
            Measure::Unrolled | Measure::FullyUnrolled => "unrolled",
            Measure::Checks(_) => "checks",
            Measure::Stack => "stack",
            Measure::Copies | Measure::CopiedBytes => "copies",
            Measure::Allocations => "allocations",
            Measure::InLoop(_) => "in-loops",
        }
    }

    pub fn direction(&self) -> &'static str {
        if self.is_worse() { "worse" } else { "better" }
    }

    /// As in "`clamp` is no longer inlined". `code` marks up a name.
    pub fn describe(&self, code: impl Fn(&str) -> String) -> String {
        let (Pair { left, right }, side) = (self.counts, self.larger_side());
        let (most, now) = (self.counts[side], if side == Side::Left { "no longer" } else { "now" });
        let change = |what: &str| format!("{what}: {} -> {}", grouped(left), grouped(right));
        match &self.measure {
            Measure::Vectorized { is_scalable } => {
                let width =
                    |side: Side| format!("{}{}", if is_scalable[side] { "vscale x " } else { "" }, self.counts[side]);
                match left.min(right) {
                    0 => format!("a loop is {now} vectorized (width {})", width(side)),
                    _ => format!(
                        "a loop is vectorized with width {} instead of {}",
                        width(Side::Right),
                        width(Side::Left)
                    ),
                }
            }
            Measure::Unrolled if left.min(right) == 0 => format!("a loop is {now} unrolled ({most} times)"),
            Measure::Unrolled => format!("a loop is unrolled {right} times instead of {left}"),
            Measure::FullyUnrolled => format!("a loop is {now} fully unrolled"),
            Measure::Inlined { callee, calls } => match *calls {
                1 => format!("{} is {now} inlined", code(callee)),
                all if all == most => format!("{} is {now} inlined ({all} calls)", code(callee)),
                all => format!("{} is {now} inlined at {most} of {all} calls", code(callee)),
            },
            Measure::Checks(Check::Bounds) => change("bounds checks"),
            Measure::Checks(Check::Overflow) => change("overflow checks"),
            Measure::Checks(Check::DivisionByZero) => change("checks for division by zero"),
            Measure::Checks(Check::Other) => change("other ways to panic or trap"),
            Measure::Stack => change("bytes of stack"),
            Measure::Copies => change("calls of memcpy, memmove or memset"),
            Measure::CopiedBytes => change("bytes that memcpy, memmove or memset write"),
            Measure::Allocations => change("allocations"),
            Measure::InLoop(Operation::Call) => change("calls in a loop"),
            Measure::InLoop(Operation::Division) => change("divisions in a loop"),
            Measure::InLoop(Operation::Load) => change("loads in a loop"),
            Measure::InLoop(Operation::Store) => change("stores in a loop"),
        }
    }
}

/// What follows the description of an effect that occurs so many `times`, as in `, in 3 loops [licm, on the left]`.
pub fn details(effect: &Effect, times: usize) -> String {
    let pass =
        effect.pass.as_ref().map(|(side, pass)| format!(" [{pass}, on the {}]", side.name())).unwrap_or_default();
    // Only effects on loops can recur.
    if times > 1 { format!(", in {times} loops{pass}") } else { pass }
}

/// A line for each.
pub fn write_effects(out: &mut Terminal, effects: &[Effect]) -> fmt::Result {
    distinct(effects).into_iter().try_for_each(|(effect, times)| {
        let side = if effect.is_worse() { Side::Left } else { Side::Right };
        out.write(Role::Line(side), &format!("  {:8}", format!("{}:", effect.direction())))?;
        out.write(Role::Plain, &(effect.describe(|name| format!("`{name}`")) + &details(effect, times)))?;
        out.end_with_comment(effect.source.as_deref())
    })
}

/// A function's name as people know it, after that of its file or pass.
pub fn name_in(entry: &Entry, section: &Section) -> String {
    let name = section.demangled().unwrap_or_else(|| super::wording::both_names(&section.name, ""));
    entry.subject.name().map_or(name.clone(), |place| format!("{place}: {name}"))
}

#[derive(Default)]
pub struct EffectsReport {
    ranking: Ranking<String>,
    /// How many sections of each kind have no code.
    others: BTreeMap<SectionKind, usize>,
    /// What could not be looked into.
    remarks: Vec<String>,
}

impl Report for EffectsReport {
    fn add(&mut self, _: &mut Terminal, entry: &Entry) -> fmt::Result {
        self.remarks.extend(entry.heading().filter(|_| entry.diff().is_none()));
        for section in entry.sections() {
            let verdict = section.proof.as_ref().map(|proof| format!(" ({})", proof.label())).unwrap_or_default();
            self.ranking.add(section, || name_in(entry, section) + &verdict);
            if section.kind == SectionKind::NotIr {
                let place = entry.subject.name().map(|name| name + ": ").unwrap_or_default();
                self.remarks.push(format!("{place}{} differs", section.title()));
            } else if section.size == Pair::default() {
                *self.others.entry(section.kind).or_default() += 1;
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        let ranking = self.ranking.sorted();
        totals.verdicts.describe().iter().try_for_each(|verdicts| out.write_line(Role::Heading, verdicts))?;
        // One function's own line says it all.
        let has_summary = ranking.functions > 1 || ranking.listed().is_empty();
        for summary in [ranking.describe(), ranking.describe_kinds()].iter().flatten().filter(|_| has_summary) {
            out.write_line(Role::Heading, summary)?;
        }
        for (index, function) in ranking.listed().iter().enumerate() {
            if index == 0 && has_summary {
                out.end_line()?;
            }
            out.write(Role::Label, &function.place)?;
            out.write_line(Role::Plain, &format!(": {}", function.sizes()))?;
            write_effects(out, &function.effects.list)?;
        }
        let functions = ranking.describe_rest();
        let others = self.others.iter().rev().map(|(kind, &count)| match kind {
            SectionKind::Function | SectionKind::MachineFunction => counted(count, "declaration"),
            _ => kind.counted(count),
        });
        if let Some(rest) = functions.into_iter().chain(others).reduce(|all, next| format!("{all}, {next}")) {
            out.write_line(Role::Comment, &format!("changed without an effect: {rest}"))?;
        }
        self.remarks.iter().try_for_each(|remark| out.write_line(Role::Plain, remark))?;
        write_rehashed(out, totals.rehashed)
    }
}
