//! A temporary folder, and the programs that a test runs in it.

use std::fs::{File, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Half an hour off the full hours of UTC, so that a time read in the wrong zone shows.
pub const ZONE: &str = "Asia/Kolkata";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Sandbox {
    folder: tempfile::TempDir,
    servers: Vec<(String, Child)>,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        assert!(std::env::var_os("IDLETALLY_ISOLATED").is_some(), "these tests start servers; run make integration");
        // Jobs run as other users.
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap();
        Sandbox { folder, servers: Vec::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `{dir}` in the text stands for the folder.
    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text.replace("{dir}", self.folder.path().to_str().unwrap())).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).expect(name)
    }

    /// The names in a folder, in order; none if it is not there.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A line for `sh`, in which `$IDLETALLY` is the command under test.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env("TZ", ZONE).env("HOME", self.folder.path()).env("no_proxy", "*");
        command.env("SLURM_CONF", self.path("slurm.conf")).env("IDLETALLY", env!("CARGO_BIN_EXE_idletally"));
        command
    }

    /// What a line prints. It must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let output = self.shell(line).output().unwrap();
        assert!(output.status.success(), "{line}\n{}", errors(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn idletally(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("\"$IDLETALLY\" {arguments} --format json"))).unwrap()
    }

    /// Starts a server that stays in the foreground, and waits until the line `is_ready` succeeds.
    #[track_caller]
    pub fn serve(&mut self, line: &str, is_ready: &str) {
        let name = format!("{}.log", line.split(' ').next().unwrap());
        let log = File::create(self.path(&name)).unwrap();
        let server = self.shell(&format!("exec {line}")).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        self.servers.push((name, server.expect(line)));
        self.wait_until(is_ready);
    }

    #[track_caller]
    pub fn wait_until(&self, line: &str) {
        let began = Instant::now();
        while !self.shell(line).output().unwrap().status.success() {
            assert!(began.elapsed() < PATIENCE, "this never succeeded: {line}");
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for (log, server) in self.servers.iter_mut().rev() {
            server.kill().and_then(|()| server.wait()).ok();
            if std::thread::panicking() {
                let text = std::fs::read_to_string(self.folder.path().join(&log)).unwrap_or_default();
                text.lines().skip(text.lines().count().saturating_sub(5)).for_each(|line| eprintln!("{log}: {line}"));
            }
        }
    }
}

pub fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The codes of a report's errors.
pub fn error_codes(report: &Value) -> Vec<&Value> {
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    diagnostics.filter(|diagnostic| diagnostic["severity"] == "error").map(|diagnostic| &diagnostic["code"]).collect()
}
