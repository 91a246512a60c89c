//! The options that choose rules.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::rules::{Rule, Rules};

/// `--strict`, `--ignore` and `--no-ignore`. The later of two wins, which clap cannot derive.
#[derive(Clone, Debug)]
pub struct RuleOptions {
    strict: bool,
    /// In the order given, each with whether it is turned on.
    switches: Vec<(Rule, bool)>,
}

impl RuleOptions {
    pub fn applied_to(&self, preset: Rules) -> Rules {
        let switch =
            |rules: Rules, &(rule, on): &(Rule, bool)| if on { rules.ignore(rule) } else { rules.no_ignore(rule) };
        self.switches.iter().fold(if self.strict { Rules::strict() } else { preset }, switch)
    }
}

impl Args for RuleOptions {
    fn augment_args(command: Command) -> Command {
        let rule_list = |name: &'static str, help: &'static str| {
            let parser = PossibleValuesParser::new(Rule::all().map(Rule::name))
                .try_map(|name| Rule::all().find(|rule| rule.name() == name).ok_or("no such rule"));
            let list = Arg::new(name).long(name).value_name("RULES").value_delimiter(',').action(ArgAction::Append);
            list.value_parser(parser).hide_possible_values(true).help(help)
        };
        let strict = Arg::new("strict").long("strict").action(ArgAction::SetTrue);
        command
            .arg(rule_list("ignore", "Treat more as noise; `irdiff rules` lists the rules"))
            .arg(rule_list("no-ignore", "Treat less as noise"))
            .arg(strict.help("Report changes of order and grouping too"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RuleOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &'static str, on: bool| {
            let rules = matches.get_many::<Rule>(name).into_iter().flatten();
            matches
                .indices_of(name)
                .into_iter()
                .flatten()
                .zip(rules)
                .map(move |(position, &rule)| (position, (rule, on)))
        };
        let mut switches: Vec<_> = given("ignore", true).chain(given("no-ignore", false)).collect();
        switches.sort_by_key(|&(position, _)| position);
        Ok(RuleOptions {
            strict: matches.get_flag("strict"),
            switches: switches.into_iter().map(|(_, switch)| switch).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}
