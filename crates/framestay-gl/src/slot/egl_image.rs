//! The top rung on Linux: the kernels' buffer is a dma-buf, and a texture of OpenGL's by way of an EGL image. The two
//! may have different drivers.

use super::{Import, Shared};
use crate::egl::Image;
use crate::functions as gl;
use crate::objects::Fence;
use crate::{Context, Result, Texture, error};
use framestay_gpu::{Gpu, GpuPixels, HandleKind};
use std::os::fd::AsFd;

pub struct EglImage {
    texture: Texture,
    _image: Image,
}

pub fn open(context: &Context, gpu: &Gpu, like: &Texture) -> Result<Shared<EglImage>> {
    let direct = context.0.direct.ok_or_else(|| error("OpenGL lacks GL_OES_EGL_image"))?;
    let (pixels, exported) = GpuPixels::exported(gpu, &like.layout, HandleKind::DmaBuf)?;
    let image = Image::import(exported.handle.as_fd(), like.size, like.layout.planes()[0].pitch)?;

    let texture = Texture::without_memory(context, like.size);
    // SAFETY: the context is current, and the image is of its display.
    unsafe { (direct.glEGLImageTargetTexture2DOES)(gl::TEXTURE_2D, image.raw) };
    context.check("making a texture of an EGL image")?;
    Ok(Shared { fence: Fence::new(context), import: EglImage { texture, _image: image }, pixels })
}

impl Import for EglImage {
    fn to_texture(&self, texture: &Texture) -> Result<()> {
        texture.fill_from(&self.texture)
    }

    fn fill_from(&self, texture: &Texture) -> Result<()> {
        self.texture.fill_from(texture)
    }
}
