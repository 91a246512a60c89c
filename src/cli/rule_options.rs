//! The options that choose rules.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::render::terminal::printable;
use crate::rules::{Rule, Rules, Topic};
use crate::syntax::{is_flag, is_parameter_attribute};

/// `--strict`, `--loose`, `--ignore` and `--no-ignore`. The later of two wins, which clap cannot derive.
#[derive(Clone, Debug)]
pub struct RuleOptions {
    /// What `--strict` or `--loose` asks for.
    preset: Option<Rules>,
    /// In the order given, each with whether it is turned on.
    switches: Vec<(Topic, bool)>,
}

impl RuleOptions {
    pub fn applied_to(&self, preset: Rules) -> Rules {
        self.switches.iter().fold(self.preset.unwrap_or(preset), |rules, (topic, on)| rules.with(topic, *on))
    }
}

impl Args for RuleOptions {
    fn augment_args(command: Command) -> Command {
        let rule_list = |name: &'static str, help: &'static str| {
            let list = Arg::new(name).long(name).value_name("RULES").value_delimiter(',').action(ArgAction::Append);
            list.value_parser(TopicParser).hide_possible_values(true).help(help)
        };
        let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::SetTrue);
        command
            .arg(rule_list("ignore", "Treat more as noise; `irdiff rules` lists the rules"))
            .arg(rule_list("no-ignore", "Treat less as noise"))
            .arg(flag("strict").help("Report changes of order and grouping too"))
            .arg(flag("loose").conflicts_with("strict").help("Look past what a refactoring or a clean-up pass changes"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RuleOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &'static str, on: bool| {
            let topics = matches.get_many::<Topic>(name).into_iter().flatten();
            matches
                .indices_of(name)
                .into_iter()
                .flatten()
                .zip(topics)
                .map(move |(position, topic)| (position, (topic.clone(), on)))
        };
        let mut switches: Vec<_> = given("ignore", true).chain(given("no-ignore", false)).collect();
        switches.sort_by_key(|&(position, _)| position);
        let presets = [("strict", Rules::strict()), ("loose", Rules::loose())];
        Ok(RuleOptions {
            preset: presets.into_iter().find(|(name, _)| matches.get_flag(name)).map(|(_, rules)| rules),
            switches: switches.into_iter().map(|(_, switch)| switch).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

/// Reads `RULE` or `RULE=NAME`.
#[derive(Clone)]
struct TopicParser;

impl TypedValueParser for TopicParser {
    type Value = Topic;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, value: &OsStr) -> Result<Topic, clap::Error> {
        let value = value.to_string_lossy();
        // For a misspelled rule, clap's own error suggests the right one.
        let rule = value.split('=').next().unwrap_or_default();
        let known = PossibleValuesParser::new(Rule::all().map(Rule::name)).parse_ref(command, argument, rule.as_ref());
        known.map_err(|error| with_tip_about_names(error, &printable(rule)))?;
        value.parse().map_err(|cause| command.clone().error(ErrorKind::InvalidValue, cause))
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Rule::all().map(|rule| PossibleValue::new(rule.name()))))
    }
}

/// The `word` that is no rule may be a name within one. Attributes and kinds of metadata can be called anything.
fn with_tip_about_names(mut error: clap::Error, word: &str) -> clap::Error {
    let tip = match word.strip_prefix('!') {
        Some(kind) => format!("for one kind of metadata, write 'metadata={kind}'"),
        None if is_flag(word) => format!("for one flag, write 'flags={word}'"),
        None if is_parameter_attribute(word) => format!("for one attribute, write 'attributes={word}'"),
        None if word.is_empty() => return error,
        None => format!("for one attribute or kind of metadata, write 'attributes={word}' or 'metadata={word}'"),
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}
