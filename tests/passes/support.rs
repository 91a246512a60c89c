use std::fs;
use std::path::Path;
use std::process::Command;

use crate::scratch::{IRDIFF, run};
pub use crate::scratch::{Run, Scratch};

impl Scratch {
    /// With the C and Rust inputs.
    pub fn with_sources() -> Scratch {
        let scratch = Scratch::new();
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/passes")).unwrap() {
            let entry = entry.unwrap();
            if entry.path().is_file() {
                fs::copy(entry.path(), scratch.path(entry.file_name())).unwrap();
            }
        }
        fs::create_dir(scratch.path("tmp")).unwrap();
        scratch
    }

    /// Also holds `NAME.ll`, which is `NAME.c` before any pass.
    pub fn with_ir(name: &str) -> Scratch {
        let scratch = Scratch::with_sources();
        scratch.shell(&format!("clang-22 -O2 -Xclang -disable-llvm-passes -S -emit-llvm {name}.c")).expect(0);
        scratch
    }

    /// `$IRDIFF` in `script` is the program under test.
    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(self.root()).env("TMPDIR", self.path("tmp"));
        command.env("IRDIFF", IRDIFF).env("LLVM_DISABLE_SYMBOLIZATION", "1").env("XDG_CACHE_HOME", self.path("cache"));
        // The tests run builds of their own, which must not take over the settings of the one that runs the tests.
        for variable in ["CARGO_TARGET_DIR", "CARGO_MAKEFLAGS", "MAKEFLAGS", "RUSTFLAGS", "RUSTC_WRAPPER", "CC", "CXX"]
        {
            command.env_remove(variable);
        }
        command.env_remove("CARGO_PRIMARY_PACKAGE");
        command
    }

    pub fn shell(&self, script: &str) -> Run {
        run(&mut self.command(script))
    }

    pub fn irdiff(&self, arguments: &str) -> Run {
        self.shell(&format!("\"$IRDIFF\" {arguments}"))
    }
}

impl Run {
    /// The passes under which something is printed, as `(N) NAME on UNIT`.
    pub fn passes(&self) -> Vec<&str> {
        let headings = self.stdout.lines().filter_map(|line| line.strip_prefix("pass "));
        headings.map(|heading| heading.trim_end_matches(": only noise changed")).collect()
    }

    pub fn marked_lines(&self) -> Vec<&str> {
        self.stdout.lines().map(str::trim_start).filter(|line| line.starts_with(['<', '>'])).collect()
    }

    /// The passes that a compiler says it ran, as `(N) NAME on UNIT`.
    pub fn numbered(&self) -> Vec<&str> {
        self.stderr.lines().filter_map(|line| line.strip_prefix("BISECT: running pass ")).collect()
    }
}

impl Scratch {
    /// With one of the projects in testdata/passes.
    pub fn with_project(name: &str) -> Scratch {
        let scratch = Scratch::new();
        fs::create_dir(scratch.path("tmp")).unwrap();
        let copy = format!("cp -R '{}/testdata/passes/{name}/.' .", env!("CARGO_MANIFEST_DIR"));
        let rename = "find . -name manifest.toml | while read -r m; do mv $m ${m%/*}/Cargo.toml; done";
        scratch.shell(&format!("{copy} && {rename}")).expect(0);
        scratch
    }

    pub fn write_script(&self, name: &str, text: &str) {
        self.write(name, format!("#!/bin/sh\n{text}\n")).shell(&format!("chmod +x {name}")).expect(0);
    }

    /// Runs `script` with `LIMIT` replaced by 0, 1, 2..., and returns the first line of what `bisect` should print.
    pub fn sweep(&self, script: &str) -> String {
        let mut trials = (0..).map(|limit| self.shell(&script.replace("LIMIT", &format!("-opt-bisect-limit={limit}"))));
        let first_bad = trials.find(|trial| trial.status != 0).unwrap();
        let pass = first_bad.numbered().pop().expect("it fails with no passes").to_owned();
        format!("first bad pass: {pass}\n")
    }

    pub fn assert_no_temporary_file(&self) {
        let left: Vec<_> = fs::read_dir(self.path("tmp")).unwrap().collect();
        assert!(left.is_empty(), "{left:?}");
    }
}

impl Run {
    /// The command of a bisection's report that ends in this comment.
    pub fn command_for(&self, comment: &str) -> &str {
        self.stdout.lines().find_map(|line| line.strip_suffix(comment)).unwrap()
    }
}
