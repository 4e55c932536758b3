//! The dma-buf bridge on real dma-bufs, which udmabuf makes of ordinary memory.

#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "udmabuf has only an ioctl")]

use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_gpu::surface::Shape;
use framestay_gpu::surface::dma_buf::{DmaBufCopier, DmaBufPlane};
use framestay_gpu::{Direction, Gpu, GpuPixels, Scope, survey, test_pattern};
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use std::fs::{self, File};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;

const LINEAR: u64 = 0;
const PAGE: usize = 4096;

/// A surface as VAAPI makes one: both planes in one buffer, with more and longer rows than the picture.
struct Surface {
    memory: File,
    dma_buf: OwnedFd,
    pitch: usize,
    /// The offset and the allocated size of each plane.
    planes: [(usize, Size); 2],
    bytes: usize,
}

impl Surface {
    fn new(shape: &Shape) -> Self {
        /// `struct udmabuf_create`, and `UDMABUF_CREATE`.
        #[repr(C)]
        struct Request(u32, u32, u64, u64);
        const CREATE: libc::Ioctl = 0x4018_7542;

        let picture = shape.planes[0].0;
        let luma =
            Size::new(picture.width.next_multiple_of(16), picture.height.next_multiple_of(32));
        let pitch = shape.layout.planes()[0].pitch.next_multiple_of(128) + 128;
        let chroma_offset = (pitch * luma.height as usize).next_multiple_of(PAGE);
        let planes = [(0, luma), (chroma_offset, Size::new(luma.width / 2, luma.height / 2))];
        let bytes = 2 * chroma_offset;

        let memory = File::from(memfd_create("surface", MemfdFlags::ALLOW_SEALING).unwrap());
        memory.write_all_at(&test_pattern(bytes, 7), 0).unwrap();
        fcntl_add_seals(&memory, SealFlags::SHRINK).unwrap();
        let device = File::options().read(true).write(true).open("/dev/udmabuf").unwrap();
        // SAFETY: the request is what this ioctl takes, and the descriptor that it gives is new.
        let dma_buf = unsafe {
            let raw = libc::ioctl(
                device.as_raw_fd(),
                CREATE,
                &Request(memory.as_raw_fd() as u32, 0, 0, bytes as u64),
            );
            assert!(raw >= 0, "{}", std::io::Error::last_os_error());
            OwnedFd::from_raw_fd(raw)
        };
        Self { memory, dma_buf, pitch, planes, bytes }
    }

    fn describe(&self, modifier: u64) -> [DmaBufPlane<'_>; 2] {
        self.planes.map(|(offset, size)| DmaBufPlane {
            file: self.dma_buf.as_fd(),
            modifier,
            parts: vec![(offset as u64, self.pitch as u64)],
            size,
        })
    }

    fn contents(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.bytes];
        self.memory.read_exact_at(&mut bytes, 0).unwrap();
        bytes
    }

    /// Its contents, if they had this `frame` and were otherwise as they are.
    fn with_frame(&self, shape: &Shape, frame: &[u8]) -> Vec<u8> {
        let mut bytes = self.contents();
        for (plane, (offset, _)) in shape.layout.view(frame).into_iter().zip(self.planes) {
            for (y, row) in plane.rows().enumerate() {
                bytes[offset + y * self.pitch..][..row.len()].copy_from_slice(row);
            }
        }
        bytes
    }
}

fn gpu() -> Gpu {
    survey(Scope { cuda: false, kernels: true })[0].shared().unwrap()
}

fn shape(size: Size, depth: u8) -> Shape {
    Shape::of_video(size, PixelFormat::planar(Chroma::Yuv420, depth).for_hardware()).unwrap()
}

#[test]
#[ignore = "needs dma-bufs; scripts/test-dma-buf has them"]
fn nv12_and_p010_with_padded_rows_pass_both_ways_and_leave_no_file_open() {
    let gpu = gpu();
    for (size, depth) in [
        (Size::new(322, 182), 8),
        (Size::new(322, 182), 10),
        (Size::new(99, 51), 8),
        (Size::new(99, 51), 10),
    ] {
        let shape = shape(size, depth);
        let surface = Surface::new(&shape);
        let pixels = GpuPixels::single(&gpu, Bridge::DmaBuf, Direction::In, &shape.layout).unwrap();
        let copy = |direction| {
            DmaBufCopier::new(&gpu, &shape, direction)
                .unwrap()
                .copy(&surface.describe(LINEAR), &pixels)
                .unwrap()
        };
        let open_files = || fs::read_dir("/proc/self/fd").unwrap().count();
        let files = open_files();

        let mut frame = vec![0; shape.layout.bytes()];
        copy(Direction::In);
        pixels.read(&mut frame).unwrap();
        assert!(
            surface.with_frame(&shape, &frame) == surface.contents(),
            "{size} of {depth} bits in"
        );

        let frame = test_pattern(frame.len(), 3);
        let expected = surface.with_frame(&shape, &frame);
        pixels.write(&shape.layout.view(&frame)).unwrap();
        copy(Direction::Out);
        assert!(surface.contents() == expected, "{size} of {depth} bits out");
        assert_eq!(open_files(), files);
    }
}

#[test]
#[ignore = "needs dma-bufs; scripts/test-dma-buf has them"]
fn a_layout_that_the_driver_lacks_or_that_leaves_the_buffer_is_refused() {
    const INTEL_Y_TILED: u64 = 1 << 56 | 2;
    const IMPLICIT: u64 = (1 << 56) - 1;
    let gpu = gpu();
    let shape = shape(Size::new(64, 32), 8);
    let surface = Surface::new(&shape);
    let pixels = GpuPixels::single(&gpu, Bridge::DmaBuf, Direction::In, &shape.layout).unwrap();
    let mut copier = DmaBufCopier::new(&gpu, &shape, Direction::In).unwrap();
    let mut refusal =
        |planes: [DmaBufPlane; 2]| copier.copy(&planes, &pixels).unwrap_err().to_string();

    assert!(refusal(surface.describe(IMPLICIT)).contains("does not say how"));
    assert!(refusal(surface.describe(INTEL_Y_TILED)).contains("modifier 0x100000000000002"));
    let mut beyond = surface.describe(LINEAR);
    beyond[1].parts[0].0 = surface.bytes as u64 - 64;
    assert!(refusal(beyond).contains("beyond its dma-buf"));
}
