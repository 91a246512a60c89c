//! LLVM sees every use of what is internal, and may change it in ways that are right only for those uses.

use std::rc::Rc;

use fastrand::Rng;

use crate::ir::{ItemId, Local, LocalId, Opcode, Ref};
use crate::pair::Pair;
use crate::prove::interpreter::{
    Code, Input, Key, Lane, Object, Passed, Placement, Pointer, Program, Question, Sample,
};
use crate::prove::subject::Subject;
use crate::syntax::Instruction;

const MOST_SAMPLES: usize = 1_000;

/// What the calls of an internal function pass on both sides. `None` if anything may call it.
pub struct Callers(pub Option<Rc<[Sample]>>);

pub fn is_internal(functions: Pair<&Subject>) -> bool {
    let is_local = |it: &Subject| matches!(it.module.linkage(it.function), "internal" | "private");
    is_local(functions.left) || is_local(functions.right)
}

/// Whether it returns `poison` or `undef`, as LLVM makes it do once no caller needs the result.
pub fn drops_result(function: &Subject) -> bool {
    let lines = function.body.instructions().map(|local| function.module.str(function.body.locals[local].line.span));
    lines.filter(|line| line.starts_with("ret ")).any(|line| line.contains(" poison") || line.contains(" undef"))
}

/// Whether some argument may now be what the left loads from one, as after `argpromotion`. The types need not show that.
pub fn may_be_promoted(functions: Pair<&Subject>) -> bool {
    let depths = functions.map(fewest_loads);
    depths.left.iter().zip(&depths.right).any(|(left, right)| right > left)
}

/// For each argument, the fewest loads in a row through which any call gets it.
fn fewest_loads(function: &Subject) -> Vec<usize> {
    const LONGEST_CHAIN: usize = 16;
    let (module, mut fewest) = (function.module, Vec::<usize>::new());
    for body in module.items.iter().filter_map(|item| item.body.as_deref()) {
        let is_call = |local: &&Local| {
            local.opcode == Opcode::Call
                && module.callee(local.line).is_some_and(|it| it.target == Ref::Item(function.function))
        };
        let first_operand = |&local: &LocalId| {
            let Local { opcode, line, .. } = body.locals[local];
            let is_on_the_way = opcode == Opcode::Load || module.str(line.span).starts_with("getelementptr");
            module.slots(line).iter().find_map(|slot| slot.target.local()).filter(|_| is_on_the_way)
        };
        for call in body.locals.iter().filter(is_call) {
            let view = module.view(call);
            for (index, argument) in view.iter().filter_map(Instruction::call).flat_map(|it| &it.arguments).enumerate()
            {
                let passed = module.target(call.line, argument.value.span).and_then(Ref::local);
                let chain = std::iter::successors(passed, first_operand).take(LONGEST_CHAIN);
                let loads = chain.filter(|&local| body.locals[local].opcode == Opcode::Load).count();
                fewest.resize(fewest.len().max(index + 1), usize::MAX);
                fewest[index] = fewest[index].min(loads);
            }
        }
    }
    fewest
}

/// Whether what a function leaves in an internal variable matters: both sides define it alike, and another function
/// still loads it on the right.
pub fn is_read_elsewhere(program: &Program, variable: Object) -> bool {
    let versions = program.symbol(variable).map_or(&[][..], |symbol| &symbol.versions);
    let ([Some(left), Some(right)], [_, subject]) = (versions, &program.tables.units[..]) else { return false };
    let module = subject.module;
    let loads_it = |function: ItemId| {
        let mut lines = module.items[function].body.iter().flat_map(|body| &body.locals);
        lines.any(|local| local.opcode == Opcode::Load && module.items_in(local.line).any(|item| item == right.item))
    };
    left.variable.as_ref().map(|it| &it.ty) == right.variable.as_ref().map(|it| &it.ty)
        && module.items.indices().any(|item| item != subject.function && loads_it(item))
}

/// Each lane of each argument, with what a sample has for it.
fn lanes<'s>(code: &Code, sample: &'s Sample) -> Vec<(Key, &'s Passed)> {
    let mut lanes = Vec::new();
    for (index, (parameter, passed)) in code.contract.iter().flat_map(|it| &it.parameters).zip(sample).enumerate() {
        let keys = parameter.shape.scalars().enumerate().map(|(lane, it)| (Question::Argument { index, lane }, it));
        lanes.extend(keys.zip(passed));
    }
    lanes
}

fn fits(passed: Passed, lane: Lane) -> bool {
    match passed {
        Passed::Anything => matches!(lane, Lane::Bits(_) | Lane::Address(_)),
        Passed::SomeObject => matches!(lane, Lane::Address(Pointer { object: Object::Given(_), .. })),
        Passed::Exactly(exact) => exact == lane,
    }
}

/// What fits both.
fn meet(left: &Sample, right: &Sample) -> Option<Sample> {
    let of_lanes = |(&left, &right): (&Passed, &Passed)| match (left, right) {
        (Passed::Anything, other) | (other, Passed::Anything) => Some(other),
        _ => (left == right).then_some(left),
    };
    left.iter().zip(right).map(|(left, right)| left.iter().zip(right).map(of_lanes).collect()).collect()
}

/// How many lanes of the arguments are not as in a sample.
fn misfits(code: &Code, sample: &Sample, input: &Input) -> usize {
    let is_passed = |(key, passed): &(Key, &Passed)| input.answers.get(key).is_some_and(|it| fits(**passed, it.lane));
    lanes(code, sample).iter().filter(|lane| !is_passed(lane)).count()
}

impl Callers {
    /// From the samples of each side. A side has none if anything may call it.
    pub fn new(samples: Pair<Option<Rc<[Sample]>>>) -> Callers {
        let Pair { left: Some(left), right: Some(right) } = &samples else {
            return Callers(samples.left.or(samples.right));
        };
        let shared = left.iter().flat_map(|left| right.iter().filter_map(|right| meet(left, right)));
        Callers(Some(shared.take(MOST_SAMPLES).collect()))
    }

    pub fn are_dead(&self) -> bool {
        self.0.as_ref().is_some_and(|samples| samples.is_empty())
    }

    pub fn may_pass(&self, code: &Code, input: &Input) -> bool {
        self.0.as_ref().is_none_or(|samples| samples.iter().any(|sample| misfits(code, sample, input) == 0))
    }

    /// Changes the arguments to those of some call, unless they are already. It prefers to change few.
    pub fn impose(&self, code: &Code, input: &mut Input, rng: &mut Rng) {
        let Some(samples) = self.0.as_ref().filter(|_| !self.may_pass(code, input)) else { return };
        let some = (0..4).filter_map(|_| rng.choice(&samples[..]));
        let Some(sample) = some.min_by_key(|sample| misfits(code, sample, input)) else { return };
        for (key, &passed) in lanes(code, sample) {
            let lane = match (passed, input.answers.get(&key)) {
                (_, Some(answer)) if fits(passed, answer.lane) => continue,
                (Passed::Exactly(lane), _) => lane,
                (Passed::Anything, None) => continue,
                _ if key.1.is_pointer() => input.add_object(key.1, Placement::ample(key.1)),
                _ => Lane::Bits(0),
            };
            input.set(key, lane);
        }
    }
}
