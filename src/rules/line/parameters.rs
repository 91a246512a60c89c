//! The constant operands that could be passed in, if functions that differ in them were merged.

use crate::ir::{Line, Module};
use crate::syntax::{Call, Definition, Details, Instruction, Layout, Opcode, Operand, Span, Type, ValueKind};

/// The spans of the constants and the callee in an instruction that need not stay constant.
pub fn possible_parameters(module: &Module, layout: Option<&Layout>, line: Line) -> Vec<Span> {
    let Some(view) = Instruction::parse(module.str(line.span), line.span.start) else { return Vec::new() };
    let all = view.operands.iter();
    let operands: Vec<&Operand> = match (view.keyword.text, &view.details) {
        ("call" | "invoke", Details::Call(call)) => return in_call(module, line, call),
        ("getelementptr", Details::Type(ty)) => without_struct_indices(layout, ty, &view.operands),
        // The third is the mask.
        ("shufflevector", _) => all.take(2).collect(),
        ("phi" | "load" | "store" | "ret" | "br" | "atomicrmw" | "cmpxchg", _) => all.collect(),
        (keyword, _) => match Opcode::of(keyword) {
            Opcode::Commutative | Opcode::Binary | Opcode::Division | Opcode::Compare | Opcode::Pure => all.collect(),
            _ => Vec::new(),
        },
    };
    operands.into_iter().filter(|operand| is_constant(operand)).map(|operand| operand.value.span).collect()
}

fn in_call(module: &Module, line: Line, call: &Call) -> Vec<Span> {
    // The constraints of inline assembly may ask for immediates.
    let Some(callee) = module.target(line, call.callee.span) else { return Vec::new() };
    let mut constants = Vec::new();
    let mut declared = Vec::new();
    match (call.intrinsic(), callee.item()) {
        (Some(name), _) if name.starts_with("eh.typeid.for") || name.starts_with("threadlocal.address") => {
            return Vec::new();
        }
        (Some(_), Some(intrinsic)) => {
            if let Some(Definition::Function(header)) = module.view_of(intrinsic) {
                declared = header.parameters;
            }
        }
        (None, Some(_)) => constants.push(call.callee.span),
        _ => {}
    }
    for (index, argument) in call.arguments.iter().enumerate() {
        let declared_attributes = declared.get(index).into_iter().flat_map(|parameter| &parameter.attributes);
        let is_immediate = argument.attributes.iter().chain(declared_attributes).any(|it| it.name == "immarg");
        if is_constant(argument) && !is_immediate {
            constants.push(argument.value.span);
        }
    }
    constants
}

/// The base of a `getelementptr`, and the indices that step through arrays and vectors.
fn without_struct_indices<'v, 't>(
    layout: Option<&Layout<'t>>,
    source: &Type<'t>,
    operands: &'v [Operand<'t>],
) -> Vec<&'v Operand<'t>> {
    let mut variable: Vec<&Operand> = operands.iter().take(2).collect();
    let mut indexed = source;
    for index in operands.iter().skip(2) {
        let inner = match layout.map_or(indexed, |layout| layout.resolve(indexed)) {
            Type::Array { element, .. } | Type::Vector { element, .. } => {
                variable.push(index);
                Some(&**element)
            }
            Type::Struct { fields, .. } => index.value.integer().and_then(|field| fields.get(field as usize)),
            _ => None,
        };
        let Some(inner) = inner else { break };
        indexed = inner;
    }
    variable
}

fn is_constant(operand: &Operand) -> bool {
    let can_be_passed = !matches!(operand.ty, Type::Metadata | Type::Opaque("token"));
    can_be_passed && !matches!(operand.value.kind, ValueKind::Local | ValueKind::SpecialAddress)
}
