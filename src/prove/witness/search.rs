//! Tries inputs until one is a witness or the steps are spent. An input that takes a new edge is kept, and later varied.

use rustc_hash::FxHashSet;

use super::Hints;
use super::random::Random;
use super::trial::Trials;
use crate::prove::interpreter::Input;

/// For each unit of effort.
const STEPS: u64 = 20_000;

/// What setting up a trial costs, in steps.
const STEPS_FOR_A_TRIAL: u64 = 8;

/// If the source comes to no end in this many trials, it does something that is not modelled.
const MOST_FRUITLESS_TRIALS: u32 = 48;

/// Most runs are cut short, since a loop on a made-up bound would otherwise spend all the steps.
const SHORT_RUN: u32 = 200;
const LONG_RUN: u32 = 3_000;

pub fn search(trials: &mut Trials, hints: &Hints, effort: u32) -> Option<Input> {
    let mut random = Random::new(trials.program.subjects.as_ref(), hints);
    let size = u32::try_from(trials.program.subjects.left.body.locals.len()).unwrap_or(u32::MAX);
    let long_run = LONG_RUN.saturating_mul(effort);
    let (mut kept, mut edges, mut has_compared) = (Vec::<Input>::new(), FxHashSet::default(), false);
    for number in 0.. {
        let is_fruitless = !has_compared && number >= MOST_FRUITLESS_TRIALS.saturating_mul(effort);
        if is_fruitless || trials.steps >= STEPS * u64::from(effort) {
            break;
        }
        trials.steps += STEPS_FOR_A_TRIAL;
        trials.most_steps = if number % 16 == 15 { long_run } else { size.saturating_add(SHORT_RUN).min(long_run) };
        random.begin(number);
        let mut input = match random.rng.choice(&kept) {
            Some(earlier) if number >= 24 && random.rng.u8(..3) > 0 => vary(earlier, &mut random.rng),
            _ => Input::default(),
        };

        let trial = trials.run(&mut input, &mut random);
        has_compared |= trial.target.is_some();
        if trial.difference.is_some() && trials.witness(&mut input, &mut random).is_some() {
            return Some(input);
        }
        let known = edges.len();
        edges.extend(trial.source.edges.iter().map(|&edge| (edge, trial.target.is_some())));
        if edges.len() > known {
            kept.push(input);
        }
    }
    None
}

/// Forgets a few choices, for the next run to make anew.
fn vary(input: &Input, rng: &mut fastrand::Rng) -> Input {
    let mut input = input.clone();
    for _ in 0..rng.u8(1..=2) {
        if let Some(question) = rng.choice(input.answers.keys()).cloned() {
            input.answers.remove(&question);
        }
    }
    input.conducts.retain(|_, _| rng.u8(..4) > 0);
    input
}
