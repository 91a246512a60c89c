//! The binary from end to end, on two inputs.

mod bad_input;
mod colour;
mod compilers;
mod dups;
mod errors;
mod inputs;
mod installed;
mod manuals;
mod output;
mod rules;
mod saved_files;
#[path = "../common/scratch.rs"]
mod scratch;
mod selection;
mod verdicts;

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use scratch::{IRDIFF, Scratch};

const BEFORE: &str = include_str!("../../testdata/example/before.ll");
const AFTER: &str = include_str!("../../testdata/example/after.ll");
const REPORT: &str = include_str!("../../testdata/example/report.txt");

/// A scratch folder that starts with before.ll and after.ll of the example.
struct Folder(Scratch);

impl Folder {
    fn new() -> Folder {
        Folder(Scratch::new()).with("before.ll", BEFORE).with("after.ll", AFTER)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Folder {
        self.0.write(name, content);
        self
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path(name)
    }

    fn irdiff(&self, arguments: &str) -> Command {
        let mut command = self.command(IRDIFF);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// Runs a line of bash, in which `$IRDIFF` is the binary.
    fn shell(&self, script: &str) -> Command {
        let mut command = self.command("bash");
        command.env("IRDIFF", IRDIFF).args(["-c", script]);
        command
    }

    /// Runs a line of bash that makes inputs.
    fn after(self, script: &str) -> Folder {
        self.shell(script).assert().success();
        self
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "GIT_PAGER_IN_USE"] {
            command.env_remove(variable);
        }
        command.current_dir(self.0.root()).env("TERM", "xterm");
        command
    }
}

trait Expect {
    /// Exit status 0, in silence.
    fn is_same(&mut self);
    /// Exit status 1 and nothing on standard error. Gives the report.
    fn differs(&mut self) -> String;
    /// Exit status 2 and no report. Gives the message.
    fn is_trouble(&mut self) -> String;
}

impl Expect for Command {
    #[track_caller]
    fn is_same(&mut self) {
        self.assert().code(0).stdout("").stderr("");
    }

    #[track_caller]
    fn differs(&mut self) -> String {
        String::from_utf8(self.assert().code(1).stderr("").get_output().stdout.clone()).unwrap()
    }

    #[track_caller]
    fn is_trouble(&mut self) -> String {
        String::from_utf8(self.assert().code(2).stdout("").get_output().stderr.clone()).unwrap()
    }
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
