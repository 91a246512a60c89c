//! What a pass of code generation did: the function just after it, in a run that skips it and in one that does not.
//!
//! That also serves for instruction selection, which has no machine code before it and cannot be skipped as a whole.

use std::time::Duration;

use anyhow::Result;

use crate::diff::Pass;
use crate::pair::Pair;
use crate::passes::compiler::{Compiler, options, probe};
use crate::passes::dump::{Dump, Form};
use crate::passes::log::{Record, Run};
use crate::passes::unit::{Unit, is_on_unnamed_loop};

/// The `BISECT` line of a loop pass does not name its function, so this adds that to `pass`.
pub fn dumps_around(compiler: &Compiler, pass: &mut Pass, timeout: Option<Duration>) -> Result<Pair<Option<Dump>>> {
    let number = pass.number.unwrap_or_default();
    let limits = Pair::new(number.saturating_sub(1), number);
    let mut passes = Vec::new();
    let listing = [options::limit(Some(limits.left)), probe::LIST_PASSES.to_owned()];
    compiler.run(&listing, timeout, |record| match record {
        Record::Message(line) => passes.extend(probe::pipeline(&line).into_iter().flatten()),
        // The passes on a function follow those on its loops.
        Record::Skipped(later)
            if is_on_unnamed_loop(pass) && later.number > pass.number && !is_on_unnamed_loop(&later) =>
        {
            if let Unit::Function(function) = Unit::parse(&later.unit) {
                pass.unit = format!("loop in function {function}");
            }
        }
        _ => {}
    })?;
    if passes.contains(&pass.name) {
        passes = vec![pass.name.clone()];
    }
    limits
        .map(|limit| dump_after(compiler, &options::for_code_generation(pass, limit, &passes), pass, timeout))
        .transpose()
}

fn dump_after(compiler: &Compiler, options: &[String], pass: &Pass, timeout: Option<Duration>) -> Result<Option<Dump>> {
    let (mut has_begun, mut found) = (false, Vec::<(Run, Dump)>::new());
    compiler.run(options, timeout, |record| match record {
        Record::Numbered(next) | Record::Skipped(next) => has_begun |= next.number == pass.number,
        Record::After(run, dump) if has_begun => {
            // A pass on the whole module has a dump for each machine function.
            let is_more = |(first, _): &(Run, Dump)| {
                Unit::parse(&pass.unit) == Unit::Module && dump.form == Form::Machine && first.class == run.class
            };
            has_begun = found.first().is_none_or(is_more);
            if has_begun {
                found.push((run, dump));
            }
        }
        _ => {}
    })?;
    let dumps = found.into_iter().map(|(_, dump)| dump);
    Ok(dumps.reduce(|all, next| Dump::of_machine_code(all.text + &next.text)))
}
