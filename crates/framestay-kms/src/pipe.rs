//! The plane, the CRTC and the connector that lead to a screen, and the requests that set them.

use crate::properties::{Object, Objects};
use crate::request::Request;
use crate::{Card, Error, Result, failed};
use drm::control::{Device, connector};
use framestay_core::size::Size;

/// The connector's properties that say what the signal means.
pub const HDR_METADATA: &str = "HDR_OUTPUT_METADATA";
pub const COLORSPACE: &str = "Colorspace";
pub const MAX_BITS: &str = "max bpc";

const BT2020: &str = "BT2020_RGB";

/// With fewer bits for each colour, PQ shows bands.
const HDR_BITS: u64 = 10;

/// The values of a plane's `rotation` and `alpha` that leave its picture as it is.
const UPRIGHT: u64 = 1;
const OPAQUE: u64 = 0xffff;

/// The way from a framebuffer to a screen.
pub struct Pipe {
    pub plane: Object,
    pub crtc: Object,
    pub connector: Object,
}

/// What a mode set shows, by the kernel's ids.
#[derive(Clone, Copy)]
pub struct ModeSet {
    pub framebuffer: u32,
    pub size: Size,
    /// The blob of the mode.
    pub mode: u64,
    /// The blob of the HDR metadata, if the signal is HDR.
    pub hdr_metadata: Option<u64>,
}

impl Pipe {
    /// A CRTC that reaches the connector, and its primary plane. The one that drives the connector now is tried first.
    pub fn find(card: &Card, objects: &Objects, info: &connector::Info) -> Result<Self> {
        const ACTION: &str = "looking for a CRTC";
        let resources = card.resource_handles().map_err(failed(ACTION))?;
        let connector = Object::read(card, info.handle())?;
        let mut crtcs = Vec::new();
        for &encoder in info.encoders() {
            let encoder = card.get_encoder(encoder).map_err(failed(ACTION))?;
            crtcs.extend(resources.filter_crtcs(encoder.possible_crtcs()));
        }
        crtcs.sort_by_key(|&crtc| connector.value("CRTC_ID") != Some(u32::from(crtc).into()));

        let is_primary = |plane: &&Object| plane.value("type") == plane.variant("type", "Primary");
        for crtc in crtcs {
            for plane in objects.planes.iter().filter(is_primary) {
                let Some(handle) = drm::control::from_u32(plane.id) else { continue };
                let reached = card.get_plane(handle).map_err(failed(ACTION))?.possible_crtcs();
                if resources.filter_crtcs(reached).contains(&crtc) {
                    let crtc = Object::read(card, crtc)?;
                    return Ok(Self { plane: plane.clone(), crtc, connector });
                }
            }
        }
        Err(Error::Unavailable(format!("no CRTC of {} reaches {info}", card.path().display())))
    }

    /// Why the connector cannot send HDR10, if it cannot.
    pub fn hdr_obstacle(&self) -> Option<&'static str> {
        if self.connector.value(HDR_METADATA).is_none() {
            Some("its driver sends no HDR metadata")
        } else if self.connector.variant(COLORSPACE, BT2020).is_none() {
            Some("its driver does not signal BT.2020")
        } else if self.connector.maximum(MAX_BITS).is_some_and(|bits| bits < HDR_BITS) {
            Some("its driver sends only 8 bits")
        } else {
            None
        }
    }

    /// The request that shows another framebuffer of the same kind.
    pub fn flip(&self, framebuffer: u32) -> Request {
        let mut request = Request::default();
        request.set(&self.plane, "FB_ID", framebuffer);
        request
    }

    /// The request that sets a mode. It covers the whole card, so that it holds whatever another program has left there.
    pub fn mode_set(&self, objects: &Objects, wanted: ModeSet) -> Request {
        let mut request = all_off(objects);
        self.set_plane(&mut request, wanted);

        request.set(&self.crtc, "ACTIVE", true);
        request.set(&self.crtc, "MODE_ID", wanted.mode);
        // A desktop's calibration or night light would change the colours.
        for name in ["DEGAMMA_LUT", "CTM", "GAMMA_LUT", "VRR_ENABLED"] {
            request.set(&self.crtc, name, 0_u64);
        }

        request.set(&self.connector, "CRTC_ID", self.crtc.id);
        request.set_variant(&self.connector, "link-status", "Good");
        self.set_signal(&mut request, wanted.hdr_metadata);
        request
    }

    fn set_plane(&self, request: &mut Request, wanted: ModeSet) {
        let width = u64::from(wanted.size.width);
        let height = u64::from(wanted.size.height);
        // The source's rectangle has 16 bits of fraction.
        let values = [
            ("FB_ID", wanted.framebuffer.into()),
            ("CRTC_ID", self.crtc.id.into()),
            ("SRC_X", 0),
            ("SRC_Y", 0),
            ("SRC_W", width << 16),
            ("SRC_H", height << 16),
            ("CRTC_X", 0),
            ("CRTC_Y", 0),
            ("CRTC_W", width),
            ("CRTC_H", height),
            ("rotation", UPRIGHT),
            ("alpha", OPAQUE),
        ];
        for (name, value) in values {
            request.set(&self.plane, name, value);
        }
    }

    /// Makes the signal HDR10 with the metadata of that blob, or else SDR.
    pub fn set_signal(&self, request: &mut Request, hdr_metadata: Option<u64>) {
        let found_bits = self.connector.value(MAX_BITS).unwrap_or_default();
        let (colorspace, bits) = match hdr_metadata {
            Some(_) => (BT2020, found_bits.max(HDR_BITS)),
            None => ("Default", found_bits),
        };
        request.set(&self.connector, HDR_METADATA, hdr_metadata.unwrap_or(0));
        request.set_variant(&self.connector, COLORSPACE, colorspace);
        request.set(&self.connector, MAX_BITS, bits);
    }
}

fn all_off(objects: &Objects) -> Request {
    let mut request = Request::default();
    for connector in &objects.connectors {
        request.set(connector, "CRTC_ID", 0_u64);
    }
    for crtc in &objects.crtcs {
        request.set(crtc, "ACTIVE", false);
        request.set(crtc, "MODE_ID", 0_u64);
    }
    for plane in &objects.planes {
        request.set(plane, "CRTC_ID", 0_u64);
        request.set(plane, "FB_ID", 0_u64);
    }
    request
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::properties::{Kind, Property};

    fn object(id: u32, properties: &[(&str, u64, Kind)]) -> Object {
        let numbered = properties.iter().cloned().zip(100..);
        let named =
            numbered.map(|((name, value, kind), id)| (name.into(), Property { id, value, kind }));
        Object { id, properties: named.collect() }
    }

    /// A card with two screens and a cursor, as a desktop might leave it. The pipe leads to the first, which takes HDR.
    fn card() -> (Objects, Pipe) {
        let spaces = Kind::Enum(vec![("Default".into(), 0), (BT2020.into(), 9)]);
        let connector = |id, crtc| {
            let properties = [
                ("CRTC_ID", crtc, Kind::Other),
                (HDR_METADATA, 0, Kind::Blob),
                (COLORSPACE, 0, spaces.clone()),
                (MAX_BITS, 8, Kind::UpTo(12)),
            ];
            object(id, &properties)
        };
        let crtc = |id| {
            let properties =
                [("ACTIVE", 1, Kind::Other), ("MODE_ID", 70, Kind::Blob), ("CTM", 71, Kind::Blob)];
            object(id, &properties)
        };
        let plane =
            |id, crtc| object(id, &[("FB_ID", 60, Kind::Other), ("CRTC_ID", crtc, Kind::Other)]);
        let objects = Objects {
            connectors: vec![connector(1, 11), connector(2, 12)],
            crtcs: vec![crtc(11), crtc(12)],
            planes: vec![plane(21, 11), plane(22, 12), plane(23, 11)],
        };
        (objects, Pipe { plane: plane(21, 11), crtc: crtc(11), connector: connector(1, 11) })
    }

    fn mode_set(hdr_metadata: Option<u64>) -> ModeSet {
        ModeSet { framebuffer: 80, size: Size::new(1920, 1080), mode: 81, hdr_metadata }
    }

    fn value(request: &Request, object: &Object, name: &str) -> u64 {
        request.values[&(object.id, object.properties[name].id)]
    }

    #[test]
    fn hdr_sets_the_metadata_the_colour_space_and_ten_bits_and_sdr_takes_them_back() {
        let (objects, pipe) = card();
        let signal = |hdr_metadata| {
            let request = pipe.mode_set(&objects, mode_set(hdr_metadata));
            [HDR_METADATA, COLORSPACE, MAX_BITS].map(|name| value(&request, &pipe.connector, name))
        };
        assert_eq!(signal(Some(82)), [82, 9, 10]);
        assert_eq!(signal(None), [0, 0, 8]);
    }

    #[test]
    fn a_mode_set_leaves_nothing_of_a_desktop() {
        let (objects, pipe) = card();
        let request = pipe.mode_set(&objects, mode_set(None));
        let each = |all: &[Object], name| -> Vec<_> {
            all.iter().map(|object| value(&request, object, name)).collect()
        };
        assert_eq!(each(&objects.planes, "FB_ID"), [80, 0, 0]);
        assert_eq!(each(&objects.crtcs, "MODE_ID"), [81, 0]);
        assert_eq!(each(&objects.connectors, "CRTC_ID"), [11, 0]);
        assert_eq!(value(&request, &pipe.crtc, "CTM"), 0);
    }

    #[test]
    fn hdr_needs_metadata_bt2020_and_ten_bits() {
        let obstacle = |name: &str, kind: Option<Kind>| {
            let (_, mut pipe) = card();
            let property = pipe.connector.properties.remove(name).unwrap();
            let changed = kind.map(|kind| (name.into(), Property { kind, ..property }));
            pipe.connector.properties.extend(changed);
            pipe.hdr_obstacle().unwrap_or("none")
        };
        assert_eq!(card().1.hdr_obstacle(), None);
        assert_eq!(obstacle(MAX_BITS, None), "none");
        assert!(obstacle(MAX_BITS, Some(Kind::UpTo(8))).contains("8 bits"));
        assert!(obstacle(HDR_METADATA, None).contains("metadata"));
        assert!(obstacle(COLORSPACE, Some(Kind::Enum(Vec::new()))).contains("BT.2020"));
    }
}
