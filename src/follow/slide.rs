//! Measuring slide at the root: how an agent moved, against what the clips in its pose travelled.

use glam::DVec2;

use super::facing::wrapped;
use crate::bank::{Bank, turn};
use crate::crowd::{Agent, Transform, Weighted};

/// What can be seen of an agent at one moment.
#[derive(Default)]
pub(super) struct Seen {
    pub transform: Transform,
    pub layers: Vec<Weighted>,
}

impl Seen {
    pub(super) fn look(&mut self, agent: Agent<'_>) {
        self.transform = agent.transform();
        self.layers.clear();
        agent.layers().for_each(|layer| self.layers.push(layer));
    }

    pub(super) fn ground(&self) -> DVec2 {
        DVec2::new(self.transform.position[0], self.transform.position[2])
    }
}

/// One agent's step, or a sum of them, in metres and radians.
#[derive(Clone, Copy, Default)]
pub(super) struct Slide {
    pub moved: f64,
    pub slid: f64,
    /// By the body, by steering alone, and the greater of those two.
    pub yawed: f64,
    pub twisted: f64,
    pub turned: f64,
}

impl Slide {
    /// That of a step in which the agent's rate would have played `played` seconds of clip. It uses up `before`'s layers.
    pub(super) fn between(bank: &Bank, before: &mut Seen, after: &Seen, played: f64, scale: f64) -> Self {
        let yaw = wrapped(after.transform.heading - before.transform.heading);
        let moved = turn((after.ground() - before.ground()).to_array(), -before.transform.heading - yaw / 2.0);
        let (mut shown, mut shown_yaw) = (DVec2::ZERO, 0.0);
        for_each_stretch(bank, &mut before.layers, &after.layers, played, |layer, [from, to], weight| {
            let delta = bank.view(layer.clip).delta(from, to).unwrap_or_default();
            shown += DVec2::from(turn([delta.translation[0], delta.translation[2]], -delta.yaw / 2.0)) * weight;
            shown_yaw += delta.yaw * weight;
        });
        let twisted = (yaw - shown_yaw).abs();
        Self {
            moved: DVec2::from(moved).length(),
            slid: DVec2::from(moved).distance(shown * scale),
            yawed: yaw.abs(),
            twisted,
            turned: yaw.abs().max(twisted),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.moved += other.moved;
        self.slid += other.slid;
        self.yawed += other.yawed;
        self.twisted += other.twisted;
        self.turned += other.turned;
    }
}

/// Gives the part of its clip that each layer played, and its mean weight. A layer that came or went is taken to have
/// played at the agent's rate.
fn for_each_stretch(
    bank: &Bank,
    old: &mut Vec<Weighted>,
    new: &[Weighted],
    played: f64,
    mut take: impl FnMut(Weighted, [f64; 2], f64),
) {
    for &layer in new {
        let duration = bank.view(layer.clip).duration().max(1e-9);
        let surplus = |old: &Weighted| match layer.clip_time - old.clip_time - played {
            seconds if seconds.abs() < duration / 2.0 => seconds,
            seconds => libm::remainder(seconds, duration),
        };
        let same = (0..old.len()).filter(|&index| old[index].clip == layer.clip);
        let nearest = same.min_by(|&a, &b| surplus(&old[a]).abs().total_cmp(&surplus(&old[b]).abs()));
        let nearest = nearest.map(|index| old.remove(index));
        let (seconds, weight) = nearest.map_or((played, 0.0), |old| (played + surplus(&old), old.weight));
        take(layer, [layer.clip_time - seconds, layer.clip_time], (weight + layer.weight) / 2.0);
    }
    old.drain(..).for_each(|old| take(old, [old.clip_time, old.clip_time + played], old.weight / 2.0));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crowd::{Crowd, Settings, Spawn};

    #[test]
    fn movement_by_code_is_slide_and_movement_by_a_clip_is_not() {
        for push in [0.0, 0.6] {
            let mut crowd = Crowd::new(Bank::builtin());
            let ids = crowd.spawn([Spawn::new(crowd.bank().find("walk").unwrap())]).unwrap().to_vec();
            crowd.set(&ids, &[Settings::new().velocity([0.0, 0.0, push])]).unwrap();
            let (mut slide, mut before, mut after) = (Slide::default(), Seen::default(), Seen::default());
            for _ in 0..105 {
                before.look(crowd.at(0));
                crowd.step(0.02).unwrap();
                after.look(crowd.at(0));
                slide.add(Slide::between(crowd.bank(), &mut before, &after, 0.02, 1.0));
            }
            assert!((slide.slid / slide.moved - push / (1.4 + push)).abs() < 1e-3, "{}", slide.slid / slide.moved);
        }
    }
}
