//! Video encoders, whose packets get right headers whatever FFmpeg and the driver state.

mod headers;
mod prores;
mod session;
mod trial;

pub use session::{Coder, Session, check_option};

use crate::codec_context::find_encoder;
use crate::error::call;
use crate::{
    Description, Error, Frame, HardwareDevice, Packet, Reformatter, Result, SurfacePool,
    VideoFacts, compat, ff,
};
use framestay_core::codec::Codec;
use framestay_core::color::Matrix;
use framestay_core::fields::FieldOrder;
use headers::BitstreamFilter;

/// The byte of a DNxHR frame that names its colour volume, and the bits for BT.2020 (SMPTE ST 2019-1).
const DNXHR_BT2020: (usize, u8) = (0x2c, 1 << 1);

/// What an encoder is opened with.
#[derive(Clone, Copy)]
pub struct EncoderConfig<'a> {
    /// FFmpeg's name for it.
    pub name: &'a str,
    /// FFmpeg's options for it.
    pub options: &'a [(&'a str, String)],
    /// The video that the encoder makes.
    pub facts: VideoFacts,
    /// How far it may reorder frames, whatever it says.
    pub reordering: u32,
    /// Whether it is a GPU's, the platform's own or a plug-in's. Few of those write chroma siting.
    pub is_hardware: bool,
    /// The GPU of an encoder that uploads frames itself.
    pub device: Option<&'a HardwareDevice>,
    /// The pool that its frames come from, if they are surfaces.
    pub surfaces: Option<&'a SurfacePool>,
}

impl EncoderConfig<'_> {
    /// The format of the samples that it is given, and whether an original's must move for that.
    fn sample_format(&self) -> Result<(ff::AVPixelFormat, bool)> {
        match &self.facts.original {
            Some(original) => original.format_for(find_encoder(self.name)?),
            None => Ok((self.facts.pixel_format()?, false)),
        }
    }
}

/// A video encoder.
pub struct Encoder {
    coder: Box<dyn Coder>,
    description: Description,
    facts: VideoFacts,
    sample_format: ff::AVPixelFormat,
    takes_surfaces: bool,
    is_hardware: bool,
    /// For original frames whose samples must move.
    repacker: Option<Reformatter>,
    reordering: u32,
    siting: Option<BitstreamFilter>,
    extractor: Option<BitstreamFilter>,
    /// Whether the next frame is to be a keyframe.
    owes_keyframe: bool,
}

impl Encoder {
    /// Takes over a session that was opened with `config`.
    pub fn new(config: &EncoderConfig, session: Session) -> Result<Self> {
        let Session { mut description, reordering, coder } = session;
        let target = config.facts.target;
        let (sample_format, repacks) = config.sample_format()?;

        description.note_stated_extradata();
        let mut siting = None;
        if config.is_hardware {
            siting = BitstreamFilter::writing_siting(&target, &description)?;
        }
        if let Some(siting) = &siting {
            description.replace_extradata(siting.extradata())?;
        }

        Ok(Self {
            coder,
            facts: config.facts,
            sample_format,
            takes_surfaces: config.surfaces.is_some(),
            is_hardware: config.is_hardware,
            repacker: repacks.then(Reformatter::default),
            reordering: reordering.max(config.reordering),
            siting,
            extractor: BitstreamFilter::extracting_headers(target.codec, &description)?,
            description,
            owes_keyframe: false,
        })
    }

    /// Takes a frame that is shown from `time` for `duration` ticks, once [`receive`](Self::receive) has run dry.
    pub fn send(
        &mut self,
        frame: Frame,
        alpha: Option<&Frame>,
        fields: Option<FieldOrder>,
        time: i64,
        duration: i64,
    ) -> Result<()> {
        self.check_format(&frame)?;
        let frame = match (&mut self.repacker, alpha) {
            (Some(repacker), _) => repacker.repack(&frame, self.sample_format)?,
            (None, _) if !self.facts.target.alpha => frame,
            (None, Some(alpha)) => frame.with_alpha(alpha, self.sample_format)?,
            (None, None) => return Err(Error::new("a frame came without its transparency")),
        };
        self.submit(frame, fields, time, duration)
    }

    /// Makes the next frame a keyframe.
    pub fn force_keyframe(&mut self) {
        self.owes_keyframe = true;
    }

    /// Ends the stream, so that the remaining packets can be received.
    pub fn send_end(&mut self) -> Result<()> {
        self.coder.send(None)
    }

    /// The next packet, with the times that the encoder states, or `None` until more is sent.
    pub fn receive(&mut self) -> Result<Option<Packet>> {
        let Some(packet) = self.coder.receive()? else { return Ok(None) };
        let packet = self.mend(packet)?;
        if self.is_hardware && packet.is_keyframe() {
            headers::check(&self.in_band_headers(&packet)?, self.description.extradata())?;
        }
        Ok(Some(packet))
    }

    /// The most places by which it shows a frame earlier than it codes it.
    pub fn reordering(&self) -> u32 {
        self.reordering
    }

    /// The track that it makes.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The track that the encoder makes, to be changed.
    pub fn description_mut(&mut self) -> &mut Description {
        &mut self.description
    }

    /// Fails for a frame that it was not opened for.
    pub fn check_format(&self, frame: &Frame) -> Result<()> {
        let same_pixels = match self.facts.original {
            Some(original) => frame.sample_format() == original.format,
            None => frame.pixel() == Some(self.facts.target.format.pixel),
        };
        let in_its_memory = frame.is_surface() == self.takes_surfaces;
        if same_pixels && frame.size() == self.facts.target.format.size && in_its_memory {
            Ok(())
        } else {
            Err(Error::new(format!(
                "the video changes to {} {}, and one track cannot keep both that and its first format",
                frame.size(),
                frame.format_name()
            )))
        }
    }

    /// Sends a frame that has the encoder's samples.
    fn submit(
        &mut self,
        mut frame: Frame,
        fields: Option<FieldOrder>,
        time: i64,
        duration: i64,
    ) -> Result<()> {
        let raw = frame.raw_mut();
        if !self.takes_surfaces {
            // The same layout may go by two names.
            raw.format = self.sample_format.0;
        }
        raw.pts = time;
        raw.sample_aspect_ratio = self.description.context.sample_aspect_ratio;
        (
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_location,
        ) = self.facts.tags();
        compat::set_frame_duration(raw, duration);
        compat::set_coding_flags(raw, fields);
        if std::mem::take(&mut self.owes_keyframe) {
            raw.pict_type = ff::AVPictureType::I;
        }
        // What came with a decoded frame describes the source, and encoders would write some of it.
        while raw.nb_side_data > 0 {
            // SAFETY: the list has an entry, which the call removes.
            unsafe { ff::av_frame_remove_side_data(raw, (**raw.side_data).type_) };
        }
        self.coder.send(Some(&frame))
    }

    /// Writes into a packet what its encoder leaves out or gets wrong.
    fn mend(&mut self, mut packet: Packet) -> Result<Packet> {
        let target = &self.facts.target;
        match target.codec {
            // FFmpeg's encoder says BT.709 of every frame, and decoders believe that over the container.
            Codec::Dnxhr if target.format.color.matrix == Matrix::Bt2020 => {
                let (at, bits) = DNXHR_BT2020;
                if let Some(byte) = data_mut(&mut packet)?.get_mut(at) {
                    *byte |= bits;
                }
            }
            Codec::Prores => {
                if target.alpha && prores::leaves_alpha_open() {
                    let data = prores::complete_alpha(packet.data());
                    let data = data.ok_or_else(|| Error::new("it made a malformed frame"))?;
                    packet = packet.with_data(&data)?;
                }
                prores::tag(data_mut(&mut packet)?, self.facts.tags());
            }
            _ => {}
        }
        match &mut self.siting {
            Some(siting) if packet.is_keyframe() => siting.apply(&packet),
            _ => Ok(packet),
        }
    }

    /// Empty if the keyframe has none.
    fn in_band_headers(&mut self, keyframe: &Packet) -> Result<Vec<u8>> {
        let Some(extractor) = &mut self.extractor else { return Ok(Vec::new()) };
        Ok(extractor.apply(keyframe)?.new_extradata().unwrap_or_default().to_vec())
    }
}

fn data_mut(packet: &mut Packet) -> Result<&mut [u8]> {
    let raw = packet.raw_mut();
    // SAFETY: once it is writable, the packet's bytes are its alone, and never null.
    unsafe {
        call("copying a packet", || ff::av_packet_make_writable(raw))?;
        Ok(std::slice::from_raw_parts_mut(raw.data, raw.size as usize))
    }
}
