//! The prover shows its work on standard error if `IRDIFF_PROOF_LOG` is set.

use std::sync::LazyLock;

pub static IS_ON: LazyLock<bool> = LazyLock::new(|| std::env::var_os("IRDIFF_PROOF_LOG").is_some());

/// Like `eprintln!`. The arguments are worked out only if the log is on.
macro_rules! log {
    ($($argument:tt)*) => {
        if *$crate::prove::log::IS_ON {
            anstream::eprintln!("{}", format!($($argument)*).replace(|c: char| c.is_control() && c != '\n', "?"));
        }
    };
}
pub(super) use log;
