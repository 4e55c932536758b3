//! One combination of the stages that can run in different places, and the points for how they join.

use super::{EncoderInput, HardwareApi, Job, Part, Platform, SinkKind, bridges};
use crate::pixel::Chroma;
use crate::settings::{Bridge, Encoder};

const NO_BRIDGE_GAIN: i32 = 15;
const NO_READ_BACK_GAIN: i32 = 5;
const CROSS_GPU_COST: i32 = -25;

/// Points for how two parts join.
pub(super) struct Link {
    pub parts: [Option<Part>; 2],
    pub reason: &'static str,
    pub points: i32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Stages {
    pub decoder: Option<Part>,
    pub filters: Option<Part>,
    pub encoder: Option<Part>,
}

impl Stages {
    pub fn with(self, part: Part) -> Self {
        match part {
            Part::Decoder(..) => Self { decoder: Some(part), ..self },
            Part::GpuFilters(_) | Part::CpuFilters => Self { filters: Some(part), ..self },
            Part::Encoder(..) => Self { encoder: Some(part), ..self },
            Part::Models(..) | Part::Bridge(_) | Part::EncoderBridge(_) => self,
        }
    }

    pub fn parts(self) -> [Option<Part>; 3] {
        [self.decoder, self.filters, self.encoder]
    }

    /// The GPU of the first stage that runs kernels, which is where the bridge leads.
    pub fn kernel_gpu(self, job: Job) -> Option<usize> {
        let filter_gpu = self.filters.and_then(Part::gpu);
        filter_gpu.or(self.encoder_gpu(job, EncoderInput::Kernels)).or_else(|| self.relay_gpu(job))
    }

    /// The GPU on which frames that need no filter can pass from the decoder's surfaces to the encoder's.
    pub fn relay_gpu(self, job: Job) -> Option<usize> {
        let (inward, gpu) = self.decoder_surfaces(job)?;
        let outward =
            bridges::surface_bridge(self.encoder_api_on(job, gpu)?, job.machine.platform)?;
        let is_bridged = bridges::is_usable(job, Part::Bridge(inward), gpu)
            && bridges::is_usable(job, Part::EncoderBridge(outward), gpu);
        (self.filters.is_none() && is_bridged).then_some(gpu)
    }

    /// The rung that would lead from the decoder's surfaces to kernels on the same GPU.
    pub fn decoder_bridge(self, job: Job) -> Option<Bridge> {
        let (rung, gpu) = self.decoder_surfaces(job)?;
        let reaches_kernels =
            self.filters != Some(Part::CpuFilters) && self.kernel_gpu(job) == Some(gpu);
        reaches_kernels.then_some(rung)
    }

    /// The rung that can read the decoder's surfaces, and their GPU.
    fn decoder_surfaces(self, job: Job) -> Option<(Bridge, usize)> {
        let (api, gpu) = self.decoder_api(job)?;
        // FFmpeg gives these before they are decoded, and keeps nothing that another API could wait for.
        if api == HardwareApi::Qsv {
            return None;
        }
        Some((bridges::surface_bridge(api, job.machine.platform)?, gpu))
    }

    /// The rung that would lead from kernels to the encoder's surfaces on the same GPU, and the API of those.
    pub fn encoder_bridge(self, job: Job) -> Option<(Bridge, HardwareApi)> {
        let gpu = self.kernel_gpu(job)?;
        let mut api = self.encoder_api_on(job, gpu)?;
        // NVENC also takes Direct3D's textures, which kernels can reach where they cannot reach CUDA.
        let is_nvenc = matches!(self.encoder, Some(Part::Encoder(Encoder::Nvenc, _)));
        if is_nvenc && job.machine.platform == Platform::Windows && !reaches_cuda(job, gpu) {
            api = HardwareApi::D3d11va;
        }
        Some((bridges::surface_bridge(api, job.machine.platform)?, api))
    }

    fn decoder_api(self, job: Job) -> Option<(HardwareApi, usize)> {
        let Part::Decoder(decoder, gpu) = self.decoder? else { return None };
        job.machine.codecs.decoder(decoder)?.api.zip(gpu)
    }

    /// The API of the surfaces in which an encoder on `gpu` could take the job's frames.
    fn encoder_api_on(self, job: Job, gpu: usize) -> Option<HardwareApi> {
        let Part::Encoder(encoder, place) = self.encoder? else { return None };
        if place != Some(gpu) || job.target.format.pixel.chroma != Chroma::Yuv420 {
            return None;
        }
        job.machine.codecs.encoder(encoder)?.surfaces_on(job.machine.platform)
    }

    /// Whether the filters' pictures reach a hardware encoder without passing through system memory.
    fn spares_read_back(self, job: Job) -> bool {
        let Some(gpu) = self.filters.and_then(Part::gpu) else { return false };
        match self.encoder_bridge(job) {
            Some((rung, _)) => bridges::is_usable(job, Part::EncoderBridge(rung), gpu),
            None => self.cuda_encoder_gpu(job) == Some(gpu) && reaches_cuda(job, gpu),
        }
    }

    /// Whether a codec that has its frames in CUDA's memory on `gpu` is part of it.
    pub fn uses_cuda_on(self, job: Job, gpu: usize) -> bool {
        [self.cuda_decoder_gpu(job), self.cuda_encoder_gpu(job)].contains(&Some(gpu))
    }

    fn cuda_decoder_gpu(self, job: Job) -> Option<usize> {
        let (api, gpu) = self.decoder_api(job)?;
        (api == HardwareApi::Cuda).then_some(gpu)
    }

    fn cuda_encoder_gpu(self, job: Job) -> Option<usize> {
        self.encoder_gpu(job, EncoderInput::Surface(HardwareApi::Cuda))
    }

    /// The encoder's GPU, if it takes this kind of `input`.
    fn encoder_gpu(self, job: Job, input: EncoderInput) -> Option<usize> {
        let Part::Encoder(encoder, gpu) = self.encoder? else { return None };
        if job.machine.codecs.encoder(encoder)?.input == input { gpu } else { None }
    }

    /// Whether the source's frames reach the next stage without passing between host and GPU.
    fn source_needs_no_bridge(self, job: Job) -> bool {
        let is_on_host = self.decoder.and_then(Part::gpu).is_none();
        let Some(next) = self.filters.or(self.encoder) else {
            return job.sink == SinkKind::Discard || (job.sink == SinkKind::Pictures && is_on_host);
        };
        let Some(to) = next.gpu() else { return is_on_host };
        if matches!(self.decoder, Some(Part::Decoder(decoder, _)) if decoder.runs_kernels()) {
            let from = self.decoder.and_then(Part::gpu);
            return from == Some(to) && self.kernel_gpu(job) == Some(to);
        }
        if self.cuda_decoder_gpu(job) != Some(to) {
            return self
                .decoder_bridge(job)
                .is_some_and(|rung| bridges::is_usable(job, Part::Bridge(rung), to));
        }
        if self.filters.is_none() && self.cuda_encoder_gpu(job) == Some(to) {
            return true;
        }
        self.kernel_gpu(job) == Some(to)
            && bridges::bridge_support(Bridge::CpuWait, &job.machine.gpus[to]).is_ok()
    }

    pub fn needs_bridge(self, job: Job) -> bool {
        let uploads = self.filters.is_some() && self.encoder.and_then(Part::gpu).is_some();
        self.kernel_gpu(job).is_some() || uploads || !self.source_needs_no_bridge(job)
    }

    pub fn links(self, job: Job) -> Vec<Link> {
        let mut links = Vec::new();
        let mut link = |parts, reason, points| links.push(Link { parts, reason, points });
        if self.source_needs_no_bridge(job) {
            link([self.decoder; 2], "frames need no bridge", NO_BRIDGE_GAIN);
        }
        if self.spares_read_back(job) {
            link([self.encoder; 2], "takes the filters' frames on the GPU", NO_READ_BACK_GAIN);
        }

        let parts = self.parts().into_iter().flatten();
        let on_gpus: Vec<_> = parts.filter(|part| part.gpu().is_some()).collect();
        for pair in on_gpus.windows(2).filter(|pair| pair[0].gpu() != pair[1].gpu()) {
            link([Some(pair[0]), Some(pair[1])], "copy between two GPUs", CROSS_GPU_COST);
        }

        let gpus = &job.machine.gpus;
        let last = on_gpus.last().copied();
        if matches!(job.sink, SinkKind::Screen { .. })
            && gpus.iter().any(|gpu| gpu.drives_display)
            && last.and_then(Part::gpu).is_some_and(|gpu| !gpus[gpu].drives_display)
        {
            link([last; 2], "copy to the display's GPU", CROSS_GPU_COST);
        }
        links
    }
}

fn reaches_cuda(job: Job, gpu: usize) -> bool {
    [Bridge::Semaphore, Bridge::CpuWait]
        .map(Part::Bridge)
        .into_iter()
        .any(|rung| bridges::is_usable(job, rung, gpu))
}
