//! Jobstats summaries: `JS1:` and the base64 of gzipped JSON, in AdminComment.

use std::borrow::Cow;
use std::marker::PhantomData;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use zune_inflate::{DeflateDecoder, DeflateOptions};

use crate::limits::JOBSTATS_BYTES;

/// Any key may be missing or null.
#[derive(Deserialize)]
pub struct Summary<'a> {
    #[serde(default, borrow)]
    pub nodes: Entries<'a, Node<'a>>,
    #[serde(default)]
    gpus: serde_json::Value,
}

#[derive(Deserialize)]
pub struct Node<'a> {
    pub cpus: Option<f64>,
    /// CPU seconds used.
    pub total_time: Option<f64>,
    /// Bytes, like the rest.
    pub total_memory: Option<f64>,
    pub used_memory: Option<f64>,
    #[serde(default, borrow)]
    pub gpu_utilization: Entries<'a, Option<f64>>,
    #[serde(default, borrow)]
    pub gpu_used_memory: Entries<'a, Option<f64>>,
    #[serde(default, borrow)]
    pub gpu_total_memory: Entries<'a, Option<f64>>,
}

impl Summary<'_> {
    /// Older records say only whether there were any.
    pub fn gpus(&self) -> Option<u64> {
        self.gpus.as_u64().or((self.gpus.as_bool() == Some(false)).then_some(0))
    }

    /// Unknown unless every node has the value.
    pub fn total(&self, value: impl Fn(&Node) -> Option<f64>) -> Option<f64> {
        let values = self.nodes.0.iter().map(|node| value(&node.1).filter(|value| *value >= 0.0));
        values.sum::<Option<f64>>().filter(|_| !self.nodes.0.is_empty())
    }
}

/// A JSON object in its order, with borrowed keys.
pub struct Entries<'a, T>(pub Vec<(Cow<'a, str>, T)>);

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Entries(Vec::new())
    }
}

impl Entries<'_, Option<f64>> {
    pub fn get(&self, key: &str) -> Option<f64> {
        self.0.iter().take(64).find(|entry| entry.0 == key)?.1
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Entries<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
        struct InOrder<'a, T>(PhantomData<(&'a (), T)>);

        impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for InOrder<'a, T> {
            type Value = Entries<'a, T>;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("an object")
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Entries::default())
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some((Key(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(Entries(entries))
            }
        }
        deserializer.deserialize_any(InOrder(PhantomData))
    }
}

/// The encoded part of a comment that holds measurements. `JS1:Short` and `JS1:None` hold none.
#[inline]
pub fn payload(comment: &[u8]) -> Option<&[u8]> {
    comment.strip_prefix(b"JS1:").filter(|payload| !matches!(*payload, b"Short" | b"None"))
}

/// Told from the size that gzip states in its last four bytes, without unpacking.
pub fn may_list_gpus(payload: &[u8]) -> bool {
    const SHORTEST_WITH_A_GPU: &str = concat!(
        r#"{"gpus":1,"total_time":1,"nodes":{"n":{"cpus":1,"total_memory":1,"used_memory":1,"total_time":1,"#,
        r#""gpu_total_memory":{"0":1},"gpu_used_memory":{"0":1},"gpu_utilization":{"0":1}}}}"#
    );
    let size = || {
        let mut end = [0; 6];
        let length = STANDARD.decode_slice(payload.last_chunk::<8>()?, &mut end).ok()?;
        stated_size(&end[..length])
    };
    size().is_none_or(|size| size >= SHORTEST_WITH_A_GPU.len())
}

fn stated_size(packed: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*packed.last_chunk()?) as usize)
}

/// Keeps its buffers from one summary to the next.
#[derive(Default)]
pub struct Decoder {
    packed: Vec<u8>,
    json: Vec<u8>,
}

impl Decoder {
    pub fn summary(&mut self, payload: &[u8]) -> Option<Summary<'_>> {
        serde_json::from_str(std::str::from_utf8(self.json(payload)?).ok()?).ok()
    }

    pub fn json(&mut self, payload: &[u8]) -> Option<&[u8]> {
        self.packed.clear();
        STANDARD.decode_vec(payload, &mut self.packed).ok()?;
        let size = stated_size(&self.packed).filter(|&size| size <= JOBSTATS_BYTES)?;
        // For so short a text most of the work is building tables, which this inflater does faster than zlib.
        let options = DeflateOptions::default().set_limit(size + 1).set_size_hint(size.min(4096) + 400);
        self.json = DeflateDecoder::new_with_options(&self.packed, options).decode_gzip().ok()?;
        Some(&self.json)
    }
}

/// Writes summaries as Jobstats does.
pub struct Encoder(flate2::Compress);

impl Default for Encoder {
    fn default() -> Self {
        Encoder(flate2::Compress::new(flate2::Compression::default(), false))
    }
}

impl Encoder {
    pub fn encode(&mut self, json: &str) -> String {
        let mut packed = Vec::with_capacity(json.len() * 2 + 64);
        packed.extend([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3]);
        self.0.reset();
        if self.0.compress_vec(json.as_bytes(), &mut packed, flate2::FlushCompress::Finish).is_err() {
            return "JS1:None".to_owned();
        }
        let mut crc = flate2::Crc::new();
        crc.update(json.as_bytes());
        packed.extend([crc.sum(), json.len() as u32].into_iter().flat_map(u32::to_le_bytes));
        format!("JS1:{}", STANDARD.encode(packed))
    }
}
