//! Marked logs and tables of schedulers other than Slurm, with two jobs of two hours each.

use super::Files;
use super::marked::{START, each_of_two, file};

/// The columns of the marked table.
pub const MAPPING: &str = "zqxid=JobID,zqxwho=User,zqxlab=Account,zqxtask=JobName,zqxqueue=Partition,zqxhosts=NodeList,\
    zqxcard=GPUType,zqxnote=-,zqxsent=Submit,zqxwait=Wait:s,zqxran=Elapsed:min,zqxgpus=AllocGPUs";

fn pbs() -> Files {
    let lines = each_of_two(|n| {
        let facts = format!(
            "7654321[{n}].zqxserver.zqxdomain;user=zqxuser{n} group=zqxgroup account=\"zqx account\" project=zqxproject \
             jobname=zqxname queue=zqxqueue ctime={START} qtime={START} etime={START} start={START} \
             exec_host=zqxnode{n}/0*8 exec_vnode=(zqxnode{n}[0]:ncpus=8:ngpus=2) Resource_List.ncpus=8 \
             Resource_List.ngpus=2 Resource_List.gpu_type=a100_zqxlab Resource_List.zqxkey=zqxvalue"
        );
        format!(
            "03/02/2026 00:00:00;S;{facts}\n03/02/2026 02:00:00;E;{facts} end={} Exit_status=0 \
             resources_used.GPU_smUtilization_average_per_node_gpu=zqxnode{n}:(gpu0:{}%+gpu1:80%)\n",
            START + 7200,
            n * 50
        )
    });
    vec![file("20260302", lines)]
}

fn torque() -> Files {
    let lines = each_of_two(|n| {
        format!(
            "03/02/2026 02:00:00;E;765432{}.zqxserver;user=zqxuser{n} group=zqxgroup jobname=zqxname queue=zqxqueue \
             ctime={START} start={START} owner=zqxuser{n}@zqxlogin exec_host=zqxnode{n}/0-7 \
             Resource_List.nodes=1:ppn=8:gpus=2:zqxfeature end={} Exit_status=0\n",
            n + 1,
            START + 7200
        )
    });
    vec![file("20260302", lines)]
}

fn table() -> Files {
    let header = "zqxid,zqxwho,zqxlab,zqxtask,zqxqueue,zqxhosts,zqxcard,zqxnote,zqxsent,zqxwait,zqxran,zqxgpus\n";
    let rows = each_of_two(|n| {
        let gpus = ["0.25", "2"][n as usize];
        format!("zqxjob.{n},zqxuser{n},zqxlab,zqxname,zqxqueue,zqxnode{n},A100 zqx,zqxnote,{START},60,120,{gpus}\n")
    });
    vec![file("jobs.csv", header.to_owned() + &rows)]
}

fn swf() -> Files {
    let rows = each_of_two(|n| {
        format!(
            "765432{} 0 60 7200 8 -1 -1 8 9000 -1 1 zqxuser{n} zqxgroup zqxprogram zqxqueue zqxpart -1 -1 zqxmore\n",
            n + 1
        )
    });
    vec![file("trace.swf", format!("; Installation: zqxsite\n; UnixStartTime: {START}\n{rows}"))]
}

/// Each with the figures that follow from how it is made.
pub fn marked() -> [(Files, Vec<(&'static str, f64)>); 4] {
    let (cpu_hours, gpu_hours) = (("/jobs/cpu_hours", 2.0 * 8.0 * 2.0), ("/jobs/gpu_hours", 2.0 * 2.0 * 2.0));
    [
        (pbs(), vec![cpu_hours, gpu_hours, ("/waste/gpu_hours", 2.0)]),
        (torque(), vec![cpu_hours, gpu_hours]),
        (table(), vec![("/jobs/gpu_hours", (0.25 + 2.0) * 2.0)]),
        (swf(), vec![cpu_hours]),
    ]
}
