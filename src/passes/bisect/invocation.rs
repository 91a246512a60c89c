//! How a test runs the program, if that can be read off its text.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::Result;
use regex::Regex;

use crate::passes::compiler::shell;
use crate::prove::Behaviour;

/// A command of literal words that comes first in a test, and whose input is the test's own. What follows may take its
/// output and its status.
static FIRST_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let before = r#"(?:! +)?(?:(?:test|\[) +"?\$\( *)?(?:timeout +[0-9.]+[smh]? +)?"#;
    let word = r#"(?:[\w./+=:,@%-]|'[^']*'|"[^"$`\\]*")+"#;
    Regex::new(&format!(r"^\s*{before}({word}(?: +{word})*?)(?:\s*$| *[|;)]| *&&| *>| +[12]>)")).unwrap()
});

pub struct Invocation<'t> {
    test: &'t str,
    /// Where the program and its arguments are in the test.
    range: Range<usize>,
    /// With the program's name first.
    pub arguments: Vec<String>,
}

impl<'t> Invocation<'t> {
    /// `None` unless the test runs, just once, a program that was built after `start`: a binary, or IR under `lli`.
    pub fn of(test: &'t str, start: SystemTime) -> Option<Invocation<'t>> {
        let command = FIRST_COMMAND.captures(test)?.get(1)?;
        let words = shlex::split(command.as_str())?;
        let is_lli = Path::new(words.first()?).file_name()?.to_str()?.split('-').next() == Some("lli");
        let arguments = words[usize::from(is_lli)..].to_vec();
        let program = Path::new(arguments.first().filter(|program| is_lli || program.contains('/'))?);

        let rest = &test[command.end()..];
        let mut later_words = rest.split(|letter: char| letter.is_whitespace() || "/|&;<>()\"'".contains(letter));
        let is_named_again = later_words.any(|word| Some(word.as_ref()) == program.file_name());
        let has_input = rest.split(['|', ';', ')']).next()?.contains('<');
        let is_built = fs::metadata(program).and_then(|file| file.modified()).is_ok_and(|time| time >= start);
        let is_script = fs::read(program).ok()?.starts_with(b"#!");
        (is_built && !is_script && !is_named_again && !has_input).then_some(Invocation {
            test,
            range: command.range(),
            arguments,
        })
    }

    /// The test with a stand-in for the program that behaves so. It needs some files in `folder`.
    pub fn with_stand_in(&self, behaviour: &Behaviour, folder: &Path) -> Result<String> {
        const ABORTED: u8 = 134;
        let files = ["stdout", "stderr"].map(|name| folder.join(name));
        fs::write(&files[0], &behaviour.stdout)?;
        fs::write(&files[1], &behaviour.stderr)?;
        let script = format!(r#"cat "$0"; cat "$1" >&2; exit {}"#, behaviour.status.unwrap_or(ABORTED));
        let stand_in =
            shell::line(["sh".as_ref(), "-c".as_ref(), script.as_ref(), files[0].as_path(), files[1].as_path()])?;
        Ok([&self.test[..self.range.start], &stand_in, &self.test[self.range.end..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_with_literal_arguments_and_no_input_is_known() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("p").display().to_string();
        fs::write(&program, "binary").unwrap();
        let arguments = |test: &str| {
            let test = test.replace("./p", &program);
            Invocation::of(&test, SystemTime::UNIX_EPOCH).map(|it| it.arguments[1..].join(","))
        };
        for test in ["./p 1 'a b'", "./p 1 \"a b\" | grep -q 7", "! timeout 5 ./p 1 'a b' 2>&1 >out && cmp out want"] {
            assert_eq!(arguments(test).as_deref(), Some("1,a b"), "{test}");
        }
        for test in ["lli-22 ./p", "test \"$(./p)\" = 3", "./p 2>/dev/null"] {
            assert_eq!(arguments(test).as_deref(), Some(""), "{test}");
        }
        for test in
            ["./p $N", "./p <in", "./p >out <in", "echo 1 | ./p", "./p && ./p 2", "N=1 ./p", "./p *.c", "wc ./p"]
        {
            assert_eq!(arguments(test), None, "{test}");
        }
        let tomorrow = SystemTime::now() + std::time::Duration::from_secs(86_400);
        assert!(Invocation::of(&program, tomorrow).is_none());
    }
}
