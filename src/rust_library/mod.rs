//! The code that a Rust library offers to other crates, much of which is not in its own IR.
//!
//! rustc leaves small and `#[inline]` functions to their callers, so their IR comes from a second compile, which emits
//! every function. Generic functions and constants have no IR at all, and are compared as rustc's MIR. Of both kinds,
//! what is private is left out, since it shows in its callers; in doubt, a function is taken for public.

mod declarations;
mod mir;
mod module;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::demangle::demangle;
use crate::pair::Pair;
use declarations::Declarations;
use mir::Item;
use module::{Function, Module};

pub struct Offer {
    pub ir: String,
    pub mir: Mir,
}

/// The text of each function and constant that has no IR, by its path.
pub type Mir = BTreeMap<String, String>;

/// `built` is the library's own IR, and `folder` is for temporary files. `compile` runs rustc on the library again, with
/// these arguments in place of its `--emit` and `-o`, and returns whether that succeeded. It may fail on code that
/// nothing uses, and then there is no offer.
pub fn offer(
    crate_name: &str,
    built: &str,
    sources: &[PathBuf],
    folder: &Path,
    compile: impl FnOnce(&[OsString]) -> bool,
) -> Option<Offer> {
    let (all, mir) = (folder.join("all.ll"), folder.join("all.mir"));
    let mut arguments = Vec::from(["-Clink-dead-code", "-Ccodegen-units=1", "-Cdebuginfo=0"].map(OsString::from));
    // Incremental compilation is the one stable way to keep rustc from leaving small functions to their callers.
    // Then only those that other crates can reach are exported.
    arguments.push(with_path("-Cincremental=", &folder.join("incremental")));
    arguments.extend([with_path("--emit=llvm-ir=", &all), with_path("--emit=mir=", &mir)]);
    if !compile(&arguments) {
        return None;
    }
    Some(choose(crate_name, built, &fs::read_to_string(all).ok()?, &fs::read_to_string(mir).ok()?, sources))
}

/// The path and the two texts of each item that differs.
pub fn changes(mir: Pair<&Mir>) -> impl Iterator<Item = (&str, Pair<Option<&str>>)> {
    let paths: BTreeSet<&String> = mir.left.keys().chain(mir.right.keys()).collect();
    let items = paths.into_iter().map(move |path| (path.as_str(), mir.map(|mir| mir.get(path).map(String::as_str))));
    items.filter(|(_, texts)| !texts.agrees())
}

pub fn with_path(option: &str, path: &Path) -> OsString {
    OsString::from_iter([option.as_ref(), path.as_os_str()])
}

/// `all` and `mir` are from the second compile.
fn choose(crate_name: &str, built: &str, all: &str, mir: &str, sources: &[PathBuf]) -> Offer {
    let (declared, all, mut items) = (Declarations::read(sources), Module::new(all), mir::items(mir));
    // That of a tuple struct or a variant is the compiler's own.
    items.retain(|item| !item.is_function || !item.name.starts_with(char::is_uppercase) || declared.has(&item.name));
    let functions: Vec<Emitted> = all.functions().map(|function| Emitted::new(function, crate_name)).collect();
    let (without_ir, with_ir) = split_by_ir(&items, &functions, &declared);

    let counts = count(items.iter().map(|item| item.name.as_str()));
    let is_public = |name: &str| !declared.is_private(name, counts.get(name).copied().unwrap_or_default());
    // A closure or a function can leave a crate as an `impl Trait`.
    let leaking: Vec<&Item> = with_ir.iter().copied().filter(|item| item.result.contains('{')).collect();
    let mut mentioned: FxHashSet<&str> = leaking.iter().flat_map(|item| words(&item.result)).collect();
    // A single source file is compiled as a library even if it is a program.
    mentioned.insert("main");
    let offered = reach(without_ir, is_public, &mut mentioned);

    let plain: FxHashSet<&str> = with_ir.iter().map(|item| item.name.as_str()).collect();
    let has_leaking_closures: FxHashSet<&str> = leaking.iter().map(|item| item.name.as_str()).collect();
    let is_offered = |emitted: &&Emitted| {
        let name = emitted.name.as_str();
        if !emitted.function.is_hidden {
            true
        } else if !emitted.is_own
            || !plain.contains(name)
            || words(&emitted.path).any(|word| declared.is_parameter(word))
        {
            false
        } else if emitted.is_closure {
            has_leaking_closures.contains(name)
        } else {
            mentioned.contains(name) || (emitted.function.is_inline && is_public(name))
        }
    };
    let roots = functions.iter().filter(is_offered).map(|emitted| emitted.function.symbol);
    Offer { ir: Module::new(built).with(&all, roots), mir: mir::by_path(offered) }
}

/// A function of the second compile.
struct Emitted<'m> {
    function: Function<'m>,
    path: String,
    /// That of the function in the source, which for a closure is the one around it.
    name: String,
    is_closure: bool,
    is_own: bool,
}

impl<'m> Emitted<'m> {
    fn new(function: Function<'m>, crate_name: &str) -> Self {
        let symbol = crate::syntax::unquote(&function.symbol[1..]);
        let demangled = demangle(symbol);
        let is_own = demangled.as_ref().is_none_or(|path| path.contains(&format!("{crate_name}::")));
        let path = demangled.unwrap_or_else(|| symbol.to_owned());
        let (name, is_closure) = mir::name_in(&path);
        Emitted { function, path, name, is_closure, is_own }
    }
}

/// The items that may have no IR of their own, and those that may have. MIR does not say what is generic, so if a name
/// has more functions that do not look generic than it has symbols, those are in both lists.
fn split_by_ir<'i>(
    items: &'i [Item],
    functions: &[Emitted],
    declared: &Declarations,
) -> (Vec<&'i Item>, Vec<&'i Item>) {
    let looks_generic = |item: &&Item| {
        !item.is_function
            || declared.is_generic(&item.name)
            || words(&item.text).any(|word| declared.is_parameter(word))
    };
    let (mut without_ir, others): (Vec<&Item>, Vec<&Item>) = items.iter().partition(looks_generic);
    let own = functions.iter().filter(|emitted| emitted.is_own && !emitted.is_closure);
    let (emitted, needed) =
        (count(own.map(|one| one.name.as_str())), count(others.iter().map(|one| one.name.as_str())));
    let has_ir = |item: &&Item| emitted.get(item.name.as_str()) >= needed.get(item.name.as_str());
    without_ir.extend(others.iter().copied().filter(|item| !has_ir(item)));
    (without_ir, others)
}

/// The public items, and the private ones that they name in the end. All that these name goes into `mentioned`.
fn reach<'i>(
    mut waiting: Vec<&'i Item>,
    is_public: impl Fn(&str) -> bool,
    mentioned: &mut FxHashSet<&'i str>,
) -> Vec<&'i Item> {
    let mut reached = Vec::new();
    loop {
        let found: Vec<&Item> =
            waiting.extract_if(.., |item| is_public(&item.name) || mentioned.contains(item.name.as_str())).collect();
        if found.is_empty() {
            return reached;
        }
        mentioned.extend(found.iter().flat_map(|item| words(&item.text).filter(|word| *word != item.name)));
        reached.extend(found);
    }
}

fn count<'n>(names: impl Iterator<Item = &'n str>) -> FxHashMap<&'n str, usize> {
    let mut counts = FxHashMap::default();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
