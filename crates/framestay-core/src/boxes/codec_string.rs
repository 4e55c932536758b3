//! The names by which playlists tell a player what it must decode (RFC 6381).

use super::Mp4Box;

/// The name for a sample `entry` of H.264, HEVC, AV1 or AAC.
pub fn codec_string(entry: &Mp4Box) -> Option<String> {
    let kind = entry.label();
    if let Some(record) = entry.child(b"avcC") {
        let [_, profile, constraints, level] = record.data.first_chunk()?;
        Some(format!("{kind}.{profile:02x}{constraints:02x}{level:02x}"))
    } else if let Some(record) = entry.child(b"hvcC") {
        hevc(&kind, record)
    } else if let Some(record) = entry.child(b"av1C") {
        av1(&record.data)
    } else {
        // Players that take AAC-LC find its extensions by themselves.
        (kind == "mp4a").then(|| "mp4a.40.2".into())
    }
}

/// ISO/IEC 14496-15, annex E.
fn hevc(kind: &str, record: &Mp4Box) -> Option<String> {
    let [_, general, _, _, _, _, constraints @ .., level] = *record.data.first_chunk::<13>()?;
    let profile = general & 0x1f;
    let compatible = record.number_at(2)?.reverse_bits();
    let tier = if general & 0x20 == 0 { 'L' } else { 'H' };
    let used = constraints.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let constraints: String = constraints[..used].iter().map(|byte| format!(".{byte:X}")).collect();
    Some(format!("{kind}.{profile}.{compatible:X}.{tier}{level}{constraints}"))
}

/// AV1 Codec ISO Media File Format Binding, section 5.
fn av1(record: &[u8]) -> Option<String> {
    let [_, profile_and_level, flags] = record.first_chunk()?;
    let profile = profile_and_level >> 5;
    let level = profile_and_level & 0x1f;
    let tier = if flags & 0x80 == 0 { 'M' } else { 'H' };
    let depth = 8 + 2 * (flags & 0x60).count_ones();
    Some(format!("av01.{profile}.{level:02}{tier}.{depth:02}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_are_the_published_ones() {
        let name = |kind, record, data: &[u8]| {
            codec_string(&Mp4Box::parent(kind, [Mp4Box::new(record, data)])).unwrap()
        };
        assert_eq!(name(b"avc1", b"avcC", &[1, 100, 0, 40]), "avc1.640028");
        let main_10 = [1, 2, 0x20, 0, 0, 0, 0xb0, 0, 0, 0, 0, 0, 123];
        assert_eq!(name(b"hvc1", b"hvcC", &main_10), "hvc1.2.4.L123.B0");
        assert_eq!(name(b"av01", b"av1C", &[0x81, 4, 0x4c]), "av01.0.04M.10");
    }
}
