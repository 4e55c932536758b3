//! Dolby Vision's metadata for one frame, the reference processing unit (RPU).

use super::rpu_parts::{Block, RpuParts};
use super::{Margins, emdf, reshaping};
use crate::bits::{BitReader, BitWriter};
use crate::bitstream;
use crate::codec::Codec;
use crate::color::reshaping::Reshaping;
use crate::color::transfer::pq_to_nits;
use crate::color::{HdrMetadata, LightLevels, MasteringDisplay, Nits, Primaries};
use crate::units::{nal_unit, without_padding};
use dolby_vision::rpu::ConversionMode;
use dolby_vision::rpu::dovi_rpu::DoviRpu;
use dolby_vision::rpu::rpu_data_mapping::RpuDataMapping;
use dolby_vision::rpu::vdr_dm_data::VdrDmData;
use std::collections::BTreeMap;

/// The header of the NAL unit in which HEVC carries an RPU. Its type is 62, which the standard leaves unspecified.
pub const HEVC_RPU_HEADER: &[u8] = &[62 << 1, 1];

// The levels of extension blocks.
const SCENE_BRIGHTNESS: u8 = 1;
const ACTIVE_AREA: u8 = 5;
const STATIC_HDR: u8 = 6;
/// The levels that a compressed RPU leaves out, since they stay as they were.
const UNCHANGING_LEVELS: [u8; 5] = [6, 10, 32, 254, 255];

/// The bits of a PQ signal, and of each margin of the active area.
const PQ_BITS: usize = 12;
const MARGIN_BITS: usize = 13;

/// The highest number of a mapping.
const LAST_MAPPING: u64 = 15;
/// The bytes of the shortest RPU that the `dolby_vision` crate takes. Zeros may fill one up.
const SHORTEST: usize = 25;

/// An RPU that needs no other.
#[derive(Clone, Debug)]
pub struct Rpu {
    bytes: Vec<u8>,
    /// All but the extension blocks, which are in `lists`.
    head: DoviRpu,
    lists: Vec<Vec<Block>>,
}

impl PartialEq for Rpu {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

/// Reads the RPUs from one keyframe on. One may leave out what an earlier one has said, and gets that written in,
/// since the output's frames are cut and coded in another order.
#[derive(Default)]
pub struct RpuReader {
    mappings: BTreeMap<u64, RpuDataMapping>,
    /// The last display metadata that was not compressed, with its blocks.
    display: Option<(VdrDmData, Vec<Vec<Block>>)>,
}

impl RpuReader {
    /// Reads the next RPU in decoding order. `None` if it is damaged, or refers to one that was.
    pub fn read(&mut self, bytes: &[u8]) -> Option<Rpu> {
        let RpuParts { head, lists } = RpuParts::split(bytes)?;
        let no_blocks = vec![Vec::new(); lists.len().min(1)];
        let mut bare = RpuParts { head, lists: no_blocks }.join();
        bare.resize(bare.len().max(SHORTEST), 0);
        let head = DoviRpu::parse_rpu(&bare).ok()?;

        let mut rpu = Rpu { bytes: without_padding(bytes).to_vec(), head, lists };
        self.complete_mapping(&mut rpu.head)?;
        self.complete_display_metadata(&mut rpu)?;
        if rpu.head.modified {
            rpu.bytes = write(&rpu.head, rpu.lists.clone())?;
        }
        Some(rpu)
    }

    fn complete_mapping(&mut self, head: &mut DoviRpu) -> Option<()> {
        match &head.rpu_data_mapping {
            Some(mapping) if mapping.vdr_rpu_id > LAST_MAPPING => return None,
            Some(mapping) => {
                self.mappings.insert(mapping.vdr_rpu_id, mapping.clone());
            }
            None => {
                let earlier = self.mappings.get(&head.header.prev_vdr_rpu_id)?;
                head.rpu_data_mapping = Some(earlier.clone());
                head.el_type = head.get_enhancement_layer_type();
                head.header.use_prev_vdr_rpu_flag = false;
                head.modified = true;
            }
        }
        Some(())
    }

    fn complete_display_metadata(&mut self, rpu: &mut Rpu) -> Option<()> {
        let Rpu { head, lists, .. } = rpu;
        let Some(own) = &mut head.vdr_dm_data else { return Some(()) };
        if !own.compressed {
            self.display = Some((own.clone(), lists.clone()));
            return Some(());
        }

        let (earlier, earlier_lists) = self.display.as_ref()?;
        *own = VdrDmData { scene_refresh_flag: own.scene_refresh_flag, ..earlier.clone() };
        lists.resize(lists.len().max(earlier_lists.len()), Vec::new());
        for (blocks, earlier) in lists.iter_mut().zip(earlier_lists) {
            let is_unchanging = |block: &Block| UNCHANGING_LEVELS.contains(&block.level);
            blocks.retain(|block| !is_unchanging(block));
            blocks.extend(earlier.iter().filter(|block| is_unchanging(block)).cloned());
            blocks.sort_by_key(|block| block.level);
        }
        // These bits name the method of compression.
        head.header.reserved_zero_3bits = 0;
        head.modified = true;
        Some(())
    }
}

fn write(head: &DoviRpu, lists: Vec<Vec<Block>>) -> Option<Vec<u8>> {
    let head = RpuParts::split(&head.write_rpu().ok()?)?.head;
    Some(RpuParts { head, lists }.join())
}

fn nits_of(signal: u32) -> Nits {
    Nits(pq_to_nits(f64::from(signal) / f64::from((1 << PQ_BITS) - 1)))
}

/// Rounds a display's level, which was a round number before it became twelve bits of PQ.
fn to_two_digits(Nits(level): Nits) -> Nits {
    let unit = 10f64.powf(level.max(f64::MIN_POSITIVE).log10().floor() - 1.0);
    Nits((level / unit).round() * unit)
}

impl Rpu {
    /// The profile that HEVC with this RPU has: 4, 5, 7 or 8, or 0 for none of them.
    pub fn profile(&self) -> u8 {
        self.head.dovi_profile
    }

    /// The first fields of the block of a `level`, each of which has so many `bits`.
    fn fields<const COUNT: usize>(&self, level: u8, bits: usize) -> Option<[u32; COUNT]> {
        let block = self.lists.first()?.iter().find(|block| block.level == level)?;
        let mut reader = BitReader::new(&block.bytes);
        let mut fields = [0; COUNT];
        for field in &mut fields {
            *field = reader.read(bits)?;
        }
        Some(fields)
    }

    /// The brightest level of the scene, if it is stated.
    pub fn peak(&self) -> Option<Nits> {
        let [_, highest] = self.fields(SCENE_BRIGHTNESS, PQ_BITS)?;
        (highest > 0).then(|| nits_of(highest))
    }

    /// Whether the RPU marks its frame as the first of a scene.
    pub fn starts_scene(&self) -> bool {
        self.head.vdr_dm_data.as_ref().is_some_and(|display| display.scene_refresh_flag != 0)
    }

    /// The black bars around the active area, if they are stated.
    pub fn bars(&self) -> Option<Margins> {
        let [left, right, top, bottom] = self.fields(ACTIVE_AREA, MARGIN_BITS)?;
        Some([left, top, right, bottom])
    }

    /// The static metadata of the HDR10 that the RPU's frame stands for.
    pub fn static_metadata(&self) -> HdrMetadata {
        let display = self.head.vdr_dm_data.as_ref().filter(|display| display.source_max_pq > 0);
        let level = |signal: u16| to_two_digits(nits_of(signal.into()));
        let light = self.fields(STATIC_HDR, 16).map(|[_, _, content, average]| LightLevels {
            max_content: Nits(content.into()),
            max_average: Nits(average.into()),
        });
        let mastering = display.map(|display| MasteringDisplay {
            min: level(display.source_min_pq),
            max: level(display.source_max_pq),
            ..MasteringDisplay::nominal(Primaries::Bt2020)
        });
        HdrMetadata { mastering, light }
    }

    /// The reshaping that makes the frame's samples HDR10, unless the RPU's numbers make no sense.
    pub fn reshaping(&self) -> Option<Reshaping> {
        reshaping::of(&self.head)
    }

    /// The RPU in profile 8, for an output frame that may have `new_bars`, and that `starts_scene` or does not.
    /// Profile 5 then describes the reshaped frame, and profile 7 the base layer alone. `None` in any other profile.
    pub fn as_profile_8(&self, new_bars: Option<Margins>, starts_scene: bool) -> Option<Vec<u8>> {
        let new_bars = new_bars.filter(|&bars| bars != self.bars().unwrap_or_default());
        if self.profile() == 8 && new_bars.is_none() && starts_scene == self.starts_scene() {
            return Some(self.bytes.clone());
        }

        let mut head = self.head.clone();
        if self.profile() != 8 {
            head.convert_with_mode(ConversionMode::To81).ok()?;
        }
        if let Some(display) = &mut head.vdr_dm_data {
            display.scene_refresh_flag = starts_scene.into();
        }
        head.modified = true;

        let mut lists = self.lists.clone();
        if let Some((bars, blocks)) = new_bars.zip(lists.first_mut()) {
            blocks.retain(|block| block.level != ACTIVE_AREA);
            let place = blocks.iter().take_while(|block| block.level < ACTIVE_AREA).count();
            blocks.insert(place, active_area(bars));
        }
        write(&head, lists)
    }

    /// The unit of HEVC or AV1 that carries the `bytes` of an RPU.
    pub fn unit(codec: Codec, bytes: &[u8]) -> Vec<u8> {
        match codec {
            Codec::Av1 => bitstream::registered(codec, &emdf::wrap(bytes)),
            _ => nal_unit(HEVC_RPU_HEADER, bytes),
        }
    }
}

fn active_area([left, top, right, bottom]: Margins) -> Block {
    let mut bits = BitWriter::default();
    for margin in [left, right, top, bottom] {
        bits.write(MARGIN_BITS, margin.min((1 << MARGIN_BITS) - 1));
    }
    Block { level: ACTIVE_AREA, bytes: bits.into_bytes() }
}
