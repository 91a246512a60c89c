//! Finds the functions that the engine is likely to pair without their bodies.

use std::borrow::Cow;

use memchr::memmem::find_iter;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Leniency;
use super::digests::Digests;
use crate::hash::hash_in_order;
use crate::lists::unique_matches;
use crate::load::survey::{Extent, NameId, Role, Survey};
use crate::pair::{Pair, Side};
use crate::syntax::{LineKind, is_name_byte, unquote};

/// With its name, less the `@` and any quotes.
type Symbol<'t> = (NameId, &'t str);

/// The symbols that pair by their names alone. `@f` and `@f.1` may have changed places, so neither does.
pub fn by_name(surveys: Pair<&Survey>, leniency: Leniency) -> Vec<Pair<NameId>> {
    let mut unpaired = surveys.map(named_symbols);
    let mut pairs = Vec::new();
    for key in leniency.name_keys {
        let mut namesakes: FxHashMap<Cow<str>, Pair<Vec<Symbol>>> = FxHashMap::default();
        for side in Side::BOTH {
            for (symbol, name) in unpaired[side].drain(..) {
                namesakes.entry(key(name)).or_default()[side].push((symbol, name));
            }
        }
        for symbols in namesakes.into_values() {
            match (&symbols.left[..], &symbols.right[..]) {
                (&[(left, _)], &[(right, _)]) => pairs.push(Pair::new(left, right)),
                _ => Side::BOTH.into_iter().for_each(|side| unpaired[side].extend(&symbols[side])),
            }
        }
    }
    pairs.sort_unstable();
    pairs
}

/// A guess at how the functions pair that their names leave open, such as the instances of one generic function in
/// Rust: by what they use, and by the length of the rest.
pub fn by_looks(surveys: Pair<&Survey>, digests: Pair<&Digests>, by_name: &[Pair<NameId>]) -> Vec<Pair<NameId>> {
    let open = Pair::from_fn(|side| {
        let paired: FxHashSet<NameId> = by_name.iter().map(|symbols| symbols[side]).collect();
        let functions =
            surveys[side].extents_of(LineKind::Define).filter_map(|function| named(surveys[side], function));
        functions.map(|(symbol, _)| symbol).filter(|symbol| !paired.contains(symbol)).collect::<Vec<_>>()
    });
    let looks = |side: Side, symbol| {
        let function = surveys[side].definition(symbol)?;
        let length: usize = surveys[side].gaps(function).map(<[u8]>::len).sum();
        let uses = surveys[side].mentions_in(function).iter().map(|used| digests[side].get(used.name));
        Some(hash_in_order(length as u64, uses))
    };
    unique_matches(open.as_ref().map(Vec::as_slice), looks).into_vec()
}

fn named_symbols<'t>(survey: &Survey<'t>) -> Vec<Symbol<'t>> {
    let definitions = survey.extents.iter().filter(|extent| extent.kind != LineKind::Node);
    definitions.filter_map(|definition| named(survey, definition)).collect()
}

/// The name of a private or a numbered symbol means nothing.
fn named<'t>(survey: &Survey<'t>, definition: &Extent) -> Option<Symbol<'t>> {
    let symbol = definition.name?;
    let name = str::from_utf8(survey.name(symbol).strip_prefix(b"@")?).ok()?;
    let is_meaningful = !name.starts_with(|first: char| first.is_ascii_digit()) && survey.linkage(symbol) != b"private";
    is_meaningful.then(|| (symbol, unquote(name)))
}

/// The functions among `symbols` whose insides nothing else needs.
pub fn skippable_functions<'s>(surveys: Pair<&'s Survey>, symbols: &[Pair<NameId>]) -> Vec<Pair<&'s Extent>> {
    let addressed: Pair<FxHashSet<NameId>> = surveys.map(|survey| {
        survey
            .mentions
            .iter()
            .filter(|mention| mention.role == Role::BlockAddress)
            .map(|mention| mention.name)
            .collect()
    });
    // Under another spelling, any function could be the one whose block is meant.
    let is_defined = |side: Side| addressed[side].iter().all(|&function| surveys[side].definition(function).is_some());
    if !Side::BOTH.into_iter().all(is_defined) {
        return Vec::new();
    }
    let skippable = |side: Side, symbol: NameId| {
        surveys[side].definition(symbol).filter(|function| {
            let has_assembly = function.has_string && has_assembly(&surveys[side].text[function.body.clone()]);
            let has_body = function.kind == LineKind::Define && !function.body.is_empty();
            has_body && !has_assembly && !function.has_inline_node && !addressed[side].contains(&symbol)
        })
    };
    symbols.iter().filter_map(|symbols| Pair::from_fn(|side| skippable(side, symbols[side])).both()).collect()
}

/// Assembly fixes the names of the symbols in it, so the rules have to see it.
fn has_assembly(body: &[u8]) -> bool {
    let is_name = |at: Option<usize>| at.and_then(|at| body.get(at)).is_some_and(|&byte| is_name_byte(byte));
    find_iter(body, "asm").any(|at| !is_name(at.checked_sub(1)) && !is_name(Some(at + "asm".len())))
}
