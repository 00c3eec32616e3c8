//! The figures of a replay, in a bounded size.
//!
//! Every clip that was played is in the page once, as poses at even times, and the page mixes those for any agent. What a
//! mix cannot give, such as a planted foot, is kept frame by frame for the first agents that need it.

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{DVec3, Quat, Vec3};
use serde_json::{Value, json};

use super::encoding::Encoder;
use crate::bank::{Bank, ClipView};
use crate::clip::Playback;
use crate::crowd::{Agent, Crowd, Extraction, Movement, Space, Spawn};
use crate::skeleton::{Figure, Joint, Limb};

/// The points of agents' own poses in one frame, at 6 bytes each: about a hundred simple figures.
const MOST_OWN_POINTS: usize = 2400;
/// The points of all the clips' poses, which take 4 MB of the page.
const MOST_CLIP_POINTS: usize = 500_000;
/// Poses a second. The first is used if there is room, and under the second a clip is left out.
const POSE_RATES: [f64; 2] = [60.0, 7.5];

/// A bank that the crowd has played from. A scenario may change it as it runs.
struct Played {
    first_frame: u64,
    bank: Bank,
    /// For each clip.
    is_used: Vec<bool>,
}

pub(super) struct Figures {
    banks: Vec<Played>,
    /// The skeletons of the page, which causes and clips name by their place.
    outlines: Vec<Figure>,
    /// By slot.
    keeps_own_pose: Vec<bool>,
    own_points: usize,
    joints: Vec<Joint>,
}

impl Figures {
    pub(super) fn new(slots: usize) -> Self {
        let keeps_own_pose = vec![false; slots];
        Self { banks: Vec::new(), outlines: Vec::new(), keeps_own_pose, own_points: 0, joints: Vec::new() }
    }

    /// Notes the clips that an agent plays, and writes its own pose if they do not tell it and there is room.
    pub(super) fn add(&mut self, out: &mut Encoder, frame: u64, slot: usize, agent: Agent<'_>) {
        let bank = agent.bank();
        if self.banks.last().is_none_or(|last| !std::ptr::eq(last.bank.as_bytes(), bank.as_bytes())) {
            self.banks.push(Played {
                first_frame: frame,
                bank: bank.clone(),
                is_used: vec![false; bank.clips().len()],
            });
        }
        let last = self.banks.len() - 1;
        agent.layers().for_each(|layer| self.banks[last].is_used[layer.clip.index() as usize] = true);

        let Some(figure) = agent.figure().filter(|_| !is_posed_by_one_clip(agent)) else { return };
        if !self.keeps_own_pose[slot] {
            let points = point_count(figure);
            if self.own_points + points > MOST_OWN_POINTS {
                return;
            }
            self.own_points += points;
            self.keeps_own_pose[slot] = true;
        }
        // Clips of different figures can be mixed, though not posed.
        if let Ok(figure) = agent.pose_into(Space::Model, &mut self.joints) {
            let (unit, bytes) = pack(&points(figure, &self.joints).collect::<Vec<_>>());
            out.cause("pose").whole("figure", self.outline_of(figure) as u64).number("unit", unit).raw(&bytes);
        }
    }

    fn outline_of(&mut self, figure: &Figure) -> usize {
        let is_same = |known: &Figure| std::iter::zip(&known.bones, &figure.bones).all(|(a, b)| a == b);
        let place = self.outlines.iter().position(|known| known.len() == figure.len() && is_same(known));
        place.unwrap_or_else(|| {
            self.outlines.push(figure.clone());
            self.outlines.len() - 1
        })
    }

    /// The clips that were played from each bank, and the skeletons. `spare` has skeletons that the crowd's clips lack.
    pub(super) fn describe(mut self, spare: Option<&Bank>) -> Value {
        let played = std::mem::take(&mut self.banks);
        let sources = Sources::new(&played, spare);
        let wanted: f64 = played
            .iter()
            .flat_map(Played::clips)
            .filter_map(|clip| sources.with_figure(clip))
            .map(|(_, clip)| clip.duration() * clip.figure().map_or(0, point_count) as f64)
            .sum();
        // The margin is for the poses at each clip's ends.
        let rate = (0.9 * MOST_CLIP_POINTS as f64 / wanted).clamp(POSE_RATES[1], POSE_RATES[0]);
        let mut room = MOST_CLIP_POINTS;
        let mut describe_clip = |clip: ClipView<'_>| {
            let mut described = json!({ "duration": clip.duration(), "playback": clip.playback().to_string() });
            if let Some((bank, twin)) = sources.with_figure(clip) {
                described["poses"] = self.poses(bank, twin, rate, &mut room).unwrap_or(json!("left out"));
            }
            (clip.id().index().to_string(), described)
        };
        let describe_bank = |played: &Played| {
            let clips: serde_json::Map<_, _> = played.clips().map(&mut describe_clip).collect();
            json!({ "frame": played.first_frame, "clips": clips })
        };
        let banks: Vec<_> = played.iter().map(describe_bank).collect();
        json!({ "banks": banks, "outlines": self.outlines.iter().map(outline).collect::<Vec<_>>() })
    }

    /// A clip's poses from its start to its end, in the agent's frame. None if they need more than `room` points.
    fn poses(&mut self, bank: &Bank, clip: ClipView<'_>, rate: f64, room: &mut usize) -> Option<Value> {
        let figure = clip.figure()?;
        let intervals = ((clip.duration() * rate).ceil() as usize).max(1);
        *room = room.checked_sub(intervals.saturating_add(1).saturating_mul(point_count(figure)))?;
        // The very end of a loop would be taken for its start.
        let end = if clip.playback() == Playback::Loop { (clip.duration() - 1e-4).max(0.0) } else { clip.duration() };
        let time = |step: usize| (clip.duration() * step as f64 / intervals as f64).min(end);
        let mut models = Crowd::new(bank.clone());
        models.spawn((0..=intervals).map(|step| Spawn::new(clip.id()).clip_time(time(step)))).ok()?;
        let mut all = Vec::new();
        for model in models.agents() {
            model.pose_into(Space::Model, &mut self.joints).ok()?;
            all.extend(points(figure, &self.joints));
        }
        let (unit, bytes) = pack(&all);
        Some(json!({ "figure": self.outline_of(figure), "unit": unit, "points": BASE64_STANDARD.encode(bytes) }))
    }
}

impl Played {
    fn clips(&self) -> impl Iterator<Item = ClipView<'_>> {
        self.bank.clips().filter(|clip| self.is_used[clip.id().index() as usize])
    }
}

/// The banks in which to look for a clip's skeleton.
struct Sources(Vec<Bank>);

impl Sources {
    fn new(played: &[Played], spare: Option<&Bank>) -> Self {
        let mut banks: Vec<Bank> = played.iter().map(|played| &played.bank).chain(spare).cloned().collect();
        let builtin = Bank::builtin();
        let is_builtin = |clip: ClipView<'_>| clip.figure().is_none() && builtin.clips().any(|it| is_twin(clip, it));
        if played.iter().flat_map(Played::clips).any(is_builtin) {
            banks.push(Bank::builtin_with_figure());
        }
        Self(banks)
    }

    /// The same clip with its skeleton. One that has replaced another in a bank goes by that other's name.
    fn with_figure(&self, clip: ClipView<'_>) -> Option<(&Bank, ClipView<'_>)> {
        let named = self.0.iter().filter_map(|bank| {
            let in_place = bank.clip(clip.id()).ok().filter(|it| it.name() == clip.name());
            Some((bank, in_place.or_else(|| bank.clips().find(|it| it.name() == clip.name()))?))
        });
        let all = self.0.iter().filter(|bank| !bank.figures().is_empty());
        let all = all.flat_map(|bank| bank.clips().map(move |it| (bank, it)));
        named.chain(all).find(|&(_, it)| it.figure().is_some() && is_twin(clip, it))
    }
}

/// Whether two clips were made from the same animation in the same way.
fn is_twin(a: ClipView<'_>, b: ClipView<'_>) -> bool {
    let moves_alike = |share: f64| {
        let [Ok(a), Ok(b)] = [a, b].map(|clip| clip.delta(0.0, share * clip.duration())) else { return false };
        // Copying a clip into another bank rounds its travel.
        let gap = DVec3::from(a.translation).distance(b.translation.into());
        gap <= 1e-5 * (1.0 + DVec3::from(a.translation).length()) && libm::cos(a.yaw - b.yaw) > 1.0 - 1e-9
    };
    let is_as_long = a.duration() == b.duration() && a.span() == b.span();
    is_as_long && a.source() == b.source() && a.markers() == b.markers() && [0.37, 1.0].into_iter().all(moves_alike)
}

/// Whether an agent's figure is just what its clip gives, at its scale. `page/poses.js` asks the same of its causes.
fn is_posed_by_one_clip(agent: Agent<'_>) -> bool {
    let (tables, index) = agent.features();
    let is_mixed = agent.layers().count() > 1 || tables.inertia.has(index);
    let is_bent = agent.plants_feet() || tables.reach.has(index);
    let flies = matches!(agent.movement(), Movement::Flying | Movement::Free);
    !(is_mixed || is_bent || flies || agent.extraction() == Extraction::Off)
}

/// The joints whose bones have no child to end on, but whose ends are known.
fn tipped(figure: &Figure) -> impl Iterator<Item = usize> {
    (0..figure.len()).filter(|&joint| figure.bones[joint].tip != [0.0; 3])
}

fn point_count(figure: &Figure) -> usize {
    figure.len() + tipped(figure).count()
}

/// What is drawn of a pose: every joint, and then every tip.
fn points(figure: &Figure, joints: &[Joint]) -> impl Iterator<Item = Vec3> {
    let tip = |joint: usize| {
        let Joint { position, scale, rotation } = joints[joint];
        Vec3::from(position) + Quat::from_array(rotation) * Vec3::from(figure.bones[joint].tip) * scale
    };
    joints.iter().map(|joint| Vec3::from(joint.position)).chain(tipped(figure).map(tip))
}

/// For each point, the one that it hangs from and the side of the body that it is on; and the joints' names.
fn outline(figure: &Figure) -> Value {
    // A root bone and a rig's IK controls lie outside the body, which begins where the limbs' lines meet.
    let tops = Vec::from_iter(Limb::ALL.into_iter().filter_map(|limb| Some(figure.limb(limb)?[0])));
    let is_within = |joint: usize, top: usize| figure.lineage(joint).any(|above| above == top);
    let holds_all = |&joint: &usize| tops.iter().all(|&top| is_within(top, joint));
    let body = figure.limb(Limb::LeftFoot).and_then(|[hip, ..]| figure.lineage(hip).find(holds_all));
    let is_in_body = |parent: &usize| body.is_none_or(|body| is_within(*parent, body));
    let parents = figure.parents().chain(tipped(figure).map(Some));
    let parents = Vec::from_iter(parents.map(|parent| parent.filter(is_in_body)));
    let side = |joint: usize| {
        let holds = |limb: &Limb| figure.limb(*limb).is_some_and(|[top, ..]| figure.lineage(joint).any(|it| it == top));
        Limb::ALL.into_iter().find(holds).map(|limb| match limb {
            Limb::LeftFoot | Limb::LeftHand => "left",
            Limb::RightFoot | Limb::RightHand => "right",
        })
    };
    let sides: Vec<_> = (0..figure.len()).chain(tipped(figure)).map(side).collect();
    json!({ "parents": parents, "sides": sides, "names": figure.names() })
}

/// Points as 16-bit multiples of a unit, which is in metres.
fn pack(points: &[Vec3]) -> (f32, Vec<u8>) {
    let unit = points.iter().map(|point| point.abs().max_element()).fold(1e-3, f32::max) / f32::from(i16::MAX);
    let parts = points.iter().flat_map(Vec3::to_array);
    (unit, parts.flat_map(|part| ((part / unit).round() as i16).to_le_bytes()).collect())
}
