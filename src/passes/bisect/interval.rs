//! Binary search that steps around the points which cannot be tested.

use std::collections::BTreeMap;

use super::trial::{Trial, Verdict};
use crate::diff::Pass;

pub struct Interval {
    pub good: u64,
    pub bad: u64,
    skipped: BTreeMap<u64, Trial>,
}

impl Interval {
    /// 0 is good.
    pub fn new(bad: u64) -> Interval {
        Interval { good: 0, bad, skipped: BTreeMap::new() }
    }

    /// The middle of the widest stretch that has not been tried, so that skipped points are soon left behind.
    pub fn middle(&self) -> Option<u64> {
        let between = self.skipped.keys().copied().filter(|&point| self.good < point && point < self.bad);
        let tried: Vec<u64> = [self.good].into_iter().chain(between).chain([self.bad]).collect();
        let widest = tried.windows(2).max_by_key(|ends| ends[1] - ends[0])?;
        Some(widest[0].midpoint(widest[1])).filter(|&middle| middle > widest[0])
    }

    pub fn record(&mut self, point: u64, trial: Trial) {
        match trial.verdict {
            Verdict::Good => self.good = point,
            Verdict::Bad => self.bad = point,
            Verdict::Skip => _ = self.skipped.insert(point, trial),
        }
    }

    /// Once there is no middle: why the two ends are no neighbours, if they are not.
    pub fn reason_for_gap(&self) -> Option<&str> {
        self.skipped.get(&(self.good + 1)).map(|trial| trial.account.as_str())
    }

    /// The last pass of each skipped limit between the two ends, if the compiler got that far.
    pub fn passes_at_gap(&self) -> impl Iterator<Item = &Pass> {
        let between = self.skipped.range(self.good + 1..self.bad);
        between.filter_map(|(&limit, trial)| trial.last_pass.as_ref().filter(|pass| pass.number == Some(limit)))
    }
}
