//! Reads a pass log as a stream of records, with one dump in memory at a time.

mod banner;
mod lines;
mod loop_units;
mod tally;

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::dump::{Dump, Form, label, starts_loop};
use super::unit::{Unit, is_in_code_generation, is_on_unnamed_loop};
use crate::diff::Pass;
use crate::mir;
use crate::syntax::{LineKind, classify};
use banner::{Banner, Kind, bisect_line};
use lines::{Lines, MOST_BYTES};
use loop_units::LoopUnits;
pub use tally::Tally;

pub enum Record {
    /// A `BISECT` line of a pass that ran. It comes before the pass's dumps.
    Numbered(Pass),
    /// A `BISECT` line of a pass that the limit turned off.
    Skipped(Pass),
    /// The module before any pass. Only `-print-changed` writes it.
    Start(Dump),
    Before(Run, Dump),
    After(Run, Dump),
    /// The pass did away with its loop or component, and the log has no dump of the result.
    Invalidated(Run),
    /// A pass on a region, such as `structurizecfg`. It dumps some blocks, and does not say where they belong.
    OnRegion(Run),
    /// A line that is no part of the log, such as a warning or a stack trace.
    Message(String),
}

/// A run of a pass, under both its names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// Named as on its `BISECT` line, if it has one: `instcombine`.
    pub pass: Pass,
    /// Its name in banners: `InstCombinePass`.
    pub class: String,
}

impl Run {
    /// Stands for whichever pass changed a symbol without a dump to show for it.
    pub fn unlogged(symbol: &str) -> Run {
        Run::named("outside the log", symbol)
    }

    pub fn named(name: &str, unit: &str) -> Run {
        Run { pass: Pass { number: None, name: name.to_owned(), unit: unit.to_owned() }, class: name.to_owned() }
    }

    /// In code generation, the `loop-reduce` of `Loop Strength Reduction (loop-reduce)`.
    pub fn argument(&self) -> Option<&str> {
        Some(self.class.strip_suffix(')')?.rsplit_once(" (")?.1)
    }
}

pub struct Log {
    lines: Lines,
    /// The latest `BISECT` line, until a banner ends its pass.
    numbered: Option<Pass>,
    /// The class of the pass that was ended so. `-print-after` and `-print-changed` may both report it.
    ended: Option<String>,
    loop_units: LoopUnits,
    /// That of the latest banner that named one. Code generation does not say which function a loop is in.
    latest_function: String,
    pub tally: Tally,
}

impl Log {
    pub fn new(stream: impl Read + 'static) -> Log {
        Log::of(Lines::new(stream))
    }

    /// A file, an `-ir-dump-directory`, or `-` for standard input.
    pub fn open(path: &Path) -> Result<Log> {
        Lines::open(path).map(Log::of)
    }

    fn of(lines: Lines) -> Log {
        Log {
            lines,
            numbered: None,
            ended: None,
            loop_units: LoopUnits::default(),
            latest_function: String::new(),
            tally: Tally::default(),
        }
    }

    pub fn next_record(&mut self) -> Result<Option<Record>> {
        while let Some(line) = self.lines.next()? {
            if let Some((mut pass, did_run)) = bisect_line(line) {
                self.loop_units.complete(&pass.name, &mut pass.unit);
                self.tally.has_code_generation |= is_in_code_generation(&pass);
                (self.numbered, self.ended) = (did_run.then(|| pass.clone()), None);
                if !did_run {
                    return Ok(Some(Record::Skipped(pass)));
                }
                self.tally.last_pass = Some(pass.clone());
                return Ok(Some(Record::Numbered(pass)));
            } else if let Some(banner) = Banner::parse(line) {
                if let Some(record) = self.record_of(banner)? {
                    return Ok(Some(record));
                }
            } else if !line.is_empty() {
                return Ok(Some(Record::Message(line.to_owned())));
            }
        }
        Ok(None)
    }

    fn record_of(&mut self, mut banner: Banner) -> Result<Option<Record>> {
        let kind = banner.kind;
        let mut dump = match kind {
            Kind::Ignored => return Ok(None),
            Kind::Before | Kind::After if banner.is_in_code_generation() && self.skip_region()? => {
                let run = self.run_of(Banner { unit: Some(self.latest_function.clone()), ..banner }, None);
                return Ok(Some(Record::OnRegion(run)));
            }
            Kind::Start | Kind::Before | Kind::After => self.read_dump()?,
            Kind::Omitted | Kind::Invalidated => None,
        };
        // Since LLVM 23, `-print-changed` covers code generation's passes on IR, but not those on loops, whose work it
        // would pin on the next pass. The dumps of `-print-after` are used instead.
        let is_of_ir = dump.as_ref().is_some_and(|dump| dump.form != Form::Machine);
        if banner.follows_change && banner.is_in_code_generation() && is_of_ir {
            return Ok(None);
        }
        if let Some(dump) = &mut dump {
            dump.follows_change = banner.follows_change;
        }
        self.tally.note(&banner, dump.as_ref());
        if kind == Kind::Start {
            return Ok(dump.map(Record::Start));
        }
        if let Some(unit) = &mut banner.unit {
            self.loop_units.complete(&banner.name, unit);
        }
        if self.ended.as_ref() == Some(&banner.name) {
            return Ok(None);
        }
        let run = self.run_of(banner, dump.as_ref());
        self.tally.last_pass = Some(run.pass.clone());
        Ok(match kind {
            Kind::Before => dump.map(|dump| Record::Before(run, dump)),
            Kind::Invalidated => Some(Record::Invalidated(run)),
            _ => dump.map(|dump| Record::After(run, dump)),
        })
    }

    fn run_of(&mut self, banner: Banner, dump: Option<&Dump>) -> Run {
        let numbered = self.numbered.take().filter(|numbered| banner.is_about(numbered));
        self.ended = None;
        match (&numbered, banner.kind) {
            (Some(_), Kind::Before) => self.numbered.clone_from(&numbered),
            (Some(_), _) => self.ended = Some(banner.name.clone()),
            (None, _) => {}
        }
        let unit = match dump {
            _ if banner.is_on_loop || numbered.as_ref().is_some_and(is_on_unnamed_loop) => self.latest_function.clone(),
            _ if banner.unit.is_some() => banner.unit.unwrap_or_default(),
            Some(dump) if dump.form == Form::Module => "[module]".to_owned(),
            // The dump of a loop names no function. It is in the one that the pass before ran on.
            _ => match dump.and_then(Dump::first_function) {
                Some(function) => function.to_owned(),
                None => self.tally.last_pass.as_ref().map(|pass| pass.unit.clone()).unwrap_or_default(),
            },
        };
        if let Unit::Function(function) = Unit::parse(&unit) {
            function.clone_into(&mut self.latest_function);
        }
        let pass = match numbered {
            Some(pass) if is_on_unnamed_loop(&pass) => Pass { unit: format!("loop in function {unit}"), ..pass },
            Some(pass) => pass,
            None => Pass { number: None, name: banner.name.clone(), unit },
        };
        Run { pass, class: banner.name }
    }

    /// Nothing marks the end of a dump: it is the first line that LLVM's printer would not write.
    fn read_dump(&mut self) -> Result<Option<Dump>> {
        let (mut text, mut in_function, mut in_loop, mut is_cut) = (String::new(), false, false, false);
        let mut in_assembly = false;
        while let Some(line) = self.lines.next()? {
            let is_first = || text.trim_ascii_start().is_empty();
            if line.starts_with(mir::DUMP_START) && is_first() {
                self.lines.put_back();
                return self.read_machine_code();
            }
            // `-print-loop-func-scope` names the loop before it prints the function.
            if line.starts_with(" (loop: ") && is_first() {
                continue;
            }
            // Since LLVM 23 the strings of `module asm` stand on indented lines below it.
            in_assembly = line.starts_with("module asm") || (in_assembly && line.trim_start().starts_with('"'));
            if !in_assembly && !is_ir(line, in_function || in_loop) {
                if line.starts_with([' ', '+', '-', '\x1b']) && !line.starts_with(" Running pass") && is_first() {
                    bail!("the log holds LLVM's own diffs instead of dumps; make it with plain -print-changed");
                }
                self.lines.put_back();
                break;
            }
            in_function = line.starts_with("define ") || (in_function && line != "}");
            in_loop |= starts_loop(line);
            text.extend([line, "\n"]);
            // A whole dump ends in a bracket, or in a loop's block.
            is_cut = !in_loop && !line.ends_with(['}', ')']) && self.lines.is_unterminated();
            ensure!(text.len() < MOST_BYTES, "the log has a dump of more than {} MiB", MOST_BYTES >> 20);
        }
        self.tally.torn_dumps += usize::from(in_function || is_cut);
        let is_usable = !in_function && !is_cut && !text.trim_ascii_start().is_empty();
        self.tally.dumps += usize::from(is_usable);
        Ok(is_usable.then(|| Dump::new(text)))
    }

    /// Passes over the dump that comes next if it is one of bare blocks. Returns whether it was.
    fn skip_region(&mut self) -> Result<bool> {
        let mut is_region = false;
        while let Some(line) = self.lines.next()? {
            is_region |= line.starts_with("  ") || label(line).is_some();
            if !(line.is_empty() || (is_region && is_ir(line, true))) {
                self.lines.put_back();
                break;
            }
        }
        Ok(is_region)
    }

    fn read_machine_code(&mut self) -> Result<Option<Dump>> {
        let mut text = String::new();
        while let Some(line) = self.lines.next()? {
            if Banner::parse(line).is_some() || bisect_line(line).is_some() {
                self.lines.put_back();
                break;
            }
            text.extend([line, "\n"]);
            ensure!(text.len() < MOST_BYTES, "the log has a dump of more than {} MiB", MOST_BYTES >> 20);
            if line.starts_with(mir::DUMP_END) {
                self.tally.machine_dumps += 1;
                return Ok(Some(Dump::of_machine_code(text)));
            }
        }
        self.tally.torn_dumps += 1;
        Ok(None)
    }
}

/// Whether LLVM's printer could have written the line, within a function or outside one.
fn is_ir(line: &str, in_body: bool) -> bool {
    if line.starts_with(' ') {
        return in_body && line.starts_with("  ");
    }
    match classify(line, 0).0 {
        LineKind::Blank => Banner::parse(line).is_none(),
        LineKind::Label => in_body && label(line).is_some(),
        LineKind::EndOfBody => in_body,
        LineKind::Instruction | LineKind::DebugRecord => false,
        // A later LLVM may have more kinds of definition, and a line may be cut short.
        LineKind::Unknown => !in_body && (line.starts_with(['@', '%', '$', '!']) || line.starts_with("uselistorder")),
        _ => !in_body,
    }
}
