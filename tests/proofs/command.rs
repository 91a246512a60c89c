//! Exit statuses, reports and solvers.

use super::scratch::Scratch;
use super::{proof_of_f, prove};

fn function(header: &str, instruction: &str) -> String {
    format!("define {header} {{\n  %r = {instruction}\n  ret i32 %r\n}}\n")
}

fn scaled() -> [String; 2] {
    ["mul i32 %a, 8", "shl i32 %a, 3"].map(|instruction| function("i32 @f(i32 %a)", instruction))
}

/// It takes the solver to see that these are equal.
fn masked() -> [String; 2] {
    let body = |last| {
        format!(
            "define i32 @f(i32 noundef %a, i32 noundef %b) {{\n  %and = and i32 %a, %b\n  %or = or i32 %a, %b\n  %r = {last}\n  ret i32 %r\n}}\n"
        )
    };
    ["add i32 %and, %or", "add i32 %a, %b"].map(body)
}

fn texts(modules: &[String; 2]) -> [&str; 2] {
    [&modules[0], &modules[1]]
}

#[test]
fn a_proved_function_is_one_line_and_exits_with_0() {
    let run = prove(texts(&scaled()), &[]).expect(0);
    assert_eq!(run.stdout, "function f: equivalent\n");
    run.says("1 function proved");
}

#[test]
fn agreeing_where_both_are_defined_is_told_and_exits_with_1() {
    let modules = ["add i32 %a, 1", "add nsw i32 %a, 1"].map(|instruction| function("i32 @f(i32 %a)", instruction));
    let run = prove(texts(&modules), &[]).expect(1);
    run.prints("differs, but proved to agree wherever neither has undefined behaviour");
    assert!(!run.stderr.contains("proved"), "{}", run.stderr);
}

#[test]
fn what_the_prover_does_not_know_is_named() {
    let flag = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"new-semantics\", i32 1}\n";
    let modules = scaled().map(|module| module + flag);
    prove(texts(&modules), &[]).expect(1).prints("unknown: the module flag `new-semantics` is not modelled");
}

#[test]
fn how_a_function_is_linked_placed_or_called_stays_a_difference() {
    for header in [
        "weak i32 @f(i32 %a)",
        "fastcc i32 @f(i32 %a)",
        "i32 @f(i32 signext %a)",
        "i32 @f(i32 %a) align 64",
        "i32 @f(i32 %a) section \"s\"",
    ] {
        prove([&scaled()[0], &function(header, "shl i32 %a, 3")], &[]).expect(1).prints("equivalent").prints(header);
    }
}

#[test]
fn a_changed_global_beside_a_proof_exits_with_1() {
    let [left, right] = scaled();
    prove([&(left + "@g = global i8 1"), &(right + "@g = global i8 2")], &[]).expect(1);
}

#[test]
fn what_a_rule_hides_from_the_proof_is_told() {
    prove(texts(&scaled()), &["--ignore", "flags"]).expect(0).says("without what these rules hide: flags");
}

#[test]
fn a_missing_solver_is_trouble() {
    prove(texts(&scaled()), &["--solver", "/no/such/solver"]).expect(2).says("install z3").says("/no/such/solver");
}

#[test]
fn a_solver_that_lets_us_down_gives_no_verdict() {
    let answering = |answers: &str| {
        format!("grep --line-buffered check-sat | for answer in {answers}; do read line; echo $answer; done")
    };
    let scripts = [
        ("exit 3".to_owned(), "ended without an answer"),
        ("yes unsat".to_owned(), "easy question wrongly"),
        ("yes sat".to_owned(), "easy question wrongly"),
        (answering("nonsense"), "answered `nonsense`"),
        (answering("sat unsat '(error)'"), "answered `(error)`"),
        ("cat >/dev/null".to_owned(), "gave no answer"),
    ];
    assert_eq!(proof_of_f(&prove(texts(&masked()), &["--format", "json"]))["verdict"], "equivalent");
    for (script, cause) in scripts {
        let folder = Scratch::new();
        let solver = format!("sh {}", folder.write("solver", &script).path("solver").display());
        let proof = proof_of_f(&prove(texts(&masked()), &["--format", "json", "--solver", &solver]).expect(1));
        assert!(
            proof["verdict"] == "unknown" && proof["reason"].as_str().unwrap().contains(cause),
            "{script}: {proof}"
        );
    }
}
