//! Sections as HTML without scripts.

use crate::contract::{Block, Figure, Row, Section, Table, Theme, Unit};

/// Longer tables are in the CSV and the workbook.
const MOST_ROWS: usize = 40;

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// An element with escaped text; nothing if the text is empty.
pub fn element(tag: &str, text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("<{tag}>{}</{}>", escape(text), tag.split(' ').next().unwrap_or(tag))
    }
}

/// The first rows of a table.
pub fn table(whole: &Table) -> String {
    linked_table(whole, &[])
}

/// The same, with an address for the first cell of each of the first rows.
pub(super) fn linked_table(whole: &Table, links: &[String]) -> String {
    let table = whole.excerpt(MOST_ROWS.max(whole.first_rows));
    let class = |unit: Unit| if unit.is_numeric() { " class=n" } else { "" };
    let header: String = table
        .columns
        .iter()
        .map(|column| format!("<th{}>{}</th>", class(column.unit), escape(&column.title)))
        .collect();
    let row = |(number, row): (usize, &Row)| {
        let cells = row.cells.iter().zip(&table.columns).enumerate().map(|(index, (cell, column))| {
            let text = escape(&cell.show(column.unit));
            let link =
                links.get(number).filter(|_| index == 0).map(|to| format!("<a href=\"{}\">{text}</a>", escape(to)));
            format!("<td{}>{}</td>", class(column.unit), link.unwrap_or(text))
        });
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let more = (table.row_count > table.rows.len())
        .then(|| format!("The first {} of {} rows.", table.rows.len(), table.row_count));
    let notes: String = more.iter().chain(&table.notes).map(|note| element("p class=note", note)).collect();
    let size = if table.columns.len() > 10 { " class=wide" } else { "" };
    format!(
        "{}<div class=scroll><table{size}><thead><tr>{header}</tr></thead>\n{}</table></div>{notes}",
        element("h4", &table.title),
        table.rows.iter().enumerate().map(row).collect::<String>()
    )
}

pub(super) fn block(block: &Block) -> String {
    match block {
        Block::Answer(text) => element("p class=answer", text),
        Block::Text(text) => element("p", text),
        Block::Code(text) => element("pre", text),
        Block::Notice(notice) => element("p class=notice", &format!("{} {}", notice.text, notice.remedy)),
        Block::Table(own) => table(own),
        Block::Chart(chart) => {
            format!("<figure>{}{}</figure>", element("h4", &chart.title), chart.svg(900, Theme::Light))
        }
        Block::Figures(figures) => {
            let figure = |own: &Figure| {
                format!(
                    "<div>{}{}{}{}</div>",
                    element("span", &own.label),
                    element("b", &own.text),
                    element("span", &own.detail),
                    element("span", &own.change)
                )
            };
            format!("<div class=figures>{}</div>", figures.iter().map(figure).collect::<String>())
        }
        Block::Split(parts) => {
            let bar: String = parts
                .iter()
                .map(|(ink, part)| {
                    format!("<i style=\"flex:{};background:{}\"></i>", part.value.unwrap_or(0.0) * 1e3, ink.css())
                })
                .collect();
            let key = parts.iter().map(|(ink, part)| {
                format!(
                    "<span><i style=\"background:{}\"></i>{}</span> ",
                    ink.css(),
                    escape(&format!("{} {} ({})", part.label, part.text, part.detail))
                )
            });
            format!("<div class=split>{bar}</div><p class=key>{}</p>", key.collect::<String>())
        }
        Block::Controls(_) | Block::Buttons(_) | Block::Jobs(_) => String::new(),
    }
}

/// Everything but controls.
pub fn sections(sections: &[Section]) -> String {
    sections
        .iter()
        .map(|section| element("h3", &section.title) + &section.blocks.iter().map(block).collect::<String>() + "\n")
        .collect()
}

/// A whole document around a body.
pub fn page(title: &str, body: &str) -> String {
    styled(title, include_str!("report.css"), &(element("h1", title) + body))
}

pub(super) fn styled(title: &str, style: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         {}<style>{style}</style>\n{body}</html>\n",
        element("title", title),
    )
}

/// A self-contained file of some sections.
pub fn document(title: &str, content: &[Section]) -> String {
    page(title, &sections(content))
}
