//! Decodes Rust's `core::panic::Location`, which the IR shows as bytes.

use super::row::RowExplainer;
use super::words::{Hunk, Word};
use crate::diff::{Note, SourceLocation};
use crate::ir::{ItemId, Module};
use crate::pair::Pair;
use crate::rules::RustLocation;

impl RowExplainer<'_> {
    /// A note on the definition of a variable that is a location on each side that has it.
    pub(super) fn location_note(&self, variables: Pair<Option<ItemId>>) -> Option<Note> {
        let locations = self.locations(variables).filter(|locations| !locations.agrees())?;
        let users = self.lookups.users(self.modules);
        let user = Pair::from_fn(|side| Some(self.modules[side].module.name(*users[side].get(&variables[side]?)?)));
        Some(Note::Location { locations, user: user.newest().map(str::to_owned) })
    }

    /// `None` unless each of the items is a location.
    pub(super) fn locations(&self, items: Pair<Option<ItemId>>) -> Option<Pair<Option<SourceLocation>>> {
        let locations = Pair::from_fn(|side| decode(self.modules[side].module, items[side]?));
        (locations.as_ref().map(Option::is_some) == items.map(|item| item.is_some())).then_some(locations)
    }

    /// Whether a hunk is a location that moved within its file: the bytes in the `defined` one, or the use of another.
    pub(super) fn is_moved_location(&self, defined: Pair<Option<ItemId>>, hunk: &Hunk) -> bool {
        let ([left], [right]) = (&hunk.left[..], &hunk.right[..]) else { return false };
        let variables = if left.text.starts_with("c\"") { defined } else { Pair::new(left, right).map(Word::item) };
        let locations = self.locations(variables).and_then(Pair::both);
        locations.is_some_and(|locations| locations.left.file == locations.right.file && !locations.agrees())
    }
}

fn decode(module: &Module, variable: ItemId) -> Option<SourceLocation> {
    let RustLocation { file, line, column } = RustLocation::of(module, variable)?;
    Some(SourceLocation { file, line, column })
}
