//! Finds the operands whose order does not count: the rules `commute` and `entry-order`.

use super::writer::Writer;
use crate::rules::choice::Rules;
use crate::rules::form::{ENTRIES, FormId, GREATER, LESSER};
use crate::rules::table::Rule;
use crate::syntax::{Details, Instruction, Opcode, Span};

/// The intrinsics for which `IntrinsicInst::isCommutative` holds. `smul.fix` covers `smul.fix.sat`.
const COMMUTATIVE_INTRINSICS: &str = "maxnum minnum maximum minimum maximumnum minimumnum smax smin umax umin \
    sadd.sat uadd.sat sadd.with.overflow uadd.with.overflow smul.with.overflow umul.with.overflow smul.fix umul.fix \
    fma fmuladd";

/// Writes an instruction's form. One that has no view is compared as plain text.
pub fn write_instruction(writer: Writer, opcode: Opcode, rules: Rules) -> FormId {
    let (commutes, entries_move) = (rules.ignores(Rule::Commute), rules.ignores(Rule::EntryOrder));
    let has_entries = match opcode {
        Opcode::Commutative | Opcode::Phi | Opcode::Switch => true,
        Opcode::Compare => commutes,
        Opcode::Call => commutes && calls_commutative_intrinsic(&writer),
        _ => false,
    };
    let whole = writer.line.span;
    let Some(view) = (if has_entries { writer.view() } else { None }) else { return writer.plain(whole) };
    match (&view.details, &view.operands[..]) {
        (Details::None, [first, second]) => with_entries(writer, &[first.span, second.span], commutes),
        (Details::Predicate(predicate), _) => write_comparison(writer, &view, predicate.text, rules),
        (Details::Phi { entries, .. }, _) => with_entries(writer, entries, entries_move),
        (Details::Cases(cases), _) => write_switch(writer, cases, entries_move),
        (Details::Call(call), _) if call.arguments.len() >= 2 => {
            with_entries(writer, &[call.arguments[0].span, call.arguments[1].span], commutes)
        }
        _ => writer.plain(whole),
    }
}

fn calls_commutative_intrinsic(writer: &Writer) -> bool {
    let callee = writer.module.callee(writer.line).map(|callee| writer.module.str(callee.span));
    let Some(intrinsic) = callee.and_then(|callee| callee.strip_prefix("@llvm.")) else { return false };
    let is_instance_of = |name: &str| intrinsic.strip_prefix(name).is_some_and(|types| types.starts_with('.'));
    COMMUTATIVE_INTRINSICS.split(' ').any(is_instance_of)
}

/// Writes an `icmp` or an `fcmp` as if it had this predicate. `a > b` is written as `b < a`.
pub fn write_comparison(mut writer: Writer, view: &Instruction, predicate: &str, rules: Rules) -> FormId {
    let whole = writer.line.span;
    let (Details::Predicate(printed), [first, second]) = (&view.details, &view.operands[..]) else {
        return writer.plain(whole);
    };
    let (first, second) = (first.span, second.span);
    let (sign, relation) = predicate.split_at_checked(1).unwrap_or_default();
    let sides = match relation {
        "lt" | "le" => Some((relation, first, second)),
        "gt" => Some(("lt", second, first)),
        "ge" => Some(("le", second, first)),
        _ => None,
    };
    let commutes = rules.ignores(Rule::Commute);
    let Some((relation, lesser, greater)) = sides.filter(|_| commutes) else {
        if predicate != printed.text {
            writer.replace(printed.span, predicate.to_owned());
        }
        return if commutes { with_entries(writer, &[first, second], true) } else { writer.plain(whole) };
    };
    writer.copy_before(printed.span);
    writer.forms.push_text(sign);
    writer.forms.push_text(relation);
    writer.copy(Span { start: printed.span.end, end: first.start });
    writer.forms.push_mark(ENTRIES);
    writer.copy_after(second);
    writer.end_head();
    for (tag, operand) in [(LESSER, lesser), (GREATER, greater)] {
        writer.forms.push_mark(tag);
        writer.entry(operand);
    }
    writer.forms.end_form(false)
}

/// The head has the default's weight, and each case its own.
fn write_switch(mut writer: Writer, cases: &[Span], is_unordered: bool) -> FormId {
    let weights = writer.take_weights(1 + cases.len());
    // The cases stand between the first and the last line break.
    let (whole, text) = (writer.line.span, writer.module.str(writer.line.span));
    let breaks = [text.find('\n'), text.rfind('\n')].map(|at| at.map_or(whole.end, |at| whole.start + at as u32));
    let all_cases = Span { start: breaks[0], end: breaks[1] };
    writer.copy_before(all_cases);
    writer.copy_after(all_cases);
    if let Some(weights) = &weights {
        writer.weight(&format!("{}, {}", weights.heading, weights.weights[0]));
    }
    writer.end_head();
    for (index, &case) in cases.iter().enumerate() {
        writer.copy(case);
        if let Some(weights) = &weights {
            writer.weight(weights.weights[1 + index]);
        }
        writer.forms.end_term(case);
    }
    writer.forms.end_form(!is_unordered)
}

fn with_entries(mut writer: Writer, entries: &[Span], is_unordered: bool) -> FormId {
    let whole = writer.line.span;
    let (Some(&first), Some(&last)) = (entries.first(), entries.last()) else { return writer.plain(whole) };
    write_head_around(&mut writer, first.through(last));
    for &entry in entries {
        writer.entry(entry);
    }
    writer.forms.end_form(!is_unordered)
}

pub fn write_head_around(writer: &mut Writer, entries: Span) {
    writer.copy_before(entries);
    writer.forms.push_mark(ENTRIES);
    writer.copy_after(entries);
    writer.end_head();
}
