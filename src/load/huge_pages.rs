//! Huge pages for the heap, which spare a comparison of large modules nearly all its page faults.
//!
//! They are off when irdiff starts: in a virtual machine, the first use of one can take half as long as comparing two
//! small files.

/// For programs whose allocator is mimalloc. If the system refuses, pages stay small.
#[cfg(target_os = "linux")]
pub fn use_huge_pages() {
    use mimalloc::sys::{mi_option_allow_thp, mi_option_purge_delay};

    const PAGE_BYTES: usize = 2 << 20;
    /// What mimalloc reserves at a time. It asks for huge pages itself in all but the first.
    const ARENA_BYTES: usize = 1 << 30;

    _ = nix::sys::prctl::set_thp_disable(false);
    mimalloc::option_set(mi_option_allow_thp, 1);
    // Handing a huge page back and taking it again costs more than they save.
    mimalloc::option_set(mi_option_purge_delay, -1);
    let mut on_heap = Box::new(0u8);
    let next_page = std::ptr::from_mut(&mut *on_heap).map_addr(|address| address.next_multiple_of(PAGE_BYTES));
    // SAFETY: this advice changes the content of no memory, so it does no harm where it reaches past the arena.
    unsafe { libc::madvise(next_page.cast(), ARENA_BYTES, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
pub fn use_huge_pages() {}
