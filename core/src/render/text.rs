//! Sections and tables as aligned plain text.

use crate::contract::{Block, Figure, Row, Section, Table};
use crate::format::{printable, shorten};

/// All rows, with a header and the notes.
pub fn table(table: &Table) -> String {
    let header = table.columns.iter().map(|column| printable(&column.title)).collect();
    let cells = |row: &Row| {
        row.cells
            .iter()
            .zip(&table.columns)
            .map(|(cell, column)| shorten(&printable(&cell.show(column.unit)), 160))
            .collect()
    };
    let rows: Vec<Vec<String>> = [header].into_iter().chain(table.rows.iter().map(cells)).collect();
    let widths: Vec<usize> = (0..table.columns.len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths).zip(&table.columns).map(|((cell, &width), column)| {
            if column.unit.is_numeric() { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
    let more =
        (table.row_count > table.rows.len()).then(|| format!("… and {} more", table.row_count - table.rows.len()));
    let notes = more.iter().chain(&table.notes).map(|note| printable(note) + "\n");
    [&rows[0], &rule].into_iter().chain(&rows[1..]).map(line).chain(notes).collect()
}

/// Everything but charts and controls.
pub fn sections(sections: &[Section]) -> String {
    let mut out = String::new();
    for section in sections {
        if !section.title.is_empty() {
            out += &format!("== {} ==\n\n", printable(&section.title));
        }
        for block in &section.blocks {
            let figure = |figure: &Figure| {
                printable(format!("  {:<28}{:>14}  {}", figure.label, figure.text, figure.detail).trim_end()) + "\n"
            };
            let text = match block {
                Block::Answer(text) | Block::Text(text) => printable(text) + "\n",
                Block::Figures(figures) => figures.iter().map(figure).collect(),
                Block::Split(parts) => parts.iter().map(|part| figure(&part.1)).collect(),
                Block::Table(own) if own.title.is_empty() => table(&own.excerpt(own.first_rows)),
                Block::Table(own) => printable(&own.title) + "\n" + &table(&own.excerpt(own.first_rows)),
                Block::Notice(notice) => {
                    printable(format!("{}: {} {}", notice.severity.label(), notice.text, notice.remedy).trim_end())
                        + "\n"
                }
                Block::Code(code) => code.lines().map(|line| format!("    {}\n", printable(line))).collect(),
                _ => continue,
            };
            out += &(text + "\n");
        }
    }
    out
}
