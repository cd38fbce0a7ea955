//! Writes small maps in the BSP format. The benchmark uses it too.

use std::io::Write;

use glam::{DQuat, DVec3, dvec3};
use lzma_rust2::{LzmaOptions, LzmaWriter};

pub const SOLID: u32 = 0x1;
pub const HEADER_SIZE: usize = 1036;

pub const ENTITIES: usize = 0;
pub const PLANES: usize = 1;
const VERTEXES: usize = 3;
pub const NODES: usize = 5;
const FACES: usize = 7;
pub const LIGHTING: usize = 8;
const LEAFS: usize = 10;
const EDGES: usize = 12;
const SURF_EDGES: usize = 13;
const MODELS: usize = 14;
const LEAF_BRUSHES: usize = 17;
const BRUSHES: usize = 18;
const BRUSH_SIDES: usize = 19;
pub const DISP_INFO: usize = 26;
const DISP_VERTS: usize = 33;

#[derive(Clone)]
pub struct Brush {
    corners: Vec<DVec3>,
    pub normals: Vec<DVec3>,
    pub contents: u32,
}

impl Brush {
    pub fn block(min: [f64; 3], max: [f64; 3]) -> Self {
        let corner = |i: usize| std::array::from_fn(|axis| [min, max][i >> axis & 1][axis]).into();
        Self {
            corners: (0..8).map(corner).collect(),
            normals: axial_normals().collect(),
            contents: SOLID,
        }
    }

    /// Rises along X from the line x = `foot`, z = 0. It is 512 units wide.
    pub fn ramp(foot: f64, length: f64, degrees: f64) -> Self {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let section = [
            (foot, 0.0),
            (foot + length, 0.0),
            (foot + length, length * sin / cos),
        ];
        Self {
            corners: section
                .iter()
                .flat_map(|&(x, z)| [dvec3(x, -256.0, z), dvec3(x, 256.0, z)])
                .collect(),
            normals: vec![
                dvec3(-sin, 0.0, cos),
                DVec3::X,
                DVec3::NEG_Z,
                DVec3::Y,
                DVec3::NEG_Y,
            ],
            contents: SOLID,
        }
    }

    pub fn turned(mut self, yaw_degrees: f64) -> Self {
        for vector in self.corners.iter_mut().chain(&mut self.normals) {
            *vector = DQuat::from_rotation_z(yaw_degrees.to_radians()) * *vector;
        }
        self
    }
}

fn axial_normals() -> impl Iterator<Item = DVec3> {
    DVec3::AXES.into_iter().flat_map(|axis| [-axis, axis])
}

fn floats(values: impl IntoIterator<Item = f64>) -> Vec<u8> {
    values
        .into_iter()
        .flat_map(|value| (value as f32).to_le_bytes())
        .collect()
}

fn int(value: usize) -> [u8; 4] {
    (value as u32).to_le_bytes()
}

fn short(value: usize) -> [u8; 2] {
    u16::try_from(value).unwrap().to_le_bytes()
}

#[derive(Clone)]
pub struct Map {
    version: u32,
    pub lumps: Vec<Vec<u8>>,
}

impl Map {
    pub fn new(version: u32, world: &[Brush]) -> Self {
        let mut map = Self {
            version,
            lumps: vec![Vec::new(); 64],
        };
        map.lumps[ENTITIES].extend(b"{\n\"classname\" \"worldspawn\"\n}\n");
        // Edge 0 is never used, since it has no negative.
        map.add(EDGES, 4, &[]);
        map.model(world);
        map
    }

    /// Appends a record that is zero but for the given fields, and returns its index.
    fn add(&mut self, lump: usize, size: usize, fields: &[(usize, &[u8])]) -> usize {
        let lump = &mut self.lumps[lump];
        let start = lump.len();
        lump.resize(start + size, 0);
        for (at, bytes) in fields {
            lump[start + at..][..bytes.len()].copy_from_slice(bytes);
        }
        start / size
    }

    fn brush(&mut self, brush: &Brush) -> usize {
        let first = self.lumps[BRUSH_SIDES].len() / 8;
        let bevels = axial_normals().filter(|normal| !brush.normals.contains(normal));
        let faces = brush.normals.iter().map(|&normal| (normal, 0));
        let sides: Vec<_> = faces.chain(bevels.map(|normal| (normal, 1))).collect();
        for &(normal, bevel) in &sides {
            let distance = brush
                .corners
                .iter()
                .map(|it| it.dot(normal))
                .fold(f64::MIN, f64::max);
            let plane = self.add(
                PLANES,
                20,
                &[(0, &floats(normal.extend(distance).to_array()))],
            );
            self.add(BRUSH_SIDES, 8, &[(0, &short(plane)), (6, &[bevel])]);
        }
        let contents = brush.contents.to_le_bytes();
        self.add(
            BRUSHES,
            12,
            &[(0, &int(first)), (4, &int(sides.len())), (8, &contents)],
        )
    }

    /// A chain of nodes, with one brush in each node's leaf.
    fn model(&mut self, brushes: &[Brush]) -> usize {
        let leaf_size = if self.version == 19 { 56 } else { 32 };
        let mut head = !self.add(LEAFS, leaf_size, &[]);
        for brush in brushes {
            let brush = self.brush(brush);
            let listed = self.add(LEAF_BRUSHES, 2, &[(0, &short(brush))]);
            let leaf = self.add(LEAFS, leaf_size, &[(24, &short(listed)), (26, &short(1))]);
            head = self.add(NODES, 32, &[(4, &int(head)), (8, &int(!leaf))]);
        }
        let corners = || {
            brushes
                .iter()
                .flat_map(|brush| brush.corners.iter().copied())
        };
        let bounds =
            [DVec3::min, DVec3::max].map(|pick| corners().reduce(pick).unwrap_or_default());
        let bounds = floats(bounds.iter().flat_map(DVec3::to_array));
        self.add(MODELS, 48, &[(0, &bounds), (36, &int(head))])
    }

    /// `keys` is entity text, such as `"speed" "100"`.
    pub fn with_entity(mut self, class: &str, keys: impl AsRef<[u8]>, brushes: &[Brush]) -> Self {
        let model = self.model(brushes);
        let opening = format!("{{\n\"model\" \"*{model}\"\n\"classname\" \"{class}\"\n");
        self.lumps[ENTITIES].extend([opening.as_bytes(), keys.as_ref(), b"\n}\n"].concat());
        self
    }

    /// A square from `corner`, raised by `height(x, y)`, whose rows begin at its `start`th corner.
    pub fn with_terrain(
        mut self,
        corner: DVec3,
        size: f64,
        power: usize,
        start: usize,
        height: impl Fn(f64, f64) -> f64,
    ) -> Self {
        let clockwise = [DVec3::ZERO, DVec3::Y, DVec3::Y + DVec3::X, DVec3::X];
        let corners = clockwise.map(|unit| corner + unit * size);
        let vertexes = corners.map(|it| self.add(VERTEXES, 12, &[(0, &floats(it.to_array()))]));
        let first_edge = self.lumps[SURF_EDGES].len() / 4;
        for i in 0..4 {
            // Every other edge is stored backwards.
            let [from, to] = [i + i % 2, i + 1 - i % 2].map(|end| short(vertexes[end % 4]));
            let edge = self.add(EDGES, 4, &[(0, &from), (2, &to)]);
            let signed = if i % 2 == 1 {
                edge.wrapping_neg()
            } else {
                edge
            };
            self.add(SURF_EDGES, 4, &[(0, &int(signed))]);
        }
        let face = self.add(FACES, 56, &[(4, &int(first_edge)), (8, &short(4))]);

        let first_vertex = self.lumps[DISP_VERTS].len() / 20;
        let (origin, cells) = (corners[start], 1 << power);
        let [down, across] = [1, 3].map(|i| (corners[(start + i) % 4] - origin) / f64::from(cells));
        for (row, column) in (0..=cells).flat_map(|row| (0..=cells).map(move |it| (row, it))) {
            let flat = origin + down * f64::from(row) + across * f64::from(column);
            self.add(
                DISP_VERTS,
                20,
                &[(8, &floats([1.0, height(flat.x, flat.y)]))],
            );
        }
        let fields: [(usize, &[u8]); 5] = [
            (0, &floats(origin.to_array())),
            (12, &int(first_vertex)),
            (20, &int(power)),
            (32, &SOLID.to_le_bytes()),
            (36, &short(face)),
        ];
        self.add(DISP_INFO, 176, &fields);
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.assemble(false)
    }

    pub fn lzma_bytes(&self) -> Vec<u8> {
        self.assemble(true)
    }

    fn assemble(&self, compress: bool) -> Vec<u8> {
        let mut file = [*b"VBSP", self.version.to_le_bytes()].concat();
        file.resize(HEADER_SIZE, 0);
        // As in a compiled map, the lumps do not lie in the header's order.
        for (index, lump) in self
            .lumps
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, it)| !it.is_empty())
        {
            let terminator: &[u8] = if index == ENTITIES { b"\0" } else { b"" };
            let plain = [lump, terminator].concat();
            let unpacked_size = if compress { plain.len() } else { 0 };
            let stored = if compress { lzma(&plain) } else { plain };
            let version = usize::from(index == LEAFS && self.version > 19);
            file.resize(file.len().next_multiple_of(4), 0);
            let entry = [file.len(), stored.len(), version, unpacked_size].map(int);
            file[8 + 16 * index..][..16].copy_from_slice(entry.as_flattened());
            file.extend(stored);
        }
        file
    }
}

fn lzma(plain: &[u8]) -> Vec<u8> {
    let options = LzmaOptions::with_preset(0);
    let mut writer = LzmaWriter::new_no_header(Vec::new(), &options, false).unwrap();
    writer.write_all(plain).unwrap();
    let (properties, data) = (writer.props(), writer.finish().unwrap());
    let sizes = [plain.len(), data.len()].map(int);
    [
        b"LZMA",
        sizes.as_flattened(),
        &[properties],
        &options.dict_size.to_le_bytes(),
        &data,
    ]
    .concat()
}

pub fn bzip2(plain: &[u8]) -> Vec<u8> {
    let mut writer = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    writer.write_all(plain).unwrap();
    writer.finish().unwrap()
}

pub fn floor() -> Brush {
    Brush::block([-4096.0, -4096.0, -64.0], [4096.0, 4096.0, 0.0])
}

/// The keys of a trigger that pushes players.
pub fn push(speed: f64, yaw: f64) -> String {
    format!(r#""spawnflags" "1" "speed" "{speed}" "pushdir" "0 {yaw} 0" "#)
}

/// A floor, a ramp from x = 0, and a trigger of the given keys over the ramp's foot.
pub fn booster_map(version: u32, slope: f64, keys: impl AsRef<[u8]>) -> Map {
    let trigger = Brush::block([-128.0, -96.0, 0.0], [64.0, 96.0, 128.0]);
    Map::new(version, &[floor(), Brush::ramp(0.0, 256.0, slope)]).with_entity(
        "trigger_push",
        keys,
        &[trigger],
    )
}
