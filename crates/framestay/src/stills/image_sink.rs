//! Where stills go: each into a file of its own, or all onto one sheet.

use crate::destination::{Destination, Inputs};
use crate::{Codec, Error, ErrorKind, Result};
use framestay_core::layout::Plane;
use framestay_core::named;
use framestay_core::size::Size;
use framestay_engine::codec::{encode_picture, interleave};
use framestay_engine::runtime::Done;
use image::{Rgb, RgbImage, imageops};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The pixels between and around a sheet's tiles, and their colour.
const GUTTER: u32 = 4;
const GUTTER_COLOR: Rgb<u8> = Rgb([24; 3]);
/// The longest side of a sheet, which then takes 800 MB.
const LONGEST_SIDE: u32 = 16_384;

named! {
    /// The kind of file that stills are.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum StillFormat {
        /// Lossless, with 8 bits a channel.
        #[default]
        Png = "png",
        /// Smaller, at a quality of 92.
        Jpeg = "jpeg",
    }
}

/// The files of one job.
pub(super) struct ImageSink {
    pub input: PathBuf,
    /// The input, and all that is read with it.
    pub inputs: Inputs,
    pub folder: PathBuf,
    pub format: StillFormat,
    pub overwrite: bool,
    /// Columns and rows, for a contact sheet.
    pub grid: Option<[u32; 2]>,
    pub times: Vec<Duration>,
    /// How many of those have their picture.
    pub taken: usize,
    pub sheet: Option<RgbImage>,
    pub files: Vec<PathBuf>,
}

impl ImageSink {
    /// Makes the folder, and fails now if any file is in the way.
    pub fn prepare(&self) -> Result<()> {
        fs::create_dir_all(&self.folder).map_err(|error| Error::output(&self.folder, error))?;
        match self.grid {
            Some(_) => Destination::check(&self.inputs, &self.path("sheet"), self.overwrite),
            None => self.times.iter().try_for_each(|&time| {
                Destination::check(&self.inputs, &self.path(&clock(time)), self.overwrite)
            }),
        }
    }

    /// Takes green, blue and red planes as the picture of the next `count` times.
    pub fn add(&mut self, planes: &[Plane], size: Size, count: usize) -> Result<()> {
        let picture = interleave(planes, size);
        for index in self.taken..self.taken + count {
            match self.grid {
                Some(grid) => self.paste(&picture, grid, index as u32)?,
                None => self.write(&picture, &clock(self.times[index]))?,
            }
            self.taken += 1;
        }
        Ok(())
    }

    /// The stills that are taken, and the time from the first to the last of them.
    pub fn done(&self) -> Done {
        let last = self.times[self.taken.saturating_sub(1)];
        Done { frames: self.taken as u64, length: last - self.times[0] }
    }

    /// Writes the sheet, if there is one, and returns all the files.
    pub fn finish(&mut self) -> Result<Vec<PathBuf>> {
        if let Some(sheet) = self.sheet.take() {
            self.write(&sheet, "sheet")?;
        }
        Ok(std::mem::take(&mut self.files))
    }

    fn paste(&mut self, tile: &RgbImage, [columns, rows]: [u32; 2], index: u32) -> Result<()> {
        let [across, down] = [tile.width() + GUTTER, tile.height() + GUTTER];
        let size = Size::new(columns * across + GUTTER, rows * down + GUTTER);
        if size.width.max(size.height) > LONGEST_SIDE {
            let message = format!(
                "the sheet would be {size}, and no side may pass {LONGEST_SIDE}; choose a smaller size"
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }

        let sheet = self
            .sheet
            .get_or_insert_with(|| RgbImage::from_pixel(size.width, size.height, GUTTER_COLOR));
        let [x, y] = [index % columns * across, index / columns * down]
            .map(|place| i64::from(place + GUTTER));
        imageops::replace(sheet, tile, x, y);
        Ok(())
    }

    fn write(&mut self, picture: &RgbImage, label: &str) -> Result<()> {
        let path = self.path(label);
        let codec = if self.format == StillFormat::Png { Codec::Png } else { Codec::Jpeg };
        let bytes = encode_picture(&picture.clone().into(), codec)
            .map_err(|error| Error::output(&path, error))?;

        let destination = Destination::create(&self.inputs, &path, self.overwrite)?;
        fs::write(destination.partial_path(), bytes)
            .map_err(|error| Error::output(&path, error))?;
        destination.commit()?;
        self.files.push(path);
        Ok(())
    }

    fn path(&self, label: &str) -> PathBuf {
        let mut name =
            OsString::from(self.input.file_stem().unwrap_or(Path::new("still").as_os_str()));
        name.push(format!(
            "_{label}.{}",
            if self.format == StillFormat::Png { "png" } else { "jpg" }
        ));
        self.folder.join(name)
    }
}

/// As in `00-01-30.500`, which sorts in order and is a name on every file system.
fn clock(time: Duration) -> String {
    let seconds = time.as_secs();
    format!(
        "{:02}-{:02}-{:02}.{:03}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        time.subsec_millis()
    )
}
