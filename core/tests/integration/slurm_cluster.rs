//! Slurm clusters with dummy GPUs, and their accounting.

use std::sync::atomic::{AtomicU16, Ordering};

use crate::sandbox::Sandbox;

const SLURMDBD_CONF: &str = "\
AuthInfo=socket={dir}/munge.socket
DbdHost=localhost
SlurmUser=root
PidFile={dir}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
";

const SLURM_CONF: &str = "\
ClusterName=trial
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={dir}/munge.socket,cred_expire=5
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/spool/%n
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd-%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
GresTypes=gpu
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=localhost
AccountingStoragePass={dir}/munge.socket
DefMemPerCPU=500
";

const ONE_NODE: &str = "\
SchedulerParameters=batch_sched_delay=0,sched_interval=1
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
AccountingStorageTRES=gres/gpu
PartitionName=gpu Nodes=localhost Default=YES
";

/// Every Debian system has them. They belong to the account `lab`, and may write in `work`.
pub const USERS: [&str; 5] = ["daemon", "nobody", "bin", "sys", "games"];

/// A node of 16 cores and 64,000 MiB.
pub struct Node {
    pub name: String,
    /// Empty for none.
    pub gpu_type: &'static str,
    pub gpus: u32,
}

/// Clusters run side by side, each on ports of its own, below those that the kernel gives to clients.
fn next_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(7000);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// One node with eight GPUs.
pub fn start() -> Sandbox {
    start_with(&[Node { name: "localhost".into(), gpu_type: "", gpus: 8 }], ONE_NODE, &[])
}

/// `settings` end slurm.conf, and sacctmgr runs each of `accounting` before slurmctld starts.
pub fn start_with(nodes: &[Node], settings: &str, accounting: &[&str]) -> Sandbox {
    let mut cluster = Sandbox::new();
    let [port, dbd_port, controller_port] = [(); 3].map(|()| next_port());
    let mut conf = format!("{SLURM_CONF}SlurmctldPort={controller_port}\nAccountingStoragePort={dbd_port}\n");
    let mut gres = String::new();
    for Node { name, gpu_type, gpus } in nodes {
        let typed = |before: &str| if gpu_type.is_empty() { String::new() } else { format!("{before}{gpu_type}") };
        conf += &format!(
            "NodeName={name} NodeHostname=localhost Port={} CPUs=16 RealMemory=64000 Gres=gpu{}:{gpus}\n",
            next_port(),
            typed(":")
        );
        gres += &format!("NodeName={name} Name=gpu{} File={{dir}}/gpu[0-{}]\n", typed(" Type="), gpus - 1);
    }
    cluster.write("slurm.conf", &(conf + settings));
    cluster.write("slurmdbd.conf", &format!("{SLURMDBD_CONF}StoragePort={port}\nDbdPort={dbd_port}\n"));
    cluster.write("gres.conf", &gres);
    cluster.run(
        "set -e; mkdir state spool tmp; mkdir -m 777 work; for gpu in $(seq 0 7); do ln -s /dev/null gpu$gpu; done
         head -c 128 /dev/urandom > munge.key; chmod 600 munge.key slurmdbd.conf
         mariadb-install-db --no-defaults --datadir=$PWD/db --tmpdir=$PWD/tmp --user=root --skip-test-db",
    );
    cluster.serve(
        "munged -F -f --key-file $PWD/munge.key --socket $PWD/munge.socket --pid-file $PWD/munge.pid \
         --seed-file $PWD/munge.seed",
        "munge -n -S munge.socket",
    );
    cluster.serve(
        &format!(
            "mariadbd --no-defaults --datadir=$PWD/db --tmpdir=$PWD/tmp --user=root --socket=$PWD/db.socket \
             --skip-grant-tables --bind-address=127.0.0.1 --port={port}"
        ),
        "mariadb --no-defaults -S db.socket -e 'select 1'",
    );
    cluster.serve("slurmdbd -D", "sacctmgr list cluster");
    let users = format!("add user {} account=lab", USERS.join(","));
    for command in ["add cluster trial", "add account lab", &users].iter().chain(accounting) {
        cluster.run(&format!("sacctmgr -i {command}"));
    }
    cluster.serve("slurmctld -D", "scontrol ping | grep -q UP");
    for Node { name, .. } in nodes {
        cluster.serve(&format!("slurmd -D -N {name}"), &format!("sinfo -h -N -n {name} -o %T | grep -qx idle"));
    }
    cluster
}
