//! The format as `docs/reference/workspace-format.md` gives it, written and read here without the product's code.

use std::io::Read;

use crate::common::*;
use crate::{assert_same, from_fixtures, names};

pub type Chunk = ([u8; 4], Vec<u8>);

const SPECIFICATION: &str = include_str!("../../../docs/reference/workspace-format.md");

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Inflated, and without the last.
pub fn chunks(file: &[u8]) -> Vec<Chunk> {
    let (mut rest, mut chunks) = (&file[20..], Vec::new());
    while !rest.starts_with(b"DONE") {
        let number = |at: usize| u32::from_le_bytes(rest[at..at + 4].try_into().unwrap()) as usize;
        let (stored, mut inflated) = (&rest[12..12 + number(4)], Vec::new());
        if number(8) > 0 {
            flate2::read::DeflateDecoder::new(stored).read_to_end(&mut inflated).unwrap();
        }
        chunks.push((rest[..4].try_into().unwrap(), if number(8) > 0 { inflated } else { stored.to_vec() }));
        rest = &rest[16 + number(4)..];
    }
    chunks
}

/// Each part with its checksum.
pub fn sealed(version: u8, parts: &[Vec<u8>]) -> Vec<u8> {
    let (mut file, mut checksum) = (Vec::new(), flate2::Crc::new());
    for part in [&[&b"\x89idletally\r\n\x1a\n"[..], &[version, 0]].concat()].into_iter().chain(parts) {
        checksum.update(part);
        file.extend(part);
        file.extend(checksum.sum().to_le_bytes());
    }
    file
}

pub fn file(chunks: &[Chunk]) -> Vec<u8> {
    let part = |(tag, content): &Chunk| {
        let length = content.len().max(512);
        [&tag[..], &words(&[length as u32, 0]), content, &vec![0; length - content.len()]].concat()
    };
    sealed(1, &chunks.iter().map(part).chain([[&b"DONE"[..], &[0; 8]].concat()]).collect::<Vec<_>>())
}

fn named(name: &str) -> Vec<u8> {
    [&[name.len() as u8], name.as_bytes()].concat()
}

pub fn column(name: &str, packing: u8, bits: u8, head: &[u32], codes: &[u8]) -> Vec<u8> {
    [&named(name)[..], &[packing, bits], &words(head), codes].concat()
}

pub fn constant(name: &str, word: u32) -> Vec<u8> {
    column(name, 1, 0, &[1, word], &[])
}

pub fn table(name: &str, rows: u32, columns: &[Vec<u8>]) -> Vec<u8> {
    [named(name), words(&[rows]), vec![columns.len() as u8], columns.concat()].concat()
}

pub fn json(tag: &[u8; 4], text: &str) -> Chunk {
    (*tag, text.into())
}

pub fn start_of_file(name: &str, format: &str, more: &str) -> Chunk {
    let counts = r#""rows_read": 3, "rows_merged": 0, "rows_skipped": 0, "lines": 4"#;
    json(b"FILE", &format!(r#"{{ "report": {{ "name": "{name}", "format": "{format}", {counts}{more} }} }}"#))
}

/// Jobs 70, 72 and 75 of ada, bo and ada hold 4 GPUs each, for an hour, an unknown time, and an hour and 2 seconds.
pub fn three_jobs(more: &[Vec<u8>]) -> Vec<Chunk> {
    let columns = [
        column("id", 2, 1, &[68, 2], &[0b100]),
        constant("id_kind", 1),
        column("user", 1, 1, &[2, 1, 2], &[0b010]),
        column("elapsed", 0, 2, &[3600], &[0b11_00_01]),
        constant("gpus", 4),
        column("state", 1, 2, &[3, 1, 3, 7], &[0b10_01_00]),
    ];
    vec![
        start_of_file("jobs.txt", "sacct", r#", "sacct_columns": ["JobID", "User", "State", "Elapsed", "AllocTRES"]"#),
        json(b"NAME", r#"["ada", "bo"]"#),
        (*b"JOBS", table("jobs", 3, &[&columns, more].concat())),
        json(
            b"SETS",
            r#"{ "written_by": "a test",
                 "changes": [[null, { "key": "pricing.gpu_hour.default", "value": "9" }]] }"#,
        ),
    ]
}

#[test]
fn a_file_that_is_written_by_the_specification_opens() {
    let mut workspace = load(&[file(&three_jobs(&[]))]);
    let expected = serde_json::json!([
        { "job_id": "70", "user": "ada", "state": "COMPLETED", "elapsed_seconds": 3600.0 },
        { "job_id": "72", "user": "bo", "state": "FAILED", "elapsed_seconds": null },
        { "job_id": "75", "user": "ada", "state": "OUT_OF_MEMORY", "elapsed_seconds": 3602.0 },
    ]);
    assert_eq!(jobs(&mut workspace, "job_id,user,state,elapsed_seconds"), *expected.as_array().unwrap());
    assert_close(&report(&mut workspace)["jobs"]["gpu_cost"], 9.0 * 4.0 * 7202.0 / 3600.0);
}

#[test]
fn the_files_of_version_1_open() {
    let mut slurm = from_fixtures(&["workspace-v1/slurm.idletally"]);
    // sreport's seconds.
    assert_close(&report(&mut slurm)["jobs"]["gpu_hours"], 1_949_029.0 / 3600.0);
    assert_eq!(slurm.settings().pricing.of_gpu("H100"), Some(4.5));
    for name in ["slurm", "samples", "lists", "bundle"] {
        let mut opened = from_fixtures(&[&format!("workspace-v1/{name}.idletally")]);
        let sources = names(&opened).into_iter().map(|name| name.split_inclusive(".zip").next().unwrap());
        let mut paths: Vec<&str> = sources.collect();
        paths.dedup();
        let mut exports = from_fixtures(&paths);
        set(&mut exports, "pricing.gpu_hour.H100", "4.5");
        let (opened, exports) = (report(&mut opened), report(&mut exports));
        ["waste", "jobs", "telemetry", "window"]
            .iter()
            .for_each(|part| assert_same(&opened[part], &exports[part], name));
    }
}

#[test]
fn every_flag_of_a_job_is_saved_or_derived() {
    let (model, codes) = (include_str!("../../src/model/job.rs"), include_str!("../../src/import/saved/words.rs"));
    let declared = regex::Regex::new(r"pub const (\w+): Flags =").unwrap();
    let flags: Vec<String> = declared.captures_iter(model).map(|found| format!(" Flags::{},\n", &found[1])).collect();
    assert!(flags.len() > 20);
    for flag in flags {
        assert!(model.contains(&flag) != codes.contains(&flag), "{flag} belongs in Flags::DERIVED, or last in FLAGS");
    }
}

#[test]
fn the_specification_names_every_column_and_member() {
    let declared = regex::Regex::new(r#"(?m)(?:^ +\w+ |[{,] \w+ |=> \(?|^ +)"([a-z_]+)"(?:,| \})"#).unwrap();
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/import/saved");
    let code: String =
        std::fs::read_dir(folder).unwrap().map(|own| std::fs::read_to_string(own.unwrap().path()).unwrap()).collect();
    let names: Vec<&str> = declared.captures_iter(&code).map(|found| found.get(1).unwrap().as_str()).collect();
    let missing: Vec<_> = names.iter().filter(|name| !SPECIFICATION.contains(&format!("`{name}`"))).collect();
    assert!(names.len() > 100 && missing.is_empty(), "{missing:?} of {}", names.len());
}
