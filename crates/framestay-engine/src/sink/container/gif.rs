//! An animated GIF. Its pictures wait on the disk as PNG until all are known, and one palette can be fitted to them.

use super::{ContainerWriter, Track, Written};
use crate::runtime::Worker;
use framestay_av::{Description, Packet};
use framestay_core::palette::{Histogram, UNCHANGED};
use framestay_core::size::Size;
use framestay_core::time::{Fraction, Timestamp};
use image::{ImageFormat, RgbImage};
use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

/// A GIF's clock. Browsers show a picture of fewer than two ticks for ten.
const TIME_BASE: Fraction = Fraction::new(1, 100).unwrap();
const SHORTEST_DELAY: i64 = 2;

pub struct GifWriter {
    path: PathBuf,
    size: Size,
    time_base: Fraction,
    spool: File,
    /// When each picture in the spool is shown, and its bytes.
    pictures: Vec<(i64, usize)>,
    end: i64,
    histogram: Histogram,
}

impl GifWriter {
    pub fn open(path: &Path, video: &Description) -> Written<Self> {
        Ok(Self {
            path: path.to_owned(),
            size: video.size(),
            time_base: video.time_base(),
            spool: tempfile::tempfile_in(path.parent().unwrap_or(path))?,
            pictures: Vec::new(),
            end: 0,
            histogram: Histogram::default(),
        })
    }
}

fn decode(png: &[u8]) -> Written<RgbImage> {
    Ok(image::load_from_memory_with_format(png, ImageFormat::Png)?.into_rgb8())
}

/// The smallest frame that turns the indices which are `shown` into the `wanted` ones.
fn difference(wanted: &[u8], shown: Option<&[u8]>, width: usize) -> gif::Frame<'static> {
    let changed = |place: usize| match shown {
        Some(shown) if shown[place] == wanted[place] => UNCHANGED,
        _ => wanted[place],
    };
    let mut corners = None;
    for place in (0..wanted.len()).filter(|&place| changed(place) != UNCHANGED) {
        let [x, y] = [place % width, place / width];
        let [left, top, right, _] = corners.unwrap_or([x, y, x, y]);
        corners = Some([left.min(x), top, right.max(x), y]);
    }
    let [left, top, right, bottom] = corners.unwrap_or_default();
    let places = (top..=bottom).flat_map(|y| y * width + left..=y * width + right);
    gif::Frame {
        left: left as u16,
        top: top as u16,
        width: (right + 1 - left) as u16,
        height: (bottom + 1 - top) as u16,
        buffer: places.map(changed).collect(),
        transparent: shown.map(|_| UNCHANGED),
        dispose: gif::DisposalMethod::Keep,
        ..gif::Frame::default()
    }
}

impl ContainerWriter for GifWriter {
    fn write(&mut self, _: Track, packet: Packet) -> Written {
        let timing = packet.timing();
        let in_ticks = |ticks| Timestamp::new(ticks, self.time_base).ticks_of(TIME_BASE);
        let time = in_ticks(timing.pts);
        self.end = in_ticks(timing.pts.saturating_add(timing.duration));
        if self.pictures.last().is_some_and(|&(last, _)| time - last < SHORTEST_DELAY) {
            return Ok(());
        }
        self.histogram.add(decode(packet.data())?.as_chunks().0);
        self.spool.write_all(packet.data())?;
        self.pictures.push((time, packet.data().len()));
        Ok(())
    }

    fn finish(mut self: Box<Self>, worker: &Worker) -> Written {
        let mut palette = self.histogram.palette();
        let width = self.size.width as usize;
        let file = BufWriter::new(File::create(&self.path)?);
        let mut encoder = gif::Encoder::new(
            file,
            width.try_into()?,
            self.size.height.try_into()?,
            palette.table().as_flattened(),
        )?;
        encoder.set_repeat(gif::Repeat::Infinite)?;

        self.spool.rewind()?;
        let ends = self.pictures.iter().skip(1).map(|&(time, _)| time).chain([self.end]);
        let mut shown: Option<Vec<u8>> = None;
        for (&(time, bytes), end) in self.pictures.iter().zip(ends) {
            if worker.must_stop() {
                return Ok(());
            }
            let mut png = vec![0; bytes];
            self.spool.read_exact(&mut png)?;
            let wanted = palette.dither(decode(&png)?.as_chunks().0, width, shown.as_deref());
            let mut frame = difference(&wanted, shown.as_deref(), width);
            frame.delay = (end - time).clamp(SHORTEST_DELAY, u16::MAX.into()) as u16;
            encoder.write_frame(&frame)?;
            shown = Some(wanted);
        }
        Ok(encoder.into_inner()?.flush()?)
    }
}
