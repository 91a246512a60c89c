//! What rustc leaves out of a crate's IR, and what cargo builds besides crates.

use super::{commit, edit, headings};
use crate::cargo::{BUILD, workspace};
use crate::support::Scratch;

const LIBRARY: &str = "#![no_std]
pub fn leaf(a: u32) -> u32 { a * 2 }
#[inline]
pub fn inlined(a: &[u32]) -> u32 { a[3] }
#[inline(always)]
pub fn always(a: u32) -> u32 { a ^ 4 }
pub fn generic<T: Into<u32>>(a: T) -> u32 { helper(a.into()) + 5 }
fn helper(a: u32) -> u32 { a | 6 }
pub fn closure<T>(a: Option<T>) -> Option<u32> { a.map(|_| 7) }
pub const LIMIT: u32 = 8;
pub trait Named { fn provided(&self) -> u32 { 9 } }
pub fn opaque() -> impl Fn(u32) -> u32 { |a| a & 10 }
macro_rules! make { ($name:ident) => { pub fn $name<Q: Into<u32>>(a: Q) -> u32 { a.into() / 11 } } }
make!(made);
pub fn caller(a: u32) -> u32 { private(a) }
fn private(a: u32) -> u32 { a % 12 }
";

const RUSTC: &str = "rustc -O --edition 2024 --crate-type lib lib.rs";

fn library() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("lib.rs", LIBRARY).shell("mkdir tmp").expect(0);
    commit(&scratch);
    scratch
}

#[test]
fn all_that_other_crates_can_use_is_compared() {
    let scratch = library();
    let changes = [
        ("* 2", "lib::leaf"),
        ("[3", "lib::inlined"),
        ("^ 4", "lib::always"),
        ("+ 5", "lib.mir(generic)"),
        ("| 6", "lib::helper"),
        ("| 7", "lib.mir(closure)"),
        ("= 8", "lib.mir(LIMIT)"),
        ("{ 9", "lib.mir(Named::provided)"),
        ("& 10", "lib::opaque::{{closure}}"),
        ("/ 11", "lib.mir(made)"),
        ("% 12", "lib::caller"),
    ];
    for (old, _) in changes {
        edit(&scratch, "lib.rs", old, &format!("{old}1"));
    }
    let ran = scratch.irdiff(&format!("build HEAD -- {RUSTC}")).expect(1);
    for (_, name) in changes {
        ran.prints(name);
    }
}

#[test]
fn comments_and_private_names_are_not() {
    let scratch = library();
    scratch.write("lib.rs", LIBRARY.replace("private", "renamed").replace("\npub", "\n\n/// A comment.\npub"));
    for flags in ["", "-g"] {
        scratch.irdiff(&format!("build --loose HEAD -- {RUSTC} {flags}")).expect(0);
    }
}

#[test]
fn a_compile_is_seen_however_it_is_written() {
    let scratch = library();
    scratch.write("lib.rs", "pub fn leaf(a: u32) -> u32 { a * 2 }\n").write("arguments", "--crate-type=lib\nlib.rs\n");
    commit(&scratch);
    edit(&scratch, "lib.rs", "* 2", "* 3");
    for arguments in ["@arguments", "@arguments --emit=asm", "@arguments --print=native-static-libs", "@arguments -o x"]
    {
        let ran = scratch.irdiff(&format!("build HEAD -- rustc -O {arguments}")).expect(1).prints("mul i32 %a, 3");
        assert_eq!(headings(&ran)[0], "file lib.ll", "{arguments}");
    }
}

#[test]
fn a_wrapper_from_an_included_configuration_runs() {
    let (scratch, outside) = (workspace(), Scratch::new());
    scratch.write(".cargo/config.toml", "include = ['more.toml']");
    scratch.write(".cargo/more.toml", "build.rustc-wrapper = './wrapper'");
    scratch.write_script("wrapper", &format!("touch '{}'\nexec \"$@\"", outside.path("mark").display()));
    commit(&scratch);
    scratch.irdiff(&format!("build HEAD -- {BUILD}")).expect(0);
    assert!(outside.path("mark").exists());
}

#[test]
fn c_that_a_build_script_compiles_is_compared() {
    let scratch = workspace();
    let script = r#"fn main() {
        let run = "$CC -g -O2 -c native.c -o $OUT_DIR/native.o && ar crs $OUT_DIR/libnative.a $OUT_DIR/native.o";
        assert!(std::process::Command::new("sh").args(["-c", run]).status().unwrap().success());
        println!("cargo::rustc-link-search=native={}", std::env::var("OUT_DIR").unwrap());
        println!("cargo::rustc-link-lib=static=native");
    }"#;
    scratch.write("grows/build.rs", script).write("grows/native.c", "int native(int x) { return x + 1; }\n");
    commit(&scratch);
    let build = |compiler: &str| {
        scratch.shell(&format!("CARGO_PROFILE_RELEASE_DEBUG=true CC={compiler} $IRDIFF build --loose HEAD -- {BUILD}"))
    };
    edit(&scratch, "grows/native.c", "int native", "// A comment.\nint native");
    edit(&scratch, "grows/src/lib.rs", "\n\n", "\n\n// A comment.\n");
    build("gcc").expect(0);
    edit(&scratch, "grows/native.c", "x + 1", "x + 2");
    assert_eq!(headings(&build("gcc").expect(1)), ["file grows/native.c.o"]);
    assert_eq!(headings(&build("clang-22").expect(1)), ["file grows/native.c.ll", "in function native:"]);
}

#[test]
fn options_of_the_link_are_compared() {
    let scratch = workspace();
    commit(&scratch);
    let ran = scratch.irdiff(&format!("build '{BUILD}' 'CARGO_PROFILE_RELEASE_STRIP=symbols {BUILD}' --"));
    ran.expect(1).prints("in link arguments").prints("--strip-all");
}

#[test]
fn a_change_of_dependency_is_a_difference() {
    let (scratch, outside) = (workspace(), workspace());
    outside.shell("rm Cargo.toml && cp -R grows other").expect(0);
    edit(&outside, "other/src/lib.rs", "> x", "> 5");
    scratch.shell("rm -r grows").expect(0);
    edit(&scratch, "Cargo.toml", "\"grows\"", &format!("'{}'", outside.path("grows").display()));
    commit(&scratch);
    edit(&scratch, "Cargo.toml", "/grows'", "/other'");
    scratch.irdiff(&format!("build --loose HEAD -- {BUILD}")).expect(1).prints("file grows.rlib");
}
