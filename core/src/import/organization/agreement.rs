//! Two rows may not say different things of one holder at one time.

use super::invalid;
use crate::diagnostic::Refusal;
use crate::format::shorten;
use crate::settings::roster::{Listing, Roster};
use crate::sorting::Order;
use crate::time::Zone;

const REMEDY: &str = "Keep one of them. For someone who moved, put the day of the move under “to” in the old row and \
                      under “from” in the new one.";

/// Reads one cell of a row as text.
type Cell<'a> = Box<dyn Fn(&Listing) -> String + 'a>;

pub fn check(roster: &Roster) -> Result<(), Refusal> {
    let zone = Zone::default();
    // A row without a holder is about its group.
    let group = |row: &Listing| roster.main_column().map_or("", |column| row.value(column)).to_owned();
    let who = |row: &Listing| row.holder.clone().map_or_else(|| (None, group(row)), |(kind, name)| (Some(kind), name));
    let mut rows: Vec<_> = roster.rows.iter().map(|row| (who(row), row.period(&zone), row)).collect();
    rows.order_by(|a, b| (&a.0, a.1.from).cmp(&(&b.0, b.1.from)));
    let mut cells: Vec<(&str, Cell)> = Vec::new();
    for (column, name) in roster.columns.iter().enumerate() {
        cells.push((name, Box::new(move |row| row.value(column).to_owned())));
    }
    cells.push(("budget", Box::new(|row| row.budget_gpu_hours.map(|hours| hours.to_string()).unwrap_or_default())));
    cells.push(("email", Box::new(|row| row.email.to_lowercase())));
    cells.push(("manager_email", Box::new(|row| row.manager_email.to_lowercase())));
    for own in rows.chunk_by(|a, b| a.0 == b.0).filter(|own| own.len() > 1) {
        for (column, cell) in &cells {
            // Those before it agree wherever they overlap, so the one that reaches furthest speaks for them.
            let mut furthest: Option<(i64, &Listing)> = None;
            for ((_, name), period, row) in own.iter().filter(|(_, _, row)| !cell(row).is_empty()) {
                if let Some((_, other)) = furthest.filter(|(to, other)| period.from < *to && cell(other) != cell(row)) {
                    let [name, one, two] = [name, &cell(other), &cell(row)].map(|text| shorten(text, 40));
                    let cause = format!(
                        "Lines {} and {} disagree about the {column} of {name} at one time: “{one}” and “{two}”",
                        other.line, row.line
                    );
                    return Err(invalid(row.line.max(other.line), &cause, REMEDY));
                }
                furthest = furthest.filter(|(to, _)| *to >= period.to).or(Some((period.to, row)));
            }
        }
    }
    Ok(())
}
