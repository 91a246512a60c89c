//! The options that make LLVM write the log that is needed.

use anyhow::Result;

use super::Compiler;
use crate::diff::Pass;
use crate::passes::dump::Dump;
use crate::passes::history::Chosen;
use crate::passes::log::Record;
use crate::passes::unit::Unit;

/// The passes that can do away with their loop or component. `-print-changed` then prints nothing.
const INVALIDATING: &str = "loop-deletion,loop-unroll-full,simple-loop-unswitch,loop-simplifycfg,loop-flatten,\
                            loop-unroll-and-jam,inline,coro-split";

/// A filter that no function passes.
const NO_FUNCTION: &str = "-filter-print-funcs=irdiff.no.function";

pub fn limit(limit: Option<u64>) -> String {
    format!("-opt-bisect-limit={}", limit.map_or("-1".to_owned(), |limit| limit.to_string()))
}

/// Whether a log of all of a module takes minutes.
pub fn is_slow_to_log(module: &Dump) -> bool {
    cost_of_log(module) > 5_000_000
}

/// LLVM prints the whole module twice for each pass on each function.
fn cost_of_log(module: &Dump) -> usize {
    module.text.len() * module.functions().count()
}

/// For a log of every change to the functions that `patterns` choose. With patterns, it runs the
/// compiler once without passes, since LLVM's filter takes only exact names.
pub fn for_history(compiler: &Compiler, patterns: &[String]) -> Result<Vec<String>> {
    let numbers = |last| (!compiler.has_limit()).then(|| limit(last));
    let mut options: Vec<String> = numbers(None).into_iter().collect();
    options.extend(["-print-changed", "-print-module-scope"].map(String::from));
    let mut starts = Vec::new();
    if !patterns.is_empty() && !compiler.reads_pipe() {
        let probe: Vec<_> =
            numbers(Some(0)).into_iter().chain(["-print-changed", NO_FUNCTION].map(String::from)).collect();
        compiler.run(&probe, None, |record| {
            if let Record::Start(module) = record {
                starts.push(module);
            }
        })?;
    }
    if let Some(filter) = history_filter(&starts, patterns) {
        // Without the dump before a pass, what filtered passes did would be put down to it.
        options.extend(filter.into_iter().chain(["-print-before-changed".to_owned()]));
    }
    // Such dumps are written a few bytes at a time, which takes seconds for a large module. There,
    // the dump before the next pass has to do.
    if starts.iter().all(|module| module.text.len() < 500_000) {
        options.push(format!("-print-after={INVALIDATING}"));
    }
    Ok(options)
}

/// `modules` are those that the command optimizes: one for each source, and those of LTO.
fn history_filter(modules: &[Dump], patterns: &[String]) -> Option<Vec<String>> {
    let functions = || modules.iter().flat_map(Dump::functions);
    let mut chosen = Chosen::new(patterns);
    chosen.see(functions().map(|function| function.name));
    let (followed, others): (Vec<_>, Vec<_>) = functions().partition(|function| chosen.contains(function.name));
    let mut names: Vec<&str> = followed.iter().map(|function| function.name).collect();
    // Where it costs little, leave in what may matter. A pattern can match a function that a pass
    // makes, a pass on an internal function can change its callers, and one on a caller can delete its callee.
    let is_small = modules.iter().map(cost_of_log).sum::<usize>() < 200_000;
    let are_names = patterns.iter().all(|pattern| names.contains(&pattern.as_str()));
    if modules.is_empty() || !chosen.unmatched().is_empty() || (is_small && !are_names) {
        return None;
    }
    let may_matter = |text: &str| text.contains("define internal ") || patterns.iter().any(|name| text.contains(name));
    names.extend(others.iter().filter(|function| is_small && may_matter(function.text)).map(|function| function.name));
    filter(&names)
}

/// For a log that stops at `pass`, with the module before and after it.
pub fn for_one_pass(pass: &Pass) -> Vec<String> {
    let mut options = vec![limit(pass.number), "-print-module-scope".to_owned()];
    let unit = Unit::parse(&pass.unit);
    options.extend(filter(unit.functions()).unwrap_or_default());
    // Older versions of LLVM give the pass's class, which `-print-after` does not take.
    let is_class = pass.name.contains(char::is_uppercase);
    if is_class {
        options.extend(["-print-changed", "-print-before-changed"].map(String::from));
        if unit == Unit::Module {
            options.push(NO_FUNCTION.to_owned());
        }
    }
    let names = if is_class { INVALIDATING } else { &pass.name };
    options.extend([format!("-print-before={names}"), format!("-print-after={names}")]);
    options
}

/// `None` if the names would not arrive whole: LLVM splits at commas, and rustc at spaces.
fn filter(names: &[&str]) -> Option<Vec<String>> {
    const MOST_NAMES: usize = 1000;
    let is_plain = |name: &&str| {
        // An unnamed function is printed with a number, and a backslash stands for a byte that is not UTF-8.
        !name.bytes().all(|byte| byte.is_ascii_digit())
            && !name.contains(|letter: char| letter.is_whitespace() || matches!(letter, ',' | '\\' | '\0'))
    };
    (names.len() <= MOST_NAMES && names.iter().all(is_plain))
        .then(|| names.iter().map(|name| format!("-filter-print-funcs={name}")).collect())
}
