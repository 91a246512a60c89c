//! Pairs the modules within two archives, or within bitcode files that hold several.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use anyhow::{Result, ensure};

use crate::load::{self, Member, NoBitcode, Source, Unpacked};
use crate::pair::{Pair, Side};

/// What two versions of a file hold.
pub enum Opened {
    /// One module on each side that has the file.
    Modules(Pair<Option<Source>>),
    Members {
        /// Each with its newest name.
        members: Vec<(String, Pair<Option<Source>>)>,
        /// The names of the members that hold only machine code.
        without_bitcode: Vec<String>,
    },
    /// Objects or archives with machine code alone, and the error that says so.
    NoBitcode(anyhow::Error),
}

pub fn open(sources: Pair<Option<Source>>) -> Result<Opened> {
    let mut unpacked = sources.map(|source| source.map(load::unpack));
    let lacks_bitcode =
        |side| unpacked[side].iter().all(|result| matches!(result, Err(error) if error.is::<NoBitcode>()));
    if Side::BOTH.into_iter().all(lacks_bitcode)
        && let Some(Err(error)) = unpacked.left.take().or_else(|| unpacked.right.take())
    {
        return Ok(Opened::NoBitcode(error));
    }
    let unpacked = unpacked.map(Option::transpose).transpose()?;
    let is_one_module = |unpacked: &Unpacked| unpacked.members.len() == 1 && unpacked.without_bitcode.is_empty();
    if unpacked.left.iter().chain(&unpacked.right).all(is_one_module) {
        return Ok(Opened::Modules(unpacked.map(|unpacked| Some(unpacked?.members.pop()?.source))));
    }
    let Pair { left, right } = unpacked.map(Option::unwrap_or_default);
    let mut without_bitcode = [left.without_bitcode, right.without_bitcode].concat();
    without_bitcode.sort();
    without_bitcode.dedup();
    Ok(Opened::Members { members: pair_by_name(Pair::new(left.members, right.members)), without_bitcode })
}

/// The module of an input that must hold just one.
pub fn only_module(source: Source) -> Result<Source> {
    let name = source.name.clone();
    let mut members = load::unpack(source)?.members;
    ensure!(members.len() == 1, "{name} holds {} modules, where one is needed", members.len());
    Ok(members.remove(0).source)
}

/// By the whole name, then by the name less hashes. Members of one name pair in order.
fn pair_by_name(members: Pair<Vec<Member>>) -> Vec<(String, Pair<Option<Source>>)> {
    let keys: [fn(&str) -> Cow<str>; 2] = [|name| name.into(), |name| without_hashes(name).into()];
    let mut partners: Vec<Option<usize>> = vec![None; members.right.len()];
    let mut is_taken = vec![false; members.left.len()];
    for key in keys {
        let mut free: HashMap<Cow<str>, VecDeque<usize>> = HashMap::new();
        for (index, member) in members.left.iter().enumerate().filter(|&(index, _)| !is_taken[index]) {
            free.entry(key(name_of(member))).or_default().push_back(index);
        }
        for (member, partner) in members.right.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = free.get_mut(&key(name_of(member))).and_then(VecDeque::pop_front);
            if let Some(index) = *partner {
                is_taken[index] = true;
            }
        }
    }
    if let ([partner @ None], [false]) = (partners.as_mut_slice(), is_taken.as_slice()) {
        *partner = Some(0);
    }

    let mut left: Vec<Option<Member>> = members.left.into_iter().map(Some).collect();
    let mut pairs = Vec::new();
    for (member, partner) in members.right.into_iter().zip(partners) {
        let old = partner.and_then(|index| left[index].take()).map(|member| member.source);
        pairs.push((name_of(&member).to_owned(), Pair::new(old, Some(member.source))));
    }
    for member in left.into_iter().flatten() {
        pairs.push((name_of(&member).to_owned(), Pair::new(Some(member.source), None)));
    }
    pairs
}

/// A plain module pairs with the first of several.
fn name_of(member: &Member) -> &str {
    if member.name.is_empty() { "1" } else { &member.name }
}

/// Less the hashes that cargo and rustc put in a name, as in `app-5c1f0a9e2b7d3c44.app.8f48088d52e946eb-cgu.0.rcgu.o`.
pub fn without_hashes(name: &str) -> String {
    // A hash has 64 bits, but rustc leaves out the zeros at its start.
    let is_hash = |part: &str| (12..=16).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.split_inclusive(['-', '.']).filter(|part| !is_hash(part.trim_end_matches(['-', '.']))).collect()
}
