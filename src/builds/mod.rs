//! Whole builds, in which irdiff stands in for the compiler.
