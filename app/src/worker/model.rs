//! Holds the workspace, and answers with one screenful at a time.

use idletally::diagnostic::{Code, Diagnostic};
use idletally::export::{self, bundle};
use idletally::import::{Event, FileReport, Format};
use idletally::report::{self, Block, Header, JobList, JobQuery, Page, Table, timeline};
use idletally::{Filter, Scope, Source, SourceId, Upload, Workspace, sample};
use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

use super::blob::BlobWriter;
use super::rehearsal;
use crate::protocol::{self, Holdings, Lens, Reply, Request, TimelinePart, Undo};

/// WebAssembly stops at 4 GiB, and the analyses need room too.
const MEMORY_CEILING: usize = 2800 << 20;
const GROWTH_BYTES: usize = 8 << 20;
/// A saved workspace fills memory several times as fast.
const UNPACKED_GROWTH_BYTES: usize = 32 << 20;
const LISTED_BARS: usize = 1000;
const SAMPLE_SEED: u64 = 1;

#[derive(Default)]
pub struct Model {
    workspace: Workspace,
    /// What "Start over" took away, until another file comes.
    former: Option<Workspace>,
    /// With the bytes that the workspace would hold with it.
    upload: Option<(Upload, usize)>,
    /// Why a part of that upload was not taken.
    lost_events: Option<String>,
    inbox: Vec<u8>,
    /// The whole tables of the page and of the form last shown.
    tables: Vec<(Page, Vec<Table>)>,
    jobs: Option<(JobQuery, Lens, JobList)>,
}

impl Model {
    pub fn answer(&mut self, request: Request, attachment: &JsValue) -> (Reply, JsValue) {
        let outcome = match request {
            Request::Download(what, lens) => {
                let file = export::download(
                    &scope(&mut self.workspace, &lens),
                    &what,
                    &lens.options,
                    (js_sys::Date::now() / 1000.0) as i64,
                );
                file.map(|file| (Reply::File(file.name), Uint8Array::from(&file.bytes[..]).into()))
            }
            Request::FileStem(page, name, lens) => {
                let stem = export::about::file_stem(&scope(&mut self.workspace, &lens), &page, &lens.options, &name);
                Ok((Reply::File(stem), JsValue::UNDEFINED))
            }
            Request::WriteBundle(lens, key) => self.write_bundle(&lens, key),
            Request::Save => self.save(),
            Request::Rehearse => Ok((self.rehearse(), JsValue::UNDEFINED)),
            Request::Head => Ok((self.head(), JsValue::UNDEFINED)),
            Request::Show(page, lens) => Ok((self.show(page, &lens), JsValue::UNDEFINED)),
            Request::TableRows { page, name, sort, count } => {
                Ok((self.table_rows(&page, &name, sort, count), JsValue::UNDEFINED))
            }
            Request::JobRows { query, lens, offset, count } => {
                Ok((self.job_rows(query, lens, offset, count), JsValue::UNDEFINED))
            }
            Request::Timeline(lens, sight, part) => {
                let (scope, options) = (&scope(&mut self.workspace, &lens), &lens.options);
                let reply = match part {
                    TimelinePart::Frame => Reply::Frame(timeline::frame(scope, options, &sight).map(Box::new)),
                    TimelinePart::Spot((x, y)) => Reply::Spot(timeline::spot(scope, options, &sight, x, y)),
                    TimelinePart::Tables => Reply::Tables(timeline::tables(scope, options, &sight, LISTED_BARS)),
                };
                Ok((reply, JsValue::UNDEFINED))
            }
            Request::Values { by, search, most } => {
                let (values, count) = report::values(&self.workspace.scope(&Filter::default()), by, &search, most);
                Ok((Reply::Values(values, count), JsValue::UNDEFINED))
            }
            events @ Request::Accept { .. } => {
                self.lost_events = self.lost_events.take().or_else(|| self.change(events, attachment).err());
                Ok((Reply::Done, JsValue::UNDEFINED))
            }
            Request::Flush => self.lost_events.clone().map_or(Ok((Reply::Done, JsValue::UNDEFINED)), Err),
            change => self.change_and_tell(change).map(|reply| (reply, JsValue::UNDEFINED)),
        };
        outcome.unwrap_or_else(|why| (Reply::Failed(why), JsValue::UNDEFINED))
    }

    fn change_and_tell(&mut self, request: Request) -> Result<Reply, String> {
        let before: Vec<SourceId> = self.workspace.sources().iter().map(|source| source.id).collect();
        let (is_sample, is_file) = (matches!(request, Request::LoadSample), matches!(request, Request::Commit(_)));
        let undo = match request {
            Request::Change(_) => Some(Undo::Edit(self.workspace.edits())),
            Request::StartOver => Some(Undo::StartOver),
            _ => None,
        };
        self.change(request, &JsValue::UNDEFINED)?;
        let sources = self.workspace.sources();
        let is_settings = |source @ Source { report, .. }: &Source| {
            report.refusal.is_none()
                && source.origin() == report.name
                && matches!(
                    report.format,
                    Format::Settings
                        | Format::Pricing
                        | Format::AlertConfig
                        | Format::MailTemplate
                        | Format::ContactLog
                )
        };
        let is_told = |source: &&Source| !before.contains(&source.id) && (is_sample || is_file && is_settings(source));
        let told: Vec<&Source> = sources.iter().filter(is_told).collect();
        let note = told
            .last()
            .filter(|_| is_file)
            .map(|own| format!("Applied the {} in {}.", own.report.format.label(), own.report.name));
        let undo = undo.or((!told.is_empty()).then(|| Undo::Sources(told.iter().map(|source| source.id).collect())));
        Ok(Reply::Changed { holdings: self.holdings(), undo, note })
    }

    fn holdings(&self) -> Holdings {
        let sources = self.workspace.sources();
        Holdings {
            opening: self.workspace.opening_filter(),
            zone: self.workspace.settings().zone.name().to_owned(),
            is_sample: sources.iter().any(|source| source.upload == Source::SAMPLE_UPLOAD),
            data: sources.iter().filter(|source| is_data(&source.report)).map(|source| source.id).collect(),
            has_unsaved_changes: self.workspace.has_unsaved_changes(),
            answered: sources.iter().filter_map(|own| Some((own.upload, self.workspace.saved_answer(own)?))).collect(),
        }
    }

    fn save(&mut self) -> Result<(Reply, JsValue), String> {
        let mut out = std::io::BufWriter::with_capacity(4 << 20, BlobWriter::default());
        let blob = self.workspace.save(&mut out).ok().and_then(|()| out.into_inner().ok()?.finish());
        let blob = blob.ok_or("The browser has no room for the workspace. Use idletally save.")?;
        self.workspace.mark_saved();
        let note = Some(format!("The workspace is saved. {}", self.workspace.saving_note()));
        Ok((Reply::Changed { holdings: self.holdings(), undo: None, note }, blob.into()))
    }

    fn change(&mut self, request: Request, attachment: &JsValue) -> Result<(), String> {
        (self.jobs, self.former) =
            (None, self.former.take().filter(|_| matches!(request, Request::Undo(_) | Request::Change(_))));
        match request {
            Request::Accept { upload, range, ranges } => {
                let (upload, bytes) =
                    self.upload.get_or_insert_with(|| (Upload::new(upload, ranges), self.workspace.bytes()));
                protocol::take_bytes(attachment, &mut self.inbox);
                *bytes += self.inbox.len();
                if *bytes > MEMORY_CEILING {
                    return Err("out of memory".to_owned());
                }
                if *bytes % GROWTH_BYTES < self.inbox.len() && upload.unpacked_bytes() == 0 {
                    grow_memory(GROWTH_BYTES);
                }
                let (mut rest, unpacked) = (&self.inbox[..], upload.unpacked_bytes());
                while !rest.is_empty() {
                    let event;
                    (event, rest) = postcard::take_from_bytes(rest).map_err(|error| error.to_string())?;
                    self.workspace.accept(upload, range, event);
                }
                let grown = upload.unpacked_bytes().saturating_sub(unpacked + self.inbox.len());
                *bytes += grown;
                if *bytes % UNPACKED_GROWTH_BYTES < grown {
                    grow_memory(UNPACKED_GROWTH_BYTES);
                }
            }
            Request::Commit(id) => {
                // Real files are never mixed with the sample; settings files may be tried on it.
                let before: Vec<_> = self.workspace.sources().iter().map(|source| (source.id, source.upload)).collect();
                self.upload.take().into_iter().for_each(|upload| self.workspace.commit(upload.0));
                let is_new = |source: &&Source| before.last().is_none_or(|last| source.id > last.0);
                let brought_data = self.workspace.sources().iter().filter(is_new).any(|source| is_data(&source.report));
                before
                    .into_iter()
                    .filter(|old| old.1 == id || brought_data && old.1 == Source::SAMPLE_UPLOAD)
                    .for_each(|old| self.workspace.remove(old.0));
            }
            Request::Discard => {
                (self.upload, self.lost_events) = (None, None);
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
                (self.upload, self.lost_events) = (None, None);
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
            Request::StartOver => self.former = Some(std::mem::take(&mut self.workspace)),
            Request::Undo(Undo::StartOver) => {
                self.workspace = self.former.take().ok_or("That can no longer be undone.")?
            }
            Request::Undo(Undo::Edit(number)) => self.workspace.take_back(number),
            Request::Undo(Undo::Sources(sources)) => {
                sources.into_iter().for_each(|source| self.workspace.remove(source))
            }
            _ => {}
        }
        Ok(())
    }

    fn head(&mut self) -> Reply {
        let filter = self.workspace.opening_filter();
        let scope = self.workspace.scope(&filter);
        let tabs = report::View::TABS.iter().copied().filter(|tab| tab.applies(&scope)).collect();
        Reply::Head { header: header(&scope), dimensions: report::dimensions(&scope), tabs }
    }

    fn show(&mut self, page: Page, lens: &Lens) -> Reply {
        let scope = scope(&mut self.workspace, lens);
        let mut screen = report::screen(&scope, &page, &lens.options);
        let mut tables = Vec::new();
        for block in screen.sections.iter_mut().flat_map(|section| &mut section.blocks) {
            if let Block::Table(table) = block {
                tables.push(std::mem::replace(table, table.excerpt(table.first_rows.min(1000))));
            }
        }
        self.tables.retain(|kept| kept.0.is_form() != page.is_form());
        self.tables.push((page, tables));
        Reply::Shown { header: header(&scope), dimensions: report::dimensions(&scope), screen: Box::new(screen) }
    }

    /// Only for a spare worker, whose workspace it replaces.
    fn rehearse(&mut self) -> Reply {
        let (saved, mut shown) = (rehearsal::saved(), Reply::Done);
        for _ in 0..rehearsal::ROUNDS {
            self.workspace = Workspace::default();
            self.workspace.load("rehearsal", &saved);
            self.holdings();
            shown = self.show(Page::View(report::View::Overview), &Lens::default());
        }
        shown
    }

    fn table_rows(&self, page: &Page, name: &str, sort: Option<(String, bool)>, count: usize) -> Reply {
        let mut tables = self.tables.iter().filter(|kept| kept.0 == *page).flat_map(|kept| &kept.1);
        // A copy, so that ties stand as in the download, whatever it was sorted by before.
        let Some(mut table) = tables.find(|table| table.name == name).cloned() else { return Reply::Done };
        sort.into_iter().for_each(|(key, is_descending)| table.sort(&key, is_descending));
        Reply::Rows(table.excerpt(count))
    }

    fn job_rows(&mut self, query: JobQuery, lens: Lens, offset: usize, count: usize) -> Reply {
        let scope = scope(&mut self.workspace, &lens);
        self.jobs.take_if(|kept| (&kept.0, &kept.1) != (&query, &lens));
        let (.., list) = self.jobs.get_or_insert_with(|| (query.clone(), lens, JobList::new(&scope, &query)));
        Reply::Rows(list.rows(&scope, offset, count))
    }

    fn write_bundle(&mut self, lens: &Lens, key: [u8; 32]) -> Result<(Reply, JsValue), String> {
        let mut out = std::io::BufWriter::with_capacity(4 << 20, BlobWriter::default());
        let written = bundle::write(
            &scope(&mut self.workspace, lens),
            &bundle::Policy::from_options(&lens.options),
            key,
            &mut out,
        )?;
        let blob = out
            .into_inner()
            .ok()
            .and_then(BlobWriter::finish)
            .ok_or("The browser has no room for the bundle. Use idletally anonymize.")?;
        let bundle::Written { claim, key_file, alias_table } = written;
        Ok((Reply::Bundle { claim: Box::new(claim), key_file, alias_table }, blob.into()))
    }
}

fn scope<'a>(workspace: &'a mut Workspace, lens: &Lens) -> Scope<'a> {
    let scope = workspace.scope(&lens.filter);
    if lens.conditions.is_empty() { scope } else { scope.narrowed(&lens.conditions) }
}

/// The filter bar asks for values when it needs them.
fn header(scope: &Scope) -> Box<Header> {
    Box::new(Header { choices: Vec::new(), ..Header::of(scope) })
}

fn is_data(report: &FileReport) -> bool {
    report.refusal.is_none() && report.document.is_none()
}

/// The allocator would ask for a few pages at a time, and each request has a fixed cost.
fn grow_memory(bytes: usize) {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(bytes)));
}
