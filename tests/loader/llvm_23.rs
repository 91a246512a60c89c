//! What LLVM 23 writes. These tests need `clang-23`, on `PATH` or in the folder that `IRDIFF_TEST_CLANG_23` names.

use std::io::Write;
use std::path::PathBuf;

use super::*;

/// It has a float that LLVM 22 refuses, assembly, a static function and a loop.
const PROGRAM: &str = r#"
__asm__("nop\nnop");
static __attribute__((noinline)) float scale(float x) { return x * FACTOR; }
float total(const float *all, int count) {
  float sum = 0;
  for (int i = 0; i < count; i++) sum += scale(all[i]);
  return sum;
}
"#;

struct Newest {
    scratch: Scratch,
    folder: PathBuf,
}

impl Newest {
    fn find() -> Option<Newest> {
        let on_path = || Some(which::which("clang-23").ok()?.parent()?.to_owned());
        let Some(folder) = std::env::var_os("IRDIFF_TEST_CLANG_23").map(PathBuf::from).or_else(on_path) else {
            // Unlike `eprintln!`, this is not captured.
            let test = std::thread::current().name().unwrap().to_owned();
            _ = writeln!(std::io::stderr(), "{test} is skipped, as there is no clang-23");
            return None;
        };
        let scratch = Scratch::new();
        scratch.write("f.c", PROGRAM);
        Some(Newest { scratch, folder })
    }

    /// `cc22` and `cc23` optimize for one target.
    fn run(&self, script: &str) -> Run {
        let define = |major| format!("cc{major}() {{ clang-{major} --target=x86_64-linux-gnu -O2 -w \"$@\"; }}");
        let path = format!("PATH=$PATH:{}", self.folder.display());
        shell(&self.scratch, &format!("set -e; {path}; {}; {}; {script}", define(22), define(23)))
    }
}

#[test]
fn text_and_bitcode_are_read_with_no_option() {
    let Some(newest) = Newest::find() else { return };
    for debug in ["-g0", "-g"] {
        let compile = format!("cc23 {debug} -DFACTOR=0.${{n}}f -emit-llvm f.c");
        newest.run(&format!("for n in 1 3; do {compile} -S -o $n.ll; {compile} -c -o $n.bc; done")).expect(0);
        newest.run("irdiff 1.ll 1.bc").expect(0).says("read with LLVM 23.");
        for files in ["1.ll 3.ll", "1.bc 3.bc"] {
            let run = newest.run(&format!("irdiff {files}")).expect(1).prints("fmul float %0, 1.000000e-01");
            assert_eq!((marked_lines(&run).len(), run.stderr.lines().count()), (2, 1));
        }
    }
}

#[test]
fn what_an_older_reader_drops_from_bitcode_is_a_difference() {
    let Some(newest) = Newest::find() else { return };
    let modules = [
        "define float @f(i32 %a) {\n  %r = sitofp «nsz |»i32 %a to float\n  ret float %r\n}",
        "define void @f() prefalign(«16|32») {\n  ret void\n}",
        "module asm(target_cpu: \"«x86-64|znver4»\")\n    \"nop\"",
    ];
    for module in modules {
        write_sides(&newest.scratch, module);
        newest.run("cc23 -c -emit-llvm -Xclang -disable-llvm-passes a.ll b.ll; irdiff a.bc b.bc").expect(1);
        let bare = shell(&newest.scratch, "env -i \"$IRDIFF\" a.bc b.bc");
        // The system's folders may have an LLVM 23 too.
        assert!(bare.status == 1 || bare.expect(2).stderr.contains("written by LLVM 23"));
    }
}

#[test]
fn spelling_is_no_difference_between_22_and_23() {
    let Some(newest) = Newest::find() else { return };
    let flags = "-DFACTOR=0.1f -fdenormal-fp-math=preserve-sign -S -emit-llvm f.c";
    let run = newest.run(&format!("cc22 {flags} -o 22.ll; cc23 {flags} -o 23.ll; irdiff 22.ll 23.ll")).expect(1);
    for spelling in ["fmul", "denormal", "target_mem", "\"nop\""] {
        assert!(!run.stdout.contains(spelling), "{}", run.stdout);
    }
    let run = newest
        .run("irdiff diverge --function scale 'clang-22 -O2 -DFACTOR=0.1f -c f.c' 'clang-23 -O2 -DFACTOR=0.1f -c f.c'");
    assert!(run.status < 2 && !run.stdout.contains("fmul"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn duplicates_are_found_across_22_and_23() {
    let Some(newest) = Newest::find() else { return };
    for (name, constant) in [("old", "0x3FB99999A0000000"), ("new", "1.000000e-01")] {
        let body = format!("  %y = fmul float %x, {constant}\n  %z = fadd float %y, %x\n  ret float %z");
        newest.scratch.write(format!("{name}.ll"), format!("define float @{name}(float %x) {{\n{body}\n}}\n"));
    }
    newest.run("irdiff dups old.ll new.ll").prints("old").prints("new");
}

#[test]
fn a_guid_from_a_path_is_noise() {
    let Some(newest) = Newest::find() else { return };
    newest.run("for d in a b; do mkdir $d; cp f.c $d; cc23 -DFACTOR=2 -flto -c $d/f.c -o $d.o; done").expect(0);
    newest.run("irdiff a.o b.o").expect(0);
    newest.run("irdiff --no-ignore provenance a.o b.o").expect(1).prints("!guid");
}

#[test]
fn passes_are_read_with_the_llvm_beside_the_compiler() {
    let Some(newest) = Newest::find() else { return };
    let clang = newest.folder.join("clang-23");
    let passes = |options: &str| {
        let command = format!("irdiff passes {options} -- {} -O2 -DFACTOR=0.1f -c f.c", clang.display());
        let run = shell(&newest.scratch, &command).expect(0).says("read with LLVM 23.");
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        run.lines_starting("pass ").join("\n")
    };
    let (optimizer, all) = (passes(""), passes("--codegen"));
    assert!(optimizer.contains("sroa") && !optimizer.contains("codegenprepare"), "{optimizer}");
    assert!(all.contains("Loop Strength Reduction") && all.contains("x86-isel"), "{all}");
    newest
        .run("irdiff passes --prove --pass sroa --function scale -- clang-23 -O2 -DFACTOR=0.1f -c f.c")
        .prints("equivalent");
}
