//! How the bodies of followed agents face, stand and climb, and what is reported of them.

use std::f64::consts::TAU;

use libm::sin;
use serde_json::Value;

use crate::run_folder::{Folder, Row, number};

/// A table under `header`, with a row for each of `people` every 0.1 s.
fn table(header: &str, people: u32, seconds: u32, place: impl Fn(f64, f64) -> Vec<f64>) -> String {
    let row = |(tick, id): (u32, u32)| {
        let time = f64::from(tick) / 10.0;
        let cells: Vec<_> = place(time, id.into()).iter().map(|value| format!("{value:.4}")).collect();
        format!("{id},{time},{}\n", cells.join(","))
    };
    let rows = (0..=10 * seconds).flat_map(|tick| (0..people).map(move |id| (tick, id)));
    format!("id,time,{header}\n") + &rows.map(row).collect::<String>()
}

/// With a folder `own` of an idle and one walk, and so no side-step or back-step.
fn with_clips(text: &str) -> Folder {
    let clip = |metres| format!("t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,0.9,{metres},0\n");
    Folder::new().with("in.csv", text).with("own/idle.csv", clip(0.0)).with("own/walk.csv", clip(1.3))
}

#[track_caller]
fn follow(text: &str, flags: &str) -> (Value, Vec<Row>) {
    let folder = with_clips(text);
    (folder.json(&format!("follow in.csv --record out.csv {flags}")), folder.rows("out.csv"))
}

/// The degrees that a lone agent turns, either way.
fn turned(rows: &[Row]) -> f64 {
    let turn = |pair: &[Row]| number(&pair[1], "heading_deg") - number(&pair[0], "heading_deg");
    rows.windows(2).map(|pair| libm::remainder(turn(pair), 360.0).abs()).sum()
}

fn figure(report: &Value, key: &str) -> f64 {
    report[key].as_f64().unwrap()
}

/// How far something has got that goes `metres` evenly between two times.
fn gone(time: f64, [from, to]: [f64; 2], metres: f64) -> f64 {
    metres * ((time - from) / (to - from)).clamp(0.0, 1.0)
}

#[test]
fn someone_who_sways_stands_still() {
    let text = table("x,y", 1, 20, |time, _| vec![0.0, 0.06 * sin(TAU * time / 3.0)]);
    for flags in ["", "--clips own"] {
        let (report, rows) = follow(&text, flags);
        assert!(turned(&rows) < 20.0 && figure(&report, "switches_per_agent_s") < 0.15, "{report:#}");
        assert!(figure(&report, "error_p95_m") < 0.08, "{report:#}");
    }
}

#[test]
fn a_short_step_back_or_aside_is_no_pirouette_with_or_without_clips_for_it() {
    for [back, aside] in [[0.3, 0.0], [0.0, 0.3]] {
        let text = table("x,y", 1, 8, |time, _| {
            let along = gone(time, [0.0, 2.0], 2.4) - gone(time, [3.0, 4.0], back) + gone(time, [6.0, 8.0], 2.4);
            vec![along, gone(time, [3.0, 4.0], aside)]
        });
        for (flags, most) in [("--dt 1/30", 80.0), ("--dt 1/30 --clips own", 45.0)] {
            let (report, rows) = follow(&text, flags);
            assert!(turned(&rows) < most && figure(&report, "error_p95_m") < 0.08, "{flags}: {report:#}");
            assert!((figure(&report, "turned_max_deg") - turned(&rows)).abs() < 0.01);
        }
    }
}

#[test]
fn a_files_heading_is_faced_unless_it_is_to_be_inferred() {
    let text = table("x,y,heading_deg", 1, 5, |time, _| vec![0.7 * time, 0.0, 180.0]);
    for (flags, heading, clip) in [("", 180.0, "strafe_right"), ("--infer-facing", 90.0, "walk_slow")] {
        let (report, rows) = follow(&text, flags);
        assert!(libm::remainder(number(&rows[50], "heading_deg") - heading, 360.0).abs() < 2.0, "{:?}", rows[50]);
        assert_eq!(report["clips"][0]["name"], clip);
    }
}

#[test]
fn floors_and_stairs_are_kept_and_a_heads_height_is_not() {
    let flight = |time| gone(time, [2.0, 6.0], 1.2);
    let head = |time: f64, id: f64| 1.6 + 0.1 * id + 0.02 * sin(11.0 * time);
    type Height<'a> = &'a dyn Fn(f64, f64) -> f64;
    let cases: [(&str, Height<'_>, [f64; 3]); 6] = [
        ("", &|time, _| flight(time), [1.2; 3]),
        ("", &|_, id| 3.5 * id, [0.0, 3.5, 7.0]),
        ("", &head, [0.0; 3]),
        ("", &|time, id| head(time, id) + flight(time), [1.2; 3]),
        ("--heights floor", &|_, _| 1.5, [1.5; 3]),
        ("--heights ignore", &|time, _| flight(time), [0.0; 3]),
    ];
    for (flags, height, ends) in cases {
        let z_up = table("x,y,z", 3, 8, |time, id| vec![0.4 * time, id + 0.6 * time, height(time, id)]);
        let y_up = table("x,y,z", 3, 8, |time, id| vec![0.4 * time, height(time, id), id + 0.6 * time]);
        for (text, ground) in [(z_up, "xy"), (y_up, "xz")] {
            let (report, rows) = follow(&text, flags);
            let got: Vec<_> = rows[rows.len() - 3..].iter().map(|row| number(row, "y")).collect();
            assert!(got.iter().zip(ends).all(|(got, end)| (got - end).abs() < 0.04), "{got:?}, not {ends:?}");
            assert_eq!(report["ground"], ground);
        }
    }
}

#[test]
fn a_path_along_all_three_axes_asks_which_is_up() {
    let folder = with_clips(&table("x,y,z", 1, 5, |time, _| vec![time, 0.4 * time, 0.3 * time]));
    folder.assert_refused("follow in.csv", "--ground xy");
    assert_eq!(folder.json("follow in.csv --ground xz")["ground"], "xz");
}

#[test]
fn speeds_that_the_clips_lack_are_measured_and_warned_of() {
    let folder = with_clips(&table("x,y", 2, 10, |time, id| vec![time * if id == 0.0 { 0.39 } else { 1.3 }, id]));
    let report = folder.json("follow in.csv --clips own/walk.csv --size-spread 0");
    assert!((figure(&report, "slow_motion") - 0.5).abs() < 0.02, "{report:#}");
    assert!((figure(&report, "rate_p5") - 0.3).abs() < 0.03 && (figure(&report, "rate_p95") - 1.0).abs() < 0.03);
    assert!(
        folder.run("follow in.csv --clips own/walk.csv").err.contains("slow motion, at under half speed: add an idle")
    );
    assert_eq!(folder.run("follow in.csv").err, "");
    let running = with_clips(&table("x,y", 1, 5, |time, _| vec![2.5 * time, 0.0]));
    assert!(running.run("follow in.csv --clips own").err.contains("100% of frames are faster than the clips"));
}

#[test]
fn the_worst_agent_is_named_with_its_time() {
    let there_and_back = |time: f64, id| vec![if id == 2.0 { 6.0 - 1.2 * (time - 5.0).abs() } else { 1.2 * time }, id];
    let (report, _) = follow(&table("x,y", 4, 10, there_and_back), "");
    for (measure, time) in [("error_m", 5.0), ("turning_deg", 4.0)] {
        let worst = &report["worst"][measure][0];
        assert!(worst["id"] == 2 && (figure(worst, "time_s") - time).abs() < 1.0, "{report:#}");
    }
}

#[test]
fn a_sway_is_told_from_a_heads_bob_in_people_who_stand_or_walk_along_x() {
    let bob = |time: f64, id: f64| 1.7 + 0.05 * id + 0.02 * sin(11.0 * time);
    for speed in [0.0, 1.2] {
        // In single file, in lanes, in lanes with no sway, and drifting aside.
        for [lane, sway, drift] in [[0.0, 0.02, 0.0], [0.7, 0.02, 0.0], [0.7, 0.0, 0.0], [0.7, 0.02, 0.06]] {
            let aside = |time: f64, id: f64| lane * id + sway * sin(9.0 * time) + drift * time;
            let z_up = table("x,y,z", 3, 8, |time, id| vec![speed * time + id, aside(time, id), bob(time, id)]);
            let y_up = table("x,y,z", 3, 8, |time, id| vec![speed * time + id, bob(time, id), aside(time, id) - 3.0]);
            let pedpy = z_up.replace(',', " ").replace("id time", "# framerate: 1\nid frame");
            for (text, ground) in [(z_up, "xy"), (pedpy, "xy"), (y_up, "xz")] {
                let report = with_clips(&text).json("follow in.csv --dt 0.1");
                assert_eq!([&report["ground"], &report["heights"]], [ground, "head"], "{speed} {lane} {sway} {drift}");
            }
        }
    }
}

#[test]
fn a_heading_that_is_never_the_way_walked_is_doubted() {
    let folder = with_clips(&table("x,y,heading_deg", 1, 8, |time, _| vec![0.0, 2.5 * time, 0.0]));
    assert!(folder.run("follow in.csv").err.contains("if those are placeholders, give --infer-facing"));
    assert_eq!(folder.run("follow in.csv --infer-facing").err, "");
}
