//! A file's packets, with a look ahead that loses none of them.
//!
//! Inspecting a video and trying decoders on it all need its first packets, and so does the job.

use super::chain::Chain;
use super::timestamp_fixer::TimestampFixer;
use crate::runtime::{Access, CancelToken, Error, Result, check_not_in_use};
use framestay_av::{self as av, Location, Packet, Stream};
use framestay_core::clock::Break;
use framestay_core::time::Timestamp;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

/// How much is read in search of a first picture: minutes of most video, and many frames of any.
const LOOK_AHEAD_BYTES: usize = 1 << 30;

/// How much is held in search of a later keyframe. With one this far away, decoding is the slow part.
const KEYFRAME_SEARCH_BYTES: usize = 64 << 20;

pub struct Reader {
    location: Location,
    input: av::Input,
    /// For several clips, what reads them in place of `input`, which then only describes the first.
    chain: Option<Box<Chain>>,
    timestamp_fixer: TimestampFixer,
    ahead: VecDeque<Packet>,
    ahead_bytes: usize,
    /// The number of each stream's last packet. A packet's number is its place in the file, or else one more than the
    /// last, so that numbers rise and do not depend on where reading began.
    numbers: BTreeMap<usize, u64>,
    /// The offset that is added to all times.
    shift: Timestamp,
}

impl Reader {
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        let path = location.name();
        // The system's words for a missing file are plainer than FFmpeg's.
        match path.metadata() {
            _ if !location.is_named() => {}
            Err(error) => return Err(Error::input(path, error)),
            Ok(metadata) if metadata.is_dir() => return Err(Error::input(path, "it is a folder")),
            Ok(metadata) if metadata.is_file() && metadata.len() == 0 => {
                return Err(Error::input(path, "it is empty"));
            }
            Ok(_) => check_not_in_use(path, Access::Reading)
                .map_err(|cause| Error::input(path, cause))?,
        }

        let input = av::Input::open(&location).map_err(|error| Error::input(path, error))?;
        Ok(Self::of(location, input))
    }

    fn of(location: Location, input: av::Input) -> Self {
        let timestamp_fixer = TimestampFixer::new(&input);
        let chain = match &location {
            Location::Clips(joined) => Some(Box::new(Chain::new(joined))),
            _ => None,
        };
        Self {
            chain,
            location,
            input,
            timestamp_fixer,
            ahead: VecDeque::new(),
            ahead_bytes: 0,
            numbers: BTreeMap::new(),
            shift: Timestamp::ZERO,
        }
    }

    /// Another, at the start of the same file.
    pub fn again(&self) -> Result<Self> {
        Self::open(&self.location)
    }

    /// Another reader at the start of the same file, which opens sooner. Its packets may lack their `dts` and duration.
    pub fn again_for_inspection(&self) -> Result<Self> {
        let input = self.input.again_for_inspection(&self.location);
        Ok(Self::of(self.location.clone(), input.map_err(|error| self.error(error))?))
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn path(&self) -> &Path {
        self.location.name()
    }

    /// An error that names the file.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(self.path(), cause)
    }

    pub fn container(&self) -> &av::Input {
        &self.input
    }

    pub fn chapters(&self) -> Vec<av::Chapter> {
        match &self.location {
            Location::Clips(joined) => joined.chapters.clone(),
            _ => self.input.chapters(),
        }
    }

    /// The input's streams. Those that begin late are added as they are read.
    pub fn streams(&self) -> &[Arc<Stream>] {
        self.chain.as_ref().map_or(self.input.streams(), |chain| chain.streams())
    }

    /// Whether tracks may begin or change anywhere in it, and it can be read ahead to find them.
    pub fn can_be_surveyed(&self) -> bool {
        self.chain.is_none() && self.input.may_add_tracks() && self.location.can_be_read_again()
    }

    /// Whether it has several broadcast programs, whose times have nothing to do with each other.
    pub fn has_several_clocks(&self) -> bool {
        self.timestamp_fixer.has_several_clocks()
    }

    /// Where the clock of `stream` started again or leapt, as far as the file has been read.
    pub fn breaks_of(&self, stream: &Stream) -> impl DoubleEndedIterator<Item = Break> + use<'_> {
        let shifted = |&Break { time, leap }: &Break| {
            let ticks = time.ticks.saturating_add(self.shift.ticks_of(time.time_base));
            Break { time: Timestamp::new(ticks, time.time_base), leap }
        };
        self.timestamp_fixer.breaks(stream).iter().map(shifted)
    }

    /// Moves all times from here on, once after a seek.
    pub fn shift(&mut self, by: Timestamp) {
        self.shift = by;
        for packet in &mut self.ahead {
            shift(packet, by, self.input.streams());
        }
    }

    /// Spares it the streams that are not `wanted`, unless it needs them to mend the clock.
    pub fn read_only(&mut self, wanted: &[usize]) {
        if !self.input.clock_may_jump() {
            self.input.read_only(wanted);
        }
    }

    /// The packet that comes `index` places after the next, without taking it. `None` is the end.
    pub fn peek(&mut self, index: usize) -> Result<Option<&Packet>> {
        while self.ahead.len() <= index {
            if self.ahead_bytes > LOOK_AHEAD_BYTES {
                return Err(self.error("no picture could be decoded from its first gigabyte"));
            }
            let Some(packet) = self.fetch().map_err(|error| self.error(error))? else { break };
            self.ahead_bytes += packet.data().len();
            self.ahead.push_back(packet);
        }
        Ok(self.ahead.get(index))
    }

    /// The next packet of `stream`, if it has been looked at.
    pub fn next_of(&self, stream: &Stream) -> Option<&Packet> {
        self.ahead.iter().find(|packet| packet.stream() == stream.index)
    }

    /// Takes the next packet. `None` is the end.
    pub fn read(&mut self) -> av::Result<Option<Packet>> {
        let Some(packet) = self.ahead.pop_front() else { return self.fetch() };
        self.ahead_bytes -= packet.data().len();
        Ok(Some(packet))
    }

    fn fetch(&mut self) -> av::Result<Option<Packet>> {
        let packet = match &mut self.chain {
            Some(chain) => chain.read().map_err(|error| av::Error::new(error.to_string()))?,
            None => self.timestamp_fixer.read(&mut self.input)?,
        };
        let Some(mut packet) = packet else { return Ok(None) };
        let next = self.numbers.get(&packet.stream()).map_or(0, |last| last + 1);
        let number = packet.position().unwrap_or(0).max(next);
        self.numbers.insert(packet.stream(), number);
        packet.set_number(number);
        shift(&mut packet, self.shift, self.input.streams());
        Ok(Some(packet))
    }

    /// Reads on until the packet of `stream` that has this number is next. It gets any headers that were passed.
    pub fn skip_to_packet(
        &mut self,
        stream: &Stream,
        number: u64,
        cancel: &CancelToken,
    ) -> Result<()> {
        let mut headers = None;
        let is_earlier =
            |packet: &&Packet| packet.stream() != stream.index || packet.number() < Some(number);
        while let Some(packet) = self.peek(0)?.filter(is_earlier) {
            cancel.check()?;
            if let Some(new) = packet.new_extradata()
                && packet.stream() == stream.index
            {
                headers = Some(new.to_vec());
            }
            _ = self.read();
        }

        let next = self.ahead.front_mut().filter(|next| next.new_extradata().is_none());
        let given = next.zip(headers).map(|(next, headers)| next.set_new_extradata(&headers));
        given.transpose().map(drop).map_err(|error| self.error(error))
    }

    /// Reads on until the last keyframe of `stream` that is shown by `ticks` is next.
    pub fn skip_to_time(
        &mut self,
        stream: &Stream,
        ticks: i64,
        cancel: &CancelToken,
    ) -> Result<()> {
        let mut index = 0;
        while self.ahead_bytes < KEYFRAME_SEARCH_BYTES
            && let Ok(Some(packet)) = self.peek(index)
        {
            cancel.check()?;
            let is_ours = packet.stream() == stream.index;
            if is_ours && packet.dts() > Some(ticks) {
                break;
            }

            let is_useful =
                is_ours && packet.is_keyframe() && packet.time().is_some_and(|time| time <= ticks);
            if let Some(number) = packet.number()
                && is_useful
            {
                self.skip_to_packet(stream, number, cancel)?;
                index = 0;
            }
            index += 1;
        }
        Ok(())
    }

    /// Goes to about the keyframe before `ticks` of `stream`, and says whether the container could.
    pub fn seek(&mut self, stream: &Stream, ticks: i64) -> bool {
        if self.chain.is_some() {
            return false;
        }
        self.forget();
        self.input.seek(stream, ticks).inspect_err(|error| tracing::debug!("{error}")).is_ok()
    }

    /// Goes to a byte of a transport or program stream. Breaks in the clock before it are then not closed.
    pub fn seek_to_byte(&mut self, byte: u64) -> Result<()> {
        self.forget();
        self.input.seek_to_byte(byte).map_err(|error| self.error(error))
    }

    fn forget(&mut self) {
        (self.ahead, self.ahead_bytes, self.numbers) = Default::default();
        self.timestamp_fixer = TimestampFixer::new(&self.input);
        self.shift = Timestamp::ZERO;
    }
}

fn shift(packet: &mut Packet, by: Timestamp, streams: &[Arc<Stream>]) {
    if let Some(stream) = streams.get(packet.stream())
        && by.ticks != 0
    {
        packet.shift(by.ticks_of(stream.time_base));
    }
}
