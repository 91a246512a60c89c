//! Holds `--prove` against LLVM, on generated functions. docs/testing.md says what each property catches.

mod generate;
#[path = "../common/scratch.rs"]
mod scratch;
mod tools;

use std::env;
use std::ops::Range;

use serde_json::Value;

use generate::{function, mutant};
use tools::{HARNESS, behaviours, link, module, optimize, proofs, proofs_of};

/// On how many inputs `lli` runs each function.
const INPUTS: usize = 200;

const STEPS: [&str; 12] = [
    "sroa",
    "early-cse<memssa>",
    "instcombine<no-verify-fixpoint>",
    "simplifycfg",
    "loop(loop-rotate),loop-mssa(licm)",
    "correlated-propagation,loop(indvars)",
    "gvn,dse",
    "reassociate,simplifycfg<hoist-common-insts;sink-common-insts>,instcombine<no-verify-fixpoint>",
    "ipsccp",
    "cgscc(inline,function-attrs)",
    "loop-vectorize",
    "loop-unroll",
];

/// Some seeds, from `IRDIFF_SOUNDNESS_SEED` on.
fn seeds(count: u64) -> Range<u64> {
    let first = env::var("IRDIFF_SOUNDNESS_SEED").map_or(0, |seed| seed.parse().expect("the seed is a number"));
    first..first + count
}

fn is_proved(proof: &Value) -> bool {
    proof["verdict"] == "equivalent" || proof["verdict"] == "refines"
}

/// A function with a mistake in it goes through the same passes as the original, or through one more.
#[test]
fn a_pair_that_behaves_differently_is_never_proved() {
    let (mut different, mut witnessed) = (0, 0);
    let stages = [(0, 0), (1, 1), (0, 1), (2, 3), (4, 5), (6, 7), (8, 10), (10, 11), (11, 12)];
    for (stage, (left_steps, right_steps)) in (0..).zip(stages) {
        let seeds = seeds(24 * stage).end..seeds(24 * (stage + 1)).end;
        let after = |steps: usize, function: fn(u64) -> String| {
            STEPS[..steps].iter().fold(module(seeds.clone(), function), |module, step| optimize(&module, step))
        };
        let (left, right) = (after(left_steps, function), after(right_steps, mutant));
        let [expected, found] = [&left, &right].map(|module| behaviours(module, seeds.clone(), INPUTS));
        let proofs = proofs(&left, &right);
        for (seed, _) in seeds.zip(expected.iter().zip(&found)).filter(|(_, (expected, found))| expected != found) {
            let proof = &proofs[&format!("f{seed}")];
            assert!(
                !is_proved(proof),
                "{proof} after {left_steps} and {right_steps} steps:\n{}{}",
                function(seed),
                mutant(seed)
            );
            different += 1;
            witnessed += usize::from(proof["verdict"] == "differs");
        }
    }
    println!("{different} pairs behave differently, and {witnessed} have a witness");
    assert!(different >= 40 && witnessed * 4 >= different * 3, "{witnessed} of {different} have a witness");
}

/// LLVM optimizes under a promise that the harness breaks, and then the promise is struck out.
#[test]
fn what_rests_on_a_false_promise_is_never_proved() {
    const PRIVATE: &str = "memory(inaccessiblemem: readwrite)";
    let seeds = seeds(120);
    let left = optimize(&module(seeds.clone(), function), "sroa,instsimplify");
    let expected = behaviours(&left, seeds.clone(), INPUTS);
    let lies = [
        ("noalias", left.replace("ptr noundef %", "ptr noalias noundef %")),
        (PRIVATE, left.replace("@report(i32)\n", &format!("@report(i32) {PRIVATE}\n"))),
    ];
    for (lie, promised) in lies {
        let right = optimize(&promised, "early-cse<memssa>,dse").replace(lie, "cold").replace("ptr cold", "ptr");
        let found = behaviours(&right, seeds.clone(), INPUTS);
        let different =
            seeds.clone().zip(expected.iter().zip(&found)).filter(|(_, (expected, found))| expected != found);
        let names: Vec<String> = different.map(|(seed, _)| format!("f{seed}")).collect();
        println!("{} pairs behave differently without {lie}", names.len());
        assert!(names.len() >= 8, "only {} pairs behave differently without {lie}", names.len());
        for (name, proof) in proofs_of(&names, &left, &right) {
            assert!(!is_proved(&proof), "@{name} without {lie}: {proof}");
        }
    }
}

#[test]
fn what_a_pass_makes_never_differs() {
    let (mut changed, mut proved) = (0, 0);
    let mut before = module(seeds(12), function);
    for step in STEPS {
        let after = optimize(&before, step);
        for (name, proof) in proofs(&before, &after) {
            assert_ne!(proof["verdict"], "differs", "@{name} after {step}: {proof}\n{before}");
            changed += 1;
            proved += usize::from(is_proved(&proof));
        }
        before = after;
    }
    println!("{proved} of {changed} changes are proved");
    assert!(changed >= 40 && proved * 100 >= changed * 85, "{proved} of {changed} changes are proved");
}

/// Against a function that is undefined, the witness tells what the interpreter computes for the other.
#[test]
fn the_interpreter_computes_what_lli_does() {
    let seeds = seeds(30);
    let input = |seed: u64| seed as usize % 9;
    let mut compared = 0;
    for passes in ["no-op-function", "default<O2>"] {
        let functions = optimize(&module(seeds.clone(), function), passes);
        let program = link(&functions, HARNESS);
        let with_callers = |end: &str| {
            let caller = |seed| {
                format!(
                    "define i32 @call{seed}() {{ %hash = call i32 @run(ptr @f{seed}, i32 {})  {end} }}\n",
                    input(seed)
                )
            };
            program.clone() + &seeds.clone().map(caller).collect::<String>()
        };
        let proofs = proofs(&with_callers("ret i32 %hash"), &with_callers("unreachable"));
        for (seed, hashes) in seeds.clone().zip(behaviours(&functions, seeds.clone(), 9)) {
            if let Some(outcome) = proofs[&format!("call{seed}")]["witness"]["outcomes"]["left"].as_str() {
                assert_eq!(
                    outcome,
                    format!("returns i32 {}", hashes[input(seed)]),
                    "after {passes}:\n{}",
                    function(seed)
                );
                compared += 1;
            }
        }
    }
    println!("{compared} runs were compared");
    assert!(compared >= 45, "only {compared} runs came to an end");
}
