//! Tries inputs until one is a witness or the steps are spent. An input that takes a new edge is kept, and later varied.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::Hints;
use super::random::Random;
use super::trial::Trials;
use crate::prove::interpreter::Input;

/// What setting up a trial costs, in steps.
const STEPS_FOR_A_TRIAL: u64 = 8;

/// If the source has never come to an end, and takes no new edge in this many trials, it does what is not modelled.
const PATIENCE: u32 = 32;

/// The first trials follow the hints, and start from nothing.
const FRESH_TRIALS: u32 = 12;

/// Most runs are cut short, since a loop on a made-up bound would otherwise spend all the steps.
const SHORT_RUN: u32 = 300;
const LONG_RUN: u32 = 3_000;

/// How many of the last choices and comparisons of a run are taken to have decided how it ended.
const DECISIVE: usize = 4;

struct Kept {
    input: Input,
    compared: Vec<i128>,
}

pub fn search(trials: &mut Trials, hints: &Hints, steps: u64, effort: u32) -> Option<Input> {
    let mut random = Random::new(trials.program.subjects.as_ref(), hints);
    let size = u32::try_from(trials.program.subjects.left.body.locals.len()).unwrap_or(u32::MAX);
    let long_run = LONG_RUN.saturating_mul(effort);
    let (mut kept, mut edges) = (Vec::<Kept>::new(), FxHashSet::default());
    let (mut has_compared, mut last_progress) = (false, 0);
    for number in 0.. {
        let is_fruitless = !has_compared && number - last_progress >= PATIENCE.saturating_mul(effort);
        if is_fruitless || trials.steps >= steps {
            break;
        }
        trials.steps += STEPS_FOR_A_TRIAL;
        trials.most_steps = if number % 16 == 15 { long_run } else { size.saturating_add(SHORT_RUN).min(long_run) };
        let mut input = Input::default();
        random.begin(number, &[]);
        if let Some(earlier) = random.rng.choice(&kept).filter(|_| number >= FRESH_TRIALS && random.rng.u8(..4) > 0) {
            let (is_late, compared) = (random.rng.bool(), &earlier.compared);
            input = vary(&earlier.input, is_late, &mut random.rng);
            random.begin(number, if is_late { &compared[compared.len().saturating_sub(DECISIVE)..] } else { compared });
        }

        let trial = trials.run(&mut input, &mut random);
        has_compared |= trial.target.is_some();
        if trial.difference.is_some() && trials.witness(&mut input, &mut random).is_some() {
            return Some(input);
        }
        let known = edges.len();
        edges.extend(trial.source.trail.edges.iter().map(|&edge| (edge, trial.target.is_some())));
        if edges.len() > known {
            kept.push(Kept { input, compared: trial.source.trail.compared });
            last_progress = number;
        }
    }
    None
}

/// Forgets a few choices, for the next run to make anew: any, or else some of the last.
fn vary(input: &Input, is_late: bool, rng: &mut Rng) -> Input {
    let mut questions: Vec<_> = input.answers.iter().collect();
    if is_late {
        questions.sort_by_key(|(_, answer)| std::cmp::Reverse(answer.asked_at));
        questions.truncate(DECISIVE);
    }
    let mut varied = input.clone();
    for _ in 0..rng.u8(1..=2) {
        if let Some((question, _)) = rng.choice(&questions) {
            varied.answers.remove(question);
        }
    }
    varied.conducts.retain(|_, _| rng.u8(..4) > 0);
    varied
}
