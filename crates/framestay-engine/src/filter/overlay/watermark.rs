//! A picture in the top right corner.

use super::margin;
use crate::runtime::{Error, Result};
use framestay_core::crop::Area;
use framestay_core::overlay::Patch;
use framestay_core::size::Size;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult};
use std::path::Path;

/// A watermark is shrunk until it has no more than this part of the picture's width and height.
const LARGEST_PART: f64 = 0.2;

/// The picture of a PNG or JPEG file, upright.
pub fn read_picture(path: &Path) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

pub fn read(path: &Path) -> Result<DynamicImage> {
    read_picture(path).map_err(|error| {
        Error::input(path, format_args!("a watermark is a PNG or JPEG file: {error}"))
    })
}

/// The watermark in a file, for pictures of this `size`.
pub fn fitted(path: &Path, size: Size) -> Result<Patch> {
    let mut logo = read(path)?.into_rgba8();
    // Scaling must not spread the colour of what is clear.
    for image::Rgba([color @ .., opacity]) in logo.pixels_mut() {
        *color = color.map(|part| ((u32::from(part) * u32::from(*opacity) + 127) / 255) as u8);
    }

    let room = |picture: u32, own: u32| LARGEST_PART * f64::from(picture) / f64::from(own);
    let scale = room(size.width, logo.width()).min(room(size.height, logo.height()));
    if scale < 1.0 {
        let [width, height] =
            [logo.width(), logo.height()].map(|side| ((f64::from(side) * scale) as u32).max(1));
        logo = imageops::resize(&logo, width, height, FilterType::Triangle);
    }
    let left = size.width - logo.width() - margin(size);
    let area = Area { left, top: margin(size), size: Size::new(logo.width(), logo.height()) };
    Ok(Patch { area, pixels: logo.pixels().map(|pixel| pixel.0).collect() })
}
