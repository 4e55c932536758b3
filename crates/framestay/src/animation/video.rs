//! An animation as a video: each frame is drawn into a slot that the filters then read.

use super::cast::Cast;
use super::{Frames, Rendering, without_times};
use crate::reporter::ProgressReporter;
use crate::writer::VideoFile;
use crate::{
    ColorTarget, DataType, Device, Error, ErrorKind, FilterChoice, Result, Settings, SizeLimit,
    WriterOptions, WriterReport,
};
use framestay_core::color::{HdrMetadata, LightLevels, Nits, Transfer};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{GpuKind, Origin, SourceInfo};
use framestay_core::tensor::planes_for;
use framestay_engine::context::OpenContext;
use framestay_engine::runtime::{JobStats, Warning};
use framestay_engine::source::{Producer, ProducerPlace};
use framestay_gpu::GpuPool;
use framestay_interop::Memory;
use framestay_scene::{Follower, PEAK, Renderer, Scene, SceneState};
use std::path::Path;

const USUAL_SIZE: SizeLimit = SizeLimit::Lines(1080);

/// The video that an animation is to become.
pub struct VideoSpec<'a> {
    pub output: &'a Path,
    pub overwrite: bool,
    pub settings: &'a Settings,
    pub render_size: Option<SizeLimit>,
}

/// The scene, as the producer of a pipeline's frames.
struct SceneProducer {
    scene: Scene,
    /// The renderer and the slots that it draws into, once a route is open.
    open: Option<(Renderer, GpuPool)>,
}

impl Producer for SceneProducer {
    fn open(&mut self, context: &OpenContext, place: ProducerPlace) -> Result<()> {
        let ProducerPlace::Gpu(open, slots) = place else {
            return Err(Error::failed("it cannot render"));
        };
        let renderer = Renderer::new(&open.gpu, &self.scene, context.video.facts.format);
        self.open = Some((renderer.map_err(Error::failed)?, slots));
        Ok(())
    }
}

impl SceneProducer {
    fn draw(&mut self, state: &SceneState) -> Result<Memory> {
        let (renderer, slots) = self.open.as_mut().expect("a route is open");
        let frame = slots.take().map_err(Error::failed)?;
        renderer.draw(state, &frame).map_err(Error::failed)?;
        Ok(Memory::Gpu(frame))
    }
}

pub fn render(
    Cast { database, mut performance, model, inputs, .. }: Cast,
    frames: Frames,
    spec: &VideoSpec,
    stats: &JobStats,
    reporter: &mut ProgressReporter,
) -> Result<Rendering> {
    let (options, facts) = describe(spec)?;
    let mut file = VideoFile::create(inputs, spec.output, frames.rate, &options, stats.clone())?;
    let mut follower = Follower::new(database.rig(), &model, &performance);
    let scene = Scene::new(model, &performance.scenery()).map_err(|error| {
        Error::new(
            ErrorKind::Input,
            format_args!("cannot read a texture of the character: {error}"),
        )
    })?;

    let (builder, _) = file.builder(Device::Cpu)?;
    let mut pipeline = file.start(builder, facts, SceneProducer { scene, open: None })?;
    let gpus = &pipeline.builder.resources.machine.gpus;
    let is_software =
        pipeline.plan(0).route.filter_gpu().is_some_and(|gpu| gpus[gpu].kind == GpuKind::Software);
    if is_software && spec.settings.filters == FilterChoice::Auto {
        stats.warn(Warning::RendersOnCpu);
    }

    let drawn = (0..frames.count).try_for_each(|index| {
        reporter.beat()?;
        let camera = follower.advance_to(frames.time(index), &mut performance);
        let pose = performance.character().pose();
        let rope = performance.character().rope();

        let memory = pipeline.source.producer.draw(&SceneState { pose, camera, rope })?;
        pipeline.source.push(memory, index as i64 * file.timing.usual_duration())
    });
    file.outcome(&mut pipeline, drawn)?;

    let WriterReport { output, encoder, gpus, pixel_bytes, fallbacks, .. } =
        file.finish(pipeline, || reporter.beat())?;
    Ok(Rendering { output, encoder, gpus, pixel_bytes, fallbacks })
}

/// What is to be written, and the frames that are drawn for it. HLG is made of PQ by the filters.
fn describe(
    &VideoSpec { overwrite, settings, render_size, .. }: &VideoSpec,
) -> Result<(WriterOptions, SourceInfo)> {
    let is_hdr = matches!(settings.color, ColorTarget::Hdr10 | ColorTarget::Hlg);
    let mut options = WriterOptions {
        settings: without_times(settings),
        input_color: if is_hdr { ColorTarget::Hdr10 } else { ColorTarget::Sdr },
        overwrite,
        ..Default::default()
    };
    let size =
        render_size.unwrap_or(*options.settings.size.get_or_insert(USUAL_SIZE)).box_for(false);
    let size = size.ok_or_else(|| {
        Error::new(ErrorKind::Usage, "an animation has no size of its own to take a share of")
    })?;
    let size = size.within_limits().map_err(|error| Error::new(ErrorKind::Usage, error))?;

    let format = PictureFormat { size, pixel: planes_for(DataType::F16), color: options.color() };
    let light = Some(LightLevels { max_content: PEAK, max_average: Nits(0.0) });
    let hdr = match format.color.transfer {
        Transfer::Pq => HdrMetadata { light, ..HdrMetadata::unmeasured() },
        _ => HdrMetadata::default(),
    };
    Ok((
        options,
        SourceInfo { hdr, origin: Origin::Renderer, ..SourceInfo::plain("rawvideo", format) },
    ))
}
