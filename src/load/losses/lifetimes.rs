//! LLVM 22 drops the size from a lifetime marker, and the whole marker unless it is on an `alloca`.

use std::ops::Range;

use memchr::memmem::find_iter;
use rustc_hash::FxHashSet;

use super::{Finder, Found, shape};
use crate::hash::hash;
use crate::ir::LossKind;
use crate::load::survey::{Extent, NameId};
use crate::load::words::{as_ascii, words};
use crate::syntax::LineKind;

const MARKER: &str = "@llvm.lifetime.";

pub(super) fn find<'f>(finder: &Finder<'f>) -> Vec<Found<'f>> {
    let survey = finder.survey;
    let is_marker = |&name: &NameId| survey.name(name).starts_with(MARKER.as_bytes());
    let markers: FxHashSet<NameId> = survey.names.indices().filter(is_marker).collect();
    let mut found = Vec::new();
    for owner in finder.loaded_extents().filter(|extent| extent.kind == LineKind::Define && !markers.is_empty()) {
        let calls = survey.mentions_in(owner).iter().filter(|mention| markers.contains(&mention.name));
        let calls: Vec<Range<usize>> = calls.map(|&mention| survey.range_of(mention)).collect();
        let has_size = |call: &Range<usize>| survey.text[call.end..].trim_ascii_start().starts_with(b"(i64");
        if !calls.iter().any(has_size) {
            continue;
        }
        let are_all_kept = count_printed(finder, owner).is_none_or(|printed| printed == calls.len());
        for call in calls {
            let line = finder.survey.line_around(call.start);
            let text = as_ascii(&survey.text[call.end..line.end.max(call.end)]);
            let arguments: Vec<&str> =
                words(&text).skip(1).take_while(|word| word.depth > 0).map(|word| word.text).collect();
            let is_start = survey.text[call.start + MARKER.len()..].starts_with(b"start");
            let size = arguments.split(|&word| word == ",").next().and_then(<[_]>::last);
            let mut add =
                |kind, dropped| found.push(Found { kind, owner, position: line.start, rest: hash(is_start), dropped });
            add(LossKind::LifetimeSize, hash(size));
            if !are_all_kept {
                // The line that follows stands for where the marker was.
                let next = as_ascii(&survey.text[finder.survey.line_around((line.end + 1).min(survey.text.len()))]);
                add(LossKind::LifetimeMarker, hash((arguments.last(), shape(words(&next).map(|word| word.text)))));
            }
        }
    }
    found
}

fn count_printed(finder: &Finder, function: &Extent) -> Option<usize> {
    let item = &finder.module.items[finder.item(function)?];
    let last = item.body.as_ref()?.locals.last()?;
    Some(find_iter(finder.module.str(item.line.span.through(last.line.span)).as_bytes(), MARKER).count())
}
