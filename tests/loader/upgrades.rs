//! What LLVM changes or loses on the way from its parser to its printer.

use super::*;

#[test]
fn old_text_is_the_same_as_its_bitcode() {
    let scratch = Scratch::new();
    scratch.write(
        "old.ll",
        r#"target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @reads() memory(read, argmem: none)
declare void @old() "no-frame-pointer-elim"="true"
"#,
    );
    shell(&scratch, "llvm-as-19 old.ll -o 19.bc && llvm-as-22 old.ll -o 22.bc && llvm-dis-22 19.bc -o new.ll")
        .expect(0);
    for pair in ["old.ll 19.bc", "19.bc old.ll", "old.ll 22.bc", "19.bc 22.bc", "19.bc new.ll"] {
        assert_silent(&shell(&scratch, &format!("irdiff --strict {pair}")));
    }
    shell(&scratch, "llvm-as-22 new.ll && irdiff old.ll new.bc").expect(1).prints("target_mem0");
    shell(&scratch, "sed s/read,/write,/ old.ll | irdiff - 19.bc").expect(1).prints("@reads");
}

#[test]
fn a_key_that_llvm_prints_without_escapes_is_refused() {
    let places = [
        "declare void @f() KEY",
        "declare void @f(i8 KEY)",
        "define void @f() {\n  call void @f() KEY\n  ret void\n}",
        "define void @f() gc KEY {\n  ret void\n}",
        "@g = global i8 0 KEY",
        "@g = global i8 0 #0\nattributes #0 = { KEY }",
        "target triple = KEY",
    ];
    for place in places {
        for key in [r#""a\22=\22b""#, r#""a\5CC3""#, r#""a\00b""#] {
            compare("", &place.replace("KEY", key)).expect(2).says("a.ll: cannot read the module as LLVM prints it");
        }
        compare("--no-ignore target", &place.replace("KEY", "\"«a|b»\"")).expect(1);
    }
    assert_silent(&compare("", "@g = global i8 0\n  !0 = !DIFile(filename: \"\\22\", directory: \"\")"));
    assert_silent(&compare("", r#"@g = global i8 0, section "a\22b" "key"="a\22b""#));
}

#[test]
fn such_a_key_is_refused_in_bitcode_too() {
    let scratch = Scratch::new();
    scratch.write("a.ll", r#"declare void @f() "a"="b""#).write("b.ll", r#"declare void @f() "a\22=\22b""#);
    shell(&scratch, "llvm-as-22 b.ll && irdiff a.ll b.bc").expect(2).says("b.bc").says("without escapes");
}

#[test]
fn a_type_that_only_an_attachment_uses_is_compared() {
    for user in ["@g = global i8 0, !note !0", "define void @f() !note !0 {\n  ret void\n}"] {
        let text =
            format!("%inner = type {{ «i8|i16» }}\n%t = type {{ %inner }}\n{user}\n!0 = !{{%t zeroinitializer}}");
        let run = compare("", &text).expect(1);
        assert_eq!(marked_lines(&run), [">   %inner = type { i16 }", "<   %inner = type { i8 }"]);
    }
}

#[test]
fn pointee_types_that_differ_are_a_difference() {
    let run = compare("", "\ndefine void @f(«i8|i64»* %p) {\n  ret void\n}").expect(1);
    assert_eq!(marked_lines(&run), [">   define void @f(i64* %p) {", "<   define void @f(i8* %p) {"]);
    run.prints("in typed pointers (not compared as IR):").prints("in @f (a.ll:2, b.ll:2)");
    compare("", "  @h = global i8 0\n  declare void @f(«i8|i64»*)").expect(1).prints("in @f (a.ll:2");
    compare("", "@g = global void («i8|i16») addrspace(1)** null").expect(1).prints("in @g");
    compare("", "%t = type { «i8|i16» }\n@g = global %t* null").expect(1).prints("in %t");
    compare("", "%v1 = type { i8 }\n%v2 = type { i16 }\n@g = global %v«1|2»* null").expect(1).prints("in @g");
    compare("", "define void @«f|g»() {\n  %a = alloca «i8|i16»*\n  ret void\n}").expect(1).prints("typed pointers");
    compare("--prove", "define void @f(«i8|i64»* %p) {\n  ret void\n}").expect(1);
}

#[test]
fn equal_pointee_types_are_none() {
    assert_silent(&compare("", "%«s|t» = type { i8 }\n@g = global %«s|t»* null"));
    assert_silent(&compare("", "define void @f(i8* %«p|q») { ; «*|i8*»\n  ret void\n}"));
    assert_silent(&compare("", "declare void @f(«i16*|ptr»)"));
    assert_silent(&compare("", "%s«|.0» = type { i8 }\n@g = global %s«|.0»* null"));
    let added =
        "define void @f(i8* %p) {\n  %a = bitcast i8* %p to i16*\n  «|%b = bitcast i8* %p to i32*»\n  ret void\n}";
    assert_eq!(marked_lines(&compare("", added).expect(1)).len(), 1);
    assert_silent(&compare("--function f", "declare void @f()\ndeclare void @g(«i8|i16»*)"));
}

fn with_markers(body: &str) -> String {
    let body = body.replace("END", "call void @llvm.lifetime.end.p0").replace("; ", "\n  ");
    format!("define void @f(ptr %p, ptr %q, i1 %c) {{\n  %a = alloca i64\n  %b = alloca i64\n  {body}\n  ret void\n}}")
}

#[test]
fn old_lifetime_markers_that_differ_are_a_difference() {
    for body in [
        "END(i64 «4|8», ptr %a)",
        "END(i64 «4|8», ptr %a); END(i64 «8|4», ptr %b)",
        "«END(i64 4, ptr %p)|»",
        "END(i64 «4|8», ptr %p)",
        "END(i64 4, ptr «%p|%q»)",
        "«END(i64 4, ptr %p)|»; store i8 1, ptr %p; «|END(i64 4, ptr %p)»; store i8 2, ptr %p",
        "br i1 %c, label %x, label %y; x:; «END(i64 4, ptr %p)|»; ret void; y:; «|END(i64 4, ptr %p)»",
    ] {
        compare("", &with_markers(body)).expect(1).prints("in old lifetime markers (not compared as IR):");
        compare("--function f", &with_markers(body)).expect(1);
        compare("--pair f f", &with_markers(body)).expect(1);
        assert_silent(&compare("--ignore lifetimes", &with_markers(body)));
    }
}

#[test]
fn equal_lifetime_markers_are_none_and_nor_are_old_ones_beside_new() {
    for body in [
        "END(i64 4, ptr %p)",
        "END(i64 «8|-1», ptr %a)",
        "%«x|y» = load ptr, ptr %p; br label %«m|n»; «m|n»:; END(i64 4, ptr %«x|y»)",
        "END(«i64 4, |»ptr %a); «END(i64 4, ptr %p)|»",
    ] {
        assert_silent(&compare("", &with_markers(body)));
    }
    for (body, marked) in [("«END(i64 8, ptr %a)|»", 1), ("%x = alloca «i8|i16», align 2; END(i64 «1|2», ptr %x)", 2)]
    {
        assert_eq!(marked_lines(&compare("", &with_markers(body)).expect(1)).len(), marked);
    }
    let scratch = Scratch::new();
    scratch.write("old.ll", with_markers("END(i64 4, ptr %p); END(i64 8, ptr %a)"));
    assert_silent(&shell(&scratch, "opt-22 -S old.ll | irdiff old.ll -"));
    assert_silent(&shell(&scratch, "llvm-as-22 old.ll && irdiff old.ll old.bc"));
}

#[test]
fn attributes_of_intrinsics_get_a_warning_where_they_differ() {
    let differing = "declare i32 @llvm.ctpop.i32(i32) «noreturn|»";
    compare("", differing).expect(0).says("attributes of @llvm.ctpop.i32");
    compare("", "declare void @llvm.trap() #0\nattributes #0 = { cold «|nounwind» }").expect(0).says("@llvm.trap");
    let in_address_space = "declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1) «noreturn|nounwind»";
    compare("", in_address_space).expect(0).says("attributes of @llvm.memset.p1.i64");
    let without_view =
        |attribute| format!("declare void @llvm.prefetch.p0(ptr addrspace(\"A\") {attribute}, i32, i32, i32)");
    compare("", &without_view("«noundef|nonnull»")).expect(0).says("attributes of @llvm.prefetch.p0");
    assert_silent(&compare("", &without_view("noundef")));
    assert_silent(&compare("--ignore attributes", differing));
    assert_silent(&compare("", "declare void @llvm.trap() «cold nounwind|#3\nattributes #3 = { nounwind cold }»"));

    let scratch = Scratch::new();
    scratch.write("bare.ll", "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
    assert_silent(&shell(&scratch, "opt-22 -S bare.ll | irdiff bare.ll -"));
}

#[test]
fn a_summary_is_noise() {
    assert_silent(&compare("", "^0 = module: (path: \"«a|b».o\", hash: (0, 0, 0, 0, 0))"));
}

#[test]
fn two_releases_of_clang_declare_the_same_intrinsics() {
    let scratch = Scratch::new();
    scratch.write(
        "f.c",
        "void use(void *);
         double f(char *p, unsigned long n, int a, int b, double x) {
           char buffer[64];
           __builtin_memset(buffer, 0, n), use(buffer), __builtin_memcpy(p, buffer, n);
           return __builtin_floor(x) * __builtin_popcount(a > b ? a : b) + x;
         }",
    );
    shell(&scratch, "clang-19 -O2 -S -emit-llvm f.c -o 19.ll && clang-22 -O2 -S -emit-llvm f.c -o 22.ll").expect(0);
    let run = shell(&scratch, "irdiff 19.ll 22.ll").expect(1);
    assert!(run.stderr.is_empty() && !run.stdout.contains("not compared"), "{run:?}");
}

#[test]
fn the_attributes_that_an_upgrade_takes_from_a_marker_are_no_difference() {
    let module = |size: &str, of_pointer: &str, of_call: &str| {
        let declared = if size.is_empty() { "ptr" } else { "i64, ptr" };
        format!(
            "define void @f() {{\n  %a = alloca i8\n  call void @llvm.lifetime.start.p0({size}ptr {of_pointer} %a) {of_call}\n  \
             ret void\n}}\ndeclare void @llvm.lifetime.start.p0({declared})\n"
        )
    };
    let scratch = Scratch::new();
    scratch
        .write("old.ll", module("i64 1, ", "nonnull", "nounwind"))
        .write("new.ll", module("", "nonnull", "nounwind"));
    scratch.write("bare.ll", module("", "", "")).write("cold.ll", module("", "nonnull", "cold"));
    shell(&scratch, "llvm-as-19 old.ll").expect(0);
    for pair in ["old.ll new.ll", "new.ll old.bc", "--ignore attributes old.ll new.ll"] {
        assert_silent(&shell(&scratch, &format!("irdiff {pair}")));
    }
    shell(&scratch, "irdiff old.ll cold.ll").expect(1).prints("cold");
    shell(&scratch, "irdiff bare.ll new.ll").expect(1).prints("nonnull").prints("nounwind");
}
