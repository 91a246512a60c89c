//! What some code does, as a bag of operations. It stays much the same when the code is inlined, unrolled or vectorized.

use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Step;
use super::inlining::source_name;
use crate::hash::hash;
use crate::ir::Opcode;
use crate::syntax::{Details, Type, ValueKind};

/// It means the same in every module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Task {
    /// A hash of an operation with its type, or of a callee.
    kind: u64,
    /// A hash of its constant operand.
    constant: u64,
}

/// How often each task is done. One on a vector counts for each element.
#[derive(Clone, Default)]
pub struct Work(FxHashMap<Task, usize>);

impl Task {
    /// `None` for what only connects the tasks, and changes freely: branches, phis, casts, addresses, markers.
    fn of(step: Step) -> Option<(Task, u64)> {
        const MARKERS: [&str; 4] = ["lifetime", "assume", "experimental", "dbg"];
        let (keyword, operands) = (step.keyword(), &step.view.operands);
        if let Some(call) = step.view.call() {
            let name = match call.intrinsic() {
                Some(name) => name.split('.').next().filter(|name| !MARKERS.contains(name))?.to_owned(),
                None => step.callee_name().map(source_name).unwrap_or_default(),
            };
            return Some((Task { kind: hash(name), constant: 0 }, lanes(call.result_type())));
        }
        let (ty, constant) = match (step.local.opcode, &step.view.details) {
            (Opcode::Load, Details::Type(ty)) => (ty, place(step)?),
            _ if keyword == "store" => (&operands.first()?.ty, place(step)?),
            (Opcode::Commutative | Opcode::Binary | Opcode::Division | Opcode::Compare, _) => {
                (&operands.first()?.ty, hash(operands.last()?.value.splat_integer()))
            }
            _ if matches!(keyword, "switch" | "atomicrmw" | "cmpxchg") => (&operands.first()?.ty, 0),
            _ => return None,
        };
        Some((Task { kind: hash((keyword, ty.scalar())), constant }, lanes(ty)))
    }
}

/// What tells a load or a store from others: the global that it accesses. `None` for a local variable, which is only in
/// memory until it is optimized.
fn place(access: Step) -> Option<u64> {
    let address = &access.view.operands.last()?.value;
    match address.kind {
        ValueKind::Global => Some(hash(source_name(address.text))),
        _ if access.definition(address).is_some_and(|it| it.local.opcode == Opcode::Alloca) => None,
        _ => Some(0),
    }
}

fn lanes(ty: &Type) -> u64 {
    if let Type::Vector { length, .. } = ty { *length } else { 1 }
}

impl Work {
    pub fn of<'b, 'm: 'b>(steps: impl Iterator<Item = Step<'b, 'm>>) -> Work {
        let mut work = Work::default();
        steps
            .filter_map(Task::of)
            .filter(|&(_, lanes)| lanes > 0)
            .for_each(|(task, lanes)| work.add(task, lanes as usize));
        work
    }

    pub fn add(&mut self, task: Task, times: usize) {
        let count = self.0.entry(task).or_default();
        *count = count.saturating_add(times);
    }

    pub fn count(&self, task: Task) -> usize {
        self.0.get(&task).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.0.values().fold(0, |sum, &count| sum.saturating_add(count))
    }

    pub fn counts(&self) -> impl Iterator<Item = (Task, usize)> {
        self.0.iter().map(|(&task, &count)| (task, count))
    }

    /// What it does more often than `other`.
    pub fn beyond(&self, other: &Work) -> Work {
        let surplus = self.counts().map(|(task, count)| (task, count.saturating_sub(other.count(task))));
        Work(surplus.filter(|&(_, count)| count > 0).collect())
    }

    /// How much of it is in `whole`, were it done so many `times`.
    pub fn found_in(&self, whole: &Work, times: usize) -> usize {
        self.counts().map(|(task, count)| count.saturating_mul(times).min(whole.count(task))).sum()
    }

    /// From 0 to 1: the share of all their tasks that both have. One with another constant counts for less.
    pub fn likeness(&self, other: &Work) -> f32 {
        let share = |key: fn(&Task) -> (u64, u64)| {
            let [own, others] = [self, other].map(|work| work.0.keys().map(key).collect::<FxHashSet<_>>());
            match own.len() + others.len() {
                0 => 1.,
                all => 2. * own.intersection(&others).count() as f32 / all as f32,
            }
        };
        0.6 * share(|task| (task.kind, 0)) + 0.4 * share(|task| (task.kind, task.constant))
    }
}
