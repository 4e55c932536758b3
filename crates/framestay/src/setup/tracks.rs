//! What becomes of the tracks beside the video.

use super::Input;
use framestay_av::{SoundTranscoder, Stream, StreamKind};
use framestay_core::codec::Container;
use std::sync::Arc;

/// A sound track that goes into the output.
pub struct SoundTrack {
    pub stream: Arc<Stream>,
    /// `None` if it is copied.
    pub transcoder: Option<SoundTranscoder>,
}

/// The sound tracks of the output, and a warning for all that is left out.
pub fn choose(input: &Input, container: Container) -> (Vec<SoundTrack>, Vec<String>) {
    let (mut sound, mut warnings, mut left_out) = (Vec::new(), Vec::new(), Vec::new());

    for stream in
        input.reader.streams().iter().filter(|stream| stream.index != input.video.stream.index)
    {
        let name = format!("{} track {} ({})", stream.kind, stream.index, stream.codec);
        if stream.kind != StreamKind::Audio {
            left_out.push(name);
            continue;
        }
        match open_sound(stream, container, input) {
            Ok(transcoder) => sound.push(SoundTrack { stream: Arc::clone(stream), transcoder }),
            Err(cause) => warnings.push(format!("{name} is left out: {cause}")),
        }
    }

    if input.reader.container().chapters() > 0 {
        left_out.push("chapters".into());
    }
    if !left_out.is_empty() {
        warnings.push(format!(
            "only one video track and the sound are converted; left out: {}",
            left_out.join(", ")
        ));
    }
    (sound, warnings)
}

fn open_sound(
    stream: &Stream,
    container: Container,
    input: &Input,
) -> Result<Option<SoundTranscoder>, String> {
    let (channels, rate) = stream.sound_format();
    if channels == 0 || rate == 0 {
        return Err("it has no sound that can be read".into());
    }
    if container.holds_sound(&stream.codec) {
        return Ok(None);
    }
    SoundTranscoder::open(stream, container.sound_encoders(), input.cut.length())
        .map(Some)
        .map_err(|error| error.to_string())
}
