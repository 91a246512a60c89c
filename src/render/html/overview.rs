//! The first screen: the verdict, what could not be compared, the effects, and each distinct edit once.

use askama::Template;
use askama::filters::{Html, escape};

use super::part::Part;
use super::rows::{Rows, Setting};
use super::symbol::Symbol;
use crate::diff::{EditKey, Effect, Group, Outcome, Row, SectionKind, Subject, Totals};
use crate::render::effects::{Ranking, details};
use crate::render::wording::{counted, grouped};

const KINDS: [SectionKind; 7] = [
    SectionKind::Function,
    SectionKind::MachineFunction,
    SectionKind::Global,
    SectionKind::Type,
    SectionKind::Module,
    SectionKind::Directives,
    SectionKind::NotIr,
];
const PROBLEMS_IN_VIEW: usize = 3;
const FUNCTIONS_IN_VIEW: usize = 4;
const EDITS_IN_VIEW: usize = 8;
const EDITS_LISTED: usize = 500;
const PLACES_LISTED: usize = 8;
const MOST_TOKENS_IN_EXAMPLE: usize = 32;

#[derive(Template)]
#[template(path = "overview.html")]
pub struct Overview<'a> {
    parts: &'a [Part<'a>],
    totals: Totals,
    problems: Vec<(&'a Part<'a>, &'a String)>,
    ranking: Ranking<Link<'a>>,
    edits: Vec<ListedEdit<'a>>,
    distinct_edits: usize,
}

struct ListedEdit<'a> {
    number: usize,
    key: EditKey,
    count: usize,
    /// Of the most frequent edit's count, in per cent.
    share: usize,
    /// As markup.
    description: String,
    example: Option<Rows<'a>>,
    places: Vec<Link<'a>>,
}

/// A symbol to link to, with the part that it is in.
type Link<'a> = (&'a Part<'a>, &'a Symbol<'a>);

impl<'a> Overview<'a> {
    pub fn new(parts: &'a [Part<'a>], totals: Totals, groups: &'a [Group], examples: Setting) -> Self {
        let mut places: Vec<Vec<Link>> = vec![Vec::new(); groups.len()];
        let mut ranking = Ranking::default();
        for (part, symbol) in parts.iter().flat_map(|part| part.symbols.iter().map(move |symbol| (part, symbol))) {
            symbol.edits.iter().for_each(|&number| places[number].push((part, symbol)));
            ranking.add(part.entry, symbol.section, (part, symbol));
        }
        let listed = |(number, group): (usize, &'a Group)| ListedEdit {
            number,
            key: group.edit.key(),
            count: group.count,
            share: 100 * group.count / groups[0].count,
            description: group.edit.with_short_symbols().describe(as_code),
            example: is_short(&group.example).then(|| Rows::new(std::slice::from_ref(&group.example), examples)),
            places: std::mem::take(&mut places[number]),
        };
        let mut problems: Vec<_> =
            parts.iter().flat_map(|part| part.problems().iter().map(move |problem| (part, problem))).collect();
        // A file that was not compared at all matters more than a warning about one that was.
        problems.sort_by_key(|(part, _)| part.entry.diff().is_some());
        Overview {
            parts,
            totals,
            problems,
            ranking: ranking.sorted(),
            edits: groups.iter().enumerate().take(EDITS_LISTED).map(listed).collect(),
            distinct_edits: groups.len(),
        }
    }

    /// Clauses such as `Differences in 12 functions and 1 global`, each with whether ticks bear on it.
    fn headline(&self) -> Vec<(String, bool)> {
        let Totals { same, different, one_sided, trouble, files, passes, .. } = self.totals;
        let symbols = kinds(self.parts.iter().flat_map(|part| &part.symbols));
        let differences = match (passes, files) {
            (0, 0) => format!("Differences in {symbols}"),
            (0, _) => format!("{} with differences, in {symbols}", counted(different, "file")),
            _ if different < passes => format!("{} of {} changed the IR", grouped(different), counted_passes(passes)),
            _ => format!("{} changed the IR", counted_passes(different)),
        };
        // Trouble that is no pass's own has cut the run short.
        let ending = self.parts.iter().find_map(|part| match (&part.entry.subject, &part.entry.outcome) {
            (Subject::Inputs(_), Outcome::Trouble(cause)) if passes > 0 => cause.split([';', '\n']).next(),
            _ => None,
        });
        let trouble = trouble - usize::from(ending.is_some());
        let clauses = [
            ending.map(|cause| (format!("{cause}, so the history is incomplete"), false)),
            (different > 0).then_some((differences, true)),
            (one_sided > 0).then(|| (format!("{} on one side only", counted(one_sided, "file")), false)),
            (trouble > 0).then(|| (format!("{} could not be compared", grouped(trouble)), false)),
        ];
        let clauses: Vec<_> = clauses.into_iter().flatten().collect();
        let otherwise = if same > 0 { "No differences" } else { "Nothing to report" };
        if clauses.is_empty() { vec![(otherwise.to_owned(), false)] } else { clauses }
    }

    /// How widely an edit occurs. Passes meet the same few functions again and again, so they are what is counted.
    fn extent(&self, edit: &ListedEdit) -> String {
        if self.totals.passes > 1 {
            counted_passes(edit.places.chunk_by(|(one, _), (next, _)| one.id == next.id).count())
        } else {
            kinds(edit.places.iter().map(|&(_, symbol)| symbol))
        }
    }
}

/// A table that changed in hundreds of places would be the example of hundreds of edits, and show none of them well.
fn is_short(row: &Row) -> bool {
    [&row.lines.left, &row.lines.right].into_iter().flatten().all(|line| line.emphasis.len() <= MOST_TOKENS_IN_EXAMPLE)
}

fn as_code(text: &str) -> String {
    let Ok(text) = escape(text, Html);
    format!("<code>{text}</code>")
}

/// As markup.
fn describe(effect: &Effect, times: &usize) -> String {
    let Ok(details) = escape(details(effect, *times), Html);
    format!("{}{details}", effect.describe(as_code))
}

fn counted_passes(count: usize) -> String {
    format!("{} {}", grouped(count), if count == 1 { "pass" } else { "passes" })
}

/// For the script, as in `function|1 function|2 functions;...`.
fn words_for_kinds() -> String {
    KINDS.map(|kind| format!("{}|{}|{}", kind.noun(), kind.counted(1), kind.counted(2))).join(";")
}

/// As in `12 functions, 2 globals and 1 type`.
fn kinds<'a>(symbols: impl Iterator<Item = &'a Symbol<'a>> + Clone) -> String {
    let phrase = |kind: SectionKind| {
        let count = symbols.clone().filter(|symbol| symbol.section.kind == kind).count();
        (count > 0).then(|| kind.counted(count))
    };
    match KINDS.into_iter().filter_map(phrase).collect::<Vec<_>>().as_slice() {
        // Only hashes can differ without a section to show for it.
        [] => "the names of symbols".to_owned(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}
