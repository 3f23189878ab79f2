//! Two pages for someone who has never heard of Slurm.

mod change;
pub mod steps;
mod usage;
mod waits;

pub use change::is_waste_comparable;
pub use usage::group_name;

use super::{Builder, basis, organization, statements};
use crate::Scope;
use crate::contract::{Button, Handout, Input, Options, Purpose, ViewOption};
use crate::format::{amount, printable};
use crate::query::brief::{Brief, Naming};
use crate::query::{By, Measure};

pub const USUAL_TITLE: &str = "How our GPUs were used";
/// What still fits on the first page, in characters.
const LONGEST_TITLE: usize = 80;
const LONGEST_NOTE: usize = 400;

/// What the user chose.
pub struct Choices {
    pub title: String,
    pub note: String,
    pub per: Option<By>,
    pub names_individuals: bool,
}

/// Those that it can show the largest of, the usual one first.
pub fn dimensions(scope: &Scope, names_individuals: bool) -> Vec<By> {
    let mut all = statements::dimensions(scope);
    all.retain(|by| names_individuals || !by.is_of_individuals());
    all.sort_by_key(|by| by.is_of_individuals());
    all
}

fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Choices {
    pub fn of(scope: &Scope, options: &Options) -> Choices {
        let text = |option: ViewOption| one_line(option.get(options).unwrap_or_default());
        let names_individuals = ViewOption::BriefNames.get(options) == Some("true");
        let all = dimensions(scope, names_individuals);
        Choices {
            title: Some(text(ViewOption::BriefTitle)).filter(|own| !own.is_empty()).unwrap_or(USUAL_TITLE.to_owned()),
            note: text(ViewOption::BriefNote),
            per: all.iter().find(|by| Some(by.key()) == ViewOption::BriefPer.get(options)).or(all.first()).copied(),
            names_individuals,
        }
    }

    /// The texts that would not fit, each with its field.
    pub fn faults(&self) -> Vec<(ViewOption, String)> {
        let texts = [
            (ViewOption::BriefTitle, "Title", self.title.chars().count(), LONGEST_TITLE),
            (ViewOption::BriefNote, "Note", self.note.chars().count(), LONGEST_NOTE),
        ];
        let fault = |(option, label, length, most): (ViewOption, &str, usize, usize)| {
            let length = Some(length).filter(|&own| own > most).map(|own| amount(own as f64))?;
            Some((option, format!("{label}: it has {length} characters, and the brief has room for {most}.")))
        };
        texts.into_iter().filter_map(fault).collect()
    }

    pub fn brief<'a>(&self, scope: &Scope<'a>) -> Result<Brief<'a>, &'static str> {
        if statements::divides_jobs(scope) {
            return Err("A brief is of whole jobs. Remove the class, evidence, GPU or cause from the filter.");
        }
        Brief::of(scope, self.per, Naming::new(scope, self.names_individuals)).ok_or(
            match Scope::everything(scope.workspace)
                .total(&[Measure::AllocatedGpuHours])
                .has(Measure::AllocatedGpuHours)
            {
                true => "A brief is about GPU time, and none was allocated in this period and under this filter.",
                false => {
                    "A brief is about GPU time, and the data shows none that was allocated. It needs the jobs' \
                          GPUs, or the pods' requests."
                }
            },
        )
    }
}

/// The form, and the brief as it will be printed.
pub fn part(page: &mut Builder) {
    let (scope, choices) = (page.scope, Choices::of(page.scope, page.options));
    page.section("brief", "Brief");
    let mut brief = match choices.brief(scope) {
        Ok(brief) => brief,
        Err(obstacle) => return page.answer(obstacle),
    };
    page.text(
        "Two printed pages for someone who has never used a cluster. Open the file and print it, on A4 or Letter.",
    );
    page.input(ViewOption::BriefTitle, "Title", USUAL_TITLE, Input::Text(Vec::new()));
    page.choose(
        ViewOption::BriefPer,
        "Largest by",
        &organization::choices(&dimensions(scope, choices.names_individuals)),
    );
    page.switch(ViewOption::BriefNames, "Name individuals", false);
    page.input(ViewOption::BriefNote, "Note", "", Input::LongText);
    choices.faults().into_iter().for_each(|(option, fault)| page.refuse(option, fault));
    page.buttons([Button::primary("Download the brief", Handout::Brief.download())]);
    page.section("summary", &format!("{}, {}", choices.title, basis::period_label(scope)));
    if !choices.note.is_empty() {
        page.text(&*choices.note);
    }
    write(page, &mut brief);
}

/// Everything below the title and the note. It works out why jobs waited, if the page allows.
pub fn write(page: &mut Builder, brief: &mut Brief) {
    if page.purpose != Purpose::Screen {
        page.section("summary", "");
    }
    usage::summary(page, brief);
    change::section(page, brief);
    waits::section(page, brief);
    usage::groups(page, brief);
    steps::section(page, brief);
    statements::rests_on(page, &brief.totals, &|by| is_withheld(brief, by));
}

/// Whether the brief may not say what the filter asks of a dimension.
pub fn is_withheld(brief: &Brief, by: By) -> bool {
    let is_personal = by.is_of_individuals() || statements::is_withheld(by) && !by.is_of_who();
    let names_somebody = || brief.naming.hides(&basis::filter(&brief.scope, &|other| other != by));
    !brief.naming.shows_individuals() && (is_personal || names_somebody())
}

/// `a`, `a and b`, `a, b and c`.
fn listed(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// A name from the data must leave room for the rest. Long ones often differ only at their ends.
fn cut_to(name: &str, most: usize) -> String {
    let letters: Vec<char> = printable(name).chars().collect();
    match letters.len() > most {
        true => letters[..most / 2].iter().chain(&['…']).chain(&letters[letters.len() + 1 - most / 2..]).collect(),
        false => letters.into_iter().collect(),
    }
}

fn short(name: &str) -> String {
    cut_to(name, 40)
}
