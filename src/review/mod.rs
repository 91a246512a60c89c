//! Many files at once: directories, and the changes that git hands over.

pub mod directories;
pub mod files;
pub mod git_change;
pub mod git_setup;
pub mod modules;
pub mod text;
