//! A plug-in's encoder, as a session that gets the same trial and the same checks as FFmpeg's.

use crate::Plugin;
use crate::instance::{self, Instance};
use framestay_av::{
    Coder, Description, EncoderConfig, Error, Frame, Packet, PacketTiming, Result, Session,
};
use framestay_core::settings::Effort;
use framestay_core::time::Fraction;
use framestay_plugin::abi;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::ptr::null;
use std::str::FromStr;

/// The most reordering that any of the codecs allows.
const MOST_REORDERING: u32 = 16;

/// More frames than any lookahead holds. An encoder that has so many has stopped giving packets.
const MOST_FRAMES_HELD: usize = 1024;

struct PluginEncoder {
    // The codec is closed before the surfaces that it may be reading are released.
    instance: Instance,
    functions: &'static abi::Encoder,
    /// What all its frames have in common.
    frame: abi::Frame,
    /// The frames that have no packet yet, by their times.
    waiting: BTreeMap<i64, Waiting>,
}

struct Waiting {
    must_be_keyframe: bool,
    /// The frame's surface, which the encoder may be reading.
    _surface: Option<Frame>,
}

/// Opens the plug-in's encoder, which may keep so many `threads` busy.
pub fn open_session(plugin: &Plugin, config: &EncoderConfig, threads: usize) -> Result<Session> {
    let functions = plugin
        .load()
        .map_err(Error::new)?
        .encoder
        .ok_or_else(|| Error::new("it has no encoder"))?;
    let mut instance = Instance::new(config.device.cloned());
    let codec = CString::new(config.facts.target.codec.name()).unwrap_or_default();
    let settings = settings(config, instance.host(threads), &codec);

    let mut stream = abi::Stream::default();
    // SAFETY: the pointers are valid for as long as the header says.
    instance.demand(|state| Some(unsafe { functions.open?(&settings, state, &mut stream) }))?;
    instance.close = functions.close;
    if stream.reordering > MOST_REORDERING {
        return Err(Error::new(format!(
            "it claims to reorder frames by {} places",
            stream.reordering
        )));
    }

    // SAFETY: the bytes are valid until the next call.
    let extradata = unsafe { abi::bytes(stream.extradata, stream.extradata_size) };
    let description = Description::coded(&config.facts, extradata, stream.reordering)?;
    let frame = abi::Frame { format: settings.format, color: settings.color, ..Default::default() };
    let coder = PluginEncoder { instance, functions, frame, waiting: BTreeMap::new() };
    Ok(Session { description, reordering: stream.reordering, coder: Box::new(coder) })
}

/// Reads the planner's options, which have FFmpeg's names.
fn settings(config: &EncoderConfig, host: abi::Host, codec: &CString) -> abi::EncoderConfig {
    fn value<T: FromStr>(config: &EncoderConfig, name: &str) -> Option<T> {
        config.options.iter().find(|(key, _)| *key == name)?.1.parse().ok()
    }
    let parts = |fraction: Fraction| fraction.parts().into();
    let picture = config.facts.target.format;
    abi::EncoderConfig {
        host,
        codec: codec.as_ptr(),
        format: instance::format(picture.size, picture.pixel),
        color: instance::color(config.facts.color_codes()),
        time_base: parts(config.facts.time_base),
        frame_rate: parts(config.facts.frame_rate),
        bitrate: value(config, "b").unwrap_or(0),
        max_bitrate: value(config, "maxrate").unwrap_or(0),
        crf: value(config, "crf").unwrap_or(0.0),
        effort: match value(config, "effort") {
            Some(Effort::Fast) => abi::EFFORT_FAST,
            Some(Effort::Best) => abi::EFFORT_BEST,
            _ => abi::EFFORT_BALANCED,
        },
        keyframe_interval: value(config, "g").unwrap_or(u32::MAX),
        may_add_keyframes: (value(config, "sc_threshold") != Some(0)).into(),
    }
}

impl Coder for PluginEncoder {
    fn send(&mut self, frame: Option<&Frame>) -> Result<()> {
        let send = self.functions.send;
        let Some(frame) = frame else {
            // SAFETY: null pointers end the stream.
            let end = |state: &mut _| Some(unsafe { send?(*state, null(), null()) });
            return self.instance.demand(end);
        };
        if self.waiting.len() >= MOST_FRAMES_HELD {
            return Err(Error::new(format!("it has made no packets of {MOST_FRAMES_HELD} frames")));
        }

        let flags = if frame.is_forced_keyframe() { abi::KEYFRAME } else { 0 };
        let described = abi::Frame { id: frame.pts(), flags, ..self.frame };
        let pixels = self.instance.pixels_of(frame);
        let surface = frame.is_surface().then(|| frame.share()).transpose()?;
        self.waiting
            .insert(described.id, Waiting { must_be_keyframe: flags != 0, _surface: surface });
        // SAFETY: the frame has the encoder's format and memory, and a surface is kept until its packet has come.
        self.instance.demand(|state| Some(unsafe { send?(*state, &described, &pixels) }))
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        let mut packet = abi::Packet::default();
        // SAFETY: the pointer is to a live local.
        let receive = |state: &mut _| Some(unsafe { self.functions.receive?(*state, &mut packet) });
        if !self.instance.call(receive)? {
            return Ok(None);
        }
        // SAFETY: the bytes are valid until the next call.
        let data = unsafe { abi::bytes(packet.data, packet.size) };
        let frame = self.waiting.remove(&packet.id);
        let frame = frame.ok_or_else(|| Error::new("it made a packet of no frame that it has"))?;
        let is_keyframe = packet.flags & abi::KEYFRAME != 0;
        if data.is_empty() {
            return Err(Error::new("it made an empty packet"));
        }
        if frame.must_be_keyframe && !is_keyframe {
            return Err(Error::new("it made no keyframe where it was told to"));
        }
        Packet::new(data, PacketTiming { pts: packet.id, is_keyframe, ..Default::default() })
            .map(Some)
    }
}
