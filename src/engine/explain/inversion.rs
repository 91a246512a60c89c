//! Finds each `br` and `select` whose arms were exchanged, and whether its condition was negated too.
//!
//! An inversion marks two instructions, the condition and its user, but it is one edit.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Spot;
use super::row::{Body, RowExplainer};
use super::words::{self, Hunk, Word};
use crate::diff::{Action, Edit, Note, Row, RowKind};
use crate::engine::check::{Class, Verdict, Verdicts};
use crate::ir::{LocalId, Ref};
use crate::pair::{Pair, Side};
use crate::rules::inverse_predicate;
use crate::syntax::{Definition, Details, Instruction, Opcode, Operand};

#[derive(Default)]
pub struct Inversions {
    /// By the left `br` or `select`, whether its condition was negated.
    exchanges: FxHashMap<LocalId, bool>,
    /// The comparisons and `xor`s that differ only for the sake of inversions, each with the edit that it is part of.
    conditions: FxHashMap<(Side, LocalId), Edit>,
}

/// An instruction with its typed view.
struct Viewed<'a> {
    side: Side,
    local: LocalId,
    view: Instruction<'a>,
}

/// What an operand is, in terms that hold on both sides.
#[derive(PartialEq)]
enum Meaning<'a> {
    Name(Class),
    Constant(&'a str),
}

impl<'a> RowExplainer<'a> {
    pub(super) fn inversions(&self, body: Body<'a>, verdicts: &Verdicts) -> Inversions {
        let (mut inversions, mut inverted) = (Inversions::default(), FxHashSet::default());
        for pair in body.map.locals.pairs().filter(|pair| verdicts.0.left[pair.left] == Verdict::Changed) {
            let users = Pair::from_fn(|side| self.view(side, pair[side], &["br", "select"])).both();
            let Some(users) = users.filter(|users| self.has_arms_exchanged(users)) else { continue };
            let negations = self.negations(&users);
            inversions.exchanges.insert(pair.left, !negations.is_empty());
            if !negations.is_empty() {
                inverted.extend(Side::BOTH.map(|side| (side, pair[side])));
                let edit = Edit::new(users.right.view.keyword.text, Action::Inverted);
                inversions.conditions.extend(negations.into_iter().map(|negation| (negation, edit.clone())));
            }
        }
        if !inversions.conditions.is_empty() {
            self.drop_conditions_with_other_users(body, &inverted, &mut inversions);
        }
        inversions
    }

    /// For any other user, a negated condition is a change of its own.
    fn drop_conditions_with_other_users(
        &self,
        body: Body,
        inverted: &FxHashSet<(Side, LocalId)>,
        inversions: &mut Inversions,
    ) {
        for side in Side::BOTH {
            for (user, instruction) in body.functions[side].locals.iter_enumerated() {
                if !instruction.opcode.is_instruction() || instruction.opcode == Opcode::DebugRecord {
                    continue;
                }
                // The first local that an inverted instruction names is its condition.
                let used =
                    self.modules[side].module.slots(instruction.line).iter().filter_map(|slot| slot.target.local());
                for local in used.skip(usize::from(inverted.contains(&(side, user)))) {
                    inversions.conditions.remove(&(side, local));
                }
            }
        }
    }

    fn view(&self, side: Side, local: LocalId, keywords: &[&str]) -> Option<Viewed<'a>> {
        let instruction = &self.body?.functions[side].locals[local];
        let text = self.modules[side].module.str(instruction.line.span);
        if !instruction.opcode.is_instruction() || !keywords.contains(&Opcode::keyword(text)) {
            return None;
        }
        Some(Viewed { side, local, view: self.modules[side].module.view(instruction)? })
    }

    fn target(&self, user: &Viewed, operand: &Operand) -> Option<Ref> {
        let line = self.body?.functions[user.side].locals[user.local].line;
        self.modules[user.side].module.target(line, operand.value.span)
    }

    /// `None` for a constant that has names in it.
    fn meaning(&self, user: &Viewed<'a>, position: usize) -> Option<Meaning<'a>> {
        let operand = user.view.operands.get(position)?;
        match self.target(user, operand) {
            Some(target) => Some(Meaning::Name(self.equality.class(user.side, target))),
            None if operand.value.text.contains(['@', '%']) => None,
            None => Some(Meaning::Constant(operand.value.text)),
        }
    }

    fn are_equal(&self, one: (&Viewed<'a>, usize), other: (&Viewed<'a>, usize)) -> bool {
        let meaning = self.meaning(one.0, one.1);
        meaning.is_some() && meaning == self.meaning(other.0, other.1)
    }

    fn has_arms_exchanged(&self, Pair { left, right }: &Pair<Viewed<'a>>) -> bool {
        left.view.keyword.text == right.view.keyword.text
            && self.are_equal((left, 1), (right, 2))
            && self.are_equal((left, 2), (right, 1))
            && !self.are_equal((left, 1), (left, 2))
            && left.view.operands[1].ty == right.view.operands[1].ty
    }

    /// The instructions that make one side's condition the negation of the other's; none if it is not.
    fn negations(&self, users: &Pair<Viewed<'a>>) -> Vec<(Side, LocalId)> {
        let condition = |side: Side, keywords| {
            let local = self.target(&users[side], &users[side].view.operands[0])?.local()?;
            self.view(side, local, keywords)
        };
        for side in Side::BOTH {
            if let Some(xor) = condition(side, &["xor"])
                && xor.view.operands[1].value.splat_integer() == Some(1)
                && self.are_equal((&xor, 0), (&users[side.other()], 0))
            {
                return vec![(side, xor.local)];
            }
        }
        match Pair::from_fn(|side| condition(side, &["icmp", "fcmp"])).both() {
            Some(comparisons) if self.are_inverse(&comparisons) => {
                vec![(Side::Left, comparisons.left.local), (Side::Right, comparisons.right.local)]
            }
            _ => Vec::new(),
        }
    }

    fn are_inverse(&self, Pair { left, right }: &Pair<Viewed<'a>>) -> bool {
        // Only one of two inverse predicates leads to the other.
        left.view.keyword.text == right.view.keyword.text
            && (self.inverts_to(left, right) || self.inverts_to(right, left))
    }

    fn inverts_to(&self, one: &Viewed<'a>, other: &Viewed<'a>) -> bool {
        let (Some(inverse), Details::Predicate(predicate)) = (inverse_predicate(&one.view), &other.view.details) else {
            return false;
        };
        let has_operands =
            |first, second| self.are_equal((one, 0), (other, first)) && self.are_equal((one, 1), (other, second));
        (predicate.text == inverse && has_operands(0, 1)) || (predicate.text == mirrored(inverse) && has_operands(1, 0))
    }

    /// Puts a row that is part of an exchange or an inversion in those terms.
    pub(super) fn explain_inversion(
        &self,
        inversions: &Inversions,
        locals: Pair<Option<LocalId>>,
        spots: Pair<Option<Spot<'a>>>,
        row: &mut Row,
    ) {
        let is_negated = locals.left.and_then(|local| inversions.exchanges.get(&local));
        let shared = Pair::from_fn(|side| inversions.conditions.get(&(side, locals[side]?)));
        let subject = spots.newest().map_or("", Spot::subject);
        match (is_negated, spots.both(), locals.both()) {
            (Some(true), Some(spots), Some(locals)) => {
                let rest = self.besides_operands(spots, locals);
                row.notes = [vec![Note::Inverted], rest.notes].concat();
                row.edits = [vec![Edit::new(subject, Action::Inverted)], rest.edits].concat();
                row.replaced_values.clear();
            }
            (Some(false), Some(_), _) => {
                let count = row.notes.len();
                row.notes.retain(|note| !matches!(note, Note::Operand { role, .. } if role.is_target()));
                if row.notes.len() < count {
                    row.notes.insert(0, Note::TargetsExchanged);
                }
                row.replaced_values.clear();
            }
            (None, Some(spots), Some(locals)) if row.kind == RowKind::Changed && shared.both().is_some() => {
                let rest = self.besides_operands(spots, locals);
                (row.notes, row.edits) = (rest.notes, rest.edits);
                row.shared_edits.extend(shared.right.cloned());
                row.replaced_values.clear();
            }
            (None, None, _) if subject == "xor" && row.kind != RowKind::Moved => {
                if let Some(edit) = shared.newest() {
                    row.edits.clear();
                    row.shared_edits.push(edit.clone());
                }
            }
            _ => {}
        }
    }

    /// The row that two lines would have without their predicates and operands, and branch weights that follow them.
    fn besides_operands(&self, spots: Pair<Spot<'a>>, locals: Pair<LocalId>) -> Row {
        let spans = spots.map(|spot| spot.whole.span);
        let views = Pair::from_fn(|side| self.view(side, locals[side], &[spots[side].subject()]));
        let weights = spots.map(branch_weights);
        let weights_follow = weights.both().is_some_and(|Pair { left, right }| left == (right.1, right.0));
        let is_left_out = |side: Side, word: &Word| {
            let Some(Viewed { view, .. }) = &views[side] else { return false };
            let is_predicate = matches!(view.details, Details::Predicate(predicate) if predicate.span == word.span);
            let is_operand = view.operands.iter().any(|operand| operand.value.span.contains(word.span));
            is_predicate || is_operand || (weights_follow && word.text == "!prof")
        };
        let mut hunks: Vec<Hunk> = words::differing(spots, spans, self.equality);
        words::remove(&mut hunks, is_left_out);
        self.row(spots, spans, &hunks, spots.right.subject())
    }
}

/// The two weights of a conditional `br` or a `select`.
fn branch_weights(spot: Spot) -> Option<(i128, i128)> {
    let module = spot.module.module;
    let node = module.attachments(spot.whole).find(|(kind, _)| *kind == "!prof")?.1.target.item()?;
    let Definition::Metadata { node, .. } = module.view_of(node)? else {
        return None;
    };
    let [_, first, second] = node.elements() else { return None };
    Some((first.integer()?, second.integer()?))
}

/// The predicate that says the same of exchanged operands.
fn mirrored(predicate: &str) -> String {
    match predicate.get(1..) {
        Some("lt" | "le") => predicate.replace('l', "g"),
        Some("gt" | "ge") => predicate.replace('g', "l"),
        _ => predicate.to_owned(),
    }
}
