//! Spells out what differs behind a `#0`.

use rustc_hash::FxHashSet;

use super::row::RowExplainer;
use crate::diff::excerpt::WIDTH;
use crate::ir::ItemId;
use crate::pair::{Pair, Side};
use crate::rules::OPERAND;
use crate::syntax::Attribute;

impl<'a> RowExplainer<'a> {
    /// Each attribute that differs, with its old and its new spelling.
    pub(super) fn attribute_changes(&self, groups: Pair<Option<ItemId>>) -> Vec<Pair<String>> {
        let all = Pair::from_fn(|side| {
            let form = groups[side].and_then(|group| self.modules[side].form(group));
            form.map_or_else(Vec::new, |form| attributes(form.head().text))
        });
        let mut own = Pair::from_fn(|side| not_in_other(&all, side));
        let name = |attribute: &'a str| attribute.split(['(', '=']).next();
        let mut changes = Vec::new();
        for left in own.left {
            let namesake = own.right.iter().position(|right| name(right) == name(left));
            let right = namesake.map_or("", |index| own.right.remove(index));
            changes.push(without_common_features(Pair::new(left, right)));
        }
        changes.extend(own.right.into_iter().map(|right| Pair::new(String::new(), right.to_owned())));
        changes.into_iter().map(|change| change.map(|text| text.replace(OPERAND, "%_"))).collect()
    }
}

fn not_in_other<'t>(lists: &Pair<Vec<&'t str>>, side: Side) -> Vec<&'t str> {
    let other: FxHashSet<&str> = lists[side.other()].iter().copied().collect();
    lists[side].iter().copied().filter(|text| !other.contains(text)).collect()
}

/// The attributes in `{ nounwind memory(read) "key"="value" }`.
fn attributes(group: &str) -> Vec<&str> {
    match Attribute::parse_group(group, 0) {
        Some(attributes) => attributes.iter().map(|attribute| &group[attribute.span.range()]).collect(),
        None => vec![group],
    }
}

/// Cuts two long values such as `"target-features"="+a,+b,+c"` down to the features that differ.
fn without_common_features(attributes: Pair<&str>) -> Pair<String> {
    let split = attributes.map(|attribute| attribute.strip_suffix('"')?.split_once("\"=\"")).both();
    let Some(split) = split.filter(|_| attributes.left.len().max(attributes.right.len()) > WIDTH) else {
        return attributes.map(str::to_owned);
    };
    let features = split.map(|(_, value)| value.split(',').collect::<Vec<_>>());
    let own = Pair::from_fn(|side| not_in_other(&features, side));
    if own.agrees() || own.left.len() == features.left.len() {
        return attributes.map(str::to_owned);
    }
    Pair::from_fn(|side| format!("{}\"=\"{}\"", split[side].0, [&["..."], &own[side][..]].concat().join(",")))
}
