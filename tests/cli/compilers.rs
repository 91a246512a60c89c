//! What clang and rustc really write.

use crate::{Expect, Folder, assert_mentions};

const CPP: &str = r#"
extern "C" int puts(const char *);
struct Shape { virtual ~Shape(); virtual int area() const = 0; };
template <class T> T sum(const T *values, int count) {
  T total = 0;
  for (int i = 0; i < count; i++) total += values[i];
  return total;
}
int measure(Shape *shape, const int *extra, int count) {
  try { return shape->area() + sum(extra, count); } catch (int code) { puts("thrown"); return code; }
}
int describe(int kind) {
  switch (kind) { case 1: return puts("one"); case 7: return puts("seven") * FACTOR; default: return kind; }
}"#;

const RUST: &str = "
#[inline(never)]
fn larger<T: PartialOrd>(a: T, b: T) -> T { if a > b { a } else { b } }
pub fn bytes(a: &[u8]) -> u8 { larger(a[0], a[1]) }
pub fn words(a: u32, b: u32) -> u32 { larger(a, b) }";

fn clang(left: &str, right: &str) -> Folder {
    let compile = "clang-22 -emit-llvm -DFACTOR=3 -Wno-macro-redefined shapes.cpp";
    Folder::new().with("shapes.cpp", CPP).after(&format!("{compile} {left} -o left && {compile} {right} -o right"))
}

#[test]
fn debug_info_value_names_and_bitcode_are_noise() {
    for level in ["-O0", "-O2"] {
        let folder = clang(&format!("{level} -S"), &format!("{level} -c -g -fno-discard-value-names"));
        folder.irdiff("--strict left right").is_same();
        folder.irdiff("--no-ignore debug-info left right").differs();
    }
}

#[test]
fn one_changed_constant_is_one_hunk() {
    let report = clang("-O2 -S", "-O2 -S -DFACTOR=5").irdiff("left right").differs();
    assert_eq!(report.lines().count(), 4, "{report}");
    assert_mentions(&report, &["in function _Z8describei:  ; describe(int)", "mul nsw i32"]);
}

#[test]
fn another_crate_hash_is_one_line() {
    for mangling in ["", "-Csymbol-mangling-version=v0"] {
        let compile = format!("rustc --crate-type=lib --emit=llvm-ir -Ccodegen-units=1 {mangling} demo.rs");
        let script = format!("{compile} -Cmetadata=one -o left && {compile} -Cmetadata=two -o right");
        let folder = Folder::new().with("demo.rs", RUST).after(&script);
        let report = folder.irdiff("left right").differs();
        assert_eq!(report.lines().count(), 1, "{report}");
        folder.irdiff("--ignore symbol-hashes left right").is_same();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_told_how_to_hide_what_two_compilers_annotate() {
    let module = |compiler: &str, operation: &str| {
        let body: String =
            (0..12).map(|at| format!("%v{at} = {operation} i8 %a, {at}\nstore i8 %v{at}, ptr %p\n")).collect();
        format!(
            "define void @f(i8 %a, ptr %p) {{\n{body} ret void }}\n!llvm.ident = !{{!0}}\n!0 = !{{!\"{compiler}\"}}"
        )
    };
    let advice = "--loose --ignore flags,attributes,metadata,lifetimes hides about 100%";
    for (right, is_advised) in
        [(module("new", "add nuw"), true), (module("old", "add nuw"), false), (module("new", "xor"), false)]
    {
        let folder = Folder::new().with("a.ll", module("old", "add")).with("b.ll", right);
        let report = folder.shell(r#"script -qe --command '"$IRDIFF" --no-pager a.ll b.ll' /dev/null"#).differs();
        assert_eq!(report.lines().last().unwrap().contains(advice), is_advised, "{report}");
        assert!(!folder.irdiff("a.ll b.ll").differs().contains("--loose"));
    }
}
