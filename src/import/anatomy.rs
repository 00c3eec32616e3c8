//! Which joints are the hips, the feet and the head: by their names, or else by where they are.

use glam::{DQuat, DVec3};

use super::pose::Placed;
use super::skeleton::{Kind, Skeleton};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Hips,
    Head,
    Foot(Side),
    Toe(Side),
    Hand(Side),
}

/// Words that mark a rig's controls and extras, which are named after the part that they serve.
const NOT_BODY: [&str; 20] = [
    "ik", "ctrl", "ctl", "control", "target", "pole", "roll", "twist", "end", "nub", "top", "effector", "heel", "mch",
    "goal", "socket", "slot", "front", "fore", "vb",
];

impl Part {
    /// Reads `mixamorig:LeftFoot`, `foot_l`, `DEF-foot.L`, `Bip01 L Foot`, `lFoot`, `lfoot` and their like.
    pub(super) fn of(name: &str) -> Option<Self> {
        let (mut side, mut parts) = (None, Vec::new());
        for word in words(name.rsplit([':', '|']).next()?) {
            if NOT_BODY.contains(&word.as_str()) {
                return None;
            }
            let sides = [("left", Side::Left), ("right", Side::Right), ("l", Side::Left), ("r", Side::Right)];
            let japanese = [("左", Side::Left), ("右", Side::Right)];
            let sided = sides.into_iter().chain(japanese).find_map(|(prefix, side)| {
                let rest = word.strip_prefix(prefix)?;
                (rest.is_empty() || Self::named(rest, Some(side)).is_some()).then(|| (rest.to_owned(), side))
            });
            side = side.or(sided.as_ref().map(|&(_, side)| side));
            parts.push(sided.map_or(word, |(rest, _)| rest));
        }
        parts.iter().find_map(|word| Self::named(word, side))
    }

    fn named(word: &str, side: Option<Side>) -> Option<Self> {
        match (word, side) {
            ("hips" | "hip" | "pelvis" | "下半身", None) => Some(Self::Hips),
            ("head" | "頭", None) => Some(Self::Head),
            ("foot" | "ankle" | "足首", Some(side)) => Some(Self::Foot(side)),
            ("toe" | "toes" | "toebase" | "ball" | "つま先", Some(side)) => Some(Self::Toe(side)),
            ("hand" | "wrist" | "手首", Some(side)) => Some(Self::Hand(side)),
            _ => None,
        }
    }
}

/// A name's words in lower case, split at anything but a letter and where the case changes.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().take(200).collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let follows_lower = at > 0 && letters[at - 1].is_lowercase();
        if letter.is_uppercase() && (follows_lower || letters.get(at + 1).is_some_and(|next| next.is_lowercase())) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The joints of one body. Pairs are left, then right.
#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    /// Its bones and their tips, or all its nodes if the file marks no bones.
    pub nodes: Vec<usize>,
    pub hips: Option<usize>,
    pub head: Option<usize>,
    pub feet: Option<[usize; 2]>,
    pub toes: Option<[usize; 2]>,
    pub hands: Option<[usize; 2]>,
}

impl Body {
    /// Finds the parts among `joints`, which are in depth-first order, by name.
    pub(super) fn named(skeleton: &Skeleton, joints: &[usize]) -> Self {
        let kind = |joint: &usize| skeleton.joints[*joint].kind;
        let has_bones = joints.iter().any(|joint| kind(joint) == Kind::Bone);
        let is_body = |joint: &usize| matches!(kind(joint), Kind::Bone | Kind::Tip) || !has_bones;
        let body: Vec<usize> =
            joints.iter().copied().filter(|joint| is_body(joint) && kind(joint) != Kind::Helper).collect();
        let first = |among: &[usize], part| among.iter().copied().find(|&joint| skeleton.parts[joint] == Some(part));
        let pair = |part: fn(Side) -> Part| Some([first(&body, part(Side::Left))?, first(&body, part(Side::Right))?]);
        let hips = first(joints, Part::Hips);
        let (head, hands, feet) = (first(&body, Part::Head), pair(Part::Hand), pair(Part::Foot));
        let mut named = Self { hips, head, hands, nodes: body, ..Self::default() };
        named.set_feet(skeleton, feet);
        named
    }

    /// Takes these joints for the ankles, and finds the toes below them and the hips above.
    pub(super) fn set_feet(&mut self, skeleton: &Skeleton, feet: Option<[usize; 2]>) {
        // Where there is an ankle too, the joint called the foot is its ball.
        let toe = |foot: usize, side| {
            let below =
                |part| skeleton.subtree(foot)[1..].iter().copied().find(|&joint| skeleton.parts[joint] == Some(part));
            below(Part::Toe(side)).or_else(|| below(Part::Foot(side)))
        };
        self.feet = feet;
        self.toes = feet.and_then(|[left, right]| Some([toe(left, Side::Left)?, toe(right, Side::Right)?]));
        self.hips = self.hips.or_else(|| feet.and_then(|[left, right]| skeleton.common_ancestor(left, right)));
    }

    /// Takes for feet the ends of two long limbs that stay lowest, once Y is up.
    ///
    /// `facing` gives, for each probe, the figure's rotation from facing +Z.
    pub(super) fn find_unnamed_feet(&mut self, skeleton: &Skeleton, probes: &[Vec<Placed>], facing: &[DQuat]) {
        let mean = |value: &dyn Fn(usize) -> f64| (0..probes.len()).map(value).sum::<f64>() / probes.len() as f64;
        let heights: Vec<f64> =
            (0..skeleton.joints.len()).map(|joint| mean(&|probe| probes[probe][joint].position().y)).collect();
        let mut joints = self.nodes.clone();
        joints.sort_by(|&a, &b| heights[a].total_cmp(&heights[b]));
        let Some(&highest) = joints.last() else { return };
        // A root bone on the floor may lie well under the ankles.
        joints.retain(|&joint| !skeleton.is_within(highest, joint));
        let Some(&lowest) = joints.first() else { return };
        let level = |joint: usize| (heights[joint] - heights[lowest]) / (heights[highest] - heights[lowest]);
        let is_low = |joint: &usize| level(*joint) < 0.12;
        // An ankle is the highest low joint of a limb, with a knee and a hip joint above it.
        let ankle = |joint: usize| {
            let ankle = skeleton.lineage(joint).take_while(is_low).last()?;
            skeleton.lineage(ankle).nth(2).filter(|&thigh| level(thigh) > 0.3).map(|_| ankle)
        };
        let hands = self.hands;
        let is_arm = |joint: usize| {
            let is_in_line = |above: usize, below: usize| skeleton.lineage(below).any(|it| it == above);
            hands.iter().flatten().any(|&hand| is_in_line(hand, joint) || is_in_line(joint, hand))
        };
        let mut ankles = joints.iter().copied().take_while(is_low).filter_map(ankle).filter(|&it| !is_arm(it));
        let Some(one) = ankles.next() else { return };
        let forks_high = |other: &usize| skeleton.common_ancestor(one, *other).is_some_and(|fork| level(fork) > 0.3);
        let Some(other) = ankles.find(forks_high) else { return };
        let apart = |probe: usize| probes[probe][one].position() - probes[probe][other].position();
        let leftward = mean(&|probe| (facing[probe] * DVec3::X).dot(apart(probe)));
        self.feet = Some(if leftward > 0.0 { [one, other] } else { [other, one] });
        self.hips = self.hips.or(skeleton.common_ancestor(one, other));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_rigs_names_are_understood() {
        for name in
            ["mixamorig:LeftFoot", "foot_l", "DEF-foot.L", "Bip01 L Foot", "lFoot", "lfoot", "L_Ankle", "左足首"]
        {
            assert_eq!(Part::of(name), Some(Part::Foot(Side::Left)), "{name}");
        }
        for name in ["RightToeBase", "ball_r", "rtoes", "CC_Base_R_ToeBase", "RIGHT_TOE"] {
            assert_eq!(Part::of(name), Some(Part::Toe(Side::Right)), "{name}");
        }
        for name in ["ik_foot_l", "footIK.L", "LHipJoint", "HeadTop_End", "root", "Foot", "front_foot_l"] {
            assert_eq!(Part::of(name), None, "{name}");
        }
    }
}
