//! Small `.mir` files, each about one promise.

use crate::support::{Run, compare, compare_sides};

/// `body` has no indentation.
fn function(properties: &str, body: &str) -> String {
    format!("---\nname: f\n{properties}\nbody: |\n  {}\n...\n", body.replace('\n', "\n  "))
}

fn bodies(body: &str, options: &str) -> Run {
    compare_sides(&function("", body), options)
}

#[test]
fn a_changed_definition_leaves_its_users_unmarked() {
    let body = "bb.0:\n%«0|5»:gr32 = MOV32ri «1|2»\n%«1|0»:gr32 = ADD32rr %«0|5», %«0|5»\nRET 0, %«1|0»";
    let run = bodies(body, "").marks(&["> %5:gr32 = MOV32ri 2", "< %0:gr32 = MOV32ri 1"]);
    run.prints("in machine function f:\n  in block %bb.0:\n");
}

#[test]
fn registers_correspond_one_to_one() {
    let body = "bb.0:\n%0:gr32 = COPY $edi\n%1:gr32 = COPY $esi\nCMP32rr %0, %«1|0»";
    bodies(body, "").marks(&["> CMP32rr %0, %0", "< CMP32rr %0, %1"]);
    // Two registers that were coalesced are no renumbering.
    bodies("bb.0:\n%0:gr32 = MOV32ri 1\nPUSH32r %0\n%«1|0»:gr32 = MOV32ri 2\nPUSH32r %«1|0»", "").expect(1);
}

#[test]
fn lines_that_read_the_same_get_a_note() {
    let body = "bb.0:\n%«0|1»:gr32 = COPY $edi\n%«1|0»:gr32 = COPY $esi\nPUSH32r %0";
    bodies(body, "").marks(&["> PUSH32r %0", "< PUSH32r %0"]).prints("%0 is %1 on the right");
}

#[test]
fn twins_are_told_apart_by_their_users() {
    let body = "bb.0:\n«%0:gr32 = MOV32r0\n|»%«1|0»:gr32 = MOV32r0\nPUSH32r %«1|0»\nRET 0, %«1|0»";
    bodies(body, "").marks(&["< %0:gr32 = MOV32r0"]);
}

#[test]
fn a_register_may_have_several_definitions() {
    let body = "bb.0:\n%«3|1»:gr32 = COPY $edi\n«|%1:gr32 = INC32r %1\n»%«3|1»:gr32 = NEG32r %«3|1»\nRET 0, %«3|1»";
    bodies(body, "").marks(&["> %1:gr32 = INC32r %1"]);
}

#[test]
fn the_order_of_instructions_and_blocks_counts() {
    let body = "bb.0:\n«$eax = MOV32ri 1\n|»$ecx = MOV32ri 2\n$edx = MOV32ri 3«|\n$eax = MOV32ri 1»";
    bodies(body, "").marks(&["< $eax = MOV32ri 1", "> $eax = MOV32ri 1"]).prints("moved within");
    let body = "bb.0:\nJCC_1 %bb.1, 4\n«bb.1:\nTRAP\nbb.2:\nRET 0|bb.2:\nRET 0\nbb.1:\nTRAP»";
    assert_eq!(bodies(body, "").expect(1).prints("another place").marked().len(), 2);
}

#[test]
fn an_instruction_that_sinks_is_shown_as_moved() {
    let body = "bb.0:\n«%0:gr32 = MOV32ri 1\n|»JMP_1 %bb.1\nbb.1:\n«|%4:gr32 = MOV32ri 1\n»RET 0, %«0|4»";
    bodies(body, "").marks(&["< %0:gr32 = MOV32ri 1", "> %4:gr32 = MOV32ri 1"]).prints("moved to block %bb.1");
}

#[test]
fn a_new_block_leaves_the_others_unmarked() {
    let body = "bb.0:\nJCC_1 %bb.«2|3», 4\n«|bb.1:\nNOOP\n»bb.«1|2»:\nTRAP\nbb.«2|3»:\nRET 0";
    bodies(body, "").marks(&["> NOOP"]).prints("%bb.1 (only in right module)");
    bodies("bb.0:\nNOOP\n«|bb.1:\n»bb.2:\nRET 0", "").marks(&["> bb.1:"]);
}

#[test]
fn the_attributes_of_a_block_count_but_not_its_name() {
    bodies("bb.0«.entry| (%ir-block.2)»:\nNOOP\nbb.1«.pad (| (%ir-block.7, »landing-pad):\nRET 0", "").expect(0);
    bodies("bb.0 (align «16|32»):\nRET 0", "").marks(&["> bb.0 (align 32):", "< bb.0 (align 16):"]);
}

#[test]
fn the_order_of_entries_is_noise_unless_strict() {
    let body = "bb.0:\nsuccessors: «%bb.1(1), %bb.2(3)|%bb.2(3), %bb.1(1)»\nliveins: «$edi, $esi|$esi, $edi»\n\
                %0:gr32 = COPY $edi\nbb.1:\n%1:gr32 = COPY $esi\n\
                bb.2:\n%2:gr32 = PHI «%0, %bb.0, %1, %bb.1|%1, %bb.1, %0, %bb.0»";
    bodies(body, "").expect(0);
    assert_eq!(bodies(body, "--strict").marked().len(), 6);
    assert_eq!(bodies(&body.replace("|%1, %bb.1, %0", "|%0, %bb.1, %1"), "").marked().len(), 2);
    assert_eq!(bodies(&body.replace("|%bb.2(3), %bb.1(1)", "|%bb.2(1), %bb.1(3)"), "").marked().len(), 2);
}

#[test]
fn physical_registers_count_unless_the_rule_is_on() {
    let body = "bb.0:\n$«ebx|esi» = MOV32ri 1\n$«esi|ebx» = MOV32ri 2\nPUSH32r $«ebx|esi»";
    bodies(body, "").expect(1);
    bodies(body, "--ignore registers").expect(0);
    bodies(&body.replace("PUSH32r $«ebx|esi»", "PUSH32r $ebx"), "--ignore registers").expect(1);
}

#[test]
fn flags_alignment_and_metadata_follow_their_rules() {
    let body = "bb.0:\n%0:gr32 = «nsw |»ADD32rm $edi :: (load (s32)«, align 8|»«|, !tbaa !3»)";
    bodies(body, "--ignore flags,alignment,metadata").expect(0);
    for rules in ["flags,alignment", "flags,metadata", "alignment,metadata"] {
        bodies(body, &format!("--ignore {rules}")).expect(1);
    }
}

#[test]
fn a_stack_object_is_marked_where_it_is_declared() {
    let stack = "stack:\n  - { id: «0|1», name: «a|b», size: «4|8» }\n  - { id: «1|0», size: 4 }";
    let text = function(stack, "bb.0:\nPUSH %stack.«0.a|1.b»\nPOP %stack.«1|0»");
    compare_sides(&text, "").marks(&["> %stack.1: { size: 8 }", "< %stack.0: { size: 4 }"]);
}

#[test]
fn every_property_is_compared() {
    let text = function("frameInfo:\n  stackSize: «8|24»\nunheardOf:\n  - { a: [ 1, «2|3» ] }", "bb.0:\nRET 0");
    let run = compare_sides(&text, "").expect(1);
    run.prints(">   frameInfo.stackSize: 24").prints(">   unheardOf: { a: [ 1, 3 ] }");
}

#[test]
fn the_table_of_registers_counts_where_it_says_more_than_the_body() {
    let registers = |entry| function(&format!("registers:\n  - {entry}"), "bb.0:\n%0:gr32 = COPY %1");
    compare_sides(&registers("{ id: 2, class: «gr32|gr64» }"), "").expect(0);
    compare_sides(&registers("{ id: 1, class: «gr32|gr64» }"), "").expect(1);
    compare_sides(&registers("{ id: 0, class: «gr32|gr64» }"), "").expect(1);
    compare_sides(&registers("{ id: 0, class: gr32, preferred-register: '«|$eax»' }"), "").expect(1);
}

const MODULE: &str = "\
--- |
  @.str.«1|2» = private constant [2 x i8] c\"a\\00\"
  @.str.«2|1» = private constant [2 x i8] c\"b\\00\"
  define i32 @f(ptr %«p|x», ptr %«q|y») {
    store ptr @.str.«1|2», ptr %«p|x», !tbaa !«0|1»
    store ptr @.str.«2|1», ptr %«q|y», !tbaa !«1|0»
    ret i32 7
  }
  !«0|1» = !{!\"one\"}
  !«1|0» = !{!\"two\"}
...
";

#[test]
fn references_to_the_module_follow_its_pairing() {
    let with = |operands| compare_sides(&format!("{MODULE}{}", function("", &format!("bb.0:\nSTORE {operands})"))), "");
    with("@.str.«1|2» :: (store (s64) into %ir.«p|x», !tbaa !«0|1»").expect(0);
    with("@.str.1 :: (store (s64) into %ir.«p|x», !tbaa !«0|1»").expect(1);
    with("@.str.«1|2» :: (store (s64) into %ir.«p|y», !tbaa !«0|1»").expect(1);
    with("@.str.«1|2» :: (store (s64) into %ir.«p|x», !tbaa !0").expect(1).prints("\"one\"").prints("\"two\"");
}

#[test]
fn the_module_is_compared_as_ir() {
    let text = MODULE.replace("i32 7", "i32 «7|8»") + &function("", "bb.0:\nRET «7|8»");
    let run = compare_sides(&text, "").marks(&["> ret i32 8", "< ret i32 7", "> RET 8", "< RET 7"]);
    run.prints("in function f:").prints("in machine function f:");
    let json = compare_sides(&text, "--format json").stdout;
    assert!(json.contains("\"machine-function\""), "{json}");
    for options in ["-u", "--stat", "--group", "--side-by-side", "--format html", "--format markdown"] {
        compare_sides(&text, options).expect(1).prints("machine function");
    }
}

#[test]
fn functions_pair_by_name_and_can_be_chosen() {
    let named = |name, body| function("", body).replace("name: f", &format!("name: {name}"));
    let left = named("a", "bb.0:\nRET 1") + &named("b", "bb.0:\nRET 2");
    let right = named("b", "bb.0:\nRET 3") + &named("a", "bb.0:\nRET 1") + &named("c", "bb.0:\nRET 4");
    compare(&left, &right, "").marks(&["> RET 3", "< RET 2"]).prints("machine function @c exists only in right");
    compare(&left, &right, "--function a").expect(0);
    compare(&left, &right, "--exclude b|c").expect(0);
    compare(&left, &right, "--function z").expect(2).says("no function matches");
    compare("", &left, "").expect(1).prints("@a exists only in right");
}

#[test]
fn bad_input_is_named_with_its_line() {
    let good = function("", "bb.0:\nRET 0");
    compare(&good, &format!("{good}---\nname: g\nstack: [ {{\n"), "").expect(2).says("right.mir").says("line 1");
    compare(&good, &format!("{good}---\nalignment: 4\n"), "").expect(2).says("line 8: this machine function has no");
    compare(&good, &function("a: &x 1\nb: *x", ""), "").expect(2).says("aliases");
    compare(&good, &function(&format!("a: {}", "[".repeat(100) + &"]".repeat(100)), ""), "").expect(2).says("deeply");
}

#[test]
fn mangled_bodies_equal_themselves() {
    let body = "bb.0.a (%ir-block.1, align 4):\nsuccessors: %bb.0(0x1)\nliveins: $edi\n\
                %0.sub:gr32(<2 x s32>) = nsw PHI %ir.\"é\", %bb.0, <mcsymbol .Ltmp1>, debug-location !DILocation(line: 1) \
                :: (load `ptr @g`, !tbaa <0x1>) ; a.c:1:2";
    let mut random = fastrand::Rng::with_seed(1);
    let mangled = |_| {
        let kept: String = body.chars().filter(|_| random.usize(..8) > 0).collect();
        function("", kept.replace("\n ", "\n").trim_start())
    };
    let text: String = (0..500).map(mangled).collect();
    compare(&text, &text, "--ignore registers").expect(0);
    let shifted = &text[text.find("\n---").unwrap()..];
    compare(&text, shifted, "--side-by-side").expect(1);
}

#[test]
fn of_two_pairings_that_are_equally_short_equal_numbers_pair() {
    let slots = "stack:\n  - { id: 0, size: 8 }\n  - { id: 1, size: 8 }";
    let body = "bb.0:\n%0:gr64 = LEA64r %stack.«1|0»\nPUSH64r %0\n%1:gr64 = LEA64r %stack.0\nCALL64r %1";
    compare_sides(&function(slots, body), "").marks(&["> %0:gr64 = LEA64r %stack.0", "< %0:gr64 = LEA64r %stack.1"]);
}
