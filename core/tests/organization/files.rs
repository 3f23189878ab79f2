//! The organization file as offices save it.

use crate::common::*;
use crate::{THREE_JOBS, hours_by, pairs};

const PLAIN: &str = "user,group,from,to\nada,Büro,,2026-03-13\nada,Law,2026-03-13,\nbo,Büro,,\n";

fn workbook() -> Vec<u8> {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let mut book = Workbook::new();
    let (sheet, day) = (book.add_worksheet(), ExcelDateTime::from_ymd(2026, 3, 13).unwrap());
    sheet.write(0, 0, "Staff, spring 2026").unwrap();
    sheet.write_row(2, 0, ["User", "Group", "From", "To"]).unwrap();
    sheet.write_row_matrix(3, 0, [["ada", "Büro"], ["ada", "Law"], ["bo", "Büro"]]).unwrap();
    for (row, column) in [(3, 3), (4, 2)] {
        sheet.write_with_format(row, column, &day, &Format::new().set_num_format("dd.mm.yyyy")).unwrap();
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn every_way_of_saving_it_gives_the_same_groups() {
    let dated = |day: &str| PLAIN.replace(',', ";").replace("2026-03-13", day);
    let texts = [
        PLAIN.to_owned(),
        PLAIN.replace(',', "\t").replace('\n', "\r\n"),
        PLAIN.trim_end().to_owned(),
        PLAIN.replace("user,group,from,to", " User ,GROUP,From,To").replace("ada", "Ada"),
        format!("\u{feff}Staff list,,,\n,,,\n{PLAIN},,,\n"),
        PLAIN.replacen("ada", "ADA", 1).replace("bo", "ｂｏ."),
        // Somebody else, as ada has rows for all of that time.
        format!("{PLAIN}ADA,Other,,\n"),
        format!("sep=;\n{}", dated("2026-03-13 00:00")),
    ];
    let dates = ["13.03.2026", "13/03/2026", "3/13/2026", "13-Mar-2026", "13 March 2026", "2026/03/13", "46094"];
    let mut files: Vec<Vec<u8>> = texts.into_iter().chain(dates.map(dated)).map(String::into_bytes).collect();
    files.push(PLAIN.chars().map(|letter| letter as u8).collect());
    files.push(format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    files.push(workbook());
    for file in files {
        let mut workspace = load(&[THREE_JOBS.as_bytes(), &file]);
        let (case, report) = (String::from_utf8_lossy(&file[..file.len().min(150)]), &workspace.sources()[1].report);
        assert!(report.refusal.is_none(), "{case}: {:?}", report.refusal);
        let expected = pairs(&[("(not listed)", 4.0), ("Büro", 154.0), ("Law", 336.0)]);
        assert_eq!(hours_by(&mut workspace, "group", ""), expected, "{case}");
    }
}

#[test]
fn a_row_that_would_put_hours_in_the_wrong_group_refuses_the_file() {
    for (text, line, words) in [
        ("user,group\nada,A\nbo,A\nada,B\n", 4, "Lines 2 and 4 disagree"),
        ("user,group,from,to\nada,A,,2026-03-14\nada,B,2026-03-13,\n", 3, "disagree"),
        ("user,group,from\nada,A,soon\n", 2, "not a date"),
        ("user,group,from\nada,A,03/04/2026\n", 2, "03/04/2026"),
        ("user,group,from,to\nada,A,2026-03-13,2026-03-13\n", 2, "not after"),
        ("user,group,budget_gpu_hours\nada,A,lots\n", 2, "not a number"),
        ("user,group\nada,Optics, applied\n", 2, "3 cells"),
    ] {
        let workspace = load(&[text]);
        let refusal = workspace.sources()[0].report.refusal.as_ref().expect(text);
        assert!(refusal.line == Some(line) && refusal.to_string().contains(words), "{text}: {refusal}");
        assert!(!refusal.remedy.is_empty());
    }
}

#[test]
fn two_spellings_of_a_group_count_apart_and_are_pointed_out() {
    for other in ["vision lab", "Vision Lab.", "Ｖision Lab"] {
        let mut workspace = load(&[THREE_JOBS, &format!("user,group\nada,Vision Lab\nbo,{other}\ncy,Law\n")]);
        assert_eq!(hours_by(&mut workspace, "group", "").len(), 3);
        assert!(noted(&report(&mut workspace), "similar_groups")["message"].as_str().unwrap().contains(other));
    }
    assert!(diagnostic(&analyze(&[THREE_JOBS, PLAIN]), "similar_groups").is_none());
}
