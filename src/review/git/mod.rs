//! Git, through its program: the files that revisions change, the external diff, and its set-up.

pub mod change;
pub mod revisions;
pub mod setup;
