//! What `passes --prove` ends with.

use std::process::Command;

use super::scratch::{IRDIFF, Run, Scratch, run};

/// instsimplify changes both functions, and instcombine then changes both again. The prover refuses `returns_twice`.
const MODULE: &str = "
define i32 @plain(i32 %a) {
  %same = add i32 %a, 0
  %r = mul i32 %same, 8
  ret i32 %r
}
define i32 @twice(i32 %a) returns_twice {
  %same = add i32 %a, 0
  %r = mul i32 %same, 8
  ret i32 %r
}
";

fn passes(options: &[&str]) -> Run {
    let folder = Scratch::new();
    folder.write("a.ll", MODULE);
    let command = ["--", "opt-22", "-passes=instsimplify,instcombine", "-disable-output", "a.ll"];
    run(Command::new(IRDIFF).current_dir(folder.root()).args(["passes", "--prove"]).args(options).args(command))
        .expect(0)
}

#[test]
fn each_function_is_proved_or_has_its_first_step_that_is_not() {
    let totals = "steps: 2 equivalent, 0 refines, 0 differs, 2 unknown
1 of 2 functions proved from first to last
  plain: proved
  twice: unknown at pass (3) instsimplify on twice\n";
    for options in [&[][..], &["--unproved"], &["--stat"]] {
        let printed = passes(options).stdout;
        assert!(printed.ends_with(totals), "with {options:?}:\n{printed}");
    }
}

#[test]
fn some_of_the_passes_do_not_prove_a_whole_compile() {
    passes(&["--pass", "instcombine"]).prints("1 of 2 functions proved at each step of these passes");
}

#[test]
fn the_totals_stay_out_of_a_document() {
    assert_eq!(passes(&["--format", "json"]).json()["summary"]["proofs"]["unknown"], 2);
}
