//! `idletally save`, and the commands of the monthly routine as the docs give them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::common::assert_close;
use crate::months::{export, gpu_hours, history};

pub struct Folder(tempfile::TempDir);

impl Folder {
    /// With 6 GPU-hours in a.txt and 20 in b.txt.
    pub fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        let header = "JobID|User|Start|Elapsed|AllocTRES\n";
        folder.write("a.txt", format!("{header}1|ada|2026-03-02T00:00:00|03:00:00|gres/gpu=2\n"));
        folder.write("b.txt", format!("{header}2|bo|2026-04-02T00:00:00|05:00:00|gres/gpu=4\n"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    /// Standard output and standard error of a shell.
    #[track_caller]
    pub fn run(&self, script: &str, code: i32) -> [String; 2] {
        let binaries = Path::new(env!("CARGO_BIN_EXE_idletally")).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap())).current_dir(&self.0);
        let output = shell.args(["-ec", script]).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{script}: {}", texts[1]);
        texts
    }

    #[track_caller]
    fn assert_hours(&self, paths: &str, hours: f64) {
        let [answer, _] = self.run(&format!("idletally query {paths} --measure allocated_gpu_hours --format json"), 0);
        assert_close(&serde_json::from_str::<Value>(&answer).unwrap()["total"]["allocated_gpu_hours"], hours);
    }
}

#[test]
fn a_workspace_is_a_path_like_any_other() {
    let folder = Folder::new();
    assert!(folder.run("idletally save a.txt --timezone Asia/Tokyo --out site.idletally", 0)[1].contains("real names"));
    folder.run("idletally save site.idletally b.txt --out site.idletally; rm a.txt b.txt", 0);
    folder.run("idletally save . --out - | gzip > .packed.gz", 0);
    ["site.idletally", ".", "- < .packed.gz"].iter().for_each(|paths| folder.assert_hours(paths, 26.0));
    assert!(folder.run("idletally analyze site.idletally --format json", 0)[0].contains("Asia/Tokyo"));
    folder.run("idletally save site.idletally --remove a.txt --out site.idletally", 0);
    folder.assert_hours("site.idletally", 20.0);
}

#[test]
fn no_run_loses_what_a_workspace_holds() {
    let folder = Folder::new();
    folder.run("idletally save a.txt --out site.idletally", 0);
    let whole = folder.read("site.idletally");
    folder.write("cut.idletally", &whole[..whole.len() - 30]);
    for (script, code, words) in [
        ("idletally save b.txt --out site.idletally", 2, "holds a.txt, which would be lost"),
        ("idletally save b.txt --out cut.idletally", 2, "cannot be opened"),
        ("idletally save cut.idletally b.txt --out cut.idletally", 1, "cut off"),
        ("idletally save site.idletally b.txt --user ada --out site.idletally", 2, "whole"),
        ("idletally save site.idletally --remove c.txt --out site.idletally", 2, "there are a.txt"),
        ("idletally save site.idletally --remove a.txt --out site.idletally", 2, "nothing to save"),
        ("idletally save site.idletally b.txt --out b.txt", 2, "one of the inputs"),
        ("idletally analyze b.txt --out site.idletally", 2, "a saved workspace"),
        ("idletally analyze cut.idletally b.txt", 3, "leaves out"),
        ("ulimit -f 1; idletally save site.idletally b.txt --out site.idletally", 1, "ulimit"),
    ] {
        let [_, errors] = folder.run(script, code);
        assert!(errors.contains(words), "{script}: {errors}");
        assert!(folder.read("site.idletally") == whole && folder.read("cut.idletally") == whole[..whole.len() - 30]);
        assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 4, "{script}");
    }
    folder.run("idletally save a.txt b.txt --out site.idletally", 0);
    folder.assert_hours("site.idletally", 26.0);
    let [_, errors] = folder.run("idletally save a.txt b.txt --period 2026-04 --out other.idletally", 0);
    assert!(errors.contains("whole"), "{errors}");
    folder.assert_hours("other.idletally", 26.0);
}

#[test]
fn every_format_of_the_command_states_its_basis() {
    let folder = Folder::new();
    folder.write("p.yaml", "currency: EUR\ngpu_hour: { default: 2.5 }\n");
    let flags = "a.txt b.txt p.yaml --user ada --period 2026-03 --timezone Asia/Tokyo";
    let check = |text: &str, case: &str| {
        for words in ["1–31 Mar 2026", "Asia/Tokyo", "User: ada", "not measured", "EUR", "2.5"] {
            assert!(text.contains(words), "{case} lacks {words}: {text:.2000}");
        }
    };
    for command in ["analyze", "analyze --format html", "analyze --table files", "query", "alerts", "whatif"] {
        check(&folder.run(&format!("idletally {command} {flags}"), 0)[0], command);
        if !command.contains("html") {
            let [json, _] = folder.run(&format!("idletally {command} {flags} --format json"), 0);
            let expected = serde_json::json!({
                // Midnight in Tokyo is 15:00 UTC.
                "sample": false, "period": { "from": 1_772_290_800, "to": 1_774_969_200 }, "timezone": "Asia/Tokyo",
                "filter": "Period: 1–31 Mar 2026; User: ada", "allocated_gpu_hours": 6.0, "measured_gpu_hours": 0.0,
                "prices": { "currency": "EUR", "example": false, "gpu_hour": { "default": 2.5 }, "cpu_hour": null, "kwh": null },
            });
            assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["basis"], expected, "{command}");
        }
    }
    for command in ["analyze", "analyze --table files", "query --by user"] {
        let [rows, said] = folder.run(&format!("idletally {command} {flags} --format csv"), 0);
        check(&said, command);
        assert!(!rows.contains("Filter"), "{command}");
    }
    folder.run(&format!("idletally analyze {flags} --format csv --out tables/"), 0);
    check(&String::from_utf8(folder.read("tables/about.txt")).unwrap(), "a folder");
    assert!(folder.read("tables/files.csv").starts_with(b"file,"));
    folder.run(&format!("idletally query {flags} --format parquet --out q; grep -qa 'User: ada' q"), 0);
    for command in ["analyze", "query"] {
        folder.run(&format!("idletally {command} {flags} --format xlsx --out book"), 0);
        check(&crate::exports::sheets(folder.read("book"))[0].1, command);
    }
    folder.run(&format!("idletally analyze {flags} --format xlsx --parts Top --out book"), 0);
    assert!(crate::exports::sheets(folder.read("book"))[0].1.contains("Parts|Top, Data."));
    folder.run(&format!("idletally analyze {flags} --format csv --parts top"), 2);
}

#[test]
fn two_runs_at_once_both_add_their_file() {
    let folder = Folder::new();
    folder.run("sed s/^2/3/ b.txt > c.txt; idletally save a.txt --out site.idletally", 0);
    folder.run("for name in b c; do idletally save site.idletally $name.txt --out site.idletally & done; wait", 0);
    folder.assert_hours("site.idletally", 46.0);
}

#[test]
fn the_monthly_routine_runs_as_it_is_written() {
    let (folder, jobs) = (Folder::new(), history());
    (0..3).for_each(|month| folder.write(&format!("sacct-2026-0{}.txt", month + 1), export(&jobs, month)));
    folder.write("pricing.yaml", "currency: EUR\ngpu_hour: { default: 2 }\n");
    folder.write("groups.csv", "account,group\nphysics,Science\nbiology,Science\nlaw,Law\n");
    let blocks = include_str!("../../../docs/monthly.md").split("```sh\n").skip(1);
    // The exports have no zone, and their jobs are counted here by the months of UTC.
    blocks.for_each(|block| _ = folder.run(&block.split("```").next().unwrap().replace("Europe/Berlin", "UTC"), 0));
    folder.assert_hours("site.idletally", (0..3).map(|month| gpu_hours(jobs.iter(), month)).sum());
    let law = gpu_hours(jobs.iter().filter(|job| job.account == "law"), 2);
    let table = String::from_utf8(folder.read("accounts-2026-03.csv")).unwrap();
    let row: Vec<&str> = table.lines().find(|line| line.starts_with("law,")).unwrap().split(',').collect();
    assert_close(&row[2].parse::<f64>().unwrap().into(), 2.0 * law);
    let statement = String::from_utf8(folder.read("statements-2026-03/statement-2026-03-Law.html")).unwrap();
    let charge = statement.split("comes to €").nth(1).unwrap().split(".<").next().unwrap().replace(',', "");
    assert!((charge.parse::<f64>().unwrap() - 2.0 * law).abs() < 0.01, "{charge}");
    assert!(String::from_utf8(folder.read("brief-2026-03.html")).unwrap().contains("Mar 2026 with February 2026"));
}
