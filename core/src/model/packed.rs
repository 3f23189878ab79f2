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
        let aligned: Vec<u32> = bytemuck::pod_collect_to_vec(<&[u8]>::deserialize(deserializer)?);
        let records = checked::try_cast_slice(&aligned).map_err(serde::de::Error::custom)?;
        Ok(Packed(records.to_vec()))
    }
}
