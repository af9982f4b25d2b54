//! The `amux` command.

mod cli;

/// Indexing hands rows from thread to thread, which the system's allocator is slow to free.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
