//! Who was in which group, under aliases. Names, addresses and budgets stay behind.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::Category;
use super::aliases::Aliases;
use super::writer::quoted;
use crate::Scope;
use crate::engine::organization::UNLISTED;
use crate::settings::roster::HolderKind;
use crate::time::Period;

/// What the aliases of groups and of columns start with.
const GROUP: &str = "group-";
const COLUMN: &str = "column-";
/// The columns that keep their names, as those tell nothing about a site.
const USUAL: &str = "group department dept team lab pi faculty school college division institute unit project role \
                     cost_center cost_centre research_group parent_account";

/// Whether a word may stand in the header without being an alias.
pub fn is_own_column(name: &str) -> bool {
    USUAL.split_whitespace().chain(["from", "to"]).chain(HolderKind::ALL.map(HolderKind::key)).any(|own| own == name)
}

pub struct Listing {
    header: Vec<String>,
    rows: BTreeSet<Vec<String>>,
}

impl Listing {
    /// Of the holders that the bundle has named so far; `None` if none of them is listed.
    pub fn of(scope: &Scope, aliases: &mut Aliases) -> Option<Listing> {
        let organization = &scope.workspace.organization;
        let name = |aliases: &mut Aliases, name: &str| match is_own_column(name) {
            true => name.to_owned(),
            false => aliases.with_prefix(COLUMN, name),
        };
        // In the order of the aliases, as the site's order would hint at the names.
        let mut columns: Vec<_> = organization.columns.iter().map(|own| (name(aliases, &own.name), own)).collect();
        columns.sort_by(|a, b| a.0.cmp(&b.0));
        // A move outside the data changes no figure, unless a record has no date.
        let reach = Scope::everything(scope.workspace).reach();
        let reach = reach.filter(|_| scope.facets().undated == 0).unwrap_or(Period::ALL);
        let mut rows = BTreeSet::new();
        for (index, member) in organization.members.iter().enumerate() {
            let category = Category::of(member.kind.dimension())?;
            let Some(holder) = member.names.iter().find_map(|&own| aliases.given(category, own)) else {
                continue;
            };
            let moves = columns.iter().flat_map(|(_, column)| column.timelines[index].moves());
            let moves: BTreeSet<i64> = moves.filter(|&at| reach.from < at && at < reach.to).collect();
            let edges = Vec::from_iter([None].into_iter().chain(moves.into_iter().map(Some)).chain([None]));
            for stint in edges.windows(2) {
                let at = Some(stint[0].unwrap_or(reach.from));
                let values = columns.iter().map(|(_, column)| match column.timelines[index].at(at) {
                    UNLISTED => String::new(),
                    value => aliases.with_prefix(GROUP, &column.values[value as usize]),
                });
                let values: Vec<String> = values.collect();
                if values.iter().any(|value| !value.is_empty()) {
                    let holders =
                        HolderKind::ALL.map(|kind| if kind == member.kind { quoted(&holder) } else { String::new() });
                    let dates = stint.iter().map(|edge| edge.map(|at| aliases.time(at * 1000)).unwrap_or_default());
                    rows.insert(holders.into_iter().chain(values).chain(dates).collect());
                }
            }
        }
        let names = HolderKind::ALL.map(HolderKind::key).into_iter().chain(columns.iter().map(|(name, _)| &**name));
        (!rows.is_empty()).then(|| Listing { header: names.chain(["from", "to"]).map(str::to_owned).collect(), rows })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        [&self.header].into_iter().chain(&self.rows).try_for_each(|row| writeln!(out, "{}", row.join(",")))
    }
}
