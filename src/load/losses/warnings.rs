//! Warns of what a text uses but lacks.

use rustc_hash::FxHashSet;

use crate::load::survey::Survey;
use crate::load::words::{as_ascii, words};

pub fn of_parsed(file: &str, survey: &Survey, allows_incomplete_ir: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    for (sigil, noun) in [(b'#', "attribute group"), (b'!', "metadata")] {
        // An undefined node is otherwise an error.
        if sigil == b'!' && !allows_incomplete_ir {
            continue;
        }
        let undefined = undefined(survey, sigil);
        if !undefined.is_empty() {
            warnings.push(format!("{file}: undefined {noun} {} was not compared", abridged(&undefined)));
        }
    }
    warnings
}

fn undefined(survey: &Survey, sigil: u8) -> Vec<String> {
    let mut names: Vec<String> = survey.undefined(sigil).map(as_ascii).collect();
    if survey.is_irregular && !names.is_empty() {
        // The survey misses a definition that does not start a line.
        let text = as_ascii(survey.text);
        let words: Vec<&str> = words(&text).map(|word| word.text).collect();
        let defined: FxHashSet<&str> = words.windows(2).filter(|pair| pair[1] == "=").map(|pair| pair[0]).collect();
        names.retain(|name| !defined.contains(name.as_str()));
    }
    names
}

/// `refusal` is LLVM's error, unless it refused only the other input.
pub fn of_unparsed(file: &str, refusal: Option<&str>, undefined: &[String]) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(refusal) = refusal {
        let reason = refusal.lines().next().unwrap_or_default().replacen(" error:", "", 1);
        warnings.push(format!("{reason}; LLVM did not parse this, so the texts were compared as they are written"));
    }
    for (sigils, fate) in [(['@', '%'], "compared by name only"), (['#', '!'], "not compared")] {
        let names: Vec<&String> = undefined.iter().filter(|name| name.starts_with(sigils)).collect();
        if !names.is_empty() {
            warnings.push(format!("{file}: undefined, and so {fate}: {}", abridged(&names)));
        }
    }
    warnings
}

fn abridged(names: &[impl AsRef<str>]) -> String {
    const MOST_LISTED: usize = 5;
    let listed = names.iter().take(MOST_LISTED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MOST_LISTED { format!("{listed} and {} more", names.len() - MOST_LISTED) } else { listed }
}
