//! The `sprague` command.

#[global_allocator]
static ALLOCATOR: sprague::cli::CountingAllocator = sprague::cli::CountingAllocator;

fn main() -> std::process::ExitCode {
    sprague::cli::main()
}
