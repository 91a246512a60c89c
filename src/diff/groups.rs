//! Each distinct edit once, with where it occurs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Edit, Entry, Row, Section, SectionKind, Subject};

/// Collects the edits of any number of entries. It keeps one example row of each.
#[derive(Default)]
pub struct Groups {
    by_edit: FxHashMap<Edit, Group>,
    most_places: Option<usize>,
}

pub struct Group {
    pub edit: Edit,
    pub count: usize,
    pub example: Row,
    /// In the order of the report; or, after [`Groups::keeping`], those that have it most often.
    pub places: Vec<Occurrence>,
    /// How many places of each kind there are, kept or not.
    pub spread: BTreeMap<SectionKind, usize>,
}

/// A section in which an edit occurs.
pub struct Occurrence {
    pub subject: Subject,
    pub kind: SectionKind,
    pub name: Option<String>,
    pub count: usize,
}

impl Groups {
    /// Groups that keep only a few places each, and so do not grow with the number of files.
    pub fn keeping(most_places: usize) -> Groups {
        Groups { most_places: Some(most_places), ..Groups::default() }
    }

    pub fn add(&mut self, entry: &Entry) {
        entry.sections().iter().for_each(|section| self.add_section(&entry.subject, section));
    }

    fn add_section(&mut self, subject: &Subject, section: &Section) {
        let mut counts: FxHashMap<&Edit, usize> = FxHashMap::default();
        for row in section.all_rows() {
            for edit in &row.edits {
                *counts.entry(edit).or_default() += 1;
                let group = self.by_edit.entry(edit.clone()).or_insert_with(|| Group::new(edit, row));
                if clutter(row) < clutter(&group.example) {
                    group.example = row.clone();
                }
            }
        }
        for (edit, count) in counts {
            let Some(group) = self.by_edit.get_mut(edit) else { continue };
            let name = section.name.clone().newest();
            group.count += count;
            *group.spread.entry(section.kind).or_default() += 1;
            group.places.push(Occurrence { subject: subject.clone(), kind: section.kind, name, count });
            if let Some(most) = self.most_places {
                group.places.sort_by_key(|place| Reverse(place.count));
                group.places.truncate(most);
            }
        }
    }

    /// The most frequent first.
    pub fn sorted(self) -> Vec<Group> {
        let mut groups: Vec<Group> = self.by_edit.into_values().collect();
        groups.sort_by(|one, other| other.count.cmp(&one.count).then_with(|| one.edit.cmp(&other.edit)));
        groups
    }
}

impl Group {
    fn new(edit: &Edit, example: &Row) -> Group {
        Group { edit: edit.clone(), count: 0, example: example.clone(), places: Vec::new(), spread: BTreeMap::new() }
    }
}

/// The best example shows one edit and no other, in few words.
fn clutter(row: &Row) -> (usize, usize, usize) {
    let lengths = row.lines.as_ref().map(|line| line.as_ref().map_or(0, |line| line.text.len()));
    (row.edits.len(), row.notes.len(), lengths.left + lengths.right)
}
