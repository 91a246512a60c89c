//! Keeps a build that runs in a copy away from the user's own tree, whose sources are neither side's to read and whose
//! outputs are not irdiff's to touch.
//!
//! All that irdiff hands to the build is redirected to the copy: arguments, variables, links and the text of files.
//! If the build finds the tree by itself, a compiler that would use it is refused, and so is, afterwards, a build
//! during which a binary was written there.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use memchr::memmem;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::tree::{Repository, copy_file};
use crate::builds::binary::Binary;
use crate::builds::exchange::AnyPath;
use crate::passes::compiler::shell::is_executable;
use crate::review::files::shown;

/// The folders in which tools keep files of their own.
const HOMES: [&str; 5] = ["HOME", "CARGO_HOME", "RUSTUP_HOME", "XDG_CACHE_HOME", "TMPDIR"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Bounds {
    /// The user's repository.
    pub root: AnyPath,
    pub copy: AnyPath,
    /// irdiff's temporary folder, which has the copy in it.
    pub own: AnyPath,
    /// What the build may read in the tree, from its root, since it is no source: ignored folders, and tools.
    pub lent: Vec<AnyPath>,
    /// What it may also write there: the [`HOMES`].
    pub homes: Vec<AnyPath>,
}

impl Bounds {
    /// Also turns the copy's links and files away from the tree.
    pub fn new(repository: &Repository, copy: &Path, own: &Path) -> Result<Bounds> {
        let lent = repository.ignored_folders()?.into_iter().map(AnyPath::from).collect();
        let mut bounds =
            Bounds { root: (&repository.root).into(), copy: copy.into(), own: own.into(), lent, homes: Vec::new() };
        let homes = HOMES.into_iter().filter_map(std::env::var_os).map(PathBuf::from).chain([std::env::temp_dir()]);
        bounds.homes = homes.filter_map(|home| bounds.in_tree(&home)).map(AnyPath::from).collect();
        bounds.admit_program(&std::env::current_exe()?)?;

        for entry in WalkDir::new(copy) {
            let entry = entry?;
            let path = entry.path();
            let redirected =
                if entry.path_is_symlink() { bounds.redirect_link(path) } else { bounds.redirect_file(path) };
            redirected.with_context(|| format!("cannot copy {}", bounds.name(path)))?;
        }
        Ok(bounds)
    }

    fn redirect_link(&self, link: &Path) -> Result<()> {
        let target = link.with_file_name(fs::read_link(link)?);
        if let Some(inner) = self.in_tree(&target).filter(|inner| !self.is_lent(inner)) {
            fs::remove_file(link)?;
            symlink(self.copy.join(inner), link)?;
        }
        Ok(())
    }

    /// `path` is in the copy, and is no link.
    fn redirect_file(&mut self, path: &Path) -> Result<()> {
        if let Some(text) = self.text_that_names_root(path) {
            let (text, mode) = (self.redirect(&text)?, path.metadata()?.permissions());
            fs::remove_file(path)?;
            fs::write(path, text.as_bytes())?;
            fs::set_permissions(path, mode)?;
        }
        Ok(())
    }

    fn text_that_names_root(&self, path: &Path) -> Option<OsString> {
        const LARGEST_SCRIPT: u64 = 1 << 26;
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_SCRIPT)?;
        let text = fs::read(path).ok()?;
        let names_root = memmem::find(&text, self.root.as_os_str().as_bytes()).is_some();
        (names_root && !text.contains(&0)).then(|| OsString::from_vec(text))
    }

    /// `text` with the copy in place of the tree, in each path but that of a tool.
    pub fn redirect(&mut self, text: &OsStr) -> Result<OsString> {
        self.redirect_unless(text, |_| false)
    }

    pub fn redirect_variable(&mut self, name: &OsStr, value: &OsStr) -> Result<OsString> {
        if HOMES.iter().any(|home| name == *home) {
            return Ok(value.to_owned());
        }
        let lists_tools = name == "PATH" || name.as_bytes().ends_with(b"LIBRARY_PATH");
        self.redirect_unless(value, |copied| lists_tools && !copied.exists())
    }

    /// `is_tool` is asked about the place in the copy.
    fn redirect_unless(&mut self, text: &OsStr, is_tool: impl Fn(&Path) -> bool) -> Result<OsString> {
        let (text, mut result, mut done) = (text.as_bytes(), Vec::new(), 0);
        for range in self.paths_in(text) {
            let path = Path::new(OsStr::from_bytes(&text[range.clone()]));
            let Some(inner) = self.in_tree(path).filter(|inner| !self.is_in_home(inner)) else { continue };
            // The rest stays as it is written, so that two texts which differ still do.
            let copied = match text[range.clone()].strip_prefix(self.root.as_os_str().as_bytes()) {
                Some(rest) if path.starts_with(&*self.root) => {
                    PathBuf::from(OsString::from_iter([self.copy.as_os_str(), OsStr::from_bytes(rest)]))
                }
                _ => self.copy.join(&inner),
            };
            if is_tool(&copied) {
                self.lend(&inner);
            } else if !self.admit_program(path)? {
                result.extend([&text[done..range.start], copied.as_os_str().as_bytes()].concat());
                done = range.end;
            }
        }
        Ok(OsString::from_vec([&result, &text[done..]].concat()))
    }

    /// Sees to it that a program of the tree can run although the copy lacks it. A script is copied, since it may go
    /// to its own folder. A compiled tool is lent, and then the result is true.
    pub fn admit_program(&mut self, path: &Path) -> Result<bool> {
        let inner = self.in_tree(path).filter(|inner| !self.is_in_home(inner) && !self.copy.join(inner).exists());
        let Some(inner) = inner.filter(|_| is_executable(path)) else { return Ok(false) };
        // A link of the copy may lead out of it.
        if !resolved(&self.copy.join(&inner)).starts_with(&*self.copy) || self.copy.join(&inner).is_symlink() {
            return Ok(false);
        }
        let is_compiled = Binary::at(path).is_some();
        if is_compiled {
            self.lend(&inner);
        } else {
            let copied = self.copy.join(inner);
            copy_file(&resolved(path), &copied)?;
            self.redirect_file(&copied)?;
        }
        Ok(is_compiled)
    }

    /// A tool needs the files around it, so this lends all that the copy lacks there.
    fn lend(&mut self, inner: &Path) {
        let outermost = inner.ancestors().take_while(|part| !self.copy.join(part).exists()).last();
        self.lent.extend(outermost.map(AnyPath::from));
    }

    /// The copy's version of a program, if it has one.
    pub fn program(&self, program: &OsStr) -> OsString {
        let copied = self.in_tree(program.as_ref()).map(|inner| self.copy.join(inner));
        copied.filter(|copied| copied.exists()).map_or_else(|| program.to_owned(), OsString::from)
    }

    /// Fails if a command that runs in `directory` names a source of the tree.
    pub fn check_words(&self, words: &[OsString], directory: &Path) -> Result<()> {
        self.check_read(directory)?;
        words.iter().flat_map(|word| self.paths_of(word)).try_for_each(|path| self.check_read(path))
    }

    /// Fails if the build's command names a script outside the copy that leads to the tree. That cannot be redirected.
    pub fn check_scripts(&self, words: &[OsString]) -> Result<()> {
        let programs = words.iter().flat_map(|word| self.paths_of(word)).filter(|path| is_executable(path));
        let scripts = words.iter().map(Path::new).chain(programs);
        for script in scripts.filter(|path| path.is_absolute() && !path.starts_with(&*self.own)) {
            let text = self.text_that_names_root(script).unwrap_or_default();
            let checked = self.paths_of(&text).try_for_each(|path| self.check_read(path));
            checked.with_context(|| format!("in {}", shown(script)))?;
        }
        Ok(())
    }

    /// Ignored folders are left out, since an editor may well be building there.
    pub fn check_tree_is_untouched(&self, since: SystemTime) -> Result<()> {
        let is_watched = |path: &Path| {
            let inner = path.strip_prefix(&*self.root).unwrap_or(path);
            !path.ends_with(".git") && *path != *self.own && !self.is_lent(inner) && !self.is_in_home(inner)
        };
        for entry in WalkDir::new(&*self.root).into_iter().filter_entry(|entry| is_watched(entry.path())).flatten() {
            let modified = entry.path().symlink_metadata().and_then(|file| file.modified());
            let is_new = modified.is_ok_and(|modified| modified > since && modified <= SystemTime::now());
            if is_new && Binary::at(entry.path()).is_some() {
                bail!(
                    "{} was written while the build ran, which must keep to its copy of the repository",
                    shown(entry.path())
                );
            }
        }
        Ok(())
    }

    pub fn check_read(&self, path: &Path) -> Result<()> {
        match self.in_tree(path) {
            Some(inner) if !self.is_lent(&inner) && !self.is_in_home(&inner) => self.refuse(path),
            _ => Ok(()),
        }
    }

    pub fn check_write(&self, path: &Path) -> Result<()> {
        match self.in_tree(path) {
            Some(inner) if !self.is_in_home(&inner) => self.refuse(path),
            _ => Ok(()),
        }
    }

    fn refuse(&self, path: &Path) -> Result<()> {
        bail!("the build runs in a copy of the repository, so it must not use {}; give it a relative path", shown(path))
    }

    /// What the report calls a file: its path in the copy, or else its bare name, since the rest may be random.
    pub fn name(&self, path: &Path) -> String {
        let path =
            path.parent().zip(path.file_name()).map_or(path.to_owned(), |(folder, name)| resolved(folder).join(name));
        shown(path.strip_prefix(&*self.copy).unwrap_or(path.file_name().unwrap_or_default().as_ref()))
    }

    /// The path from the root, if it leads into the tree as it is written or by links.
    fn in_tree(&self, path: &Path) -> Option<PathBuf> {
        let as_written = Some(path).filter(|path| path.components().all(|part| part != Component::ParentDir));
        let resolved = Some(path).filter(|path| path.is_absolute()).map(resolved)?;
        let mut spellings = as_written.into_iter().chain([&*resolved]).filter(|path| !path.starts_with(&*self.own));
        spellings.find_map(|path| path.strip_prefix(&*self.root).ok()).map(Path::to_owned)
    }

    fn is_lent(&self, inner: &Path) -> bool {
        self.lent.iter().any(|lent| inner.starts_with(&**lent))
    }

    /// A home that is the whole tree makes no exception.
    fn is_in_home(&self, inner: &Path) -> bool {
        self.homes.iter().any(|home| **home != *"" && inner.starts_with(&**home))
    }

    fn paths_of<'t>(&self, text: &'t OsStr) -> impl Iterator<Item = &'t Path> + use<'t> {
        self.paths_in(text.as_bytes()).into_iter().map(|range| Path::new(OsStr::from_bytes(&text.as_bytes()[range])))
    }

    /// Where the absolute paths are in an argument, a variable or shell text.
    fn paths_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        const SEPARATORS: &[u8] = b" \t\r\n='\"`;:,()<>|&{}";
        static START: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(^|[\s='"`;:,(<>|&@{!])(-[A-Za-z]+)?/"#).expect("it is valid"));
        let (root, mut paths, mut end) = (self.root.as_os_str().as_bytes(), Vec::new(), 0);
        while let Some(found) = START.find_at(text, end) {
            let start = found.end() - 1;
            // The root may have separators in it.
            end = start + if text[start..].starts_with(root) { root.len() } else { 1 };
            end += text[end..].iter().take_while(|byte| !SEPARATORS.contains(byte)).count();
            paths.push(start..end);
        }
        paths
    }
}

/// An absolute path with the links resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let resolve = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned()).components().collect()
}
