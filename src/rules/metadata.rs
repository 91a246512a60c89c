//! What the rules know about metadata: which of it is debug info, and what role a node plays.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::operands::comma_separated;
use super::{Rule, Rules, bpf};
use crate::ir::{ItemId, ItemKind, Local, Module, Opcode, Span};

const DEBUG_MODULE_FLAGS: &[&str] = &[
    "!\"Dwarf Version\"",
    "!\"DWARF64\"",
    "!\"Debug Info Version\"",
    "!\"CodeView\"",
    "!\"CodeViewGHash\"",
    "!\"debug-info-assignment-tracking\"",
];

pub fn ignores_attachment(rules: Rules, kind: &str) -> bool {
    rules.ignores_attachment(kind)
}

pub fn ignores_named(rules: Rules, name: &str) -> bool {
    rules.ignores_named(Rule::Metadata, name)
        || match name {
            "llvm.dbg.cu" => rules.ignores(Rule::DebugInfo),
            "llvm.ident" => rules.ignores(Rule::Provenance),
            "llvm.module.flags" => rules.ignores(Rule::Target),
            _ => false,
        }
}

pub fn is_distinct(module: &Module, node: ItemId) -> bool {
    module.str(module.definition(node)).starts_with("distinct ")
}

pub fn is_debug_node(module: &Module, node: ItemId) -> bool {
    let definition = module.str(module.definition(node)).trim_start_matches("distinct ");
    definition.starts_with("!DI") || definition.starts_with("!GenericDINode")
}

pub fn is_debug_module_flag(module: &Module, flag: ItemId) -> bool {
    elements(module, flag).get(1).is_some_and(|&key| DEBUG_MODULE_FLAGS.contains(&module.str(key)))
}

pub fn declares_alias_scope(module: &Module, instruction: &Local) -> bool {
    instruction.opcode == Opcode::Call
        && module
            .callee(instruction.line)
            .is_some_and(|callee| module.str(callee.span) == "@llvm.experimental.noalias.scope.decl")
}

/// The elements of a tuple, as in `!{i32 0, !"text", !3}`. Other nodes have none.
pub fn elements(module: &Module, tuple: ItemId) -> SmallVec<[Span; 4]> {
    let mut tokens = module.tokens(module.definition(tuple)).skip_while(|token| token.text == "distinct");
    match (tokens.next(), tokens.next()) {
        (Some(bang), Some(brace)) if (bang.text, brace.text) == ("!", "{") => {
            comma_separated(tokens.take_while(|token| token.depth > 0), 1)
        }
        _ => SmallVec::new(),
    }
}

/// Splits the `!prof` of a switch into what precedes the cases' weights, and those weights.
pub fn branch_weights(module: &Module, node: ItemId, successors: usize) -> Option<(&str, Vec<&str>)> {
    let elements = elements(module, node);
    let labels = elements.iter().take_while(|&&element| module.str(element).starts_with("!\"")).count();
    let is_plain = module.slots(module.items[node].line).is_empty() && !is_distinct(module, node);
    let fits =
        is_plain && module.str(*elements.first()?) == "!\"branch_weights\"" && elements.len() == labels + successors;
    fits.then(|| {
        let cases = elements[labels + 1..].iter().map(|&weight| module.str(weight)).collect();
        (module.str(elements[0].through(elements[labels])), cases)
    })
}

/// The name by which a type descriptor of `!tbaa` pairs: the `!"int"` of `!{!"int", !7, i64 0}`.
pub fn tbaa_type_name(definition: &str) -> Option<&str> {
    let first = crate::ir::tokens(definition, 0).find(|token| token.depth == 1)?;
    Some(first.text).filter(|name| name.starts_with("!\""))
}

/// The nodes that are special because of where they are used.
#[derive(Default)]
pub struct Roles {
    /// What `!llvm.loop` attachments name.
    pub loops: FxHashSet<ItemId>,
    /// Those, and the tuples within them.
    pub loop_parts: FxHashSet<ItemId>,
    /// Alias scopes and their domains.
    pub scopes: FxHashSet<ItemId>,
    /// The type descriptors of `!tbaa`, with their names.
    pub access_types: FxHashMap<ItemId, Span>,
    /// The nodes that are compared although `debug-info` is on.
    pub bpf_types: FxHashSet<ItemId>,
}

impl Roles {
    pub fn of(module: &Module, rules: Rules) -> Roles {
        let (mut loops, mut scope_lists, mut access_tags) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for instruction in module.items.iter().filter_map(|item| item.body.as_ref()).flat_map(|body| &body.locals) {
            for (kind, slot) in
                module.attachments(instruction.line).filter(|(kind, _)| !ignores_attachment(rules, kind))
            {
                match kind {
                    "!llvm.loop" => loops.extend(slot.target.item()),
                    "!alias.scope" | "!noalias" => scope_lists.extend(slot.target.item()),
                    "!tbaa" | "!tbaa.struct" => access_tags.extend(slot.target.item()),
                    _ => {}
                }
            }
            if declares_alias_scope(module, instruction) {
                scope_lists.extend(
                    module.items_in(instruction.line).filter(|&item| module.items[item].kind == ItemKind::Node),
                );
            }
        }
        let name_of =
            |node| Some((node, *elements(module, node).first().filter(|&&name| module.str(name).starts_with("!\""))?));
        let spares_bpf_types = rules.ignores(Rule::DebugInfo) && !rules.ignores(Rule::Metadata);
        Roles {
            bpf_types: if spares_bpf_types { bpf::types(module) } else { FxHashSet::default() },
            loop_parts: tuples_within(module, &loops),
            loops,
            scopes: &tuples_within(module, &scope_lists) - &scope_lists,
            access_types: tuples_within(module, &access_tags).into_iter().filter_map(name_of).collect(),
        }
    }
}

fn tuples_within(module: &Module, roots: &FxHashSet<ItemId>) -> FxHashSet<ItemId> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(roots.iter().copied()));
    while let Some(node) = pending.pop() {
        if module.items[node].kind == ItemKind::Node && !is_debug_node(module, node) && found.insert(node) {
            pending.extend(module.items_in(module.items[node].line));
        }
    }
    found
}
