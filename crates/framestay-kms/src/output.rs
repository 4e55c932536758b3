//! One screen of a card: setting its mode, flipping its framebuffers, and putting back what it showed.

use crate::card::{Blob, read_blob};
use crate::hdr_metadata::hdr_output_metadata;
use crate::mode::Modes;
use crate::pipe::{ModeSet, Pipe};
use crate::properties::{Kind, Object, Objects};
use crate::request::{PackedRequest, Request};
use crate::search::{self, OutputChoice};
use crate::{Card, Error, Framebuffer, Mode, ModeChoice, PlaneFormats, Result, Vblank, failed};
use drm::control::connector::{self, State};
use drm::control::{AtomicCommitFlags as Flags, Device, Event};
use framestay_core::color::HdrMetadata;
use framestay_core::size::Size;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::io::ErrorKind;
use std::os::fd::AsFd;

/// The longest wait for a flip that is under way, before a mode is set all the same.
const FLIP_LIMIT: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// What a screen is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    /// The video's frames in a second. Audio alone has none.
    pub frame_rate: Option<f64>,
    /// The metadata of an HDR10 signal. An SDR signal has none.
    pub hdr: Option<HdrMetadata>,
}

/// A connector with a screen, on a card that we are the master of.
pub struct Output {
    card: Card,
    connector: connector::Info,
    pipe: Pipe,
    modes: Modes,
    formats: PlaneFormats,
    edid: Vec<u8>,
    is_flipping: bool,
    was_connected: bool,
}

impl Output {
    pub(crate) fn open(choice: &OutputChoice, mode: ModeChoice) -> Result<Self> {
        let (card, connector) = search::find(choice)?;
        let pipe = Pipe::find(&card, &Objects::read(&card)?, &connector)?;

        let offered: Vec<_> = connector.modes().iter().copied().map(Mode).collect();
        let modes = Modes::new(&offered, mode_in_use(&card, &pipe), mode)
            .map_err(|why| Error::Unavailable(format!("the screen on {connector}: {why}")))?;
        let formats = plane_formats(&card, &pipe.plane)?;
        let edid = read_blob(&card, pipe.connector.value("EDID").unwrap_or(0)).unwrap_or_default();
        Ok(Self {
            card,
            connector,
            pipe,
            modes,
            formats,
            edid,
            is_flipping: false,
            was_connected: true,
        })
    }

    /// The card that drives the screen.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// The connector's name, such as `HDMI-A-1`.
    pub fn name(&self) -> String {
        self.connector.to_string()
    }

    /// The size of every mode that may be set, and so of every framebuffer.
    pub fn size(&self) -> Size {
        self.modes.size()
    }

    /// The formats that a framebuffer may have.
    pub fn formats(&self) -> &PlaneFormats {
        &self.formats
    }

    /// What the monitor says of itself. It is empty if the monitor says nothing.
    pub fn edid(&self) -> &[u8] {
        &self.edid
    }

    /// Why the connector cannot send HDR10, if it cannot.
    pub fn hdr_obstacle(&self) -> Option<&'static str> {
        self.pipe.hdr_obstacle()
    }

    /// Shows `framebuffer` in the best mode for the `signal` that the driver takes, and returns once it is on screen.
    pub fn set_mode(&mut self, framebuffer: &Framebuffer, signal: Signal) -> Result<Mode> {
        self.finish_flip();
        let metadata = signal.hdr.map(|hdr| Blob::new(&self.card, &hdr_output_metadata(&hdr)));
        let metadata = metadata.transpose()?;

        // A dock's connectors come and go.
        let objects = Objects::read(&self.card)?;
        let mut refusals = Vec::new();
        for mode in self.modes.ranked(signal.frame_rate) {
            let blob = Blob::new(&self.card, &mode.0)?;
            let wanted = ModeSet {
                framebuffer: framebuffer.id,
                size: mode.size(),
                mode: blob.id,
                hdr_metadata: metadata.as_ref().map(|blob| blob.id),
            };
            let mut request = self.pipe.mode_set(&objects, wanted).pack();
            if let Err(error) = request.commit(&self.card, Flags::ALLOW_MODESET | Flags::TEST_ONLY)
            {
                tracing::debug!("the driver refuses {mode} on {}: {error}", self.connector);
                refusals.push(format!("{mode}: {error}"));
                continue;
            }
            request.commit(&self.card, Flags::ALLOW_MODESET).map_err(failed("setting the mode"))?;
            tracing::debug!("{} is set to {mode}", self.connector);
            self.modes.in_use = Some(mode);
            return Ok(mode);
        }
        Err(Error::Failed(format!("the driver takes no mode ({})", refusals.join("; "))))
    }

    /// Has `framebuffer` shown from the next vertical blank on, and returns at once. `false` if the driver is still busy
    /// with the last change, and must be asked again.
    pub fn flip(&mut self, framebuffer: &Framebuffer) -> Result<bool> {
        let mut request = self.pipe.flip(framebuffer.id).pack();
        match request.commit(&self.card, Flags::NONBLOCK | Flags::PAGE_FLIP_EVENT) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => return Ok(false),
            flipped => flipped.map_err(failed("flipping to the next picture"))?,
        }
        self.is_flipping = true;
        Ok(true)
    }

    /// The vertical blank at which the last flip took effect, if it has since the last call.
    pub(crate) fn take_vblank(&mut self) -> Result<Option<Vblank>> {
        let events = match self.card.receive_events() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
            events => events.map_err(failed("reading the card's events"))?,
        };
        let mut vblank = None;
        for event in events {
            if let Event::PageFlip(flip) = event {
                self.is_flipping = false;
                vblank = Some(Vblank { sequence: flip.frame, time: flip.duration });
            }
        }
        Ok(vblank)
    }

    /// Waits for a flip that is under way, whose event would otherwise be taken for a later flip's.
    pub(crate) fn finish_flip(&mut self) {
        if std::mem::take(&mut self.is_flipping) {
            let mut card = [PollFd::new(&self.card, PollFlags::IN)];
            _ = rustix::io::retry_on_intr(|| poll(&mut card, Some(&FLIP_LIMIT)));
            _ = self.take_vblank();
        }
    }

    /// Whether the screen has been plugged in again since the last call, or its link has failed. Only a mode set brings
    /// the picture back then.
    pub(crate) fn has_lost_signal(&mut self) -> bool {
        let handle = self.connector.handle();
        let info = self.card.get_connector(handle, false);
        let is_connected = info.is_ok_and(|info| info.state() != State::Disconnected);
        let was_connected = std::mem::replace(&mut self.was_connected, is_connected);

        let status = self.pipe.connector.properties.get("link-status").map(|status| status.id);
        let bad = self.pipe.connector.variant("link-status", "Bad");
        let is_bad = self.card.get_properties(handle).is_ok_and(|values| {
            values.iter().any(|(&id, &value)| Some(id.into()) == status && Some(value) == bad)
        });
        is_connected && (is_bad || !was_connected)
    }

    /// The state that the card is in now, as far as a mode set changes it.
    pub(crate) fn found_state(&self) -> Result<FoundState> {
        let objects = Objects::read(&self.card)?;
        let any = ModeSet { framebuffer: 0, size: self.size(), mode: 0, hdr_metadata: None };
        let mut whole = self.pipe.mode_set(&objects, any);
        let mut blobs = Vec::new();
        for (&(object, property), value) in &mut whole.values {
            let Some(found) = objects.property(object, property) else { continue };
            *value = found.value;
            // The kernel frees its own blobs once nothing uses them.
            if found.kind == Kind::Blob && found.value != 0 {
                let copy = Blob::copy_of(&self.card, found.value)?;
                *value = copy.id;
                blobs.push(copy);
            }
        }

        let mut sdr = Request::default();
        self.pipe.set_signal(&mut sdr, None);
        Ok(FoundState {
            card: self.card.clone(),
            whole: whole.pack(),
            sdr: sdr.pack(),
            _blobs: blobs,
        })
    }
}

fn mode_in_use(card: &Card, pipe: &Pipe) -> Option<Mode> {
    if pipe.connector.value("CRTC_ID") != Some(pipe.crtc.id.into()) {
        return None;
    }
    card.get_crtc(drm::control::from_u32(pipe.crtc.id)?).ok()?.mode().map(Mode)
}

fn plane_formats(card: &Card, plane: &Object) -> Result<PlaneFormats> {
    let blob = read_blob(card, plane.value("IN_FORMATS").unwrap_or(0)).unwrap_or_default();
    if let Some(formats) = PlaneFormats::parse(&blob) {
        return Ok(formats);
    }
    let mut formats = Vec::new();
    drm_ffi::mode::get_plane(card.as_fd(), plane.id, Some(&mut formats))
        .map_err(failed("reading the plane's formats"))?;
    Ok(PlaneFormats::linear(&formats))
}

/// The requests that put a card back as it was.
pub struct FoundState {
    card: Card,
    whole: PackedRequest,
    /// Only the end of HDR, which the kernel's console does not bring about by itself.
    sdr: PackedRequest,
    _blobs: Vec<Blob>,
}

impl FoundState {
    /// Puts the card back, unless another program is its master by now. The child of a fork may call this.
    pub fn restore(&mut self) {
        // A framebuffer or a monitor may have gone since. The kernel brings its console back when the card is closed.
        if self.whole.commit(&self.card, Flags::ALLOW_MODESET).is_err() {
            _ = self.sdr.commit(&self.card, Flags::ALLOW_MODESET);
        }
    }
}
