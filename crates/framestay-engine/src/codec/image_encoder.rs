//! The encoder of picture files. A GIF's pictures are PNG until its container has seen them all, and can fit a palette.

use super::VideoEncoder;
use crate::context::{MemoryKind, OpenContext, blame};
use crate::runtime::{Error, Result};
use framestay_av::{Description, Packet, PacketTiming};
use framestay_core::codec::Codec;
use framestay_core::layout::Plane;
use framestay_core::plan::{EncoderSetup, Failure};
use framestay_core::size::Size;
use framestay_interop::Frame;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ImageResult, Rgb, RgbImage};

const JPEG_QUALITY: u8 = 92;

pub struct ImageEncoder {
    description: Description,
    codec: Codec,
    coded: Option<Packet>,
}

impl ImageEncoder {
    pub fn open(
        context: &OpenContext,
        setup: &EncoderSetup,
    ) -> Result<Box<dyn VideoEncoder>, Failure> {
        let facts = context.video_facts();
        let description = Description::pictures(&facts).map_err(blame(setup.part()))?;
        Ok(Box::new(Self { description, codec: facts.target.codec, coded: None }))
    }
}

/// The picture that has these planes of green, blue and red.
pub fn interleave(planes: &[Plane], size: Size) -> RgbImage {
    let mut picture = RgbImage::new(size.width, size.height);
    for (y, row) in picture.rows_mut().enumerate() {
        let [green, blue, red] = [0, 1, 2].map(|plane| planes[plane].row(y));
        for (x, pixel) in row.enumerate() {
            *pixel = Rgb([red[x], green[x], blue[x]]);
        }
    }
    picture
}

/// The bytes of a JPEG file, or for any other `codec` of a PNG file.
pub fn encode_picture(picture: &DynamicImage, codec: Codec) -> ImageResult<Vec<u8>> {
    let mut bytes = Vec::new();
    match codec {
        Codec::Jpeg => {
            picture.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))?
        }
        _ => picture.write_with_encoder(PngEncoder::new(&mut bytes))?,
    }
    Ok(bytes)
}

/// `picture` with the transparency in a plane of 16 bits.
fn with_alpha(picture: DynamicImage, alpha: &Plane) -> DynamicImage {
    let mut picture = picture.into_rgba8();
    for (y, row) in picture.rows_mut().enumerate() {
        for (pixel, &opacity) in row.zip(alpha.row(y).as_chunks().0) {
            pixel[3] = ((u32::from(u16::from_le_bytes(opacity)) + 128) / 257) as u8;
        }
    }
    picture.into()
}

impl VideoEncoder for ImageEncoder {
    fn description(&self) -> &Description {
        &self.description
    }

    fn accepts(&self) -> MemoryKind {
        MemoryKind::SYSTEM
    }

    fn send(&mut self, frame: Option<Frame>) -> Result<()> {
        let Some(frame) = frame else { return Ok(()) };
        let planes = frame.planes().map_err(Error::failed)?;
        let mut picture = DynamicImage::from(interleave(&planes, frame.info.format.size));
        if let Some(alpha) = &frame.alpha {
            picture = with_alpha(picture, &alpha.planes().map_err(Error::failed)?[0]);
        }
        let bytes = encode_picture(&picture, self.codec).map_err(Error::failed)?;
        let timing = PacketTiming {
            pts: frame.info.time.ticks,
            is_keyframe: true,
            ..PacketTiming::default()
        };
        self.coded = Some(Packet::new(&bytes, timing).map_err(Error::failed)?);
        Ok(())
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        Ok(self.coded.take())
    }
}
