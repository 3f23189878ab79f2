//! All tables as one workbook. Text is written as text, so it never becomes a formula.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, FormatAlign, Workbook, Worksheet, XlsxError};

use crate::contract::{Cell, Table, Unit};
use crate::format::shorten;

const MOST_ROWS: usize = 1_000_000;

/// The first sheet, which says what the others are.
pub struct Cover {
    pub title: String,
    pub sentence: String,
    /// As (subject, text).
    pub facts: Vec<(&'static str, String)>,
    pub figures: Vec<Headline>,
}

pub struct Headline {
    pub label: String,
    pub value: Option<f64>,
    pub unit: Unit,
    pub definition: &'static str,
}

/// What follows a column's title, and the format of its numbers.
fn layout(unit: Unit) -> (&'static str, Format) {
    let (suffix, layout) = match unit {
        Unit::Ratio => ("", "0.0%"),
        Unit::Time => ("", "yyyy-mm-dd hh:mm:ss"),
        Unit::Seconds => (" (s)", "#,##0"),
        Unit::Mib => (" (MiB)", "#,##0"),
        Unit::Count => ("", "#,##0"),
        Unit::Rate => ("", "0.00##"),
        Unit::Ordinal => ("", "0"),
        _ => ("", "#,##0.00"),
    };
    (suffix, Format::new().set_num_format(layout))
}

fn sheet_name(number: usize, table: &Table) -> String {
    format!("{} {}", number + 1, crate::format::file_name(&table.name)).chars().take(31).collect()
}

/// A sheet for each table. `now` is in epoch seconds.
pub fn workbook(tables: &[Table], now: i64) -> Result<Vec<u8>, XlsxError> {
    with_cover(None, tables, now)
}

/// The same behind a cover.
pub fn with_cover(cover: Option<&Cover>, tables: &[Table], now: i64) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_timestamp(now)?));
    let bold = Format::new().set_bold();
    let tables: Vec<&Table> = tables.iter().filter(|table| !table.rows.is_empty() || tables.len() == 1).collect();
    if let Some(cover) = cover {
        write_cover(workbook.add_worksheet(), cover, &tables)?;
    }
    for (number, table) in tables.into_iter().enumerate() {
        let sheet = workbook.add_worksheet().set_name(sheet_name(number, table))?.set_freeze_panes(1, 0)?;
        for (index, column) in table.columns.iter().enumerate() {
            let ((suffix, layout), place) = (layout(column.unit), index as u16);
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
            sheet.write_string(line, 0, shorten(note, 16_000))?;
        }
    }
    workbook.save_to_buffer()
}

fn write_cover(sheet: &mut Worksheet, cover: &Cover, tables: &[&Table]) -> Result<(), XlsxError> {
    const WIDTHS: [usize; 3] = [30, 16, 76];
    sheet.set_name("Summary")?.set_screen_gridlines(false).set_print_fit_to_pages(1, 0);
    for (width, column) in WIDTHS.into_iter().zip(0..) {
        sheet.set_column_width(column, width as f64)?;
    }
    let top = Format::new().set_align(FormatAlign::Top);
    let (bold, wrapped) = (top.clone().set_bold(), top.clone().set_text_wrap());
    let heading = bold.clone().set_font_size(13);
    // Not every spreadsheet lets a row grow with its text.
    let height = |text: &str, from: usize| {
        15.0 * text.chars().count().div_ceil(WIDTHS[from..].iter().sum::<usize>()).clamp(1, 26) as f64
    };
    let across = |sheet: &mut Worksheet, row: u32, from: usize, text: &str, format: &Format| {
        sheet.merge_range(row, from as u16, row, 2, &shorten(text, 16_000), format)?;
        sheet.set_row_height(row, height(text, from)).map(drop)
    };
    sheet.write_string_with_format(0, 0, &cover.title, &bold.clone().set_font_size(16))?.set_row_height(0, 26)?;
    across(sheet, 1, 0, &cover.sentence, &wrapped.clone().set_bold())?;
    let mut row = 3;
    for (subject, text) in &cover.facts {
        across(sheet.write_string_with_format(row, 0, *subject, &bold)?, row, 1, text, &wrapped)?;
        row += 1;
    }
    sheet.write_string_with_format(row + 1, 0, "Headline figures", &heading)?.set_row_height(row + 1, 20)?;
    row += 2;
    let remark = wrapped.clone().set_font_color(0x566170).set_align(FormatAlign::Left).set_indent(1);
    for Headline { label, value, unit, definition } in &cover.figures {
        sheet.write_string_with_format(row, 0, label, &top)?.write_string_with_format(row, 2, *definition, &remark)?;
        sheet.set_row_height(row, height(definition, 2))?;
        match value {
            Some(value) => sheet.write_number_with_format(
                row,
                1,
                *value,
                &layout(*unit).1.set_bold().set_align(FormatAlign::Top),
            )?,
            None => sheet.write_string_with_format(row, 1, "unknown", &top.clone().set_align(FormatAlign::Right))?,
        };
        row += 1;
    }
    sheet.write_string_with_format(row + 1, 0, "Sheets", &heading)?.set_row_height(row + 1, 20)?;
    for ((number, table), row) in tables.iter().enumerate().zip(row + 2..) {
        let title = if table.title.is_empty() {
            crate::format::capitalize(&table.name.replace('_', " "))
        } else {
            shorten(&table.title, 200)
        };
        sheet.write_string(row, 0, sheet_name(number, table))?.write_string(row, 1, title)?;
    }
    Ok(())
}
