//! Properties of irdiff over random programs. docs/testing.md says what each one catches.

#[path = "../common/ballast.rs"]
mod ballast;
mod census;
mod edit;
mod execute;
mod generate;
mod loose;
mod noise;
mod print;
mod program;

use std::path::{Path, PathBuf};
use std::{env, fs};

use fastrand::Rng;
use irdiff::{Diff, DifferenceEngine, Module, Rule, Rules};
use regex::Regex;

use ballast::with_ballast;
use program::Program;

#[test]
fn noise_is_the_same() {
    for trial in trials(400, 2, noise::everywhere) {
        let diff = trial.diff();
        trial.require(diff.is_same(), &format!("noise was reported:\n{diff}"));
        trial.require(census::census(&trial.left) == census::census(&trial.right), "noise would pass for a real edit");
    }
}

#[test]
fn a_real_edit_is_different() {
    for trial in trials(400, 2, under_noise(edit::real)) {
        trial.require(!trial.diff().is_same(), "an edit was missed");
    }
}

#[test]
fn exchanging_the_sides_keeps_the_verdict() {
    for trial in trials(300, 2, under_noise(edit::any)) {
        let backward = diff(&trial.right, &trial.left, Rules::default());
        trial.require(trial.diff().is_same() == backward.is_same(), "the verdict depends on the order");
    }
}

#[test]
fn what_is_the_same_runs_the_same() {
    require_same_results(trials(700, 2, under_noise(edit::any)), Rules::default());
}

#[test]
fn noise_is_the_same_under_any_further_rules() {
    for trial in trials(100, 2, noise::everywhere) {
        let mut rng = Rng::with_seed(trial.seed);
        let rules = Rule::all().filter(|_| rng.bool()).fold(Rules::default(), Rules::ignore);
        let diff = trial.diff_under(rules);
        trial.require(diff.is_same(), &format!("under {rules:?}, noise was reported:\n{diff}"));
    }
}

#[test]
fn what_is_strictly_the_same_runs_the_same() {
    let change = |rng: &mut Rng, program: &mut Program| {
        noise::outside_functions(rng, program);
        if rng.bool() {
            edit::any(rng, program);
        }
    };
    require_same_results(trials(150, 2, change), Rules::strict());
}

#[test]
fn each_loose_rule_sees_through_its_own_noise() {
    for rule in loose::rules() {
        let mut needed = 0;
        for trial in trials(60, 2, |rng, program| loose::everywhere(rng, program, &[rule])) {
            let diff = trial.diff_under(Rules::default().ignore(rule));
            trial.require(diff.is_same(), &format!("under {rule:?}, its noise was reported:\n{diff}"));
            needed += usize::from(!trial.diff().is_same());
        }
        assert!(needed >= 5, "{rule:?} was needed only {needed} times, which is too few to tell");
    }
}

#[test]
fn loose_rules_combine() {
    for trial in trials(200, 2, |rng, program| loose::everywhere(rng, program, &loose::rules())) {
        let diff = trial.diff_under(loosest());
        trial.require(diff.is_same(), &format!("noise was reported:\n{diff}"));
    }
}

#[test]
fn what_is_loosely_the_same_runs_the_same() {
    require_same_results(trials(500, 2, under_loose_noise), loosest());
}

#[test]
fn loose_rules_never_lengthen_a_report() {
    let marked = |diff: Diff| diff.to_string().lines().filter(|line| line.trim_start().starts_with(['<', '>'])).count();
    for trial in trials(100, 2, under_loose_noise).chain(trials(100, 2, under_noise(edit::any))) {
        trial.require(marked(trial.diff_under(Rules::loose())) <= marked(trial.diff()), "--loose marks more lines");
    }
}

fn loosest() -> Rules {
    Rules::loose().ignore(Rule::Lifetimes)
}

fn under_loose_noise(rng: &mut Rng, program: &mut Program) {
    // A store that moves above the start of its variable's lifetime is just what `lifetimes` can hide.
    let rules: Vec<Rule> = loose::rules().into_iter().filter(|&rule| rule != Rule::Lifetimes).collect();
    loose::everywhere(rng, program, &rules);
    edit::any(rng, program);
}

/// Runs both programs of each trial that the rules call the same.
fn require_same_results(trials: impl Iterator<Item = Trial>, rules: Rules) {
    let same: Vec<Trial> = trials.filter(|trial| trial.diff_under(rules).is_same()).collect();
    assert!(same.len() > 50, "only {} edits were called noise, which is too few to tell", same.len());
    let programs: Vec<&Program> = same.iter().flat_map(|trial| [&trial.left, &trial.right]).collect();
    let digests: Vec<u32> = programs.chunks(200).flat_map(execute::digests).collect();
    assert!(digests.iter().any(|&digest| digest != digests[0]), "the digests say nothing about the programs");
    for (trial, digests) in same.iter().zip(digests.chunks(2)) {
        trial.require(digests[0] == digests[1], "they were called the same, but give other results");
    }
}

/// The binary skips the bodies that both texts share. The library never does.
#[test]
fn the_binary_reports_what_the_library_does() {
    let change_a_part = |rng: &mut Rng, program: &mut Program| {
        for _ in 0..rng.usize(1..3) {
            match rng.u8(..8) {
                0 => noise::outside_functions(rng, program),
                1 | 2 => edit::outside_functions(rng, program),
                3 => noise::in_function(rng, &mut program.functions[1]),
                _ => edit::any(rng, program),
            }
        }
    };
    let (folder, numbers) = (tempfile::tempdir().unwrap(), Regex::new("([!#])[0-9]+").unwrap());
    for trial in trials(150, 4, change_a_part) {
        let output =
            assert_cmd::cargo_bin_cmd!().arg("--color=never").args(trial.save(folder.path())).output().unwrap();
        let (diff, printed) = (trial.diff(), String::from_utf8(output.stdout).unwrap());
        let agrees = output.status.code() == Some(i32::from(!diff.is_same()))
            && numbers.replace_all(&printed, "$1") == numbers.replace_all(&diff.to_string(), "$1");
        trial.require(
            agrees,
            &format!("the library reports\n{diff}\nand the binary, with {},\n{printed}", output.status),
        );
    }
}

/// Else the test above would compare the plain path with itself. Only a skipped body can hold an error unnoticed.
#[test]
fn the_binary_skips_the_bodies_of_random_programs() {
    let folder = tempfile::tempdir().unwrap();
    for trial in trials(10, 4, |_, program| program.style.compiler_version += 1) {
        let paths = trial.save(folder.path());
        for path in &paths {
            fs::write(path, fs::read_to_string(path).unwrap().replace("  ret i32", "  rat i32")).unwrap();
        }
        assert_cmd::cargo_bin_cmd!().args(paths).assert().success();
    }
}

fn under_noise(edit: fn(&mut Rng, &mut Program)) -> impl Fn(&mut Rng, &mut Program) {
    move |rng, program| {
        // The noise comes first, as it is only sure to be noise in a valid program.
        noise::everywhere(rng, program);
        edit(rng, program);
    }
}

/// Random programs, each with a changed copy. `TRIALS` overrides their number.
fn trials(count: u64, most_functions: usize, change: impl Fn(&mut Rng, &mut Program)) -> impl Iterator<Item = Trial> {
    let count = env::var("TRIALS").map_or(count, |count| count.parse().expect("TRIALS is a number"));
    (0..count).map(move |seed| {
        let mut rng = Rng::with_seed(seed);
        // Small programs come first, so that the first failure is easy to read.
        let size = 1 + seed as usize / 10 % 10;
        let functions = rng.usize(most_functions / 2..=most_functions);
        let left = generate::program(&mut rng, functions, size);
        let mut right = left.clone();
        change(&mut rng, &mut right);
        Trial { seed, left, right }
    })
}

struct Trial {
    seed: u64,
    left: Program,
    right: Program,
}

impl Trial {
    fn diff(&self) -> Diff {
        self.diff_under(Rules::default())
    }

    fn diff_under(&self, rules: Rules) -> Diff {
        diff(&self.left, &self.right, rules)
    }

    fn save(&self, folder: &Path) -> [PathBuf; 2] {
        [("left.ll", &self.left), ("right.ll", &self.right)].map(|(name, program)| {
            fs::write(folder.join(name), with_ballast(&program.to_string())).unwrap();
            folder.join(name)
        })
    }

    /// On failure it keeps the two programs, to be looked at.
    #[track_caller]
    fn require(&self, holds: bool, fault: &str) {
        if !holds {
            let [left, right] = self.save(&tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep());
            panic!("seed {}: {fault}\n  irdiff {} {}", self.seed, left.display(), right.display());
        }
    }
}

fn diff(left: &Program, right: &Program, rules: Rules) -> Diff {
    let load = |program: &Program| Module::parse(program.to_string()).unwrap_or_else(|error| panic!("{error}"));
    DifferenceEngine::new(rules).diff(&load(left), &load(right))
}
