//! Root tracks as people and spreadsheets save them.

use rootstep::{ClipSettings, ErrorKind, Playback};

use crate::import::{assert_near, assert_refused, read, read_with, warns};

const CLEAN: &str = "t,x,y,z,yaw_deg\n0,0,0.9,0,0\n0.5,-0.25,0.9,1250.5,10\n1,-0.5,0.9,2500.125,20\n";

fn yaw_deg(yaws: &[f64]) -> f64 {
    let rows: String = yaws.iter().enumerate().map(|(time, yaw)| format!("{time},0,0,0,{yaw}\n")).collect();
    read("a.csv", format!("t,x,y,z,yaw_deg\n{rows}")).turn().to_degrees()
}

#[test]
fn every_way_of_saving_gives_the_same_clip() {
    let clean = read("a.csv", CLEAN);
    assert_near(clean.travel(), [-0.5, 0.0, 2500.125], 1e-9);
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let saved = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        format!("# {}", CLEAN.replace(',', "   ")),
        CLEAN.replace(',', " , ").replace('\n', "\n,,,,\n\n"),
        CLEAN.replace("t,x,y,z,yaw_deg", "Time (s),X [m],\"Y\", Z ,Yaw (°)"),
        CLEAN.replace("yaw_deg\n", "yaw\ns,m,m,m,deg\n"),
        CLEAN.replace('\n', ",\"a note,\nover two lines\"\n").replacen("\"a note,\nover two lines\"", "notes", 1),
        CLEAN.replace("1250.5", "\"1,250.5\"").replace("-0.25", "(0.25)").replace("-0.5", "\u{2212}0.5"),
        format!("sep=,\nWalk, take 3\n# x and z in metres\n\n{CLEAN}"),
        format!("Position t x y z of the hero\n{CLEAN}"),
        format!("# t, x, y, z, yaw_deg, pitch_deg\n# 30 fps, take 2 of 3\n{CLEAN}"),
        CLEAN.replace(',', " ").replace("t x y z yaw_deg", "t (s) x [m] y z yaw (deg)"),
        "yaw_deg,z,y,x,t\n0,0,0.9,0,0\n10,1250.5,0.9,-0.25,0.5\n20,2500.125,0.9,-0.5,1".into(),
        german.replace("1250", "1.250").replace("2500", "2\u{a0}500"),
        german,
    ];
    for text in saved {
        assert_eq!(read("a.csv", text.as_str()), clean, "{text}");
        assert_eq!(read("a.csv", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), clean, "{text}");
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    for (text, words) in [
        ("t;x;y;z;yaw_deg\n0;0;0;0;0\n1;0;0;1.250;0\n", "line 3: \"1.250\" could be 1.25 or 1250"),
        ("t;x;y;z;yaw_deg\n0;0;0,9;0;0\n\n\n1;0;0.9;1;0\n", "line 5: \"0.9\" in column y"),
        ("t,x,y,z,yaw_deg\n0,0,0,9,0,0\n", "line 2: 6 values"),
        ("t,x,y,z,yaw_deg,marker\n0,0,0,0,0,\n1,0,0,1,4,0,\n", "line 3: 7 values"),
        ("t,x,y,z,yaw_deg,marker\n0,0,0,0,0,left\n1,0,0,1,4,0,right\n", "line 3: 7 values"),
        ("t,x,y,z,yaw\n0,0,0,0,0\n", "degrees or in radians"),
        ("t,x,y,z,yaw_deg,pitch\n0,0,0,0,0,0\n", "pitch_deg or pitch_rad"),
        ("t,x,X,y,z,yaw_deg\n0,0,0,0,0,0\n", "could both be x"),
        ("t,x,y,z (cm),yaw_deg\ns,m,m,m,deg\n0,0,0,0,0\n", "another unit"),
        ("t,x,y,z,yaw_deg\n0,0,0,0,0\n#N/A,0,0,1,0\n", "line 3: \"#N/A\" in column t"),
        ("t,x,y,z,yaw_deg\n0,0,0,0,0\n1,0,0,NaN,0\n", "line 3: \"NaN\" in column z"),
        ("t,x,y,z,yaw_deg\n0,0,0,0,0\n1,0,0\n", "line 3: column z is empty"),
        ("t,x,y,z,yaw_deg\n1,0,0,0,0\n1,0,0,1,0\n", "line 3: its time"),
        ("t,x,y,z,yaw_deg,note\n0,0,0,0,0,\"open\n1,0,0,1,0,\n", "line 2: a quotation mark"),
        ("t,x,y,yaw_deg\n0,0,0,0\n", "no column z"),
        ("t,x,y,z\n0,0,0,0\n", "no column yaw_deg"),
        ("t,x,y,z,qx,qy,qz\n0,0,0,0,0,0,0\n", "no column qw"),
        ("t,x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0,0\n", "line 2: the quaternion is zero"),
        ("0,0,0,0,0\n1,0,0,1,0\n", "no row names the columns"),
        ("t,x,y,z,yaw_deg\n", "no rows"),
    ] {
        assert_refused("a.csv", text, words);
    }
}

#[test]
fn yaw_is_unwrapped_only_when_it_lies_within_one_turn() {
    assert_near([yaw_deg(&[0.0, 120.0, -120.0, 0.0])], [360.0], 1e-6);
    assert_near([yaw_deg(&[10.0, 350.0, 340.0])], [-30.0], 1e-6);
    assert_near([yaw_deg(&[0.0, 270.0])], [270.0], 1e-6);
    assert_near([yaw_deg(&[0.0, 270.0, 540.0])], [540.0], 1e-6);
    assert_near([yaw_deg(&[0.0, 180.0, 360.0])], [360.0], 1e-6);
}

#[test]
fn quaternions_may_stand_for_the_angles() {
    let clip = read("a.csv", "t,x,y,z,qw,qx,qy,qz\n0,0,0,0,1,0,0,0\n1,0,0,1,1,0,1,0\n");
    assert_near([clip.turn().to_degrees()], [90.0], 1e-9);
}

#[test]
fn units_in_the_header_are_applied_once() {
    let text = "time_ms,x_cm,y_cm,z_cm,yaw_rad\n0,0,90,0,0\n500,0,90,150,0.5\n";
    for settings in [ClipSettings::new(), ClipSettings::new().unit(0.01)] {
        let clip = read_with("a.csv", text, &settings);
        assert_near([clip.duration(), clip.travel()[2], clip.turn()], [0.5, 1.5, 0.5], 1e-9);
    }
}

#[test]
fn a_file_can_carry_its_playback_and_markers() {
    let clip = read("a.csv", "# playback: once;;\nt;x;y;z;yaw_deg;marker\n1;0;0;0;0;\n1,5;0;0;1;0;left\n2;0;0;2;0\n");
    assert_eq!(clip.playback(), Playback::Once);
    assert_eq!(clip.markers().iter().map(|m| (m.name.as_str(), m.time)).collect::<Vec<_>>(), [("left", 0.5)]);
}

#[test]
fn a_misspelt_optional_column_gets_a_warning() {
    assert!(warns(&read("a.csv", "t,x,y,z,yaw_deg,pich_deg\n0,0,0,0,0,5\n"), "pitch_deg"));
}

#[test]
fn more_than_a_million_rows_are_refused() {
    let rows: String = (0..=1_000_000).map(|time| format!("{time},0,0,0,0\n")).collect();
    assert_eq!(assert_refused("a.csv", format!("t,x,y,z,yaw_deg\n{rows}"), "million").kind(), ErrorKind::Limit);
}

#[test]
fn a_unit_after_a_space_belongs_to_its_heading() {
    assert_near(read("a.csv", "t yaw_deg x y z (cm)\n0 0 0 0 0\n1 0 0 0 140\n").travel(), [0.0, 0.0, 1.4], 1e-9);
}

#[test]
fn footfalls_may_be_in_any_letter_case() {
    let text = "t,x,y,z,yaw_deg,marker\n0,0,0,0,0,Left\n1,0,0,1,0,RIGHT\n2,0,0,2,0,Clap\n3,0,0,3,0,7\n4,0,0,4,0,\n";
    let clip = read_with("a.csv", text, &ClipSettings::new().mirror(true));
    assert_eq!(clip.markers().iter().map(|m| m.name.as_str()).collect::<Vec<_>>(), ["right", "left", "Clap", "7"]);
}
