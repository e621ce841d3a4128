//! The `anyblas` command.

fn main() -> std::process::ExitCode {
    anyblas_cli::main()
}
