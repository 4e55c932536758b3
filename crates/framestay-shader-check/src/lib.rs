//! Translates shaders to HLSL and MSL, as wgpu does on Windows and macOS, and panics at any that cannot be.
//!
//! If `FRAMESTAY_HLSL_DIR` names a folder, each entry point's HLSL is left there for `scripts/test-windows` to compile.

mod fxc;

pub use fxc::check_for_fxc;

use naga::back::pipeline_constants::process_overrides;
use naga::back::{PipelineConstants, hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage};
use std::path::Path;
use walkdir::WalkDir;

/// Translates all the `sources` of a crate. Every WGSL file below its `folder` must be part of one, but for those
/// that are `left_out`, by their names.
pub fn check_all(folder: impl AsRef<Path>, sources: &[impl AsRef<str>], left_out: &[&str]) {
    for source in sources {
        check(source.as_ref());
    }

    let mut files = 0;
    for entry in WalkDir::new(folder).into_iter().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy();
        if name.ends_with(".wgsl") && !left_out.contains(&&*name) {
            // The rest of a file may be a template.
            let text = std::fs::read_to_string(entry.path()).unwrap();
            let first_line = text.lines().next().unwrap_or_default();
            assert!(
                sources.iter().any(|source| source.as_ref().contains(first_line)),
                "{name} is in no source"
            );
            files += 1;
        }
    }
    assert!(files > 0, "the folder has no shaders");
}

fn parse(source: &str) -> (Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    (module, info)
}

fn check(source: &str) {
    let (module, info) = parse(source);
    let names = module.overrides.iter().filter_map(|(_, constant)| constant.name.clone());
    let constants: PipelineConstants = names.map(|name| (name, 1.0)).collect();

    for entry in &module.entry_points {
        let only = Some((entry.stage, entry.name.as_str()));
        let (module, info) = process_overrides(&module, &info, only, &constants).unwrap();
        check_hlsl(&module, &info, source.contains("enable f16"));

        let options = msl::Options { lang_version: (2, 2), ..Default::default() };
        let (_, translated) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(
            translated.entry_point_names.iter().all(Result::is_ok),
            "{:?}",
            translated.entry_point_names
        );
    }
}

/// The `module` has one entry point.
fn check_hlsl(module: &Module, info: &ModuleInfo, has_halves: bool) {
    let entry = &module.entry_points[0];
    let shader_model = if has_halves { hlsl::ShaderModel::V6_2 } else { hlsl::ShaderModel::V5_1 };
    let options = hlsl::Options { shader_model, ..Default::default() };
    let mut text = String::new();
    let written = hlsl::Writer::new(&mut text, &options, &Default::default())
        .write(module, info, None)
        .unwrap();
    let name = written.entry_point_names[0].as_ref().unwrap();

    if let Some(folder) = std::env::var_os("FRAMESTAY_HLSL_DIR") {
        let stage = match entry.stage {
            ShaderStage::Vertex => "vs",
            ShaderStage::Fragment => "ps",
            _ => "cs",
        };
        let file = format!("{:08x}.{stage}.{name}.hlsl", crc32fast::hash(text.as_bytes()));
        std::fs::write(Path::new(&folder).join(file), &text).unwrap();
    }
}
