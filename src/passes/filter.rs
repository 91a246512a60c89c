//! `--pass` and `--exclude-pass`.

use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Error, Result, ensure};
use heck::ToKebabCase;
use regex::{Regex, RegexBuilder};

use super::log::Run;

#[derive(Clone, Debug)]
pub enum PassPattern {
    /// As in `12`, `10-20`, `40-` or `3,7-9`.
    Numbers(Vec<RangeInclusive<u64>>),
    Name(Regex),
}

impl FromStr for PassPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<PassPattern> {
        let Some(ranges) = text.split(',').map(range).collect::<Option<Vec<_>>>() else {
            // So that `instcombine` finds `InstCombinePass`, in a log that has only that name.
            return Ok(PassPattern::Name(RegexBuilder::new(text).case_insensitive(true).build()?));
        };
        ensure!(!ranges.iter().any(RangeInclusive::is_empty), "a range must not end before it starts");
        Ok(PassPattern::Numbers(ranges))
    }
}

fn range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').or(text.split_once("..")).unwrap_or((text, text));
    let last = if last.is_empty() { u64::MAX } else { last.parse().ok()? };
    Some(first.parse().ok()?..=last)
}

impl PassPattern {
    pub fn matches(&self, run: &Run) -> bool {
        match self {
            PassPattern::Numbers(ranges) => {
                run.pass.number.is_some_and(|number| ranges.iter().any(|range| range.contains(&number)))
            }
            PassPattern::Name(pattern) => {
                // A log may have only `LoopRotatePass`, for what a pipeline calls `loop-rotate`.
                let names = [&run.pass.name, &run.class, &run.class.to_kebab_case()];
                names.iter().any(|name| pattern.is_match(name)) || run.argument().is_some_and(|it| pattern.is_match(it))
            }
        }
    }
}
