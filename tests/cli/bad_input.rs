//! Every input ends in a report, or in status 2 with the cause.

use super::*;

fn trouble_with(name: &str, content: impl AsRef<[u8]>) -> String {
    Folder::new().with(name, content).irdiff(&format!("before.ll {name}")).is_trouble()
}

#[test]
fn damaged_bitcode_never_ends_in_a_signal() {
    let folder =
        Folder::new().with("varied.ll", include_str!("../../testdata/loader/varied.ll")).after("llvm-as-22 varied.ll");
    let (bitcode, mut random) = (fs::read(folder.path("varied.bc")).unwrap(), fastrand::Rng::with_seed(7));
    for trial in 0..120 {
        let mut damaged = bitcode.clone();
        match trial % 4 {
            0 => damaged.truncate(random.usize(5..bitcode.len())),
            _ => damaged[random.usize(4..bitcode.len())] ^= 1 << random.u8(..8),
        }
        fs::write(folder.path("damaged.bc"), damaged).unwrap();
        let output = folder.irdiff("varied.bc damaged.bc").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0 | 1) => {}
            Some(2) => {
                assert!(message.contains("damaged.bc") && !message.contains("panicked"), "trial {trial}: {message}")
            }
            _ => panic!("trial {trial} ended with {}: {message}", output.status),
        }
    }
}

#[test]
fn a_crash_inside_llvm_names_the_file() {
    let message = trouble_with("crash.bc", include_bytes!("../../testdata/review/crashes-llvm.bc"));
    assert_mentions(&message, &["irdiff: crash.bc: LLVM ", "damaged"]);
}

#[test]
fn what_is_not_ir_is_called_by_its_name() {
    let folder = Folder::new()
        .with("f.png", b"\x89PNG\r\n\x1a\n")
        .with("f.c", "int f(void) { return 1; }\n")
        .after("clang-22 -c f.c && clang-22 -S f.c && cp f.c f.h");
    for (file, guess) in [("f.h", "C source"), ("f.o", "an object file"), ("f.s", "assembly"), ("f.png", ".png file")] {
        assert_mentions(&folder.irdiff(&format!("before.ll {file}")).is_trouble(), &[file, guess]);
    }
    assert_mentions(&trouble_with("log", "*** IR Dump After SROAPass on f ***\n"), &["irdiff passes"]);
}

#[test]
fn text_from_an_older_llvm_names_both_versions() {
    let ident = "!llvm.ident = !{!0}\n!0 = !{!\"clang version 14.0.1\"}";
    let old = trouble_with("old.ll", format!("@g = global i64 zext (i32 ptrtoint (ptr @g to i32) to i64)\n{ident}\n"));
    assert_mentions(&old, &["LLVM 14", "LLVM 22", "llvm-as-14"]);
}

#[test]
fn nesting_is_taken_up_to_the_limit_and_refused_beyond() {
    let nested = |depth, leaf| format!("@g = external global {}{leaf}{}\n", "[1 x ".repeat(depth), "]".repeat(depth));
    let folder = Folder::new().with("a.ll", nested(2000, "i8")).with("b.ll", nested(2000, "i16"));
    assert_mentions(&folder.irdiff("a.ll b.ll").differs(), &["in global @g:"]);
    assert_mentions(
        &trouble_with("deep.ll", nested(1_000_000, "i8")),
        &["deep.ll:1:", "1000000 deep", "limit is 2000"],
    );
}

#[test]
fn a_file_beyond_the_limit_is_refused_unread() {
    let folder = Folder::new().after("truncate -s 2G huge.ll");
    assert_mentions(&folder.irdiff("before.ll huge.ll").is_trouble(), &["huge.ll", "limit of 1024 MiB"]);
}

#[test]
fn a_long_chain_of_metadata_is_compared_to_its_end() {
    const LINKS: usize = 100_000;
    let links: String = (0..LINKS).map(|link| format!("!{link} = !{{!{}}}\n", link + 1)).collect();
    let chain = |end| format!("@g = global i8 0, !note !0\n{links}!{LINKS} = !{{i32 {end}}}\n");
    let folder = Folder::new().with("a.ll", chain(1)).with("b.ll", chain(2));
    assert_mentions(&folder.irdiff("a.ll b.ll").differs(), &["in global @g:"]);
}

#[test]
fn a_module_that_llvm_prints_ambiguously_is_refused() {
    let module = "define void @f() gc \"a\\22b\" {\n  ret void\n}\n";
    assert_mentions(&trouble_with("quote.ll", module), &["quote.ll: cannot read the module as LLVM prints it"]);
}

#[test]
fn an_error_in_a_long_line_shows_only_its_surroundings() {
    let message = trouble_with("wide.ll", format!("@g = global [9999 x i8] [{}oops]\n", "i8 0, ".repeat(9000)));
    assert!(message.contains("oops") && message.len() < 600, "{message}");
}
