//! Holds the workspace, and answers with one screenful at a time.

use idletally::diagnostic::{Code, Diagnostic};
use idletally::export::{self, bundle};
use idletally::import::{Event, FileReport};
use idletally::report::{self, Block, Header, JobList, JobQuery, Page, Purpose, Table};
use idletally::{Filter, Source, Upload, Workspace, sample};
use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

use super::blob::BlobWriter;
use crate::protocol::{self, Lens, Reply, Request};

/// WebAssembly stops at 4 GiB, and the analyses need room too.
const MEMORY_CEILING: usize = 2800 << 20;
const GROWTH_BYTES: usize = 8 << 20;
const SAMPLE_SEED: u64 = 1;

#[derive(Default)]
pub struct Model {
    workspace: Workspace,
    /// With the bytes that the workspace would hold with it.
    upload: Option<(Upload, usize)>,
    inbox: Vec<u8>,
    /// The whole tables of the view and of the panel last shown.
    tables: Vec<(Page, Vec<Table>)>,
    jobs: Option<(JobQuery, Filter, JobList)>,
}

impl Model {
    pub fn answer(&mut self, request: Request, attachment: &JsValue) -> (Reply, JsValue) {
        let outcome = match request {
            Request::Download(what, Lens { filter, options }) => {
                let file = export::download(
                    &self.workspace.scope(&filter),
                    &what,
                    &options,
                    (js_sys::Date::now() / 1000.0) as i64,
                );
                file.map(|file| (Reply::File(file.name), Uint8Array::from(&file.bytes[..]).into()))
            }
            Request::WriteBundle(lens, key) => self.write_bundle(&lens, key),
            Request::Show(page, lens) => Ok((self.show(page, &lens), JsValue::UNDEFINED)),
            Request::TableRows { page, name, sort, count } => {
                Ok((self.table_rows(&page, &name, sort, count), JsValue::UNDEFINED))
            }
            Request::JobRows { query, filter, offset, count } => {
                Ok((self.job_rows(query, filter, offset, count), JsValue::UNDEFINED))
            }
            part @ (Request::Accept { .. } | Request::Flush) => {
                self.change(part, attachment).map(|()| (Reply::Done, JsValue::UNDEFINED))
            }
            change => self
                .change(change, attachment)
                .map(|()| (Reply::Changed { opening: self.workspace.opening_filter() }, JsValue::UNDEFINED)),
        };
        outcome.unwrap_or_else(|why| (Reply::Failed(why), JsValue::UNDEFINED))
    }

    fn change(&mut self, request: Request, attachment: &JsValue) -> Result<(), String> {
        self.jobs = None;
        match request {
            Request::Accept { upload, range, ranges } => {
                let (upload, bytes) =
                    self.upload.get_or_insert_with(|| (Upload::new(upload, ranges), self.workspace.bytes()));
                protocol::take_bytes(attachment, &mut self.inbox);
                *bytes += self.inbox.len();
                if *bytes > MEMORY_CEILING {
                    *bytes = MEMORY_CEILING;
                    return Err("out of memory".to_owned());
                }
                if *bytes % GROWTH_BYTES < self.inbox.len() {
                    grow_memory();
                }
                let mut rest = &self.inbox[..];
                while !rest.is_empty() {
                    let event;
                    (event, rest) = postcard::take_from_bytes(rest).map_err(|error| error.to_string())?;
                    self.workspace.accept(upload, range, event);
                }
            }
            Request::Commit(id) => {
                // Real files are never mixed with the sample; settings files may be tried on it.
                let before: Vec<_> = self.workspace.sources().iter().map(|source| (source.id, source.upload)).collect();
                self.upload.take().into_iter().for_each(|upload| self.workspace.commit(upload.0));
                let is_data = |report: &FileReport| report.refusal.is_none() && report.document.is_none();
                let brought_data =
                    self.workspace.sources()[before.len()..].iter().any(|source| is_data(&source.report));
                before
                    .into_iter()
                    .filter(|old| old.1 == id || brought_data && old.1 == Source::SAMPLE_UPLOAD)
                    .for_each(|old| self.workspace.remove(old.0));
            }
            Request::Discard => {
                self.upload = None;
                self.workspace.tidy();
            }
            Request::Fail { upload, name, is_out_of_memory } => {
                let refusal = if is_out_of_memory {
                    Diagnostic::new(Code::OutOfMemory, "")
                } else {
                    Diagnostic::new(Code::Unreadable, "its reader stopped")
                };
                let mut failed = Upload::new(upload, 1);
                self.workspace.accept(&mut failed, 0, Event::End(Box::new(FileReport::refused(&name, refusal))));
                self.upload = None;
                self.workspace.commit(failed);
                self.workspace.tidy();
            }
            Request::LoadSample => {
                for (name, bytes) in sample::files(SAMPLE_SEED) {
                    let mut upload = Upload::new(Source::SAMPLE_UPLOAD, 1);
                    idletally::import::read(
                        &name,
                        &mut std::io::Cursor::new(&bytes[..]),
                        &Default::default(),
                        &mut |event| self.workspace.accept(&mut upload, 0, event),
                    );
                    self.workspace.commit(upload);
                }
            }
            Request::Remove(source) => self.workspace.remove(source),
            Request::Change(change) => self.workspace.change(change)?,
            _ => {}
        }
        Ok(())
    }

    fn show(&mut self, page: Page, Lens { filter, options }: &Lens) -> Reply {
        let scope = self.workspace.scope(filter);
        let mut sections = report::build(&scope, &page, options, Purpose::Screen);
        let mut tables = Vec::new();
        for block in sections.iter_mut().flat_map(|section| &mut section.blocks) {
            if let Block::Table(table) = block {
                tables.push(std::mem::replace(table, table.excerpt(table.first_rows.min(1000))));
            }
        }
        self.tables.retain(|kept| matches!(kept.0, Page::View(_)) != matches!(page, Page::View(_)));
        self.tables.push((page, tables));
        Reply::Shown(Box::new(Header::of(&scope)), sections)
    }

    fn table_rows(&mut self, page: &Page, name: &str, sort: Option<(String, bool)>, count: usize) -> Reply {
        let mut tables = self.tables.iter_mut().filter(|kept| kept.0 == *page).flat_map(|kept| &mut kept.1);
        let Some(table) = tables.find(|table| table.name == name) else { return Reply::Done };
        sort.into_iter().for_each(|(key, is_descending)| table.sort(&key, is_descending));
        Reply::Rows(table.excerpt(count))
    }

    fn job_rows(&mut self, query: JobQuery, filter: Filter, offset: usize, count: usize) -> Reply {
        let scope = self.workspace.scope(&filter);
        self.jobs.take_if(|kept| (&kept.0, &kept.1) != (&query, &filter));
        let (.., list) = self.jobs.get_or_insert_with(|| (query.clone(), filter, JobList::new(&scope, &query)));
        Reply::Rows(list.rows(&scope, offset, count))
    }

    fn write_bundle(&mut self, Lens { filter, options }: &Lens, key: [u8; 32]) -> Result<(Reply, JsValue), String> {
        let mut out = std::io::BufWriter::with_capacity(4 << 20, BlobWriter::default());
        let written =
            bundle::write(&self.workspace.scope(filter), &bundle::Policy::from_options(options), key, &mut out)?;
        let blob = out
            .into_inner()
            .ok()
            .and_then(BlobWriter::finish)
            .ok_or("The browser has no room for the bundle. Use idletally anonymize.")?;
        let bundle::Written { claim, key_file, alias_table } = written;
        Ok((Reply::Bundle { claim: Box::new(claim), key_file, alias_table }, blob.into()))
    }
}

/// The allocator would ask for a few pages at a time, and each request has a fixed cost.
fn grow_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(GROWTH_BYTES)));
}
