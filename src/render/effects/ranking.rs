//! Which changed functions to list, and in what order.

use std::cmp::Reverse;

use super::words::{describe_sizes, distinct, shorten};
use crate::diff::{Effect, Effects, Entry, Pass, Section, Subject};
use crate::pair::Pair;
use crate::render::wording::{both_names, counted, grouped};

/// All changed functions, of any number of entries. `D` is what a format needs to know of one besides.
pub struct Ranking<D> {
    notable: Vec<Function<D>>,
    pub(super) functions: usize,
    instructions: Pair<usize>,
    /// Of those that have machine code.
    bytes: Option<Pair<usize>>,
    grown: usize,
    shrunk: usize,
    /// Whether the entries are the passes of a pipeline, which are listed as they ran.
    is_history: bool,
}

pub struct Function<D> {
    pub detail: D,
    /// How many were added before it.
    position: usize,
    /// Its file or pass.
    place: Option<String>,
    /// Empty if the place says it.
    name: String,
    size: Pair<usize>,
    pub(super) effects: Effects,
}

impl<D> Default for Ranking<D> {
    fn default() -> Self {
        let (notable, functions, instructions, bytes, grown, shrunk, is_history) = Default::default();
        Ranking { notable, functions, instructions, bytes, grown, shrunk, is_history }
    }
}

impl<D> Ranking<D> {
    pub fn add(&mut self, entry: &Entry, section: &Section, detail: D) {
        let Section { size, effects, .. } = section;
        if !section.kind.is_function() || *size == Pair::default() {
            return;
        }
        let sum = |sum: Pair<usize>, more: Pair<usize>| Pair::from_fn(|side| sum[side] + more[side]);
        self.is_history |= matches!(&entry.subject, Subject::Pass(pass) if pass.name != Pass::LAST);
        self.functions += 1;
        self.instructions = sum(self.instructions, *size);
        self.bytes = self.bytes.into_iter().chain(effects.bytes).reduce(sum);
        let measured = effects.bytes.unwrap_or(*size);
        self.grown += usize::from(measured.right > measured.left);
        self.shrunk += usize::from(measured.right < measured.left);
        if !effects.list.is_empty() || measured.right > measured.left {
            let name = match (&entry.subject, section.name.clone().newest()) {
                (_, Some(name)) if section.demangled().is_some() => name,
                (Subject::Pass(pass), Some(name)) if is_only_on(pass, &name) => String::new(),
                _ => both_names(&section.name, ""),
            };
            self.notable.push(Function {
                detail,
                position: self.notable.len(),
                place: entry.subject.name().map(|name| name.replace(" on loop %<unnamed loop> in ", " on a loop in ")),
                name,
                size: *size,
                effects: effects.clone(),
            });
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
        if self.is_history {
            self.notable.sort_by_key(|function| function.position);
        }
        let (names, lists): (Vec<_>, Vec<_>) =
            self.notable.iter_mut().map(|it| (&mut it.name, &mut it.effects.list)).unzip();
        shorten(names.into_iter(), lists.into_iter().flatten());
        self
    }

    pub fn listed(&self) -> &[Function<D>] {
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
    pub(super) fn describe_rest(&self) -> Option<String> {
        let grown = self.grown - self.notable.iter().filter(|function| function.has_grown()).count();
        let grown = if grown > 0 { format!(" ({} grew a little)", grouped(grown)) } else { String::new() };
        Some(self.functions - self.notable.len())
            .filter(|&rest| rest > 0)
            .map(|rest| counted(rest, "function") + &grown)
    }
}

/// A pass runs on `f`, on the component `(f)`, or on a `loop in function f`.
fn is_only_on(pass: &Pass, function: &str) -> bool {
    pass.unit.rsplit_once(" in function ").map_or(pass.unit.trim_matches(['(', ')']), |(_, name)| name) == function
}

/// The most notable first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    LostOptimization,
    GrewOrCostsMore,
    Better,
}

impl<D> Function<D> {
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

    /// As in `lvm.ll: luaV_execute`.
    pub fn title(&self) -> String {
        match &self.place {
            Some(place) if self.name.is_empty() => place.clone(),
            Some(place) => format!("{place}: {}", self.name),
            None => self.name.clone(),
        }
    }

    pub fn sizes(&self) -> String {
        describe_sizes(self.size, self.effects.bytes)
    }

    pub fn effects(&self) -> Vec<(&Effect, usize)> {
        distinct(&self.effects.list)
    }
}
