//! Sound and subtitles for a job in segments. They are read once, from start to end, beside the lanes.

use crate::pipeline::{Crew, Muxer, PACKET_QUEUE, Post, SideTracks, Worker};
use crate::setup::{Contents, Input, Router};
use crate::{CancelToken, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::{Output, Packet, StreamKind, Track};
use framestay_core::time::{Fraction, Timestamp};
use std::collections::BTreeMap;
use std::time::Duration;

const TICK: Fraction = Fraction::MICROSECOND;

/// No container stores one track this far behind another, so the file is not read further past a cut.
const PAST_THE_CUT: Duration = Duration::from_secs(60);

/// What a packet takes in memory beside its bytes, about.
const PACKET_OVERHEAD: usize = 512;

/// Finished packets, in the order of their times.
pub struct Sound {
    /// Absent once it has closed.
    queue: Option<Receiver<(Track, Packet)>>,
    /// By time and then by arrival.
    held: BTreeMap<(i64, u64), (Track, Packet)>,
    arrivals: u64,
    bytes: usize,
    /// Each track, with whether it tells how far the file has been read, and the latest time that it has had.
    tracks: Vec<(Track, bool, i64)>,
}

impl Sound {
    /// Puts stages of `crew` to work on the tracks, if there are any.
    pub fn start(crew: &Crew, router: &Router, contents: Contents, muxer: &Muxer) -> Result<Self> {
        // A subtitle may be stored long before it is due.
        let is_sound: Vec<_> =
            contents.tracks.iter().map(|track| track.stream.kind == StreamKind::Audio).collect();
        let has_sound = is_sound.contains(&true);
        let tracks = muxer
            .others
            .iter()
            .zip(is_sound)
            .map(|(&track, is_sound)| (track, is_sound || !has_sound, i64::MIN));
        let mut sound = Self {
            queue: None,
            held: BTreeMap::new(),
            arrivals: 0,
            bytes: 0,
            tracks: tracks.collect(),
        };

        if !router.input.side_streams.is_empty() {
            let (input, cancel) = (router.input.clone(), router.cancel.clone());
            let packets = crew.stage(Post::Demux, PACKET_QUEUE, move |worker, output| {
                read(&input, &cancel, worker, output)
            })?;
            let mut sides = SideTracks::new(contents.tracks, &muxer.others, &router.input);
            sound.queue = Some(crew.stage(Post::Sound, PACKET_QUEUE, move |worker, output| {
                sides.run(worker, &packets, output)
            })?);
        }
        Ok(sound)
    }

    /// The queue, while it is open and fewer than so many bytes are held.
    pub fn queue_with_room(&self, bytes: usize) -> Option<Receiver<(Track, Packet)>> {
        self.queue.clone().filter(|_| self.bytes < bytes)
    }

    /// Takes what came from the queue. `None` is its end.
    pub fn hold(&mut self, output: &Output, next: Option<(Track, Packet)>) {
        let Some((track, packet)) = next else {
            self.queue = None;
            return;
        };
        let mut time = output.time_of(track, &packet).map_or(i64::MIN, |time| time.ticks_of(TICK));
        if let Some((_, _, latest)) = self.tracks.iter_mut().find(|(known, ..)| *known == track) {
            time = time.max(*latest);
            *latest = time;
        }
        (self.arrivals, self.bytes) =
            (self.arrivals + 1, self.bytes + PACKET_OVERHEAD + packet.data().len());
        self.held.insert((time, self.arrivals), (track, packet));
    }

    /// The next packet that is due by `time`, or at all, which it may wait for.
    pub fn next_due(
        &mut self,
        worker: &Worker,
        output: &Output,
        time: Option<Timestamp>,
    ) -> Option<(Track, Packet)> {
        let time = time.map_or(i64::MAX, |time| time.ticks_of(TICK));
        loop {
            if let Some(first) = self.held.first_entry().filter(|first| first.key().0 <= time) {
                let (track, packet) = first.remove();
                self.bytes -= PACKET_OVERHEAD + packet.data().len();
                return Some((track, packet));
            }
            let is_past = self.tracks.iter().any(|&(_, tells, latest)| tells && latest > time);
            let next = worker.each(self.queue.as_ref().filter(|_| !is_past)?).next();
            self.hold(output, next);
        }
    }
}

/// The lanes tell of any damage, as they read the same bytes.
fn read(
    input: &Input,
    cancel: &CancelToken,
    worker: &Worker,
    output: &Sender<Packet>,
) -> Result<()> {
    let (mut reader, _) = input.read_again(None, cancel)?;
    reader.read_only(&input.side_streams);
    let after_zero = input
        .cut
        .length()
        .map(|length| Timestamp::from(length.saturating_add(PAST_THE_CUT)).ticks_of(TICK));
    let last =
        after_zero.map_or(i64::MAX, |ticks| ticks.saturating_add(input.cut.zero().ticks_of(TICK)));

    while !worker.must_stop() {
        let packet = match worker.step(|| Ok(reader.read()))? {
            Ok(Some(packet)) => packet,
            Err(error) if !error.is_damage() => return Err(reader.error(error)),
            _ => break,
        };
        let Some(stream) = reader.streams().get(packet.stream()) else { continue };
        let is_past = packet
            .time()
            .is_some_and(|time| Timestamp::new(time, stream.tick).ticks_of(TICK) > last);
        if is_past || (input.side_streams.contains(&stream.index) && !worker.send(output, packet)) {
            break;
        }
    }
    Ok(())
}
