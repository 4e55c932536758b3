//! A file's description.

use super::Table;
use framestay::{Hdr, Probe, Track, Video};

pub fn probe(probe: &Probe) -> String {
    let mut table = Table::default();
    table.row([&"container", &probe.container]);
    if let Some(seconds) = probe.seconds {
        table.row([&"length", &format_args!("{seconds:.3} s")]);
    }

    for track in &probe.tracks {
        let video = probe.video.as_ref().filter(|video| video.track == track.index);
        let lines = video.map_or_else(|| vec![other_track(track)], video_track);
        table.row([
            &format_args!("track {}", track.index),
            &format_args!("{}: {}", track.kind, lines[0]),
        ]);
        lines[1..].iter().filter(|line| !line.is_empty()).for_each(|line| table.row([&"", line]));
    }

    if probe.chapters > 0 {
        table.row([&"chapters", &probe.chapters]);
    }
    table.text("")
}

fn list<const N: usize>(facts: [Option<String>; N]) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn video_track(video: &Video) -> Vec<String> {
    let format = &video.format;
    let motion = list([
        video.fps.map(|fps| format!("{} fps", (fps * 1000.0).round() / 1000.0)),
        video.frames.map(|frames| format!("{frames} frames")),
        video.field_order.map(|first| format!("interlaced with the {first} field first")),
        video.telecined.then(|| "looks telecined (see --detelecine)".into()),
        video.mirrored.then(|| "mirrored".into()),
        (video.rotation != 0).then(|| format!("turned {} degrees clockwise", video.rotation)),
        (video.pixel_aspect != 1.0).then(|| format!("pixel aspect {:.4}", video.pixel_aspect)),
    ]);
    let samples =
        format!("{}, {} matrix, {} range", video.pixel_format, format.matrix, format.range);
    vec![format.to_string(), samples, motion, hdr(video.hdr_metadata)]
}

fn hdr(hdr: Hdr) -> String {
    list([
        hdr.mastering_min
            .zip(hdr.mastering_max)
            .map(|(min, max)| format!("mastered from {min:.4} to {max} nits")),
        hdr.max_content.map(|nits| format!("MaxCLL {nits}")),
        hdr.max_average.map(|nits| format!("MaxFALL {nits}")),
        hdr.dolby_vision.map(|profile| format!("Dolby Vision profile {profile}")),
    ])
}

fn other_track(track: &Track) -> String {
    list([
        Some(track.codec.clone()),
        track.size.map(|size| size.to_string()),
        track.channels.map(|channels| {
            format!("{channels} {}", if channels == 1 { "channel" } else { "channels" })
        }),
        track.sample_rate.map(|rate| format!("{rate} Hz")),
        track.language.clone(),
    ])
}
