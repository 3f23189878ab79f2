//! All tables as one workbook. Text is written as text, so it never becomes a formula.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use crate::contract::{Cell, Table, Unit};
use crate::format::shorten;

const MOST_ROWS: usize = 1_000_000;

/// A sheet for each table. `now` is in epoch seconds.
pub fn workbook(tables: &[Table], now: i64) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_timestamp(now)?));
    let bold = Format::new().set_bold();
    for (number, table) in tables.iter().filter(|table| !table.rows.is_empty() || tables.len() == 1).enumerate() {
        let name: String =
            format!("{} {}", number + 1, crate::format::file_name(&table.name)).chars().take(31).collect();
        let sheet = workbook.add_worksheet().set_name(name)?.set_freeze_panes(1, 0)?;
        for (index, column) in table.columns.iter().enumerate() {
            let (suffix, layout) = match column.unit {
                Unit::Ratio => ("", "0.0%"),
                Unit::Time => ("", "yyyy-mm-dd hh:mm:ss"),
                Unit::Seconds => (" (s)", "#,##0"),
                Unit::Mib => (" (MiB)", "#,##0"),
                Unit::Count => ("", "#,##0"),
                Unit::Rate => ("", "0.00##"),
                Unit::Ordinal => ("", "0"),
                _ => ("", "#,##0.00"),
            };
            let (layout, place) = (Format::new().set_num_format(layout), index as u16);
            sheet.set_column_width(
                place,
                (column.title.len() as f64 + 6.0).max(if column.unit.is_numeric() { 12.0 } else { 22.0 }),
            )?;
            sheet.write_string_with_format(0, place, format!("{}{suffix}", column.title), &bold)?;
            for (row, line) in table.rows.iter().take(MOST_ROWS).zip(1..) {
                match &row.cells[index] {
                    Cell::Missing => continue,
                    Cell::Text(text) => sheet.write_string(line, place, shorten(text, 16_000))?,
                    Cell::Number(number) => sheet.write_number_with_format(line, place, *number, &layout)?,
                    Cell::Time(instant, offset) => sheet.write_datetime_with_format(
                        line,
                        place,
                        ExcelDateTime::from_timestamp(instant + i64::from(*offset))?,
                        &layout,
                    )?,
                };
            }
        }
        let cut = (table.rows.len() > MOST_ROWS).then(|| "Cut at a million rows; the CSV has them all.".to_owned());
        for (note, line) in table.notes.iter().chain(&cut).zip(table.rows.len().min(MOST_ROWS) as u32 + 2..) {
            sheet.write_string(line, 0, note)?;
        }
    }
    workbook.save_to_buffer()
}
