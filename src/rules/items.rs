//! What the rules make of the items outside function bodies: their identities and their forms.

use super::form::{FormId, Forms};
use super::metadata::{self, Roles};
use super::noise::LineKind;
use super::writer::Writer;
use super::{Identity, NormalModule, Rule, Rules};
use crate::ir::{ItemId, ItemKind, Module, Span, Token};

pub fn identity(module: &Module, item: ItemId, rules: Rules, roles: &Roles) -> Identity {
    let refers_to_itself = || module.items_in(module.items[item].line).next() == Some(item);
    let is_debug_info =
        || rules.ignores(Rule::DebugInfo) && metadata::is_debug_node(module, item) && !roles.bpf_types.contains(&item);
    match module.items[item].kind {
        ItemKind::Setting => match module.name(item) {
            "source_filename" if rules.ignores(Rule::Provenance) => Identity::Ignored,
            "target triple" | "target datalayout" if rules.ignores(Rule::Target) => Identity::Ignored,
            _ => Identity::Content,
        },
        ItemKind::AttributeGroup => Identity::Content,
        ItemKind::NamedMetadata if metadata::ignores_named(rules, module.name(item)) => Identity::Ignored,
        ItemKind::Node if is_debug_info() => Identity::Ignored,
        // A loop's node is distinct only to keep it from merging with others. An access group is not.
        ItemKind::Node if roles.loops.contains(&item) || (roles.loop_parts.contains(&item) && refers_to_itself()) => {
            Identity::Content
        }
        ItemKind::Node if !metadata::is_distinct(module, item) && !roles.scopes.contains(&item) => Identity::Content,
        _ => Identity::Entity,
    }
}

impl NormalModule<'_> {
    /// Writes an item's form, unless the rules leave nothing of it.
    pub(super) fn write_item(&self, item: ItemId, forms: &mut Forms) -> Option<FormId> {
        let (module, kind) = (self.module, self.kind(item));
        let (line, definition) = (module.items[item].line, module.definition(item));
        let mut sifted = self.sift(line, LineKind::Item(kind));
        match kind {
            ItemKind::Function => {
                let arguments = module.slots(line).iter().filter(|slot| slot.target.local().is_some());
                sifted.noise.extend(arguments.map(|argument| argument.span).chain([module.items[item].name]));
            }
            ItemKind::AttributeGroup if !self.rules.ignores_all(Rule::Attributes) => {
                let is_ignored = |span: &Span| self.rules.ignores_attribute(module.str(*span).trim_start());
                sifted.noise = attributes_in_group(module, definition).into_iter().filter(is_ignored).collect();
                let dropped: u32 = sifted.noise.iter().map(|span| span.end - span.start).sum();
                if definition.end - definition.start - dropped <= "{ }".len() as u32 {
                    return None;
                }
            }
            _ => {}
        }
        let writer = Writer::new(module, forms, line, sifted);
        match kind {
            ItemKind::Function => Some(writer.plain(line.span)),
            ItemKind::Node | ItemKind::NamedMetadata => self.write_metadata(item, writer),
            _ => Some(writer.plain(definition)),
        }
    }

    fn write_metadata(&self, item: ItemId, mut writer: Writer) -> Option<FormId> {
        let (module, roles) = (self.module, &self.roles);
        let drops_debug_info = self.rules.ignores(Rule::DebugInfo);
        let is_flags = self.kind(item) == ItemKind::NamedMetadata && module.name(item) == "llvm.module.flags";
        let drops_label = roles.scopes.contains(&item) && self.rules.ignores(Rule::GeneratedNames);
        let is_loop_part = roles.loop_parts.contains(&item) && self.identities[item] == Identity::Content;
        if metadata::is_debug_node(module, item) || !(is_flags || drops_label || is_loop_part) {
            return Some(writer.plain(module.definition(item)));
        }

        let mut elements = metadata::elements(module, item);
        let slots = module.slots(writer.line);
        elements.retain(|element| {
            let slot = slots.binary_search_by_key(element, |slot| slot.span).ok();
            match slot.and_then(|index| slots[index].target.item()) {
                Some(node) if is_flags => !(drops_debug_info && metadata::is_debug_module_flag(module, node)),
                Some(node) if is_loop_part => !(drops_debug_info && metadata::is_debug_node(module, node)),
                Some(_) => true,
                None => !(drops_label && module.str(*element).starts_with("!\"")),
            }
        });
        let is_itself = |element: Span| module.str(element) == module.str(module.items[item].name);
        if elements.iter().all(|&element| is_itself(element))
            && drops_debug_info
            && (is_flags || roles.loops.contains(&item))
        {
            return None;
        }
        writer.forms.push_text(if self.identities[item] == Identity::Entity && !is_flags {
            "distinct !{"
        } else {
            "!{"
        });
        for (index, &element) in elements.iter().enumerate() {
            writer.forms.push_text(if index == 0 { "" } else { ", " });
            if is_loop_part && is_itself(element) { writer.forms.push_text("self") } else { writer.copy(element) }
        }
        writer.forms.push_text("}");
        Some(writer.plain(Span::default()))
    }
}

/// The attributes of a group, each with the space before it.
fn attributes_in_group(module: &Module, group: Span) -> Vec<Span> {
    let inside: Vec<Token> = module.tokens(group).filter(|token| token.depth > 0).collect();
    let attributes = inside.chunk_by(|one, next| one.span.end == next.span.start || next.depth > 1);
    attributes.map(|tokens| Span { start: tokens[0].span.start - 1, end: tokens[tokens.len() - 1].span.end }).collect()
}
