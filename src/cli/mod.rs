//! The command line: each command's arguments, and what it prints.

mod allocator;
mod bake;
mod bench;
mod check;
mod clip_files;
mod clip_flags;
mod clip_plot;
mod console;
mod counts;
mod export;
mod file_kind;
mod follow;
mod in_place;
mod inspect;
mod interrupt;
mod paths;
mod record_flags;
mod replay_figures;
mod run;
mod stress;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use self::allocator::ExitWhenFull;
use crate::error::Result;
use crate::wording::printable;

/// Moves crowds by their animation's root motion.
#[derive(Parser)]
#[command(name = "rootstep", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Step a crowd, and report its speed, distance and state hash
    Run(Box<run::Args>),
    /// Show each clip's root joint, units and measurements
    Inspect(inspect::Args),
    /// Look for faults in clips; exit 1 if there is one
    Check(check::Args),
    /// Bake clips into one bank
    Bake(bake::Args),
    /// Write clips as they were prepared, to GLB or BVH: in place, or with the motion on a root bone
    Export(export::Args),
    /// Measure the speed of a scene or a scenario, by stage and against baselines and the memory limit
    Bench(Box<bench::Args>),
    /// Check seeded, awkward runs against the reference and across back ends; exit 1 on a violation
    Stress(stress::Args),
    /// Animate a crowd simulator's trajectory file
    Follow(Box<follow::Args>),
}

impl Command {
    fn execute(self) -> Result<Outcome> {
        match self {
            Self::Run(args) => run::execute(&args),
            Self::Inspect(args) => inspect::execute(&args),
            Self::Check(args) => check::execute(&args),
            Self::Bake(args) => bake::execute(&args),
            Self::Export(args) => export::execute(&args),
            Self::Bench(args) => bench::execute(&args),
            Self::Stress(args) => stress::execute(&args),
            Self::Follow(args) => follow::execute(&args),
        }
    }
}

/// How a command ended, when its input was sound. Bad input is an `Err`, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    /// Exit 0.
    Success,
    /// A failed check, a regression or a violation: exit 1.
    Failed,
    /// Bad input that the command has already reported, with [`console::report`]: exit 2.
    BadInput,
    /// Timings too noisy to pass or to fail: exit 3.
    Undecided,
    /// Stopped early by a signal, with its files complete: exit 130, as shells expect.
    Interrupted,
}

/// The process's arguments. Exits after printing help, or what is wrong with them.
fn arguments() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        // The error may repeat an argument, which a shell's wildcard may have taken from a file's name.
        let shown = std::env::args_os().map(|argument| printable(argument.display()));
        Cli::try_parse_from(shown).err().unwrap_or(error).exit()
    })
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    allocator::adapt_to_limits();
    interrupt::survive_file_size_limit();
    let outcome = arguments().command.execute().unwrap_or_else(|error| {
        console::report(&error);
        Outcome::BadInput
    });
    ExitCode::from(match outcome {
        Outcome::Success => 0,
        Outcome::Failed => 1,
        Outcome::BadInput => 2,
        Outcome::Undecided => 3,
        Outcome::Interrupted => 130,
    })
}
