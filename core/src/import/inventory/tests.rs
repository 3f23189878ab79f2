use crate::Workspace;
use crate::diagnostic::Code;
use crate::import::{FileReport, Format};
use crate::model::inventory::{Counted, Limited, NodeSize, Partition, QosLimit};

const PARTITIONS: &str = include_str!("../../../tests/fixtures/real-waits/seed2-base/partitions.txt");
const QOS: &str = include_str!("../../../tests/fixtures/real-waits/seed2-base/qos.txt");
const SINFO: &str = include_str!("../../../tests/fixtures/real-waits/seed2-base/sinfo.txt");
const SPREAD: &str = "PartitionName=a\n   QoS=small\n   Nodes=n[1-2],m1\n   TotalCPUs=9 TotalNodes=3\n   TRES=gres/gpu=12\n\n\
    PartitionName=b\n   QoS=N/A\n   Nodes=(null)\n   TotalCPUs=0 TotalNodes=0\n   TRES=(null)\n\n";

fn read(text: &str) -> FileReport {
    let mut workspace = Workspace::default();
    workspace.load("file", text.as_bytes());
    workspace.sources()[0].report.clone()
}

fn notes(report: &FileReport) -> Vec<(Code, Option<u64>)> {
    report.refusal.iter().chain(report.diagnostics.iter()).map(|note| (note.code, note.line)).collect()
}

fn size(node: &str, cpus: Option<u32>, memory_mib: Option<u64>) -> NodeSize {
    NodeSize { node: node.into(), cpus, memory_mib }
}

fn partition(name: &str, nodes: &str, gpus: Option<u32>, qos: Option<&str>) -> Partition {
    let nodes = nodes.split_whitespace().map(String::from).collect();
    Partition { name: name.into(), nodes, gpus, typed_gpus: Vec::new(), qos: qos.map(String::from) }
}

fn limit(qos: &str, of: Limited, counted: Counted, most: u64) -> QosLimit {
    QosLimit { qos: qos.into(), of, counted, most }
}

fn gpus(model: &str) -> Counted {
    Counted::Gpus(model.into())
}

#[test]
fn a_real_slurm_gives_back_its_configuration() {
    let [sinfo, partitions, qos] = [SINFO, PARTITIONS, QOS].map(read);
    assert_eq!([sinfo.format, partitions.format, qos.format], [Format::Sinfo, Format::Partitions, Format::Qos]);
    assert_eq!([&sinfo, &partitions, &qos].map(notes), [[], [], []]);
    assert_eq!(sinfo.inventory.sizes, ["a1", "a2", "v1", "v2", "v3"].map(|node| size(node, Some(16), Some(64_000))));
    let train = Partition { typed_gpus: vec![("a100".into(), 8)], ..partition("train", "a1 a2", Some(8), None) };
    let dev =
        Partition { typed_gpus: vec![("v100".into(), 12)], ..partition("dev", "v1 v2 v3", Some(12), Some("capped")) };
    assert_eq!(partitions.inventory.partitions, [train, dev]);
    assert_eq!(qos.inventory.qos_names, ["normal", "capped"]);
    assert_eq!(qos.inventory.limits, [limit("capped", Limited::User, gpus(""), 4)]);
}

#[test]
fn saving_again_changes_nothing() {
    let quoted = |line: &str| format!("\"{}\"\r\n", line.replace('|', "\";\""));
    for text in [SINFO, QOS, PARTITIONS] {
        let forms = [
            format!("Exported on Monday\n\n{text}\n\n"),
            text.replace(['|', ','], "\t"),
            text.replace(',', "\", \""),
            text.replace('\n', "|\n").replace("8|", "8").replace("12|", "12"),
            format!("sep=;\r\n{};;\r\n", text.lines().map(quoted).collect::<String>()),
        ];
        for form in forms {
            let [again, first] = [&form, text].map(read);
            assert_eq!((&again.inventory, again.rows_skipped), (&first.inventory, 0), "{form}");
            assert_eq!(format!("{:?}", again.document), format!("{:?}", first.document));
        }
    }
}

#[test]
fn a_size_that_is_not_each_nodes_own_is_unknown() {
    let grouped =
        read("NODELIST CPUS MEMORY GRES\na[1-2] 32+ 192000 gpu:4\nb1 8 1 gpu:1\nc[1-2] 8+ 9000+ gpu:1\nb1 8 1 gpu:1\n");
    let known = [size("a1", None, Some(192_000)), size("a2", None, Some(192_000)), size("b1", Some(8), None)];
    assert_eq!(grouped.inventory.sizes, known);
    assert_eq!(notes(&grouped), [(Code::UnevenNodes, Some(2)), (Code::UnevenNodes, Some(4))]);
    let states = read("NODELIST|CPUS(A/I/O/T)|GRES\na1|4/20/8/32|gpu:4\nb[1-2]|0/96/0/96|gpu:4\n");
    assert_eq!(states.inventory.sizes, [size("a1", Some(32), None)]);
    let summed = read("NODELIST;MEMORY;GRES\na1;64.000;gpu:4\nTotal;64000;\n");
    assert_eq!(summed.inventory.sizes, []);
    assert_eq!(notes(&summed), [(Code::InvalidValue, Some(2)), (Code::RowSkipped, Some(3))]);
}

#[test]
fn partitions_may_span_lines_and_have_no_nodes() {
    let expected = [partition("a", "n1 n2 m1", Some(12), Some("small")), partition("b", "", None, None)];
    assert_eq!(read(SPREAD).inventory.partitions, expected);
}

#[test]
fn a_partition_has_no_gpus_only_where_they_are_tracked() {
    let cpu = "PartitionName=cpu Nodes=c1 TotalCPUs=4 TRES=cpu=4,gres/gpumem=0\n";
    let gpu = "PartitionName=gpu Nodes=g1 TotalCPUs=4 TRES=gres/gpu=2\n";
    assert_eq!(read(cpu).inventory.partitions[0].gpus, None);
    assert_eq!(read(&[cpu, gpu].concat()).inventory.partitions[0].gpus, Some(0));
}

#[test]
fn a_damaged_partition_gives_no_wrong_number() {
    let cut = read(&SPREAD[..SPREAD.find("2\n\n").unwrap()]);
    assert_eq!(cut.inventory.partitions, [partition("a", "n1 n2 m1", None, Some("small"))]);
    assert_eq!(notes(&cut), [(Code::CutLastLine, Some(5))]);
    let short = read(&SPREAD.replace(",m1", ""));
    assert_eq!((short.inventory.partitions.len(), notes(&short)), (1, vec![(Code::RowSkipped, Some(1))]));
    // What follows the hole is b's, and must not pass for a's.
    let (from, to) = (SPREAD.find("   Nodes=n").unwrap(), SPREAD.find("=N/A").unwrap());
    let holed = read(&format!("{}\0\0{}", &SPREAD[..from], &SPREAD[to..]));
    assert!(holed.inventory.partitions.is_empty() && holed.refusal.is_some());
}

#[test]
fn every_limit_goes_to_its_owner() {
    use Counted::*;
    use Limited::*;
    let report = read(
        "Name|Flags|GrpTRES|GrpJobs|MaxTRES|MaxTRESPU|MaxJobsPU|MaxTRESPA|MaxJobsPA|MaxCPUsPU\n\
         a|DenyOnLimit,OverPartQOS|mem=1.50T,node=3|7|gres/gpu=1|cpu=64,gres/gpu:a100=0,gres/gpu=4|2|gres/gpu=16|5|64\n\
         free|||||||||\n",
    );
    let expected = [
        (User, gpus(""), 4),
        (User, gpus("a100"), 0),
        (User, Jobs, 2),
        (User, Cpus, 64),
        (Account, gpus(""), 16),
        (Account, Jobs, 5),
        (Qos, Jobs, 7),
        (Qos, Nodes, 3),
        (Qos, MemoryMib, 1536 * 1024),
    ];
    assert_eq!(report.inventory.limits, expected.map(|(of, counted, most)| limit("a", of, counted, most)));
    assert_eq!(notes(&report), []);
    assert_eq!(
        (report.inventory.qos_names, report.inventory.over_partition),
        (vec!["a".into(), "free".into()], vec!["a".into()])
    );
}

#[test]
fn a_limit_that_is_not_a_count_is_reported_and_not_used() {
    let report =
        read("Name|Flags|MaxTRESPU\na|Relative|gres/gpu=50\nb||billing=9,gres/gpu=x\nc|gres/gpu=1\nd||gres/gpu=5");
    assert_eq!(report.inventory.limits, []);
    let lines = [(Code::LimitNotUsed, 2), (Code::LimitNotUsed, 3), (Code::InvalidValue, 3), (Code::RowSkipped, 4)];
    let expected = [(Code::CutLastLine, Some(5)), (Code::LimitsNotListed, None)];
    assert_eq!(notes(&report), [&expected[..], &lines.map(|(code, line)| (code, Some(line)))].concat());
}

#[test]
fn lookalikes_are_not_taken_for_inventories() {
    let padded = read("      Name     MaxTRESPU \n---------- ------------- \n    normal cpu=512,gres+ \n");
    assert!(padded.refusal.is_some_and(|refusal| refusal.message.contains("sacctmgr show qos -P")));
    for text in [
        "Cluster|Account|User|GrpTRES|MaxJobs\nc|lab||gres/gpu=8|\n",
        "PartitionName=gpu Nodes=ALL Default=YES\n",
        "JobID|NodeList|gres|Elapsed\n1|n1|gpu:1|01:00:00\n",
        &format!("JobID|User|Elapsed\n1|ann|01:00:00\n{SINFO}"),
    ] {
        assert!(!read(text).format.is_inventory(), "{text}");
    }
}
