//! What is done to a job's pictures, in words for its report.

use crate::context::VideoInfo;
use crate::filter::Processing;
use framestay_core::color::Transfer;
use framestay_core::crop::Area;
use framestay_core::fields::{Deinterlace, FieldRule};
use framestay_core::orientation::Orientation;
use framestay_core::plan::Filters;
use framestay_core::render_params::RenderParams;

/// The steps of a route's other filters, by where they lie.
pub struct OtherSteps {
    pub trunk: Vec<String>,
    pub models: Vec<String>,
    pub branch: Vec<String>,
}

impl Processing {
    /// The steps that the first frame takes, in order. A crop is given as `--crop` would take it.
    pub fn steps(&self, video: &VideoInfo, filters: Filters, others: OtherSteps) -> Vec<String> {
        let source = &video.facts;
        let RenderParams { crop, orientation, look, .. } = &self.first;
        let container = video.container_area;
        let inner = Area {
            left: crop.left.saturating_sub(container.left),
            top: crop.top.saturating_sub(container.top),
            ..*crop
        };
        let cropped = !self.preserve && *crop != container;

        let steps = [
            self.field_rule.applies_to(source.fields).then(|| match self.field_rule {
                FieldRule::Detelecine(_) => "detelecine".into(),
                FieldRule::Deinterlace(Deinterlace::Field) | FieldRule::BothFields => {
                    "deinterlace each field".into()
                }
                FieldRule::WhereCombed => "deinterlace where combed".into(),
                FieldRule::Deinterlace(_) => "deinterlace".into(),
            }),
            self.first.reshapes.then(|| "reshape dolby vision".into()),
            self.first.reframing.as_ref().map(|reframing| format!("view {}", reframing.camera)),
            look.deband.then(|| "deband".into()),
            cropped
                .then(|| format!("crop {}", source.orientation.to_upright(inner, container.size))),
            orientation.is_mirrored().then(|| "mirror".into()),
            Some(orientation)
                .filter(|turn| turn.degrees() != 0)
                .map(|turn: &Orientation| format!("rotate {}", turn.degrees())),
        ];
        let scale = self.scaler(filters).map(|scaler| format!("scale {scaler}"));
        let color = [self.first.lut.as_ref().map(|_| "lut".into()), Self::color_step(&self.first)];
        let models = others.models.into_iter().map(Some);
        let middle: Vec<_> = match &self.finishing {
            Some(finishing) => color
                .into_iter()
                .chain(models)
                .chain([scale, Self::color_step(finishing)])
                .collect(),
            None => [scale].into_iter().chain(color).collect(),
        };
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
        let factor = self.trim.speed.fraction().value();
        let speed = (factor != 1.0).then(|| format!("speed {}", rounded(factor)));
        let cfr = self.cfr.map(|cfr| format!("fps {}", rounded(cfr.rate().value() * factor)));
        let own = steps.into_iter().chain(middle).flatten();
        others.trunk.into_iter().chain(own).chain(others.branch).chain(speed).chain(cfr).collect()
    }

    fn color_step(params: &RenderParams) -> Option<String> {
        let change = params.color_change();
        let from = change.graded();
        let to = change.target;
        let peak = if params.measures_peak() {
            "the measured peak".into()
        } else if params.follows_scene_peaks() {
            "each scene's stated peak".into()
        } else {
            format!("{} nits", params.peak().0)
        };

        match (from.transfer, to.transfer) {
            (Transfer::Pq, Transfer::Hlg) => Some(format!("pq to hlg from {peak}")),
            (Transfer::Hlg, Transfer::Pq) => Some("hlg to pq".into()),
            _ if change.tone_range().is_some() => {
                Some(format!("tonemap {} from {peak}", change.curve))
            }
            (from, to) if to.is_hdr() && !from.is_hdr() => Some(format!("sdr to {to}")),
            _ => (from.primaries != to.primaries).then(|| format!("primaries {}", to.primaries)),
        }
    }
}
