//! Finds the first pass with which a test fails, by a search over `-opt-bisect-limit`.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsStr;
use std::io::Seek;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::compiler::{Compiler, options};
use super::dump::{Dump, Form};
use super::log::{Log, Record};
use super::unit::is_in_code_generation;
use crate::diff::Pass;
use crate::pair::Pair;
use crate::process::job::{Ending, Job};

pub struct Bisection<'a> {
    pub compiler: &'a Compiler,
    /// Shell text. Without it, what is bad is a failure of the compiler.
    pub test: Option<&'a OsStr>,
    pub timeout: Option<Duration>,
    /// Hears of each limit before it is tried; `None` is no limit.
    pub on_trial: &'a dyn Fn(Option<u64>),
}

pub struct Culprit {
    pub pass: Pass,
    /// The highest limit that is good.
    pub last_good: u64,
    /// The module before and after the pass. `None` for a pass in code generation.
    pub modules: Option<Pair<Option<Dump>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Good,
    Bad,
    Skip,
}

struct Trial {
    verdict: Verdict,
    /// How the compiler or the test ended, with its last lines.
    account: String,
    /// The last pass that ran.
    last_pass: Option<Pass>,
}

impl Bisection<'_> {
    pub fn find(&self) -> Result<Culprit> {
        if let Some(obstacle) = self.compiler.obstacle() {
            bail!("cannot bisect this command: {obstacle}");
        }
        let (good, pass) = self.search(self.check_ends()?)?;
        // Twice in a row for one limit, so that a test that fails every other time is caught too.
        for (limit, expected) in [(good + 1, "bad"), (good, "good"), (good, "good"), (good + 1, "bad")] {
            let trial = self.try_limit(Some(limit))?;
            ensure!(
                trial.verdict == if limit == good { Verdict::Good } else { Verdict::Bad },
                "the {} is flaky: limit {limit} was {expected}, but on another try {}",
                self.judge(),
                trial.account
            );
        }
        let modules = (!is_in_code_generation(&pass)).then(|| self.modules_around(&pass)).transpose()?;
        Ok(Culprit { pass, last_good: good, modules })
    }

    fn judge(&self) -> &'static str {
        if self.test.is_some() { "test" } else { "compiler" }
    }

    /// Returns the last pass of a run without a limit.
    fn check_ends(&self) -> Result<Pass> {
        let (judge, all) = (self.judge(), self.try_limit(None)?);
        match all.verdict {
            Verdict::Bad => {}
            Verdict::Good if self.test.is_none() => {
                bail!("the compiler never fails: it succeeds with all passes; to bisect a wrong result, give a --test")
            }
            Verdict::Good => bail!("the test never fails: it passes with all passes"),
            Verdict::Skip => bail!("cannot test with all passes: {}", all.account),
        }
        let none = self.try_limit(Some(0))?;
        match none.verdict {
            Verdict::Good => {}
            Verdict::Bad => bail!("the {judge} fails with no passes, so none of them is to blame: {}", none.account),
            Verdict::Skip => bail!("cannot test with no passes: {}", none.account),
        }
        all.last_pass.with_context(|| {
            format!(
                "{} lists no optional pass: the {judge} is flaky, or the options did not reach LLVM",
                self.compiler.name()
            )
        })
    }

    /// Returns the highest good limit, and the pass after it.
    fn search(&self, mut culprit: Pass) -> Result<(u64, Pass)> {
        let (mut good, mut bad) = (0, culprit.number.unwrap_or_default());
        let mut skipped = BTreeMap::new();
        while let Some(limit) = next_limit(good, bad, &skipped) {
            let trial = self.try_limit(Some(limit))?;
            match trial.verdict {
                Verdict::Good => good = limit,
                Verdict::Skip => _ = skipped.insert(limit, trial.account),
                Verdict::Bad => {
                    // A compiler that dies before the limit would die with a limit at that pass too.
                    let last = trial.last_pass.filter(|pass| pass.number > Some(good));
                    culprit = last.with_context(|| format!("the {} is flaky: {}", self.judge(), trial.account))?;
                    bad = culprit.number.unwrap_or(limit).min(limit);
                }
            }
        }
        if let Some(reason) = skipped.get(&(good + 1)) {
            let first = good + 1;
            bail!("the first bad pass is one of ({first}) to ({bad}), but the limits between were skipped: {reason}");
        }
        Ok((good, culprit))
    }

    fn try_limit(&self, limit: Option<u64>) -> Result<Trial> {
        (self.on_trial)(limit);
        let (mut last_pass, mut has_restarted, mut said) = (None::<Pass>, false, LastLines::default());
        let ending = self.compiler.run(&[options::limit(limit)], self.timeout, |record| match record {
            Record::Numbered(pass) => {
                has_restarted |= last_pass.as_ref().is_some_and(|last| last.number >= pass.number);
                last_pass = Some(pass);
            }
            other => said.keep(other),
        })?;
        ensure!(
            !has_restarted,
            "cannot bisect this command: it compiles several source files, and each numbers its passes anew; \
             compile the others beforehand"
        );
        let (verdict, account) = match self.test {
            Some(test) if ending.is_success() => self.run_test(test)?,
            None if ending.is_success() => (Verdict::Good, "the compiler succeeded".to_owned()),
            // The test would see the output of an earlier run.
            Some(_) if ending != Ending::TimedOut => (Verdict::Skip, said.account("the compiler failed", ending)),
            _ => (Verdict::Bad, said.account("the compiler failed", ending)),
        };
        Ok(Trial { verdict, account, last_pass })
    }

    fn run_test(&self, test: &OsStr) -> Result<(Verdict, String)> {
        // A file and not a pipe, which a process that the test leaves behind would hold open.
        let mut output = tempfile::tempfile().context("cannot make a temporary file")?;
        let mut command = Command::new("sh");
        command.arg("-c").arg(test).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        let ending = Job::start(command, self.timeout, false).and_then(Job::wait).context("cannot run the test")?;
        let (verdict, what) = match ending.code() {
            Some(0) => (Verdict::Good, "the test passed"),
            Some(125) => (Verdict::Skip, "the test asked to skip"),
            _ => (Verdict::Bad, "the test failed"),
        };
        let mut said = LastLines::default();
        output.seek(std::io::SeekFrom::Start(output.metadata()?.len().saturating_sub(1 << 12)))?;
        let mut log = Log::new(output);
        std::iter::from_fn(|| log.next_record().ok()?).for_each(|record| said.keep(record));
        Ok((verdict, said.account(what, ending)))
    }

    fn modules_around(&self, culprit: &Pass) -> Result<Pair<Option<Dump>>> {
        let mut modules = Pair::default();
        let is_wanted = |pass: &Pass, dump: &Dump| pass.number == culprit.number && dump.form == Form::Module;
        self.compiler.run(&options::for_one_pass(culprit), self.timeout, |record| match record {
            Record::Before(run, dump) if is_wanted(&run.pass, &dump) => modules.left = Some(dump),
            Record::After(run, dump) if is_wanted(&run.pass, &dump) => modules.right = Some(dump),
            _ => {}
        })?;
        Ok(modules)
    }
}

/// The middle of the widest stretch that has not been tried, so that skipped limits are soon left behind.
fn next_limit(good: u64, bad: u64, skipped: &BTreeMap<u64, String>) -> Option<u64> {
    let between = skipped.keys().copied().filter(|&limit| good < limit && limit < bad);
    let tried: Vec<u64> = [good].into_iter().chain(between).chain([bad]).collect();
    let widest = tried.windows(2).max_by_key(|ends| ends[1] - ends[0])?;
    Some(widest[0].midpoint(widest[1])).filter(|&middle| middle > widest[0])
}

/// The end of what a process wrote.
#[derive(Default)]
struct LastLines(VecDeque<String>);

impl LastLines {
    fn keep(&mut self, record: Record) {
        const MOST_LINES: usize = 40;
        if let Record::Message(line) = record {
            self.0.push_back(line.replace('\t', " "));
            self.0.drain(..self.0.len().saturating_sub(MOST_LINES));
        }
    }

    fn account(&self, what: &str, ending: Ending) -> String {
        self.0.iter().fold(format!("{what} ({ending})"), |account, line| account + "\n" + line)
    }
}
