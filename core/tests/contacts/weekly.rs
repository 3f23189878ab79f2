//! The command, run week after week.

use crate::{Folder, SETTINGS, fields, planted, sacct};

const STANDING: &str = "user waste_gpu_hours status times_contacted last_contacted";

#[test]
fn four_weekly_runs_give_each_the_right_status_and_verdict() {
    let folder = Folder::new();
    let run = |week: i64, mail: &str| {
        folder.write("sacct.txt", &sacct(&planted(week)));
        folder.write("settings.yaml", &SETTINGS.replace("03-30", &format!("03-{:02}", 2 + 7 * week)));
        folder.alerts(&format!("--period 2026-W{} --digest --log log.json --record --emails {mail}", 9 + week)).unwrap()
    };
    // 7 days of 2 × 12, 2 × 10 and 8 hours.
    assert_eq!(
        fields(&run(1, "a")["people"], STANDING),
        ["ann 168 due 0 null", "bob 140 due 0 null", "cy 56 due 0 null"]
    );
    assert_eq!(folder.notices("a"), ["notice-ann.eml", "notice-bob.eml", "notice-cy.eml"]);

    let (log, again) = (folder.read("log.json"), run(1, "b"));
    assert_eq!(
        fields(&again["people"], "status times_contacted last_contacted until"),
        ["paused 1 2026-03-09 2026-03-16"; 3]
    );
    assert_eq!(fields(&again["follow_ups"]["rows"], "verdict waste_after_per_day"), ["too early to say null"; 3]);
    assert_eq!((folder.notices("b"), folder.read("log.json")), (Vec::new(), log));

    for (week, mail, standing) in [(2, "c", "1 2026-03-09"), (3, "d", "2 2026-03-16"), (4, "e", "3 2026-03-23")] {
        let report = run(week, mail);
        assert_eq!(fields(&report["people"], STANDING), [format!("cy 56 due {standing}")]);
        assert_eq!(folder.notices(mail), ["notice-cy.eml"]);
        let emails = fields(&report["alerts"][0]["rows"], "user emails days_since_email");
        assert_eq!(emails, [format!("cy {} 7", week - 1), "dee 0 null".to_owned()]);
        let keys = "user verdict contacted waste_before_per_day waste_after_per_day ran_less_per_day ran_better_per_day change_percent others_change_percent";
        let expected = [
            "ann improved 2026-03-09 24 0 0 -24 -100 -50",
            "bob stopped running 2026-03-09 20 0 -20 0 -100 -50",
            "cy carries on 2026-03-09 8 8 0 0 0 -50",
        ];
        assert_eq!(fields(&report["follow_ups"]["rows"], keys), expected);
        assert!(report["follow_ups"]["notes"][0].as_str().unwrap().contains("by chance"));
    }
}

#[test]
fn the_pause_is_of_calendar_days_and_holds_for_notices_too() {
    let folder = Folder::new();
    folder.alerts("--days 7 --to 2026-03-16T08:05 --log log.json --record").unwrap();
    for (end, status, notices) in [("22T23:59", "paused", 0), ("23T08:00", "due", 1)] {
        let report = folder.alerts(&format!("--days 7 --to 2026-03-{end} --log log.json --emails {status}")).unwrap();
        assert_eq!(fields(&report["people"], "user status"), [format!("cy {status}")]);
        assert_eq!(report["alerts"][0]["rows"][0]["notice"], status);
        assert_eq!(folder.notices(status).len(), notices);
    }
    folder.write("settings.yaml", &format!("{SETTINGS}days_between_emails: 14\n"));
    assert_eq!(folder.alerts("--period 2026-W12 --log log.json").unwrap()["people"][0]["until"], "2026-03-30");
    folder.write("config.yaml", "days_between_emails: 21\nzero-util-gpu-hours-1:\n  gpu_hours_threshold_user: 24\n");
    let report = folder.alerts("--period 2026-W12 --log log.json --config config.yaml").unwrap();
    assert_eq!(report["people"][0]["until"], "2026-04-06");
}

#[test]
fn an_excuse_holds_until_its_day() {
    let folder = Folder::new();
    folder.alerts("--period 2026-W10 --log log.json --excuse cy=2026-03-23 --note thesis --record").unwrap();
    assert!(folder.read("log.json").contains(r#"{"user":"cy","excused_until":"2026-03-23","note":"thesis"}"#));
    for (week, standing) in [(11, "cy excused 0"), (12, "cy due 0")] {
        let report = folder.alerts(&format!("--period 2026-W{week} --log log.json")).unwrap();
        assert_eq!(fields(&report["people"], "user status times_contacted"), [standing]);
    }
}

#[test]
fn what_would_lose_the_log_or_pass_over_it_stops_the_run() {
    let folder = Folder::new();
    folder.alerts("--period 2026-W10 --log log.json --record").unwrap();
    let log = folder.read("log.json");
    folder.write("cut.json", &log[..log.len() - 30]);
    folder.write("newer.json", &log.replace("\"version\": 1", "\"version\": 2"));
    for (flags, phrase) in [
        ("--log cut.json --record", "cut.json, line 4"),
        ("cut.json", "pauses nobody"),
        ("--log newer.json --record", "newer idletally"),
        ("--log sacct.txt --record", "is no contact log"),
        ("--log log.json --out log.json", "overwrite the contact log"),
        ("--log log.json --excuse cyy=2026-05-01", "no user or namespace"),
        ("--log log.json --excuse cy=soon", "not a date"),
        ("--log log.json --excuse cy=2026-03-01", "must be after"),
        ("--record", "--log"),
    ] {
        let (code, complaint) = folder.alerts(&format!("{flags} --emails mail")).unwrap_err();
        assert!(code == 2 && complaint.contains(phrase), "{flags}: {code} {complaint}");
    }
    assert_eq!((folder.notices("mail"), folder.read("log.json")), (Vec::new(), log.clone()));
    assert_eq!((folder.read("cut.json").len(), folder.read("sacct.txt")), (log.len() - 30, sacct(&planted(4))));
}

#[cfg(unix)]
#[test]
fn the_cron_script_of_the_manual_writes_to_each_once() {
    use std::os::unix::fs::PermissionsExt;

    let (folder, manual) = (Folder::new(), include_str!("../../../docs/reference/contacts.md"));
    let (root, script) = (folder.0.path(), manual.split("```").find(|block| block.contains("crontab")).unwrap());
    folder.write("sacct.txt", &sacct(&planted(1)));
    folder.write(
        "config.yaml",
        "email-domain-name: example.org\nzero-util-gpu-hours-1:\n  gpu_hours_threshold_user: 24\n",
    );
    let script = script.trim_start_matches("sh\n").replace("/etc/idletally", ".").replace("/var/lib/idletally", ".");
    for (name, text) in
        [("weekly", &*script), ("sacct", "#!/bin/sh\ncat sacct.txt\n"), ("sendmail", "#!/bin/sh\ncat >> sent\n")]
    {
        folder.write(&format!("bin/{name}"), text);
        std::fs::set_permissions(root.join("bin").join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_idletally"), root.join("bin/idletally")).unwrap();
    let path = format!("{}/bin:{}", root.display(), std::env::var("PATH").unwrap());
    for headline in ["Contact 3 users: ann, bob, cy.", "Nobody is due a notice now. Paused or excused: 3."] {
        let output =
            std::process::Command::new("sh").arg("bin/weekly").env("PATH", &path).current_dir(root).output().unwrap();
        assert!(output.status.success() && output.stdout.starts_with(headline.as_bytes()), "{output:?}");
        let sent = folder.read("sent");
        let recipients: Vec<&str> = sent.lines().filter_map(|line| line.strip_prefix("To: ")).collect();
        assert_eq!(recipients, ["<ann@example.org>", "<bob@example.org>", "<cy@example.org>"]);
    }
}
