//! Stepping an owner with all that is attached to it. An agent alone is a family of one.

use super::Reference;
use super::clip::{Clip, INSTANT};
use super::motion::{Motion, flat, turned, wrapped};
use super::parts::{Parts, Progress};
use super::rounding::{DOUBLE, Rounding, SINGLE};
use super::state::{Agent, Link, Montage};
use super::step::{Asked, Walk};
use crate::Extraction;

/// The phase of a synced follower's driver, as a step begins.
#[derive(Clone, Copy)]
struct Followed {
    phase: f64,
    is_of_montage: bool,
}

const MOST_RATE: f64 = 1e12;

/// A rate, or zero where no rate would do.
fn playable(rate: f64) -> f64 {
    if rate.abs() < MOST_RATE { rate } else { 0.0 }
}

/// What a member's step has come to.
#[derive(Clone, Copy, Default)]
struct Stepped {
    /// The rate that it played at, and how far that may be out.
    rate: f64,
    rate_error: f64,
    asked: Asked,
}

/// The row of an agent's owner, and how many links away that is.
fn owner_of(agents: &[Agent], row: usize) -> (usize, usize) {
    let chain = std::iter::successors(Some(row), |&row| Some(agents[row].link.as_ref()?.driver_row));
    chain.take(agents.len()).zip(0..).last().unwrap_or((row, 0))
}

/// Every follower's row, after its owner's: by owner, and with drivers first.
pub(super) fn followers(agents: &[Agent]) -> Vec<(usize, usize)> {
    let rows = (0..agents.len()).filter(|&row| agents[row].link.is_some());
    let mut followers: Vec<_> = rows.map(|row| (owner_of(agents, row), agents[row].number, row)).collect();
    followers.sort_unstable();
    followers.into_iter().map(|((owner, _), _, row)| (owner, row)).collect()
}

/// A follower's link, and its driver's place in the family.
fn driver_of(family: &[Agent], index: usize) -> Option<(Link, usize)> {
    let link = family[index].link?;
    Some((link, family.iter().position(|agent| agent.number == link.driver)?))
}

/// Puts the followers at their offsets.
pub(super) fn place(family: &mut [Agent]) {
    for index in 1..family.len() {
        let Some((link, driver)) = driver_of(family, index) else { continue };
        let placed = family[driver].transform().then(link.place());
        let slack = family[driver].slack;
        let arm = link.place().by.length();
        let agent = &mut family[index];
        if link.fade.is_some() {
            agent.slack.metres += SINGLE * link.gap.by.length();
            agent.slack.height += SINGLE * link.gap.by.y.abs();
            agent.slack.radians += SINGLE * link.gap.yaw.abs();
        }
        if link.fade.is_some() || link.walked.is_some() {
            // The engine rounds the sum of an offset's parts to `f32`.
            agent.slack.height += f64::from(f32::EPSILON) / 2.0 * link.place().by.y.abs();
        }
        (agent.position, agent.heading) = (placed.by, placed.yaw);
        agent.slack.metres += slack.metres + (SINGLE + slack.radians) * arm + DOUBLE * flat(placed.by).length();
        agent.slack.height += slack.height + DOUBLE * placed.by.y.abs();
        agent.slack.radians += slack.radians;
    }
}

/// Takes a follower's step of some `seconds` into its link. Its driver began the step with this heading.
fn update_link(agent: &mut Agent, asked: Motion, seconds: f64, drivers_heading: f64) {
    let Some(link) = &mut agent.link else { return };
    if let Some(walked) = &mut link.walked {
        let by = if agent.flying { asked.by } else { flat(asked.by) };
        *walked = walked.plus(Motion { by: turned(by, -drivers_heading), yaw: asked.yaw });
        agent.slack.metres += SINGLE * by.length();
    }
    link.fade = link.fade.map(|[length, left]| [length, left - seconds]).filter(|&[_, left]| left > INSTANT);
}

/// Tells each owner's warp where its anchor ends the step, if that is known before the owner steps.
pub(super) fn find_anchors(agents: &mut [Agent], end_of: impl Fn(usize) -> Motion) {
    let anchor_of = |agent: &Agent| Some(agent.warp.as_ref().filter(|_| agent.link.is_none())?.anchor.as_ref()?.row);
    for row in 0..agents.len() {
        let Some(anchor_row) = anchor_of(&agents[row]) else { continue };
        let is_late = anchor_of(&agents[owner_of(agents, anchor_row).0]).is_some();
        if let Some(anchor) = agents[row].warp.as_mut().and_then(|warp| warp.anchor.as_mut()).filter(|_| !is_late) {
            anchor.path[1] = end_of(anchor_row);
        }
    }
}

/// Takes up an agent's step where the engine began its last part.
fn resume(agent: &mut Agent, before: &Agent, progress: &Progress) {
    let has_events = agent.events.is_some();
    let (rate, montage_rate) = (agent.rate, agent.montage.map(|montage| montage.rate));
    agent.copy_state(&progress.agent);
    if progress.done == 0 {
        // A decision moves no one.
        (agent.position, agent.heading) = (before.position, before.heading);
    }
    if let Some(warp) = agent.warp.as_mut().filter(|warp| warp.anchor.is_some()) {
        warp.anchor = before.warp.and_then(|warp| warp.anchor);
    }
    if before.is_locked() {
        agent.rate = rate;
        agent.montage.iter_mut().zip(montage_rate).for_each(|(montage, rate)| montage.rate = rate);
    }
    if before.link.is_some() {
        agent.link = before.link;
    }
    agent.coarse = before.coarse;
    agent.events = has_events.then(|| progress.events.clone());
}

impl Reference {
    /// Steps a `family`, which is given as copies of the agents `before`. Poses are left out unless it `has_poses`.
    pub(super) fn step_family(
        &self,
        family: &mut [Agent],
        before: &[&Agent],
        (dt, parts, has_poses): (f64, &Parts, bool),
        rounding: &mut Rounding,
    ) {
        let drives = |&index: &usize| before[index].link.as_ref().is_some_and(|link| link.drives_owner);
        let driving = (1..family.len()).filter(drives).min_by_key(|&index| before[index].number);
        let phases = if family.len() > 1 { self.take_phases(family, rounding) } else { Vec::new() };
        let (mut alone, mut several) = ([Stepped::default()], Vec::new());
        let stepped = if family.len() == 1 {
            &mut alone[..]
        } else {
            several.resize(family.len(), Stepped::default());
            &mut several[..]
        };
        for index in 0..family.len() {
            let own_montage_rate = family[index].montage.map(|montage| montage.rate);
            let followed = driver_of(family, index).zip(phases.get(index).copied().flatten());
            let locked = followed.map(|((_, driver), followed)| {
                self.locked_rate(family, [index, driver], followed, &stepped[driver], dt, rounding)
            });
            let agent = &mut family[index];
            let progress = parts.of(agent);
            progress.inspect(|progress| resume(agent, before[index], progress));

            let seconds = agent.own_seconds(dt);
            let mut walk = Walk::new(self, agent, rounding);
            (walk.rate, walk.rate_error) = locked.unwrap_or((walk.rate, 0.0));
            walk.held = index == 0 && driving.is_some();
            walk.asked = progress.map(|progress| progress.asked).unwrap_or_default();
            walk.step(seconds, progress.map_or(0, |progress| progress.done));
            stepped[index] = Stepped { rate: walk.rate, rate_error: walk.rate_error, asked: walk.asked };

            if !agent.moves_itself() {
                (agent.position, agent.heading) = (before[index].position, before[index].heading);
            }
            if let Some((montage, own)) = agent.montage.as_mut().zip(own_montage_rate) {
                montage.rate = own;
            }
            if let Some((_, driver)) = driver_of(family, index) {
                let asked = &stepped[index].asked;
                family[index].slack.add_movement(&asked.slack);
                if rounding.is_in_doubt() {
                    family[index].slack.metres += asked.summing;
                    family[index].slack.height += asked.summing;
                }
                update_link(&mut family[index], asked.motion, seconds, before[driver].heading);
            }
        }
        if let Some(index) = driving {
            let pushed = self.drive_owner(family, index, &stepped[index].asked, rounding);
            stepped[0].asked.motion = stepped[0].asked.motion.plus(pushed);
            stepped[0].asked.slack.height += family[index].slack.height;
        }
        place(family);

        for ((agent, old), Stepped { asked, .. }) in family.iter_mut().zip(before).zip(&*stepped) {
            let carried = || Motion { by: agent.position - old.position, yaw: wrapped(agent.heading - old.heading) };
            agent.delta = Some(if agent.link.is_some() { carried() } else { asked.motion });
            agent.delta_slack = asked.slack;
            if rounding.is_in_doubt() {
                agent.delta_slack.metres += asked.summing;
                agent.delta_slack.height += asked.summing;
            } else {
                agent.delta_slack.hops = 0.0;
            }
            agent.pose = has_poses.then(|| Walk::new(self, agent, rounding).pose());
        }
    }

    /// The rate at which a follower keeps the phase of a driver that has `stepped`, and how far that may be out.
    fn locked_rate(
        &self,
        family: &mut [Agent],
        [index, driver]: [usize; 2],
        Followed { phase, is_of_montage }: Followed,
        stepped: &Stepped,
        dt: f64,
        rounding: &mut Rounding,
    ) -> (f64, f64) {
        let (cycles, error) = if is_of_montage {
            (self.montage_phase(&family[driver]).unwrap_or(1.0) - phase, DOUBLE)
        } else {
            self.cycles_played(&mut family[driver], phase, stepped, dt, rounding)
        };
        let (tempo, tempo_error) = Walk::new(self, &mut family[index], rounding).tempo();
        // Which way it plays matters, however slowly.
        let cycles = if cycles.abs() <= error { rounding.either_end(cycles, error) } else { cycles };
        let seconds = family[index].own_seconds(dt);
        // It ends for certain in the step in which its driver's does.
        let haste = if family[driver].montage.is_none() { 1.0 + 1e-12 } else { 1.0 };
        if let Some((montage, clip)) = self.timed_montage(&mut family[index]).filter(|_| is_of_montage) {
            montage.rate = playable(cycles.max(0.0) * haste / seconds) * clip.end * clip.cycle;
        }
        let rate = playable(cycles / (tempo * seconds));
        let rate_error = ((error + cycles.abs() * tempo_error) / (tempo * seconds)).abs().min(MOST_RATE);
        (rate, if rounding.is_in_doubt() && tempo * seconds != 0.0 { rate_error } else { 0.0 })
    }

    /// Puts each follower that keeps a driver's phase there, with no travel, and gives that phase.
    fn take_phases(&self, family: &mut [Agent], rounding: &mut Rounding) -> Vec<Option<Followed>> {
        let mut phases = vec![None; family.len()];
        for (index, followed) in phases.iter_mut().enumerate() {
            let Some((_, driver)) = driver_of(family, index).filter(|(link, _)| link.sync) else { continue };
            let clip = &self.clips[family[index].layers[0].clip];
            let can_follow_gesture = clip.once || family[index].montage.is_some();
            let of_montage =
                self.montage_phase(&family[driver]).filter(|_| family[driver].montage_moves_it() || can_follow_gesture);
            if let Some(((montage, clip), phase)) = self.timed_montage(&mut family[index]).zip(of_montage) {
                montage.phase = phase * clip.end;
            }
            let phase = of_montage.unwrap_or(family[driver].layers[0].phase);
            *followed = Some(Followed { phase, is_of_montage: of_montage.is_some() });
            if clip.cycle > 0.0 {
                family[index].layers[0].phase = clip.settle(phase, clip.once).1;
                Walk::new(self, &mut family[index], rounding).align();
            }
        }
        phases
    }

    /// An agent's montage and its clip, unless that is a still pose.
    fn timed_montage<'a>(&self, agent: &'a mut Agent) -> Option<(&'a mut Montage, &Clip)> {
        let montage = agent.montage.as_mut()?;
        let clip = &self.clips[montage.clip];
        (clip.cycle > 0.0).then_some((montage, clip))
    }

    /// How far an agent is through its montage, from 0 to 1.
    fn montage_phase(&self, agent: &Agent) -> Option<f64> {
        agent.montage.map(|montage| montage.phase / self.clips[montage.clip].end)
    }

    /// The cycles that a driver has played from the phase `before`, and how far that may be out.
    fn cycles_played(
        &self,
        driver: &mut Agent,
        before: f64,
        stepped: &Stepped,
        dt: f64,
        rounding: &mut Rounding,
    ) -> (f64, f64) {
        let (lead, seconds) = (driver.layers[0], driver.own_seconds(dt));
        let clip = &self.clips[lead.clip];
        let error = DOUBLE + clip.phases(driver.slack.seconds) + 2.0 * driver.slack.strides;
        let cycles = lead.phase - before;
        if clip.once && lead.stride.is_none() {
            return (cycles, error);
        }
        // The phases say nothing of whole cycles, but the driver's rate does.
        let (tempo, tempo_error) = Walk::new(self, driver, rounding).tempo();
        let nominal = tempo * stepped.rate * seconds;
        let doubt = 1e-12 + error + nominal.abs() * tempo_error + (tempo * stepped.rate_error * seconds).abs();
        let loops = (nominal - cycles).round();
        let left = nominal - cycles - loops;
        let loops = loops + if rounding.is_positive(left.abs() - 0.5, doubt) { left.signum() } else { 0.0 };
        (cycles + loops, error + if doubt > 0.5 { doubt } else { 0.0 })
    }

    /// Moves the owner so that the follower at `index` makes its own delta, and gives the movement asked of the owner.
    fn drive_owner(&self, family: &mut [Agent], index: usize, delta: &Asked, rounding: &mut Rounding) -> Motion {
        let (Motion { by, yaw }, summing, follower) = (delta.motion, delta.summing, &family[index]);
        let (arm, slack) = (flat(family[0].position - follower.position), follower.slack);
        // Any rise at all keeps a walker off the ground.
        let error = if follower.flying { slack.height + summing } else { 0.0 };
        let by = if by.y.abs() <= error { by.with_y(rounding.either_end(by.y, error)) } else { by };
        let asked = Motion { by: by + turned(arm, yaw) - arm, yaw };
        let owner = &mut family[0];
        owner.slack.metres += slack.metres + slack.radians * arm.length() + summing;
        owner.slack.height += slack.height + summing;
        owner.slack.radians += slack.radians;
        let authored = Motion { by: flat(asked.by), ..asked };
        if !owner.controlled {
            Walk::new(self, owner, rounding).push(asked, authored);
        } else if owner.extraction != Extraction::Off {
            Walk::new(self, owner, rounding).update_offset(authored, Motion::default(), 0.0);
        }
        asked
    }
}
