//! Sorts functions into groups. A hash proposes each group, and the exact comparison confirms it.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::parameters::{self, Row};
use super::program::{Definition, Program};
use crate::diff::{Duplicates, Member};
use crate::engine::selection::Selection;
use crate::ir::Module;
use crate::pair::Pair;
use crate::rules::{NormalModule, Purpose, Rules};

pub struct Candidate {
    definition: Definition,
    size: usize,
    /// A group is reported if it has a selected member.
    is_selected: bool,
}

/// The functions for which code is emitted.
pub fn candidates(modules: &[Module], selection: &Selection, least_size: usize) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        for (function, item) in
            module.items.iter_enumerated().filter(|&(item, _)| module.linkage(item) != "available_externally")
        {
            let definition = Definition { module: index, function };
            candidates.extend(item.body.as_ref().map(|body| Candidate {
                definition,
                size: body.size(),
                is_selected: selection.is_empty(),
            }));
        }
    }
    let names: Vec<&str> = candidates
        .iter()
        .map(|candidate| modules[candidate.definition.module].name(candidate.definition.function))
        .collect();
    for pattern in &selection.functions {
        let picked = Selection::pick(pattern, &names);
        if !picked.contains(&true) {
            selection.check_all_matched(std::slice::from_ref(pattern))?;
        }
        candidates.iter_mut().zip(picked).for_each(|(candidate, picked)| candidate.is_selected |= picked);
    }
    candidates.retain(|candidate| candidate.size >= least_size);
    Ok(candidates)
}

pub fn find(modules: &[Module], rules: Rules, purpose: Purpose, candidates: &[Candidate]) -> Vec<Duplicates> {
    let normal: Vec<NormalModule> =
        modules.par_iter().map(|module| NormalModule::new(module, rules, purpose)).collect();
    let mut program = Program::new(&normal);
    let mut hashed: Vec<(u64, &Candidate)> =
        candidates.par_iter().map(|candidate| (program.fingerprint(candidate.definition), candidate)).collect();
    hashed.sort_by_key(|&(hash, _)| hash);

    let mut groups: Vec<Vec<(&Candidate, Row)>> = Vec::new();
    for bucket in hashed.chunk_by(|one, next| one.0 == next.0).filter(|bucket| bucket.len() > 1) {
        let first_group = groups.len();
        for &(_, candidate) in bucket {
            let mut compare_with = |first: &Candidate| {
                parameters::if_same(&mut program, Pair::new(first.definition, candidate.definition))
            };
            let found = (first_group..groups.len()).find_map(|group| Some((group, compare_with(groups[group][0].0)?)));
            match found {
                Some((group, row)) => groups[group].push((candidate, row)),
                None => {
                    // Compared with itself, the first member gives its own constants.
                    if let Some(row) = compare_with(candidate) {
                        groups.push(vec![(candidate, row)]);
                    }
                }
            }
        }
    }
    groups.sort_by_key(|group| group[0].0.definition);
    let wants_parameters = purpose == Purpose::MergeWithParameters;
    let described = groups.into_iter().filter_map(|group| describe(modules, group));
    described.filter(|group| group.parameters.is_empty() != wants_parameters).collect()
}

fn describe(modules: &[Module], mut group: Vec<(&Candidate, Row)>) -> Option<Duplicates> {
    // The linker keeps one copy of these already.
    let mut kept = FxHashSet::default();
    group.retain(|(candidate, _)| {
        let (module, function) = (&modules[candidate.definition.module], candidate.definition.function);
        !matches!(module.linkage(function), "linkonce_odr" | "weak_odr" | "linkonce" | "weak")
            || kept.insert(module.name(function))
    });
    if group.len() < 2 || !group.iter().any(|(candidate, _)| candidate.is_selected) {
        return None;
    }
    let (candidates, rows): (Vec<&Candidate>, Vec<Row>) = group.into_iter().unzip();
    let member = |candidate: &&Candidate| {
        let Definition { module, function } = candidate.definition;
        Member { module, name: modules[module].name(function).to_owned() }
    };
    Some(Duplicates {
        size: candidates[0].size,
        members: candidates.iter().map(member).collect(),
        parameters: parameters::table(&rows),
    })
}
