//! A self-contained page. The templates write all of it; its script only filters, folds and navigates.

mod address;
mod graph;
mod hunks;
mod marks;
mod numbers;
mod overview;
mod part;
mod rows;
mod symbol;

use anyhow::Result;
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::brief::{Brief, ShortNames};
use super::terminal::printable;
use super::wording::rehashed_summary;
use crate::diff::{Entry, Groups, Subject, Totals};
use numbers::EditNumbers;
use overview::Overview;
use part::Part;
use rows::Setting;

const STYLE: &str = concat!(include_str!("assets/page.css"), include_str!("assets/symbol.css"));
const SCRIPT: &str = concat!(
    include_str!("assets/lazy.js"),
    include_str!("assets/views.js"),
    include_str!("assets/copying.js"),
    include_str!("assets/graphs.js"),
    include_str!("assets/ticks.js"),
    include_str!("assets/search.js"),
    include_str!("assets/filter.js"),
    include_str!("assets/places.js"),
    include_str!("assets/navigate.js"),
);

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    overview: Overview<'a>,
    parts: &'a [Part<'a>],
    has_timeline: bool,
    /// If there are proofs, whether the switch that hides what is proved starts on.
    only_unproved: Option<bool>,
    largest_part: usize,
    /// Lets the script run, and no other.
    script_hash: String,
}

/// The entries should have [`Detail::Context`](crate::diff::Detail::Context). `totals` also count those left out.
pub fn page(title: &str, entries: &mut [Entry], totals: Totals, only_unproved: bool) -> Result<String> {
    let mut brief = Brief::default();
    let names: Vec<ShortNames> = entries.iter_mut().map(|entry| brief.prepare(entry)).collect();
    let entries = &*entries;
    let mut groups = Groups::keeping(0);
    entries.iter().for_each(|entry| groups.add(entry));
    let groups = groups.sorted();
    let numbers = EditNumbers::new(&groups);
    let reach = hunks::reach(entries.iter().flat_map(Entry::sections));
    let parts = (address::of_entries(entries), entries, &names).into_par_iter();
    let parts: Vec<Part> = parts.map(|(id, entry, names)| Part::new(id, entry, reach, &numbers, names)).collect();
    let no_names = ShortNames::default();
    let examples = Setting { numbers: &numbers, names: &no_names, replacements: None };
    let page = Page {
        title,
        only_unproved: totals.verdicts.describe().map(|_| only_unproved),
        overview: Overview::new(&parts, totals, &groups, examples),
        parts: &parts,
        has_timeline: matches!(entries, [Entry { subject: Subject::Pass(_), .. }, _, ..]),
        largest_part: parts.iter().map(|part| part.tally.0.total()).max().unwrap_or_default(),
        // A browser hashes the script with Unix line ends, whatever the checkout has.
        script_hash: BASE64_STANDARD.encode(Sha256::digest(SCRIPT.replace('\r', ""))),
    };
    // A browser would hide control characters, and a terminal would obey them.
    Ok(page.render()?.lines().flat_map(|line| [printable(line), "\n".into()]).collect())
}
