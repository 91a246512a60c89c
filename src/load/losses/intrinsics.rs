//! LLVM replaces the attributes on an intrinsic's declaration with those that it knows the intrinsic to have.

use std::collections::BTreeSet;

use super::pointees::Opaque;
use super::{Finder, Found, shape};
use crate::hash::hash;
use crate::ir::{ItemId, LossKind};
use crate::load::survey::Extent;
use crate::load::words::as_ascii;
use crate::syntax::{Attribute, Definition, LineKind, debug_info};

pub(super) fn find<'f>(finder: &Finder<'f>) -> Vec<Found<'f>> {
    let survey = finder.survey;
    let is_intrinsic = |declaration: &&Extent| {
        let name = declaration.name.map(|name| as_ascii(survey.name(name))).unwrap_or_default();
        name.starts_with("@llvm.") && !debug_info::is_intrinsic(&name)
    };
    let loss = |owner: &'f Extent| {
        let mut attributes = written(finder, owner);
        // Tests tend to write none, and mean LLVM's own.
        if attributes.is_empty() {
            attributes = printed(finder, finder.item(owner)?);
        }
        Some(Found::new(LossKind::IntrinsicAttributes, owner, owner.text.start, 0, hash(attributes)))
    };
    survey.extents_of(LineKind::Declare).filter(is_intrinsic).filter_map(loss).collect()
}

fn written(finder: &Finder, declaration: &Extent) -> BTreeSet<String> {
    let survey = finder.survey;
    let groups = survey.mentions_in(declaration).iter().filter_map(|mention| survey.definition(mention.name));
    let groups = groups.filter(|extent| extent.kind == LineKind::AttributeGroup);
    attributes_in([declaration].into_iter().chain(groups).map(|extent| as_ascii(survey.text_of(extent))))
}

fn printed(finder: &Finder, declaration: ItemId) -> BTreeSet<String> {
    let module = finder.module;
    let items = [declaration].into_iter().chain(module.items_in(module.items[declaration].line));
    attributes_in(items.map(|item| module.str(module.items[item].line.span).to_owned()))
}

/// The attributes in a declaration and its groups, each with what it is on. A line that has no view counts whole.
fn attributes_in(lines: impl Iterator<Item = String>) -> BTreeSet<String> {
    let (mut all, mut unread) = (BTreeSet::new(), Vec::new());
    let mut add = |place: &str, attributes: &[Attribute]| {
        for attribute in attributes.iter().filter(|attribute| !attribute.is_group()) {
            match (attribute.name, attribute.argument) {
                // These are no attributes, or say nothing that `willreturn` and the intrinsic itself do not.
                ("local_unnamed_addr" | "unnamed_addr" | "mustprogress" | "immarg", _) => {}
                // LLVM 22 gave this to most arithmetic, so it only tells which release wrote the text.
                ("nocreateundeforpoison", _) => {}
                ("nocapture", _) => _ = all.insert(format!("{place} captures none")),
                (name, argument) => _ = all.insert(format!("{place} {name} {argument}")),
            }
        }
    };
    for line in lines {
        let words = Opaque::of(&line).words;
        match Definition::parse(&words.join(" "), 0) {
            Some(Definition::Function(header)) => {
                add("result", &header.result_attributes);
                add("function", &header.attributes);
                // From the end, as a lifetime marker has lost its first parameter.
                for (index, parameter) in header.parameters.iter().rev().enumerate() {
                    add(&index.to_string(), &parameter.attributes);
                }
            }
            Some(Definition::AttributeGroup { attributes, .. }) => add("function", &attributes),
            Some(_) => {}
            None => unread.push(shape(words).to_string()),
        }
    }
    all.extend(unread);
    all
}
