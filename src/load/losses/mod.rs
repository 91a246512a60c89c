//! What LLVM's parser drops without a word.
//!
//! What a text lacks gets a warning at once. What LLVM drops in an upgrade is only recorded, since it matters only if
//! the other input has something else in its place.

mod intrinsics;
mod lifetimes;
mod pointees;
pub mod warnings;

use memchr::memchr_iter;
use rustc_hash::FxHashMap;

use super::input::Input;
use super::survey::{Extent, Survey};
use super::words::as_ascii;
use crate::hash::{hash, hash_in_order};
use crate::ir::{ItemId, ItemKind, Loss, LossKind, Losses, Module};

/// What is in the `input`, but not in the `module` that LLVM made of it.
pub(super) fn find(input: &Input, module: &Module) -> Losses {
    let (file, survey) = (&input.source.name, &input.survey);
    let items = module.items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol() || item.kind == ItemKind::Type);
    let items = items.map(|(id, item)| (module.str(item.name).as_bytes(), id)).collect();
    let finder = Finder { survey, module, items };
    let mut found = [pointees::find(&finder), lifetimes::find(&finder), intrinsics::find(&finder)].concat();
    found.sort_by_key(|found| found.position);

    let (mut line, mut counted) = (1, 0);
    let loss = |Found { kind, owner, position, rest, locals, dropped, dropped_unnamed }| {
        line += memchr_iter(b'\n', &survey.text[counted..position]).count();
        counted = position;
        let owner = owner.name.map(|name| as_ascii(survey.name(name))).unwrap_or_default();
        let text = as_ascii(survey.text[survey.line_around(position)].trim_ascii());
        Loss { kind, owner, place: format!("{file}:{line}"), text, rest, locals, dropped, dropped_unnamed }
    };
    let has_bare_markers =
        lifetimes::is_upgraded_bitcode(input, module) || found.iter().any(|found| found.kind == LossKind::LifetimeSize);
    let list = found.into_iter().map(loss).collect();
    Losses { list, may_have_old_markers: lifetimes::may_be_old(survey), has_bare_markers }
}

struct Finder<'f> {
    survey: &'f Survey<'f>,
    module: &'f Module,
    /// The symbols and the types, by name.
    items: FxHashMap<&'f [u8], ItemId>,
}

/// A [`Loss`] that has yet to be put into words.
#[derive(Clone)]
struct Found<'f> {
    kind: LossKind,
    owner: &'f Extent,
    position: usize,
    rest: u64,
    locals: Vec<String>,
    dropped: u64,
    dropped_unnamed: u64,
}

impl<'f> Found<'f> {
    fn new(kind: LossKind, owner: &'f Extent, position: usize, rest: u64, dropped: u64) -> Self {
        Found { kind, owner, position, rest, locals: Vec::new(), dropped, dropped_unnamed: dropped }
    }
}

impl<'f> Finder<'f> {
    fn item(&self, extent: &Extent) -> Option<ItemId> {
        self.items.get(self.survey.name(extent.name?)).copied()
    }

    /// All but the functions whose bodies were left out.
    fn loaded_extents(&self) -> impl Iterator<Item = &'f Extent> {
        let is_stub = |extent| self.item(extent).is_some_and(|item| self.module.stub(item).is_some());
        self.survey.extents.iter().filter(move |extent| extent.body.is_empty() || !is_stub(extent))
    }
}

/// A hash of a line that does not depend on names, on the number of a group, or on attachments.
fn shape<'w>(words: impl IntoIterator<Item = &'w str>) -> u64 {
    let words = words.into_iter().take_while(|word| !word.starts_with('!')).filter(|&word| word != ",");
    hash_in_order(0, words.map(|word| hash(if word.starts_with(['%', '@', '#']) { &word[..1] } else { word })))
}
