//! The files that a compiler's command writes, as far as they can be told before it runs.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::driver::{settings, values};
use super::outline::Outline;
use super::{Compiler, Driver};

pub fn of(compiler: &Compiler) -> Vec<PathBuf> {
    let words = compiler.words();
    let mut files: Vec<PathBuf> = values(words, "-o").chain(values(words, "--o")).map(PathBuf::from).collect();
    let is_named = !files.is_empty();
    match compiler.driver() {
        Driver::Clang => match compiler.outline_unless_wrapped() {
            Some(outline) => files.extend(of_clang(outline)),
            None if !is_named => files.extend(defaults_of_clang(words)),
            None => {}
        },
        Driver::Rustc => files.extend(of_rustc(compiler, is_named)),
        Driver::Llc if !is_named => {
            let extension = if words.iter().any(|word| word.ends_with("obj")) { "o" } else { "s" };
            let inputs = words.iter().filter(|word| word.ends_with(".ll") || word.ends_with(".bc"));
            files.extend(inputs.map(|input| Path::new(input).with_extension(extension)));
        }
        Driver::Llc | Driver::Opt => {}
    }
    files.retain(|file| file != Path::new("-"));
    files.sort();
    files.dedup();
    files
}

fn of_clang(Outline { sources, link, .. }: Outline) -> impl Iterator<Item = PathBuf> {
    let compiled = sources.into_iter().flat_map(|source| source.side_outputs.into_iter().chain([source.output]));
    compiled.chain(link.map(|link| link.output)).map(PathBuf::from)
}

fn defaults_of_clang(words: &[String]) -> Vec<PathBuf> {
    let has = |option: &str| words.iter().any(|word| word == option);
    let extension = match (has("-S"), has("-c"), has("-emit-llvm")) {
        (true, _, true) => "ll",
        (true, _, false) => "s",
        (false, true, true) => "bc",
        (false, true, false) => "o",
        (false, false, _) => return vec!["a.out".into()],
    };
    let inputs = words.iter().skip(1).map(Path::new).filter(|input| input.extension().is_some() && input.is_file());
    inputs.filter_map(|input| Some(Path::new(input.file_name()?).with_extension(extension))).collect()
}

fn of_rustc(compiler: &Compiler, is_named: bool) -> Vec<PathBuf> {
    let words = compiler.words();
    let query = compiler.with_arguments(&["--print=crate-name", "--print=file-names"]).stdin(Stdio::null()).output();
    let printed = query.map(|printed| String::from_utf8_lossy(&printed.stdout).into_owned()).unwrap_or_default();
    let mut lines = printed.lines();
    let extra = settings(words, "extra-filename").last().copied().unwrap_or_default();
    let stem = format!("{}{extra}", lines.next().unwrap_or_default());
    let folder = Path::new(values(words, "--out-dir").last().unwrap_or_default());

    let mut files: Vec<PathBuf> = lines.filter(|_| !is_named).map(|linked| folder.join(linked)).collect();
    for kind in values(words, "--emit").flat_map(|kinds| kinds.split(',')) {
        let extension = match kind {
            "obj" => "o",
            "asm" => "s",
            "llvm-ir" => "ll",
            "llvm-bc" => "bc",
            _ => {
                files.extend(kind.split_once('=').map(|(_, path)| path.into()));
                continue;
            }
        };
        files.push(folder.join(format!("{stem}.{extension}")));
    }
    files
}
