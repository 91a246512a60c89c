//! Follows a saved log or a running compiler, and tells the user what there is to know about it.

use std::mem::discriminant;
use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use indicatif::ProgressBar;

use super::command::Followed;
use crate::cli::output::{self, Reader};
use crate::cli::progress;
use crate::engine::{Hints, Selection};
use crate::load::is_stdin;
use crate::passes::compiler::Driver;
use crate::passes::compiler::options::{self, Scope};
use crate::passes::dump::{Dump, Form};
use crate::passes::history::{Event, History};
use crate::passes::log::{Log, Record, Run, Tally};
use crate::process::job::Ending;
use crate::render::terminal::printable;
use crate::render::wording::counted;

/// What `passes` and `diverge` ask of a log.
#[derive(Args)]
#[command(next_help_heading = "What to compare")]
pub struct Depth {
    /// Go on through code generation's passes, on IR and on Machine IR [default for llc]
    #[arg(long)]
    codegen: bool,
    /// Log functions without their module: much faster, but blind to what `#0` and `!3` stand for
    #[arg(long)]
    quick: bool,
}

impl Depth {
    pub fn scope<'a>(&self, input: &Input, patterns: &'a [String]) -> Scope<'a> {
        let is_llc = matches!(input, Input::Compiler(followed) if followed.compiler.driver() == Driver::Llc);
        Scope { patterns, has_code_generation: self.codegen || is_llc, is_quick: self.quick }
    }
}

pub enum Input<'a> {
    Log(&'a Path),
    Compiler(Box<Followed>),
}

/// How the reading of a log ended.
pub struct Read {
    name: String,
    tally: Tally,
    follows_code_generation: bool,
    /// The compiler's, if one ran.
    ending: Option<Ending>,
    /// Whether the compiler's arguments show that it leaves passes to the linker.
    defers_to_link: bool,
    has_stack_dump: bool,
    pub unmatched: Unmatched,
}

/// The patterns of `--function` that matched nothing.
#[derive(Default)]
pub struct Unmatched {
    pub patterns: Vec<String>,
    /// The names that there are.
    functions: Vec<String>,
}

impl Input<'_> {
    pub fn name(&self) -> String {
        match self {
            Input::Log(path) if is_stdin(path) => "<stdin>".to_owned(),
            Input::Log(path) => path.display().to_string(),
            Input::Compiler(followed) => followed.compiler.name().to_owned(),
        }
    }

    /// Shows `visit` each event. Returns `None` if it stopped because nobody reads the report.
    pub fn follow(
        &self,
        scope: Scope,
        mut visit: impl FnMut(Event, &ProgressBar) -> Result<Reader>,
    ) -> Result<Option<Read>> {
        let progress = progress::spinner().with_message(printable(&self.name()).into_owned());
        let (job, mut log) = match self {
            Input::Log(path) => (None, Log::open(path)?),
            Input::Compiler(followed) => {
                let compiler = &followed.compiler;
                let (job, log) = compiler.start(&options::for_history(compiler, scope)?, None)?;
                (Some(job), log)
            }
        };
        let (mut history, mut warned) = (History::new(scope.patterns, scope.has_code_generation), Vec::new());
        let mut may_be_slow = job.is_some() && scope.patterns.is_empty() && !scope.is_quick;
        let mut has_stack_dump = false;
        loop {
            let record = log.next_record()?;
            let has_ended = record.is_none();
            has_stack_dump |= matches!(&record, Some(Record::Message(line)) if line == "Stack dump:");
            match &record {
                Some(Record::Message(line)) if job.is_some() => progress.suspend(|| pass_on(line)),
                Some(Record::Message(line)) if line == "Stack dump:" => {
                    progress.suspend(|| output::warn(&format!("the log has a crash{}", last_pass(&log.tally))));
                }
                Some(Record::Start(module) | Record::Before(_, module))
                    if may_be_slow && module.form == Form::Module =>
                {
                    may_be_slow = !progress.suspend(|| warn_if_slow(module));
                }
                Some(Record::Numbered(pass) | Record::After(Run { pass, .. }, _)) => {
                    progress.set_message(printable(&pass.title()).into_owned());
                }
                _ => {}
            }
            for event in history.advance(record) {
                // Once for each kind of event is enough.
                if let Some(caveat) = caveat(&event).filter(|_| !warned.contains(&discriminant(&event))) {
                    warned.push(discriminant(&event));
                    progress.suspend(|| output::warn(&caveat));
                }
                if visit(event, &progress)? == Reader::Gone {
                    return Ok(None);
                }
            }
            if has_ended {
                break;
            }
        }
        let ending = job.map(|job| job.wait()).transpose()?;
        let defers_to_link = matches!(self, Input::Compiler(followed) if followed.compiler.defers_to_link());
        let unmatched = Unmatched {
            patterns: history.chosen.unmatched().to_vec(),
            functions: history.chosen.seen().cloned().collect(),
        };
        Ok(Some(Read {
            name: self.name(),
            tally: log.tally,
            follows_code_generation: scope.has_code_generation,
            ending,
            defers_to_link,
            has_stack_dump,
            unmatched,
        }))
    }
}

impl Read {
    /// Says what was left out, and fails if the compiler did or if there was nothing to read.
    pub fn conclude(&self) -> Result<()> {
        let Read { name, tally, .. } = self;
        if let Some(omission) = self.omitted_code_generation() {
            output::tell_once(&omission);
        }
        if tally.lacks_link_time() || self.defers_to_link {
            output::tell_once(&format!(
                "not seen in {name}: the link-time passes, which run when its output is linked"
            ));
        }
        if tally.torn_dumps > 0 {
            output::warn(&format!("skipped {} cut off before its end", counted(tally.torn_dumps, "dump")));
        }
        match self.ending {
            Some(ending) if !ending.is_success() => {
                let verb = if self.has_stack_dump || ending.code().is_none() { "crashed" } else { "failed" };
                bail!("{name} {verb} ({ending}){}", last_pass(tally))
            }
            _ if tally.dumps + tally.machine_dumps > 0 => Ok(()),
            Some(_) => bail!("{name} dumped no IR: it ran no pass, or irdiff's options did not reach LLVM"),
            None => bail!("{name} holds no IR dumps; make a log with -print-changed -print-module-scope"),
        }
    }

    /// What to say if a saved log ends in a crash. That is no trouble: it is what such a log is read for.
    pub fn crash_in_log(&self) -> Option<String> {
        (self.has_stack_dump && self.ending.is_none())
            .then(|| format!("The compiler crashed{}", last_pass(&self.tally)))
    }

    fn omitted_code_generation(&self) -> Option<String> {
        const SKIPPED: &str = "skipped the dumps of machine IR";
        const ON_IR: &str = "code generation's passes on IR, such as codegenprepare and loop-reduce";
        let Read { name, tally, .. } = self;
        let is_saved = self.ending.is_none();
        let lacks_ir = tally.lacks_code_generation();
        Some(match (self.follows_code_generation, tally.machine_dumps) {
            (true, _) if !tally.has_code_generation() => format!("not seen in {name}: any pass of code generation"),
            (true, _) | (false, 0) if lacks_ir && is_saved => {
                format!("not seen in {name}: {ON_IR}; a log of -print-after-all has them")
            }
            (false, 0) if lacks_ir => format!("not seen in {name}: {ON_IR}; --codegen shows them"),
            (true, _) | (false, 0) => return None,
            (false, _) if lacks_ir && is_saved => {
                format!("{SKIPPED}, which --codegen shows; {ON_IR}, are only in a log of -print-after-all")
            }
            (false, _) if lacks_ir => format!("{SKIPPED}, and {ON_IR}; --codegen shows them"),
            (false, _) => format!("{SKIPPED}; --codegen shows them"),
        })
    }
}

impl Unmatched {
    /// Fails if there are any: that must not pass for "no change".
    pub fn check(&self, selection: &Selection) -> Result<()> {
        let Some(pattern) = self.patterns.first().filter(|pattern| regex::Regex::new(pattern).is_ok()) else {
            return selection.check_all_matched(&self.patterns);
        };
        let mut hints = Hints::new(selection, pattern);
        self.functions.iter().for_each(|name| hints.add_name(name));
        bail!("no function that the log defines matches `{pattern}`{}", hints.describe())
    }
}

/// Returns whether it is.
fn warn_if_slow(module: &Dump) -> bool {
    let is_slow = options::is_slow_to_log(module);
    if is_slow {
        output::warn(&format!(
            "the compiler will be slow: for each pass on each of {}, it prints them all; \
             pass --function NAME to follow one, or --quick to have each printed alone",
            counted(module.functions().count(), "function")
        ));
    }
    is_slow
}

/// What the log cannot tell about an event.
fn caveat(event: &Event) -> Option<String> {
    match event {
        Event::First { after, .. } => after
            .as_ref()
            .map(|run| format!("the log has no IR from before {}, so that pass is left out", run.pass.title())),
        Event::Undumped(run) => {
            Some(format!("the log has no dump after {}; such a change shows under a later pass", run.pass.title()))
        }
        Event::Change(change) => change.symbols.iter().any(|symbol| symbol.excerpts.is_some()).then(|| {
            "without -print-module-scope, what a loop pass does outside its loop shows under a later pass".to_owned()
        }),
    }
}

fn last_pass(tally: &Tally) -> String {
    tally.last_pass.as_ref().map(|pass| format!("; the last pass was {}", pass.title())).unwrap_or_default()
}

/// Passes on a line of the compiler's stderr. Its tabs stay; they lay out a stack dump.
fn pass_on(line: &str) {
    let line = anstream::adapter::strip_str(line).to_string();
    output::write_stderr(&(line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n"));
}
