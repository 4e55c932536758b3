//! That the kernels can run on every device.

use crate::harness::{Harness, Tested};
use framestay_encoding::gpu::{Source, sources};
use naga::valid::{Capabilities, ValidationFlags, Validator};

pub fn shaders_translate_to_hlsl_and_msl<S: Tested>(_: &Harness<S>) {
    let modules: Vec<_> = sources::<S>().iter().map(Source::module).collect();
    framestay_shader_check::check_all("src", &modules, &[]);
}

pub fn each_needs_no_optional_feature_and_no_more_than_the_limits_of_every_device<S: Tested>(
    _: &Harness<S>,
) {
    let limits = wgpu::Limits::default();
    for source in sources::<S>() {
        let module = naga::front::wgsl::parse_str(&source.module()).unwrap();
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();

        let shared = module
            .global_variables
            .iter()
            .filter(|(_, variable)| variable.space == naga::AddressSpace::WorkGroup);
        let bytes: u32 =
            shared.map(|(_, variable)| module.types[variable.ty].inner.size(module.to_ctx())).sum();
        let invocations: u32 = module.entry_points[0].workgroup_size.iter().product();
        assert!(bytes <= limits.max_compute_workgroup_storage_size, "{}", source.name);
        assert!(invocations <= limits.max_compute_invocations_per_workgroup, "{}", source.name);
        // The tables are one more.
        assert!(
            source.read + source.written < limits.max_storage_buffers_per_shader_stage,
            "{}",
            source.name
        );
    }
}
