//! Stepping an owner with all that is attached to it. An agent alone is a family of one.

use std::collections::{BTreeMap, HashMap};

use super::Reference;
use super::motion::{Motion, flat, turned, wrapped};
use super::rounding::{DOUBLE, Jitter, SINGLE};
use super::state::{Agent, Link};
use super::step::Walk;

/// Each family's agents, drivers first, in the order of their owners' numbers.
pub(super) fn families(agents: &[Agent]) -> Vec<Vec<&Agent>> {
    let by_number: HashMap<_, _> = agents.iter().map(|agent| (agent.number, agent)).collect();
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for agent in agents {
        let chain = std::iter::successors(Some(agent), |agent| by_number.get(&agent.link?.driver).copied());
        let (depth, owner) = chain.take(agents.len()).enumerate().last().unwrap_or((0, agent));
        families.entry(owner.number).or_default().push((depth, agent));
    }
    let sorted = |mut members: Vec<(usize, &'_ Agent)>| {
        members.sort_by_key(|&(depth, agent)| (depth, agent.number));
        members.into_iter().map(|(_, agent)| agent.number).map(|number| by_number[&number]).collect()
    };
    families.into_values().map(sorted).collect()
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
        let (placed, slack) = (family[driver].transform().then(link.offset), family[driver].slack);
        let (agent, arm) = (&mut family[index], link.offset.by.length());
        (agent.position, agent.heading) = (placed.by, placed.yaw);
        agent.slack.metres += slack.metres + (SINGLE + slack.radians) * arm + DOUBLE * flat(placed.by).length();
        agent.slack.height += slack.height + DOUBLE * placed.by.y.abs();
        agent.slack.radians += slack.radians;
    }
}

impl Reference {
    pub(super) fn step_family(&self, before: &[&Agent], dt: f64, jitter: &mut Jitter) -> Vec<Agent> {
        let fresh = |agent: &&Agent| Agent { events: Some(Vec::new()), ..(*agent).clone() };
        let mut family: Vec<_> = before.iter().map(fresh).collect();
        let drives = |&index: &usize| before[index].link.is_some_and(|link| link.drives_owner);
        let driving = (0..family.len()).filter(drives).min_by_key(|&index| before[index].number);

        let phases = self.take_phases(&mut family, jitter);
        let (mut rates, mut deltas) = (Vec::<f64>::new(), Vec::new());
        for index in 0..family.len() {
            rates.push(match driver_of(&family, index).filter(|(link, _)| link.sync) {
                Some((_, driver)) => {
                    let cycles = self.cycles_played(&mut family[driver], phases[driver], rates[driver] * dt, jitter);
                    let rate = jitter.shake(cycles, 1e-15) / (Walk::new(self, &mut family[index], jitter).tempo() * dt);
                    if rate.abs() < 1e12 { rate } else { 0.0 }
                }
                None => family[index].rate,
            });
            let walk = Walk::new(self, &mut family[index], jitter);
            deltas.push(Walk { rate: rates[index], held: index == 0 && driving.is_some(), ..walk }.step(dt));
        }
        if let Some(index) = driving {
            let pushed = self.drive_owner(&mut family, index, deltas[index], jitter);
            deltas[0].0 = deltas[0].0.plus(pushed);
        }
        place(&mut family);

        for ((agent, old), (asked, summing)) in family.iter_mut().zip(before).zip(deltas) {
            let carried = Motion { by: agent.position - old.position, yaw: wrapped(agent.heading - old.heading) };
            let Motion { by, yaw } = if agent.link.is_some() { carried } else { asked };
            agent.delta = Some(Motion { by: jitter.planar(by, summing).with_y(jitter.shake(by.y, summing)), yaw });
            agent.pose = Some(Walk::new(self, agent, jitter).pose());
        }
        family
    }

    /// Puts each follower that keeps a driver's phase there, with no travel. Gives every agent's phase.
    fn take_phases(&self, family: &mut [Agent], jitter: &mut Jitter) -> Vec<f64> {
        for index in 1..family.len() {
            let Some((_, driver)) = driver_of(family, index).filter(|(link, _)| link.sync) else { continue };
            let (phase, clip) = (family[driver].layers[0].phase, &self.clips[family[index].layers[0].clip]);
            if clip.cycle > 0.0 {
                family[index].layers[0].phase = clip.settle(phase, clip.once).1;
                Walk::new(self, &mut family[index], jitter).align();
            }
        }
        family.iter().map(|agent| agent.layers[0].phase).collect()
    }

    /// The cycles that a driver has played, from the phase `before`, in this many seconds at a rate of 1.
    fn cycles_played(&self, driver: &mut Agent, before: f64, seconds: f64, jitter: &mut Jitter) -> f64 {
        let (lead, nominal) = (driver.layers[0], Walk::new(self, driver, jitter).tempo() * seconds);
        let (cycles, loops) = (lead.phase - before, !self.clips[lead.clip].once || lead.stride.is_some());
        cycles + if loops { jitter.shake(nominal - cycles, 1e-12).round() } else { 0.0 }
    }

    /// Moves the owner so that the follower at `index` makes its own delta, and gives the movement asked of the owner.
    fn drive_owner(&self, family: &mut [Agent], index: usize, delta: (Motion, f64), jitter: &mut Jitter) -> Motion {
        let ((Motion { by, yaw }, summing), follower) = (delta, &family[index]);
        let (arm, slack) = (flat(family[0].position - follower.position), follower.slack);
        let by = jitter.planar(by, summing).with_y(jitter.shake(by.y, summing * by.y.abs().min(1.0)));
        let asked = Motion { by: by + turned(arm, yaw) - arm, yaw };
        let owner = &mut family[0];
        owner.slack.metres += slack.metres + slack.radians * arm.length() + summing;
        owner.slack.height += slack.height + summing;
        owner.slack.radians += slack.radians;
        let authored = Motion { by: flat(asked.by), ..asked };
        if !owner.controlled {
            Walk::new(self, owner, jitter).push(asked, authored);
        } else {
            Walk::new(self, owner, jitter).update_offset(authored, Motion::default(), 0.0);
        }
        asked
    }
}
