//! The types of `framestay_plugin.h`, which says what each field means.

#![allow(missing_docs, reason = "the header documents them")]

use std::ffi::{c_char, c_void};

pub const VERSION: u32 = 1;
pub const ENTRY_POINT: &str = "framestay_plugin";

pub const OK: i32 = 0;
pub const AGAIN: i32 = 1;
pub const FAILED: i32 = -1;

pub const MESSAGE_SIZE: usize = 256;

pub const MEMORY_SYSTEM: u32 = 0;
pub const MEMORY_CUDA: u32 = 1;
pub const MEMORY_VAAPI: u32 = 2;
pub const MEMORY_D3D11: u32 = 3;
pub const MEMORY_VIDEOTOOLBOX: u32 = 4;

pub const KEYFRAME: u32 = 1;
pub const CONCEALED: u32 = 2;
pub const TOP_FIELD_FIRST: u32 = 4;
pub const BOTTOM_FIELD_FIRST: u32 = 8;

pub const EFFORT_FAST: u32 = 0;
pub const EFFORT_BALANCED: u32 = 1;
pub const EFFORT_BEST: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Format {
    pub width: u32,
    pub height: u32,
    pub chroma: u32,
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Color {
    pub primaries: u32,
    pub transfer: u32,
    pub matrix: u32,
    pub is_full_range: u32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Pixels {
    pub planes: [*mut u8; 3],
    pub pitches: [usize; 3],
    pub surface: usize,
    pub slice: usize,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Frame {
    pub format: Format,
    pub color: Color,
    pub id: i64,
    pub flags: u32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Packet {
    pub data: *const u8,
    pub size: usize,
    pub id: i64,
    pub flags: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Host {
    pub message: *mut c_char,
    pub device: *mut c_void,
    pub stream: *mut c_void,
    pub memory: u32,
    pub threads: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EncoderConfig {
    pub host: Host,
    pub codec: *const c_char,
    pub format: Format,
    pub color: Color,
    pub time_base: [i32; 2],
    pub frame_rate: [i32; 2],
    pub bitrate: u64,
    pub max_bitrate: u64,
    pub crf: f32,
    pub effort: u32,
    pub keyframe_interval: u32,
    pub may_add_keyframes: u32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Stream {
    pub extradata: *const u8,
    pub extradata_size: usize,
    pub reordering: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DecoderConfig {
    pub host: Host,
    pub codec: *const c_char,
    pub format: Format,
    pub extradata: *const u8,
    pub extradata_size: usize,
}

/// The state of one open codec, which only its plug-in looks into.
pub type State = *mut c_void;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Encoder {
    pub open: Option<unsafe extern "C" fn(*const EncoderConfig, *mut State, *mut Stream) -> i32>,
    pub send: Option<unsafe extern "C" fn(State, *const Frame, *const Pixels) -> i32>,
    pub receive: Option<unsafe extern "C" fn(State, *mut Packet) -> i32>,
    pub close: Option<unsafe extern "C" fn(State)>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Decoder {
    pub open: Option<unsafe extern "C" fn(*const DecoderConfig, *mut State) -> i32>,
    pub send: Option<unsafe extern "C" fn(State, *const Packet) -> i32>,
    pub receive: Option<unsafe extern "C" fn(State, *mut Frame) -> i32>,
    pub copy: Option<unsafe extern "C" fn(State, *const Pixels) -> i32>,
    pub reset: Option<unsafe extern "C" fn(State)>,
    pub close: Option<unsafe extern "C" fn(State)>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plugin {
    pub abi: u32,
    pub decoder: Option<&'static Decoder>,
    pub encoder: Option<&'static Encoder>,
}

impl Plugin {
    pub const EMPTY: Self = Self { abi: VERSION, decoder: None, encoder: None };
}

/// The bytes at a pointer that may be null if there are none.
///
/// # Safety
/// Unless it is null, `data` must point to `size` bytes that do not change during `'a`.
pub unsafe fn bytes<'a>(data: *const u8, size: usize) -> &'a [u8] {
    // SAFETY: the caller's contract.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data, size) } }
}
