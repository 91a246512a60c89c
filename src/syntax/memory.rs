//! The `memory(...)` attribute.

/// What `memory(...)` allows: a set of locations for reading, and one for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    pub reads: u8,
    pub writes: u8,
}

impl MemoryEffects {
    pub const ARGUMENTS: u8 = 1;
    pub const ERRNO: u8 = 2;
    /// What has no name in the attribute: globals, and what is reached through pointers in memory.
    pub const OTHER: u8 = 4;
    pub const INACCESSIBLE: u8 = 8;
    /// State of the processor that only a target's intrinsics touch.
    pub const TARGET: u8 = 16 | 32;
    pub const EVERYWHERE: u8 = 63;

    pub const NONE: MemoryEffects = MemoryEffects { reads: 0, writes: 0 };
    pub const ANY: MemoryEffects = MemoryEffects { reads: Self::EVERYWHERE, writes: Self::EVERYWHERE };

    /// From the attribute's argument, as in `read, argmem: readwrite`. `None` if it names a location of a later LLVM.
    pub fn parse(text: &str) -> Option<MemoryEffects> {
        let mut effects = MemoryEffects::NONE;
        for entry in text.split(',') {
            let (locations, access) = match entry.split_once(':') {
                Some((name, access)) => (Self::locations(name.trim())?, access),
                None => (Self::EVERYWHERE, entry),
            };
            let (reads, writes) = match access.trim() {
                "none" => (0, 0),
                "read" => (locations, 0),
                "write" => (0, locations),
                "readwrite" => (locations, locations),
                _ => return None,
            };
            effects.reads = effects.reads & !locations | reads;
            effects.writes = effects.writes & !locations | writes;
        }
        Some(effects)
    }

    fn locations(name: &str) -> Option<u8> {
        Some(match name {
            "argmem" => Self::ARGUMENTS,
            "errnomem" => Self::ERRNO,
            "inaccessiblemem" => Self::INACCESSIBLE,
            "target_mem" => Self::TARGET,
            "target_mem0" => 16,
            "target_mem1" => 32,
            _ => return None,
        })
    }

    /// What both allow.
    pub fn and(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects { reads: self.reads & other.reads, writes: self.writes & other.writes }
    }

    pub fn is_within(self, other: MemoryEffects) -> bool {
        self.and(other) == self
    }
}
