//! How many segments of a job run at once, and on which GPUs.

use super::{EncoderRow, GpuKind, Machine, Route, SourceInfo};
use crate::layout::FrameLayout;
use crate::settings::{Decoder, Encoder, Load};

/// NVENC has up to three engines on a card, and every driver allows that many sessions.
const NVENC_LANES: usize = 3;
/// Other hardware does not say what it has. A second lane works while the first waits for a copy.
const OTHER_HARDWARE_LANES: usize = 2;

/// A model keeps a GPU busy by itself. A second lane fills the gap while the first starts or ends.
const MODEL_LANES: usize = 2;

/// The cores that one instance of a software codec keeps busy.
pub(super) const CORES_FOR_ONE: usize = 4;
/// Codecs whose frames stand alone, so that FFmpeg's decoder works on as many at once as it has threads.
const INTRA_CODECS: [&str; 9] =
    ["prores", "dnxhd", "ffv1", "cfhd", "jpeg2000", "huffyuv", "ffvhuff", "utvideo", "magicyuv"];
/// The most threads that FFmpeg gives a decoder.
const CORES_FOR_AN_INTRA_DECODER: usize = 16;
/// Codecs whose decoders work on several frames at once, each behind its references. They keep 7 to 12 cores busy.
const INTER_CODECS: [&str; 3] = ["h264", "hevc", "vp9"];
const CORES_FOR_AN_INTER_DECODER: usize = 8;
/// The cores in a lane of x265, which spreads further than other encoders and takes far more memory.
const CORES_FOR_A_LARGE_ONE: usize = 8;
/// x264's threads follow each other down the picture, and at 1080p keep sixteen cores busy. More lanes
/// on those cores gain only where each brings a hardware decoder.
const LINES_FOR_A_CORE_OF_X264: usize = 64;

/// A lane's GPU memory, in frames of the larger side: a decoder's surfaces, the slots and the planes
/// between passes. Lanes leave half of what is free to others.
const FRAMES_OF_A_LANE: u64 = 56;
const SHARE_OF_MEMORY: u64 = 2;

/// A GPU on which the whole of a route can run.
#[derive(Clone, Copy, Debug)]
pub struct LaneDevice {
    /// The GPU's place among the machine's.
    pub gpu: usize,
    /// How many streams its NVDEC decodes at once.
    pub engines: usize,
}

/// The GPU of each lane, taking turns among the `devices`. There is at least one lane. Without devices,
/// every lane takes `route` as it is.
pub fn lanes(
    source: &SourceInfo,
    route: &Route,
    machine: &Machine,
    devices: &[LaneDevice],
    load: Load,
    forced: Option<usize>,
) -> Vec<Option<usize>> {
    // Opening an SVT-AV1 encoder rewrites tables that any other in the process is reading, up to its
    // version 4.0 at least. One uses many cores well.
    let is_single = route.encoder.as_ref().is_some_and(|setup| setup.encoder == Encoder::SvtAv1);
    let forced = if is_single { Some(1) } else { forced };
    let devices = if load == Load::Low { &devices[..devices.len().min(1)] } else { devices };
    let at_load = |lanes| lanes_at(load, lanes);
    let room = |device: Option<&LaneDevice>| {
        let engines = match route.models {
            Some((_, Some(gpu))) if machine.gpus[gpu].kind != GpuKind::Software => {
                Some(at_load(MODEL_LANES))
            }
            // On the CPU a model has all the cores.
            Some(_) => Some(1),
            None => {
                hardware_lanes(source, route, machine, device.map_or(1, |device| device.engines))
                    .map(at_load)
            }
        };
        let gpus = device.map_or_else(|| route.gpus(), |device| vec![device.gpu]);
        let memory = gpus.iter().filter_map(|&gpu| memory_lanes(source, route, machine, gpu));
        memory.chain(engines).min().filter(|_| forced.is_none()).unwrap_or(usize::MAX).max(1)
    };
    let rooms: Vec<_> = match devices {
        [] => vec![(None, room(None))],
        devices => devices.iter().map(|device| (Some(device.gpu), room(Some(device)))).collect(),
    };

    let on_cpu =
        software_lanes(route, machine.cores).map(|lanes| at_load(lanes).min(machine.cores.max(1)));
    let on_gpus = rooms.iter().fold(0, |sum: usize, (_, room)| sum.saturating_add(*room));
    let count = forced.or(on_cpu).unwrap_or(usize::MAX).min(on_gpus);
    let turn = |round| rooms.iter().filter(move |(_, room)| round < *room).map(|(gpu, _)| *gpu);
    (0..count).flat_map(turn).take(count).collect()
}

/// The lanes at this `load`, where a balanced one has so many.
fn lanes_at(load: Load, lanes: usize) -> usize {
    match load {
        Load::Low => 1,
        Load::Balanced => lanes,
        Load::Full => lanes + lanes.div_ceil(2),
    }
}

/// The cores that one instance of the route's decoder keeps busy, if it is software and sets the pace.
pub fn decoder_cores(source: &SourceInfo, route: &Route) -> Option<usize> {
    let is_software = route.decoder.is_some_and(|setup| setup.decoder == Decoder::Software);
    // The encoders of the editing codecs spread over the cores as their decoders do.
    let encoder_sets_pace = route.encoder.as_ref().is_some_and(|setup| {
        setup.gpu.is_none() && !matches!(setup.encoder, Encoder::Prores | Encoder::Dnxhr)
    });
    if !is_software || encoder_sets_pace || route.models.is_some() {
        return None;
    }

    let codec = source.codec.as_str();
    Some(if INTRA_CODECS.contains(&codec) {
        CORES_FOR_AN_INTRA_DECODER
    } else if INTER_CODECS.contains(&codec) {
        CORES_FOR_AN_INTER_DECODER
    } else {
        CORES_FOR_ONE
    })
}

/// The most of its [`lanes`] that a job gains from when it is alone, if its decoder limits them.
///
/// Lanes on cores that are busy already only add their start and their preroll. The files of a batch and the requests of
/// a reader have those in any case, and do gain from more lanes.
pub fn most_lanes_alone(
    source: &SourceInfo,
    route: &Route,
    machine: &Machine,
    load: Load,
) -> Option<usize> {
    let lanes = machine.cores / decoder_cores(source, route)?;
    Some(lanes_at(load, lanes.max(1)))
}

/// A lane's share of the cores, if it has to share.
pub fn cores_for(machine: &Machine, lanes: usize) -> Option<usize> {
    (lanes > 1).then(|| machine.cores.div_ceil(lanes))
}

/// What one GPU's codecs can use, unless a software encoder is slower than any of them.
fn hardware_lanes(
    source: &SourceInfo,
    route: &Route,
    machine: &Machine,
    engines: usize,
) -> Option<usize> {
    let row = route.encoder.as_ref().and_then(|setup| machine.codecs.encoder(setup.encoder));
    if let Some(costs) = row.and_then(|row| row.costs) {
        if route.waits_for_nvdec() {
            let for_decoding = source
                .format
                .size
                .area()
                .div_ceil(costs.frames_for_a_lane * route.target.format.size.area());
            return Some(engines.min(costs.lanes + for_decoding as usize));
        }
        if route.decoder_gpu().is_none() || route.decoding_kernels_gpu().is_some() {
            return Some(costs.lanes + 1);
        }
    }
    match &route.encoder {
        _ if route.waits_for_nvdec() => Some(engines),
        Some(setup) if setup.encoder == Encoder::Nvenc => Some(NVENC_LANES),
        // Kernels serve as many lanes as the cores can decode for.
        Some(_) if route.coding_gpu().is_some() && route.decoder_gpu().is_none() => None,
        Some(setup) => setup.gpu.map(|_| OTHER_HARDWARE_LANES),
        None => route.decoder_gpu().map(|_| OTHER_HARDWARE_LANES),
    }
}

impl Route {
    /// Whether no other codec is much slower than NVDEC, so that it gains from several of the card's engines.
    pub fn waits_for_nvdec(&self) -> bool {
        let is_nvdec = self.decoder.is_some_and(|setup| setup.decoder == Decoder::Nvdec);
        is_nvdec && (self.encoder.is_none() || self.coding_gpu().is_some())
    }
}

/// What the cores can use, if a codec runs on them.
fn software_lanes(route: &Route, cores: usize) -> Option<usize> {
    let encoder = route.encoder.as_ref().filter(|setup| setup.gpu.is_none());
    let for_one = match encoder.map(|setup| setup.encoder) {
        Some(Encoder::X265) => CORES_FOR_A_LARGE_ONE,
        Some(Encoder::X264) if route.decoder_gpu().is_none() => {
            (route.target.format.size.height as usize / LINES_FOR_A_CORE_OF_X264).max(CORES_FOR_ONE)
        }
        None if route.decoder_gpu().is_some() => return None,
        _ => CORES_FOR_ONE,
    };
    Some((cores / for_one).max(1))
}

fn memory_lanes(
    source: &SourceInfo,
    route: &Route,
    machine: &Machine,
    gpu: usize,
) -> Option<usize> {
    let formats = [source.format, route.target.format]
        .into_iter()
        .chain(route.target.model_formats.map(|it| it.last));
    let bytes = formats.map(|format| FrameLayout::new(format.size, format.pixel).bytes()).max()?;
    let encoder = route.encoder.as_ref().filter(|setup| setup.gpu == Some(gpu));
    let row = encoder.and_then(|setup| machine.codecs.encoder(setup.encoder));
    let of_encoder =
        row.map_or(0, EncoderRow::own_frames) * route.target.format.layout().bytes() as u64;
    let need = (bytes as u64 * FRAMES_OF_A_LANE + of_encoder) * SHARE_OF_MEMORY;
    Some((machine.gpus[gpu].free_memory? / need) as usize)
}
