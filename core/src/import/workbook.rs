//! xlsx: each sheet becomes CSV text and is read like any other.

use calamine::{DataRef, ExcelDateTime, Reader, Xlsx, XlsxError};

use super::{ReadOptions, Seekable, Sink, detect};
use crate::diagnostic::{Code, Refusal};
use crate::limits::BUFFERED_BYTES;

pub fn read(name: &str, input: &mut dyn Seekable, options: &ReadOptions, sink: Sink) -> Result<(), Refusal> {
    let mut workbook = Xlsx::new(input).map_err(broken)?;
    let sheets = workbook.sheet_names();
    let mut has_content = false;
    for sheet in &sheets {
        let text = sheet_as_csv(&mut workbook, sheet)?;
        if !text.is_empty() {
            has_content = true;
            let name = if sheets.len() == 1 { name.to_owned() } else { format!("{name}/{sheet}") };
            detect::read_text(&name, &mut &text[..], options, sink);
        }
    }
    if has_content { Ok(()) } else { Err(Code::EmptyFile.refuse("")) }
}

fn broken(error: XlsxError) -> Refusal {
    Code::Unreadable.refuse(&error.to_string())
}

fn sheet_as_csv(workbook: &mut Xlsx<&mut dyn Seekable>, sheet: &str) -> Result<Vec<u8>, Refusal> {
    let mut cells = match workbook.worksheet_cells_reader(sheet) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        cells => cells.map_err(broken)?,
    };
    let too_large = || Code::LimitExceeded.refuse("a sheet holds over 512 MiB of text");
    let (mut filled, mut size) = (Vec::new(), 0);
    while let Some(cell) = cells.next_cell().map_err(broken)? {
        let text = cell_text(cell.get_value());
        size += text.len() as u64;
        if size > BUFFERED_BYTES {
            return Err(too_large());
        }
        if !text.is_empty() {
            filled.push((cell.get_position(), text));
        }
    }
    let width = filled.iter().map(|cell| cell.0.1 as usize + 1).max().unwrap_or(0);
    let rows = || filled.chunk_by(|a, b| a.0.0 == b.0.0);
    if rows().count() as u64 * width as u64 > BUFFERED_BYTES {
        return Err(too_large());
    }
    // A pipe-separated export opened without splitting sits whole in the first column.
    let style = if width == 1 { csv::QuoteStyle::Never } else { csv::QuoteStyle::Necessary };
    let mut writer = csv::WriterBuilder::new().quote_style(style).from_writer(Vec::new());
    for row in rows() {
        let mut record = vec![""; width];
        row.iter().for_each(|(position, text)| record[position.1 as usize] = text);
        writer.write_record(record).map_err(|error| Code::Unreadable.refuse(&error.to_string()))?;
    }
    writer.into_inner().map_err(|error| Code::Unreadable.refuse(&error.to_string()))
}

fn cell_text(cell: &DataRef) -> String {
    match cell {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(time) => time_text(time),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

fn time_text(time: &ExcelDateTime) -> String {
    // Excel has one type for dates and durations; no export is dated 1900.
    if time.is_duration() || !(366.0..1e6).contains(&time.as_f64()) {
        let millis = (time.as_f64() * 86_400_000.0).round() as u64;
        return format!("{}.{:03}", crate::format::slurm_duration(millis / 1000), millis % 1000);
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}")
}
