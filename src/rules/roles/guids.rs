//! The `!guid` by which link-time optimization knows a symbol since LLVM 23.

use md5::{Digest, Md5};
use rustc_hash::FxHashSet;

use crate::ir::{ItemId, Module};
use crate::syntax::{Span, unescape, unquote};

/// The attachments that say nothing but the symbol's name and the path of its source, by the spans of their nodes.
pub fn derived(module: &Module) -> FxHashSet<Span> {
    let mut found = FxHashSet::default();
    for (symbol, item) in module.items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol()) {
        for (_, node) in module.attachments(item.line).filter(|&(kind, _)| kind == "!guid") {
            let content = node.target.item().map_or("", |node| module.str(module.definition(node)));
            if depends_on_path(module, symbol) || content == format!("!{{i64 {}}}", hash_of_name(module, symbol)) {
                found.insert(node.span);
            }
        }
    }
    found
}

/// ThinLTO exports an internal symbol under a name with this suffix, and its old identifier.
fn depends_on_path(module: &Module, symbol: ItemId) -> bool {
    matches!(module.linkage(symbol), "internal" | "private") || module.name(symbol).contains(".llvm.")
}

fn hash_of_name(module: &Module, symbol: ItemId) -> i64 {
    let name = unescape(unquote(module.name(symbol)).trim_start_matches("\\01"));
    Md5::digest(name).first_chunk().map_or(0, |&low| i64::from_le_bytes(low))
}
