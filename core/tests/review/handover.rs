//! The files that leave the tool.

use calamine::{Data, Range, Reader, Xlsx};
use idletally::report::{Download, JobQuery, Page, View};
use idletally::{Filter, Workspace};

use crate::common::*;
use crate::{MONDAY, assert_says, cluster, export, job};

const FORMULAS: [&str; 4] = ["=1+1", "+1+1", "-1+1", "@SUM(A1)"];

fn download(workspace: &mut Workspace, what: Download) -> Vec<u8> {
    idletally::export::download(&workspace.scope(&Filter::default()), &what, &Default::default(), MONDAY).unwrap().bytes
}

fn users_named_as_formulas() -> Workspace {
    cluster(&FORMULAS.map(|user| job(user, 1, 10, &[90, 0]).waiting_from(0)))
}

#[test]
fn csv_cells_are_never_formulas() {
    let mut workspace = users_named_as_formulas();
    let one = Download::Table { page: Page::View(View::Overview), name: "savings".to_owned() };
    let users = JobQuery { columns: vec!["user".to_owned()], ..JobQuery::default() };
    let all = idletally::export::csv::all(&workspace.scope(&Filter::default()), &Default::default());
    for bytes in [all, download(&mut workspace, one), download(&mut workspace, Download::Jobs(users))] {
        let records = csv::ReaderBuilder::new().flexible(true).from_reader(&bytes[..]).into_records();
        let cells: Vec<String> =
            records.flat_map(|record| record.unwrap().iter().map(str::to_owned).collect::<Vec<_>>()).collect();
        for formula in FORMULAS {
            assert!(cells.contains(&format!("'{formula}")), "{formula} is missing");
            assert!(!cells.iter().any(|cell| cell.starts_with(formula)), "{formula} would run");
        }
    }
}

#[test]
fn the_html_report_stands_alone_and_escapes_names() {
    let planted = crate::Job { partition: "<em>p&q", ..job("<script>u</script>", 1, 10, &[90, 0]).waiting_from(0) };
    let html = String::from_utf8(download(&mut cluster(&[planted]), Download::Html)).unwrap();
    for absent in ["<script", "<em>p", "<link", "src=", "href=\"http", "@import"] {
        assert!(!html.contains(absent), "{absent} is in the report");
    }
    for present in ["&lt;script&gt;u", "&lt;em&gt;p&amp;q", "<svg", "Buy or reclaim", "Did it help?"] {
        assert_says(&html, present);
    }
}

fn sheet(book: &mut Xlsx<std::io::Cursor<Vec<u8>>>, table: &str) -> Range<Data> {
    book.worksheets().into_iter().find(|sheet| sheet.0.ends_with(table)).expect(table).1
}

#[test]
fn the_workbook_holds_numbers_and_no_formulas() {
    let open = |workspace: &mut _| Xlsx::new(std::io::Cursor::new(download(workspace, Download::Workbook))).unwrap();
    let mut book = open(&mut load(&[export("full_P_D.txt")]));
    let months = sheet(&mut book, "usage_by_month");
    let gpu_hours = months.rows().filter_map(|row| if let Data::Float(hours) = row[1] { Some(hours) } else { None });
    // sreport's seconds, of which 82 are on a seventh of a card.
    assert_close(&gpu_hours.sum::<f64>().into(), (1_949_029.0 - 82.0 * 6.0 / 7.0) / 3600.0);

    let mut book = open(&mut users_named_as_formulas());
    for name in book.sheet_names() {
        assert!(book.worksheet_formula(&name).unwrap().cells().all(|cell| cell.2.is_empty()), "{name}");
    }
    assert!(sheet(&mut book, "savings").cells().any(|cell| *cell.2 == Data::String(FORMULAS[0].into())));
}
