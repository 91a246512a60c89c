//! What the rules make of the items outside function bodies: their identities and their forms.

use crate::ir::{Item, ItemId, ItemKind, Module};
use crate::rules::choice::Rules;
use crate::rules::form::{FormId, Forms};
use crate::rules::line::{LineOf, Sieve, Writer, addresses};
use crate::rules::roles::{Roles, metadata};
use crate::rules::table::Rule;
use crate::syntax::{Definition, Metadata, Span, debug_info};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// It pairs with one item on the other side. A change in it is shown once, not at its users.
    Entity,
    /// It is equal to any item with equal content.
    Content,
    Ignored,
}

pub fn identity(module: &Module, item: ItemId, rules: Rules, roles: &Roles) -> Identity {
    let is_debug_info =
        || rules.ignores(Rule::DebugInfo) && metadata::is_debug_node(module, item) && !roles.bpf_types.contains(&item);
    match module.items[item].kind {
        ItemKind::Setting => match module.name(item) {
            "source_filename" if rules.ignores(Rule::Provenance) => Identity::Ignored,
            "target triple" | "target datalayout" if rules.ignores(Rule::Target) => Identity::Ignored,
            _ => Identity::Content,
        },
        ItemKind::Variable if roles.locations.strings.contains(&item) => Identity::Ignored,
        ItemKind::Variable if roles.locations.constants.contains(&item) => Identity::Content,
        ItemKind::AttributeGroup => Identity::Content,
        ItemKind::NamedMetadata if ignores_named_metadata(rules, module.name(item)) => Identity::Ignored,
        ItemKind::Node if is_debug_info() => Identity::Ignored,
        ItemKind::Node if roles.anonymous_loop_parts.contains(&item) => Identity::Content,
        ItemKind::Node if !metadata::is_distinct(module, item) && !roles.scopes.contains(&item) => Identity::Content,
        _ => Identity::Entity,
    }
}

fn ignores_named_metadata(rules: Rules, name: &str) -> bool {
    rules.ignores_named(Rule::Metadata, name)
        || match name {
            "llvm.ident" => rules.ignores(Rule::Provenance),
            "llvm.module.flags" => rules.ignores(Rule::Target),
            _ => debug_info::is_named_metadata(name) && rules.ignores(Rule::DebugInfo),
        }
}

/// Writes an item's form, unless the rules leave nothing of it.
pub fn write(sieve: &Sieve, item: ItemId, identity: Identity, forms: &mut Forms) -> Option<FormId> {
    let (module, rules) = (sieve.module, sieve.rules);
    let Item { kind, name, line, .. } = module.items[item];
    let mut writer = Writer::new(sieve, forms, line, LineOf::Item(kind));
    match kind {
        ItemKind::Function => {
            writer.skip(name);
            for argument in module.slots(line).iter().filter(|slot| slot.target.local().is_some()) {
                writer.skip(argument.span);
            }
            return Some(writer.plain(line.span));
        }
        // A rule for all attributes leaves out whole groups, but not those that put a variable in a section.
        ItemKind::AttributeGroup if !rules.ignores_all(Rule::Attributes) => {
            let attributes = metadata::attributes_in(module, item);
            let ignored: Vec<_> =
                attributes.iter().filter(|attribute| rules.ignores_attribute(attribute.name)).collect();
            if !ignored.is_empty() && ignored.len() == attributes.len() {
                return None;
            }
            for attribute in ignored {
                writer.skip(Span { start: attribute.span.start - " ".len() as u32, ..attribute.span });
            }
        }
        ItemKind::Node | ItemKind::NamedMetadata => return write_metadata(sieve, item, identity, writer),
        _ => {}
    }
    Some(writer.plain(module.definition(item)))
}

/// Module flags and loop properties lose their debug info, and alias scopes their labels.
fn write_metadata(sieve: &Sieve, item: ItemId, identity: Identity, mut writer: Writer) -> Option<FormId> {
    let (module, roles) = (sieve.module, &sieve.roles);
    let drops_debug_info = sieve.rules.ignores(Rule::DebugInfo);
    let is_flags = module.items[item].kind == ItemKind::NamedMetadata && module.name(item) == "llvm.module.flags";
    let drops_label = roles.scopes.contains(&item) && sieve.rules.ignores(Rule::GeneratedNames);
    let is_loop_part = roles.loop_parts.contains(&item);
    let view = if is_flags || drops_label || is_loop_part { module.view_of(item) } else { None };
    let Some(Definition::Metadata { node, .. }) = view else { return Some(writer.plain(module.definition(item))) };

    let node_at = |element: &Metadata| module.target(module.items[item].line, element.span)?.item();
    let is_noise = |position: usize, element: &Metadata| match node_at(element) {
        Some(flag) if is_flags => drops_debug_info && metadata::is_debug_module_flag(module, flag),
        Some(node) => is_loop_part && drops_debug_info && metadata::is_debug_node(module, node),
        // A string in the first place is no label, but the scope's name across modules.
        None => drops_label && position > 0 && element.string().is_some(),
    };
    let kept: Vec<&Metadata> =
        node.elements().iter().enumerate().filter(|&(at, element)| !is_noise(at, element)).map(|(_, it)| it).collect();
    let is_itself = |element: &Metadata| node_at(element) == Some(item);
    if drops_debug_info && (is_flags || roles.loops.contains(&item)) && kept.iter().all(|element| is_itself(element)) {
        return None;
    }
    writer.forms.push_text(if identity == Identity::Entity && !is_flags { "distinct !{" } else { "!{" });
    for (index, element) in kept.into_iter().enumerate() {
        writer.forms.push_text(if index == 0 { "" } else { ", " });
        if identity == Identity::Content && is_itself(element) {
            writer.forms.push_text("self");
        } else {
            writer.copy(element.span);
        }
    }
    writer.forms.push_text("}");
    Some(writer.plain(Span::default()))
}

/// `None` if no rule forgives more of this item.
pub fn write_leniently(sieve: &Sieve, item: ItemId, forms: &mut Forms) -> Option<FormId> {
    let module = sieve.module;
    let Item { kind, line, .. } = module.items[item];
    let mut writer = Writer::new(sieve, forms, line, LineOf::Item(kind));
    if sieve.rules.ignores(Rule::Renames)
        && let Some(&name) = sieve.roles.access_types.get(&item)
    {
        writer.skip(name);
    } else if sieve.rules.ignores(Rule::Addresses)
        && addresses::may_occur_in(module.str(line.span))
        && let Definition::Variable(variable) = module.view_of(item)?
    {
        addresses::respell_value(&mut writer, sieve.layout.as_ref()?, &variable.value?.value);
    } else {
        return None;
    }
    Some(writer.plain(module.definition(item)))
}
