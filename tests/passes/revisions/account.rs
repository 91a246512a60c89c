//! Whatever a build makes is compared, and a comment changes none of it.

use super::{MAKE, commit, edit, headings, project};
use crate::support::{Run, Scratch};

/// `/usr/bin/clang-22` or the like, which passes the stand-ins by.
fn absolute_clang(scratch: &Scratch) -> String {
    scratch.shell("command -v clang-22").stdout.trim().to_owned()
}

fn build(scratch: &Scratch, script: &str) -> Run {
    scratch.irdiff(&format!("build --loose HEAD -- sh -c '{script}'"))
}

#[test]
fn a_compile_is_seen_however_it_is_written() {
    let scratch = project();
    commit(scratch.write("arguments", "-c twice.c"));
    edit(&scratch, "twice.c", "x + x", "x + 7");
    for arguments in [
        "-c twice.c -MD -MF /dev/null",
        "-c twice.c -include /dev/null",
        "-c twice.c -o - >twice.o",
        "-c twice.c -fno-integrated-as",
        "-c twice.c -fembed-bitcode",
        "-c twice.c -save-temps",
        "-c twice.c -flto",
        "-S twice.c",
        "@arguments",
        "-o program -- main.c grows.c twice.c",
        "-MD main.c grows.c twice.c -o program && test -f program.d",
    ] {
        let ran = build(&scratch, &format!("clang-22 -O2 {arguments}")).expect(1);
        assert_eq!(headings(&ran)[..2], ["file twice.c.ll", "in function twice:"], "{arguments}");
    }
}

#[test]
fn what_has_no_ir_is_compared_as_machine_code() {
    let scratch = project();
    edit(&scratch, "twice.c", "x + x", "x + 7");
    let clang = absolute_clang(&scratch);
    for (script, file) in [
        ("gcc -O2 -c twice.c".to_owned(), "twice.c.o"),
        ("gcc -O2 -flto grows.c twice.c main.c".to_owned(), "twice.c.o"),
        ("clang-22 -O2 -c -xc - -o twice.o <twice.c".to_owned(), "twice.o"),
        (format!("{clang} -c twice.c"), "twice.o"),
        (format!("{clang} -c twice.c && ar rc lib.a twice.o && rm twice.o"), "lib.a(twice.o)"),
        (format!("{clang} -c twice.c && clang-22 main.c grows.c twice.o && rm twice.o"), "twice.o"),
        (format!("{clang} main.c grows.c twice.c -o program"), "program"),
    ] {
        let ran = build(&scratch, &format!("clang-22 -c main.c && {script}")).expect(1).prints("in machine code");
        assert_eq!(headings(&ran), [format!("file {file}")], "{script}");
    }
}

#[test]
fn assembly_and_the_files_that_it_includes() {
    let scratch = project();
    scratch.write("data.s", ".data\n.byte 1\n").write("blob", "one");
    scratch.write("blob.c", r#"__asm__(".data\n.incbin \"blob\"");"#);
    commit(&scratch);
    let script = "clang-22 -g -c data.s blob.c";
    edit(&scratch, "data.s", ".data", "/* A comment. */\n.data");
    build(&scratch, script).expect(0);
    scratch.write("data.s", ".data\n.byte 2\n").write("blob", "two");
    assert_eq!(headings(&build(&scratch, script).expect(1)), ["file blob.c.o", "file data.s.o"]);
}

#[test]
fn an_object_that_is_made_twice_is_compared_twice() {
    let scratch = project();
    scratch.write("n.c", "#ifdef V\nint v = 1;\n#endif\nint w;\n");
    commit(&scratch);
    edit(&scratch, "n.c", "v = 1", "v = 2");
    build(&scratch, "clang-22 -DV -c n.c && ar rc one.a n.o && clang-22 -c n.c && ar rc two.a n.o")
        .expect(1)
        .prints("@v");
}

#[test]
fn a_link_is_compared_by_its_arguments_and_their_order() {
    let scratch = project();
    scratch.write("one.map", "{ global: twice; local: *; };\n").write("two.map", "{ local: *; };\n");
    let compare = |left: &str, right: &str| {
        let link = "clang-22 -fPIC -c grows.c twice.c && clang-22 -shared -o lib.so";
        scratch.irdiff(&format!("build '{link} {left}' '{link} {right}' --"))
    };
    compare("grows.o twice.o", "grows.o twice.o").expect(0);
    compare("twice.o", "twice.o -Wl,-z,now").expect(1).prints("in link arguments").prints(">   now");
    compare("grows.o twice.o", "twice.o grows.o").expect(1).prints("in link arguments");
    let with = |map: &str| format!("twice.o -Wl,--version-script=map $(cp {map} map)");
    compare(&with("one.map"), &with("two.map")).expect(1).prints("global: twice");
}

#[test]
fn an_option_of_code_generation_shows_in_the_object() {
    let ran = project().irdiff("build 'clang-22 -c twice.c' 'clang-22 -c twice.c -ffunction-sections' --");
    ran.expect(1).prints(".text.twice");
}

#[test]
fn the_members_of_an_archive_are_compared_in_order() {
    let archive = |members| format!("clang-22 -c grows.c twice.c && ar rc lib.a {members}");
    let ran = project().irdiff(&format!("build '{}' '{}' --", archive("grows.o twice.o"), archive("grows.o")));
    assert_eq!(headings(&ran.expect(1).prints("<   twice.c")), ["file lib.a"]);
}

#[test]
fn two_versions_of_clang_differ_in_their_ir_alone() {
    let ran = project().irdiff("build 'make CC=clang-19' 'make CC=clang-22' --");
    assert!(!ran.stdout.contains("not compared as IR") && ran.stderr.is_empty(), "{ran:?}");
}

#[test]
fn a_comment_changes_nothing_even_with_debug_info() {
    let scratch = project();
    edit(&scratch, "twice.c", "int twice", "// A comment.\nint twice");
    let cmake = "cmake -G Ninja -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo";
    for script in [
        format!("{MAKE} CFLAGS=-g && cp program copied && strip program"),
        format!("{MAKE} CFLAGS=\"-g -gsplit-dwarf --coverage\" main.o && {MAKE} CFLAGS=\"-g -gsplit-dwarf\" twice.o"),
        format!("{MAKE} CFLAGS=\"-g -O1 -flto=thin -fuse-ld=lld\""),
        "make CC=gcc CFLAGS=\"-g -O1 -flto\"".to_owned(),
        format!("make CC={} CFLAGS=-g", absolute_clang(&scratch)),
        format!("CC=clang-22 {cmake} && ninja -C out && cmake --install out --prefix installed"),
    ] {
        let ran = build(&scratch, &script);
        assert_eq!((ran.status, ran.stdout.as_str()), (0, ""), "{script}\n{}", ran.stderr);
    }
}

#[test]
fn the_line_of_an_assertion_is_a_source_location_in_machine_code_too() {
    let scratch = project();
    commit(scratch.write("a.c", "#include <assert.h>\n#include <assert.h>\nvoid f(int x) { assert(x); }\n"));
    edit(&scratch, "a.c", "void", "\nvoid");
    scratch.irdiff("build HEAD -- gcc -c a.c").expect(1);
    build(&scratch, "gcc -c a.c").expect(0);
    edit(&scratch, "a.c", "assert(x)", "assert(!x)");
    build(&scratch, "gcc -c a.c").expect(1);
}
