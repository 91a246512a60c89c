//! The rule `branch-sense`: a negation of a condition is taken off, and the arms that it chooses between exchanged.

use rustc_hash::FxHashMap;

use super::comparisons::Respelling;
use super::draft::{Choice, Draft};
use crate::ir::{Flow, LocalId};
use crate::lists::Few;
use crate::rules::line::Used;
use crate::syntax::{Opcode, Span};

/// How many `xor`s in a row are looked through.
const MOST_NEGATIONS: usize = 8;

/// Returns whether there were any.
pub fn remove_negations(draft: &mut Draft, flow: &Flow) -> bool {
    let choosers: Vec<LocalId> =
        flow.reachable_instructions().filter(|&local| condition_of(draft, local).is_some()).collect();
    let bypassed = bypass_xors(draft, &choosers);

    let mut uses = draft.code.use_counts();
    let mut unused: Vec<LocalId> = bypassed.iter().copied().filter(|&xor| uses[xor] == 0).collect();
    while let Some(xor) = unused.pop() {
        let Some(negated) = negated_by(draft, xor) else { continue };
        draft.remove(xor);
        if let Some(operand) = negated.local() {
            uses[operand] -= 1;
            if uses[operand] == 0 {
                unused.push(operand);
            }
        }
    }

    let mut users: FxHashMap<LocalId, Few<LocalId>> = FxHashMap::default();
    for &chooser in &choosers {
        if let Some(condition) = condition_of(draft, chooser) {
            users.entry(condition).or_default().push(chooser);
        }
    }
    let mut has_changed = !bypassed.is_empty();
    for (&comparison, users) in users.iter().filter(|&(&condition, users)| uses[condition] as usize == users.len()) {
        let Some(respelling) = respelling_of(draft, comparison) else { continue };
        draft.comparisons.insert(comparison, respelling);
        draft.rewrite(comparison);
        if respelling.is_inverse {
            draft.code.inverted.insert(comparison);
            users.iter().for_each(|&user| exchange_arms(draft, user, Used::Local(comparison)));
        }
        has_changed = true;
    }
    has_changed
}

/// Returns the `xor`s that lost a user.
fn bypass_xors(draft: &mut Draft, choosers: &[LocalId]) -> Vec<LocalId> {
    let mut bypassed = Vec::new();
    for &chooser in choosers {
        for _ in 0..MOST_NEGATIONS {
            let Some(xor) = condition_of(draft, chooser) else { break };
            let Some(negated) = negated_by(draft, xor) else { break };
            exchange_arms(draft, chooser, negated);
            bypassed.push(xor);
        }
    }
    bypassed
}

fn exchange_arms(draft: &mut Draft, chooser: LocalId, condition: Used) {
    let were_exchanged = draft.choices.get(&chooser).is_some_and(|choice| choice.has_arms_exchanged);
    draft.choices.insert(chooser, Choice { condition, has_arms_exchanged: !were_exchanged });
    draft.rewrite(chooser);
}

/// The condition of a `br` or a `select`, unless that is a constant.
fn condition_of(draft: &Draft, local: LocalId) -> Option<LocalId> {
    if !draft.is_present(local) || !matches!(draft.keyword(local), "br" | "select") {
        return None;
    }
    let condition = match draft.choices.get(&local) {
        Some(choice) => choice.condition,
        None => Used::Local(printed_condition(draft, local)?),
    };
    draft.code.stand_ins.resolve(condition).local()
}

/// It is the first thing that the line names, if that comes before any comma. Most blocks end in a `br`, so this does
/// without a view.
fn printed_condition(draft: &Draft, local: LocalId) -> Option<LocalId> {
    let (module, line) = (draft.sieve.module, draft.function.locals[local].line);
    let first = module.slots(line).first()?;
    let is_first_operand = !module.str(Span { end: first.span.start, ..line.span }).contains(',');
    first.target.local().filter(|&used| is_first_operand && draft.function.locals[used].opcode != Opcode::Label)
}

/// The `%c` of `xor i1 %c, true`.
fn negated_by(draft: &Draft, xor: LocalId) -> Option<Used> {
    let (module, instruction) = (draft.sieve.module, &draft.function.locals[xor]);
    // The only operands in the head of an `xor` are its metadata.
    if instruction.opcode != Opcode::Commutative
        || draft.keyword(xor) != "xor"
        || !draft.code.form(xor)?.head().operands.is_empty()
    {
        return None;
    }
    let view = module.view(instruction)?;
    let constant = view.operands.iter().position(|operand| operand.value.splat_integer() == Some(1))?;
    Some(draft.code.stand_ins.resolve(Used::of(module, instruction.line, &view.operands[1 - constant].value)))
}

fn respelling_of(draft: &Draft, condition: LocalId) -> Option<Respelling> {
    let (module, instruction) = (draft.sieve.module, &draft.function.locals[condition]);
    let is_equality = draft.text(condition).starts_with("icmp eq ");
    if instruction.opcode != Opcode::Compare || is_equality || draft.comparisons.contains_key(&condition) {
        return None;
    }
    let view = module.view(instruction)?;
    let constant = |position: usize| match draft.code.stand_ins.resolve(Used::of(
        module,
        instruction.line,
        &view.operands[position].value,
    )) {
        Used::Constant(spelling) => module.str(spelling.span).parse().ok(),
        Used::Local(_) => None,
    };
    Respelling::of(&view, [constant(0), constant(1)])
}
