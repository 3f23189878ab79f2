//! Documents that are read on paper: a statement, and the brief.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::html::{block, element, escape, linked_table, styled};
use crate::contract::{Block, Body, Chart, Section, Theme};

/// Charts are drawn a little wider than the paper, which makes their labels as small as the other small print.
const CHART_WIDTH: u32 = 780;

/// What stands at the top.
pub struct Heading<'a> {
    pub kind: &'a str,
    pub title: &'a str,
    pub period: &'a str,
    pub is_sample: bool,
}

impl Heading<'_> {
    fn document(&self, class: &str, body: &str) -> String {
        let Heading { kind, title, period, is_sample } = *self;
        let mark = element("span class=sample", if is_sample { "Sample data" } else { "" });
        let header = format!(
            "<header><p>{}{mark}{}</p>{}</header>\n",
            element("span", kind),
            element("b", period),
            element("h1", title)
        );
        let footer = element("footer", &format!("Made with idletally {}", crate::VERSION));
        let body = format!("<body class={class}>{header}<main>{body}</main>{footer}</body>");
        styled(&format!("{title}, {period}"), include_str!("handout.css"), &body)
    }
}

/// A ranking has less room for each bar than on the screen.
fn figure(chart: &Chart) -> String {
    let saved = if chart.body == Body::Ranking { 5 * chart.slots.len() as u32 } else { 0 };
    let svg = chart.svg_of_size((CHART_WIDTH, chart.height(CHART_WIDTH) - saved), Theme::Light);
    format!("<figure role=img aria-label=\"{}\">{svg}</figure>", escape(&chart.title))
}

/// `links` are for the rows of the first table.
fn sections(sections: &[Section], mut links: &[String]) -> String {
    let mut one = |own: &Block| match own {
        Block::Chart(chart) => figure(chart),
        Block::Table(table) => {
            let address = |name: &String| {
                utf8_percent_encode(name, NON_ALPHANUMERIC)
                    .to_string()
                    .replace("%2E", ".")
                    .replace("%2D", "-")
                    .replace("%5F", "_")
            };
            linked_table(table, &Vec::from_iter(std::mem::take(&mut links).iter().map(address)))
        }
        _ => block(own),
    };
    let section = |own: &Section| {
        let blocks: String = own.blocks.iter().map(&mut one).collect();
        format!("<section class=\"{}\">{}{blocks}</section>\n", own.id, element("h2", &own.title))
    };
    sections.iter().map(section).collect()
}

/// A statement, or with the names of their files, the index of them all.
pub fn statement(heading: &Heading, content: &[Section], files: &[String]) -> String {
    heading.document(if files.is_empty() { "statement" } else { "index" }, &sections(content, files))
}

/// The brief, below its note.
pub fn brief(heading: &Heading, note: &str, content: &[Section]) -> String {
    heading.document("brief", &(element("p class=foreword", note) + &sections(content, &[])))
}
