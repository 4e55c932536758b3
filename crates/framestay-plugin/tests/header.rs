//! The Rust types against the C header, by having a compiler check each offset and constant.

use framestay_plugin::abi::*;
use std::mem::offset_of;
use std::process::Command;

macro_rules! layouts {
    ($($name:ident { $($field:ident)* })*) => {
        [$(
            format!("sizeof(Framestay{}) == {}", stringify!($name), size_of::<$name>()),
            $(format!("offsetof(Framestay{}, {}) == {}", stringify!($name), stringify!($field), offset_of!($name, $field)),)*
        )*]
    };
}

macro_rules! constants {
    ($($name:ident)*) => { [$(format!("FRAMESTAY_{} == {}", stringify!($name), $name)),*] };
}

#[test]
fn the_rust_types_are_those_of_the_header() {
    let layouts = layouts! {
        Format { width height chroma depth }
        Color { primaries transfer matrix is_full_range }
        Pixels { planes pitches surface slice }
        Frame { format color id flags }
        Packet { data size id flags }
        Host { message device stream memory threads }
        EncoderConfig { host codec format color time_base frame_rate bitrate max_bitrate crf effort keyframe_interval may_add_keyframes }
        Stream { extradata extradata_size reordering }
        Encoder { open send receive close }
        DecoderConfig { host codec format extradata extradata_size }
        Decoder { open send receive copy reset close }
        Plugin { abi decoder encoder }
    };
    let constants = constants!(
        OK AGAIN FAILED MESSAGE_SIZE MEMORY_SYSTEM MEMORY_CUDA MEMORY_VAAPI MEMORY_D3D11 MEMORY_VIDEOTOOLBOX
        KEYFRAME CONCEALED TOP_FIELD_FIRST BOTTOM_FIELD_FIRST EFFORT_FAST EFFORT_BALANCED EFFORT_BEST
    );
    let mut source = String::from(include_str!("../include/framestay_plugin.h"));
    for claim in layouts.into_iter().chain(constants).chain([format!("FRAMESTAY_ABI == {VERSION}")])
    {
        source += &format!("_Static_assert({claim}, \"{claim}\");\n");
    }

    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let output = Command::new("cc")
        .args(["-fsyntax-only", "-Wall", "-Werror"])
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
