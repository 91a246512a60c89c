//! The options that make LLVM write the log that is needed.

use anyhow::Result;

use super::Compiler;
use super::probe::{Probe, WHOLE_FUNCTIONS};
use crate::diff::Pass;
use crate::passes::dump::Dump;
use crate::passes::history::Chosen;
use crate::passes::unit::Unit;

/// The passes that can do away with their loop or component. `-print-changed` then prints nothing.
const INVALIDATING: &str = "loop-deletion,loop-unroll-full,simple-loop-unswitch,loop-simplifycfg,loop-flatten,\
                            loop-unroll-and-jam,inline,coro-split";

/// What a log is to show.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Those of `--function`.
    pub patterns: &'a [String],
    pub has_code_generation: bool,
    /// Whether a dump holds only the function that the pass ran on.
    pub is_quick: bool,
}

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

/// For a log of every change within `scope`. It may first [probe](Probe) the compiler: LLVM's filter takes only exact
/// names of functions, and `-print-after` only those of passes.
pub fn for_history(compiler: &Compiler, scope: Scope) -> Result<Vec<String>> {
    let mut options = vec!["-print-changed".to_owned()];
    if !compiler.has_limit() {
        options.push(limit(None));
    }
    let needs_probe = !scope.patterns.is_empty() || scope.has_code_generation || scope.is_quick;
    let probe = if needs_probe && !compiler.reads_pipe() {
        Probe::new(compiler, scope.has_code_generation, scope.is_quick)?
    } else {
        Probe::default()
    };
    if !scope.is_quick {
        options.push("-print-module-scope".to_owned());
    }
    if probe.has_whole_functions {
        options.push(WHOLE_FUNCTIONS.to_owned());
    }
    let filter = history_filter(&probe.modules, scope.patterns);
    // Without the dump before a pass, it would be blamed for what filtered passes did, or passes on a callee.
    if filter.is_some() || scope.is_quick {
        options.push("-print-before-changed".to_owned());
    }
    options.extend(filter.unwrap_or_default());
    // Such dumps are written a few bytes at a time, which takes seconds for a large module. There,
    // the dump before the next pass has to do.
    let is_small = scope.patterns.is_empty() || probe.modules.iter().all(|module| module.text.len() < 500_000);
    if is_small && !scope.is_quick {
        options.push(format!("-print-after={INVALIDATING}"));
    }
    if scope.has_code_generation && compiler.reads_pipe() {
        options.push("-print-after-all".to_owned());
    } else if scope.has_code_generation {
        options.extend(probe.dumps_of_code_generation(compiler.driver));
    }
    Ok(options)
}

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
    if patterns.is_empty() || modules.is_empty() || !chosen.unmatched().is_empty() || (is_small && !are_names) {
        return None;
    }
    let may_matter = |text: &str| text.contains("define internal ") || patterns.iter().any(|name| text.contains(name));
    names.extend(others.iter().filter(|function| is_small && may_matter(function.text)).map(|function| function.name));
    filter(&names)
}

/// For a log that stops at `pass`, with the module before and after it.
pub fn for_one_pass(compiler: &Compiler, pass: &Pass) -> Result<Vec<String>> {
    let mut options = vec![limit(pass.number), "-print-module-scope".to_owned()];
    let unit = Unit::parse(&pass.unit);
    options.extend(filter(unit.functions()).unwrap_or_default());
    // Older versions of LLVM give the pass's class, which `-print-after` does not take.
    let is_class = pass.name.contains(char::is_uppercase);
    if is_class {
        options.extend(["-print-changed", "-print-before-changed"].map(String::from));
        if unit == Unit::Module {
            options.extend(filter_for_passes_on_modules(&Probe::new(compiler, false, false)?.modules));
        }
    }
    let names = if is_class { INVALIDATING } else { &pass.name };
    options.extend([format!("-print-before={names}"), format!("-print-after={names}")]);
    Ok(options)
}

/// It spares the dumps of most passes on functions. A pass on a module is dumped only if the module has a function that
/// passes the filter, so this names the smallest that no pass can delete.
fn filter_for_passes_on_modules(modules: &[Dump]) -> Vec<String> {
    let may_be_deleted = |function: &str| {
        let linkages = ["private", "internal", "linkonce", "available_externally"];
        linkages.iter().any(|linkage| function.contains(&format!("define {linkage}")))
    };
    let lasting = modules.iter().map(|module| {
        let kept = module.functions().filter(|function| !may_be_deleted(function.text));
        Some(kept.min_by_key(|function| function.text.len())?.name)
    });
    lasting.collect::<Option<Vec<_>>>().and_then(|names| filter(&names)).unwrap_or_default()
}

/// For a log with the dumps after `passes`, which are those of code generation, on the function of `pass`.
pub fn for_code_generation(pass: &Pass, last: u64, passes: &[String]) -> Vec<String> {
    let mut options = vec![limit(Some(last)), "-print-module-scope".to_owned()];
    options.push(format!("-print-after={}", passes.join(",")));
    options.extend(filter(Unit::parse(&pass.unit).functions()).unwrap_or_default());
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
