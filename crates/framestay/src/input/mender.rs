//! A file's packets, with stray times taken away and the breaks in its clock closed.

use framestay_av::{self as av, Packet, Stream, StreamKind};
use framestay_core::clock::{Clock, Times};
use framestay_core::strays::Strays;
use framestay_core::time::Timestamp;
use std::collections::VecDeque;
use std::sync::Arc;

/// A bound on what is held, for demuxers whose packets all look like continuations.
const LONGEST_PIECE: usize = 256;

/// Packets that have one time in the file.
type Piece = Vec<Packet>;

pub struct Mender {
    streams: Vec<Arc<Stream>>,
    /// For a container whose clock may break.
    clock: Option<Clock>,
    /// For each stream whose packets have times that should rise. Other containers may only guess when
    /// a picture is decoded, so there the frames are judged instead.
    strays: Vec<Option<Strays<Piece>>>,
    ready: VecDeque<av::Result<Packet>>,
    /// Where the clock broke, in order.
    breaks: Vec<Timestamp>,
}

impl Mender {
    pub fn new(input: &av::Input, streams: &[Arc<Stream>]) -> Self {
        let clock = input.clock_may_jump().then(Clock::default);
        let judge = |stream: &Arc<Stream>| {
            let rises = stream.kind == StreamKind::Audio
                || (stream.kind == StreamKind::Video && clock.is_some());
            rises.then(|| Strays::new(stream.tick))
        };
        let strays = streams.iter().map(judge).collect();
        Self {
            streams: streams.to_vec(),
            clock,
            strays,
            ready: VecDeque::new(),
            breaks: Vec::new(),
        }
    }

    /// The next packet of `input`. `None` is the end.
    pub fn read(&mut self, input: &mut av::Input) -> av::Result<Option<Packet>> {
        while self.ready.is_empty() {
            match input.read() {
                Ok(Some(packet)) => self.take(packet),
                end => {
                    self.ready.extend(
                        self.strays
                            .iter_mut()
                            .flatten()
                            .filter_map(Strays::finish)
                            .flatten()
                            .map(Ok),
                    );
                    self.ready.extend(end.transpose());
                    break;
                }
            }
        }
        Ok(self.ready.pop_front().transpose()?.map(|packet| self.mend(packet)))
    }

    /// The mended times at which the clock has broken so far.
    pub fn breaks(&self) -> &[Timestamp] {
        &self.breaks
    }

    fn take(&mut self, packet: Packet) {
        let Some(Some(strays)) = self.strays.get_mut(packet.stream()) else {
            return self.ready.push_back(Ok(packet));
        };
        let has_room = |piece: &&mut Piece| piece.len() < LONGEST_PIECE;
        if let Some(piece) = strays.held().filter(has_room).filter(|_| packet.is_continuation()) {
            return piece.push(packet);
        }

        let time = packet.decode_time();
        for (mut piece, is_stray) in strays.push(vec![packet], time) {
            piece.iter_mut().filter(|_| is_stray).for_each(Packet::forget_time);
            self.ready.extend(piece.into_iter().map(Ok));
        }
    }

    fn mend(&mut self, mut packet: Packet) -> Packet {
        let (Some(clock), Some(stream)) = (&mut self.clock, self.streams.get(packet.stream()))
        else {
            return packet;
        };
        let ticks = match (stream.kind, packet.decode_time().zip(packet.time())) {
            (StreamKind::Video | StreamKind::Audio, Some((decoded, presented))) => {
                let (decoded, duration) =
                    (Timestamp::new(decoded, stream.tick), packet.duration().unwrap_or(0));
                clock.follow(stream.index, Times { decoded, presented, duration })
            }
            _ => clock.offset(stream.tick),
        };
        self.breaks.extend(clock.last_break().filter(|time| self.breaks.last() != Some(time)));
        packet.shift(ticks);
        packet
    }
}
