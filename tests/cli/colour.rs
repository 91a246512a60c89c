use regex::Regex;

use crate::{BEFORE, Expect, Folder, REPORT, assert_mentions};

const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";

#[test]
fn colour_adds_nothing_but_colour() {
    let escapes = Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for option in ["--color", "--color=always"] {
        let report = Folder::new().irdiff(&format!("{option} before.ll after.ll")).differs();
        assert_mentions(&report, &[RED, GREEN]);
        assert_eq!(escapes.replace_all(&report, ""), REPORT);
    }
}

#[test]
fn a_pipe_gets_none() {
    assert_eq!(Folder::new().irdiff("--color=auto before.ll after.ll").differs(), REPORT);
}

#[test]
fn the_option_overrides_no_color() {
    assert_mentions(&Folder::new().irdiff("--color before.ll after.ll").env("NO_COLOR", "1").differs(), &[RED]);
}

#[test]
fn an_unknown_choice_lists_the_known() {
    assert_mentions(&Folder::new().irdiff("--color=often before.ll after.ll").is_trouble(), &["auto, always, never"]);
}

/// util-linux's `script` runs a command on a terminal.
#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_colour_unless_told_otherwise() {
    let is_coloured = |command: &str| {
        let script = format!("script --quiet --return --command '{command} before.ll after.ll' /dev/null");
        Folder::new().shell(&script).differs().contains(RED)
    };
    assert!(is_coloured(r#""$IRDIFF""#));
    assert!(is_coloured(r#"NO_COLOR= "$IRDIFF""#));
    assert!(!is_coloured(r#"NO_COLOR=1 "$IRDIFF""#));
    assert!(!is_coloured(r#""$IRDIFF" --color=never"#));
}

#[test]
fn the_choice_may_be_a_word_of_its_own_unless_a_file_has_that_name() {
    for arguments in ["--color never before.ll after.ll", "before.ll after.ll --color auto"] {
        assert_eq!(Folder::new().irdiff(arguments).differs(), REPORT);
    }
    assert_mentions(&Folder::new().irdiff("--color always before.ll after.ll").differs(), &[RED]);
    assert_mentions(&Folder::new().with("never", BEFORE).irdiff("--color never after.ll").differs(), &[RED]);
    Folder::new().irdiff("--color never rules").assert().success();
    Folder::new().irdiff("--launch echo --color never").assert().stdout("--color never\n");
}
