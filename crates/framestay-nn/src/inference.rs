//! A model between two frames, and how their samples become its numbers.

use crate::lower::cubic;
use crate::model::{Model, Task};
use crate::network::Feed;
use crate::tiles::{Geometry, TileSize, Tiling};
use crate::{Error, Result};
use framestay_core::color::{Color, Levels, rgb_to_samples};
use framestay_core::models::ModelInput;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::ModelFormats;
use framestay_core::size::Size;
use glam::{DAffine3, DMat3, DVec3};
use std::sync::Arc;

/// One model's work on frames of one format.
#[derive(Clone)]
pub struct Inference {
    /// The model.
    pub model: Arc<Model>,
    /// Its input: 16-bit planar, and 4:4:4 unless the model takes only luma.
    pub from: PictureFormat,
    /// The side of a tile, without its overlap. By default tiles are as large as memory allows.
    pub tile: Option<u32>,
}

/// The overview is shrunk as SDR-to-HDR models were trained with it: by MATLAB's bicubic, whose 16 taps start
/// this far before a block of four.
pub(crate) const OVERVIEW_LEAD: i64 = 6;

pub(crate) fn overview_weights() -> [f32; 16] {
    std::array::from_fn(|tap| (cubic((tap as f64 - 7.5) / 4.0, -0.5) / 4.0) as f32)
}

/// What one run of a model is given, where a `T` is a frame.
pub struct Sources<'a, T: ?Sized> {
    /// The frame, which for an interpolator is the earlier one.
    pub picture: &'a T,
    /// An interpolator's later frame.
    pub later: &'a T,
    /// Where an interpolator's result lies, from 0 at the earlier frame to 1 at the later.
    pub phase: f32,
}

impl<'a, T: ?Sized> Sources<'a, T> {
    /// The sources of a model that takes one `picture`.
    pub fn of(picture: &'a T) -> Self {
        Self { picture, later: picture, phase: 0.0 }
    }

    /// The frame that a `feed` is made of.
    pub(crate) fn frame(&self, feed: Feed) -> &'a T {
        if feed == Feed::Later { self.later } else { self.picture }
    }
}

/// One way between a frame's samples and a model's channels.
pub(crate) struct Signal {
    /// How many of the three count.
    pub planes: usize,
    pub matrix: DAffine3,
    /// What the model's numbers are held within.
    pub bounds: [f32; 2],
}

impl Inference {
    /// The format of its result. A model of luma writes only that plane, and a mask is there too, from 0 to 65,535.
    pub fn to(&self) -> PictureFormat {
        let size = self.from.size;
        let scale = self.model.scale;
        ModelFormats::after(
            self.from,
            Size::new(size.width * scale, size.height * scale),
            self.model.makes_hdr,
        )
    }

    pub(crate) fn sides(&self) -> [usize; 2] {
        [self.from.size.height as usize, self.from.size.width as usize]
    }

    /// `pixels` is the most that a tile may have, if the user has not said.
    pub(crate) fn tiling(&self, geometry: &Geometry, pixels: usize) -> Result<Tiling> {
        let size =
            self.tile.map_or(TileSize::Within(pixels), |side| TileSize::Keeping(side as usize));
        let tiling = geometry.tiling(self.sides(), size);
        let is_fixed = geometry.fixed != [None; 2];
        if is_fixed && self.model.is_fed(Feed::Overview) && tiling.sides != tiling.whole {
            Err(Error::Engine(format!(
                "it takes only whole pictures of {}x{}; export it with a dynamic height and width",
                tiling.sides[1], tiling.sides[0]
            )))
        } else {
            Ok(tiling)
        }
    }

    /// From the samples of its input to the model's numbers.
    pub(crate) fn entrance(&self) -> Signal {
        let signal = self.to_samples(self.from.color);
        Signal { matrix: signal.matrix.inverse(), ..signal }
    }

    /// From the model's numbers to the samples of its result.
    pub(crate) fn exit(&self) -> Signal {
        if self.model.task != Task::Mask {
            return self.to_samples(self.to().color);
        }
        // Of several classes, the first is the background.
        let opaque = f64::from(u16::MAX);
        let [gain, offset] =
            if self.model.result_channels > 1 { [-opaque, opaque] } else { [opaque, 0.0] };
        let matrix = DAffine3::from_mat3_translation(DMat3::IDENTITY * gain, DVec3::splat(offset));
        Signal { planes: 1, matrix, bounds: [0.0, 1.0] }
    }

    /// From the model's numbers to the samples of a picture in this `color`.
    fn to_samples(&self, color: Color) -> Signal {
        let Model { black, white, input, ports, .. } = *self.model;
        let to_range = DAffine3::from_mat3_translation(DMat3::from_diagonal(white - black), black);
        let Levels { gain, offset } = Levels::new(color, 16);
        let swap = DAffine3::from_mat3(DMat3::from_cols(DVec3::Z, DVec3::Y, DVec3::X));
        let centred = offset - gain * DVec3::new(0.0, 0.5, 0.5);
        let from_unit = match input {
            ModelInput::Rgb => rgb_to_samples(color, 16),
            ModelInput::Bgr => rgb_to_samples(color, 16) * swap,
            _ => DAffine3::from_mat3_translation(DMat3::from_diagonal(gain), centred),
        };

        // Video has room above white and below black, which only R'G'B' must give up.
        let low = black.min_element() as f32;
        let high = white.max_element() as f32;
        let room =
            if matches!(input, ModelInput::Rgb | ModelInput::Bgr) { 0.0 } else { high - low };
        Signal {
            planes: ports.channels,
            matrix: from_unit * to_range.inverse(),
            bounds: [low - room, high + room],
        }
    }
}
