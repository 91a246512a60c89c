//! Passes that run at the link.

use crate::cargo::{BUILD, workspace};
use crate::support::Scratch;

const SOURCES: &str = "main.c grows.c twice.c";

/// Only the linker sees both the addition and the comparison.
fn project() -> Scratch {
    let scratch = Scratch::with_project("project");
    scratch.write("grows.c", "int next(int x);\nint grows(int x) { return next(x) > x; }\n");
    scratch.write("twice.c", "int next(int x) { return x + 1; }\nint twice(int x) { return x + x; }\n");
    scratch
}

#[test]
fn bisect_through_lld() {
    for lto in ["-flto=full", "-flto=thin -Wl,--thinlto-cache-dir=kept"] {
        let (scratch, clang) = (project(), format!("clang-22 -O2 -fuse-ld=lld {lto}"));
        let ran = scratch.irdiff(&format!("bisect --test ./program -- make 'CC={clang}'")).expect(0);
        let link = "main.o grows.o twice.o -Wl,--thinlto-jobs=1,--thinlto-cache-dir=,-mllvm,LIMIT";
        let start = scratch.sweep(&format!("{clang} {link} && ./a.out")) + "in the link of program\n";
        assert!(ran.prints(">   ret i32 ").stdout.starts_with(&start), "{start}{}", ran.stdout);
        scratch.shell(&format!("{} && ./program", ran.command_for("# good"))).expect(0);
        scratch.shell(&format!("{} && ! ./program", ran.command_for("# bad"))).expect(0);

        let ran = scratch.irdiff(&format!("bisect --test ./program -- {clang} {SOURCES} -o program")).expect(0);
        assert!(ran.prints(">   ret i32 ").stdout.starts_with(&start), "{start}{}", ran.stdout);
    }
}

#[test]
fn a_pass_before_the_link_is_found_although_the_linker_would_do_the_same() {
    let ran =
        Scratch::with_project("project").irdiff("bisect --test ./program -- make 'CC=clang-22 -flto -fuse-ld=lld'");
    ran.expect(0).prints("early-cse on grows\nin file grows.c").prints("the link of program.");
}

#[test]
fn passes_through_lld() {
    for lto in ["-flto=full", "-flto=thin"] {
        let (scratch, clang) = (project(), format!("clang-22 -O2 -Werror -fuse-ld=lld {lto}"));
        scratch.shell(&format!("clang-22 -O2 {lto} -c {SOURCES}")).expect(0);
        for inputs in [SOURCES, "main.o grows.o twice.o"] {
            let ran =
                scratch.irdiff(&format!("passes --function 'main|grows' --blame icmp -- {clang} {inputs}")).expect(0);
            assert!(ran.marked_lines().iter().any(|line| line.starts_with('<')), "{}", ran.stdout);
            assert!(!ran.stderr.contains("link-time"), "{}", ran.stderr);
        }
    }
}

#[test]
fn bisect_and_passes_through_rustc() {
    for lto in ["fat", "thin"] {
        let scratch = workspace();
        scratch.write("grows/src/lib.rs", "#![no_std]\npub static STEP: i32 = 1;\n");
        let main = scratch.read("src/main.rs").replace(
            "grows::grows(core::hint::black_box(i32::MAX))",
            "let x = core::hint::black_box(i32::MAX);\n(unsafe { x.unchecked_add(grows::STEP) } > x)",
        );
        scratch.write("src/main.rs", main);
        let flags = "-O -Cpanic=abort --edition 2024";
        scratch.shell(&format!("rustc {flags} --crate-type lib --crate-name grows grows/src/lib.rs")).expect(0);
        let rustc = format!("rustc {flags} -Clto={lto} --extern grows=libgrows.rlib src/main.rs");

        let ran = scratch.irdiff(&format!("bisect --test ./main -- {rustc}")).expect(0).prints("icmp sgt");
        scratch.shell(&format!("{} && ./main", ran.command_for("# good"))).expect(0);
        let bad = scratch.shell(&format!("{} && ! ./main", ran.command_for("# bad"))).expect(0);
        assert!(ran.stdout.starts_with(&format!("first bad pass: {}\n", bad.numbered().last().unwrap())));
        let pass = bad.numbered().last().unwrap().to_string();
        scratch.irdiff(&format!("passes --function main -- {rustc}")).expect(0).prints(&pass);

        let cargo = format!("CARGO_PROFILE_RELEASE_LTO={lto} $IRDIFF bisect --test target/release/program -- {BUILD}");
        scratch.shell(&cargo).expect(0).prints("in crate program (bin)").prints("icmp sgt");
    }
}
