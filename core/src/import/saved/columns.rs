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

/// Codes are unpacked so many at a time, which stay in the processor's cache. A multiple of eight.
const BLOCK: usize = 1024;
/// The bytes from which eight codes are loaded, with room behind the last.
const GROUP_BYTES: usize = 40;

impl Column<'_> {
    /// Those of the rows from `first`, which is a multiple of eight.
    #[inline(never)]
    fn codes(&self, first: usize, codes: &mut [u32; BLOCK], count: usize) {
        let (bits, mask) = (self.bits.min(32), (1_u64 << self.bits) - 1);
        let mut padded = [0; GROUP_BYTES];
        // Eight codes fill a whole number of bytes.
        for (group, number) in codes.as_chunks_mut::<8>().0[..count.div_ceil(8)].iter_mut().zip(first / 8..) {
            let rest = &self.codes[number * bits..];
            let bytes = rest.first_chunk::<GROUP_BYTES>().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            for (index, code) in group.iter_mut().enumerate() {
                let bit = index * bits;
                let word = bytemuck::pod_read_unaligned::<u64>(&bytes[bit / 8..][..8]).to_le();
                *code = (word >> (bit % 8) & mask) as u32;
            }
        }
    }

    /// Visits the rows a block at a time, each with its first row: their words, or their places in the list.
    fn each_block(&self, rows: usize, visit: &mut dyn FnMut(usize, &[u32]) -> bool) -> bool {
        let (mut block, mut last) = ([0; BLOCK], self.head.first().copied().unwrap_or(0));
        (0..rows).step_by(BLOCK).all(|first| {
            let count = BLOCK.min(rows - first);
            self.codes(first, &mut block, count);
            let words = &mut block[..count];
            match (self.method, &self.head[..]) {
                (STEPS, &[_, least_step]) => words.iter_mut().for_each(|word| {
                    last = last.wrapping_add(least_step).wrapping_add(*word);
                    *word = last;
                }),
                (OFFSETS, _) => words
                    .iter_mut()
                    .for_each(|code| *code = if *code == 0 { UNKNOWN } else { last.wrapping_add(*code - 1) }),
                _ => {}
            }
            visit(first, words)
        })
    }

    fn is_within_list(&self, places: &[u32]) -> bool {
        (places.iter().fold(0, |last, &place| last.max(place)) as usize) < self.head.len()
    }

    /// Whether every code is a place in the list, so that none needs checking.
    fn fills_list(&self) -> bool {
        self.head.len() as u64 >= 1 << self.bits
    }
}

/// One table of a chunk. Each column can be taken once.
#[derive(Default)]
pub struct Table<'a> {
    name: &'a [u8],
    pub rows: usize,
    columns: Vec<Column<'a>>,
    names: &'a [Name],
    /// As it stands in its chunk.
    pub bytes: &'a [u8],
}

impl<'a> Table<'a> {
    fn take(&mut self, name: &str) -> Option<Column<'a>> {
        let place = self.columns.iter().position(|column| column.name == name.as_bytes())?;
        Some(self.columns.remove(place))
    }

    /// Whether the column is there, and not yet taken.
    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name.as_bytes())
    }

    /// A value for each row; blank ones if the column is absent.
    pub fn column<T: Word>(&mut self, name: &str) -> Result<Vec<T>, Fault> {
        let mut values = vec![T::default(); self.rows];
        self.fill(name, &mut values).map(|()| values)
    }

    /// The same in place of blank values, one for each row.
    #[inline(never)]
    pub fn fill<T: Word>(&mut self, name: &str, values: &mut [T]) -> Result<(), Fault> {
        let (Some(column), names) = (self.take(name), self.names) else { return Ok(()) };
        let are_valid = |words: &[u32]| words.iter().fold(true, |all, &word| all & T::is_valid(word, names));
        if column.method != LISTED {
            let mut read = |first: usize, words: &[u32]| {
                are_valid(words) && {
                    values[first..].iter_mut().zip(words).for_each(|(value, &word)| *value = T::of_word(word, names));
                    true
                }
            };
            return column.each_block(self.rows, &mut read).then_some(()).ok_or_else(|| T::fault(name));
        }
        if !are_valid(&column.head) {
            return Err(T::fault(name));
        }
        let list: Vec<T> = column.head.iter().map(|&word| T::of_word(word, names)).collect();
        if let ([only], 0) = (&list[..], column.bits) {
            values.fill(*only);
            return Ok(());
        }
        let mut read = |first: usize, places: &[u32]| {
            column.is_within_list(places) && {
                values[first..].iter_mut().zip(places).for_each(|(value, &place)| *value = list[place as usize]);
                true
            }
        };
        column.each_block(self.rows, &mut read).then_some(()).ok_or_else(|| out_of_range(name))
    }

    /// Refuses what [`Table::column`] would, and unpacks no more than that takes. `_of` only names the type.
    pub fn check<R, T: Word>(&mut self, name: &str, _of: fn(&R) -> T) -> Result<(), Fault> {
        let (Some(column), names) = (self.take(name), self.names) else { return Ok(()) };
        let are_valid = |words: &[u32]| words.iter().all(|&word| T::is_valid(word, names));
        match column.method {
            LISTED if !are_valid(&column.head) => Err(T::fault(name)),
            LISTED if column.fills_list() => Ok(()),
            LISTED if column.each_block(self.rows, &mut |_, places| column.is_within_list(places)) => Ok(()),
            LISTED => Err(out_of_range(name)),
            _ if T::TAKES_ANY || column.each_block(self.rows, &mut |_, words| are_valid(words)) => Ok(()),
            _ => Err(T::fault(name)),
        }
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
        Tables::of_bytes(&chunk.content.0, chunk.room, names)
    }

    /// `room` is how many rows they may stand for.
    pub fn of_bytes(content: &'a [u8], room: u64, names: &'a [Name]) -> Result<Tables<'a>, Fault> {
        const MOST_TABLES: usize = 255;
        let (mut bytes, mut tables) = (Bytes(content), Vec::new());
        // Zeros may fill the rest.
        while bytes.0.first().is_some_and(|&length| length > 0) {
            if tables.len() == MOST_TABLES {
                return Err(Fault::damaged("a part has too many tables"));
            }
            let start = bytes.0;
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
            tables.push(Table {
                name,
                rows: rows as usize,
                columns,
                names,
                bytes: &start[..start.len() - bytes.0.len()],
            });
        }
        Ok(Tables { tables, room })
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
