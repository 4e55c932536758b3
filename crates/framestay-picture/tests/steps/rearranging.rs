//! Between planes and tensors, on the CPU and in kernels.

use crate::harness::{GPU, Picture, rearrange_on_gpu};
use framestay_core::color::Color;
use framestay_core::pixel::PictureFormat;
use framestay_core::size::Size;
use framestay_core::tensor::{Arrangement, DataType, Layout, Packing, planes_for};
use framestay_picture::cpu;
use framestay_picture::gpu::TensorStep;

const SIZE: Size = Size::new(37, 21);

fn format(size: Size, data_type: DataType) -> PictureFormat {
    PictureFormat { size, pixel: planes_for(data_type), color: Color::RGB }
}

/// What the CPU and what the kernel make.
fn to_tensor(picture: &Picture, packing: &Packing) -> [Vec<u8>; 2] {
    let size = picture.format.size;
    let len = packing.arrangement(size).bytes();
    let mut words = vec![0u32; len.div_ceil(4)];
    let tensor = &mut bytemuck::cast_slice_mut(&mut words)[..len];
    cpu::to_tensor(&picture.planes(), packing, tensor);

    let step = TensorStep::to_tensor(&GPU.kernels, size, packing).unwrap();
    [tensor.to_vec(), rearrange_on_gpu(&step, picture.bytes(), len)]
}

/// The samples that the CPU and that the kernel make.
fn from_tensor(tensor: &[u8], arrangement: Arrangement) -> [Vec<u32>; 2] {
    let [mut on_cpu, mut on_gpu] =
        [(); 2].map(|()| Picture::blank(format(arrangement.size, arrangement.data_type)));
    let aligned: Vec<u32> = bytemuck::pod_collect_to_vec(tensor);
    cpu::from_tensor(bytemuck::cast_slice(&aligned), &arrangement, &mut on_cpu.planes_mut());

    let step = TensorStep::from_tensor(&GPU.kernels, &arrangement).unwrap();
    let made = rearrange_on_gpu(&step, tensor, on_gpu.bytes().len());
    on_gpu.bytes_mut().copy_from_slice(&made);
    [on_cpu.samples(), on_gpu.samples()]
}

#[test]
fn channels_are_red_green_and_blue_and_white_is_exactly_one() {
    let [green, blue, red] = [[0, 13_107], [65_535, 0], [32_768, 65_535]];
    let picture = Picture::new(format(Size::new(2, 1), DataType::F32), |plane, x, _| {
        [green, blue, red][plane][x]
    });
    for (layout, expected) in [
        (Layout::Chw, [0.500_007_6f32, 1.0, 0.0, 0.2, 1.0, 0.0]),
        (Layout::Hwc, [0.500_007_6, 0.0, 1.0, 1.0, 0.2, 0.0]),
    ] {
        for tensor in to_tensor(&picture, &Packing::plain(DataType::F32, layout)) {
            assert_eq!(bytemuck::pod_collect_to_vec::<_, f32>(&tensor), expected, "{layout}");
        }
    }
}

#[test]
fn a_tensor_is_flipped_and_normalised_in_the_same_step() {
    let [green, blue, red] = [[0, 65_535], [65_535, 0], [65_535, 65_535]];
    let picture = Picture::new(format(Size::new(2, 1), DataType::F32), |plane, x, _| {
        [green, blue, red][plane][x]
    });
    for (layout, expected) in [
        (Layout::Chw, [1.0f32, 1.0, 3.0, -1.0, 0.0, 0.5]),
        (Layout::Hwc, [1.0, 3.0, 0.0, 1.0, -1.0, 0.5]),
    ] {
        let plain = Packing::plain(DataType::F32, layout);
        let packing =
            Packing { is_flipped: true, mean: [0.5, 0.25, 0.0], std: [0.5, 0.25, 2.0], ..plain };
        for tensor in to_tensor(&picture, &packing) {
            assert_eq!(bytemuck::pod_collect_to_vec::<_, f32>(&tensor), expected, "{layout}");
        }
    }
}

#[test]
fn grey_is_the_luma_of_bt709() {
    // Red, green, blue, white and black.
    let [green, blue, red] = [[0, 255, 0, 255, 0], [0, 0, 255, 255, 0], [255, 0, 0, 255, 0]];
    let picture = Picture::new(format(Size::new(5, 1), DataType::U8), |plane, x, _| {
        [green, blue, red][plane][x]
    });
    for &layout in Layout::ALL {
        let packing = Packing { is_grey: true, ..Packing::plain(DataType::U8, layout) };
        assert_eq!(to_tensor(&picture, &packing), [[54, 182, 18, 255, 0]; 2], "{layout}");
        let flipped = Packing { is_flipped: true, ..packing };
        assert_eq!(to_tensor(&picture, &flipped), [[0, 255, 18, 182, 54]; 2], "{layout}");
    }
}

#[test]
fn every_kind_of_tensor_gives_its_picture_back_as_closely_as_its_numbers_can() {
    let mut random = fastrand::Rng::with_seed(1);
    for &data_type in DataType::ALL {
        let most_error = match data_type {
            DataType::F16 => 32,
            DataType::Bf16 => 129,
            _ => 0,
        };
        for &layout in Layout::ALL {
            let format = format(SIZE, data_type);
            let picture = Picture::new(format, |_, _, _| random.u32(..=format.pixel.max_value()));
            let [on_cpu, on_gpu] = to_tensor(&picture, &Packing::plain(data_type, layout));
            // WGSL leaves open which way half precision is rounded.
            assert!(on_cpu == on_gpu || data_type == DataType::F16, "{data_type} {layout}");

            let dense = Arrangement::dense(SIZE, data_type, layout);
            for samples in [on_cpu, on_gpu].iter().flat_map(|tensor| from_tensor(tensor, dense)) {
                let errors = samples.iter().zip(picture.samples()).map(|(a, b)| a.abs_diff(b));
                assert!(errors.max().unwrap() <= most_error, "{data_type} {layout}");
            }
        }
    }
}

#[test]
fn views_are_read_by_their_strides() {
    let (tensor, size): (Vec<u8>, _) = ((0..18).collect(), Size::new(2, 2));
    for (strides, [red, green, blue]) in [
        // Blue first, and with a column left out.
        ([-1, 9, 3], [[2, 5, 11, 14], [1, 4, 10, 13], [0, 3, 9, 12]]),
        // Grey, and upside down.
        ([0, -2, 1], [[2, 3, 0, 1]; 3]),
    ] {
        let arrangement = Arrangement { size, data_type: DataType::U8, strides };
        for samples in from_tensor(&tensor[..arrangement.bytes()], arrangement) {
            assert_eq!(samples, [green, blue, red].concat(), "{strides:?}");
        }
    }
}

#[test]
fn numbers_beyond_black_and_white_are_clipped() {
    let numbers = [-0.5, -0.0, 1.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let arrangement =
        Arrangement { size: Size::new(6, 1), data_type: DataType::F32, strides: [0, 0, 1] };
    for samples in from_tensor(bytemuck::cast_slice(&numbers), arrangement) {
        assert_eq!(samples[..6], [0, 0, 65_535, 65_535, 0, 0]);
    }
}
