//! The settings that shape a job's video, in words that later versions will write alike.

use crate::background::Background;
use crate::crop::Crop;
use crate::look::Look;
use crate::settings::{Rate, Settings};
use std::collections::BTreeMap;

/// The value of each setting that bears on the video and is not at its default, by its option's name.
///
/// Resume journals hold these, so a name and the form of its value never change. A new setting is
/// absent from older journals just as it is here at its default.
pub fn video_keys(settings: &Settings) -> BTreeMap<String, String> {
    let defaults = all_keys(&Settings::default());
    let changed = all_keys(settings).into_iter().filter(|key| !defaults.contains(key));
    changed.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

fn all_keys(settings: &Settings) -> Vec<(&'static str, Option<String>)> {
    // No `..`, so that whoever adds a setting must decide here.
    let Settings {
        size,
        max_size,
        ladder,
        crop,
        rotate,
        projection,
        stereo,
        view,
        deinterlace,
        detelecine,
        field_order,
        denoise,
        fps,
        speed,
        interpolate,
        input_fps,
        sequence,
        lut,
        background,
        color,
        primaries,
        look: Look { upscaler, downscaler, anti_ringing, tone_curve, measure_peak, deband },
        preserve,
        codec,
        profile,
        depth,
        chroma,
        rate,
        max_bitrate,
        keyframe_interval,
        encoder_options,
        effort,
        burn_timecode,
        text: burnt_text,
        timecode,
        canvas,
        video_track,
        strict,
        start,
        duration,
        hwaccel,
        filters,
        encoder,
        // These are applied when the segments are joined.
        audio_tracks: _,
        subtitle_tracks: _,
        audio_codec: _,
        audio_bitrate: _,
        audio_rate: _,
        audio_channels: _,
        max_audio_channels: _,
        loudness: _,
        subtitle_files: _,
        title: _,
        reel: _,
        keep_dates: _,
        strip_metadata: _,
        // These have become `start` and `duration` by the time that a job begins.
        end: _,
        timecodes: _,
        // These count by their content, which whoever reads them adds.
        models: _,
        interpolation_model: _,
        mask: _,
        watermark: _,
        burn_subtitles: _,
        subtitle_encoding: _,
        // Only the player has this, and it keeps no journal.
        prefers_both_eyes: _,
        // These only decide where and when the work is done.
        ai_device: _,
        tile: _,
        decoder: _,
        bridge: _,
        load: _,
        gpus: _,
        lanes: _,
        segment_length: _,
    } = settings;

    let crop = crop.map(|crop| match crop {
        Crop::Auto => "auto".into(),
        Crop::Centered(size) => size.to_string(),
        Crop::Area(area) => area.to_string(),
    });
    let rate = rate.map(|rate| match rate {
        Rate::Crf(factor) => format!("crf {factor}"),
        Rate::Bitrate(bitrate) => format!("bitrate {}", bitrate.0),
        Rate::TargetSize(size) => format!("size {}", size.0),
    });
    let rungs: Vec<_> = ladder.iter().map(ToString::to_string).collect();
    let options: Vec<_> =
        encoder_options.iter().map(|(key, value)| format!("{key}={value}")).collect();
    let canvas =
        canvas.map(|format| format!("{} {} {:?}", format.size, format.pixel, format.color));
    let background = match background {
        Some(Background::Blur) => Some("blur".into()),
        Some(Background::Color([red, green, blue])) => {
            Some(format!("#{red:02x}{green:02x}{blue:02x}"))
        }
        // A file counts by its content too.
        Some(Background::File(_)) | None => None,
    };
    let burnt_timecode = if *burn_timecode { *timecode } else { None };
    let text = |value: &dyn ToString| Some(value.to_string());

    vec![
        ("size", size.map(|limit| limit.to_string())),
        ("max-size", max_size.map(|limit| limit.to_string())),
        ("ladder", Some(rungs.join(","))),
        ("canvas", canvas),
        ("sequence", text(sequence)),
        ("max-bitrate", max_bitrate.map(|cap| cap.0.to_string())),
        ("keyframe-interval", keyframe_interval.map(|time| time.as_secs_f64().to_string())),
        ("encoder-option", Some(options.join(" "))),
        ("burn-timecode", text(burn_timecode)),
        ("timecode", burnt_timecode.map(|label| label.to_string())),
        ("text", burnt_text.clone()),
        ("crop", crop),
        ("rotate", text(rotate)),
        ("projection", projection.map(|projection| projection.to_string())),
        ("stereo", stereo.map(|stereo| stereo.to_string())),
        ("view", view.as_ref().map(|camera| format!("{:08x}", camera.checksum()))),
        ("deinterlace", text(deinterlace)),
        ("detelecine", text(detelecine)),
        ("field-order", field_order.map(|order| order.to_string())),
        ("denoise", denoise.map(|strength| strength.to_string())),
        ("fps", fps.map(|rate| rate.to_string())),
        ("speed", text(speed)),
        ("interpolate", text(interpolate)),
        ("input-fps", input_fps.map(|rate| rate.to_string())),
        ("lut", lut.as_ref().map(|lut| format!("{:08x}", lut.checksum()))),
        ("background", background),
        ("color", text(color)),
        ("primaries", primaries.map(|primaries| primaries.to_string())),
        ("upscaler", text(upscaler)),
        ("downscaler", text(downscaler)),
        ("anti-ringing", text(anti_ringing)),
        ("tonemap", text(tone_curve)),
        ("measure-peak", text(measure_peak)),
        ("deband", text(deband)),
        ("preserve", text(preserve)),
        ("codec", codec.map(|codec| codec.to_string())),
        ("profile", profile.map(|profile| profile.to_string())),
        ("depth", depth.map(|depth| depth.to_string())),
        ("chroma", chroma.map(|chroma| chroma.to_string())),
        ("rate", rate),
        ("effort", text(effort)),
        ("video-track", video_track.map(|track| track.to_string())),
        ("strict", text(strict)),
        ("start", text(&start.as_secs_f64())),
        ("duration", duration.map(|duration| duration.as_secs_f64().to_string())),
        ("hwaccel", text(hwaccel)),
        ("filters", text(filters)),
        ("encoder", encoder.map(|encoder| encoder.to_string())),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::color::Lut;
    use crate::settings::Load;
    use std::time::Duration;

    #[test]
    fn only_changes_to_the_video_are_listed_and_in_their_released_form() {
        let settings = Settings {
            size: "720p".parse().ok(),
            crop: "640x360+8+4".parse().ok(),
            fps: "29.97".parse().ok(),
            rate: Some(Rate::Crf(18.5)),
            start: Duration::from_millis(1500),
            look: Look { deband: true, ..Look::QUALITY },
            strip_metadata: true,
            load: Load::Low,
            ..Settings::default()
        };
        let keys: Vec<_> =
            video_keys(&settings).iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(
            keys.join(" "),
            "crop=640x360+8+4 deband=true fps=30000/1001 rate=crf 18.5 size=720p start=1.5"
        );
    }

    #[test]
    fn a_table_counts_by_its_numbers() {
        let keys = |cube: &str| {
            let lut = Lut::from_cube(cube.as_bytes()).ok();
            video_keys(&Settings { lut, ..Settings::default() })["lut"].clone()
        };
        let plain = keys("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
        assert_eq!(plain, keys("# the same\nLUT_1D_SIZE 2\n0 0 0\n1.0 1 1\n"));
        assert_ne!(plain, keys("LUT_1D_SIZE 2\n0 0 0\n1 0.9 1\n"));
    }
}
