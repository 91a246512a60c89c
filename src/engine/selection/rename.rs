//! `--rename`: names that differ only in what a pattern matches are one name.

use std::str::FromStr;

use anyhow::{Context, Result};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Selection;
use crate::engine::map::ModuleMap;
use crate::ir::ItemId;
use crate::pair::{Pair, Side};
use crate::rules::{NameChange, NormalModule};

/// `REGEX=TEXT`, where the text may refer to the pattern's groups as `$1`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rename {
    pattern: String,
    replacement: String,
}

impl FromStr for Rename {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Rename> {
        let (pattern, replacement) = text.rsplit_once('=').context("expected REGEX=TEXT")?;
        Regex::new(pattern)?;
        Ok(Rename { pattern: pattern.to_owned(), replacement: replacement.to_owned() })
    }
}

impl Selection {
    /// Gives the symbols of a module their new names. Returns those that have one, in order.
    pub(in crate::engine) fn rename(&self, module: &mut NormalModule) -> Vec<ItemId> {
        let renames: Vec<(Regex, &str)> = (self.renames.iter())
            .filter_map(|rename| Some((Regex::new(&rename.pattern).ok()?, rename.replacement.as_str())))
            .collect();
        if renames.is_empty() {
            return Vec::new();
        }
        let symbols: Vec<ItemId> = module.entities().filter(|&item| module.kind(item).is_symbol()).collect();
        let mut renamed = Vec::new();
        for symbol in symbols {
            let old = &module.naming(symbol).base;
            let mut new = old.to_string();
            for (pattern, replacement) in &renames {
                new = pattern.replace_all(&new, *replacement).into_owned();
            }
            // An empty name would pair with any other.
            if !old.is_empty() && !new.is_empty() && new != *old {
                module.rename(symbol, new);
                renamed.push(symbol);
            }
        }
        renamed
    }
}

/// How many pairs of symbols have two names that count as one because they were `renamed`.
pub fn count_renames(modules: Pair<&NormalModule>, map: &ModuleMap, renamed: Pair<&[ItemId]>) -> usize {
    let is_hidden = |pair: &Pair<ItemId>| {
        let namings = Pair::from_fn(|side| modules[side].naming(pair[side]));
        namings.left.full != namings.right.full
            && namings.left.change_to(namings.right, modules.left.rules) == NameChange::None
    };
    let pairs_of = |side: Side| renamed[side].iter().filter_map(move |&symbol| map.items.pair_of(side, symbol));
    let mut pairs: Vec<Pair<ItemId>> = Side::BOTH.into_iter().flat_map(pairs_of).filter(is_hidden).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.len()
}
