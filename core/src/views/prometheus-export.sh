#!/bin/sh
# Finds out which GPU exporter Prometheus scrapes, and saves its series in gpu-export/. Behind a login, set
# PROMETHEUS_USER (the script asks for the password, unless PROMETHEUS_PASSWORD is set) or PROMETHEUS_TOKEN.
set -eu
url=http://localhost:9090
start=1772323200 end=1775001600 step=300
points=10000 # in one request; Prometheus refuses more than 11,000

fail() {
  printf '%s\n' "$@" 'The export is not complete.' >&2
  exit 1
}

# curl reads this from a pipe, since anyone can see a command's arguments.
login() {
  if [ -n "${PROMETHEUS_TOKEN:-}" ]; then
    printf 'header = "Authorization: Bearer %s"\n' "$PROMETHEUS_TOKEN"
  elif [ -n "${PROMETHEUS_USER:-}" ]; then
    printf '%s:%s\n' "$PROMETHEUS_USER" "${PROMETHEUS_PASSWORD:-}" | sed 's/[\\"]/\\&/g; s/.*/user = "&"/'
  fi
}

fetch() {
  answer=$(login | curl -sS -K - -G "$url/api/v1/query_range" --data-urlencode "query=$1" \
    -d "start=$2" -d "end=$3" -d "step=$step" -o "$reply" -w '%{http_code} %{redirect_url}') ||
    fail "No whole reply came from $url. Check the address and the network."
  case $answer in
    200*) ;;
    3*) fail "$url redirects (HTTP $answer)." 'Give the address of Prometheus itself, or a token for its login.' ;;
    40[13]*) fail "$url refused access (HTTP ${answer% })." 'Set or check PROMETHEUS_USER or PROMETHEUS_TOKEN.' ;;
    404*) fail "$url has no Prometheus API (HTTP 404). Check the address and its path." ;;
    *) fail "$url answered HTTP ${answer% } to $1:" "$(head -c 300 "$reply")" 'If it asks too much, lower points.' ;;
  esac
  opening=$(head -c 300 "$reply" | tr -d '[:space:]')
  case $opening in
    '{'*'"resultType":"matrix"'*) ;;
    *) fail "$url sent something other than a Prometheus reply, perhaps a login page." \
      'Give the address of Prometheus itself, or a token for its login.' ;;
  esac
}

save() {
  name=${1#"$any"}; name=${name%%[!A-Za-z_]*} from=$start saved_before=$saved
  while [ "$from" -lt "$end" ]; do
    to=$((from + step * points))
    [ "$to" -le "$end" ] || to=$end
    fetch "$1" "$from" $((to - 1))
    case $opening in
      *'"result":[]'*) ;;
      *) mv "$reply" "gpu-export/$name-$from.json"; saved=$((saved + 1)) ;;
    esac
    from=$to
  done
  [ "$saved" -gt "$saved_before" ] || missing="$missing $name"
}

# A title, then queries. It is silent if none of them has a series.
save_all() {
  title=$1 before=$saved missing=
  shift
  for query; do save "$query"; done
  [ "$saved" -gt "$before" ] || return 0
  echo "Found $title." >&2
  for name in $missing; do echo "No series for $name; going on without it." >&2; done
}

# Two exporters for one vendor usually measure the same cards, so the first that is found is saved.
exporter() {
  if [ -z "$chosen" ] || [ -n "${ALL_EXPORTERS:-}" ]; then
    save_all "$@"
    [ "$saved" -eq "$before" ] || chosen=$1
  else
    fetch "count($2)" $((end - step * points > start ? end - step * points : start)) $((end - 1))
    case $opening in
      *'"result":[]'*) ;;
      *) echo "Left out $1, as $chosen was found. If it runs on other nodes, set ALL_EXPORTERS=yes." >&2 ;;
    esac
  fi
}

any='{__name__=~"(.+_)?' # AMD's names may have a prefix
reply=gpu-export/.reply-$$ saved=0
trap 'exit 1' HUP INT TERM
if [ -n "${PROMETHEUS_USER:-}" ] && [ -z "${PROMETHEUS_PASSWORD:-}${PROMETHEUS_TOKEN:-}" ] && [ -t 0 ]; then
  trap 'stty echo' EXIT
  stty -echo; printf 'Password for %s: ' "$PROMETHEUS_USER" >&2; IFS= read -r PROMETHEUS_PASSWORD; stty echo; echo >&2
fi
trap 'rm -f "$reply"' EXIT
mkdir -p gpu-export

chosen=
# Each metric under its old name, and under that of dcgm-exporter 4.9.
exporter dcgm-exporter \
  'DCGM_FI_PROF_SM_ACTIVE or DCGM_FI_PROF_SM_UTIL_RATIO' \
  'DCGM_FI_PROF_GR_ENGINE_ACTIVE or DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO' \
  'DCGM_FI_PROF_PIPE_TENSOR_ACTIVE or DCGM_FI_PROF_TENSOR_UTIL_RATIO' \
  'DCGM_FI_DEV_GPU_UTIL or DCGM_FI_DEV_GPU_UTIL_RATIO' \
  'DCGM_FI_DEV_FB_USED or DCGM_FI_DEV_FB_USED_BYTES' \
  'DCGM_FI_DEV_FB_FREE or DCGM_FI_DEV_FB_FREE_BYTES' \
  'DCGM_FI_DEV_FB_TOTAL or DCGM_FI_DEV_FB_CAPACITY_BYTES' \
  'DCGM_FI_DEV_POWER_USAGE or DCGM_FI_DEV_BOARD_POWER_WATTS'
exporter "Jobstats' exporter" nvidia_gpu_duty_cycle nvidia_gpu_sm_util_percent nvidia_gpu_graphics_util_percent \
  nvidia_gpu_any_tensor_util_percent nvidia_gpu_memory_used_bytes nvidia_gpu_memory_total_bytes \
  nvidia_gpu_power_usage_milliwatts
exporter slurm-job-exporter slurm_job_utilization_gpu slurm_job_tensor_gpu slurm_job_memory_usage_gpu \
  slurm_job_memory_total_gpu slurm_job_power_gpu
exporter nvidia_gpu_exporter nvidia_smi_utilization_gpu_ratio nvidia_smi_memory_used_bytes \
  nvidia_smi_memory_total_bytes nvidia_smi_power_draw_watts nvidia_smi_gpu_info
chosen=
exporter "AMD's Device Metrics Exporter" "${any}gpu_gfx_activity\"}" "${any}gpu_used_vram\"}" "${any}gpu_total_vram\"}" \
  "${any}gpu_package_power\"} > 0 or ${any}gpu_average_package_power\"} > 0 or ${any}gpu_power_usage\"}"
exporter Omnistat rocm_utilization_percentage rocm_vram_used_percentage rocm_vram_total_bytes \
  rocm_average_socket_power_watts rocm_version_info 'rmsjob_info{jobid!=""}'
[ "$saved" -gt 0 ] ||
  fail "$url has no GPU metrics for this period. Check the dates, and that it scrapes an exporter of GPU metrics."

# Who held the GPUs, where their own series do not say.
save_all "Jobstats' jobs" nvidia_gpu_jobId
save_all CEEMS ceems_compute_unit_gpu_index_flag
gpus='{resource=~".*_(gpu|gpu_shared|gpucores|mig_.*)"}'
save_all kube-state-metrics "kube_pod_container_resource_requests$gpus" "kube_pod_container_resource_limits$gpus" \
  kube_pod_container_status_restarts_total 'kube_pod_status_phase{phase=~"Succeeded|Failed"} == 1'
echo "Saved $saved replies in gpu-export." >&2
