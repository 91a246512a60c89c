//! `--pair F G`.

use crate::support::{Scratch, function};

fn inputs() -> Scratch {
    Scratch::with_pair(
        &[function("f", "add"), function("g", "add"), function("h", "sub")].concat(),
        &function("k", "sub"),
    )
}

#[test]
fn two_functions_are_compared_in_one_file_or_in_two() {
    let scratch = inputs();
    for (arguments, status) in [("a.ll --pair f g", 0), ("--pair h k a.ll b.ll", 0), ("a.ll b.ll --pair f k", 1)] {
        assert_eq!(scratch.irdiff(arguments).status, status, "{arguments}");
    }
    scratch.irdiff("a.ll --pair f h").prints("    >   %r = sub i32 %a, 1\n    <   %r = add i32 %a, 1\n");
    scratch.irdiff("-u a.ll --pair f h").prints("+  %r = sub i32 %a, 1\n   ret i32 %r\n");
}

#[test]
fn a_missing_function_a_directory_or_a_further_selection_is_trouble() {
    let scratch = inputs();
    scratch.irdiff("a.ll --pair f k").expect(2).says("`k`");
    scratch.irdiff(". --pair f g").expect(2).says("--pair takes files");
    scratch.irdiff("a.ll b.ll f --pair f k").expect(2).says("cannot be used with");
    scratch.irdiff("a.ll").expect(2).says("required");
}

#[test]
fn private_literals_of_one_name_show_their_contents() {
    let module = |text| {
        format!("@.str = private unnamed_addr constant [2 x i8] c\"{text}\"\ndefine ptr @f() {{\n  ret ptr @.str\n}}\n")
    };
    let report = Scratch::with_pair(&module("ab"), &module("cd")).irdiff("a.ll b.ll --pair f f").expect(1);
    report.prints("c\"ab\"").prints("c\"cd\"");
}

#[test]
fn an_alias_stands_for_its_target() {
    let aliases = "@twin = alias i32 (i32), ptr @f\n@far = alias i32 (i32), ptr @twin\n\
        @inside = alias i8, getelementptr (i8, ptr @f, i64 4)\n";
    let scratch = Scratch::with_pair(&(function("f", "add") + aliases), &(function("f", "sub") + aliases));
    scratch.irdiff("a.ll --pair far f").expect(0);
    scratch.irdiff("a.ll b.ll --pair twin twin").expect(1).prints(">   %r = sub");
    scratch.irdiff("a.ll --pair inside f").expect(2).says("`inside`");
}
