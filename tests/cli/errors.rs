use crate::{Expect, Folder, assert_mentions};

const MISSPELT: &str = "define i32 @f(i32 %a) {\n  %r = ad i32 %a, 1\n  ret i32 %r\n}\n";

#[test]
fn a_missing_file_is_named() {
    for arguments in ["absent.ll after.ll", "before.ll absent.ll"] {
        assert_mentions(&Folder::new().irdiff(arguments).is_trouble(), &["absent.ll", "No such file"]);
    }
}

#[test]
fn a_syntax_error_has_its_line_column_and_caret() {
    let folder = Folder::new().with("bad.ll", MISSPELT);
    for arguments in ["bad.ll after.ll", "before.ll bad.ll"] {
        let expected = "bad.ll:2:8: error: expected instruction opcode\n  %r = ad i32 %a, 1\n       ^\n";
        assert_mentions(&folder.irdiff(arguments).is_trouble(), &[expected]);
    }
}

#[test]
fn a_syntax_error_in_standard_input_says_so() {
    assert_mentions(&Folder::new().irdiff("before.ll -").write_stdin(MISSPELT).is_trouble(), &["<stdin>:2:8: error"]);
}

#[test]
fn the_line_of_an_error_counts_the_bodies_that_both_sides_share() {
    let shared = "define void @shared() {\n  fence seq_cst\n  fence seq_cst\n  ret void\n}\n";
    let folder = Folder::new().with("good.ll", shared).with("bad.ll", format!("{shared}{MISSPELT}"));
    assert_mentions(&folder.irdiff("good.ll bad.ll").is_trouble(), &["bad.ll:7:8: error"]);
}

#[test]
fn truncated_bitcode_is_named() {
    let folder = Folder::new().after("opt-22 before.ll -o whole.bc && head -c 200 whole.bc > cut.bc");
    assert_mentions(&folder.irdiff("before.ll cut.bc").is_trouble(), &["cut.bc"]);
}

#[test]
fn a_message_passes_no_control_characters_on() {
    let message = Folder::new().with("bad.ll", "oops \x1b[2J").irdiff("before.ll bad.ll").is_trouble();
    assert_mentions(&message, &["oops"]);
    assert!(!message.contains('\x1b'), "{message:?}");
}

#[test]
fn wrong_arguments_show_the_usage() {
    for arguments in ["", "before.ll", "--no-such-option before.ll after.ll"] {
        assert_mentions(&Folder::new().irdiff(arguments).is_trouble(), &["Usage:"]);
    }
}

#[test]
fn options_may_come_before_a_command() {
    let folder = Folder::new().after("git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm first");
    let folder = folder.with("before.ll", crate::AFTER).with("f.c", "int f(void) { return 1; }");
    assert_eq!(folder.irdiff("--stat git").differs(), folder.irdiff("git --stat").differs());
    assert_eq!(folder.irdiff("--format json git HEAD").differs(), folder.irdiff("git HEAD --format json").differs());
    folder.irdiff("--staged git").is_same();
    assert_mentions(&folder.irdiff("--loose build absent -- make").is_trouble(), &["absent"]);
    assert_mentions(&folder.irdiff("--loose passes --bogus").is_trouble(), &["--bogus", "irdiff passes"]);
}

#[test]
fn a_path_or_a_value_may_have_the_name_of_a_command() {
    let folder = Folder::new().with("rules", crate::BEFORE).with("build", crate::BEFORE);
    for arguments in ["-u rules after.ll", "-u build after.ll", "-- rules after.ll", "after.ll rules"] {
        folder.irdiff(arguments).differs();
    }
    assert_mentions(&folder.irdiff("--function git before.ll after.ll").is_trouble(), &["no function matches `git`"]);
}
