//! Decoding frames on a GPU, into the form that the reference gives.

use framestay_core::layout::{FrameLayout, Plane};
use framestay_core::pixel::PictureFormat;
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_gpu::{Direction, Gpu, GpuPixels, Scope, survey};
use framestay_prores::decoder::gpu::{BATCH, Decoder, Kernels, Target};
use framestay_prores::decoder::reference::{self, Decoded, Samples};
use framestay_prores::decoder::{CodedFrame, Output};
use std::sync::LazyLock;

static GPU: LazyLock<(Gpu, Kernels)> = LazyLock::new(|| {
    let cards = survey(Scope { cuda: false, kernels: true });
    let card = cards.iter().find(|card| card.facts.kernels.is_ok());
    let gpu = card.expect("a GPU or a software adapter").shared().unwrap();
    let kernels = Kernels::new(gpu.device());
    (gpu, kernels)
});

/// A buffer full of an earlier picture's bytes, which show wherever the kernels write nothing.
fn used_buffer(layout: &FrameLayout) -> GpuPixels {
    let pixels = GpuPixels::single(&GPU.0, Bridge::Copy, Direction::Out, layout).unwrap();
    pixels.write(&layout.view(&vec![0xa5; layout.bytes()])).unwrap();
    pixels
}

pub fn samples_of(plane: Plane) -> Samples {
    let pairs = plane.rows().flat_map(|row| row.as_chunks().0);
    let size = Size::new(plane.row_bytes as u32 / 2, plane.rows().count() as u32);
    Samples { size, values: pairs.copied().map(u16::from_le_bytes).collect() }
}

fn download(pixels: &GpuPixels) -> Vec<Samples> {
    let mut bytes = vec![0; pixels.layout().bytes()];
    pixels.read(&mut bytes).unwrap();
    pixels.layout().view(&bytes).into_iter().map(samples_of).collect()
}

/// Decodes the `frames` in turn with one decoder, so that whatever one leaves behind meets a later one.
fn decode(frames: &[CodedFrame], output: Output) -> Vec<Decoded> {
    let (gpu, kernels) = &*GPU;
    let mut decoder = Decoder::new(gpu, kernels, output, &CancelScope::default());
    let mut decoded = Vec::new();
    for batch in frames.chunks(BATCH) {
        let mut targets = Vec::new();
        let mut uploads = Vec::new();
        for frame in batch {
            let alpha_layout = PictureFormat::alpha(frame.size).layout();
            let target = Target {
                picture: used_buffer(&FrameLayout::new(frame.size, output.pixel(frame))),
                alpha: frame.alpha_bits.map(|_| used_buffer(&alpha_layout)),
            };
            uploads.push(decoder.upload(frame, target.clone()).unwrap());
            targets.push(target);
        }

        let submitted = decoder.submit(uploads).unwrap();
        for (target, is_damaged) in targets.iter().zip(decoder.finish(submitted).unwrap()) {
            let planes = download(&target.picture).try_into().unwrap();
            let alpha = target.alpha.as_ref().map(|alpha| download(alpha).remove(0));
            decoded.push(Decoded { planes, alpha, is_damaged });
        }
    }
    decoded
}

/// What the kernels make of the `frames`, which must be what the reference does.
pub fn decode_as_the_reference_does(frames: &[CodedFrame], output: Output) -> Vec<Decoded> {
    let decoded = decode(frames, output);
    assert_eq!(decoded.len(), frames.len());
    for (index, (frame, ours)) in frames.iter().zip(&decoded).enumerate() {
        let expected = reference::decode(frame, output);
        let case = format!("frame {index}, {} {:?} {output:?}", frame.size, frame.fields);
        assert_eq!(ours.is_damaged, expected.is_damaged, "{case}");
        assert!(ours.alpha == expected.alpha, "the alpha of {case}");
        assert!(ours.planes == expected.planes, "the picture of {case}");
    }
    decoded
}
