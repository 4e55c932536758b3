//! A whole change of colour, tone and gamut mapping included, as tables with tetrahedral interpolation.
//!
//! A table is indexed by the source's R'G'B' rather than its Y'CbCr. Greys then lie on the diagonal
//! that all the tetrahedra share, so they stay exactly grey.
//!
//! Where the peak changes, there is a stack of tables for a row of peaks, and each frame gets a
//! mix of the two that its own lies between. So no route needs colour science of its own, and a
//! measurement never has to come back from the GPU.

use framestay_core::color::transfer::{nits_to_pq, pq_to_nits};
use framestay_core::color::{ColorChange, Nits, rgb_to_samples};
use framestay_core::render_params::RenderParams;
use framestay_core::sync::{Mutex, PerProcess};
use framestay_core::threads::Threads;
use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// Nodes along each axis, unless a user's LUT calls for more.
const SIDE: usize = 49;
/// The most, which takes 34 MB.
const LARGEST_SIDE: usize = 129;

/// The most that the peaks of two layers differ by, as PQ signals.
const LAYER_SPACING: f64 = 0.05;
/// A height in the stack counts this many steps from one layer to the next.
pub(crate) const STEPS: u32 = 256;

/// How many sets of tables stay at hand for the process's later jobs and formats.
const REMEMBERED: usize = 4;

/// Y', Cb and Cr in the target's sample values, and padding.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Node(pub [f32; 4]);

/// All that the tables follow from.
#[derive(PartialEq)]
struct Purpose {
    change: ColorChange,
    depths: [u8; 2],
    /// The peak of each layer, rising evenly in PQ.
    peaks: Vec<Nits>,
}

/// The stack, which has one layer unless the peak changes. Layers are computed when first used.
pub(crate) struct ColorTables {
    purpose: Purpose,
    /// From the source's sample values to coordinates in a table.
    pub to_coordinates: Affine3A,
    /// Nodes along each axis.
    pub side: usize,
    /// The signals at the first node and at the last.
    domain: [DVec3; 2],
    layers: Vec<OnceLock<Vec<Node>>>,
}

impl ColorTables {
    pub fn of(params: &RenderParams) -> Arc<Self> {
        static RECENT: PerProcess<Mutex<Vec<Arc<ColorTables>>>> = PerProcess::new();

        let change = params.color_change();
        let peaks = match change.tone_range() {
            Some(range) if params.measures_peak() || params.follows_scene_peaks() => {
                peaks_over(range)
            }
            Some(_) => vec![params.peak()],
            None => vec![Nits::NOMINAL_PEAK],
        };
        let depths = [params.source.pixel.depth, params.target.pixel.depth];
        let purpose = Purpose { change, depths, peaks };

        let mut recent = RECENT.get(Mutex::default).lock();
        let known = recent.iter().position(|tables| tables.purpose == purpose);
        let tables = known.map_or_else(|| Arc::new(Self::new(purpose)), |at| recent.remove(at));
        recent.insert(0, Arc::clone(&tables));
        recent.truncate(REMEMBERED);
        tables
    }

    fn new(purpose: Purpose) -> Self {
        let change = &purpose.change;
        let whole = [DVec3::ZERO, DVec3::ONE];
        let (side, domain) = match change.lattice() {
            // Cutting each cell of a LUT into equal ones leaves its interpolation exactly as it is.
            Some((side, domain)) => {
                (((SIDE - 1).next_multiple_of(side - 1) + 1).min(LARGEST_SIDE), domain)
            }
            None => (if change.lut.is_some() { LARGEST_SIDE } else { SIDE }, whole),
        };

        let to_signal = rgb_to_samples(change.source, purpose.depths[0]).inverse();
        let to_coordinates = DAffine3::from_scale((side - 1) as f64 / (domain[1] - domain[0]))
            * DAffine3::from_translation(-domain[0])
            * to_signal;
        let layers = purpose.peaks.iter().map(|_| OnceLock::new()).collect();
        Self { purpose, to_coordinates: to_coordinates.as_affine3a(), side, domain, layers }
    }

    /// How far apart neighbouring nodes are stored, along red, green and blue.
    pub fn strides(&self) -> [usize; 3] {
        [1, self.side, self.side * self.side]
    }

    /// The largest coordinate that still has a node above it.
    pub fn limit(&self) -> f32 {
        ((self.side - 1) as f32).next_down()
    }

    pub fn layer_count(&self) -> usize {
        self.layers.len()
    }

    /// The nodes of a layer. It computes on rayon's threads, and so must not be called from one.
    pub fn layer(&self, layer: usize) -> &[Node] {
        self.layers[layer].get_or_init(|| {
            let Purpose { change, depths, peaks } = &self.purpose;
            let transform = change.at_peak(peaks[layer]);
            let [low, high] = self.domain;
            let to_samples = rgb_to_samples(change.target, depths[1]);

            let node = |index: usize| {
                let place =
                    DVec3::from(self.strides().map(|stride| (index / stride % self.side) as f64));
                let signal = transform.apply(low + (high - low) * place / (self.side - 1) as f64);
                Node(to_samples.transform_point3(signal).as_vec3().extend(0.0).to_array())
            };
            Threads::usual().run(|| (0..self.side.pow(3)).into_par_iter().map(node).collect())
        })
    }

    /// The height in the stack of a picture with this peak.
    pub fn height_of(&self, peak: Nits) -> u32 {
        let peaks = &self.purpose.peaks;
        let gaps = self.layers.len() - 1;
        let [low, high, level] = [peaks[0], peaks[gaps], peak].map(|level| nits_to_pq(level.0));
        (((level - low) / (high - low)).clamp(0.0, 1.0) * f64::from(gaps as u32 * STEPS)).round()
            as u32
    }
}

/// The peaks of a stack's layers, from one end of `range` to the other.
fn peaks_over(range: [Nits; 2]) -> Vec<Nits> {
    let [low, high] = range.map(|level| nits_to_pq(level.0));
    let gaps = ((high - low) / LAYER_SPACING).ceil();
    let peak = |layer| Nits(pq_to_nits(low + (high - low) * f64::from(layer) / gaps));
    (0..=gaps as u32).map(peak).collect()
}

/// The table for one frame after another, on the host.
#[derive(Default)]
pub(crate) struct Mixer {
    height: Option<u32>,
    nodes: Vec<Node>,
}

impl Mixer {
    pub fn at<'a>(&'a mut self, tables: &'a ColorTables, height: u32) -> Table<'a> {
        let layer = (height / STEPS) as usize;
        let share = (height % STEPS) as f32 / STEPS as f32;
        if share == 0.0 {
            return Table { tables, nodes: tables.layer(layer) };
        }

        if self.height.replace(height) != Some(height) {
            let mix = |(Node(low), Node(high)): (&Node, &Node)| {
                Node(std::array::from_fn(|index| low[index] + (high[index] - low[index]) * share))
            };
            self.nodes.clear();
            self.nodes.extend(tables.layer(layer).iter().zip(tables.layer(layer + 1)).map(mix));
        }
        Table { tables, nodes: &self.nodes }
    }
}

/// One table.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub tables: &'a ColorTables,
    pub nodes: &'a [Node],
}

impl Table<'_> {
    /// The reference look-up: from the cell's lowest corner, step along the axes in the order of
    /// how far the point lies along them.
    pub fn look_up(self, samples: Vec3) -> Vec3 {
        let point = self.tables.to_coordinates.transform_point3(samples);
        let strides = self.tables.strides();
        let point = point.clamp(Vec3::ZERO, Vec3::splat(self.tables.limit()));
        let node = |index: usize| Vec3::from_slice(&self.nodes[index].0);

        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| point[b].fract().total_cmp(&point[a].fract()));
        let mut index: usize = (0..3).map(|axis| point[axis] as usize * strides[axis]).sum();
        let mut result = node(index);
        for axis in axes {
            result += (node(index + strides[axis]) - node(index)) * point[axis].fract();
            index += strides[axis];
        }
        result
    }
}
