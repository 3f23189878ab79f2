//! Problems in the input, returned with the data.

mod catalogue;
mod elsewhere;

use serde::{Deserialize, Serialize};

pub use catalogue::Code;

/// How much a [`Diagnostic`] matters, in rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// The figures may be off.
    Warning,
    /// Something could not be used.
    Error,
}

impl Severity {
    /// Its name for a reader.
    pub fn label(self) -> &'static str {
        match self {
            Severity::Info => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// One kind of problem in one file, with how often it occurred and its first occurrence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// The kind of problem, for programs.
    pub code: Code,
    /// How much it matters.
    pub severity: Severity,
    /// `None` if it is of the data as a whole.
    pub file: Option<String>,
    /// Of the first occurrence, from 1.
    pub line: Option<u64>,
    /// How often it occurred.
    pub count: u64,
    /// The start of the text at fault.
    pub example: Option<String>,
    /// The cause, as a sentence.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

/// Why a whole file was not read.
pub type Refusal = Box<Diagnostic>;

const EXAMPLE_CHARS: usize = 120;

impl Diagnostic {
    /// `subject` fills the `{}` of the code's message.
    pub fn new(code: Code, subject: &str) -> Self {
        let (severity, message, remedy) = code.describe();
        let (message, remedy) = (message.replace("{}", subject), remedy.to_owned());
        Diagnostic { code, severity, file: None, line: None, count: 1, example: None, message, remedy }
    }

    /// With a line, unless that is 0.
    pub fn at_line(mut self, line: u64) -> Self {
        self.line = (line > 0).then_some(line);
        self
    }

    /// With the number of occurrences.
    pub fn times(mut self, count: u64) -> Self {
        self.count = count;
        self
    }

    /// With the name of its file.
    pub fn in_file(mut self, file: &str) -> Self {
        self.file = Some(file.to_owned());
        self
    }

    /// With another message and remedy, where the code's own would not apply.
    pub(crate) fn reworded(self, (message, remedy): (&str, &str)) -> Self {
        Diagnostic { message: message.to_owned(), remedy: remedy.to_owned(), ..self }
    }

    /// With the text at fault, shortened.
    pub fn with_example(mut self, example: impl AsRef<[u8]>) -> Self {
        let bytes = example.as_ref();
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * EXAMPLE_CHARS)]);
        self.example = (!text.is_empty()).then(|| crate::format::shorten(&text, EXAMPLE_CHARS));
        self
    }

    /// `file, line 3`, as far as it is known.
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}, line {line}")))
    }

    /// The message with its count and example.
    pub fn cause(&self) -> String {
        let mut text = self.message.clone();
        if self.count > 1 {
            text += &format!(" ({} times)", crate::format::count(self.count as f64));
        }
        if let Some(example) = &self.example {
            text += &format!(" Example: “{example}”.");
        }
        text
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let place = self.place().map(|place| place + ": ").unwrap_or_default();
        let text = format!("{}: {place}{} {}", self.severity.label(), self.cause(), self.remedy);
        out.write_str(&crate::format::printable(text.trim_end()))
    }
}

impl std::error::Error for Diagnostic {}

impl Code {
    pub(crate) fn refuse(self, subject: &str) -> Refusal {
        Box::new(Diagnostic::new(self, subject))
    }

    pub(crate) fn refuse_at(self, line: u64, subject: &str) -> Refusal {
        Box::new(Diagnostic::new(self, subject).at_line(line))
    }
}

/// Collects diagnostics, counting repeats instead of listing them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Diagnostics {
    subjects: Vec<String>,
    list: Vec<Diagnostic>,
}

impl Diagnostics {
    /// Line 0 and an empty example mean that there is none.
    #[cold]
    pub(crate) fn note(&mut self, code: Code, subject: &str, line: u64, example: impl AsRef<[u8]>) {
        self.note_many(1, code, subject, line, example);
    }

    pub(crate) fn note_many(&mut self, count: u64, code: Code, subject: &str, line: u64, example: impl AsRef<[u8]>) {
        match self.find(code, subject) {
            Some(known) => known.count += count,
            None if count == 0 => {}
            None => self.push(subject, Diagnostic::new(code, subject).at_line(line).times(count).with_example(example)),
        }
    }

    /// For a code whose remedy depends on its subject.
    pub(crate) fn note_with_remedy(&mut self, code: Code, subject: &str, remedy: &str, example: impl AsRef<[u8]>) {
        self.note(code, subject, 0, example);
        self.set_remedy(code, subject, remedy);
    }

    pub(crate) fn set_remedy(&mut self, code: Code, subject: &str, remedy: &str) {
        self.find(code, subject).into_iter().for_each(|known| remedy.clone_into(&mut known.remedy));
    }

    /// Notes a fact about the whole file, at most once.
    pub(crate) fn state(&mut self, code: Code, subject: &str) {
        if self.find(code, subject).is_none() {
            self.push(subject, Diagnostic::new(code, subject));
        }
    }

    pub(crate) fn push(&mut self, subject: &str, diagnostic: Diagnostic) {
        self.subjects.push(subject.to_owned());
        self.list.push(diagnostic);
    }

    /// Adds the diagnostics of a later part of the same file.
    pub(crate) fn append(&mut self, other: Diagnostics, lines_before: u64) {
        for (subject, mut diagnostic) in other.subjects.into_iter().zip(other.list) {
            diagnostic.line = diagnostic.line.map(|line| line + lines_before);
            match self.find(diagnostic.code, &subject) {
                Some(known) if diagnostic.line.is_some() => known.count += diagnostic.count,
                Some(_) => {}
                None => self.push(&subject, diagnostic),
            }
        }
    }

    /// One for each kind of problem.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.list.iter()
    }

    pub(crate) fn with_subjects(&self) -> impl Iterator<Item = (&String, &Diagnostic)> {
        self.subjects.iter().zip(&self.list)
    }

    fn find(&mut self, code: Code, subject: &str) -> Option<&mut Diagnostic> {
        let mut entries = self.list.iter_mut().zip(&self.subjects);
        entries.find(|(known, known_subject)| known.code == code && *known_subject == subject).map(|entry| entry.0)
    }
}
