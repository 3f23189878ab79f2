//! A write that fails, and two runs at once, lose nothing.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use super::*;

impl Folder {
    /// With a hundred users whose jobs take too much time, so that every kind of output is larger than a block.
    fn busy() -> Folder {
        let folder = Folder::new();
        let row =
            |n: u32| format!("{n}|user{n}|COMPLETED|2026-03-02T00:00:00|02:00:00|9-00:00:00|cpu=900,gres/gpu=90\n");
        let rows: String = (1..=100).map(row).collect();
        folder.write("jobs.txt", &format!("JobID|User|State|Start|Elapsed|Timelimit|AllocTRES\n{rows}"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Every file and folder, hidden ones too.
    fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = walkdir::WalkDir::new(&self.0).into_iter().map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    fn start(&self, arguments: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_idletally"));
        command.current_dir(&self.0).args(arguments.split(' ')).stdout(Stdio::null()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    /// Starts a run for each of some users, on a file that has only that user.
    fn start_each(&self, users: &[&str], flags: &str) -> Vec<Child> {
        users.iter().for_each(|user| self.write(&format!("{user}.txt"), &JOBS.replace("alice", user)));
        users.iter().map(|user| self.start(&format!("anonymize {user}.txt --out {user}.zip {flags}"))).collect()
    }
}

#[test]
fn a_write_past_the_size_limit_leaves_everything_as_it_was() {
    let folder = Folder::busy();
    folder.write("s.yaml", "mail: { domain: example.org }\n");
    folder.run("anonymize jobs.txt --user user1 --out bundle.zip --key-out k.json", 0);
    folder.run("analyze jobs.txt --user user1 --format csv --out tables/", 0);
    folder.write("report", "last month");
    symlink("report", folder.path("latest")).unwrap();
    let before = folder.contents();
    for arguments in [
        "analyze --format html --out report",
        "analyze --format xlsx --out latest",
        "analyze --format json --out new",
        "analyze --format csv --out tables/",
        "analyze --format csv --out new/tables/",
        "query --by user --out report",
        "inspect --format html --out report",
        "alerts --settings s.yaml --format json --emails new/mail --out report",
        "anonymize --out bundle.zip --key k.json --key-out k.json",
        // Here only the receipt is too large.
        "anonymize --user user2 --aggregates-only --out bundle.zip --key-out new.json --receipt report",
    ] {
        let said = folder.shell(&format!("ulimit -f 3; exec \"$0\" {arguments} jobs.txt"), 1);
        assert!(said.contains("cannot write") && said.contains("ulimit -f"), "{arguments}: {said}");
        assert!(folder.contents() == before, "{arguments} left {:?}", folder.contents().keys());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_the_other_outputs_are_not_written() {
    let folder = Folder::busy();
    let before = folder.contents();
    for arguments in [
        "analyze jobs.txt > /dev/full",
        "alerts jobs.txt --emails mail > /dev/full",
        "anonymize jobs.txt --out b.zip --key-out k.json > /dev/full",
    ] {
        assert!(folder.shell(&format!("\"$0\" {arguments}"), 1).contains("Free some room"));
        assert!(folder.contents() == before, "{arguments}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_standard_error_that_cannot_be_written_changes_nothing() {
    let folder = Folder::new();
    let report = folder.shell("\"$0\" analyze jobs.txt absent.txt --format json 2> /dev/full", 3);
    assert!(report.contains("\"gpu_hours\": 6.0"));
    for (arguments, code) in [("anonymize jobs.txt --out b.zip", 0), ("analyze absent.txt", 1), ("analyze --no", 2)] {
        folder.shell(&format!("\"$0\" {arguments} 2> /dev/full"), code);
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    let folder = Folder::new();
    folder.write("reports/march", "old");
    fs::set_permissions(folder.path("reports/march"), fs::Permissions::from_mode(0o640)).unwrap();
    for (link, file, mode) in [("latest", "reports/march", 0o640), ("next", "reports/april", 0o664)] {
        symlink(file, folder.path(link)).unwrap();
        folder.shell(&format!("umask 002; \"$0\" analyze jobs.txt --format json --out {link}"), 0);
        assert!(folder.path(link).is_symlink() && folder.read(file).contains("\"gpu_hours\": 6.0"));
        assert_eq!(folder.mode(file), mode);
    }
    folder.shell("umask 0; \"$0\" anonymize jobs.txt --out b.zip --key-out k.json --aliases-out a.csv", 0);
    assert_eq!(["b.zip", "k.json", "a.csv"].map(|name| folder.mode(name)), [0o666, 0o600, 0o600]);
    symlink("loop", folder.path("loop")).unwrap();
    assert!(folder.run("analyze jobs.txt --out loop", 1).contains("circle"));
}

#[test]
fn pipes_and_descriptors_are_written_through() {
    let folder = Folder::new();
    let query = "\"$0\" query jobs.txt --measure allocated_gpu_hours --format csv 2> /dev/null --out";
    let answer = "allocated_gpu_hours\n6\n";
    assert_eq!(folder.shell(&format!("{query} /dev/stdout"), 0), answer);
    assert_eq!(folder.shell(&format!("mkfifo pipe; {query} pipe & cat pipe; test -p pipe"), 0), answer);
    folder.shell(&format!("{{ echo first; {query} /dev/stdout; echo last; }} > log; {query} /dev/fd/3 3>> log"), 0);
    assert_eq!(folder.read("log"), format!("first\n{answer}last\n{answer}"));
}

#[test]
fn runs_that_update_one_key_file_keep_the_aliases_of_all() {
    let (folder, users) = (Folder::new(), ["bo", "cy", "di", "ed"]);
    folder.run("anonymize jobs.txt --out a.zip --key-out k.json", 0);
    // While this is held, all of them get as far as the key file.
    let gate = fs::File::open(folder.path("k.json")).unwrap();
    gate.lock().unwrap();
    let mut runs = folder.start_each(&users, "--key k.json --key-out k.json");
    for run in &mut runs {
        let mut lines = BufReader::new(run.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("Waiting for another run")));
    }
    drop(gate);
    runs.into_iter().for_each(|run| assert!(run.wait_with_output().unwrap().status.success()));
    for (bundle, user) in users.map(|user| (user, user)).into_iter().chain([("a", "alice")]) {
        let answer = folder.run(&format!("query {bundle}.zip k.json --by user --measure jobs --format csv"), 0);
        assert!(answer.contains(&format!("\n{user},1\n")), "{answer}");
    }
}

#[test]
fn of_runs_that_make_the_same_new_key_file_one_succeeds() {
    let (folder, users) = (Folder::new(), ["bo", "cy", "di", "ed"]);
    let runs = folder.start_each(&users, "--key-out k.json");
    let succeeded: Vec<bool> = runs.into_iter().map(|run| run.wait_with_output().unwrap().status.success()).collect();
    assert_eq!(succeeded.iter().filter(|&&has_succeeded| has_succeeded).count(), 1);
    for (user, has_succeeded) in users.into_iter().zip(succeeded) {
        assert_eq!(folder.path(&format!("{user}.zip")).exists(), has_succeeded);
        assert_eq!(folder.read("k.json").contains(&format!("\"{user}\"")), has_succeeded);
    }
}

#[test]
fn a_key_file_that_appears_during_the_run_is_not_replaced() {
    let folder = Folder::new();
    // The run stops at the pipe of its receipt, after it has staged its key under a hidden name.
    let said = folder.shell(
        "mkfifo receipt; \"$0\" anonymize jobs.txt --out b.zip --key-out k.json --receipt receipt & \
         while kill -0 $! && ! ls -A | grep -q '^[.]'; do sleep 0.05; done; \
         echo theirs > k.json; cat receipt; wait $!",
        1,
    );
    assert!(said.contains("another run") && !folder.path("b.zip").exists(), "{said}");
    assert_eq!(folder.read("k.json"), "theirs\n");
}
