//! Reading a route's words, such as `steps` and `hand`, in any letter case.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// An enum whose variant is named in any letter case: by a string, or by an object's `type`.
struct AnyCase<T>(T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut value = Value::deserialize(from)?;
        let word = if value.is_object() { value.get_mut("type") } else { Some(&mut value) };
        if let Some(Value::String(word)) = word {
            word.make_ascii_lowercase();
        }
        T::deserialize(value).map(Self).map_err(Error::custom)
    }
}

/// Reads a word that may be null.
pub fn optional<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Option<T>, D::Error> {
    Ok(Option::deserialize(from)?.map(|AnyCase(word)| word))
}

/// Reads a list of objects that each have a `type`.
pub fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<Vec<T>, D::Error> {
    Ok(Vec::deserialize(from)?.into_iter().map(|AnyCase(item)| item).collect())
}
