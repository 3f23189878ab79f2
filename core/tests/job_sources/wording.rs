//! Nobody is told of a scheduler that they do not have.

use idletally::report::{Action, Page, SubjectKind, View};
use idletally::{Filter, Workspace};

use crate::common::screen::{Shown, options};
use crate::common::{load, load_with, set, with_columns};
use crate::logs::{Run, hook, text};
use crate::{HOUR, MONDAY, bundled, reopened};

const OF_SLURM: [&str; 14] = [
    "sacct",
    "Slurm",
    "Jobstats",
    "$ jobstats",
    "SBATCH",
    "scancel",
    "sreport",
    "sinfo",
    "srun",
    "--gres",
    "--mem",
    "TRES",
    "TotalCPU",
    "MaxRSS",
];

/// Long jobs that leave one of their two GPUs idle, and use little of all else. An array's task still runs.
fn wasteful() -> String {
    let used = format!(
        "Exit_status=0 resources_used.cput=12:00:00 resources_used.mem=4gb {}",
        hook("smUtilization_average", &["80%", "0%"])
    );
    let runs =
        (0..30).flat_map(|index| Run::new(100 + index, MONDAY + index * 2 * HOUR, 12, 2).with(&used).records("QSE"));
    text(runs.chain(Run::new("200[4]", MONDAY + 66 * HOUR, 9, 1).records("S")).collect())
}

/// Every page with every part, down to a job, a person's message and the settings.
fn everything(workspace: &mut Workspace) -> String {
    set(workspace, "mail.domain", "example.org");
    let scope = workspace.scope(&Filter::default());
    let user = idletally::report::values(&scope, idletally::query::By::User, "", 1).0.remove(0);
    let Action::Open(Page::Subject(user)) = SubjectKind::User.open(&user) else { panic!("no page") };
    let views =
        View::ALL.iter().chain(View::TABS.iter()).filter(|view| view.applies(&scope)).map(|&view| Page::View(view));
    let mut all = String::new();
    for page in views.chain([Page::Job(0), Page::Message(user.clone()), Page::Subject(user), Page::Settings]) {
        let first = Shown::of(&scope, &page, &options(&[]));
        all += &format!("{:?}\n", first.0.sections);
        for control in first.controls().filter(|control| control.key.ends_with(".part")) {
            let idletally::report::Input::Tabs(parts) = &control.input else { continue };
            for (part, _) in parts {
                all += &format!("{:?}\n", Shown::of(&scope, &page, &options(&[(&control.key, part)])).0.sections);
            }
        }
    }
    // That is where the replay was tried, whatever the data is of.
    all.replace("In trials on a real Slurm", "")
}

#[track_caller]
fn assert_free_of(words: &[&str], text: &str) {
    let around = |(at, _): (usize, &str)| {
        &text[text.floor_char_boundary(at.saturating_sub(70))..text.ceil_char_boundary(at + 50)]
    };
    let found: std::collections::BTreeSet<&str> =
        words.iter().flat_map(|word| text.match_indices(word)).map(around).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn pbs_gets_pbs_advice_also_after_saving_and_through_a_bundle() {
    let mut workspace = load(&[wasteful()]);
    let advice = [
        "#PBS -l select=1:ncpus=8:mem=64gb:ngpus=1",
        "#PBS -l select=1:ncpus=8:mem=5gb:ngpus=2",
        "#PBS -l walltime=14:30:00",
        "DCGM hook",
    ];
    // A bundle's own file is in sacct's form, with its columns.
    let of_bundle = ["Slurm", "Jobstats", "SBATCH", "scancel", "sreport", "sacct -"];
    for (mut own, words) in
        [(reopened(&workspace), &OF_SLURM[..]), (bundled(&mut workspace), &of_bundle), (workspace, &OF_SLURM)]
    {
        let text = everything(&mut own);
        assert_free_of(words, &text);
        advice.iter().for_each(|line| assert!(text.contains(line), "{line}"));
    }
}

#[test]
fn torque_is_advised_in_its_own_words() {
    let log = wasteful().replace(" exec_vnode=", " owner=").replace(".select=", ".x=").replace(" run_count=1", "");
    let text = everything(&mut load(&[log]));
    assert!(
        text.contains("#PBS -l nodes=1:ppn=8:gpus=1") && text.contains("#PBS -l mem=5gb") && !text.contains("select=")
    );
}

#[test]
fn an_idle_job_is_ended_with_qdel() {
    let start = MONDAY + 66 * HOUR;
    let rows: String = (0..24).map(|step| format!("{},idle,0,0,0\n", start + step * 600)).collect();
    let log = wasteful()
        .replace("exec_host=n1/0*8 exec_vnode=(n1[0]:ncpus=8:ngpus=1)", "exec_host=idle/0*8 exec_vnode=(idle)");
    let mut workspace = load(&[log, format!("timestamp,Hostname,gpu,sm_active,gr_engine_active\n{rows}")]);
    for mut own in [reopened(&workspace), bundled(&mut workspace), workspace] {
        let text = everything(&mut own);
        assert!(text.contains("qdel '200[4]'"));
        assert_free_of(&["scancel", "Slurm"], &text);
    }
}

#[test]
fn a_table_is_advised_in_plain_words() {
    let row = |index: i64| format!("{index},ann,COMPLETED,{},60,120,2880,2\n", MONDAY + index * HOUR);
    let table = "id,who,how,sent,wait,ran,limit,gpus\n".to_owned() + &(1..30).map(row).collect::<String>();
    let columns = with_columns("JobID,User,State,Submit,Wait:s,Elapsed:min,Timelimit:min,AllocGPUs");
    let text = everything(&mut load_with(&[table], &columns));
    assert_free_of(&[&OF_SLURM[..], &["#PBS", "qdel"]].concat(), &text);
    assert!(text.contains("Ask for: a time limit of 2 h 30 min"));
}
