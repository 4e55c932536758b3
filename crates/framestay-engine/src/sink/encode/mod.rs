//! The sink that encodes: a stage for the encoder, and one that writes its packets.

mod bitrate;
mod reorder;
mod stage;

use crate::codec::{Codecs, VideoEncoder};
use crate::context::{MemoryKind, OpenContext};
use crate::runtime::{
    ENCODER_QUEUE, Fault, PACKET_QUEUE, Result, Shared, StageContext, StageGroup, StageId, Worker,
    queue, shared,
};
use crate::sink::{Checkpoint, Inlet, Needs, OutputFrame, SideData, Sink};
use crate::source::{FrameObserver, Tap};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::{Description, Packet, VideoFacts};
use framestay_core::plan::{Failure, Part, PinnedTrack, Route};
use framestay_core::pool::CancelScope;
use stage::Encode;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// The queue for the packets of the input's other streams.
pub type SideQueue = Weak<Sender<Packet>>;

/// What keeps the packets of a video track: a file, or a segment.
pub trait PacketSink: Send {
    /// Forgets any packets that it has, and begins a track. It may start stages of its own in `stages`, and ask for
    /// the input's other streams.
    fn begin(&mut self, track: &Description, stages: &mut StageGroup) -> Result<Option<SideQueue>>;

    /// Writes groups of packets until their queue closes, and then ends the track unless the stage must stop.
    fn write_all(&mut self, worker: &Worker, groups: &Receiver<Vec<Packet>>) -> Result<()>;
}

/// On a route without an encoder, it only counts frames.
#[derive(Default)]
pub struct EncodeSink {
    /// The encoder from when it is open until it runs, and while it does.
    open: Option<OpenEncoder>,
    encoding: Option<Stages<OutputFrame>>,
    track: Option<Track>,
    packet_sink: Option<Shared<dyn PacketSink>>,
    /// The side data of a track that has no frame yet.
    side_data: Option<SideData>,
    needs: Option<Needs>,
}

struct OpenEncoder {
    encoder: Box<dyn VideoEncoder>,
    route: Route,
    facts: VideoFacts,
    keyframe_interval: Option<Duration>,
}

/// Stages that outlast runs. They end when the sender of their queue is dropped.
struct Stages<T> {
    group: StageGroup,
    queue: Option<Arc<Sender<T>>>,
}

/// The track that is being written.
struct Track {
    muxing: Stages<Vec<Packet>>,
    pinned: PinnedTrack,
    extradata: Vec<u8>,
    side_data: Option<Shared<SideData>>,
    side_queue: Option<SideQueue>,
}

impl<T> Stages<T> {
    fn queue(&self) -> Weak<Sender<T>> {
        self.queue.as_ref().map_or_else(Weak::new, Arc::downgrade)
    }

    /// Closes their queue, and says whether they have finished.
    fn finish(&mut self) -> bool {
        self.queue = None;
        self.group.has_finished()
    }
}

impl EncodeSink {
    /// Has its packets go to `packet_sink`, with the source's `side_data` written into them. It must have one before
    /// its encoder starts.
    pub fn write_to(&mut self, packet_sink: Shared<dyn PacketSink>, side_data: Option<SideData>) {
        self.packet_sink = Some(packet_sink);
        self.side_data = side_data;
    }

    /// The track that its encoder would make, until that starts.
    pub fn description(&self) -> Option<&Description> {
        self.open.as_ref().map(|open| open.encoder.description())
    }

    fn begin_track(&self, open: &OpenEncoder, context: &StageContext) -> Result<Track> {
        let packet_sink = self.packet_sink.clone().expect("an encoder has a place for its packets");
        let description = open.encoder.description();
        let mut group = StageGroup::new(context, CancelScope::default());
        let side_queue = packet_sink.lock().begin(description, &mut group)?;

        let (sender, groups) = queue(PACKET_QUEUE);
        group.spawn(StageId::Mux, move |worker| packet_sink.lock().write_all(worker, &groups))?;
        Ok(Track {
            muxing: Stages { group, queue: Some(Arc::new(sender)) },
            pinned: open.route.pinned_track(),
            extradata: description.headers().to_vec(),
            side_data: self.side_data.clone().map(shared),
            side_queue,
        })
    }

    fn start_encoder(
        &mut self,
        open: OpenEncoder,
        context: &StageContext,
        checkpoint: &Checkpoint,
    ) -> Result<()> {
        let track = match self.track.take() {
            Some(track) => track,
            None => self.begin_track(&open, context)?,
        };
        let track = self.track.insert(track);

        let mut group = StageGroup::new(context, CancelScope::default());
        match open.encoder.accepts() {
            MemoryKind::Gpu(gpu) => group.use_hardware(vec![gpu]),
            _ if open.route.encoder_part().and_then(Part::gpu).is_some() => {
                group.use_hardware(Vec::new())
            }
            _ => {}
        }
        let side_data = track.side_data.clone();
        let mut encode = Encode::new(open, side_data, checkpoint, track.muxing.queue());
        let (sender, frames) = queue(ENCODER_QUEUE);
        group.spawn(StageId::Encode, move |worker| encode.run(worker, &frames))?;
        self.encoding = Some(Stages { group, queue: Some(Arc::new(sender)) });
        Ok(())
    }
}

impl Sink for EncodeSink {
    fn open(&mut self, context: &OpenContext, codecs: &Codecs) -> Result<(), Failure> {
        let route = context.route;
        let is_other = |open: &mut OpenEncoder| {
            open.route.encoder != route.encoder || open.route.target.format != route.target.format
        };
        // A card has only so many sessions, so the old one goes first.
        self.open.take_if(is_other);
        let Some(setup) = &route.encoder else { return Ok(()) };
        if self.open.is_some() || self.encoding.is_some() {
            return Ok(());
        }

        let encoder = codecs.open_encoder(context, &bitrate::less_metadata(context, setup))?;
        let memory = encoder.accepts();
        // Kernels are ordered behind those that made their frames.
        let is_finished = !matches!(memory, MemoryKind::Gpu(_));
        self.needs = Some(Needs { memory, frames_held: encoder.frames_held(), is_finished });
        self.open = Some(OpenEncoder {
            encoder,
            route: route.clone(),
            facts: context.video_facts(),
            keyframe_interval: context.request.keyframe_interval(),
        });
        Ok(())
    }

    fn connect(&mut self, _: &OpenContext) -> Result<Needs, Failure> {
        Ok(self.needs.clone().unwrap_or(Needs::finished(MemoryKind::Any)))
    }

    fn start(&mut self, context: &StageContext, checkpoint: &Checkpoint) -> Result<Inlet> {
        if let Some(open) = self.open.take() {
            self.start_encoder(open, context, checkpoint)?;
        }
        let (Some(encoding), Some(track)) = (&self.encoding, &self.track) else {
            return Ok(counting(checkpoint.clone()));
        };

        let frames = encoding.queue();
        let observer = |side_data: Shared<SideData>| -> Arc<FrameObserver> {
            Arc::new(move |frame, time, stats| side_data.lock().note(frame, time, stats))
        };
        Ok(Inlet {
            take: Box::new(move |worker, frame| worker.send_to(&frames, frame)),
            tap: Tap {
                side_packets: track.side_queue.clone(),
                on_frame: track.side_data.clone().map(observer),
            },
        })
    }

    fn pinned_track(&self) -> Option<PinnedTrack> {
        self.track.as_ref().map(|track| track.pinned.clone())
    }

    fn fault(&self) -> Option<Fault> {
        let muxing = self.track.as_ref().and_then(|track| track.muxing.group.fault());
        muxing.or_else(|| self.encoding.as_ref()?.group.fault())
    }

    fn finish(&mut self) -> bool {
        self.encoding.as_mut().is_none_or(Stages::finish)
            && self.track.as_mut().is_none_or(|track| track.muxing.finish())
    }

    fn close_encoder(&mut self) {
        self.open = None;
        self.encoding = None;
        self.needs = None;
    }

    /// A track has one encoder and one set of headers, so with any other it begins anew.
    fn keep_or_give_up(&mut self) -> bool {
        let extradata = self.description().map(|description| description.headers().to_vec());
        self.track.take_if(|track| Some(&track.extradata) != extradata.as_ref());
        self.track.is_some()
    }
}

/// The way into a sink that keeps nothing.
fn counting(checkpoint: Checkpoint) -> Inlet {
    let take = move |worker: &Worker, OutputFrame { frame, position }| {
        worker.stats().count(position.frames, &frame.info);
        checkpoint.note_written(position);
        true
    };
    Inlet { take: Box::new(take), tap: Tap::default() }
}
