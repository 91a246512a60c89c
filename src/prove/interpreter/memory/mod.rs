//! Objects, the bytes that they hold, and the record of how those were accessed.

pub mod aliasing;
mod block;
mod bytes;

pub use block::{Block, Extent, Fill, Kind, Memory};
pub use bytes::{Byte, Bytes, CallId, Origin, decode, encode};
