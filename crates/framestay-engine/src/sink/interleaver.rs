//! The one interleaver, which puts the other tracks' packets between the video's: for a whole job, for segments that
//! are joined, and for a writer.

use super::side_tracks::SideTracks;
use super::{Muxer, OutputFile, OutputStreams, SideQueue, SideSource, SideTrack, Track};
use crate::runtime::{
    Done, PACKET_QUEUE, ProgressState, Queue, Result, StageGroup, StageId, Worker, queue,
};
use crossbeam_channel::{Receiver, Sender, never, select_biased};
use framestay_av::{Description, Packet, StreamKind};
use framestay_core::time::{Fraction, Timestamp};
use std::collections::BTreeMap;
use std::sync::Arc;

const TIME_BASE: Fraction = Fraction::MICROSECOND;

/// What a packet takes in memory beside its bytes, about.
const PACKET_OVERHEAD: usize = 512;

pub struct Interleaver {
    pub muxer: Muxer,
    /// The way in for packets that come with the video's. Those are written as they come, and FFmpeg orders them:
    /// waiting for one would hold up the very demuxer that it must come from.
    from_video_demuxer: Option<Arc<Sender<Packet>>>,
    /// The finished packets of the other tracks. It is absent once it has closed.
    queue: Option<Queue<(Track, Packet)>>,
    /// Packets that are not due yet, by time and then by arrival.
    held: BTreeMap<(i64, u64), (Track, Packet)>,
    /// The cues of added files, which are all known from the start, with the next last.
    added: Vec<(i64, Track, Packet)>,
    arrivals: u64,
    held_bytes: usize,
    /// So many bytes are taken ahead of their turn, while it waits for video.
    pub read_ahead: usize,
    tracks: Vec<TrackState>,
    ends_with_video: bool,
}

struct TrackState {
    /// Whether it tells how far the file has been read. A subtitle may be stored long before it is due.
    tells_progress: bool,
    /// The latest time that it has had.
    latest: i64,
}

impl Interleaver {
    /// Creates the file, and starts the stages of its other tracks in `stages`.
    pub fn start(
        file: &OutputFile,
        video: Option<&Description>,
        mut streams: OutputStreams,
        source: Option<SideSource>,
        stages: &mut StageGroup,
    ) -> Result<Self> {
        let mut interleaver = Self::new(file, video, &mut streams)?;
        if let Some(source) = source {
            interleaver.start_side_tracks(streams, source, stages)?;
        }
        Ok(interleaver)
    }

    /// Creates the file. It takes the packets that any of the `streams` have already.
    pub fn new(
        file: &OutputFile,
        video: Option<&Description>,
        streams: &mut OutputStreams,
    ) -> Result<Self> {
        let muxer = Muxer::start(file, video, streams)?;
        let is_audio = |track: &SideTrack| track.stream.kind == StreamKind::Audio;
        let has_audio = streams.tracks.iter().any(is_audio);
        let state =
            |track| TrackState { tells_progress: is_audio(track) || !has_audio, latest: i64::MIN };
        let tracks = streams.tracks.iter().map(state).collect();

        let mut added = Vec::new();
        for (place, source) in streams.tracks.iter_mut().enumerate() {
            let track = Track::Side(place);
            for cue in source.packets.iter_mut().flat_map(std::mem::take) {
                added.push((
                    muxer.time_of(track, &cue).map_or(0, |time| time.ticks_of(TIME_BASE)),
                    track,
                    cue,
                ));
            }
        }
        added.sort_by_key(|&(time, ..)| time);
        added.reverse();

        Ok(Self {
            tracks,
            muxer,
            from_video_demuxer: None,
            queue: None,
            held: BTreeMap::new(),
            added,
            arrivals: 0,
            held_bytes: 0,
            read_ahead: 0,
            ends_with_video: false,
        })
    }

    fn start_side_tracks(
        &mut self,
        mut streams: OutputStreams,
        source: SideSource,
        stages: &mut StageGroup,
    ) -> Result<()> {
        if streams.timed_streams().is_empty() {
            return Ok(());
        }
        self.ends_with_video = source.ends_with_video;
        let (sender, packets) = queue(PACKET_QUEUE);
        if source.comes_with_video {
            self.from_video_demuxer = Some(Arc::new(sender));
        } else {
            let wanted = streams.timed_streams();
            let source = source.clone();
            stages.spawn(StageId::Demux, move |worker| {
                source.read(source.open()?, &wanted, worker, |packet| {
                    Ok(worker.send(&sender, packet))
                })
            })?;
        }

        let finished = stages.stage(StageId::Audio, PACKET_QUEUE, move |worker, output| {
            SideTracks::open(std::mem::take(&mut streams.tracks), &source, worker)?
                .run(worker, &packets, output)
        });
        self.queue = Some(finished?);
        Ok(())
    }

    /// The queue that the video's demuxer must pass the other streams to, if it must.
    pub fn side_queue(&self) -> Option<SideQueue> {
        self.from_video_demuxer.as_ref().map(Arc::downgrade)
    }

    /// Waits for the next item of `video`, and meanwhile takes the other tracks' packets. `None` means that the queue
    /// has closed, or that the stage must stop.
    pub fn receive<T>(&mut self, worker: &Worker, video: &Receiver<T>) -> Result<Option<T>> {
        let nothing = never();
        loop {
            let has_room = self.from_video_demuxer.is_some() || self.held_bytes < self.read_ahead;
            let others = if has_room { self.queue.as_deref() } else { None };
            let next = select_biased! {
                recv(worker.stop_signal()) -> _ => return Ok(None),
                recv(others.unwrap_or(&nothing)) -> next => next.ok(),
                recv(video) -> item => return Ok(item.ok()),
            };
            self.hold(next);
            if self.from_video_demuxer.is_some() {
                self.write_held(worker, i64::MAX)?;
            }
        }
    }

    /// Writes a packet of the video, after those that are due before it.
    pub fn write_video(&mut self, worker: &Worker, packet: Packet) -> Result<()> {
        if let Some(time) = self.muxer.time_of(Track::Video, &packet) {
            self.write_due(worker, time)?;
        }
        worker.step(|| self.muxer.write(Track::Video, packet))
    }

    /// Writes the other tracks' packets that are due by `time`, and waits for them where it may.
    pub fn write_due(&mut self, worker: &Worker, time: Timestamp) -> Result<()> {
        let time = time.ticks_of(TIME_BASE);
        self.write_added(worker, time)?;
        if self.from_video_demuxer.is_some() {
            return Ok(());
        }
        self.write_until(worker, time)
    }

    fn write_added(&mut self, worker: &Worker, time: i64) -> Result<()> {
        while let Some((_, track, cue)) = self.added.pop_if(|(due, ..)| *due <= time) {
            worker.step(|| self.muxer.write(track, cue))?;
        }
        Ok(())
    }

    /// Writes the rest of the other tracks and ends the file, unless the stage must stop. A file that has had no frame
    /// for its video is left unfinished.
    pub fn finish(mut self, worker: &Worker) -> Result<()> {
        self.from_video_demuxer = None;
        let last_of_video =
            self.muxer.video_end.map_or(i64::MAX, |end| end.ticks_of(TIME_BASE) - 1);
        self.write_added(worker, last_of_video)?;
        self.write_until(worker, if self.ends_with_video { last_of_video } else { i64::MAX })?;
        if worker.must_stop() || (self.muxer.video_end.is_some() && self.muxer.frames == 0) {
            return Ok(());
        }
        worker.step(|| self.muxer.finish(worker))
    }

    fn write_until(&mut self, worker: &Worker, time: i64) -> Result<()> {
        loop {
            self.write_held(worker, time)?;
            let is_past =
                self.tracks.iter().any(|state| state.tells_progress && state.latest > time);
            match &self.queue {
                Some(queue) if !is_past => self.hold(worker.receive(queue)),
                _ => return Ok(()),
            }
        }
    }

    fn write_held(&mut self, worker: &Worker, time: i64) -> Result<()> {
        while let Some(first) = self.held.first_entry().filter(|first| first.key().0 <= time) {
            let (track, packet) = first.remove();
            self.held_bytes -= PACKET_OVERHEAD + packet.data().len();
            if self.muxer.video_end.is_none() {
                self.tell_progress(worker, track, &packet);
            }
            worker.step(|| self.muxer.write(track, packet))?;
        }
        Ok(())
    }

    /// An output without video has come as far as its audio.
    fn tell_progress(&self, worker: &Worker, track: Track, packet: &Packet) {
        let Some(time) = self.muxer.time_of(track, packet) else { return };
        let end = Timestamp::new(
            time.ticks.saturating_add(packet.duration().unwrap_or(1)),
            time.time_base,
        );
        let done = Done { frames: 0, length: end.to_duration() };
        worker.stats().set_progress(ProgressState { done, lanes: 1, ..ProgressState::default() });
    }

    /// Takes what came from the queue. `None` is its end.
    fn hold(&mut self, next: Option<(Track, Packet)>) {
        let Some((track, packet)) = next else {
            self.queue = None;
            return;
        };
        let due = self.muxer.time_of(track, &packet);
        let mut time = due.map_or(i64::MIN, |time| time.ticks_of(TIME_BASE));
        if let Track::Side(place) = track {
            let state = &mut self.tracks[place];
            time = time.max(state.latest);
            state.latest = time;
        }
        self.arrivals += 1;
        self.held_bytes += PACKET_OVERHEAD + packet.data().len();
        self.held.insert((time, self.arrivals), (track, packet));
    }
}
