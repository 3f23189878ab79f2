//! A workspace that is cut, changed, made up or newer is refused whole, and takes nothing with it.

use idletally::diagnostic::Code;
use idletally::{Filter, Workspace};

use crate::common::*;
use crate::format::{Chunk, chunks, column, constant, file, json, sealed, start_of_file, table, three_jobs, words};
use crate::saved;

const JOB: &str = "JobID|User|Elapsed|AllocTRES\n1|ada|03:00:00|cpu=1,gres/gpu=2\n";

/// Jobs with a step, samples of their GPU, nodes and a price.
fn small() -> Vec<u8> {
    let jobs = "JobID|User|State|Submit|Start|End|Elapsed|NodeList|AllocTRES|MaxRSS\n\
        5_1|bo|FAILED|2026-03-01T00:00:00|2026-03-01T01:00:00|2026-03-01T02:00:00|01:00:00|n1|cpu=2,gres/gpu=1,mem=4G|\n\
        5_1.0||FAILED|2026-03-01T01:00:00|2026-03-01T01:00:00|2026-03-01T02:00:00|01:00:00|n1|cpu=2|1G\n\
        5_[2-4]|cy|PENDING|2026-03-01T00:00:00|Unknown|Unknown|00:00:00|None assigned||\n";
    let samples = "timestamp,Hostname,gpu,sm_active\n2026-03-01T01:00:00,n1,0,0\n2026-03-01T01:20:00,n1,0,0.5\n\
        2026-03-01T01:40:00,n1,0,0\n";
    saved(&load(&[jobs, samples, "NODELIST|PARTITION|GRES\nn1|gpu|gpu:a100:4\n", "gpu_hour: { default: 2 }\n"]))
}

/// Of a file that is loaded after another, which must stay as it was.
#[track_caller]
fn refusal(bytes: &[u8]) -> (Code, String) {
    let workspace = load(&[JOB.as_bytes(), bytes]);
    let [kept, refused] = workspace.sources() else { panic!("{} files", workspace.sources().len()) };
    assert!(kept.report.refusal.is_none() && workspace.settings() == Workspace::default().settings());
    let refusal = refused.report.refusal.as_ref().expect("it is refused");
    (refusal.code, refusal.message.clone())
}

#[test]
fn a_cut_anywhere_is_refused() {
    let whole = small();
    for length in 10..whole.len() {
        let (code, message) = refusal(&whole[..length]);
        assert!(code == Code::DamagedWorkspace && message.contains("cut off"), "{length}: {message}");
    }
    let after = analyze(&[JOB.as_bytes(), &whole[..whole.len() - 1]]);
    assert_close(&after["jobs"]["gpu_hours"], 6.0);
    assert!(after["telemetry"].is_null());
    assert_eq!(noted(&after, "damaged_workspace")["file"], "file2");
}

#[test]
fn a_changed_bit_anywhere_is_refused() {
    let whole = small();
    for place in 10..whole.len() {
        let mut changed = whole.clone();
        changed[place] ^= 1 << (place % 8);
        assert_eq!(refusal(&changed).0, Code::DamagedWorkspace, "byte {place}");
    }
    assert!(refusal(&[&whole[..], &whole].concat()).1.contains("follow its end"));
    assert!(refusal(&[&whole[..10], &whole[11..]].concat()).1.contains("text mode"));
}

#[test]
fn a_lost_chunk_is_noticed() {
    let whole = file(&[&[start_of_file("a", "sacct", "")], &three_jobs(&[])[..]].concat());
    assert_eq!(load(&[&whole]).sources().len(), 2);
    assert!(refusal(&[&whole[..20], &whole[20 + 16 + 512..]].concat()).1.contains("checksum"));
}

#[test]
fn what_a_later_version_adds_is_named() {
    let with = |place: usize, chunk: Chunk| {
        let mut chunks = three_jobs(&[]);
        chunks.splice(place..place + usize::from(chunk.0 == *b"SETS"), [chunk]);
        file(&chunks)
    };
    let cases = [
        (sealed(2, &[]), "version 2"),
        (with(0, json(b"WAIT", "{}")), "WAIT"),
        (file(&three_jobs(&[constant("priority", 1)])), "priority"),
        (file(&three_jobs(&[constant("flags", 1 << 31)])), "flag"),
        (file(&three_jobs(&[column("cpus", 3, 0, &[], &[])])), "packing"),
        (with(1, (*b"JOBS", table("jobs", 1, &[constant("state", 200)]))), "state"),
        (with(1, (*b"JOBS", [table("jobs", 1, &[]), table("licenses", 1, &[])].concat())), "licenses"),
        (with(0, start_of_file("a", "lsf", "")), "lsf"),
        (with(0, start_of_file("a", "sacct", r#", "weather": 1"#)), "weather"),
        (with(3, json(b"SETS", r#"{ "written_by": "", "changes": [[null, { "key": "tax", "value": "1" }]] }"#)), "tax"),
    ];
    for (bytes, word) in cases {
        let (code, message) = refusal(&bytes);
        assert!(code == Code::NewerWorkspace && message.contains(word), "{word}: {message}");
    }
}

#[test]
fn no_length_is_taken_on_trust() {
    let after_start = |tag: &[u8; 4], tables: &[Vec<u8>]| {
        file(&[start_of_file("a", "sacct", ""), (*tag, tables.concat()), json(b"SETS", r#"{ "written_by": "" }"#)])
    };
    let (job, series) = (table("jobs", 1, &[]), table("series", 1, &[constant("times", 1)]));
    let bomb = &gzip(&vec![b' '; 1 << 20])[10..];
    let cases = [
        (sealed(1, &[[&b"JOBS"[..], &words(&[u32::MAX, 0])].concat()]), "cut off"),
        (sealed(1, &[[&b"NAME"[..], &words(&[bomb.len() as u32, 1 << 20]), bomb].concat()]), "unpack"),
        (after_start(b"JOBS", &[table("jobs", u32::MAX, &[])]), "too many"),
        (after_start(b"JOBS", &[table("jobs", 1, &[column("id", 1, 0, &[u32::MAX], &[])])]), "longer"),
        (after_start(b"JOBS", &[table("jobs", 1, &[column("id", 1, 1, &[1, 5], &[1])])]), "id is out of range"),
        (after_start(b"JOBS", &[table("jobs", 1, &[constant("user", 1)])]), "user is out of range"),
        (after_start(b"JOBS", &[job.clone(), table("steps", u32::MAX, &[])]), "more rows"),
        (after_start(b"JOBS", &[job, table("steps", 1, &[constant("job", 1)])]), "job is out of range"),
        (after_start(b"SAMP", &[table("series", u32::MAX, &[])]), "more rows"),
        (after_start(b"SAMP", &[series.clone(), table("times", 1, &[constant("count", u32::MAX)])]), "more rows"),
        (
            after_start(
                b"SAMP",
                &[series, table("times", 1, &[constant("count", 1), constant("first_high", 1 << 30)])],
            ),
            "times",
        ),
        (file(&three_jobs(&[])[1..]), "order"),
        (file(&three_jobs(&[])[..3]), "settings"),
    ];
    for (bytes, words) in cases {
        let (code, message) = refusal(&bytes);
        assert!(code == Code::DamagedWorkspace && message.contains(words), "{words}: {message}");
    }
}

#[test]
fn any_content_under_a_right_checksum_is_refused_or_analysed() {
    let (whole, mut rng, mut counts) = (chunks(&small()), fastrand::Rng::with_seed(1), [0, 0]);
    let rounds = std::env::var("PROPTEST_CASES").map_or(1500, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        let mut changed = whole.clone();
        let is_table = |chunk: &&mut Chunk| round % 4 == 0 || [*b"JOBS", *b"SAMP"].contains(&chunk.0);
        let content = &mut rng.choice(changed.iter_mut().filter(is_table).collect::<Vec<_>>()).unwrap().1;
        let place = rng.usize(..content.len());
        content[place] = [0, 0x7f, 0xff, rng.u8(..), rng.u8(b'0'..=b'9')][rng.usize(..5)];
        let mut workspace = load(&[file(&changed)]);
        counts[usize::from(workspace.has_data())] += 1;
        if round % 16 == 1 {
            report(&mut workspace);
        }
        workspace.scope(&Filter::default()).diagnostics();
    }
    assert!(counts.iter().all(|&count| count > rounds / 10), "{counts:?}");
}
