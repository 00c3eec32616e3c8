//! A walk with legs, and takes that are made from it.

/// Two cycles of a walk at 1.4 m/s along z, whose first three channels are the root's position.
pub(crate) const WALK: &str = include_str!("../../data/clips/figure_walk.bvh");

/// The walk, with each frame changed by a function of it and of the first frame.
pub(crate) fn edited(change: impl Fn(&mut Vec<f64>, &[f64])) -> String {
    let (head, motion) = WALK.split_at(WALK.find("Frame Time").unwrap());
    let (interval, frames) = motion.split_once('\n').unwrap();
    let numbers = |line: &str| line.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<f64>>();
    let first = numbers(frames.lines().next().unwrap());
    frames.lines().map(numbers).fold(format!("{head}{interval}\n"), |text, mut frame| {
        change(&mut frame, &first);
        text + &frame.iter().map(f64::to_string).collect::<Vec<_>>().join(" ") + "\n"
    })
}

pub(crate) fn in_place() -> String {
    edited(|frame, first| frame[2] = first[2])
}

pub(crate) fn standing() -> String {
    edited(|frame, first| *frame = first.to_vec())
}

/// A take with a still bone `root` above its hips, as a game's rig has.
pub(crate) fn under_root_bone(take: &str) -> String {
    let opened = take.replace("ROOT Hips", "ROOT root\n{\nOFFSET 0 0 0\nCHANNELS 0\nJOINT Hips");
    opened.replace("MOTION", "}\nMOTION")
}
