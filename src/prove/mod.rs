//! Whether a change alters what a function does.

mod subject;
mod witness;
