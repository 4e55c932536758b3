//! A plug-in's decoder, whose frames get all that FFmpeg's decoders would have put on them.

use crate::Plugin;
use crate::instance::{self, CHROMAS, Instance};
use crate::sent_packets::SentPackets;
use framestay_av::{
    ColorCodes, Decoded, Error, Frame, HardwareDevice, Original, Packet, Result, Stream,
    SurfacePool,
};
use framestay_core::fields::FieldOrder;
use framestay_core::pixel::{PictureFormat, PixelFormat};
use framestay_core::size::Size;
use framestay_plugin::abi;
use std::ffi::CString;

/// What a plug-in's decoder is opened with.
pub struct DecoderConfig<'a> {
    /// The track that is decoded.
    pub stream: &'a Stream,
    /// The format of its first frame, if that is known.
    pub format: Option<PictureFormat>,
    /// The tags of its first frame, which stand for those that the decoder leaves out.
    pub original: Option<Original>,
    /// The GPU of a decoder whose frames are on one.
    pub device: Option<HardwareDevice>,
    /// The CPU threads that it may keep busy.
    pub threads: usize,
}

/// An open decoder of a plug-in's.
pub struct Decoder {
    instance: Instance,
    functions: &'static abi::Decoder,
    original: Option<Original>,
    /// The pool for frames of the latest format, on a GPU.
    surfaces: Option<(abi::Format, SurfacePool)>,
    sent: SentPackets,
    has_ended: bool,
}

impl Decoder {
    /// Loads the plug-in, and opens its decoder.
    pub fn open(plugin: &Plugin, config: DecoderConfig) -> Result<Self> {
        let functions = plugin
            .load()
            .map_err(Error::new)?
            .decoder
            .ok_or_else(|| Error::new("it has no decoder"))?;
        let mut instance = Instance::new(config.device);
        let codec = CString::new(&*config.stream.codec).unwrap_or_default();
        let extradata = config.stream.extradata();
        let Size { width, height } = config.stream.size();
        let stated = abi::Format { width, height, ..Default::default() };
        let settings = abi::DecoderConfig {
            host: instance.host(config.threads),
            codec: codec.as_ptr(),
            format: config
                .format
                .map_or(stated, |format| instance::format(format.size, format.pixel)),
            extradata: extradata.as_ptr(),
            extradata_size: extradata.len(),
        };
        // SAFETY: the pointers are valid for as long as the header says.
        instance.demand(|state| Some(unsafe { functions.open?(&settings, state) }))?;
        instance.close = functions.close;
        Ok(Self {
            instance,
            functions,
            original: config.original,
            surfaces: None,
            sent: SentPackets::default(),
            has_ended: false,
        })
    }

    /// Feeds it a packet, once [`receive`](Self::receive) has run dry. `None` ends the stream.
    pub fn send(&mut self, packet: Option<&Packet>) -> Result<()> {
        self.has_ended = packet.is_none();
        let packet = packet.map(|packet| self.remember(packet)).transpose()?;
        let packet = packet.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        // SAFETY: the packet's bytes outlast the call, and FFmpeg pads them.
        self.instance.demand(|state| Some(unsafe { self.functions.send?(*state, packet) }))
    }

    fn remember(&mut self, packet: &Packet) -> Result<abi::Packet> {
        if packet.new_extradata().is_some() {
            return Err(Error::new("the stream's headers change, which a plug-in cannot be told"));
        }
        let id = self.sent.add(packet)?;
        let flags = if packet.is_keyframe() { abi::KEYFRAME } else { 0 };
        Ok(abi::Packet { data: packet.data().as_ptr(), size: packet.data().len(), id, flags })
    }

    /// The next frame in display order, or `None` until more is sent.
    pub fn receive(&mut self) -> Result<Option<Frame>> {
        loop {
            let mut next = abi::Frame::default();
            // SAFETY: the pointer is to a live local.
            let receive =
                |state: &mut _| Some(unsafe { self.functions.receive?(*state, &mut next) });
            if !self.instance.call(receive)? {
                if self.has_ended {
                    self.sent.check_end()?;
                }
                return Ok(None);
            }
            let decoded = decoded(&next);
            let packet = self.sent.take(next.id, decoded.fields.is_some())?;
            if packet.is_hidden() {
                continue;
            }

            let mut frame = self.allocate(next.format)?;
            let target = self.instance.pixels_of(&frame);
            // SAFETY: the frame has the format that was asked for, in the decoder's memory.
            self.instance.demand(|state| Some(unsafe { self.functions.copy?(*state, &target) }))?;
            frame.describe(&packet, self.original, decoded);
            return Ok(Some(frame));
        }
    }

    /// Forgets all that it has been sent, the end too.
    pub fn reset(&mut self) {
        self.sent.clear();
        self.has_ended = false;
        _ = self.instance.call(|state| {
            // SAFETY: the decoder is open.
            unsafe { self.functions.reset?(*state) };
            Some(abi::OK)
        });
    }

    fn allocate(&mut self, format: abi::Format) -> Result<Frame> {
        let unknown = || Error::new(format!("it made a frame of no known format, {format:?}"));
        let size = Size::new(format.width, format.height).within_limits().map_err(|_| unknown())?;
        let (chroma, _) =
            CHROMAS.into_iter().find(|(_, number)| *number == format.chroma).ok_or_else(unknown)?;
        if size.area() == 0 || !(8..=16).contains(&format.depth) {
            return Err(unknown());
        }

        let pixel = PixelFormat::planar(chroma, format.depth as u8);
        let Some(device) = &self.instance.device else { return Frame::blank(size, pixel) };
        if let Some((known, pool)) = &self.surfaces
            && *known == format
        {
            return pool.take();
        }
        let pool = SurfacePool::new(device, size, pixel.for_hardware())?;
        let surface = pool.take();
        self.surfaces = Some((format, pool));
        surface
    }
}

fn decoded(frame: &abi::Frame) -> Decoded {
    let has = |flag| frame.flags & flag != 0;
    let abi::Color { primaries, transfer, matrix, is_full_range } = frame.color;
    let color = ColorCodes { primaries, transfer, matrix, is_full_range: is_full_range != 0 };
    let orders = [
        (abi::TOP_FIELD_FIRST, FieldOrder::TopFirst),
        (abi::BOTTOM_FIELD_FIRST, FieldOrder::BottomFirst),
    ];
    Decoded {
        color: (frame.color != abi::Color::default()).then_some(color),
        fields: orders.into_iter().find(|(flag, _)| has(*flag)).map(|(_, order)| order),
        is_keyframe: has(abi::KEYFRAME),
        is_damaged: has(abi::CONCEALED),
    }
}
