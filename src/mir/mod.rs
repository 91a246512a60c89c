//! Machine IR to a [`Diff`](crate::diff::Diff). LLVM's C API cannot read it, so this is a front end of its own.
