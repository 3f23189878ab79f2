//! Where each holder belonged at each moment, by all the loaded organization files together.

mod budgets;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use budgets::{Allowance, Budgeted};
pub use timeline::Timeline;

use super::Workspace;
use crate::diagnostic::{Code, Diagnostics};
use crate::model::{Map, Name};
use crate::settings::roster::{HolderKind, Listing};
use crate::time::Period;

/// Indexes a column's values.
pub type ValueId = u32;
pub const UNLISTED: ValueId = 0;
pub const DISPUTED: ValueId = 1;
/// Of a record without dates, whose holder moved.
pub const UNDATED: ValueId = 2;
/// What those three are called.
pub const ASIDES: [&str; 3] = ["(not listed)", "(files disagree)", "(moved; no date)"];

/// One dimension.
pub struct Column {
    pub name: String,
    /// The [`ASIDES`], and then the others in order.
    pub values: Vec<String>,
    /// By the index of a member.
    pub timelines: Vec<Timeline>,
    /// Every instant at which anybody's value changes, ascending.
    pub moves: Arc<[i64]>,
}

/// A user, an account or a namespace that the files list.
pub struct Member {
    pub kind: HolderKind,
    /// As the data spells it, if the data has it.
    pub holder: String,
    /// What the records have for that.
    pub names: Vec<Name>,
    /// These three are from its latest row that has them.
    pub name: String,
    pub email: String,
    pub manager_email: String,
    /// Whether all its rows agree on that.
    pub has_one_manager: bool,
}

#[derive(Default)]
pub struct Organization {
    /// `group` first, and the others by name.
    pub columns: Vec<Column>,
    /// In the order of their kinds and names.
    pub members: Vec<Member>,
    pub budgets: Vec<Allowance>,
    /// For each kind of holder.
    by_name: [Map<Name, u32>; 3],
}

/// A row under the names that the data uses.
struct Entry<'a> {
    file: usize,
    holder: Option<(HolderKind, String)>,
    period: Period,
    /// By the name of their column, without the blanks.
    values: Vec<(String, String)>,
    /// The name of its file's main column.
    main: Option<String>,
    row: &'a Listing,
}

impl Entry<'_> {
    fn value(&self, column: &str) -> Option<&str> {
        self.values.iter().find(|(own, _)| own == column).map(|(_, value)| value.as_str())
    }
}

impl Organization {
    /// With what there is to say about the files together. The facets must be up to date.
    pub fn of(workspace: &Workspace, notes: &mut Diagnostics) -> Organization {
        let (names, entries) = entries(workspace);
        let mut rows = BTreeMap::<&(HolderKind, String), Vec<&Entry>>::new();
        for entry in &entries {
            entry.holder.iter().for_each(|holder| rows.entry(holder).or_default().push(entry));
        }
        // Names that a key has given back cannot be looked up, and several aliases may stand for one.
        let mut revealed = Map::<&str, Vec<Name>>::default();
        if !rows.is_empty() && !workspace.keyring().is_empty() {
            workspace.names().iter().for_each(|(name, text)| revealed.entry(text).or_default().push(name));
        }
        let mut organization = Organization::default();
        for (((kind, holder), own), index) in rows.iter().zip(0..) {
            let latest = |text: fn(&Listing) -> &String| {
                let filled = own.iter().map(|entry| (entry.period.to, text(entry.row)));
                filled.filter(|(_, text)| !text.is_empty()).max().map(|(_, text)| text.clone()).unwrap_or_default()
            };
            let names =
                revealed.get(holder.as_str()).cloned().unwrap_or(Vec::from_iter(workspace.names().find(holder)));
            organization.by_name[*kind as usize].extend(names.iter().map(|&name| (name, index)));
            organization.members.push(Member {
                kind: *kind,
                holder: holder.clone(),
                names,
                name: latest(|row| &row.name),
                email: latest(|row| &row.email),
                manager_email: latest(|row| &row.manager_email),
                has_one_manager: own.iter().all(|entry| entry.row.manager_email == own[0].row.manager_email),
            });
        }
        for name in names {
            let listed: BTreeSet<&str> = entries.iter().filter_map(|entry| entry.value(&name)).collect();
            note_similar(&listed, notes);
            let ids: Map<&str, ValueId> = listed.iter().copied().zip(ASIDES.len() as ValueId..).collect();
            let stint = |entry: &&Entry| Some((entry.period, ids[entry.value(&name)?]));
            let timelines: Vec<_> = rows.values().map(|own| Timeline::of(own.iter().filter_map(stint))).collect();
            for (member, _) in organization.members.iter().zip(&timelines).filter(|(_, own)| own.has(DISPUTED)) {
                notes.note(Code::OrganizationsDisagree, &format!("the {name} of a holder"), 0, &member.holder);
            }
            let moves = timelines.iter().flat_map(Timeline::moves).collect::<BTreeSet<_>>().into_iter().collect();
            let values = ASIDES.into_iter().chain(listed).map(str::to_owned).collect();
            organization.columns.push(Column { name, values, timelines, moves });
        }
        organization.budgets = budgets::of(&entries, notes);
        organization
    }

    pub fn member(&self, kind: HolderKind, holder: &str) -> Option<&Member> {
        let index = self.members.binary_search_by(|own| (own.kind, own.holder.as_str()).cmp(&(kind, holder)));
        index.ok().map(|index| &self.members[index])
    }

    /// The value of the first of some holders that has one then. `None` is an unknown time.
    #[inline]
    pub fn value_of(&self, column: &Column, holders: &[(HolderKind, Name)], at: Option<i64>) -> ValueId {
        let members = holders.iter().filter_map(|(kind, name)| self.by_name[*kind as usize].get(name));
        let mut values = members.map(|&member| column.timelines[member as usize].at(at));
        values.find(|&value| value != UNLISTED).unwrap_or(UNLISTED)
    }
}

/// In lower case and ordinary width, without a full stop at its end.
fn folded(text: &str) -> String {
    let narrow = |c: char| if ('！'..='～').contains(&c) { char::from((c as u32 - 0xfee0) as u8) } else { c };
    text.trim_end_matches('.').chars().map(narrow).flat_map(char::to_lowercase).collect()
}

/// Two groups may differ only in case, so they are not merged. More often it is a slip, which splits a group's bill.
fn note_similar(values: &BTreeSet<&str>, notes: &mut Diagnostics) {
    let mut first = Map::<String, &str>::default();
    for value in values {
        let letters = folded(value).chars().filter(|c| c.is_alphanumeric()).collect();
        if let Some(other) = first.insert(letters, value) {
            let [one, two] = [other, value].map(|text| crate::format::shorten(text, 40));
            notes.state(Code::SimilarGroups, &format!("“{one}” and “{two}”"));
        }
    }
}

/// The names of all columns, and all rows.
fn entries(workspace: &Workspace) -> (Vec<String>, Vec<Entry<'_>>) {
    let reports = workspace.sources.iter().map(|source| &source.report).filter(|report| report.refusal.is_none());
    let rosters: Vec<_> = reports.filter_map(|report| report.roster.as_ref()).collect();
    if rosters.is_empty() {
        return Default::default();
    }
    let (keys, spellings) = (workspace.keyring(), HolderKind::ALL.map(|kind| spellings(workspace, kind)));
    let real = |text: &str| keys.original(text).unwrap_or(text).to_owned();
    let mut exact = Map::<(HolderKind, String), Vec<Period>>::default();
    for row in rosters.iter().flat_map(|roster| &roster.rows) {
        if let Some((kind, name)) = &row.holder {
            exact.entry((*kind, real(name))).or_default().push(row.period(&workspace.settings.zone));
        }
    }
    // A spreadsheet capitalizes what is typed. Another spelling counts if it can mean only one holder, who has no row
    // for that time.
    let spelt = |(kind, name): &(HolderKind, String), period: Period| {
        let name = real(name);
        let meant = spellings[*kind as usize].get(&folded(&name)).copied().flatten().map(str::to_owned);
        let is_free = |own: &String| {
            exact.get(&(*kind, own.clone())).into_iter().flatten().all(|own| own.intersect(period).seconds() == 0)
        };
        (*kind, meant.filter(is_free).unwrap_or(name))
    };
    let (mut names, mut entries) = (BTreeSet::new(), Vec::new());
    for (file, roster) in rosters.into_iter().enumerate() {
        let column = |key: &String| keys.original(&key.replace('_', "-")).unwrap_or(key).to_owned();
        let columns: Vec<String> = roster.columns.iter().map(column).collect();
        for row in &roster.rows {
            let values = columns.iter().zip(&row.values).filter(|(_, value)| !value.is_empty());
            let period = row.period(&workspace.settings.zone);
            entries.push(Entry {
                file,
                holder: row.holder.as_ref().map(|holder| spelt(holder, period)),
                period,
                values: values.map(|(column, value)| (column.clone(), real(value))).collect(),
                main: roster.main_column().map(|main| columns[main].clone()),
                row,
            });
        }
        names.extend(columns.into_iter().map(|name| (name != "group", name)));
    }
    (names.into_iter().map(|(_, name)| name).collect(), entries)
}

/// The data's holders by their [`folded`] names; `None` where several share one.
fn spellings(workspace: &Workspace, kind: HolderKind) -> Map<String, Option<&str>> {
    let mut all = Map::default();
    for name in &workspace.facets.choices[kind.dimension() as usize] {
        all.entry(folded(name)).and_modify(|own| *own = None).or_insert(Some(name.as_str()));
    }
    all
}
