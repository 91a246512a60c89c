//! Phrases and excerpts that all formats share.

use crate::demangle::demangle;
use crate::diff::excerpt::{WIDTH, around_difference};
use crate::diff::{
    Action, Block, Counts, Edit, Entry, Group, Hidden, Holder, Line, Outcome, Pass, Section, SectionKind, Subject,
    Totals,
};
use crate::pair::{Pair, Side};

impl Entry {
    /// The line that introduces it in a text report.
    pub fn heading(&self) -> Option<String> {
        let is_file = self.subject.is_file();
        let title = format!("{}{}", if is_file { "file " } else { "" }, self.subject.name()?);
        Some(match &self.outcome {
            _ if self.is_same() && matches!(self.subject, Subject::RenamedFile(_)) => title,
            Outcome::Compared(diff) | Outcome::ComparedAsText(diff) if diff.is_same() => {
                let what = if diff.hidden.is_empty() { "noise" } else { "noise and what is hidden" };
                format!("{title}: only {what} changed")
            }
            Outcome::Compared(diff) => match diff.overall_verdict() {
                Some(verdict) if !is_file => format!("{title}: {verdict}"),
                _ => title,
            },
            Outcome::ComparedAsText(_) => format!("{title} (text diff: not valid IR by itself)"),
            Outcome::OnlyIn(side, holder) => format!("{title} exists only in {} {}", side.name(), holder.name()),
            // A file's cause takes several lines, and goes to standard error.
            Outcome::Trouble(_) if is_file => format!("{title} could not be compared"),
            Outcome::Trouble(cause) => format!("{title} could not be compared ({cause})"),
        })
    }

    /// Its subject's name. The inputs as a whole need one only if they could not be compared.
    pub fn name(&self) -> Option<String> {
        match (&self.subject, &self.outcome) {
            (Subject::Inputs(names), Outcome::Trouble(_)) if names.agrees() => Some(names.left.clone()),
            (Subject::Inputs(names), Outcome::Trouble(_)) => Some(format!("{} and {}", names.left, names.right)),
            (subject, _) => subject.name(),
        }
    }
}

impl Holder {
    pub fn name(self) -> &'static str {
        match self {
            Holder::Directory => "directory",
            Holder::Revision => "revision",
            Holder::Build => "build",
            Holder::Input => "input",
        }
    }
}

impl Subject {
    /// A file's path or a pass's title. The only two inputs of a report need no name.
    pub fn name(&self) -> Option<String> {
        match self {
            Subject::Inputs(_) => None,
            Subject::File(path) => Some(path.clone()),
            Subject::RenamedFile(paths) => Some(format!("{} (renamed from {})", paths.right, paths.left)),
            Subject::Pass(pass) => Some(format!("pass {}", pass.title())),
        }
    }
}

impl Totals {
    /// As in `3 of 40 files differ; 12 functions; 7 lines added, 0 removed, 31 changed`.
    pub fn describe(&self) -> String {
        let out_of = |all: usize, nouns: [&str; 2], verbs: [&str; 2]| {
            let (noun, verb) = (nouns[usize::from(all != 1)], verbs[usize::from(self.different != 1)]);
            (all > 0).then(|| format!("{} of {} {noun} {verb}", grouped(self.different), grouped(all)))
        };
        let if_any = |count: usize, what: &str| (count > 0).then(|| format!("{} {what}", grouped(count)));
        let Counts { added, removed, changed } = self.lines;
        let lines =
            format!("{} added, {} removed, {} changed", counted(added, "line"), grouped(removed), grouped(changed));
        let parts = [
            out_of(self.files, ["file", "files"], ["differs", "differ"]),
            out_of(self.passes, ["pass", "passes"], ["changes the IR", "change the IR"]),
            if_any(self.one_sided, "on one side only"),
            if_any(self.trouble, "could not be compared"),
            // Passes meet the same few functions again and again.
            (self.functions > 0 && self.passes <= 1).then(|| counted(self.functions, "function")),
            Some(lines),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    /// How to hide most of a long report, if that only shows that the two sides come from different compilers.
    pub fn advice(&self) -> Option<String> {
        const LEAST_TRIFLES: usize = 10;
        (self.trifles >= LEAST_TRIFLES && 2 * self.trifles > self.edits).then(|| {
            let share = 100 * self.trifles / self.edits;
            format!("two compilers: --loose --ignore flags,attributes,metadata,lifetimes hides about {share}% of these edits")
        })
    }
}

impl Hidden {
    /// As in `hidden: 12 edits by --ignore-edit, 1 symbol by --exclude`.
    pub fn describe(&self) -> Option<String> {
        let all = [
            (self.edits, "edit", "ignore-edit"),
            (self.symbols, "symbol", "exclude"),
            (self.renames, "new name", "rename"),
        ];
        let parts = all.iter().filter(|(count, ..)| *count > 0);
        let parts: Vec<_> =
            parts.map(|(count, noun, option)| format!("{} by --{option}", counted(*count, noun))).collect();
        match (parts.join(", "), &self.settings_file) {
            (counts, None) if counts.is_empty() => None,
            (counts, None) => Some(format!("hidden: {counts}")),
            (counts, Some(file)) if counts.is_empty() => {
                Some(format!("hidden: differences, by the settings in {file}"))
            }
            (counts, Some(file)) => Some(format!("hidden: {counts}, under the settings in {file}")),
        }
    }
}

impl Group {
    /// As in `3,112 times in 480 functions`. Over several passes a function would count many times, so none does.
    pub fn frequency(&self, totals: &Totals) -> String {
        let times = counted(self.count, "time");
        if totals.passes > 1 {
            return times;
        }
        let places = self.spread.iter().map(|(kind, &count)| match kind {
            SectionKind::Directives | SectionKind::NotIr => kind.counted(count),
            _ => counted(count, kind.noun()),
        });
        format!("{times} in {}", places.rev().collect::<Vec<_>>().join(" and "))
    }
}

impl Pass {
    /// `(12) instcombine on main`.
    pub fn title(&self) -> String {
        let number = self.number.map(|number| format!("({number}) "));
        format!("{}{} on {}", number.unwrap_or_default(), self.name, self.unit)
    }
}

impl Edit {
    /// As in "`nuw` added to `getelementptr`". `code` marks up a piece of IR.
    pub fn describe(&self, code: impl Fn(&str) -> String) -> String {
        let subject = code(&self.subject);
        match &self.action {
            Action::Added => format!("{subject} added"),
            Action::Removed => format!("{subject} removed"),
            Action::Moved => format!("{subject} moved"),
            Action::Renamed => format!("{subject} renamed"),
            Action::Inverted => format!("{subject} inverted"),
            Action::Replaced(tokens) => {
                let Pair { left, right } = around_difference(tokens.as_ref().map(String::as_str), WIDTH);
                match (left.as_str(), right.as_str()) {
                    ("", "") => format!("{subject} changed"),
                    ("", added) => format!("{} added to {subject}", code(added)),
                    (removed, "") => format!("{} removed from {subject}", code(removed)),
                    ("%_", "%_") | ("!_", "!_") => format!("an operand changed in {subject}"),
                    (old, new) if self.subject == "instruction" => format!("{} became {}", code(old), code(new)),
                    (old, new) if old == new => format!("{} changed in {subject}", code(old)),
                    (old, new) => format!("{} became {} in {subject}", code(old), code(new)),
                }
            }
        }
    }
}

impl SectionKind {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            SectionKind::Directives => "directives",
            SectionKind::Module => "module",
            SectionKind::Type => "type",
            SectionKind::Global => "global",
            SectionKind::Function => "function",
            SectionKind::MachineFunction => "machine function",
            SectionKind::NotIr => "not IR",
        }
    }

    /// What stands before a name in a title; `None` for a kind that has no names.
    pub(crate) fn sigil(self) -> Option<&'static str> {
        match self {
            SectionKind::Directives | SectionKind::Module => None,
            SectionKind::Function | SectionKind::MachineFunction | SectionKind::NotIr => Some(""),
            SectionKind::Global => Some("@"),
            SectionKind::Type => Some("%"),
        }
    }

    /// As in `3 functions` or `the settings of 1 module`.
    pub(crate) fn counted(self, count: usize) -> String {
        match self {
            SectionKind::Directives => format!("the lit directives of {}", counted(count, "file")),
            SectionKind::Module => format!("the settings of {}", counted(count, "module")),
            SectionKind::NotIr => format!("{} not compared as IR", counted(count, "part")),
            _ => counted(count, self.noun()),
        }
    }
}

impl Section {
    /// `function f`, `function old / new`, `global @g`, `type %T` or `module`.
    pub fn title(&self) -> String {
        match (self.kind, self.kind.sigil()) {
            (SectionKind::NotIr, _) => format!("{} (not compared as IR)", both_names(&self.name, "")),
            (kind, Some(sigil)) => format!("{} {}", kind.noun(), both_names(&self.name, sigil)),
            (SectionKind::Directives, None) => "lit directives".to_owned(),
            (kind, None) => kind.noun().to_owned(),
        }
    }

    /// Its title, and which side has it if only one does.
    pub fn full_title(&self) -> String {
        self.title() + &only_in(self.only_in())
    }

    pub fn demangled(&self) -> Option<String> {
        demangle(self.name.as_ref().map(Option::as_ref).newest()?)
    }
}

impl Block {
    /// `%entry`, `%4 / %5` or `%9 (only in right module)`.
    pub fn title(&self) -> String {
        both_names(&self.label, "%") + &only_in(self.only_in())
    }
}

fn only_in(side: Option<Side>) -> String {
    side.map(|side| format!(" (only in {} module)", side.name())).unwrap_or_default()
}

/// `old / new`, or one name if they agree.
pub fn both_names(names: &Pair<Option<String>>, sigil: &str) -> String {
    match (&names.left, &names.right) {
        (Some(left), Some(right)) if left != right => format!("{sigil}{left} / {sigil}{right}"),
        (Some(name), _) | (_, Some(name)) => format!("{sigil}{name}"),
        (None, None) => String::new(),
    }
}

/// `1 function` or `3,112 functions`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A number with commas between its thousands.
pub fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

pub fn rehashed_summary(count: usize) -> String {
    let verb = if count == 1 { "differs" } else { "differ" };
    format!("{} {verb} in name by a hash alone (--ignore symbol-hashes hides this)", counted(count, "symbol"))
}

/// A line as pieces of text, each emphasised or not.
pub fn segments(line: &Line) -> Vec<(&str, bool)> {
    let (text, mut segments, mut at) = (line.text.as_str(), Vec::new(), 0);
    for range in line.emphasis.iter().cloned().chain(std::iter::once(text.len()..text.len())) {
        let between = text.get(at..range.start).unwrap_or_default();
        // The space between two changed words belongs to the change.
        segments.push((between, at > 0 && between == " " && !range.is_empty()));
        segments.push((text.get(range.start.max(at)..range.end).unwrap_or_default(), true));
        at = at.max(range.end);
    }
    segments.retain(|(text, _)| !text.is_empty());
    segments
}
