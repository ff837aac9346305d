//! The `playsync` command.

fn main() -> std::process::ExitCode {
    playsync::cli::main()
}
