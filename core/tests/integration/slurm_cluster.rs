//! A Slurm cluster of one node with eight dummy GPUs, and its accounting.

use crate::sandbox::{Sandbox, free_port};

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
SlurmdSpoolDir={dir}/spool
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=localhost
AccountingStoragePass={dir}/munge.socket
AccountingStorageTRES=gres/gpu
DefMemPerCPU=500
NodeName=localhost CPUs=16 RealMemory=64000 Gres=gpu:8
PartitionName=gpu Nodes=localhost Default=YES
";

/// Its users are `daemon` and `nobody`, who exist on every Debian system, and may write in `work`.
pub fn start() -> Sandbox {
    let (mut cluster, port) = (Sandbox::new(), free_port());
    cluster.write("slurm.conf", SLURM_CONF);
    cluster.write("slurmdbd.conf", &format!("{SLURMDBD_CONF}StoragePort={port}\n"));
    cluster.write("gres.conf", "Name=gpu File={dir}/gpu[0-7]\n");
    cluster.run(
        "set -e; mkdir state spool; mkdir -m 777 work; for gpu in $(seq 0 7); do ln -s /dev/null gpu$gpu; done
         head -c 128 /dev/urandom > munge.key; chmod 600 munge.key slurmdbd.conf
         mariadb-install-db --no-defaults --datadir=$PWD/db --user=root --skip-test-db",
    );
    cluster.serve(
        "munged -F -f --key-file $PWD/munge.key --socket $PWD/munge.socket --pid-file $PWD/munge.pid \
         --seed-file $PWD/munge.seed",
        "munge -n -S munge.socket",
    );
    cluster.serve(
        &format!(
            "mariadbd --no-defaults --datadir=$PWD/db --user=root --socket=$PWD/db.socket --skip-grant-tables \
             --bind-address=127.0.0.1 --port={port}"
        ),
        "mariadb --no-defaults -S db.socket -e 'select 1'",
    );
    cluster.serve("slurmdbd -D", "sacctmgr list cluster");
    cluster.run("sacctmgr -i add cluster trial && sacctmgr -i add account lab && sacctmgr -i add user daemon,nobody account=lab");
    cluster.serve("slurmctld -D", "scontrol ping | grep -q UP");
    cluster.serve("slurmd -D", "sinfo -h -o %T | grep -qx idle");
    cluster
}
