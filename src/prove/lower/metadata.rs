//! What each kind of metadata on an instruction is to a proof.

use std::sync::Arc;

use super::attributes::add_constraint;
use super::builder::Builder;
use super::module::{is_listed, spelling};
use crate::ir::{ItemId, Line};
use crate::prove::code::{Claims, Parameter, Scope, Tag};
use crate::prove::failure::{Outcome, Problem};
use crate::prove::subject::Subject;
use crate::syntax::{Attachment, Definition, Instruction, Metadata};

/// They have no bearing on behaviour. An access group has none without `llvm.loop.parallel_accesses`, which is refused.
const HINTS: &str = "!alloc_token !annotation !callee_type !callsite !inline_history !irr_loop !llvm.access.group \
    !llvm.loop !make.implicit !memprof !nontemporal !nosanitize !prof !unpredictable";

/// They say of a result what an attribute can.
const ON_RESULTS: &str = "!align !dereferenceable !dereferenceable_or_null !nonnull !noundef !range";

/// The target may have them only where the source does.
const OPAQUE: &str = "!callees !captures !fpmath !invariant.group !invariant.load !llvm.preserve.access.index !mmra \
    !noalias.addrspace !nofree !pcsections !tbaa !tbaa.struct";

/// All that is attached to an instruction.
#[derive(Default)]
pub struct Attached {
    pub result: Parameter,
    pub claims: Claims,
}

pub fn of<'m>(builder: &mut Builder<'_, 'm>, instruction: &Instruction<'m>) -> Outcome<Attached> {
    let (subject, line, mut all) = (builder.subject, builder.line, Attached::default());
    for attachment in &instruction.attachments {
        let kind = attachment.kind.text;
        let refusal = || Problem::refused(format_args!("the metadata `{kind}`"));
        match kind {
            _ if is_listed(HINTS, kind) => {}
            "!alias.scope" => all.claims.within = scopes(builder, &attachment.node).ok_or_else(refusal)?,
            "!noalias" => all.claims.apart_from = scopes(builder, &attachment.node).ok_or_else(refusal)?,
            "!tbaa" if let Some(tag) = builder.unit.tag(line, attachment) => all.claims.tag = Some(tag),
            _ if is_listed(ON_RESULTS, kind) => {
                let (node, _) = subject.node(line, &attachment.node).ok_or_else(refusal)?;
                let numbers: Option<Vec<i128>> = node.elements().iter().map(Metadata::integer).collect();
                numbers
                    .and_then(|numbers| add_constraint(&mut all.result, &kind[1..], &numbers))
                    .ok_or_else(refusal)?;
            }
            _ if is_listed(OPAQUE, kind) => {
                all.claims.others.push(attachment_spelling(&subject, line, attachment)?.into())
            }
            _ => return Err(refusal()),
        }
    }
    Ok(all)
}

pub fn attachment_spelling(subject: &Subject, line: Line, attachment: &Attachment) -> Outcome<String> {
    spelling(subject, line, attachment.kind.span.through(attachment.node.span))
}

/// Those in a list.
pub fn scopes<'m>(builder: &mut Builder<'_, 'm>, list: &Metadata<'m>) -> Option<Vec<Scope>> {
    let subject = builder.subject;
    let (list, line) = subject.node(builder.line, list)?;
    let scope = |reference: &Metadata<'m>| {
        let (node, its_line) = subject.node(line, reference)?;
        let domain = subject.item(its_line, node.elements().get(1)?.span)?;
        Some(builder.scope(subject.item(line, reference.span)?, domain))
    };
    list.elements().iter().map(scope).collect()
}

/// Whether the `!llvm.loop` of a branch says that the loop must progress. Its other properties are hints.
pub fn must_progress<'m>(subject: &Subject<'m>, line: Line, branch: &Instruction<'m>) -> Outcome<bool> {
    let attached = branch.attachments.iter().find(|attachment| attachment.kind.text == "!llvm.loop");
    let Some((node, line)) = attached.and_then(|attached| subject.node(line, &attached.node)) else { return Ok(false) };
    let properties = node.elements().iter().filter_map(|element| subject.node(line, element));
    let names: Vec<&str> = properties.filter_map(|(property, _)| property.elements().first()?.string()).collect();
    if names.contains(&"llvm.loop.parallel_accesses") {
        return Err(Problem::refused("`llvm.loop.parallel_accesses`"));
    }
    Ok(names.contains(&"llvm.loop.mustprogress"))
}

/// `None` for anything but a plain `!{base, access, offset}`.
pub fn tag(subject: &Subject, node: ItemId) -> Option<Arc<Tag>> {
    let Definition::Metadata { node: tag, .. } = subject.module.view_of(node)? else { return None };
    let (line, [base, access, offset]) = (subject.module.items[node].line, tag.elements()) else { return None };
    let path = descend(subject, subject.item(line, base.span)?, offset.integer()?.try_into().ok()?)?;
    let ancestors = descend(subject, subject.item(line, access.span)?, 0)?;
    Some(Arc::new(Tag { path, ancestors: ancestors.into_iter().map(|(class, _)| class).collect() }))
}

/// Follows the field at an offset from type to type. A scalar type has its parent as its one field.
fn descend(subject: &Subject, mut ty: ItemId, mut offset: u64) -> Option<Vec<(u64, u64)>> {
    /// Types do not nest deeper than this, unless they are in a cycle.
    const MOST_LEVELS: usize = 64;
    let mut path = Vec::new();
    while path.len() < MOST_LEVELS {
        path.push((subject.classes[ty], offset));
        let Definition::Metadata { node, .. } = subject.module.view_of(ty)? else { return None };
        let (name, fields) = node.elements().split_first()?;
        name.string()?;
        let start = |field: &[Metadata]| field.get(1).map_or(Some(0), |start| u64::try_from(start.integer()?).ok());
        let starts: Vec<u64> = fields.chunks(2).map(start).collect::<Option<_>>()?;
        let Some(index) = starts.iter().rposition(|&start| start <= offset) else {
            return fields.is_empty().then_some(path);
        };
        (ty, offset) = (subject.item(subject.module.items[ty].line, fields[2 * index].span)?, offset - starts[index]);
    }
    None
}
