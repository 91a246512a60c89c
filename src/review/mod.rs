//! Many files at once. [`directories`] and [`git`] make a [`listing`] of pairs of files, which a
//! [`comparison`] turns into the entries of a report, and which [`accept`] brings up to date.

pub mod accept;
mod blob;
pub mod comparison;
pub mod directives;
pub mod directories;
pub mod files;
pub mod git;
pub mod listing;
pub mod members;
pub mod modules;
pub mod moves;
pub mod not_ir;
mod order;
pub mod renames;
pub mod snapshots;
pub mod text;
