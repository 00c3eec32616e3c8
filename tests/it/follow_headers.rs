//! What follow makes of a file's headings and comments, and how it names them.

use crate::run_folder::{Folder, number};

/// One person's 3 s at 1 m/s, in rows made from the frame at 10 a second and the metres gone.
fn walk(head: &str, row: impl Fn(u32, f64) -> String) -> Folder {
    let rows = (0..=30).map(|frame| row(frame, f64::from(frame) / 10.0) + "\n");
    Folder::new().with("in", format!("{head}\n{}", rows.collect::<String>()))
}

#[track_caller]
fn assert_walks(folder: &Folder, flags: &str) {
    folder.json(&format!("follow in --record out.csv {flags}"));
    let last = folder.rows("out.csv").pop().unwrap();
    assert!((number(&last, "time") - 3.0).abs() < 1e-6 && (number(&last, "x") - 3.0).abs() < 0.03, "{last:?}");
}

#[test]
fn a_date_is_the_time_only_where_nothing_else_is() {
    let note = "01/02/2026 09:00";
    assert_walks(&walk("id,datetime,time,x,y", |_, gone| format!("1,{note},{gone},{gone},0")), "");
    let counted = |head: &str| walk(head, |frame, gone| format!("1,{note},{frame},{gone},0"));
    assert_walks(&counted("# framerate: 10\nid,datetime,frame,x,y"), "");
    assert_walks(&counted("id,datetime,frame,x,y"), "--fps 10");
    let dated = |head: &str| walk(head, |frame, gone| format!("1,2026-03-01 09:00:{gone:04.1},{frame},{gone},0"));
    assert_walks(&dated("id,DateTime,frame,x,y"), "");
    assert_walks(&dated("id,DateTime,count,x,y"), "");
    assert_walks(&dated("a,b,c,d,e"), "--columns id,datetime,-,x,y");
}

#[test]
fn degrees_beside_x_and_y_are_not_looked_at() {
    assert_walks(&walk("id,time,x,y,lat,latitude", |_, gone| format!("1,{gone},{gone},0,45N,45")), "");
}

#[test]
fn an_error_names_a_column_as_it_was_written() {
    for (text, flags, words) in [
        ("id,time,x,y,heading_deg\n1,0,0,0,north", "", "in column heading_deg is"),
        ("id,time,x,y,Heading (deg)\n1,0,0,0,north", "", "in column Heading (deg) is"),
        ("id,time,Pos X,y\n1,0,far,0", "", "in column Pos X is"),
        ("id,Timestamp,x,y\n1,,0,0", "", "column Timestamp is empty"),
        ("Agent,t,x,y\n,0,0,0", "", "column Agent is empty"),
        ("id,DateTime,x,y\n1,1/2/26 9:00:00,0,0", "", "in column DateTime is"),
        ("1 0 0 0 north", " --columns id,time,x,y,compass_deg", "in column compass_deg is"),
        ("timestep_time;person_id;person_x;person_y;person_angle\n0;a;0;0;north", "", "in column person_angle is"),
        ("id,time,x,y,heading_deg,HeadingDeg\n1,0,0,0,0,0", "", "could both be heading_deg"),
    ] {
        Folder::new().with("in", text).assert_refused(&format!("follow in{flags}"), words);
    }
}

#[test]
fn a_comment_whose_unit_makes_no_sense_is_named() {
    let file = |comment: &str, scale: f64| {
        walk(&format!("# framerate: 10\n{comment}"), |frame, gone| format!("1 {frame} {} 0", gone * scale))
    };
    for comment in ["# focal length in mm", "# statures in cm"] {
        let warning = file(comment, 1.0).run("follow in").err;
        assert!(warning.contains(&format!("{comment:?} sets the unit")) && warning.contains("--unit m"), "{warning}");
        assert_walks(&file(comment, 1.0), "--unit m");
    }
    assert_eq!(file("# positions in cm", 100.0).run("follow in").err, "");
    file("# corridor width in m", 100.0).assert_refused("follow in", "\"# corridor width in m\" sets the unit");
}

#[test]
fn feet_are_a_unit_in_a_comment_and_in_a_header() {
    assert_walks(
        &walk("# framerate: 10\n# id frame x/ft y/ft", |frame, gone| format!("1 {frame} {} 0", gone / 0.3048)),
        "",
    );
    assert_walks(&walk("id,time,x/ft,y/ft", |_, gone| format!("1,{gone},{},0", gone / 0.3048)), "");
}

#[test]
fn a_cell_that_says_it_has_no_value_is_a_gap() {
    for blank in ["n/a", "N/A", "#N/A", "None"] {
        let x = |frame: u32, gone: f64| if frame == 7 { blank.to_owned() } else { gone.to_string() };
        let folder = walk("id,time,x,y", |frame, gone| format!("1,{gone},{},0", x(frame, gone)));
        assert_walks(&folder, "");
        assert!(folder.run("follow in").err.contains("skipped 1 row with no position"), "{blank}");
    }
}
