//! Surfaces of VAAPI as dma-bufs (`hwcontext_drm.h`).

use super::Access;
use crate::{Error, Frame, Result, ff};
use framestay_core::size::Size;
use std::ffi::c_int;
use std::os::fd::BorrowedFd;

const MOST_PLANES: usize = 4;

/// DRM's formats that have luma and chroma in one layer.
const COMPOSED: [&[u8; 4]; 4] = [b"NV12", b"P010", b"P012", b"P016"];

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Object {
    fd: c_int,
    size: usize,
    format_modifier: u64,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Part {
    object_index: c_int,
    offset: isize,
    pitch: isize,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Layer {
    format: u32,
    nb_planes: c_int,
    planes: [Part; MOST_PLANES],
}

/// `AVDRMFrameDescriptor`
#[derive(Default)]
#[repr(C)]
struct Descriptor {
    nb_objects: c_int,
    objects: [Object; MOST_PLANES],
    nb_layers: c_int,
    layers: [Layer; MOST_PLANES],
}

/// Where one plane of a picture is.
#[derive(Debug)]
pub struct PlanePlace<'a> {
    /// The dma-buf.
    pub file: BorrowedFd<'a>,
    /// The buffer's DRM format modifier.
    pub modifier: u64,
    /// The offset and the pitch of the samples, and then of any data that the modifier keeps about their compression.
    pub parts: Vec<(u64, u64)>,
}

/// A surface that has been exported. Its files are closed when this is dropped.
pub struct DmaBufs {
    mapped: Frame,
    /// The size of the surface as it was allocated.
    pub size: Size,
}

impl Frame {
    /// Exports a surface of VAAPI or Quick Sync. For reading, that waits until it is decoded.
    pub fn dma_bufs(&self, access: Access) -> Result<DmaBufs> {
        let (surface, _) = self.native()?;
        let of_pool = self
            .surfaces()
            .map_or(self.size(), |pool| Size::new(pool.width as u32, pool.height as u32));
        let size = self.device().map_or(of_pool, |device| device.surface_size(of_pool));
        Ok(DmaBufs {
            mapped: surface.map_to(Self::empty()?, ff::AVPixelFormat::DRM_PRIME, access)?,
            size,
        })
    }
}

impl DmaBufs {
    /// The places of luma and of chroma.
    pub fn planes(&self) -> Result<Vec<PlanePlace<'_>>> {
        // SAFETY: a frame of this format points to its descriptor, and keeps the files open.
        unsafe { (*self.mapped.raw().data[0].cast::<Descriptor>()).planes() }
    }
}

impl Descriptor {
    /// # Safety
    /// The objects' files must be open for as long as the descriptor is borrowed.
    unsafe fn planes(&self) -> Result<Vec<PlanePlace<'_>>> {
        let mut planes = Vec::new();
        for layer in self.layers.iter().take(self.nb_layers as usize) {
            let parts = &layer.planes[..(layer.nb_planes as usize).min(MOST_PLANES)];
            let is_composed = COMPOSED.contains(&&layer.format.to_le_bytes());
            // The data about compression follows the samples of all planes.
            let count = if is_composed { 2 } else { 1 };
            for plane in 0..count {
                let own: Vec<_> = parts.iter().skip(plane).step_by(count).collect();
                let index = own.first().map(|first| first.object_index);
                let object = index.and_then(|index| self.objects.get(index as usize));
                let Some(object) =
                    object.filter(|_| own.iter().all(|part| Some(part.object_index) == index))
                else {
                    return Err(Error::new("a plane of a surface is not in one dma-buf"));
                };
                planes.push(PlanePlace {
                    // SAFETY: the caller's contract.
                    file: unsafe { BorrowedFd::borrow_raw(object.fd) },
                    modifier: object.format_modifier,
                    parts: own.iter().map(|part| (part.offset as u64, part.pitch as u64)).collect(),
                });
            }
        }
        Ok(planes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Parts<'a> = &'a [(c_int, isize)];

    /// The parts of each plane of a surface whose layers have parts at these offsets, in the objects of these numbers.
    fn offsets(layers: &[(&[u8; 4], Parts)]) -> Result<Vec<Vec<u64>>> {
        let mut descriptor =
            Descriptor { nb_objects: 2, nb_layers: layers.len() as c_int, ..Default::default() };
        for (layer, (name, parts)) in descriptor.layers.iter_mut().zip(layers) {
            layer.format = u32::from_le_bytes(**name);
            layer.nb_planes = parts.len() as c_int;
            for (part, &(object_index, offset)) in layer.planes.iter_mut().zip(*parts) {
                *part = Part { object_index, offset, pitch: 64 };
            }
        }
        // SAFETY: the files are standard input, and are not used.
        let planes = unsafe { descriptor.planes() }?;
        Ok(planes
            .iter()
            .map(|plane| plane.parts.iter().map(|(offset, _)| *offset).collect())
            .collect())
    }

    #[test]
    fn separate_and_composed_layers_give_the_same_planes() {
        let separate =
            offsets(&[(b"R8  ", &[(0, 0), (0, 20)]), (b"GR88", &[(1, 10), (1, 30)])]).unwrap();
        let composed = offsets(&[(b"NV12", &[(0, 0), (1, 10), (0, 20), (1, 30)])]).unwrap();
        assert_eq!(separate, [[0, 20], [10, 30]]);
        assert_eq!(composed, separate);
        assert!(offsets(&[(b"R8  ", &[(0, 0), (1, 20)])]).is_err());
    }
}
