//! Running with little to spare.

use super::*;

#[test]
fn the_example_runs_in_a_gigabyte_of_address_space() {
    let run = shell(&example(), "ulimit -v 1000000; irdiff before.ll after.ll && exit 9; irdiff before.ll - <after.ll");
    assert_eq!(run.expect(1).stdout, REPORT.repeat(2));
}

#[test]
fn the_example_runs_where_no_file_may_be_written() {
    let run = shell(&example(), "ulimit -f 0; irdiff before.ll after.ll");
    assert_eq!(run.expect(1).stdout, REPORT);
}

/// Such a file is mapped, and no NUL follows it if it fills its last page.
#[test]
fn a_large_file_may_end_anywhere() {
    let scratch = Scratch::new();
    for (name, value) in [("one.ll", 1), ("two.ll", 2)] {
        let (start, end) = ("; ModuleID = 'm'\n;", format!("\n@g = global i32 {value}"));
        scratch.write(name, format!("{start}{}{end}", "-".repeat((1 << 20) - start.len() - end.len())));
    }
    let report = shell(&scratch, "irdiff one.ll two.ll").expect(1).stdout;
    assert_eq!(report, "in global @g:\n  >   @g = global i32 2\n  <   @g = global i32 1\n");
}

#[test]
fn a_large_file_that_is_cut_short_meanwhile_is_an_error() {
    let scratch = example();
    scratch.write("large.ll", format!("; ModuleID = 'm'\n;{}", "-".repeat(1 << 20)));
    // With one thread, it has mapped the first input when it opens the second.
    let writer = "(: >large.ll; cat after.ll) >pipe &";
    let run = shell(&scratch, &format!("mkfifo pipe; export RAYON_NUM_THREADS=1; {writer} irdiff large.ll pipe"));
    run.expect(2).says("an input was cut short");
}

#[test]
fn the_example_runs_with_no_thread_to_spare() {
    // No thread gets a stack of this size.
    let run = shell(&example(), "export RUST_MIN_STACK=999999999999999; irdiff before.ll - <after.ll");
    assert_eq!(run.expect(1).stdout, REPORT);
}
