//! `--find-renames`: pairs a file that only the left has with a like one that only the right has.

use std::cmp::Ordering;

use anyhow::Result;

use super::files::shown;
use super::listing::{FilePair, Holds};
use super::members::without_hashes;
use crate::hash::hash;
use crate::ir::Module;
use crate::load;
use crate::pair::{Pair, Side};
use crate::process::pool;
use crate::process::worker::{self, Worker};
use crate::syntax::Opcode;

/// Two files pair if they define the same symbols, or have the same instructions, or half of each.
const LEAST_LIKENESS: f64 = 0.5;

/// What a module is known by under another name. Both lists are sorted hashes.
struct Profile {
    defined: Vec<u64>,
    instructions: Vec<u64>,
    /// Of the file's content, for a module that defines nothing.
    content: u64,
    /// Less cargo's hashes.
    path: String,
}

pub fn pair_files(files: &mut Vec<FilePair>, workers: &worker::Options) -> Result<()> {
    let lone_side = |index: usize| files[index].only_in().filter(|_| matches!(files[index].holds, Holds::Ir));
    let lone =
        Pair::from_fn(|side| (0..files.len()).filter(|&index| lone_side(index) == Some(side)).collect::<Vec<_>>());
    if lone.left.is_empty() || lone.right.is_empty() {
        return Ok(());
    }
    let profile = |worker: &mut Worker, &index: &usize| Some((index, Profile::of(worker, &files[index])?));
    let profiles = lone.as_ref().map(|lone| pool::map(workers, lone, profile)).transpose()?;

    let mut candidates = Vec::new();
    for (left, left_profile) in profiles.left.iter().flatten() {
        for (right, right_profile) in profiles.right.iter().flatten() {
            let likeness = left_profile.likeness(right_profile);
            if likeness >= LEAST_LIKENESS {
                let has_same_name = files[*left].paths.left.file_name() == files[*right].paths.right.file_name();
                candidates.push(((likeness, has_same_name), Pair::new(*left, *right)));
            }
        }
    }
    candidates.sort_by(|(one, _), (other, _)| other.partial_cmp(one).unwrap_or(Ordering::Equal));
    for (_, Pair { left, right }) in candidates {
        if files[right].contents.left.is_none() && files[left].contents.left.is_some() {
            files[right].contents[Side::Left] = files[left].contents.left.take();
            files[right].paths[Side::Left] = files[left].paths.left.clone();
        }
    }
    files.retain(|file| file.contents.left.is_some() || file.contents.right.is_some());
    Ok(())
}

impl Profile {
    fn of(worker: &mut Worker, file: &FilePair) -> Option<Profile> {
        let source = file.read().ok()?.newest()?;
        let (content, path) = (hash(source.content()), without_hashes(&shown(&file.paths.right)));
        let mut profile = Profile { defined: Vec::new(), instructions: Vec::new(), content, path };
        for member in load::unpack(source).ok()?.members {
            // What LLVM does not load, such as Machine IR, pairs only with the same bytes.
            if let Ok(module) = worker.load(&member.source) {
                profile.add(&module);
            }
        }
        profile.defined.sort_unstable();
        profile.instructions.sort_unstable();
        Some(profile)
    }

    fn add(&mut self, module: &Module) {
        for (id, item) in module.items.iter_enumerated() {
            if item.kind.is_symbol() && !module.is_declaration(id) && module.linkage(id) != "private" {
                self.defined.push(hash(module.name(id)));
            }
            for local in item.body.iter().flat_map(|body| &body.locals) {
                if local.opcode.is_instruction() && local.opcode != Opcode::DebugRecord {
                    // The names and numbers in a line change with every edit above it.
                    let tokens = module.tokens(local.line.span).map(|token| token.text);
                    let rest: Vec<&str> = tokens.filter(|text| !text.starts_with(['%', '@', '!', '#'])).collect();
                    self.instructions.push(hash(rest));
                }
            }
        }
    }

    /// From 0 to 1, or 2 where there is no doubt.
    fn likeness(&self, other: &Profile) -> f64 {
        if self.content == other.content || self.path == other.path {
            return 2.0;
        }
        let names = overlap(&self.defined, &other.defined);
        // Most files share no name, and are told apart without going through their instructions.
        if names == 0.0 && self.instructions != other.instructions {
            return 0.0;
        }
        (names + overlap(&self.instructions, &other.instructions)) / 2.0
    }
}

/// The share of the elements of two sorted lists that are in both.
fn overlap(left: &[u64], right: &[u64]) -> f64 {
    let (mut at_left, mut at_right, mut common) = (0, 0, 0);
    while let (Some(one), Some(other)) = (left.get(at_left), right.get(at_right)) {
        at_left += usize::from(one <= other);
        at_right += usize::from(other <= one);
        common += usize::from(one == other);
    }
    (2 * common) as f64 / (left.len() + right.len()).max(1) as f64
}
