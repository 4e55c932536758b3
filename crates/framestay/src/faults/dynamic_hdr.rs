//! Faults in a job whose frames have Dolby Vision and HDR10+.

#[path = "../../../framestay-cli/tests/program/dynamic_hdr/messages.rs"]
#[expect(dead_code, reason = "the program's tests use the rest")]
mod messages;

use super::remedies::steps;
use super::scenes::Scene;
use crate::{Conversion, Decoder, Effort, Encoder, Hwaccel, Settings};
use framestay_core::dynamic_hdr::{CodedFrame, DynamicHdr, MetadataReader};
use framestay_engine::demux::Reader;
use framestay_engine::runtime::StageId;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};
use messages::{Rpu, hdr10_plus};
use std::fs;
use std::path::Path;

const FRAMES: usize = 60;
const START_CODE: &[u8] = &[0, 0, 1];

/// The HEVC `stream`, which is not reordered, with metadata that differs from frame to frame.
fn with_metadata(stream: &[u8]) -> Vec<u8> {
    let mut starts: Vec<_> =
        (0..stream.len()).filter(|&at| stream[at..].starts_with(START_CODE)).collect();
    starts.push(stream.len());

    let mut units = Vec::new();
    let mut number = 0;
    for ends in starts.windows(2) {
        let unit = stream[ends[0] + START_CODE.len()..ends[1]].to_vec();
        let is_slice = unit[0] >> 1 < 32;
        if is_slice {
            let rpu = Rpu { starts_scene: number % 5 == 0, ..Rpu::new(8, number) };
            units.extend([hdr10_plus(number, 1000), unit, rpu.unit()]);
            number += 1;
        } else {
            units.push(unit);
        }
    }
    [START_CODE, &units.join(START_CODE)].concat()
}

/// Writes a clip with metadata and open GOPs to `path`.
fn make_clip(path: &Path) {
    let arguments = format!(
        "-f lavfi -i testsrc2=s=160x160 -frames:v {FRAMES} -pix_fmt yuv420p10le -preset ultrafast -x265-params \
         log-level=error:bframes=0:colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc"
    );
    let raw = Scene::made_with("in.hevc", &arguments, Settings::default());
    fs::write(raw.input(), with_metadata(&fs::read(raw.input()).unwrap())).unwrap();

    let mut settings = Settings::default();
    settings.effort = Effort::Fast;
    settings.hwaccel = Hwaccel::Off;
    settings.encoder_options = vec![("x265-params".into(), "keyint=8:open-gop=1".into())];
    Conversion::new(raw.input(), path, settings).run().unwrap();
}

/// The metadata of each frame of a file, in the order in which the frames are shown.
fn metadata_of(path: &Path) -> Vec<DynamicHdr> {
    let mut file = Reader::open(path).unwrap();
    let mut reader = MetadataReader::default();
    let mut frames = Vec::new();
    while let Some(packet) = file.read().unwrap() {
        let reading = reader.read(CodedFrame {
            codec: "hevc",
            extradata: file.streams()[0].extradata(),
            data: packet.data(),
            hdr10_plus: &[],
            is_keyframe: packet.is_keyframe(),
            pts: packet.pts(),
        });
        frames.push((packet.pts(), reading.metadata));
    }
    frames.sort_by_key(|(pts, _)| *pts);
    frames.into_iter().map(|(_, metadata)| metadata).collect()
}

#[test]
fn every_frame_has_its_own_metadata_after_a_fault_in_any_stage() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.mp4");
    let output = folder.path().join("out.mp4");
    make_clip(&input);
    let expected = metadata_of(&input);
    assert_eq!(expected.len(), FRAMES);
    assert!(expected.iter().all(|own| own.rpu.is_some() && own.hdr10_plus.is_some()));

    let device = Device::default();
    let run = |script: Script| {
        let mut settings = Settings::default();
        settings.effort = Effort::Fast;
        settings.look.deband = true;
        let mut job = Conversion::new(&input, &output, settings).overwrite(true);
        job.backends =
            StandIns::new(Script { encodes_10_bits: true, ..script }, &device).backends();
        let report = job.run().unwrap();
        assert!(metadata_of(&output) == expected, "{:?}", report.fallbacks);
        report
    };

    let route = run(Script { stutters: true, ..Script::default() }).route;
    assert_eq!((route.decoder, route.encoder), (Decoder::Nvdec, Some(Encoder::Nvenc)));

    for (stage_id, step, remedy) in [
        (StageId::Decode, 150, "decoder nvdec -> software"),
        (StageId::Filter, 33, "filters gpu restarted"),
        (StageId::Encode, 43, "encoder nvenc restarted"),
    ] {
        let report = run(Script::fault_at(stage_id, step, FaultKind::Error));
        assert_eq!(steps(&report), [remedy]);
        assert!(report.fallbacks[0].frame > 0, "{remedy} begins the track anew");
    }

    let report = run(Script::fault_from(StageId::Encode, 43, FaultKind::Error));
    assert_eq!(steps(&report).last(), Some(&"encoder nvenc -> x265"));
}
