//! Any bytes below the opening of each format of trajectory, which a fuzzer would be slow to find.

#![no_main]

use rootstep::TrajectorySettings;

const OPENINGS: [&[u8]; 8] = [
    b"# framerate: 25\n# id frame x/m y/m z/m\n1 0 0 0 1.7\n",
    b"id,time,x,y,z,heading_deg\n",
    b"id,time,lon,lat\n1,2026-03-01 09:00:00,11.5,48.1\n",
    b"pedestrianId simTime endTime-PID1 startX-PID1 startY-PID1 endX-PID1 endY-PID1\n",
    b"$VISION\n* Table\n$PEDESTRIAN:SIMSEC;NO;COORDCENT\n",
    b"timestep_time;person_angle;person_id;person_x;person_y\n",
    b"<fcd-export><timestep time=\"0\"><person id=\"a\" x=\"0\" y=\"0\" angle=\"9\"/></timestep>",
    b"\x1f\x8b\x08\0\0\0\0\0\0\x03",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    let settings = match choice {
        ..128 => TrajectorySettings::new(),
        _ => TrajectorySettings::new().columns("time,id,x,-,y"),
    };
    rootstep_fuzz::follow(&[OPENINGS[usize::from(choice) % OPENINGS.len()], rest].concat(), &settings);
});
