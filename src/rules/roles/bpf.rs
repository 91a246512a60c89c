//! The debug info that is part of a BPF program. Its loader finds a kernel's fields by their names, makes maps from
//! their types, and fills in `struct_ops`, kernel symbols and configuration values by theirs.

use rustc_hash::FxHashSet;

use super::sections::sections_of;
use crate::ir::{ItemId, ItemKind, Line, Module};
use crate::syntax::{Definition, Span};

const RELOCATION: &str = "!llvm.preserve.access.index";

/// The nodes that describe relocated accesses and such variables, and the types within them.
pub fn types(module: &Module) -> FxHashSet<ItemId> {
    let has_relocations = memchr::memmem::find(module.text.as_bytes(), RELOCATION.as_bytes()).is_some();
    let mut pending = Vec::new();
    for (id, item) in module.items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol()) {
        let is_described = item.kind == ItemKind::Variable && is_read_by_loader(module, id);
        if is_described || has_relocations {
            let instructions = item.body.iter().flat_map(|body| &body.locals).map(|local| local.line);
            let attachments = instructions.chain([item.line]).flat_map(|line| module.attachments(line));
            let meant = attachments.filter(|&(kind, _)| kind == RELOCATION || (is_described && kind == "!dbg"));
            pending.extend(meant.filter_map(|(_, node)| node.target.item()));
        }
    }
    let mut found = FxHashSet::default();
    while let Some(node) = pending.pop() {
        if module.items[node].kind == ItemKind::Node && found.insert(node) {
            let line = module.items[node].line;
            let places = places_in_source(module, line);
            let slots = module.slots(line).iter().filter(|slot| !places.iter().any(|place| place.contains(slot.span)));
            pending.extend(slots.filter_map(|slot| slot.target.item()));
        }
    }
    found
}

pub fn has_bpf_types(module: &Module) -> bool {
    !types(module).is_empty()
}

fn is_read_by_loader(module: &Module, variable: ItemId) -> bool {
    if module.is_declaration(variable) {
        let line = module.str(module.items[variable].line.span);
        return line.contains(", section \".kconfig\"") || line.contains(", section \".ksyms\"");
    }
    // A question mark makes a `struct_ops` optional.
    let is_special =
        |section: &String| section == ".maps" || section.trim_start_matches('?').starts_with(".struct_ops");
    sections_of(module, variable).iter().any(is_special)
}

/// The fields of a debug node that only say where it was declared.
pub fn places_in_source(module: &Module, node: Line) -> Vec<Span> {
    let Some(Definition::Metadata { node, .. }) = Definition::parse(module.str(node.span), node.span.start) else {
        return Vec::new();
    };
    ["scope", "file", "line"].into_iter().filter_map(|name| Some(node.field(name)?.span)).collect()
}
