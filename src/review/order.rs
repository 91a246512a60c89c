//! The order of an archive's members. It matters where several define one symbol, since a linker takes the first.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::diff::Diff;
use crate::engine::DifferenceEngine;
use crate::ir::{ItemKind, Module};
use crate::load::Member;
use crate::load::machine_code::{self, CONSTRUCTORS, Defined};
use crate::pair::Pair;
use crate::process::worker::Worker;
use crate::text_diff::not_ir;

/// A symbol that several members define, whose order changed.
#[derive(Clone)]
pub struct Contest {
    symbol: String,
    is_function: bool,
    members: Pair<Vec<String>>,
}

/// A member that both archives have.
pub struct Placed<'m> {
    pub name: &'m str,
    pub left_position: usize,
    /// Its right version.
    pub member: &'m Member,
}

/// `placed` is in the right archive's order. Nothing is loaded if that is the left one's too.
pub fn contests(placed: &[Placed], worker: &mut Worker) -> Result<Vec<Contest>> {
    if placed.is_sorted_by_key(|member| member.left_position) {
        return Ok(Vec::new());
    }
    let mut definers = BTreeMap::<String, (bool, Vec<&Placed>)>::new();
    for member in placed {
        // A definition that only one side has is in the member's own diff.
        for Defined { name, is_function, .. } in definitions(member.member, worker)? {
            definers.entry(name).or_insert((is_function, Vec::new())).1.push(member);
        }
    }
    let contest = |(symbol, (is_function, right)): (String, (bool, Vec<&Placed>))| {
        let mut left = right.clone();
        left.sort_by_key(|member| member.left_position);
        let is_reordered = !right.is_sorted_by_key(|member| member.left_position);
        let members = Pair::new(left, right).map(|list| list.iter().map(|member| member.name.to_owned()).collect());
        is_reordered.then_some(Contest { symbol, is_function, members })
    };
    Ok(definers.into_iter().filter_map(contest).collect())
}

pub fn compare(engine: &DifferenceEngine, contests: &[Contest]) -> Diff {
    let symbols: Vec<_> = contests.iter().map(|contest| (contest.symbol.as_str(), contest.is_function)).collect();
    let wanted = contests.iter().zip(engine.selection.wants_among(&symbols)).filter(|&(_, is_wanted)| is_wanted);
    let wanted: Vec<&Contest> = wanted.map(|(contest, _)| contest).collect();
    let lines: Pair<Vec<String>> = Pair::from_fn(|side| {
        wanted
            .iter()
            .map(|contest| format!("@{} is defined by {}", contest.symbol, contest.members[side].join(", ")))
            .collect()
    });
    // Two members may have one name.
    let keys = Pair::from_fn(|side| (0..wanted.len()).map(|index| (side, index)).collect::<Vec<_>>());
    let section = not_ir("the order of members", lines, keys.as_ref().map(Vec::as_slice), engine.detail);
    Diff { sections: Vec::from_iter(section), unmatched: engine.selection.unmatched_among(&symbols), ..Diff::default() }
}

fn definitions(member: &Member, worker: &mut Worker) -> Result<Vec<Defined>> {
    let mut defined = if member.has_ir {
        definitions_in(&worker.load(&member.source)?)
    } else {
        machine_code::definitions(member.source.content())
    };
    defined.retain(|symbol| symbol.competes);
    Ok(defined)
}

fn definitions_in(module: &Module) -> Vec<Defined> {
    let symbols =
        module.items.iter_enumerated().filter(|(id, item)| item.kind.is_symbol() && !module.is_declaration(*id));
    let defined = symbols.map(|(id, item)| {
        let name = crate::syntax::unquote(module.name(id));
        let name = if name == "llvm.global_dtors" { CONSTRUCTORS } else { name };
        let competes = match module.linkage(id) {
            // All definitions of these do the same.
            "private" | "internal" | "available_externally" | "linkonce_odr" | "weak_odr" => false,
            "appending" => name == CONSTRUCTORS,
            _ => true,
        };
        Defined { name: name.to_owned(), is_function: item.kind != ItemKind::Variable, competes }
    });
    defined.collect()
}
