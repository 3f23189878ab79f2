//! Sizes, lists of hosts, and the two ways to ask for chunks of resources.

use crate::import::cell;

/// MiB in `4gb`, `512kb` or `30b`. A bare number is bytes, and a word has eight.
pub fn size_mib(text: &[u8]) -> Option<f64> {
    const BYTE: f64 = 1.0 / 1_048_576.0;
    match text {
        [size @ .., b'i', b'B'] | [size @ .., b'b' | b'B'] => cell::size_mib(size, BYTE),
        [size @ .., b'w' | b'W'] => Some(cell::size_mib(size, BYTE)? * 8.0),
        _ => cell::size_mib(text, BYTE),
    }
}

/// `HH:MM:SS` with any number of hours, or plain seconds.
pub fn seconds(text: &[u8]) -> Option<f64> {
    cell::digits(text).map(|seconds| seconds as f64).or_else(|| cell::duration(text))
}

/// The parts of a list between one separator.
pub fn parts(list: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    list.split(move |&byte| byte == separator).filter(|part| !part.is_empty())
}

/// The text before and after the first such byte.
pub fn halves(text: &[u8], separator: u8) -> (&[u8], &[u8]) {
    text.iter().position(|&byte| byte == separator).map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}

/// The value of one of some resources in a chunk such as `2:ncpus=8:ngpus=1` or `(node:ncpus=8`.
pub fn value_in<'a>(chunk: &'a [u8], names: &[&[u8]]) -> Option<&'a [u8]> {
    let (_, value) = parts(chunk, b':').map(|part| halves(part, b'=')).find(|(name, _)| names.contains(name))?;
    Some(value.strip_suffix(b")").unwrap_or(value))
}

/// The total of a resource in `select`, `exec_vnode` or Torque's `nodes`, whose chunks may start with how many of them
/// there are. `None` if no chunk names it.
pub fn total(chunks: &[u8], names: &[&[u8]]) -> Option<f64> {
    let of_chunk = |chunk: &[u8]| {
        let each = cell::digits(value_in(halves(chunk, b'#').0, names)?)?;
        Some(each as f64 * cell::digits(halves(chunk, b':').0).unwrap_or(1) as f64)
    };
    parts(chunks, b'+').filter_map(of_chunk).reduce(|a, b| a + b)
}

/// How many cores or cards `a/0*4+b/0-3,7` names.
pub fn slots(list: &[u8]) -> Option<f64> {
    let of_range = |range: &[u8]| match (halves(range, b'*'), halves(range, b'-')) {
        ((_, count @ [_, ..]), _) => cell::digits(count),
        (_, (first, last @ [_, ..])) => Some(cell::digits(last)?.checked_sub(cell::digits(first)?)? + 1),
        _ => cell::digits(range).map(|_| 1),
    };
    let ranges = parts(list, b'+').flat_map(|host| parts(halves(host, b'/').1, b','));
    ranges.map(|range| Some(of_range(range)? as f64)).sum::<Option<f64>>().filter(|&count| count > 0.0)
}

/// Writes the distinct hosts of `exec_host` with commas between them, and gives their number.
pub fn write_hosts(list: &[u8], out: &mut Vec<u8>) -> usize {
    let host = |part| halves(halves(part, b'/').0, b':').0;
    out.clear();
    let first = host(list);
    if !list.contains(&b'+') {
        out.extend(first);
        return usize::from(!first.is_empty());
    }
    let (mut seen, mut last) = (crate::model::Set::default(), &list[..0]);
    for own in parts(list, b'+').map(host) {
        // Torque names a host once for each core.
        if std::mem::replace(&mut last, own) != own && seen.insert(own) {
            out.extend((seen.len() > 1).then_some(b','));
            out.extend(own);
        }
    }
    seen.len()
}
