//! The formats that follow reads, and the readings that it refuses.

use std::io::Write;

use rootstep::{Bank, FollowSettings, Trajectory, TrajectoryPlayer, TrajectorySettings};

use crate::run_folder::{Folder, number};

/// A row of [`walks`]: the id, the frame at 2.5 a second, the time, and x and y on a map.
struct Seen {
    id: u32,
    frame: u32,
    time: f64,
    x: f64,
    y: f64,
}

/// Three people who walk side by side at (1, 0.75) m/s for 8 s. Their compass bearing is 53.13°.
fn walks(head: &str, row: impl Fn(Seen) -> String) -> String {
    let seen = (0..=20).flat_map(|frame| {
        let time = f64::from(frame) * 0.4;
        (1..=3).map(move |id| Seen { id, frame, time, x: time, y: 2.0 * f64::from(id) + 0.75 * time })
    });
    seen.fold(head.to_owned(), |text, seen| text + &row(seen) + "\n")
}

/// Checks that the three go 8 m along x and 6 m along the map's y, in 8 s, facing their way.
#[track_caller]
fn assert_walks(folder: &Folder, arguments: &str) {
    let report = folder.json(&format!("follow {arguments} --record out.csv"));
    assert!(report["agents"] == 3 && (report["seconds"].as_f64().unwrap() - 8.0).abs() < 1e-6, "{report:#}");
    let rows = folder.rows("out.csv");
    for (first, last) in rows[..3].iter().zip(&rows[rows.len() - 3..]) {
        let gone = ["x", "y", "z"].map(|axis| number(last, axis) - number(first, axis));
        assert!(gone.iter().zip([8.0, 0.0, -6.0]).all(|(a, b)| (a - b).abs() < 0.05), "{arguments}: {gone:?}");
        assert!((number(last, "heading_deg") - (180.0 - 53.13)).abs() < 3.0, "{arguments}: {last:?}");
    }
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn pedpy(head: &str) -> String {
    walks(head, |at| format!("{} {} {} {} 1.76", at.id, at.frame, at.x, at.y))
}

fn sumo_xml() -> String {
    let text = walks("<?xml version=\"1.0\"?>\n<!-- <configuration/> -->\n<fcd-export>\n", |at| {
        let open = format!("<timestep time=\"{}\"><vehicle id=\"bus\" x=\"0\" y=\"0\"/>", at.time);
        let person = format!("<person id=\"p{}\" x=\"{}\" y=\"{}\" angle=\"53.13\"/>", at.id, at.x, at.y);
        [if at.id == 1 { &open } else { "" }, &person, if at.id == 3 { "</timestep>" } else { "" }].concat()
    });
    text + "</fcd-export>\n"
}

#[test]
fn every_format_gives_the_same_walks_plain_or_gzipped() {
    let vadere =
        "#IDXCOL=2\npedestrianId simTime endTime-PID1 startX-PID1 startY-PID1 endX-PID1 endY-PID1 targetId-PID2\n";
    let footstep = |Seen { id, time, x, y, frame }| match frame {
        20 => String::new(),
        _ => format!("{id} {time} {} {x} {y} {} {} 8", time + 0.4, x + 0.4, y + 0.3),
    };
    let viswalk = "$VISION\n* Date: 1 2 2026\n* SimSec;No;CoordCent\n$PEDESTRIAN:";
    let texts = [
        pedpy("#framerate: 2.5\n#ID frame x[in m] y[in m] z[in m]\n"),
        pedpy("# video frame rate: 50\n# framerate: 2.5 fps\n# Person ID Frame x/m y/m z/m\n"),
        walks("#framerate: 2.5\n#ID\tFR\tX\tY\tZ\tA\tB\tANGLE\tCOLOR\n", |at| {
            format!("{} {} {} {} 0 0.2 0.2 36.87 0", at.id, at.frame, at.x, at.y)
        }),
        walks(vadere, footstep),
        walks(&format!("{viswalk}NO;SIMSEC;COORDCENTX;COORDCENTY\n"), |at| {
            format!("{};{:.2};{:.3};{:.3}", at.id, at.time, at.x, at.y)
        }),
        walks(&format!("{viswalk}SIMSEC;NO;COORDCENT\n"), |at| {
            format!("{:.2};{};{} {} 0.000", at.time, at.id, at.x, at.y)
        }),
        walks("timestep_time;person_angle;person_id;person_x;person_y;vehicle_id\n0.00;;;;;bus\n", |at| {
            format!("{:.2};53.13;p{};{:.2};{:.2};", at.time, at.id, at.x, at.y)
        }),
        sumo_xml(),
        walks("id,time,x,y\n", |at| format!("{},2026-03-01 09:00:{:04.1},{},{}", at.id, at.time, at.x, at.y)),
        walks("id,time,x,y\n", |at| {
            format!("{0},2026-03-01T0{0}:00:{1:04.1}+0{0}:00,{2},{3}", at.id, at.time, at.x, at.y)
        }),
        walks("id;time;x;y\n", |at| {
            format!("{};09:00:{:04.1};{:.2};{:.2}", at.id, at.time, at.x, at.y).replace('.', ",")
        }),
        // At latitude 45° on WGS 84, a degree of longitude is 78,847 m and one of latitude 111,132 m.
        walks("id,time,lon,lat\n", |at| {
            format!("{},{},{},{}", at.id, at.time, 7.0 + at.x / 78847.0, 45.0 + at.y / 111132.0)
        }),
        walks("id,time,x,y\nTotal,,1,1\n", |at| format!("{},{},{},{}", at.id, at.time, at.x, at.y)) + "All,8,9,9\n",
    ];
    for text in texts {
        let folder = Folder::new().with("in", &text).with("in.gz", gzipped(&text));
        assert_walks(&folder, "in");
        assert_walks(&folder, "in.gz");
    }
}

#[cfg(feature = "sqlite")]
#[test]
fn a_database_of_jupedsims_gives_the_same_walks() {
    let tables = "CREATE TABLE metadata (key, value); INSERT INTO metadata VALUES ('fps', '2.5');
        CREATE TABLE trajectory_data (frame, id, pos_x, pos_y, ori_x, ori_y);";
    let insert = |at: Seen| {
        format!("INSERT INTO trajectory_data VALUES ({}, {}, {}, {}, 0.8, 0.6);", at.frame, at.id, at.x, at.y)
    };
    let folder = Folder::new();
    let create = |name, sql: &str| rusqlite::Connection::open(folder.path(name)).unwrap().execute_batch(sql).unwrap();
    create("in.sqlite", &walks(tables, insert));
    create("other.csv", "CREATE TABLE people (name)");
    assert_walks(&folder, "in.sqlite");
    folder.assert_refused("follow other.csv", "lacks JuPedSim's tables");
    folder.assert_refused("follow in.sqlite --record other.csv", "this is an input file");
}

#[test]
fn an_implausible_reading_names_its_cause_and_the_columns_mend_it() {
    let eth = |at: Seen| format!("{:e} {:e} {} 0 {} 1 0 0.75", f64::from(at.frame), f64::from(at.id), at.x, at.y);
    let degrees = |at: Seen| format!("{},{},{},{}", at.id, at.time, 7.0 + at.x / 78847.0, 45.0 + at.y / 111132.0);
    for (text, flags, cause, columns) in [
        (
            walks("", |at| format!("{}\t{}\t{}\t{}", at.frame, at.id, at.x, at.y)),
            " --fps 2.5",
            "--columns frame,id,x,y,",
            "frame,id,x,y",
        ),
        (walks("", eth), " --fps 2.5", "--columns frame,id,x,-,y", "frame,id,x,-,y"),
        (walks("id,time,x,y\n", degrees), "", "degrees of longitude", "id,time,lon,lat"),
        (
            walks("id,time,x,y\n", |at| format!("{},{},{},{}", at.id, at.frame * 400, at.x, at.y)),
            "",
            "milliseconds",
            "id,time_ms,x,y",
        ),
        (
            walks("walker,time,x,y\n", |at| format!("{},{},{},{}", at.id, at.time, at.x, at.y)),
            "",
            "\"walker\" went unread",
            "id,time,x,y",
        ),
        (walks("", |at| format!("a,{},{},{},{},9", at.time, at.id, at.x, at.y)), "", "--columns", "-,time,id,x,y"),
        (
            walks("Walks\nwho,when,east (cm),north (cm)\n", |at| {
                format!("{},{},{},{}", at.id, at.time, 100.0 * at.x, 100.0 * at.y)
            }),
            "",
            "--columns",
            "id,time,x,y",
        ),
    ] {
        let folder = Folder::new().with("in", text);
        folder.assert_refused(&format!("follow in{flags}"), cause);
        assert!(!folder.run(&format!("follow in{flags}")).err.contains("--unit cm"));
        assert_walks(&folder, &format!("in{flags} --columns {columns}"));
    }
}

#[test]
fn damaged_files_and_wrong_columns_are_refused_with_their_place() {
    let packed = gzipped(&pedpy("# framerate: 2.5\n"));
    let xml = sumo_xml();
    for (bytes, flags, words) in [
        (&packed[..packed.len() / 2], "", "in: the gzip data is damaged or cut short"),
        (xml.trim_end_matches("</fcd-export>\n").as_bytes(), "", "the XML is cut short"),
        (xml.replacen("x=\"0.4\"", "x=\"far\"", 1).as_bytes(), "", "in, line 7: x=\"far\""),
        (b"<routes/>", "", "only SUMO's fcd-export"),
        (b"\x89HDF\r\n\x1a\n", "", "PedPy"),
        (b"id,time,x,y\n1,01/02/2026 09:00:00,0,0\n", "", "line 2: \"01/02/2026 09:00:00\""),
        (b"id,time,x,y\n1,01/02/26 09:00:00,0,0\n", "", "the year first"),
        (b"id,time,x,y\n1,09:00:00,0,0\n1,1,1,0\n", "", "both dates and numbers"),
        (b"1,0,0,0\n1,1,oops,0\n", " --columns id,time,x,y", "in, line 2: \"oops\""),
        (b"1 0 0 0\n", " --columns id,tme,x,y", "did you mean `time`?"),
        (b"1 0 0 0\n", " --columns id,time,x,x", "could both be x"),
        (b"1 0 0 0\n", " --columns id,time,x,y,z", "4 values, but --columns names more"),
    ] {
        Folder::new().with("in", bytes).assert_refused(&format!("follow in{flags}"), words);
    }
}

#[test]
fn no_output_replaces_a_trajectory_of_any_format() {
    let text = pedpy("# framerate: 2.5\n");
    let dated = "id,time,x,y\nann,2026-03-01 09:00:00,0,0\n";
    for bytes in [gzipped(&text), sumo_xml().into_bytes(), dated.into()] {
        let folder = Folder::new().with("in.txt", &text).with("kept.txt", bytes);
        folder.assert_refused("follow in.txt --record kept.txt", "this is an input file");
    }
}

#[test]
fn a_table_of_many_megabytes_keeps_its_units_its_rows_and_its_line_numbers() {
    let note = "n".repeat(1000);
    let rows: String = (0..10_000).map(|row| format!("1;{},0;{row},0;0;{note}\n", 10 * row)).collect();
    let text = format!("Title\nid;time;x;y;note\n;ms;cm;cm;\n{rows}");
    let read = |text: &str| Trajectory::from_bytes("big", text.as_bytes(), &TrajectorySettings::new());
    let mut player = TrajectoryPlayer::new(read(&text).unwrap(), Bank::builtin(), &FollowSettings::new()).unwrap();
    assert_eq!(player.frames_left(), 9999);
    (0..9999).for_each(|_| player.step().unwrap());
    assert!((player.crowd().positions()[0][0] - 99.99).abs() < 0.03 && player.report().error_p95_m < 0.03);
    assert_eq!(read(&(text + "1;far;0;0;\n")).unwrap_err().place(), Some("big, line 10004"));
}
