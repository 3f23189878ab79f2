//! Reads files, folders and standard input into the workspace.

use std::fs::File;
use std::path::{Path, PathBuf};

use idletally::diagnostic::{Code, Diagnostic};
use idletally::import::{self, Event, FileReport, ReadOptions};
use idletally::{Upload, Workspace};

use crate::progress;

/// Smaller parts are not worth a thread.
const BYTES_PER_THREAD: u64 = 8 << 20;

pub fn read_path(workspace: &mut Workspace, path: &Path, options: &ReadOptions) {
    let name = path.display().to_string();
    let mut upload = Upload::new(0, 1);
    progress::reading(&name);
    let outcome = if name == "-" {
        import::read_stream("standard input", &mut std::io::stdin().lock(), options, &mut |event| {
            accept(workspace, &mut upload, 0, event)
        });
        Ok(())
    } else if path.is_dir() {
        folder_entries(path).map(|entries| entries.iter().for_each(|entry| read_path(workspace, entry, options)))
    } else {
        read_file(workspace, path, &name, options)
    };
    if let Err(error) = outcome {
        let report = FileReport::refused(&name, Diagnostic::new(Code::Unreadable, &error.to_string()));
        workspace.accept(&mut upload, 0, Event::End(Box::new(report)));
    }
    workspace.commit(upload);
}

fn accept(workspace: &mut Workspace, upload: &mut Upload, range: usize, event: Event) {
    progress::add_rows(event.rows());
    workspace.accept(upload, range, event);
}

/// Links to folders are not followed, as they may lead in a circle.
fn folder_entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        !(import::is_clutter(&path.file_name().unwrap_or_default().to_string_lossy())
            || path.is_symlink() && path.is_dir())
    });
    paths.sort();
    Ok(paths)
}

/// A large table is read in ranges, one for each core.
fn read_file(workspace: &mut Workspace, path: &Path, name: &str, options: &ReadOptions) -> std::io::Result<()> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let ranges = import::plan_ranges(
        &mut file,
        metadata.len(),
        cores.min((metadata.len() / BYTES_PER_THREAD) as usize),
        options,
    );
    let mut upload = Upload::new(0, ranges.len());
    if !metadata.is_file() {
        import::read_stream(name, &mut file, options, &mut |event| accept(workspace, &mut upload, 0, event));
    } else if ranges.len() == 1 {
        import::read(name, &mut File::open(path)?, options, &mut |event| accept(workspace, &mut upload, 0, event));
    } else {
        let files = ranges.iter().map(|_| File::open(path)).collect::<std::io::Result<Vec<_>>>()?;
        let shared = std::sync::Mutex::new((&mut *workspace, &mut upload));
        std::thread::scope(|threads| {
            for (index, (range, mut file)) in ranges.into_iter().zip(files).enumerate() {
                let shared = &shared;
                threads.spawn(move || {
                    import::read_range(name, &mut file, range, options, &mut |event| {
                        let (workspace, upload) = &mut *shared.lock().expect("no reader panics");
                        accept(workspace, upload, index, event);
                    });
                });
            }
        });
    }
    workspace.commit(upload);
    Ok(())
}
