//! Read-only views of a [`Diff`]. They have methods rather than fields, so that the data behind them can change.

use std::fmt;
use std::ops::Range;

use super::Effect;
use crate::diff::{self, Counts, Diff, EditKey, Entry, Outcome, RowKind, SectionKind, Subject, Totals, Verdict};
use crate::pair::{Pair, Side};
use crate::render::Report;
use crate::render::json::Json;
use crate::render::terminal::Terminal;

impl Diff {
    /// One for each symbol or type that differs, and one for the module's own settings.
    ///
    /// ```
    /// use irdiff::{DifferenceEngine, Module, Side};
    ///
    /// let left = Module::parse("define i8 @f(i8 %a) { %r = add i8 %a, 1  ret i8 %r }")?;
    /// let right = Module::parse("define i8 @f(i8 %a) { %r = add nuw i8 %a, 1  ret i8 %r }")?;
    /// let diff = DifferenceEngine::default().diff(&left, &right);
    ///
    /// let section = diff.sections().next().unwrap();
    /// assert_eq!(section.name(Side::Right), Some("f"));
    /// let edit = section.rows().flat_map(|row| row.edits()).next().unwrap();
    /// assert_eq!(edit.to_string(), "`nuw` added to `add`");
    /// # Ok::<(), irdiff::Error>(())
    /// ```
    pub fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        self.sections.iter().map(Section)
    }

    /// The left and the right name of each symbol whose names differ only in a hash.
    pub fn rehashed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.rehashed.iter().map(|names| (names.left.as_str(), names.right.as_str()))
    }

    /// The document that `--format json` prints, for inputs called `left` and `right`.
    pub fn to_json(&self) -> String {
        let names = Pair::from_fn(|side| side.name().to_owned());
        let entry = Entry { subject: Subject::Inputs(names), outcome: Outcome::Compared(self.clone()) };
        let mut totals = Totals::default();
        totals.add(&entry);
        let (mut json, mut text) = (Box::<Json>::default(), String::new());
        let out = &mut Terminal::new(&mut text, false);
        json.add(out, &entry).and_then(|()| json.finish(out, &totals)).expect("a string takes any text");
        text
    }
}

/// The differences in one symbol or type, or in the module's own settings.
#[derive(Clone, Copy, Debug)]
pub struct Section<'d>(&'d diff::Section);

impl<'d> Section<'d> {
    /// What it is about.
    pub fn kind(self) -> SectionKind {
        self.0.kind
    }

    /// Its name as LLVM prints it, without the sigil. `None` on a side that lacks it, and on both for the module.
    pub fn name(self, side: Side) -> Option<&'d str> {
        self.0.name[side].as_deref()
    }

    /// How many of its lines were added, removed and changed.
    pub fn counts(self) -> Counts {
        self.0.counts()
    }

    /// The rows that differ: a definition or a function's header first, and then those of each block.
    pub fn rows(self) -> impl Iterator<Item = Row<'d>> {
        let own = self.0.rows.iter().map(|row| Row { row, block: None });
        let in_blocks =
            self.0.blocks.iter().flat_map(|block| block.rows.iter().map(move |row| Row { row, block: Some(block) }));
        own.chain(in_blocks)
    }

    /// How many instructions one side's function has. It is 0 without a body.
    pub fn instructions(self, side: Side) -> usize {
        self.0.size[side]
    }

    /// What changed that bears on speed, if the engine was [asked for that](crate::DifferenceEngine::with_effects).
    pub fn effects(self) -> impl Iterator<Item = Effect<'d>> {
        self.0.effects.list.iter().map(Effect)
    }

    /// Whether the change alters what the function does, if the engine was asked to prove that.
    pub fn proof(self) -> Option<Proof<'d>> {
        self.0.proof.as_ref().map(Proof)
    }

    /// Whether a proof covers all that differs in it.
    pub fn is_proved(self) -> bool {
        self.0.is_proved()
    }
}

/// A line of one side, or a line of each that were paired.
#[derive(Clone, Copy, Debug)]
pub struct Row<'d> {
    row: &'d diff::Row,
    block: Option<&'d diff::Block>,
}

impl<'d> Row<'d> {
    /// What happened to the line.
    pub fn kind(self) -> RowKind {
        self.row.kind
    }

    /// One side's instruction or definition, as LLVM prints it but on one line.
    pub fn line(self, side: Side) -> Option<&'d str> {
        self.row.lines[side].as_ref().map(|line| line.text.as_str())
    }

    /// The byte ranges of that line in which it differs from the other. A name that was only renumbered is in none.
    pub fn emphasis(self, side: Side) -> impl Iterator<Item = Range<usize>> + 'd {
        self.row.lines[side].iter().flat_map(|line| line.emphasis.iter().cloned())
    }

    /// The label of its block, without the `%`. `None` outside a body, and on a side that lacks the block.
    pub fn block(self, side: Side) -> Option<&'d str> {
        self.block?.label[side].as_deref()
    }

    /// Where it comes from, as `file:line`, if the IR has debug locations.
    pub fn source(self) -> Option<&'d str> {
        self.row.source()
    }

    /// What differs, where the lines do not show it. The wording may change between releases.
    pub fn notes(self) -> impl Iterator<Item = String> {
        self.row.worded_notes().into_iter()
    }

    /// What `--group` counts. An edit that takes several rows, such as a move, is at only one of them.
    pub fn edits(self) -> impl Iterator<Item = Edit<'d>> {
        self.row.edits.iter().map(Edit)
    }
}

/// One change, free of the names and the unchanged operands around it. Its [`Display`](fmt::Display) describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edit<'d>(&'d diff::Edit);

impl<'d> Edit<'d> {
    /// What `--ignore-edit` knows it by.
    pub fn key(self) -> EditKey {
        self.0.key()
    }

    /// What was edited: an opcode, or a word such as `define` or `global`.
    pub fn subject(self) -> &'d str {
        &self.0.subject
    }

    /// `added`, `removed`, `moved`, `renamed`, `inverted` or `replaced`. Later releases may have more.
    pub fn action(self) -> &'static str {
        self.0.action.name()
    }

    /// For `replaced`, the tokens of one side, which may be none. `%_` is any local value, `@_` any private symbol and
    /// `!_` any metadata node.
    pub fn tokens(self, side: Side) -> Option<&'d str> {
        Some(self.0.tokens()?[side])
    }
}

impl fmt::Display for Edit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.describe(|code| format!("`{code}`")))
    }
}

/// Whether a change alters what a function does.
#[derive(Clone, Copy, Debug)]
pub struct Proof<'d>(&'d diff::Proof);

impl<'d> Proof<'d> {
    /// How the right function relates to the left.
    pub fn verdict(self) -> Verdict {
        self.0.verdict
    }

    /// Whether it is proved that the two do the same on every input on which neither has undefined behaviour.
    ///
    /// ```
    /// use irdiff::{DifferenceEngine, Module, Prover, Verdict};
    ///
    /// let left = Module::parse("define i8 @f(i8 noundef %a) { %r = add i8 %a, 1  ret i8 %r }")?;
    /// let right = Module::parse("define i8 @f(i8 noundef %a) { %r = add nuw i8 %a, 1  ret i8 %r }")?;
    /// let diff = DifferenceEngine::default().with_prover(Prover::new()?).diff(&left, &right);
    ///
    /// let proof = diff.sections().find_map(|section| section.proof()).unwrap();
    /// assert!(proof.verdict() == Verdict::Differs && proof.agrees_where_defined());
    /// # Ok::<(), irdiff::Error>(())
    /// ```
    pub fn agrees_where_defined(self) -> bool {
        self.0.agrees_where_defined
    }

    /// For `unknown`, where and why the proof failed; for `refines`, the promise that only the left makes.
    pub fn reason(self) -> Option<&'d str> {
        self.0.reason.as_deref()
    }

    /// For `differs`, and for `refines` if the converse was refuted.
    pub fn witness(self) -> Option<Witness<'d>> {
        self.0.witness.as_ref().map(Witness)
    }
}

/// One input on which the two functions behave differently, in words.
#[derive(Clone, Copy, Debug)]
pub struct Witness<'d>(&'d diff::Witness);

impl<'d> Witness<'d> {
    /// As in `i32 %a = -1`.
    pub fn arguments(self) -> impl Iterator<Item = &'d str> {
        self.0.arguments.iter().map(String::as_str)
    }

    /// What memory holds at entry, where it is read.
    pub fn memory(self) -> impl Iterator<Item = &'d str> {
        self.0.memory.iter().map(String::as_str)
    }

    /// What each declared callee does, in the order of the calls.
    pub fn calls(self) -> impl Iterator<Item = &'d str> {
        self.0.calls.iter().map(String::as_str)
    }

    /// What one side's function does, as in `returns i32 0`.
    pub fn outcome(self, side: Side) -> &'d str {
        &self.0.outcomes[side]
    }
}
