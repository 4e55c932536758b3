//! Hardware codecs and plug-ins under a time limit. One that hangs then fails as any other does, and the next takes over.

use super::{VideoDecoder, VideoEncoder};
use crate::context::{MemoryKind, OpenContext, blame};
use crate::runtime::{Error, Result, Shared};
use framestay_av::{self as av, Description, Packet};
use framestay_core::plan::{Failure, Part, Request};
use framestay_core::watchdog::{Hung, Watchdog};
use framestay_interop::Frame;

/// A codec that goes to its watchdog's thread for each call, and stays there if that hangs.
pub struct Watched<C: Send + 'static> {
    codec: Option<C>,
    watchdog: Watchdog,
    hung: Hung,
    part: Part,
    hung_parts: Shared<Vec<Part>>,
}

impl<C: Send + 'static> Watched<C> {
    /// Opens the codec that is this `part` of the route.
    pub fn open(
        context: &OpenContext,
        part: Part,
        open: impl FnOnce(&OpenContext) -> Result<C, Failure> + Send + 'static,
    ) -> Result<Self, Failure> {
        let limit = context.resources.hardware.codec_time_limit();
        let hung_parts = context.resources.hardware.hung_parts();
        if hung_parts.lock().contains(&part) {
            return Err(blame(part)(format!("{}, earlier in this process", Hung(limit))));
        }
        let watchdog = Watchdog::start(limit).map_err(blame(part))?;
        let mut watched = Self { codec: None, watchdog, hung: Hung(limit), part, hung_parts };

        // A thread that may be abandoned cannot borrow.
        let resources = context.resources.clone();
        let video = context.video.clone();
        let settings = context.request.settings.clone();
        let sink = context.request.sink;
        let route = context.route.clone();
        let cancel_scope = context.cancel_scope.clone();
        let opened = watched.watch(move || {
            resources.share.take_up();
            open(&OpenContext {
                resources: &resources,
                video: &video,
                request: Request { settings: &settings, sink },
                route: &route,
                cancel_scope: &cancel_scope,
                filter_gpu: None,
            })
        });
        watched.codec = Some(opened.map_err(blame(part))??);
        Ok(watched)
    }

    fn watch<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Hung> {
        self.watchdog.call(call).inspect_err(|_| self.hung_parts.lock().push(self.part))
    }

    fn call<T: Send + 'static>(
        &mut self,
        call: impl FnOnce(&mut C) -> T + Send + 'static,
    ) -> Result<T, Hung> {
        let mut codec = self.codec.take().ok_or(self.hung)?;
        let (result, codec) = self.watch(move || (call(&mut codec), codec))?;
        self.codec = Some(codec);
        Ok(result)
    }

    fn as_opened(&self) -> &C {
        self.codec.as_ref().expect("a codec is asked about itself before its first frame")
    }
}

/// Closing can hang too. It is waited for, since a card has only so many sessions.
impl<C: Send + 'static> Drop for Watched<C> {
    fn drop(&mut self) {
        if let Some(codec) = self.codec.take() {
            _ = self.watch(move || drop(codec));
        }
    }
}

impl From<Hung> for Error {
    fn from(hung: Hung) -> Self {
        Self::failed(hung)
    }
}

fn as_av_error(hung: Hung) -> av::Error {
    av::Error::new(hung.to_string())
}

impl VideoDecoder for Watched<Box<dyn VideoDecoder>> {
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        let packet = packet.map(Packet::repeat).transpose()?;
        self.call(move |decoder| decoder.send(packet.as_ref())).map_err(as_av_error)?
    }

    fn receive(&mut self) -> av::Result<Option<av::Frame>> {
        self.call(|decoder| decoder.receive()).map_err(as_av_error)?
    }

    /// If this hangs, the next call says so.
    fn reset(&mut self) {
        _ = self.call(|decoder| decoder.reset());
    }
}

impl VideoEncoder for Watched<Box<dyn VideoEncoder>> {
    fn description(&self) -> &Description {
        self.as_opened().description()
    }

    fn accepts(&self) -> MemoryKind {
        self.as_opened().accepts()
    }

    fn frames_held(&self) -> usize {
        self.as_opened().frames_held()
    }

    fn reordering(&self) -> u32 {
        self.as_opened().reordering()
    }

    fn force_keyframe(&mut self) {
        if let Some(encoder) = &mut self.codec {
            encoder.force_keyframe();
        }
    }

    fn send(&mut self, frame: Option<Frame>) -> Result<()> {
        self.call(|encoder| encoder.send(frame))?
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        self.call(|encoder| encoder.receive())?
    }
}
