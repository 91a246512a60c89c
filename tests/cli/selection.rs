use crate::{Expect, Folder, assert_mentions};

fn headings(arguments: &str) -> Vec<String> {
    let report = Folder::new().irdiff(&format!("before.ll after.ll {arguments}")).differs();
    report.lines().filter(|line| line.starts_with("in ")).map(str::to_owned).collect()
}

#[test]
fn names_select_symbols_with_or_without_their_sigil() {
    assert_eq!(headings("choice"), ["in function choice:"]);
    assert_eq!(headings("@sum limit"), ["in function sum:", "in global @limit:"]);
}

#[test]
fn a_pattern_selects_functions() {
    assert_eq!(headings("--function '^(ch|lim)'"), ["in function choice:"]);
}

#[test]
fn the_verdict_is_about_the_selection() {
    Folder::new().irdiff("--ignore flags before.ll after.ll sum").is_same();
}

#[test]
fn a_name_that_neither_side_has_is_trouble() {
    for files in ["before.ll after.ll", "before.ll before.ll"] {
        assert_mentions(&Folder::new().irdiff(&format!("{files} sum summ")).is_trouble(), &["summ"]);
    }
}

#[test]
fn a_pattern_that_matches_nothing_is_trouble() {
    for pattern in ["^absent", "(unclosed"] {
        let arguments = format!("before.ll after.ll --function '{pattern}'");
        assert_mentions(&Folder::new().irdiff(&arguments).is_trouble(), &[pattern]);
    }
}

#[test]
fn an_odd_name_is_given_plainly_or_as_printed() {
    let module = |value: u8| format!("@\"größe 1\" = global i8 {value}");
    let folder = Folder::new().with("a.ll", module(1)).with("b.ll", module(2));
    for name in ["größe 1", r#"@"gr\C3\B6\C3\9Fe 1""#] {
        assert_mentions(&folder.irdiff("a.ll b.ll").arg(name).differs(), &["global i8 2"]);
    }
}

#[test]
fn a_changed_internal_callee_is_mentioned_or_taken_along() {
    let module = |value: u8| {
        format!(
            "define i8 @f() {{ %r = call i8 @near()  ret i8 %r }}
            define internal i8 @near() {{ %r = call i8 @far()  ret i8 %r }}
            define internal i8 @far() {{ ret i8 {value} }}
            define internal i8 @unused() {{ ret i8 {value}0 }}
            define void @g() {{ ret void }}"
        )
    };
    let folder = Folder::new().with("a.ll", module(1)).with("b.ll", module(2));
    let mention = "irdiff: warning: what was chosen depends on internal code or data that changed: @far; \
        --callees compares that too\n";
    folder.irdiff("a.ll b.ll f").assert().code(0).stdout("").stderr(mention);
    folder.irdiff("a.ll b.ll g").is_same();
    folder.irdiff("a.ll b.ll f --exclude far").is_same();
    assert_eq!(folder.irdiff("a.ll b.ll f --callees").differs(), folder.irdiff("a.ll b.ll far").differs());
}

#[test]
fn callees_are_followed_through_inline_functions() {
    for linkage in ["linkonce_odr", "linkonce", "weak_odr", "available_externally"] {
        let module = |value: u8| {
            format!(
                "define i8 @f() {{ %r = call i8 @near()  ret i8 %r }}
                define {linkage} i8 @near() {{ %r = call i8 @far()  ret i8 %r }}
                define internal i8 @far() {{ ret i8 {value} }}"
            )
        };
        let folder = Folder::new().with("a.ll", module(1)).with("b.ll", module(2));
        assert_eq!(folder.irdiff("a.ll b.ll f --callees").differs(), folder.irdiff("a.ll b.ll far").differs());
    }
}

#[test]
fn a_chosen_variable_keeps_its_place_in_its_section() {
    let module = |order: &str| {
        order.chars().map(|name| format!("@{name} = global i8 0, section \"hooks\"\n")).collect::<String>()
    };
    let folder = Folder::new().with("a.ll", module("wxyz")).with("b.ll", module("wzxy"));
    for name in ["x", "y", "z"] {
        let report = folder.irdiff(&format!("a.ll b.ll {name}")).differs();
        assert_mentions(&report, &[&format!("in global @{name}:"), "another place"]);
    }
    folder.irdiff("a.ll b.ll w").is_same();
    assert_eq!(folder.irdiff("a.ll b.ll w x y z").differs(), folder.irdiff("a.ll b.ll").differs());
}
