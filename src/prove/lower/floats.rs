//! Instructions and intrinsics on floats, and fast-math flags.

use super::attributes::float_format;
use super::builder::{Builder, Lanes, lane_of};
use super::computations::flags;
use super::module::is_listed;
use super::types::format;
use crate::prove::code::{Claims, Flags, FloatOperation, Limit, Operand, Operation, ScalarType};
use crate::prove::failure::{Outcome, Problem};
use crate::prove::terms::{FloatOperator, Format, Rounding, Sign};
use crate::syntax::{Call, Details, Instruction, Type, float_classes};

/// The intrinsics that work lane by lane, and whose results are not modelled.
const OPAQUE: &str = "acos asin atan atan2 canonicalize cos cosh exp exp10 exp2 fptosi.sat fptoui.sat ldexp llrint \
    llround log log10 log2 lrint lround pow powi sin sinh tan tanh";

/// One operation, before it is split into lanes.
struct Operated<'a, 'm> {
    /// With any predicate.
    name: &'a str,
    operand_types: Vec<&'a Type<'m>>,
    result: &'a Type<'m>,
    flags: Flags,
    claims: &'a Claims,
}

pub fn instruction<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction<'m>,
    operands: &[Lanes],
    claims: &Claims,
) -> Outcome<Lanes> {
    let operand_types: Vec<&Type> = instruction.operands.iter().map(|operand| &operand.ty).collect();
    let (name, result) = match &instruction.details {
        Details::Predicate(predicate) => (format!("fcmp {}", predicate.text), &Type::Integer(1)),
        Details::Type(to) => (instruction.keyword.text.to_owned(), to),
        _ => (instruction.keyword.text.to_owned(), operand_types[0]),
    };
    lanewise(builder, &Operated { name: &name, operand_types, result, flags: flags(instruction), claims }, operands)
}

/// `None` if it is none on floats.
pub fn intrinsic<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction<'m>,
    call: &Call<'m>,
    name: &str,
    arguments: &[Lanes],
    claims: &Claims,
) -> Outcome<Option<Lanes>> {
    const MODELLED: &str = "ceil copysign fabs floor fma fmuladd is.fpclass maximum maximumnum maxnum minimum \
        minimumnum minnum nearbyint rint round roundeven sqrt trunc";
    let (operand_types, result) = (call.arguments.iter().map(|argument| &argument.ty).collect(), call.result_type());
    let mut operated = Operated { name, operand_types, result, flags: flags(instruction), claims };
    if let (Some(name @ ("fadd" | "fmul")), [start, vector]) = (name.strip_prefix("vector.reduce."), arguments) {
        operated.name = name;
        let step = |total: Lanes, lane: &Operand| lanewise(builder, &operated, &[total, vec![lane.clone()]]);
        return vector.iter().try_fold(start.clone(), step).map(Some);
    }
    (is_listed(MODELLED, name) || is_listed(OPAQUE, name)).then(|| lanewise(builder, &operated, arguments)).transpose()
}

fn lanewise<'m>(builder: &mut Builder<'_, 'm>, operated: &Operated<'_, 'm>, operands: &[Lanes]) -> Outcome<Lanes> {
    let ty = builder.lanes(operated.result.scalar())[0];
    let formats: Vec<Option<Format>> = operated.operand_types.iter().map(|ty| format(ty)).collect();
    let operation = modelled(operated, operands, ty).filter(|(operation, _)| {
        let is_on_bits = matches!(
            operation,
            FloatOperation::Negate | FloatOperation::Absolute | FloatOperation::CopySign | FloatOperation::IsOfClass(_)
        );
        let flushes_subnormals = builder.code.attributes.settings.iter().any(|setting| setting.contains("denormal"));
        operated.claims.others.is_empty() && (is_on_bits || !flushes_subnormals)
    });
    let types = operated.operand_types.iter().chain([&operated.result]).map(|ty| ty.scalar().to_string());
    let is_special = |ty: &&Type| matches!(ty.scalar(), Type::Float(_)) && format(ty).is_none();
    let has_special_type = operated.operand_types.iter().chain([&operated.result]).any(is_special);
    let key_flags = if has_special_type { operated.flags } else { operated.flags & Flags::LOOSE };
    let key = format!("{} {key_flags:?} {:?} {:?}", operated.name, types.collect::<Vec<_>>(), operated.claims.others);
    let can_be_poison =
        matches!(operated.name, "fptosi" | "fptoui") || (has_special_type && !operated.flags.is_empty());

    let mut result = Vec::new();
    for lane in 0..operands[0].len() {
        let mut inputs = lane_of(operands, lane);
        for (input, format) in inputs.iter_mut().zip(&formats) {
            *input = limited(builder, input.clone(), *format, operated.flags);
        }
        if operated.flags.contains(Flags::NNEG) {
            let half = 1 << (builder.code.type_of(&inputs[0]).width() - 1);
            inputs[0] = builder.emit().apply(Operation::Limit(Limit::InRanges([(0, half)].into())), &inputs);
        }
        let value = match operation {
            Some((operation, format)) => {
                inputs.truncate(if matches!(operation, FloatOperation::IsOfClass(_)) { 1 } else { inputs.len() });
                builder.emit().compute(ty, Operation::Float(operation, format, operated.flags & Flags::LOOSE), &inputs)
            }
            None => builder.opaque(&key, &inputs, &[ty], !can_be_poison).remove(0),
        };
        result.push(limited(builder, value, format(operated.result), operated.flags));
    }
    Ok(result)
}

fn modelled(operated: &Operated, operands: &[Lanes], result: ScalarType) -> Option<(FloatOperation, Format)> {
    use FloatOperation::Arithmetic;
    let operation = match operated.name {
        "sitofp" => return Some((FloatOperation::FromInteger(Sign::Signed), format(operated.result)?)),
        "uitofp" if *operated.operand_types[0].scalar() != Type::Integer(128) => {
            return Some((FloatOperation::FromInteger(Sign::Unsigned), format(operated.result)?));
        }
        "fadd" => Arithmetic(FloatOperator::Add),
        "fsub" => Arithmetic(FloatOperator::Subtract),
        "fmul" => Arithmetic(FloatOperator::Multiply),
        "fdiv" => Arithmetic(FloatOperator::Divide),
        "sqrt" => Arithmetic(FloatOperator::SquareRoot),
        "fma" => Arithmetic(FloatOperator::FusedMultiplyAdd),
        "floor" => Arithmetic(FloatOperator::ToIntegral(Rounding::Down)),
        "ceil" => Arithmetic(FloatOperator::ToIntegral(Rounding::Up)),
        "trunc" => Arithmetic(FloatOperator::ToIntegral(Rounding::TowardZero)),
        "round" => Arithmetic(FloatOperator::ToIntegral(Rounding::NearestAway)),
        "rint" | "nearbyint" | "roundeven" => Arithmetic(FloatOperator::ToIntegral(Rounding::NearestEven)),
        "fpext" | "fptrunc" => Arithmetic(FloatOperator::Resize(format(operated.result)?)),
        "fptosi" => Arithmetic(FloatOperator::ToInteger(Sign::Signed, result.width())),
        "fptoui" => Arithmetic(FloatOperator::ToInteger(Sign::Unsigned, result.width())),
        "fmuladd" => FloatOperation::MultiplyAdd,
        name @ ("maximum" | "maximumnum" | "maxnum" | "minimum" | "minimumnum" | "minnum") => {
            let (is_greatest, skips_nan) = (name.starts_with("max"), name.ends_with("num"));
            FloatOperation::Extreme { is_greatest, skips_nan, orders_zeros: name.contains("imum") }
        }
        "fneg" => FloatOperation::Negate,
        "fabs" => FloatOperation::Absolute,
        "copysign" => FloatOperation::CopySign,
        "is.fpclass" => FloatOperation::IsOfClass(operands.get(1)?.first()?.constant()? as u32),
        name => FloatOperation::Compare(outcomes(name.strip_prefix("fcmp ")?)?),
    };
    Some((operation, format(operated.operand_types[0])?))
}

/// What a predicate gives for less, equal, greater and unordered operands.
fn outcomes(predicate: &str) -> Option<[bool; 4]> {
    let [less, equal, greater] = match (predicate, predicate.get(1..)?) {
        ("true", _) => return Some([true; 4]),
        ("false" | "uno", _) => [false; 3],
        ("ord", _) => [true; 3],
        (_, "eq") => [false, true, false],
        (_, "ne") => [true, false, true],
        (_, "lt") => [true, false, false],
        (_, "le") => [true, true, false],
        (_, "gt") => [false, false, true],
        (_, "ge") => [false, true, true],
        _ => return None,
    };
    Some([less, equal, greater, predicate.starts_with('u')])
}

/// An operand or a result, which `nnan` and `ninf` make poison.
fn limited(builder: &mut Builder, value: Operand, format: Option<Format>, flags: Flags) -> Operand {
    let names = [(Flags::NNAN, "nan"), (Flags::NINF, "inf")].into_iter().filter(|&(flag, _)| flags.contains(flag));
    let classes = names.filter_map(|(_, name)| float_classes(name)).fold(0, |all, next| all | next);
    match format {
        Some(format) if classes != 0 => {
            builder.emit().apply(Operation::Limit(Limit::NotOfClasses(format, classes)), &[value])
        }
        _ => value,
    }
}

/// The result of a phi, a `select` or a call, given its fast-math flags.
pub fn under_flags<'m>(
    builder: &mut Builder<'_, 'm>,
    instruction: &Instruction,
    ty: &Type<'m>,
    value: Lanes,
) -> Outcome<Lanes> {
    let flags = flags(instruction);
    if !flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) {
        return Ok(value);
    }
    let format = float_format(&builder.subject, ty).ok_or_else(|| Problem::refused("a fast-math flag on this type"))?;
    let under_flags = |lane| {
        let lane = limited(builder, lane, Some(format), flags);
        let loosen = Operation::Float(FloatOperation::Loosen, format, Flags::NSZ);
        if flags.contains(Flags::NSZ) { builder.emit().apply(loosen, &[lane]) } else { lane }
    };
    Ok(value.into_iter().map(under_flags).collect())
}
