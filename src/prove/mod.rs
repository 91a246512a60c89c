//! Whether a change alters what a function does.

mod interpreter;
mod subject;
#[cfg(test)]
mod tests;
mod witness;
