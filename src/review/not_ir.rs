//! Compares what was asked about but is no IR: objects of machine code, and texts.

use rustc_hash::FxHashSet;

use crate::diff::{Detail, Diff, Section};
use crate::engine::DifferenceEngine;
use crate::load::Source;
use crate::load::machine_code::{self, Defined, Part, Purpose};
use crate::pair::Pair;
use crate::rules::Rule;
use crate::rust_library::{self, Mir};
use crate::text_diff::not_ir;

/// Two files, of which a missing one is empty.
pub fn compare_bytes(engine: &DifferenceEngine, contents: Pair<&[u8]>) -> Diff {
    let defined = if engine.selection.is_empty() { Pair::default() } else { contents.map(machine_code::definitions) };
    if_chosen(engine, defined.as_ref().map(Vec::as_slice), || match contents.map(as_text).both() {
        _ if contents.agrees() => None,
        Some(texts) => compare_lines("text", texts, engine.detail),
        None => compare_objects(engine, contents, |_| true),
    })
}

/// The objects that two modules were taken from, if they hold other code too.
pub fn compare_uncovered(engine: &DifferenceEngine, sources: Pair<&Source>) -> Diff {
    let uncovered = sources.map(|source| source.uncovered.as_deref());
    let objects = uncovered.map(|it| it.map_or(&[][..], |it| &it.object));
    if_chosen(engine, uncovered.map(|it| it.map_or(&[][..], |it| &it.symbols)), || {
        compare_objects(engine, objects, |part| part.purpose != Purpose::Bitcode)
    })
}

/// `what` is what the report calls the two texts. They have no symbols to be chosen by.
pub fn compare_text(engine: &DifferenceEngine, what: &str, contents: Pair<&[u8]>) -> Diff {
    if_chosen(engine, Pair::default(), || compare_lines(what, contents, engine.detail))
}

/// Adds what differs in the generic functions and constants of two Rust libraries, which are chosen by their paths.
pub fn add_generic_code(engine: &DifferenceEngine, mir: Pair<&Mir>, diff: &mut Diff) {
    if mir.left.is_empty() && mir.right.is_empty() {
        return;
    }
    let paths: Vec<(&str, bool)> = mir.left.keys().chain(mir.right.keys()).map(|path| (path.as_str(), true)).collect();
    let choices = paths.iter().zip(engine.selection.wants_among(&paths));
    let wanted: FxHashSet<&str> = choices.filter_map(|(&(path, _), is_wanted)| is_wanted.then_some(path)).collect();
    for (path, texts) in rust_library::changes(mir).filter(|(path, _)| wanted.contains(path)) {
        let texts = texts.map(|text| text.unwrap_or_default().as_bytes());
        diff.sections.extend(compare_lines(&format!("rustc's MIR of {path}"), texts, engine.detail));
    }
    let unmatched = engine.selection.unmatched_among(&paths);
    diff.unmatched.retain(|wanted| unmatched.contains(wanted));
}

/// With a selection, two files count only if one has a chosen symbol among those that it `defines`.
fn if_chosen(engine: &DifferenceEngine, defines: Pair<&[Defined]>, compare: impl FnOnce() -> Option<Section>) -> Diff {
    let selection = &engine.selection;
    let symbols = defines.left.iter().chain(defines.right).map(|symbol| (symbol.name.as_str(), symbol.is_function));
    let unmatched = selection.unmatched_among(&symbols.collect::<Vec<_>>());
    let is_wanted = selection.is_empty() || unmatched.len() < selection.wanted().count();
    Diff { sections: Vec::from_iter(is_wanted.then(compare).flatten()), unmatched, ..Diff::default() }
}

fn compare_lines(what: &str, contents: Pair<&[u8]>, detail: Detail) -> Option<Section> {
    let keys = contents.map(|content| content.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let readable =
        |line: &&[u8]| String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line)).replace('\t', "    ");
    let lines = keys.as_ref().map(|lines| lines.iter().map(readable).collect());
    not_ir(what, lines, keys.as_ref().map(Vec::as_slice), detail)
}

fn as_text(content: &[u8]) -> Option<&[u8]> {
    (!content.contains(&0) && str::from_utf8(content).is_ok()).then_some(content)
}

fn compare_objects(engine: &DifferenceEngine, contents: Pair<&[u8]>, is_wanted: fn(&Part) -> bool) -> Option<Section> {
    if contents.agrees() {
        return None;
    }
    // If no part tells the two apart, the difference is in something that irdiff does not know.
    let mut parts = match contents.map(machine_code::parts).both() {
        Some(parts) if !parts.agrees() => parts,
        _ => contents.map(|content| Vec::from_iter((!content.is_empty()).then(|| Part::whole(content)))),
    };
    let is_compared = |part: &Part| match part.purpose {
        Purpose::Program | Purpose::Bitcode => is_wanted(part),
        Purpose::DebugInfo => !engine.rules.ignores(Rule::DebugInfo),
        Purpose::Provenance => !engine.rules.ignores(Rule::Provenance),
    };
    parts.left.retain(is_compared);
    parts.right.retain(is_compared);
    let line = |Part { title, checksum: [a, b, c, d, ..], .. }: &Part| {
        format!("{title}, checksum {:08x}", u32::from_be_bytes([*a, *b, *c, *d]))
    };
    let lines = parts.as_ref().map(|parts| parts.iter().map(line).collect());
    not_ir("machine code", lines, parts.as_ref().map(Vec::as_slice), engine.detail)
}
