/// On Linux it also replaces `malloc`, in which LLVM's parser spends much of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    irdiff::cli::main()
}
