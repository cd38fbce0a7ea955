//! Displacements, as the triangles that players collide with.

use anyhow::{Result, ensure};
use glam::Vec3;

use super::aabb::Aabb;
use super::brushes::STOPS_PLAYERS;
use super::budget::Budget;
use super::collision::Solid;
use super::lumps::{Bsp, Lump, Record};
use super::records::Records;

/// With its top bit set, the `minTess` field holds flags, and 4 lets hulls through.
const NO_HULL_COLLISION: u32 = 0x8000_0000 | 0x4;

pub struct Displacement {
    pub bounds: Aabb,
    /// Around each row of cells.
    rows: Vec<Aabb>,
    /// A square of points, row by row.
    points: Vec<Vec3>,
}

impl Displacement {
    fn new(points: Vec<Vec3>, width: usize) -> Self {
        let rows =
            (points.windows(2 * width).step_by(width)).map(|row| Aabb::around(row.iter().copied()));
        let rows: Vec<_> = rows.collect();
        Self {
            bounds: rows.iter().copied().fold(Aabb::EMPTY, Aabb::union),
            rows,
            points,
        }
    }

    pub fn add_triangles(&self, space: &Aabb, solids: &mut Vec<Solid>, budget: &Budget) {
        let width = self.rows.len() + 1;
        budget.spend(width);
        for row in (0..width - 1).filter(|&row| self.rows[row].overlaps(space)) {
            budget.spend(2 * width);
            for at in row * width..(row + 1) * width - 1 {
                let cell = [at, at + width, at + width + 1, at + 1].map(|i| self.points[i]);
                if !Aabb::around(cell).overlaps(space) {
                    continue;
                }
                // The diagonals alternate.
                let [a, b, c, d] = cell;
                let triangles = if at % 2 == 1 {
                    [[a, b, d], [d, b, c]]
                } else {
                    [[a, b, c], [a, c, d]]
                };
                solids.extend(triangles.map(Solid::triangle));
            }
        }
    }
}

struct Faces {
    faces: Records,
    surface_edges: Records,
    edges: Records,
    vertexes: Records,
}

impl Faces {
    /// The corners of a displacement's face, from the one where its rows begin.
    fn corners(&self, info: Record) -> Result<[Vec3; 4]> {
        let face = self.faces.get(info.u16(36))?;
        ensure!(
            face.u16(8) == 4,
            "a displacement's face has {} edges",
            face.u16(8)
        );
        let mut corners = [Vec3::ZERO; 4];
        for (corner, edge) in corners
            .iter_mut()
            .zip(self.surface_edges.range(face.index(4), 4)?)
        {
            // A negative edge runs backwards.
            let edge = edge.u32(0).cast_signed();
            let ends = self.edges.get(edge.unsigned_abs() as usize)?;
            *corner = self
                .vertexes
                .get(ends.u16(if edge < 0 { 2 } else { 0 }))?
                .vector(0)?;
        }
        let start = info.vector(0)?;
        let distances = corners.map(|corner| corner.distance_squared(start));
        let nearest = (0..4).min_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        corners.rotate_left(nearest.unwrap_or(0));
        Ok(corners)
    }
}

pub fn read(bsp: &mut Bsp) -> Result<Vec<Displacement>> {
    let infos = Records::take(bsp, Lump::DispInfo, 176)?;
    if infos.count() == 0 {
        return Ok(Vec::new());
    }
    let offsets = Records::take(bsp, Lump::DispVerts, 20)?;
    let faces = Faces {
        faces: Records::take(bsp, Lump::Faces, 56)?,
        surface_edges: Records::take(bsp, Lump::SurfEdges, 4)?,
        edges: Records::take(bsp, Lump::Edges, 4)?,
        vertexes: Records::take(bsp, Lump::Vertexes, 12)?,
    };
    let (mut displacements, mut point_count) = (Vec::new(), 0);
    for info in infos.range(0, infos.count())? {
        if info.u32(32) & STOPS_PLAYERS == 0
            || info.u32(24) & NO_HULL_COLLISION == NO_HULL_COLLISION
        {
            continue;
        }
        let power = info.u32(20);
        ensure!(
            (2..=4).contains(&power),
            "a displacement has power {power}, not 2 to 4"
        );
        let width = (1 << power) + 1;
        point_count += width * width;
        ensure!(
            point_count <= offsets.count(),
            "its displacements need more points than it has"
        );
        let [a, b, c, d] = faces.corners(info)?;
        let mut points = Vec::with_capacity(width * width);
        for (at, offset) in offsets.range(info.index(12), width * width)?.enumerate() {
            let [row, column] = [at / width, at % width].map(|i| i as f32 / (width - 1) as f32);
            let flat = a.lerp(b, row).lerp(d.lerp(c, row), column);
            points.push(flat + offset.vector(0)? * offset.number(12)?);
        }
        displacements.push(Displacement::new(points, width));
    }
    Ok(displacements)
}
