//! Plug-ins' codecs, as entries of the registry. A library is loaded when its entry is first opened.

use super::{DecoderEntry, EncoderEntry, FfmpegEncoder, VideoDecoder, VideoEncoder};
use crate::context::{OpenContext, blame};
use framestay_av::{self as av, Packet, Stream, Threads};
use framestay_core::plan::{EncoderSetup, Failure};
use framestay_interop::open_codec_device;
use framestay_plugin_host::{Decoder, DecoderConfig, Plugin, installed, open_session};
use std::sync::Arc;

pub fn decoder_entry(plugin: &'static Plugin) -> Option<DecoderEntry> {
    let row = plugin.decoder.clone()?;
    Some(DecoderEntry {
        row,
        open: Arc::new(|context, stream| open_decoder(plugin, context, stream)),
    })
}

pub fn encoder_entry(plugin: &'static Plugin) -> Option<EncoderEntry> {
    let row = plugin.encoder.clone()?;
    Some(EncoderEntry {
        row,
        open: Arc::new(|context, setup| open_encoder(plugin, context, setup)),
    })
}

fn threads(context: &OpenContext) -> usize {
    context.route.cores.unwrap_or(context.resources.machine.cores)
}

fn open_decoder(
    plugin: &Plugin,
    context: &OpenContext,
    stream: &Stream,
) -> Result<Box<dyn VideoDecoder>, Failure> {
    let setup = context.route.decoder.expect("the route has a decoder");
    let part = setup.part();
    let device = setup
        .gpu
        .zip(setup.api)
        .map(|(gpu, api)| open_codec_device(&context.resources.cards[gpu], api));
    let config = DecoderConfig {
        stream,
        format: Some(context.video.facts.format),
        original: context.video.original,
        device: device.transpose().map_err(blame(part))?,
        threads: threads(context),
    };
    Ok(Box::new(Decoder::open(plugin, config).map_err(blame(part))?))
}

/// A decoder on the CPU, for looking at a stream outside a route. It is FFmpeg's, or else a plug-in's.
pub fn software_decoder(stream: &Stream, threads: Threads) -> av::Result<Box<dyn VideoDecoder>> {
    let decodes = |plugin: &&Plugin| {
        plugin.decoder.as_ref().is_some_and(|row| row.decodes_on_cpu(&stream.codec))
    };
    let plugin = if stream.can_be_decoded() { None } else { installed().plugins().find(decodes) };
    let Some(plugin) = plugin else { return Ok(Box::new(av::Decoder::software(stream, threads)?)) };

    let config = DecoderConfig { stream, format: None, original: None, device: None, threads: 1 };
    let decoder = Decoder::open(plugin, config);
    Ok(Box::new(decoder.map_err(|error| av::Error::new(format!("{}: {error}", plugin.name)))?))
}

fn open_encoder(
    plugin: &Plugin,
    context: &OpenContext,
    setup: &EncoderSetup,
) -> Result<Box<dyn VideoEncoder>, Failure> {
    FfmpegEncoder::open_with(context, setup, |config| {
        open_session(plugin, config, threads(context))
    })
}

impl VideoDecoder for Decoder {
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        Self::send(self, packet)
    }

    fn receive(&mut self) -> av::Result<Option<av::Frame>> {
        Self::receive(self)
    }

    fn reset(&mut self) {
        Self::reset(self);
    }
}
