//! The models' kernels as Direct3D and Metal would get them.

use super::tests::{device, kernels};
use framestay_core::models::Model;
use framestay_gpu::Abilities;

#[test]
fn shaders_translate_to_hlsl_and_msl() {
    let files = ["to-hdr", "sundries", "attention", "artcnn", "compact-half"];
    let models = files.map(|name| Model::file(format!("tests/models/{name}.onnx")));
    let device = device();
    let mut sources = Vec::new();
    for halves in [false, true] {
        let device = device.posing_as(Abilities { halves, matrices: false, is_software: false });
        for model in models.iter().chain([&Model::UPSCALE_2]) {
            sources.extend(kernels(&device, model).into_iter().map(|kernel| kernel.source));
        }
    }
    for source in &sources {
        framestay_shader_check::check_for_fxc(source);
    }
    sources.extend(crate::runtime::tensor_kernels(&super::tests::inference(&Model::UPSCALE_2)));

    // Only Vulkan has matrices of 16 by 16, and the kernel around them runs nowhere else.
    let of_matrices = ["cooperative.wgsl", "matrices.wgsl", "imitation.wgsl"];
    framestay_shader_check::check_all("src", &sources, &of_matrices);
}
