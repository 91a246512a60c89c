//! Pairs the members of two archives, or the modules within bitcode files that hold several.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use anyhow::{Result, ensure};

use super::listing::{Content, FilePair, Holds};
use super::order::{self, Placed};
use super::snapshots::encloses_bitcode;
use crate::load::{self, Member, NoBitcode, Source};
use crate::pair::Pair;
use crate::process::worker::Worker;

/// What stands for the name of a member in the entry about their order.
const ORDER: &str = "(order)";

/// What two versions of a file hold.
pub enum Opened {
    /// One module on each side that has the file.
    Modules(Pair<Option<Source>>),
    /// One object of machine code on each side that has the file.
    Objects(Pair<Option<Source>>),
    Members(Members),
}

pub struct Members(Pair<Vec<Member>>);

pub fn open(sources: Pair<Option<Source>>) -> Result<Opened> {
    let lacks = sources.as_ref().map(|source| source.as_ref().map(NoBitcode::of));
    let members = sources.map(|source| source.map(load::all_members).transpose()).transpose()?;
    // To lose all its bitcode is a change that cannot be judged.
    let has_ir = members.as_ref().map(|members| members.iter().flatten().any(|member| member.has_ir));
    let is_filled = members.as_ref().map(|members| members.iter().flatten().next().is_some());
    if !has_ir.agrees()
        && is_filled.agrees()
        && let Some(lack) = if has_ir.left { lacks.right } else { lacks.left }
    {
        return Err(lack.into());
    }
    if members.left.iter().chain(&members.right).any(|members| members.len() != 1) {
        return Ok(Opened::Members(Members(members.map(Option::unwrap_or_default))));
    }
    let sources = members.map(|members| Some(members?.pop()?.source));
    Ok(if has_ir.left || has_ir.right { Opened::Modules(sources) } else { Opened::Objects(sources) })
}

impl Members {
    /// Whether there are members, and all are machine code.
    pub fn lack_bitcode(&self) -> bool {
        let all = || self.0.left.iter().chain(&self.0.right);
        all().next().is_some() && !all().any(|member| member.has_ir || encloses_bitcode(&member.source))
    }

    /// As if the two were directories. Each member has its newest name.
    pub fn into_files(self, worker: &mut Worker) -> Vec<FilePair> {
        let members = self.0;
        let partners = partners(members.as_ref().map(Vec::as_slice));
        let placed = members.right.iter().zip(&partners).filter_map(|(right, &partner)| {
            Some(Placed { name: name_of(right), left_position: partner?, member: right })
        });
        let order = match order::contests(&placed.collect::<Vec<_>>(), worker) {
            Ok(contests) if contests.is_empty() => None,
            Ok(contests) => Some((Holds::Order(contests), Pair::default())),
            Err(error) => {
                let cause = Content::Unreadable(format!("cannot tell whether the order of members matters: {error:#}"));
                Some((Holds::Bytes, Pair::from_fn(|_| Some(cause.clone()))))
            }
        };

        let mut left: Vec<Option<Member>> = members.left.into_iter().map(Some).collect();
        let mut files = Vec::new();
        for (member, partner) in members.right.into_iter().zip(partners) {
            files.push(file_of(Pair::new(partner.and_then(|index| left[index].take()), Some(member))));
        }
        files.extend(left.into_iter().flatten().map(|member| file_of(Pair::new(Some(member), None))));
        files.extend(order.map(|(holds, contents)| FilePair { holds, ..FilePair::new(ORDER.into(), contents) }));
        files
    }
}

fn file_of(members: Pair<Option<Member>>) -> FilePair {
    let name = members.as_ref().map(Option::as_ref).newest().map_or("", name_of).to_owned();
    let has_ir = members.left.iter().chain(&members.right).any(|member| member.has_ir);
    let content = |member: Member| {
        if member.has_ir == has_ir {
            Content::Loaded(member.source)
        } else {
            Content::Unreadable(NoBitcode::of(&member.source).to_string())
        }
    };
    let file = FilePair::new(name.into(), members.map(|member| member.map(content)));
    FilePair { holds: if has_ir { Holds::Ir } else { Holds::Bytes }, ..file }
}

/// The module of an input that must hold just one.
pub fn only_module(source: Source) -> Result<Source> {
    let name = source.name.clone();
    let mut members = load::unpack(source)?.members;
    ensure!(members.len() == 1, "{name} holds {} modules, where one is needed", members.len());
    Ok(members.remove(0).source)
}

/// For each right member, the position of its partner: by the whole name, then without the folder that a thin archive
/// gives, then less hashes. Members of one name pair in order.
fn partners(members: Pair<&[Member]>) -> Vec<Option<usize>> {
    let keys: [fn(&str) -> Cow<str>; 3] =
        [|name| name.into(), |name| without_folder(name).into(), |name| without_hashes(without_folder(name)).into()];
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
    // The only module of each side is the same one, whatever it is called.
    let modules = members.map(|members| (0..members.len()).filter(|&index| members[index].has_ir).collect::<Vec<_>>());
    if let (&[left], &[right]) = (modules.left.as_slice(), modules.right.as_slice())
        && !is_taken[left]
    {
        partners[right].get_or_insert(left);
    }
    partners
}

/// The number of a module stays, as in `a.o/1`.
fn without_folder(name: &str) -> &str {
    let file = name.trim_end_matches(|last: char| last.is_ascii_digit()).strip_suffix('/').unwrap_or(name);
    &name[file.rfind('/').map_or(0, |slash| slash + 1)..]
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
