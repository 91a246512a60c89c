//! The numbers by which the page's script knows the edits: their places in the overview.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::diff::{Edit, Group, Row};

pub struct EditNumbers<'a> {
    numbers: FxHashMap<&'a Edit, usize>,
}

impl<'a> EditNumbers<'a> {
    pub fn new(groups: &'a [Group]) -> Self {
        EditNumbers { numbers: groups.iter().enumerate().map(|(number, group)| (&group.edit, number)).collect() }
    }

    pub fn of<'r>(&self, rows: impl IntoIterator<Item = &'r Row>) -> BTreeSet<usize> {
        rows.into_iter().flat_map(Row::all_edits).filter_map(|edit| self.numbers.get(edit).copied()).collect()
    }
}
