//! The lines with which LLVM announces a pass or a dump.

use crate::diff::Pass;
use crate::passes::unit::{Unit, is_in_code_generation};

/// `BISECT: running pass (12) instcombine on main`, and whether the pass did run.
pub fn bisect_line(line: &str) -> Option<(Pass, bool)> {
    let line = line.strip_prefix("BISECT: ")?;
    let skipped = line.strip_prefix("NOT ");
    let (number, rest) = skipped.unwrap_or(line).strip_prefix("running pass (")?.split_once(") ")?;
    let (name, unit) = rest.split_once(" on ")?;
    let pass = Pass { number: Some(number.parse().ok()?), name: name.to_owned(), unit: unit.to_owned() };
    Some((pass, skipped.is_none()))
}

#[derive(Debug, PartialEq, Eq)]
pub struct Banner {
    pub kind: Kind,
    /// The pass's class, or in code generation `Long Name (argument)`.
    pub name: String,
    pub unit: Option<String>,
    /// It is about a loop in code generation, and does not say in which function.
    pub is_on_loop: bool,
    /// It is worded as by `-print-changed`.
    pub follows_change: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Start,
    Before,
    After,
    /// The pass changed nothing, or nothing that the log was to show.
    Omitted,
    /// The pass did away with its loop or component, and `-print-changed` has nothing to print.
    Invalidated,
    /// It is about a pass manager, not a pass.
    Ignored,
}

impl Banner {
    pub fn parse(line: &str) -> Option<Banner> {
        let commented = line.strip_prefix("; ").or(line.strip_prefix("# "));
        let line = commented.unwrap_or(line);
        let (inside, trailer) = line.strip_prefix("*** IR ")?.rsplit_once(" ***")?;
        let between = |start: &str, end: &str| inside.strip_prefix(start)?.strip_suffix(end);
        let forms = [
            ("Dump At Start", "", Kind::Start),
            ("Dump Before ", "", Kind::Before),
            ("Dump After ", " omitted because no change", Kind::Omitted),
            ("Dump After ", " filtered out", Kind::Omitted),
            ("Dump After ", " (invalidated)", Kind::After),
            ("Dump After ", "", Kind::After),
            ("Deleted After ", "", Kind::Invalidated),
            ("Pass ", " invalidated", Kind::Invalidated),
            ("Pass ", " ignored", Kind::Ignored),
        ];
        let (subject, kind) = forms.into_iter().find_map(|(start, end, kind)| Some((between(start, end)?, kind)))?;
        let (name, unit) = subject.split_once(" on ").map_or((subject, None), |(name, unit)| (name, Some(unit)));
        let follows_change = commented.is_none() && unit.is_some() && kind == Kind::After;
        // Under `-print-module-scope`, code generation names the function after the banner.
        let unit = unit.or_else(|| trailer.strip_prefix(" (function: ")?.strip_suffix(')'));
        let is_manager = ["PassManager", "PassAdaptor", "DevirtSCCRepeatedPass"].iter().any(|part| name.contains(part));
        let kind = if is_manager && kind == Kind::Invalidated { Kind::Ignored } else { kind };
        // A pass that does nothing, and whose dump starts on the banner's own line.
        let kind = if name.starts_with("DummyCGSCCPass") { Kind::Ignored } else { kind };
        Some(Banner {
            kind,
            name: name.to_owned(),
            unit: unit.map(str::to_owned),
            is_on_loop: trailer.starts_with(" (loop: "),
            follows_change,
        })
    }

    /// Only code generation's pass manager writes `Long Name (argument)`.
    pub fn is_in_code_generation(&self) -> bool {
        self.name.ends_with(')')
    }

    /// Whether this is about the pass of the `BISECT` line before it. It need not be: a log may
    /// leave that pass out, and go on with a required one, which has no such line.
    pub fn is_about(&self, numbered: &Pass) -> bool {
        if is_in_code_generation(numbered) {
            return self.name.starts_with(&numbered.name) || self.name.ends_with(&format!("({})", numbered.name));
        }
        // A pass may rename its loop or split its component.
        let same_unit =
            self.unit.as_deref().is_none_or(|unit| match (Unit::parse(unit), Unit::parse(&numbered.unit)) {
                (Unit::Component(_), Unit::Component(_)) => true,
                (one, other) => one == other,
            });
        // `mldst-motion` cannot be derived from `MergedLoadStoreMotionPass`, so the rest is taken on trust.
        const OFTEN_REQUIRED: [&str; 8] =
            ["Coro", "AlwaysInliner", "Instrumenter", "Sanitizer", "Verifier", "Print", "Writer", " ("];
        let is_required = OFTEN_REQUIRED.iter().any(|part| self.name.contains(part));
        same_unit && (!is_required || letters(&self.name).starts_with(&letters(&numbered.name)))
    }
}

fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}
