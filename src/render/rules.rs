//! The list that `irdiff rules` prints.

use std::fmt;

use super::terminal::{Role, Terminal};
use crate::rules::{Preset, Rule};

pub fn write(out: &mut Terminal) -> fmt::Result {
    for rule in Rule::all() {
        let description = rule.description();
        let preset = match description.preset {
            Preset::On => "on",
            Preset::OnUnlessStrict => "on, but off under --strict",
            Preset::OnIfLoose => "off, but on under --loose",
            Preset::Off => "off",
        };
        out.write(Role::Heading, rule.name())?;
        out.write_line(Role::Comment, &format!("  ({preset})"))?;
        out.write_line(Role::Plain, &format!("  {}.", description.summary))?;
        for (lead, example) in ["     ", "   = "].into_iter().zip(description.example) {
            out.write_line(Role::Label, &format!("{lead}{example}"))?;
        }
        if let Some(parameter) = &description.parameter {
            out.write_line(
                Role::Plain,
                &format!("  For one name alone, write {}={}.", rule.name(), parameter.example),
            )?;
        }
        out.end_line()?;
    }
    out.write_line(Role::Plain, "--ignore RULE,... turns rules on, and --no-ignore RULE,... turns them off.")
}
