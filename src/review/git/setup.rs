//! Makes the current repository diff its IR with irdiff, and leaves all else as it was.
//!
//! The patterns go into a file that `core.attributesFile` names, because that is the one place which
//! ranks below a tracked `.gitattributes`; `.git/info/attributes` ranks above it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};

use crate::process::git::{as_path, ask, fields, git, run};
use crate::review::files::{replace, shown};

const PATTERNS: [&str; 4] = ["*.ll", "*.bc", "*.mir", "*.snap"];
const ATTRIBUTES_KEY: &str = "core.attributesFile";
const ATTRIBUTES_FILE: &str = "info/irdiff-attributes";

/// `program` is how git is to call irdiff. `say` is told of each step once it is done.
pub fn configure(program: &str, say: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
    let git_dir = as_path(run(&mut git(&["rev-parse", "--git-common-dir"]))?);
    let mut setup = Setup { config: shown(&git_dir.join("config")), git_dir, say };
    let program = shlex::try_quote(program)?;
    setup.set_unless_present("diff.irdiff.command", &format!("{program} git-driver --"))?;
    setup.set_unless_present("difftool.irdiff.cmd", &format!(r#"{program} -- "$LOCAL" "$REMOTE""#))?;
    setup.write_attributes()?;
    setup.undo_first_release()?;
    setup.mention_other_drivers()
}

struct Setup<'a> {
    git_dir: PathBuf,
    /// What messages call the repository's configuration.
    config: String,
    say: &'a mut dyn FnMut(String) -> Result<()>,
}

impl Setup<'_> {
    fn set_unless_present(&mut self, key: &str, value: &str) -> Result<()> {
        if let Some(present) = ask(&mut git(&["config", "--get", key]))? {
            return (self.say)(format!("kept {key} = {}", String::from_utf8_lossy(&present).trim_end()));
        }
        run(&mut git(&["config", "--local", key, value]))?;
        (self.say)(format!("wrote to {}: {key} = {value}", self.config))
    }

    fn write_attributes(&mut self) -> Result<()> {
        let named = ask(&mut git(&["config", "-z", "--path", "--get-all", ATTRIBUTES_KEY]))?.unwrap_or_default();
        let named: Vec<&Path> = fields(&named).collect();
        let users_file = named.iter().rfind(|file| !file.ends_with(ATTRIBUTES_FILE));
        let users_file = users_file.map(|file| from_top(file)).transpose()?.or_else(default_attributes_file);

        let mut content =
            b"# `irdiff git-setup` writes this file anew. Put your own lines in .gitattributes.\n".to_vec();
        content.extend(PATTERNS.map(|pattern| format!("{pattern} diff=irdiff\n")).concat().bytes());
        // Git reads one such file only, so the user's own goes on in this one. Later lines win.
        let mut copied = String::new();
        if let Some(file) = users_file
            && let Some(lines) = read_if_present(&file)?
        {
            content.extend(lines);
            copied = format!(", and a copy of {} (run git-setup again when that changes)", shown(&file));
        }
        let file = self.git_dir.join(ATTRIBUTES_FILE);
        if read_if_present(&file)?.as_ref() == Some(&content) {
            (self.say)(format!("kept {}", shown(&file)))?;
        } else {
            replace(&file, &content)?;
            (self.say)(format!("wrote {}: diff=irdiff for {}{copied}", shown(&file), PATTERNS.join(" ")))?;
        }

        // A relative path would not lead there from a linked worktree.
        let file = file.canonicalize().with_context(|| format!("cannot find {}", shown(&file)))?;
        if named.last() == Some(&file.as_path()) {
            return (self.say)(format!("kept {ATTRIBUTES_KEY} = {}", shown(&file)));
        }
        // This replaces only the path that irdiff wrote before the repository moved. The last value wins.
        run(git(&["config", "--local", "--replace-all", ATTRIBUTES_KEY])
            .arg(&file)
            .arg(format!("{ATTRIBUTES_FILE}$")))?;
        (self.say)(format!("wrote to {}: {ATTRIBUTES_KEY} = {}", self.config, shown(&file)))
    }

    /// Version 0.1.0 put the patterns into `info/attributes`, and made irdiff the difftool for all files.
    fn undo_first_release(&mut self) -> Result<()> {
        const LINES: [&str; 3] = ["*.ll diff=irdiff", "*.bc diff=irdiff", "*.snap diff=irdiff"];
        let file = self.git_dir.join("info/attributes");
        let content = read_if_present(&file)?.unwrap_or_default();
        let is_ours = |line: &&[u8]| LINES.iter().any(|ours| line.trim_ascii() == ours.as_bytes());
        let (removed, kept): (Vec<&[u8]>, Vec<&[u8]>) =
            content.split_inclusive(|&byte| byte == b'\n').partition(is_ours);
        if removed.is_empty() {
            return Ok(());
        }
        if ask(&mut git(&["config", "--local", "--get", "diff.tool", "^irdiff$"]))?.is_some() {
            run(&mut git(&["config", "--local", "--unset-all", "diff.tool", "^irdiff$"]))?;
            (self.say)(format!("removed from {}: diff.tool = irdiff", self.config))?;
        }
        replace(&file, &kept.concat())?;
        removed.iter().try_for_each(|line| {
            (self.say)(format!("removed from {}: {}", shown(&file), String::from_utf8_lossy(line).trim()))
        })
    }

    /// A line such as `*.bc binary` wins over irdiff's, which should be no surprise.
    fn mention_other_drivers(&mut self) -> Result<()> {
        let mut list = git(&["ls-files", "-z", "--full-name", "--", ":(top,exclude,attr:diff=irdiff)*"]);
        // A bare repository has no files to list.
        let Ok(files) = run(list.args(PATTERNS.map(|pattern| format!(":(top){pattern}")))) else { return Ok(()) };
        let Some(first) = fields(&files).next() else { return Ok(()) };
        let more = match fields(&files).count() - 1 {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        (self.say)(format!("kept the `diff` or `binary` attribute that you gave {}{more}", shown(first)))
    }
}

/// Git takes a relative path in its configuration from the top of the working tree.
fn from_top(path: &Path) -> Result<PathBuf> {
    Ok(as_path(run(&mut git(&["rev-parse", "--show-cdup"]))?).join(path))
}

/// What git reads when `core.attributesFile` is not set.
fn default_attributes_file() -> Option<PathBuf> {
    let folder = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    Some(folder("XDG_CONFIG_HOME").or_else(|| Some(folder("HOME")?.join(".config")))?.join("git/attributes"))
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        content => content.map(Some).with_context(|| format!("cannot read {}", shown(path))),
    }
}
