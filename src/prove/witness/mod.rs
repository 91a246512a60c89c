//! Finds an input on which two functions behave differently, by running them.
