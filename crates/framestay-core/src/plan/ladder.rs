//! The renditions of HLS and DASH: their sizes, and the share of a bitrate that each gets.

use super::{PlanError, Request, SourceInfo, Target};
use crate::settings::{Bitrate, Rate, Settings};
use crate::size::{Size, SizeLimit};
use std::cmp::Reverse;

/// At one quality, a picture's bits grow with this power of its area.
pub(super) const BITS_BY_AREA: f64 = 0.75;

/// The settings of each rung that is asked for, before the video is known. A job without a ladder has one.
pub fn rungs(settings: &Settings) -> Vec<Settings> {
    if settings.ladder.is_empty() {
        return vec![settings.clone()];
    }
    // A view has no size of its own to be shrunk from, so it fills the largest rung.
    let area = |limit: &SizeLimit| limit.box_for(false).map(Size::area);
    let size = settings.view.as_ref().and(settings.ladder.iter().copied().max_by_key(area));
    let rung = |&limit| Settings {
        size: size.or(settings.size),
        max_size: Some(limit),
        ladder: Vec::new(),
        ..settings.clone()
    };
    settings.ladder.iter().map(rung).collect()
}

/// The settings of each rendition of `source`, the largest first. Rungs that come to one size are one rendition, and a
/// bitrate is that of the largest.
pub fn renditions(source: &SourceInfo, request: Request) -> Result<Vec<Settings>, PlanError> {
    let mut sized = Vec::<(Size, Settings)>::new();
    for settings in rungs(request.settings) {
        let size = Target::new(source, Request { settings: &settings, ..request })?.format.size;
        sized.push((size, settings));
    }
    sized.sort_by_key(|(size, _)| Reverse(size.area()));
    sized.dedup_by_key(|(size, _)| *size);

    let largest = sized[0].0.area() as f64;
    let rendition = |(size, mut settings): (Size, Settings)| {
        let share = (size.area() as f64 / largest).powf(BITS_BY_AREA);
        let scaled = |Bitrate(bits)| Bitrate(((bits as f64 * share) as u64).max(1_000));
        if let Some(Rate::Bitrate(bitrate)) = &mut settings.rate {
            *bitrate = scaled(*bitrate);
        }
        settings.max_bitrate = settings.max_bitrate.map(scaled);
        settings
    };
    Ok(sized.into_iter().map(rendition).collect())
}
