//! Machine IR, as files and as dumps.

mod dumps;
mod files;
#[path = "../common/scratch.rs"]
mod scratch;
mod support;
mod syntax;
mod targets;
