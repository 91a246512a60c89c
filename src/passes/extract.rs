//! Cuts functions out of a module, with just what they need to parse.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dump::{Dump, SymbolKind, printed_name};
use super::numbering::is_group_or_node;
use crate::syntax::{Attributes, Definition, Header, LineKind, Variable, classify, tokens};

/// The definitions of a module, by the names that refer to them.
pub struct Definitions<'d> {
    module: &'d Dump,
    by_name: FxHashMap<&'d str, Defined<'d>>,
}

#[derive(Clone, Copy)]
struct Defined<'d> {
    /// With its sigil.
    name: &'d str,
    text: &'d str,
    /// `None` for a type, a comdat, an attribute group or metadata.
    symbol: Option<SymbolKind>,
}

impl<'d> Definitions<'d> {
    pub fn of(module: &'d Dump) -> Self {
        let others = module.text.lines().filter(|line| !line.starts_with(' ')).filter_map(|text| {
            let (kind, name) = classify(text, 0);
            let is_wanted =
                matches!(kind, LineKind::Type | LineKind::Comdat | LineKind::AttributeGroup | LineKind::Node);
            is_wanted.then(|| Defined { name: &text[name.range()], text, symbol: None })
        });
        let symbols = module.symbols().filter_map(|symbol| {
            let name = tokens(symbol.text, 0).find(|token| token.text.starts_with('@'))?.text;
            Some(Defined { name, text: symbol.text, symbol: Some(symbol.kind) })
        });
        Definitions { module, by_name: others.chain(symbols).map(|defined| (defined.name, defined)).collect() }
    }

    /// A module with `function` in it, whose text does not change when only the rest of the module does. So other
    /// symbols keep only their names, and attribute groups and nodes are numbered anew.
    pub fn for_comparison(&self, function: &'d str) -> String {
        let own_name = printed_name(function);
        let parts = self.reach(vec![function.into()], |Defined { name, text, symbol }| match symbol {
            _ if name.strip_prefix('@') == Some(own_name) => None,
            Some(SymbolKind::Global) => Some(match variable(text) {
                // It has no name of its own, so its content is part of the function.
                Some(variable) if variable.has_modifier("private") => text.into(),
                Some(variable) => format!("{name} = external addrspace({}) global i8", address_space(&variable)).into(),
                None => text.into(),
            }),
            // With opaque pointers any declaration will do, except for an intrinsic.
            Some(_) if !name.starts_with("@llvm.") => Some(format!("declare void {name}()").into()),
            _ => Some(text.into()),
        });
        renumbered(&in_parsable_order(parts))
    }

    /// A module on which a pass does to the `kept` functions what it does in the whole. Other functions are declared.
    pub fn for_optimizing(&self, kept: &[&str]) -> String {
        let is_setting = |line: &&str| {
            let (kind, name) = classify(line, 0);
            matches!(&line[name.range()], "!llvm.module.flags" | "!llvm.dbg.cu")
                || (kind == LineKind::Setting && line.starts_with("target"))
        };
        let mut roots: Vec<Cow<str>> = self.module.text.lines().filter(is_setting).map(Cow::from).collect();
        let functions = self.module.functions().filter(|function| kept.contains(&function.name));
        let kept: Vec<&str> = functions.map(|function| function.text).collect();
        roots.extend(kept.iter().copied().map(Cow::from));
        in_parsable_order(self.reach(roots, |Defined { text, symbol, .. }| match symbol {
            Some(SymbolKind::Definition) if kept.contains(&text) => None,
            Some(SymbolKind::Definition) => Some(declaration(text).map_or(text.into(), Cow::from)),
            _ => Some(text.into()),
        }))
    }

    /// `parts`, and all that they refer to in the end. `write` gives the text that is to stand for a definition.
    fn reach(
        &self,
        mut parts: Vec<Cow<'d, str>>,
        write: impl Fn(Defined<'d>) -> Option<Cow<'d, str>>,
    ) -> Vec<Cow<'d, str>> {
        let (mut seen, mut done) = (FxHashSet::default(), 0);
        while let Some(part) = parts.get(done).cloned() {
            for token in tokens(&part, 0) {
                // A bare `comdat` means the one that has the symbol's name.
                let comdat = (token.text == "comdat").then(|| format!("${}", printed_name(&part)));
                let defined = self.by_name.get(comdat.as_deref().unwrap_or(token.text));
                if let Some(&defined) = defined.filter(|defined| seen.insert(defined.name)) {
                    parts.extend(write(defined));
                }
            }
            done += 1;
        }
        parts
    }
}

fn variable(text: &str) -> Option<Variable<'_>> {
    match Definition::parse(text, 0)? {
        Definition::Variable(variable) => Some(variable),
        _ => None,
    }
}

fn address_space<'t>(variable: &Variable<'t>) -> &'t str {
    variable.modifiers.iter().find(|modifier| modifier.name == "addrspace").map_or("0", |space| space.argument)
}

/// The header of a function, less what only a definition may have.
fn declaration(function: &str) -> Option<String> {
    const LINKAGES: [&str; 7] =
        ["private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"];
    let line = function.lines().find(|line| classify(line, 0).0 == LineKind::Define)?;
    let Definition::Function(header) = Definition::parse(line, 0)? else { return None };
    let Header { modifiers, attributes, attachments, .. } = &header;
    let spans = |attributes: &Attributes, names: &[&str]| -> Vec<_> {
        attributes.iter().filter(|attribute| names.contains(&attribute.name)).map(|attribute| attribute.span).collect()
    };
    let mut dropped = [spans(modifiers, &LINKAGES), spans(attributes, &["comdat", "personality"])].concat();
    dropped.extend(attachments.iter().map(|attachment| attachment.kind.span.through(attachment.node.span)));
    let mut text = line.strip_suffix('{')?.to_owned();
    for span in dropped.into_iter().rev() {
        text.replace_range(span.range(), "");
    }
    Some(text.replacen("define", "declare", 1))
}

/// Settings come first. A type must precede its use, or it has no size; `%0` and `@0` must precede `%1` and `@1`.
fn in_parsable_order(mut parts: Vec<Cow<str>>) -> String {
    parts.sort_by_cached_key(|part| {
        let line = part.lines().find(|line| !line.starts_with(';')).unwrap_or_default();
        let (kind, name) = classify(line, 0);
        let room = match kind {
            LineKind::Setting => 0,
            LineKind::Type | LineKind::Comdat => 1,
            LineKind::Variable | LineKind::Alias | LineKind::Declare | LineKind::Define => 2,
            _ => 3,
        };
        (room, line[name.range()].strip_prefix(['%', '@']).and_then(|name| name.parse::<u64>().ok()))
    });
    parts.iter().flat_map(|part| [part.trim_end(), "\n"]).collect()
}

/// Numbers attribute groups and nodes in the order of their first mention.
fn renumbered(text: &str) -> String {
    let (mut numbers, mut result, mut copied) = (FxHashMap::default(), String::new(), 0);
    for token in tokens(text, 0).filter(|token| is_group_or_node(token.text)) {
        let next = numbers.len();
        let through_sigil = &text[copied..=token.span.start as usize];
        result.extend([through_sigil, &numbers.entry(token.text).or_insert(next).to_string()]);
        copied = token.span.end as usize;
    }
    result + &text[copied..]
}
