//! The header of an organization file, and how it is told from that of jobs or samples.

use crate::import::cell::normalize;
use crate::import::table::{USUAL_DELIMITERS, split_either};
use crate::import::{sacct, telemetry};
use crate::model::Set;
use crate::settings::roster::HolderKind;

/// Title lines that may stand above the header.
const MOST_PREAMBLE: usize = 20;
const LONGEST_KEY: usize = 40;
/// Names that mark a table as an organization's, and that tell nothing about a site.
const USUAL: &str = "group department dept team lab pi faculty school college division institute unit organization \
                     organisation org costcenter costcentre researchgroup parentaccount project role";
/// Columns of exports that an office's table may have too.
const SHARED: &str = "user account namespace group name project cluster partition comment uid gid userid qos wckey \
                      id owner login username status state priority reason";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Holder(HolderKind),
    Name,
    Email,
    ManagerEmail,
    Budget,
    From,
    To,
    Dimension,
    /// It has no name.
    Unused,
}

impl Role {
    fn of(name: &str) -> Role {
        match &*normalize(name) {
            "" | "unnamed0" => Role::Unused,
            "user" | "username" | "login" => Role::Holder(HolderKind::User),
            "account" | "slurmaccount" => Role::Holder(HolderKind::Account),
            "namespace" => Role::Holder(HolderKind::Namespace),
            "name" | "fullname" => Role::Name,
            "email" | "emailaddress" | "mail" => Role::Email,
            "manageremail" => Role::ManagerEmail,
            "budgetgpuhours" => Role::Budget,
            "from" | "validfrom" => Role::From,
            "to" | "validto" => Role::To,
            _ => Role::Dimension,
        }
    }
}

pub struct Header {
    /// How many lines stand above it.
    pub index: usize,
    pub delimiter: &'static [u8],
    pub names: Vec<String>,
    pub roles: Vec<Role>,
}

fn is_among(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == normalize(name))
}

/// Whether a column's name is one that any site might use.
pub fn is_usual_column(name: &str) -> bool {
    is_among(USUAL, name)
}

/// `Cost Center` is `cost_center`.
pub fn column_key(name: &str) -> String {
    let name: String = name.to_lowercase().chars().take(LONGEST_KEY).collect();
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

impl Header {
    /// The first line that names a holder and anything else.
    pub fn find(text: &str) -> Option<Header> {
        text.lines().take(MOST_PREAMBLE).enumerate().find_map(|(index, line)| {
            let headers = USUAL_DELIMITERS.into_iter().map(|delimiter| {
                let names = split_either(line.as_bytes(), delimiter).strings();
                Header { index, delimiter, roles: names.iter().map(|name| Role::of(name)).collect(), names }
            });
            let headers = headers.filter(|own| own.holder_column().is_some() && own.named().count() > 1);
            headers.max_by_key(|own| own.names.len())
        })
    }

    fn holder_column(&self) -> Option<usize> {
        self.roles.iter().position(|role| matches!(role, Role::Holder(_)))
    }

    fn named(&self) -> impl Iterator<Item = (&str, Role)> {
        let all = self.names.iter().map(String::as_str).zip(self.roles.iter().copied());
        all.filter(|(_, role)| *role != Role::Unused)
    }

    /// A list of people names each once; a list of jobs does not, and has times or amounts.
    fn lists_each_once(&self, text: &str) -> bool {
        let (mut seen, holder) = (Set::default(), self.holder_column().unwrap_or(0));
        let rows = text.lines().skip(self.index + 1).filter(|line| !line.trim().is_empty());
        rows.map(|line| split_either(line.as_bytes(), self.delimiter).strings()).all(|mut cells| {
            let is_clock = |cell: &String| cell.starts_with(|c: char| c.is_ascii_digit()) && cell.contains(':');
            !cells.iter().any(is_clock) && (holder >= cells.len() || seen.insert(cells.swap_remove(holder)))
        })
    }
}

fn is_of_export(name: &str) -> bool {
    let is_known = sacct::is_column(name) || sacct::suggestion(name, true).is_some() || telemetry::is_column(name);
    (is_known || crate::import::mapping::amount_in(name).is_some()) && !is_among(SHARED, name)
}

/// Whether the start of a file is that of an organization's table.
pub fn is_roster(head: &str) -> bool {
    let Some(header) = Header::find(head) else { return false };
    let others = || header.named().filter(|(_, role)| *role == Role::Dimension).map(|(name, _)| name);
    // A job's name may be "user", and then its row would pass for a header.
    let mut above = head.lines().take(header.index);
    let is_header_of_export =
        |line: &str| line.split(['|', ',', ';', '\t']).filter(|own| is_of_export(own)).count() > 1;
    if others().any(is_of_export) || above.any(is_header_of_export) {
        return false;
    }
    if header.named().all(|(name, _)| sacct::is_column(name)) {
        // sacct has a Group too.
        let is_from_sacct = header.delimiter == b"|" && header.names.iter().any(|name| name == "Group");
        return others().any(is_usual_column) && !is_from_sacct;
    }
    let is_telling = |(name, role): (&str, Role)| match role {
        Role::Dimension => is_usual_column(name),
        _ => !matches!(role, Role::Holder(_) | Role::Name),
    };
    header.named().any(is_telling) || header.lists_each_once(head)
}
