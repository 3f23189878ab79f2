//! The lists of nodes, partitions and limits go with all of a cluster's jobs, or not at all.

use super::*;

#[test]
fn the_lists_stay_behind_under_a_filter_and_beside_aggregates() {
    let mut workspace = load(&marked::with_inventories());
    let keeping =
        Policy { kept: vec![Category::Node, Category::Partition, Category::Qos, Category::Model], ..Policy::default() };
    let mut sent = |filter: &Filter, policy: &Policy| {
        let text = all_text(&share(&mut workspace, filter, policy).0);
        ["zqxspare", "zqxcard", "zqxhidden", "zqxfar", "zqxunused", "zqxtype"].map(|unused| text.contains(unused))
    };
    let period = Filter { period: Some(Period { from: START, to: START + 600 }), terms: Vec::new() };
    assert_eq!(sent(&Filter::default(), &keeping), [true; 6]);
    assert_eq!(sent(&period, &keeping), [true; 6]);
    assert_eq!(sent(&only(Dimension::Partition, "zqxpart"), &keeping), [false; 6]);
    assert_eq!(sent(&Filter::default(), &Policy { is_aggregates_only: true, ..keeping }), [false; 6]);
}

#[test]
fn the_scan_finds_a_real_name_in_each_list() {
    let (zip, written) = write(&mut load(&marked::with_inventories()), &Filter::default(), &Policy::default(), 1);
    let key: Value = serde_json::from_str(&written.key_file).unwrap();
    for name in ["zqxspare", "zqxidle", "zqxcard", "zqxhidden", "zqxfar", "zqxcapped", "zqxunused", "zqxtype"] {
        let alias = key["aliases"].as_object().unwrap().iter().find(|pair| pair.1 == name).expect(name).0;
        let mut out = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (member, text) in members(&zip) {
            out.start_file(member, zip::write::SimpleFileOptions::DEFAULT).unwrap();
            out.write_all(text.replace(alias, name).as_bytes()).unwrap();
        }
        let receipt = bundle::verify(&mut out.finish().unwrap(), &written.claim);
        assert!(receipt.failures().any(|text| text.contains(&format!("original “{name}”"))), "{name}");
    }
}
