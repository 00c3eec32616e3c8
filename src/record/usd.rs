//! The crowd as UsdSkel text. Each figure is written once, as a class that its agents inherit.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use super::figure_tracks::{FigureTracks, Root, Track};
use super::row::Row;
use super::{Format, Frame, Header, Selection, buffered};
use crate::crowd::Agent;
use crate::export::usd::{Array, Quoted, Tuple, Usda, joint_paths, quaternion};
use crate::skeleton::Joint;

/// About how much text one joint takes in one frame.
const JOINT_BYTES: f64 = 70.0;
/// A file of more bytes than this is seldom what was meant.
const SURPRISING_BYTES: f64 = 1e10;
/// USD interpolates a scale, so it changes over this share of a frame.
const STEP_FRAMES: f64 = 1e-3;
/// The frame rate of a run in which no time passes.
const USUAL_RATE: f64 = 60.0;

type Writer = Usda<BufWriter<File>>;

pub(super) fn size_warning(path: &Path, header: &Header, selection: Selection, every: u64) -> Option<String> {
    let joints = header.bank.figures().iter().map(|figure| figure.len()).max()?;
    let bytes = selection.kept as f64 * header.keys_per_agent(every) * joints as f64 * JOINT_BYTES;
    (bytes > SURPRISING_BYTES).then(|| {
        format!(
            "{} will take about {:.0} GB; --record-agents and --record-every keep less",
            path.display(),
            bytes / 1e9
        )
    })
}

pub(super) struct CrowdUsd {
    file: File,
    tracks: FigureTracks,
    every: u64,
}

impl CrowdUsd {
    pub(super) fn new(file: File, path: &Path, every: u64) -> io::Result<Self> {
        Ok(Self { file, tracks: FigureTracks::new(path)?, every })
    }
}

impl Format for CrowdUsd {
    fn open_frame(&mut self, frame: Frame, every: u64) -> bool {
        self.tracks.open_frame(frame, every)
    }

    fn row(&mut self, row: &Row, agent: Agent<'_>) -> io::Result<()> {
        self.tracks.add(row, agent).map(drop)
    }

    fn end(self: Box<Self>, header: &Header) -> io::Result<()> {
        let frame_time = header.dt.iter().sum::<f64>() / header.dt.len() as f64;
        let interval = self.every as f64 * frame_time / header.parts_per_frame as f64;
        let rate = Some(1.0 / interval).filter(|rate| rate.is_finite()).unwrap_or(USUAL_RATE);
        let is_whole = (rate - rate.round()).abs() < 1e-12 * rate;
        let stage = Stage { header, tracks: &self.tracks, rate: if is_whole { rate.round() } else { rate } };
        let mut usd = Usda::new(buffered(self.file), &stage.metadata())?;
        stage.write(&mut usd)?;
        usd.finish()
    }
}

struct Stage<'a> {
    header: &'a Header,
    tracks: &'a FigureTracks,
    /// Time codes in a second: one for each recorded frame.
    rate: f64,
}

impl Stage<'_> {
    fn time_code(&self, seconds: f64) -> f64 {
        (seconds * self.rate * 1e6).round() / 1e6
    }

    fn metadata(&self) -> Vec<String> {
        vec![
            format!("doc = {}", Quoted(&self.header.title)),
            format!("customLayerData = {{ double start_time = {} }}", self.tracks.start),
            r#"defaultPrim = "Crowd""#.to_owned(),
            format!("timeCodesPerSecond = {}", self.rate),
            format!("framesPerSecond = {}", self.rate),
            "startTimeCode = 0".to_owned(),
            format!("endTimeCode = {}", self.time_code(self.tracks.duration)),
        ]
    }

    fn write(&self, usd: &mut Writer) -> io::Result<()> {
        let scenery = self.tracks.scenery(&self.header.world);
        let figures: BTreeSet<usize> = self.tracks.agents.values().flatten().map(|track| track.figure).collect();
        usd.block(r#"def Xform "Crowd" (kind = "group")"#, |usd| {
            usd.line(format_args!("double3 xformOp:translate = {}", Tuple(self.tracks.origin.to_array())))?;
            usd.line(r#"uniform token[] xformOpOrder = ["xformOp:translate"]"#)?;
            usd.block(r#"def Scope "Materials""#, |usd| usd.materials(&scenery, "/Crowd/Materials"))?;
            usd.meshes(&scenery, "/Crowd/Materials", None)?;
            figures.iter().try_for_each(|&figure| self.write_figure(usd, figure))?;
            self.tracks.agents.iter().try_for_each(|(id, tracks)| self.write_agent(usd, &format!("agent_{id}"), tracks))
        })
    }

    /// The class lies in the default prim, so that a stage which references the file gets it too.
    fn write_figure(&self, usd: &mut Writer, figure: usize) -> io::Result<()> {
        let model = &self.header.models[figure];
        let materials = format!("/Crowd/Materials_{figure}");
        usd.block(format_args!("def Scope \"Materials_{figure}\""), |usd| usd.materials(model, &materials))?;
        usd.block(format_args!("class \"Figure_{figure}\""), |usd| {
            usd.skeleton(&self.header.bank.figures()[figure], model)?;
            usd.meshes(model, &materials, Some(&format!("/Crowd/Figure_{figure}/Skeleton")))
        })
    }

    /// An agent that changes figure holds a root for each.
    fn write_agent(&self, usd: &mut Writer, name: &str, tracks: &[Track]) -> io::Result<()> {
        if let [track] = tracks {
            return self.write_track(usd, "/Crowd", name, track);
        }
        usd.block(format_args!("def Xform \"{name}\""), |usd| {
            let parent = format!("/Crowd/{name}");
            tracks
                .iter()
                .try_for_each(|track| self.write_track(usd, &parent, &format!("figure_{}", track.figure), track))
        })
    }

    fn write_track(&self, usd: &mut Writer, parent: &str, name: &str, track: &Track) -> io::Result<()> {
        let figure = &self.header.bank.figures()[track.figure];
        usd.block(
            format_args!("def SkelRoot \"{name}\" (prepend inherits = </Crowd/Figure_{}>)", track.figure),
            |usd| {
                self.write_samples(usd, "double3 xformOp:translate", track, |root, _| Tuple(root.position))?;
                self.write_samples(usd, "double xformOp:rotateY", track, |root, _| {
                    (root.heading.to_degrees() * 1e6).round() / 1e6
                })?;
                self.write_presence(usd, track)?;
                usd.line(
                    r#"uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateY", "xformOp:scale"]"#,
                )?;
                usd.block(r#"over "Skeleton""#, |usd| {
                    usd.line(format_args!("rel skel:animationSource = <{parent}/{name}/Skeleton/Animation>"))?;
                    usd.block(r#"def SkelAnimation "Animation""#, |usd| {
                        let paths = joint_paths(figure);
                        usd.line(format_args!(
                            "uniform token[] joints = {}",
                            Array(paths.iter().map(|path| Quoted(path)))
                        ))?;
                        usd.line(format_args!("half3[] scales = {}", Array(paths.iter().map(|_| Tuple([1.0; 3])))))?;
                        self.write_samples(usd, "float3[] translations", track, |_, pose| {
                            Array(pose.iter().map(|joint| Tuple(joint.position))).to_string()
                        })?;
                        self.write_samples(usd, "quatf[] rotations", track, |_, pose| {
                            Array(pose.iter().map(|joint| quaternion(joint.rotation))).to_string()
                        })
                    })
                })
            },
        )
    }

    fn write_samples<T: Display>(
        &self,
        usd: &mut Writer,
        attribute: &str,
        track: &Track,
        value: impl Fn(&Root, &[Joint]) -> T,
    ) -> io::Result<()> {
        usd.block(format_args!("{attribute}.timeSamples ="), |usd| {
            self.tracks.read(track, |root, pose| {
                usd.line(format_args!("{}: {},", self.time_code(root.time), value(root, pose)))
            })
        })
    }

    /// An absent agent is invisible. It has no size either, for importers that do not animate visibility.
    fn write_presence(&self, usd: &mut Writer, track: &Track) -> io::Result<()> {
        usd.block("token visibility.timeSamples =", |usd| {
            self.tracks.read_scales(track, |time, scale| {
                let visibility = if scale > 0.0 { "inherited" } else { "invisible" };
                usd.line(format_args!("{}: \"{visibility}\",", self.time_code(time)))
            })
        })?;
        usd.block("float3 xformOp:scale.timeSamples =", |usd| {
            let mut before = None;
            self.tracks.read_scales(track, |time, scale| {
                if let Some(before) = before.replace(scale) {
                    let step = STEP_FRAMES / self.rate;
                    usd.line(format_args!("{}: {},", self.time_code(time - step), Tuple([before; 3])))?;
                }
                usd.line(format_args!("{}: {},", self.time_code(time), Tuple([scale; 3])))
            })
        })
    }
}
