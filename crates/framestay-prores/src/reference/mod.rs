//! The encoder as plain, slow code, which the kernels are tested against.

mod codes;
mod rate;

use crate::format::{PICTURE_START, Slice};
use crate::quantisers::{self, Qscale, Quantiser};
use crate::{Format, transform};
use framestay_core::layout::Plane;

/// The frame that codes `planes`, and `alpha` if the format has it.
pub fn encode(format: &Format, planes: &[Plane], alpha: Option<Plane>) -> Vec<u8> {
    let [across, down] = format.slices();
    let qscales = quantisers::qscales(format.profile_info.profile);
    let slices: Vec<_> = (0..down).flat_map(|top| format.row(top)).collect();
    let transformed = |slice| [0, 1, 2].map(|index| blocks(format, slice, index, planes[index]));
    let coefficients: Vec<_> = slices.iter().copied().map(transformed).collect();

    let measure = |(&slice, components): (&Slice, &[Vec<_>; 3])| rate::Costs {
        share: format.share(slice),
        on_qscale: qscales.each_ref().map(|qscale| {
            let bytes = components.iter().map(|blocks| code(blocks, qscale).len() as u32);
            format.overhead() + bytes.sum::<u32>()
        }),
    };
    let costs: Vec<_> = slices.iter().zip(&coefficients).map(measure).collect();

    let mut frame = format.header();
    let mut data = Vec::new();
    for (index, qscale) in rate::choose(&costs, across as usize).into_iter().enumerate() {
        let qscale = &qscales[qscale];
        let start = data.len();
        let mut parts: Vec<_> =
            coefficients[index].iter().map(|blocks| code(blocks, qscale)).collect();
        parts.extend(alpha.map(|plane| codes::alpha(&alphas(format, slices[index], plane))));

        data.extend([(format.slice_header_bytes() << 3) as u8, qscale.index]);
        data.extend(parts[..parts.len() - 1].iter().flat_map(|part| size(part.len())));
        data.extend(parts.concat());
        frame.extend(size(data.len() - start));
    }
    frame.append(&mut data);

    let bytes = frame.len() as u32;
    frame[..4].copy_from_slice(&bytes.to_be_bytes());
    frame[PICTURE_START + 1..][..4].copy_from_slice(&(bytes - PICTURE_START as u32).to_be_bytes());
    frame
}

fn size(bytes: usize) -> [u8; 2] {
    (bytes as u16).to_be_bytes()
}

/// Beyond the plane's edges, the nearest sample stands in.
fn sample(plane: Plane, x: u32, y: u32) -> u16 {
    let row = plane.row((y as usize).min(plane.data.len().div_ceil(plane.pitch) - 1));
    let at = (2 * x as usize).min(row.len() - 2);
    u16::from_le_bytes([row[at], row[at + 1]])
}

/// The coefficients of one component.
fn blocks(format: &Format, slice: Slice, component: usize, plane: Plane) -> Vec<[i32; 64]> {
    let count = format.blocks(slice, component);
    let shift = format.picture.pixel.shift();
    let block = |index: u32| {
        let (column, row) = Slice::place_of_block(component, index);
        let left = slice.left * count / slice.width * 4;
        let top = slice.top * 16;
        transform::block(|x, y| {
            u32::from(sample(plane, left + column * 8 + x, top + row * 8 + y)) >> shift
        })
    };
    (0..count).map(block).collect()
}

fn code(blocks: &[[i32; 64]], qscale: &Qscale) -> Vec<u8> {
    let level = |coefficient: i32, Quantiser { threshold, bias, step }| {
        let magnitude = coefficient.unsigned_abs();
        let level = if magnitude < threshold { 0 } else { (magnitude + bias) / step };
        level as i32 * coefficient.signum()
    };
    let quantised =
        |block: &[i32; 64]| std::array::from_fn(|turn| level(block[turn], qscale.quantisers[turn]));
    codes::levels(&blocks.iter().map(quantised).collect::<Vec<_>>())
}

/// Row by row. Unlike the colours, they end with the picture's last row.
fn alphas(format: &Format, slice: Slice, plane: Plane) -> Vec<u16> {
    let rows = slice.top * 16..(slice.top * 16 + 16).min(format.picture.size.height);
    let columns = slice.left * 16..(slice.left + slice.width) * 16;
    rows.flat_map(|y| columns.clone().map(move |x| sample(plane, x, y))).collect()
}
