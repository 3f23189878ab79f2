//! The cluster's groups. One user moves in mid-month, and the newest is not listed yet.

use std::collections::BTreeSet;

use super::cast::{IS_NEW, users};

const MOVER: (&str, &str, &str) = ("u21022", "2026-03-16", "robotics");

/// The account that its members charge, the group, its department and its budget for a year.
const GROUPS: [(&str, &str, &str, u32); 9] = [
    ("nlp", "Language Lab", "Computer Science", 60_000),
    ("vision", "Vision Lab", "Computer Science", 48_000),
    ("robotics", "Robotics Lab", "Engineering", 45_000),
    ("physics", "Particle Theory", "Physical Sciences", 50_000),
    ("climate", "Climate Modelling", "Physical Sciences", 24_000),
    ("chemistry", "Molecular Simulation", "Physical Sciences", 12_000),
    ("genomics", "Genome Center", "Life Sciences", 36_000),
    ("neuro", "Brain Imaging", "Life Sciences", 24_000),
    ("economics", "Applied Economics", "Social Sciences", 2_000),
];

const NAMESPACES: [&str; 4] = ["inference", "notebooks", "ml-train", "batch"];

pub fn table() -> String {
    let place = |account: &str| {
        let group = GROUPS.iter().find(|group| group.0 == account);
        group.map_or(",".to_owned(), |(_, group, department, _)| format!("{group},{department}"))
    };
    let mut text = String::from("user,namespace,group,department,budget_gpu_hours,from,to\n");
    for (user, account) in users().filter(|(user, _)| *user != IS_NEW).collect::<BTreeSet<_>>() {
        text += &match MOVER {
            (mover, day, next) if mover == user => {
                format!("{user},,{},,,{day}\n{user},,{},,{day},\n", place(account), place(next))
            }
            _ => format!("{user},,{},,,\n", place(account)),
        };
    }
    text.extend(NAMESPACES.map(|namespace| format!(",{namespace},AI Services,Central IT,,,\n")));
    text.extend(GROUPS.map(|(account, _, _, hours)| format!(",,{},{hours},2026-03-01,2027-03-01\n", place(account))));
    text
}
