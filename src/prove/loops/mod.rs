//! Runs the two functions together, and proves their loops by induction.
//!
//! Each loop of the target's is *cut* at its header, and keeps step with one of the source's. There all that the two
//! change becomes unknown, so their bodies are run once for any turn. How the unknowns relate is guessed, and Houdini's
//! algorithm weakens the guesses until they hold after a turn.
//!
//! The source need not be cut where it first comes to its loop, nor after each turn, nor only once. So it can follow a
//! target that has peeled, unrolled, unswitched or vectorized that loop.

mod alone;
mod counting;
mod cut;
mod guesses;
mod head;
mod invariants;
mod memory;
mod open;
mod pairing;
mod product;
mod reductions;
mod short;
mod stretch;
mod sweeps;
mod trial;

pub use guesses::{Guesses, Rigour};
pub use pairing::{Cutting, Partners, ShortLoops, align_cuts};
pub use product::{Product, run_bounded};
pub use short::short_loops;
