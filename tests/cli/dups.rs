//! `irdiff dups`.

use serde_json::Value;

use super::*;

fn json(modules: &[&str], options: &str) -> Vec<Value> {
    let folder =
        modules.iter().zip(0..).fold(Folder::new(), |folder, (text, index)| folder.with(&format!("m{index}.ll"), text));
    let output = folder
        .shell(&format!("$IRDIFF dups --format json {options} m*.ll"))
        .assert()
        .code(0)
        .stderr("")
        .get_output()
        .clone();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["groups"].as_array().unwrap().clone()
}

/// Each group as its members' names, with the values of its parameters after a colon.
fn groups(modules: &[&str], options: &str) -> Vec<String> {
    let joined = |list: &Value, text: fn(&Value) -> &Value| {
        list.as_array().unwrap().iter().map(|one| text(one).as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let describe = |group: &Value| {
        let parameters = group["parameters"]
            .as_array()
            .unwrap()
            .iter()
            .map(|parameter| format!(": {}", joined(&parameter["values"], |value| value)));
        joined(&group["functions"], |function| &function["name"]) + &parameters.collect::<String>()
    };
    json(modules, options).iter().map(describe).collect()
}

/// A module with the functions `@f` and `@g`, each of which has `body` with its own word for `?`.
fn twins(body: &str, [f, g]: [&str; 2], rest: &str) -> String {
    let function = |name, word| {
        format!("define void @{name}(ptr %p, i32 %a, float %x) {{\n{}\nret void\n}}\n", body.replace('?', word))
    };
    function("f", f) + &function("g", g) + rest
}

const NONE: [&str; 0] = [];

#[test]
fn groups_are_ordered_by_what_they_save_and_small_ones_can_be_hidden() {
    let module = "
        define i32 @one() { ret i32 1 }
        define internal i32 @uno() unnamed_addr { ret i32 1 }
        define i32 @two() { ret i32 2 }
        $sum = comdat any
        define linkonce_odr hidden i32 @sum(i32 %a, i32 %b) comdat { %r = add i32 %a, %b  ret i32 %r }
        define dso_local i32 @plus(i32 %x, i32 %y) { %s = add i32 %y, %x  ret i32 %s }";
    assert_eq!(groups(&[module], ""), ["sum plus", "one uno"]);
    assert_eq!(groups(&[module], "--min-size 2"), ["sum plus"]);
    assert_eq!(groups(&[module], "--strict"), ["one uno"]);
    assert_eq!(groups(&[module], "--function uno"), ["one uno"]);
}

#[test]
fn the_text_report_has_a_table_of_parameters() {
    let module = twins("store i32 ?, ptr %p\nstore i32 ?, ptr @v", ["7", "-10"], "@v = global i32 0");
    Folder::new().with("m.ll", module).irdiff("dups --near m.ll").assert().code(0).stdout(
        "2 functions of 3 instructions differ in 1 constant; merging saves 3:
  parameter 1: store i32 7, ptr %p, align 4  ; and 1 more
  7   | @f
  -10 | @g

0 groups of duplicates; merging saves 0 instructions
1 group of near duplicates
",
    );
}

#[test]
fn self_recursive_twins_are_equal() {
    assert_eq!(groups(&[&twins("call void @?(ptr %p, i32 %a, float %x)", ["f", "g"], "")], "--near"), ["f g"]);
}

#[test]
fn a_hash_only_proposes_a_group() {
    // The two differ deeper in their operands than the hash looks.
    let body = "%u = load volatile i32, ptr %p\n%v = load volatile i32, ptr %p\n%r = sub i32 ?\nstore i32 %r, ptr %p";
    assert_eq!(groups(&[&twins(body, ["%u, %v", "%v, %u"], "")], ""), NONE);
}

#[test]
fn copies_of_one_inline_function_are_one_function() {
    let inline = "define linkonce_odr i32 @size() { ret i32 4 }";
    assert_eq!(groups(&[inline, inline], ""), NONE);
    assert_eq!(groups(&[inline, inline, "define i32 @four() { ret i32 4 }"], ""), ["size four"]);
}

#[test]
fn across_modules_only_external_names_say_what_is_the_same() {
    let reader = |name, linkage| format!("@v = {linkage} global i32 0\ndefine ptr @{name}() {{ ret ptr @v }}");
    assert_eq!(groups(&[&reader("f", "weak"), &reader("g", "weak")], ""), ["f g"]);
    assert_eq!(groups(&[&reader("f", "internal"), &reader("g", "internal")], ""), NONE);
}

#[test]
fn equal_literals_are_one_across_modules_but_not_within_one() {
    let literal = |name| format!("@{name} = private unnamed_addr constant [2 x i8] c\"hi\"\n");
    let user = |name| literal("s") + &format!("define ptr @{name}() {{ ret ptr @s }}");
    assert_eq!(groups(&[&user("f"), &user("g")], ""), ["f g"]);
    assert_eq!(groups(&[&twins("store ptr @?, ptr %p", ["s", "t"], &(literal("s") + &literal("t")))], ""), NONE);
}

#[test]
fn struct_types_count_by_their_layout() {
    let with = |second| format!("%s = type {{ i8, i32 }}\n%t = type {second}\n") + &twins("alloca %?", ["s", "t"], "");
    assert_eq!(groups(&[&with("{ i8, i32 }")], ""), ["f g"]);
    assert_eq!(groups(&[&with("{ i8, i64 }")], ""), NONE);
}

#[test]
fn alias_scopes_pair_one_to_one_in_each_function() {
    let scopes = "!0 = distinct !{!0}\n!1 = distinct !{!1, !0}\n!2 = distinct !{!2, !0}\n!3 = distinct !{!3, !0}\n!4 = distinct !{!4, !0}";
    let accesses = |[first, second]: [u8; 2]| {
        format!(
            "call void @llvm.experimental.noalias.scope.decl(metadata !{{!{first}}})\nstore i32 0, ptr %p, !alias.scope !{{!{first}}}\nstore i32 1, ptr %p, !noalias !{{!{second}}}"
        )
    };
    let with = |f, g| groups(&[&twins("?", [&accesses(f), &accesses(g)], scopes)], "");
    assert_eq!(with([1, 2], [3, 4]), ["f g"]);
    assert_eq!(with([1, 2], [2, 1]), ["f g"]);
    assert_eq!(with([1, 2], [3, 3]), NONE);
}

#[test]
fn metadata_operands_count_as_for_control_flow_integrity() {
    let test = |names| {
        groups(
            &[&twins("call i1 @llvm.type.test(ptr %p, metadata ?)", names, "!0 = distinct !{}\n!1 = distinct !{}")],
            "--near",
        )
    };
    assert_eq!(test(["!0", "!1"]), NONE);
    assert_eq!(test(["!0", "!0"]), ["f g"]);
    assert_eq!(test(["!\"A\"", "!\"A\""]), ["f g"]);
    assert_eq!(test(["!\"A\"", "!\"B\""]), NONE);

    let add = "call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !\"round.?\", metadata !\"fpexcept.strict\")";
    assert_eq!(groups(&[&twins(add, ["upward", "upward"], "")], "--near"), ["f g"]);
    assert_eq!(groups(&[&twins(add, ["upward", "downward"], "")], "--near"), NONE);
}

#[test]
fn constants_and_callees_can_become_parameters() {
    let cases = [
        ("call void @?()", ["u", "v"], "f g: @u @v"),
        ("%r = mul i32 ?\nstore i32 %r, ptr %p", ["%a, 3", "5, %a"], "f g: 3 5"),
        ("%r = icmp ?", ["slt i32 %a, 3", "sgt i32 4, %a"], "f g: 3 4"),
        ("store <2 x i8> ?, ptr %p", ["<i8 1, i8 2>", "zeroinitializer"], "f g: <i8 1, i8 2> zeroinitializer"),
        ("getelementptr { i8, [4 x i8] }, ptr %p, i32 0, i32 1, i32 ?", ["2", "3"], "f g: 2 3"),
        ("call void @llvm.memset.p0.i32(ptr %p, i8 ?, i32 %a, i1 false)", ["0", "1"], "f g: 0 1"),
        ("br label %b\nb: phi i32 [ ?, %0 ]", ["0", "1"], "f g: 0 1"),
        ("store i8 ?\nstore i8 9, ptr %p", ["1, ptr @u", "2, ptr @v"], "f g: 1 2: @u @v"),
    ];
    for (body, words, group) in cases {
        let module = twins(body, words, "declare void @u()\ndeclare void @v()");
        assert_eq!(groups(&[&module], "--near"), [group], "{body}");
        assert_eq!(groups(&[&module], ""), NONE, "{body}");
    }
}

#[test]
fn some_operands_must_stay_constant() {
    let cases = [
        ("call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 %a, i1 ?)", ["false", "true"]),
        ("switch i32 %a, label %b [ i32 ?, label %c ]\nb: unreachable\nc:", ["1", "2"]),
        ("getelementptr { i8, i8 }, ptr %p, i32 0, i32 ?", ["0", "1"]),
        ("getelementptr [2 x { i8, i8 }], ptr %p, i32 0, i32 1, i32 ?", ["0", "1"]),
        ("call i32 @llvm.?.i32(i32 %a, i32 %a)", ["smax", "smin"]),
        ("%v = load <2 x i8>, ptr %p\nshufflevector <2 x i8> %v, <2 x i8> %v, <1 x i32> <i32 ?>", ["1", "2"]),
        ("%v = load { i8, i8 }, ptr %p\nextractvalue { i8, i8 } %v, ?", ["0", "1"]),
        ("call void asm \"\", \"i\"(i32 ?)", ["0", "1"]),
        ("store i8 0, ptr %p, align ?", ["1", "2"]),
        ("load [? x i8], ptr %p", ["1", "2"]),
    ];
    for (body, words) in cases {
        assert_eq!(groups(&[&twins(body, words, "")], "--near"), NONE, "{body}");
    }
}

#[test]
fn a_directory_is_searched_past_a_broken_file_and_no_file_counts_twice() {
    let folder = Folder::new().after(
        "mkdir ir && echo 'define void @f() { ret void }' | tee ir/a.ll | tr f g | sed s/degine/define/ > ir/b.ll",
    );
    let found = "2 functions of 1 instruction are the same; merging saves 1:\n  @f in ir/a.ll\n  @g in ir/b.ll\n";
    folder.irdiff("dups ir ir/a.ll").assert().code(0).stdout(predicates::str::starts_with(found));
    let crash = include_bytes!("../../testdata/review/crashes-llvm.bc");
    let folder = folder.with("ir/broken.ll", "oops").with("ir/0.bc", crash);
    for inputs in ["ir", "ir/0.bc ir/a.ll ir/broken.ll ir/b.ll"] {
        let ran = folder.irdiff(&format!("dups {inputs}")).assert().code(2).stdout(predicates::str::starts_with(found));
        assert_mentions(&String::from_utf8_lossy(&ran.get_output().stderr), &["ir/broken.ll:1:1", "ir/0.bc: LLVM "]);
    }
}

#[test]
fn a_pipe_can_be_among_the_inputs() {
    let folder = Folder::new().with("g.ll", "define void @g() { ret void }");
    for pipe in ["-", "/dev/stdin"] {
        let mut command = folder.irdiff(&format!("dups g.ll {pipe}"));
        command
            .write_stdin("define void @f() { ret void }")
            .assert()
            .code(0)
            .stdout(predicates::str::contains("@f in"));
    }
}

#[test]
fn loose_rules_widen_groups_and_pairs() {
    let body = "%t = icmp ?\nstore i32 %r, ptr %p";
    let arms = ["sgt i32 %a, 3\n%r = select i1 %t, i32 %a, i32 0", "slt i32 %a, 4\n%r = select i1 %t, i32 0, i32 %a"];
    let module = twins(body, arms, "");
    assert_eq!(groups(&[&module], ""), [""; 0]);
    assert_eq!(groups(&[&module], "--loose"), ["f g"]);
    let folder = Folder::new().with("m.ll", &module);
    folder.irdiff("m.ll --pair f g").differs();
    folder.irdiff("m.ll --pair f g --loose").is_same();
}

#[test]
fn constants_that_could_be_passed_in_do_not_make_two_instructions_one() {
    let body = "%s = add i32 %a, 1\n%t = add i32 %a, 2\nstore i32 %s, ptr %p\nstore i32 ?, ptr %p";
    assert_eq!(groups(&[&twins(body, ["%s", "%t"], "")], "--near --loose"), [""; 0]);
}
