//! `passes`, `diverge` and `bisect`, against the real opt, clang and rustc.

mod bisect;
mod builds;
mod cargo;
mod commands;
mod diverge;
mod logs;
mod lto;
mod mangled;
mod processes;
mod reproducers;
mod revisions;
#[path = "../common/scratch.rs"]
mod scratch;
mod support;
mod text_diffs;
mod unseen;
mod versions;
