//! Spells out what differs behind `#0` and `!3`.

use super::row::RowExplainer;
use crate::engine::check::Class;
use crate::ir::{ItemId, ItemKind, Module, Ref, Token, tokens};
use crate::lists::{Few, common_subsequence, matches_in_order};
use crate::pair::{Pair, Side};
use crate::rules::{Identity, OPERAND, Term};

/// About how many characters of one thing a note shows.
const WIDTH: usize = 72;
/// How many levels of nodes a note follows, in search of a difference or to show one.
const MOST_LEVELS: usize = 16;

/// One comma-separated element of a node.
#[derive(Clone, Copy, PartialEq)]
struct Element<'a> {
    text: &'a str,
    operands: &'a [Ref],
}

impl<'a> RowExplainer<'a> {
    /// Each attribute that differs, with its old and its new spelling.
    pub(super) fn attribute_changes(&self, groups: Pair<Option<ItemId>>) -> Vec<Pair<String>> {
        let all = Pair::from_fn(|side| {
            groups[side].and_then(|group| self.head(side, group)).map_or_else(Vec::new, |head| attributes(head.text))
        });
        let mut own = Pair::from_fn(|side| {
            all[side].iter().copied().filter(|attribute| !all[side.other()].contains(attribute)).collect::<Vec<_>>()
        });
        let name = |attribute: &'a str| attribute.split(['(', '=']).next();
        let mut changes = Vec::new();
        for left in own.left {
            let right = own
                .right
                .iter()
                .position(|right| name(right) == name(left))
                .map_or("", |index| own.right.remove(index));
            changes.push(without_common_features(Pair::new(left, right)));
        }
        changes.extend(own.right.into_iter().map(|right| Pair::new(String::new(), right.to_owned())));
        changes.into_iter().map(|change| change.map(|text| text.replace(OPERAND, "%_"))).collect()
    }

    /// How some nodes differ from the ones that stand in their place; `None` if they do not.
    pub(super) fn node_change(&self, nodes: Pair<&[ItemId]>) -> Option<String> {
        let classes = Pair::from_fn(|side| {
            nodes[side].iter().map(|&node| self.equality.class(side, Ref::Item(node))).collect::<Vec<_>>()
        });
        if classes.agrees() {
            return None;
        }
        let (&[left], &[right]) = (nodes.left, nodes.right) else {
            return Some(
                Pair::from_fn(|side| self.listed(nodes[side].iter().map(|&node| self.expanded(side, node, WIDTH, 0))))
                    .arrow(),
            );
        };
        let mut nodes = Pair::new(left, right);
        for _ in 0..MOST_LEVELS {
            let is_content = |side: Side| {
                self.modules[side].identities[nodes[side]] == Identity::Content
                    && !self.items.is_paired(side, nodes[side])
            };
            let heads = Pair::from_fn(|side| self.head(side, nodes[side]).filter(|_| is_content(side)));
            let Some(heads) = heads.both() else { break };
            let mut differing = self.differing_elements(heads);
            Side::BOTH.into_iter().for_each(|side| differing[side].dedup());
            let inner = Pair::from_fn(|side| {
                let lone_node =
                    |element: &Element| element.operands.first()?.item().filter(|_| element.text.ends_with(OPERAND));
                differing[side]
                    .iter()
                    .map(lone_node)
                    .collect::<Option<Vec<_>>>()
                    .filter(|inner| inner.len() == 1)
                    .map(|inner| inner[0])
            });
            let whole = Pair::from_fn(|side| self.expanded(side, nodes[side], WIDTH, 0));
            match inner.both() {
                Some(inner) => nodes = inner,
                None if differing.left.is_empty() && differing.right.is_empty() => break,
                None if !whole.agrees() && whole.left.len().max(whole.right.len()) < WIDTH + WIDTH / 2 => break,
                None => {
                    let spelled =
                        |side: Side| differing[side].iter().map(move |&element| self.spelled(side, element, WIDTH, 1));
                    let shown = Pair::from_fn(|side| self.listed(spelled(side)));
                    match differing.as_ref().map(|elements| elements.first()?.operands.first()?.item()).both() {
                        Some(inner) if shown.agrees() => nodes = inner,
                        _ => return Some(format!("among its parts, {}", shown.arrow())),
                    }
                }
            }
        }
        let shown = Pair::from_fn(|side| self.expanded(side, nodes[side], WIDTH, 0));
        Some(if shown.agrees() { format!("{} is another node on each side", shown.left) } else { shown.arrow() })
    }

    fn head(&self, side: Side, item: ItemId) -> Option<Term<'a>> {
        Some(self.modules[side].form(item)?.head())
    }

    fn differing_elements(&self, heads: Pair<Term<'a>>) -> Pair<Vec<Element<'a>>> {
        let all = heads.map(elements);
        let keys: Pair<Vec<(&str, Few<Class>)>> = Pair::from_fn(|side| {
            let key = |element: &Element<'a>| {
                (element.text, element.operands.iter().map(|&operand| self.equality.class(side, operand)).collect())
            };
            all[side].iter().map(key).collect()
        });
        let common = common_subsequence(keys.as_ref().map(Vec::as_slice));
        Pair::from_fn(|side| {
            let is_own =
                |&(position, _): &(usize, &Element)| common.binary_search_by_key(&position, |pair| pair[side]).is_err();
            all[side].iter().enumerate().filter(is_own).map(|(_, &element)| element).collect()
        })
    }

    fn listed(&self, texts: impl ExactSizeIterator<Item = String>) -> String {
        const MOST_LISTED: usize = 4;
        let more = texts.len().checked_sub(MOST_LISTED).filter(|&more| more > 0).map(|more| format!("and {more} more"));
        texts.take(MOST_LISTED).chain(more).collect::<Vec<_>>().join(", ")
    }

    /// A node with the nodes in it written out, as far as `room` lasts.
    fn expanded(&self, side: Side, item: ItemId, room: usize, level: usize) -> String {
        let normal = self.modules[side];
        let name = normal.module.str(normal.module.items[item].name);
        match self.head(side, item).filter(|_| normal.kind(item) == ItemKind::Node) {
            None => name.to_owned(),
            Some(_) if room == 0 || level > MOST_LEVELS => "...".to_owned(),
            Some(_) if normal.identities[item] == Identity::Entity => format!("distinct {name}"),
            // A node that starts with a name and goes on with nodes, as a type does, is known by that name.
            Some(head) if level > 0 && head.text.starts_with("!{!\"") && !head.operands.is_empty() => {
                format!("!{{{}, ...}}", elements(head).first().map_or("", |name| name.text))
            }
            Some(head) => self.spelled(side, Element { text: head.text, operands: head.operands }, room, level + 1),
        }
    }

    fn spelled(&self, side: Side, element: Element, room: usize, level: usize) -> String {
        let (mut text, mut operands) = (String::new(), element.operands.iter());
        for piece in element.text.split(OPERAND) {
            if text.len() > 2 * WIDTH {
                break;
            }
            text.push_str(piece);
            if let Some(item) = operands.next().and_then(|operand| operand.item()) {
                text.push_str(&self.expanded(side, item, room.saturating_sub(text.len()), level));
            }
        }
        cut(&text, 2 * WIDTH)
    }
}

/// What a variable or a type is, without its linkage and such.
pub fn initializer(module: &Module, item: ItemId) -> String {
    let definition = module.str(module.definition(item));
    let after_keyword = ["constant ", "global "]
        .into_iter()
        .filter_map(|keyword| definition.split_once(keyword))
        .min_by_key(|(before, _)| before.len());
    let value = after_keyword.map_or(definition, |(_, value)| value);
    shortened(value.rsplit_once(", align ").map_or(value, |(value, _)| value))
}

pub fn shortened(text: &str) -> String {
    cut(text, WIDTH)
}

fn cut(text: &str, width: usize) -> String {
    text.char_indices().nth(width).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

fn elements(head: Term<'_>) -> Vec<Element<'_>> {
    let inside: Vec<Token> = tokens(head.text, 0).filter(|token| token.depth > 0).collect();
    let mut operands = head.operands;
    let element = |tokens: &[Token]| {
        let text = &head.text[tokens.first()?.span.through(tokens.last()?.span).range()];
        Some(Element { text, operands: operands.split_off(..text.matches(OPERAND).count())? })
    };
    inside.split(|token| token.depth == 1 && token.text == ",").filter_map(element).collect()
}

/// The attributes in `{ nounwind memory(read) "key"="value" }`.
fn attributes(group: &str) -> Vec<&str> {
    let inside: Vec<Token> = tokens(group, 0).filter(|token| token.depth > 0).collect();
    let belongs_together = |one: &Token, next: &Token| one.span.end == next.span.start || next.depth > 1;
    inside
        .chunk_by(belongs_together)
        .map(|tokens| &group[tokens[0].span.through(tokens[tokens.len() - 1].span).range()])
        .collect()
}

/// Cuts two values such as `"target-features"="+a,+b,+c"` down to the features that differ.
fn without_common_features(attributes: Pair<&str>) -> Pair<String> {
    let split = attributes.map(|attribute| attribute.strip_suffix('"')?.split_once("\"=\"")).both();
    let Some(split) = split.filter(|_| attributes.left.len().max(attributes.right.len()) > WIDTH) else {
        return attributes.map(str::to_owned);
    };
    let features = split.map(|(_, value)| value.split(',').collect::<Vec<_>>());
    let common = matches_in_order(features.as_ref().map(Vec::as_slice), |_, feature| feature);
    let own = features.map(|all| {
        all.into_iter().filter(|feature| !common.iter().any(|pair| pair.left == *feature)).collect::<Vec<_>>()
    });
    if own.agrees() || common.is_empty() {
        return attributes.map(str::to_owned);
    }
    Pair::from_fn(|side| format!("{}\"=\"{}\"", split[side].0, [&["..."], &own[side][..]].concat().join(",")))
}
