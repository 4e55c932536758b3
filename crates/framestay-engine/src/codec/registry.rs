//! The decoders and encoders that a job can choose from. The planner is given their rows, and opens none.

use super::image_encoder::ImageEncoder;
use super::kernel_encoder::KernelEncoder;
use super::prores_decoder::ProresDecoder;
use super::prores_encoder::ProresEncoder;
use super::watched::Watched;
use super::{FfmpegEncoder, VideoDecoder, VideoEncoder, ffmpeg_decoder, plugin};
use crate::context::{OpenContext, blame};
use crate::runtime::name_of;
use framestay_av::Stream;
use framestay_core::codec::Codec;
use framestay_core::plan::{
    CodecTable, DecoderRow, EncoderInput, EncoderRow, EncoderSetup, Failure,
};
use framestay_core::settings::{Decoder, Encoder};
use framestay_h264::H264;
use framestay_hevc::Hevc;
use framestay_plugin_host::Found;
use std::sync::Arc;

type OpenDecoder =
    dyn Fn(&OpenContext, &Stream) -> Result<Box<dyn VideoDecoder>, Failure> + Send + Sync;
type OpenEncoder =
    dyn Fn(&OpenContext, &EncoderSetup) -> Result<Box<dyn VideoEncoder>, Failure> + Send + Sync;

/// What a decoder can do, and how to open it for a stream.
#[derive(Clone)]
pub struct DecoderEntry {
    pub row: DecoderRow,
    pub open: Arc<OpenDecoder>,
}

/// What an encoder can do, and how to open it for the context's target.
#[derive(Clone)]
pub struct EncoderEntry {
    pub row: EncoderRow,
    pub open: Arc<OpenEncoder>,
}

/// The default has the built-in codecs, and after them those of the plug-ins that are installed.
#[derive(Clone)]
pub struct Codecs {
    pub decoders: Vec<DecoderEntry>,
    pub encoders: Vec<EncoderEntry>,
    /// What the user should know of each plug-in that is refused.
    pub refusals: Vec<String>,
}

impl Default for Codecs {
    fn default() -> Self {
        let CodecTable { decoders, encoders } = CodecTable::built_in();
        let decoder = |row: DecoderRow| match row.decoder {
            Decoder::ProresGpu => DecoderEntry { row, open: Arc::new(ProresDecoder::open) },
            _ => DecoderEntry { row, open: Arc::new(ffmpeg_decoder::open) },
        };
        let encoder = |row: EncoderRow| match row.encoder {
            Encoder::ProresGpu => EncoderEntry { row, open: Arc::new(ProresEncoder::open) },
            Encoder::H264Gpu => EncoderEntry { row, open: Arc::new(KernelEncoder::<H264>::open) },
            Encoder::HevcGpu => EncoderEntry { row, open: Arc::new(KernelEncoder::<Hevc>::open) },
            Encoder::Image => EncoderEntry { row, open: Arc::new(ImageEncoder::open) },
            _ => EncoderEntry { row, open: Arc::new(FfmpegEncoder::open) },
        };
        let installed = framestay_plugin_host::installed();
        let refusal = |found: &Found| {
            let reason = found.plugin.as_ref().err()?;
            Some(format!("no plug-in is taken from {}: {reason}", name_of(&found.path)))
        };
        Self {
            decoders: decoders
                .into_iter()
                .map(decoder)
                .chain(installed.plugins().filter_map(plugin::decoder_entry))
                .collect(),
            encoders: encoders
                .into_iter()
                .map(encoder)
                .chain(installed.plugins().filter_map(plugin::encoder_entry))
                .collect(),
            refusals: installed.0.iter().filter_map(refusal).collect(),
        }
    }
}

impl Codecs {
    pub fn table(&self) -> CodecTable {
        CodecTable {
            decoders: self.decoders.iter().map(|entry| entry.row.clone()).collect(),
            encoders: self.encoders.iter().map(|entry| entry.row.clone()).collect(),
        }
    }

    /// The codec of a plug-in's encoder that has no other.
    pub fn only_codec_of(&self, encoder: Encoder) -> Option<Codec> {
        let entry = self.encoders.iter().find(|entry| entry.row.encoder == encoder)?;
        match (encoder, entry.row.variants) {
            (Encoder::Registered(_), [only]) => Some(only.codec),
            _ => None,
        }
    }

    /// Opens the decoder of the context's route, which was planned with this registry's table.
    pub fn open_decoder(
        &self,
        context: &OpenContext,
        stream: &Stream,
    ) -> Result<Box<dyn VideoDecoder>, Failure> {
        let setup = context.route.decoder.expect("the route has a decoder");
        let entry = self.decoders.iter().find(|entry| entry.row.decoder == setup.decoder);
        let open = Arc::clone(&entry.expect("the planner chooses among the entries").open);
        // Each wait for our own kernels has a limit already.
        let is_trusted = setup.gpu.is_none() && !setup.part().is_plugin();
        if is_trusted || setup.decoder.runs_kernels() {
            return context.resources.share.start(|| open(context, stream));
        }
        let stream = stream.try_clone().map_err(blame(setup.part()))?;
        Ok(Box::new(Watched::open(context, setup.part(), move |context| open(context, &stream))?))
    }

    /// Opens an encoder that was planned with this registry's table.
    pub fn open_encoder(
        &self,
        context: &OpenContext,
        setup: &EncoderSetup,
    ) -> Result<Box<dyn VideoEncoder>, Failure> {
        let entry = self.encoders.iter().find(|entry| entry.row.encoder == setup.encoder);
        let open = Arc::clone(&entry.expect("the planner chooses among the entries").open);
        // Each wait for our own kernels has a limit already.
        let is_trusted = setup.gpu.is_none() && !setup.part().is_plugin();
        if is_trusted || setup.input == EncoderInput::Kernels {
            return context.resources.share.start(|| open(context, setup));
        }
        let part = setup.part();
        let setup = setup.clone();
        Ok(Box::new(Watched::open(context, part, move |context| open(context, &setup))?))
    }
}
