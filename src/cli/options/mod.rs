//! The options that every comparing command takes.

mod proving;

use clap::Args;

use super::rule_options::RuleOptions;
use crate::diff::Needs;
use crate::engine::{DifferenceEngine, Selection};
use crate::load;
use crate::rules::Rules;
use proving::Proving;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "What to compare")]
pub struct Comparison {
    #[command(flatten)]
    pub rules: RuleOptions,
    #[command(flatten)]
    pub proving: Proving,
    /// Only the function of this name, or those that match; mangled or demangled
    #[arg(long = "function", value_name = "REGEX")]
    pub functions: Vec<String>,
    /// Accept fragments that use what they do not define
    #[arg(long)]
    pub allow_incomplete_ir: bool,
}

impl Comparison {
    /// Readies the loader, and makes an engine whose rules start from `preset`.
    pub fn engine(&self, preset: Rules, needs: impl Into<Needs>) -> DifferenceEngine {
        if self.allow_incomplete_ir {
            load::allow_incomplete_ir();
        }
        let selection = Selection { functions: self.functions.clone(), ..Selection::default() };
        let Needs { detail, effects: finds_effects } = needs.into();
        DifferenceEngine {
            rules: self.rules.applied_to(preset),
            selection,
            detail,
            finds_effects,
            prover: self.proving.0.clone(),
        }
    }
}
