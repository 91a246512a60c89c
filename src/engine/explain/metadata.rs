//! Spells out what differs behind a `!3`.

use super::row::RowExplainer;
use crate::diff::NodeChange;
use crate::diff::excerpt::{WIDTH, start_of};
use crate::engine::check::Class;
use crate::ir::{ItemId, ItemKind, Ref, Token, tokens};
use crate::lists::{Few, common_subsequence};
use crate::pair::{Pair, Side};
use crate::rules::{Identity, OPERAND, Term};

/// How many levels of nodes a note follows, in search of a difference or to show one.
const MOST_LEVELS: usize = 16;

/// One comma-separated element of a node.
#[derive(Clone, Copy, PartialEq)]
struct Element<'a> {
    text: &'a str,
    operands: &'a [Ref],
}

impl<'a> RowExplainer<'a> {
    /// How some nodes differ from the ones that stand in their place; `None` if they do not.
    pub(super) fn node_change(&self, nodes: Pair<Vec<ItemId>>) -> Option<NodeChange> {
        let classes = Pair::from_fn(|side| {
            nodes[side].iter().map(|&node| self.equality.class(side, Ref::Item(node))).collect::<Vec<_>>()
        });
        if classes.agrees() {
            return None;
        }
        let (&[left], &[right]) = (&nodes.left[..], &nodes.right[..]) else {
            let expanded = |side: Side| nodes[side].iter().map(move |&node| self.expanded(side, node, WIDTH, 0));
            return Some(NodeChange::Whole(Pair::from_fn(|side| self.listed(expanded(side)))));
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
                        _ => return Some(NodeChange::Elements(shown)),
                    }
                }
            }
        }
        let shown = Pair::from_fn(|side| self.expanded(side, nodes[side], WIDTH, 0));
        Some(if shown.agrees() { NodeChange::Identity(shown.left) } else { NodeChange::Whole(shown) })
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
        start_of(&text, 2 * WIDTH)
    }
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
