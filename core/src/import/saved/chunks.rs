//! The frame of a workspace: a signature, a version, and chunks with checksums, as in PNG.

use std::io::{self, Read, Write};

use crc32fast::Hasher as Crc;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};

use super::Fault;
use crate::diagnostic::Refusal;
use crate::import::stream::unreadable;
use crate::import::{Event, FileReport, Format, JobBatch, Sink};
use crate::model::Packed;

const NAME: &[u8] = b"\x89idletally";
/// A transfer as text changes these.
const LINE_ENDS: &[u8] = b"\r\n\x1a\n";
const VERSION: u16 = 1;
/// A byte of a chunk unpacks to at most so many bytes, and so many rows. So a small file cannot ask for much memory.
const ALLOWANCE: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Names,
    File,
    Jobs,
    Samples,
    Settings,
    End,
}

impl Kind {
    const ALL: [Kind; 6] = [Kind::Names, Kind::File, Kind::Jobs, Kind::Samples, Kind::Settings, Kind::End];

    fn tag(self) -> &'static [u8; 4] {
        match self {
            Kind::Names => b"NAME",
            Kind::File => b"FILE",
            Kind::Jobs => b"JOBS",
            Kind::Samples => b"SAMP",
            Kind::Settings => b"SETS",
            Kind::End => b"DONE",
        }
    }
}

/// A chunk whose checksum was right.
#[derive(Serialize, Deserialize)]
pub struct Chunk {
    pub kind: Kind,
    pub content: Packed<u8>,
    /// How many rows it may stand for.
    pub room: u64,
}

/// Whether a file that starts with these bytes is a saved workspace.
pub fn is_workspace(head: &[u8]) -> bool {
    head.starts_with(NAME)
}

/// Yields a batch for each chunk, and then the file's end.
pub fn read(name: &str, input: &mut dyn Read, sink: Sink) {
    // A browser charges for each read, and most of these are of four bytes.
    let input = &mut io::BufReader::with_capacity(256 << 10, input);
    let outcome = read_chunks(&mut Reader { input, checksum: Crc::new(), position: 0 }, sink);
    sink(FileReport { name: name.to_owned(), format: Format::Workspace, ..FileReport::default() }.end(outcome));
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Refusal {
        Box::new(fault.refusal())
    }
}

struct Reader<'a> {
    input: &'a mut dyn Read,
    checksum: Crc,
    position: u64,
}

impl Reader<'_> {
    /// Memory grows with the bytes that are there, and not with the length that is claimed.
    fn bytes(&mut self, length: usize) -> Result<Vec<u8>, Refusal> {
        let mut bytes = Vec::with_capacity(length.min(1 << 20));
        self.position += self.input.take(length as u64).read_to_end(&mut bytes).map_err(unreadable)? as u64;
        self.checksum.update(&bytes);
        let cut =
            || Fault::Damaged(format!("it is cut off after {} bytes", crate::format::count(self.position as f64)));
        if bytes.len() == length { Ok(bytes) } else { Err(cut().into()) }
    }

    fn number(&mut self) -> Result<u32, Refusal> {
        Ok(bytemuck::pod_read_unaligned::<u32>(&self.bytes(4)?).to_le())
    }

    /// Of all the bytes so far but the checksums, so that a chunk that is lost or moved shows too.
    fn check(&mut self, from: u64) -> Result<(), Refusal> {
        let checksum = std::mem::take(&mut self.checksum);
        let is_right = self.number()? == checksum.clone().finalize();
        self.checksum = checksum;
        let wrong = || format!("the checksum of the part from byte {} is wrong", crate::format::count(from as f64));
        if is_right { Ok(()) } else { Err(Fault::Damaged(wrong()).into()) }
    }
}

fn read_chunks(reader: &mut Reader, sink: Sink) -> Result<(), Refusal> {
    if !reader.bytes(NAME.len() + LINE_ENDS.len())?.ends_with(LINE_ENDS) {
        return Err(Fault::damaged("its line ends were changed, as by a transfer in text mode").into());
    }
    let version = reader.bytes(2)?;
    reader.check(0)?;
    match u16::from_le_bytes([version[0], version[1]]) {
        VERSION => {}
        other => return Err(Fault::Unknown(format!("version {other} of the format")).into()),
    }
    loop {
        let (from, tag) = (reader.position, reader.bytes(4)?);
        let (length, inflated_length) = (reader.number()?, reader.number()?);
        let mut content = reader.bytes(length as usize)?;
        reader.check(from)?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.tag()[..] == tag);
        let kind = kind.ok_or_else(|| Fault::unknown("part", tag.escape_ascii()))?;
        if kind == Kind::End {
            let has_more = reader.input.take(1).read_to_end(&mut Vec::new()).map_err(unreadable)? > 0;
            return if has_more { Err(Fault::damaged("other bytes follow its end").into()) } else { Ok(()) };
        }
        let room = u64::from(length) * ALLOWANCE;
        if inflated_length > 0 {
            let mut inflated = Vec::new();
            let outcome =
                DeflateDecoder::new(&content[..]).take(room.min(inflated_length.into())).read_to_end(&mut inflated);
            if outcome.ok() != Some(inflated_length as usize) {
                return Err(Fault::damaged("a part does not unpack to its length").into());
            }
            content = inflated;
        }
        sink(Event::Jobs(JobBatch {
            saved: Some(Chunk { kind, content: Packed(content), room }),
            ..JobBatch::default()
        }));
    }
}

pub struct Writer<'a> {
    out: &'a mut dyn Write,
    checksum: Crc,
}

impl<'a> Writer<'a> {
    pub fn start(out: &'a mut dyn Write) -> io::Result<Writer<'a>> {
        let mut writer = Writer { out, checksum: Crc::new() };
        writer.checked(&[NAME, LINE_ENDS, &VERSION.to_le_bytes()]).map(|()| writer)
    }

    /// `rows` is what the content counts for against the allowance.
    pub fn chunk(&mut self, kind: Kind, mut content: Vec<u8>, rows: usize) -> io::Result<()> {
        let mut inflated_length = 0;
        // The columns of jobs are packed so tightly that inflating would cost more time than it saves room.
        if !matches!(kind, Kind::Jobs | Kind::End) {
            let mut deflater = DeflateEncoder::new(Vec::new(), Compression::new(3));
            deflater.write_all(&content)?;
            inflated_length = std::mem::replace(&mut content, deflater.finish()?).len();
        }
        content.resize(content.len().max(rows.max(inflated_length).div_ceil(ALLOWANCE as usize)), 0);
        let number = |length: usize| u32::try_from(length).map(u32::to_le_bytes).map_err(io::Error::other);
        self.checked(&[kind.tag(), &number(content.len())?, &number(inflated_length)?, &content])
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.chunk(Kind::End, Vec::new(), 0)?;
        self.out.flush()
    }

    fn checked(&mut self, parts: &[&[u8]]) -> io::Result<()> {
        for part in parts {
            self.checksum.update(part);
            self.out.write_all(part)?;
        }
        self.out.write_all(&self.checksum.clone().finalize().to_le_bytes())
    }
}
