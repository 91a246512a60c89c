//! The metadata of an access or a call.

use super::claims::Claims;
use super::reader::Reader;
use super::step::Labels;
use crate::hash::hash;
use crate::ir::ItemId;
use crate::prove::interpreter::memory::aliasing::{Tag, TagId};
use crate::prove::interpreter::words::Words;
use crate::syntax::{Definition, Instruction, Metadata, MetadataKind, Type};

/// No front end nests types deeper than this.
const LONGEST_PATH: usize = 32;

/// Metadata that says nothing of a value. Some of it is about aliasing, and the rest only guides the optimizer.
static NOT_ABOUT_VALUES: Words = Words::new(
    "!alias.scope !alloc_token !annotation !callee_type !callsite !fpmath !heapallocsite !inline_history \
    !invariant.group !invariant.load !llvm.access.group !llvm.loop !llvm.mem.parallel_loop_access !memprof !mmra \
    !noalias !nontemporal !nosanitize !pcsections !prof !srcloc !tbaa !tbaa.struct !unpredictable",
);

/// What its metadata says of its result. `None` if it has a kind that is not modelled.
pub fn claims<'m>(reader: &Reader<'_, 'm>, instruction: &Instruction<'m>, ty: &Type) -> Option<Claims> {
    let mut claims = Claims::about(reader.subject.layout, ty);
    for attachment in instruction.attachments.iter().filter(|it| !NOT_ABOUT_VALUES.contains(it.kind.text)) {
        let (node, _) = reader.subject.node(reader.line, &attachment.node)?;
        claims.add(&attachment.kind.text[1..], node.elements().iter().filter_map(Metadata::integer).collect())?;
    }
    Some(claims)
}

pub fn labels<'m>(reader: &mut Reader<'_, 'm>, instruction: &Instruction<'m>) -> Option<Labels> {
    let (mut labels, mut tag, mut is_invariant) = (Labels::default(), Tag::default(), false);
    for attachment in &instruction.attachments {
        let node = reader.item(attachment.node.span);
        match attachment.kind.text {
            "!tbaa" => tag = type_tag(reader, node?)?,
            "!alias.scope" => labels.scopes = scopes(reader, node?),
            "!noalias" => labels.apart_from = scopes(reader, node?),
            // The turns of a parallel loop must not depend on each other, which holds if nothing is touched twice.
            "!invariant.load" | "!invariant.group" | "!llvm.access.group" | "!llvm.mem.parallel_loop_access" => {
                is_invariant = true;
            }
            _ => {}
        }
    }
    tag.is_invariant |= is_invariant;
    Some(Labels { tag: reader.tables.tags.intern(tag), ..labels })
}

pub fn scopes(reader: &Reader, list: ItemId) -> Vec<ItemId> {
    reader.subject.module.items_in(reader.subject.module.items[list].line).collect()
}

/// The offset, the size and the type of each field in a `!tbaa.struct`.
pub fn fields(reader: &mut Reader, list: ItemId) -> Option<Vec<(u64, u64, TagId)>> {
    let mut fields = Vec::new();
    for field in elements(reader, list)?.chunks_exact(3) {
        let number = |index: usize| u32::try_from(field[index].integer()?).ok().map(u64::from);
        let node = reader.at(list).item(field[2].span)?;
        let tag = type_tag(reader, node)?;
        fields.push((number(0)?, number(1)?, reader.tables.tags.intern(tag)));
    }
    Some(fields)
}

fn elements<'m>(reader: &Reader<'_, 'm>, node: ItemId) -> Option<Vec<Metadata<'m>>> {
    match reader.subject.module.view_of(node)? {
        Definition::Metadata { node: Metadata { kind: MetadataKind::Tuple(elements), .. }, .. } => Some(elements),
        _ => None,
    }
}

/// The name of a type, and each member with its offset. A scalar lists its parent in the same way.
fn members<'m>(reader: &mut Reader<'_, 'm>, ty: ItemId) -> Option<(&'m str, Vec<(ItemId, i128)>)> {
    let (node, reader) = (elements(reader, ty)?, reader.at(ty));
    let member = |it: &[Metadata]| Some((reader.item(it[0].span)?, it.get(1).and_then(Metadata::integer).unwrap_or(0)));
    Some((node.first()?.string()?, node[1..].chunks(2).map(member).collect::<Option<_>>()?))
}

/// `None` for a tag in any format but the one that clang emits by default.
fn type_tag(reader: &mut Reader, tag: ItemId) -> Option<Tag> {
    let fields = elements(reader, tag)?;
    let (mut ty, mut offset) = (reader.at(tag).item(fields.first()?.span)?, fields.get(2)?.integer()?);
    let is_invariant = fields.get(3).is_some_and(|flag| flag.integer() != Some(0));
    let mut path = Vec::new();
    while path.len() < LONGEST_PATH {
        path.push((type_class(reader, ty, 0)?, offset));
        let Some((member, start)) = members(reader, ty)?.1.into_iter().rfind(|&(_, start)| start <= offset) else {
            return Some(Tag { path, is_invariant });
        };
        (ty, offset) = (member, offset - start);
    }
    None
}

fn type_class(reader: &mut Reader, ty: ItemId, depth: usize) -> Option<u64> {
    if let Some(&class) = reader.tables.type_classes.get(&(reader.unit, ty)) {
        return Some(class);
    }
    let (name, members) = members(reader, ty).filter(|_| depth < LONGEST_PATH)?;
    let members = members.into_iter().map(|(member, offset)| Some((type_class(reader, member, depth + 1)?, offset)));
    let class = hash((name, members.collect::<Option<Vec<_>>>()?));
    reader.tables.type_classes.insert((reader.unit, ty), class);
    Some(class)
}
