//! Which pass did it.
//!
//! A [`compiler`] writes a [`log`], whose [`dump`]s make a [`history`] of changes. [`blame`] narrows
//! those changes, and [`diverge`] aligns two histories. [`bisect`] needs only compiler and log,
//! and a [`reproducer`] makes a bug report of what it finds.

pub mod bisect;
pub mod blame;
pub mod compiler;
pub mod diverge;
pub mod dump;
mod extract;
pub mod filter;
pub mod history;
pub mod log;
mod numbering;
pub mod reproducer;
mod unit;
