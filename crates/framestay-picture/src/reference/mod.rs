//! The plainest way to render a picture, one sample at a time. It defines what the fast routes must give.

mod deband;
mod fields;
mod reframe;
mod reshape;
mod scale;

use crate::bars::Bars;
use crate::color_table::Mixer;
use crate::peak::Tracker;
use crate::reshape::reshaping_of;
use crate::{RenderTables, read_sample, write_sample};
use framestay_core::fields::{OutputPicture, Subject};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::pixel::{PictureFormat, PixelFormat};
use framestay_core::render_params::RenderParams;
use framestay_core::size::Size;
use framestay_core::time::Timestamp;

/// Renders frames in system memory, with one set of [`RenderParams`].
pub struct Processor {
    source: PictureFormat,
    render_tables: RenderTables,
    tracker: Tracker,
}

impl Processor {
    /// A processor for one stream.
    pub fn new(params: &RenderParams) -> Self {
        Self {
            source: params.source,
            render_tables: RenderTables::new(params),
            tracker: Tracker::default(),
        }
    }

    /// Takes the next output picture, and makes its picture if there is a `target`.
    pub fn run(
        &mut self,
        output_picture: &OutputPicture<Vec<Plane>>,
        target: Option<&mut [PlaneMut]>,
    ) {
        let render_tables = &self.render_tables;
        let format = self.source;
        let progressive;
        let source = match &output_picture.subject {
            Subject::Whole(planes) => planes.clone(),
            Subject::Field { frames, second } => {
                progressive = fields::complete(format, frames, *second, None);
                progressive.planes()
            }
            Subject::Film { cycle, place } => {
                progressive = fields::film(format, cycle, *place);
                progressive.planes()
            }
        };

        let metadata = &output_picture.dynamic_hdr;
        let reshaper = render_tables.reshaper.as_ref();
        let reshaped =
            reshaper.map(|reshaper| reshape::run(reshaper, reshaping_of(metadata), &source));
        let source = reshaped.as_ref().map_or(source, Frame::planes);
        let time = output_picture.time;
        let arranged =
            render_tables.arranging.as_ref().map(|params| arrange(params, &source, time));
        let source = arranged.as_ref().map_or(source, Frame::planes);
        let reframer = render_tables.reframer.as_ref();
        let reframed = reframer
            .map(|reframer| reframe::run(reframer, reframer.reframing.view_at(time), &source));
        let source = reframed.as_ref().map_or(source, Frame::planes);
        let format = render_tables.params.source;

        let height = match &render_tables.meter {
            Some(meter) => Some(self.tracker.follow(meter, &source, output_picture.time)),
            None => render_tables.stated_height(metadata),
        };
        let Some(target) = target else { return };
        let debanded =
            render_tables.deband.as_ref().map(|deband| deband::run(deband, format, &source));
        let source = debanded.as_ref().map_or(source, Frame::planes);

        let mut mixer = Mixer::default();
        let RenderParams { target: PictureFormat { size, pixel, .. }, .. } = render_tables.params;
        let Frame(layout, mut bytes) = Frame::new(size, pixel, |_, _, _, _| 0);
        let color = render_tables.color.at(&mut mixer, height);
        scale::run(
            render_tables,
            color,
            &source,
            &mut layout.view_mut(&mut bytes),
            output_picture.time,
        );
        surround(&render_tables.bars, &layout.view(&bytes), target);
    }
}

/// The copy of a frame that `params` describe.
fn arrange(params: &RenderParams, source: &[Plane], time: Timestamp) -> Frame {
    let Frame(layout, mut bytes) =
        Frame::new(params.target.size, params.target.pixel, |_, _, _, _| 0);
    let picture = OutputPicture::whole(source.to_vec(), time, time);
    Processor::new(params).run(&picture, Some(&mut layout.view_mut(&mut bytes)));
    Frame(layout, bytes)
}

/// Puts the picture in its place, with black around it.
fn surround(bars: &Bars, picture: &[Plane], target: &mut [PlaneMut]) {
    let PictureFormat { size, pixel, .. } = bars.frame;
    fill(target, size, pixel, |component, _, x, y| {
        let [across, down] = bars.spans_of(component);
        match across.picture_at(x as u32).zip(down.picture_at(y as u32)) {
            Some((x, y)) => read_sample(picture, pixel, component, x as usize, y as usize),
            None => bars.black[component],
        }
    });
}

/// Sets each sample to `value(component, the component's size, x, y)`.
fn fill(
    planes: &mut [PlaneMut],
    size: Size,
    pixel: PixelFormat,
    value: impl Fn(usize, Size, usize, usize) -> u32,
) {
    let chroma = pixel.chroma_size(size);
    for (component, size) in [size, chroma, chroma].into_iter().enumerate() {
        for y in 0..size.height as usize {
            for x in 0..size.width as usize {
                write_sample(planes, pixel, component, [x, y], value(component, size, x, y));
            }
        }
    }
}

/// A frame between two steps.
struct Frame(FrameLayout, Vec<u8>);

impl Frame {
    /// A frame whose samples are set as by [`fill`].
    fn new(
        size: Size,
        pixel: PixelFormat,
        value: impl Fn(usize, Size, usize, usize) -> u32,
    ) -> Self {
        let layout = FrameLayout::new(size, pixel);
        let mut bytes = vec![0; layout.bytes()];
        fill(&mut layout.view_mut(&mut bytes), size, pixel, value);
        Self(layout, bytes)
    }

    fn planes(&self) -> Vec<Plane<'_>> {
        self.0.view(&self.1)
    }
}
