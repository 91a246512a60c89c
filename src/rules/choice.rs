//! A choice among the rules.

use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use super::table::{Preset, Rule};
use crate::syntax::debug_info;

/// A whole rule, or one name within it: `flags`, or `flags=nuw`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topic {
    pub rule: Rule,
    pub name: Option<String>,
}

impl FromStr for Topic {
    type Err = String;

    fn from_str(text: &str) -> Result<Topic, String> {
        let (rule_name, name) = match text.split_once('=') {
            Some((rule_name, name)) => (rule_name, Some(bare_name(name))),
            None => (text, None),
        };
        let Some(rule) = Rule::all().find(|rule| rule.name() == rule_name) else {
            return Err(format!("there is no rule `{rule_name}`; `irdiff rules` lists them"));
        };
        match (name, &rule.description().parameter) {
            (Some(_), None) => Err(format!("the rule `{rule_name}` takes no name")),
            (Some(name), Some(parameter)) if name.is_empty() || !(parameter.accepts)(name) => {
                Err(format!("`{text}` names none of LLVM's {rule_name}; try `{rule_name}={}`", parameter.example))
            }
            _ => Ok(Topic { rule, name: name.map(str::to_owned) }),
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}={name}", self.rule.name()),
            None => f.write_str(self.rule.name()),
        }
    }
}

/// The rules that are on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rules {
    /// A bit for each rule.
    on: u64,
    /// The names that are ignored though their rule is off, or compared though it is on. Sorted.
    exceptions: &'static [Topic],
    /// Whether the `nonnull` and `nounwind` of a lifetime marker are noise. It is no choice of the user's.
    pub(super) has_bare_markers: bool,
}

impl Default for Rules {
    fn default() -> Rules {
        Rules::of(&[Preset::On, Preset::OnUnlessStrict])
    }
}

impl Rules {
    pub(super) const NONE: Rules = Rules { on: 0, exceptions: &[], has_bare_markers: false };

    /// The default rules, less those about order and grouping, which the optimizer can react to.
    pub fn strict() -> Rules {
        Rules::of(&[Preset::On])
    }

    /// The default rules, and those that see through what a refactoring or a clean-up pass leaves behind.
    pub fn loose() -> Rules {
        Rules::of(&[Preset::On, Preset::OnUnlessStrict, Preset::OnIfLoose])
    }

    /// Turns a rule on.
    #[must_use]
    pub fn ignore(self, rule: Rule) -> Rules {
        self.with(&Topic { rule, name: None }, true)
    }

    /// Turns a rule off.
    #[must_use]
    pub fn no_ignore(self, rule: Rule) -> Rules {
        self.with(&Topic { rule, name: None }, false)
    }

    /// Whether a rule is on.
    pub fn ignores(self, rule: Rule) -> bool {
        self.on & (1 << rule as u32) != 0
    }

    /// Turns a topic on or off. A whole rule overrides what was said about its names.
    pub(crate) fn with(self, topic: &Topic, is_ignored: bool) -> Rules {
        let is_overridden = |other: &Topic| other.rule == topic.rule && (topic.name.is_none() || other == topic);
        let mut exceptions: Vec<Topic> =
            self.exceptions.iter().filter(|other| !is_overridden(other)).cloned().collect();
        let mut on = self.on;
        if is_ignored != self.ignores(topic.rule) {
            match topic.name {
                Some(_) => exceptions.push(topic.clone()),
                None => on ^= 1 << topic.rule as u32,
            }
        }
        exceptions.sort_by_key(Topic::to_string);
        Rules { on, exceptions: interned(exceptions), ..self }
    }

    /// LLVM's upgrade strips the markers of an old module, while compilers go on writing the same attributes.
    pub(crate) fn with_bare_markers(self, has_bare_markers: bool) -> Rules {
        Rules { has_bare_markers, ..self }
    }

    /// Whether a rule is on that removes or moves instructions or blocks, or respells addresses.
    pub(crate) fn simplifies(self) -> bool {
        Rule::all().any(|rule| rule.description().simplifies && self.ignores(rule))
    }

    /// For a poison or fast-math flag, such as `nuw`.
    pub(crate) fn ignores_flag(self, flag: &str) -> bool {
        self.ignores_named(Rule::Flags, flag)
    }

    /// For an attribute by its name or as it is printed: `align`, `align 4`, `"target-cpu"="znver4"`.
    pub(crate) fn ignores_attribute(self, attribute: &str) -> bool {
        let name = bare_name(attribute);
        let is_about_target = name.starts_with("target-") || name == "tune-cpu";
        self.ignores_named(Rule::Attributes, name) || (is_about_target && self.ignores(Rule::Target))
    }

    /// For a kind of attachment, with or without its `!`.
    pub(crate) fn ignores_attachment(self, kind: &str) -> bool {
        let Some(name) = kind.strip_prefix('!') else { return self.ignores_attachment(&format!("!{kind}")) };
        self.ignores_named(Rule::Metadata, name) || (self.ignores(Rule::DebugInfo) && debug_info::is_attachment(kind))
    }

    pub(super) fn ignores_named(self, rule: Rule, name: &str) -> bool {
        self.ignores(rule) != self.exceptions_to(rule).any(|exception| exception == name)
    }

    /// Whether a rule is on for any name at all.
    pub(super) fn ignores_some(self, rule: Rule) -> bool {
        self.ignores(rule) || self.exceptions_to(rule).next().is_some()
    }

    /// Whether a rule is on for every name.
    pub(super) fn ignores_all(self, rule: Rule) -> bool {
        self.ignores(rule) && self.exceptions_to(rule).next().is_none()
    }

    /// The rules that are on, and then the exceptions.
    pub(crate) fn topics(self) -> impl Iterator<Item = Topic> {
        let whole = Rule::all().filter(move |&rule| self.ignores(rule)).map(|rule| Topic { rule, name: None });
        whole.chain(self.exceptions.iter().cloned())
    }

    fn exceptions_to(self, rule: Rule) -> impl Iterator<Item = &'static str> {
        self.exceptions.iter().filter(move |topic| topic.rule == rule).filter_map(|topic| topic.name.as_deref())
    }

    fn of(presets: &[Preset]) -> Rules {
        Rule::all().filter(|rule| presets.contains(&rule.description().preset)).fold(Rules::NONE, Rules::ignore)
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(Rule::all().filter(|&rule| self.ignores(rule))).entries(self.exceptions).finish()
    }
}

/// The name of an attribute or a kind of metadata, without quotes, sigil or value.
fn bare_name(printed: &str) -> &str {
    let name = match printed.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => printed.trim_start_matches('!').split([' ', '(', '=']).next(),
    };
    name.unwrap_or_default()
}

/// Keeps one copy of each list for the life of the process, so that [`Rules`] can be `Copy`.
fn interned(topics: Vec<Topic>) -> &'static [Topic] {
    static LISTS: Mutex<Vec<&'static [Topic]>> = Mutex::new(Vec::new());
    let mut lists = LISTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = lists.iter().find(|&&known| known == topics) {
        return known;
    }
    let list: &[Topic] = Vec::leak(topics);
    lists.push(list);
    list
}
