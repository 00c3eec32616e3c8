//! Times other libraries' root motion in turns with rootstep's, on the scene `plain` and one thread.

mod fyrox;
#[cfg(ozz)]
mod ozz;
#[cfg(ozz)]
mod ozz_poses;

use std::io::{self, Write};
use std::ops::Range;
use std::process::ExitCode;
use std::time::Duration;

use rootstep::lab::baseline::{Animation, Baked, Baseline, Raw};
use rootstep::lab::measure::{Estimate, rounds, turn};
use rootstep::{Crowd, Options, Scenario, Scene};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DT: f64 = 1.0 / 60.0;
/// Frames for which each library is compared with rootstep before it is timed.
const CHECKED_FRAMES: usize = 120;
/// Agents that a peer steps between looks at the clock.
const PIECE: usize = 2048;
const TIME: Duration = Duration::from_secs(6);

/// Another way of moving a copy of the crowd.
struct Peer {
    name: &'static str,
    /// How its results compared with rootstep's.
    check: String,
    /// Moves some of its agents on by [`DT`].
    step: Box<dyn FnMut(Range<usize>) -> Result<()>>,
}

fn main() -> ExitCode {
    compare().map_or_else(
        |error| {
            let _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn compare() -> Result<()> {
    let agents = std::env::args().nth(1).map_or(Some(100_000), |text| text.parse().ok().filter(|&agents| agents > 0));
    let agents = agents.ok_or("the only argument is a number of agents, above zero")?;
    let mut simulation = Scenario::scene(Scene::Plain).agents(agents).start(Options::new().threads(1))?;
    let crowd = simulation.crowd_mut();
    let mut peers = [
        baseline::<Baked>("per-entity baked loop", crowd)?,
        baseline::<Raw>("per-entity loop", crowd)?,
        #[cfg(ozz)]
        ozz::peer(crowd, CHECKED_FRAMES)?,
        fyrox::peer(crowd, CHECKED_FRAMES)?,
    ];
    let times = time_in_turns(crowd, &mut peers)?;

    let row = |name: &str, time: &Estimate, check: &str| {
        let noise = time.noise * 100.0;
        let ratio = time.value / times[0].value;
        format!("{name:<22}{:8.2} ns/agent ±{noise:2.0}% {ratio:6.1}×   {check}", time.value).trim_end().to_owned()
    };
    let mut lines = vec![format!("plain, {agents} agents, 1 thread, {}", crowd.backend())];
    lines.push(row("rootstep", &times[0], ""));
    lines.extend(peers.iter().zip(&times[1..]).map(|(peer, time)| row(peer.name, time, &peer.check)));
    #[cfg(ozz)]
    lines.extend(ozz_poses::compare()?);
    if cfg!(not(ozz)) {
        lines.push("ozz-animation was left out: set OZZ_DIR, as docs/internals/performance.md says".to_owned());
    }
    match writeln!(io::stdout(), "{}", lines.join("\n")) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// One of rootstep's own yardsticks, whose results its tests check.
fn baseline<A: Animation + 'static>(name: &'static str, crowd: &Crowd) -> Result<Peer> {
    let mut baseline = Baseline::<A>::new(crowd, crowd.len())?;
    let step = move |rows| {
        baseline.step(rows, DT);
        Ok(())
    };
    Ok(Peer { name, check: String::new(), step: Box::new(step) })
}

/// The nanoseconds that an agent's frame takes: in rootstep, and then in each peer.
fn time_in_turns(crowd: &mut Crowd, peers: &mut [Peer]) -> Result<Vec<Estimate>> {
    let agents = crowd.len();
    // Each peer takes up where its last turn ended, so that all of its agents pass through the caches.
    let pieces = (0..agents).step_by(PIECE).map(|first| first..agents.min(first + PIECE)).cycle();
    let mut pieces = vec![pieces; peers.len()];
    let mut failure = None;
    let times = rounds(1 + peers.len(), TIME, |contender| match contender.checked_sub(1) {
        None => turn(|| crowd.step(DT).map(|()| agents)),
        Some(peer) => turn(|| {
            let rows = pieces[peer].next().unwrap_or_default();
            if let Err(error) = (peers[peer].step)(rows.clone()) {
                failure = Some(error);
            }
            Ok(rows.len())
        }),
    })?;
    failure.map_or(Ok(times), Err)
}
