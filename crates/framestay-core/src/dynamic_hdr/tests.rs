//! RPUs here are written by the `dolby_vision` crate, which also reads what is made of them.

use super::rpu::RpuReader;
use super::rpu_parts::{Block, RpuParts, sealed};
use super::*;
use crate::bitstream;
use crate::codec::Codec;
use crate::color::transfer::nits_to_pq;
use crate::color::{Color, rgb_to_samples};
use crate::size::Size;
use crate::time::Fraction;
use dolby_vision::rpu::ConversionMode;
use dolby_vision::rpu::dovi_rpu::DoviRpu;
use dolby_vision::rpu::extension_metadata::blocks::{ExtMetadataBlock, ExtMetadataBlockLevel1};
use dolby_vision::rpu::generate::{GenerateConfig, GenerateProfile};
use glam::DVec3;
use hdr10plus::metadata::{DistributionMaxRgb, Hdr10PlusMetadata, Hdr10PlusMetadataEncOpts};

/// An RPU whose scene is as bright as the 12-bit `peak`.
fn generated(profile: GenerateProfile, peak: u16) -> DoviRpu {
    let config = GenerateConfig { profile, ..GenerateConfig::default() };
    let mut rpu = match config.profile {
        GenerateProfile::Profile5 => DoviRpu::profile5_config(&config),
        GenerateProfile::Profile81 => DoviRpu::profile81_config(&config),
        GenerateProfile::Profile84 => DoviRpu::profile84_config(&config),
    }
    .unwrap();
    let brightness = ExtMetadataBlock::Level1(ExtMetadataBlockLevel1::new(0, peak, 1000));
    rpu.vdr_dm_data.as_mut().unwrap().replace_metadata_block(brightness).unwrap();
    rpu
}

fn bytes(rpu: &DoviRpu) -> Vec<u8> {
    rpu.write_rpu().unwrap()
}

fn read(bytes: &[u8]) -> Option<Rpu> {
    RpuReader::default().read(bytes)
}

fn profile_7() -> DoviRpu {
    let mut rpu = generated(GenerateProfile::Profile81, 3000);
    rpu.convert_with_mode(ConversionMode::ToMel).unwrap();
    rpu
}

fn frame<'a>(codec: &'a str, data: &'a [u8], pts: i64) -> CodedFrame<'a> {
    CodedFrame {
        codec,
        extradata: &[],
        data,
        hdr10_plus: &[],
        is_keyframe: pts == 0,
        pts: Some(pts),
    }
}

#[test]
fn profiles_5_and_7_become_8_1_with_their_blocks() {
    let expected = bytes(&generated(GenerateProfile::Profile81, 3000));
    for (profile, source) in [(5, generated(GenerateProfile::Profile5, 3000)), (7, profile_7())] {
        let rpu = read(&bytes(&source)).unwrap();
        assert_eq!(rpu.profile(), profile);
        assert_eq!(rpu.as_profile_8(None, false).unwrap(), expected, "{profile}");
    }
}

#[test]
fn new_bars_change_the_active_area_and_nothing_else() {
    let mut expected = generated(GenerateProfile::Profile84, 3000);
    let rpu = read(&bytes(&expected)).unwrap();
    expected.set_active_area_offsets(1, 3, 2, 4).unwrap();
    assert_eq!(rpu.as_profile_8(Some([1, 2, 3, 4]), false).unwrap(), bytes(&expected));
    assert_eq!(read(&bytes(&expected)).unwrap().bars(), Some([1, 2, 3, 4]));
}

#[test]
fn a_block_of_an_unknown_level_is_kept() {
    let block = Block { level: 77, bytes: vec![1, 2, 3] };
    let mut parts = RpuParts::split(&bytes(&profile_7())).unwrap();
    parts.lists[1].push(block.clone());
    let written = read(&parts.join()).unwrap().as_profile_8(Some([8; 4]), false).unwrap();
    assert_eq!(RpuParts::split(&written).unwrap().lists[1].last(), Some(&block));
}

#[test]
fn an_rpu_that_refers_to_an_earlier_one_is_made_whole() {
    let mut whole = generated(GenerateProfile::Profile84, 2500);
    // The crate's own blocks are not in the order of their levels until one is taken out.
    whole.vdr_dm_data.as_mut().unwrap().remove_metadata_level(9);
    let mut short = whole.clone();
    short.header.use_prev_vdr_rpu_flag = true;
    short.header.reserved_zero_3bits = 1;
    short.vdr_dm_data.as_mut().unwrap().compressed = true;
    let mut short = RpuParts::split(&bytes(&short)).unwrap();
    for blocks in &mut short.lists {
        blocks.retain(|block| ![6, 254].contains(&block.level));
    }

    let mut reader = RpuReader::default();
    assert_eq!(reader.read(&short.join()), None);
    reader.read(&bytes(&generated(GenerateProfile::Profile84, 3000))).unwrap();
    assert_eq!(
        reader.read(&short.join()).unwrap().as_profile_8(None, false).unwrap(),
        bytes(&whole)
    );
}

#[test]
fn av1_carries_an_rpu_of_any_size_as_the_crate_does() {
    let rpu = generated(GenerateProfile::Profile84, 3000);
    assert_eq!(emdf::wrap(&bytes(&rpu)), rpu.write_av1_rpu_metadata_obu_t35_complete().unwrap());
    for size in (1..800).chain([65_793, 65_794]) {
        let rpu = vec![25; size];
        assert_eq!(emdf::unwrap(&emdf::wrap(&rpu)), Some(rpu));
    }
}

#[test]
fn the_reshaping_of_profile_8_1_leaves_hdr10_as_it_is() {
    let rpu = read(&bytes(&generated(GenerateProfile::Profile81, 3000))).unwrap();
    let rgb = DVec3::new(0.7, 0.5, 0.2);
    let pixel = rgb_to_samples(Color::HDR10, 10).transform_point3(rgb) / 1024.0;
    assert!(rpu.reshaping().unwrap().apply(pixel).abs_diff_eq(rgb, 1e-3));
}

#[test]
fn the_regressions_of_profile_8_4_take_hlgs_reference_white_to_a_white_near_203_nits() {
    let rpu = read(&bytes(&generated(GenerateProfile::Profile84, 3000))).unwrap();
    let pixel = rgb_to_samples(Color::HLG, 10).transform_point3(DVec3::splat(0.75)) / 1024.0;
    let white = rpu.reshaping().unwrap().apply(pixel);
    assert!(white.abs_diff_eq(DVec3::splat(nits_to_pq(203.0)), 0.02), "{white}");
}

#[test]
fn a_frame_with_a_damaged_rpu_is_reshaped_as_the_nearest_since_its_keyframe() {
    let unit = |slope: u64| {
        let mut rpu = generated(GenerateProfile::Profile5, 3000);
        let curve = &mut rpu.rpu_data_mapping.as_mut().unwrap().curves[0];
        curve.polynomial.as_mut().unwrap().poly_coef[0][1] = slope;
        Rpu::unit(Codec::Hevc, &bytes(&rpu))
    };
    let damaged = &unit(0)[..60];
    let mut reader = MetadataReader::new(true);
    let mut read = |data: &[u8], pts| reader.read(frame("hevc", data, pts)).metadata;

    let first = read(&unit(1000), 0);
    let last = read(&unit(2000), 8);
    assert_ne!(first.reshaping, last.reshaping);
    let between = read(damaged, 1);
    assert!(between.has_damaged_rpu && between.rpu.is_none());
    assert_eq!(between.reshaping, first.reshaping);
    assert_eq!(read(&[], 7).reshaping, last.reshaping);
    assert_eq!(read(damaged, 0).reshaping, None);
}

#[test]
fn hdr10_plus_holds_until_the_next_message_or_keyframe() {
    let mut message = [HDR10_PLUS_CODES, &[1, 0x40]].concat();
    // Zeros are levels too, and a message may be longer than one byte can say.
    message.resize(300, 0);
    let unit = bitstream::registered(Codec::Hevc, &message);
    let cut = bitstream::registered(Codec::Hevc, &message[..10]);
    let mut reader = MetadataReader::default();
    let mut read = |data: &[u8], pts| reader.read(frame("hevc", data, pts)).metadata;

    assert_eq!(read(&unit, 0).hdr10_plus.unwrap().message(), message);
    assert!(read(&[], 1).hdr10_plus.is_some());
    let damaged = read(&cut, 2);
    assert!(damaged.has_damaged_hdr10_plus && damaged.hdr10_plus.is_none());
    read(&unit, 3);
    assert_eq!(read(&[], 0), DynamicHdr::default());
}

#[test]
fn the_peak_of_hdr10_plus_is_its_highest_percentile_or_else_its_brightest_colour() {
    let peak = |maxscl, percentile| {
        let fields = Hdr10PlusMetadata {
            application_version: 1,
            num_windows: 1,
            maxscl,
            num_distribution_maxrgb_percentiles: 1,
            distribution_maxrgb: vec![DistributionMaxRgb { percentage: 99, percentile }],
            ..Hdr10PlusMetadata::default()
        };
        let options = Hdr10PlusMetadataEncOpts { validate: false, with_country_code: true };
        let mut message = fields.encode_with_opts(&options).unwrap();
        message[..HDR10_PLUS_CODES.len()].copy_from_slice(HDR10_PLUS_CODES);
        Hdr10Plus::parse(&message).unwrap().peak().map(|peak| peak.0.round())
    };
    assert_eq!(peak([10, 20_000, 10], 9_900), Some(990.0));
    assert_eq!(peak([10, 20_000, 10], 0), Some(2_000.0));
    assert_eq!(peak([0; 3], 0), None);
}

#[test]
fn a_changed_bit_is_damage_and_no_rpu_with_a_right_checksum_panics() {
    let sources = [
        generated(GenerateProfile::Profile5, 3000),
        generated(GenerateProfile::Profile84, 3000),
        profile_7(),
    ];
    let sources = sources.each_ref().map(bytes);
    let mut reader = RpuReader::default();
    let mut taken = 0;
    for seed in 0..20_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut rpu = sources[rng.usize(..sources.len())].clone();
        let at = rng.usize(..rpu.len());
        rpu[at] ^= 1 << rng.u8(..8);
        assert_eq!(reader.read(&rpu), None, "seed {seed}");

        // A run of zeros makes a huge count of whatever field it begins in.
        let zeros = rng.usize(..6).min(rpu.len() - at);
        rpu[at..][..zeros].fill(0);
        rpu.truncate(rpu.len() - 5);
        if let Some(rpu) = reader.read(&sealed(rpu)) {
            taken += 1;
            _ = (rpu.peak(), rpu.static_metadata(), rpu.as_profile_8(Some([1; 4]), false));
            let result = rpu.reshaping().map(|reshaping| reshaping.apply(DVec3::splat(0.5)));
            assert!(result.is_none_or(DVec3::is_finite), "seed {seed}");
        }
    }
    assert!(taken > 1_000, "{taken}");
}

#[test]
fn no_bytes_after_the_codes_of_a_message_panic() {
    let rpu = emdf::wrap(&bytes(&profile_7()));
    for seed in 0..5_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut message = if rng.bool() { HDR10_PLUS_CODES } else { &rpu[..10] }.to_vec();
        message.extend((0..rng.usize(..400)).map(|_| rng.u8(..)));
        let codec = [Codec::H264, Codec::Hevc, Codec::Av1][rng.usize(..3)];
        let mut unit = bitstream::registered(codec, &message);
        unit.truncate(rng.usize(..2 * unit.len()));
        let reading = MetadataReader::new(true).read(frame(codec.name(), &unit, 0));
        assert_eq!(reading.metadata.rpu, None, "seed {seed}");
    }
}

#[test]
fn levels_are_those_that_real_files_state() {
    let level = |width, height, rate| {
        let record = DolbyVisionRecord {
            profile: 8,
            level: 0,
            compatibility: 1,
            has_enhancement_layer: false,
            compression: 0,
        };
        record.sized(Size::new(width, height), Fraction::new(rate, 100).unwrap()).level
    };
    assert_eq!(level(640, 360, 5994), 1);
    assert_eq!([level(1920, 1080, 3002), level(1080, 1920, 3000)], [4, 4]);
    assert_eq!(level(1920, 1080, 6000), 5);
    assert_eq!(level(3840, 2160, 5994), 9);
    assert_eq!(level(16_000, 8_000, 6000), 13);
}
