//! Child processes: the commands that irdiff runs, and the workers that outlive a crash of LLVM.

pub mod job;
pub mod pool;
pub mod threads;
pub mod worker;
