//! Finds accesses that overlap although `!tbaa`, `noalias` or their scopes say that they do not.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::machine::{Frame, Machine};
use super::run::Stop::Inconclusive;
use super::run::{Aliasing, Flow};
use super::value::{Object, Pointer};
use crate::ir::ItemId;
use crate::pair::Side;
use crate::prove::subject::Subject;
use crate::syntax::{Definition, Instruction, Metadata, MetadataKind};

/// No front end nests types deeper than this.
const LONGEST_PATH: usize = 32;

/// What the metadata of an access says.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Labels {
    pub path: Option<Rc<TypePath>>,
    /// That of `!alias.scope`, and of `!noalias`.
    scopes: Vec<ItemId>,
    apart_from: Vec<ItemId>,
    is_invariant: bool,
}

/// A `!tbaa` tag: each type from its base to the root, with the offset of the access in it.
#[derive(PartialEq)]
pub(super) struct TypePath {
    steps: Vec<(ItemId, i128)>,
    is_immutable: bool,
}

#[derive(Default)]
pub(super) struct History<'m> {
    /// Oldest first, without repeats.
    accesses: FxHashMap<Object, Vec<Access<'m>>>,
    /// The pointer and the size of the latest read of memory that a callee could change.
    pub last_read: Option<(Pointer, u64)>,
}

#[derive(PartialEq)]
struct Access<'m> {
    text: &'m str,
    range: Range<i64>,
    is_write: bool,
    based_on: u64,
    /// The `noalias` parameters of the calls in progress.
    exclusive: u64,
    labels: Labels,
}

impl<'m> Machine<'_, '_, 'm> {
    pub fn labels(&mut self, frame: &Frame<'_, 'm>, instruction: &Instruction<'m>) -> Flow<Labels> {
        let mut labels = Labels::default();
        if self.mode.aliasing == Aliasing::Unchecked {
            return Ok(labels);
        }
        let (subject, place) = (frame.code.subject, frame.place());
        for attachment in &instruction.attachments {
            let node = || subject.item(place.line, attachment.node.span).ok_or(Inconclusive);
            let list = || Ok(subject.module.items_in(subject.module.items[node()?].line).collect());
            match attachment.kind.text {
                "!tbaa" => labels.path = Some(self.type_path(place.side, node()?)?),
                "!alias.scope" => labels.scopes = list()?,
                "!noalias" => labels.apart_from = list()?,
                "!invariant.load" | "!invariant.group" => labels.is_invariant = true,
                _ => {}
            }
        }
        labels.is_invariant |= labels.path.as_ref().is_some_and(|path| path.is_immutable);
        Ok(labels)
    }

    pub fn type_path(&mut self, side: Side, tag: ItemId) -> Flow<Rc<TypePath>> {
        let subject = self.world.program.subjects[side];
        let known = self.world.program.type_paths.entry((side, tag));
        known.or_insert_with(|| TypePath::of(&subject, tag).map(Rc::new)).clone().ok_or(Inconclusive)
    }

    pub fn record_access(&mut self, pointer: Pointer, size: u64, is_write: bool, labels: &Labels) -> Flow<()> {
        let Some(object) = pointer.object else { return Ok(()) };
        if !is_write && self.is_shared(object) {
            self.history.last_read = Some((Pointer::to(object, pointer.offset), size));
        }
        if self.mode.aliasing == Aliasing::Unchecked {
            return Ok(());
        }
        let mut labels = labels.clone();
        for call in &self.promises {
            labels.scopes.extend(&call.labels.scopes);
            labels.apart_from.extend(&call.labels.apart_from);
        }
        let (range, exclusive) = (pointer.offset..pointer.offset + size as i64, self.exclusive_marks(None));
        let access = Access { text: self.at, range, is_write, based_on: pointer.based_on, exclusive, labels };

        let earlier = self.history.accesses.entry(object).or_default();
        let overlapping =
            earlier.iter().filter(|it| it.range.start < access.range.end && access.range.start < it.range.end);
        let mut conflicting = overlapping.filter(|other| other.is_write || is_write);
        let deed = match self.mode.aliasing {
            Aliasing::Certain => access.certain_violation(conflicting),
            _ => conflicting.any(|other| access.may_be_apart(other)).then_some("may break what is said of aliasing"),
        };
        earlier.retain(|other| *other != access);
        earlier.push(access);
        let cost = earlier.len() as u32 / 16;
        match deed {
            Some(deed) => Err(self.undefined(deed)),
            None => self.spend(cost),
        }
    }

    /// Forgets the accesses of an object whose lifetime starts anew.
    pub fn forget_accesses(&mut self, object: Object) {
        self.history.accesses.remove(&object);
    }

    /// Whether code outside the module can name an object, and change it.
    pub fn is_shared(&self, object: Object) -> bool {
        match object {
            Object::Given(_) => true,
            Object::Global(index) => !self.is_constant(object) && !self.world.program.symbol(index).is_hidden,
            Object::Local(_) => false,
        }
    }
}

impl Access<'_> {
    fn breaks_noalias(&self, other: &Access) -> bool {
        self.exclusive & other.exclusive & (self.based_on ^ other.based_on) != 0
    }

    fn may_be_apart(&self, other: &Access) -> bool {
        let (a, b) = (&self.labels, &other.labels);
        let excludes = |a: &Labels, b: &Labels| a.scopes.iter().any(|scope| b.apart_from.contains(scope));
        let types_differ = a.path.as_ref().zip(b.path.as_ref()).is_some_and(|(a, b)| !a.meets(b));
        self.breaks_noalias(other)
            || types_differ
            || excludes(a, b)
            || excludes(b, a)
            || a.is_invariant
            || b.is_invariant
    }

    /// As in C, a store may change the type of memory, but a load must have the type of the latest store.
    fn certain_violation<'a>(&self, earlier: impl Iterator<Item = &'a Access<'a>>) -> Option<&'static str> {
        let mut latest = None;
        for other in earlier {
            if self.breaks_noalias(other) {
                return Some("breaks the `noalias` of a parameter");
            }
            latest = other.labels.path.as_ref();
        }
        let (stored, loaded) = (latest?, self.labels.path.as_ref()?);
        let is_punned = !self.is_write && stored.steps.last() == loaded.steps.last() && !stored.meets(loaded);
        is_punned.then_some("breaks its `!tbaa`: the memory was stored as another type")
    }
}

impl TypePath {
    /// `None` for a tag in any format but the one that clang emits by default.
    fn of(subject: &Subject, tag: ItemId) -> Option<TypePath> {
        let elements = |item: ItemId| match subject.module.view_of(item)? {
            Definition::Metadata { node: Metadata { kind: MetadataKind::Tuple(elements), .. }, .. } => Some(elements),
            _ => None,
        };
        let target = |item: ItemId, element: &Metadata| subject.item(subject.module.items[item].line, element.span);
        let fields = elements(tag)?;
        let (mut ty, mut offset) = (target(tag, fields.first()?)?, fields.get(2)?.integer()?);
        let is_immutable = fields.get(3).is_some_and(|flag| flag.integer() != Some(0));
        let mut steps = Vec::new();
        while steps.len() < LONGEST_PATH {
            steps.push((ty, offset));
            // A struct lists its members and their offsets after its name. A scalar lists its parent in the same way.
            let node = elements(ty)?;
            node.first()?.string()?;
            let members = node[1..].chunks(2).map(|member| (&member[0], member.get(1).and_then(Metadata::integer)));
            let Some((member, start)) = members.rev().find(|(_, start)| start.unwrap_or(0) <= offset) else {
                return Some(TypePath { steps, is_immutable });
            };
            (ty, offset) = (target(ty, member)?, offset - start.unwrap_or(0));
        }
        None
    }

    /// Whether one access may be to a part of the other's base.
    fn meets(&self, other: &TypePath) -> bool {
        self.steps.contains(&other.steps[0]) || other.steps.contains(&self.steps[0])
    }
}

impl Labels {
    pub fn of_type(path: Rc<TypePath>, whole: &Labels) -> Labels {
        Labels { path: Some(path), ..whole.clone() }
    }

    pub fn has_scopes(&self) -> bool {
        !self.scopes.is_empty()
    }

    pub fn excludes_scopes(&self) -> bool {
        !self.apart_from.is_empty()
    }
}
