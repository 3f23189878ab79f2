//! Unwraps gzip, zip, workbooks and UTF-16 down to UTF-8 text.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::stream::{too_large, unreadable};
use super::{FileReport, ReadOptions, Seekable, Sink, detect, is_clutter, saved, workbook};
use crate::diagnostic::{Code, Refusal};
use crate::limits;

pub const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
const MAGIC_BYTES: u64 = 512;

#[derive(PartialEq)]
pub enum Wrapping {
    Plain,
    Gzip,
    Zip,
    Workspace,
    Utf16(&'static encoding_rs::Encoding),
    Binary(&'static str),
}

pub fn wrapping(head: &[u8]) -> Wrapping {
    let is_odd_control = |byte: &&u8| **byte < 9 || (14..26).contains(*byte);
    // NULs after a first word or two are damage to a text, and the importer says where.
    let text = head.iter().take(MAGIC_BYTES as usize).take_while(|byte| **byte != 0);
    let is_damaged_text =
        || text.clone().count() >= 8 && text.clone().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    // One stray NUL does not make text binary. The head may end within a character.
    let is_utf8 = |head: &[u8]| std::str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
    match &head[..head.len().min(MAGIC_BYTES as usize)] {
        head if saved::is_workspace(head) => Wrapping::Workspace,
        [0x1f, 0x8b, ..] => Wrapping::Gzip,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Wrapping::Zip,
        [0xff, 0xfe, ..] | [9..=127, 0, 9..=127, 0, 9..=127, 0, ..] => Wrapping::Utf16(encoding_rs::UTF_16LE),
        [0xfe, 0xff, ..] | [0, 9..=127, 0, 9..=127, 0, 9..=127, ..] => Wrapping::Utf16(encoding_rs::UTF_16BE),
        [b'%', b'P', b'D', b'F', ..] => Wrapping::Binary("a PDF"),
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Wrapping::Binary("an image"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Wrapping::Binary("an old Office file (save it as xlsx or CSV)"),
        [b'P', b'A', b'R', b'1', ..] => Wrapping::Binary("a Parquet file"),
        [0xfd, b'7', b'z', ..] | [b'B', b'Z', b'h', ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'7', b'z', 0xbc, ..] => {
            Wrapping::Binary("an xz, bzip2, zstd or 7z archive (unpack it first)")
        }
        head if head.get(257..262) == Some(b"ustar") => Wrapping::Binary("a tar archive (unpack it first)"),
        head if head.contains(&0) && is_utf8(head) && is_damaged_text() => Wrapping::Plain,
        [0, 0, 0, 0, 0, 0, 0, 0, ..] => Wrapping::Binary("a binary file, or one whose start was lost to NUL bytes"),
        head if (head.contains(&0) && !is_utf8(head))
            || head.iter().filter(is_odd_control).count() > head.len() / 20 + 1 =>
        {
            Wrapping::Binary("a binary file")
        }
        _ => Wrapping::Plain,
    }
}

fn magic(input: &mut dyn Read) -> Result<Vec<u8>, Refusal> {
    let mut head = Vec::new();
    input.take(MAGIC_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    Ok(head)
}

fn report_failure(name: &str, outcome: Result<(), Refusal>, sink: Sink) {
    if let Err(refusal) = outcome {
        sink(super::Event::End(Box::new(FileReport::refused(name, *refusal))));
    }
}

pub fn open_seekable(name: &str, input: &mut dyn Seekable, depth: u8, options: &ReadOptions, sink: Sink) {
    let outcome = magic(input).and_then(|head| match wrapping(&head) {
        Wrapping::Zip => open_zip(name, input, depth, options, sink),
        _ => unwrap(name, &mut Cursor::new(head).chain(input), depth, options, sink),
    });
    report_failure(name, outcome, sink);
}

pub fn open_stream(name: &str, input: &mut dyn Read, depth: u8, options: &ReadOptions, sink: Sink) {
    let outcome = unwrap(name, input, depth, options, sink);
    report_failure(name, outcome, sink);
}

fn unwrap(name: &str, input: &mut dyn Read, depth: u8, options: &ReadOptions, sink: Sink) -> Result<(), Refusal> {
    if depth > limits::ARCHIVE_DEPTH {
        return Err(Code::LimitExceeded.refuse(&format!("archives nested over {} deep", limits::ARCHIVE_DEPTH)));
    }
    let head = magic(input)?;
    let mut whole = head.strip_prefix(UTF8_BOM).unwrap_or(&head).chain(input);
    match wrapping(&head) {
        Wrapping::Plain => detect::read_text(name, &mut whole, options, sink),
        Wrapping::Workspace => saved::chunks::read(name, &mut whole, sink),
        Wrapping::Utf16(encoding) => {
            let mut text = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(whole);
            detect::read_text(name, &mut text, options, sink);
        }
        Wrapping::Gzip => {
            let expansion = Expansion::new(depth);
            let inflated = MultiGzDecoder::new(Counted { inner: whole, count: &expansion.packed });
            unwrap(name, &mut Bounded { inner: inflated, expansion: &expansion }, depth + 1, options, sink)?;
        }
        Wrapping::Zip => {
            let mut bytes = Vec::new();
            whole.take(limits::BUFFERED_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
            if bytes.len() as u64 > limits::BUFFERED_BYTES {
                return Err(Code::LimitExceeded.refuse("a zip from a pipe or inside an archive is over 512 MiB"));
            }
            open_zip(name, &mut Cursor::new(bytes), depth, options, sink)?;
        }
        Wrapping::Binary(what) => return Err(Code::BinaryFile.refuse(what)),
    }
    Ok(())
}

fn open_zip(name: &str, input: &mut dyn Seekable, depth: u8, options: &ReadOptions, sink: Sink) -> Result<(), Refusal> {
    let broken = |error: zip::result::ZipError| Code::Unreadable.refuse(&error.to_string());
    let expansion = Expansion::new(depth);
    expansion.packed.set(input.seek(io::SeekFrom::End(0)).map_err(unreadable)?);
    let mut archive = ZipArchive::new(input).map_err(broken)?;
    if archive.len() > limits::ARCHIVE_MEMBERS {
        return Err(Code::LimitExceeded.refuse(&format!("a zip with over {} members", limits::ARCHIVE_MEMBERS)));
    }
    if archive.index_for_name("xl/workbook.xml").is_some() {
        // The workbook reader cannot be bounded, so the real sizes are measured first.
        let mut room = limits::BUFFERED_BYTES;
        for index in 0..archive.len() {
            room -= io::copy(&mut archive.by_index(index).map_err(broken)?.take(room), &mut io::sink())
                .map_err(unreadable)?;
        }
        if room == 0 {
            return Err(Code::LimitExceeded.refuse("a workbook that unpacks to over 512 MiB"));
        }
        return workbook::read(name, archive.into_inner(), options, sink);
    }
    let names = archive.file_names().map(|member| member.map(|member| member.into_owned()).unwrap_or_default());
    let members: Vec<_> =
        names.enumerate().filter(|(_, member)| !member.ends_with('/') && !is_clutter(member)).collect();
    for (index, member) in &members {
        let path = format!("{name}/{member}");
        let outcome = archive
            .by_index(*index)
            .map_err(broken)
            .and_then(|inner| unwrap(&path, &mut Bounded { inner, expansion: &expansion }, depth + 1, options, sink));
        report_failure(&path, outcome, sink);
    }
    if members.is_empty() { Err(Code::EmptyFile.refuse("")) } else { Ok(()) }
}

/// Bytes in and out of one archive.
struct Expansion {
    packed: Cell<u64>,
    unpacked: Cell<u64>,
    ratio: u64,
    free: u64,
}

impl Expansion {
    fn new(depth: u8) -> Self {
        // Inner archives get less, or each layer and each member would multiply the allowance.
        let (ratio, free) =
            if depth == 0 { (limits::EXPANSION_RATIO, limits::FREE_EXPANSION_BYTES) } else { (100, 1 << 20) };
        Expansion { packed: Cell::new(0), unpacked: Cell::new(0), ratio, free }
    }
}

struct Counted<'a, R> {
    inner: R,
    count: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&count| self.count.set(self.count.get() + count as u64))
    }
}

struct Bounded<'a, R> {
    inner: R,
    expansion: &'a Expansion,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Expansion { packed, unpacked, ratio, free } = self.expansion;
        if unpacked.get() > (packed.get() * ratio).max(*free) {
            return Err(too_large(format!("it unpacks to over {ratio} times its size")));
        }
        Counted { inner: &mut self.inner, count: unpacked }.read(buffer)
    }
}
