//! Warns of what LLVM's parser drops without a word.

use anyhow::Error;
use rustc_hash::FxHashSet;

use super::survey::{Context, Survey};

pub fn warnings(file: &str, survey: &Survey, allows_incomplete_ir: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    // An undefined node is otherwise an error.
    let kinds = [(b'#', "attribute group"), (b'!', "metadata")].into_iter().take(1 + usize::from(allows_incomplete_ir));
    for (sigil, noun) in kinds {
        let mentions = survey.mentions.iter().filter(|mention| mention.name[0] == sigil);
        let defined = mentions.clone().filter(|mention| mention.context == Context::Definition);
        let mut known: FxHashSet<&[u8]> = defined.map(|mention| mention.name).collect();
        let undefined: Vec<_> = mentions
            .filter(|mention| known.insert(mention.name))
            .map(|mention| String::from_utf8_lossy(mention.name))
            .collect();
        if !undefined.is_empty() {
            warnings.push(format!("{file}: undefined {noun} {} was not compared", abridged(&undefined)));
        }
    }
    warnings.extend(about_summary(file, survey));
    warnings
}

/// `refusal` is LLVM's error, unless it refused only the other input.
pub fn warnings_of_unparsed(file: &str, survey: &Survey, refusal: Option<&Error>, undefined: &[String]) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(refusal) = refusal {
        let reason = format!("{refusal:#}").lines().next().unwrap_or_default().replacen(" error:", "", 1);
        warnings.push(format!("{reason}; LLVM did not parse this, so the texts were compared as they are written"));
    }
    for (sigils, fate) in [(['@', '%'], "compared by name only"), (['#', '!'], "not compared")] {
        let names: Vec<&String> = undefined.iter().filter(|name| name.starts_with(sigils)).collect();
        if !names.is_empty() {
            warnings.push(format!("{file}: undefined, and so {fate}: {}", abridged(&names)));
        }
    }
    warnings.extend(about_summary(file, survey));
    warnings
}

fn about_summary(file: &str, survey: &Survey) -> Option<String> {
    survey.has_summary.then(|| format!("{file}: its ThinLTO summary was not compared"))
}

fn abridged(names: &[impl AsRef<str>]) -> String {
    const MOST_LISTED: usize = 5;
    let listed = names.iter().take(MOST_LISTED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MOST_LISTED { format!("{listed} and {} more", names.len() - MOST_LISTED) } else { listed }
}
