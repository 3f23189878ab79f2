//! LibreOffice opens the exports of data with hostile names, and finds no formula.

use crate::sandbox::Sandbox;

const NAMES: [&str; 14] = [
    "=1+1",
    "a;=1+1",
    "a\t=1+1",
    "\t=1+1",
    "\n=1+1",
    "a\n=1+1",
    "\r=1+1",
    " =1+1",
    "＝1+1",
    "+1+1",
    "-1+1",
    "@SUM(1)",
    "a\";=1+1;\"",
    "a,=1+1",
];

/// The character codes of the separators: comma, semicolon, tab, and all three at once.
const SEPARATORS: [&str; 4] = ["44", "59", "9", "44/59/9"];

/// Each name as a job's name, user, account and partition, and as a pod and its namespace.
fn write_inputs(sandbox: &Sandbox) {
    let mut jobs = csv::Writer::from_path(sandbox.path("jobs.csv")).unwrap();
    let mut samples = csv::Writer::from_path(sandbox.path("samples.csv")).unwrap();
    jobs.write_record("JobID,JobName,User,Account,Partition,Start,End,State,AllocTRES,SubmitLine".split(',')).unwrap();
    samples
        .write_record("timestamp,gpu_uuid,node,gpu_model,namespace,pod,sm_active,gr_engine_active".split(','))
        .unwrap();
    for (name, id) in NAMES.into_iter().zip(1..) {
        let (id, start, end) = (&format!("{id}")[..], "1772409600", "1772416800");
        jobs.write_record([id, name, name, name, name, start, end, "FAILED", "cpu=1,gres/gpu=1", name]).unwrap();
        for time in [start, "1772413200"] {
            samples.write_record([time, &format!("GPU-{id}"), name, name, name, name, "0", "0"]).unwrap();
        }
    }
}

/// Each file of the folder as LibreOffice reads it, in its flat XML. Without separators, they are workbooks.
fn opened(sandbox: &Sandbox, folder: &str, separators: Option<&str>) -> Vec<(String, String)> {
    // Double quotes, UTF-8, from line 1; the last option evaluates formulas.
    let filter =
        separators.map(|codes| format!("--infilter='CSV:{codes},34,76,1,,0,false,true,false,false,false,0,true'"));
    let filter = filter.unwrap_or_default();
    sandbox.run(&format!("rm -rf opened; soffice --headless {filter} --convert-to fods --outdir opened {folder}/*"));
    let names = sandbox.list("opened");
    assert_eq!(names.len(), sandbox.list(folder).len());
    names
        .into_iter()
        .map(|name| (sandbox.read(&format!("opened/{name}")), name))
        .map(|(xml, name)| (name, xml))
        .collect()
}

fn formulas(xml: &str) -> Vec<&str> {
    xml.split("table:formula=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

#[test]
#[ignore = "make integration"]
fn a_formula_would_be_found() {
    let sandbox = Sandbox::new();
    sandbox.run("mkdir csv xlsx");
    sandbox.write("csv/control.csv", "a,=1+1,b\na;=2+2;b\na\t=3+3\tb\n");
    let expected = [&["of:=1+1"][..], &["of:=2+2"], &["of:=3+3"], &["of:=1+1", "of:=2+2", "of:=3+3"]];
    for (separators, expected) in SEPARATORS.into_iter().zip(expected) {
        assert_eq!(formulas(&opened(&sandbox, "csv", Some(separators))[0].1), expected);
    }
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_formula(0, 0, "=1+1").unwrap();
    workbook.save(sandbox.path("xlsx/control.xlsx")).unwrap();
    assert_eq!(formulas(&opened(&sandbox, "xlsx", None)[0].1), ["of:=1+1"]);
}

#[test]
#[ignore = "make integration"]
fn no_export_holds_a_formula() {
    let sandbox = Sandbox::new();
    write_inputs(&sandbox);
    sandbox.run("mkdir csv xlsx");
    for format in ["csv", "xlsx"] {
        for (name, command) in [
            ("report", "analyze"),
            ("jobs", "query --by job"),
            ("users", "query --by user,account --measure allocated_gpu_hours"),
            ("pods", "query --by namespace,node --measure waste_gpu_hours"),
        ] {
            let files = "jobs.csv samples.csv --labels-as-allocation";
            sandbox.run(&format!("\"$IDLETALLY\" {command} {files} --format {format} --out {format}/{name}.{format}"));
        }
    }
    let forms = SEPARATORS.into_iter().map(|separators| ("csv", Some(separators))).chain([("xlsx", None)]);
    for (folder, separators) in forms {
        for (name, xml) in opened(&sandbox, folder, separators) {
            assert!(xml.contains("=1+1") && xml.contains("＝1+1") && xml.contains("@SUM(1)"), "{name} lacks the names");
            assert_eq!(formulas(&xml), [""; 0], "{folder}/{name}, split on {separators:?}");
        }
    }
}
