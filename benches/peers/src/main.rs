//! Times fyrox-animation's root motion in turns with rootstep's, on the scene `plain` and one thread.

mod fyrox;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use rootstep::lab::measure::{interleave, turn};
use rootstep::{Crowd, Options, Scenario, Scene};

use self::fyrox::Character;

const DT: f64 = 1.0 / 60.0;
/// Characters that are stepped between looks at the clock.
const PIECE: usize = 2048;

fn main() -> ExitCode {
    compare().map_or_else(
        |error| {
            let _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn compare() -> Result<(), Box<dyn Error>> {
    let agents = std::env::args().nth(1).map_or(Some(100_000), |text| text.parse().ok().filter(|&agents| agents > 0));
    let agents = agents.ok_or("the only argument is a number of agents, above zero")?;
    let mut simulation = Scenario::scene(Scene::Plain).agents(agents).start(Options::new().threads(1))?;
    let crowd = simulation.crowd_mut();
    let mut characters = Character::all(crowd)?;
    let [our_path, their_path] = mean_paths(crowd, &mut characters)?;
    if (their_path / our_path - 1.0).abs() > 0.02 {
        return Err(format!("they are not doing the same work: paths of {our_path} m and {their_path} m").into());
    }

    let mut pieces = (0..characters.len()).step_by(PIECE).cycle();
    let mut theirs = |_: &mut Crowd| {
        turn(|| {
            let piece = characters[pieces.next().unwrap_or(0)..].iter_mut().take(PIECE);
            Ok(piece.fold(0, |count, character| {
                character.step(DT as f32);
                count + 1
            }))
        })
    };
    let mut ours = |crowd: &mut Crowd| turn(|| crowd.step(DT).map(|()| crowd.len()));
    let [ours, theirs] = interleave(crowd, Duration::from_secs(3), [&mut ours, &mut theirs])?;

    let mut text = format!("plain, {agents} agents, 1 thread, {}\n", crowd.backend());
    for (name, time, path) in [("rootstep", ours, our_path), ("fyrox-animation", theirs, their_path)] {
        let (ns, noise, ratio) = (time.value, time.noise * 100.0, time.value / ours.value);
        text += &format!("{name:<16}{ns:8.2} ns/agent ±{noise:2.0}% {ratio:6.1}×   mean path in 2 s: {path:.3} m\n");
    }
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// The metres that an agent covers in two seconds, in each. Fyrox's deltas are in the clip's axes, so on curved clips
/// the two end in different places.
fn mean_paths(crowd: &mut Crowd, characters: &mut [Character]) -> rootstep::Result<[f64; 2]> {
    let (mut ours, mut theirs) = (0.0, 0.0);
    // A tick reports the movement up to the time at which it began, so Fyrox is a frame behind.
    characters.iter_mut().for_each(|character| character.step(DT as f32));
    for _ in 0..120 {
        crowd.step(DT)?;
        let [x, _, z, _] = crowd.deltas().expect("the scene writes deltas");
        ours += x.iter().zip(z).map(|(x, z)| f64::from((x * x + z * z).sqrt())).sum::<f64>();
        for character in &mut *characters {
            let before = character.position;
            character.step(DT as f32);
            theirs += f64::from((character.position - before).norm());
        }
    }
    Ok([ours, theirs].map(|total| total / crowd.len() as f64))
}
