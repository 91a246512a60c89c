/// On Linux it also replaces `malloc`, in which LLVM's parser spends much of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let status = irdiff::cli::main();
    // Otherwise mimalloc hands its memory back piece by piece, just before the system takes all of it.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    status
}
