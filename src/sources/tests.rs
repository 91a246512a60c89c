//! Leaving bodies out must save work, and change nothing else.

use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

use super::*;
use crate::load::{check_cases, mangled};

const VARIED: &str = include_str!("../../testdata/loader/varied.ll");

/// Short texts are always loaded whole, so each gets a long function that both sides share.
fn padded(text: impl AsRef<[u8]>) -> Source {
    let comments = format!("  ; {}\n", "-".repeat(99)).repeat(200);
    let padding = format!("\ndefine void @padding() {{\n{comments}  ret void\n}}\n");
    Source::new("input.ll", &[text.as_ref(), padding.as_bytes()].concat()).unwrap()
}

/// The report of the whole texts, unless they do not load, and that of the abridged ones, unless that was given up.
fn both_ways_with(engine: &DifferenceEngine, sources: Pair<Source>) -> (Option<String>, Option<String>) {
    let report = |diff: Diff| format!("{diff}{}", diff.warnings().join("\n"));
    let inputs = Inputs::new(sources.as_ref());
    (compare_whole(engine, &inputs).ok().map(report), compare_abridged(engine, &inputs).map(report))
}

fn both_ways(left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) -> (Option<String>, Option<String>) {
    both_ways_with(&DifferenceEngine::default(), Pair::new(padded(left), padded(right)))
}

/// A body that does not parse shows that it was left out.
fn broken() -> String {
    VARIED.replace("ret i64 %v", "no such instruction")
}

#[test]
fn a_shared_body_is_not_handed_to_llvm() {
    assert_eq!(both_ways(broken(), broken()), (None, Some(String::new())));
}

#[test]
fn nor_is_one_that_differs_in_numbers_value_names_and_comments() {
    let renumbered = broken().replace("!5", "!55").replace("#0", "#7").replace("!8", "!88");
    let renamed = renumbered.replace("%next", "%\"one more\"").replace("%out", "%end").replace("out:", "end: ; last");
    assert_eq!(both_ways(broken(), renamed), (None, Some(String::new())));
}

#[test]
fn nor_is_one_whose_name_has_another_hash() {
    let hashed = |digit: &str| broken().replace("@fields", &format!("@_ZN6fields17h{}E", digit.repeat(16)));
    assert!(both_ways(hashed("1"), hashed("2")).1.unwrap().starts_with("1 symbol differs in name by a hash"));
}

#[test]
fn what_a_shared_body_names_is_still_compared() {
    let edits = [
        ("{ cold }", "{ hot }"),
        ("!\"llvm.loop.mustprogress\"", "!\"llvm.loop.unroll.disable\""),
        ("!{!1, !2, i64 8}", "!{!1, !4, i64 0}"),
        ("!\"pair\", !4", "!\"pair\", !2"),
        ("c\"on\\00\"", "c\"no\\00\""),
        ("{ i32, i64 }", "{ i64, i64 }"),
        ("!7, !\"domain\"", "!7, !3"),
        ("store i32 %i", "store i32 %n"),
        ("label %out, label %loop", "label %loop, label %out"),
    ];
    for (old, new) in edits {
        let (whole, abridged) = both_ways(VARIED, VARIED.replace(old, new));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()), "{new}");
        assert_eq!(abridged, whole, "{new}");
    }
}

#[test]
fn so_are_its_parameters() {
    let module = "%t = type { i8 }\ndefine void @f(i32 noundef %a) {\n  ret void\n}\n\
                  define void @g(ptr byval(%t) %p) #0 {\n  ret void\n}\n\
                  define void @h(i16 range(i16 0, 4) %b) #0 {\n  ret void\n}\nattributes #0 = { cold }\n";
    for (old, new) in [("noundef", "signext"), ("{ i8 }", "{ i16 }"), ("0, 4", "0, 5"), ("cold", "hot")] {
        let (whole, abridged) = both_ways(module, module.replace(old, new));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()), "{new}");
        assert_eq!(abridged, whole, "{new}");
    }
    let unknown = module.replace("noundef", "nonsense");
    assert_eq!(both_ways(&unknown, &unknown), (None, Some(String::new())));
}

#[test]
fn another_data_layout_may_change_every_body() {
    assert_eq!(both_ways(VARIED, VARIED.replace("e-i64:64", "e-i64:64-i32:64")).1, None);
}

#[test]
fn a_body_is_loaded_after_all_if_its_names_mean_other_things() {
    let text = |second| {
        let test = |name, node| {
            format!("define i1 @{name}(ptr %p) {{\n  %r = load i1, ptr %p, !note {node}\n  ret i1 %r\n}}\n")
        };
        test("f", "!0") + &test("g", second) + "!0 = distinct !{}\n!1 = distinct !{}\n"
    };
    let (whole, abridged) = both_ways(text("!0"), text("!1"));
    assert!(whole.as_ref().is_some_and(|report| report.contains("!note")));
    assert_eq!(abridged, whole);
}

#[test]
fn odd_spellings_and_upgrades_hide_nothing() {
    const CALLS: &str = "define void @f() {\n  call void @f() #0\n  ret void\n}\n";
    const ALLOCATES: &str = "define void @f() {\n  %a = alloca %t\n  ret void\n}\n";
    let cases = [
        "define i8 @f(ptr %p) {\n  %r = load i8, ptr %p, !range ! 0\n  ret i8 %r\n}\n!0 = !{i8 0, i8 «»}",
        "define i8 @f(ptr %p) {\n  %r = load i8, ptr %p, !range !00\n  ret i8 %r\n}\n!0 = !{i8 0, i8 «»}",
        &format!("{CALLS}attributes #0 =\n{{ \"n\"=\"«»\" }}"),
        &format!("{CALLS}attributes #0 = {{ cold }}\nattributes #00 = {{ \"n\"=\"«»\" }}"),
        &format!("{CALLS}attributes #0 = {{ cold }}\ndeclare void @g()\n attributes #0 /**/ = {{ \"n\"=\"«»\" }}"),
        &format!("%t = type [«» x i8]\n{ALLOCATES}"),
        &format!("%\"t\" = type [«» x i8]\n{ALLOCATES}"),
        &format!("%t = type [«» x i8]\n{}", ALLOCATES.replace("%t", "%\"t\"")),
        &format!("%t = type [«» x i8]\n{}", ALLOCATES.replace("%t", "%\"\\74\"")),
        &format!("%\"a$b\" = type {{ [«» x i8] }}\n{}", ALLOCATES.replace("%t", "%a$b")),
        &format!(" %0 = type {{ [«» x i8] }}\n{}", ALLOCATES.replace("%t", "%0")),
        &format!("%t ; a comment\n= type {{ [«» x i8] }}\n{ALLOCATES}"),
        &format!("; a comment\r%t = type {{ [«» x i8] }}\n{ALLOCATES}"),
        &format!("@g = global i8 0 %t = type {{ [«» x i8] }}\n{ALLOCATES}"),
        &format!("!0 = !{{}} %t = type {{ [«» x i8] }}\n{ALLOCATES}"),
        "!0 = !{} declare [«» x i8] @g()",
        "define void @k(ptr byval(i8) %a, ptr byval(i8) %b, ptr byval(i8) %c, ptr byval(i8) %d, ptr byval(i8) %e) {
  ret void\n}\n!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !\"grid_constant\", !1}\n!1 = !{i32 «»}",
    ];
    for case in cases {
        let (whole, abridged) = both_ways(case.replace("«»", "4"), case.replace("«»", "5"));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()), "{case}");
        assert!(abridged.is_none() || abridged == whole, "{case}");
    }
}

#[test]
fn a_label_counts_wherever_it_stands() {
    for (before, after) in [("\n", ":\n"), (" ", ": "), ("\n  ", ":")] {
        let module = |target| {
            let blocks = format!("{before}a{after}ret i8 1{before}b{after}ret i8 2");
            format!("define i8 @f() {{\n  br label %{target}{blocks}\n}}\n")
        };
        let (whole, abridged) = both_ways(module("a"), module("b"));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()));
        assert_eq!(abridged, whole);
    }
}

#[test]
fn nodes_are_loaded_in_chains_and_cycles_and_with_symbols_in_them() {
    let chain: String = (0..99).map(|node| format!("!{node} = !{{!{}}}\n", node + 1)).collect();
    let graphs = [
        &format!("{chain}!99 = !{{i8 «»}}"),
        "!0 = !{!1}\n!1 = !{!0, !2}\n!2 = !{i8 «»}",
        "!0 = !{!0, !1}\n!1 = !{i8 «»}",
        "!0 = !{!1, !2}\n!1 = !{ptr @f, !2}\n!2 = !{i8 «»}",
    ];
    for nodes in graphs {
        let module = format!("define void @f() {{\n  ret void, !note !0\n}}\n{nodes}\n");
        let (whole, abridged) = both_ways(module.replace("«»", "4"), module.replace("«»", "5"));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()), "{nodes}");
        assert_eq!(abridged, whole, "{nodes}");
    }
}

#[test]
fn llvm_merges_the_same_nodes_either_way() {
    let module = |nodes| format!("define void @f() {{\n  ret void, !note !0\n}}\n{nodes}\n");
    let orders = [
        ["!0 = !{!1}\n!1 = !{!1}", "!1 = !{!1}\n!0 = !{!1}"],
        ["!0 = !{!1, !2}\n!1 = !{!1, !3}\n!2 = !{}\n!3 = !{}", "!2 = !{}\n!3 = !{}\n!0 = !{!1, !2}\n!1 = !{!1, !3}"],
    ];
    for [left, right] in orders {
        let (whole, abridged) = both_ways(module(left), module(right));
        assert!(whole.as_ref().is_some_and(|report| !report.is_empty()), "{left}");
        assert_eq!(abridged, whole, "{left}");
    }
}

#[test]
fn nodes_are_shown_in_the_order_of_their_use_though_debug_info_is_left_out() {
    let module = |value| {
        let nodes = format!("!0 = distinct !{{i8 {value}}}\n!1 = distinct !{{i16 {value}}}\n!2 = !{{i64 7}}\n");
        format!("define void @f() {{\n  fence acquire, !note !1\n  ret void, !note !0, !srcloc !2\n}}\n{nodes}")
    };
    let (whole, abridged) = without_numbers(both_ways(module(4), module(5)));
    assert!(whole.as_ref().is_some_and(|report| report.find("i16") < report.find("i8")), "{whole:?}");
    assert_eq!(abridged, whole);
}

#[test]
fn mangled_text_gives_one_report_either_way() {
    check_cases(400, 20, mangled(VARIED), |right| {
        let (Some(whole), Some(abridged)) = both_ways(VARIED, right) else { return false };
        assert_eq!(abridged, whole);
        true
    });
}

fn compiled(flags: &[&str]) -> String {
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/loader/program.cpp");
    let output = Command::new("clang-22").args(["-S", "-emit-llvm", "-o-", program]).args(flags).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Puts another word of the same sort in the place of one or two, so that most results still parse.
fn mutated(text: &str, sorts: &[Vec<regex::Match>], random: &mut fastrand::Rng) -> String {
    let mut edits: Vec<_> = (0..random.usize(1..=2))
        .map(|_| {
            let words = random.choice(sorts).unwrap();
            (random.choice(words).unwrap().range(), random.choice(words).unwrap().as_str())
        })
        .collect();
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    edits.dedup_by_key(|(range, _)| range.start);
    let mut text = text.to_owned();
    for (range, word) in edits {
        text.replace_range(range, word);
    }
    text
}

/// Compares `text` with mutants of it both ways, and says how many differences that found.
fn check_mutants(text: &str, trials: usize, both_ways: impl Fn(&str) -> (Option<String>, Option<String>)) -> usize {
    let sorts =
        [r" !\d+\b", r" #\d+\b", r" @[\w.]+", r" %struct[\w.]+", r" %[a-r]\w*\b", r" i\d+ \d+\b", r#"!"\w[^"]*""#];
    let sorts = sorts.map(|sort| Regex::new(sort).unwrap().find_iter(text).collect::<Vec<_>>());
    let sorts: Vec<_> = sorts.into_iter().filter(|words| !words.is_empty()).collect();
    let (mut random, mut differences) = (fastrand::Rng::with_seed(1), 0);
    for trial in 0..trials {
        if let (Some(whole), Some(abridged)) = both_ways(&mutated(text, &sorts, &mut random)) {
            assert_eq!(abridged, whole, "trial {trial}");
            differences += usize::from(!whole.is_empty());
        }
    }
    differences
}

/// A whole load numbers a mutant's nodes anew, and bitcode that is left out takes its numbers with it.
fn without_numbers((whole, abridged): (Option<String>, Option<String>)) -> (Option<String>, Option<String>) {
    static NUMBERS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([!#])\d+").unwrap());
    let without_numbers = |report: String| NUMBERS.replace_all(&report, "${1}N").into_owned();
    (whole.map(without_numbers), abridged.map(without_numbers))
}

fn with_debug_info() -> String {
    compiled(&["-O1", "-g", "-DJUMPS"])
}

fn optimized() -> String {
    compiled(&["-O2", "-fno-discard-value-names"])
}

#[test]
fn mutated_output_of_clang_gives_one_report_either_way() {
    let text = optimized();
    assert!(check_mutants(&text, 120, |mutant| both_ways(&text, mutant)) >= 20);
}

#[test]
fn so_it_does_with_debug_info() {
    let text = with_debug_info();
    assert!(check_mutants(&text, 120, |mutant| without_numbers(both_ways(&text, mutant))) >= 20);
}

#[test]
fn nodes_keep_their_numbers_when_debug_info_is_left_out() {
    let text = with_debug_info();
    let (whole, abridged) = both_ways(&text, text.replace("= load i32", "= load volatile i32"));
    assert!(whole.as_ref().is_some_and(|report| report.contains("!dbg") && report.contains("!tbaa")));
    assert_eq!(abridged, whole);
}

#[test]
fn a_body_that_cannot_be_a_stub_loses_its_debug_info() {
    let text = with_debug_info().replace("#dbg_label(", "#dbg_nonsense(");
    assert!(text.contains("#dbg_nonsense(") && text.contains("blockaddress("));
    assert_eq!(both_ways(&text, &text), (None, Some(String::new())));
}

#[test]
fn it_keeps_its_debug_info_if_it_is_shown_after_all() {
    let text = |second| {
        let function = |name, node| {
            format!("define void @{name}() {{\n  call void asm \"\", \"\"(), !dbg !2, !note {node}\n  ret void\n}}\n")
        };
        let nodes =
            "!0 = distinct !{}\n!1 = distinct !{}\n!2 = !DILocation(scope: !3)\n!3 = distinct !DISubprogram()\n";
        function("f", "!0") + &function("g", second) + nodes
    };
    let (whole, abridged) = without_numbers(both_ways(text("!0"), text("!1")));
    assert!(whole.as_ref().is_some_and(|report| report.contains("!dbg")), "{whole:?}");
    assert_eq!(abridged, whole);
}

#[test]
fn the_types_in_debug_info_are_not_handed_to_llvm() {
    let text = with_debug_info().replace("tag: DW_TAG_member", "tag: DW_TAG_nonsense");
    let (whole, abridged) = both_ways(&text, text.replace("shl nsw i32", "shl i32"));
    assert_eq!(whole, None);
    assert!(abridged.unwrap().contains("shl i32"));
}

fn rust_with_hashes_from(seed: &str) -> String {
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/loader/generics.rs");
    let flags = ["--crate-type=lib", "--emit=llvm-ir", "-O", "-o-", &format!("-Cmetadata={seed}")];
    let output = Command::new("rustc").args(flags).arg(program).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn mutated_output_of_rustc_with_other_hashes_gives_one_report_either_way() {
    let (text, rehashed) = (rust_with_hashes_from("one"), rust_with_hashes_from("two"));
    assert!(check_mutants(&rehashed, 200, |mutant| both_ways(&text, mutant)) >= 20);
}

#[test]
fn namesakes_are_left_out_unless_something_that_is_shown_uses_them() {
    let module = |hashes: [&str; 2], first_call: usize, instruction: &str| {
        let names = hashes.map(|digit| format!("@_ZN1f17h{}E", digit.repeat(16)));
        let [short, long] = &names;
        format!(
            "define internal void {short}() {{\n  {instruction} 1\n  ret void\n}}\n\
             define internal void {long}() {{\n  {instruction} 22\n  ret void\n}}\n\
             define void @both() {{\n  call void {short}()\n  call void {long}()\n  ret void\n}}\n\
             @table = constant ptr {}\n",
            names[first_call]
        )
    };
    let (_, abridged) = both_ways(module(["1", "2"], 0, "nonsense"), module(["4", "3"], 0, "nonsense"));
    assert!(abridged.unwrap().starts_with("2 symbols differ in name by a hash"));

    let (whole, abridged) = both_ways(module(["1", "2"], 0, "freeze i8"), module(["4", "3"], 1, "freeze i8"));
    assert!(whole.as_ref().is_some_and(|report| report.contains("@table")));
    assert_eq!(abridged, whole);
}

fn choosing(name: &str, callees: Callees) -> DifferenceEngine {
    let selection = Selection { functions: vec![name.to_owned()], callees, ..Selection::default() };
    DifferenceEngine { selection, ..DifferenceEngine::default() }
}

#[test]
fn so_it_does_for_a_chosen_function() {
    // Every function differs from its mutant, so that none is shared.
    let text = optimized();
    let other = text.replace("\n  ret ", "\n  fence acquire\n  ret ");
    for (name, callees) in [("weigh", Callees::Mention), ("describe", Callees::Compare)] {
        let engine = choosing(name, callees);
        let both_ways = |mutant: &str| both_ways_with(&engine, Pair::new(padded(&other), padded(mutant)));
        assert!(check_mutants(&text, 50, both_ways) >= 15, "{name}");
    }
}

#[test]
fn a_body_that_was_not_chosen_is_loaded_only_if_it_matters() {
    let module = |operands, callee| {
        let chosen = format!("define i8 @f(i8 %a) {{\n  %r = add i8 {operands}\n  call void @g()\n  ret i8 %r\n}}\n");
        padded(format!("{chosen}define internal void @g() {{\n  {callee}\n  ret void\n}}\n"))
    };
    let report = |callees, operands, callee| {
        both_ways_with(&choosing("f", callees), Pair::new(module("%a, 1", "fence acquire"), module(operands, callee))).1
    };
    assert!(report(Callees::Mention, "%a, 2", "no such instruction").unwrap().contains("%a, 2"));
    assert!(report(Callees::Compare, "%a, 2", "fence release").unwrap().contains("fence release"));
    for operands in ["%a, 1", "1, %a"] {
        assert!(report(Callees::Mention, operands, "fence release").unwrap().contains("changed: @g"));
    }
}

/// `None` if it does not parse. Like text, bitcode is padded to be worth abridging.
fn assembled(text: &str) -> Option<Source> {
    let padding = format!("define void @padding() {{\n{}  ret void\n}}\n", "  fence acquire\n".repeat(5000));
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "{text}{padding}").unwrap();
    let mut assembler = Command::new("llvm-as-22");
    let output = assembler.args(["-disable-verify", "-o", "-"]).arg(file.path()).output().unwrap();
    output.status.success().then(|| Source::new("input.bc", &output.stdout).unwrap())
}

#[test]
fn mutated_bitcode_gives_one_report_either_way() {
    let text = optimized();
    let (engine, original) = (DifferenceEngine::default(), assembled(&text).unwrap());
    let both_ways = |mutant: &str| match assembled(mutant) {
        Some(mutant) => without_numbers(both_ways_with(&engine, Pair::new(original.clone(), mutant))),
        None => (None, None),
    };
    assert!(check_mutants(&text, 60, both_ways) >= 3);
}

#[test]
fn bitcode_is_loaded_whole_if_only_a_shared_body_tells_two_items_apart() {
    let module = |variable: &str| {
        let store =
            |name, variable| format!("define void @{name}() {{\n  store i8 1, ptr {variable}\n  ret void\n}}\n");
        let text =
            format!("@a = private global i8 0\n@b = private global i8 0\n{}{}", store("f", "@a"), store("g", variable));
        assembled(&text).unwrap()
    };
    let (whole, abridged) = both_ways_with(&DifferenceEngine::default(), Pair::new(module("@a"), module("@b")));
    assert!(whole.unwrap().contains("ptr @b"));
    assert_eq!(abridged, None);
}

#[test]
fn effects_need_a_shared_body_only_if_a_call_of_it_came_or_went() {
    const WORK: &str = "%x = mul i32 %a, %a\n  %y = xor i32 %x, 9\n  %r = sdiv i32 %y, 7";
    const CALL: &str = "%r = call i32 @callee(i32 %a)";
    let function = |name, code: &str| format!("define i32 @{name}(i32 %a) {{\n  {code}\n  ret i32 %r\n}}\n");
    let both_ways = |edited: &str| {
        let sources = Pair::new(CALL, edited).map(|code| padded(function("callee", WORK) + &function("f", code)));
        let (engine, inputs) = (DifferenceEngine::default().with_effects(), Inputs::new(sources.as_ref()));
        let kinds = |diff: Diff| Vec::from_iter(diff.sections().flat_map(|it| it.effects()).map(|it| it.kind()));
        (kinds(compare(&engine, sources.as_ref()).unwrap()), compare_abridged(&engine, &inputs).map(kinds))
    };
    assert_eq!(both_ways(&format!("%s = alloca [512 x i8]\n  {CALL}")), (vec!["stack"], Some(vec!["stack"])));
    assert_eq!(both_ways(WORK), (vec!["inlined"], None));
}
