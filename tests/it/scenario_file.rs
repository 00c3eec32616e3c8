//! Scenario files: what their keys mean, and what is said of a wrong one.

use rootstep::{Agent, ErrorKind, Options, Scenario, Simulation};

use crate::run_folder::Folder;

/// Seven lines: an agent that goes 2 m/s along z.
const WALKER: &str = "[[clip]]
name = 'walk'
keys = [[0, 0, 0.9, 0, 0], [1, 0, 0.9, 2, 0]]
[[group]]
name = 'a'
clip = 'walk'
# more follows
";

#[track_caller]
pub(crate) fn finished(scenario: Scenario) -> Simulation {
    let mut simulation = scenario.start(Options::new().threads(1)).unwrap();
    simulation.run().unwrap();
    simulation
}

#[track_caller]
fn parsed(text: &str) -> Scenario {
    Scenario::parse(text, ".").unwrap()
}

pub(crate) fn agent(simulation: &Simulation, number: u64) -> Agent<'_> {
    simulation.crowd().agents().find(|agent| agent.number() == number).unwrap()
}

#[track_caller]
pub(crate) fn assert_at(agent: Agent<'_>, wanted: [f64; 3], within: f64) {
    let found = agent.position();
    assert!((0..3).all(|axis| (found[axis] - wanted[axis]).abs() <= within), "{found:?} is not {wanted:?}");
}

/// Six lines at least, whose keys start at the fifth.
fn at(time: f64, command: &str, keys: &str) -> String {
    format!("[[at]]\ntime = {time}\ngroup = 'a'\ndo = '{command}'\n{keys}\n")
}

#[track_caller]
fn assert_refused(text: &str, line: usize, words: &str) {
    let message = Scenario::parse(text, ".").expect_err(text).to_string();
    let placed = [',', ':'].iter().any(|end| message.starts_with(&format!("scenario, line {line}{end}")));
    assert!(placed && message.contains(words), "wanted line {line} and `{words}`, but got: {message}");
}

#[test]
fn a_wrong_key_or_value_at_the_top_names_its_line() {
    for (top, line, words) in [
        ("secnds = 1", 1, "did you mean `seconds`?"),
        ("seconds = 1\nframes = 2", 2, "cannot both be given"),
        ("dt = 1\nDT = 2", 2, "given twice"),
        ("dt = -1", 1, "must not be negative"),
        ("dt = []", 1, "empty list"),
        ("dt = 1/60", 1, "in quotes"),
        ("dt = 0,02", 1, "with a point"),
        ("frames = 1.5", 1, "whole number"),
        ("seconds = nan", 1, "needs a number"),
        ("gravity = 9", 1, "a key of [world]"),
        ("bank = 'none.bank'", 1, "none.bank"),
        ("version = 2\nnovelty = 1", 1, "newer rootstep"),
    ] {
        assert_refused(&format!("{top}\n{WALKER}"), line, words);
    }
}

#[test]
fn a_wrong_table_names_its_line() {
    for (rest, line, words) in [
        ("cuont = 3", 8, "did you mean `count`?"),
        ("dt = 0.1", 8, "at the top of the file"),
        ("count = -1", 8, "whole number"),
        ("count = 3e9", 8, "the limit is"),
        ("position = [1, 2]", 8, "[x, y, z], not a list of 2"),
        ("rate = [2, 1]", 8, "lower first"),
        ("clip_time = 5", 8, "5"),
        ("phase = 2", 8, "at most 1"),
        ("radius = -1", 8, "zero or more"),
        ("movement = 'flyng'", 8, "did you mean `flying`?"),
        ("[[group]]\nname = 'a'\nclip = 'walk'", 8, "already a group named `a`, on line 4"),
        ("[[group]]\nclip = 'wlak'", 9, "did you mean \"walk\"?"),
        ("[[group]]\nclip = 'sprint'", 9, "builtin_clips = true"),
        ("[[group]]\nname = 'b'", 8, "`clip` is missing"),
        ("[[clip]]\nname = 'walk'\nkeys = []", 9, "already a clip named"),
        ("[[clip]]\nname = 'b'\nkeys = []", 10, "no keys"),
        ("[[clip]]\nname = 'b'\nkeys = [\n[0, 0, 0, 0, 0],\n[1, 0, 0]]", 12, "this one has 3"),
        ("[[clip]]\nname = 'b'\nvelocity = [0, 0, 1]", 8, "`duration` is missing"),
        ("[[clip]]\nname = 'b'\nfile = 'none.bvh'", 10, "none.bvh"),
        ("[world]\nwalls = [[1, 1, 1, 1]]", 9, "wall"),
        ("[world.terrain]\ncell = 1\nheights = [\n[0, 0],\n[0]]", 12, "same number of heights"),
        ("[locomotion]\nrates = [2, 1]", 8, "rate"),
    ] {
        assert_refused(&format!("{WALKER}{rest}"), line, words);
    }
}

#[test]
fn a_wrong_command_is_refused_before_the_run_however_late_it_falls() {
    for (command, keys, line, words) in [
        ("paly", "", 11, "did you mean `play`?"),
        ("play", "clip = 'walk'\nfade_in = 1", 13, "it is a key of do = \"montage\""),
        ("play", "clip = 'walk'\nfade = 1\ninertialize = 1", 14, "cannot both be given"),
        ("play", "clip = 'walk'\ndrop_outgoing = true", 13, "needs `fade`"),
        ("move", "", 8, "needs one of `by`"),
        ("blend", "clips = ['walk']\nweights = [1, 2]", 13, "2 weights for 1 clips"),
        ("blend", "clips = ['walk']\nweights = [0]", 13, "weight"),
        ("offset", "half_life = -1", 12, "zero or more"),
        ("warp", "position = [nan, 0, 0]", 12, "needs a number"),
        ("warp", "position = [1, 0, 0]", 8, "loops"),
        ("seek", "clip_time = 9", 8, "9"),
        ("attach", "to = 'a'", 8, "cycle"),
        ("attach", "to = 'b'", 12, "no group is named `b`"),
        ("despawn", &at(2000.0, "detach", ""), 12, "despawned, on line 8"),
    ] {
        assert_refused(&format!("{WALKER}{}", at(1000.0, command, keys)), line, words);
    }
}

#[test]
fn a_file_is_read_however_it_was_saved_or_typed() {
    let plain = format!("dt = 0.25\nseconds = 2\n{WALKER}extraction = 'montages-only'\nvelocity = [0.0, 0.0, 1.0]\n");
    let typed = "Version = 1\nDT = '1/4'\nSeconds = '2.0'
        [Clip]\nName = 'walk'\nKeys = [[0, 0, 0.9, 0, 0], [1, 0, 0.9, 2, 0]]
        [GROUP]\nclip = ['walk']\ncount = 1e0\nextraction = 'Montages Only'\nvelocity = [0, 0, 1]\nturn-rate-deg = 0";
    let wide: Vec<u8> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    for form in [plain.as_bytes(), typed.as_bytes(), windows.as_bytes(), &wide] {
        let folder = Folder::new().with("a.toml", form);
        let run = finished(Scenario::read(folder.path("a.toml")).unwrap());
        assert_eq!((run.frame(), run.time()), (8, 2.0));
        assert_at(agent(&run, 0), [0.0, 0.0, 2.0], 1e-6);
    }
}

#[test]
fn clip_files_and_banks_are_found_from_the_scenario() {
    let text = "seconds = 2\nbank = 'all.bank'\ngroup = [{ clip = 'walk' }, { clip = 'creep' }]
        [[clip]]\nname = 'walk'\nfile = 'clips\\walk.csv'\nunit = 'cm'\nmarkers = { step = [0.25, 0.75] }";
    let folder =
        Folder::new().with("in/a.toml", text).with("in/clips/walk.csv", "t,x,y,z,yaw_deg\n0,0,90,0,0\n1,0,90,300,0");
    rootstep::Bank::builtin().write(folder.path("in/all.bank")).unwrap();
    let scenario = Scenario::read(folder.path("in/a.toml")).unwrap();
    assert_eq!(scenario.bank().clips().next().unwrap().markers().len(), 2);
    let run = finished(scenario);
    assert_at(agent(&run, 0), [0.0, 0.0, 6.0], 1e-4);
    assert_at(agent(&run, 1), [0.0, 0.0, 0.5], 0.05);
}

#[test]
fn commands_of_one_frame_run_in_file_order_at_its_start() {
    let (teleport, push) = (at(0.4, "teleport", "position = [5, 0, 0]"), at(0.1, "move", "by = [1, 0, 0]"));
    let scenario = parsed(&format!("dt = 0.5\n{WALKER}{teleport}{push}{}", at(1.0000005, "move", "by = [0, 1, 0]")));
    for (frames, position) in [(1, [0.0, 0.0, 1.0]), (2, [6.0, 0.0, 1.0]), (3, [6.0, 1.0, 2.0])] {
        assert_at(agent(&finished(scenario.clone().frames(frames)), 0), position, 1e-6);
    }
}

#[test]
fn a_list_of_frame_times_repeats() {
    let run = finished(parsed(&format!("dt = [0.1, 0.1, 0.5]\nframes = 5\n{WALKER}")));
    assert_at(agent(&run, 0), [0.0, 0.0, 1.8], 1e-6);
    let endless = parsed(&format!("dt = 0\nseconds = 1\n{WALKER}")).start(Options::new());
    assert!(endless.unwrap_err().message().contains("never reaches"));
}

#[test]
fn a_group_is_scattered_over_its_ranges_by_the_seed() {
    let text = "frames = 0\n[[group]]\ncount = 2000\nclip = ['idle', 'run']\nclip_time = [0.5, 3]\nrate = [0.5, 2]
        heading_deg = [10, 20]\nposition = [100, 1, 0]\narea = [4, 2]";
    let run = finished(parsed(text));
    let assert_fills = |[low, high]: [f64; 2], of: &dyn Fn(Agent<'_>) -> f64| {
        let shares: Vec<_> = run.crowd().agents().map(|agent| (of(agent) - low) / (high - low)).collect();
        assert!(shares.iter().all(|share| (0.0..=1.0).contains(share)));
        assert!(shares.iter().any(|&share| share < 0.02) && shares.iter().any(|&share| share > 0.98));
    };
    assert_fills([98.0, 102.0], &|agent| agent.position()[0]);
    assert_fills([-1.0, 1.0], &|agent| agent.position()[2]);
    assert_fills([10.0, 20.0], &|agent| agent.heading().degrees());
    assert_fills([0.5, 2.0], &|agent| agent.rate());
    assert_fills([0.5, 3.0], &|agent| agent.clip_time());
    assert_ne!(finished(parsed(text).seed(1)).crowd().hash(), run.crowd().hash());
}

#[test]
fn another_number_of_agents_keeps_the_proportions_of_the_groups() {
    let scenario = parsed("frames = 0\ngroup = [{ clip = 'idle', count = 3 }, { clip = 'run' }]");
    let run = finished(scenario.clone().agents(100));
    let running = scenario.bank().find("run").unwrap();
    assert!(run.crowd().agents().filter(|agent| agent.clip() == running).map(|agent| agent.number()).eq(75..100));
    assert_eq!(scenario.agents(1 << 40).start(Options::new()).unwrap_err().kind(), ErrorKind::Limit);
}

/// Pairs, a chain, a whole group on one driver, single agents, and a group that leaves.
const FAMILIES: &str = "seconds = 1\ngroup = [
    { name = 'riders', count = 9, clip = 'idle' },
    { name = 'leavers', count = 5, clip = 'run' },
    { name = 'horses', count = 11, clip = ['jog', 'jog_arc_left'], area = [9, 9] },
    { name = 'hats', count = 4, clip = 'idle' },
    { name = 'bus', clip = 'sprint' },
    { name = 'passengers', count = 6, clip = 'idle' },
    { clip = 'walk' },
]
at = [
    { time = 0.25, group = 'hats', do = 'attach', to = 'riders', offset = [0, 1, 0] },
    { time = 0.5, group = 'riders', do = 'attach', to = 'horses', offset = [0, 1.5, 0] },
    { time = 0.5, group = 'leavers', do = 'despawn' },
    { time = 0.75, group = 'passengers', do = 'attach', to = 'bus' },
]";

#[test]
fn followers_pair_off_in_order_or_share_a_single_driver() {
    let run = finished(parsed(FAMILIES));
    let [x, _, z] = agent(&run, 16).position();
    assert_at(agent(&run, 2), [x, 1.5, z], 1e-5);
    assert_at(agent(&run, 27), [x, 2.5, z], 1e-5);
    assert_at(agent(&run, 35), agent(&run, 29).position(), 1e-5);
    assert_refused(&FAMILIES.replace("count = 9", "count = 12"), 13, "cannot pair off");
}

#[test]
fn the_shards_of_a_file_add_up_to_the_whole() {
    for scenario in [parsed(FAMILIES), parsed(FAMILIES).agents(100)] {
        let whole = finished(scenario.clone());
        for count in [2, 3, 50] {
            let shards: Vec<_> = (0..count).map(|index| finished(scenario.clone().shard(index, count))).collect();
            assert!(shards.iter().all(|shard| shard.crowd().len() < whole.crowd().len()));
            assert_eq!(
                shards.iter().map(|shard| shard.crowd().hash()).fold(0, u64::wrapping_add),
                whole.crowd().hash()
            );
        }
    }
}

#[test]
fn a_file_resumed_at_any_frame_gives_each_command_once() {
    let scenario = parsed(&format!("dt = [0.125, 0, 0.125]\n{FAMILIES}"));
    let whole = finished(scenario.clone());
    for frame in 0..whole.frame() {
        let snapshot = finished(scenario.clone().frames(frame)).snapshot().unwrap();
        assert_eq!(scenario.resume(&snapshot, Options::new()).unwrap().run().unwrap().hash(), whole.crowd().hash());
    }
}

#[test]
fn a_snapshot_survives_a_change_of_layout_but_not_of_meaning() {
    let snapshot = finished(parsed(FAMILIES)).snapshot().unwrap();
    let retyped = FAMILIES.replace("seconds = 1", "# longer\nseconds = 5").replace("area = [9, 9]", "Area=[9.0,9]");
    assert_eq!(parsed(&retyped).resume(&snapshot, Options::new()).unwrap().frames_left(), 240);
    let error = parsed(&FAMILIES.replace("0.75", "0.8")).resume(&snapshot, Options::new()).unwrap_err();
    assert!(error.message().contains("another scenario"));
    assert!(parsed(WALKER).resume(&snapshot, Options::new()).unwrap_err().message().contains("another bank"));
}

#[test]
fn outputs_and_locomotion_can_be_chosen() {
    let steer = at(0.0, "steer", "velocity = [0, 0, 9]");
    let text = format!("{WALKER}{steer}[outputs]\nposes = false\nevents = 4\n[locomotion]\nrates = [1, 1.25]");
    let mut run = finished(parsed(&text).seconds(2.0));
    assert!(run.crowd().poses().is_none() && run.crowd().deltas().is_some());
    assert!((agent(&run, 0).rate() - 1.25).abs() < 1e-6);
    assert!((0..61).any(|_| run.step().map(|()| !run.crowd().events().is_empty()).unwrap()));
}
