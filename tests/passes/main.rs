//! `passes`, `diverge` and `bisect`, against the real opt, clang and rustc.

mod bisect;
mod builds;
mod cargo;
mod code_generation;
mod commands;
mod diverge;
mod harmless;
mod logs;
mod lto;
mod mangled;
mod navigation;
mod processes;
mod reproducers;
mod revisions;
#[path = "../common/scratch.rs"]
mod scratch;
mod support;
mod text_diffs;
mod unseen;
mod verdicts;
mod versions;
