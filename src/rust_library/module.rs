//! Takes functions from one module of rustc's into another, as text. The IR may be newer than any LLVM at hand.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{LineKind, classify, tokens, unquote};

pub struct Module<'m> {
    text: &'m str,
    /// In the order of the text.
    entities: Vec<Entity<'m>>,
    by_name: FxHashMap<&'m str, usize>,
}

/// A symbol, a type, a group of attributes or a node.
#[derive(Clone, Copy)]
struct Entity<'m> {
    kind: LineKind,
    /// With its sigil.
    name: &'m str,
    text: &'m str,
}

pub struct Function<'m> {
    /// With its sigil.
    pub symbol: &'m str,
    /// Whether other crates cannot link to it.
    pub is_hidden: bool,
    pub is_inline: bool,
}

impl<'m> Module<'m> {
    pub fn new(text: &'m str) -> Self {
        let (mut entities, mut rest) = (Vec::new(), text);
        while let Some(line) = rest.split_inclusive('\n').next() {
            let (kind, name) = classify(line, 0);
            let body = Some(rest).filter(|_| kind == LineKind::Define).and_then(|rest| rest.find("\n}\n"));
            let (text, after) = rest.split_at(body.map_or(line.len(), |end| end + "\n}\n".len()));
            if !matches!(kind, LineKind::Blank | LineKind::Setting | LineKind::NamedMetadata | LineKind::Unknown) {
                entities.push(Entity { kind, name: &line[name.range()], text });
            }
            rest = after;
        }
        let by_name = entities.iter().enumerate().map(|(index, entity)| (entity.name, index)).collect();
        Module { text, entities, by_name }
    }

    fn get(&self, name: &str) -> Option<Entity<'m>> {
        self.by_name.get(name).map(|&index| self.entities[index])
    }

    /// Those that it defines. A function that LLVM has merged with another is an alias of that.
    pub fn functions(&self) -> impl Iterator<Item = Function<'m>> {
        self.entities.iter().filter(|entity| !entity.is_local()).filter_map(|entity| {
            let definition = if entity.kind == LineKind::Alias { self.get(entity.header().last()?)? } else { *entity };
            let mut groups =
                definition.header().filter(|word| word.starts_with('#')).filter_map(|group| self.get(group));
            let is_inline =
                groups.any(|group| group.header().any(|word| matches!(word, "inlinehint" | "alwaysinline")));
            let function = Function { symbol: entity.name, is_hidden: entity.has("hidden"), is_inline };
            Some(function).filter(|_| definition.kind == LineKind::Define)
        })
    }

    /// Its text with those of `roots` that it does not export, and all else of `other` that they need.
    pub fn with(&self, other: &Module<'m>, roots: impl Iterator<Item = &'m str>) -> String {
        let roots: FxHashSet<&str> = roots.filter(|root| self.get(root).is_none_or(|own| own.is_local())).collect();
        let is_shared = |entity: Entity| match (self.get(entity.name), entity.kind) {
            (None, _) | (_, LineKind::Node | LineKind::AttributeGroup) => false,
            (Some(own), LineKind::Type) => own.text == entity.text,
            // Such a constant is named for its content.
            (Some(own), _) => !own.is_local() || own.name.starts_with("@alloc_"),
        };
        let (mut needed, mut waiting) = (roots.clone(), VecDeque::from_iter(roots.iter().copied()));
        while let Some(entity) = waiting.pop_front().and_then(|name| other.get(name)) {
            let used = entity.words().filter_map(|word| other.get(word)).filter(|&used| !is_shared(used));
            waiting.extend(used.map(|used| used.name).filter(|name| needed.insert(name)));
        }

        let number_of = |name: &str| name.strip_prefix(['!', '#'])?.parse::<usize>().ok();
        let offset = self.entities.iter().filter_map(|entity| number_of(entity.name)).max().map_or(0, |last| last + 1);
        let renamed = |name: &str| match number_of(name) {
            Some(number) => Some(format!("{}{}", &name[..1], number + offset)),
            // The rules take this suffix for noise.
            None if self.by_name.contains_key(name) || name[1..].starts_with(|first: char| first.is_ascii_digit()) => {
                Some(format!("{}\"{}.llvm.0\"", &name[..1], unquote(&name[1..])))
            }
            None => None,
        };
        // A type must precede its use.
        let (mut types, mut others) = (String::new(), String::new());
        for entity in other.entities.iter().filter(|entity| needed.contains(entity.name)) {
            let text =
                entity.rewritten(roots.contains(entity.name), |name| needed.get(name).and_then(|name| renamed(name)));
            if entity.kind == LineKind::Type { &mut types } else { &mut others }.push_str(&text);
        }
        [self.text, &types, &others].concat()
    }
}

impl<'m> Entity<'m> {
    fn header(&self) -> impl Iterator<Item = &'m str> + use<'m> {
        tokens(self.text.lines().next().unwrap_or_default(), 0).map(|token| token.text)
    }

    /// Whether it has this linkage or visibility.
    fn has(&self, word: &str) -> bool {
        self.header().take(4).any(|own| own == word)
    }

    fn is_local(&self) -> bool {
        self.has("internal") || self.has("private")
    }

    /// Comments are left out, since a quote in one would be taken for the start of a string.
    fn lines(&self) -> impl Iterator<Item = &'m str> + use<'m> {
        self.text.split_inclusive('\n').filter(|line| !line.starts_with(';'))
    }

    fn words(&self) -> impl Iterator<Item = &'m str> + use<'m> {
        self.lines().flat_map(|line| tokens(line, 0)).map(|token| token.text)
    }

    /// A root looks as it would if rustc exported it, and all else that was hidden is internal.
    fn rewritten(&self, is_root: bool, renamed: impl Fn(&str) -> Option<String>) -> String {
        let mut text = String::new();
        for line in self.lines() {
            let mut copied = 0;
            for token in tokens(line, 0) {
                if let Some(name) = renamed(token.text) {
                    text.extend([&line[copied..token.span.range().start], &name]);
                    copied = token.span.range().end;
                }
            }
            text.push_str(&line[copied..]);
        }
        let linkage = if is_root { " " } else { " internal " };
        let is_plain = text.starts_with("define hidden ") || self.header().nth(2) == Some("hidden");
        if is_plain && self.kind != LineKind::Declare { text.replacen(" hidden ", linkage, 1) } else { text }
    }
}
