//! The way that frames take from a source to one sink.

use super::{Edges, EncoderInput, HardwareApi, Part, Target, is_for_surfaces};
use crate::models::ModelEngine;
use crate::settings::{Bridge, Decoder, Encoder};
use std::collections::BTreeSet;

/// Where pictures are processed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filters {
    /// Nowhere: they need nothing.
    None,
    /// On the CPU.
    Cpu,
    /// On this GPU.
    Gpu(usize),
}

impl Filters {
    /// `none`, `cpu` or `gpu`.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Cpu => "cpu",
            Self::Gpu(_) => "gpu",
        }
    }
}

/// How to open the chosen decoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecoderSetup {
    /// The decoder that is used.
    pub decoder: Decoder,
    /// The decoder's GPU, if it is hardware.
    pub gpu: Option<usize>,
    /// The API that it is reached through, if it is hardware.
    pub api: Option<HardwareApi>,
}

/// How to open the chosen encoder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncoderSetup {
    /// The encoder that is used.
    pub encoder: Encoder,
    /// The encoder's GPU, if it is hardware.
    pub gpu: Option<usize>,
    /// The memory that it is handed frames in.
    pub input: EncoderInput,
    /// The API of surfaces that a bridge fills on the GPU, and that the encoder takes in place of `input`.
    pub bridged_surfaces: Option<HardwareApi>,
    /// FFmpeg's name for it.
    pub name: &'static str,
    /// FFmpeg's options for it.
    pub options: Vec<(&'static str, String)>,
    /// How far it may reorder frames, where FFmpeg does not say.
    pub reordering: u32,
    /// In a job that goes on from stored segments, the checksum of their headers.
    pub stored_extradata: Option<u32>,
}

impl DecoderSetup {
    /// The decoder, as a part that can fail.
    pub fn part(self) -> Part {
        Part::Decoder(self.decoder, self.gpu)
    }
}

impl EncoderSetup {
    /// The encoder, as a part that can fail.
    pub fn part(&self) -> Part {
        Part::Encoder(self.encoder, self.gpu)
    }
}

/// The way that frames take to one output. The routes of one pipeline share their [trunk](Self::trunk).
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The decoder, unless the frames are handed in.
    pub decoder: Option<DecoderSetup>,
    /// The best rung that the route may use, unless no frame changes memory. Reports name this one.
    pub bridge: Option<Bridge>,
    /// The rung that each edge takes.
    pub edges: Edges,
    /// Where pictures are processed.
    pub filters: Filters,
    /// In a route without filters, the GPU whose buffers lie between the decoder's surfaces and the encoder's.
    pub relay_gpu: Option<usize>,
    /// What runs the models and on which GPU, if the job has any.
    pub models: Option<(ModelEngine, Option<usize>)>,
    /// The encoder, if the frames go to a file.
    pub encoder: Option<EncoderSetup>,
    /// The GPU that shows the frames, if they go to a screen.
    pub screen: Option<usize>,
    /// The output, arranged as the encoder takes it.
    pub target: Target,
    /// The cores that its software codecs count on, if they do not have the machine to themselves.
    pub cores: Option<usize>,
}

impl Route {
    /// The GPUs that it uses, in order.
    pub fn gpus(&self) -> Vec<usize> {
        let parts =
            [self.decoder_part(), self.filter_part(), self.model_part(), self.encoder_part()];
        let gpus: BTreeSet<_> = parts.into_iter().flatten().filter_map(Part::gpu).collect();
        gpus.into_iter().collect()
    }

    /// The route's decoder, if it has one.
    pub fn decoder_part(&self) -> Option<Part> {
        self.decoder.map(DecoderSetup::part)
    }

    /// The GPU of its decoder, if that is hardware.
    pub fn decoder_gpu(&self) -> Option<usize> {
        self.decoder?.gpu
    }

    /// The GPU of its decoder, if that is one of kernels.
    pub fn decoding_kernels_gpu(&self) -> Option<usize> {
        self.decoder.filter(|setup| setup.decoder.runs_kernels())?.gpu
    }

    /// Whether its decoder is one of kernels, and the next stage takes the frames from anywhere but that GPU's buffers.
    pub fn reads_decoder_back(&self) -> bool {
        let Some(gpu) = self.decoding_kernels_gpu() else { return false };
        match self.filters {
            Filters::Gpu(next) => next != gpu,
            Filters::Cpu => true,
            Filters::None if self.encoder.is_some() => self.coding_gpu() != Some(gpu),
            Filters::None => self.screen.is_some_and(|screen| screen != gpu),
        }
    }

    /// The GPU of its filters, if they are on one.
    pub fn filter_gpu(&self) -> Option<usize> {
        self.filter_part()?.gpu()
    }

    /// The route's filters, if it has any.
    pub fn filter_part(&self) -> Option<Part> {
        match self.filters {
            Filters::None => None,
            Filters::Cpu => Some(Part::CpuFilters),
            Filters::Gpu(gpu) => Some(Part::GpuFilters(Some(gpu))),
        }
    }

    /// What runs its models, if it has any.
    pub fn model_part(&self) -> Option<Part> {
        self.models.map(|(engine, gpu)| Part::Models(engine, gpu))
    }

    /// Whether its models read and write the very memory that its filters do.
    pub fn models_stay_in_place(&self) -> bool {
        self.models.is_some_and(|(_, gpu)| gpu == self.filter_gpu())
    }

    /// The route's encoder, if it has one.
    pub fn encoder_part(&self) -> Option<Part> {
        self.encoder.as_ref().map(EncoderSetup::part)
    }

    /// The GPU of its encoder, if that is one of kernels.
    pub fn coding_gpu(&self) -> Option<usize> {
        self.encoder.as_ref().filter(|setup| setup.input == EncoderInput::Kernels)?.gpu
    }

    /// The rung to give up when the edge into the sink fails. `None` if there is no lower one.
    pub fn rung_into_sink(&self) -> Option<Part> {
        let rung = self.edges.rung_at(self.edges.into_sink)?;
        let fills_surfaces =
            is_for_surfaces(rung) && self.encoder.is_some() && self.coding_gpu().is_none();
        Some(if fills_surfaces { Part::EncoderBridge(rung) } else { Part::Bridge(rung) })
    }

    /// What it has in the role of `other`.
    pub fn in_place_of(&self, other: Part) -> Option<Part> {
        match other {
            Part::Decoder(..) => self.decoder_part(),
            Part::GpuFilters(_) | Part::CpuFilters => self.filter_part(),
            Part::Models(..) => self.model_part(),
            Part::Bridge(rung) if !is_for_surfaces(rung) => self.bridge.map(Part::Bridge),
            Part::Bridge(_) | Part::EncoderBridge(_) => {
                Some(Part::Bridge(self.edges.through_host()))
            }
            Part::Encoder(..) => self.encoder_part(),
        }
    }
}
