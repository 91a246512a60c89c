//! An SMT solver, as a child process that speaks SMT-LIB.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use super::terms::smt::{Script, Theory};

/// Effort is counted by the solver. This only ends one that ignores its limit.
const PATIENCE: Duration = Duration::from_secs(60);
/// For a question that takes no thought.
const PATIENCE_AT_START: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Impossible,
    Possible,
    /// It reached its limit.
    Undecided,
}

/// A solver starts faster within a session, and works harder on a question that it gets alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Quick,
    Thorough,
}

/// How a solver let us down, as the end of a sentence about it.
pub type Fault = String;

pub struct Solver {
    command: Vec<String>,
    process: Option<Process>,
    /// The theory in which the next question can be asked without a reset.
    session: Option<Theory>,
    /// Its count of work since the last reset.
    work_done: u64,
}

struct Process {
    child: Child,
    /// Threads do the writing and the reading, so that a solver that does neither cannot block us.
    input: Sender<String>,
    lines: Receiver<String>,
}

impl Solver {
    /// The process starts with the first question. `command` is the program and any arguments.
    pub fn new(command: &[String]) -> Self {
        Solver { command: command.to_vec(), process: None, session: None, work_done: 0 }
    }

    /// Fails if the program cannot be started. Otherwise it says whether it answers two easy questions rightly.
    pub fn examine(&mut self) -> io::Result<Result<(), Fault>> {
        self.process = Some(Process::start(&self.command)?);
        let square_is = |value: u8| format!("(declare-fun x () (_ BitVec 4))(assert (= (bvmul x x) (_ bv{value} 4)))");
        Ok([(9, Answer::Possible), (2, Answer::Impossible)].into_iter().try_for_each(|(value, right)| {
            let answer = self.ask(&square_is(value), Theory::Bits, Manner::Quick, 1_000_000, PATIENCE_AT_START)?;
            if answer == right { Ok(()) } else { Err("answers an easy question wrongly".to_owned()) }
        }))
    }

    /// Makes the next answers independent of the questions so far, and so of which thread proved which function.
    pub fn forget(&mut self) {
        self.session = None;
    }

    /// `limit` is in the solver's own units of work. It also says how many it took, if the solver tells.
    pub fn check(&mut self, script: &Script, manner: Manner, limit: u64) -> Result<(Answer, Option<u64>), Fault> {
        let answer = self.ask(&script.text, script.theory, manner, limit, PATIENCE)?;
        let count = self.converse("(get-info :rlimit)\n".to_owned(), |process| process.line(PATIENCE))?;
        let count = count.trim().strip_prefix("(:rlimit ").and_then(|rest| rest.strip_suffix(')')?.parse::<u64>().ok());
        Ok((answer, count.map(|count| count.saturating_sub(std::mem::replace(&mut self.work_done, count)))))
    }

    fn ask(
        &mut self,
        script: &str,
        theory: Theory,
        manner: Manner,
        limit: u64,
        patience: Duration,
    ) -> Result<Answer, Fault> {
        const RESET: &str = "(reset)(set-option :print-success false)(set-option :produce-models true)";
        let session = Some(theory).filter(|&theory| manner == Manner::Quick && theory != Theory::Floats);
        let logic = match theory {
            Theory::Bits if session.is_some() || script.contains("(declare-fun f") => "(set-logic QF_UFBV)",
            Theory::Bits => "(set-logic QF_BV)",
            // Z3's newer arithmetic can go on for minutes without counting its work.
            Theory::Integers => "(set-option :smt.arith.solver 2)(set-logic QF_UFLIA)",
            Theory::Floats => "",
        };
        let opening = match session {
            Some(_) if self.session == session && self.process.is_some() => "(pop 1)(push 1)".to_owned(),
            Some(_) => format!("{RESET}{logic}(push 1)"),
            None => format!("{RESET}{logic}"),
        };
        self.session = session;
        if opening.starts_with(RESET) {
            self.work_done = 0;
        }
        let question = format!(
            "{opening}\n{script}(set-option :reproducible-resource-limit {limit})(check-sat)(set-option :reproducible-resource-limit 0)\n"
        );
        self.converse(question, |process| {
            let mut line = process.line(patience)?;
            // Another solver says so of Z3's option.
            if line.trim() == "unsupported" {
                line = process.line(patience)?;
            }
            match line.trim() {
                "unsat" => Ok(Answer::Impossible),
                "sat" => Ok(Answer::Possible),
                "unknown" => Ok(Answer::Undecided),
                other => Err(format!("answered `{}`", other.chars().take(80).collect::<String>())),
            }
        })
    }

    /// The values that are wanted of a script that was just found possible.
    pub fn model(&mut self, script: &Script) -> Result<Vec<u128>, Fault> {
        let question: String = script.wanted.iter().map(|name| format!("(get-value ({name}))\n")).collect();
        self.converse(question, |process| {
            let value =
                |_| parse_value(&process.line(PATIENCE)?).ok_or_else(|| "gave a model that cannot be read".to_owned());
            script.wanted.iter().map(value).collect()
        })
    }

    /// After a fault the process is out of step with us, so it is ended, and the next question starts another.
    fn converse<T>(&mut self, question: String, listen: impl FnOnce(&Process) -> Result<T, Fault>) -> Result<T, Fault> {
        let process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.command).map_err(|error| format!("cannot be started: {error}"))?,
        };
        process.send(question);
        let answer = listen(&process)?;
        self.process = Some(process);
        Ok(answer)
    }
}

/// The value in `((t3 #x2a))`.
fn parse_value(line: &str) -> Option<u128> {
    let (_, value) = line.trim().trim_end_matches(')').split_once(' ')?;
    match value.split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => value.parse::<bool>().ok().map(u128::from),
    }
}

impl Process {
    fn start(command: &[String]) -> io::Result<Process> {
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::NotFound)?;
        let mut command = Command::new(super::solver_path::of(program));
        // These make a solver read its standard input, and answer as it goes.
        match Path::new(program).file_name().and_then(|name| name.to_str()) {
            _ if !arguments.is_empty() => command.args(arguments),
            Some(name) if name.starts_with("z3") => command.arg("-in"),
            Some(name) if name.starts_with("cvc") => command.args(["--incremental", "--lang=smt2"]),
            _ => &mut command,
        };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let ((input, questions), (answers, lines)) = (mpsc::channel::<String>(), mpsc::sync_channel(64));
        let process = Process { child, input, lines };
        std::thread::Builder::new()
            .spawn(move || questions.iter().try_for_each(|text| stdin.write_all(text.as_bytes())))?;
        std::thread::Builder::new().spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| answers.send(line))
        })?;
        Ok(process)
    }

    fn send(&self, text: String) {
        // If the solver has died, the next read says so.
        _ = self.input.send(text);
    }

    fn line(&self, patience: Duration) -> Result<String, Fault> {
        self.lines.recv_timeout(patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => format!("gave no answer in {} s", patience.as_secs()),
            RecvTimeoutError::Disconnected => "ended without an answer".to_owned(),
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
