//! What the rules need to know of one node or attribute group.

use crate::ir::{ItemId, ItemKind, Local, Module};
use crate::syntax::{Attributes, Definition, Metadata, MetadataKind, Opcode, Span, debug_info, tokens};

pub fn is_distinct(module: &Module, node: ItemId) -> bool {
    module.str(module.definition(node)).starts_with("distinct ")
}

pub fn is_debug_node(module: &Module, node: ItemId) -> bool {
    debug_info::is_node(module.str(module.definition(node)).as_bytes())
}

pub fn is_debug_module_flag(module: &Module, flag: ItemId) -> bool {
    elements(module, flag).get(1).and_then(Metadata::string).is_some_and(debug_info::is_module_flag)
}

pub fn names_itself(module: &Module, node: ItemId) -> bool {
    module.items_in(module.items[node].line).next() == Some(node)
}

pub fn declares_alias_scope(module: &Module, instruction: &Local) -> bool {
    callee_name(module, instruction) == Some("@llvm.experimental.noalias.scope.decl")
}

/// With its sigil.
pub fn callee_name<'m>(module: &'m Module, instruction: &Local) -> Option<&'m str> {
    if instruction.opcode != Opcode::Call {
        return None;
    }
    Some(module.str(module.callee(instruction.line)?.span))
}

/// The elements of a tuple, as in `!{i32 0, !"text", !3}`. Other nodes have none.
pub fn elements(module: &Module, tuple: ItemId) -> Vec<Metadata<'_>> {
    match module.view_of(tuple) {
        Some(Definition::Metadata { node: Metadata { kind: MetadataKind::Tuple(elements), .. }, .. }) => elements,
        _ => Vec::new(),
    }
}

/// The attributes of a group. Other items have none.
pub fn attributes_in(module: &Module, group: ItemId) -> Attributes<'_> {
    if module.items[group].kind != ItemKind::AttributeGroup {
        return Vec::new();
    }
    match module.view_of(group) {
        Some(Definition::AttributeGroup { attributes, .. }) => attributes,
        _ => Vec::new(),
    }
}

/// The name by which a type descriptor of `!tbaa` pairs: the `!"int"` of `!{!"int", !7, i64 0}`.
pub fn tbaa_type_name(definition: &str) -> Option<&str> {
    let first = tokens(definition, 0).find(|token| token.depth == 1)?;
    Some(first.text).filter(|name| name.starts_with("!\""))
}

/// Where that name is in a node's line.
pub fn leading_string(module: &Module, node: ItemId) -> Option<Span> {
    let definition = module.definition(node);
    let name = tbaa_type_name(module.str(definition))?;
    let start = definition.start as usize + module.str(definition).find(name)?;
    Some(Span::new(start, start + name.len()))
}

/// A `!prof` node such as `!{!"branch_weights", i32 9, i32 1}`.
pub struct BranchWeights<'m> {
    /// The strings before the weights.
    pub heading: &'m str,
    pub weights: Vec<&'m str>,
}

impl<'m> BranchWeights<'m> {
    /// If the node has one weight for each successor, and nothing else.
    pub fn of(module: &'m Module, node: ItemId, successors: usize) -> Option<Self> {
        if !module.slots(module.items[node].line).is_empty() || is_distinct(module, node) {
            return None;
        }
        let elements = elements(module, node);
        let (strings, weights) = elements.split_at(elements.iter().take_while(|it| it.string().is_some()).count());
        if strings.first()?.string() != Some("branch_weights") || weights.len() != successors {
            return None;
        }
        let heading = module.str(strings[0].span.through(strings.last()?.span));
        Some(BranchWeights { heading, weights: weights.iter().map(|weight| weight.text).collect() })
    }
}
