//! The stage that reads the file and sorts its packets.

use super::crew::Worker;
use crate::Result;
use crate::input::Reader;
use crate::setup::Input;
use crossbeam_channel::Sender;
use framestay_av::Packet;

/// Once the video is past the cut, sound or subtitles that are still owed are looked for through this many more
/// video packets. A track that ended early would otherwise have the whole file read.
const SOUND_SEARCH: usize = 2_000;

pub struct Demux {
    reader: Reader,
    video: usize,
    /// Video packets that the decoder had while it was being opened.
    already_decoded: usize,
    sound: Vec<usize>,
}

impl Demux {
    pub fn new(input: Input, already_decoded: usize, sound: Vec<usize>) -> Self {
        Self { reader: input.reader, video: input.video.stream.index, already_decoded, sound }
    }

    /// Reads until the file ends, or both stages have closed their queues because they have enough.
    pub fn run(
        mut self,
        worker: &Worker,
        to_decode: &Sender<Packet>,
        to_sound: &Sender<Packet>,
    ) -> Result<()> {
        let (mut unwanted_video, mut sound_wanted) = (0, !self.sound.is_empty());

        while !worker.must_stop()
            && (unwanted_video == 0 || (sound_wanted && unwanted_video < SOUND_SEARCH))
        {
            let packet = match worker.work(|| self.reader.read()) {
                Ok(Some(packet)) => packet,
                Ok(None) => break,
                Err(error) if error.is_damage() => {
                    worker.warn(format!("the input is damaged, and was converted as far as it could be read: {error}"));
                    break;
                }
                Err(error) => return Err(self.reader.error(error)),
            };

            if packet.stream() == self.video {
                match self.already_decoded.checked_sub(1) {
                    Some(left) => self.already_decoded = left,
                    None => unwanted_video += usize::from(to_decode.send(packet).is_err()),
                }
            } else if self.sound.contains(&packet.stream()) {
                sound_wanted = to_sound.send(packet).is_ok();
            }
        }
        Ok(())
    }
}
