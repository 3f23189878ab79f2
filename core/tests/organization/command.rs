//! `--org`, `--period` and `idletally report`.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::common::assert_close;
use crate::site::{self, EDGES, gpus, total};
use crate::{THREE_JOBS, named};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("sacct.txt", &*site::sacct()),
            ("org.csv", site::ORGANIZATION),
            ("prices.yaml", site::PRICES),
            ("three.txt", THREE_JOBS),
            ("twice.csv", "user,group\nada,A\nada,B\n"),
            ("next.csv", "user,group\nuada,Optics\n"),
        ];
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Folder(folder)
    }

    /// Standard output and standard error.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> [String; 2] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idletally"));
        let output = command.current_dir(&self.0).args(arguments.split(' ')).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{arguments}: {}", texts[1]);
        texts
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --format json"), 0)[0]).unwrap()
    }
}

#[test]
fn statements_come_from_a_saved_workspace_and_a_new_organization_replaces_its_own() {
    let (folder, march) = (Folder::new(), [EDGES[2], EDGES[3]]);
    folder.run("save sacct.txt prices.yaml --org org.csv --out site.idletally", 0);
    let report = "report site.idletally --kind statement --per group --period 2026-03";
    assert_close(&named(&folder.json(report)["statements"], "Law")["allocated_gpu_hours"], total("Law", march, gpus));
    folder.run(&format!("{report} --format xlsx --out new/folder"), 0);
    let entries = fs::read_dir(folder.0.path().join("new/folder")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    let own = ["Law", "Speech", "Vision", "not_listed"].map(|name| format!("statement-2026-03-{name}.xlsx"));
    assert!(names[0] == "index.xlsx" && names[1..] == own, "{names:?}");

    let all = folder.json(&format!("{report} --org next.csv"));
    assert_eq!(all["statements"].as_array().unwrap().len(), 2);
    assert_close(&named(&all["statements"], "Optics")["allocated_gpu_hours"], total("Vision", march, gpus));
}

#[test]
fn a_period_is_its_two_ends_on_every_command_that_reads() {
    let folder = Folder::new();
    for command in ["analyze", "query --measure allocated_gpu_hours", "whatif", "alerts", "report --kind brief"] {
        let [named, ends, none] = [" --period 2026-02", " --from 2026-02-01 --to 2026-03-01", ""]
            .map(|period| folder.json(&format!("{command} sacct.txt{period}")));
        assert!(named == ends && named != none, "{command}");
    }
    folder.run("inspect sacct.txt --period 2026-02", 0);
    folder.run("anonymize sacct.txt --org org.csv --period 2026-02 --out bundle.zip", 0);
    let answer = folder.json("query bundle.zip --measure allocated_gpu_hours --by group");
    assert_close(&answer["total"]["allocated_gpu_hours"], total("", [EDGES[1], EDGES[2]], gpus));
}

#[test]
fn a_wrong_request_says_what_would_be_right() {
    let folder = Folder::new();
    for (arguments, words) in [
        ("report three.txt --kind statement", "--out DIR"),
        ("report three.txt --kind statement --per group --format json", "--org"),
        ("report three.txt --kind statement --per month --format json", "account, user"),
        ("report three.txt --kind brief --format xlsx", "html or json"),
        ("report three.txt --kind brief --period March", "2026-03"),
        ("report three.txt --kind brief --org org.csv --out org.csv", "one of the inputs"),
        ("query three.txt --org org.csv --by grup", "group"),
        ("query three.txt --org twice.csv --by group", "twice.csv, line 3"),
        ("analyze three.txt --org sacct.txt", "is no organization file"),
    ] {
        let [_, errors] = folder.run(arguments, 2);
        assert!(errors.contains(words), "{arguments}: {errors}");
    }
}
