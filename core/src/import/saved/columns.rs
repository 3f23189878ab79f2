//! Tables of named columns of 32-bit words, each packed in the way that takes the fewest bits.

use super::Fault;
use super::words::{Numbering, UNKNOWN, Word};
use crate::model::{Map, Name};

/// Each code is an offset from the smallest word, plus one. Zero is unknown.
const OFFSETS: u8 = 0;
/// Each code is a place in a list of words.
const LISTED: u8 = 1;
/// Each code is the step from the word before, less the smallest step.
const STEPS: u8 = 2;

/// Adds one table to the content of a chunk.
pub struct TableWriter<'a> {
    out: &'a mut Vec<u8>,
    numbering: &'a mut Numbering,
    /// Where the number of its columns stands.
    counter: usize,
}

impl<'a> TableWriter<'a> {
    pub fn new(out: &'a mut Vec<u8>, name: &str, rows: usize, numbering: &'a mut Numbering) -> TableWriter<'a> {
        put_name(out, name);
        out.extend((rows as u32).to_le_bytes());
        out.push(0);
        TableWriter { counter: out.len() - 1, out, numbering }
    }

    /// A column that says nothing is left out, so that a file names only what it uses.
    pub fn column<T: Word>(&mut self, name: &str, values: &mut dyn Iterator<Item = T>) {
        let words: Vec<u32> = values.map(|value| value.word(self.numbering)).collect();
        let blank = T::default().word(self.numbering);
        self.words(name, &words, blank);
    }

    fn words(&mut self, name: &str, words: &[u32], blank: u32) {
        if words.iter().any(|&word| word != blank) {
            self.out[self.counter] += 1;
            put_name(self.out, name);
            pack(words, self.out);
        }
    }
}

fn put_name(out: &mut Vec<u8>, name: &str) {
    out.push(name.len() as u8);
    out.extend(name.bytes());
}

fn bits_for(largest: u32) -> usize {
    (u32::BITS - largest.leading_zeros()) as usize
}

fn pack(words: &[u32], out: &mut Vec<u8>) {
    let known = || words.iter().copied().filter(|&word| word != UNKNOWN);
    let smallest = known().min().unwrap_or(0);
    let offset_bits = bits_for(known().max().map_or(0, |largest| largest - smallest + 1));

    let steps = || words.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]) as i32);
    let least_step = steps().min().unwrap_or(0) as u32;
    let step_bits = bits_for((steps().max().unwrap_or(0) as u32).wrapping_sub(least_step));

    let (rows, mut list, mut places) = (words.len(), Vec::new(), Map::<u32, u32>::default());
    let list_bits = |length: usize| bits_for(length.saturating_sub(1) as u32);
    let is_shorter = |length: usize| 32 * length + rows * list_bits(length) <= 32 + rows * offset_bits.min(step_bits);
    let is_listed = words.iter().all(|&word| {
        places.entry(word).or_insert_with(|| {
            list.push(word);
            list.len() as u32 - 1
        });
        is_shorter(list.len())
    });

    let (method, head, bits, codes): (u8, Vec<u32>, usize, Vec<u32>) = if is_listed {
        let head = [&[list.len() as u32], &list[..]].concat();
        (LISTED, head, list_bits(list.len()), words.iter().map(|word| places[word]).collect())
    } else if step_bits < offset_bits {
        let codes = [0].into_iter().chain(steps().map(|step| (step as u32).wrapping_sub(least_step)));
        (STEPS, vec![words[0].wrapping_sub(least_step), least_step], step_bits, codes.collect())
    } else {
        let code = |&word: &u32| if word == UNKNOWN { 0 } else { word - smallest + 1 };
        (OFFSETS, vec![smallest], offset_bits, words.iter().map(code).collect())
    };
    out.extend([method, bits as u8]);
    out.extend(head.into_iter().flat_map(u32::to_le_bytes));
    let (mut held, mut count) = (0_u64, 0);
    for code in codes {
        (held, count) = (held | u64::from(code) << count, count + bits);
        if count >= 32 {
            out.extend((held as u32).to_le_bytes());
            (held, count) = (held >> 32, count - 32);
        }
    }
    out.extend(&held.to_le_bytes()[..count.div_ceil(8)]);
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: u64) -> Result<&'a [u8], Fault> {
        let taken = usize::try_from(length).ok().and_then(|length| self.0.split_off(..length));
        taken.ok_or_else(|| Fault::damaged("a table is longer than its part"))
    }

    fn byte(&mut self) -> Result<u8, Fault> {
        Ok(self.take(1)?[0])
    }

    fn words(&mut self, count: u64) -> Result<Vec<u32>, Fault> {
        Ok(self.take(4 * count)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    fn name(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.byte()?;
        self.take(length.into())
    }
}

struct Column<'a> {
    name: &'a [u8],
    method: u8,
    bits: usize,
    head: Vec<u32>,
    codes: &'a [u8],
}

impl Column<'_> {
    #[inline(never)]
    fn codes(&self, rows: usize) -> Vec<u32> {
        let (mut codes, mask) = (vec![0; rows], (1_u64 << self.bits) - 1);
        // With room behind the last code, each is one load.
        let padded = [self.codes, &[0; 40]].concat();
        // Eight codes fill a whole number of bytes.
        for (number, group) in codes.chunks_mut(8).enumerate() {
            let bytes = &padded[number * self.bits..][..40];
            for (index, code) in group.iter_mut().enumerate() {
                let bit = index * self.bits;
                let word = bytemuck::pod_read_unaligned::<u64>(&bytes[bit / 8 % 32..][..8]).to_le();
                *code = (word >> (bit % 8) & mask) as u32;
            }
        }
        codes
    }

    /// Of a column that is not listed.
    #[inline(never)]
    fn words(&self, rows: usize) -> Vec<u32> {
        let (mut words, mut last) = (self.codes(rows), self.head[0]);
        if let [_, least_step] = self.head[..] {
            for word in &mut words {
                last = last.wrapping_add(least_step).wrapping_add(*word);
                *word = last;
            }
        } else {
            words.iter_mut().for_each(|code| *code = if *code == 0 { UNKNOWN } else { last.wrapping_add(*code - 1) });
        }
        words
    }
}

/// One table of a chunk. Each column can be taken once.
#[derive(Default)]
pub struct Table<'a> {
    name: &'a [u8],
    pub rows: usize,
    columns: Vec<Column<'a>>,
    names: &'a [Name],
}

impl Table<'_> {
    /// A value for each row; blank ones if the column is absent.
    #[inline(never)]
    pub fn column<T: Word>(&mut self, name: &str) -> Result<Vec<T>, Fault> {
        let Some(place) = self.columns.iter().position(|column| column.name == name.as_bytes()) else {
            return Ok(vec![T::default(); self.rows]);
        };
        let column = self.columns.remove(place);
        let read = |words: &[u32]| match words.iter().all(|&word| T::is_valid(word, self.names)) {
            true => Ok(words.iter().map(|&word| T::of_word(word, self.names)).collect::<Vec<T>>()),
            false => Err(T::fault(name)),
        };
        if column.method != LISTED {
            return read(&column.words(self.rows));
        }
        let list = read(&column.head)?;
        if let ([only], 0) = (&list[..], column.bits) {
            return Ok(vec![*only; self.rows]);
        }
        let places = column.codes(self.rows);
        if places.iter().fold(0, |last, &place| last.max(place)) as usize >= list.len() {
            return Err(out_of_range(name));
        }
        Ok(places.iter().map(|&place| list[place as usize]).collect())
    }

    /// Refuses a column that nobody took.
    pub fn finish(self) -> Result<(), Fault> {
        self.columns.first().map_or(Ok(()), |column| Err(Fault::unknown("column", column.name.escape_ascii())))
    }
}

pub fn out_of_range(column: &str) -> Fault {
    Fault::Damaged(format!("a value of {column} is out of range"))
}

/// The tables of one chunk.
pub struct Tables<'a> {
    tables: Vec<Table<'a>>,
    room: u64,
}

impl<'a> Tables<'a> {
    /// `names` are the workspace's, by their numbers in the file.
    pub fn read(chunk: &'a super::Chunk, names: &'a [Name]) -> Result<Tables<'a>, Fault> {
        const MOST_TABLES: usize = 255;
        let (mut bytes, mut tables) = (Bytes(&chunk.content.0), Vec::new());
        // Zeros may fill the rest.
        while bytes.0.first().is_some_and(|&length| length > 0) {
            if tables.len() == MOST_TABLES {
                return Err(Fault::damaged("a part has too many tables"));
            }
            let (name, rows, mut columns) = (bytes.name()?, bytes.words(1)?[0], Vec::new());
            for _ in 0..bytes.byte()? {
                let (name, method, bits) = (bytes.name()?, bytes.byte()?, bytes.byte()?);
                let head_length = match method {
                    _ if bits > 32 => return Err(Fault::damaged("a column has over 32 bits")),
                    OFFSETS => 1,
                    LISTED => bytes.words(1)?[0],
                    STEPS => 2,
                    _ => return Err(Fault::unknown("packing", method)),
                };
                let head = bytes.words(head_length.into())?;
                let codes = bytes.take((u64::from(rows) * u64::from(bits)).div_ceil(8))?;
                columns.push(Column { name, method, bits: bits.into(), head, codes });
            }
            tables.push(Table { name, rows: rows as usize, columns, names });
        }
        Ok(Tables { tables, room: chunk.room })
    }

    /// Counts rows against what the chunk's size allows.
    pub fn spend(&mut self, rows: u64) -> Result<(), Fault> {
        let left =
            self.room.checked_sub(rows).ok_or_else(|| Fault::damaged("a part claims more rows than it can hold"));
        left.map(|left| self.room = left)
    }

    /// Empty if it is absent. Each of its rows counts `weight` times.
    pub fn take(&mut self, name: &str, weight: usize) -> Result<Table<'a>, Fault> {
        let place = self.tables.iter().position(|table| table.name == name.as_bytes());
        let table = place.map(|place| self.tables.remove(place)).unwrap_or_default();
        self.spend(table.rows as u64 * weight as u64).map(|()| table)
    }

    /// Refuses a table that nobody took.
    pub fn finish(self) -> Result<(), Fault> {
        self.tables.first().map_or(Ok(()), |table| Err(Fault::unknown("table", table.name.escape_ascii())))
    }
}
