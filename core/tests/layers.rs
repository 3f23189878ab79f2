//! A module imports only from the layers before its own, and views leave the data to the query layer.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

const LAYERS: &[&[&str]] = &[
    &["address", "bytes", "diagnostic", "format", "groups", "limits", "number", "sorting", "time"],
    &["model"],
    &["contract"],
    &["settings"],
    &["import"],
    &["fleet"],
    &["engine"],
    &["query"],
    &["chart"],
    &["render"],
    &["bundle"],
    &["alerts"],
    &["views"],
    &["export", "report", "sample"],
];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each file of the library by its path, without comments and unit tests.
fn sources() -> Vec<(PathBuf, String)> {
    let files = walkdir::WalkDir::new(root()).into_iter().map(|entry| entry.unwrap().into_path());
    let code = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        let code: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (path.strip_prefix(root()).unwrap().to_owned(), code.join("\n"))
    };
    let is_library = |path: &Path| !path.starts_with("bin") && !path.ends_with("tests.rs") && !path.ends_with("lib.rs");
    files
        .filter(|path| path.extension().is_some_and(|own| own == "rs"))
        .map(code)
        .filter(|own| is_library(&own.0))
        .collect()
}

/// Of a module, or of the one from which the root re-exports a name.
fn layer_of(name: &str) -> usize {
    let exports =
        include_str!("../src/lib.rs").lines().filter_map(|line| line.strip_prefix("pub use ")?.split_once("::"));
    let mut origins =
        exports.filter(|(_, names)| names.split(|letter: char| !letter.is_alphanumeric()).any(|own| own == name));
    let module = origins.next().map_or(name, |(module, _)| module);
    let layer = LAYERS.iter().position(|layer| layer.contains(&module));
    layer.or((name == "VERSION").then_some(0)).unwrap_or_else(|| panic!("{name} is in no layer"))
}

/// The first names of the paths that start at the root of the crate.
fn imports(path: &Path, code: &str) -> Vec<String> {
    let depth = path.components().count() - usize::from(path.ends_with("mod.rs"));
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\b(crate::|(?:super::)+)(\w+|\{(?u:[^;])*\})").unwrap());
    static TAIL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"::(\{[^{}]*\}|\w+)").unwrap());
    let heads = |list: &str| {
        let outer = TAIL.replace_all(list, "");
        outer
            .split(['{', '}', ','])
            .filter_map(|name| Some(name.split_whitespace().next()?.to_owned()))
            .collect::<Vec<_>>()
    };
    let from_root = PATH.captures_iter(code).filter(|found| ["crate::", &"super::".repeat(depth)].contains(&&found[1]));
    from_root.flat_map(|found| heads(&found[2])).collect()
}

fn wrong_imports(path: &Path, code: &str) -> Vec<String> {
    let module = path.with_extension("").iter().next().unwrap().to_str().unwrap().to_owned();
    let mut names = imports(path, code);
    names.sort();
    names.dedup();
    names.retain(|name| layer_of(name) > layer_of(&module));
    names.into_iter().map(|name| format!("{} imports {name}", path.display())).collect()
}

#[test]
fn no_import_points_the_wrong_way() {
    let wrong: Vec<String> = sources().iter().flat_map(|(path, code)| wrong_imports(path, code)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_wrong_import_is_found_however_it_is_written() {
    for (path, code, wrong) in [
        ("import/json.rs", "use crate::export::File;", 1),
        ("import/json.rs", "use crate::{model::{Job, Name}, Scope, views};", 2),
        ("chart/mod.rs", "fn f() { super::report::build() }", 1),
        ("settings/alerts/rule.rs", "use super::super::super::engine::Workspace;", 1),
        ("settings/alerts/rule.rs", "use super::super::Settings; use crate::{Filter, time::DAY};", 0),
    ] {
        assert_eq!(wrong_imports(Path::new(path), code).len(), wrong, "{code}");
    }
}

#[test]
fn views_neither_walk_nor_add_up_jobs_samples_or_entries() {
    let raw =
        Regex::new(r"(?-u)\.(each|each_job|selected|matching|pages|spans|entries|hours\(\))\b|sum::<f64>|\+=").unwrap();
    let views: Vec<_> = sources().into_iter().filter(|(path, _)| path.starts_with("views")).collect();
    let found: Vec<String> = views
        .iter()
        .flat_map(|(path, code)| {
            code.lines().filter(|line| raw.is_match(line)).map(move |line| format!("{path:?}: {line}"))
        })
        .collect();
    assert!(!views.is_empty() && found.is_empty(), "{found:#?}");
}
