use std::process::Command;

use crate::{Expect, Folder, IRDIFF, assert_mentions};

#[test]
fn a_closed_pipe_ends_it_quietly_with_its_verdict() {
    let folder = Folder::new();
    for (arguments, status) in [(&["before.ll", "after.ll"][..], 1), (&["rules"], 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            Command::new(IRDIFF).current_dir(folder.path(".")).args(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(status), "".into()));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_trouble() {
    let message = Folder::new().shell(r#""$IRDIFF" before.ll after.ll > /dev/full"#).is_trouble();
    assert_mentions(&message, &["cannot write", "No space left"]);
}

#[test]
#[cfg(target_os = "linux")]
fn trouble_that_cannot_be_told_is_still_2() {
    Folder::new().shell(r#""$IRDIFF" before.ll absent.ll 2> /dev/full"#).is_trouble();
}

#[test]
fn a_report_passes_no_control_characters_on() {
    let declaration = |key: &str| format!(r#"declare void @f() "\1B[2J{key}""#);
    let report =
        Folder::new().with("a.ll", declaration("a")).with("b.ll", declaration("b")).irdiff("a.ll b.ll").differs();
    assert_mentions(&report, &[r"\1B[2Jb"]);
}

#[test]
fn the_version_names_llvm() {
    Folder::new().irdiff("--version").assert().success().stdout(predicates::str::is_match(r"LLVM \d+\.\d+").unwrap());
}
