//! Sizes, alignments and offsets against those that LLVM's constant folder computes.

use super::through_opt;
use crate::syntax::{Definition, Layout, Type};

const LAYOUTS: &[&str] = &[
    "",
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "e-m:e-p:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8-a:8",
    "e-p:64:64-p3:32:32-p7:160:256:256:32-i64:64-v24:32-v96:128-a:32",
];

const NAMED: &str =
    "%inner = type { i8, i64 }\n%outer = type { i16, [3 x %inner], <{ i8, i32 }>, %empty }\n%empty = type {}\n";

const TYPES: &str = "i1; i8; i17; i33; i64; i65; i128; i200; half; bfloat; float; double; x86_fp80; fp128; ppc_fp128; ptr;
    ptr addrspace(3); ptr addrspace(7); ptr addrspace(270); <3 x i8>; <2 x i32>; <3 x float>; <4 x i32>; <9 x i1>; <2 x ptr>;
    <8 x double>; [0 x i64]; [3 x i17]; [2 x x86_fp80]; { i8 }; { i8, double, i8 }; <{ i8, i64, i17 }>; %inner; %outer; %empty";

#[test]
fn sizes_alignments_and_offsets_are_llvms() {
    for data_layout in LAYOUTS {
        let preamble = format!("target datalayout = \"{data_layout}\"\n{NAMED}");
        let layout = Layout::of(preamble.lines().filter_map(|line| Definition::parse(line, 0))).unwrap();
        let mut questions = Vec::new();
        for text in TYPES.split(';').map(str::trim) {
            let ty = Type::parse(text).unwrap();
            questions.push((format!("{text}, ptr null, i32 1"), layout.size(&ty).unwrap()));
            questions.push((format!("{{ i8, {text} }}, ptr null, i32 0, i32 1"), layout.alignment(&ty).unwrap()));
            for (index, (offset, _)) in (0..).map_while(|index| layout.field(&ty, index)).enumerate() {
                questions.push((format!("{text}, ptr null, i32 0, i32 {index}"), offset));
            }
        }
        let functions = questions.iter().enumerate().map(|(index, (address, _))| {
            format!(
                "define i16 @f{index}() {{\n%p = getelementptr {address}\n%n = ptrtoint ptr %p to i16\nret i16 %n\n}}\n"
            )
        });
        let folded = through_opt(&(preamble.clone() + &functions.collect::<String>()), "instcombine");
        let answers: Vec<&str> = folded.lines().filter_map(|line| line.strip_prefix("  ret i16 ")).collect();
        assert_eq!(answers.len(), questions.len());
        for ((address, ours), llvms) in questions.iter().zip(answers) {
            assert_eq!(ours.to_string(), llvms, "getelementptr {address} under \"{data_layout}\"");
        }
    }
}

#[test]
fn some_types_have_no_size() {
    let text = "%opaque = type opaque\n%loop = type { i8, %loop }";
    let layout = Layout::of(text.lines().filter_map(|line| Definition::parse(line, 0))).unwrap();
    for text in ["%opaque", "%loop", "%undefined", "<vscale x 4 x i32>", "[18446744073709551615 x i16]", "token"] {
        assert_eq!(layout.size(&Type::parse(text).unwrap()), None, "{text}");
    }
}
