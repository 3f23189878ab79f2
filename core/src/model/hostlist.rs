//! Slurm host lists such as `cn[01-03,07],gpu1`.

use crate::limits::HOSTS_PER_LIST;

/// The hosts of a list, or `None` if it is malformed or names more than the limit.
pub fn expand(list: &str) -> Option<Vec<String>> {
    let mut hosts = Vec::new();
    let mut in_brackets = false;
    let is_separator = |c: char| {
        in_brackets = c == '[' || (in_brackets && c != ']');
        c == ',' && !in_brackets
    };
    for pattern in list.split(is_separator).filter(|pattern| !pattern.is_empty()) {
        hosts.extend(expand_pattern(pattern, HOSTS_PER_LIST - hosts.len())?);
    }
    Some(hosts)
}

/// One name, which may hold several ranges: `rack[1-2]n[1-4]`.
fn expand_pattern(mut pattern: &str, room: usize) -> Option<Vec<String>> {
    const LONGEST_HOST: usize = 255;
    let mut hosts = vec![String::new()];
    while let Some((prefix, rest)) = pattern.split_once('[') {
        let (ranges, suffix) = rest.split_once(']')?;
        let mut longer = Vec::new();
        for host in &hosts {
            for range in ranges.split(',') {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                let (numbers, width) = (first.parse::<u32>().ok()?..=last.parse().ok()?, first.len());
                if numbers.size_hint().0 > room - longer.len() || host.len() + prefix.len() + width > LONGEST_HOST {
                    return None;
                }
                longer.extend(numbers.map(|number| format!("{host}{prefix}{number:0width$}")));
            }
        }
        (hosts, pattern) = (longer, suffix);
    }
    let fits = hosts.len() <= room && pattern.len() <= LONGEST_HOST;
    fits.then(|| hosts.into_iter().map(|host| host + pattern).collect())
}

/// A host name without its domain or port, as Slurm and Prometheus may differ in those.
pub fn short_name(host: &str) -> String {
    // An IPv6 address stands in brackets before its port.
    if let Some((address, _)) = host.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return address.to_ascii_lowercase();
    }
    let host = host.split(':').next().unwrap_or(host);
    let is_address = host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    (if is_address { host } else { host.split('.').next().unwrap_or(host) }).to_ascii_lowercase()
}

/// Whether a pod or a container is named after an exporter of GPU metrics.
pub fn is_exporter(name: &str) -> bool {
    ["dcgm-exporter", "metrics-exporter", "gpu-exporter"].iter().any(|exporter| name.contains(exporter))
}

/// Whether a name is that of no one node: a loopback address, the exporter's pod, or the ID of a container.
pub fn is_placeholder(host: &str) -> bool {
    let name = short_name(host);
    let is_container = matches!(name.len(), 12 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    matches!(&*name, "localhost" | "0.0.0.0")
        || host.starts_with("[::1]")
        || name.starts_with("127.")
        || is_exporter(&name)
        || is_container
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn expands_ranges_and_keeps_padding() {
        assert_eq!(expand("cn[08-10,12],g1").unwrap(), ["cn08", "cn09", "cn10", "cn12", "g1"]);
        assert_eq!(expand("r[1-2]n[1-2]x").unwrap(), ["r1n1x", "r1n2x", "r2n1x", "r2n2x"]);
    }

    #[test]
    fn refuses_what_is_huge_or_malformed() {
        assert_eq!(expand("n[0-4000000000]"), None);
        assert_eq!(expand("a[1-1000]b[1-1000]"), None);
        assert_eq!(expand("n[1-"), None);
    }
}
