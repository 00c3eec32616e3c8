//! The `rootstep` binary.

fn main() -> std::process::ExitCode {
    rootstep::cli::main()
}
