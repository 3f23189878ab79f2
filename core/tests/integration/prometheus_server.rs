//! A Prometheus with planted days, and an nginx before it that asks for a token or misbehaves.

use std::fmt::Write;

use idletally::time::{DAY, HOUR, Period};

use crate::common::exporters::{self, FORMS, Form};
use crate::sandbox::{Sandbox, free_port};

pub const USER: &str = "ann";
/// With all that a shell or curl's configuration could trip over.
pub const PASSWORD: &str = r#"p a"s\s'$w:d"#;
/// bcrypt, of the password.
const PASSWORD_HASH: &str = "$2b$04$abcdefghijklmnopqrstuuWW11rW31/J3iQxZwSuoNzTcg50SJ.Py";
pub const TOKEN: &str = "c2VjcmV0.dG9rZW4=";

/// Each site has two hours on a day of its own. One of its two GPUs works, and the other only holds memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    OldNames,
    NewNames,
    /// An exporter that serves each metric under both names.
    BothNames,
    /// No Kubernetes, and dcgm-exporter's default counters, which lack SM_ACTIVE.
    Slurm,
    /// Requests for parts of cards.
    Shared,
}

impl Site {
    pub fn period(self) -> Period {
        let from = 1_772_409_600 + self as i64 * DAY;
        Period { from, to: from + 2 * HOUR }
    }
}

/// The planted day of each exporter comes after those of the sites.
pub fn day_of(form: Form) -> Period {
    let from = exporters::START + (10 + 2 * form as i64) * DAY;
    Period { from, to: from + DAY }
}

const MIB: f64 = 1_048_576.0;
/// The old name, the new one, the values of the two GPUs in the old unit, and the new unit in the old.
const METRICS: [(&str, &str, [f64; 2], f64); 8] = [
    ("PROF_SM_ACTIVE", "PROF_SM_UTIL_RATIO", [0.75, 0.0], 1.0),
    ("PROF_GR_ENGINE_ACTIVE", "PROF_GR_ENGINE_UTIL_RATIO", [0.9, 0.0], 1.0),
    ("PROF_PIPE_TENSOR_ACTIVE", "PROF_TENSOR_UTIL_RATIO", [0.5, 0.0], 1.0),
    ("DEV_GPU_UTIL", "DEV_GPU_UTIL_RATIO", [90.0, 0.0], 0.01),
    ("DEV_FB_USED", "DEV_FB_USED_BYTES", [60_000.0, 40_000.0], MIB),
    ("DEV_FB_FREE", "DEV_FB_FREE_BYTES", [20_000.0, 40_000.0], MIB),
    ("DEV_FB_TOTAL", "DEV_FB_CAPACITY_BYTES", [80_000.0, 80_000.0], MIB),
    ("DEV_POWER_USAGE", "DEV_BOARD_POWER_WATTS", [300.0, 60.0], 1.0),
];

/// Each series of a site with its value.
fn series(site: Site) -> Vec<(String, f64)> {
    let mut all = Vec::new();
    for (gpu, team) in ["busy", "parked"].into_iter().enumerate() {
        let owner = match site {
            Site::Slurm => format!("hpc_job=\"{}\"", gpu + 1),
            _ => format!("namespace=\"{team}\",pod=\"{team}-0\",container=\"main\""),
        };
        let labels =
            format!("UUID=\"GPU-{gpu}\",gpu=\"{gpu}\",Hostname=\"node1\",modelName=\"NVIDIA A100-SXM4-80GB\",{owner}");
        for (old, new, values, unit) in METRICS {
            let is_default = !["PROF_SM_ACTIVE", "DEV_FB_TOTAL"].contains(&old);
            if site != Site::NewNames && (site != Site::Slurm || is_default) {
                all.push((format!("DCGM_FI_{old}{{{labels}}}"), values[gpu]));
            }
            if matches!(site, Site::NewNames | Site::BothNames) {
                all.push((format!("DCGM_FI_{new}{{{labels}}}"), values[gpu] * unit));
            }
        }
        let resources: &[&str] = match site {
            Site::Slurm => &[],
            Site::Shared => {
                &["cpu", "nvidia_com_gpumem", "nvidia_com_gpucores", "nvidia_com_gpu_shared", "nvidia_com_mig_1g_10gb"]
            }
            _ => &["cpu", "nvidia_com_gpu"],
        };
        let request =
            |name| format!("kube_pod_container_resource_requests{{node=\"node1\",resource=\"{name}\",{owner}}}");
        all.extend(resources.iter().map(|name| (request(name), 1.0)));
    }
    all
}

pub struct Servers {
    pub sandbox: Sandbox,
    /// It asks for the user's password.
    pub prometheus: String,
    /// `/open` and `/token` lead to Prometheus; the other paths do not.
    pub proxy: String,
}

pub fn start() -> Servers {
    let (mut sandbox, port, proxy_port) = (Sandbox::new(), free_port(), free_port());
    let mut samples = String::new();
    for site in [Site::OldNames, Site::NewNames, Site::BothNames, Site::Slurm, Site::Shared] {
        for (series, value) in series(site) {
            let times = (site.period().from..site.period().to).step_by(60);
            times.for_each(|time| writeln!(samples, "{series} {value} {time}").unwrap());
        }
    }
    for form in FORMS {
        for series in exporters::series(form, "") {
            let (name, shift) = (exporters::selector(&series), day_of(form).from - exporters::START);
            series.1.iter().for_each(|(time, value)| writeln!(samples, "{name} {value} {}", time + shift).unwrap());
        }
    }
    sandbox.write("samples.txt", &(samples + "# EOF\n"));
    sandbox.write("prometheus.yml", "");
    sandbox.write("web.yml", &format!("basic_auth_users:\n  {USER}: {PASSWORD_HASH}\n"));
    sandbox.run("promtool tsdb create-blocks-from openmetrics samples.txt tsdb");
    let login = sandbox.shell("printf %s \"$LOGIN\" | base64").env("LOGIN", format!("{USER}:{PASSWORD}")).output();
    let login = format!("Basic {}", String::from_utf8(login.unwrap().stdout).unwrap().trim());
    let (prometheus, proxy) = (format!("http://127.0.0.1:{port}"), format!("http://127.0.0.1:{proxy_port}"));
    sandbox.serve(
        &format!(
            "prometheus --config.file=prometheus.yml --web.config.file=web.yml --storage.tsdb.path=tsdb \
             --storage.tsdb.retention.time=100y --web.listen-address=127.0.0.1:{port}"
        ),
        &format!("curl -f -H 'Authorization: {login}' {prometheus}/-/ready"),
    );
    let pass = format!("proxy_pass {prometheus}/; proxy_set_header Authorization '{login}';");
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {{dir}};"));
    sandbox.write(
        "nginx.conf",
        &format!(
            "daemon off; master_process off; user root; pid {{dir}}/nginx.pid; events {{}}
             http {{ access_log off; {} server {{
               listen 127.0.0.1:{proxy_port};
               location /open/ {{ {pass} }}
               location /token/ {{ if ($http_authorization != 'Bearer {TOKEN}') {{ return 403; }} {pass} }}
               location /flaky/ {{ if ($args ~ FB_USED) {{ return 502; }} {pass} }}
               location /redirect/ {{ return 302 /page/; }}
               location /page/ {{ return 200 '<html>Sign in</html>'; }}
               location /json/ {{ return 200 '{{\"message\": \"Sign in\"}}'; }}
               location / {{ return 404; }}
             }} }}",
            folders.join(" ")
        ),
    );
    sandbox.serve("nginx -e stderr -c $PWD/nginx.conf", &format!("curl -f {proxy}/open/-/ready"));
    Servers { sandbox, prometheus, proxy }
}
