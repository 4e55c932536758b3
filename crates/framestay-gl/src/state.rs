//! The context is the program's, and gets back all the state that a bridge changes.

use crate::Context;
use crate::context::integer;
use crate::functions as gl;

/// The settings of transfers that are zero while a bridge works. OpenGL ES lacks the last two.
const PIXEL_STORE: [u32; 8] = [
    gl::PACK_ROW_LENGTH,
    gl::PACK_SKIP_ROWS,
    gl::PACK_SKIP_PIXELS,
    gl::UNPACK_ROW_LENGTH,
    gl::UNPACK_SKIP_ROWS,
    gl::UNPACK_SKIP_PIXELS,
    gl::PACK_SWAP_BYTES,
    gl::UNPACK_SWAP_BYTES,
];
/// The switches that are off meanwhile. OpenGL ES lacks the last.
const SWITCHES: [u32; 4] =
    [gl::DITHER, gl::SCISSOR_TEST, gl::RASTERIZER_DISCARD, gl::FRAMEBUFFER_SRGB];

/// The program's state, which is put back when this is dropped.
pub struct SavedState {
    context: Context,
    /// Each binding's function, its target and the object that it had.
    bindings: [(unsafe extern "system" fn(u32, u32), u32, u32); 5],
    pixel_store: Vec<(u32, i32)>,
    enabled: Vec<u32>,
}

impl SavedState {
    /// Saves the state, and leaves it plain. Errors that the program has not asked for yet are lost.
    pub fn take(context: &Context) -> Self {
        context.take_error();
        let core = context.core();
        let (pixel_store, switches) = if context.0.is_es {
            (&PIXEL_STORE[..6], &SWITCHES[..3])
        } else {
            (&PIXEL_STORE[..], &SWITCHES[..])
        };
        // SAFETY: the context is current, and has all this state.
        unsafe {
            let bound = |bind, target, name| (bind, target, integer(core, name) as u32);
            let saved = Self {
                context: context.clone(),
                bindings: [
                    bound(core.glBindTexture, gl::TEXTURE_2D, gl::TEXTURE_BINDING_2D),
                    bound(core.glBindBuffer, gl::PIXEL_PACK_BUFFER, gl::PIXEL_PACK_BUFFER_BINDING),
                    bound(
                        core.glBindBuffer,
                        gl::PIXEL_UNPACK_BUFFER,
                        gl::PIXEL_UNPACK_BUFFER_BINDING,
                    ),
                    bound(
                        core.glBindFramebuffer,
                        gl::READ_FRAMEBUFFER,
                        gl::READ_FRAMEBUFFER_BINDING,
                    ),
                    bound(
                        core.glBindFramebuffer,
                        gl::DRAW_FRAMEBUFFER,
                        gl::DRAW_FRAMEBUFFER_BINDING,
                    ),
                ],
                pixel_store: pixel_store.iter().map(|&name| (name, integer(core, name))).collect(),
                enabled: switches
                    .iter()
                    .copied()
                    .filter(|&switch| (core.glIsEnabled)(switch) != 0)
                    .collect(),
            };
            for &name in pixel_store {
                (core.glPixelStorei)(name, 0);
            }
            for &switch in &saved.enabled {
                (core.glDisable)(switch);
            }
            saved
        }
    }
}

impl Drop for SavedState {
    fn drop(&mut self) {
        let core = self.context.core();
        // SAFETY: the context is current, and has had these values.
        unsafe {
            for (bind, target, object) in self.bindings {
                bind(target, object);
            }
            for &(name, value) in &self.pixel_store {
                (core.glPixelStorei)(name, value);
            }
            for &switch in &self.enabled {
                (core.glEnable)(switch);
            }
        }
    }
}
