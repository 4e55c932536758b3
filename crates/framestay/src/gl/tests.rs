//! The reader and the writer in a context of EGL's first device. `framestay-gl` tests the rungs by themselves.

use super::*;
use crate::faults::scenes::Scene;
use crate::{Codec, Settings, WriterOptions};
use framestay_engine::runtime::StageId;
use framestay_stand_ins::{Device, FaultKind, Script, StandIns};
use std::collections::BTreeSet;
use std::time::Duration;

const ON_MESA: [GlBridge; 3] = [GlBridge::MemoryObject, GlBridge::PixelBuffer, GlBridge::Copy];

/// Four frames of a ramp through every grey of ten bits, each shifted further, over a row of colours.
fn ramp() -> Scene {
    let picture = "geq=lum=64+mod(X+N*7\\,877):cb=if(lt(Y\\,4)\\,512\\,300+X/4):cr=if(lt(Y\\,4)\\,512\\,700-X/3)";
    let tags = "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv";
    let clip = format!(
        "-f lavfi -i nullsrc=s=879x6:r=25:d=0.16,format=yuv444p10le,{picture} {tags} -c:v ffv1"
    );
    Scene::made_with("in.mkv", &clip, Settings::default())
}

fn options(filters: FilterChoice, bridge: Option<GlBridge>) -> TextureOptions {
    TextureOptions { filters, bridge, ..TextureOptions::default() }
}

fn read_all(reader: &mut TextureReader) -> Vec<(Duration, Vec<u32>)> {
    std::iter::from_fn(|| {
        Some((reader.next_frame().unwrap()?.time, reader.texture.texels().unwrap()))
    })
    .collect()
}

fn channels(texel: u32) -> [u32; 3] {
    [0, 10, 20].map(|shift| texel >> shift & 1023)
}

fn differ_by_at_most(one: &[u32], other: &[u32], most: u32) -> bool {
    let pairs = one
        .iter()
        .zip(other)
        .flat_map(|(&one, &other)| channels(one).into_iter().zip(channels(other)));
    one.len() == other.len() && pairs.map(|(one, other)| one.abs_diff(other)).max() <= Some(most)
}

fn check_reading(context: Context, rungs: &[GlBridge]) {
    let scene = ramp();
    let open = |filters, rung| {
        TextureReader::open(&context, scene.input(), &options(filters, rung)).unwrap()
    };
    let expected = read_all(&mut open(FilterChoice::Gpu, Some(GlBridge::Copy)));
    assert_eq!(expected.len(), 4);
    for (x, &texel) in (0..877).zip(&expected[0].1) {
        let grey = (x * 1023 + 438) / 876;
        assert!(
            channels(texel).iter().all(|channel| channel.abs_diff(grey) <= 1),
            "{x}: {texel:x}"
        );
    }
    assert_eq!(expected[0].1[..877].iter().collect::<BTreeSet<_>>().len(), 877);
    let [red, _, blue] = channels(expected[0].1[5 * 879 + 200]);
    assert!(red > blue + 300, "the last row is the coloured one, and red is in the lowest bits");

    for &rung in rungs {
        let mut reader = open(FilterChoice::Gpu, Some(rung));
        assert!(read_all(&mut reader) == expected, "{rung}");
        let through_host = matches!(rung, GlBridge::PixelBuffer | GlBridge::Copy);
        assert_eq!(reader.report().pixel_bytes.to_host > 0, through_host, "{rung}");
    }

    let mut on_cpu = open(FilterChoice::Cpu, None);
    assert!(differ_by_at_most(&read_all(&mut on_cpu)[3].1, &expected[3].1, 1));
    let route = on_cpu.report().gl;
    assert_eq!((route.bridge, route.passed_over.len()), (GlBridge::PixelBuffer, 3));
}

fn check_writing(context: Context, rungs: &[GlBridge]) {
    let scene = ramp();
    let open =
        |path| TextureReader::open(&context, path, &options(FilterChoice::Cpu, None)).unwrap();
    let source = read_all(&mut open(scene.input()));
    let written = |filters, bridge, origin| {
        let mut output = WriterOptions { overwrite: true, ..WriterOptions::default() };
        output.settings.codec = Some(Codec::Ffv1);
        output.settings.depth = Some(12);
        output.settings.chroma = Some(crate::Chroma::Yuv444);
        output.settings.filters = filters;
        let path = scene.input().with_file_name("out.mkv");
        let mut writer = TextureWriter::create(
            &context,
            &path,
            "25".parse().unwrap(),
            &output,
            TextureInput { origin, bridge },
        )
        .unwrap();
        let mut reader = open(scene.input());
        while let Some(frame) = reader.next_frame().unwrap() {
            writer.write(frame.texture).unwrap();
        }
        assert!(writer.write(4_000).unwrap_err().to_string().contains("is no GL_TEXTURE_2D"));
        assert_eq!(writer.finish().unwrap().video.frames, 4);
        read_all(&mut open(path))
    };

    let expected = written(FilterChoice::Gpu, Some(GlBridge::Copy), Origin::TopLeft);
    for ((time, made), (source_time, source)) in expected.iter().zip(&source) {
        assert!(time == source_time && differ_by_at_most(made, source, 1));
    }
    for &rung in rungs {
        assert!(written(FilterChoice::Gpu, Some(rung), Origin::TopLeft) == expected, "{rung}");
    }
    let upside_down: Vec<_> = source[2].1.rchunks(879).flatten().copied().collect();
    assert!(differ_by_at_most(
        &written(FilterChoice::Cpu, None, Origin::BottomLeft)[2].1,
        &upside_down,
        1
    ));
}

#[test]
fn every_rung_reads_the_same_ten_bits() {
    check_reading(Context::without_window().unwrap(), &ON_MESA);
}

#[test]
fn every_rung_writes_the_same_ten_bits() {
    check_writing(Context::without_window().unwrap(), &ON_MESA);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvidias_rungs_give_the_same_pixels() {
    let rungs = [GlBridge::MemoryObject, GlBridge::PixelBuffer, GlBridge::Copy, GlBridge::Cuda];
    let context = Context::without_window().unwrap();
    check_reading(context.clone(), &rungs);
    check_writing(context, &rungs);
}

#[test]
fn a_seek_gives_the_frames_that_reading_does_and_a_lost_device_changes_none() {
    let context = Context::without_window().unwrap();
    let scene = Scene::new("plain.mp4");
    let options = TextureOptions { size: "32x32".parse().ok(), ..TextureOptions::default() };
    let device = Device::default();
    let open = |script| {
        TextureReader::open_on(
            &StandIns::new(script, &device).backends(),
            &context,
            &scene.input(),
            &options,
        )
        .unwrap()
    };

    let mut reader = open(Script::default());
    let all = read_all(&mut reader);
    assert_eq!(all.len(), 36);
    reader.seek(all[21].0).unwrap();
    assert!(read_all(&mut reader) == all[21..]);

    for stage_id in [StageId::BridgeIn, StageId::BridgeOut] {
        let mut reader = open(Script::fault_at(stage_id, 15, FaultKind::DeviceLoss));
        assert!(read_all(&mut reader) == all, "{stage_id:?}");
        let report = reader.report();
        assert_eq!(
            (report.gl.bridge, report.fallbacks.len()),
            (GlBridge::MemoryObject, 1),
            "{report:?}"
        );
    }
}
