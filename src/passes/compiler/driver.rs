//! What differs from one kind of compiler to the next.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Driver {
    Opt,
    #[value(alias = "clang++")]
    Clang,
    Rustc,
    Llc,
}

impl Driver {
    /// Knows `opt`, `llc-22`, `/usr/bin/clang++-22`, `rustc1.95` and `aarch64-linux-gnu-clang`.
    pub fn of(program: &str) -> Option<Driver> {
        let name = Path::new(program).file_name()?.to_str()?;
        let mut words =
            name.split('-').map(|word| word.trim_end_matches(|end: char| end.is_ascii_digit() || end == '.'));
        match words.clone().next()? {
            "opt" => Some(Driver::Opt),
            "llc" => Some(Driver::Llc),
            "rustc" => Some(Driver::Rustc),
            _ => words.any(|word| matches!(word, "clang" | "clang++")).then_some(Driver::Clang),
        }
    }

    /// The arguments that hand `options` to LLVM while it compiles.
    pub fn arguments(self, options: &[String]) -> Vec<String> {
        let options = options.iter().cloned();
        match self {
            Driver::Opt | Driver::Llc => options.collect(),
            Driver::Clang => options.flat_map(|option| ["-mllvm".to_owned(), option]).collect(),
            // Several units are optimized at once, which tears the log and scrambles the numbers.
            Driver::Rustc => {
                let options = options.map(|option| format!("-Cllvm-args={option}"));
                ["-Ccodegen-units=1".to_owned()].into_iter().chain(options).collect()
            }
        }
    }

    /// Why a command with these words cannot be bisected.
    pub fn obstacle(self, words: &[String]) -> Option<&'static str> {
        if has_limit(words) {
            Some("it sets -opt-bisect-limit itself")
        } else if self == Driver::Rustc && is_on(words, "incremental") {
            Some("with -Cincremental, rustc reuses earlier results")
        } else {
            None
        }
    }
}

/// The arguments with which clang hands `options` to the LLVM in lld, or in the plugin of another ELF linker.
pub fn linker_arguments(words: &[String], options: &[String]) -> Vec<String> {
    // ThinLTO would optimize several modules at once, and take some from its cache without running a pass.
    let mut arguments = vec!["-plugin-opt=jobs=1".to_owned()];
    if words.iter().any(|word| word.contains("--thinlto-cache-dir")) {
        arguments.push("--thinlto-cache-dir=".to_owned());
    } else if words.iter().any(|word| word.contains("-plugin-opt") && word.contains("cache-dir=")) {
        arguments.push("-plugin-opt=cache-dir=".to_owned());
    }
    arguments.extend(options.iter().map(|option| format!("-plugin-opt={option}")));
    arguments.into_iter().flat_map(|argument| ["-Xlinker".to_owned(), argument]).collect()
}

pub fn has_limit(words: &[String]) -> bool {
    words.iter().any(|word| word.contains("-opt-bisect-limit") || word.contains("-opt-bisect="))
}

/// The values that rustc's `-C` option of this name is given. One that stands alone has an empty value.
pub fn settings<'w>(words: &'w [String], option: &str) -> Vec<&'w str> {
    let all = words.windows(2).filter_map(|pair| match pair[0].as_str() {
        "-C" | "--codegen" => Some(pair[1].as_str()),
        _ => pair[1].strip_prefix("-C").or(pair[1].strip_prefix("--codegen=")),
    });
    let split = all.map(|setting| setting.split_once('=').unwrap_or((setting, "")));
    split.filter(|(name, _)| name.replace('_', "-") == option).map(|(_, value)| value).collect()
}

/// The values of an option, given as `-option value` or `-option=value`.
pub fn values<'w>(words: &'w [String], option: &'w str) -> impl Iterator<Item = &'w str> {
    words.windows(2).filter_map(move |pair| {
        if pair[0] == option { Some(pair[1].as_str()) } else { pair[1].strip_prefix(option)?.strip_prefix('=') }
    })
}

/// Whether one of rustc's `-C` options is given, and not turned off.
pub fn is_on(words: &[String], option: &str) -> bool {
    settings(words, option).last().is_some_and(|value| !matches!(*value, "n" | "no" | "off" | "false" | "0"))
}
