//! From a description of source and target to the tables that every route reads.
//!
//! A frame is resampled first, so that a picture that shrinks has fewer pixels to colour. All work
//! runs along the source's axes: flips are in the weights, and a transposition happens in packing.

use crate::arranging;
use crate::bars::Bars;
use crate::color_table::{ColorTables, Mixer, Table};
use crate::deband::Deband;
use crate::dither;
use crate::peak::Meter;
use crate::reframe::Reframer;
use crate::reshape::Reshaper;
use framestay_core::color::Levels;
use framestay_core::crop::Area;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::look::Scaler;
use framestay_core::panes::Panes;
use framestay_core::pixel::{PictureFormat, PixelFormat, subsampling};
use framestay_core::render_params::RenderParams;
use framestay_core::resample::{Grid, Kernel, Weights};
use framestay_core::size::Size;
use glam::Vec3;
use std::sync::{Arc, LazyLock};

/// The share of a halo that anti-ringing takes away. With all of it, fine detail loses its peaks.
const ANTI_RINGING: f32 = 0.8;

/// A filter, across and down.
pub(crate) struct Resampling {
    pub across: Weights,
    pub down: Weights,
    /// How far a result is pulled back into the range of its nearest inputs, from 0 to 1.
    pub anti_ringing: f32,
}

impl Resampling {
    pub fn new(kernel: Kernel, from: [Grid; 2], to: [Grid; 2], anti_ringing: f32) -> Self {
        let [across, down] = [0, 1].map(|axis| Weights::new(kernel, from[axis], to[axis]));
        Self {
            across,
            down,
            anti_ringing: if kernel == Kernel::Triangle { 0.0 } else { anti_ringing },
        }
    }

    pub fn output(&self) -> Size {
        Size::new(self.across.outputs() as u32, self.down.outputs() as u32)
    }
}

/// How resampled values become the target's. `T` is a stack of tables, or one of them.
#[derive(Clone, Copy)]
pub(crate) enum ColorStep<T> {
    /// Only range and depth change, so each component goes by itself: `value * gain + offset`.
    Levels { gain: Vec3, offset: Vec3 },
    /// Each pixel's three components go through a table together.
    Table(T),
}

impl ColorStep<Arc<ColorTables>> {
    /// The step for a frame, whose peak is at `height` unless all frames have one peak.
    pub fn at<'a>(&'a self, mixer: &'a mut Mixer, height: Option<u32>) -> ColorStep<Table<'a>> {
        match self {
            &Self::Levels { gain, offset } => ColorStep::Levels { gain, offset },
            Self::Table(tables) => ColorStep::Table(mixer.at(tables, height.unwrap_or(0))),
        }
    }
}

/// The tables for one [`RenderParams`].
pub struct RenderTables {
    /// The parameters, whose source is the frame after any reshaping, arranging and reframing, and whose target is the picture alone, without bars.
    pub(crate) params: RenderParams,
    pub(crate) bars: Bars,
    pub(crate) reshaper: Option<Reshaper>,
    /// The copy that turns the frame upright for a view, or gives its panes margins.
    pub(crate) arranging: Option<RenderParams>,
    pub(crate) reframer: Option<Reframer>,
    pub(crate) meter: Option<Meter>,
    pub(crate) deband: Option<Deband>,
    /// From the source's luma to the target's with a round kernel, as squared distances. Chroma has
    /// too little detail to gain from one.
    pub(crate) polar: Option<Resampling>,
    /// From the source's luma, or from what the round kernel made of it, to the target's.
    pub(crate) luma: Resampling,
    /// From the source's chroma to where the colour step wants it: on the target's chroma samples
    /// for levels, and on its every pixel for a table.
    pub(crate) chroma: Resampling,
    pub(crate) color: ColorStep<Arc<ColorTables>>,
    /// From there to the target's chroma samples.
    pub(crate) subsample: Resampling,
}

impl RenderTables {
    /// Computes the filters. Colour tables wait until they are used.
    pub fn new(params: &RenderParams) -> Self {
        let bars = Bars::new(params);
        let reshaper = Reshaper::new(params);
        let size = params.place.size;
        let target = PictureFormat { size, ..params.target };
        let (arranging, mut params) = arranging::split(RenderParams {
            source: params.reshaped(),
            reshapes: false,
            target,
            place: Area::whole(size),
            ..params.clone()
        });
        let reframer = Reframer::new(&params);
        if let Some(reframer) = &reframer {
            params.source = reframer.result;
            params.crop = Area::whole(size);
            params.reframing = None;
        }
        let params = &params;

        let RenderParams { source, orientation, crop, look, .. } = *params;
        let (source_luma, source_chroma) =
            grids(source, crop, params.source_panes.turned(orientation));
        let (mut target_luma, mut target_chroma) =
            grids(target, Area::whole(params.filled()), params.target_panes);
        if orientation.transpose {
            target_luma.reverse();
            target_chroma.reverse();
        }

        let color = color_step(params);
        let (working_chroma, meter) = match &color {
            ColorStep::Table(tables) => {
                (target_luma, params.measures_peak().then(|| Meter::new(params, tables)))
            }
            ColorStep::Levels { .. } => (target_chroma, None),
        };

        let flipped =
            |[x, y]: [Grid; 2]| [x.flipped(orientation.flip_x), y.flipped(orientation.flip_y)];
        let kernel = match params.scaler().unwrap_or(look.upscaler) {
            Scaler::Bilinear => Kernel::Triangle,
            _ => Kernel::Lanczos3,
        };
        let luma = flipped(target_luma);
        let anti_ringing = if look.anti_ringing { ANTI_RINGING } else { 0.0 };
        let polar = (params.scaler() == Some(Scaler::EwaLanczos)).then(|| {
            let [across, down] =
                [0, 1].map(|axis| Weights::polar_distances(source_luma[axis], luma[axis]));
            Resampling { across, down, anti_ringing }
        });

        Self {
            params: params.clone(),
            bars,
            reshaper,
            arranging,
            reframer,
            meter,
            deband: look.deband.then(|| Deband::new(source)),
            luma: Resampling::new(
                kernel,
                if polar.is_some() { luma } else { source_luma },
                luma,
                anti_ringing,
            ),
            polar,
            chroma: Resampling::new(kernel, source_chroma, flipped(working_chroma), anti_ringing),
            color,
            subsample: Resampling::new(Kernel::Triangle, working_chroma, target_chroma, 0.0),
        }
    }

    /// Computes all that the GPU route will need, which takes some tens of milliseconds for each
    /// colour table. Later tables for the same colours share it, so this can run while a GPU opens.
    pub fn prepare(&self) {
        LazyLock::force(&dither::TILE);
        if let ColorStep::Table(tables) = &self.color {
            for layer in 0..tables.layer_count() {
                _ = tables.layer(layer);
            }
        }
    }

    /// The height in the stack of colour tables for a frame with this `metadata`, if that decides it.
    pub(crate) fn stated_height(&self, metadata: &DynamicHdr) -> Option<u32> {
        let ColorStep::Table(tables) = &self.color else { return None };
        let peak = || metadata.scene_peak().unwrap_or(self.params.stated_peak);
        self.params.follows_scene_peaks().then(|| tables.height_of(peak()))
    }

    /// Whether nothing needs the luma: neither the caller nor a colour table.
    pub(crate) fn skips_luma(&self) -> bool {
        self.params.only_chroma && matches!(self.color, ColorStep::Levels { .. })
    }

    /// The format of the frame that is scaled: the source's, or what debanding made of it.
    pub(crate) fn scaled_pixel(&self) -> PixelFormat {
        self.deband.as_ref().map_or(self.params.source.pixel, |deband| deband.pixel)
    }

    /// The factor that takes a word of that frame to a sample value of the source.
    pub(crate) fn word_scale(&self) -> f32 {
        let scaled = self.scaled_pixel();
        let fraction_bits =
            scaled.shift() + u32::from(scaled.depth - self.params.source.pixel.depth);
        1.0 / (1u32 << fraction_bits) as f32
    }
}

/// The luma and the chroma samples of a picture, each across and down.
fn grids(format: PictureFormat, shown: Area, panes: Panes) -> ([Grid; 2], [Grid; 2]) {
    let grid = |step: Size, [x, y]: [f64; 2]| {
        [
            Grid::new(format.size.width, shown.left..shown.left + shown.size.width, step.width, x)
                .divided(panes.across),
            Grid::new(format.size.height, shown.top..shown.top + shown.size.height, step.height, y)
                .divided(panes.down),
        ]
    };
    let position = format.color.chroma_location.position();
    (grid(Size::new(1, 1), [0.0; 2]), grid(subsampling(format.pixel.chroma), position))
}

fn color_step(params: &RenderParams) -> ColorStep<Arc<ColorTables>> {
    if params.color_change().is_needed() {
        return ColorStep::Table(ColorTables::of(params));
    }

    let [from, to] =
        [params.source, params.target].map(|format| Levels::new(format.color, format.pixel.depth));
    let Levels { gain, offset } = from.to(to);
    ColorStep::Levels { gain: gain.as_vec3(), offset: offset.as_vec3() }
}
