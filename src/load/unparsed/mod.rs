//! Reads text that LLVM refuses: a fragment, a dump of one function, or the syntax of another version.
//!
//! The text is laid out as LLVM's printer would, and then read like the printer's output. Nothing is checked or put
//! into canonical form, so it can be compared only with another text that was read in this way.

mod numbering;
mod spacing;
mod statements;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::printed;
use super::words::{Word, as_ascii, words};
use crate::ir::{ItemKind, Module};
use crate::pair::Pair;
use crate::syntax::{LineKind, classify, tokens, unquote};
use statements::Statement;

pub struct Unparsed {
    pub module: Module,
    /// What the text uses but does not define, each with its sigil. Symbols, types and values among these are compared
    /// by their names. Attribute groups and nodes are all alike.
    pub undefined: Vec<String>,
}

/// Reads two texts without LLVM.
pub fn read_unparsed(texts: Pair<&[u8]>) -> Result<Pair<Unparsed>> {
    let laid_out = texts.map(LaidOut::new).transpose()?;
    Pair::from_fn(|side| laid_out[side].read_beside(&laid_out[side.other()])).transpose()
}

pub struct LaidOut {
    items: Vec<(ItemKind, String)>,
    defined: FxHashSet<String>,
    /// The symbols, groups and nodes that it lacks, and whether each is called.
    undefined: Vec<(String, bool)>,
}

impl LaidOut {
    pub fn new(text: &[u8]) -> Result<LaidOut> {
        let text = as_ascii(text);
        let words: Vec<Word> = words(&text).collect();
        let statements = statements::split(&words)?;
        let mut laid_out = LaidOut { items: Vec::new(), defined: FxHashSet::default(), undefined: Vec::new() };
        for statement in &statements {
            laid_out.add(statement)?;
        }
        let is_known = |(_, line): &(ItemKind, String)| {
            !matches!(classify(line, 0).0, LineKind::Unknown | LineKind::Label | LineKind::Instruction)
        };
        ensure!(laid_out.items.is_empty() || laid_out.items.iter().any(is_known), "it defines nothing");
        laid_out.find_undefined(&words);
        laid_out.define_commented_groups(&statements, &words);
        Ok(laid_out)
    }

    fn add(&mut self, Statement { words, body }: &Statement) -> Result<()> {
        let mut text = spacing::definition(words);
        let (kind, name) = classify(&text, 0);
        let is_outside_its_function = matches!(kind, LineKind::Label | LineKind::Instruction | LineKind::DebugRecord);
        ensure!(!is_outside_its_function, "`{text}` is outside any function");
        if kind == LineKind::Summary {
            return Ok(());
        }
        let kind = printed::item_kind(kind);
        if !matches!(kind, ItemKind::Setting) {
            let name = &text[name.range()];
            ensure!(!unquote(&name[1..]).is_empty(), "`{text}` has no name");
            ensure!(self.defined.insert(name.to_owned()), "`{name}` is defined twice");
        }
        if let Some(body) = body {
            let name = &text[name.range()];
            ensure!(!numbering::is_implicit(words, body), "{name} has numbered values, and others with no name");
            text += &spacing::body(body);
        }
        self.items.push((kind, text));
        Ok(())
    }

    fn find_undefined(&mut self, words: &[Word]) {
        let mut seen = FxHashSet::default();
        for (at, word) in words.iter().enumerate() {
            let is_reference = matches!(word.text.as_bytes(), [b'@', ..] | [b'!' | b'#', b'0'..=b'9', ..]);
            if is_reference && !self.defined.contains(word.text) && seen.insert(word.text) {
                let is_called = words.get(at + 1).is_some_and(|next| next.text == "(");
                self.undefined.push((word.text.to_owned(), is_called));
            }
        }
    }

    /// The dump of a function has no attribute groups, but a comment above the header spells out most of its own.
    fn define_commented_groups(&mut self, statements: &[Statement], words: &[Word]) {
        let is_group = |word: &&Word| matches!(word.text.as_bytes(), [b'#', b'0'..=b'9', ..]);
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        for group in words.iter().filter(is_group) {
            *uses.entry(group.text).or_default() += 1;
        }
        let mut unused = (0..).map(|number| format!("#{number}")).filter(|group| !uses.contains_key(group.as_str()));

        let headers = statements.iter().filter(|statement| matches!(statement.words[0].text, "define" | "declare"));
        let functions = self.items.iter_mut().filter(|(kind, _)| *kind == ItemKind::Function);
        let mut definitions = Vec::new();
        for (header, (_, text)) in headers.zip(functions) {
            let comment = header.words[0].gap.lines().find_map(|line| line.strip_prefix("; Function Attrs: "));
            let group = header.words.iter().rfind(is_group).filter(|group| !self.defined.contains(group.text));
            let (Some(attributes), Some(group)) = (comment, group) else { continue };
            // The other users of the number stay undefined, as they may be on the other side.
            let mut name = group.text.to_owned();
            if uses[group.text] > 1 {
                name = unused.next().unwrap_or_default();
                *text = with_word_replaced(text, group.text, &name);
            }
            definitions.push((name, attributes));
        }
        for (name, attributes) in definitions {
            self.items.push((ItemKind::AttributeGroup, format!("attributes {name} = {{ {attributes} }}")));
            self.defined.insert(name);
        }
    }

    /// Both sides get a declaration for a symbol that either lacks, so that none is reported as added.
    pub fn read_beside(&self, other: &LaidOut) -> Result<Unparsed> {
        let others_symbols = other.undefined.iter().filter(|(name, _)| name.starts_with('@'));
        let is_called_there: FxHashMap<&str, bool> =
            others_symbols.clone().map(|(name, is_called)| (name.as_str(), *is_called)).collect();
        let mut seen = FxHashSet::default();
        let stand_ins: Vec<(ItemKind, String)> = (self.undefined.iter().chain(others_symbols))
            .filter(|(name, _)| !self.defined.contains(name) && seen.insert(name))
            .map(|(name, is_called)| stand_in(name, *is_called || is_called_there.get(name.as_str()) == Some(&true)))
            .collect();

        let mut items: Vec<&(ItemKind, String)> = self.items.iter().chain(&stand_ins).collect();
        items.sort_by_key(|(kind, _)| kind);
        let text = items.into_iter().flat_map(|(_, text)| [text, "\n"]).collect();
        let (module, undefined_locals) = printed::read_incomplete(text)?;
        let undefined = self.undefined.iter().map(|(name, _)| name.clone()).chain(undefined_locals).collect();
        Ok(Unparsed { module: Module { is_unparsed: true, ..module }, undefined })
    }
}

fn with_word_replaced(text: &str, old: &str, new: &str) -> String {
    let mut text = text.to_owned();
    let found = tokens(&text, 0).find(|token| token.text == old).map(|token| token.span);
    if let Some(span) = found {
        text.replace_range(span.range(), new);
    }
    text
}

fn stand_in(name: &str, is_called: bool) -> (ItemKind, String) {
    match name.as_bytes()[0] {
        b'@' if is_called => (ItemKind::Function, format!("declare void {name}(...)")),
        b'@' => (ItemKind::Variable, format!("{name} = external global i8")),
        b'#' => (ItemKind::AttributeGroup, format!("attributes {name} = {{ undefined }}")),
        _ => (ItemKind::Node, format!("{name} = !{{!\"undefined\"}}")),
    }
}
