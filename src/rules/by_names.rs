//! Serializes [`Rules`] as the names of those that are on, and then the exceptions, such as `flags=nuw`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

use super::choice::{Rules, Topic};

pub fn serialize<S: Serializer>(rules: &Rules, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(rules.topics().map(|topic| topic.to_string()))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Rules, D::Error> {
    let mut rules = Rules::NONE;
    for text in Vec::<String>::deserialize(deserializer)? {
        let topic: Topic = text.parse().map_err(D::Error::custom)?;
        rules = rules.with(&topic, !rules.ignores(topic.rule));
    }
    Ok(rules)
}
