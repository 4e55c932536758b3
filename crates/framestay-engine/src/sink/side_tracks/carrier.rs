//! One track of the input on its way into an output.

use super::{Emit, emit_all};
use crate::demux::{Damage, Timeline};
use crate::runtime::{Error, Result, Warning, Worker};
use crate::sink::cue_trimmer::CueTrimmer;
use crate::sink::output_streams::is_lossless;
use crate::sink::{SideSource, SideTrack, StreamMode, shortfall};
use crate::source::inventory::track_name;
use crate::source::subtitles::Charset;
use framestay_av::{Packet, StreamKind};
use framestay_core::cues::is_position_telemetry;
use framestay_core::time::Timestamp;

pub struct Carrier {
    source: SideTrack,
    /// Audio's times must not fall, while cues may begin together and only need moving.
    timeline: Timeline,
    cues: CueTrimmer,
    zero: i64,
    /// The last packets of lossy audio before time zero, on which what follows depends.
    lead_in: Vec<Packet>,
    /// The number of the last packet.
    last: Option<u64>,
    /// When the packets so far end, on the input's timeline.
    reached: i64,
    past_end: bool,
    damage: Damage,
}

impl Carrier {
    pub fn new(track: SideTrack, SideSource { trim, damage, .. }: &SideSource) -> Self {
        let time_base = track.stream.time_base;
        Self {
            timeline: Timeline::for_audio(*trim, time_base),
            cues: CueTrimmer::new(*trim, &track.stream),
            zero: trim.zero().ticks_of(time_base),
            source: track,
            lead_in: Vec::new(),
            last: None,
            reached: i64::MIN,
            past_end: false,
            damage: damage.clone(),
        }
    }

    pub fn is_past_end(&self) -> bool {
        self.past_end || self.cues.past_end
    }

    /// Takes a packet of any track, or `None` after the last, and says whether the output still takes any.
    pub fn take(
        &mut self,
        worker: &Worker,
        packet: Option<&Packet>,
        emit: &mut Emit,
    ) -> Result<bool> {
        match packet {
            Some(packet) if packet.stream() != self.source.stream.index => Ok(true),
            Some(packet) => self.carry(worker, packet.repeat().map_err(Error::failed)?, emit),
            None => self.finish(worker, emit).map(|()| true),
        }
    }

    fn carry(&mut self, worker: &Worker, packet: Packet, emit: &mut Emit) -> Result<bool> {
        // A run that takes over from another reads some of the same packets.
        if packet.number() <= self.last {
            return Ok(true);
        }
        self.last = packet.number();
        let end =
            packet.time().unwrap_or(self.reached).saturating_add(packet.duration().unwrap_or(0));
        self.reached = self.reached.max(end);
        if self.source.hides_positions
            && is_position_telemetry(&String::from_utf8_lossy(packet.data()))
        {
            return Ok(true);
        }

        let packets = match self.source.captions {
            Some(_) => self.trim_captions(Some(&packet))?,
            None if self.is_audio() => self.trim_audio(packet),
            None => self.cues.trim(packet)?,
        };
        for packet in packets {
            while let Some(silence) = self.fill_gap(worker, &packet)? {
                if !emit_all(silence, emit)? || worker.must_stop() {
                    return Ok(false);
                }
            }
            if !emit_all(self.convert(worker, Some(packet))?, emit)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn finish(&mut self, worker: &Worker, emit: &mut Emit) -> Result<()> {
        let mut last_cues = self.trim_captions(None)?;
        last_cues.extend(self.cues.finish());
        for packet in last_cues.into_iter().map(Some).chain([None]) {
            emit_all(self.convert(worker, packet)?, emit)?;
        }

        let stream = &self.source.stream;
        let in_output =
            |ticks: i64| Timestamp::new(ticks.saturating_sub(self.zero), stream.time_base);
        let Some(end) = self.source.declared_end else { return Ok(()) };
        match shortfall::of_track(
            &track_name(stream),
            in_output(self.reached),
            in_output(end.ticks),
        ) {
            Some(shortfall) => self.damage.fell_short(worker.stats(), &shortfall),
            None => Ok(()),
        }
    }

    /// The next piece of the silence that encoded audio needs before `packet`.
    fn fill_gap(&mut self, worker: &Worker, packet: &Packet) -> Result<Option<Vec<Packet>>> {
        let StreamMode::Audio(transcoder) = &mut self.source.mode else { return Ok(None) };
        worker.step(|| transcoder.fill_gap(packet).map_err(Error::failed))
    }

    fn is_audio(&self) -> bool {
        self.source.stream.kind == StreamKind::Audio
    }

    /// Gives a packet its time in the output, and returns those that belong there now.
    fn trim_audio(&mut self, mut packet: Packet) -> Vec<Packet> {
        // A demuxer that never learnt the format of a late track has one time for all the packets of a piece.
        if let Some(duration) =
            self.source.stream.packet_duration().filter(|_| packet.duration().is_none())
        {
            packet.set_duration(duration);
            if packet.is_continuation() {
                packet.forget_time();
            }
        }
        let duration = packet.duration().unwrap_or(1);
        let time = self.timeline.place(packet.time(), duration);
        packet.set_time(time);

        self.past_end |= time >= self.timeline.end();
        if self.past_end {
            return Vec::new();
        }
        if time.saturating_add(duration) <= 0 {
            let stands_alone = is_lossless(&self.source.stream.codec);
            // Those that a decoder drops as priming must come from before the trimmed start.
            if time <= -self.source.stream.priming().ticks_of(self.source.stream.time_base) {
                self.lead_in.clear();
            }
            self.lead_in.extend((!stands_alone).then_some(packet));
            return Vec::new();
        }
        self.lead_in.drain(..).chain([packet]).collect()
    }

    /// Trims the cues that closed captions make. `None` is their end.
    fn trim_captions(&mut self, packet: Option<&Packet>) -> Result<Vec<Packet>> {
        let Some(reader) = &mut self.source.captions else { return Ok(Vec::new()) };
        let cues = reader.read(packet).map_err(Error::failed)?;
        self.cues.trim_all(cues)
    }

    /// Brings a cue of text to UTF-8, which every container asks for. Any other packet stays as it is.
    fn in_utf8(&self, worker: &Worker, packet: Packet, time: Timestamp) -> Result<Packet> {
        let SideTrack { stream, charset, .. } = &self.source;
        let recoded = charset.recode(stream, packet)?;
        if recoded.is_garbled {
            let fault = format!("subtitle track {} is not {}", stream.index, charset.name());
            let outcome = format!("some of its letters are lost; {}", Charset::REMEDY);
            self.damage.found(worker, &fault, time, &outcome)?;
        }
        Ok(recoded.packet)
    }

    /// Warns, once, of what its converter has had to do by `time`.
    fn tell_of_changes(&self, worker: &Worker, time: Timestamp) {
        let (change, outcome) = match &self.source.mode {
            StreamMode::Adts(copier) if copier.is_encoding() => {
                ("changes its format", "it is encoded again, with its first channels and rate")
            }
            StreamMode::Audio(transcoder) if transcoder.has_mixed_down() => {
                ("changes its format", "it is mixed down to its first channels")
            }
            StreamMode::Subtitles(transcoder) if transcoder.has_shortened() => {
                ("has more cues at once than timed text can show", "the oldest end early")
            }
            _ => return,
        };
        let kind = self.source.stream.kind;
        let index = self.source.stream.index;
        let near = self.damage.seconds(time);
        worker.stats().warn(Warning::TrackChanges { kind, index, change, near, outcome });
    }

    /// What goes into the output for a packet, or at the end.
    fn convert(&mut self, worker: &Worker, packet: Option<Packet>) -> Result<Vec<Packet>> {
        let time = Timestamp::new(
            packet.as_ref().and_then(Packet::time).unwrap_or(0),
            self.source.stream.time_base,
        );
        let packet = packet.map(|packet| self.in_utf8(worker, packet, time)).transpose()?;
        let converted = worker.step(|| {
            Ok(match (&mut self.source.mode, packet) {
                (StreamMode::Audio(transcoder), packet) => transcoder.transcode(packet.as_ref()),
                (StreamMode::Adts(copier), packet) => copier.copy(packet),
                (StreamMode::Subtitles(transcoder), packet) => transcoder.transcode(packet),
                (_, packet) => Ok(packet.into_iter().collect()),
            })
        })?;

        let kind = self.source.stream.kind;
        let index = self.source.stream.index;
        self.tell_of_changes(worker, time);
        match converted {
            Err(error) if error.is_damage() || !self.is_audio() => {
                let outcome =
                    if self.is_audio() { "it is silent there" } else { "that cue is left out" };
                self.damage.found(
                    worker,
                    &format!("{kind} track {index} is damaged"),
                    time,
                    outcome,
                )?;
                Ok(Vec::new())
            }
            result => result.map_err(|error| {
                Error::failed(format_args!("{kind} track {index} failed: {error}"))
            }),
        }
    }
}
