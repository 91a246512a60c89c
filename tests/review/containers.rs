//! Archives, rlibs and bitcode with several modules, made by the real tools.

use crate::support::{Scratch, run};

impl Scratch {
    #[track_caller]
    pub fn sh(&self, script: &str) -> &Self {
        run(self.command("sh", &["-ec", script]).envs(std::env::vars_os())).expect(0);
        self
    }
}

/// In `a` and `b`: f.o, which differs; g.o, which does not; and lib.a of both, in another order.
fn built() -> Scratch {
    let scratch = Scratch::new();
    scratch.write_both("f.c", "int f(int x) { return x + 1; }", "int f(int x) { return x + 2; }");
    scratch.write_both("g.c", "int g(int x) { return x + 1; }", "int g(int x) { return x + 1; }");
    scratch.sh("for side in a b; do (cd $side; clang-22 -O1 -c -flto -ffat-lto-objects f.c g.c; rm *.c); done
        llvm-ar-22 rc a/lib.a a/f.o a/g.o; llvm-ar-22 rc b/lib.a b/g.o b/f.o");
    scratch
}

#[test]
fn members_pair_by_name_in_two_files_directories_and_git() {
    let scratch = built();
    let report = scratch.irdiff("a/lib.a b/lib.a").expect(1).prints("add nsw i32 %0, 2");
    assert_eq!(report.lines_starting("file "), ["file f.o"]);
    scratch.irdiff("a/lib.a b/lib.a g").expect(0);
    assert_eq!(scratch.irdiff("a b").expect(1).lines_starting("file "), ["file f.o", "file lib.a(f.o)"]);
    assert_eq!(scratch.irdiff("--name-only a b").stdout, "f.o\nlib.a\n");

    scratch.sh("llvm-ar-22 d b/lib.a g.o").irdiff("a/lib.a b/lib.a").prints("file g.o exists only in left");
    scratch.git("init");
    scratch.commit();
    assert_eq!(scratch.irdiff("--accept a b").expect(0).stdout, "updated a/f.o\nupdated a/lib.a\n");
    scratch.irdiff("git").expect(1).prints("file a/lib.a(f.o)\nin function f:");
}

#[test]
fn an_archive_of_one_module_is_that_module() {
    let scratch = built();
    scratch.sh("llvm-ar-22 rc one.a a/f.o").irdiff("one.a a/f.o").expect(0);
    scratch.irdiff("one.a b/f.o --pair f f").expect(1);
    scratch.irdiff("a/lib.a --pair f g").expect(2).says("holds 2 modules");
}

#[test]
fn objects_without_bitcode_are_passed_over_only_in_a_directory() {
    let scratch = built();
    scratch.write_both("n.c", "int n = 1;", "int n = 2;");
    scratch.sh("for side in a b; do (cd $side; clang-22 -c n.c; rm n.c; llvm-ar-22 r lib.a n.o); done");
    scratch
        .irdiff("a b")
        .expect(1)
        .prints("file lib.a(n.o)\nin machine code (not compared as IR):")
        .says("passed over 1 object with no bitcode: n.o; clang adds it with -f");
    scratch.irdiff("a/lib.a b/lib.a").expect(1).prints("file n.o\nin machine code");
    scratch.irdiff("a/n.o b/n.o").expect(1).prints(">   .data: 4 bytes").says("-fembed-bitcode");
    scratch.irdiff("dups a").expect(0).says("no bitcode");
    // To lose its bitcode is a change that cannot be judged.
    scratch.sh("cp b/n.o b/g.o").irdiff("a b").expect(2).says("b/g.o is an object file with no bitcode");
    scratch.sh("rm ?/lib.a ?/f.o ?/g.o; cp a/n.o b").irdiff("a b").expect(2).says("nothing was compared");
}

#[test]
fn the_members_of_an_rlib_pair_despite_their_hashes() {
    let scratch = Scratch::new();
    let source = |value| {
        format!(
            "pub mod one {{ #[unsafe(no_mangle)] pub fn one() -> u8 {{ 1 }} }}
            pub mod two {{ #[unsafe(no_mangle)] pub fn two() -> u8 {{ {value} }} }}"
        )
    };
    scratch.write_both("app.rs", source(2), source(3));
    scratch.sh("for build in a:0123456789abcdef b:fedcba9876543210; do hash=${build#*:}; side=${build%:*}
        rustc --crate-type=rlib -O -Ccodegen-units=2 -Cembed-bitcode=yes -Cmetadata=$hash -Cextra-filename=-$hash \\
            $side/app.rs --out-dir $side; rm $side/app.rs; done");
    for inputs in ["a/libapp-0123456789abcdef.rlib b/libapp-fedcba9876543210.rlib", "--find-renames a b"] {
        let report = scratch.irdiff(inputs).expect(1).prints(">   ret i8 3").prints("<   ret i8 2");
        assert!(!report.stdout.contains("exists only"), "{report:?}");
    }
}

#[test]
fn bitcode_with_several_modules_and_compressed_files() {
    let scratch = Scratch::new();
    scratch.write("one.ll", "@one = global i8 1").write_both("two.ll", "@two = global i8 2", "@two = global i8 3");
    scratch.sh("llvm-as-22 one.ll; for side in a b; do (cd $side
        llvm-as-22 two.ll; llvm-cat-22 -b ../one.bc two.bc -o both.bc; rm two.bc; gzip two.ll); done");
    assert_eq!(scratch.irdiff("a b").expect(1).lines_starting("file "), ["file both.bc(2)", "file two.ll.gz"]);
    assert_eq!(scratch.irdiff("one.ll b/both.bc").expect(1).stdout.trim(), "file 2 exists only in right input");
}

#[test]
fn duplicates_are_found_across_members() {
    built().irdiff("dups a/lib.a").expect(0).prints("a/lib.a(f.o)").prints("a/lib.a(g.o)");
}
