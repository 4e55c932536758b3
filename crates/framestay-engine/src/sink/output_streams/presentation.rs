//! The tags that say how the video is to be shown: its projection, its stereo layout, its ICC profile and
//! its ambient light. Each is kept for as long as it is true of the pictures.

use super::dynamic_hdr::why_untrue;
use super::left_out::Cause;
use super::{Choice, Metadata};
use crate::runtime::{Error, ErrorKind, Result};
use crate::source::Input;
use crate::source::inventory::SPHERICAL_XML;
use framestay_av::{Presentation, WRITES_CROPS};
use framestay_core::bitstream;
use framestay_core::boxes::Mp4Box;
use framestay_core::codec::Container;
use framestay_core::plan::Target;
use framestay_core::settings::Settings;
use framestay_core::spatial::{Mapping, Packing, Projection, Stereo};

const ONLY_ONE_LAYER: &str =
    "no encoder here writes MV-HEVC; --stereo sbs keeps both eyes side by side";
const REFRAMED: &str = "the picture is cropped, rotated or scaled, which makes that untrue";

/// Whether the light in which the input is meant to be seen is also the output's.
pub fn keeps_ambient_light(input: &Input, target: &Target) -> bool {
    input.video.source.color().transfer == target.format.color.transfer
}

/// The input's tags that are true of the output's pictures.
pub fn kept(input: &Input, settings: &Settings, target: &Target) -> Presentation {
    let given = input.video.presentation.clone();
    if settings.copies_video() {
        return given;
    }
    let source = &input.video.source;
    let is_scaled = target.format.size != source.shown.size;
    let keeps_eyes_apart = |stereo: &Stereo| {
        stereo.has_halves()
            || if stereo.packing == Packing::Frames { settings.fps.is_none() } else { !is_scaled }
    };
    let before = source.color();
    let after = target.format.color;
    let keeps_colors = settings.lut.is_none()
        && (before.primaries, before.transfer) == (after.primaries, after.transfer);

    let scale = f64::from(target.format.size.width)
        / f64::from(source.orientation.turn(source.shown.size).width);

    Presentation {
        projection: given
            .projection
            .filter(|_| !settings.loses_layout())
            .map(|projection| projection.scaled(scale)),
        stereo: given.stereo.filter(|stereo| !settings.loses_layout() && keeps_eyes_apart(stereo)),
        has_second_eye: false,
        icc_profile: if keeps_colors { given.icc_profile } else { None },
        ambient_light: if keeps_ambient_light(input, target) { given.ambient_light } else { None },
    }
}

impl Metadata {
    /// Tags video that has no input with a `projection` of longitude and latitude, and a `stereo` layout of two halves.
    pub fn state_layout(
        &mut self,
        container: Container,
        projection: Option<Projection>,
        stereo: Option<Stereo>,
    ) -> Result<()> {
        if container.is_quicktime() || container.is_adaptive() {
            self.video_amendments.sample_entry.extend(layout_boxes(projection.as_ref(), stereo));
        } else if container.is_matroska() {
            self.projection = projection;
            if let Some(stereo) = stereo {
                self.video_tags =
                    self.video_tags.clone().with("stereo_mode", stereo.matroska_mode());
            }
        } else if projection.is_some() || stereo.is_some() {
            let message =
                format!("a .{container} file has no place for a projection or a stereo layout");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(())
    }
}

fn layout_boxes(
    projection: Option<&Projection>,
    stereo: Option<Stereo>,
) -> impl Iterator<Item = Mp4Box> {
    stereo.and_then(Stereo::to_box).into_iter().chain(projection.map(Projection::to_box))
}

impl Choice<'_> {
    pub(super) fn add_presentation(
        &mut self,
        input: &Input,
        target: &Target,
        metadata: &mut Metadata,
    ) {
        let given = &input.video.presentation;
        let kept = kept(input, self.settings, target);
        // A view is flat and of one eye because the user has asked for that.
        let is_view = self.settings.view.is_some();
        if given.projection.is_some() && kept.projection.is_none() && !is_view {
            self.left_out.add("the spherical projection", REFRAMED);
        }
        if given.stereo.is_some() && kept.stereo.is_none() && !is_view {
            self.left_out.add("the stereo layout", REFRAMED);
        }
        if given.icc_profile.is_some() && kept.icc_profile.is_none() {
            self.left_out.add(
                "the ICC profile",
                "the colours are converted by the video's tags, and not by it",
            );
        }
        if given.ambient_light.is_some()
            && kept.ambient_light.is_none()
            && let Some(reason) = why_untrue(&input.video, self.settings, target)
        {
            self.left_out.add("the ambient viewing environment", reason);
        }
        let is_copied = self.settings.copies_video();
        let wants_one_eye = !is_copied && (is_view || self.settings.stereo.is_some());
        if given.has_second_eye && !wants_one_eye && !(is_copied && self.is_quicktime()) {
            let cause = if is_copied { Cause::NoPlace } else { ONLY_ONE_LAYER.into() };
            self.left_out.add("the second eye of the spatial video", cause);
        }
        // Of anaglyphs FFmpeg gives only Matroska's own word.
        match input.video.stream.tags.get("stereo_mode").filter(|mode| mode.starts_with("anaglyph"))
        {
            Some(mode) if self.container == Container::Mkv => {
                metadata.video_tags = metadata.video_tags.clone().with("stereo_mode", &mode);
            }
            Some(_) => self.left_out.add("the mark that the video is an anaglyph", Cause::NoPlace),
            None => {}
        }
        // Apple's HEVC has its transparency in a second layer, and says so in a box.
        let entry = input.video.stream.boxes.as_deref().and_then(Mp4Box::sample_entry);
        if entry.is_some_and(|entry| entry.child(b"almo").is_some())
            && !input.video.source.has_alpha
            && !is_copied
        {
            self.left_out
                .add("the video's transparency", "FFmpeg before 8 cannot read that of HEVC");
        }
        if self.settings.keeps_pictures() && input.video.stream.is_cropped() && !WRITES_CROPS {
            self.left_out.add("the container's crop", "FFmpeg before 7.1 cannot write one");
        }

        let is_overruled = input.video.overrules_projection || input.video.overrules_stereo;
        let are_true =
            !self.settings.loses_layout() && !is_overruled && kept.projection == given.projection;
        let own = if are_true { spatial_boxes(input, &kept) } else { Vec::new() };
        if is_copied {
            // These describe further layers of the packets.
            let layers = entry.into_iter().flat_map(|entry| &entry.children);
            let layers = layers.filter(|each| [b"lhvC", b"almo"].contains(&&each.name));
            metadata.video_amendments.sample_entry.extend(layers.cloned());
            if is_overruled && kept.has_second_eye {
                metadata.video_amendments.sample_entry.extend(entry.and_then(eyes_box));
            }
            let is_only_dolby =
                input.video.dolby_vision.is_some_and(|kind| !kind.has_ordinary_base);
            if is_only_dolby && input.video.stream.codec == "hevc" {
                metadata.video_amendments.entry_name = Some(*b"dvh1");
            }
        }
        if self.is_quicktime() || self.container.is_adaptive() {
            self.add_boxes(input, &kept, own, target, metadata);
        } else {
            self.add_elements(&kept, &own, target, metadata);
        }
    }

    /// `own` are the input's boxes, which say more than we read of them.
    fn add_boxes(
        &mut self,
        input: &Input,
        kept: &Presentation,
        own: Vec<Mp4Box>,
        target: &Target,
        metadata: &mut Metadata,
    ) {
        let amendments = &mut metadata.video_amendments;
        if own.is_empty() {
            amendments.sample_entry.extend(layout_boxes(kept.projection.as_ref(), kept.stereo));
        }
        if let Some(stereo) =
            kept.stereo.filter(|_| input.video.stream.boxes.is_none() || own.is_empty())
            && stereo.to_box().is_none()
            && bitstream::frame_packing(target.codec, stereo).is_none()
        {
            self.left_out.add("the stereo layout", Cause::NoPlace);
        }
        let (in_track, in_entry): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|each| each.name == *b"uuid");
        amendments.track.extend(in_track);
        amendments.sample_entry.extend(in_entry);

        let profile = kept.icc_profile.as_ref().map(|profile| [b"prof", &profile[..]].concat());
        amendments.sample_entry.extend(profile.map(|profile| Mp4Box::new(b"colr", profile)));
        amendments.sample_entry.extend(kept.ambient_light.map(|light| Mp4Box::new(b"amve", light)));
    }

    fn add_elements(
        &mut self,
        kept: &Presentation,
        own: &[Mp4Box],
        target: &Target,
        metadata: &mut Metadata,
    ) {
        let is_matroska = self.container.is_matroska();
        match &kept.projection {
            Some(_) if !is_matroska => {
                self.left_out.add("the spherical projection", Cause::NoPlace)
            }
            Some(projection) if matches!(projection.mapping, Mapping::Mesh(_)) => {
                self.left_out.add(
                    "the mesh projection",
                    "FFmpeg cannot write it to Matroska, but .mp4 keeps it",
                );
            }
            None if own.iter().any(is_lens_projection) => {
                self.left_out.add("the lens projection", Cause::NoPlace)
            }
            projection => metadata.projection = projection.clone(),
        }
        match kept.stereo {
            Some(stereo)
                if !is_matroska && bitstream::frame_packing(target.codec, stereo).is_some() => {}
            Some(stereo)
                if !is_matroska || (self.container == Container::Webm && !stereo.has_halves()) =>
            {
                self.left_out.add("the stereo layout", Cause::NoPlace);
            }
            Some(stereo) => {
                metadata.video_tags =
                    metadata.video_tags.clone().with("stereo_mode", stereo.matroska_mode());
            }
            None => {}
        }

        if kept.icc_profile.is_some() {
            self.left_out.add("the ICC profile", Cause::NoPlace);
        }
        if kept
            .ambient_light
            .is_some_and(|light| bitstream::ambient_light(target.codec, light).is_none())
        {
            self.left_out.add("the ambient viewing environment", Cause::NoPlace);
        }
    }
}

/// The boxes in which the input's video gives its projection and its stereo layout.
fn spatial_boxes(input: &Input, kept: &Presentation) -> Vec<Mp4Box> {
    let Some(track) = input.video.stream.boxes.as_deref() else { return Vec::new() };
    let in_entry = track.sample_entry().into_iter().flat_map(|entry| &entry.children);
    let in_entry =
        in_entry.filter(|each| [b"st3d", b"sv3d", b"vexu", b"hfov"].contains(&&each.name));
    let in_track = track.children.iter().filter(|each| each.extension(SPHERICAL_XML).is_some());

    let mut boxes: Vec<_> = in_entry.chain(in_track).cloned().collect();
    if input.video.presentation.has_second_eye && !kept.has_second_eye {
        for each in &mut boxes {
            each.children.retain(|child| child.name != *b"eyes");
        }
    }
    boxes
}

/// Apple's box of a sample `entry`, with nothing but what it says of the eyes.
fn eyes_box(entry: &Mp4Box) -> Option<Mp4Box> {
    Some(Mp4Box::parent(b"vexu", [entry.find(&[b"vexu", b"eyes"])?.clone()]))
}

/// Whether it is Apple's box, with a projection that is not flat.
fn is_lens_projection(found: &Mp4Box) -> bool {
    found.find(&[b"proj", b"prji"]).is_some_and(|kind| !kind.data.ends_with(b"rect"))
}
