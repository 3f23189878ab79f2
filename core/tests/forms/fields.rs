//! Settings, "Get the data" and the options of a bundle.

use idletally::export::bundle::{self, Policy};
use idletally::report::{Input, Page, View};
use idletally::settings::{Change, write_yaml};
use idletally::{Filter, Workspace};

use crate::common::screen::options;
use crate::common::{load, set};
use crate::show;

const JOBS: &str = "JobID|User|Partition|Start|End|Elapsed|AllocTRES\n\
    1|ann|gpu|2025-10-03T10:00:00|2025-10-09T10:00:00|6-00:00:00|gres/gpu=1\n";

#[test]
fn a_decimal_comma_is_understood_unless_it_could_be_one_of_thousands() {
    let mut workspace = load(&[JOBS]);
    set(&mut workspace, "pricing.gpu_hour.default", "1,50");
    set(&mut workspace, "alerts.zero-util-gpu-hours.min_run_time", "0,5");
    set(&mut workspace, "step_seconds", "5 min");
    let error = workspace.change(Change::new("pricing.gpu_hour.default", "1,500")).unwrap_err();
    assert_eq!(error, "GPU-hour: default: “1,500” could be 1500 or 1.500; write one of those");
    // Removing a file works the settings out anew from the changes.
    workspace.load("other", JOBS.as_bytes());
    workspace.remove(workspace.sources()[1].id);
    let settings = load(&[write_yaml(workspace.settings())]).settings().clone();
    assert_eq!((settings.pricing.of_gpu("T4"), settings.step_seconds), (Some(1.5), Some(300.0)));
    let rule = settings.alerts.iter().find(|rule| rule.name == "zero-util-gpu-hours").unwrap();
    assert_eq!(rule.text("min_run_time"), "0.5");
}

#[test]
fn every_refusal_of_a_form_names_the_label_of_its_field() {
    let mut workspace = load(&[JOBS]);
    let forms = Vec::from_iter(workspace.settings().alerts.iter().map(|rule| Page::AlertForm(rule.name.clone())));
    let mut refused = 0;
    for page in forms.into_iter().chain([Page::Settings, Page::AlertForm(String::new())]) {
        for control in show(&mut workspace, page, &[]).controls().filter(|control| control.is_setting) {
            let outcome = workspace.change(Change::new(&control.key, "neither this nor that"));
            assert!(outcome.is_err() || control.input != Input::Number, "{}", control.key);
            if let Err(error) = outcome {
                let (name, _) = error.split_once(" must be ").expect(&error);
                assert!(control.label.starts_with(name) && error.contains("“neither this nor that”"), "{error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 60, "{refused}");
}

fn script(typed: &[(&str, &str)]) -> String {
    show(&mut load(&[JOBS]), Page::Commands, typed).code()[2].to_owned()
}

#[test]
fn a_step_and_an_address_are_understood() {
    for (typed, seconds) in [("1m", 60), ("5 min", 300), ("90", 90), ("1H30m", 5400), ("15s", 15)] {
        assert!(script(&[("commands.step", typed)]).contains(&format!(" step={seconds}\n")), "{typed}");
    }
    for (typed, url) in [
        ("http://prom.example.org:9090/graph", "http://prom.example.org:9090"),
        ("https://example.org/prom/query?g0.expr=up&x=a/b#c", "https://example.org/prom"),
        (" prom:9090/classic/graph/ ", "http://prom:9090"),
        ("https://ann:secret@example.org/api/v1/query_range", "https://example.org"),
        ("https://example.org/api/datasources/proxy/uid/a1", "https://example.org/api/datasources/proxy/uid/a1"),
        ("http://[::1]:9090", "'http://[::1]:9090'"),
    ] {
        assert!(script(&[("commands.url", typed)]).contains(&format!("\nurl={url}\n")), "{typed}");
    }
}

#[test]
fn nonsense_is_refused_at_its_field_and_gives_no_script() {
    for (label, key, texts) in [
        ("Step in seconds", "commands.step", &["abc", "0", "-5", "0.5", "1,500", "1 month"][..]),
        ("Address", "commands.url", &["my server", "ftp://a", "http://", "a:port", "https://g.example.org/d/x/gpus"]),
        ("From", "commands.from", &["0026-11-26", "10012026", "2025-02-30"]),
        ("Up to, not including", "commands.to", &["2025-10-03", "soon"]),
    ] {
        for text in texts {
            let shown = show(&mut load(&[JOBS]), Page::Commands, &[(key, text)]);
            assert!(shown.error(label).is_some_and(|error| error.starts_with(label)), "{text}");
            assert!(shown.code().iter().all(|code| !code.contains("curl")), "{text}");
            assert_eq!(shown.control(label).value, *text);
        }
    }
}

#[test]
fn the_commands_are_for_the_loaded_period() {
    let today = [("today", "2026-12-27")];
    let shown = show(&mut load(&[JOBS]), Page::Commands, &today);
    assert!(shown.code()[0].contains("-S 2025-10-03 -E 2025-10-10"));
    assert!(shown.code()[2].contains("start=1759449600 end=1760054400 "));
    assert!(show(&mut Workspace::default(), Page::Commands, &today).code()[0].contains("-S 2026-11-27 -E 2026-12-27"));
}

#[test]
fn a_smallest_group_that_is_no_count_writes_no_bundle() {
    let mut workspace = load(&[JOBS]);
    for (text, is_fit) in [("ten", false), ("1", false), ("2.5", false), (" 10", true)] {
        let typed = [("share.aggregates", "true"), ("share.smallest_group", text)];
        let shown = show(&mut workspace, Page::View(View::Share), &typed);
        assert_eq!(shown.error("Merge groups smaller than").is_none(), is_fit, "{text}");
        let (scope, policy) = (workspace.scope(&Filter::default()), Policy::from_options(&options(&typed)));
        assert_eq!(bundle::write(&scope, &policy, [1; 32], &mut Vec::new()).is_ok(), is_fit, "{text}");
    }
}
