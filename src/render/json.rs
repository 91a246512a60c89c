//! `--format json`. The types here are the schema in docs/formats.md: a field may be added, but
//! none is removed or changes its meaning without a new [`VERSION`].

use std::fmt;

use serde::Serialize;

use super::Report;
use super::terminal::{Role, Terminal, is_control};
use crate::diff::{self, Groups, Hidden, Outcome, RowKind, SectionKind, Subject, Totals, VerdictCounts};
use crate::pair::Pair;

const VERSION: u32 = 1;

/// Writes a line for each entry as it comes.
#[derive(Default)]
pub struct Json {
    /// Whether to leave out the sections that are proved. The statuses and the counts still have them.
    only_unproved: bool,
    with_effects: bool,
    has_started: bool,
    groups: Option<Groups>,
}

impl Json {
    pub fn new(with_groups: bool, with_effects: bool, only_unproved: bool) -> Json {
        Json { only_unproved, with_effects, has_started: false, groups: with_groups.then(Groups::default) }
    }

    /// Opens the document, or ends the entry before with `separator`.
    fn go_on(&mut self, out: &mut Terminal, separator: &str) -> fmt::Result {
        let opening = format!(r#"{{"version":{VERSION},"entries":["#);
        out.write_line(Role::Plain, if std::mem::replace(&mut self.has_started, true) { separator } else { &opening })
    }
}

impl Report for Json {
    fn add(&mut self, out: &mut Terminal, entry: &diff::Entry) -> fmt::Result {
        self.groups.iter_mut().for_each(|groups| groups.add(entry));
        self.go_on(out, ",")?;
        let shown = entry.sections().iter().filter(|section| !(self.only_unproved && section.is_proved()));
        let section = |it| Section { effects: self.with_effects.then(|| Effects::from(it)), ..Section::from(it) };
        write_after(out, "", &Entry::new(entry, shown.map(section).collect()))
    }

    fn finish(mut self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        self.go_on(out, "")?;
        write_after(out, r#"],"summary":"#, &Summary::from(totals))?;
        if let Some(groups) = self.groups.map(Groups::sorted) {
            write_after(out, r#","groups":"#, &groups.iter().map(Group::from).collect::<Vec<_>>())?;
        }
        out.write_line(Role::Plain, "}")
    }
}

pub(super) fn write_after(out: &mut Terminal, lead: &str, value: &impl Serialize) -> fmt::Result {
    let json = serde_json::to_string(value).map_err(|_| fmt::Error)?;
    out.write(Role::Plain, lead)?;
    // JSON lets DEL, the C1 controls and the bidirectional ones stand raw, and a terminal obeys them.
    for piece in json.split_inclusive(is_control) {
        let text = piece.trim_end_matches(is_control);
        out.write(Role::Plain, text)?;
        piece[text.len()..]
            .chars()
            .try_for_each(|control| out.write(Role::Plain, &format!("\\u{:04x}", u32::from(control))))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Sides<T> {
    left: T,
    right: T,
}

fn sides<'a, T, U>(pair: &'a Pair<T>, convert: impl Fn(&'a T) -> U) -> Sides<U> {
    Sides { left: convert(&pair.left), right: convert(&pair.right) }
}

fn kind_name(kind: SectionKind) -> &'static str {
    match kind {
        SectionKind::MachineFunction => "machine-function",
        SectionKind::NotIr => "not-ir",
        _ => kind.noun(),
    }
}

fn list<'a, T: 'a, U: From<&'a T>>(items: impl IntoIterator<Item = &'a T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

#[derive(Serialize)]
struct Summary {
    same: bool,
    entries: Statuses,
    counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    proofs: Option<Proofs>,
    #[serde(skip_serializing_if = "Hidden::is_empty")]
    hidden: Hidden,
}

#[derive(Serialize)]
struct Proofs {
    proved: bool,
    equivalent: usize,
    refines: usize,
    differs: usize,
    unknown: usize,
}

#[derive(Serialize)]
struct Statuses {
    same: usize,
    different: usize,
    one_sided: usize,
    error: usize,
}

impl From<&Totals> for Summary {
    fn from(totals: &Totals) -> Self {
        let Totals { same, different, one_sided, trouble, lines, .. } = *totals;
        let VerdictCounts { equivalent, refines, differs, unknown } = totals.verdicts;
        let proofs = Proofs { proved: totals.is_proved(), equivalent, refines, differs, unknown };
        Summary {
            proofs: (totals.verdicts != VerdictCounts::default()).then_some(proofs),
            same: totals.is_same(),
            entries: Statuses { same, different, one_sided, error: trouble },
            counts: lines.into(),
            hidden: totals.hidden.clone(),
        }
    }
}

#[derive(Serialize)]
struct Counts {
    added: usize,
    removed: usize,
    changed: usize,
}

impl From<diff::Counts> for Counts {
    fn from(diff::Counts { added, removed, changed }: diff::Counts) -> Self {
        Counts { added, removed, changed }
    }
}

/// It is flattened, into one field that has the variant's name.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum About<'a> {
    Inputs(Sides<&'a str>),
    File(&'a str),
    Pass { number: Option<u64>, name: &'a str, unit: &'a str },
}

impl<'a> From<&'a Subject> for About<'a> {
    fn from(subject: &'a Subject) -> Self {
        match subject {
            Subject::Inputs(names) => About::Inputs(sides(names, String::as_str)),
            Subject::File(path) | Subject::RenamedFile(Pair { right: path, .. }) => About::File(path),
            Subject::Pass(pass) => About::Pass { number: pass.number, name: &pass.name, unit: &pass.unit },
        }
    }
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    about: About<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    renamed_from: Option<&'a str>,
    status: &'static str,
    only_in: Option<&'static str>,
    error: Option<&'a str>,
    as_text: bool,
    counts: Counts,
    sections: Vec<Section<'a>>,
    rehashed: Vec<Sides<&'a str>>,
    warnings: &'a [String],
    #[serde(skip_serializing_if = "Hidden::is_empty")]
    hidden: Hidden,
}

impl<'a> Entry<'a> {
    fn new(entry: &'a diff::Entry, sections: Vec<Section<'a>>) -> Self {
        let (status, only_in, error) = match &entry.outcome {
            Outcome::OnlyIn(side, _) => ("one_sided", Some(side.name()), None),
            Outcome::Trouble(cause) => ("error", None, Some(cause.as_str())),
            _ => (if entry.is_same() { "same" } else { "different" }, None, None),
        };
        let diff = entry.diff();
        Entry {
            about: About::from(&entry.subject),
            renamed_from: match &entry.subject {
                Subject::RenamedFile(paths) => Some(&paths.left),
                _ => None,
            },
            status,
            only_in,
            error,
            as_text: matches!(entry.outcome, Outcome::ComparedAsText(_)),
            counts: diff.map(diff::Diff::counts).unwrap_or_default().into(),
            sections,
            rehashed: diff.iter().flat_map(|diff| &diff.rehashed).map(|names| sides(names, String::as_str)).collect(),
            warnings: diff.map_or(&[], diff::Diff::warnings),
            hidden: diff.map(|diff| diff.hidden.clone()).unwrap_or_default(),
        }
    }
}

#[derive(Serialize)]
struct Section<'a> {
    kind: &'static str,
    name: Sides<Option<&'a str>>,
    demangled: Option<String>,
    counts: Counts,
    rows: Vec<Row<'a>>,
    blocks: Vec<Block<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<Proof<'a>>,
    #[serde(flatten)]
    effects: Option<Effects<'a>>,
}

impl<'a> From<&'a diff::Section> for Section<'a> {
    fn from(section: &'a diff::Section) -> Self {
        let block =
            |block: &'a diff::Block| Block { label: sides(&block.label, Option::as_deref), rows: list(&block.rows) };
        Section {
            kind: kind_name(section.kind),
            name: sides(&section.name, Option::as_deref),
            demangled: section.demangled(),
            counts: section.counts().into(),
            rows: list(&section.rows),
            blocks: section.blocks.iter().map(block).collect(),
            proof: section.proof.as_ref().map(Proof::from),
            effects: None,
        }
    }
}

#[derive(Serialize)]
struct Effects<'a> {
    instructions: Pair<usize>,
    bytes: Option<Pair<usize>>,
    effects: Vec<Effect<'a>>,
}

#[derive(Serialize)]
struct Effect<'a> {
    kind: &'static str,
    #[serde(flatten)]
    counts: Pair<usize>,
    worse: bool,
    description: String,
    source: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pass: Option<&'a str>,
}

impl<'a> From<&'a diff::Section> for Effects<'a> {
    fn from(section: &'a diff::Section) -> Self {
        let effects = section.effects.list.iter().map(|effect| Effect {
            kind: effect.kind(),
            counts: effect.counts,
            worse: effect.is_worse(),
            description: effect.describe(|name| format!("`{name}`")),
            source: effect.source.as_deref(),
            pass: effect.pass.as_ref().map(|(_, pass)| pass.as_str()),
        });
        Effects { instructions: section.size, bytes: section.effects.bytes, effects: effects.collect() }
    }
}

#[derive(Serialize)]
struct Proof<'a> {
    verdict: &'static str,
    reason: Option<&'a str>,
    witness: Option<Witness<'a>>,
    header_differs: bool,
    agrees_where_defined: bool,
}

#[derive(Serialize)]
struct Witness<'a> {
    arguments: &'a [String],
    memory: &'a [String],
    calls: &'a [String],
    outcomes: Sides<&'a str>,
}

impl<'a> From<&'a diff::Proof> for Proof<'a> {
    fn from(proof: &'a diff::Proof) -> Self {
        let witness = |witness: &'a diff::Witness| Witness {
            arguments: &witness.arguments,
            memory: &witness.memory,
            calls: &witness.calls,
            outcomes: sides(&witness.outcomes, String::as_str),
        };
        Proof {
            verdict: proof.verdict.name(),
            reason: proof.reason.as_deref(),
            witness: proof.witness.as_ref().map(witness),
            header_differs: proof.leaves_header,
            agrees_where_defined: proof.agrees_where_defined,
        }
    }
}

#[derive(Serialize)]
struct Block<'a> {
    label: Sides<Option<&'a str>>,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    kind: &'static str,
    #[serde(flatten)]
    lines: Sides<Option<Line<'a>>>,
    notes: Vec<String>,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    text: &'a str,
    emphasis: Vec<[usize; 2]>,
    source: Option<&'a str>,
}

impl<'a> From<&'a diff::Row> for Row<'a> {
    fn from(row: &'a diff::Row) -> Self {
        let kind = match row.kind {
            RowKind::Same => "same",
            RowKind::Changed => "changed",
            RowKind::Removed => "removed",
            RowKind::Added => "added",
            RowKind::Moved => "moved",
        };
        let line = |line: &'a diff::Line| Line {
            text: &line.text,
            emphasis: line.emphasis.iter().map(|range| [range.start, range.end]).collect(),
            source: line.source.as_deref(),
        };
        Row {
            kind,
            lines: sides(&row.lines, |side| side.as_ref().map(line)),
            notes: row.worded_notes(),
            edits: list(&row.edits),
        }
    }
}

#[derive(Serialize)]
struct Edit<'a> {
    key: String,
    subject: &'a str,
    action: &'static str,
    #[serde(flatten)]
    tokens: Option<Sides<&'a str>>,
}

impl<'a> From<&'a diff::Edit> for Edit<'a> {
    fn from(edit: &'a diff::Edit) -> Self {
        let tokens = edit.tokens().map(|Pair { left, right }| Sides { left, right });
        Edit { key: edit.key().to_string(), subject: &edit.subject, action: edit.action.name(), tokens }
    }
}

#[derive(Serialize)]
struct Group<'a> {
    key: String,
    edit: Edit<'a>,
    description: String,
    count: usize,
    example: Row<'a>,
    places: Vec<Occurrence<'a>>,
}

#[derive(Serialize)]
struct Occurrence<'a> {
    #[serde(flatten)]
    about: About<'a>,
    kind: &'static str,
    name: Option<&'a str>,
    count: usize,
}

impl<'a> From<&'a diff::Group> for Group<'a> {
    fn from(group: &'a diff::Group) -> Self {
        let places = group.places.iter().map(|place| Occurrence {
            about: About::from(&place.subject),
            kind: kind_name(place.kind),
            name: place.name.as_deref(),
            count: place.count,
        });
        Group {
            key: group.edit.key().to_string(),
            edit: Edit::from(&group.edit),
            description: group.edit.describe(|code| format!("`{code}`")),
            count: group.count,
            example: Row::from(&group.example),
            places: places.collect(),
        }
    }
}
