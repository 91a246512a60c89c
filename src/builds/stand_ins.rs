//! Scripts that take the place of compilers on `PATH`, and in `CC`, `CXX` and `RUSTC_WRAPPER`.
//!
//! A build may remember the path of its compiler, as CMake does. So the scripts stay in the user's cache folder, and
//! outside a build of irdiff's they run the real compiler.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::exchange::VARIABLE;
use crate::hash::hash;
use crate::passes::compiler::{Driver, shell};

/// The name of the link to irdiff in the exchange folder.
pub const LAUNCHER: &str = "irdiff";

pub struct StandIns {
    /// The folder that goes first on `PATH`.
    pub on_path: PathBuf,
    /// What leads a build to them.
    pub variables: Vec<(&'static str, OsString)>,
    /// What they stand in for.
    pub programs: Vec<PathBuf>,
}

/// Each script's name, and the words that it stands for.
type Scripts = BTreeMap<OsString, Vec<OsString>>;

impl StandIns {
    /// `spare` holds them if the user has no cache folder to write in.
    pub fn install(spare: &Path) -> Result<StandIns> {
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute());
        let cache = cache.or_else(|| Some(Path::new(&env::var_os("HOME")?).join(".cache")));
        let lasting = cache.and_then(|cache| StandIns::install_in(&cache.join("irdiff/stand-ins")).ok());
        lasting.map_or_else(|| StandIns::install_in(spare), Ok).context("cannot write the compilers' stand-ins")
    }

    fn install_in(home: &Path) -> Result<StandIns> {
        let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let compilers = compilers_in(&folders);
        let on_path = write_all(home, &compilers)?;
        let mut programs: Vec<PathBuf> = compilers.into_values().flatten().map(PathBuf::from).collect();
        let mut variables = vec![("PATH", env::join_paths([&on_path].into_iter().chain(&folders))?)];
        let mut write_one = |name: &OsStr, words: Vec<OsString>| -> Result<OsString> {
            programs.extend(words.iter().map(PathBuf::from));
            Ok(write_all(home, &Scripts::from([(name.to_owned(), words)]))?.join(name).into())
        };
        for variable in ["CC", "CXX"] {
            // Whatever the program is, the launcher finds out whether there is a clang behind it.
            let value = env::var(variable).unwrap_or_default();
            let program = value.split_whitespace().next().unwrap_or_default();
            if let Some((name, path)) = Path::new(program).file_name().zip(shell::find_program(program)) {
                let mut replaced = write_one(name, vec![path.into()])?;
                replaced.push(&value.trim_start()[program.len()..]);
                variables.push((variable, replaced));
            }
        }
        variables.push(("RUSTC_WRAPPER", write_one("rustc-wrapper".as_ref(), Vec::from_iter(own_rustc_wrapper()))?));
        Ok(StandIns { on_path, variables, programs })
    }
}

fn compilers_in(folders: &[PathBuf]) -> Scripts {
    // `cc` may be clang. sccache is here to be passed by.
    let is_compiler = |name: &str| {
        let stem = name.trim_end_matches(|end: char| end.is_ascii_digit() || end == '.' || end == '-');
        matches!(name, "cc" | "c++" | "gcc" | "g++" | "sccache" | "rustc")
            || (Driver::of(name) == Some(Driver::Clang) && (stem.ends_with("clang") || stem.ends_with("clang++")))
    };
    let mut scripts = Scripts::new();
    for entry in folders.iter().filter_map(|folder| fs::read_dir(std::path::absolute(folder).ok()?).ok()).flatten() {
        let Ok(entry) = entry else { continue };
        if entry.file_name().to_str().is_some_and(is_compiler) && shell::is_executable(&entry.path()) {
            scripts.entry(entry.file_name()).or_insert_with(|| vec![entry.path().into()]);
        }
    }
    scripts
}

/// The wrapper that cargo would use without irdiff, from the environment or from its configuration.
fn own_rustc_wrapper() -> Option<OsString> {
    if let Some(wrapper) = env::var_os("RUSTC_WRAPPER").or_else(|| env::var_os("CARGO_BUILD_RUSTC_WRAPPER")) {
        return Some(wrapper).filter(|wrapper| !wrapper.is_empty());
    }
    let here = env::current_dir().ok()?;
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut folders = here.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    let wrapper = folders.find_map(|folder| {
        let file = ["config", "config.toml"].map(|name| folder.join(name)).into_iter().find(|file| file.is_file())?;
        configured_wrapper(&file, &mut Vec::new())
    });
    wrapper.filter(|wrapper| !wrapper.is_empty())
}

/// A file's own key wins over those of the files that it includes, and of these a later one wins.
fn configured_wrapper(file: &Path, seen: &mut Vec<PathBuf>) -> Option<OsString> {
    seen.push(file.canonicalize().ok().filter(|file| !seen.contains(file))?);
    let (folder, settings) = (file.parent()?, fs::read_to_string(file).ok()?.parse::<toml::Table>().ok()?);
    if let Some(wrapper) = settings.get("build").and_then(|build| build.get("rustc-wrapper")?.as_str()) {
        return Some(if wrapper.contains('/') { folder.parent()?.join(wrapper).into() } else { wrapper.into() });
    }
    let included = settings.get("include")?.as_array()?.iter().rev();
    let mut paths = included.filter_map(|include| include.get("path").unwrap_or(include).as_str());
    paths.find_map(|path| configured_wrapper(&folder.join(path), seen))
}

/// Returns their folder. It is named for its content, so a script never changes once it is there.
fn write_all(home: &Path, scripts: &Scripts) -> Result<PathBuf> {
    let mut texts = Vec::new();
    for (name, words) in scripts {
        let real = shell::line(words)?;
        let launch = format!(r#"[ -z "${VARIABLE}" ] || exec "${VARIABLE}/{LAUNCHER}" --launch {real} "$@""#);
        texts.push((name, format!("#!/bin/sh\n{launch}\nexec {real} \"$@\"\n")));
    }
    let folder = home.join(format!("{:016x}", hash(&texts)));
    fs::create_dir_all(&folder)?;
    for (name, text) in texts.iter().filter(|(name, _)| !folder.join(name).exists()) {
        let mut draft = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o755)).tempfile_in(&folder)?;
        draft.write_all(text.as_bytes())?;
        draft.into_temp_path().persist(folder.join(name))?;
    }
    Ok(folder)
}
