//! glTF 2.0: skinned models and their clips.

mod clips;
mod document;
mod materials;
mod meshes;
mod nodes;
mod tracks;
mod write;
mod writer;

pub use tracks::Recording;
pub use writer::GlbWriter;

use crate::{Clip, Mesh, Model, Result};
use document::Document;
use std::io;

/// What a .gltf or .glb file holds of a character.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gltf {
    /// Its skeleton at rest in the pose that it was bound in, and its skin, which may have no mesh. Scales are
    /// worked into the lengths. A node with no name is called `node 7`, by its number.
    pub model: Model,
    /// Its animations of that skeleton, at 60 frames a second if they were read.
    pub clips: Vec<Clip>,
    /// Meshes that stand still in the world. They are written, but not read.
    pub scenery: Vec<Mesh>,
}

impl Gltf {
    /// A model with no clips and no scenery.
    pub fn new(model: Model) -> Self {
        Self { model, clips: Vec::new(), scenery: Vec::new() }
    }

    /// Reads either kind of file. `beside` gives the bytes of a file that it names, by a relative path. That path may
    /// hold `..` or lead through a link, so `beside` must keep it within the folders that the file may read.
    pub fn read(bytes: &[u8], beside: &mut dyn FnMut(&str) -> io::Result<Vec<u8>>) -> Result<Self> {
        let document = Document::read(bytes, beside)?;
        let tree = nodes::Tree::of(&document)?;
        let model = Model::new(&tree.skeleton, meshes::read(&document, &tree, beside)?)?;
        Ok(Self { clips: clips::read(&document, &tree)?, ..Self::new(model) })
    }

    /// The bytes of a .glb file. It fails for a clip of other joints than the model's, and beyond 4 GiB.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let mut out = io::Cursor::new(Vec::new());
        write::glb(&mut out, self, None)?;
        Ok(out.into_inner())
    }
}
