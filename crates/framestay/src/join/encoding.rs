//! The one format that clips which do not match are encoded to.

use super::Join;
use super::clips::ClipFacts;
use crate::destination::Inputs;
use crate::{ColorTarget, Container, FrameRate, Report, Result};
use framestay_core::plan::{Request, SinkKind, Target};
use framestay_engine::demux::Timing;
use framestay_engine::filter::Models;

impl Join<'_> {
    /// `reason` says why they are not copied, if the user would expect that.
    pub(super) fn encode(
        &mut self,
        facts: &[ClipFacts],
        container: Container,
        inputs: &Inputs,
        reason: Option<String>,
    ) -> Result<Report> {
        let mut warnings = Vec::from_iter(reason);
        let mut each = self.settings.clone();
        let is_hdr = |clip: &ClipFacts| clip.video.source.format.color.transfer.is_hdr();
        if each.color == ColorTarget::Keep && !facts.iter().all(is_hdr) {
            each.color = ColorTarget::Sdr;
            if facts.iter().any(is_hdr) {
                warnings.push(
                    "the HDR clips become SDR, like the others; --color hlg or hdr10 makes all HDR"
                        .into(),
                );
            }
        }

        let models = Models::open(&self.settings)?;
        let request = Request { settings: &each, sink: SinkKind::File(container) };
        let target_of = |clip: &ClipFacts| {
            let mut source = clip.video.source.clone();
            source.models = models.chain();
            Ok(Target::new(&source, request)?)
        };
        let targets: Vec<_> = facts.iter().map(target_of).collect::<Result<_>>()?;
        let largest = targets
            .iter()
            .rev()
            .max_by_key(|target| target.format.size.area())
            .expect("there are clips");
        each.keyframe_interval = request.keyframe_interval();
        each.canvas = Some(largest.format);
        each.codec = Some(largest.codec);
        each.profile = largest.profile_info.map(|info| info.profile);

        let rate_of = |clip: &ClipFacts| {
            Timing::new(clip.video.stream.time_base, Some(clip.rate))
                .after(each.field_rule(None))
                .rate
        };
        let highest =
            facts.iter().map(rate_of).max_by(|one, other| one.value().total_cmp(&other.value()));
        let highest = highest.expect("there are clips");
        let (frames, seconds) = highest.parts();
        let fps =
            container.frame_rate_for(highest).or(FrameRate::new(frames as u32, seconds as u32));
        each.fps = each.fps.or(fps);
        self.convert_each(facts, container, inputs, each, warnings)
    }
}
