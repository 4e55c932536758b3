//! A card's connectors, CRTCs and planes, with their properties by name.

use crate::{Card, Result, failed};
use drm::control::property::ValueType;
use drm::control::{Device, RawResourceHandle, ResourceHandle};
use std::collections::HashMap;
use std::io;

/// The values that a property takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Blob,
    /// Each name, with its value.
    Enum(Vec<(String, u64)>),
    /// Numbers up to this one.
    UpTo(u64),
    Other,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub id: u32,
    /// The value that the property had when it was read.
    pub value: u64,
    pub kind: Kind,
}

/// A connector, a CRTC or a plane.
#[derive(Clone, Debug)]
pub struct Object {
    pub id: u32,
    pub properties: HashMap<String, Property>,
}

impl Object {
    pub fn read(card: &Card, handle: impl ResourceHandle) -> Result<Self> {
        let properties = properties_of(card, handle).map_err(failed("reading KMS properties"))?;
        let id: RawResourceHandle = handle.into();
        Ok(Self { id: id.get(), properties })
    }

    /// The value that a property had when the object was read, if the driver has that property.
    pub fn value(&self, name: &str) -> Option<u64> {
        self.properties.get(name).map(|property| property.value)
    }

    /// The number that stands for `variant` in an enumerated property.
    pub fn variant(&self, name: &str, variant: &str) -> Option<u64> {
        let Kind::Enum(variants) = &self.properties.get(name)?.kind else { return None };
        variants.iter().find(|(name, _)| name == variant).map(|&(_, value)| value)
    }

    /// The largest value of a property that takes a range.
    pub fn maximum(&self, name: &str) -> Option<u64> {
        let Kind::UpTo(maximum) = self.properties.get(name)?.kind else { return None };
        Some(maximum)
    }
}

fn properties_of(
    card: &Card,
    handle: impl ResourceHandle,
) -> io::Result<HashMap<String, Property>> {
    let mut properties = HashMap::new();
    for (&id, &value) in &card.get_properties(handle)? {
        let info = card.get_property(id)?;
        let kind = match info.value_type() {
            ValueType::Blob => Kind::Blob,
            ValueType::UnsignedRange(_, maximum) => Kind::UpTo(*maximum),
            ValueType::Enum(values) => {
                let (_, variants) = values.values();
                let named = variants
                    .iter()
                    .map(|variant| (variant.name().to_string_lossy().into(), variant.value()));
                Kind::Enum(named.collect())
            }
            _ => Kind::Other,
        };
        let name = info.name().to_string_lossy().into();
        properties.insert(name, Property { id: id.into(), value, kind });
    }
    Ok(properties)
}

/// All that a card has, in the state that it had when it was read.
pub struct Objects {
    pub connectors: Vec<Object>,
    pub crtcs: Vec<Object>,
    pub planes: Vec<Object>,
}

impl Objects {
    pub fn read(card: &Card) -> Result<Self> {
        let resources = card.resource_handles().map_err(failed("listing the card's parts"))?;
        let planes = card.plane_handles().map_err(failed("listing the card's planes"))?;
        Ok(Self {
            connectors: read_each(card, resources.connectors())?,
            crtcs: read_each(card, resources.crtcs())?,
            planes: read_each(card, &planes)?,
        })
    }

    /// The property with this id, of the object with that one.
    pub fn property(&self, object: u32, property: u32) -> Option<&Property> {
        let mut all = self.connectors.iter().chain(&self.crtcs).chain(&self.planes);
        let object = all.find(|candidate| candidate.id == object)?;
        object.properties.values().find(|candidate| candidate.id == property)
    }
}

fn read_each(card: &Card, handles: &[impl ResourceHandle]) -> Result<Vec<Object>> {
    handles.iter().map(|&handle| Object::read(card, handle)).collect()
}
