//! What a log has held so far, and what follows from that about the passes that it leaves out.

use super::banner::Banner;
use crate::diff::Pass;
use crate::passes::dump::{Dump, Form};

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub dumps: usize,
    pub machine_dumps: usize,
    /// Dumps that end in the middle of a function or a line. They are left out.
    pub torn_dumps: usize,
    pub last_pass: Option<Pass>,
    /// Whether a `BISECT` line has named a pass of code generation.
    pub(super) has_code_generation: bool,
    has_ir_of_code_generation: bool,
    is_prepared_for_lto: bool,
    has_link_time_passes: bool,
}

impl Tally {
    pub fn has_code_generation(&self) -> bool {
        self.has_code_generation || self.has_ir_of_code_generation || self.machine_dumps > 0
    }

    /// Whether code generation ran, and the log has no dump of its passes on IR.
    pub fn lacks_code_generation(&self) -> bool {
        self.has_code_generation() && !self.has_ir_of_code_generation
    }

    /// Whether the module is going to be optimized again, by a linker of which the log has nothing.
    pub fn lacks_link_time(&self) -> bool {
        self.is_prepared_for_lto && !self.has_link_time_passes
    }

    pub(super) fn note(&mut self, banner: &Banner, dump: Option<&Dump>) {
        // The pipelines of full and thin LTO both have this pass, and no other pipeline does.
        self.has_link_time_passes |= banner.name == "WholeProgramDevirtPass";
        let Some(dump) = dump else { return };
        self.has_ir_of_code_generation |= banner.is_in_code_generation() && dump.form != Form::Machine;
        if dump.form == Form::Module && self.dumps == 1 {
            // clang adds this module flag under `-flto`.
            self.is_prepared_for_lto = dump.text.contains("!\"EnableSplitLTOUnit\"");
        }
    }
}
