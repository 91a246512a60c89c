use std::process::Command;

use crate::scratch::{IRDIFF, run};
pub use crate::scratch::{Run, Scratch};

impl Scratch {
    pub fn run(&self, command: &str) -> Run {
        let mut words = command.split_whitespace();
        run(Command::new(words.next().unwrap()).args(words).current_dir(self.root()))
    }

    pub fn irdiff(&self, arguments: &str) -> Run {
        run(Command::new(IRDIFF).args(arguments.split_whitespace()).current_dir(self.root()))
    }

    /// Holds `sample.ll`, compiled with these options of clang.
    pub fn with_sample(options: &str) -> Scratch {
        let scratch = Scratch::new();
        scratch.write("sample.c", include_str!("../../testdata/mir/sample.c"));
        scratch.run(&format!("clang-22 -O1 -S -emit-llvm sample.c {options}")).expect(0);
        scratch
    }
}

pub fn compare(left: &str, right: &str, options: &str) -> Run {
    Scratch::new().write("left.mir", left).write("right.mir", right).irdiff(&format!("left.mir right.mir {options}"))
}

/// Compares the two sides of a text in which `«left|right»` marks what differs.
pub fn compare_sides(text: &str, options: &str) -> Run {
    let choice = regex::Regex::new("«([^|]*)\\|([^»]*)»").unwrap();
    compare(&choice.replace_all(text, "$1"), &choice.replace_all(text, "$2"), options)
}

impl Run {
    /// As in `< RET 0`.
    pub fn marked(&self) -> Vec<String> {
        let lines = self.stdout.lines().map(str::trim_start).filter(|line| line.starts_with(['<', '>']));
        lines.map(|line| format!("{} {}", &line[..1], line[1..].trim_start())).collect()
    }

    #[track_caller]
    pub fn marks(&self, lines: &[&str]) -> Run {
        self.expect(1);
        assert_eq!(self.marked(), lines, "{}", self.stdout);
        self.clone()
    }
}
