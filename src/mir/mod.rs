//! Machine IR, from `.mir` files and from dumps, to a [`Diff`]. LLVM's C API cannot read it, so this is a front end of
//! its own.
//!
//! [`read`] finds each function's text, and [`words`] takes the noise out of it, which gives a [`Function`]. As for IR,
//! [`pairing`] proposes a map, [`check`] decides what differs under it, and [`explain`] puts that into rows.

mod check;
mod choice;
mod explain;
mod function;
mod line;
mod module;
mod pairing;
mod read;
mod words;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diff::{Diff, Section, SectionKind};
use crate::engine::{DifferenceEngine, Partners};
use crate::ir::{ItemKind, Module};
use crate::lists::interleave;
use crate::lists::matches_in_order;
use crate::load::{self, Source};
use crate::pair::{Pair, Side};
use crate::syntax::{unescape, unquote};
use choice::{Candidate, Fate};
use explain::Explainer;
use function::Function;
use module::Surroundings;
use pairing::Solution;
pub use read::{DUMP_END, DUMP_START, dumped_name};
use read::{Form, Printed};
pub use words::is_instruction;

/// What the embedded modules say about the functions. Of dumps, nothing is known.
#[derive(Default)]
struct Ir<'m> {
    partners: Partners<'m>,
    internal: FxHashSet<Vec<u8>>,
}

/// Whether it is a `.mir` file, or dumps of machine functions.
pub fn is_machine_ir(content: &[u8]) -> bool {
    Form::of(content).is_some()
}

/// How many instructions the dump of a function has, debug instructions aside.
pub fn instruction_count(dump: &str) -> usize {
    let body = dump.lines().map(words::without_slot_index).skip_while(|line| !words::is_label(line));
    body.filter(|line| words::is_instruction(line) && !words::is_debug_instruction(line)).count()
}

/// Compares two inputs, of which at least one [is Machine IR](is_machine_ir). The other may be empty.
pub fn compare(engine: &DifferenceEngine, sources: Pair<&Source>) -> Result<Diff> {
    let forms = sources.map(|source| Form::of(source.content()));
    if let Some((side, _)) = forms.only().filter(|&(side, _)| !sources[side.other()].content().trim_ascii().is_empty())
    {
        bail!("{} is Machine IR, but {} is not", sources[side].name, sources[side.other()].name);
    }
    if forms.both().is_some_and(|forms| !forms.agrees()) {
        let dump = if forms.left == Some(Form::Dump) { Side::Left } else { Side::Right };
        bail!(
            "{} is a dump and {} is a .mir file, and LLVM prints the two differently",
            sources[dump].name,
            sources[dump.other()].name
        );
    }
    let read = |side: Side| {
        let mut text = String::new();
        crate::decode::push_decoded(&mut text, sources[side].content());
        let printed = forms[side].map_or(Ok(Printed::default()), |form| form.read(&text, engine.rules));
        printed.with_context(|| format!("cannot read {} as Machine IR", sources[side].name))
    };
    let printed = Pair::in_parallel(read).transpose()?;
    let load_ir = |side: Side| load::load(&Source::new(&sources[side].name, printed[side].ir.as_bytes())?);
    let mut modules = Pair::in_parallel(load_ir).transpose()?;
    load::spell_alike([&mut modules.left, &mut modules.right]);

    let mut diff = engine.diff(&modules.left, &modules.right);
    let mut partners = engine.partners(modules.as_ref());
    // Where the IR changed, its values pair by guesswork, and a wrong guess would mark their users here as well.
    for section in diff.sections.iter().filter(|section| section.kind == SectionKind::Function) {
        partners.locals.remove(section.name.left.as_deref().unwrap_or_default());
    }
    let internal = internal_functions(&modules.left).chain(internal_functions(&modules.right)).collect();
    add_functions(engine, printed.as_ref(), &Ir { partners, internal }, &mut diff);
    if engine.prover.is_some() {
        diff.warnings.push("--prove does not read Machine IR, so no machine function gets a verdict".to_owned());
    }
    if forms.newest() == Some(Form::Dump) {
        diff.warnings.push("a dump does not say what metadata such as `!3` holds, so that is not compared".to_owned());
    }
    Ok(diff)
}

/// Compares two dumps from a log. Either may be empty.
pub fn compare_dumps(engine: &DifferenceEngine, texts: Pair<&str>) -> Result<Diff> {
    let printed = texts.map(|text| Form::Dump.read(text, engine.rules)).transpose()?;
    let mut diff = Diff::default();
    add_functions(engine, printed.as_ref(), &Ir::default(), &mut diff);
    Ok(diff)
}

/// Adds the machine functions to the diff of the IR.
fn add_functions(engine: &DifferenceEngine, printed: Pair<&Printed>, ir: &Ir, diff: &mut Diff) {
    let surroundings = Surroundings::new(printed.map(|printed| printed.ir.as_str()), &ir.partners, engine.rules);
    let locals: FxHashMap<_, _> = ir.partners.locals.iter().map(|(name, locals)| (plain(name), &locals[..])).collect();
    let candidates = pair_functions(printed, &ir.partners);
    let choice = choice::choose(&engine.selection, &candidates, &ir.internal);
    diff.unmatched.retain(|wanted| !choice.matched.contains(wanted));

    let compared = candidates.par_iter().zip(choice.fates).filter(|&(_, fate)| fate != Fate::NotChosen);
    let sections = compared.filter_map(|(&functions, fate)| {
        let locals = functions.left.and_then(|function| locals.get(function.name.as_bytes()).copied());
        Some((compare_function(engine, functions, surroundings.as_ref(), locals.unwrap_or_default())?, fate))
    });
    for (section, fate) in sections.collect::<Vec<_>>() {
        match fate {
            Fate::Excluded => diff.hidden.symbols += 1,
            _ => diff.sections.push(section),
        }
    }
    diff.sections.sort_by_key(Section::only_in);
}

fn internal_functions(module: &Module) -> impl Iterator<Item = Vec<u8>> {
    let functions = module.items_of(ItemKind::Function);
    functions
        .filter(|&item| matches!(module.linkage(item), "internal" | "private"))
        .map(|item| plain(module.name(item)))
}

/// A name of the IR as Machine IR writes it, with no quotes or escapes.
fn plain(printed: &str) -> Vec<u8> {
    unescape(unquote(printed))
}

/// Machine functions pair as their IR does, or else by name.
fn pair_functions<'p>(printed: Pair<&'p Printed>, partners: &Partners) -> Vec<Candidate<'p>> {
    let numbers: Pair<FxHashMap<Vec<u8>, usize>> =
        Pair::from_fn(|side| partners.symbols.iter().map(|names| plain(names[side])).zip(0..).collect());
    let key = |side: Side, index: usize| {
        let name = &printed[side].functions[index].name;
        numbers[side].get(name.as_bytes()).ok_or(name)
    };
    let indices = printed.map(|printed| Vec::from_iter(0..printed.functions.len()));
    let matches = matches_in_order(indices.as_ref().map(Vec::as_slice), key);
    let rights: FxHashMap<usize, usize> = matches.iter().map(|pair| (pair.left, pair.right)).collect();
    let merged = interleave(indices, |left| rights.get(&left).copied());
    merged.iter().map(|indices| Pair::from_fn(|side| Some(&printed[side].functions[indices[side]?]))).collect()
}

/// `locals` are the values of the IR function that are known to correspond. `None` if nothing differs.
fn compare_function(
    engine: &DifferenceEngine,
    printed: Candidate,
    surroundings: Pair<&Surroundings>,
    locals: &[Pair<&str>],
) -> Option<Section> {
    let functions = Pair::from_fn(|side| match printed[side] {
        Some(printed) => Function::new(printed, surroundings[side]),
        None => Function::default(),
    });
    let functions = functions.as_ref();
    let Solution { map, verdicts, .. } = pairing::pair(functions, locals);
    if verdicts.marked() == 0 && printed.both().is_some() {
        return None;
    }
    let explainer = Explainer { functions, surroundings, map: &map, verdicts: &verdicts, detail: engine.detail };
    Some(explainer.section(printed.map(|function| Some(function?.name.as_str()))))
}
