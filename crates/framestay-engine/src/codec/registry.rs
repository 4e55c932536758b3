//! The decoders and encoders that a job can choose from. The planner is given their rows, and opens none.

use super::h264_encoder::H264Encoder;
use super::image_encoder::ImageEncoder;
use super::prores_encoder::ProresEncoder;
use super::watched::Watched;
use super::{FfmpegEncoder, VideoDecoder, VideoEncoder, ffmpeg_decoder};
use crate::context::{OpenContext, blame};
use framestay_av::Stream;
use framestay_core::plan::{
    CodecTable, DecoderRow, EncoderInput, EncoderRow, EncoderSetup, Failure,
};
use framestay_core::settings::Encoder;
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

/// The default has the built-in codecs.
#[derive(Clone)]
pub struct Codecs {
    pub decoders: Vec<DecoderEntry>,
    pub encoders: Vec<EncoderEntry>,
}

impl Default for Codecs {
    fn default() -> Self {
        let CodecTable { decoders, encoders } = CodecTable::built_in();
        let decoder = |row| DecoderEntry { row, open: Arc::new(ffmpeg_decoder::open) };
        let encoder = |row: EncoderRow| match row.encoder {
            Encoder::ProresGpu => EncoderEntry { row, open: Arc::new(ProresEncoder::open) },
            Encoder::H264Gpu => EncoderEntry { row, open: Arc::new(H264Encoder::open) },
            Encoder::Image => EncoderEntry { row, open: Arc::new(ImageEncoder::open) },
            _ => EncoderEntry { row, open: Arc::new(FfmpegEncoder::open) },
        };
        Self {
            decoders: decoders.into_iter().map(decoder).collect(),
            encoders: encoders.into_iter().map(encoder).collect(),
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

    /// Opens the decoder of the context's route, which was planned with this registry's table.
    pub fn open_decoder(
        &self,
        context: &OpenContext,
        stream: &Stream,
    ) -> Result<Box<dyn VideoDecoder>, Failure> {
        let setup = context.route.decoder.expect("the route has a decoder");
        let entry = self.decoders.iter().find(|entry| entry.row.decoder == setup.decoder);
        let open = Arc::clone(&entry.expect("the planner chooses among the entries").open);
        if setup.gpu.is_none() {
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
        if setup.gpu.is_none() || setup.input == EncoderInput::Kernels {
            return context.resources.share.start(|| open(context, setup));
        }
        let part = setup.part();
        let setup = setup.clone();
        Ok(Box::new(Watched::open(context, part, move |context| open(context, &setup))?))
    }
}
