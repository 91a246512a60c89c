//! Patterns for paths.

use std::path::Path;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

/// A glob that is read as in `.gitignore`: without a slash it matches at any depth, `*` stays within one
/// folder, and a folder stands for all below it.
#[derive(Clone, Debug)]
pub struct Pattern(GlobMatcher);

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Pattern, globset::Error> {
        let text = text.trim_end_matches('/');
        let glob = if text.contains('/') {
            text.trim_start_matches("./").trim_start_matches('/').to_owned()
        } else {
            format!("**/{text}")
        };
        Ok(Pattern(GlobBuilder::new(&glob).literal_separator(true).build()?.compile_matcher()))
    }
}

/// Whether any of `patterns` matches any of `paths`.
pub fn any_match(patterns: &[Pattern], paths: &[impl AsRef<Path>]) -> bool {
    let mut paths = paths.iter().flat_map(|path| path.as_ref().ancestors()).filter(|path| *path != "");
    paths.any(|path| patterns.iter().any(|pattern| pattern.0.is_match(path)))
}
