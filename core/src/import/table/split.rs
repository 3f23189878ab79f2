//! Cuts one line into cells.

/// One record. Cell `i` runs from `starts[i]` to one byte before `starts[i + 1]`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub bytes: &'a [u8],
    pub starts: &'a [u32],
    pub line: u64,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn width(&self) -> usize {
        self.starts.len() - 1
    }

    /// Without padding; empty for a column that the row does not have.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &'a [u8] {
        let cell = self.raw(column, column + 1);
        match cell.first().zip(cell.last()) {
            Some((&first, &last)) if first <= b' ' || last <= b' ' => trimmed(cell),
            _ => cell,
        }
    }

    /// The cells `from..to` with the delimiters between them.
    #[inline(always)]
    pub fn raw(&self, from: usize, to: usize) -> &'a [u8] {
        match self.starts.get(to) {
            Some(&end) => &self.bytes[self.starts[from] as usize..end as usize - 1],
            None => &[],
        }
    }

    pub fn cells(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.width()).map(move |column| self.cell(column))
    }

    pub fn text(&self) -> &'a [u8] {
        self.raw(0, self.width())
    }
}

#[inline(never)]
fn trimmed(cell: &[u8]) -> &[u8] {
    cell.trim_ascii()
}

/// A record that was put together, not found as it is in the input.
#[derive(Clone)]
pub struct Cells {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl Default for Cells {
    fn default() -> Self {
        Cells { bytes: Vec::new(), starts: vec![0] }
    }
}

impl Cells {
    pub fn push(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.end_cell();
    }

    pub fn row(&self, line: u64) -> Row<'_> {
        Row { bytes: &self.bytes, starts: &self.starts, line }
    }

    /// Pads with blank cells or drops cells from the end.
    pub fn resize(&mut self, width: usize) {
        while self.starts.len() <= width {
            self.end_cell();
        }
        self.starts.truncate(width + 1);
    }

    /// Takes a byte off the end of the last cell, as often as it stands there.
    pub fn trim_end(&mut self, byte: u8) {
        if let [.., start, end] = &mut self.starts[..] {
            let last = &self.bytes[*start as usize..*end as usize - 1];
            *end -= last.iter().rev().take_while(|&&other| other == byte).count() as u32;
        }
    }

    pub fn strings(&self) -> Vec<String> {
        self.row(0).cells().map(|cell| crate::import::cell::decode(cell).into_owned()).collect()
    }

    fn end_cell(&mut self) {
        self.bytes.push(b'|');
        self.starts.push(self.bytes.len() as u32);
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Cells {
    fn from_iter<I: IntoIterator<Item = T>>(cells: I) -> Self {
        let mut all = Cells::default();
        cells.into_iter().for_each(|cell| all.push(cell.as_ref()));
        all
    }
}

/// The simple way: every delimiter ends a cell.
pub fn split_plain<'a>(text: &'a [u8], delimiter: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = find(text, delimiter);
        rest = end.map(|end| &text[end + delimiter.len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

#[inline]
fn find(text: &[u8], delimiter: &[u8]) -> Option<usize> {
    match delimiter {
        [byte] => text.iter().position(|other| other == byte),
        _ => memchr::memmem::find(text, delimiter),
    }
}

pub enum Quoted {
    Cells(Cells),
    /// A quoted cell runs past the end of the text.
    Open,
    /// Text follows a closing quote, so the quotes are not CSV's.
    Malformed,
}

/// Strict CSV. The csv crate accepts any quotes, and here a job name that starts with one must be noticed.
pub fn split_quoted(mut text: &[u8], delimiter: &[u8]) -> Quoted {
    let mut cells = Cells::default();
    cells.bytes.reserve(text.len() + 1);
    let is_padding = |byte: &&u8| **byte == b' ' && delimiter != b" ";
    loop {
        let padding = text.iter().take_while(is_padding).count();
        let length = if text.get(padding) == Some(&b'"') {
            text = &text[padding + 1..];
            loop {
                let Some(quote) = memchr::memchr(b'"', text) else { return Quoted::Open };
                let is_doubled = text.get(quote + 1) == Some(&b'"');
                cells.bytes.extend_from_slice(&text[..quote + usize::from(is_doubled)]);
                text = &text[quote + 1 + usize::from(is_doubled)..];
                if !is_doubled {
                    break;
                }
            }
            text = &text[text.iter().take_while(is_padding).count()..];
            0
        } else {
            find(text, delimiter).unwrap_or(text.len())
        };
        cells.push(&text[..length]);
        match text[length..].strip_prefix(delimiter) {
            Some(rest) => text = rest,
            None if length == text.len() => return Quoted::Cells(cells),
            None => return Quoted::Malformed,
        }
    }
}

/// What stands in the quotes, if they are around a whole row: a spreadsheet that did not split the rows saves them so.
pub fn unquoted_line(line: &[u8], delimiter: &[u8]) -> Option<Vec<u8>> {
    if !line.starts_with(b"\"") || delimiter == b"," {
        return None;
    }
    let Quoted::Cells(cells) = split_quoted(line, b",") else { return None };
    let row = cells.row(0);
    let is_whole = row.cells().skip(1).all(<[u8]>::is_empty) && find(row.cell(0), delimiter).is_some();
    is_whole.then(|| row.raw(0, 1).to_vec())
}

/// With quotes if they are well formed, else without.
pub fn split_either(line: &[u8], delimiter: &[u8]) -> Cells {
    if let Some(inner) = unquoted_line(line, delimiter) {
        return split_plain(&inner, delimiter).collect();
    }
    match split_quoted(line, delimiter) {
        Quoted::Cells(cells) => cells,
        _ => split_plain(line, delimiter).collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn quoted_cells_come_back_as_the_csv_crate_wrote_them(cells in prop::collection::vec("[ab,\"\n]{0,6}", 2..6)) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(&cells).unwrap();
            let text = writer.into_inner().unwrap();
            let Quoted::Cells(read) = split_quoted(&text[..text.len() - 1], b",") else { panic!("not read") };
            let row = read.row(1);
            let read: Vec<_> = (0..row.width()).map(|column| row.raw(column, column + 1)).collect();
            prop_assert_eq!(read, cells.iter().map(String::as_bytes).collect::<Vec<_>>());
        }
    }
}
