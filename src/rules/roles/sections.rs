//! The sections that a variable is put in by name. The order of variables counts within one.

use super::metadata::attributes_in;
use crate::ir::{ItemId, ItemKind, Module};
use crate::syntax::{Definition, unquote};

/// The one that it names, or else all that `#pragma clang section` may choose for it.
pub fn sections_of(module: &Module, variable: ItemId) -> Vec<String> {
    if module.items[variable].kind != ItemKind::Variable || module.is_declaration(variable) {
        return Vec::new();
    }
    let line = module.items[variable].line;
    if module.str(line.span).contains(", section \"")
        && let Some(Definition::Variable(view)) = module.view_of(variable)
        && let Some(section) = view.attributes.iter().find(|attribute| attribute.name == "section")
    {
        return vec![canonical(section.argument)];
    }
    let group = module.items_in(line).last().filter(|&last| module.items[last].kind == ItemKind::AttributeGroup);
    let mut attributes = group.map_or_else(Vec::new, |group| attributes_in(module, group));
    attributes.retain(|attribute| attribute.name.ends_with("-section\""));
    let mut sections: Vec<String> = attributes.iter().map(|attribute| canonical(attribute.argument)).collect();
    sections.sort();
    sections.dedup();
    sections
}

/// Mach-O names a section as `segment, section`, with any spaces, and may add its type and attributes.
fn canonical(quoted: &str) -> String {
    let name = unquote(quoted).replace("\\09", " ");
    name.split(',').take(2).map(str::trim).collect::<Vec<_>>().join(",")
}
