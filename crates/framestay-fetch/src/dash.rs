//! The segments of a DASH stream's best representation (ISO/IEC 23009-1, 5.3).

use crate::source::{self, Segment, Track, link_from};
use crate::{Result, refuse};
use roxmltree::{Document, Node};
use std::ops::Range;
use url::Url;

/// A template, or a name that goes into one, has at most so many bytes. Servers take no longer links.
const LONGEST_TEMPLATE: usize = 8 << 10;

/// Segments of one duration that follow each other, in the track's ticks.
struct Run {
    start: u64,
    duration: u64,
    /// `None` if nothing says where it ends.
    count: Option<u64>,
}

fn children<'a>(node: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

/// An attribute of an element, or of the nearest around it.
fn inherited<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.ancestors().find_map(|each| each.attribute(name))
}

fn number(text: Option<&str>) -> Option<u64> {
    text?.trim().parse().ok()
}

fn is_of(kind: &str, representation: Node) -> bool {
    let stated = inherited(representation, "contentType").or(inherited(representation, "mimeType"));
    stated.is_some_and(|stated| stated.starts_with(kind))
}

pub(crate) fn tracks(manifest: &str, base: &Url, warnings: &mut Vec<String>) -> Result<Vec<Track>> {
    let document = Document::parse(manifest)
        .or_else(|error| refuse(format_args!("its manifest is damaged: {error}")))?;
    let root = document.root_element();
    if root.attribute("type") == Some("dynamic") {
        return refuse(source::LIVE);
    }
    let [period] = children(root, "Period").collect::<Vec<_>>()[..] else {
        return refuse(source::SEVERAL_PARTS);
    };
    let length = period
        .attribute("duration")
        .or(root.attribute("mediaPresentationDuration"))
        .and_then(seconds);

    let sets: Vec<_> = children(period, "AdaptationSet").collect();
    let all = || sets.iter().flat_map(|&set| children(set, "Representation"));
    let bandwidth = |node: &Node| number(node.attribute("bandwidth"));
    let height = |node: &Node| number(inherited(*node, "height"));
    let video = all()
        .filter(|&node| is_of("video", node))
        .max_by_key(|node| (height(node), bandwidth(node)));
    let audio_set = all().find(|&node| is_of("audio", node)).and_then(|node| node.parent());
    let audio = audio_set.and_then(|set| children(set, "Representation").max_by_key(bandwidth));
    if all()
        .any(|node| !is_of("video", node) && !is_of("image", node) && node.parent() != audio_set)
    {
        warnings.push(source::OTHER_TRACKS.into());
    }

    let track = |node| Ok(Track { segments: segments(node, base, length)?, headers: Vec::new() });
    let tracks: Vec<_> = video.into_iter().chain(audio).map(track).collect::<Result<_>>()?;
    if tracks.is_empty() { refuse("its manifest has no video") } else { Ok(tracks) }
}

/// The seconds of a duration such as `PT1H2M3.5S`.
fn seconds(text: &str) -> Option<f64> {
    let (days, time) = text.strip_prefix('P')?.split_once('T')?;
    let parts = days.split_inclusive(char::is_alphabetic).filter(|part| part.ends_with('D'));
    let in_seconds = |part: &str| {
        let (count, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = [("D", 86_400.0), ("H", 3_600.0), ("M", 60.0), ("S", 1.0)]
            .into_iter()
            .find(|known| known.0 == unit)?;
        Some(count.parse::<f64>().ok()? * unit.1)
    };
    parts.chain(time.split_inclusive(char::is_alphabetic)).map(in_seconds).sum()
}

fn segments(representation: Node, base: &Url, length: Option<f64>) -> Result<Vec<Segment>> {
    let nearest = |name| {
        representation.ancestors().flat_map(move |node| children(node, name)).collect::<Vec<_>>()
    };
    if !nearest("ContentProtection").is_empty() {
        return refuse(source::PROTECTED);
    }
    let mut base = base.clone();
    let levels: Vec<_> = representation.ancestors().collect();
    for link in levels.into_iter().rev().filter_map(|node| children(node, "BaseURL").next()) {
        base = link_from(Some(&base), link.text().unwrap_or_default())?;
    }

    let templates = nearest("SegmentTemplate");
    if !templates.is_empty() {
        let links = from_templates(representation, &templates, length)?;
        return source::collect(
            links.map(|link| link_from(Some(&base), &link).map(Segment::whole)),
        );
    }
    let Some(&list) = nearest("SegmentList").first() else { return Ok(vec![Segment::whole(base)]) };
    let segment = |node: Node, [link, range]: [&str; 2]| {
        let url = link_from(Some(&base), node.attribute(link).unwrap_or_default())?;
        Ok(Segment { url, range: node.attribute(range).map(byte_range).transpose()?, key: None })
    };
    let header = children(list, "Initialization").map(|node| segment(node, ["sourceURL", "range"]));
    let media = children(list, "SegmentURL").map(|node| segment(node, ["media", "mediaRange"]));
    source::collect(header.chain(media))
}

fn byte_range(text: &str) -> Result<Range<u64>> {
    let ends =
        text.split_once('-').and_then(|(first, last)| number(Some(first)).zip(number(Some(last))));
    match ends {
        Some((first, last)) if first <= last => Ok(first..last.saturating_add(1)),
        _ => refuse("its manifest has a damaged range of bytes"),
    }
}

/// The links that `templates` make, of which the nearer win.
fn from_templates(
    representation: Node,
    templates: &[Node],
    length: Option<f64>,
) -> Result<impl Iterator<Item = String>> {
    let attribute = |name| templates.iter().find_map(|template| template.attribute(name));
    let offset = number(attribute("presentationTimeOffset")).unwrap_or(0);
    let scale = number(attribute("timescale")).unwrap_or(1) as f64;
    let end = length.map(|seconds| offset.saturating_add((seconds * scale) as u64));
    let until = |end: Option<u64>, time: u64, duration: u64| {
        end.map(|end| end.saturating_sub(time).div_ceil(duration.max(1)))
    };

    let mut runs = Vec::new();
    match templates.iter().find_map(|&template| children(template, "SegmentTimeline").next()) {
        Some(timeline) => {
            let mut time = 0;
            for entry in children(timeline, "S") {
                time = number(entry.attribute("t")).unwrap_or(time);
                let duration = number(entry.attribute("d")).unwrap_or(0);
                let next =
                    entry.next_sibling_element().and_then(|next| number(next.attribute("t")));
                let count = match entry.attribute("r") {
                    Some("-1") => until(next.or(end), time, duration),
                    repeats => number(repeats).unwrap_or(0).checked_add(1),
                };
                runs.push(Run { start: time, duration, count });
                time = time.saturating_add(duration.saturating_mul(count.unwrap_or(0)));
            }
        }
        None => {
            let duration = number(attribute("duration"));
            let count = duration.map_or(Some(1), |each| until(end, offset, each));
            runs.push(Run { start: offset, duration: duration.unwrap_or(0), count });
        }
    }
    if runs.iter().any(|run| run.count.is_none()) {
        return refuse("it does not say how long it is");
    }
    let media = attribute("media").unwrap_or_default();
    let header = attribute("initialization");
    let names = representation.attributes().map(|each| each.value());
    if names.chain([media]).chain(header).any(|text| text.len() > LONGEST_TEMPLATE) {
        return refuse("its manifest has links of more than 8 KiB");
    }

    let times = runs.into_iter().flat_map(|Run { start, duration, count }| {
        (0..count.unwrap_or(0))
            .map(move |place| start.saturating_add(duration.saturating_mul(place)))
    });
    let first_number = number(attribute("startNumber")).unwrap_or(1);
    let header = header.map(|template| fill(template, representation, 0, 0));
    let links = times.zip(0..).map(move |(time, place)| {
        fill(media, representation, first_number.saturating_add(place), time)
    });
    Ok(header.into_iter().chain(links))
}

/// A template with its names replaced, as in `$RepresentationID$-$Number%05d$.m4s`.
fn fill(template: &str, representation: Node, number: u64, time: u64) -> String {
    let value = |field: &str| {
        let (name, format) = field.split_once("%0").unwrap_or((field, ""));
        let width = format.trim_end_matches('d').parse::<u8>().unwrap_or(0).into();
        let own = |name| representation.attribute(name).unwrap_or_default();
        match name {
            "Number" => format!("{number:0width$}"),
            "Time" => format!("{time:0width$}"),
            "Bandwidth" => format!("{:0>width$}", own("bandwidth")),
            "RepresentationID" => own("id").into(),
            _ => "$".into(),
        }
    };
    let parts = template.split('$').enumerate();
    parts.map(|(place, part)| if place % 2 == 1 { value(part) } else { part.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn links(inside: &str) -> Result<Vec<String>> {
        let manifest = format!(
            "<MPD mediaPresentationDuration='P0DT0H0M5.5S'><BaseURL>a/</BaseURL><Period>\
             <AdaptationSet mimeType='video/mp4'>{inside}<Representation id='low' height='9'/>\
             <Representation id='v' bandwidth='7' height='90'><BaseURL>b/c</BaseURL></Representation>\
             </AdaptationSet></Period></MPD>"
        );
        let tracks =
            tracks(&manifest, &Url::parse("http://localhost/x.mpd").unwrap(), &mut Vec::new())?;
        let describe = |segment: &Segment| {
            segment.url.path().to_owned()
                + &segment.range.as_ref().map_or(String::new(), |range| format!("{range:?}"))
        };
        Ok(tracks[0].segments.iter().map(describe).collect())
    }

    #[test]
    fn every_way_to_name_pieces_gives_those_of_the_largest_video() {
        let numbered = "<SegmentTemplate initialization='$RepresentationID$' media='$Bandwidth$$$$Number%03d$' duration='2' startNumber='0'/>";
        assert_eq!(links(numbered).unwrap(), ["/a/b/v", "/a/b/7$000", "/a/b/7$001", "/a/b/7$002"]);
        let timed = "<SegmentTemplate media='$Time$' timescale='10'><SegmentTimeline>\
            <S t='5' d='10' r='1'/><S d='20' r='-1'/></SegmentTimeline></SegmentTemplate>";
        assert_eq!(links(timed).unwrap(), ["/a/b/5", "/a/b/15", "/a/b/25", "/a/b/45"]);
        let listed = "<SegmentList><Initialization range='0-9'/><SegmentURL media='d' mediaRange='10-19'/></SegmentList>";
        assert_eq!(links(listed).unwrap(), ["/a/b/c0..10", "/a/b/d10..20"]);
        assert_eq!(links("<SegmentBase indexRange='1-2'/>").unwrap(), ["/a/b/c"]);
    }

    #[test]
    fn endless_protected_and_local_streams_are_refused() {
        let endless = "<SegmentTemplate media='x'><SegmentTimeline><S d='1' r='99999999999'/></SegmentTimeline></SegmentTemplate>";
        for (inside, cause) in [
            (endless, "more than"),
            (&endless.replace("'x'", &format!("'{}'", "x".repeat(8_000))), "MiB of links"),
            ("<SegmentList><SegmentURL mediaRange='100-5'/></SegmentList>", "damaged range"),
            ("<ContentProtection/>", "DRM"),
            ("<BaseURL>file:///a/</BaseURL>", "no link"),
        ] {
            assert!(links(inside).unwrap_err().to_string().contains(cause), "{inside}");
        }
    }
}
