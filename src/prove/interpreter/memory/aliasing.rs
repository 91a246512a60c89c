//! Finds accesses that overlap although `!tbaa`, `noalias` or their scopes say that they do not.

use rustc_hash::FxHashMap;

use crate::prove::interpreter::value::{Object, Pointer};

/// What the metadata of an access says of the type and the constancy of memory.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Tag {
    /// Of its `!tbaa`: the class of each type from its base to the root, with the offset of the access in it.
    pub path: Vec<(u64, i128)>,
    pub is_invariant: bool,
}

/// The default is that of an access without metadata.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TagId(u32);

/// The ways in which one byte was accessed. The default is none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Uses(u32);

/// How an access goes against the earlier ones, from the mildest up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clash {
    None,
    /// LLVM might take two of them to be apart, but C allows what they do.
    Possible,
    /// It stores one type over another, which C allows only where memory has no declared type.
    Retypes,
    /// It loads another type than was last stored.
    Puns,
}

type Use = (TagId, bool);

/// The tags, and a state machine over the sets of them, so that a byte needs only a number.
pub struct Tags {
    tags: Vec<Tag>,
    tag_ids: FxHashMap<Tag, TagId>,
    /// Each lists the uses without repeats, with whether they wrote. The latest write is the last.
    states: Vec<Vec<Use>>,
    state_ids: FxHashMap<Vec<Use>, Uses>,
    moves: FxHashMap<(Uses, Use), (Uses, Clash)>,
}

impl Default for Tags {
    fn default() -> Tags {
        Tags {
            tags: vec![Tag::default()],
            tag_ids: [(Tag::default(), TagId::default())].into_iter().collect(),
            states: vec![Vec::new()],
            state_ids: FxHashMap::default(),
            moves: FxHashMap::default(),
        }
    }
}

impl Tag {
    /// Unless one access may be to a part of the other's base, or the two trees of types have nothing to do with each other.
    fn is_apart_from(&self, other: &Tag) -> bool {
        let (Some(base), Some(other_base)) = (self.path.first(), other.path.first()) else { return false };
        let root = |tag: &Tag| tag.path.last().map(|&(class, _)| class);
        root(self) == root(other) && !self.path.contains(other_base) && !other.path.contains(base)
    }
}

impl Tags {
    pub fn intern(&mut self, tag: Tag) -> TagId {
        *self.tag_ids.entry(tag).or_insert_with_key(|tag| {
            self.tags.push(tag.clone());
            TagId(self.tags.len() as u32 - 1)
        })
    }

    pub fn after(&mut self, uses: Uses, tag: TagId, is_write: bool) -> (Uses, Clash) {
        if let Some(&known) = self.moves.get(&(uses, (tag, is_write))) {
            return known;
        }
        let (mut state, this) = (self.states[uses.0 as usize].clone(), &self.tags[tag.0 as usize]);
        let of = |earlier: TagId| &self.tags[earlier.0 as usize];
        let may_clash = |&(earlier, wrote): &Use| {
            (wrote || is_write) && (this.is_invariant || of(earlier).is_invariant || this.is_apart_from(of(earlier)))
        };
        let clash = match state.last() {
            Some(&(earlier, true)) if this.is_apart_from(of(earlier)) && is_write => Clash::Retypes,
            Some(&(earlier, true)) if this.is_apart_from(of(earlier)) => Clash::Puns,
            _ if state.iter().any(may_clash) => Clash::Possible,
            _ => Clash::None,
        };
        if is_write {
            state.retain(|&earlier| earlier != (tag, true));
            state.push((tag, true));
        } else if !state.contains(&(tag, false)) {
            state.insert(0, (tag, false));
        }
        let next = *self.state_ids.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            Uses(self.states.len() as u32 - 1)
        });
        self.moves.insert((uses, (tag, is_write)), (next, clash));
        (next, clash)
    }
}

/// The accesses inside and outside a set of pointers that is promised not to alias the others: those that are based
/// on a `noalias` parameter, or those of a scope.
#[derive(Default)]
pub struct Ledger {
    /// For each 64 bytes, a bit for each byte: by being inside, and then for any access and for a write.
    chunks: FxHashMap<(Object, i64), [[u64; 2]; 2]>,
    pub has_outsider: bool,
}

impl Ledger {
    /// Notes an access. Returns whether the other side has touched one of its bytes, and one of the two wrote.
    pub fn clashes(&mut self, pointer: Pointer, size: u64, is_inside: bool, is_write: bool) -> bool {
        self.has_outsider |= !is_inside;
        let (mut at, end, mut clashes) = (pointer.offset, pointer.offset + size as i64, false);
        while at < end {
            let length = (64 - at.rem_euclid(64)).min(end - at);
            let bytes = u64::MAX >> (64 - length) << at.rem_euclid(64);
            let sides = self.chunks.entry((pointer.object, at.div_euclid(64))).or_default();
            clashes |= sides[usize::from(!is_inside)][usize::from(!is_write)] & bytes != 0;
            sides[usize::from(is_inside)][0] |= bytes;
            sides[usize::from(is_inside)][1] |= if is_write { bytes } else { 0 };
            at += length;
        }
        clashes
    }
}
