//! The interpreter against what LLVM knows: its constant folder, and its list of library functions.

use std::fmt::Write;

use super::operations::{Operation, on_floats, on_integers, on_vectors, tuples, values_of};
use super::{Loaded, scalars, through};
use crate::ir::Module;
use crate::prove::interpreter::{Lane, Scalar, Stop, float, is_known_to_llvm};
use crate::syntax::Float;

/// Has LLVM fold each operation on each list of values, and the interpreter run it. Returns how many it compared.
fn compare_with_folder(operations: &[Operation]) -> usize {
    let inputs = |operation: &Operation| tuples(&values_of(&operation.ty, operation.arity()), operation.arity());
    let (mut functions, mut constants) = (String::new(), String::new());
    for (number, operation) in operations.iter().enumerate() {
        functions += &operation.function(&format!("f{number}"));
        let Operation { ty, result, lines, unflagged } = operation;
        let width = scalars(ty)[0].width();
        for (row, values) in inputs(operation).iter().enumerate() {
            writeln!(constants, "define {result} @f{number}.{row}() {{").unwrap();
            for (name, bits) in ["%a", "%b", "%c"].iter().zip(values) {
                writeln!(constants, "{name} = bitcast i{width} {bits} to {ty}").unwrap();
            }
            writeln!(constants, "{}\nret {result} %r\n}}", unflagged.as_ref().unwrap_or(lines)).unwrap();
        }
    }
    let folded = through("opt-22", &["-S", "-passes=instsimplify"], &constants);
    let (functions, folded) = (Module::parse(functions).unwrap(), Module::parse(folded).unwrap());
    let (functions, folded) = (Loaded::new(&functions), Loaded::new(&folded));

    let mut answers = folded.module.items.iter().filter_map(|item| item.body.as_deref()).map(|body| {
        let only = body.instructions().next().filter(|_| body.size() == 1)?;
        Some(folded.module.str(body.locals[only].line.span).to_owned())
    });
    let mut compared = 0;
    for (number, operation) in operations.iter().enumerate() {
        let scalars = scalars(&operation.result);
        for (row, values) in inputs(operation).iter().enumerate() {
            let arguments: Vec<Lane> = values.iter().map(|&bits| Lane::Bits(bits)).collect();
            let found = functions.evaluate(&format!("f{number}"), &arguments);
            let Some(answer) = answers.next().unwrap() else { continue };
            let expected = folded.evaluate(&format!("f{number}.{row}"), &[]).unwrap();
            let agrees = |((&scalar, found), expected): ((&Scalar, Lane), Lane)| match (scalar, found, expected) {
                // Of a lane that a mask leaves out, the folder makes `undef`.
                (_, Lane::Poison(_), Lane::Poison(_) | Lane::Open(_)) => true,
                (_, Lane::Unknown(_), _) => operation.lines.contains("num("),
                (Scalar::Float(_), Lane::Open(nan), Lane::Bits(bits)) => bits & !nan.mask == nan.bits,
                _ => found == expected,
            };
            let is_right = match &found {
                // The folder makes poison of a division that is undefined.
                Err(Stop::Undefined(_)) => matches!(expected[0], Lane::Poison(_)) || operation.ty == "i1",
                Ok(lanes) => scalars.iter().zip(lanes.iter().copied()).zip(expected).all(agrees),
                Err(_) => false,
            };
            assert!(is_right, "`{}` of {values:x?} is {found:x?}, but LLVM has `{answer}`", operation.lines);
            compared += 1;
        }
    }
    compared
}

#[test]
fn narrow_integers_fold_alike_for_all_values() {
    assert!(compare_with_folder(&on_integers(3)) > 4_500);
    assert!(compare_with_folder(&on_integers(1)) > 200);
}

#[test]
fn wide_integers_fold_alike_at_their_edges() {
    assert!(compare_with_folder(&on_integers(32)) > 2_500);
    assert!(compare_with_folder(&on_integers(128)) > 2_500);
}

#[test]
fn vectors_fold_alike() {
    assert!(compare_with_folder(&on_vectors()) > 300);
}

#[test]
fn floats_fold_alike() {
    for ty in ["half", "float", "double"] {
        assert!(compare_with_folder(&on_floats(ty)) > 1_500);
    }
}

#[test]
fn a_float_is_read_as_llvm_prints_it() {
    let module = "define i32 @snan() { %r = bitcast float 0xFFF0000020000000 to i32  ret i32 %r }
                  define fp128 @one() { ret fp128 0xL00000000000000003FFF000000000000 }";
    let module = Module::parse(module).unwrap();
    let loaded = Loaded::new(&module);
    assert_eq!(loaded.evaluate("snan", &[]), Ok(vec![Lane::Bits(0xff80_0001)]));
    assert_eq!(loaded.evaluate("one", &[]), Ok(vec![Lane::Bits(float::nearest(Float::Quad, 1.0))]));
}

#[test]
fn every_library_function_of_llvm_is_known() {
    let listing = through("llvm-tli-checker-22", &["--dump-tli", "--triple=x86_64-linux-gnu"], "");
    let names: Vec<&str> = listing.lines().skip(1).filter_map(|line| line.split('\'').nth(1)).collect();
    assert!(names.len() > 400);
    assert_eq!(names.into_iter().filter(|name| !is_known_to_llvm(name)).collect::<Vec<_>>(), [""; 0]);
    assert!(!is_known_to_llvm("@report"));
}
