//! The kernels against their scalar reference, at each point where something comes back from the GPU.

use crate::clips::{Clip, Content, format};
use crate::harness::{Harness, Tested, at_crf, seeded};
use framestay_encoding::backend::{Backend, Batch, Needs, Outcome};
use framestay_encoding::gpu::GpuBackend;
use framestay_encoding::reference::Reference;
use framestay_encoding::{Options, Result};
use framestay_gpu::GpuPixels;
use std::fmt::Debug;

/// Gives both backends the same work.
struct SideBySide<S: Tested> {
    reference: Reference<S>,
    gpu: GpuBackend<S>,
    case: String,
}

impl<S: Tested> SideBySide<S> {
    /// Names the first difference, and the `kernels` that it can come from.
    fn assert_same<T: PartialEq + Debug>(&self, kernels: &str, expected: &[T], found: &[T]) {
        assert_eq!(expected.len(), found.len(), "{kernels}, in {}", self.case);
        for (index, (expected, found)) in expected.iter().zip(found).enumerate() {
            assert_eq!(expected, found, "{kernels}, at {index} in {}", self.case);
        }
    }
}

impl<S: Tested> Backend for SideBySide<S> {
    type Standard = S;
    type Input = (Vec<u8>, GpuPixels);

    fn submit(&mut self, batch: Batch<Self::Input>) -> Result<()> {
        let Batch { imports, codings, estimates, window, settled } = batch;
        let (bytes, pixels) = imports.into_iter().unzip();
        self.reference.submit(Batch {
            imports: bytes,
            codings: codings.clone(),
            estimates: estimates.clone(),
            window: window.clone(),
            settled,
        })?;
        self.gpu.submit(Batch { imports: pixels, codings, estimates, window, settled })
    }

    fn collect(&mut self) -> Result<Outcome<S>> {
        let expected = self.reference.collect()?;
        let found = self.gpu.collect()?;
        self.assert_same("import and coarse", &expected.matches.concat(), &found.matches.concat());
        self.assert_same("halve, estimate and tree", &expected.totals, &found.totals);
        for (expected, found) in expected.decisions.iter().zip(&found.decisions) {
            self.assert_same("the kernels that decide", &expected.units, &found.units);
            self.assert_same("levels and pack", &expected.blocks, &found.blocks);
        }
        self.assert_same(
            "prediction and the loop filters",
            &expected.decoded.concat(),
            &found.decoded.concat(),
        );
        Ok(found)
    }

    fn release(&mut self, needs: &Needs) {
        self.reference.release(needs);
        self.gpu.release(needs);
    }
}

fn compare<S: Tested>(harness: &Harness<S>, clip: &Clip, options: &Options, case: String) {
    let backend = SideBySide {
        reference: Reference::new(&clip.format, options),
        gpu: harness.gpu_backend(&clip.format, options).giving_decoded(),
        case,
    };
    let mut upload = harness.uploader(&clip.format);
    harness.encode_with(backend, clip, options, |bytes| (bytes.to_vec(), upload(bytes)));
}

pub fn they_decide_as_the_reference_does_for_any_size_content_and_options<S: Tested>(
    harness: &Harness<S>,
) {
    for seed in 1000..1060 {
        let (clip, options) = seeded::<S>(seed, 2);
        compare(harness, &clip, &options, format!("seed {seed}"));
    }
}

pub fn so_they_do_once_buffers_are_used_again_and_groups_overlap<S: Tested>(harness: &Harness<S>) {
    let clip = [Content::Scene, Content::Fade, Content::Text]
        .map(|content| Clip::new(format(94, 70), content, 50));
    compare(
        harness,
        &clip.into_iter().reduce(Clip::then).unwrap(),
        &at_crf(23.0),
        "150 frames".into(),
    );
}

pub fn leaving_out_the_decoding_of_pictures_that_nothing_needs_changes_no_byte<S: Tested>(
    harness: &Harness<S>,
) {
    let clip = Clip::new(format(120, 88), Content::Flashes, 40);
    let options = at_crf(23.0);
    let as_in_use = harness.encode_with(
        harness.gpu_backend(&clip.format, &options),
        &clip,
        &options,
        harness.uploader(&clip.format),
    );
    assert!(as_in_use.bytes() == harness.on_gpu(&clip, &options).bytes());
}
