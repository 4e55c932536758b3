//! Playing an audio track. A thread decodes it and owns the device, so that neither holds up the window.

mod device;
mod mixer;

pub use mixer::Taken;

use crate::feed::{Audio, Cue, Media};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use device::Device;
use framestay::CancelToken;
use mixer::{Block, Knobs};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

/// After so long without audio the device is closed, and can sleep.
const LINGER: Duration = Duration::from_secs(2);

/// The samples in a block of the silence that keeps the clock going after a track's end.
const PADDING: usize = 1024;

/// How soon the thread notices that its take is over.
const STOP_CHECK: Duration = Duration::from_millis(10);

pub enum Event {
    /// With the moment at which the first sample will sound.
    Played(Taken, Instant),
    /// There will be no more audio of this take, for this reason.
    Lost(String),
}

struct Order {
    media: Arc<Media>,
    track: usize,
    take: u64,
    cue: Cue,
    cancel: CancelToken,
}

pub struct Loudspeaker {
    /// Where to tell the thread what to play. `None` is silence.
    orders: Sender<Option<Order>>,
    last_order: CancelToken,
    knobs: Arc<Knobs>,
    pub events: Receiver<Event>,
}

impl Loudspeaker {
    /// The device is opened when there is first something to play.
    pub fn new() -> std::io::Result<Self> {
        let (orders, queue) = unbounded();
        let (reports, events) = bounded(256);
        let knobs = Arc::<Knobs>::default();
        let shared = Arc::clone(&knobs);
        let work = move || {
            Worker { orders: queue, knobs: shared, events: reports, device: None, track: None }
                .run()
        };
        thread::Builder::new().name("Audio".into()).spawn(work)?;
        Ok(Self { orders, last_order: CancelToken::new(), knobs, events })
    }

    /// Takes must rise. Each silence counts as one.
    pub fn play(&mut self, media: &Arc<Media>, track: usize, take: u64, cue: Cue) {
        let cancel = CancelToken::new();
        std::mem::replace(&mut self.last_order, cancel.clone()).cancel();
        self.knobs.take.store(take, Relaxed);
        _ = self.orders.send(Some(Order { media: Arc::clone(media), track, take, cue, cancel }));
    }

    pub fn silence(&mut self) {
        self.last_order.cancel();
        self.knobs.take.fetch_add(1, Relaxed);
        _ = self.orders.send(None);
    }

    pub fn set_gain(&self, gain: f32) {
        self.knobs.gain.store(gain.to_bits(), Relaxed);
    }
}

impl Drop for Loudspeaker {
    fn drop(&mut self) {
        self.silence();
    }
}

struct Worker {
    orders: Receiver<Option<Order>>,
    knobs: Arc<Knobs>,
    events: Sender<Event>,
    device: Option<Device>,
    track: Option<(Arc<Media>, usize, Audio)>,
}

impl Worker {
    fn run(mut self) {
        loop {
            let patience = if self.device.is_some() { LINGER } else { Duration::MAX };
            match self.orders.recv_timeout(patience) {
                Ok(Some(order)) if !order.cancel.is_cancelled() => {
                    if let Some(why) =
                        self.play(&order).err().filter(|_| !order.cancel.is_cancelled())
                    {
                        _ = self.events.try_send(Event::Lost(why));
                    }
                }
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => self.device = None,
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Returns once the order has been cancelled, or the device has gone.
    fn play(&mut self, Order { media, track, take, cue, cancel }: &Order) -> Result<(), String> {
        let device = self.device.take().filter(|device| !device.is_gone());
        let device = device.map_or_else(|| Device::open(&self.knobs, &self.events), Ok)?;
        let device = self.device.insert(device);

        let unplayable = |error| format!("audio track {track} cannot be played ({error})");
        let known =
            self.track.take().filter(|known| Arc::ptr_eq(&known.0, media) && known.1 == *track);
        let audio = known.map_or_else(|| Audio::open(media, *track), |known| Ok(known.2));
        let (.., audio) =
            self.track.insert((Arc::clone(media), *track, audio.map_err(unplayable)?));
        audio.seek(*cue, device.rate, cancel).map_err(unplayable)?;

        let mut sent = 0;
        while !device.is_gone() && !cancel.is_cancelled() {
            let samples = audio.read();
            let time = cue.speed.played(cue.from) + Duration::from_secs(sent) / device.rate;
            let is_padding = samples.is_none();
            let samples = samples.unwrap_or_else(|| vec![[0.0; 2]; PADDING]);
            sent += samples.len() as u64;

            let mut block = Block { take: *take, time, samples, is_padding };
            while let Err(unsent) = device.blocks.send_timeout(block, STOP_CHECK) {
                if unsent.is_disconnected() || device.is_gone() || cancel.is_cancelled() {
                    return Ok(());
                }
                block = unsent.into_inner();
            }
        }
        Ok(())
    }
}
