//! IR as people keep it: in snapshots, in other encodings, and in fragments.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

const HEADER: &str = "---\nsource: tests/codegen.rs\nexpression: \"emit(\\\"f\\\")\"\n---\n";

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let crlf = AFTER.replace('\n', "\r\n");
    let variants = [
        crlf.clone().into_bytes(),
        format!("\u{feff}{AFTER}").into_bytes(),
        utf16(&crlf, u16::to_le_bytes),
        utf16(AFTER, u16::to_be_bytes),
        format!("{HEADER}{AFTER}").into_bytes(),
        utf16(&format!("{HEADER}{AFTER}").replace('\n', "\r\n"), u16::to_le_bytes),
        [b"; RUN: opt -S < %s | FileCheck %s\n; CHECK: \"caf\xE9 {{.*}} #9\n", AFTER.as_bytes()].concat(),
    ];
    for variant in variants {
        assert_eq!(Folder::new().with("saved", variant).irdiff("before.ll saved").differs(), REPORT);
    }
}

#[test]
fn a_path_need_not_be_utf8() {
    let (folder, name) = (Folder::new(), OsStr::from_bytes(b"caf\xE9 \"1\".ll"));
    fs::write(folder.path(name), AFTER).unwrap();
    assert_eq!(folder.irdiff("before.ll").arg(name).differs(), REPORT);
}

#[test]
fn an_error_in_a_snapshot_has_its_place_in_the_file() {
    let folder = Folder::new().with("bad.snap", format!("{HEADER}@g = global i32 oops\n"));
    assert_mentions(&folder.irdiff("before.ll bad.snap").is_trouble(), &["bad.snap:5:17: error"]);
}

#[test]
fn an_error_after_shared_bodies_has_its_place_in_the_file() {
    let long = format!("define void @long() {{\n{}  ret void\n}}\n", "  fence seq_cst\n".repeat(2000));
    let folder = Folder::new().with("a.ll", &long).with("b.ll", format!("{long}oops\n"));
    assert_mentions(&folder.irdiff("a.ll b.ll").is_trouble(), &["b.ll:2004:1: error"]);
}

#[test]
fn a_fragment_is_compared_on_request_with_a_warning_about_what_it_lacks() {
    let fragment = |value| {
        format!(
            "define void @f(ptr %p) #0 {{\n  call void @g()\n  store i8 {value}, ptr %p, !tbaa !5\n  ret void\n}}\n"
        )
    };
    let folder = Folder::new().with("a.ll", fragment(1)).with("b.ll", fragment(2));
    assert_mentions(&folder.irdiff("a.ll b.ll").is_trouble(), &["use of undefined", "--allow-incomplete-ir"]);

    let output = folder.irdiff("--allow-incomplete-ir a.ll b.ll").assert().code(1).get_output().clone();
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &[">   store i8 2"]);
    let warnings =
        ["a.ll: undefined attribute group #0 was not compared", "b.ll: undefined metadata !5 was not compared"];
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &warnings);
}

#[test]
fn an_undefined_attribute_group_is_never_dropped_in_silence() {
    let folder = Folder::new().with("a.ll", "declare void @f() #3\n").with("b.ll", "declare void @f()\n");
    folder
        .irdiff("a.ll b.ll")
        .assert()
        .code(0)
        .stderr("irdiff: warning: a.ll: undefined attribute group #3 was not compared\n");
}

#[test]
fn the_assertion_of_the_library_panics_with_the_report() {
    irdiff::assert_same_ir(AFTER, format!("{HEADER}{AFTER}"));
    let panic = std::panic::catch_unwind(|| irdiff::assert_same_ir(BEFORE, AFTER)).unwrap_err();
    assert_mentions(panic.downcast_ref::<String>().unwrap(), &[REPORT]);
}
