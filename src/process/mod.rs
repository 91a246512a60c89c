//! Child processes: the commands that irdiff runs, and the workers that outlive a crash of LLVM. Also what must be
//! cleared away however irdiff ends.

pub mod cleanup;
pub mod git;
pub mod guard;
pub mod job;
pub mod pool;
pub mod threads;
pub mod worker;
