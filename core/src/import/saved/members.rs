//! Values as JSON, under names that are the format's own and not those of our fields.

use serde_json::{Map, Value};

use super::Fault;

/// Counts beyond this are nobody's, and their sums could overflow.
const LARGEST_COUNT: u64 = 1 << 53;

/// A value of a member. One that says nothing is left out, and is then read from `null`.
pub trait Member: Sized {
    fn write(&self) -> Value;
    fn read(value: Value) -> Result<Self, Fault>;
}

pub fn misfit() -> Fault {
    Fault::damaged("a value is missing, or of the wrong kind")
}

/// The members of an object that are yet to be read.
pub struct Members(Map<String, Value>);

impl Members {
    pub fn of(value: Value) -> Result<Members, Fault> {
        match value {
            Value::Null => Ok(Members(Map::new())),
            Value::Object(members) => Ok(Members(members)),
            _ => Err(misfit()),
        }
    }

    #[inline(never)]
    pub fn take(&mut self, name: &str) -> Value {
        self.0.swap_remove(name).unwrap_or_default()
    }

    /// Refuses a member that nobody took.
    pub fn finish(self) -> Result<(), Fault> {
        self.0.keys().next().map_or(Ok(()), |name| Err(Fault::unknown("member", name)))
    }
}

#[inline(never)]
pub fn object(members: Vec<(&str, Value)>) -> Value {
    let said = members.into_iter().filter(|member| !member.1.is_null());
    let members: Map<_, _> = said.map(|(name, value)| (name.to_owned(), value)).collect();
    if members.is_empty() { Value::Null } else { Value::Object(members) }
}

/// Names the fields of structs. One that is neither named nor listed after `-` does not compile.
macro_rules! objects {
    ($($kind:ident { $($field:ident $name:literal),* $(,)? } $(- { $($left_out:ident),* })?)*) => {$(
        impl Member for $kind {
            fn write(&self) -> Value {
                let $kind { $($field,)* $($($left_out: _,)*)? } = self;
                object(vec![$(($name, $field.write())),*])
            }

            fn read(value: Value) -> Result<$kind, Fault> {
                let mut members = Members::of(value)?;
                let own = $kind { $($field: Member::read(members.take($name))?,)* $($($left_out: Default::default(),)*)? };
                members.finish().map(|()| own)
            }
        }
    )*};
}
pub(super) use objects;

/// For enums whose names in serde are published in the JSON report, and so never change.
macro_rules! published {
    ($($kind:ident $noun:literal),*) => {$(
        impl Member for $kind {
            fn write(&self) -> Value {
                serde_json::to_value(self).unwrap_or_default()
            }

            fn read(value: Value) -> Result<$kind, Fault> {
                let name = value.as_str().ok_or_else(misfit)?;
                serde_json::from_str(&value.to_string()).map_err(|_| Fault::unknown($noun, name))
            }
        }
    )*};
}
pub(super) use published;

impl Member for Value {
    fn write(&self) -> Value {
        self.clone()
    }

    fn read(value: Value) -> Result<Value, Fault> {
        Ok(value)
    }
}

impl Member for String {
    fn write(&self) -> Value {
        self.as_str().into()
    }

    fn read(value: Value) -> Result<String, Fault> {
        if let Value::String(text) = value { Ok(text) } else { Err(misfit()) }
    }
}

impl Member for bool {
    fn write(&self) -> Value {
        self.then_some(true).into()
    }

    fn read(value: Value) -> Result<bool, Fault> {
        value.as_bool().or(value.is_null().then_some(false)).ok_or_else(misfit)
    }
}

/// As text, which every reader of JSON takes back to the same bits.
impl Member for f64 {
    fn write(&self) -> Value {
        self.to_string().into()
    }

    fn read(value: Value) -> Result<f64, Fault> {
        value.as_str().and_then(|text| text.parse().ok()).ok_or_else(misfit)
    }
}

macro_rules! whole_numbers {
    ($($kind:ty),*) => {$(
        impl Member for $kind {
            fn write(&self) -> Value {
                (i64::try_from(*self).unwrap_or(i64::MAX)).min(LARGEST_COUNT as i64).into()
            }

            fn read(value: Value) -> Result<$kind, Fault> {
                let number = value.as_i64().filter(|number| number.unsigned_abs() <= LARGEST_COUNT);
                number.and_then(|number| number.try_into().ok()).ok_or_else(misfit)
            }
        }
    )*};
}
whole_numbers!(u32, u64, usize, i64);

impl<T: Member> Member for Option<T> {
    fn write(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::write)
    }

    fn read(value: Value) -> Result<Option<T>, Fault> {
        (!value.is_null()).then(|| T::read(value)).transpose()
    }
}

/// The items of an array, of which `null` has none.
pub fn items(value: Value) -> Result<Vec<Value>, Fault> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => Ok(items),
        _ => Err(misfit()),
    }
}

impl<T: Member> Member for Vec<T> {
    fn write(&self) -> Value {
        if self.is_empty() { Value::Null } else { self.iter().map(T::write).collect() }
    }

    fn read(value: Value) -> Result<Vec<T>, Fault> {
        let mut all = Vec::new();
        for item in items(value)? {
            all.push(T::read(item)?);
        }
        Ok(all)
    }
}

impl<A: Member, B: Member> Member for (A, B) {
    fn write(&self) -> Value {
        Value::Array(vec![self.0.write(), self.1.write()])
    }

    fn read(value: Value) -> Result<(A, B), Fault> {
        let [first, second] = items(value)?.try_into().map_err(|_| misfit())?;
        Ok((A::read(first)?, B::read(second)?))
    }
}
