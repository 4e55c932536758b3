//! Subtitle files from before UTF-8, which do not say what their bytes mean.

use chardetng::EncodingDetector;
use framestay_av::{self as av, Packet};

/// The packets of a whole file, from whichever encoding its text suggests.
pub fn to_utf8(packets: Vec<Packet>) -> av::Result<Vec<Packet>> {
    if packets.iter().all(|packet| str::from_utf8(packet.data()).is_ok()) {
        return Ok(packets);
    }
    let mut detector = EncodingDetector::new();
    for packet in &packets {
        detector.feed(packet.data(), false);
        detector.feed(b"\n", false);
    }
    let encoding = detector.guess(None, true);
    let recode = |packet: &Packet| {
        packet.with_data(encoding.decode_without_bom_handling(packet.data()).0.as_bytes())
    };
    packets.iter().map(recode).collect()
}
