//! Effects and sizes in words.

use crate::demangle::demangle;
use crate::diff::{Check, Effect, Measure, Operation};
use crate::pair::{Pair, Side};
use crate::render::brief::ShortNames;
use crate::render::wording::{counted, grouped};

/// Gives some `functions`, and the callees in some `effects`, the names that `--brief` would.
pub fn shorten<'a>(functions: impl Iterator<Item = &'a mut String>, effects: impl Iterator<Item = &'a mut Effect>) {
    let callees = effects.filter_map(|effect| match &mut effect.measure {
        Measure::Inlined { callee, .. } => Some(callee),
        _ => None,
    });
    let symbols: Vec<&mut String> = functions.chain(callees).collect();
    let names = ShortNames::new(symbols.iter().map(|symbol| symbol.as_str()));
    for symbol in symbols {
        if let Some(short) = names.symbol(symbol) {
            *symbol = short.to_owned();
        }
    }
}

/// Each effect, what got worse first, with how often it occurs.
pub fn distinct(effects: &[Effect]) -> Vec<(&Effect, usize)> {
    let mut effects: Vec<&Effect> = effects.iter().collect();
    effects.sort_by_key(|effect| (!effect.is_worse(), &effect.measure, effect.counts));
    effects.chunk_by(PartialEq::eq).map(|equal| (equal[0], equal.len())).collect()
}

/// As in `40 -> 52 instructions (+30%), 96 -> 128 bytes (+33%)`.
pub fn describe_sizes(instructions: Pair<usize>, bytes: Option<Pair<usize>>) -> String {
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
            Measure::Inlined { callee, calls } => {
                let callee = code(demangle(callee).as_ref().unwrap_or(callee));
                match *calls {
                    1 => format!("{callee} is {now} inlined"),
                    all if all == most => format!("{callee} is {now} inlined ({all} calls)"),
                    all => format!("{callee} is {now} inlined at {most} of {all} calls"),
                }
            }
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
