//! The rule `regroup`: a tree of one associative operation folds into the bag of its leaves.

use index_vec::index_vec;
use rustc_hash::FxHashSet;

use super::code::Fold;
use super::folding::{FoldMember, Folding};
use super::rotate::Rotation;
use crate::ir::LocalId;
use crate::rules::form::{Forms, Term};
use crate::rules::table::Rule;
use crate::syntax::{Opcode, Type};

pub fn folds(body: &Folding, forms: &mut Forms) -> Vec<Fold> {
    let mut is_taken = index_vec![false; body.function.locals.len()];
    let mut folds = Vec::new();
    // Users come first, so each tree is met at its root.
    for root in body.code.in_order(0).rev() {
        if !is_taken[root]
            && body.function.locals[root].opcode == Opcode::Commutative
            && let Some(fold) = fold_at(body, root, forms)
        {
            fold.inner.iter().for_each(|&inner| is_taken[inner] = true);
            folds.push(fold);
        }
    }
    folds
}

fn fold_at(body: &Folding, root: LocalId, forms: &mut Forms) -> Option<Fold> {
    let root_form = body.code.form(root)?;
    let keyword = body.keyword(root);
    let child_in =
        |term: Term| term.lone_local().filter(|&child| body.only_feeds(child, root) && body.keyword(child) == keyword);
    // Most operations are no part of a tree, and need no view.
    let may_hold_rotations = keyword == "or" && body.sieve.rules.ignores(Rule::Rotate);
    if !may_hold_rotations && !root_form.entries().any(|entry| child_in(entry).is_some()) {
        return None;
    }
    let top = body.member(root).filter(is_associative)?;
    let is_inner_node = |node: &FoldMember| {
        is_associative(node) && !node.has_metadata() && node.compared_flags().eq(top.compared_flags())
    };

    let (mut inner, mut leaves) = (Vec::new(), Vec::<Term>::new());
    let mut pending: Vec<Term> = root_form.entries().collect();
    while let Some(term) = pending.pop() {
        match child_in(term).and_then(|child| body.member(child)).filter(is_inner_node) {
            Some(node) => {
                inner.push(node.local);
                pending.extend(body.code.form(node.local)?.entries());
            }
            None => leaves.push(term),
        }
    }
    let rotations = if may_hold_rotations { take_rotations(body, root, &mut leaves) } else { Vec::new() };
    inner.extend(rotations.iter().flat_map(|rotation| &rotation.inner));
    // One rotation alone is for the rule `rotate` to fold.
    if inner.is_empty() || leaves.len() + rotations.len() == 1 {
        return None;
    }
    for term in std::iter::once(root_form.head()).chain(leaves) {
        forms.add_term(term.text, term.operands, term.source);
    }
    for rotation in &rotations {
        let mut writer = rotation.write(body, root, forms);
        writer.sifted.attachments.clear();
        writer.end_head();
    }
    Some(Fold { root, inner, form: forms.end_form(false) })
}

fn is_associative(operation: &FoldMember) -> bool {
    let has = |flag| operation.view.has_flag(flag);
    match operation.view.operands[0].ty.scalar() {
        Type::Float(_) => has("fast") || (has("reassoc") && has("nsz")),
        _ => operation.compared_flags().next().is_none(),
    }
}

/// Takes the rotations out of the leaves of an `or`. Regrouping may have parted their shifts.
fn take_rotations<'m>(body: &Folding<'_, 'm>, root: LocalId, leaves: &mut Vec<Term>) -> Vec<Rotation<'m>> {
    /// Each pair of shifts is tried.
    const MOST_LEAVES: usize = 64;
    let mut rotations = Vec::new();
    for leaf in leaves.iter().filter_map(|leaf| leaf.lone_local()).filter(|&leaf| body.only_feeds(leaf, root)) {
        if let Some(member) = Rotation::root_at(body, leaf).filter(|member| !member.has_metadata())
            && let Some(mut rotation) = Rotation::computed_by(body, &member)
        {
            rotation.inner.insert(0, leaf);
            rotations.push(rotation);
        }
    }
    if leaves.len() - rotations.len() <= MOST_LEAVES {
        rotations.extend(Rotation::among(body, leaves.iter().filter_map(|leaf| leaf.lone_local())));
    }
    let taken: FxHashSet<LocalId> = rotations.iter().flat_map(|rotation| &rotation.inner).copied().collect();
    leaves.retain(|leaf| !leaf.lone_local().is_some_and(|leaf| taken.contains(&leaf)));
    rotations
}
