//! The rows of an office's table. One that cannot be read refuses the file, as its hours would go to the wrong group.

use super::columns::{Header, Role, column_key};
use super::{Record, agreement, invalid, records};
use crate::address::is_address;
use crate::diagnostic::{Code, Refusal};
use crate::format::shorten;
use crate::import::cell::{self, Notation};
use crate::import::damage::Ending;
use crate::import::{FileReport, ReadOptions};
use crate::limits;
use crate::settings::roster::{HolderKind, Listing, Roster};
use crate::sorting::Order;
use crate::time::{Period, Zone};

/// People who type a table often leave its last line open, so it counts unless it lacks cells.
pub fn ending(row: &str, above: &str) -> Ending {
    let Some(header) = Header::find(above) else { return Ending::Whole };
    let cells = crate::import::table::split_either(row.as_bytes(), header.delimiter).strings();
    if cells.len() >= header.names.len() { Ending::Whole } else { Ending::Likely }
}

pub fn read(text: &str, options: &ReadOptions, report: &mut FileReport) -> Result<Roster, Refusal> {
    let mut header = Header::find(text)
        .ok_or_else(|| invalid(1, "Its header is damaged", "Check that the file is complete, or save it again."))?;
    if report.rows_skipped > 0 {
        let line = report.diagnostics.iter().find_map(|own| own.line).unwrap_or(0);
        return Err(invalid(line, "A line is damaged", "Check that the file is complete, or save it again."));
    }
    let titles = text.lines().zip(1..).take(header.index);
    for (title, line) in titles.filter(|(title, _)| title.contains(char::is_alphanumeric) && !title.starts_with("sep="))
    {
        report.diagnostics.note(Code::LinesIgnored, "text above the table", line, title);
    }
    let columns = settle_columns(&mut header, report)?;
    let mut records = records(text.lines().zip(1..).skip(header.index + 1), header.delimiter)?;
    records.retain(|record| {
        let is_header = record.cells == header.names;
        if is_header {
            report.diagnostics.note(Code::LinesIgnored, "a repeated header", record.line, "");
        }
        !is_header
    });
    let notation = notation(&header, &records, options);
    let mut roster = Roster { columns, rows: Vec::new() };
    for record in &records {
        let row = listing(&header, record, notation, report)?;
        let has_group = roster.main_column().is_some_and(|column| !row.value(column).is_empty());
        if row.holder.is_some() || row.budget_gpu_hours.is_some() && has_group {
            roster.rows.push(row);
        } else {
            report.diagnostics.note(Code::NoHolder, "", record.line, record.cells.join(","));
            report.rows_skipped += 1;
        }
    }
    report.rows_read = roster.rows.len() as u64;
    if roster.rows.is_empty() {
        return Err(invalid(
            header.index as u64 + 1,
            "The table has no rows",
            "Add a row for each user, account or namespace.",
        ));
    }
    agreement::check(&roster).map(|()| roster)
}

/// The keys of the dimensions. A column that repeats another is not used.
fn settle_columns(header: &mut Header, report: &mut FileReport) -> Result<Vec<String>, Refusal> {
    if header.roles.iter().filter(|role| **role != Role::Unused).count() > limits::ORGANIZATION_COLUMNS {
        let what = format!("an organization file with over {} columns", limits::ORGANIZATION_COLUMNS);
        return Err(Code::LimitExceeded.refuse_at(header.index as u64 + 1, &what));
    }
    let mut keys = Vec::new();
    for (index, name) in header.names.iter().enumerate() {
        let is_repeated = match header.roles[index] {
            Role::Unused => continue,
            Role::Dimension => keys.contains(&column_key(name)),
            role => header.roles[..index].contains(&role),
        };
        if is_repeated {
            report.diagnostics.state(Code::DuplicateColumn, name);
            header.roles[index] = Role::Unused;
        } else if header.roles[index] == Role::Dimension {
            keys.push(column_key(name));
        }
    }
    Ok(keys)
}

fn notation(header: &Header, records: &[Record], options: &ReadOptions) -> Notation {
    let cells_of = |roles: &'static [Role]| {
        let all = records.iter().flat_map(|record| record.cells.iter().zip(&header.roles));
        all.filter(move |(_, role)| roles.contains(role)).map(|(cell, _)| cell.as_bytes())
    };
    let date_order = cells_of(&[Role::From, Role::To]).find_map(cell::day_and_month).or(options.date_order);
    Notation { date_order, ..Notation::default() }
}

fn listing(header: &Header, record: &Record, notation: Notation, report: &mut FileReport) -> Result<Listing, Refusal> {
    let Record { line, cells } = record;
    if cells.iter().skip(header.names.len()).any(|cell| !cell.is_empty()) {
        let cause = format!("The row has {} cells, and the header {}", cells.len(), header.names.len());
        return Err(invalid(*line, &cause, "Put quotes around a value that holds the delimiter."));
    }
    let (mut row, mut holders) = (Listing { line: *line, ..Listing::default() }, Vec::<(HolderKind, &str)>::new());
    for (index, &role) in header.roles.iter().enumerate() {
        let text = cells.get(index).map_or("", String::as_str);
        let text = if matches!(text, "-" | "#N/A" | "N/A" | "n/a" | "(not listed)") { "" } else { text };
        let mut address = || {
            if !text.is_empty() && !is_address(text) {
                report.diagnostics.note(Code::NotAnAddress, &header.names[index], *line, text);
                return String::new();
            }
            text.to_owned()
        };
        match role {
            Role::Dimension => row.values.push(text.to_owned()),
            _ if text.is_empty() => {}
            Role::Holder(kind) => holders.push((kind, text)),
            Role::Name => row.name = text.to_owned(),
            Role::Email => row.email = address(),
            Role::ManagerEmail => row.manager_email = address(),
            Role::Budget => row.budget_gpu_hours = budget(text, *line)?,
            Role::From => row.from = moment(text, notation, *line)?,
            Role::To => row.to = moment(text, notation, *line)?,
            // The first may be the row numbers of pandas or R.
            Role::Unused if index > 0 && column_key(&header.names[index]).is_empty() => {
                report.diagnostics.note(Code::UnnamedColumn, "", *line, text)
            }
            Role::Unused => {}
        }
    }
    holders.order();
    if let [(first, _), (second, name), ..] = holders[..] {
        report.diagnostics.note(
            Code::SeveralHolders,
            &format!("its {}, whatever the {}", first.key(), second.key()),
            *line,
            name,
        );
    }
    row.holder = holders.first().map(|&(kind, name)| (kind, name.to_owned()));
    if row.period(&Zone::default()).seconds() == 0 {
        return Err(invalid(
            *line,
            "Its “to” is not after its “from”",
            "“to” is the first day on which the row no longer holds.",
        ));
    }
    Ok(row)
}

fn budget(text: &str, line: u64) -> Result<Option<f64>, Refusal> {
    if cell::is_blank(text.as_bytes()) {
        return Ok(None);
    }
    // Nobody budgets thousandths of an hour, so 5,000 and 5.000 are both five thousand.
    let has_point_for_thousands = !text.contains(',') && text.rsplit_once('.').is_some_and(|(_, last)| last.len() == 3);
    let hours = cell::number(text.as_bytes(), has_point_for_thousands && text.find('.') <= Some(3));
    hours.filter(|&hours| hours >= 0.0).map(Some).ok_or_else(|| {
        let cause = format!("The budget “{}” is not a number of GPU-hours", shorten(text, 40));
        invalid(line, &cause, "Write a number such as 5000, or leave the cell empty.")
    })
}

/// As [`Listing::from`] spells it.
fn moment(text: &str, notation: Notation, line: u64) -> Result<String, Refusal> {
    // Offices write 9999-12-31 or 1900-01-01 for an open end.
    let is_open = text.split(|c: char| !c.is_ascii_digit()).any(|word| matches!(word, "9999" | "2999" | "1900"));
    if is_open || cell::is_blank(text.as_bytes()) {
        return Ok(String::new());
    }
    let notation = Notation { serial_dates: cell::is_serial_date(text.as_bytes()), ..notation };
    let (seconds, is_wall_clock) = match Period::named(text, &Zone::default()).filter(|_| !notation.serial_dates) {
        Some(period) => (period.from, true),
        None => {
            // Any small number would pass for seconds since 1970.
            let stamp = notation.timestamp(text.as_bytes(), line)?.filter(|stamp| stamp.millis > 100_000_000_000);
            let cause = || format!("“{}” is not a date", shorten(text, 40));
            let stamp =
                stamp.ok_or_else(|| invalid(line, &cause(), "Write it as 2026-03-15, or leave the cell empty."))?;
            (stamp.millis / 1000, stamp.is_wall_clock)
        }
    };
    Ok(Zone::default().format(seconds, if is_wall_clock { "%FT%T" } else { "%FT%TZ" }))
}
