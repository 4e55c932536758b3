//! What the engine demands of a route, beside what the user does.

use super::{EncoderSetup, Filters, Part, Route, Target};
use crate::models::AiDevice;
use crate::settings::{Encoder, FilterChoice, Settings};

/// Keeps a route in step with others: the lanes of one output, the outputs of one decode, and segments that are
/// stored already. Each constraint takes the place of the user's setting of that name. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    /// The only GPUs that may be used. Empty leaves that to the settings.
    pub gpus: Vec<usize>,
    /// Where pictures must be processed.
    pub filters: Option<FilterChoice>,
    /// The only GPU that pictures may be processed on.
    pub filter_gpu: Option<usize>,
    /// Where the models must run.
    pub ai_device: Option<AiDevice>,
    /// The only encoder that may be used.
    pub encoder: Option<Encoder>,
    /// The decoder and the filters that another output of the same pipeline has.
    pub trunk: Option<Trunk>,
    /// The track that the route must go on with.
    pub track: Option<PinnedTrack>,
    /// How stored segments were encoded, perhaps by another release.
    pub stored: Option<StoredEncoding>,
    /// The cores that software codecs count on, if they do not have the machine to themselves.
    pub cores: Option<usize>,
}

/// The parts of a route that all outputs of a pipeline share.
#[derive(Clone, Copy, Debug)]
pub struct Trunk {
    decoder: Option<Part>,
    filters: Option<Part>,
}

/// The frames of a video track, and the encoder that makes it. A track has one of each from start to end.
#[derive(Clone, Debug)]
pub struct PinnedTrack {
    pub(super) encoder: Option<EncoderSetup>,
    pub(super) target: Target,
}

/// What a journal says of its segments' encoder.
#[derive(Clone, Debug)]
pub struct StoredEncoding {
    /// The encoder's options, each as `key=value`.
    pub options: Vec<String>,
    /// The CRC-32 of its extradata.
    pub extradata_checksum: u32,
}

impl Route {
    /// What a route to another output of the same pipeline must share with this one.
    pub fn trunk(&self) -> Trunk {
        Trunk { decoder: self.decoder_part(), filters: self.filter_part() }
    }

    /// What another route must keep in order to go on with this one's track.
    pub fn pinned_track(&self) -> PinnedTrack {
        PinnedTrack { encoder: self.encoder.clone(), target: self.target }
    }

    /// The constraints under which another route makes the same pictures and the same track.
    pub fn twin_constraints(&self) -> Constraints {
        let filters = match self.filters {
            Filters::Gpu(_) => Some(FilterChoice::Gpu),
            Filters::Cpu => Some(FilterChoice::Cpu),
            Filters::None => None,
        };
        let ai_device = |(_, gpu): (_, Option<usize>)| gpu.map_or(AiDevice::Cpu, |_| AiDevice::Gpu);
        Constraints {
            gpus: self.gpus(),
            filters,
            ai_device: self.models.map(ai_device),
            encoder: self.encoder.as_ref().map(|setup| setup.encoder),
            ..Constraints::default()
        }
    }
}

impl Trunk {
    /// Whether a route with this trunk can have `part`.
    pub(super) fn admits(self, part: Part) -> bool {
        match part {
            Part::Decoder(..) => self.decoder == Some(part),
            Part::GpuFilters(_) | Part::CpuFilters => self.filters == Some(part),
            _ => true,
        }
    }
}

/// What the settings and the constraints together leave open.
#[derive(Clone, Copy, Debug)]
pub struct Allowed<'a> {
    /// The GPUs that may be used. Empty means all.
    pub gpus: &'a [usize],
    /// Where pictures may be processed.
    pub filters: FilterChoice,
    /// Where the models may run.
    pub ai_device: AiDevice,
    /// The only encoder that may be used.
    pub encoder: Option<Encoder>,
}

impl Constraints {
    /// What these leave open in a job with `settings`.
    pub fn allowed<'a>(&'a self, settings: &'a Settings) -> Allowed<'a> {
        let place = |part: Part| part.gpu().map_or(FilterChoice::Cpu, |_| FilterChoice::Gpu);
        let trunk_filters = self.trunk.and_then(|trunk| trunk.filters).map(place);
        let track_setup = self.track.as_ref().and_then(|track| track.encoder.as_ref());
        let track_encoder = track_setup.map(|setup| setup.encoder);
        Allowed {
            gpus: if self.gpus.is_empty() { &settings.gpus } else { &self.gpus },
            filters: trunk_filters.or(self.filters).unwrap_or(settings.filters),
            ai_device: self.ai_device.unwrap_or(settings.ai_device),
            encoder: track_encoder.or(self.encoder).or(settings.encoder),
        }
    }
}
