//! Fills the template, and writes the policy that allows exactly what was filled in.

use std::error::Error;
use std::num::NonZeroU64;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

pub struct Parts {
    pub template: String,
    pub style: String,
    pub script: String,
    pub wasm: Vec<u8>,
}

pub fn assemble(parts: &Parts) -> Result<String, Box<dyn Error>> {
    for (text, hazard) in [(&parts.script, "</script"), (&parts.script, "<!--"), (&parts.style, "</style")] {
        if text.to_ascii_lowercase().contains(hazard) {
            return Err(format!("`{hazard}` cannot be inlined; spell it another way").into());
        }
    }
    // Further rounds take much longer and save little.
    let (options, mut packed) =
        (zopfli::Options { iteration_count: NonZeroU64::MIN, ..Default::default() }, Vec::new());
    zopfli::compress(options, zopfli::Format::Gzip, &parts.wasm[..], &mut packed)?;
    let slots = [
        ("{{policy}}", &policy(parts)),
        ("{{style}}", &parts.style),
        ("{{wasm}}", &base85(&packed)),
        ("{{script}}", &parts.script),
    ];
    let template = as_serialized(&parts.template);
    let (mut html, mut rest) = (String::new(), template.as_str());
    for (slot, content) in slots {
        let (before, after) =
            rest.split_once(slot).ok_or(format!("index.html lacks {slot}, or has it out of order"))?;
        html.extend([before, content]);
        rest = after;
    }
    Ok(html + rest)
}

/// A sixteenth shorter than base64. Its digits, which `boot.js` repeats, lack all that could make markup or an address.
fn base85(bytes: &[u8]) -> String {
    let digits: Vec<char> = ('!'..='~').filter(|digit| !"\"&'(:<=>@".contains(*digit)).collect();
    let group = |bytes: &[u8]| {
        let word = u32::from_be_bytes(std::array::from_fn(|place| bytes.get(place).copied().unwrap_or(0)));
        let all = [4, 3, 2, 1, 0].map(|power| digits[(word / 85_u32.pow(power) % 85) as usize]);
        all.into_iter().take(bytes.len() + 1)
    };
    bytes.chunks(4).flat_map(group).collect()
}

/// Without white space between tags the file equals the DOM's serialization, so a copy that the page saves of
/// itself has the published checksum.
fn as_serialized(template: &str) -> String {
    template.lines().map(str::trim).filter(|line| !line.starts_with("<!--") && !line.contains("data-trunk")).collect()
}

fn policy(parts: &Parts) -> String {
    let [script, style] = [&parts.script, &parts.style].map(|text| STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; connect-src 'none'; script-src 'sha256-{script}' 'wasm-unsafe-eval'; \
         style-src 'sha256-{style}'; worker-src blob:; img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(script: &str) -> Result<String, Box<dyn Error>> {
        let template = include_str!("../../../index.html").to_owned();
        assemble(&Parts { template, style: "/* {{script}} */".to_owned(), script: script.to_owned(), wasm: vec![0] })
    }

    #[test]
    fn allows_the_script_by_its_hash() {
        let html = page("abc").unwrap();
        // The SHA-256 test vector for "abc".
        assert!(html.contains("script-src 'sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0='"));
        assert!(html.starts_with("<!DOCTYPE html><html ") && html.ends_with("<script>abc</script></body></html>"));
        assert!(html.contains("<style>/* {{script}} */</style>") && !html.contains("data-trunk"));
    }

    #[test]
    fn four_bytes_become_five_digits() {
        // 0x00000055 is 85, and one byte of 0 keeps two digits.
        assert_eq!(base85(&[0, 0, 0, 0x55, 0]), "!!!#!!!");
    }

    #[test]
    fn refuses_a_script_that_would_close_its_own_tag() {
        assert!(page("'</SCRIPT>'").is_err());
    }
}
