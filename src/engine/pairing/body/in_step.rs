//! Pairs two bodies by position, where no other pairing could be better. Most functions end here.

use rustc_hash::FxHashSet;

use crate::engine::map::BodyMap;
use crate::engine::pairing::keys::Keys;
use crate::ir::{LocalId, Ref};
use crate::lists::zip;
use crate::pair::{Pair, Side};
use crate::rules::{Form, Outline};
use crate::syntax::Opcode;

pub struct InStep {
    pub map: BodyMap,
    /// Whether no instruction changed.
    pub is_equal: bool,
}

pub fn pair(outlines: Pair<&Outline>, keys: Pair<&Keys>) -> Option<InStep> {
    let compared = outlines.map(|outline| {
        let is_compared = |&local: &LocalId| !outline.opcode(local).is_instruction() || outline.form(local).is_some();
        outline.locals().filter(is_compared).collect::<Vec<_>>()
    });
    if !compared.as_ref().map(Vec::len).agrees() {
        return None;
    }
    let mut map = BodyMap::new(outlines);
    map.locals.insert_all(zip(compared));

    let mut changed = Vec::new();
    for pair in map.locals.pairs() {
        if outlines.left.opcode(pair.left) != outlines.right.opcode(pair.right) {
            return None;
        }
        let Some(forms) = Pair::from_fn(|side| outlines[side].form(pair[side])).both() else { continue };
        let locals = |side: Side| forms[side].operands().iter().filter_map(|operand| operand.local());
        let partners = locals(Side::Left).map(|local| map.locals.partner(Side::Left, local));
        if !partners.eq(locals(Side::Right).map(Some)) {
            return None;
        }
        if !are_equal_but_for_locals(forms, keys) {
            changed.push(pair);
        }
    }
    let is_equal = changed.is_empty();
    (is_equal || are_marked_in_any_pairing(outlines, keys, &changed)).then_some(InStep { map, is_equal })
}

fn are_equal_but_for_locals(forms: Pair<Form>, keys: Pair<&Keys>) -> bool {
    let texts = |side: Side| forms[side].terms().map(|term| term.text_hash);
    let items = |side: Side| forms[side].operands().iter().map(move |&operand| item_key(keys[side], operand));
    texts(Side::Left).eq(texts(Side::Right)) && items(Side::Left).eq(items(Side::Right))
}

/// Whether each of these instructions has a form that the other side lacks, or has less often.
fn are_marked_in_any_pairing(outlines: Pair<&Outline>, keys: Pair<&Keys>, changed: &[Pair<LocalId>]) -> bool {
    let forms = Pair::from_fn(|side| {
        let forms = changed.iter().filter_map(|pair| outlines[side].form(pair[side]));
        forms.map(|form| form.hash(|operand| item_key(keys[side], operand))).collect::<FxHashSet<u64>>()
    });
    // In a fold, a constant may merely have gone to another node.
    let is_in_a_fold = |side: Side| {
        let mut members = outlines[side].folds().iter().flat_map(|fold| fold.inner.iter().chain([&fold.root]));
        let changed: FxHashSet<LocalId> = changed.iter().map(|pair| pair[side]).collect();
        members.any(|member| changed.contains(member))
    };
    // A switch or a phi with the same entries for other blocks may be a sign of reordered blocks.
    let has_many_entries =
        |pair: &Pair<LocalId>| matches!(outlines.left.opcode(pair.left), Opcode::Switch | Opcode::Phi);
    forms.left.is_disjoint(&forms.right)
        && !Side::BOTH.into_iter().any(is_in_a_fold)
        && !changed.iter().any(has_many_entries)
}

fn item_key(keys: &Keys, operand: Ref) -> u64 {
    operand.item().map_or(0, |item| keys.exact[item])
}
