//! The one loop that feeds a decoder and takes its frames, for jobs, trials, samples and the frame index alike.

use super::{VideoDecoder, software_decoder};
use crate::demux::Reader;
use crate::runtime::{CancelToken, Error, Result};
use framestay_av::{self as av, Packet, Stream, Threads};

/// Errors in a row, with no packet in between, after which a decoder is taken to be stuck.
const ERRORS_IN_A_ROW: usize = 64;

/// Where a decoder's packets come from.
pub trait PacketFeed {
    /// The video's next packet. `None` is the end.
    fn next_packet(&mut self) -> Result<Option<Packet>>;

    /// Makes one call of the decoder. A stage counts its time here.
    fn step<T>(&self, call: impl FnOnce() -> T) -> Result<T> {
        Ok(call())
    }
}

/// What a decoder has given.
pub enum Decoded {
    Frame(av::Frame),
    /// Some data could not be decoded. Later frames may be.
    Damage(av::Error),
    /// The decoder cannot go on, for this reason.
    Failure(String),
    End,
}

pub struct DecodeLoop {
    decoder: Box<dyn VideoDecoder>,
    has_ended: bool,
    errors_in_a_row: usize,
    /// The last frame's packet and its time in the file. Some decoders announce a frame twice.
    last_frame: Option<(u64, Option<i64>)>,
}

impl DecodeLoop {
    pub fn new(decoder: Box<dyn VideoDecoder>) -> Self {
        Self { decoder, has_ended: false, errors_in_a_row: 0, last_frame: None }
    }

    /// A plain decoder on the CPU, for looking at the first few frames of a stream that `reader` has.
    pub fn for_inspection(reader: &Reader, stream: &Stream) -> Result<Self> {
        let decoder = software_decoder(stream, Threads::Latency);
        Ok(Self::new(decoder.map_err(|error| reader.error(error))?))
    }

    /// Forgets all that it has been fed.
    pub fn reset(&mut self) {
        self.decoder.reset();
        self.has_ended = false;
        self.errors_in_a_row = 0;
        self.last_frame = None;
    }

    /// Feeds the decoder until it has something to give. The error is the feed's.
    pub fn next(&mut self, feed: &mut impl PacketFeed) -> Result<Decoded> {
        loop {
            match feed.step(|| self.decoder.receive())? {
                Ok(Some(frame)) if frame.repeats(&mut self.last_frame) => continue,
                Ok(Some(frame)) => return Ok(Decoded::Frame(frame)),
                Ok(None) if self.has_ended => return Ok(Decoded::End),
                Ok(None) => self.errors_in_a_row = 0,
                Err(error) if self.errors_in_a_row == ERRORS_IN_A_ROW => {
                    return Ok(Decoded::Failure(format!("it is stuck: {error}")));
                }
                Err(error) => {
                    self.errors_in_a_row += 1;
                    return Ok(Decoded::from(error));
                }
            }

            let packet = feed.next_packet()?;
            self.has_ended = packet.is_none();
            if let Err(error) = feed.step(|| self.decoder.send(packet.as_ref()))? {
                return Ok(Decoded::from(error));
            }
        }
    }

    /// The next frame, past any damage. The inner error says why the decoder gives none.
    pub fn next_frame(&mut self, feed: &mut impl PacketFeed) -> Result<Result<av::Frame, NoFrame>> {
        let mut last_damage = None;
        loop {
            match self.next(feed)? {
                Decoded::Frame(frame) => return Ok(Ok(frame)),
                Decoded::Damage(error) => last_damage = Some(error.to_string()),
                Decoded::Failure(reason) => return Ok(Err(NoFrame(Some(reason)))),
                Decoded::End => return Ok(Err(NoFrame(last_damage))),
            }
        }
    }
}

/// The last thing that went wrong before a decoder ended, if anything did.
pub struct NoFrame(pub Option<String>);

impl From<av::Error> for Decoded {
    fn from(error: av::Error) -> Self {
        if error.is_damage() { Self::Damage(error) } else { Self::Failure(error.to_string()) }
    }
}

/// The packets that a reader has next, which stay there for whoever reads them later.
pub struct Peeking<'a> {
    reader: &'a mut Reader,
    stream: usize,
    cancel: &'a CancelToken,
    /// How many of the reader's packets it is past, those of other streams included.
    pub passed: usize,
}

impl<'a> Peeking<'a> {
    pub fn new(reader: &'a mut Reader, stream: &Stream, cancel: &'a CancelToken) -> Self {
        Self { reader, stream: stream.index, cancel, passed: 0 }
    }
}

impl PacketFeed for Peeking<'_> {
    fn next_packet(&mut self) -> Result<Option<Packet>> {
        while let Some(packet) = self.reader.peek(self.passed)? {
            self.cancel.check()?;
            self.passed += 1;
            if packet.stream() == self.stream {
                return packet.repeat().map(Some).map_err(Error::failed);
            }
        }
        Ok(None)
    }
}

/// A reader's packets, which are taken from it. They end where it cannot read past damage.
pub struct Reading {
    pub reader: Reader,
    stream: usize,
    cancel: CancelToken,
}

impl Reading {
    pub fn new(reader: Reader, stream: &Stream, cancel: &CancelToken) -> Self {
        Self { reader, stream: stream.index, cancel: cancel.clone() }
    }
}

impl PacketFeed for Reading {
    fn next_packet(&mut self) -> Result<Option<Packet>> {
        loop {
            self.cancel.check()?;
            match self.reader.read() {
                Ok(Some(packet)) if packet.stream() != self.stream => {}
                Err(error) if !error.is_damage() => return Err(self.reader.error(error)),
                packet => return Ok(packet.unwrap_or_default()),
            }
        }
    }
}
