//! Guesses which things on the two sides correspond. Nothing here can make a difference vanish:
//! [`check`](super::check) judges every pair.

mod body;
mod fingerprint;
mod items;
mod keys;
mod lookalikes;
mod pairer;
mod renames;
mod uses;

pub use body::pair_bodies;
pub use fingerprint::fingerprint;
pub use items::pair_modules;
pub use keys::Keys;
pub use uses::votes;
