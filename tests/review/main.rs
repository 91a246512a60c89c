//! Directories, git and the report formats, through the real executable.

mod accept;
mod containers;
mod directives;
mod directories;
mod documents;
mod effects;
mod function_pairs;
mod git;
mod git_setup;
mod hints;
mod layouts;
mod not_ir;
mod renames;
mod revisions;
#[path = "../common/scratch.rs"]
mod scratch;
mod settings;
mod skipping;
mod summaries;
mod support;
mod workers;
