//! Spells out what differs behind a `!3`.

use std::hash::Hash;

use super::row::RowExplainer;
use crate::demangle::demangle;
use crate::diff::NodeChange;
use crate::diff::excerpt::{WIDTH, around_difference, start_of};
use crate::engine::check::Class;
use crate::ir::{ItemId, ItemKind, Module, Ref};
use crate::lists::{Few, common_subsequence};
use crate::pair::{Pair, Side};
use crate::rules::{Identity, OPERAND, Term};
use crate::syntax::{Definition, Metadata, MetadataKind, Token, tokens};

/// How many levels of nodes a note follows, in search of a difference or to show one.
const MOST_LEVELS: usize = 16;

/// One comma-separated element of a node, as the rules leave it.
#[derive(Clone, Copy, PartialEq)]
struct Element<'a> {
    text: &'a str,
    operands: &'a [Ref],
}

#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Key((&'a str, Few<Class>)),
    Label(Option<String>),
}

/// What one level of two nodes tells.
enum Step {
    /// They differ only in these two nodes that they refer to.
    Into(Pair<ItemId>),
    Found(NodeChange),
    ShowWhole,
}

impl<'a> RowExplainer<'a> {
    /// How some nodes differ from the ones that stand in their place; `None` if they do not. `kind` is that of the
    /// attachment, if they are one.
    pub(super) fn node_change(&self, kind: &str, nodes: Pair<Vec<ItemId>>) -> Option<NodeChange> {
        let classes = Pair::from_fn(|side| {
            nodes[side].iter().map(|&node| self.equality.class(side, Ref::Item(node))).collect::<Vec<_>>()
        });
        if classes.agrees() {
            return None;
        }
        if kind == "!tbaa" {
            let describe = |side: Side| match nodes[side][..] {
                [tag] => access(self.modules[side].module, tag),
                _ => Some(String::new()),
            };
            if let Some(accesses) = Pair::from_fn(describe).both().filter(|accesses| !accesses.agrees()) {
                return Some(NodeChange::Whole(accesses));
            }
        }
        Some(self.lookups.node_changes.get_or_compute(nodes, |nodes| match (&nodes.left[..], &nodes.right[..]) {
            (&[left], &[right]) => self.first_difference(Pair::new(left, right)),
            _ => NodeChange::Whole(Pair::from_fn(|side| {
                listed(nodes[side].iter().map(|&node| self.expanded(side, node, WIDTH, 0)))
            })),
        }))
    }

    fn first_difference(&self, mut nodes: Pair<ItemId>) -> NodeChange {
        for _ in 0..MOST_LEVELS {
            match self.step(nodes) {
                Step::Into(inner) => nodes = inner,
                Step::Found(change) => return change,
                Step::ShowWhole => break,
            }
        }
        let shown = Pair::from_fn(|side| self.expanded(side, nodes[side], WIDTH, 0));
        if shown.agrees() { NodeChange::Identity(shown.left) } else { NodeChange::Whole(shown) }
    }

    fn step(&self, nodes: Pair<ItemId>) -> Step {
        let is_content = |side: Side| {
            self.modules[side].identities[nodes[side]] == Identity::Content && !self.items.is_paired(side, nodes[side])
        };
        let heads = Pair::from_fn(|side| self.head(side, nodes[side]).filter(|_| is_content(side)));
        let Some(heads) = heads.both() else { return Step::ShowWhole };
        let mut differing = self.differing_elements(heads, |side, element| self.likeness(side, element));
        if differing.left.is_empty() && differing.right.is_empty() {
            differing = self.differing_elements(heads, |side, element| self.key(side, element));
        }
        if differing.left.is_empty() && differing.right.is_empty() {
            return Step::ShowWhole;
        }
        let keys = Pair::from_fn(|side| {
            let mut keys: Vec<_> = differing[side].iter().map(|element| self.key(side, element)).collect();
            keys.sort();
            keys
        });
        let lone_nodes = differing.as_ref().map(|elements| match elements[..] {
            [only] => only.node(),
            _ => None,
        });
        if let Some(inner) = lone_nodes.both().filter(|_| !keys.agrees()) {
            return Step::Into(inner);
        }

        // A list of alias scopes reads best as what it gained and lost, however short it is.
        let is_entity = |side: Side, element: &Element| {
            element.node().is_some_and(|node| self.modules[side].identities[node] == Identity::Entity)
        };
        let are_entities =
            Side::BOTH.iter().all(|&side| differing[side].iter().all(|element| is_entity(side, element)));
        let whole = Pair::from_fn(|side| self.expanded(side, nodes[side], WIDTH, 0));
        if !are_entities && !whole.agrees() && whole.left.len().max(whole.right.len()) < WIDTH + WIDTH / 2 {
            return Step::ShowWhole;
        }
        let shown =
            Pair::from_fn(|side| listed(differing[side].iter().map(|&element| self.spelled(side, element, WIDTH, 1))));
        if keys.agrees() {
            return Step::Found(NodeChange::Moved(shown.right));
        }
        let firsts = differing.as_ref().map(|elements| elements.first()).both();
        match firsts.filter(|_| shown.agrees()) {
            None => Step::Found(NodeChange::Elements(shown)),
            // What differs lies deeper, or beyond the place at which the elements were cut.
            Some(firsts) => match firsts.map(|element| element.operands.first()?.item()).both() {
                Some(inner) => Step::Into(inner),
                None if firsts.left.text == firsts.right.text => Step::ShowWhole,
                None => Step::Found(NodeChange::Elements(around_difference(firsts.map(|first| first.text), WIDTH))),
            },
        }
    }

    fn head(&self, side: Side, item: ItemId) -> Option<Term<'a>> {
        Some(self.modules[side].form(item)?.head())
    }

    fn key(&self, side: Side, element: &Element<'a>) -> (&'a str, Few<Class>) {
        (element.text, element.operands.iter().map(|&operand| self.equality.class(side, operand)).collect())
    }

    /// Distinct nodes that only this list uses have no partners once the list has changed. They are told apart by
    /// their labels, so that one more alias scope is not all of them replaced.
    fn likeness(&self, side: Side, element: &Element<'a>) -> Likeness<'a> {
        let normal = self.modules[side];
        match element.node() {
            Some(node)
                if normal.identities[node] == Identity::Entity
                    && !self.items.is_paired(side, node)
                    && normal.kind(node) == ItemKind::Node =>
            {
                Likeness::Label(scope(normal.module, node))
            }
            _ => Likeness::Key(self.key(side, element)),
        }
    }

    fn differing_elements<K: Eq + Hash>(
        &self,
        heads: Pair<Term<'a>>,
        key: impl Fn(Side, &Element<'a>) -> K,
    ) -> Pair<Vec<Element<'a>>> {
        let all = heads.map(elements);
        let keys = Pair::from_fn(|side| all[side].iter().map(|element| key(side, element)).collect::<Vec<_>>());
        let common = common_subsequence(keys.as_ref().map(Vec::as_slice));
        Pair::from_fn(|side| {
            let is_own = |position: &usize| common.binary_search_by_key(position, |pair| pair[side]).is_err();
            let mut own: Vec<Element> =
                (0..all[side].len()).filter(is_own).map(|position| all[side][position]).collect();
            own.dedup();
            own
        })
    }

    /// A node with the nodes in it written out, as far as `room` lasts.
    fn expanded(&self, side: Side, item: ItemId, room: usize, level: usize) -> String {
        let normal = self.modules[side];
        let name = normal.module.str(normal.module.items[item].name);
        let Some(head) = self.head(side, item).filter(|_| normal.kind(item) == ItemKind::Node) else {
            return name.to_owned();
        };
        if room == 0 || level > MOST_LEVELS {
            return "...".to_owned();
        }
        if normal.identities[item] == Identity::Entity {
            return scope(normal.module, item).unwrap_or_else(|| format!("distinct {name}"));
        }
        // A node that starts with a name and goes on with nodes, as a type does, is known by that name.
        match tokens(head.text, 0).nth(2) {
            Some(first) if level > 0 && first.text.starts_with("!\"") && !head.operands.is_empty() => {
                format!("!{{{}, ...}}", start_of(first.text, WIDTH))
            }
            _ => self.spelled(side, Element { text: head.text, operands: head.operands }, room, level + 1),
        }
    }

    fn spelled(&self, side: Side, element: Element, room: usize, level: usize) -> String {
        let (mut text, mut operands) = (String::new(), element.operands.iter());
        for piece in start_of(element.text, 2 * WIDTH).split(OPERAND) {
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

impl Element<'_> {
    /// The node that it is, or that it has as a field's value.
    fn node(&self) -> Option<ItemId> {
        self.operands.first()?.item().filter(|_| self.text.ends_with(OPERAND))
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

fn listed(texts: impl ExactSizeIterator<Item = String>) -> String {
    const MOST_LISTED: usize = 4;
    let count = texts.len();
    let shown = texts.take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    if count > MOST_LISTED { format!("{shown} and {} more", count - MOST_LISTED) } else { shown }
}

/// The view of a node that has at most `most_operands` references. Larger ones are not worth parsing.
fn small_node(module: &Module, node: ItemId, most_operands: usize) -> Option<Metadata<'_>> {
    let line = module.items[node].line;
    if module.slots(line).len() > most_operands {
        return None;
    }
    match module.view_of(node)? {
        Definition::Metadata { node, .. } => Some(node),
        _ => None,
    }
}

/// An alias scope by its label, as in `scope "f: argument 0"`.
fn scope(module: &Module, node: ItemId) -> Option<String> {
    let node = small_node(module, node, 2)?;
    let ([name, domain] | [_, domain, name]) = node.elements() else { return None };
    let label = name.string().filter(|_| matches!(domain.kind, MetadataKind::Reference))?;
    // The inliner writes the callee's name, and then which argument it is.
    let (callee, argument) = label.split_at(label.rfind(": ").unwrap_or(label.len()));
    let callee = demangle(callee).unwrap_or_else(|| callee.to_owned());
    Some(format!("scope \"{}{}\"", start_of(&callee, WIDTH), start_of(argument, WIDTH)))
}

/// What a `!tbaa` tag says, as in `"int" at offset 8 of "Point"`.
fn access(module: &Module, tag: ItemId) -> Option<String> {
    let view = small_node(module, tag, 2)?;
    let [_, _, offset] = view.elements() else { return None };
    let [base, accessed] = module.items_in(module.items[tag].line).collect::<Vec<_>>()[..] else { return None };
    let name = |node: ItemId| {
        let first = module.tokens(module.definition(node)).nth(2)?;
        first.text.strip_prefix('!').filter(|name| name.starts_with('"') && name.len() <= 2 * WIDTH)
    };
    match offset.integer()? {
        0 if base == accessed => Some(name(accessed)?.to_owned()),
        offset => Some(format!("{} at offset {offset} of {}", name(accessed)?, name(base)?)),
    }
}
