use regex::Regex;

use crate::{Expect, Folder, assert_mentions};

/// Two modules that differ in the order of operands and in a flag.
fn swapped_and_flagged() -> Folder {
    let function = |sum: &str| format!("define i8 @f(i8 %a, i8 %b) {{ %r = {sum}  ret i8 %r }}");
    Folder::new().with("a.ll", function("add nsw i8 %a, %b")).with("b.ll", function("add i8 %b, %a"))
}

#[test]
fn the_later_of_ignore_and_no_ignore_wins() {
    let folder = swapped_and_flagged();
    folder.irdiff("--no-ignore flags --ignore flags a.ll b.ll").is_same();
    folder.irdiff("--ignore flags --no-ignore flags a.ll b.ll").differs();
    folder.irdiff("--ignore flags a.ll --no-ignore=commute,flags b.ll --ignore commute,flags").is_same();
}

#[test]
fn options_add_up() {
    swapped_and_flagged().irdiff("--ignore flags --ignore alignment a.ll b.ll").is_same();
}

#[test]
fn strict_applies_first_wherever_it_stands() {
    let folder = swapped_and_flagged();
    folder.irdiff("--ignore flags --strict a.ll b.ll").differs();
    folder.irdiff("--strict --ignore flags,commute a.ll b.ll").is_same();
    folder.irdiff("--ignore flags,commute --strict a.ll b.ll").is_same();
}

#[test]
fn loose_applies_first_and_not_with_strict() {
    let function = |name: &str| format!("define internal void @{name}() {{ ret void }}");
    let folder = Folder::new().with("a.ll", function("old")).with("b.ll", function("new"));
    folder.irdiff("a.ll b.ll --loose").is_same();
    folder.irdiff("--no-ignore renames --loose a.ll b.ll").differs();
    assert_mentions(&folder.irdiff("--loose --strict a.ll b.ll").is_trouble(), &["--loose", "--strict"]);
}

#[test]
fn an_unknown_rule_is_trouble() {
    let message = swapped_and_flagged().irdiff("--ignore flags,comute a.ll b.ll").is_trouble();
    assert_mentions(&message, &["comute", "commute"]);
}

#[test]
fn a_name_without_its_rule_gets_a_tip() {
    let tips = [
        ("--ignore nuw", "'flags=nuw'"),
        ("--ignore flags=nuw,nsw", "'flags=nsw'"),
        ("--no-ignore nonnull", "'attributes=nonnull'"),
        ("--ignore nounwind", "'attributes=nounwind'"),
        ("--ignore tbaa", "'metadata=tbaa'"),
        ("--ignore !prof", "'metadata=prof'"),
    ];
    for (option, tip) in tips {
        assert_mentions(&swapped_and_flagged().irdiff(&format!("{option} a.ll b.ll")).is_trouble(), &[tip]);
    }
}

#[test]
fn a_name_narrows_a_rule_or_is_excepted_from_it() {
    let folder = swapped_and_flagged();
    folder.irdiff("--ignore flags=nsw a.ll b.ll").is_same();
    folder.irdiff("--ignore flags=nuw,flags=exact a.ll b.ll").differs();
    folder.irdiff("--ignore flags --no-ignore flags=nsw a.ll b.ll").differs();
    folder.irdiff("--ignore flags --no-ignore flags=nuw a.ll b.ll").is_same();
    folder.irdiff("--ignore flags=nsw --no-ignore flags a.ll b.ll").differs();
    folder.irdiff("--no-ignore flags=nsw --ignore flags a.ll b.ll").is_same();
}

#[test]
fn a_name_that_a_rule_cannot_take_is_trouble() {
    let folder = swapped_and_flagged();
    assert_mentions(&folder.irdiff("--ignore flags=nwu a.ll b.ll").is_trouble(), &["nwu", "flags=nuw"]);
    assert_mentions(&folder.irdiff("--ignore commute=add a.ll b.ll").is_trouble(), &["commute", "takes no name"]);
    assert_mentions(&folder.irdiff("--ignore metadata= a.ll b.ll").is_trouble(), &["metadata=tbaa"]);
}

#[test]
fn the_list_gives_each_rule_its_default_and_an_example() {
    let list = String::from_utf8(Folder::new().irdiff("rules").assert().success().get_output().stdout.clone()).unwrap();
    let entry = Regex::new(r"(?m)^(\S+)  \((.*)\)\n  \S.*\n     \S.*\n   = \S.*$").unwrap();
    let with_default = |default: &str| -> Vec<&str> {
        let entries = entry.captures_iter(&list).map(|entry| entry.extract().1);
        entries.filter_map(|[name, listed]| (listed == default).then_some(name)).collect()
    };
    assert_eq!(
        with_default("on, but off under --strict"),
        ["commute", "regroup", "entry-order", "block-order", "instruction-order"]
    );
    assert_eq!(with_default("on"), ["generated-names", "debug-info", "provenance"]);
    assert_eq!(
        with_default("off, but on under --loose").join(" "),
        "symbol-hashes rotate branch-sense empty-blocks addresses placement source-locations renames"
    );
    assert_eq!(with_default("off").join(" "), "flags attributes metadata alignment target lifetimes registers");
}

#[test]
fn the_manual_has_a_section_on_each_rule() {
    for rule in irdiff::Rule::all() {
        assert_mentions(include_str!("../../docs/rules.md"), &[&format!("\n### `{}`\n", rule.name())]);
    }
}
