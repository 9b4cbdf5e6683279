//! What an engineer writes without a crate: a plain covariance, zeros skipped, one row at a time, and no
//! checks.

use crate::Matrix;

#[derive(Clone, Copy)]
pub struct State<const N: usize> {
    pub x: [f32; N],
    pub p: [[f32; N]; N],
}

#[inline(never)]
pub fn add<const N: usize>(y: &mut [f32; N], a: f32, x: &[f32; N]) {
    (0..N).for_each(|i| y[i] += a * x[i]);
}

impl<const N: usize> State<N> {
    /// P ← F P Fᵀ.
    #[inline(never)]
    pub fn transform(&mut self, f: &Matrix<N, N>) {
        for _ in 0..2 {
            let mut product = [[0.0; N]; N];
            for (column, row) in f.data.0.iter().zip(&self.p) {
                (0..N)
                    .filter(|&i| column[i] != 0.0)
                    .for_each(|i| add(&mut product[i], column[i], row));
            }
            (0..N).for_each(|i| (0..N).for_each(|j| self.p[i][j] = product[j][i]));
        }
    }

    /// Returns the NIS.
    #[inline(never)]
    pub fn observe(&mut self, h: &[f32; N], z: f32, r: f32) -> f32 {
        let (mut ph, mut s, mut y) = ([0.0; N], r, z);
        (0..N).filter(|&k| h[k] != 0.0).for_each(|k| add(&mut ph, h[k], &self.p[k]));
        (0..N).for_each(|k| (s, y) = (s + h[k] * ph[k], y - h[k] * self.x[k]));
        let inverse = 1.0 / s;
        add(&mut self.x, y * inverse, &ph);
        (0..N).for_each(|i| add(&mut self.p[i], -ph[i] * inverse, &ph));
        y * y * inverse
    }

    pub fn ungated(&mut self, rows: &[[f32; N]], z: f32, r: f32) {
        rows.iter().for_each(|h| _ = self.observe(h, z, r));
    }

    /// Takes the rows unless their NIS is above 16.
    pub fn gated(&mut self, rows: &[[f32; N]], z: f32, r: f32) {
        let mut next = *self;
        if rows.iter().map(|h| next.observe(h, z, r)).sum::<f32>() < 16.0 {
            *self = next;
        }
    }
}
