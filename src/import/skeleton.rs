//! A file's tree of joints, and finding one by name, path or index.

use super::anatomy::Part;
use super::pose::Transform;
use super::text::{listed, quoted};
use crate::error::{Error, Result, nearest};

pub(super) const MAX_JOINTS: usize = 4096;
pub(super) const MAX_DEPTH: usize = 256;

/// What a file says a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Bone,
    /// A mesh, or a node with no role.
    Object,
    /// A camera, a light or a marker.
    Helper,
    /// A BVH End Site, which gives the figure its size and is no joint. Tips come after all joints.
    Tip,
}

/// Any node of the file.
#[derive(Clone, Debug)]
pub(super) struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    pub kind: Kind,
    /// Relative to its parent.
    pub rest: Transform,
}

/// Joints in the file's own order, so that an index means the same here as there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Skeleton {
    pub(super) joints: Vec<Joint>,
    /// Depth first, so each joint is followed by its descendants.
    pub(super) order: Vec<usize>,
    /// What each joint's name says it is.
    pub(super) parts: Vec<Option<Part>>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    /// Its position in `order`.
    start: usize,
    /// How many joints its subtree holds, itself included.
    size: usize,
    depth: usize,
}

pub(super) fn too_many_joints() -> Error {
    Error::limit("the file has more than 4,096 joints, which is the limit").with_help("export the skeleton alone")
}

pub(super) fn too_deep() -> Error {
    Error::limit("joints are nested more than 256 levels deep, which is the limit").with_help("shorten the chain")
}

impl Skeleton {
    /// Every parent must be an index into `joints`.
    pub(super) fn new(joints: Vec<Joint>) -> Result<Self> {
        let mut children = vec![Vec::new(); joints.len()];
        let mut pending = Vec::new();
        for (index, joint) in joints.iter().enumerate().rev() {
            joint.parent.map_or(&mut pending, |parent| &mut children[parent]).push(index);
        }
        let (mut order, mut places) = (Vec::new(), vec![Place::default(); joints.len()]);
        while let Some(index) = pending.pop() {
            let depth = joints[index].parent.map_or(0, |parent| places[parent].depth + 1);
            if depth >= MAX_DEPTH && joints[index].kind != Kind::Tip {
                return Err(too_deep());
            }
            places[index] = Place { start: order.len(), size: 1, depth };
            order.push(index);
            pending.extend(&children[index]);
        }
        if let Some(lost) = places.iter().position(|place| place.size == 0) {
            return Err(Error::data(format!("node {lost} is its own ancestor, or lies below one that is")));
        }
        let mut holds_bone: Vec<bool> = joints.iter().map(|joint| joint.kind == Kind::Bone).collect();
        for &index in order.iter().rev() {
            if let Some(parent) = joints[index].parent {
                places[parent].size += places[index].size;
                holds_bone[parent] |= holds_bone[index];
            }
        }
        // Beside real bones, a mesh named after a part of the body is not that part.
        let has_bones = holds_bone.contains(&true);
        let part = |(joint, holds_bone): (&Joint, bool)| {
            (holds_bone || !has_bones && joint.kind == Kind::Object).then(|| Part::of(&joint.name))?
        };
        Ok(Self { parts: joints.iter().zip(holds_bone).map(part).collect(), joints, order, places })
    }

    /// The joint and its descendants, parents first.
    pub(super) fn subtree(&self, joint: usize) -> &[usize] {
        let Place { start, size, .. } = self.places[joint];
        &self.order[start..start + size]
    }

    /// The joint and its ancestors, from it upward.
    pub(super) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// Whether `joint` is `top` or lies below it.
    pub(super) fn is_within(&self, joint: usize, top: usize) -> bool {
        self.places[joint].start.wrapping_sub(self.places[top].start) < self.places[top].size
    }

    pub(super) fn common_ancestor(&self, a: usize, b: usize) -> Option<usize> {
        self.lineage(a).find(|&top| self.is_within(b, top))
    }

    /// The joints and all their ancestors, parents first.
    pub(super) fn chains(&self, joints: &[usize]) -> Vec<usize> {
        let mut chains: Vec<usize> = joints.iter().flat_map(|&joint| self.lineage(joint)).collect();
        chains.sort_unstable_by_key(|&joint| self.places[joint].start);
        chains.dedup();
        chains
    }

    /// Each joint's index, depth and name, depth first.
    pub(crate) fn outline(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        let joints = self.order.iter().filter(|&&joint| self.joints[joint].kind != Kind::Tip);
        joints.map(|&joint| (joint, self.places[joint].depth, self.joints[joint].name.as_str()))
    }

    /// Text that [`Skeleton::find`] takes back to this joint: its name if that will do, else its path, else `#index`.
    pub(super) fn label(&self, joint: usize) -> String {
        let named = [self.joints[joint].name.clone(), self.path(joint)];
        let found = named.into_iter().find(|text| !text.is_empty() && self.matches(text) == [joint]);
        found.unwrap_or_else(|| format!("#{joint}"))
    }

    fn path(&self, joint: usize) -> String {
        let mut names: Vec<&str> = self.lineage(joint).map(|joint| self.joints[joint].name.as_str()).collect();
        names.reverse();
        names.join("/")
    }

    /// The joint with this name, path or index.
    pub(super) fn find(&self, wanted: &str) -> Result<usize> {
        let entry = |joint: usize| format!("#{joint} {}", quoted(&self.joints[joint].name));
        match self.matches(wanted)[..] {
            [joint] => Ok(joint),
            [] => {
                let all = listed(self.outline().map(|(joint, ..)| entry(joint)));
                let near = nearest(wanted, self.outline().map(|(.., name)| name));
                let guess = near.map(|name| format!("did you mean {}? ", quoted(name))).unwrap_or_default();
                Err(Error::argument(format!("no joint {}", quoted(wanted)))
                    .with_help(format!("{guess}give a name, a path or an index: {all}")))
            }
            ref several => {
                let paths = listed(several.iter().map(|&joint| format!("#{joint} {}", quoted(&self.path(joint)))));
                Err(Error::argument(format!("{} joints are named {}", several.len(), quoted(wanted)))
                    .with_help(format!("give a path or an index: {paths}")))
            }
        }
    }

    /// The joints that fit the strictest reading of `wanted` that any fits. Bones come before other nodes.
    fn matches(&self, wanted: &str) -> Vec<usize> {
        let name = |joint: usize| self.joints[joint].name.as_str();
        let index = wanted.trim_start_matches('#').parse::<usize>().ok();
        let ends_path = |joint: usize| {
            let mut lineage = self.lineage(joint);
            let fits = |step: &str| lineage.next().is_some_and(|joint| name(joint) == step);
            wanted.trim_start_matches('/').rsplit('/').all(fits)
                && (!wanted.starts_with('/') || lineage.next().is_none())
        };
        let without_namespace = |joint: usize| name(joint).rsplit(':').next().unwrap_or_default();
        let tests: [&dyn Fn(usize) -> bool; 5] = [
            &|joint| name(joint) == wanted,
            &|joint| Some(joint) == index,
            &ends_path,
            &|joint| name(joint).eq_ignore_ascii_case(wanted.trim()),
            &|joint| without_namespace(joint).eq_ignore_ascii_case(wanted.trim()),
        ];
        let fitting = |test: &dyn Fn(usize) -> bool| -> Vec<usize> {
            self.outline().map(|(joint, ..)| joint).filter(|&joint| test(joint)).collect()
        };
        let mut found = tests.into_iter().map(fitting).find(|found| !found.is_empty()).unwrap_or_default();
        if found.iter().any(|&joint| self.joints[joint].kind == Kind::Bone) {
            found.retain(|&joint| self.joints[joint].kind == Kind::Bone);
        }
        found
    }
}
