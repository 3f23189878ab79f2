//! The Timeline, on scenes that are worked out on paper.

mod common;

use common::screen::{Shown, options};
use common::{fixture, load, set};
use idletally::chart::{Ink, Theme};
use idletally::report::timeline::{self, Frame, Interval, Outline, Sight, Spot, Viewport};
use idletally::report::{Action, Options, Page, SubjectKind, View};
use idletally::time::Period;
use idletally::{Dimension, Filter, Scope};

/// Midnight before 2 March 2026, UTC.
const ORIGIN: i64 = 1_772_409_600;
const HEADER: &str = "JobID|User|Partition|State|Submit|Start|End|AllocTRES|NodeList\n";

/// Submit, Start and End are in minutes.
fn job(id: u32, user: &str, times: [f64; 3], gres: &str, nodes: &str) -> String {
    let [submit, start, end] = times.map(|minutes| ORIGIN + (minutes * 60.0).round() as i64);
    format!("{id}|{user}|gpu|COMPLETED|{submit}|{start}|{end}|cpu=1,gres/gpu{gres}|{nodes}\n")
}

/// Ann holds 8 GPU-hours, Bo 3 and Cy 1. Two GPUs are waited for in the first hour, three in the second.
fn scene() -> String {
    [
        HEADER.to_owned(),
        job(1, "ann", [0.0, 0.0, 120.0], "=4", "n[9-10]"),
        job(2, "bo", [0.0, 60.0, 150.0], "=2", "n9"),
        job(3, "cy", [60.0, 120.0, 140.0], "=3", "n9"),
    ]
    .concat()
}

fn shown(scope: &Scope, options: &Options) -> Shown {
    Shown::of(scope, &Page::View(View::Timeline), options)
}

fn minutes(from: f64, to: f64) -> Interval {
    Interval { from: ORIGIN as f64 + from * 60.0, to: ORIGIN as f64 + to * 60.0 }
}

/// All lanes, between two minutes.
fn sight(from: f64, to: f64) -> Sight {
    Sight::new(Viewport::new(minutes(from, to), Interval { from: 0.0, to: 1e6 }), 1000, 400)
}

fn frame(scope: &Scope, colour: &str, sight: &Sight) -> Frame {
    timeline::frame(scope, &options(&[("gpus.colour", colour)]), sight).unwrap()
}

/// The bars of the first day: lane, holder, the minutes, and the GPU-hours.
fn bars(scope: &Scope) -> Vec<String> {
    let table = timeline::tables(scope, &Options::new(), &sight(0.0, 1440.0), usize::MAX).swap_remove(0);
    let line = |cells: &[idletally::report::Cell]| {
        let [from, to] = [4, 5].map(|column| (cells[column].number().unwrap() as i64 - ORIGIN) / 60);
        let mark = if cells[2].raw() == "telemetry" { "" } else { "?" };
        Some(format!("{}{mark}: {} {from}-{to} {:.3}", cells[1].raw(), cells[0].raw(), cells[6].number()?))
    };
    table.rows.iter().filter_map(|row| line(&row.cells)).collect()
}

fn legend(frame: &Frame) -> Vec<String> {
    frame.legend.iter().map(|own| format!("{} {:.2}", own.label, own.hours.unwrap_or(f64::NAN))).collect()
}

/// The point at shares of the plot.
fn point(frame: &Frame, across: f64, down: f64) -> (f64, f64) {
    let plot = frame.plot;
    (f64::from(plot.left) + across * f64::from(plot.width), f64::from(plot.top) + down * f64::from(plot.height))
}

fn spot(scope: &Scope, options: &Options, sight: &Sight, across: f64, down: f64) -> Option<Spot> {
    let (x, y) = point(&timeline::frame(scope, options, sight).unwrap(), across, down);
    timeline::spot(scope, options, sight, x, y)
}

fn says(spot: &Spot, text: &str) -> bool {
    spot.lines.iter().any(|(_, line)| line.contains(text))
}

fn pixels(frame: &Frame, ink: Ink) -> f64 {
    let all = (0..frame.height).flat_map(|y| (0..frame.width).map(move |x| (x, y)));
    all.filter(|&(x, y)| frame.ink_at(x, y) == Some(ink)).count() as f64
}

#[test]
fn jobs_take_the_topmost_free_lanes_of_their_nodes() {
    let mut workspace = load(&[scene()]);
    let scope = workspace.scope(&Filter::default());
    let expected = [
        "n9, lane 1?: ann job 1 0-120 2.000",
        "n9, lane 1?: cy job 3 120-140 0.333",
        "n9, lane 2?: ann job 1 0-120 2.000",
        "n9, lane 2?: cy job 3 120-140 0.333",
        "n9, lane 3?: bo job 2 60-150 1.500",
        "n9, lane 4?: bo job 2 60-150 1.500",
        "n9, lane 5?: cy job 3 120-140 0.333",
        "n10, lane 1?: ann job 1 0-120 2.000",
        "n10, lane 2?: ann job 1 0-120 2.000",
    ];
    assert_eq!(bars(&scope), expected);
    let prose = shown(&scope, &Options::new()).prose();
    assert!(
        prose.contains("Jobs held 12 GPU-hours on 2 nodes. The queue was longest on 2 Mar 2026, at 3 GPUs."),
        "{prose}"
    );
    assert!(prose.contains("our own arrangement"));
    // With nothing measured, holders are the first colouring.
    assert_eq!(legend(&frame(&scope, "", &sight(0.0, 150.0))), ["ann 8.00", "bo 3.00", "cy 1.00"]);
    assert_eq!(legend(&frame(&scope, "class", &sight(90.0, 130.0))), ["Unmeasured 3.83"]);
}

#[test]
fn a_point_of_the_picture_has_its_jobs_colour_and_leads_to_the_job() {
    let mut workspace = load(&[scene()]);
    let (scope, sight) = (workspace.scope(&Filter::default()), sight(0.0, 150.0));
    let frame = frame(&scope, "", &sight);
    // By minute and by lane, of seven.
    for (minute, lane, expected) in [(30.0, 0, Some(0)), (130.0, 1, Some(2)), (70.0, 3, Some(1)), (30.0, 3, None)] {
        let (across, down) = (minute / 150.0, (f64::from(lane) + 0.5) / 7.0);
        let (x, y) = point(&frame, across, down);
        assert_eq!(frame.ink_at(x as u32, y as u32), Some(expected.map_or(Ink::Paper, Ink::Nth)));
        let found = spot(&scope, &Options::new(), &sight, across, down);
        assert_eq!(found.and_then(|own| own.action), expected.map(|place| Action::Open(Page::Job(place.into()))));
    }
    let of_bo = spot(&scope, &Options::new(), &sight, 0.5, 0.5).unwrap();
    assert!(says(&of_bo, "bo · 2 GPUs · waited 1 h") && says(&of_bo, "2 Mar 2026 01:00 to 02:30"), "{of_bo:?}");
    assert_eq!(spot(&scope, &Options::new(), &sight, -0.05, 0.95).unwrap().action, Some(SubjectKind::Node.open("n10")));
}

#[test]
fn the_queue_is_everybodys_whoever_is_selected() {
    let mut workspace = load(&[scene()]);
    let scope = workspace.scope(&Filter { period: None, terms: vec![(Dimension::User, "ann".to_owned())] });
    assert_eq!(bars(&scope).len(), 4);
    let queue = timeline::tables(&scope, &Options::new(), &sight(0.0, 24.0 * 40.0), 0).swap_remove(1);
    let means: Vec<f64> = queue.rows.iter().take(4).filter_map(|row| row.cells[2].number()).collect();
    assert_eq!(means, [2.0, 2.5, 3.0, 0.0]);
    assert!(shown(&scope, &Options::new()).prose().contains("Everybody's queue"));
}

#[test]
fn the_period_cuts_the_bars_and_the_zone_names_the_times() {
    let mut workspace = load(&[scene()]);
    set(&mut workspace, "timezone", "Asia/Kolkata");
    let period = Period { from: ORIGIN + 130 * 60, to: ORIGIN + 145 * 60 };
    let scope = workspace.scope(&Filter { period: Some(period), terms: Vec::new() });
    assert_eq!(shown(&scope, &Options::new()).0.timeline.unwrap().opening.time, minutes(130.0, 145.0));
    assert_eq!(legend(&frame(&scope, "class", &sight(0.0, 150.0))), ["Unmeasured 1.00"]);
    let frame = frame(&scope, "", &sight(10.5, 59.5));
    assert!(frame.caption.starts_with("2 Mar 2026 05:40 to 06:29 (Asia/Kolkata)"), "{}", frame.caption);
    assert_eq!(frame.period, Period { from: ORIGIN + 600, to: ORIGIN + 3600 });
}

#[test]
fn jobs_shorter_than_a_pixel_are_merged_and_keep_their_area() {
    // For a day, Ann has 30 seconds of every minute and Bo 15. Cy has one second, alone on another node.
    let mut text = HEADER.to_owned() + &job(1, "cy", [700.0, 700.0, 700.0 + 1.0 / 60.0], "=1", "b");
    for minute in 0..1440 {
        let at = f64::from(minute);
        text += &job(2 * minute + 2, "ann", [at, at, at + 0.5], "=1", "a");
        text += &job(2 * minute + 3, "bo", [at + 0.5, at + 0.5, at + 0.75], "=1", "a");
    }
    let mut workspace = load(&[text]);
    let (scope, sight) = (workspace.scope(&Filter::default()), sight(0.0, 1440.0));
    let frame = frame(&scope, "", &sight);
    assert_eq!(legend(&frame), ["ann 12.00", "bo 6.00", "cy 0.00"]);
    assert!(frame.caption.contains("short bars merged"));
    let [ann, bo, cy] = [0, 1, 2].map(|index| pixels(&frame, Ink::Nth(index)));
    // The lane has half of the plot, less its gap, and a shade is right to within a pixel of its 25 or so.
    let lane = f64::from(frame.plot.width * frame.plot.height) / 2.0;
    assert!((ann / lane - 0.5).abs() < 0.06 && (bo / lane - 0.25).abs() < 0.06 && cy >= 1.0, "{ann} {bo} {cy}");
    let merged = spot(&scope, &Options::new(), &sight, 0.3, 0.25).unwrap();
    assert!(merged.title.ends_with(" jobs") && merged.action.is_none());
    assert!(merged.closer.unwrap().time.length() < sight.viewport.time.length());
    let alone = spot(&scope, &Options::new(), &sight, 700.0 / 1440.0, 0.75).unwrap();
    assert_eq!(alone.action, Some(Action::Open(Page::Job(0))));
    let listed = timeline::tables(&scope, &Options::new(), &sight, 1440).swap_remove(0);
    assert!(listed.rows.iter().all(|row| row.cells[0].raw().starts_with("ann")));
    assert!(listed.notes[0].contains("Another 1,441 bars have 6 allocated GPU-hours"), "{:?}", listed.notes);
}

#[test]
fn lanes_too_low_to_draw_share_a_row() {
    // Of each node's four GPUs, Ann has three and Bo one.
    let of_node = |node: u32| {
        let name = format!("n{node}");
        job(2 * node, "ann", [0.0, 0.0, 60.0], "=3", &name) + &job(2 * node + 1, "bo", [0.0, 0.0, 60.0], "=1", &name)
    };
    let mut workspace = load(&[HEADER.to_owned() + &(1..=500).map(of_node).collect::<String>()]);
    let (scope, sight) = (workspace.scope(&Filter::default()), sight(0.0, 60.0));
    let frame = frame(&scope, "", &sight);
    assert!(frame.caption.contains("2,000 lanes, several to a row") && frame.plot.height == 400);
    assert_eq!(legend(&frame), ["ann 1500.00", "bo 500.00"]);
    let [ann, bo] = [0, 1].map(|index| pixels(&frame, Ink::Nth(index)));
    // To within half a pixel of a row's eleven or twelve.
    assert!((bo / (ann + bo) - 0.25).abs() < 0.5 / 11.0, "{ann} {bo}");
    let first = spot(&scope, &Options::new(), &sight, 0.5, 0.001).unwrap();
    assert!(says(&first, "n1 to n") && first.closer.unwrap().lanes.length() < 100.0, "{first:?}");
}

#[test]
fn slices_have_a_lane_each_and_weigh_their_share_of_the_card() {
    let slices = job(1, "ann", [0.0, 0.0, 420.0], ":nvidia_a100_1g.10gb=2,gres/gpu=2", "a");
    let mut workspace = load(&[HEADER.to_owned() + &slices]);
    let expected = ["a, lane 1?: ann job 1 0-420 1.000", "a, lane 2?: ann job 1 0-420 1.000"];
    assert_eq!(bars(&workspace.scope(&Filter::default())), expected);
}

#[test]
fn what_has_no_node_or_no_dates_is_said() {
    let text = "JobID|User|Partition|Start|Elapsed|AllocTRES\n\
                1|ann|gpu|2026-03-02T00:00:00|01:00:00|gres/gpu=1\n2|bo|gpu||02:30:00|gres/gpu=2\n";
    let mut workspace = load(&[text]);
    let scope = workspace.scope(&Filter::default());
    assert_eq!(bars(&scope), ["gpu (no node), lane 1?: ann job 1 0-60 1.000"]);
    let prose = shown(&scope, &Options::new()).prose();
    for phrase in ["Export NodeList", "Another 5 GPU-hours have no dates", "To see the queue, export Submit"] {
        assert!(prose.contains(phrase), "{prose}");
    }
    assert_eq!(timeline::tables(&scope, &Options::new(), &sight(0.0, 60.0), 9).len(), 1);
}

#[test]
fn data_without_gpus_or_times_is_told_what_to_export() {
    for (text, phrase) in [
        ("JobID|Start|Elapsed|AllocTRES\n1|2026-03-02T00:00:00|01:00:00|cpu=4\n", "gres/gpu"),
        ("JobID|Start|Elapsed|AllocCPUS\n1|2026-03-02T00:00:00|01:00:00|4\n", "needs AllocTRES"),
        ("JobID|Elapsed|AllocTRES\n1|01:00:00|gres/gpu=4\n", "needs Start and End"),
    ] {
        let mut workspace = load(&[text]);
        let scope = workspace.scope(&Filter::default());
        let shown = shown(&scope, &Options::new());
        assert!(shown.0.timeline.is_none() && shown.prose().contains(phrase), "{}", shown.prose());
        assert!(timeline::frame(&scope, &Options::new(), &sight(0.0, 60.0)).is_none());
        assert!(Shown::of(&scope, &Page::Job(0), &Options::new()).button("Find it in the Timeline").is_none());
    }
}

#[test]
fn a_job_is_found_from_its_page() {
    let mut workspace = load(&[scene()]);
    let scope = workspace.scope(&Filter::default());
    let button = Shown::of(&scope, &Page::Job(2), &Options::new()).button("Find it in the Timeline");
    let Some(Action::Show { view: View::Timeline, options, .. }) = button else { panic!("{button:?}") };
    let options = Options::from_iter(options);
    let found = shown(&scope, &options);
    assert!(found.prose().contains("Job 3 is outlined, on n9."));
    // Three times its twenty minutes, up to the end of the data.
    assert_eq!(found.0.timeline.unwrap().opening.time, minutes(90.0, 150.0));
    let filter = Filter { period: None, terms: vec![(Dimension::User, "ann".to_owned())] };
    assert!(shown(&workspace.scope(&filter), &options).prose().contains("The filter leaves out job 3."));
    // In other files, another job stands at its place.
    let mut other = load(&[scene().replace("\n3|", "\n4|")]);
    assert!(!shown(&other.scope(&Filter::default()), &options).prose().contains("outlined"));
}

/// Samples of two GPUs every five minutes in the second and third hour. `holder` gives a job's ID.
fn samples(holder: impl Fn(u32, i64) -> &'static str) -> String {
    let mut text = "timestamp,node,gpu_index,hpc_job,sm_active\n".to_owned();
    for (minute, gpu) in (60..180).step_by(5).flat_map(|minute| [(minute, 0), (minute, 1)]) {
        let job = holder(gpu, minute);
        text += &format!("{},a,{gpu},{job},{}\n", ORIGIN + minute * 60, if job.is_empty() { 0.0 } else { 0.7 });
    }
    text
}

#[test]
fn jobs_beyond_the_samples_use_the_real_lanes_and_are_marked() {
    // Job 3 is seen on GPU 0. Going forwards, job 1 would take GPU 0 and leave no lane free for all of job 2.
    let jobs = [
        HEADER.to_owned(),
        job(1, "ann", [0.0, 0.0, 20.0], "=1", "a"),
        job(2, "bo", [10.0, 10.0, 50.0], "=1", "a"),
        job(3, "cy", [30.0, 30.0, 120.0], "=1", "a"),
    ];
    for seen in [0, 1] {
        let mut workspace =
            load(&[jobs.concat(), samples(|gpu, minute| if gpu == seen && minute < 120 { "3" } else { "" })]);
        let (mut drawn, other) = (bars(&workspace.scope(&Filter::default())), 1 - seen);
        drawn.sort_by_key(|line| line[9..].trim_start_matches(' ').to_owned());
        let expected = [
            format!("a GPU {seen}?: ann job 1 0-20 0.333"),
            format!("a GPU {other}?: bo job 2 10-50 0.667"),
            format!("a GPU {seen}?: cy job 3 30-60 0.500"),
            format!("a GPU {seen}: cy job 3 60-120 1.000"),
        ];
        assert_eq!(drawn, expected);
    }
}

#[test]
fn a_job_that_the_samples_contradict_gets_a_lane_of_its_own() {
    // Both sampled GPUs are job 1's, so job 2 had a third.
    let jobs = [HEADER, &job(1, "ann", [60.0, 60.0, 180.0], "=2", "a"), &job(2, "bo", [90.0, 90.0, 150.0], "=1", "a")];
    let mut workspace = load(&[jobs.concat(), samples(|_, _| "1")]);
    let expected =
        ["a GPU 0: ann job 1 60-180 2.000", "a GPU 1: ann job 1 60-180 2.000", "a, lane 3?: bo job 2 90-150 1.000"];
    assert_eq!(bars(&workspace.scope(&Filter::default())), expected);
}

#[test]
fn pods_that_share_a_gpu_are_stacked_in_its_lane() {
    let mut text = "timestamp,node,gpu_index,namespace,pod,sm_active\n".to_owned();
    for (minute, team) in (0..60).step_by(5).flat_map(|minute| [(minute, "red"), (minute, "blue")]) {
        text += &format!("{},a,0,{team},web-0,0.7\n", ORIGIN + minute * 60);
    }
    let mut workspace = load(&[text]);
    set(&mut workspace, "labels_as_allocation", "true");
    let (scope, sight) = (workspace.scope(&Filter::default()), sight(0.0, 60.0));
    let mut titles = [0.2, 0.8].map(|down| spot(&scope, &Options::new(), &sight, 0.5, down).unwrap().title);
    titles.sort();
    assert_eq!(titles, ["blue/web-0", "red/web-0"]);
    assert_eq!(legend(&frame(&scope, "class", &sight)), ["Productive 1.00"]);
}

#[test]
fn samples_alone_show_classes_and_metrics_and_claim_no_allocated_hours() {
    let mut workspace = load(&[samples(|gpu, _| if gpu == 0 { "7" } else { "" })]);
    let (scope, sight) = (workspace.scope(&Filter::default()), sight(0.0, 180.0));
    let by_class = frame(&scope, "", &sight);
    assert!(by_class.legend[0].label == "Productive" && by_class.legend.iter().all(|own| own.hours.is_none()));
    let by_sm = frame(&scope, "sm_active", &sight);
    let level = |across: f64, down: f64| {
        let (x, y) = point(&by_sm, across, down);
        by_sm.legend.iter().find(|own| Some(own.ink) == by_sm.ink_at(x as u32, y as u32)).map(|own| &*own.label)
    };
    assert_eq!([level(0.5, 0.25), level(0.5, 0.75), level(0.1, 0.25)], [Some("to 80%"), Some("SM under 1%"), None]);
    assert!(says(
        &spot(&scope, &options(&[("gpus.colour", "sm_active")]), &sight, 0.5, 0.25).unwrap(),
        "SM: about 70%"
    ));
}

#[test]
fn the_figures_of_each_gpu_are_a_button_away() {
    let mut workspace = load(&[fixture("prometheus-day/clean/utilization.csv")]);
    let scope = workspace.scope(&Filter::default());
    let Some(Action::Open(page)) = shown(&scope, &Options::new()).button("Figures for each GPU") else { panic!() };
    assert_eq!(Shown::of(&scope, &page, &Options::new()).table("gpus").unwrap().rows.len(), 8);
}

#[test]
fn names_stay_text_in_a_saved_picture() {
    let mut workspace = load(&[HEADER.to_owned() + &job(1, "<b>&ann", [0.0, 0.0, 60.0], "=1", "a")]);
    let svg = frame(&workspace.scope(&Filter::default()), "", &sight(0.0, 60.0)).svg(Theme::Light);
    assert!(svg.contains("&lt;b&gt;&amp;ann") && !svg.contains("<b>"));
}

#[test]
fn a_viewport_zooms_about_a_point_and_stays_in_bounds() {
    let between = |from: f64, to: f64| Interval { from, to };
    let whole = Viewport::new(between(0.0, 1000.0), between(0.0, 100.0));
    assert_eq!(whole.zoom_time(0.5, 0.2).time, between(100.0, 600.0));
    assert_eq!(
        whole.zoom_time(0.5, 0.2).pan(2.0, 0.5).within(whole),
        Viewport::new(between(500.0, 1000.0), whole.lanes)
    );
    assert_eq!(whole.zoom_time(4.0, 0.9).within(whole), whole);
    assert_eq!(whole.between(0.5, 0.499).time.length(), 30.0);
    assert_eq!(whole.zoom_lanes(0.01, 0.0, 20.0).lanes, between(0.0, 20.0));
    // Under another filter the time stays, and the lanes are others.
    let (mut before, mut after) = (Outline::default(), Outline::default());
    (before.opening, after.opening) = (whole, Viewport::new(whole.time, between(0.0, 60.0)));
    after.bounds = after.opening;
    let place = Viewport::new(between(200.0, 300.0), between(10.0, 30.0));
    assert_eq!(after.resume(before, place), Viewport::new(place.time, after.opening.lanes));
}
