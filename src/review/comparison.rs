//! Compares the pairs of files of a listing, each in a worker process and under its own settings.

use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, bail};

use super::files::{may_hold_no_ir, shown};
use super::listing::{Content, FilePair, Holds, PassedOver};
use super::members::{self, Opened};
use super::snapshots::holds_ir;
use super::{directives, not_ir, order};
use crate::diff::{Diff, EditKey, Entry, Holder, Outcome, Subject};
use crate::engine::{DifferenceEngine, Hints, Selection};
use crate::load::{self, CodeSizes, Source};
use crate::pair::{Pair, Side};
use crate::process::pool;
use crate::process::worker::{self, Worker};
use crate::syntax::{unescape, unquote};

/// How one file is compared.
#[derive(Clone)]
pub struct FileSettings {
    pub engine: DifferenceEngine,
    pub skipped_edits: Vec<EditKey>,
    /// The path of irdiff.toml if it has settings for the file, and what would hold but for those that hide things.
    pub without_file: Option<(String, Box<FileSettings>)>,
}

impl FileSettings {
    /// Compares the IR and the lit directives of two versions. A missing version is an empty module.
    pub fn compare(&self, worker: &mut Worker, sources: Pair<Option<&Source>>) -> Result<Diff> {
        let empty = Source::new("", b"")?;
        let sources = sources.map(|source| source.unwrap_or(&empty));
        self.judge_modules(sources, |engine| {
            let mut diff = worker.compare(engine, sources)?;
            if engine.selection.is_empty() {
                diff.sections.splice(0..0, directives::compare(sources, engine.detail));
            }
            Ok(diff)
        })
    }

    /// Like [`FileSettings::judge`], and adds the machine code for which two objects have no bitcode.
    pub fn judge_modules(
        &self,
        sources: Pair<&Source>,
        mut compare: impl FnMut(&DifferenceEngine) -> Result<Diff>,
    ) -> Result<Diff> {
        self.judge(|engine| {
            let (mut diff, rest) = (compare(engine)?, not_ir::compare_uncovered(engine, sources));
            if engine.finds_effects {
                add_code_sizes(&mut diff, sources.map(|source| &*source.code_sizes));
            }
            diff.sections.extend(rest.sections);
            diff.unmatched.retain(|wanted| rest.unmatched.contains(wanted));
            Ok(diff)
        })
    }

    /// What `compare` finds, less the skipped edits. To tell whether irdiff.toml hid something, it may be called twice.
    pub fn judge(&self, mut compare: impl FnMut(&DifferenceEngine) -> Result<Diff>) -> Result<Diff> {
        let mut under = |settings: &FileSettings| {
            let mut diff = compare(&settings.engine)?;
            diff.hide_edits(&settings.skipped_edits);
            Result::<Diff>::Ok(diff)
        };
        let mut diff = under(self)?;
        if let Some((name, bare)) = &self.without_file {
            let Selection { excluded, renames, .. } = &bare.engine.selection;
            let skips_nothing = bare.skipped_edits.is_empty() && excluded.is_empty() && renames.is_empty();
            let has_hidden = match diff.hidden.is_empty() {
                true if bare.engine.rules == self.engine.rules => false,
                false if skips_nothing => true,
                _ => under(bare)?.shows_more_than(&diff),
            };
            diff.hidden.settings_file = has_hidden.then(|| name.clone());
        }
        Ok(diff)
    }

    /// Compares two versions of a file that [`Holds`] anything but IR.
    fn compare_other(&self, file: &FilePair) -> Result<Diff> {
        let contents = file.read_raw()?;
        let contents = contents.as_ref().map(Vec::as_slice);
        self.judge(|engine| {
            Ok(match &file.holds {
                Holds::Order(contests) => order::compare(engine, contests),
                Holds::Text(what) => not_ir::compare_text(engine, what, contents),
                Holds::Ir | Holds::Bytes => not_ir::compare_bytes(engine, contents),
            })
        })
    }
}

pub struct Review<'a> {
    pub holder: Holder,
    pub workers: worker::Options,
    pub settings: Box<dyn Fn(&FilePair) -> FileSettings + Sync + 'a>,
    /// The symbols that all settings choose.
    pub selection: Selection,
}

/// What is known only once all files are done.
pub struct Leftovers {
    /// The chosen names and patterns that no file has.
    pub unmatched: Vec<String>,
    /// The files that differ, and turned out to hold no IR.
    pub passed_over: Vec<(PassedOver, PathBuf)>,
    /// Whether any file held IR, or could not be read.
    pub has_found_ir: bool,
}

/// What a look at one pair of files shows.
#[derive(Default)]
struct Examined {
    entries: Vec<Entry>,
    passed_over: Vec<(PassedOver, PathBuf)>,
    /// The chosen names and patterns that it has.
    matched: Vec<String>,
    /// Whether it holds IR that was not parsed, since both sides are identical.
    is_unparsed: bool,
}

impl Review<'_> {
    /// Calls `report` for each file in order, with its entries: none if it is passed over.
    /// Returns `None` if `report` broke off.
    pub fn compare(
        &self,
        files: &[FilePair],
        mut report: impl FnMut(&FilePair, Vec<Entry>) -> Result<ControlFlow<()>>,
    ) -> Result<Option<Leftovers>> {
        let mut unmatched = self.selection.wanted().cloned().collect();
        let (mut passed_over, mut unparsed, mut has_found_ir) = (Vec::new(), Vec::new(), false);
        let examine = |worker: &mut Worker, file: &FilePair| self.examine(worker, file);
        let flow = pool::for_each_in_order(&self.workers, files, examine, |file, examined| {
            strike_off(&mut unmatched, &examined);
            if examined.is_unparsed && !unmatched.is_empty() {
                let right = Pair::new(None, file.contents.right.clone());
                unparsed.push(FilePair {
                    paths: file.paths.clone(),
                    contents: right,
                    holds: file.holds.clone(),
                    objects: None,
                });
            }
            has_found_ir |= !examined.entries.is_empty() || !examined.matched.is_empty();
            passed_over.extend(examined.passed_over);
            report(file, examined.entries)
        })?;
        if flow.is_break() {
            return Ok(None);
        }
        // A name that is still missing is the only reason to parse a file that is the same on both sides.
        if !unmatched.is_empty() {
            _ = pool::for_each_in_order(&self.workers, &unparsed, examine, |_, examined| {
                strike_off(&mut unmatched, &examined);
                Ok(if unmatched.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
        }
        Ok(Some(Leftovers { unmatched, passed_over, has_found_ir }))
    }

    /// Fails if a chosen name is `unmatched`, and then loads `files` once more to say what may have been meant.
    pub fn check_all_matched(&self, unmatched: &[String], files: &[FilePair]) -> Result<()> {
        let (Err(error), Some(wanted)) = (self.selection.check_all_matched(unmatched), unmatched.first()) else {
            return Ok(());
        };
        let hints = Mutex::new(Hints::new(&self.selection, wanted));
        // What does not load has been reported by now.
        pool::map(&self.workers, files, |worker, file| {
            let sources = file.read().into_iter().flat_map(|Pair { left, right }| [left, right]).flatten();
            for member in sources.flat_map(load::unpack).flat_map(|unpacked| unpacked.members) {
                if let (Ok(module), Ok(mut hints)) = (worker.load(&member.source), hints.lock()) {
                    hints.add(&module);
                }
            }
        })?;
        bail!("{error}{}", hints.into_inner().map(|hints| hints.describe()).unwrap_or_default())
    }

    fn examine(&self, worker: &mut Worker, file: &FilePair) -> Examined {
        let mut examiner =
            Examiner { review: self, worker, settings: (self.settings)(file), examined: Examined::default() };
        let outcome = examiner.file(file);
        examiner.record(file.subject(), outcome);
        examiner.examined
    }
}

/// Looks at one pair of files.
struct Examiner<'a, 'w> {
    review: &'a Review<'a>,
    worker: &'a mut Worker<'w>,
    settings: FileSettings,
    examined: Examined,
}

impl Examiner<'_, '_> {
    fn record(&mut self, subject: Subject, outcome: Result<Option<Outcome>>) {
        let outcome = outcome.unwrap_or_else(|error| Some(Outcome::Trouble(format!("{error:#}"))));
        if let Some(outcome) = outcome {
            self.examined.entries.push(Entry { subject, outcome });
        }
    }

    /// `None` if the file is passed over, or if its members have their own entries.
    fn file(&mut self, file: &FilePair) -> Result<Option<Outcome>> {
        if !matches!(file.holds, Holds::Ir) {
            return self.other(file);
        }
        let (path, must_hold_ir) = (&file.paths.right, !may_hold_no_ir(&file.paths.right));
        if must_hold_ir && file.are_identical_files() {
            return Ok(Some(self.identical()));
        }
        let sources = file.read()?;
        let is_identical = are_identical(&sources);
        let mut pass_over = |reason| {
            if !is_identical {
                self.examined.passed_over.push((reason, path.clone()));
            }
            Ok(None)
        };
        match members::open(sources)? {
            Opened::Objects(_) if !must_hold_ir => pass_over(PassedOver::NoBitcode),
            Opened::Members(members) if !must_hold_ir && members.lack_bitcode() => pass_over(PassedOver::NoBitcode),
            Opened::Modules(Pair { left, right }) if !must_hold_ir && !left.iter().chain(&right).any(holds_ir) => {
                pass_over(PassedOver::NoIr)
            }
            Opened::Modules(mut sources) => {
                for side in Side::BOTH.into_iter().filter(|_| self.settings.engine.finds_effects) {
                    if let (Some(source), Some(objects)) = (&mut sources[side], &file.objects) {
                        source.code_sizes = CodeSizes::of(&fs::read(&objects[side])?).into();
                    }
                }
                self.modules(&sources)
            }
            Opened::Objects(sources) => {
                let contents = sources.map(|source| source.map(Content::Loaded));
                self.other(&FilePair { paths: file.paths.clone(), contents, holds: Holds::Bytes, objects: None })
            }
            Opened::Members(_) if file.only_in().is_some() && self.review.selection.is_empty() => {
                Ok(file.only_in().map(|side| self.only_in(side)))
            }
            Opened::Members(members) => {
                for member in members.into_files(self.worker) {
                    let outcome = match member.holds {
                        Holds::Ir => member.read().and_then(|sources| self.modules(&sources)),
                        _ => self.other(&member),
                    };
                    let name = shown(&member.paths.right);
                    let name = if matches!(member.holds, Holds::Order(_)) { name } else { format!("({name})") };
                    self.record(Subject::File(shown(path) + &name), outcome);
                }
                Ok(None)
            }
        }
    }

    fn modules(&mut self, sources: &Pair<Option<Source>>) -> Result<Option<Outcome>> {
        if are_identical(sources) {
            return Ok(Some(self.identical()));
        }
        let sources = sources.as_ref().map(Option::as_ref);
        self.outcome(sources.only().map(|(side, _)| side), |settings, worker| settings.compare(worker, sources))
    }

    fn other(&mut self, file: &FilePair) -> Result<Option<Outcome>> {
        // What is out of reach is trouble, also on one side.
        if file.only_in().is_some() {
            file.read_raw()?;
        }
        self.outcome(file.only_in(), |settings, _| settings.compare_other(file))
    }

    fn outcome(
        &mut self,
        lone_side: Option<Side>,
        compare: impl FnOnce(&FileSettings, &mut Worker) -> Result<Diff>,
    ) -> Result<Option<Outcome>> {
        let selection = &self.review.selection;
        if lone_side.is_some() && selection.is_empty() {
            return Ok(lone_side.map(|side| self.only_in(side)));
        }
        let diff = compare(&self.settings, self.worker)?;
        self.examined.matched.extend(selection.wanted().filter(|wanted| !diff.unmatched.contains(wanted)).cloned());
        Ok(match lone_side {
            // What is on one side counts only if it has a chosen symbol.
            Some(_) if diff.is_same() => None,
            Some(side) => Some(self.only_in(side)),
            None => Some(Outcome::Compared(diff)),
        })
    }

    fn only_in(&self, side: Side) -> Outcome {
        Outcome::OnlyIn(side, self.review.holder)
    }

    fn identical(&mut self) -> Outcome {
        self.examined.is_unparsed = true;
        Outcome::Compared(Diff::default())
    }
}

/// A function that one object lacks has no code there.
fn add_code_sizes(diff: &mut Diff, sizes: Pair<&CodeSizes>) {
    if sizes.left.0.is_empty() || sizes.right.0.is_empty() {
        return;
    }
    for section in diff.sections.iter_mut().filter(|section| section.size != Pair::default()) {
        let size = |side: Side| sizes[side].0.get(&*unescape(unquote(section.name[side].as_ref()?))).copied();
        section.effects.bytes = Some(Pair::from_fn(|side| size(side).unwrap_or(0))).filter(|it| *it != Pair::default());
    }
}

fn are_identical(sources: &Pair<Option<Source>>) -> bool {
    sources.as_ref().map(|source| source.as_ref().map(|source| (source.content(), &source.uncovered))).agrees()
}

fn strike_off(unmatched: &mut Vec<String>, examined: &Examined) {
    unmatched.retain(|wanted| !examined.matched.contains(wanted));
}
