//! `--find-renames`.

use crate::support::{Scratch, function, stores};

#[test]
fn a_renamed_file_pairs_with_the_one_most_like_it() {
    let scratch = Scratch::new();
    scratch.write("a/one.ll", stores("f", 0..9)).write("b/sub/uno.ll", stores("f", 0..10));
    scratch.write("a/two.ll", stores("f", 20..29)).write("b/dos.ll", stores("f", 20..29).replace("%p", "%q"));
    scratch.write("a/gone.ll", function("g", "add")).write("b/new.ll", function("h", "sub"));
    scratch.irdiff("a b").prints("file one.ll exists only in left");

    let report = scratch.irdiff("--find-renames a b").expect(1);
    report.prints("file sub/uno.ll (renamed from one.ll)\nin function f:").prints("file dos.ll (renamed from two.ll)");
    report.prints("file gone.ll exists only in left").prints("file new.ll exists only in right");
    assert_eq!(report.lines_starting("    >"), ["    >   store i32 9, ptr %p, align 4"]);
    assert_eq!(scratch.irdiff("--find-renames --name-only a b").stdout, "gone.ll\nnew.ll\nsub/uno.ll\n");
}

#[test]
fn a_rename_alone_is_no_difference() {
    let scratch = Scratch::new();
    scratch.write("a/old.ll", "declare void @f()").write("b/new.ll", "declare void @f()");
    let report = scratch.irdiff("--find-renames --format json a b").expect(0).json();
    assert_eq!(
        (&report["entries"][0]["file"], &report["entries"][0]["renamed_from"]),
        (&"new.ll".into(), &"old.ll".into())
    );
}

fn greeter(text: &str, value: u8) -> String {
    format!(
        "@.str = private constant [2 x i8] c\"{text}\"
        define void @greet(ptr %p) {{\nentry:\n  store ptr @.str, ptr %p\n  store i8 {value}, ptr %p\n  ret void\n}}\n"
    )
}

/// `greet` goes from x.ll, which still declares it, to y.ll.
fn with_move(old: &str, new: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_both("x.ll", function("f", "add") + old, function("f", "add") + "declare void @greet(ptr)");
    scratch.write_both("y.ll", function("g", "add"), function("g", "add") + new);
    scratch
}

#[test]
fn a_function_that_moved_is_shown_once() {
    let report = with_move(&greeter("hi", 1), &greeter("hi", 1)).irdiff("--find-renames a b");
    let expected = "file y.ll\nin function greet:\n  >   define void @greet(ptr %p)\n      moved from x.ll\n\n";
    assert_eq!(report.expect(1).stdout, expected);
}

#[test]
fn a_function_that_moved_shows_its_changes() {
    let scratch = with_move(&greeter("hi", 1), &greeter("ho", 2));
    let report = scratch.irdiff("--find-renames a b").expect(1).prints("moved from x.ll");
    report.prints(">   store i8 2").prints("<   store i8 1").prints("c\"ho\"").prints("c\"hi\"");
    assert!(!report.stdout.contains("exists only"), "{report:?}");
    scratch.irdiff("--find-renames -u a b").prints("   store ptr @.str").prints("+  store i8 2");
    scratch.irdiff("--find-renames --format html a b").expect(1).prints("moved from x.ll");
}

#[test]
fn a_function_moves_into_a_new_file_under_git() {
    let repository = Scratch::plain_repository(&[("x.ll", &(stores("f", 0..30) + &greeter("hi", 1)))]);
    repository.write("x.ll", stores("f", 0..30)).write("y.ll", greeter("hi", 2)).commit();
    let report = repository.irdiff("git --find-renames HEAD~").expect(1);
    report.prints("file y.ll exists only in right").prints("moved from x.ll").prints("<   store i8 1");
    assert!(!report.stdout.contains("file x.ll"), "{report:?}");
}

#[test]
fn a_function_that_two_files_gained_is_no_move() {
    let scratch = with_move(&greeter("hi", 1), &greeter("hi", 1));
    let report = scratch.write_both("z.ll", "", greeter("hi", 1)).irdiff("--find-renames a b").expect(1);
    assert_eq!(report.stdout, scratch.irdiff("a b").stdout);
}

#[test]
fn a_function_that_moved_shows_that_it_now_calls_another_helper() {
    let helper = |value: u8| format!("define internal i8 @helper() {{ ret i8 {value} }}\n");
    let caller = "define i8 @f() { %r = call i8 @helper()  ret i8 %r }";
    let scratch = Scratch::new();
    scratch.write_both("x.ll", helper(1) + caller, helper(1)).write_both("y.ll", helper(2), helper(2) + caller);
    scratch.irdiff("--find-renames a b").prints("moved from x.ll").prints("    >   ret i8 2\n    <   ret i8 1");
}
