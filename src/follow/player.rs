//! Stepping a crowd along a trajectory: who enters and leaves, and what is wanted of each.

use std::fmt;

use glam::DVec2;

use super::plan::Plan;
use super::steering::{Steering, on_ground};
use super::styles::{Style, Variety};
use super::tally::{Tally, Watch};
use super::visits::{Schedule, Visit};
use super::{FollowSettings, Trajectory, plausible};
use crate::bank::Bank;
use crate::crowd::{Crowd, Settings, Spawn};
use crate::error::Result;
use crate::store::AgentId;

/// Agents are told where to be at least this often, in seconds.
const LONGEST_STEP: f64 = 1.0 / 24.0;
/// A push that is slower than this, in metres a second, is not counted as one.
const VISIBLE_PUSH: f64 = 0.05;

/// Walks an agent along each path of a [`Trajectory`], frame by frame.
///
/// ```
/// use rootstep::{Bank, FollowSettings, Trajectory, TrajectoryPlayer, TrajectorySettings};
///
/// let text = "id,time,x,y\n7,0,0,0\n7,1,1.2,0\n7,2,2.4,0\n";
/// let trajectory = Trajectory::from_bytes("walk.csv", text.as_bytes(), &TrajectorySettings::new())?;
/// let mut player = TrajectoryPlayer::new(trajectory, Bank::builtin(), &FollowSettings::new().dt(0.04))?;
/// while player.frames_left() > 0 {
///     player.step()?;
/// }
/// let [x, _, _] = player.crowd().positions();
/// assert!((x[0] - 2.4).abs() < 0.05 && player.report().error_p95_m < 0.05);
/// # Ok::<(), rootstep::Error>(())
/// ```
pub struct TrajectoryPlayer {
    pub(super) trajectory: Trajectory,
    pub(super) settings: FollowSettings,
    pub(super) styles: Vec<Style>,
    /// The agents of each style.
    present: Vec<Vec<Present>>,
    /// Copies of them all, if there are several styles.
    shown: Option<Crowd>,
    pub(super) schedule: Schedule,
    pub(crate) dt: f64,
    /// Counted from the trajectory's first.
    pub(super) frame: u64,
    last_frame: u64,
    pub(super) tally: Tally,
}

/// Is shown the crowd within a frame, with the number of steps that it has taken in that frame.
type Between<'a> = &'a mut dyn FnMut(u64, &Crowd) -> Result<()>;

struct Present {
    visit: Visit,
    /// In its style's crowd, and in the crowd that is shown.
    id: AgentId,
    shown_id: AgentId,
    scale: f64,
    is_pushed: bool,
    steering: Steering,
    watch: Watch,
}

impl TrajectoryPlayer {
    /// The crowd at the trajectory's first frame.
    ///
    /// # Errors
    /// If a setting is out of range, a style has no clip to walk with, or people move far faster than any clip.
    pub fn new(trajectory: Trajectory, bank: Bank, settings: &FollowSettings) -> Result<Self> {
        settings.check()?;
        let styles = Style::all(&bank, settings)?;
        let top_speed = styles.iter().map(Style::top_speed).fold(0.0, f64::max);
        plausible::check_speed(&trajectory, top_speed).map_err(|error| error.at(&trajectory.name))?;
        let dt = settings.dt.unwrap_or(trajectory.frame_time);
        let schedule = Schedule::new(&trajectory, settings.max_gap, top_speed, dt);
        let tally = Tally::new(trajectory.ids.len(), bank.clips().len());
        let mut player = Self {
            tally,
            trajectory,
            settings: settings.clone(),
            present: styles.iter().map(|_| Vec::new()).collect(),
            shown: (styles.len() > 1).then(|| Crowd::new(bank)),
            styles,
            last_frame: schedule.coming.iter().map(|visit| visit.frames[1]).max().unwrap_or(0),
            schedule,
            dt,
            frame: 0,
        };
        player.admit()?;
        Ok(player)
    }

    /// The agents of this frame. Each one's stable number is the index of its person in [`Trajectory::ids`].
    pub fn crowd(&self) -> &Crowd {
        self.shown.as_ref().unwrap_or(&self.styles[0].crowd)
    }

    /// What it follows.
    pub fn trajectory(&self) -> &Trajectory {
        &self.trajectory
    }

    /// The number of this frame: the file's own, or from 0 if it has none or [`FollowSettings::dt`] is set.
    pub fn frame(&self) -> u64 {
        self.frame + if self.settings.dt.is_some() { 0 } else { self.trajectory.first_frame }
    }

    /// The time of this frame on the file's clock, or from the first date in a file of dates.
    pub fn time(&self) -> f64 {
        self.trajectory.first_time + self.elapsed()
    }

    /// How many frames there are after this one, the empty ones included.
    pub fn frames_left(&self) -> u64 {
        self.last_frame - self.frame
    }

    /// Goes on to the next frame, passing over those in which nobody is present. At the last frame it does nothing.
    pub fn step(&mut self) -> Result<()> {
        self.step_in_parts(None)
    }

    /// How many steps the agents take in each frame.
    pub(crate) fn steps_per_frame(&self) -> u64 {
        (self.dt / LONGEST_STEP - 1e-6).ceil().max(1.0) as u64
    }

    /// As [`TrajectoryPlayer::step`]. Looking `between` the frame's steps changes nothing.
    pub(crate) fn step_in_parts(&mut self, mut between: Option<Between<'_>>) -> Result<()> {
        if self.frames_left() == 0 {
            return Ok(());
        }
        self.dismiss()?;
        if self.crowd().is_empty() {
            self.frame = self.schedule.coming.last().map_or(self.last_frame, |visit| visit.frames[0]);
            return self.admit();
        }
        let steps = self.steps_per_frame();
        let dt = self.dt / steps as f64;
        for step in 0..steps {
            let time = self.elapsed() + self.dt * step as f64 / steps as f64;
            let is_last = step + 1 == steps;
            for style in 0..self.styles.len() {
                self.steer(style, time, dt)?;
                self.advance(style, time, dt)?;
                if is_last || between.is_some() {
                    self.show(style)?;
                }
            }
            if let Some(look) = between.as_mut().filter(|_| !is_last) {
                look(step + 1, self.crowd())?;
            }
        }
        self.frame += 1;
        self.admit()
    }

    /// How many of the frames from this one on each person is in, on average.
    #[cfg(feature = "cli")]
    pub(crate) fn frames_per_person(&self) -> f64 {
        let visits = self.present.iter().flatten().map(|agent| &agent.visit).chain(&self.schedule.coming);
        let frames = visits.map(|visit| (visit.frames[1] + 1).saturating_sub(visit.frames[0].max(self.frame)) as f64);
        frames.sum::<f64>() / self.trajectory.ids.len().max(1) as f64
    }

    /// The seconds since the first frame.
    pub(super) fn elapsed(&self) -> f64 {
        self.frame as f64 * self.dt
    }

    fn dismiss(&mut self) -> Result<()> {
        for (style, present) in self.styles.iter_mut().zip(&mut self.present) {
            let leaving = present.extract_if(.., |agent| agent.visit.frames[1] <= self.frame);
            let (ids, shown_ids): (Vec<_>, Vec<_>) = leaving.map(|agent| (agent.id, agent.shown_id)).unzip();
            if !ids.is_empty() {
                style.crowd.despawn(&ids)?;
                self.shown.iter_mut().try_for_each(|shown| shown.despawn(&shown_ids))?;
            }
        }
        Ok(())
    }

    fn admit(&mut self) -> Result<()> {
        while let Some(visit) = self.schedule.coming.pop_if(|visit| visit.frames[0] <= self.frame) {
            self.enter(visit)?;
        }
        Ok(())
    }

    /// Brings in an agent, already in its stride and facing as its plan has it.
    fn enter(&mut self, visit: Visit) -> Result<()> {
        let time = self.elapsed();
        let samples = &self.trajectory.people[visit.number][visit.samples.clone()];
        let plan = Plan::new(samples, &self.settings)?;
        let id = self.trajectory.ids[visit.number];
        let variety = Variety::new(id, self.trajectory.top_speed_of(visit.number), &self.styles, &self.settings);
        let style = &mut self.styles[variety.style];

        let wanted = plan.at(time);
        let clip = style.crowd.bank().view(style.clip_at(wanted.velocity.length() / variety.scale));
        let plants_feet = self.settings.plant_feet && clip.figure().is_some_and(|figure| figure.legs().is_some());
        let spawn = Spawn::new(clip.id())
            .clip_time(variety.phase * clip.duration())
            .position([wanted.position.x, wanted.height, wanted.position.y])
            .heading(wanted.heading)
            .number(visit.number as u64);
        let id = style.crowd.spawn([spawn])?[0];
        style.crowd.set(&[id], &[Settings::new().scale(variety.scale).plant_feet(plants_feet)])?;
        let steering = Steering::new(plan);
        if !self.trajectory.is_flat {
            style.crowd.set_ground(&[id], &[steering.ground(wanted.position, time - LONGEST_STEP, LONGEST_STEP)])?;
        }
        let shown_id = match &mut self.shown {
            Some(shown) => shown.import(&style.crowd.export(&[id])?)?[0],
            None => id,
        };
        let watch = self.tally.enter(style.crowd.agent(id)?, samples, time);
        let present = Present { visit, id, shown_id, scale: variety.scale, is_pushed: false, steering, watch };
        self.present[variety.style].push(present);
        Ok(())
    }

    /// Gives one style's agents their commands for the step of `dt` from `time`.
    fn steer(&mut self, style: usize, time: f64, dt: f64) -> Result<()> {
        let (present, style) = (&mut self.present[style], &mut self.styles[style]);
        let ids: Vec<_> = present.iter().map(|agent| agent.id).collect();
        let mut steers = Vec::with_capacity(ids.len());
        let (mut pushed, mut pushes) = (Vec::new(), Vec::new());
        let top_speed = style.top_speed();
        preload(present, |agent| agent.steering.plan.touch(time).into());
        for agent in present.iter_mut() {
            let commands = agent.steering.commands(style, agent.watch.seen.ground(), time, dt);
            steers.push(commands.steer);
            let was_pushed = std::mem::replace(&mut agent.is_pushed, commands.push != DVec2::ZERO);
            if was_pushed || agent.is_pushed {
                pushed.push(agent.id);
                pushes.push(Settings::new().velocity(on_ground(commands.push)));
            }
            self.tally.pushed_seconds += if commands.push.length() > VISIBLE_PUSH { dt } else { 0.0 };
            self.tally.outrun_seconds += if commands.speed > top_speed * agent.scale { dt } else { 0.0 };
        }
        style.crowd.steer(&ids, &steers)?;
        style.crowd.set(&pushed, &pushes)?;
        if !self.trajectory.is_flat {
            let ground = |agent: &Present| agent.steering.ground(agent.watch.seen.ground(), time, dt);
            style.crowd.set_ground(&ids, &present.iter().map(ground).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Steps one style's agents, and measures them.
    fn advance(&mut self, style: usize, time: f64, dt: f64) -> Result<()> {
        let crowd = &mut self.styles[style].crowd;
        crowd.step(dt)?;
        let people = &self.trajectory.people;
        preload(&self.present[style], |agent| {
            agent.watch.touch(&people[agent.visit.number][agent.visit.samples.clone()])
        });
        for Present { visit, watch, .. } in &mut self.present[style] {
            let samples = &self.trajectory.people[visit.number][visit.samples.clone()];
            self.tally.add(watch, crowd, samples, time + dt, dt)?;
        }
        Ok(())
    }

    /// Copies one style's agents into the crowd that is shown.
    fn show(&mut self, style: usize) -> Result<()> {
        let Some(shown) = &mut self.shown else { return Ok(()) };
        let (ids, shown_ids): (Vec<_>, Vec<_>) = self.present[style].iter().map(|at| (at.id, at.shown_id)).unzip();
        shown.update(&shown_ids, &self.styles[style].crowd.export(&ids)?)
    }
}

/// Each agent's data lies far from the next one's. In a loop this short, the waits for memory overlap.
fn preload(present: &[Present], touch: impl Fn(&Present) -> f64) {
    std::hint::black_box(present.iter().map(touch).sum::<f64>());
}

impl fmt::Debug for TrajectoryPlayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TrajectoryPlayer({:?} at frame {})", self.trajectory, self.frame())
    }
}
