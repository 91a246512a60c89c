//! `--find-renames`: shows a function that left one file and came into another as moved, with its changes.

use std::collections::BTreeMap;

use anyhow::Result;

use super::comparison::{FileSettings, Review};
use super::files::shown;
use super::listing::{FilePair, Holds};
use crate::diff::{Action, Diff, Edit, Entry, Note, Outcome, Row, RowKind, Section, SectionKind};
use crate::engine::{Callees, Selection};
use crate::pair::{Pair, Side};
use crate::process::pool;
use crate::process::worker::Worker;

/// The functions that went from one file to another.
struct Move {
    /// The indices of the file that lost them, on the left, and of the one that gained them.
    files: Pair<usize>,
    names: Vec<String>,
}

/// What is to be said of a [`Move`].
struct Explained {
    /// The functions and their literals, as the diffs of the two files list them.
    replaced: Pair<Vec<Section>>,
    diff: Diff,
}

/// Rewrites the `entries` of each of the `files`.
pub fn show(review: &Review, files: &[FilePair], entries: &mut [Vec<Entry>]) -> Result<()> {
    let moves = find(review, files, entries)?;
    // A move that cannot be explained stays a removal and an addition.
    let explain = |worker: &mut Worker, found: &Move| explain(review, worker, files, found).ok();
    for (found, explained) in moves.iter().zip(pool::map(&review.workers, &moves, explain)?) {
        let Some(Explained { replaced, diff }) = explained else { continue };
        for side in Side::BOTH {
            if let Some(Entry { outcome: Outcome::Compared(own), .. }) = entries[found.files[side]].first_mut() {
                let is_same_item =
                    |one: &Section, other: &Section| one.kind == other.kind && one.name[side] == other.name[side];
                own.sections.retain(|section| {
                    !is_gone_from_other_side(section, side)
                        || !replaced[side].iter().any(|other| is_same_item(section, other))
                });
            }
        }
        let arrivals = &mut entries[found.files.right];
        if let Some(Entry { outcome: Outcome::Compared(own), .. }) = arrivals.last_mut() {
            let new: Vec<Section> =
                diff.sections.into_iter().filter(|section| !own.sections.contains(section)).collect();
            own.sections.splice(0..0, new);
            own.rehashed.extend(diff.rehashed);
            own.hidden += &diff.hidden;
        } else {
            arrivals.push(Entry { subject: files[found.files.right].subject(), outcome: Outcome::Compared(diff) });
        }
    }
    Ok(())
}

/// Whether the other side lacks a symbol, or only declares a function that `side` defines.
fn is_gone_from_other_side(section: &Section, side: Side) -> bool {
    section.only_in() == Some(side) || (section.size[side] > 0 && section.size[side.other()] == 0)
}

/// A function has moved if exactly one file lost its body, and exactly one gained it.
fn find(review: &Review, files: &[FilePair], entries: &[Vec<Entry>]) -> Result<Vec<Move>> {
    let lone_bodies = |worker: &mut Worker, &index: &usize| {
        let file = &files[index];
        match entries[index].as_slice() {
            _ if !matches!(file.holds, Holds::Ir) => None,
            [Entry { outcome: Outcome::Compared(diff), .. }] => Some(bodies_on_one_side(diff)),
            [Entry { outcome: Outcome::OnlyIn(..), .. }] => {
                let sources = file.read().ok()?;
                let diff = (review.settings)(file).compare(worker, sources.as_ref().map(Option::as_ref)).ok()?;
                Some(bodies_on_one_side(&diff))
            }
            _ => None,
        }
    };
    let mut owners: BTreeMap<String, Pair<Vec<usize>>> = BTreeMap::new();
    let indices = Vec::from_iter(0..files.len());
    for (index, bodies) in pool::map(&review.workers, &indices, lone_bodies)?.into_iter().enumerate() {
        for (side, name) in bodies.unwrap_or_default() {
            owners.entry(name).or_default()[side].push(index);
        }
    }
    let mut by_files: BTreeMap<Pair<usize>, Vec<String>> = BTreeMap::new();
    for (name, owners) in owners {
        if let (&[from], &[to]) = (owners.left.as_slice(), owners.right.as_slice())
            && from != to
        {
            by_files.entry(Pair::new(from, to)).or_default().push(name);
        }
    }
    Ok(by_files.into_iter().map(|(files, names)| Move { files, names }).collect())
}

fn bodies_on_one_side(diff: &Diff) -> Vec<(Side, String)> {
    let functions = diff.sections.iter().filter(|section| section.kind == SectionKind::Function);
    let lone_body = |section: &Section| {
        let (side, _) = section.size.map(|size| Some(size).filter(|&size| size > 0)).only()?;
        // A number is no name, and says nothing about a function in another file.
        section.name[side].clone().filter(|name| name.parse::<u32>().is_err()).map(|name| (side, name))
    };
    functions.filter_map(lone_body).collect()
}

fn explain(review: &Review, worker: &mut Worker, files: &[FilePair], found: &Move) -> Result<Explained> {
    let sources = Pair::from_fn(|side| files[found.files[side]].contents[side].as_ref().map(|content| content.read()));
    let sources = sources.map(Option::transpose).transpose()?;
    let sources = sources.as_ref().map(Option::as_ref);
    let FileSettings { mut engine, skipped_edits, .. } = (review.settings)(&files[found.files.right]);
    engine.selection =
        Selection { names: found.names.clone(), functions: Vec::new(), callees: Callees::Ignore, ..engine.selection };
    let mut settings = FileSettings { engine, skipped_edits: Vec::new(), without_file: None };

    let alone = |side| settings.compare(worker, Pair::oriented(side, sources[side], None)).map(|diff| diff.sections);
    let replaced = Pair::from_fn(alone).transpose()?;
    // In another file, the name of an internal function means another function.
    settings.engine.selection.callees = Callees::Compare;
    let mut diff = settings.compare(worker, sources)?;
    let origin = shown(&files[found.files.left].paths.left);
    for name in &found.names {
        let is_it =
            |section: &Section| section.kind == SectionKind::Function && section.name.right.as_ref() == Some(name);
        let Some(added) = replaced.right.iter().find(|section| is_it(section)) else { continue };
        let index = diff.sections.iter().position(is_it).unwrap_or_else(|| {
            let name = Pair::from_fn(|_| Some(name.clone()));
            let size = Pair::from_fn(|_| added.size.right);
            diff.sections.push(Section { name, size, rows: Vec::new(), blocks: Vec::new(), ..added.clone() });
            diff.sections.len() - 1
        });
        mark_as_moved(&mut diff.sections[index], added, &origin);
    }
    diff.hide_edits(&skipped_edits);
    // The diffs of the two files have these already.
    diff.warnings.clear();
    Ok(Explained { replaced, diff })
}

/// Puts the move on a function's header, which the section that `added` it has if nothing else changed there.
fn mark_as_moved(section: &mut Section, added: &Section, origin: &str) {
    if !section.rows.iter().any(Row::is_marked) {
        let header = added.rows.first().and_then(|row| row.lines.right.clone());
        section.rows = vec![Row::new(RowKind::Moved, Pair::new(None, header))];
    }
    // A proof speaks of the body, and the move stays a difference beside it.
    if let Some(proof) = &mut section.proof {
        proof.leaves_header = true;
    }
    section.rows[0].edits.push(Edit::new("define", Action::Moved));
    section.rows[0].notes.push(Note::MovedFromFile(origin.to_owned()));
}
