//! The GPU route: the picture steps as compute kernels over storage buffers.
//!
//! | Kernels | Work |
//! |---|---|
//! | `compare`, `choose`, `fields` | make a progressive frame of fields |
//! | `reshape` | makes HDR10 of Dolby Vision profile 5 |
//! | `reframe` | takes a flat view of spherical video |
//! | `measure`, `smooth`, `mix` | find the peak, and make the colour table for it |
//! | `deband` | evens out gradients |
//! | `down` or `polar`, and `across` | unpack, scale and colour |
//! | `pack` | subsamples, dithers and packs, unless `across` need only round |
//! | `direct` | does the last two rows' work in one pass, where there is little of it |
//! | `stamp` | lays subtitles on the result |
//! | `to_tensor`, `from_tensor` | rearrange RGB planes into a tensor, and back |
//!
//! Only those that the parameters call for are compiled and run. Frames are linear buffers in a
//! [`FrameLayout`]. Only a frame's metadata is uploaded for it, nothing is read back, and no optional feature
//! is needed, so the same kernels run on a software adapter.

mod across;
mod builder;
mod deband;
mod down;
mod fields;
mod kernels;
mod pack;
mod peak;
mod reframe;
mod reshape;
mod stamp;
mod tensor;
mod weights;

pub use kernels::Kernels;
pub use stamp::OverlayPass;
pub use tensor::TensorStep;

use crate::reshape::reshaping_of;
use crate::{RenderTables, dither};
use builder::{Builder, Step};
use framestay_core::fields::{OutputPicture, Subject};
use framestay_core::layout::FrameLayout;
use framestay_core::render_params::RenderParams;

/// Why a device cannot render with some parameters.
#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    /// A buffer would pass the device's limit.
    #[error("{what} takes {} MiB, and the adapter binds at most {}", bytes.div_ceil(1 << 20), limit >> 20)]
    TooLarge {
        /// What the buffer is for.
        what: &'static str,
        /// The buffer's size.
        bytes: u64,
        /// The device's limit.
        limit: u64,
    },
    /// A table could not be written.
    #[error("there is no GPU memory for {0}")]
    NoMemory(&'static str),
}

/// Renders frames in GPU memory, with one set of [`RenderParams`]. Its pictures take turns with one set of buffers between
/// the kernels, and must be submitted in the order in which they are recorded.
pub struct Processor {
    params: RenderParams,
    render_tables: RenderTables,
    builder: Builder,
    /// Made for the first output picture that has fields.
    fields: Option<fields::Fields>,
    reshape: Option<reshape::Reshape>,
    /// The processor that turns each frame upright for a view or gives its panes margins, and the buffer for its result.
    arranging: Option<(Box<Self>, wgpu::Buffer)>,
    reframe: Option<reframe::Reframe>,
    peak: Option<peak::Peak>,
    deband: Option<(Step, wgpu::Buffer)>,
    way: Way,
}

/// From a progressive frame to the target.
enum Way {
    Direct(Step),
    /// Where the last pass need only round.
    Rounded {
        down: Vec<Step>,
        across: Step,
    },
    Separable {
        down: Vec<Step>,
        across: Step,
        pack: Step,
    },
}

impl Way {
    fn new(
        builder: &Builder,
        render_tables: &RenderTables,
        filters: &weights::Filters,
        nodes: &wgpu::Buffer,
    ) -> Result<Self, GpuError> {
        if let Some(step) = pack::prepare_direct(builder, render_tables, filters)? {
            return Ok(Self::Direct(step));
        }
        let (down, filtered) = down::prepare(builder, render_tables, filters)?;
        if let Some(across) =
            across::prepare_to_words(builder, render_tables, filters, nodes, &filtered)?
        {
            return Ok(Self::Rounded { down, across });
        }
        let (across, scaled) = across::prepare(builder, render_tables, filters, nodes, &filtered)?;
        Ok(Self::Separable {
            down,
            across,
            pack: pack::prepare(builder, render_tables, filters, &scaled)?,
        })
    }
}

impl Processor {
    /// Uploads the render tables, and allocates the buffers between the kernels.
    pub fn new(kernels: &Kernels, params: &RenderParams) -> Result<Self, GpuError> {
        let builder = Builder::new(kernels);
        for format in [params.source, params.target] {
            builder.check_size(
                "a frame",
                FrameLayout::new(format.size, format.pixel).bytes() as u64,
            )?;
        }

        let render_tables = RenderTables::new(params);
        let filters = weights::Filters::new(&builder, &render_tables)?;
        let (peak, nodes) = peak::prepare(&builder, &render_tables)?;
        let way = Way::new(&builder, &render_tables, &filters, &nodes)?;
        let reshaper = render_tables.reshaper.as_ref();
        let reframer = render_tables.reframer.as_ref();
        let arrange = |copy: &RenderParams| {
            let buffer =
                builder.buffer("an arranged frame", copy.target.layout().bytes() as u64)?;
            Ok((Self::new(kernels, copy)?.into(), buffer))
        };
        Ok(Self {
            arranging: render_tables.arranging.as_ref().map(arrange).transpose()?,
            reframe: reframer
                .map(|reframer| reframe::Reframe::new(&builder, reframer))
                .transpose()?,
            params: params.clone(),
            fields: None,
            reshape: reshaper
                .map(|reshaper| reshape::Reshape::new(&builder, reshaper))
                .transpose()?,
            peak,
            deband: deband::prepare(&builder, &render_tables)?,
            way,
            render_tables,
            builder,
        })
    }

    /// What the processor does.
    pub fn params(&self) -> &RenderParams {
        &self.params
    }

    /// Takes the next output picture for the first, as after a seek.
    pub fn forget(&mut self) {
        self.peak.iter_mut().for_each(peak::Peak::forget);
    }

    /// Records the work on the next output picture, which makes its picture if there is a `target`.
    pub fn record(
        &mut self,
        pass: &mut wgpu::ComputePass,
        output_picture: &OutputPicture<wgpu::Buffer>,
        target: Option<&wgpu::Buffer>,
    ) -> Result<(), GpuError> {
        let mut source = match &output_picture.subject {
            Subject::Whole(frame) => frame.clone(),
            Subject::Field { frames, second } => self.fields()?.field(pass, frames, *second),
            Subject::Film { cycle, place } => self.fields()?.film(pass, cycle, *place),
        };
        if target.is_none() && self.render_tables.meter.is_none() {
            return Ok(());
        }

        let metadata = &output_picture.dynamic_hdr;
        if let Some(reshape) = &mut self.reshape {
            source = reshape.record(&self.builder, pass, &source, reshaping_of(metadata))?;
        }
        let time = output_picture.time;
        if let Some((processor, copy)) = &mut self.arranging {
            let picture = OutputPicture::whole(source, time, output_picture.duration);
            processor.record(pass, &picture, Some(copy))?;
            source = copy.clone();
        }
        if let Some((reframe, reframer)) =
            self.reframe.as_mut().zip(self.render_tables.reframer.as_ref())
        {
            source = reframe.record(&self.builder, pass, reframer, &source, time)?;
        }
        if let Some(peak) = &mut self.peak {
            peak.measure(pass, &source, time);
        }
        let Some(target) = target else { return Ok(()) };

        if let Some(peak) = &mut self.peak {
            peak.make_table(&self.builder, pass, self.render_tables.stated_height(metadata))?;
        }
        if let Some((deband, result)) = &self.deband {
            deband.record(pass, &[&source], &[]);
            source = result.clone();
        }
        let phase = [dither::phase(&self.params, time)];
        match &self.way {
            Way::Direct(step) => step.record(pass, &[target, &source], &phase),
            Way::Rounded { down, across } => {
                for step in down {
                    step.record(pass, &[&source], &[]);
                }
                across.record(pass, &[target], &[]);
            }
            Way::Separable { down, across, pack } => {
                for step in down {
                    step.record(pass, &[&source], &[]);
                }
                across.record(pass, &[], &[]);
                pack.record(pass, &[target], &phase);
            }
        }
        Ok(())
    }

    fn fields(&mut self) -> Result<&fields::Fields, GpuError> {
        let known = self.fields.take().map(Ok);
        let fields =
            known.unwrap_or_else(|| fields::Fields::new(&self.builder, self.params.source))?;
        Ok(self.fields.insert(fields))
    }
}
