//! Makes a witness as plain as it can be, so that whatever is odd in it matters.

use super::trial::Trials;
use crate::prove::interpreter::{
    Chooser, Conduct, Ending, Extent, Input, Lane, Options, Pointer, Program, Question, Scalar, nearest_float, signed,
    truncate,
};

/// Shrinking ends after this many steps.
const STEPS: u64 = 200_000;

/// Answers zero, gives each pointer an object of its own, and lets each callee just return.
pub struct Simplest;

impl Chooser for Simplest {
    fn value(&mut self, _: &Question, scalar: Scalar, input: &mut Input, _: &Program) -> Lane {
        if scalar == Scalar::Pointer { Lane::Pointer(input.add_object(Extent::AMPLE)) } else { Lane::Bits(0) }
    }

    fn conduct(&mut self, _: &Options) -> Conduct {
        Conduct::default()
    }
}

struct Shrinker<'t, 'm> {
    trials: &'t mut Trials<'m>,
    input: Input,
    last_step: u64,
}

pub fn shrink(trials: &mut Trials, input: Input) -> Input {
    let last_step = trials.steps + STEPS;
    let mut shrinker = Shrinker { trials, input, last_step };
    // One change can make way for another.
    for _ in 0..2 {
        shrinker.simplify_calls();
        shrinker.simplify_objects();
        shrinker.simplify_values();
    }
    shrinker.input
}

impl Shrinker<'_, '_> {
    /// Makes a change, if the input is still a witness after it.
    fn attempt(&mut self, change: impl FnOnce(&mut Input)) -> bool {
        if self.trials.steps > self.last_step {
            return false;
        }
        let mut changed = self.input.clone();
        change(&mut changed);
        let is_witness = self.trials.witness(&mut changed, &mut Simplest).is_some();
        if is_witness {
            self.input = changed;
        }
        is_witness
    }

    fn simplify_calls(&mut self) {
        for (call, conduct) in self.input.conducts.clone() {
            let plainer = [
                Conduct::default(),
                Conduct { write: None, ..conduct },
                Conduct { ending: Ending::Returns, ..conduct },
            ];
            for plainer in plainer.into_iter().filter(|&plainer| plainer != conduct) {
                if self.attempt(|input| _ = input.conducts.insert(call, plainer)) {
                    break;
                }
            }
        }
    }

    fn simplify_objects(&mut self) {
        for object in 0..self.input.extents.len() {
            if self.input.extents[object] != Extent::AMPLE {
                self.attempt(|input| input.extents[object] = Extent::AMPLE);
            }
        }
    }

    fn simplify_values(&mut self) {
        for key in self.input.answers.keys().cloned().collect::<Vec<_>>() {
            let Some(lane) = self.input.answers.get(&key).map(|answer| answer.lane) else { continue };
            if key.1 == Scalar::Pointer && self.attempt(|input| _ = input.answers.remove(&key)) {
                continue;
            }
            for plainer in plainer_values(key.1, lane).into_iter().take_while(|&plainer| plainer != lane) {
                if self.attempt(|input| _ = input.answers.entry(key.clone()).and_modify(|it| it.lane = plainer)) {
                    break;
                }
            }
        }
    }
}

/// The plainest first.
fn plainer_values(scalar: Scalar, lane: Lane) -> Vec<Lane> {
    match (scalar, lane) {
        (Scalar::Integer(width), _) => {
            let limit = i128::MAX >> (128 - width);
            let mut values = vec![0, 1, -1, 2, 3, 4, -2, 8, 10, 16, 100, 256, limit, -limit - 1];
            if let Lane::Bits(bits) = lane {
                // The same number with fewer digits, and its top bit alone.
                let value = signed(bits, width);
                values.extend([8, 16, 32].map(|low| signed(bits, low.min(width))));
                values.push(value.signum() << value.unsigned_abs().max(1).ilog2());
            }
            values.into_iter().map(|value| Lane::Bits(truncate(value as u128, width))).collect()
        }
        (Scalar::Float(format), _) => [0.0, 1.0, -1.0, 2.0, 0.5].map(|it| Lane::Bits(nearest_float(format, it))).into(),
        (Scalar::Pointer, Lane::Pointer(pointer)) => {
            [0, 1].map(|offset| Lane::Pointer(Pointer { offset, ..pointer })).into()
        }
        (Scalar::Pointer, _) => vec![Lane::Pointer(Pointer::NULL)],
    }
}
