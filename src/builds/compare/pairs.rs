//! Pairs the exhibits of two builds, and makes files of them for the report.

use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::account::{Exhibit, Ir, Linked, Matter, bare};
use super::step::{Digest, Store};
use crate::pair::{Pair, Side};
use crate::review::listing::{Content, FilePair, Holds};
use crate::rust_library;

/// `versions` are what messages call the two sides.
pub fn files(exhibits: Pair<Vec<Exhibit>>, versions: Pair<&str>, store: &Store) -> Vec<FilePair> {
    let mut list = List { files: Vec::new(), versions, store };
    for (path, matters) in paired(exhibits) {
        list.add(&path, matters.as_ref().map(Option::as_ref));
    }
    list.files.sort_by(|one, other| one.paths.right.cmp(&other.paths.right));
    list.files
}

/// Only exhibits of one kind and name can pair. A file may have moved with its build folder, so its name is the bare one.
fn likeness(exhibit: &Exhibit) -> (Discriminant<Matter>, bool, String) {
    let name = if exhibit.compiled.is_some() { &exhibit.name } else { bare(&exhibit.name) };
    (discriminant(&exhibit.matter), exhibit.compiled.is_some(), name.to_owned())
}

/// Where a side has several of a likeness, they pair by their details or paths, and then in the order of their making.
fn paired(exhibits: Pair<Vec<Exhibit>>) -> Vec<(String, Pair<Option<Matter>>)> {
    let mut repeated = FxHashSet::default();
    for side in Side::BOTH {
        let mut seen = FxHashSet::default();
        repeated.extend(exhibits[side].iter().map(likeness).filter(|likeness| !seen.insert(likeness.clone())));
    }
    let (mut pairs, mut places) = (Vec::<(String, Pair<Option<Matter>>)>::new(), FxHashMap::default());
    for (side, exhibits) in [(Side::Left, exhibits.left), (Side::Right, exhibits.right)] {
        let mut counts = FxHashMap::default();
        for exhibit in exhibits {
            let (likeness, name) = (likeness(&exhibit), &exhibit.name);
            let is_repeated = repeated.contains(&likeness);
            let (stem, extension) = match &exhibit.compiled {
                Some((detail, end)) if is_repeated => {
                    (format!("{name} ({})", detail.replace('/', " ")), format!(".{end}"))
                }
                Some((_, end)) => (name.clone(), format!(".{end}")),
                None => (name.clone(), String::new()),
            };
            let key = (likeness, is_repeated.then(|| stem.clone()));
            let earlier: usize = *counts.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            let place = *places.entry((key, earlier)).or_insert(pairs.len());
            pairs.resize_with(pairs.len().max(place + 1), Default::default);
            pairs[place].0 = format!("{stem}{}{extension}", ".again".repeat(earlier));
            pairs[place].1[side] = Some(exhibit.matter);
        }
    }
    pairs
}

struct List<'a> {
    files: Vec<FilePair>,
    versions: Pair<&'a str>,
    store: &'a Store<'a>,
}

impl List<'_> {
    fn add(&mut self, path: &str, matters: Pair<Option<&Matter>>) {
        match (matters.left, matters.right) {
            (Some(Matter::Ir(left)), Some(Matter::Ir(right))) => self.add_ir(path, Pair::new(left, right)),
            (Some(Matter::Link(left)), Some(Matter::Link(right))) => self.add_link(path, Pair::new(left, right)),
            // What it is a copy of is compared anyway.
            (Some(Matter::Copy(_)), None) | (None, Some(Matter::Copy(_))) => {}
            (Some(matter), _) | (_, Some(matter)) => {
                let holds = match matter {
                    Matter::Ir(_) => Holds::Ir,
                    Matter::Bytes(_) => Holds::Bytes,
                    Matter::Link(_) => LINK_ARGUMENTS,
                    Matter::Text(what, _) => Holds::Text(what),
                    Matter::Copy(_) => Holds::Text("what it is a copy of"),
                };
                self.push(path, holds, matters.map(|matter| matter.map(Body::of)));
            }
            (None, None) => {}
        }
    }

    fn add_ir(&mut self, path: &str, sides: Pair<&Ir>) {
        self.push(path, Holds::Ir, sides.map(|side| Some(Body::Stored(&side.ir))));
        if let Some(file) = self.files.last_mut() {
            file.objects = sides.map(|side| Some(self.store.path(side.code.as_ref()?))).both();
        }
        let stem = path.strip_suffix(".ll").unwrap_or(path);
        // The same IR gives other code under options of code generation, or if its assembly includes a file.
        if sides.map(|side| &side.ir).agrees() {
            self.add_outcome(&format!("{stem}.o"), sides.map(|side| side.object.as_ref()));
        }
        for (item, texts) in rust_library::changes(sides.map(|side| &side.mir)) {
            self.push(
                &format!("{stem}.mir({item})"),
                Holds::Text("rustc's MIR"),
                texts.map(|text| text.map(Body::Text)),
            );
        }
        self.add_link(stem, sides.map(|side| &side.link));
    }

    fn add_link(&mut self, path: &str, links: Pair<&Linked>) {
        let is_one_compiler = links.map(|link| &link.compiler).agrees();
        let (given, all) = (links.map(|link| link.given.as_str()), links.map(|link| link.all.as_str()));
        if !given.agrees() {
            self.push(path, LINK_ARGUMENTS, given.map(|text| Some(Body::Text(text))));
        } else if is_one_compiler && !all.agrees() {
            self.push(path, LINK_ARGUMENTS, all.map(|text| Some(Body::Text(text))));
        } else if is_one_compiler && links.map(|link| &link.inputs).agrees() {
            // The linker may have read more than its command shows.
            self.add_outcome(path, links.map(|link| link.program.as_ref()));
        }
    }

    /// Adds what was made of the same inputs on both sides, if it is not the same.
    fn add_outcome(&mut self, path: &str, outcomes: Pair<Option<&Digest>>) {
        if let Some(outcomes) = outcomes.both().filter(|outcomes| !outcomes.agrees()) {
            self.push(path, Holds::Bytes, outcomes.map(|outcome| Some(Body::Stored(outcome))));
        }
    }

    fn push(&mut self, path: &str, holds: Holds, bodies: Pair<Option<Body>>) {
        let contents = Pair::from_fn(|side| {
            let name = format!("{path} of {}", self.versions[side]);
            Some(match bodies[side]? {
                Body::Stored(digest) => Content::File { path: self.store.path(digest), name },
                Body::Text(text) => Content::Memory { bytes: text.into(), name },
            })
        });
        self.files.push(FilePair { holds, ..FilePair::new(path.into(), contents) });
    }
}

const LINK_ARGUMENTS: Holds = Holds::Text("link arguments");

#[derive(Clone, Copy)]
enum Body<'m> {
    Stored(&'m Digest),
    Text(&'m str),
}

impl Body<'_> {
    fn of(matter: &Matter) -> Body<'_> {
        match matter {
            Matter::Ir(Ir { ir: digest, .. }) | Matter::Bytes(digest) => Body::Stored(digest),
            Matter::Link(Linked { given: text, .. }) | Matter::Text(_, text) | Matter::Copy(text) => Body::Text(text),
        }
    }
}
