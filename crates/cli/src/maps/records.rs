//! A lump as an array of fixed-size records, where every index is checked.

use anyhow::{Context, Result, ensure};
use glam::Vec3;

use super::lumps::{Bsp, Lump, Record};

pub struct Records {
    lump: Lump,
    size: usize,
    bytes: Vec<u8>,
}

impl Records {
    pub fn take(bsp: &mut Bsp, lump: Lump, size: usize) -> Result<Self> {
        let bytes = bsp.take(lump)?;
        ensure!(
            bytes.len() % size == 0,
            "the {lump:?} lump is not made of {size}-byte records"
        );
        Ok(Self { lump, size, bytes })
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.size
    }

    pub fn range(&self, first: usize, count: usize) -> Result<impl Iterator<Item = Record<'_>>> {
        // Compilers leave any value in `first` when there is nothing to list.
        let first = if count == 0 { 0 } else { first };
        let start = first.saturating_mul(self.size);
        let bytes = self
            .bytes
            .get(start..start.saturating_add(count.saturating_mul(self.size)));
        let bytes = bytes.with_context(|| {
            let (lump, last) = (self.lump, first.saturating_add(count - 1));
            format!(
                "it refers to record {last} of the {lump:?} lump, which has {}",
                self.count()
            )
        })?;
        Ok(bytes.chunks_exact(self.size).map(Record))
    }

    pub fn get(&self, index: usize) -> Result<Record<'_>> {
        Ok(self.range(index, 1)?.next().expect("a range of one"))
    }
}

impl Record<'_> {
    pub fn index(self, at: usize) -> usize {
        self.u32(at) as usize
    }

    pub fn number(self, at: usize) -> Result<f32> {
        let number = f32::from_bits(self.u32(at));
        ensure!(
            number.is_finite(),
            "its geometry holds {number} in place of a number"
        );
        Ok(number)
    }

    pub fn vector(self, at: usize) -> Result<Vec3> {
        Ok(Vec3::new(
            self.number(at)?,
            self.number(at + 4)?,
            self.number(at + 8)?,
        ))
    }
}
