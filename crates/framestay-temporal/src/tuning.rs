//! The numbers that the kernels and the CPU both decide by. Sample values count in the steps of 8-bit video.

/// The neighbours on each side of a frame that help to denoise it.
pub const REACH: usize = 3;

/// The masks before a picture's own that help to steady it.
pub const EARLIER_MASKS: usize = 4;

/// The deviation of the blur that evens out the fit of a mask to its picture, in the mask's cells.
pub const FIT_BLUR: f32 = 1.2;
/// That of a blurred background, as a share of the picture's longer side.
pub const BACKGROUND_BLUR: f32 = 0.014;

/// The passes of the search on each level. Noise hides what a second would add, and a new picture shows it.
pub const DENOISING_PASSES: usize = 1;
pub const INTERPOLATING_PASSES: usize = 2;

/// Declares the constants, and `wgsl`, which declares them for the kernels.
macro_rules! shared {
    ($($(#[$comment:meta])* $name:ident: $type:ident = $value:expr;)+) => {
        $($(#[$comment])* pub const $name: $type = $value;)+

        pub fn wgsl() -> String {
            [$(format!("const {}: {} = {:?};\n", stringify!($name), stringify!($type), $name)),+].concat()
        }
    };
}

shared! {
    /// The side of a cell, which has one vector, in samples of its level. Its window reaches half as far beyond it.
    CELL: i32 = 4;
    /// The level of the pyramid at which the search ends. Half the size has half the noise, and is as exact.
    FINEST: u32 = 1;
    /// What a vector costs for each sample by which it differs from a neighbour's, and the most samples that count.
    ROUGHNESS_COST: f32 = 0.4;
    MOST_ROUGHNESS: f32 = 2.0;
    /// Neighbours whose vectors are within so many samples of a cell's pull it towards their mean.
    ALIKE: f32 = 1.5;
    /// The squared gradient that weighs as much as that pull. It is stronger on coarse levels, where a window has
    /// several objects.
    FINE_PULL: f32 = 12.0;
    COARSE_PULL: f32 = 64.0;
    FIRST_COARSE_LEVEL: u32 = 4;
    /// The parameter of Keys' cubic, a little sharper than Catmull and Rom's.
    CUBIC: f32 = -0.625;

    /// The side of the tiles that are transformed. They overlap by half.
    TILE: i32 = 8;
    /// Magnitudes are counted in so many bins, from the smallest on.
    BINS: u32 = 48;
    BINS_PER_OCTAVE: f32 = 4.0;
    SMALLEST_MAGNITUDE: f32 = 0.0625;
    /// A tile with less energy, apart from its mean, has no noise at all.
    SILENCE: f32 = 3.2;
    /// If fewer of the tiles have any, nor has the picture.
    LEAST_NOISY_SHARE: f32 = 0.3;
    /// Noise is read from this quantile of the magnitudes, where a Gaussian has so many standard deviations.
    QUANTILE: f32 = 0.4;
    QUANTILE_DEVIATIONS: f32 = 0.5244;
    /// Tape smears noise along its rows, but nothing smears it much across them. So a frequency has at most so many
    /// times the noise of the highest vertical ones, and more is detail.
    MOST_TILT: f32 = 2.0;
    /// Less noise than this is taken for this much, which keeps all quotients finite.
    LEAST_DEVIATION: f32 = 0.01;
    /// A match counts in full up to so many times the difference that noise explains, and then falls at this rate.
    MATCH_SLACK: f32 = 1.2;
    MATCH_FALL: f32 = 1.2;
    /// One coefficient of a match counts half if it differs by so many of the noise's variances.
    SURPRISE: f32 = 16.0;
    /// A merged coefficient is halved at so many of the variances of the noise that remains in it.
    SHRINKAGE: f32 = 4.8;

    /// A sample stands still if it changes by no more than this, near an edge of this height that both frames have.
    STILL: f32 = 3.0;
    TITLE_EDGE: f32 = 40.0;
    /// A cell is lost if its match is worse than this, and the way back misses it by so many samples of luma.
    LOST_MISMATCH: f32 = 4.0;
    LOST_GAP: f32 = 12.0;
    /// With a match worse than this it is lost wherever the way back leads, as at a cut between two fine textures.
    HOPELESS_MISMATCH: f32 = 24.0;
    /// A small picture has short vectors even at a cut, so there this share of its longer side is enough.
    LOST_GAP_SHARE: f32 = 0.024;
    /// With more lost cells than this share, two frames have a cut between them, or motion that cannot be followed.
    MOST_LOST_SHARE: f32 = 0.6;
    /// From this share of lost cells around it on, a place fades from one frame to the other. At twice that it only does.
    DOUBTFUL_SHARE: f32 = 0.4;
    /// The cells between those that are looked at for that, and between those whose vectors a path tries.
    DOUBT_SPREAD: i32 = 3;
    PATH_SPREAD: f32 = 2.0;
    /// A path costs one step of mismatch for each sample by which the nearer of the two flows differs, up to this many.
    MOST_GAP: f32 = 8.0;
    /// How fast a frame ceases to count, for each sample by which its own flow leaves a path.
    OCCLUSION: f32 = 0.3;
    /// The cells on each side whose paths are mixed in a sample.
    MIXED_CELLS: f32 = 2.0;
    /// A path counts by the inverse square of its mismatches plus this.
    MIX_TOLERANCE: f32 = 30.0;
    /// What a frame counts for where a path leaves it, or meets a title.
    HIDDEN: f32 = 0.001;

    /// The colour of a mask's cell is the mean of so many samples across and down.
    GUIDE_SAMPLES: i32 = 6;
    /// An earlier mask counts by a Gaussian, with this deviation, of how the colours have changed around a cell. Five by
    /// five cells are compared, which lie so far apart.
    STEADY_CHANGE: f32 = 4.0;
    STEADY_SPREAD: i32 = 2;
    /// A mask is fitted to the colours of the cells within this reach, by He, Sun and Tang's guided filter (2013).
    /// Colours of less variance than this have no edge.
    FIT_REACH: i32 = 3;
    FIT_VARIANCE: f32 = 30.0;
    /// A fitted mask below this is clear, and as far below one it is opaque.
    CLEAR: f32 = 0.2;
    /// A blur reaches at most so many cells.
    BLUR_REACH: i32 = 24;
    /// What the subject's colours count for in a blurred background, where nothing else is near.
    SUBJECT_IN_BLUR: f32 = 0.001;
}
