//! The command follow, run as a user runs it.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::fmt::Write;

use libm::{cos, sin};
use serde_json::Value;

use crate::run_folder::{Folder, number};

/// The speed and direction at a time, of an agent with a trait between 0 and 1.
type Course = fn(f64, f64) -> (f64, f64);

/// Eight agents for 20 s, as PedPy text. `shake` is how far a tracker's heads sway and jitter.
fn walked(course: Course, fps: f64, shake: f64, origin: f64) -> String {
    let mut text = format!("# framerate: {fps}\n# id frame x/m y/m z/m\n");
    for id in 0..8 {
        let (mut x, mut y, ticks) = (origin, origin, (1000.0 / fps) as u32);
        for tick in 0..20_000 {
            let time = f64::from(tick) / 1000.0;
            let (speed, direction) = course(time, f64::from(id) / 8.0);
            if tick % ticks == 0 {
                let sway = shake * (sin(0.9 * TAU * time) + 0.3 * sin(f64::from(tick * tick)));
                let (seen_x, seen_y) = (x - sway * sin(direction), y + sway * cos(direction));
                writeln!(text, "{id} {} {seen_x:.4} {seen_y:.4} 1.7", tick / ticks + id).unwrap();
            }
            (x, y) = (x + speed * cos(direction) / 1000.0, y + speed * sin(direction) / 1000.0);
        }
    }
    text
}

#[track_caller]
fn report(folder: &Folder, line: &str) -> Value {
    folder.json(&format!("follow {line}"))
}

/// The rows of the CSV recording of a file, with the given columns.
#[track_caller]
fn recorded<const N: usize>(text: &str, flags: &str, columns: [&str; N]) -> Vec<[f64; N]> {
    let folder = Folder::new().with("in.txt", text);
    report(&folder, &format!("in.txt --record out.csv{flags}"));
    folder.rows("out.csv").iter().map(|row| columns.map(|column| number(row, column))).collect()
}

const WANDER: Course = |time, own| (0.8 + 0.6 * sin(time * (0.3 + 0.4 * own)), sin(0.6 * time + 9.0 * own));

#[test]
fn many_kinds_of_path_are_kept_to_with_few_switches_and_little_slide() {
    let running: Course = |time, own| ((2.0 * time).min(2.5 + 4.0 * own), 0.5 * sin(0.5 * time));
    let stop_and_go: Course =
        |time, own| (1.3 * (0.5 + 1.5 * sin(TAU * time / (7.0 + 4.0 * own))).clamp(0.0, 1.0), 0.0);
    let circles: Course = |time, own| (0.5 + 3.0 * own, time);
    let corners: Course = |time, own| (1.2, (time / (4.0 + own)).floor() * FRAC_PI_2);
    let crawl: Course = |_, own| (0.3 * own, 0.0);
    let files = [running, stop_and_go, circles, corners, crawl].map(|course| walked(course, 25.0, 0.0, 0.0));
    let odd = [walked(WANDER, 25.0, 0.03, 0.0), walked(WANDER, 2.5, 0.0, 0.0), walked(WANDER, 100.0, 0.0, 5.6e6)];
    let swaying = walked(|_, _| (1.3, 0.0), 25.0, 0.06, 0.0);
    for text in files.into_iter().chain(odd).chain([swaying]) {
        let report = report(&Folder::new().with("in.txt", text), "in.txt");
        let limits = [("error_p95_m", 0.06), ("switches_per_agent_s", 1.0), ("foot_slide", 0.1)];
        assert!(limits.iter().all(|(key, limit)| report[key].as_f64().unwrap() <= *limit), "{report:#}");
        assert_eq!(report["agents"], 8);
    }
}

#[test]
fn figures_plant_their_feet_on_the_same_paths() {
    let folder = Folder::new().with("in.txt", walked(WANDER, 25.0, 0.0, 0.0));
    let [roots, loose, planted] =
        ["", " --skeleton --no-planting", " --skeleton"].map(|flags| report(&folder, &format!("in.txt{flags}")));
    assert!(roots["slide_at_feet"].is_null());
    let [loose_slide, planted_slide] = [&loose, &planted].map(|report| report["slide_at_feet"].as_f64().unwrap());
    assert!(planted_slide < 0.08 && planted_slide < loose_slide / 2.0, "{planted_slide} against {loose_slide}");
    for key in ["error_mean_m", "foot_slide"] {
        assert!(roots[key] == loose[key] && roots[key] == planted[key], "{key}");
    }
}

#[test]
fn reversals_cost_little_ground_and_a_swaying_head_does_not_walk() {
    let reversals: Course = |time, own| (1.3 * (3.0 * sin(time * (0.5 + 0.4 * own))).clamp(-1.0, 1.0), 0.0);
    let reversing = report(&Folder::new().with("in.txt", walked(reversals, 25.0, 0.0, 0.0)), "in.txt");
    assert!(reversing["error_p95_m"].as_f64().unwrap() < 0.1, "{reversing:#}");
    let standing = report(&Folder::new().with("in.txt", walked(|_, _| (0.0, 0.0), 25.0, 0.03, 0.0)), "in.txt");
    assert!(standing["switches_per_agent_s"].as_f64().unwrap() < 0.5, "{standing:#}");
}

#[test]
fn the_reported_error_is_that_of_the_recording() {
    let text = walked(WANDER, 10.0, 0.05, 0.0);
    let mut rows = recorded(&text, "", ["id", "frame", "x", "z"]);
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let error = |(line, [id, frame, x, z]): (&str, [f64; 4])| {
        let given: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        assert_eq!([id, frame], given[..2]);
        libm::hypot(x - given[2], -z - given[3])
    };
    let mut errors: Vec<_> = text.lines().skip(2).zip(rows).map(error).collect();
    errors.sort_by(f64::total_cmp);
    let report = report(&Folder::new().with("in.txt", &text), "in.txt");
    assert_eq!(errors.len(), 1600);
    assert!((report["error_p95_m"].as_f64().unwrap() - errors[1519]).abs() < 1e-6);
}

/// One agent's walk at 1 m/s, in rows made from the frame and the metres gone.
fn rows(head: &str, row: impl Fn(u32, f64) -> String) -> String {
    (0..=30).fold(head.to_owned(), |text, frame| text + &row(frame, f64::from(frame) / 10.0) + "\n")
}

#[test]
fn every_spelling_of_a_walk_gives_the_same_one() {
    let pedpy = |head, factor: f64| rows(head, |frame, gone| format!("7 {frame} {} {} 0", 2.0 * factor, gone * factor));
    for (text, flags) in [
        (pedpy("# framerate: 10\n", 1.0), ""),
        (pedpy("\u{feff}#framerate: 10.00 fps\r\n# id frame x/cm y/cm z/cm\r\n", 100.0), ""),
        (pedpy("#Frame rate = 10\n#X,Y,Z: the agent's coordinates (in mm)\n\n#ID\tFR\tX\tY\tZ\n", 1000.0), ""),
        (pedpy("# framerate: 25\n", 100.0), " --fps 10 --unit cm"),
        (rows("# fps: 10\n# frame id x y\n", |frame, gone| format!("{frame}.0\t7.0\t2\t{gone}")), ""),
        (rows("id,time,x,y\n", |_, gone| format!("7,{gone},2,{gone}")), ""),
        (rows("# framerate: 10\nframe,id,x,y,z\n", |frame, gone| format!("{frame},7,2,{gone},1.7")), ""),
        (rows("t,id,x,y,z\n", |_, gone| format!("{gone},7,2,0.9,-{gone}")), ""),
        (rows("ID;Time (ms);X (cm);Z\n", |frame, _| format!("7;{};200,0;-{},0", frame * 100, frame * 10)), ""),
        (rows("id,time,x,y\n", |_, gone| format!("7,{0},2,{0}\n7,{0},2,{0}", 3.0 - gone)), ""),
    ] {
        let rows = recorded(&text, flags, ["id", "frame", "time", "x", "z"]);
        assert_eq!(rows.len(), 31, "{text}");
        assert!(rows[30].iter().zip([7.0, 30.0, 3.0, 2.0, -3.0]).all(|(a, b)| (a - b).abs() < 0.03), "{rows:?}{text}");
    }
}

#[test]
fn agents_enter_leave_and_cross_short_gaps() {
    let seen = [(5, 100..110), (5, 115..120), (5, 160..170), (2, 90_000_000..90_000_003), (9, 105..106)];
    let mut text = "# framerate: 10\n5 112 nan nan\n".to_owned();
    for (id, frames) in seen {
        frames.for_each(|frame| writeln!(text, "{id} {frame} {} 0", f64::from(frame % 1000) / 10.0).unwrap());
    }
    let rows = recorded(&text, "", ["id", "frame"]);
    let frames = |id: f64| rows.iter().filter(move |row| row[0] == id).map(|row| row[1] as u32);
    assert!(frames(5.0).eq((100..120).chain(160..170)) && frames(9.0).eq([105]));
    assert!(frames(2.0).eq(90_000_000..90_000_003));
}

#[test]
fn a_corridor_that_wraps_round_is_left_and_entered_again() {
    let text = rows("# framerate: 10\n", |frame, gone| format!("1 {frame} {} 0", (gone + 18.55) % 20.0));
    let report = report(&Folder::new().with("in.txt", text), "in.txt");
    assert!(report["visits"] == 2 && report["error_max_m"].as_f64().unwrap() < 0.05, "{report:#}");
}

#[test]
fn its_own_recordings_and_a_users_clips_can_be_followed() {
    let clip = |metres| format!("t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,0.9,{metres},0\n");
    let folder = Folder::new().with("in.txt", walked(WANDER, 25.0, 0.0, 0.0));
    let folder = folder.with("own/stand.csv", clip(0.0)).with("own/amble.csv", clip(1.3));
    for line in ["in.txt --dt 1/60 --record a.csv --record a.txt", "a.csv", "a.txt", "in.txt --clips own"] {
        let report = report(&folder, line);
        assert!(report["agents"] == 8 && report["error_p95_m"].as_f64().unwrap() < 0.06, "{line}: {report:#}");
    }
    folder.assert_refused("follow in.txt --clips own/stand.csv", "a looping clip that travels");
    folder.assert_refused("follow in.txt --record in.txt", "this is an input");
}

#[test]
fn bad_files_are_refused_with_their_place_and_cause() {
    for (text, words) in [
        ("", "in.txt: the file holds no positions"),
        ("1 0 0 0\n1 1 0 0\n", "--fps"),
        ("# framerate: 0\n1 0 0 0\n1 1 0 0\n", "the frame rate is 0"),
        ("# framerate: 25\n1 0 0 0\n1 1 0\n", "in.txt, line 3: 3 values"),
        ("# framerate: 25\n1 0 0 0\n1 1 0,5 0\n", "with a point"),
        ("# framerate: 25\n1 0 0 0\n1 1 inf 0\n", "line 3"),
        ("# framerate: 25\n1 0 0 0\n1 0 1 0\n", "id \"1\": it is in two places"),
        ("# framerate: 25\n1 0 0 0\n2 1 1 0\n", "seen twice"),
        ("# framerate: 25\n1 0 0 0\n1 1 5 0\n1 2 10 0\n", "--unit cm"),
        ("# framerate: 25\n1 0 0 0\n1 1e300 0 0\n", "the time that it covers"),
        ("id,time,x,y\n1,0,0,0\n1,1,1e300,0\n", "a position"),
        ("id,x,y\n1,0,0\n", "no column time or frame"),
        ("name,age\nann,3\n", "id,time,x,y"),
    ] {
        Folder::new().with("in.txt", text).assert_refused("follow in.txt", words);
    }
}

/// Twelve people who walk along x at 1.4 m/s for 4 s, each in a lane of their own. `row` takes an id, a frame and x.
fn lanes(header: &str, row: impl Fn(f64, f64, f64) -> String) -> String {
    let rows = (0..12 * 40).map(|at| [at / 40, at % 40].map(f64::from)).map(|[id, frame]| row(id, frame, 0.14 * frame));
    [header.to_owned()].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

#[test]
fn heights_are_told_from_lanes_and_from_a_trackers_gaps() {
    let ramp = lanes("id,frame,x,y,z", |id, frame, x| format!("{id},{frame},{x},{id},{}", x / 12.0));
    assert_eq!(report(&Folder::new().with("in.txt", ramp), "in.txt --fps 10")["ground"], "xy");
    let head = |id: f64, frame: f64| if id == 0.0 || frame < 4.0 { 0.0 } else { 1.75 };
    for (unit, scale) in [("m", 1.0), ("cm", 100.0)] {
        let header = format!("# framerate: 10\n# id frame x/m y/m z/{unit}");
        let tracked = lanes(&header, |id, frame, x| format!("{id} {frame} {x} {id} {}", head(id, frame) * scale));
        assert!(recorded(&tracked, "", ["y"]).iter().all(|[y]| y.abs() < 1e-3), "{unit}");
    }
    let y_up = lanes("# framerate: 10", |id, frame, x| format!("{id} {frame} {x} 0 {id}"));
    assert!(recorded(&y_up, " --ground xz", ["id", "z"]).iter().all(|[id, z]| (id - z).abs() < 0.1));
}

#[test]
fn people_abreast_are_no_swapped_columns_and_midnight_is_named() {
    let abreast = lanes("# framerate: 1", |id, frame, x| format!("{id} {frame} {} {}", 10.0 * x, 0.6 * id));
    assert_eq!(report(&Folder::new().with("in.txt", abreast), "in.txt")["agents"], 12);
    let text = b"id,time,x,y\n1,23:59:59,0,0\n1,00:00:00,1,0\n";
    let error = rootstep::Trajectory::from_bytes("in.csv", text, &rootstep::TrajectorySettings::new()).unwrap_err();
    assert!(error.to_string().contains("cross midnight"), "{error}");
}
