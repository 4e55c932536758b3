//! The file beside a plug-in's library that says what it can do, so that the planner need not load it.

use framestay_core::codec::Codec;
use framestay_core::pixel::Chroma;
use framestay_core::plan::{
    DecoderRow, EncoderRow, HardwareApi, Limit, PluginRow, Vendor, limit, variant,
};
use framestay_core::plugin_name::is_plain_name;
use framestay_core::settings::{Decoder, Encoder};
use framestay_core::size::MAX_SIDE;
use framestay_plugin::abi;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

/// No manifest is anywhere near so many bytes.
const LARGEST: u64 = 64 << 10;

/// The range of the built-in codecs' scores.
const SCORES: RangeInclusive<i32> = 0..=100;

/// The codecs whose tracks need nothing but extradata from their encoder.
const ENCODED: [Codec; 4] = [Codec::H264, Codec::Hevc, Codec::Vp9, Codec::Av1];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "abi")]
    _abi: u32,
    pub version: String,
    pub vendor: String,
    /// The library's name, without the system's prefix and extension.
    pub library: String,
    decoder: Option<Role>,
    encoder: Option<Role>,
}

/// What a plug-in's decoder or its encoder can do.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Role {
    memory: Memory,
    score: i32,
    /// The makers whose GPUs it runs on. Empty means any.
    #[serde(default)]
    gpus: Vec<Vendor>,
    codecs: BTreeMap<String, Limits>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Memory {
    System,
    Cuda,
    Vaapi,
    D3d11,
    VideoToolbox,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Limits {
    max_depth: u8,
    chroma: Vec<Chroma>,
    min_side: u32,
    max_side: u32,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self, String> {
        // Opening a pipe would wait for its writer.
        if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST) {
            return Err("it is no file of the size of a manifest".into());
        }
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|mut file| file.read_to_end(&mut bytes))
            .map_err(|error| error.to_string())?;
        Self::parse(str::from_utf8(&bytes).map_err(|_| "it must be saved as UTF-8")?)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let at_its_line = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message())
        };
        let table: toml::Table = text.parse().map_err(at_its_line)?;
        if let Some(version) = table.get("abi").and_then(toml::Value::as_integer) {
            check_version(version)?;
        }

        let manifest: Self = toml::from_str(text).map_err(at_its_line)?;
        if !is_plain_name(&manifest.library) {
            return Err("'library' must be a name of letters, digits, - and _, without a folder or an extension".into());
        }
        if manifest.decoder.is_none() && manifest.encoder.is_none() {
            return Err("it has neither [decoder] nor [encoder]".into());
        }
        manifest.decoder.iter().chain(&manifest.encoder).try_for_each(Role::check)?;
        Ok(manifest)
    }

    /// The planner's row for the decoder. A process makes each row once, so its parts are never freed.
    pub fn decoder_row(&self, name: &'static str) -> Option<DecoderRow> {
        let role = self.decoder.as_ref()?;
        let of_codec = |(codec, limits): (&String, &Limits)| {
            limit(
                codec.clone().leak(),
                limits.max_depth,
                limits.chroma.clone().leak(),
                limits.sides(),
            )
        };
        let limits: Vec<Limit> = role.codecs.iter().map(of_codec).collect();
        Some(DecoderRow::plugin(Decoder::Registered(name), role.row(), limits.leak()))
    }

    /// The planner's row for the encoder.
    pub fn encoder_row(&self, name: &'static str) -> Result<Option<EncoderRow>, String> {
        let Some(role) = &self.encoder else { return Ok(None) };
        let mut variants = Vec::new();
        for (written, limits) in &role.codecs {
            let codec = ENCODED.into_iter().find(|codec| codec.name() == written);
            let codec = codec.ok_or_else(|| {
                format!("an encoder writes h264, hevc, vp9 or av1, and not {written}")
            })?;
            variants.push(variant(
                codec,
                name,
                limits.max_depth,
                limits.chroma.clone().leak(),
                limits.sides(),
            ));
        }
        Ok(Some(EncoderRow::plugin(Encoder::Registered(name), role.row(), variants.leak())))
    }
}

/// Fails unless a manifest or a library is made for our version of the interface.
pub fn check_version(version: i64) -> Result<(), String> {
    if version != i64::from(abi::VERSION) {
        return Err(format!(
            "it is made for ABI {version}, and this Framestay has ABI {}",
            abi::VERSION
        ));
    }
    Ok(())
}

impl Role {
    fn check(&self) -> Result<(), String> {
        if !SCORES.contains(&self.score) {
            return Err(format!("'score' must be from {} to {}", SCORES.start(), SCORES.end()));
        }
        if !self.gpus.is_empty() && matches!(self.memory, Memory::System) {
            return Err("'gpus' needs a 'memory' that is on a GPU".into());
        }
        if self.codecs.is_empty() {
            return Err("it names no codec".into());
        }
        let is_sound = |limits: &Limits| {
            (8..=16).contains(&limits.max_depth)
                && !limits.chroma.is_empty()
                && !limits.sides().is_empty()
        };
        match self.codecs.iter().find(|(_, limits)| !is_sound(limits)) {
            Some((codec, _)) => Err(format!("no picture is within its limits for {codec}")),
            None => Ok(()),
        }
    }

    fn row(&self) -> PluginRow {
        let api = match self.memory {
            Memory::System => None,
            Memory::Cuda => Some(HardwareApi::Cuda),
            Memory::Vaapi => Some(HardwareApi::Vaapi),
            Memory::D3d11 => Some(HardwareApi::D3d11va),
            Memory::VideoToolbox => Some(HardwareApi::VideoToolbox),
        };
        let vendors = if self.gpus.is_empty() { Vendor::ALL } else { self.gpus.clone().leak() };
        PluginRow { api, vendors, score: self.score }
    }
}

impl Limits {
    fn sides(&self) -> RangeInclusive<u32> {
        self.min_side..=self.max_side.min(MAX_SIDE)
    }
}
