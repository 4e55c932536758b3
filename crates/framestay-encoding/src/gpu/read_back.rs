//! Bringing a batch's results to the host.
//!
//! How many blocks of a picture have levels is not known when its copy is recorded. So the copy takes twice what
//! recent pictures of its kind had, and the rare picture that has more is fetched again.

use super::{KernelCoder, Sizes};
use crate::backend::Outcome;
use crate::grid::BLOCKS;
use crate::picture::{Picture, SliceType};
use crate::{Decisions, Error, Format, Result, Standard};
use framestay_gpu::{Gpu, Ticket, failed};
use std::ops::Range;
use wgpu::{Buffer, BufferUsages as Usage};

const BLOCK_BYTES: usize = size_of::<[i16; 16]>();

/// A buffer that the host can read.
pub fn readable(gpu: &Gpu, bytes: usize) -> Result<Buffer> {
    Ok(gpu.buffer("the encoder's results", bytes, Usage::MAP_READ | Usage::COPY_DST)?)
}

/// Lets `take` see a buffer that the GPU has finished with.
pub fn read<T>(gpu: &Gpu, buffer: &Buffer, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
    gpu.map(buffer, wgpu::MapMode::Read)?;
    let taken = buffer.get_mapped_range(..).map(|bytes| take(&bytes));
    buffer.unmap();
    Ok(taken.map_err(failed("reading the encoder's results"))?)
}

/// How many blocks to expect in each kind of picture.
pub struct Expectations {
    sizes: Sizes,
    /// For P pictures, B pictures that are references, I pictures, and other B pictures.
    blocks: [usize; 4],
}

impl Expectations {
    pub fn new(sizes: Sizes) -> Self {
        Self {
            sizes,
            blocks: [10, 4, 16, 2].map(|of_a_macroblock| of_a_macroblock * sizes.grid.count()),
        }
    }

    fn kind(picture: &Picture) -> usize {
        if picture.is_reference || picture.slice_type() != SliceType::B {
            picture.slice_type() as usize
        } else {
            3
        }
    }

    /// The bytes to fetch of a packed `picture`.
    pub fn bytes<S: Standard>(&self, picture: &Picture) -> usize {
        let macroblocks = self.sizes.grid.count();
        let blocks = (self.blocks[Self::kind(picture)] * 2 + macroblocks).min(BLOCKS * macroblocks);
        self.sizes.units::<S>() + blocks * BLOCK_BYTES
    }

    fn note(&mut self, picture: &Picture, blocks: usize) {
        let expected = &mut self.blocks[Self::kind(picture)];
        *expected = blocks.max(*expected - *expected / 16);
    }
}

/// A picture among a batch's results.
pub struct PackedPicture {
    pub picture: Picture,
    /// All of it, on the GPU.
    pub packed: Buffer,
    pub fetched: Range<usize>,
    /// Where the decoded picture lies, if that was asked for.
    pub decoded: Option<Range<usize>>,
}

/// Where each of a batch's results lies.
pub struct Contents {
    pub matches: Vec<Range<usize>>,
    pub pictures: Vec<PackedPicture>,
    pub totals: Range<usize>,
}

/// A batch that has been submitted.
pub struct InFlight {
    pub ticket: Ticket,
    pub results: Buffer,
    pub contents: Contents,
}

impl InFlight {
    /// Waits for the batch, and reads it.
    pub fn collect<S: KernelCoder>(
        &self,
        gpu: &Gpu,
        format: &Format,
        expectations: &mut Expectations,
    ) -> Result<Outcome<S>> {
        let sizes = expectations.sizes;
        let Contents { matches, pictures, totals } = &self.contents;
        let planes_of = |reference: &[u8]| {
            format.planes(|plane, place| S::sample_in(reference, sizes, plane, place))
        };
        self.ticket.wait()?;
        let mut outcome = read(gpu, &self.results, |bytes| Outcome {
            matches: matches
                .iter()
                .map(|range| bytemuck::cast_slice(&bytes[range.clone()]).to_vec())
                .collect(),
            decisions: pictures
                .iter()
                .map(|picture| unpack::<S>(&bytes[picture.fetched.clone()], sizes))
                .collect(),
            decoded: pictures
                .iter()
                .filter_map(|picture| Some(planes_of(&bytes[picture.decoded.clone()?])))
                .collect(),
            totals: bytemuck::cast_slice(&bytes[totals.clone()]).to_vec(),
        })?;

        let mut short = Vec::new();
        for (picture, decisions) in pictures.iter().zip(&mut outcome.decisions) {
            let blocks = coded_blocks::<S>(&decisions.units);
            if blocks > BLOCKS * sizes.grid.count() {
                return Err(Error::Garbled);
            }
            expectations.note(&picture.picture, blocks);
            if decisions.blocks.len() < blocks {
                short.push((
                    picture,
                    decisions,
                    readable(gpu, sizes.units::<S>() + blocks * BLOCK_BYTES)?,
                ));
            }
        }
        if !short.is_empty() {
            let mut commands = gpu.encoder();
            for (picture, _, whole) in &short {
                commands.copy_buffer_to_buffer(&picture.packed, 0, whole, 0, whole.size());
            }
            gpu.submit_ticket(commands, &[])?.wait()?;
        }
        for (_, decisions, whole) in short {
            *decisions = read(gpu, &whole, |bytes| unpack::<S>(bytes, sizes))?;
        }
        Ok(outcome)
    }
}

fn coded_blocks<S: Standard>(units: &[S::Unit]) -> usize {
    units.iter().map(S::coded_blocks).sum()
}

/// As much of a packed picture as its first `bytes` hold.
fn unpack<S: Standard>(bytes: &[u8], sizes: Sizes) -> Decisions<S::Unit> {
    let (units, blocks) = bytes.split_at(sizes.units::<S>());
    let units = bytemuck::cast_slice(units).to_vec();
    let blocks: &[[i16; 16]] = bytemuck::cast_slice(blocks);
    let blocks = blocks[..blocks.len().min(coded_blocks::<S>(&units))].to_vec();
    Decisions { units, blocks }
}
