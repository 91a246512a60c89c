//! Reading with a libLLVM or an opt of the user's, and finding one.

use super::*;

/// Shell text for the two kinds of reader, in two versions.
const READERS: [&str; 4] = [
    "\"$(ldd \"$(command -v opt-19)\" | awk '/libLLVM/ { print $3 }')\"",
    "\"$(ldd \"$(command -v opt-22)\" | awk '/libLLVM/ { print $3 }')\"",
    "opt-19",
    "opt-22",
];

/// Writes an `opt` that claims to be LLVM 99, and otherwise runs `body`.
pub fn write_opt(scratch: &Scratch, path: &str, body: &str) {
    let script = format!("#!/bin/sh\n[ \"$1\" = --version ] && exec echo 'LLVM version 99.1.0'\n{body}\n");
    // A shell writes it: a file that this process has open could not be run from another thread's child.
    scratch.write("script", script);
    shell(scratch, &format!("install -D script {path}")).expect(0);
}

/// Two modules that LLVM 99 wrote, which differ in a constant.
fn write_newer_texts(scratch: &Scratch) {
    for number in [1, 2] {
        let ident = "!llvm.ident = !{!0}\n!0 = !{!\"clang version 99.1.0\"}";
        scratch.write(format!("{number}.ll"), format!("@g = global i32 {number}\n{ident}\n"));
    }
}

#[test]
fn each_reader_gives_the_report_of_the_embedded_one_and_is_named() {
    let scratch = example();
    for reader in READERS {
        let run = shell(&scratch, &format!("irdiff --llvm {reader} before.ll after.ll"));
        assert_eq!(run.expect(1).says("irdiff: read with LLVM ").stdout, REPORT);
        assert_eq!(run.stderr.lines().count(), 1);
    }
    assert_eq!(shell(&scratch, "irdiff before.ll after.ll").stderr, "");
}

#[test]
fn each_reader_finds_a_text_equal_to_its_bitcode() {
    let scratch = example();
    for reader in READERS {
        let compare = format!("irdiff --no-ignore provenance --llvm {reader}");
        shell(&scratch, &format!("llvm-as-19 before.ll && irdiff --llvm {reader} before.ll before.bc")).expect(0);
        // Neither has a `source_filename`, and no reader may invent one.
        scratch.write("a.ll", "@g = global i8 0\n").write("b.ll", "source_filename = \"\"\n@g = global i8 0\n");
        shell(&scratch, &format!("{compare} a.ll b.ll")).expect(0);
    }
}

#[test]
fn each_reader_has_the_guards_of_the_embedded_one() {
    let scratch = example();
    scratch.write("typo.ll", "@g = global i8 0\n@h = globl i8 0\n");
    scratch.write("key.ll", r#"declare void @f() "a\22=\22b""#);
    scratch.write("deep.ll", format!("@g = global {}i8{} poison", "[1 x ".repeat(3000), "]".repeat(3000)));
    scratch.write("fragment.ll", "define void @f() {\n  call void @g()\n  ret void\n}\n");
    shell(&scratch, "llvm-as-19 key.ll && llvm-as-19 before.ll && head -c 700 before.bc >cut.bc").expect(0);
    for reader in READERS {
        let compare = |files: &str| shell(&scratch, &format!("irdiff --llvm {reader} {files}"));
        compare("before.ll typo.ll").expect(2).says("typo.ll:2:6: error: ");
        compare("before.ll key.ll").expect(2).says("without escapes");
        compare("before.ll key.bc").expect(2).says("without escapes");
        compare("before.ll deep.ll").expect(2).says("brackets nest");
        compare("before.ll cut.bc").expect(2).says("cut.bc");
        compare("fragment.ll fragment.ll").expect(2).says("--allow-incomplete-ir");
        let run = compare("--allow-incomplete-ir fragment.ll fragment.ll").expect(0);
        assert!(!run.stderr.contains("LLVM did not parse"), "{}", run.stderr);
    }
}

#[test]
fn the_named_llvm_reaches_the_workers() {
    let scratch = example();
    let run = shell(&scratch, "mkdir a b; cp before.ll a/f.ll; cp after.ll b/f.ll; IRDIFF_LLVM=opt-19 irdiff a b");
    assert_eq!(run.expect(1).stderr.matches("read with LLVM 19.").count(), 1);
    shell(&scratch, "irdiff a b --llvm opt-19").expect(1).says("read with LLVM 19.");
    shell(&scratch, "IRDIFF_LLVM=/nowhere irdiff dups a b --llvm opt-19").says("read with LLVM 19.");
}

#[test]
fn a_prefix_or_a_build_tree_is_searched() {
    let scratch = example();
    shell(&scratch, &format!("mkdir -p prefix/lib && ln -s {} prefix/lib/libLLVM.so", READERS[0])).expect(0);
    shell(&scratch, "irdiff --llvm prefix before.ll after.ll").expect(1).says("prefix/lib/libLLVM.so");
    write_opt(&scratch, "tree/bin/opt", "exec opt-22 \"$@\"");
    for folder in ["tree", "tree/bin"] {
        shell(&scratch, &format!("irdiff --llvm {folder} before.ll after.ll")).expect(1).says("LLVM 99.1.0");
    }
}

#[test]
fn a_wrong_llvm_is_trouble_even_if_nothing_would_be_read() {
    let scratch = example();
    scratch.write("empty/notes.txt", "").write("text.so", "INPUT(libLLVM.so.22)").write("c.c", "int f;");
    shell(&scratch, "clang-22 -shared c.c -o other.so").expect(0);
    let causes = [
        ("nowhere", "No such file"),
        ("empty", "no libLLVM and no opt"),
        ("text.so", "dlopen"),
        ("other.so", "lacks the function LLVMGetVersion"),
        ("before.ll", "does not run"),
        ("true", "it is no opt"),
    ];
    for (path, cause) in causes {
        shell(&scratch, &format!("irdiff --llvm {path} empty empty")).expect(2).says("which --llvm names").says(cause);
    }
    shell(&scratch, "IRDIFF_LLVM=nowhere irdiff passes /dev/null").expect(2).says("which IRDIFF_LLVM names");
}

#[test]
fn an_opt_that_fails_is_trouble() {
    let scratch = example();
    let failures = [
        ("kill -SEGV $$", "it crashed (signal: 11"),
        ("echo 'out of memory' >&2; exit 3", "out of memory"),
        ("exit 0", "it printed no module"),
    ];
    for (body, cause) in failures {
        write_opt(&scratch, "bin/opt", body);
        for options in ["", "--allow-incomplete-ir"] {
            let run = shell(&scratch, &format!("irdiff {options} --llvm bin/opt before.ll after.ll"));
            run.expect(2).says("before.ll: cannot read it with").says(cause);
        }
    }
}

#[test]
fn an_opt_that_hangs_is_ended_with_its_children() {
    let scratch = example();
    write_opt(&scratch, "bin/opt", "sleep 600 & echo $! >pid; wait");
    shell(&scratch, "irdiff --llvm bin/opt --pair f g before.ll").expect(2).says("it has not ended after 15 s");
    let state = shell(&scratch, "ps -o stat= -p \"$(cat pid)\"").stdout;
    assert!(state.is_empty() || state.starts_with('Z'), "{state}");
}

#[test]
fn a_newer_input_is_read_by_the_newest_llvm_at_hand() {
    let scratch = Scratch::new();
    write_newer_texts(&scratch);
    write_opt(&scratch, "llvm/bin/opt", "exec opt-22 \"$@\"");
    let rustc = format!("#!/bin/sh\necho {}\n", scratch.path("llvm").display());
    scratch.write("script", rustc).write("llvm/bin/clang", "");
    shell(&scratch, "install -D script rust/rustc && mkdir links && ln -s ../llvm/bin/clang links/clang-99").expect(0);
    for folder in ["llvm/bin", "links", "rust"] {
        let run = shell(&scratch, &format!("PATH=$PWD/{folder}:$PATH irdiff 1.ll 2.ll"));
        assert!(!run.expect(1).says("read with LLVM 99.1.0").stderr.contains("warning"));
    }
}

#[test]
fn what_the_embedded_llvm_refuses_is_offered_to_a_newer_one() {
    let scratch = Scratch::new();
    scratch.write("a.ll", "@g = gobal i8 1\n").write("b.ll", "@g = global i8 1\n");
    scratch.write("typo.ll", "@g = gobal i8 1\n@h = globl i8 1\n");
    write_opt(&scratch, "bin/opt", "sed s/gobal/global/ | opt-22 \"$@\"");
    shell(&scratch, "PATH=$PWD/bin:$PATH irdiff a.ll b.ll").expect(0).says("read with LLVM 99");
    shell(&scratch, "PATH=$PWD/bin:$PATH irdiff typo.ll b.ll").expect(2).says("typo.ll:2:");
    assert_silent(&shell(&scratch, "PATH=$PWD/bin:$PATH irdiff b.ll b.ll"));
}

#[test]
fn no_llvm_is_taken_from_the_working_directory_or_from_settings() {
    let scratch = Scratch::new();
    write_newer_texts(&scratch);
    for path in ["opt", "bin/opt"] {
        write_opt(&scratch, path, "exec opt-22 \"$@\"");
    }
    shell(&scratch, "PATH=.:bin::$PATH irdiff 1.ll 2.ll").expect(1).says("found no libLLVM or opt that new");
    scratch.write("irdiff.toml", "llvm = \"bin/opt\"\n");
    shell(&scratch, "irdiff 1.ll 2.ll").expect(2).says("irdiff.toml");
}

#[test]
fn with_no_llvm_for_it_newer_text_is_compared_as_written() {
    let scratch = Scratch::new();
    write_newer_texts(&scratch);
    let run = shell(&scratch, "irdiff 1.ll 2.ll").expect(1).says("warning: 1.ll: it was written by LLVM 99");
    assert_eq!(marked_lines(&run), [">   @g = global i32 2", "<   @g = global i32 1"]);
    shell(&scratch, "irdiff 1.ll 1.ll").expect(0);
    shell(&scratch, "irdiff dups 1.ll 2.ll").expect(0).says("as they are written");
}

#[test]
fn newer_bitcode_is_never_handed_to_an_older_reader() {
    let scratch = example();
    for reader in [READERS[0], READERS[2]] {
        let run = shell(&scratch, &format!("llvm-as-22 before.ll && irdiff --llvm {reader} before.bc before.bc"));
        run.expect(2).says("before.bc: it was written by LLVM 22").says("--llvm");
    }
}
