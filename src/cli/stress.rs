//! `rootstep stress`: seeded, awkward runs, checked against the reference and across back ends.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::clip_files::is_bank;
use super::clip_flags::ClipFlags;
use super::file_kind::FileKind;
use super::interrupt::Interrupt;
use super::run::{is_scenario, read_input};
use super::{Outcome, console, paths};
use crate::error::{Error, Result};
use crate::lab::stress::{self, Finding, Plan, Report, Subject, Violation};
use crate::range::{self, MAX_SECONDS};
use crate::wording::printable;
use crate::{Backend, Bank, Options, Scene};

const USUAL_SECONDS: f64 = 10.0;
/// Each agent is held some ten times over, in the twins and in the reference.
const BYTES_PER_AGENT: usize = 8192;
/// Shrinking stops after this long, with the smallest scenario so far.
const SHRINKING: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// A scenario (.toml) to run, or a bank or clip files and folders to give random commands [default: random clips]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Stop after this much wall time [default: 10, unless --frames is given]
    #[arg(long, value_name = "SECONDS")]
    seconds: Option<f64>,
    /// Stop after this many frames, in all rounds together
    #[arg(long, value_name = "N", value_parser = super::counts::parse_positive)]
    frames: Option<u64>,
    /// Run a built-in scene, in place of random clips, worlds and commands
    #[arg(long, value_name = "NAME", conflicts_with = "inputs")]
    scene: Option<Scene>,
    /// How many agents [default: the scenario's, or an awkward number for each round]
    #[arg(long, value_name = "N", value_parser = super::counts::parse_positive)]
    agents: Option<u64>,
    /// The seed of the first round
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Fail if more than this share of what is compared is borderline
    #[arg(long, value_name = "SHARE", default_value_t = stress::MOST_BORDERLINE)]
    max_borderline: f64,
    /// Where to write the scenario that a violation is shrunk to [default: stress-SEED.toml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// How many rounds to run at once [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Processor")]
    jobs: Option<usize>,
    /// Threads for the crowd that the others are compared with [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Processor")]
    threads: Option<usize>,
    /// Agents in each of its chunks, rounded up to a multiple of 256 [default: 4096]
    #[arg(long, value_name = "N", help_heading = "Processor")]
    chunk: Option<usize>,
    /// Its instructions: auto, scalar, portable, avx2 or avx512. The other back ends are compared with it
    #[arg(long, value_name = "NAME", default_value_t, help_heading = "Processor")]
    backend: Backend,
    #[command(flatten)]
    clips: ClipFlags,
}

/// What the inputs come to.
#[derive(Default)]
struct Input {
    subject: Subject,
    /// The user's clips, if they come as clip files.
    bank: Option<Bank>,
    /// Their file, if they come as a bank.
    bank_file: Option<PathBuf>,
    /// Every file that was read.
    sources: Vec<PathBuf>,
}

impl Args {
    fn input(&self) -> Result<Input> {
        let scenario = read_input(&self.inputs, self.scene, None, &self.clips)?;
        let (bank, sources) = (scenario.bank().clone(), scenario.sources.clone());
        Ok(match &self.inputs[..] {
            [] => Input { subject: self.scene.map(Subject::scene).unwrap_or_default(), ..Input::default() },
            [path] if is_scenario(path) => {
                Input { subject: Subject::file(scenario, path)?, sources, ..Input::default() }
            }
            [path] if is_bank(path) => {
                Input { subject: Subject::bank(bank), bank: None, bank_file: Some(path.clone()), sources }
            }
            _ => Input { subject: Subject::bank(bank.clone()), bank: Some(bank), bank_file: None, sources },
        })
    }

    fn plan(&self, subject: Subject) -> Result<Plan> {
        let agents = self.agents.map(|agents| usize::try_from(agents).unwrap_or(usize::MAX));
        let count = agents.or(subject.agents()).unwrap_or(0);
        let has_room = |rounds: usize| {
            let bytes = count.saturating_mul(BYTES_PER_AGENT).saturating_mul(rounds);
            crate::memory::ensure(bytes, format_args!("{count} agents and their twins"))
        };
        let jobs = match self.jobs {
            Some(jobs) => range::between("--jobs", jobs as f64, 1.0, 1024.0)? as usize,
            None => {
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                (1..=cores).rfind(|&rounds| has_room(rounds).is_ok()).unwrap_or(1)
            }
        };
        has_room(jobs)?;
        let options = Options::new().backend(self.backend).threads(self.threads.unwrap_or(0));
        let options = options.chunk(self.chunk.unwrap_or(0));
        Ok(Plan { seed: self.seed, subject, agents, frames: self.frames, more_threads: jobs - 1, options })
    }

    fn seconds(&self) -> Result<Option<f64>> {
        let seconds = self.seconds.or(self.frames.is_none().then_some(USUAL_SECONDS));
        if seconds == Some(0.0) {
            return Err(
                Error::argument("--seconds is 0, so nothing would be checked").with_help("give a positive time")
            );
        }
        seconds.map(|seconds| range::between("--seconds", seconds, 0.0, MAX_SECONDS)).transpose()
    }

    /// The command whose last frame is the violation's. A bank or clips need the settings that they were given, too.
    fn reproduce(&self, violation: &Violation) -> String {
        let inputs: String = self.inputs.iter().map(|path| format!(" {}", quoted(path))).collect();
        let flags = [
            ("scene", self.scene.map(|scene| scene.to_string())),
            ("agents", self.agents.map(|agents| agents.to_string())),
            (
                "max-borderline",
                (self.max_borderline != stress::MOST_BORDERLINE).then(|| self.max_borderline.to_string()),
            ),
        ];
        let Violation { seed, frame, .. } = violation;
        format!("rootstep stress{inputs} --seed {seed} --frames {frame}{}{}", spelled(flags), self.processor_flags())
    }

    fn processor_flags(&self) -> String {
        spelled([
            ("threads", self.threads.map(|threads| threads.to_string())),
            ("chunk", self.chunk.map(|chunk| chunk.to_string())),
            ("backend", (self.backend != Backend::Auto).then(|| self.backend.to_string())),
        ])
    }

    /// Shrinks a violation, and writes a scenario that shows it, if there is one.
    fn write_scenario(
        &self,
        plan: &Plan,
        input: &Input,
        violation: &Violation,
        interrupt: &Interrupt,
    ) -> Result<Option<Written>> {
        let path = self.output.clone().unwrap_or_else(|| unused(Path::new(&format!("stress-{}.toml", violation.seed))));
        let own_bank = input.bank.as_ref().map(|bank| (unused(&path.with_extension("bank")), bank));
        if let Some((bank_path, bank)) = &own_bank {
            paths::write(bank_path, bank.as_bytes())?;
        }
        let start = Instant::now();
        let go_on = || start.elapsed() < SHRINKING && !interrupt.asked();
        let bank = own_bank.as_ref().map(|(path, _)| path).or(input.bank_file.as_ref());
        let bank = bank.map(|path| paths::resolved(path).to_string_lossy().into_owned());
        let folder = paths::resolved(&path).parent().map(Path::to_owned).unwrap_or_default();
        let Some(shrunk) = stress::shrink(plan, violation, bank.as_deref(), &folder, &go_on) else {
            if let Some((bank_path, _)) = own_bank {
                _ = std::fs::remove_file(bank_path);
            }
            return Ok(None);
        };
        let reproduce =
            format!("rootstep stress {} --frames {}{}", quoted(&path), shrunk.frames, self.processor_flags());
        let Finding { check, field, .. } = &violation.finding;
        let heading = [format!("Shrunk from a violation: {check}, {field}."), reproduce.clone()];
        let heading: String =
            heading.iter().map(|line| format!("# {}\n", printable(line).replace('\n', " "))).collect();
        paths::write(&path, (heading + &shrunk.text).as_bytes())?;
        let stress::Shrunk { agents, commands, frames, .. } = shrunk;
        Ok(Some(Written { file: path.display().to_string(), agents, commands, frames, reproduce }))
    }
}

/// The path, or else the first that is free of those with a number after its stem.
fn unused(path: &Path) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let numbered = (2..).map(|number: u32| path.with_file_name(format!("{stem}-{number}.{extension}")));
    [path.to_owned()].into_iter().chain(numbered).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

fn spelled<const N: usize>(flags: [(&str, Option<String>); N]) -> String {
    flags.into_iter().filter_map(|(flag, value)| Some(format!(" --{flag} {}", value?))).collect()
}

/// A path as a shell would take it.
fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// The scenario file that a violation was shrunk to.
#[derive(Serialize)]
struct Written {
    file: String,
    agents: u64,
    commands: u64,
    frames: u64,
    reproduce: String,
}

#[derive(Serialize)]
struct Summary<'a> {
    seed: u64,
    scene: Option<String>,
    backends: Vec<String>,
    seconds: f64,
    rounds: u64,
    frames: u64,
    agent_steps: u64,
    commands: u64,
    refusals: u64,
    compared: u64,
    borderline: u64,
    max_borderline: f64,
    at_two_rates: u64,
    features: BTreeMap<&'static str, u64>,
    violations: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    seed: u64,
    frame: u64,
    check: &'a str,
    after: &'a str,
    agent: Option<u64>,
    field: &'a str,
    expected: &'a str,
    actual: &'a str,
    reproduce: String,
    scenario: Option<&'a Written>,
}

impl<'a> Summary<'a> {
    fn new(args: &Args, report: &'a Report, scenario: Option<&'a Written>, seconds: f64) -> Self {
        let entry = |violation: &'a Violation| {
            let Violation { seed, frame, finding: Finding { check, after, agent, field, expected, actual } } =
                violation;
            let (seed, frame, agent, reproduce) = (*seed, *frame, *agent, args.reproduce(violation));
            Entry { seed, frame, check, after, agent, field, expected, actual, reproduce, scenario }
        };
        Self {
            seed: args.seed,
            scene: args.scene.map(|scene| scene.to_string()),
            backends: Backend::available().map(|backend| backend.to_string()).collect(),
            seconds,
            rounds: report.rounds,
            frames: report.frames,
            agent_steps: report.agent_steps,
            commands: report.commands,
            refusals: report.refusals,
            compared: report.tally.compared,
            borderline: report.tally.borderline,
            max_borderline: args.max_borderline,
            at_two_rates: report.at_two_rates,
            features: report.tally.features(),
            violations: report.violation.iter().map(entry).collect(),
        }
    }

    fn text(&self) -> String {
        let (counted, grouped) = (console::counted, console::grouped);
        let (frames, rounds) = (counted(self.frames, "frame"), counted(self.rounds, "round"));
        let features: Vec<_> = self.features.keys().copied().collect();
        let mut rows = vec![
            (
                "ran",
                format!("{} in {frames}, {rounds} and {:.1} s", counted(self.agent_steps, "agent step"), self.seconds),
            ),
            ("commands", format!("{} given, {} bad ones refused", grouped(self.commands), grouped(self.refusals))),
            ("features", if features.is_empty() { "none".to_owned() } else { features.join(", ") }),
            ("reference", format!("{} compared, {} borderline", grouped(self.compared), grouped(self.borderline))),
            ("frame rate", format!("{} compared at two rates", grouped(self.at_two_rates))),
            ("back ends", self.backends.join(", ")),
        ];
        match self.violations.first() {
            Some(entry) => rows.extend([
                ("violation", format!("{}, after {}", entry.check, entry.after)),
                ("frame", format!("{} of the round with seed {}", entry.frame, entry.seed)),
                ("agent", entry.agent.map_or("the whole crowd".to_owned(), |agent| agent.to_string())),
                ("field", entry.field.to_owned()),
                ("expected", entry.expected.to_owned()),
                ("actual", entry.actual.to_owned()),
                ("reproduce", entry.reproduce.clone()),
            ]),
            None => rows.push(("violations", "none".to_owned())),
        }
        if let Some(written) = self.violations.first().and_then(|entry| entry.scenario) {
            let (agents, commands) = (counted(written.agents, "agent"), counted(written.commands, "command"));
            rows.push(("shrunk to", format!("{agents}, {commands} and {}", counted(written.frames, "frame"))));
            rows.push(("reproduce", written.reproduce.clone()));
        }
        let mut text = String::new();
        rows.iter().for_each(|(name, value)| _ = writeln!(text, "{name:<12}{}", printable(value)));
        text.trim_end().to_owned()
    }
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let seconds = args.seconds()?;
    let max_borderline = range::between("--max-borderline", args.max_borderline, 0.0, 1.0)?;
    let input = args.input()?;
    if let Some(output) = &args.output {
        if !is_scenario(output) {
            return Err(Error::argument("the output is a scenario")
                .at(output.display())
                .with_help("end the name in .toml"));
        }
        paths::check_outputs(
            &[(output, FileKind::Scenario)],
            &Vec::from_iter(input.sources.iter().map(PathBuf::as_path)),
        )?;
    }
    let plan = args.plan(input.subject.clone())?;
    let bar = match seconds {
        Some(seconds) => console::progress(seconds.ceil() as u64, "seconds"),
        None => console::progress(args.frames.unwrap_or(0), "frames"),
    };
    let (interrupt, start) = (Interrupt::catch(), Instant::now());
    let mut report = stress::run(&plan, &|frames| {
        let elapsed = start.elapsed();
        bar.set_position(if seconds.is_some() { elapsed.as_secs() } else { frames });
        seconds.is_none_or(|seconds| elapsed.as_secs_f64() < seconds) && !interrupt.asked()
    })?;
    let elapsed = start.elapsed().as_secs_f64();
    drop(bar);
    if interrupt.asked() {
        console::warn("interrupted: this is the report so far");
    }
    let written = report.violation.as_ref().and_then(|violation| {
        let written = args.write_scenario(&plan, &input, violation, &interrupt);
        if matches!(written, Ok(None)) {
            console::warn("no scenario file was found that shows the violation");
        }
        written.inspect_err(console::report).ok().flatten()
    });
    report.limit_borderline(max_borderline, plan.seed);
    let summary = Summary::new(args, &report, written.as_ref(), elapsed);
    if args.json { console::print_json(&summary) } else { console::print(summary.text()) }?;
    Ok(match report.violation {
        Some(_) => Outcome::Failed,
        None if interrupt.asked() => Outcome::Interrupted,
        None => Outcome::Success,
    })
}
