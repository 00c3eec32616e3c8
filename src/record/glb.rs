//! The crowd as a GLB: a skinned figure for each agent, all moved by one animation.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::figure_tracks::{FigureTracks, Track};
use super::row::Row;
use super::{Format, Frame, Header, Selection, buffered};
use crate::bank::Bank;
use crate::crowd::Agent;
use crate::error::{Error, Result};
use crate::export::{Animation, Glb, MOST_GROUND_BYTES, Model, Property, Signature, Skinned, WALL_BYTES, about_y};
use crate::skeleton::{Figure, Joint};
use crate::wording::counted;

/// The largest file. It is put together in memory, and its readers hold it there too.
const MOST_BYTES: f64 = (1 << 30) as f64;
/// About how much JSON a node takes, and a channel.
const NODE_BYTES: usize = 200;
const CHANNEL_BYTES: usize = 280;
/// A root's time, translation and rotation.
const ROOT_KEY_BYTES: usize = 32;

/// What an agent of one figure adds to the file.
#[derive(Clone, Copy)]
struct Cost {
    once: f64,
    per_frame: f64,
}

impl Cost {
    fn of(figure: &Figure, bank: &Bank) -> Self {
        // Rotations and positions take turns, as in a clip. Planting and reaching move the limbs and the topmost joints.
        let is_limb =
            |joint: usize| figure.limbs.iter().flatten().any(|limb| limb.joints.bones.contains(&(joint as u32)));
        let is_top = |joint: usize| figure.depths[joint] == 0;
        let mut moves: Vec<bool> = (0..figure.len()).flat_map(|at| [is_top(at) || is_limb(at), is_top(at)]).collect();
        let clips = bank.clips().filter(|clip| clip.figure().is_some_and(|own| std::ptr::eq(own, figure)));
        let mut first_keys: Option<Vec<[f32; 4]>> = None;
        for joints in clips.filter_map(|clip| clip.to_clip().joints) {
            let first_keys = first_keys.get_or_insert_with(|| joints.channels.iter().map(|keys| keys[0]).collect());
            for ((moves, keys), first) in moves.iter_mut().zip(&joints.channels).zip(first_keys) {
                *moves |= keys.len() > 1 || keys[0].iter().zip(first).any(|(own, first)| (own - *first).abs() > 1e-6);
            }
        }
        let key_bytes =
            moves.iter().zip([16, 12].into_iter().cycle()).filter(|&(&moves, _)| moves).map(|(_, bytes)| bytes);
        let channels = figure.len() + moves.iter().skip(1).step_by(2).filter(|&&moves| moves).count() + 5;
        Self {
            once: ((figure.len() + 2) * NODE_BYTES + channels * CHANNEL_BYTES) as f64,
            per_frame: (ROOT_KEY_BYTES + key_bytes.sum::<usize>()) as f64,
        }
    }
}

/// How large the file will be, by the frames so far.
pub(super) struct Budget {
    /// One for each of the bank's figures.
    costs: Vec<Cost>,
    bytes: f64,
}

impl Budget {
    /// Refuses a run that would pass the limit.
    pub(super) fn new(header: &Header, selection: Selection, every: u64) -> Result<Self> {
        let costs: Vec<Cost> = header.bank.figures().iter().map(|figure| Cost::of(figure, &header.bank)).collect();
        let ground = header.world.terrain().map_or(0, |_| MOST_GROUND_BYTES);
        let models: usize = header.models.iter().map(Model::bytes).sum();
        let bytes = (ground + header.world.walls().len() * WALL_BYTES + models) as f64;
        let frames = header.keys_per_agent(every).ceil();
        let per_agent = costs.iter().map(|cost| cost.once + cost.per_frame * frames).fold(0.0, f64::max);
        let expected = bytes + per_agent * selection.kept as f64;
        if expected > MOST_BYTES {
            let [agents, frames] = [counted(selection.kept, "agent"), counted(frames as u64, "frame")];
            let size = expected / MOST_BYTES;
            let fitting = ((MOST_BYTES - bytes) / per_agent) as u64;
            let fewer = if fitting > 0 { format!("--record-agents {fitting} would fit; or ") } else { String::new() };
            return Err(Error::limit(format!(
                "{agents} in {frames} need about {size:.2} GiB, and a GLB's limit is 1 GiB"
            ))
            .with_help(format!("{fewer}{WAYS_OUT}")));
        }
        crate::memory::ensure(expected as usize, format_args!("the keys of a GLB"))?;
        Ok(Self { costs, bytes })
    }

    /// Pays for an agent's frame. This stops a run whose agents change figure more than was foreseen.
    fn spend(&mut self, figure: usize, is_new: bool) -> Result<()> {
        let Cost { once, per_frame } = self.costs[figure];
        self.bytes += per_frame + if is_new { once } else { 0.0 };
        if self.bytes > MOST_BYTES {
            return Err(Error::limit("the GLB has reached its limit of 1 GiB").with_help(WAYS_OUT));
        }
        Ok(())
    }
}

const WAYS_OUT: &str = "keep fewer frames with --record-every, or record a .usda, which has no limit";

pub(super) struct CrowdGlb {
    file: File,
    tracks: FigureTracks,
    budget: Budget,
}

impl CrowdGlb {
    pub(super) fn new(file: File, path: &Path, budget: Budget) -> io::Result<Self> {
        Ok(Self { file, tracks: FigureTracks::new(path)?, budget })
    }
}

impl Format for CrowdGlb {
    fn open_frame(&mut self, frame: Frame, every: u64) -> bool {
        self.tracks.open_frame(frame, every)
    }

    fn row(&mut self, row: &Row, agent: Agent<'_>) -> io::Result<()> {
        let (figure, is_new) = self.tracks.add(row, agent)?;
        self.budget.spend(figure, is_new).map_err(io::Error::other)
    }

    fn end(self: Box<Self>, header: &Header) -> io::Result<()> {
        let tracks = &self.tracks;
        let models = header.models.iter().map(|_| None).collect();
        let mut scene = Scene { header, tracks, glb: Glb::default(), animation: Animation::default(), models };
        let mut children = Vec::new();
        for (name, mesh) in scene.glb.add_meshes(&tracks.scenery(&header.world), None) {
            children.push(scene.glb.add_node(&json!({ "name": name, "mesh": mesh })));
        }
        for (id, own) in &tracks.agents {
            children.push(scene.add_agent(&format!("agent_{id}"), own)?);
        }
        let Scene { mut glb, animation, .. } = scene;
        let root =
            glb.add_node(&json!({ "name": "Crowd", "translation": tracks.origin.to_array(), "children": children }));
        glb.add_animation(&header.title, animation, &json!({ "start_time": tracks.start }));
        let mut out = buffered(self.file);
        glb.write(Signature::Recording, root, &mut out)?;
        out.flush()
    }
}

struct Scene<'a> {
    header: &'a Header,
    tracks: &'a FigureTracks,
    glb: Glb,
    animation: Animation,
    /// For each of the bank's figures, its model once an agent has needed it.
    models: Vec<Option<Skinned>>,
}

impl Scene<'_> {
    /// Gives the agent's node. If it changes figure, that holds a node for each.
    fn add_agent(&mut self, name: &str, tracks: &[Track]) -> io::Result<usize> {
        if let [track] = tracks {
            return self.add_track(name, track);
        }
        let figures = tracks.iter().map(|track| self.add_track(&format!("{name}_figure_{}", track.figure), track));
        let children = figures.collect::<io::Result<Vec<usize>>>()?;
        Ok(self.glb.add_node(&json!({ "name": name, "children": children })))
    }

    fn add_track(&mut self, name: &str, track: &Track) -> io::Result<usize> {
        let Self { header, tracks, glb, animation, models } = self;
        let figure = &header.bank.figures()[track.figure];
        let mut roots = Vec::new();
        let mut joints: Vec<Joint> = Vec::new();
        tracks.read(track, |&root, pose| {
            roots.push(root);
            joints.extend(pose);
            Ok(())
        })?;
        let mut scales: Vec<(f64, [f32; 3])> = Vec::new();
        tracks.read_scales(track, |time, scale| {
            scales.push((time, [scale; 3]));
            Ok(())
        })?;
        // This makes the animation as long as the run, whoever is left at its end.
        scales.push((tracks.duration, scales[scales.len() - 1].1));
        let (scale_times, scales): (Vec<f64>, Vec<[f32; 3]>) = scales.into_iter().unzip();
        let positions: Vec<[f32; 3]> = roots.iter().map(|root| root.position.map(|part| part as f32)).collect();
        let rotations: Vec<[f32; 4]> = roots.iter().map(|root| about_y(root.heading).as_quat().into()).collect();

        let mesh_name = format!("Figure_{}", track.figure);
        let model =
            models[track.figure].get_or_insert_with(|| glb.add_skinned(&header.models[track.figure], Some(&mesh_name)));
        let (first_joint, mut children) = glb.add_joints(figure);
        let skin = glb.add_skin(model, &Vec::from_iter(first_joint..first_joint + figure.len()));
        for (_, mesh) in &model.meshes {
            children.push(glb.add_node(&json!({ "name": format!("{name}_mesh"), "mesh": mesh, "skin": skin })));
        }
        let node = json!({ "name": name, "translation": positions[0], "rotation": rotations[0], "children": children });
        let node = glb.add_node(&node);

        let steps = glb.add_timeline(&scale_times);
        glb.add_channel(animation, (node, Property::Scale), &steps, &scales);
        let timeline = &glb.add_timeline(&Vec::from_iter(roots.iter().map(|root| root.time)));
        glb.add_channel(animation, (node, Property::Translation), timeline, &positions);
        glb.add_channel(animation, (node, Property::Rotation), timeline, &rotations);
        for (joint, rest) in figure.rest().enumerate() {
            let keys = joints[joint..].iter().step_by(figure.len());
            let (positions, rotations): (Vec<_>, Vec<_>) = keys.map(|key| (key.position, key.rotation)).unzip();
            let node = first_joint + joint;
            glb.add_channel_unless_at(rest.position, animation, (node, Property::Translation), timeline, &positions);
            glb.add_channel_unless_at(rest.rotation, animation, (node, Property::Rotation), timeline, &rotations);
        }
        Ok(node)
    }
}
