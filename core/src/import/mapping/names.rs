//! What other tools and published traces call the columns of a table of jobs.

use super::spec::{Spec, Target};
use crate::import::cell::normalize;
use crate::import::sacct;

/// Beyond those that the reader of sacct knows.
const NAMES: [(&str, Target); 20] = [
    ("clusterid", Target::Id),
    ("iduser userid", Target::User),
    ("tenant vc", Target::Account),
    ("queuename qname", Target::Partition),
    ("finalstatus finalstate newstatus podphase stat", Target::State),
    ("creationtime submissiontime qdate", Target::Submit),
    ("timeeligible eligibletime", Target::Eligible),
    ("scheduledtime jobcurrentstartdate", Target::Start),
    ("deletiontime finishtime completiontime completiondate", Target::End),
    ("wait waittime queuewait pendtime", Target::Wait),
    ("run ruwallclock wallclockused", Target::Elapsed),
    ("walltimelimit", Target::Limit),
    ("cpunum numcpu numcores slots nallocslot requestcpus", Target::Cpus),
    ("gpunum numgpu numchips requestgpus gpusalloc", Target::Gpus),
    ("gpushare gpufraction", Target::GpuShare),
    ("gpumodel gpuspec chiptype", Target::GpuType),
    ("nodenum nodes nodesalloc", Target::Nodes),
    ("memory mem memoryreq memreq", Target::Memory),
    ("tresalloc", Target::AllocTres),
    ("tresreq", Target::ReqTres),
];

/// Last words of a name that give its unit. GB and MB are binary, as schedulers mean them.
const UNITS: [(&str, &str); 11] = [
    ("s sec secs seconds", "s"),
    ("min mins minutes", "min"),
    ("h hr hrs hours", "h"),
    ("days", "d"),
    ("ms", "ms"),
    ("us", "us"),
    ("ns", "ns"),
    ("bytes", "B"),
    ("kb kib", "KiB"),
    ("mb mib", "MiB"),
    ("gb gib", "GiB"),
];

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

fn plain(name: &str) -> Option<Target> {
    let listed = || NAMES.iter().find(|own| is_among(own.0, &normalize(name))).map(|own| own.1);
    let of_sacct = || Some(Spec::of(sacct::suggestion(name, false)?).target()?.0);
    Target::named(name).or_else(listed).or_else(of_sacct)
}

/// What a column of this name may hold, and its unit if the name gives that.
pub fn meaning(name: &str) -> Option<(Target, &'static str)> {
    let lower = name.to_lowercase();
    let trimmed = lower.trim_end_matches(|c: char| !c.is_alphanumeric());
    let with_unit = || {
        let (stem, last) = trimmed.rsplit_once(|c: char| !c.is_alphanumeric())?;
        let (target, unit) = (plain(stem)?, UNITS.iter().find(|own| is_among(own.0, last))?.1);
        target.kind().units().iter().any(|own| own.0 == unit).then_some((target, unit))
    };
    match &*normalize(name) {
        "gpumilli" => Some((Target::GpuShare, "milli")),
        "cpumilli" => Some((Target::Cpus, "milli")),
        "elapsedseconds" => Some((Target::Elapsed, "s")),
        _ => with_unit().or_else(|| Some((plain(name)?, ""))),
    }
}

/// The column of sacct that this one stands in for, if it is one that GPU-hours rest on.
pub fn amount_in(name: &str) -> Option<sacct::Field> {
    let target = meaning(name)?.0;
    matches!(target, Target::Elapsed | Target::Gpus | Target::GpuShare | Target::AllocTres).then(|| target.field())
}
