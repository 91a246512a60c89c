//! Records a command of rustc.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::Result;
use regex::Regex;

use super::link::{Inline, joined};
use super::{Recorder, words};
use crate::builds::compare::bounds::resolved;
use crate::builds::compare::step::{Argument, Digest, Evidence, Link, Step};
use crate::builds::compilation::is_crate;
use crate::builds::rustc::{Crate, values, without_outputs};
use crate::passes::compiler::driver::settings;
use crate::process::guard::remove_folder;
use crate::rust_library::{self, Offer, with_path};

impl Recorder<'_> {
    pub(super) fn rust(&self, command: &[OsString]) -> Result<ExitStatus> {
        // A macro is a part of the build, unless it is what cargo was asked for.
        let is_product = |found: &Crate| !found.is_macro() || std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
        let Some(found) = Crate::of(command, self.surroundings).filter(is_product) else {
            return self.run_aloud(command);
        };
        let root = self.absolute(&found.root);
        self.bounds.check_read(&root)?;
        found.outputs.iter().try_for_each(|output| self.claim(output))?;
        let is_wanted = match &self.scope.crates[..] {
            [] => self.is_ours(&root) && (std::env::var_os("CARGO").is_none() || self.is_in_copy(&root)),
            crates => crates.iter().any(|wanted| is_crate(&found.name, wanted)),
        };
        if is_wanted {
            return self.wanted_crate(command, &found);
        }
        let status = self.run_aloud(command)?;
        if status.success() && self.scope.crates.is_empty() {
            self.note_crate(&found, None, None, Link { arguments: self.dependencies(&found), ..Link::default() })?;
        }
        Ok(status)
    }

    fn wanted_crate(&self, command: &[OsString], found: &Crate) -> Result<ExitStatus> {
        let folder = self.exchange.path("aside", &std::process::id().to_string())?;
        fs::create_dir_all(&folder)?;
        let ir = folder.join("built.ll");
        // Only under cargo is one more output sure to leave the others as they are. After LTO the IR would be that of
        // the whole program.
        let emitted = values(&found.words, "--emit");
        let emits_too = !found.has_lto()
            && values(&found.words, "-o").is_empty()
            && emitted.iter().any(|kinds| kinds.starts_with("dep-info,") && !kinds.contains("llvm-ir"));
        let mut whole = [command, &[with_path("--print=link-args=", &folder.join("link"))]].concat();
        if emits_too {
            whole.extend(["-Ccodegen-units=1".into(), with_path("--emit=llvm-ir=", &ir)]);
        }
        let status = self.run_aloud(&whole)?;
        if !status.success() {
            return Ok(status);
        }

        let mut dependency_file = self.absolute(&found.dependency_file);
        if !emits_too {
            dependency_file = folder.join("built.d");
            let emit = [with_path("--emit=llvm-ir=", &ir), with_path("--emit=dep-info=", &dependency_file)];
            if !self.compile_again(found, &folder, &emit) {
                _ = fs::remove_file(&ir);
            }
        }
        let sources = self.checked_inputs(&dependency_file)?;
        let code = match fs::read_to_string(&ir) {
            Ok(built) if found.is_library() => {
                let name = found.name.split(' ').next().unwrap_or_default();
                rust_library::offer(name, &built, &sources, &folder, |more| self.compile_again(found, &folder, more))
            }
            built => built.ok().map(|ir| Offer { ir, mir: BTreeMap::new() }),
        };
        let link = self.link_of_crate(found, &fs::read_to_string(folder.join("link")).unwrap_or_default())?;
        self.note_crate(found, Some(self.absolute(&found.root)), code, link)?;

        // The other side has to make these too, even for a dependency that has not changed.
        let generated = std::env::var_os("OUT_DIR").filter(|_| self.is_in_copy(&self.absolute(&found.root)));
        let outputs = found.outputs.iter().chain(&generated).map(|output| resolved(&self.absolute(output)));
        outputs.filter(|output| self.is_in_copy(output)).try_for_each(|output| self.exchange.note_stray(&output))?;
        remove_folder(&folder)?;
        Ok(status)
    }

    /// With `more` arguments, and all outputs in `folder`. Returns whether it succeeded.
    fn compile_again(&self, found: &Crate, folder: &Path, more: &[OsString]) -> bool {
        let mut command = without_outputs(&found.command);
        command.extend(words(["-Ccodegen-units=1", "-Clto=off", "-Clinker-plugin-lto=no"]));
        command.push(with_path("--out-dir=", folder));
        self.run_aside(&[&command, more].concat())
    }

    /// `printed` is the linker's command, if rustc ran one.
    fn link_of_crate(&self, found: &Crate, printed: &str) -> Result<Link> {
        static OF_RUSTC: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"/lib/rustlib/|/rustc\w{6}/|\.rcgu\.o$|\.rlib$|^[A-Z_]+=|^-Wl,--strip-debug$")
                .expect("it is valid")
        });
        if !self.scope.crates.is_empty() {
            return Ok(Link::default());
        }
        let printed =
            joined(&shlex::split(printed).unwrap_or_default().into_iter().map(OsString::from).collect::<Vec<_>>());
        let sysroot =
            printed.iter().find_map(|word| Some(word.to_str()?.strip_prefix("-L")?.split_once("/lib/rustlib/")?.0));
        let given = self.given_to_link(found);
        let added = printed.iter().filter(|word| !OF_RUSTC.is_match(&word.to_string_lossy()) && !given.contains(word));
        let linker: Vec<OsString> = given.iter().chain(added).cloned().collect();

        let mut arguments = self.link_arguments(&linker, &given, &Inline::default())?;
        arguments.extend(self.dependencies(found));
        Ok(Link { compiler: sysroot.unwrap_or_default().to_owned(), arguments })
    }

    /// The options that bear on the program but not on the IR, and the native libraries as a linker is told of them.
    fn given_to_link(&self, found: &Crate) -> Vec<OsString> {
        let mut given = Vec::new();
        for option in ["lto", "linker-plugin-lto", "llvm-args", "linker", "prefer-dynamic"] {
            given.extend(settings(&found.words, option).iter().map(|value| format!("-C{option}={value}").into()));
        }
        let arguments = [settings(&found.words, "link-arg"), settings(&found.words, "link-args")].concat();
        given.extend(arguments.iter().flat_map(|value| value.split_whitespace()).map(OsString::from));
        for folder in values(&found.words, "-L").into_iter().filter(|folder| !folder.starts_with("dependency=")) {
            given.push(format!("-L{}", folder.split_once('=').map_or(folder, |(_, path)| path)).into());
        }
        for library in values(&found.words, "-l") {
            let name = library.split_once('=').map_or(library, |(_, name)| name);
            given.push(format!("-l{}", name.rsplit(':').next().unwrap_or(name)).into());
        }
        // A `#[link]` attribute may name what the build script has made.
        let generated = std::env::var_os("OUT_DIR")
            .into_iter()
            .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
        let archives =
            generated.flatten().map(|entry| entry.into_path()).filter(|path| path.extension() == Some("a".as_ref()));
        given.extend(archives.map(OsString::from));
        given
    }

    fn dependencies(&self, found: &Crate) -> Vec<Argument> {
        let libraries = values(&found.words, "--extern").into_iter().filter_map(|value| value.split_once('='));
        libraries.map(|(_, library)| Argument::Crate(self.key(library).into())).collect()
    }

    /// The same for a crate's library and its metadata.
    fn key(&self, output: impl AsRef<Path>) -> PathBuf {
        resolved(&self.absolute(output)).with_extension("")
    }

    /// Without `code`, it is the crate's first output that is compared.
    fn note_crate(&self, found: &Crate, anchor: Option<PathBuf>, code: Option<Offer>, link: Link) -> Result<()> {
        let made = self.made(&found.outputs)?;
        let evidence = match (code, made.first()) {
            (Some(Offer { ir, mir }), _) => Evidence::Crate { ir: self.store().put(ir.as_bytes())?, mir, link },
            (None, first) => {
                let extension = first.and_then(|first| Path::new(&first.name).extension()?.to_str()).unwrap_or("o");
                let content: Digest = first.map_or_else(|| self.store().put(b""), |first| Ok(first.content.clone()))?;
                Evidence::Object { content, extension: extension.to_owned(), link }
            }
        };
        // A crate that a build script uses too is compiled twice, with different settings.
        let level = settings(&found.words, "opt-level").pop().unwrap_or("0");
        let version = std::env::var("CARGO_PKG_VERSION").ok().filter(|_| anchor.is_none());
        let place = version.unwrap_or_else(|| self.bounds.name(&self.absolute(&found.root)));
        self.note(&Step {
            name: found.name.clone(),
            detail: format!("{place} -O{level}"),
            key: self.key(&found.outputs[0]).into(),
            time: SystemTime::now(),
            anchor: anchor.map(Into::into),
            made,
            evidence,
        })
    }
}
