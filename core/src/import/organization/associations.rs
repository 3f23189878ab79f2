//! `sacctmgr show assoc -P`, which gives each account its parent.

use super::{agreement, invalid};
use crate::diagnostic::{Code, Refusal};
use crate::import::FileReport;
use crate::import::cell::normalize;
use crate::import::table::{USUAL_DELIMITERS, split_either};
use crate::settings::roster::{HolderKind, Listing, Roster};

const COMMAND: &str = "Run sacctmgr show assoc -P format=Cluster,Account,User,ParentName.";
/// "Par Name" is how Slurm long headed ParentName.
const PARENT: [&str; 2] = ["parentname", "parname"];

/// The number of the header's line, its delimiter and its names.
fn header(text: &str) -> Option<(usize, &'static [u8], Vec<String>)> {
    text.lines().take(5).enumerate().find_map(|(index, line)| {
        USUAL_DELIMITERS.into_iter().find_map(|delimiter| {
            let names =
                Vec::from_iter(split_either(line.as_bytes(), delimiter).strings().iter().map(|own| normalize(own)));
            let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
            (has(&["account"]) && (has(&PARENT) || has(&["share"]) && has(&["grptres", "maxjobs", "defqos"])))
                .then_some((index, delimiter, names.clone()))
        })
    })
}

pub fn is_associations(head: &str) -> bool {
    header(head).is_some()
}

pub fn read(text: &str, report: &mut FileReport) -> Result<Roster, Refusal> {
    let (index, delimiter, names) = header(text).ok_or_else(|| invalid(1, "Its header is damaged", COMMAND))?;
    let column = |wanted: &[&str]| names.iter().position(|name| wanted.contains(&name.as_str()));
    let (account, user, parent) = (column(&["account"]).unwrap_or(0), column(&["user"]), column(&PARENT));
    let mut roster = Roster { columns: vec!["parent_account".to_owned()], rows: Vec::new() };
    // With `tree`, each level is indented by one more space.
    let (mut ancestors, mut is_tree) = (Vec::<(usize, String)>::new(), false);
    for (text, line) in text.lines().zip(1..).skip(index + 1).filter(|(text, _)| !text.trim().is_empty()) {
        let split = split_either(text.as_bytes(), delimiter);
        let cells = split.strings();
        if cells.len() != names.len() || cells[account].is_empty() {
            report.diagnostics.note(Code::NoHolder, "", line, text);
            report.rows_skipped += 1;
            continue;
        }
        report.rows_read += 1;
        let depth = split.row(line).raw(account, account + 1).iter().take_while(|&&byte| byte == b' ').count();
        is_tree |= depth > 0;
        if user.is_some_and(|user| !cells[user].is_empty()) {
            continue;
        }
        ancestors.retain(|(own, _)| *own < depth);
        let above = parent.map(|parent| &cells[parent]).or(ancestors.last().map(|(_, name)| name));
        let values = Vec::from_iter(above.filter(|name| !name.is_empty()).cloned());
        if !values.is_empty() {
            let holder = Some((HolderKind::Account, cells[account].clone()));
            roster.rows.push(Listing { line, holder, values, ..Listing::default() });
        }
        ancestors.push((depth, cells[account].clone()));
    }
    if roster.rows.is_empty() || parent.is_none() && !is_tree {
        return Err(invalid(index as u64 + 1, "These associations do not say which account is whose parent", COMMAND));
    }
    agreement::check(&roster).map_err(|mut refusal| {
        refusal.remedy = "Export one cluster's associations, with where cluster=NAME.".to_owned();
        refusal
    })?;
    Ok(roster)
}
