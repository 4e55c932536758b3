//! Writing the frames that were found into a whole file, each with its times.

use super::index::{Index, sample_time_base};
use super::reference::Reference;
use crate::{Container, Error, Result};
use framestay_av::{self as av, Description, Output, Packet, PacketTiming, Parser};
use framestay_core::copy_times::{CopyTimes, Stated};
use framestay_core::salvage::{Window, use_start_codes};
use framestay_core::time::{Fraction, Timestamp};
use std::fs::File;
use std::ops::Range;
use std::path::Path;

pub struct Rebuild<'a> {
    pub input: &'a Path,
    pub reference: &'a Reference,
    pub index: &'a Index,
    /// The video's frames a second.
    pub rate: Fraction,
}

impl Rebuild<'_> {
    /// Writes the file at `path`, which errors call by `name`. `beat` is told the frames that it has.
    pub fn write(
        &self,
        path: &Path,
        name: &Path,
        container: Container,
        beat: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let unwritable = |error: av::Error| Error::output(name, error);
        let (mut output, video, audio) = self.start(path, container).map_err(unwritable)?;
        let mut frames = self.open()?;
        let mut samples = self.open()?;
        let mut sound = self.audio_packets().peekable();

        let stream = &self.reference.video.stream;
        let mut parser =
            Parser::open(stream).map_err(Error::failed)?.expect("both codecs have a parser");
        let mut times = CopyTimes::new(stream.reordering());
        let mut waiting = self.index.video.iter();
        let mut written = 0;
        loop {
            beat(written)?;
            let next = waiting.next();
            let timed = match next {
                Some((range, is_keyframe)) => {
                    let mut bytes = self.read(&mut frames, range)?;
                    if self.reference.is_in_band {
                        use_start_codes(&mut bytes);
                    }
                    let timing =
                        PacketTiming { is_keyframe: *is_keyframe, ..PacketTiming::default() };
                    let packet = Packet::new(&bytes, timing).map_err(Error::failed)?;
                    let stated =
                        Stated { order: parser.read(&packet).0, pts: None, dts: None, duration: 1 };
                    times.push(packet, stated)
                }
                None => times.drain(),
            };
            let due = match &timed {
                Some((_, times)) => {
                    Timestamp::new(times.dts, self.rate.inverse()).ticks_of(Fraction::MICROSECOND)
                }
                None if next.is_some() => continue,
                None => i64::MAX,
            };
            while let Some((range, time, duration)) =
                sound.next_if(|(_, time, _)| time.ticks_of(Fraction::MICROSECOND) <= due)
            {
                let timing = PacketTiming {
                    pts: time.ticks,
                    dts: Some(time.ticks),
                    duration,
                    is_keyframe: true,
                };
                let packet =
                    Packet::new(&self.read(&mut samples, range)?, timing).map_err(Error::failed)?;
                output.write(audio.expect("audio has a track"), packet).map_err(unwritable)?;
            }
            let Some((mut packet, times)) = timed else {
                return output.finish().map_err(unwritable);
            };
            packet.set_times(times);
            output.write(video, packet).map_err(unwritable)?;
            written += 1;
        }
    }

    /// The output, with its video's track and any audio's. It gets none of a good file's tags, which are not its own.
    fn start(
        &self,
        path: &Path,
        container: Container,
    ) -> av::Result<(Output, av::Track, Option<av::Track>)> {
        let source = &self.reference.video;
        let mut stream = source.stream.try_clone()?;
        stream.time_base = self.rate.inverse();
        stream.frame_rate = Some(self.rate);

        let mut output = Output::create(path, container)?;
        let video =
            output.add_video(None, &Description::of_copy(&stream, source.stated_hdr, false)?)?;
        output.copy_presentation(video, &source.stream, source.source.orientation)?;
        let mut audio = None;
        if let Some(reference) = &self.reference.audio
            && !self.index.audio.is_empty()
        {
            let mut stream = reference.stream.try_clone()?;
            stream.time_base = sample_time_base(&stream);
            audio = Some(output.add_copy(&stream)?);
        }
        output.start().map(|()| (output, video, audio))
    }

    /// Each packet of the audio, with its time and its samples.
    fn audio_packets(&self) -> impl Iterator<Item = (&Range<u64>, Timestamp, i64)> {
        self.reference.audio.iter().flat_map(|audio| {
            let time_base = sample_time_base(&audio.stream);
            let lost = Timestamp::new(self.index.lost_frames as i64, self.rate.inverse());
            let mut next = audio.start(self.index.leading_audio()).ticks_of(time_base)
                - lost.ticks_of(time_base);
            self.index.audio.iter().map(move |(range, samples)| {
                next += samples;
                (range, Timestamp::new(next - samples, time_base), *samples)
            })
        })
    }

    fn open(&self) -> Result<Window<File>> {
        File::open(self.input)
            .and_then(Window::new)
            .map_err(|error| Error::input(self.input, error))
    }

    fn read(&self, file: &mut Window<File>, range: &Range<u64>) -> Result<Vec<u8>> {
        let bytes = file.at(range.start, (range.end - range.start) as usize);
        bytes.map(<[u8]>::to_vec).map_err(|error| Error::input(self.input, error))
    }
}
