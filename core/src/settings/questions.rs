//! The questions of Explore that are saved with the settings.

use super::{Change, QUESTION_PREFIX};
use crate::format::{shell_word, shorten};

const MOST_QUESTIONS: usize = 100;
const LONGEST_NAME: usize = 100;
/// What the form of Explore can hold.
pub(crate) const MOST_MEASURES: usize = 6;
pub(crate) const MOST_DIMENSIONS: usize = 2;

/// A saved question. Its keys and conditions are checked when it is asked.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// What its button says.
    pub name: String,
    /// The keys of its measures.
    pub measures: Vec<String>,
    /// The keys of its dimensions.
    pub by: Vec<String>,
    /// As `--where` takes them.
    pub conditions: String,
}

impl Question {
    /// As `idletally query` takes it, and as a settings file holds it.
    pub(crate) fn arguments(&self) -> String {
        let flags =
            [("--measure", self.measures.join(",")), ("--by", self.by.join(",")), ("--where", self.conditions.clone())];
        let given = flags.iter().filter(|(_, value)| !value.is_empty());
        given.map(|(flag, value)| format!("{flag} {}", shell_word(value))).collect::<Vec<_>>().join(" ")
    }

    /// Saves it, in place of any of its name.
    pub(crate) fn saving(&self) -> Change {
        Change::new(format!("{QUESTION_PREFIX}{}", self.name), self.arguments())
    }

    pub(crate) fn removal(&self) -> Change {
        Change { value: String::new(), ..self.saving() }
    }

    fn read(name: &str, arguments: &str) -> Option<Question> {
        let mut question = Question { name: name.to_owned(), ..Question::default() };
        let mut words = shlex::split(arguments)?.into_iter();
        while let Some(word) = words.next() {
            let (flag, value) = match word.split_once('=') {
                Some((flag, value)) => (flag, value.to_owned()),
                None => (word.as_str(), words.next()?),
            };
            let keys = super::ValueKind::items(&value).map(str::to_owned);
            match flag {
                "--measure" => question.measures.extend(keys),
                "--by" => question.by.extend(keys),
                "--where" => question.conditions = format!("{} {value}", question.conditions).trim().to_owned(),
                _ => return None,
            }
        }
        let fits = (1..=MOST_MEASURES).contains(&question.measures.len()) && question.by.len() <= MOST_DIMENSIONS;
        fits.then_some(question)
    }
}

/// Why a question cannot have this name.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let is_fit = name.contains(char::is_alphanumeric) && name.chars().count() <= LONGEST_NAME;
    (is_fit && name == crate::format::printable(name))
        .then_some(())
        .ok_or_else(|| format!("Name must be one line with a letter or a digit, of at most {LONGEST_NAME} characters"))
}

/// Saves a question under a name, or removes it if there are no arguments.
pub(super) fn change(questions: &mut Vec<Question>, name: &str, arguments: &str) -> Result<(), String> {
    let place = questions.iter().position(|own| own.name.to_lowercase() == name.to_lowercase());
    if arguments.is_empty() {
        place.into_iter().for_each(|place| drop(questions.remove(place)));
        return Ok(());
    }
    check_name(name)?;
    let question = Question::read(name, arguments).ok_or_else(|| {
        format!(
            "The question “{}” must be --measure with up to {MOST_MEASURES} keys, then any of --by with up to \
             {MOST_DIMENSIONS} and --where, not “{}”",
            shorten(name, 40),
            shorten(arguments, 60)
        )
    })?;
    match place {
        Some(place) => questions[place] = question,
        None if questions.len() < MOST_QUESTIONS => questions.push(question),
        None => return Err(format!("There can be at most {MOST_QUESTIONS} saved questions")),
    }
    Ok(())
}
