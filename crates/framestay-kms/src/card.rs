//! An open DRM device, and the blobs of data that it keeps for us.

use crate::{Error, Result, failed};
use drm::control::Device as _;
use drm::{ClientCapability, Device as _};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A display controller, such as `/dev/dri/card0`. Clones are the same open file.
#[derive(Clone)]
pub struct Card {
    file: Arc<File>,
    path: PathBuf,
}

impl AsFd for Card {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl drm::Device for Card {}

impl drm::control::Device for Card {}

impl Card {
    /// Opens a card for atomic mode setting. Reading its events never blocks.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let unavailable =
            |why: &dyn std::fmt::Display| Error::Unavailable(format!("{}: {why}", path.display()));
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = match File::options().read(true).write(true).custom_flags(flags).open(path) {
            Ok(file) => file,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(unavailable(
                    &"permission denied; log in at the machine's own keyboard, or join the group \
                      that owns the card, which is usually 'video'",
                ));
            }
            Err(error) => return Err(unavailable(&error)),
        };

        let card = Self { file: Arc::new(file), path: path.to_owned() };
        if card.resource_handles().is_err() {
            return Err(unavailable(&"it is no card that drives screens"));
        }
        if card.set_client_capability(ClientCapability::Atomic, true).is_err() {
            return Err(unavailable(&"its driver has no atomic mode setting"));
        }
        Ok(card)
    }

    /// The device file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name of the kernel's driver, such as `amdgpu`.
    pub fn driver(&self) -> Option<String> {
        Some(self.get_driver().ok()?.name().to_string_lossy().into_owned())
    }

    /// Becomes the one program that may set the card's modes.
    pub(crate) fn become_master(&self) -> Result<()> {
        // The kernel makes a master of whoever opens a card that has none, so a refusal means that it has one.
        self.acquire_master_lock().map_err(|_| {
            Error::Unavailable(format!(
                "{}: a desktop or another program holds it; switch to a text console \
                 (Ctrl+Alt+F3) and play from there, or leave out --display drm to play in a window",
                self.path.display()
            ))
        })
    }
}

/// A property's value that is too large for a number. A state that uses the blob keeps it after this is dropped.
pub struct Blob {
    card: Card,
    pub id: u64,
}

impl Blob {
    pub fn new<T: ?Sized>(card: &Card, data: &T) -> Result<Self> {
        let value = card.create_property_blob(data).map_err(failed("making a property blob"))?;
        Ok(Self { card: card.clone(), id: value.into() })
    }

    /// A blob of our own with another's contents, which outlasts that one.
    pub fn copy_of(card: &Card, id: u64) -> Result<Self> {
        Self::new(card, &read_blob(card, id).map_err(failed("reading a property blob"))?[..])
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        _ = self.card.destroy_property_blob(self.id);
    }
}

/// The contents of a blob. The one numbered 0 stands for none, and is empty.
pub fn read_blob(card: &Card, id: u64) -> io::Result<Vec<u8>> {
    if id == 0 { Ok(Vec::new()) } else { card.get_property_blob(id) }
}
