//! Input past a limit is refused within a cap on memory, though it never ends.

use super::*;

/// What the command says of the input that a line of shell writes, given so many MiB for its data.
#[track_caller]
fn refusal(writer: &str, mebibytes: u32) -> String {
    let command = format!("ulimit -d {}; exec \"$0\" analyze -", mebibytes * 1024);
    Folder::new().shell(&format!("{{ {writer}; }} 2> /dev/null | ({command})"), 1)
}

const ENDLESS_LINE: &str = r"tr '\0' x < /dev/zero";

#[test]
fn a_line_without_end_is_refused_by_every_reader() {
    let heads = [
        "",
        JOBS,
        "timestamp,gpu_uuid,node,sm_active\n2026-03-02T00:00:00Z,GPU-1,n1,0.5\n",
        "# gpu    sm   mem\n# Idx     %     %\n    0    80    40\n",
        "; Version: 2.2\n; UnixStartTime: 0\n1 0 5 60 2 -1 -1 2 600 -1 1 1 1 -1 1 -1 -1 -1\n",
        "03/02/2026 00:00:00;Q;1.server;queue=gpu\n",
    ];
    for head in heads {
        let said = refusal(&format!("printf %s '{head}'; {ENDLESS_LINE}"), 160);
        assert!(said.contains("16 MiB"), "{head}: {said}");
    }
}

#[test]
fn a_packed_line_without_end_is_refused() {
    let said = refusal(&format!("{{ printf %s '{JOBS}'; {ENDLESS_LINE}; }} | gzip -1"), 160);
    assert!(said.contains("16 MiB"), "{said}");
}

#[test]
fn a_json_job_without_end_is_refused() {
    let said = refusal(&format!(r#"printf %s '{{"jobs":[{{"job_id":1,"name":"'; {ENDLESS_LINE}"#), 480);
    assert!(said.contains("128 MiB"), "{said}");
}

#[test]
fn settings_that_multiply_themselves_are_refused() {
    let folder = Folder::new();
    let level = |n: u32| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 10].join(","));
    folder.write("s.yaml", &format!("alert_days: 3\nl0: &l0 x\n{}", (1..12).map(level).collect::<String>()));
    let said = folder.shell("ulimit -d 163840; exec \"$0\" analyze jobs.txt --settings s.yaml", 2);
    assert!(said.contains("over 100000 values"), "{said}");
}
