//! Inputs, and how irdiff and git are run on them.

use std::path::Path;
use std::process::Command;

pub use crate::scratch::{IRDIFF, Run, Scratch, run};

/// Valid bitcode with one byte changed, on which LLVM 22's reader dies of a signal.
pub const CRASHES_LLVM: &[u8] = include_bytes!("../../testdata/review/crashes-llvm.bc");

impl Scratch {
    /// With the files `a.ll` and `b.ll`.
    pub fn with_pair(left: &str, right: &str) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("a.ll", left).write("b.ll", right);
        scratch
    }

    /// Writes a file into each of the directories `a` and `b`.
    pub fn write_both(&self, relative: impl AsRef<Path>, left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) -> &Self {
        self.write(Path::new("a").join(&relative), left).write(Path::new("b").join(&relative), right)
    }

    /// A command that sees none of the user's settings.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.root()).env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
        command.env("GIT_CEILING_DIRECTORIES", self.root().parent().unwrap());
        command
    }

    /// Runs irdiff with the words of `arguments`.
    pub fn irdiff(&self, arguments: &str) -> Run {
        run(&mut self.irdiff_command(arguments))
    }

    pub fn irdiff_command(&self, arguments: &str) -> Command {
        self.command(IRDIFF, &arguments.split(' ').collect::<Vec<_>>())
    }
}

impl Scratch {
    /// A repository that uses irdiff, with `files` committed.
    pub fn repository(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch::plain_repository(files);
        scratch.irdiff("git-setup").expect(0);
        scratch
    }

    pub fn plain_repository(files: &[(&str, &str)]) -> Scratch {
        let scratch = Scratch::new();
        scratch.git("init --initial-branch=main");
        for (path, content) in files {
            scratch.write(path, content);
        }
        scratch.commit();
        scratch
    }

    pub fn git_command(&self, arguments: &str) -> Command {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
        self.command("git", &identity.into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> Run {
        let result = run(&mut self.git_command(arguments));
        assert_eq!(result.status, 0, "{result:?}");
        result
    }

    pub fn commit(&self) {
        self.git("add --all");
        self.git("commit --allow-empty --message=step");
    }

    pub fn with_edit_of(path: &str) -> Scratch {
        let repository = Scratch::repository(&[(path, &function("f", "add"))]);
        repository.write(path, function("f", "sub"));
        repository
    }
}

/// A function whose first instruction is `operation` with the operands `%a, 1`.
pub fn function(name: &str, operation: &str) -> String {
    format!("define i32 @{name}(i32 %a) {{\nentry:\n  %r = {operation} i32 %a, 1\n  ret i32 %r\n}}\n")
}

/// A function that stores each of `values` in turn.
pub fn stores(name: &str, values: impl IntoIterator<Item = usize>) -> String {
    let body: String = values.into_iter().map(|value| format!("  store i32 {value}, ptr %p, align 4\n")).collect();
    format!("define void @{name}(ptr %p) {{\nentry:\n{body}  ret void\n}}\n")
}
