//! Writing a .glb file.

use super::Gltf;
use super::tracks::{Property, Recording, Track, Tracks};
use crate::error::refuse;
use crate::mesh::media_type;
use crate::{Error, Material, Mesh, Pose, Result, Skeleton, Vertex, Wrap};
use bytemuck::{Pod, cast_slice};
use glam::{Mat4, Vec3};
use gltf::json::texture;
use serde_json::{Map, Value, json};
use std::io::{Seek, Write};
use std::sync::Arc;

/// glTF's numbers for kinds of component, and for uses of a buffer view.
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTICES: Option<u32> = Some(34_962);
const INDICES: Option<u32> = Some(34_963);

#[derive(Default)]
struct Builder {
    /// The document's arrays. One that stays empty must be absent.
    lists: Map<String, Value>,
    binary: Vec<u8>,
    /// The bytes after `binary` that are set aside for tracks.
    reserved: u64,
    images: Vec<Arc<[u8]>>,
}

/// Writes all but the frames of `recording`. Returns where the binary chunk begins, and the tracks for those frames.
pub fn glb(
    out: &mut (impl Write + Seek),
    gltf: &Gltf,
    recording: Option<Recording>,
) -> Result<(u64, Option<Tracks>)> {
    let mut builder = still_parts(gltf);
    let skeleton = gltf.model.skeleton();
    let parents = |of: &Skeleton| Vec::from_iter(of.joints().iter().map(|joint| joint.parent));
    let mut clips = Vec::new();
    for clip in &gltf.clips {
        if parents(clip.skeleton()) != parents(skeleton) {
            refuse!("a clip is of other joints than the model");
        }
        let translated = (0..skeleton.len()).filter(|&joint| clip.translates_from(skeleton, joint));
        let recording = Recording::new(clip.rate(), clip.frames().len(), translated.collect());
        clips.push((clip, builder.animation(skeleton, recording)));
    }
    let recorded = recording.map(|recording| builder.animation(skeleton, recording));

    let start = builder.finish(out)?;
    for (clip, mut tracks) in clips {
        clip.frames().try_for_each(|frame| tracks.push(frame, out, start))?;
    }
    Ok((start, recorded))
}

/// The skeleton, the skin and the scenery.
fn still_parts(gltf: &Gltf) -> Builder {
    let mut builder = Builder::default();
    let skeleton = gltf.model.skeleton();
    for (index, joint) in skeleton.joints().iter().enumerate() {
        let crate::Transform { rotation, translation } = joint.rest;
        let mut node =
            json!({"name": joint.name, "rotation": rotation, "translation": translation});
        if skeleton.branch(index).len() > 1 {
            node["children"] = skeleton.children(index).collect();
        }
        builder.add("nodes", node);
    }

    let mut roots = vec![0];
    if let Some(mesh) = builder.mesh(gltf.model.meshes(), true) {
        let inverse = |bound: &crate::Transform| {
            Mat4::from_rotation_translation(bound.rotation.normalize(), bound.translation)
                .inverse()
                .to_cols_array()
        };
        let mut inverses: Vec<_> = Pose::new(skeleton).world().iter().map(inverse).collect();
        // The last row must be exact.
        for matrix in &mut inverses {
            matrix[15] = 1.0;
        }
        let inverses = builder.accessor(&inverses, FLOAT, None);
        let joints = Vec::from_iter(0..skeleton.len());
        builder.add(
            "skins",
            json!({"inverseBindMatrices": inverses, "joints": joints, "skeleton": 0}),
        );
        roots.push(builder.add("nodes", json!({"name": "character", "mesh": mesh, "skin": 0})));
    }
    if let Some(mesh) = builder.mesh(&gltf.scenery, false) {
        roots.push(builder.add("nodes", json!({"name": "scenery", "mesh": mesh})));
    }
    builder.add("scenes", json!({"nodes": roots}));
    builder
}

impl Builder {
    /// Returns its index.
    fn add(&mut self, list: &str, item: Value) -> usize {
        let list =
            self.lists.entry(list).or_insert(json!([])).as_array_mut().expect("each is an array");
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view =
            json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    fn accessor<T: Pod, const N: usize>(
        &mut self,
        elements: &[[T; N]],
        kind: u32,
        target: Option<u32>,
    ) -> usize {
        let shape = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(cast_slice(elements.as_flattened()), target);
        let count = elements.len();
        let all = json!({"bufferView": view, "componentType": kind, "count": count, "type": shape});
        self.add("accessors", all)
    }

    /// Positions must state their bounds.
    fn bounded<const N: usize>(&mut self, elements: &[[f32; N]], target: Option<u32>) -> usize {
        let index = self.accessor(elements, FLOAT, target);
        for (name, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let bound =
                |axis| elements.iter().map(|element| element[axis]).reduce(pick).map(f64::from);
            self.lists["accessors"][index][name] = (0..N).map(bound).collect();
        }
        index
    }

    fn mesh(&mut self, meshes: &[Mesh], is_skinned: bool) -> Option<usize> {
        let meshes = meshes.iter().filter(|mesh| !mesh.triangles.is_empty());
        let primitives: Vec<_> = meshes.map(|mesh| self.primitive(mesh, is_skinned)).collect();
        (!primitives.is_empty()).then(|| self.add("meshes", json!({"primitives": primitives})))
    }

    fn primitive(&mut self, mesh: &Mesh, is_skinned: bool) -> Value {
        fn each<T>(mesh: &Mesh, part: fn(&Vertex) -> T) -> Vec<T> {
            mesh.vertices.iter().map(part).collect()
        }
        let normals = each(mesh, |vertex| vertex.normal.normalize_or(Vec3::Y).to_array());
        let mut attributes = json!({
            "POSITION": self.bounded(&each(mesh, |vertex| vertex.position.to_array()), VERTICES),
            "NORMAL": self.accessor(&normals, FLOAT, VERTICES),
        });
        if mesh.vertices.iter().any(|vertex| vertex.color != [1.0; 3]) {
            let colors = each(mesh, |vertex| vertex.color.map(|value| value.clamp(0.0, 1.0)));
            attributes["COLOR_0"] = self.accessor(&colors, FLOAT, VERTICES).into();
        }
        if mesh.material.texture.is_some() {
            attributes["TEXCOORD_0"] =
                self.accessor(&each(mesh, |vertex| vertex.texture), FLOAT, VERTICES).into();
        }
        if is_skinned {
            let used = |vertex: &Vertex| {
                [0, 1, 2, 3].map(|n| vertex.joints[n] * u16::from(vertex.weights[n] > 0.0))
            };
            attributes["JOINTS_0"] =
                self.accessor(&each(mesh, used), UNSIGNED_SHORT, VERTICES).into();
            attributes["WEIGHTS_0"] =
                self.accessor(&each(mesh, |vertex| vertex.weights), FLOAT, VERTICES).into();
        }
        let corners = mesh.triangles.as_flattened().as_chunks::<1>().0;
        let indices = self.accessor(corners, UNSIGNED_INT, INDICES);
        let material = self.material(&mesh.material);
        json!({"attributes": attributes, "indices": indices, "material": material})
    }

    fn material(&mut self, material: &Material) -> usize {
        let [red, green, blue] = material.color.map(|value| value.clamp(0.0, 1.0));
        let mut surface = json!({
            "baseColorFactor": [red, green, blue, 1.0],
            "metallicFactor": 0.0,
            "roughnessFactor": 0.7,
        });
        if let Some(image) = &material.texture {
            let known = self.images.iter().position(|known| Arc::ptr_eq(known, image));
            let source = known.unwrap_or_else(|| {
                let view = self.view(image, None);
                self.images.push(Arc::clone(image));
                self.add("images", json!({"bufferView": view, "mimeType": media_type(image)}))
            });
            let [across, down] = material.wrap.map(|wrap| match wrap {
                Wrap::Repeat => texture::REPEAT,
                Wrap::Mirror => texture::MIRRORED_REPEAT,
                Wrap::Clamp => texture::CLAMP_TO_EDGE,
            });
            let sampler = self.add("samplers", json!({"wrapS": across, "wrapT": down}));
            let index = self.add("textures", json!({"source": source, "sampler": sampler}));
            surface["baseColorTexture"] = json!({"index": index});
        }
        let mut entry = json!({"pbrMetallicRoughness": surface, "doubleSided": true});
        if let Some(cutoff) = material.cutoff {
            (entry["alphaMode"], entry["alphaCutoff"]) = ("MASK".into(), cutoff.max(0.0).into());
        }
        self.add("materials", entry)
    }

    /// Sets a track's bytes aside, and returns it with its accessor's index.
    fn track(&mut self, property: Property, frames: usize) -> (Track, usize) {
        let (shape, numbers) = match property {
            Property::Time => ("SCALAR", 1),
            Property::Rotation(_) => ("VEC4", 4),
            Property::Translation(_) => ("VEC3", 3),
        };
        let offset = self.binary.len() as u64 + self.reserved;
        let length = frames as u64 * numbers * size_of::<f32>() as u64;
        self.reserved += length;

        let view = json!({"buffer": 0, "byteOffset": offset, "byteLength": length});
        let view = self.add("bufferViews", view);
        let accessor =
            json!({"bufferView": view, "componentType": FLOAT, "count": frames, "type": shape});
        (Track { property, offset, block: Vec::new() }, self.add("accessors", accessor))
    }

    fn animation(&mut self, skeleton: &Skeleton, recording: Recording) -> Tracks {
        let (times, input) = self.track(Property::Time, recording.frames);
        let end = f64::from(recording.time(recording.frames - 1));
        self.lists["accessors"][input]["min"] = json!([0.0]);
        self.lists["accessors"][input]["max"] = json!([end]);

        let mut tracks = vec![times];
        let mut samplers = Vec::new();
        let mut channels = Vec::new();
        for node in 0..skeleton.len() {
            let mut properties = vec![("rotation", Property::Rotation(node))];
            if recording.translated.contains(&node) {
                properties.push(("translation", Property::Translation(node)));
            }
            for (path, property) in properties {
                let (track, output) = self.track(property, recording.frames);
                tracks.push(track);
                channels.push(
                    json!({"sampler": samplers.len(), "target": {"node": node, "path": path}}),
                );
                samplers.push(json!({"input": input, "output": output}));
            }
        }
        self.add(
            "animations",
            json!({"name": "motion", "samplers": samplers, "channels": channels}),
        );
        Tracks::new(skeleton, recording, tracks)
    }

    /// Writes all but the tracks, as in glTF 2.0, 4.4, and returns where the binary chunk's bytes begin.
    fn finish(mut self, out: &mut (impl Write + Seek)) -> Result<u64> {
        const HEADER: u64 = 12;
        const CHUNK_HEADER: u64 = 8;
        let binary_length = self.binary.len() as u64 + self.reserved;
        if binary_length > 0 {
            self.add("buffers", json!({"byteLength": binary_length}));
        }
        let mut document = Value::Object(self.lists);
        document["asset"] = json!({"version": "2.0", "generator": "Framestay"});
        document["scene"] = 0.into();
        let mut json = document.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');

        let binary_chunk = if binary_length > 0 { CHUNK_HEADER + binary_length } else { 0 };
        let length = HEADER + CHUNK_HEADER + json.len() as u64 + binary_chunk;
        if length > u32::MAX.into() {
            refuse!(
                "it would be larger than the 4 GiB that a .glb file can be; write fewer frames"
            );
        }

        let word = |number: u64| (number as u32).to_le_bytes();
        let mut head =
            [*b"glTF", word(2), word(length), word(json.len() as u64), *b"JSON"].concat();
        head.extend(json);
        if binary_length > 0 {
            head.extend([word(binary_length), *b"BIN\0"].as_flattened());
        }
        out.write_all(&head).map_err(Error::new)?;
        let start = out.stream_position().map_err(Error::new)?;
        out.write_all(&self.binary).map_err(Error::new)?;
        Ok(start)
    }
}
