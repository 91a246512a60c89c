//! LLVM 22 drops the size and the attributes from a lifetime marker, and the whole marker unless it is on an `alloca`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::pointees::Opaque;
use super::{Finder, Found};
use crate::hash::hash;
use crate::ir::{Function, LossKind, Module, Opcode};
use crate::load::input::Input;
use crate::load::survey::{Extent, NameId, Survey};
use crate::load::words::{as_ascii, words};
use crate::syntax::{Details, Layout, LineKind, classify};

const MARKER: &str = "@llvm.lifetime.";

pub(super) fn find<'f>(finder: &Finder<'f>) -> Vec<Found<'f>> {
    let (survey, markers) = (finder.survey, names_of_markers(finder.survey));
    if has_size(survey, &markers) != Some(true) {
        return Vec::new();
    }
    let layout = finder.module.layout();
    let is_marked = |extent: &&Extent| survey.mentions_in(extent).iter().any(|it| markers.contains(&it.name));
    let functions = finder.loaded_extents().filter(|extent| extent.kind == LineKind::Define).filter(is_marked);
    functions.filter_map(|owner| find_in(finder, owner, layout.as_ref())).flatten().collect()
}

pub(super) fn may_be_old(survey: &Survey) -> bool {
    /// Attributes that came with the release in which markers lost their size.
    const NEW_WORDS: [&str; 2] = ["target_mem", "nocreateundeforpoison"];
    let is_new =
        |group| NEW_WORDS.iter().any(|word| memchr::memmem::find(survey.text_of(group), word.as_bytes()).is_some());
    let by_attributes = || !survey.text.is_empty() && !survey.extents_of(LineKind::AttributeGroup).any(is_new);
    has_size(survey, &names_of_markers(survey)).unwrap_or_else(by_attributes)
}

pub(super) fn is_upgraded_bitcode(input: &Input, module: &Module) -> bool {
    input.source.is_bitcode() && input.writer.is_some_and(|writer| writer.major < 22) && module.spelling >= 22
}

fn names_of_markers(survey: &Survey) -> FxHashSet<NameId> {
    survey.names.indices().filter(|&name| survey.name(name).starts_with(MARKER.as_bytes())).collect()
}

/// `None` if the text has no marker.
fn has_size(survey: &Survey, markers: &FxHashSet<NameId>) -> Option<bool> {
    let first = survey.mentions.iter().find(|mention| !markers.is_empty() && markers.contains(&mention.name))?;
    let arguments = survey.text[survey.range_of(*first).end..].trim_ascii_start().strip_prefix(b"(")?;
    Some(arguments.trim_ascii_start().starts_with(b"i64"))
}

fn find_in<'f>(finder: &Finder<'f>, owner: &'f Extent, layout: Option<&Layout>) -> Option<Vec<Found<'f>>> {
    let (module, item) = (finder.module, &finder.module.items[finder.item(owner)?]);
    let function = item.body.as_ref()?;
    let printed = module.str(item.line.span.through(function.locals.last()?.line.span));
    // An older LLVM keeps it all.
    if printed.split(MARKER).skip(1).any(|call| call.split_once('(').is_some_and(|(_, rest)| rest.starts_with("i64"))) {
        return None;
    }
    let text = finder.survey.text_of(owner);
    let are_all_kept = printed.matches(MARKER).count() == memchr::memmem::find_iter(text, MARKER).count();
    let allocas = sizes_of_allocas(finder, function, layout);

    let (mut found, mut position) = (Vec::new(), owner.text.start);
    let (mut block, mut casts) = (String::new(), FxHashMap::<String, String>::default());
    // How many accesses and calls of the block have come before.
    let mut step = 0;
    for raw in text.split_inclusive(|&byte| byte == b'\n') {
        let line = as_ascii(raw);
        if let (LineKind::Label, label) = classify(&line, 0) {
            (block, step) = (line[label.range()].to_owned(), 0);
        }
        let all = Opaque::of(&line).words;
        let uncast = |name: &str| casts.get(name).map_or(name, String::as_str).to_owned();
        if let Some(at) = all.iter().position(|word| word.starts_with(MARKER)) {
            let after = &line[line.find(all[at])? + all[at].len()..];
            let arguments: Vec<&str> = words(after).skip(1).take_while(|it| it.depth > 0).map(|it| it.text).collect();
            let size = arguments.split(|&word| word == ",").next().and_then(<[_]>::last).copied();
            let pointer = uncast(arguments.iter().rfind(|word| word.starts_with(['%', '@'])).unwrap_or(&""));
            let pointer = pointer.strip_prefix('%').unwrap_or(&pointer);
            let (is_start, whole) = (all[at].contains(".start"), allocas.get(pointer));
            // The size of the whole object says nothing that its `alloca` does not.
            let size = size.filter(|&size| size != "-1" && whole.copied().flatten() != size.parse().ok());
            let (kind, dropped) = if are_all_kept || whole.is_some() {
                (LossKind::LifetimeSize, hash(size))
            } else {
                (LossKind::LifetimeMarker, hash((size, step)))
            };
            let locals = vec![pointer.to_owned(), block.clone()];
            found.push(Found { locals, ..Found::new(kind, owner, position, hash(is_start), dropped) });
        } else if let [result, "=", "bitcast", "ptr", value, ..] = all[..] {
            casts.insert(result.to_owned(), uncast(value));
        } else {
            let is_effect =
                |word: &&str| matches!(*word, "load" | "store" | "call" | "atomicrmw" | "cmpxchg" | "fence");
            step += usize::from(all.iter().any(is_effect) && !line.contains("@llvm.dbg."));
        }
        position += raw.len();
    }
    Some(found)
}

/// By name. A size that is not fixed is `None`.
fn sizes_of_allocas<'f>(
    finder: &Finder<'f>,
    function: &Function,
    layout: Option<&Layout>,
) -> FxHashMap<&'f str, Option<u64>> {
    let size = |alloca| {
        let view = finder.module.view(alloca).filter(|view| view.operands.is_empty())?;
        let Details::Type(ty) = &view.details else { return None };
        layout?.size(ty)
    };
    let allocas = function.locals.iter().filter(|local| local.opcode == Opcode::Alloca);
    allocas.map(|alloca| (finder.module.str(alloca.name), size(alloca))).collect()
}
