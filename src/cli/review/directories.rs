//! `irdiff DIR_A DIR_B`.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;

use crate::cli::Status;
use crate::cli::format::Printer;
use crate::cli::options::Comparison;
use crate::cli::output::{self, Reader};
use crate::cli::progress;
use crate::diff::{Diff, Entry, Outcome, Totals};
use crate::engine::DifferenceEngine;
use crate::pair::Pair;
use crate::render::wording::counted;
use crate::review::directories::Directories;
use crate::review::files::shown;

/// `engine` is the one that `comparison` made. Without a `printer` only trouble is told.
pub fn run(
    roots: Pair<&Path>,
    comparison: &Comparison,
    engine: &DifferenceEngine,
    mut printer: Option<Printer>,
) -> Result<Status> {
    let directories = Directories::list(roots);
    if directories.file_count() == 0 {
        output::warn("neither directory has a .ll, .bc or .snap file");
    }
    let progress = progress::over_files(directories.file_count());

    let mut totals = Totals::default();
    let mut report = |entry: Entry| {
        totals.add(&entry);
        if let Outcome::Trouble(cause) = &entry.outcome {
            output::tell(cause);
        }
        entry.diff().into_iter().flat_map(Diff::warnings).for_each(|warning| output::warn(warning));
        let reader = printer.as_mut().map(|printer| printer.print(entry)).transpose()?;
        Ok(if reader == Some(Reader::Gone) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    let workers = comparison.for_workers(engine);
    let leftovers = directories.compare(&workers, &engine.selection, |entry| {
        progress.inc(1);
        entry.map_or(Ok(ControlFlow::Continue(())), |entry| progress.suspend(|| report(entry)))
    })?;
    drop(progress);

    if let Some(leftovers) = leftovers {
        if leftovers.foreign_snapshots > 0 {
            output::tell(&format!(
                "passed over {} with no IR",
                counted(leftovers.foreign_snapshots, "changed snapshot")
            ));
        }
        let ending = engine.selection.check_all_matched(&leftovers.unmatched);
        match printer {
            Some(printer) => printer.conclude(roots.map(shown), ending)?,
            None => ending?,
        }
    }
    Ok(match totals {
        Totals { trouble: 1.., .. } => Status::Trouble,
        _ if totals.is_same() => Status::Same,
        _ => Status::Different,
    })
}
