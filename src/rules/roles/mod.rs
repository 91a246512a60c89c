//! The items that are special because of where they are used.

mod bpf;
mod guids;
mod locations;
pub mod metadata;
mod reporters;
mod rust_location;
mod sections;

use rustc_hash::{FxHashMap, FxHashSet};

use super::choice::Rules;
use super::table::Rule;
use crate::ir::{ItemId, ItemKind, Module};
use crate::syntax::{Opcode, Span};
pub use bpf::{has_bpf_types, places_in_source};
pub use locations::Locations;
pub use metadata::{declares_alias_scope, tbaa_type_name};
pub use reporters::is_reporter;
pub use rust_location::RustLocation;
pub use sections::sections_of;

type Items = FxHashSet<ItemId>;

pub struct Roles {
    /// The nodes that `!llvm.loop` attachments name, and nothing else does.
    pub loops: Items,
    /// The tuples within any `!llvm.loop`.
    pub loop_parts: Items,
    /// Those of them that are `distinct` only to keep LLVM from merging them. An access group is not one.
    pub anonymous_loop_parts: Items,
    /// The alias scopes and their domains, unless something else names them too.
    pub scopes: Items,
    /// The type descriptors of `!tbaa`, with their names.
    pub access_types: FxHashMap<ItemId, Span>,
    /// The nodes that are compared although `debug-info` is on.
    pub bpf_types: Items,
    /// The functions that neither touch memory nor trap.
    pub pure_intrinsics: Items,
    /// The blocks whose address is taken, each by where its name starts in the text.
    pub addressed_blocks: FxHashSet<u32>,
    /// Where a `!guid` follows from the name of its symbol and the path of its source, if `provenance` is on.
    pub derived_guids: FxHashSet<Span>,
    pub locations: Locations,
}

impl Roles {
    pub fn of(module: &Module, rules: Rules) -> Roles {
        let NodeUses { loops, scope_lists, access_tags, others } = NodeUses::of(module, rules);
        let others = tuples_within(module, &(&others - &scope_lists));
        let loop_parts = tuples_within(module, &loops);
        let is_anonymous_loop_part =
            |node: &ItemId| (loops.contains(node) || metadata::names_itself(module, *node)) && !others.contains(node);
        let is_scope = |node: &ItemId| !scope_lists.contains(node) && !others.contains(node);
        let with_name = |node: ItemId| Some((node, metadata::leading_string(module, node)?));
        let spares_bpf_types = rules.ignores(Rule::DebugInfo) && !rules.ignores(Rule::Metadata);
        Roles {
            anonymous_loop_parts: loop_parts.iter().copied().filter(is_anonymous_loop_part).collect(),
            loops: &loops - &others,
            loop_parts,
            scopes: tuples_within(module, &scope_lists).into_iter().filter(is_scope).collect(),
            access_types: tuples_within(module, &access_tags).into_iter().filter_map(with_name).collect(),
            bpf_types: if spares_bpf_types { bpf::types(module) } else { Items::default() },
            pure_intrinsics: module.items_of(ItemKind::Function).filter(|&it| is_pure_intrinsic(module, it)).collect(),
            addressed_blocks: module
                .items_of(ItemKind::BlockAddress)
                .filter_map(|it| addressed_block(module, it))
                .collect(),
            derived_guids: if rules.ignores(Rule::Provenance) { guids::derived(module) } else { FxHashSet::default() },
            locations: if rules.ignores(Rule::SourceLocations) { Locations::of(module) } else { Locations::default() },
        }
    }
}

/// The nodes that code and symbols name, by what they name them as.
#[derive(Default)]
struct NodeUses {
    loops: Items,
    scope_lists: Items,
    access_tags: Items,
    /// Other attachments, and the operands of calls.
    others: Items,
}

impl NodeUses {
    fn of(module: &Module, rules: Rules) -> NodeUses {
        let mut uses = NodeUses::default();
        let is_node = |item: &ItemId| module.items[*item].kind == ItemKind::Node;
        for body in module.items.iter().filter_map(|item| item.body.as_ref()) {
            for instruction in body.locals.iter().filter(|local| local.opcode != Opcode::DebugRecord) {
                let mut first_attachment = instruction.line.span.end;
                for (kind, slot) in module.attachments(instruction.line) {
                    first_attachment = first_attachment.min(slot.span.start);
                    let nodes = match kind {
                        _ if rules.ignores_attachment(kind) => continue,
                        "!llvm.loop" => &mut uses.loops,
                        "!alias.scope" | "!noalias" => &mut uses.scope_lists,
                        "!tbaa" | "!tbaa.struct" => &mut uses.access_tags,
                        _ => &mut uses.others,
                    };
                    nodes.extend(slot.target.item());
                }
                if instruction.opcode == Opcode::Call {
                    let slots = module.slots(instruction.line).iter().filter(|slot| slot.span.start < first_attachment);
                    for operand in slots.filter_map(|slot| slot.target.item()).filter(is_node) {
                        if declares_alias_scope(module, instruction) {
                            uses.scope_lists.insert(operand);
                        } else {
                            uses.others.insert(operand);
                        }
                    }
                }
            }
            let shared_operands = body.shared.iter().flatten().filter(|used| used.attachment.is_empty());
            uses.others.extend(shared_operands.map(|used| used.item).filter(is_node));
        }
        for item in module.items.iter().filter(|item| item.kind.is_symbol()) {
            uses.others.extend(module.items_in(item.line).filter(is_node));
        }
        uses
    }
}

fn tuples_within(module: &Module, roots: &Items) -> Items {
    let (mut found, mut pending) = (Items::default(), Vec::from_iter(roots.iter().copied()));
    while let Some(node) = pending.pop() {
        if module.items[node].kind == ItemKind::Node && !metadata::is_debug_node(module, node) && found.insert(node) {
            pending.extend(module.items_in(module.items[node].line));
        }
    }
    found
}

fn addressed_block(module: &Module, address: ItemId) -> Option<u32> {
    let [function, block] = module.slots(module.items[address].line) else { return None };
    let body = module.items[function.target.item()?].body.as_ref()?;
    Some(body.locals.get(block.target.local()?)?.name.start)
}

fn is_pure_intrinsic(module: &Module, function: ItemId) -> bool {
    if !module.name(function).starts_with("llvm.") {
        return false;
    }
    module.items_in(module.items[function].line).any(|group| {
        let attributes = metadata::attributes_in(module, group);
        let has = |wanted: &str| attributes.iter().any(|attribute| module.str(attribute.span) == wanted);
        has("speculatable") && has("memory(none)") && !has("convergent") && !has("strictfp")
    })
}
