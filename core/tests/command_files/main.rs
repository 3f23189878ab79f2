//! What the command does to the files around it.

#![cfg(feature = "cli")]

use std::fs;
use std::process::Command;

#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod writes;

/// 2 GPUs for 3 hours.
const JOBS: &str = "JobID|User|Elapsed|AllocTRES\n1|alice|03:00:00|cpu=1,gres/gpu=2\n";

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("jobs.txt", JOBS);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Runs a line of shell in which `$0` is the command. Gives standard output, then standard error.
    #[cfg(unix)]
    #[track_caller]
    fn shell(&self, line: &str, code: i32) -> String {
        let arguments = ["-c", line, env!("CARGO_BIN_EXE_idletally")];
        let output = Command::new("sh").current_dir(&self.0).args(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {text}");
        text
    }

    /// Standard output, then standard error.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idletally"));
        let output = command.current_dir(&self.0).args(arguments.split(' ')).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments}: {text}");
        text
    }
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    folder.write("s.yaml", "alert_days: 3\n");
    for command in ["analyze", "alerts", "inspect", "anonymize"] {
        for rest in ["jobs.txt --out ./jobs.txt", ". --out jobs.txt", "jobs.txt --settings s.yaml --out s.yaml"] {
            assert!(folder.run(&format!("{command} {rest}"), 2).contains("one of the inputs"));
        }
    }
    folder.run("anonymize jobs.txt --out b.zip --receipt jobs.txt", 2);
    assert_eq!([folder.read("jobs.txt"), folder.read("s.yaml")], [JOBS, "alert_days: 3\n"]);
    // The last run's report is no input.
    (0..2).for_each(|_| _ = folder.run("analyze . --format html --out report.html", 0));
}

#[test]
fn no_output_replaces_a_key() {
    let folder = Folder::new();
    folder.run("anonymize jobs.txt --out a.zip --key-out k.json --aliases-out a.csv", 0);
    let key = folder.read("k.json");
    for rest in [
        "--out b.zip --key-out k.json",
        "--out b.zip --aliases-out a.csv",
        "--out k.json",
        "--out k.json --key k.json --key-out k2.json",
        "--out b.zip --receipt k.json",
        "--out b.zip --key-out -",
    ] {
        folder.run(&format!("anonymize jobs.txt {rest}"), 2);
    }
    folder.run("analyze jobs.txt --out k.json", 2);
    folder.run("anonymize jobs.txt --out b.zip --key k.json --key-out ./k.json", 0);
    assert_eq!(folder.read("k.json"), key);
}

#[cfg(unix)]
#[test]
fn a_key_file_is_private_even_if_it_was_there() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let path = folder.0.path().join("k.json");
    folder.write("k.json", "");
    for reuse in ["", " --key k.json"] {
        fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        folder.run(&format!("anonymize jobs.txt --out b.zip --key-out k.json{reuse}"), 0);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_folder_with_old_messages_is_refused() {
    let folder = Folder::new();
    folder.write("mail/readme.txt", "");
    folder.run("alerts jobs.txt --emails mail", 0);
    folder.write("mail/notice-bo-zero-util-gpu-hours.eml", "");
    assert!(folder.run("alerts jobs.txt --emails mail", 2).contains("sent again"));
}

#[test]
fn a_missing_path_fails_after_the_report() {
    let folder = Folder::new();
    assert!(folder.run("analyze jobs.txt absent.txt --format json", 3).contains("\"gpu_hours\": 6.0"));
    for command in ["alerts", "inspect", "anonymize --out b.zip"] {
        folder.run(&format!("{command} jobs.txt absent.txt"), 3);
    }
}

#[test]
fn an_empty_folder_holds_no_prices() {
    let folder = Folder::new();
    folder.write("s.yaml", "alert_days: 3\n");
    fs::create_dir(folder.0.path().join("empty")).unwrap();
    assert!(folder.run("analyze jobs.txt --settings s.yaml --pricing empty", 2).contains("no settings"));
}

#[test]
fn a_dash_is_standard_output() {
    let folder = Folder::new();
    for command in ["analyze", "alerts", "inspect"] {
        assert!(folder.run(&format!("{command} jobs.txt --format json --out -"), 0).starts_with('{'));
    }
    assert!(!folder.0.path().join("-").exists());
}

#[test]
fn columns_replace_an_understood_header_on_request() {
    let (folder, command) = (Folder::new(), "analyze jobs.txt --format json --columns JobID,Account,Elapsed,AllocTRES");
    assert!(folder.run(command, 0).contains("\"users\": 1"));
    let report = folder.run(&format!("{command} --override-header"), 0);
    assert!(report.contains("\"users\": null") && report.contains("\"records\": 1,"), "{report}");
}

#[test]
fn a_real_file_is_never_called_sample_data() {
    let folder = Folder::new();
    folder.write("sample-data/sacct.txt", JOBS);
    assert!(!folder.run("analyze sample-data/sacct.txt --format html", 0).contains("Sample data"));
}

#[test]
fn a_shell_completes_commands_and_flags() {
    let folder = Folder::new();
    folder.write("completions", &folder.run("completions bash", 0));
    let script = "source ./completions; COMP_WORDS=(idletally query --meas); COMP_CWORD=2; \
                  _idletally idletally --meas query; echo \"${COMPREPLY[@]}\"";
    let output = Command::new("bash").current_dir(&folder.0).args(["-c", script]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "--measure\n");
}

/// `script` gives the command a terminal. Its input comes late, so the work is long however fast the machine is.
#[test]
#[cfg(target_os = "linux")]
fn long_work_shows_progress_only_on_a_terminal() {
    let folder = Folder::new();
    let late = "{ for _ in $(seq 100); do grep -qs 'rows read' screen && break; sleep 0.1; done; cat jobs.txt; }";
    let run = format!("stty cols 80 rows 24; {late} | '{}' analyze -", env!("CARGO_BIN_EXE_idletally"));
    let mut on_terminal = Command::new("script");
    on_terminal.current_dir(&folder.0).env("TERM", "xterm").args(["-qefc", &run, "screen"]);
    assert!(on_terminal.output().unwrap().status.success());
    let screen = folder.read("screen");
    let (progress, report) = screen.rsplit_once("rows read; standard input").or(screen.rsplit_once("Working")).unwrap();
    assert!(!progress.contains("GPU-hours") && report.contains("GPU-hours"), "{screen}");

    let piped = format!("{{ sleep 1; cat jobs.txt; }} | '{}' analyze - 2>&1", env!("CARGO_BIN_EXE_idletally"));
    let output = Command::new("sh").current_dir(&folder.0).args(["-c", &piped]).output().unwrap();
    assert!(output.status.success() && !String::from_utf8(output.stdout).unwrap().contains("rows read;"));
}

#[test]
fn a_settings_file_without_a_known_key_is_not_taken_for_a_table() {
    let folder = Folder::new();
    folder.write("s.yaml", "first: [1,2,3]\nsecond: [4,5,6]\nthird: [7,8,9]\n");
    assert!(folder.run("analyze jobs.txt --settings s.yaml", 2).contains("s.yaml holds no settings"));
}
