//! What `!tbaa` promises, as LLVM's type-based alias analysis reads it.

use crate::ir::{ItemId, Line};
use crate::prove::subject::Subject;
use crate::syntax::{Definition, Metadata};

/// Types do not nest deeper than this, unless they are in a cycle.
const MOST_LEVELS: usize = 64;

/// An access tag. A type goes by its class.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tag {
    /// The types that hold the access, from the base type on, each with the offset of the access in it.
    path: Vec<(u64, u64)>,
    /// The type that is accessed, its parent, and so on up to the root.
    ancestors: Vec<u64>,
}

impl Tag {
    /// `None` for anything but a plain `!{base, access, offset}`.
    pub fn of(subject: &Subject, tag: &Metadata, line: Line) -> Option<Tag> {
        let [base, access, offset] = tag.elements() else { return None };
        let path = descend(subject, subject.item(line, base.span)?, offset.integer()?.try_into().ok()?)?;
        let ancestors = descend(subject, subject.item(line, access.span)?, 0)?;
        Some(Tag { path, ancestors: ancestors.into_iter().map(|(class, _)| class).collect() })
    }

    fn is_scalar(&self) -> bool {
        self.path[0].0 == self.ancestors[0]
    }

    pub fn may_alias(&self, other: &Tag) -> bool {
        // Types under different roots say nothing about each other.
        let Some(&common) = self.ancestors.iter().find(|ancestor| other.ancestors.contains(ancestor)) else {
            return true;
        };
        self.may_hold(other, common).or_else(|| other.may_hold(self, common)).unwrap_or(false)
    }

    /// Whether the two may alias, if this access passes through the base type of the other.
    fn may_hold(&self, inner: &Tag, common: u64) -> Option<bool> {
        if self.is_scalar() && self.ancestors[0] == common {
            return Some(true);
        }
        let (inner_base, inner_offset) = inner.path[0];
        let &(ty, offset) = self.path.iter().find(|&&(ty, _)| ty == inner_base)?;
        Some(offset == inner_offset || ty == self.ancestors[0] || inner.is_scalar())
    }

    /// Whether an access that keeps this promise also keeps the other.
    pub fn implies(&self, weaker: &Tag) -> bool {
        self == weaker || (weaker.is_scalar() && self.ancestors.ends_with(&weaker.ancestors))
    }
}

/// Follows the field at an offset from type to type. A scalar type has its parent as its one field.
fn descend(subject: &Subject, mut ty: ItemId, mut offset: u64) -> Option<Vec<(u64, u64)>> {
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
