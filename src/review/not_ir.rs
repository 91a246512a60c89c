//! Compares what was asked about but is no IR: objects of machine code, and texts.

use crate::diff::{Detail, Diff, Section};
use crate::engine::DifferenceEngine;
use crate::load::machine_code::{self, Part, Purpose};
use crate::pair::Pair;
use crate::rules::{Rule, Rules};
use crate::text_diff::not_ir;

/// Two files, of which a missing one is empty. With a selection, they count only if one defines a chosen symbol.
pub fn compare_bytes(engine: &DifferenceEngine, contents: Pair<&[u8]>) -> Diff {
    let selection = &engine.selection;
    let defined = if selection.is_empty() { Pair::default() } else { contents.map(machine_code::definitions) };
    let symbols = defined.left.iter().chain(&defined.right).map(|symbol| (symbol.name.as_str(), symbol.is_function));
    let unmatched = selection.unmatched_among(&symbols.collect::<Vec<_>>());
    let is_wanted = selection.is_empty() || unmatched.len() < selection.wanted().count();
    let section = match contents.map(as_text).both() {
        _ if contents.agrees() || !is_wanted => None,
        Some(texts) => compare_text("text", texts, engine.detail),
        None => compare_objects(contents, engine.rules, engine.detail),
    };
    Diff { sections: Vec::from_iter(section), unmatched, ..Diff::default() }
}

/// `what` is what the report calls them.
pub fn compare_text(what: &str, contents: Pair<&[u8]>, detail: Detail) -> Option<Section> {
    let keys = contents.map(|content| content.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let readable =
        |line: &&[u8]| String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line)).replace('\t', "    ");
    let lines = keys.as_ref().map(|lines| lines.iter().map(readable).collect());
    not_ir(what, lines, keys.as_ref().map(Vec::as_slice), detail)
}

fn as_text(content: &[u8]) -> Option<&[u8]> {
    (!content.contains(&0) && str::from_utf8(content).is_ok()).then_some(content)
}

fn compare_objects(contents: Pair<&[u8]>, rules: Rules, detail: Detail) -> Option<Section> {
    // If no part tells the two apart, the difference is in something that irdiff does not know.
    let mut parts = match contents.map(machine_code::parts).both() {
        Some(parts) if !parts.agrees() => parts,
        _ => contents.map(|content| vec![Part::whole(content)]),
    };
    let is_compared = |part: &Part| match part.purpose {
        Purpose::Program => true,
        Purpose::DebugInfo => !rules.ignores(Rule::DebugInfo),
        Purpose::Provenance => !rules.ignores(Rule::Provenance),
    };
    parts.left.retain(is_compared);
    parts.right.retain(is_compared);
    let line = |Part { title, checksum: [a, b, c, d, ..], .. }: &Part| {
        format!("{title}, checksum {:08x}", u32::from_be_bytes([*a, *b, *c, *d]))
    };
    let lines = parts.as_ref().map(|parts| parts.iter().map(line).collect());
    not_ir("machine code", lines, parts.as_ref().map(Vec::as_slice), detail)
}
