//! Plain records that cross from one worker to another as their bytes. Both ends are the same build.

use bytemuck::{CheckedBitPattern, NoUninit, checked};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub struct Packed<T>(pub Vec<T>);

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Packed(Vec::new())
    }
}

impl<T: NoUninit> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(&self.0))
    }
}

impl<'de, T: CheckedBitPattern> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        if let Ok(aligned) = checked::try_cast_slice(bytes) {
            return Ok(Packed(aligned.to_vec()));
        }
        let mut records = Vec::with_capacity(bytes.len() / size_of::<T>());
        for record in bytes.chunks_exact(size_of::<T>()) {
            records.push(checked::try_pod_read_unaligned(record).map_err(serde::de::Error::custom)?);
        }
        Ok(Packed(records))
    }
}
