//! Serializes [`Rules`] as the names of those that are on.

use serde::{Deserialize, Deserializer, Serializer};

use super::{Rule, Rules};

pub fn serialize<S: Serializer>(rules: &Rules, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(Rule::all().filter(|&rule| rules.ignores(rule)).map(Rule::name))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Rules, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    let is_on = |rule: Rule| names.iter().any(|name| name == rule.name());
    Ok(Rule::all()
        .fold(Rules::default(), |rules, rule| if is_on(rule) { rules.ignore(rule) } else { rules.no_ignore(rule) }))
}
