//! Atomic requests: changes of properties that the kernel makes all at once or not at all.

use crate::Card;
use crate::properties::Object;
use drm::control::AtomicCommitFlags;
use std::collections::BTreeMap;
use std::io;
use std::os::fd::AsFd;

/// A request that is being put together.
#[derive(Clone, Default)]
pub struct Request {
    /// The new values, by the ids of their object and their property.
    pub values: BTreeMap<(u32, u32), u64>,
}

impl Request {
    /// Sets a property, if the driver has it. Every atomic driver has those that a mode set cannot do without.
    pub fn set(&mut self, object: &Object, name: &str, value: impl Into<u64>) {
        if let Some(property) = object.properties.get(name) {
            self.values.insert((object.id, property.id), value.into());
        }
    }

    /// Sets an enumerated property, if the driver has it and that variant.
    pub fn set_variant(&mut self, object: &Object, name: &str, variant: &str) {
        if let Some(value) = object.variant(name, variant) {
            self.set(object, name, value);
        }
    }

    pub fn pack(&self) -> PackedRequest {
        let mut packed = PackedRequest::default();
        for (&(object, property), &value) in &self.values {
            match packed.counts.last_mut() {
                Some(count) if packed.objects.last() == Some(&object) => *count += 1,
                _ => {
                    packed.objects.push(object);
                    packed.counts.push(1);
                }
            }
            packed.properties.push(property);
            packed.values.push(value);
        }
        packed
    }
}

/// A request in the kernel's four arrays.
#[derive(Default)]
pub struct PackedRequest {
    objects: Vec<u32>,
    /// How many of the properties belong to each object.
    counts: Vec<u32>,
    properties: Vec<u32>,
    values: Vec<u64>,
}

impl PackedRequest {
    /// Hands the request to the kernel. Nothing is allocated or freed, so the child of a fork may call this.
    pub fn commit(&mut self, card: &Card, flags: AtomicCommitFlags) -> io::Result<()> {
        loop {
            let committed = drm_ffi::mode::atomic_commit(
                card.as_fd(),
                flags.bits(),
                &mut self.objects,
                &mut self.counts,
                &mut self.properties,
                &mut self.values,
            );
            match committed {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                other => return other,
            }
        }
    }
}
