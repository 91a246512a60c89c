//! Gets the text that LLVM's printer writes for a module.

use inkwell::module::Module;

use crate::load::words::as_ascii;

pub fn text_of(module: &Module) -> String {
    let bytes = through_memory_file(module).unwrap_or_else(|| module.print_to_string().to_bytes().to_vec());
    match String::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text,
        Ok(text) => as_ascii(text.as_bytes()),
        Err(error) => as_ascii(error.as_bytes()),
    }
}

/// LLVM buffers what it prints to a file, but not what it prints to a string, which takes twice as long.
#[cfg(target_os = "linux")]
fn through_memory_file(module: &Module) -> Option<Vec<u8>> {
    use std::fs::File;
    use std::io::Read;
    use std::os::fd::AsRawFd;

    use nix::sys::memfd::{MFdFlags, memfd_create};

    // A write beyond the limit would end the process.
    if crate::load::limits::file_size().is_some() {
        return None;
    }
    let mut file = File::from(memfd_create("irdiff", MFdFlags::MFD_CLOEXEC).ok()?);
    module.print_to_file(format!("/proc/self/fd/{}", file.as_raw_fd())).ok()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    // The C string of the other route ends there too.
    bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
    Some(bytes)
}

#[cfg(not(target_os = "linux"))]
fn through_memory_file(_: &Module) -> Option<Vec<u8>> {
    None
}
