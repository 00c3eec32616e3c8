//! Awkward commands for figures that plant their feet and reach, and the checks on their joints.

use std::f64::consts::PI;
use std::panic::{AssertUnwindSafe, catch_unwind};

use glam::{DVec3, Vec3};

use super::{Finding, Violation, random_world};
use crate::lab::random::Random;
use crate::lab::reference::joints::KeyPoses;
use crate::{
    Agent, Backend, Bank, Blend, ClipId, Crowd, Ground, Joint, Limb, Montage, Movement, Offset, Options, Play, Reach,
    Result, Settings, Snapshot, Space, Spawn, Teleport, Warp,
};

const FRAMES: u64 = 40;
/// In metres, for a figure of scale 1.
const TOLERANCE: f32 = 1e-3;

/// Crowds that get the same commands.
struct Crowds {
    first: Crowd,
    /// It is run on another back end, and is restored from the first's snapshots now and then.
    twin: Crowd,
    /// It neither plants nor reaches.
    bare: Crowd,
    keys: KeyPoses,
}

/// Runs some figures for a moment, as the `seed` has it, and gives the first thing that was wrong.
///
/// # Errors
/// If the options are refused.
pub fn figures(seed: u64, options: Options) -> Result<Option<Violation>> {
    let random = &mut Random::new(seed ^ 1 << 60);
    let mut crowds = Crowds::new(seed, options, random)?;
    Ok((1..=FRAMES).find_map(|frame| {
        let checked = catch_unwind(AssertUnwindSafe(|| crowds.frame(random)));
        let panicked = |_| Err(Finding::of_crowd("invariants", "panicked", false, true));
        let finding = checked.unwrap_or_else(panicked).err()?;
        Some(Violation { seed, frame, finding: finding.after("a step of figures") })
    }))
}

impl Crowds {
    fn new(seed: u64, options: Options, random: &mut Random) -> Result<Self> {
        let bank = Bank::builtin_with_figure();
        let middle = random.pick(&[0.0, 9000.0]);
        let world = random_world(seed, [middle; 2])?;
        let agents = Vec::from_iter((0..random.pick(&[1, 7, 9, 17])).map(|_| {
            let place = [middle + random.around(4.0), 0.0, middle + random.around(4.0)];
            Spawn::new(any_clip(&bank, random)).position(place).heading(random.around(PI))
        }));
        let crowd = |options: Options| {
            let mut crowd = Crowd::with_options(bank.clone(), options)?;
            crowd.set_world(world.clone());
            crowd.spawn(agents.clone()).map(drop).map(|()| crowd)
        };
        let other = Options::new().threads(1).backend(random.pick(&Vec::from_iter(Backend::available())));
        let alone = options.threads(1);
        Ok(Self { first: crowd(alone)?, twin: crowd(other)?, bare: crowd(alone)?, keys: KeyPoses::of(&bank) })
    }

    fn frame(&mut self, random: &mut Random) -> Result<(), Finding> {
        let refused = |error| Finding::refused("a command or a step", &error);
        for _ in 0..random.below(self.first.len() + 1) {
            let seed = random.bits();
            let accepted = command(&mut self.first, seed, true).is_ok();
            for (crowd, has_contact) in [(&mut self.twin, true), (&mut self.bare, false)] {
                if command(crowd, seed, has_contact).is_ok() != accepted {
                    return Err(Finding::of_crowd("figure's twin", "accepted", accepted, !accepted));
                }
            }
        }
        if random.chance(0.1) {
            let saved = self.first.snapshot().and_then(|saved| Snapshot::from_bytes(&saved.to_bytes()));
            saved.and_then(|saved| self.twin.restore(&saved)).map_err(refused)?;
        }
        let dt = random.pick(&[0.0, 1e-9, 1.0 / 60.0, 1.0 / 60.0, 1.0 / 30.0, 0.1, 3.0]);
        for crowd in [&mut self.first, &mut self.twin, &mut self.bare] {
            crowd.step(dt).map_err(refused)?;
        }
        self.first.check().map_err(|error| Finding::unsound(&error))?;
        if self.first.hash() != self.twin.hash() {
            return Err(Finding::of_crowd("figure's twin", "hash", self.first.hash(), self.twin.hash()));
        }

        let [joints, twins] = [&self.first, &self.twin].map(|crowd| pose(crowd, Space::Model));
        let [joints, authored, local] = [joints?, pose(&self.bare, Space::Model)?, pose(&self.bare, Space::Local)?];
        if bytemuck::cast_slice::<_, u32>(&joints) != bytemuck::cast_slice::<_, u32>(&twins?) {
            return Err(Finding::of_crowd("figure's twin", "joints", "the same bits", "others"));
        }
        let count = joints.len() / self.first.len();
        for (row, (agent, bare)) in self.first.agents().zip(self.bare.agents()).enumerate() {
            let own = row * count..(row + 1) * count;
            let checked = self.keys.check(self.bare.bank(), bare, &local[own.clone()]);
            checked.map_err(|mismatch| Finding::new("reference", mismatch))?;
            check_contact(agent, bare, &joints[own.clone()], &authored[own])?;
        }
        Ok(())
    }
}

fn any_clip(bank: &Bank, random: &mut Random) -> ClipId {
    random.pick(&Vec::from_iter(bank.clips().map(|clip| clip.id())))
}

/// Gives some agent the command that `seed` picks. Without `has_contact`, planting and reaching are left out.
fn command(crowd: &mut Crowd, seed: u64, has_contact: bool) -> Result<()> {
    let random = &mut Random::new(seed);
    let ids = &[crowd.ids()[random.below(crowd.len())]];
    let [clip, other] = [(); 2].map(|()| any_clip(crowd.bank(), random));
    let fade = random.pick(&[0.0, 1e-6, 0.1, 0.5]);
    let size = random.pick(&[0.0, 0.5, 2.0, 500.0]);
    let near = crowd.agent(ids[0])?.position().map(|metres| metres + random.around(size));
    let limb = random.pick(&Limb::ALL);
    let settings = Settings::new();
    match random.below(18) {
        0 => crowd.play(ids, &[Play::new(clip).fade(fade)]),
        1 => crowd.play(ids, &[Play::new(clip).inertialize(fade)]),
        2 => crowd.blend(ids, &[Blend::new(&[(clip, 1.0), (other, 2.0)])?.sync(random.chance(0.5)).fade(fade)]),
        3 => crowd.montage(ids, &[Montage::new(clip).fade_in(fade).fade_out(fade)]),
        4 => crowd.warp(ids, &[Warp::new().position(near).max_stretch(0.2)]),
        5 => crowd.set(ids, &[settings.scale(random.pick(&[0.0, 1e-4, 0.5, 1.0, 3.0]))]),
        6 => crowd.set(ids, &[settings.rate(random.around(3.0)).turn_rate(random.around(9.0))]),
        7 => crowd.set(ids, &[settings.velocity([random.around(2.0), 0.0, random.around(2.0)])]),
        8 => crowd.set(ids, &[settings.movement(random.pick(&[Movement::Walking, Movement::Flying]))]),
        9 => crowd.teleport(ids, &[Teleport::new().position(near)]),
        10 => crowd.set_ground(ids, &[Ground::plane(near, [random.around(1.5), random.around(1.5)])]),
        11 => crowd.offset(ids, &[Offset::new().height_half_life(fade)]),
        _ if !has_contact => Ok(()),
        12 => crowd.reach(ids, &[Reach::release(limb).fade(fade)]),
        13 | 14 => crowd.reach(ids, &[Reach::to(limb, near).fade(fade)]),
        _ => crowd.set(ids, &[settings.plant_feet(random.chance(0.9))]),
    }
}

fn pose(crowd: &Crowd, space: Space) -> Result<Vec<Joint>, Finding> {
    let count = crowd.agents().map(|agent| agent.figure().map_or(0, |figure| figure.len())).sum();
    let mut joints = vec![Joint::default(); count];
    crowd.read_joints(crowd.ids(), space, &mut joints).map_err(|error| Finding::refused("read_joints", &error))?;
    Ok(joints)
}

/// Contact leaves the root's path and each bone's length alone, and a reach reports the miss that its joint shows.
fn check_contact(agent: Agent<'_>, bare: Agent<'_>, joints: &[Joint], authored: &[Joint]) -> Result<(), Finding> {
    let wrong = |field: &str, expected: String, actual: String| {
        Err(Finding { agent: Some(agent.number()), ..Finding::of_crowd("contact", field, expected, actual) })
    };
    if agent.visible() != bare.visible() {
        return wrong("root", format!("{:?}", bare.visible()), format!("{:?}", agent.visible()));
    }
    let Some(figure) = agent.figure() else { return Ok(()) };
    let tolerance = TOLERANCE * (agent.scale() as f32).max(1.0);
    for (joint, parent) in figure.parents().enumerate().filter_map(|(joint, parent)| Some((joint, parent?))) {
        let length = |joints: &[Joint]| Vec3::from(joints[joint].position).distance(joints[parent].position.into());
        let is_kept = (length(joints) - length(authored)).abs() <= tolerance;
        if !is_kept {
            return wrong(&figure.names()[joint], format!("{} m long", length(authored)), length(joints).to_string());
        }
    }
    for limb in Limb::ALL {
        let (Some(target), Some(chain)) = (agent.reach_target(limb), figure.chain(limb)) else { continue };
        let visible = agent.visible();
        let end = Vec3::from(joints[chain.joints.bones[2] as usize].position).as_dvec3();
        let [x, z] = crate::bank::turn([end.x, end.z], visible.heading);
        let shown = DVec3::new(target.x, target.y, target.z) - DVec3::from(visible.position) - DVec3::new(x, end.y, z);
        let reported = agent.reach_miss(limb).map_or(DVec3::NAN, DVec3::from);
        if !reported.abs_diff_eq(shown, tolerance.into()) {
            return wrong(&format!("the miss of {limb}"), shown.to_string(), reported.to_string());
        }
    }
    Ok(())
}
