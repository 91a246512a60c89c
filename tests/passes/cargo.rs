//! `bisect`, `passes` and `diverge` on builds by cargo.

use crate::support::Scratch;

pub const BUILD: &str = "cargo build --release --offline";

pub fn workspace() -> Scratch {
    Scratch::with_project("workspace")
}

#[test]
fn bisect_finds_the_pass_in_a_dependency() {
    let scratch = workspace();
    let library = "rustc -Copt-level=3 -Cpanic=abort -Cembed-bitcode=no -Ccodegen-units=1 -Cllvm-args=LIMIT --edition 2024 \
                   --crate-type lib --crate-name grows grows/src/lib.rs";
    let program = "rustc -O -Cpanic=abort --edition 2024 --extern grows=libgrows.rlib src/main.rs";
    let swept = scratch.sweep(&format!("{library} && {program} && ./main"));
    scratch
        .write("build.rs", r#"fn main() { println!("cargo::rerun-if-changed=build.rs") }"#)
        .write(".cargo/config.toml", "build.rustc-wrapper = './wrapper'");
    scratch.write_script("wrapper", &format!("echo \"$*\" >>'{}'\nexec \"$@\"", scratch.path("calls").display()));
    scratch.shell(BUILD).expect(0);

    let ran = scratch.irdiff(&format!("bisect --test target/release/program -- {BUILD}")).expect(0).prints("icmp sgt");
    // The symbol's hash is cargo's own.
    assert!(
        ran.stdout.starts_with(&swept[..swept.rfind("17h").unwrap_or(swept.find(" on ").unwrap())]),
        "{swept}{}",
        ran.stdout
    );
    ran.prints("\nin crate grows\n").prints("-Ccodegen-units=1 -Cllvm-args=-opt-bisect-limit=");
    let calls = scratch.read("calls");
    let mut limited = calls.lines().filter(|call| call.contains("-opt-bisect-limit")).peekable();
    assert!(limited.peek().is_some() && limited.all(|call| !call.contains("build_script")));
    assert!(!scratch.shell(&format!("{BUILD} && ! target/release/program")).expect(0).stderr.contains("Compiling"));
    scratch.assert_no_temporary_file();
}

#[test]
fn passes_follows_the_package_or_the_chosen_crate() {
    let scratch = workspace();
    scratch
        .irdiff("passes --function main -- cargo rustc --release --offline -- -Copt-level=1")
        .expect(0)
        .prints("inline on (main)");
    let ran = scratch.irdiff(&format!("passes --crate grows --function grows::grows -- {BUILD}")).expect(0);
    ran.prints(">   ret i1 true");
    scratch
        .irdiff(&format!("passes -- {BUILD} --workspace"))
        .expect(2)
        .says("--crate")
        .says("`grows`, `program (bin)`");
    scratch.irdiff(&format!("passes --crate absent -- {BUILD}")).expect(2).says("`grows`");
    scratch.irdiff("passes --crate grows -- rustc src/main.rs").expect(2).says("for a command of cargo");
    scratch.assert_no_temporary_file();
}

#[test]
fn diverge_takes_two_builds() {
    let diverge = |right: &str| workspace().irdiff(&format!("diverge --crate grows '{BUILD}' '{right} {BUILD}'"));
    diverge("").expect(0);
    diverge("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS=true").expect(1).prints("grows::grows");
}

#[test]
fn a_test_that_runs_cargo_sees_the_build_under_test() {
    let ran = workspace().irdiff(&format!("bisect --test 'cargo run --release --offline' -- {BUILD}"));
    ran.expect(0).prints("\nin crate grows\n");
}

#[test]
fn after_an_interrupt_cargo_puts_its_own_program_back() {
    let scratch = workspace();
    scratch.shell(BUILD).expect(0);
    let test = "target/release/program && kill -INT $PPID && sleep 60";
    scratch.shell(&format!("$IRDIFF bisect --test '{test}' -- {BUILD}; echo status $?")).prints("status 130");
    scratch.shell(&format!("{BUILD} && ! target/release/program")).expect(0);
}
