//! The `amux` command.

mod cli;

/// Indexing hands rows from thread to thread, which the system's allocator is slow to free.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default it keeps freed memory for a second, which adds a quarter to a refresh's peak.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 20);
    let code = cli::run();
    // Or it would hand its memory back piece by piece, just before the system takes all of it.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    code
}
