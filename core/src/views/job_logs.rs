//! How to get the jobs of a cluster that does not run Slurm.

use super::Builder;
use crate::contract::Block;

/// The last 31 days, of which each has a file that is named for it.
const COPY_LOGS: &str = r#". /etc/pbs.conf  # Torque: PBS_HOME=/var/spool/torque
mkdir pbs-logs
sudo find "$PBS_HOME/server_priv/accounting" -type f -name '20*' -mtime -31 -exec install -m 644 -t pbs-logs {} +"#;

/// Sections for "Get the data".
pub fn sections(page: &mut Builder) {
    page.section("pbs", "PBS Pro, OpenPBS and Torque");
    page.text("Copy the accounting logs on the PBS server, and drop the folder here. With Altair's DCGM hook they also say what each GPU did.");
    page.add(Block::Code(COPY_LOGS.to_owned()));
    page.section("table", "Any other scheduler");
    page.text("Drop a CSV with a row for each job: its ID, user, start, end and GPUs at least. The Data view asks what the columns hold, and shows the totals before they count.");
}
