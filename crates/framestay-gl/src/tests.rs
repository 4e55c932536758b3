//! The rungs by themselves, in a context of EGL's first device.

use crate::context::integer;
use crate::egl::{Api, Egl, OPENGL};
use crate::functions::{self as gl, Core};
use crate::{Context, GlBridge, Kernels, Origin, Picture, Target, Texture, TextureBridge};
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_gpu::{Direction, FAILED_PROOF, GpuPixels, Scope, survey, test_pattern};
use std::ffi::c_void;

const SIZE: Size = Size::new(75, 9);

fn kernels(context: &Context) -> Kernels {
    let cards = survey(Scope { cuda: true, kernels: true });
    let card = cards.into_iter().min_by_key(|card| card.identity() != context.identity()).unwrap();
    Kernels { gpu: card.shared().unwrap(), card }
}

fn open(
    context: &Context,
    texture: &Texture,
    direction: Direction,
    forced: Option<GlBridge>,
) -> TextureBridge {
    TextureBridge::open(
        context,
        Some(kernels(context)),
        texture,
        direction,
        forced,
        &Default::default(),
    )
    .unwrap()
}

/// Passes pictures to a texture and back on a rung, and holds both against the CPU's.
fn check_rung(context: &Context, rung: GlBridge) {
    let layout = FrameLayout::new(SIZE, PixelFormat::planar(Chroma::Yuv444, 16));
    let [texture, reference] = [(); 2].map(|()| Texture::new(context, SIZE).unwrap());
    let [mut out, mut back] =
        [Direction::Out, Direction::In].map(|way| open(context, &texture, way, Some(rung)));
    let on_cpu = |way| {
        TextureBridge::open(context, None, &texture, way, Some(GlBridge::Copy), &Default::default())
            .unwrap()
    };
    let pixels =
        GpuPixels::single(out.gpu().unwrap(), Bridge::Copy, Direction::In, &layout).unwrap();

    for seed in 0..3 {
        let pattern = test_pattern(layout.bytes(), seed);
        pixels.write(&layout.view(&pattern)).unwrap();
        out.write(Picture::Gpu(&pixels), &texture).unwrap();
        on_cpu(Direction::Out).write(Picture::Host(&layout.view(&pattern)), &reference).unwrap();
        assert_eq!(texture.texels().unwrap(), reference.texels().unwrap(), "{rung}");

        let [mut found, mut expected] = [(); 2].map(|()| vec![0; layout.bytes()]);
        back.start_reading(&texture).unwrap();
        back.finish_reading(&texture, Target::Gpu(&pixels)).unwrap();
        pixels.read(&mut found).unwrap();
        let mut plain = on_cpu(Direction::In);
        plain.start_reading(&reference).unwrap();
        plain
            .finish_reading(&reference, Target::Host(&mut layout.view_mut(&mut expected)))
            .unwrap();
        assert!(
            layout.has_same_samples(&found, &expected)
                && !layout.has_same_samples(&found, &pattern),
            "{rung}"
        );
    }
}

#[test]
fn rungs_agree_with_the_cpu_whatever_state_the_context_has_and_leave_that_as_it_was() {
    let context = Context::without_window().unwrap();
    let own = Texture::new(&context, SIZE).unwrap();
    let core = context.core();
    let names = [
        gl::TEXTURE_BINDING_2D,
        gl::PIXEL_UNPACK_BUFFER_BINDING,
        gl::UNPACK_SKIP_ROWS,
        gl::PACK_ROW_LENGTH,
        gl::SCISSOR_TEST,
        gl::READ_FRAMEBUFFER_BINDING,
    ];
    let buffer = crate::objects::Buffer::new(&context, 16, gl::STREAM_DRAW).unwrap();
    // SAFETY: the context is current.
    unsafe {
        (core.glBindTexture)(gl::TEXTURE_2D, own.name());
        (core.glPixelStorei)(gl::UNPACK_SKIP_ROWS, 3);
        (core.glPixelStorei)(gl::PACK_ROW_LENGTH, 500);
        (core.glEnable)(gl::SCISSOR_TEST);
        for rung in [GlBridge::MemoryObject, GlBridge::PixelBuffer, GlBridge::Copy] {
            check_rung(&context, rung);
        }
        assert_eq!(
            names.map(|name| integer(core, name) as u32),
            [own.name(), buffer.name, 3, 500, 1, 0]
        );
    }
}

/// The first texel of the copy of an sRGB texture that is mid-grey.
fn copy_of_srgb(context: &Context) -> crate::Result<u32> {
    const SRGB8_ALPHA8: i32 = 0x8c43;
    const UNSIGNED_BYTE: u32 = 0x1401;
    let size = Size::new(1, 1);
    let grey = [128u8; 4];
    let source = Texture::without_memory(context, size);
    // SAFETY: the context is current, and the one texel is there.
    unsafe {
        (context.core().glTexImage2D)(
            gl::TEXTURE_2D,
            0,
            SRGB8_ALPHA8,
            1,
            1,
            0,
            gl::RGBA,
            UNSIGNED_BYTE,
            grey.as_ptr().cast(),
        )
    };
    let copy = Texture::new(context, size)?;
    copy.copy_from(source.name(), Origin::TopLeft)?;
    Ok(copy.texels()?[0])
}

#[test]
fn an_srgb_texture_keeps_its_values() {
    assert_eq!(copy_of_srgb(&Context::without_window().unwrap()).unwrap() & 1023, 514);
}

#[test]
fn opengl_es_has_the_same_rungs_and_refuses_a_texture_that_it_would_darken() {
    let context = Context::of_api(Api { name: 0x30a0, version: [3, 1] }).unwrap();
    for rung in [GlBridge::MemoryObject, GlBridge::PixelBuffer, GlBridge::Copy] {
        check_rung(&context, rung);
    }
    assert!(copy_of_srgb(&context).unwrap_err().to_string().contains("sRGB"));
}

#[test]
#[ignore = "needs dma-bufs; scripts/test-dma-buf has them"]
fn an_egl_image_of_a_dma_buf_agrees_with_the_cpu() {
    check_rung(&Context::without_window().unwrap(), GlBridge::Direct);
}

/// Gives the buffer memory of its own, as a driver does that only seems to share.
unsafe extern "system" fn unshared_storage(target: u32, bytes: isize, _: u32, _: u64) {
    let egl = Egl::of_system().unwrap();
    // SAFETY: the context is current, and this is its loader.
    unsafe {
        (Core::load(&mut |name| egl.address_of(name)).unwrap().glBufferData)(
            target,
            bytes,
            std::ptr::null(),
            gl::STREAM_COPY,
        )
    };
}

#[test]
fn a_rung_that_shares_nothing_and_reports_no_error_is_found_out() {
    let egl = Egl::of_system().unwrap();
    egl.make_context(OPENGL).unwrap();
    let loader = |name: &std::ffi::CStr| {
        if name == c"glBufferStorageMemEXT" {
            unshared_storage as *const c_void
        } else {
            egl.address_of(name)
        }
    };
    // SAFETY: the context is current, and the one function that is not its own has the same signature.
    let context = unsafe { Context::new(loader) }.unwrap();
    let texture = Texture::new(&context, SIZE).unwrap();
    for direction in [Direction::In, Direction::Out] {
        let forced = TextureBridge::open(
            &context,
            Some(kernels(&context)),
            &texture,
            direction,
            Some(GlBridge::MemoryObject),
            &Default::default(),
        );
        assert!(forced.err().unwrap().to_string().contains(FAILED_PROOF));
        assert_ne!(open(&context, &texture, direction, None).rung(), GlBridge::MemoryObject);
    }
}

#[test]
fn a_thread_without_a_context_is_refused() {
    let egl = Egl::of_system().unwrap();
    // SAFETY: EGL's functions do nothing on a thread without a context.
    assert!(unsafe { Context::new(|name| egl.address_of(name)) }.is_err());
}
