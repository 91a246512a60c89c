//! `--format markdown`: a summary for a comment on a pull request.

use std::cmp::Reverse;
use std::fmt;

use super::Report;
use super::effects::{Ranking, details};
use super::stat::FileStat;
use super::terminal::{Role, Terminal, printable};
use super::unified::Unified;
use super::wording::{grouped, rehashed_summary};
use crate::diff::{Counts, Entry, Groups, Outcome, Totals};

// GitHub refuses a comment of more than 65,536 characters. These shares, in bytes, leave room for
// the headings and for a few lines of the caller's own.
const EDITS_SHARE: usize = 8_000;
const SIZES_SHARE: usize = 8_000;
const REMARKS_SHARE: usize = 6_000;
const HUNKS_SHARE: usize = 36_000;
/// It is taken from that of the hunks.
const EFFECTS_SHARE: usize = 16_000;

const MOST_EDITS: usize = 20;
const MOST_SIZES: usize = 50;
const LONGEST_CODE: usize = 200;

pub struct Markdown {
    title: String,
    unified: Unified,
    groups: Groups,
    /// Only with `--effects`.
    ranking: Option<Ranking<()>>,
    /// The largest sections so far, each with its row of the table.
    sizes: Vec<(Counts, String)>,
    section_count: usize,
    remarks: Limited,
    hunks: Limited,
    /// The entry that the last of `hunks` belongs to.
    last_heading: Option<String>,
}

impl Markdown {
    pub fn new(title: String, context: usize, with_effects: bool) -> Markdown {
        Markdown {
            title,
            unified: Unified { context },
            groups: Groups::keeping(0),
            ranking: with_effects.then(Ranking::default),
            sizes: Vec::new(),
            section_count: 0,
            remarks: Limited::new(REMARKS_SHARE),
            hunks: Limited::new(if with_effects { HUNKS_SHARE - EFFECTS_SHARE } else { HUNKS_SHARE }),
            last_heading: None,
        }
    }

    fn add_sizes(&mut self, file: FileStat) {
        let name = file.name.map(|name| code(&name) + " ").unwrap_or_default();
        self.section_count += file.sections.len();
        self.sizes.extend(file.sections.iter().take(MOST_SIZES).map(|section| {
            let Counts { added, removed, changed } = section.counts;
            let title = code(section.demangled.as_ref().unwrap_or(&section.title));
            (section.counts, format!("| {name}{title}{} | {added} | {removed} | {changed} |\n", section.verdict))
        }));
        self.sizes.sort_by_key(|(counts, _)| Reverse(counts.total()));
        self.sizes.truncate(MOST_SIZES);
    }

    fn add_remarks(&mut self, entry: &Entry) {
        let name = code(&entry.name().unwrap_or_default());
        let remarks = match &entry.outcome {
            Outcome::OnlyIn(side, holder) => {
                vec![format!("{name} exists only in the {} {}", side.name(), holder.name())]
            }
            Outcome::Trouble(cause) => {
                vec![format!("{name} could not be compared: {}", code(cause.lines().next().unwrap_or_default()))]
            }
            Outcome::Compared(diff) | Outcome::ComparedAsText(diff) => {
                diff.warnings().iter().map(|warning| format!("Warning: {}", code(warning))).collect()
            }
        };
        for remark in remarks {
            self.remarks.push(&format!("- {remark}\n"));
        }
    }

    fn add_hunks(&mut self, entry: &Entry) -> fmt::Result {
        let heading = entry.heading();
        for section in entry.sections() {
            let mut text = String::new();
            let out = &mut Terminal::new(&mut text, false);
            if let Some(heading) = heading.as_ref().filter(|_| heading != self.last_heading) {
                out.write_line(Role::Plain, heading)?;
            }
            self.unified.write_section(out, entry, section)?;
            if self.hunks.push(&text) {
                self.last_heading.clone_from(&heading);
            }
        }
        Ok(())
    }

    /// The paragraphs of a report in which something differs.
    fn details(self, totals: &Totals) -> Vec<String> {
        let (groups, mut edits, mut sizes) =
            (self.groups.sorted(), Limited::new(EDITS_SHARE), Limited::new(SIZES_SHARE));
        for group in groups.iter().take(MOST_EDITS) {
            edits.push(&format!("| {} | {} |\n", group.edit.describe(code), group.frequency(totals)));
        }
        edits.left_out += groups.len().saturating_sub(MOST_EDITS);
        for (_, row) in &self.sizes {
            sizes.push(row);
        }
        sizes.left_out += self.section_count - self.sizes.len();

        let folded =
            |summary: &str, body: String| format!("<details><summary>{summary}</summary>\n\n{body}\n</details>\n");
        let fence = fence_for(&self.hunks.text);
        let paragraphs = [
            self.ranking.and_then(effects),
            edits.between("| Edit | How often |\n|---|---|\n", "", "edits"),
            self.remarks.between("", "", "remarks"),
            sizes
                .between("| Where | Added | Removed | Changed |\n|---|--:|--:|--:|\n", "", "symbols")
                .map(|table| folded("The largest changes", table)),
            self.hunks
                .between(&format!("{fence}diff\n"), &format!("{fence}\n"), "symbols")
                .map(|diff| folded("The diff", diff)),
        ];
        paragraphs.into_iter().flatten().collect()
    }
}

impl Report for Markdown {
    fn add(&mut self, _: &mut Terminal, entry: &Entry) -> fmt::Result {
        self.groups.add(entry);
        if let Some(ranking) = &mut self.ranking {
            entry.sections().iter().for_each(|section| ranking.add(entry, section, ()));
        }
        self.add_remarks(entry);
        FileStat::of(entry).into_iter().for_each(|file| self.add_sizes(file));
        self.add_hunks(entry)
    }

    fn finish(self: Box<Self>, out: &mut Terminal, totals: &Totals) -> fmt::Result {
        if totals.is_same() && totals.hidden.is_empty() {
            return Ok(());
        }
        let mut paragraphs = vec![format!("### irdiff: {}\n", code(&self.title))];
        paragraphs.extend(totals.verdicts.describe().map(|verdicts| format!("**{verdicts}**\n")));
        paragraphs.push(format!("{}.\n", totals.describe()));
        if totals.rehashed > 0 {
            paragraphs.push(format!("{}.\n", rehashed_summary(totals.rehashed)));
        }
        paragraphs.extend(totals.hidden.describe().map(|hidden| format!("({hidden})\n")));
        paragraphs.extend(self.details(totals));
        paragraphs.join("\n").lines().try_for_each(|line| out.write_line(Role::Plain, line))
    }
}

fn effects(ranking: Ranking<()>) -> Option<String> {
    let ranking = ranking.sorted();
    let kinds = ranking.describe_kinds().map(|kinds| format!(" Effects: {kinds}.")).unwrap_or_default();
    let mut rows = Limited::new(EFFECTS_SHARE);
    for function in ranking.listed() {
        let lines = function.effects().into_iter().map(|(effect, times)| {
            let source = effect.source.as_ref().map(|source| format!(" at {}", code(source))).unwrap_or_default();
            format!(
                "**{}:** {}{}{source}",
                effect.direction(),
                effect.describe(code),
                entities(&details(effect, times))
            )
        });
        let lines = lines.collect::<Vec<_>>().join("<br>");
        rows.push(&format!("| {} | {} | {lines} |\n", code(&function.title()), function.sizes()));
    }
    let table = rows.between("\n| Function | Size | Effects |\n|---|---|---|\n", "", "functions").unwrap_or_default();
    Some(format!("{}.{kinds}\n{table}", ranking.describe()?))
}

/// Text that takes whole pieces while they fit, and counts the others.
struct Limited {
    text: String,
    most_bytes: usize,
    left_out: usize,
}

impl Limited {
    fn new(most_bytes: usize) -> Limited {
        Limited { text: String::new(), most_bytes, left_out: 0 }
    }

    fn push(&mut self, piece: &str) -> bool {
        // Backticks in a piece can lengthen both fences around it.
        let fits = self.text.len() + piece.len() <= self.most_bytes && fence_for(piece).len() <= LONGEST_CODE;
        if fits {
            self.text.push_str(piece)
        } else {
            self.left_out += 1
        }
        fits
    }

    fn between(&self, opening: &str, closing: &str, plural: &str) -> Option<String> {
        let shown = (!self.text.is_empty()).then(|| format!("{opening}{}{closing}", self.text));
        let rest = (self.left_out > 0)
            .then(|| format!("Left out for lack of room: {} of the {plural}.\n", grouped(self.left_out)));
        [shown, rest].into_iter().flatten().reduce(|shown, rest| shown + "\n" + &rest)
    }
}

/// A fence that nothing in `text` can close.
fn fence_for(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(longest.max(2) + 1)
}

/// Text as inline code, also within a table: never markup, a link or a mention.
fn code(text: &str) -> String {
    let mut text = printable(text).into_owned();
    if text.len() > LONGEST_CODE {
        text.replace_range(text.floor_char_boundary(LONGEST_CODE).., "...");
    }
    if !text.is_empty() && !text.contains(['`', '|', '<']) {
        return format!("`{text}`");
    }
    format!("<code>{}</code>", entities(&text))
}

/// Text in which nothing can be markup.
fn entities(text: &str) -> String {
    let escape =
        |letter: char| if letter.is_ascii_punctuation() { format!("&#{};", u32::from(letter)) } else { letter.into() };
    text.chars().map(escape).collect()
}
