//! How large and how deep an input may be. docs/limits.md gives the reasons.

use std::time::Duration;

use anyhow::{Result, ensure};
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

use super::survey::Survey;

pub const MOST_BYTES: u64 = 1 << 30;
/// Positions in a printed module are 32 bits wide.
pub const MOST_PRINTED_BYTES: u64 = u32::MAX as u64;
/// Brackets open at once, in a type, a constant or a metadata node.
pub const MOST_NESTING: u32 = 2_000;

pub fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MOST_BYTES, "it is larger than irdiff's limit of {} MiB", MOST_BYTES >> 20);
    Ok(())
}

/// What `ulimit -v` allows, if it is set.
pub fn address_space() -> Option<u64> {
    limit_of(Resource::RLIMIT_AS)
}

/// What `ulimit -f` allows, if it is set.
#[cfg(target_os = "linux")]
pub fn file_size() -> Option<u64> {
    limit_of(Resource::RLIMIT_FSIZE)
}

fn limit_of(resource: Resource) -> Option<u64> {
    getrlimit(resource).ok().map(|(soft, _)| soft).filter(|&bytes| bytes != RLIM_INFINITY)
}

/// Far more than any valid input of this size takes. Damaged bitcode can make LLVM spin or swell.
pub struct Budget {
    pub processor_time: Duration,
    pub memory_bytes: u64,
    /// LLVM recurses along chains of metadata and of types. Only what it touches of this is real memory.
    pub stack_bytes: usize,
}

impl Budget {
    /// For text of this size.
    pub fn for_bytes(weight: u64) -> Budget {
        let most_stack = address_space().map_or(u64::MAX, |bytes| bytes / 16).min(1 << 30);
        Budget {
            processor_time: Duration::from_secs(5) + Duration::from_micros(2 * weight),
            memory_bytes: (2 << 30) + 64 * weight,
            stack_bytes: ((16 << 20) + 256 * weight).min(most_stack) as usize,
        }
    }
}

pub fn check_nesting(file: &str, survey: &Survey) -> Result<()> {
    let (depth, position) = survey.deepest;
    ensure!(
        depth <= MOST_NESTING,
        "{file}:{}: brackets nest {depth} deep here, and irdiff's limit is {MOST_NESTING}",
        survey.line_at(position)
    );
    Ok(())
}
