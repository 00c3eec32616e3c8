//! FBX, binary and ASCII, through ufbx, which knows pivots, pre-rotations, layers and curves.

use std::borrow::Cow;

use glam::{DMat3, DQuat, DVec3};
use ufbx::{AnimCurve, AnimStack, CoordinateAxis, ElementType, ErrorType, Interpolation, Node};

use super::extract;
use super::pose::{Rig, STEP_SECONDS, Take, Transform, unit_quaternion};
use super::scene::{Animation, Scene};
use super::skeleton::{Joint, Kind, MAX_DEPTH, MAX_JOINTS, Skeleton, too_deep, too_many_joints};
use crate::clip::{ClipSettings, RootTrack, Up};
use crate::error::{Error, ErrorKind, Result};

/// ufbx may hold this much for any file, and this much more for each of its bytes, since arrays are compressed.
const BASE_MEMORY: usize = 256 << 20;
const MEMORY_PER_BYTE: usize = 100;

pub(super) struct Fbx {
    scene: ufbx::SceneRoot,
    /// ufbx's nodes, less its own root at index 0.
    skeleton: Skeleton,
}

impl Fbx {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let memory_limit = bytes.len().saturating_mul(MEMORY_PER_BYTE).saturating_add(BASE_MEMORY);
        let options = ufbx::LoadOpts {
            temp_allocator: ufbx::AllocatorOpts { memory_limit, ..Default::default() },
            result_allocator: ufbx::AllocatorOpts { memory_limit, ..Default::default() },
            file_format: ufbx::FileFormat::Fbx,
            ignore_geometry: true,
            ignore_embedded: true,
            node_depth_limit: MAX_DEPTH as u32 + 1,
            // After this, every node inherits its parent's transform in the ordinary way.
            inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
            ..Default::default()
        };
        let scene = ufbx::load_memory(bytes, options).map_err(|error| unreadable(&error))?;
        if scene.nodes.len() > MAX_JOINTS + 1 {
            return Err(too_many_joints());
        }
        let joint = |node: &Node| Joint {
            name: node.element.name.to_string(),
            parent: node.parent.as_ref().and_then(|parent| joint_of(&parent.element)),
            kind: kind(node),
            rest: transform(&node.local_transform),
        };
        let skeleton = Skeleton::new((&scene.nodes).into_iter().skip(1).map(joint).collect())?;
        Ok(Self { scene, skeleton })
    }

    fn node(&self, joint: usize) -> &Node {
        &self.scene.nodes[joint + 1]
    }

    /// Honours the file's unit and all three of its axes, unless the settings replace them.
    fn basis(&self, settings: &ClipSettings) -> Transform {
        let declared = Some(self.scene.settings.unit_meters).filter(|unit| *unit > 0.0 && unit.is_finite());
        let unit = settings.unit.or(declared).unwrap_or(0.01);
        let axes = &self.scene.settings.axes;
        let turn = DMat3::from_cols(direction(axes.right), direction(axes.up), direction(axes.front)).transpose();
        if settings.up.is_some() || turn.determinant() == 0.0 {
            return extract::basis(unit, settings.up.unwrap_or(Up::Y));
        }
        let basis = Transform::from_matrix(turn, DVec3::ZERO);
        Transform { scale: basis.scale * unit, ..basis }
    }

    fn bind_pose(&self, joint: usize) -> Option<Transform> {
        let node = self.node(joint);
        let m = &ufbx::get_bone_pose(node.bind_pose.as_ref()?, node)?.bone_to_world;
        let matrix = DMat3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22]);
        Some(Transform::from_matrix(matrix, DVec3::new(m.m03, m.m13, m.m23)))
    }
}

fn unreadable(error: &ufbx::Error) -> Error {
    match error.type_ {
        ErrorType::NodeDepthLimit => too_deep(),
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
            Error::limit("reading it would take memory out of all proportion to its size").with_help("export it again")
        }
        ErrorType::UnsupportedVersion => Error::new(ErrorKind::Unsupported, "this version of FBX cannot be read")
            .with_help("export it as FBX 2020 or older"),
        _ => Error::data(format!("the FBX data is damaged or cut short ({})", error.description.to_lowercase()))
            .with_help("export it again"),
    }
}

fn joint_of(element: &ufbx::Element) -> Option<usize> {
    (element.type_ == ElementType::Node).then(|| (element.typed_id as usize).checked_sub(1))?
}

fn kind(node: &Node) -> Kind {
    use ElementType::{Bone, Camera, CameraSwitcher, Light, Marker, StereoCamera};
    match node.attrib_type {
        Bone => Kind::Bone,
        Camera | CameraSwitcher | StereoCamera | Light | Marker => Kind::Helper,
        _ => Kind::Object,
    }
}

fn direction(axis: CoordinateAxis) -> DVec3 {
    match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ => DVec3::NEG_Z,
        CoordinateAxis::Unknown => DVec3::ZERO,
    }
}

fn transform(ufbx::Transform { translation: t, rotation: r, scale: s }: &ufbx::Transform) -> Transform {
    let rotation = DQuat::from_xyzw(r.x, r.y, r.z, r.w);
    Transform {
        translation: DVec3::new(t.x, t.y, t.z),
        rotation: unit_quaternion(rotation).unwrap_or(DQuat::IDENTITY),
        scale: DVec3::new(s.x, s.y, s.z),
    }
}

/// Every curve of the take that has keys and moves a node, with that node's joint.
fn curves(stack: &AnimStack) -> impl Iterator<Item = (usize, &AnimCurve)> {
    let properties = (&stack.layers).into_iter().flat_map(|layer| layer.anim_props.iter());
    let is_transform =
        |name: &str| ["Lcl ", "Rotation", "Scaling", "PreRot", "PostRot"].iter().any(|word| name.starts_with(word));
    properties
        .filter(move |property| is_transform(&property.prop_name))
        .filter_map(|property| Some((joint_of(&property.element)?, &property.anim_value.curves)))
        .flat_map(|(joint, curves)| curves.iter().flatten().map(move |curve| (joint, curve.as_ref())))
        .filter(|(_, curve)| !curve.keyframes.is_empty())
}

struct FbxTake<'a> {
    file: &'a Fbx,
    stack: &'a AnimStack,
    curves: Vec<Vec<&'a AnimCurve>>,
    span: (f64, f64),
}

impl<'a> FbxTake<'a> {
    fn new(file: &'a Fbx, stack: &'a AnimStack) -> Self {
        let mut by_joint = vec![Vec::new(); file.skeleton.joints.len()];
        let mut keyed = (f64::INFINITY, f64::NEG_INFINITY);
        for (joint, curve) in curves(stack) {
            by_joint[joint].push(curve);
            if file.skeleton.joints[joint].kind != Kind::Helper {
                keyed = (keyed.0.min(curve.min_time), keyed.1.max(curve.max_time));
            }
        }
        let span = if stack.time_end > stack.time_begin { (stack.time_begin, stack.time_end) } else { keyed };
        Self { file, stack, curves: by_joint, span }
    }
}

impl Take for FbxTake<'_> {
    fn span(&self) -> (f64, f64) {
        self.span
    }

    fn key_times(&self, joint: usize) -> Cow<'_, [f64]> {
        let mut times = Vec::new();
        for keys in self.curves[joint].iter().map(|curve| &curve.keyframes) {
            times.extend(keys.iter().map(|key| key.time));
            times.extend(keys.windows(2).filter(|pair| pair[0].value != pair[1].value).filter_map(|pair| {
                match pair[0].interpolation {
                    Interpolation::ConstantPrev => Some(pair[1].time - STEP_SECONDS),
                    Interpolation::ConstantNext => Some(pair[0].time + STEP_SECONDS),
                    Interpolation::Linear | Interpolation::Cubic => None,
                }
            }));
        }
        times.sort_by(f64::total_cmp);
        times.dedup();
        Cow::Owned(times)
    }

    /// Even straight Euler curves do not turn evenly.
    fn is_linear(&self, _: usize) -> bool {
        false
    }

    fn local(&self, joint: usize, time: f64) -> Transform {
        transform(&ufbx::evaluate_transform(&self.stack.anim, self.file.node(joint), time))
    }
}

impl Scene for Fbx {
    fn animations(&self) -> Vec<Animation> {
        let animation = |stack: &AnimStack| Animation {
            name: stack.element.name.to_string(),
            is_empty: curves(stack).all(|(joint, _)| self.skeleton.joints[joint].kind == Kind::Helper),
        };
        (&self.scene.anim_stacks).into_iter().map(animation).collect()
    }

    fn track(&mut self, animation: usize, settings: &ClipSettings) -> Result<RootTrack> {
        let take = FbxTake::new(self, &self.scene.anim_stacks[animation]);
        let rig = Rig { skeleton: &self.skeleton, take: &take, basis: self.basis(settings) };
        extract::track(&rig, settings, &|joint| self.bind_pose(joint))
    }

    fn into_skeleton(self: Box<Self>) -> Skeleton {
        self.skeleton
    }
}
