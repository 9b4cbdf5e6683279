//! The models. Unless they say otherwise, x = 0, P = I, Q = 0.01·I, R = 0.5·I, and each reading is 0.3.

use condgauss::nalgebra::{SMatrix, convert};

use crate::Scalar;

const Q: f64 = 0.01;
const R: f64 = 0.5;
pub const Z: f64 = 0.3;

pub struct Workload<const N: usize, const M: usize, T> {
    pub name: &'static str,
    pub f: SMatrix<T, N, N>,
    pub h: SMatrix<T, M, N>,
    /// Q and R as factors.
    pub q_root: SMatrix<T, N, N>,
    pub r_root: SMatrix<T, M, M>,
}

impl<const N: usize, const M: usize, T: Scalar> Workload<N, M, T> {
    fn new(name: &'static str, f: SMatrix<f64, N, N>, h: SMatrix<f64, M, N>) -> Self {
        let (q_root, r_root) = (
            SMatrix::identity() * convert::<_, T>(Q).sqrt(),
            SMatrix::identity() * convert::<_, T>(R).sqrt(),
        );
        Self { name, f: f.map(convert), h: h.map(convert), q_root, r_root }
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// With no zero in Q or R.
    pub fn correlated(self) -> Self {
        let q_root = self.q_root * dense::<N, N>(1.0, 0.1).map(convert::<_, T>);
        Self { q_root, r_root: self.r_root * dense::<M, M>(1.0, 0.1).map(convert::<_, T>), ..self }
    }

    pub fn q(&self) -> SMatrix<T, N, N> {
        self.q_root * self.q_root.transpose()
    }

    pub fn r(&self) -> SMatrix<T, M, M> {
        self.r_root * self.r_root.transpose()
    }
}

/// a·I + b·s, where s is a fixed pattern with no zero in it.
pub fn dense<const ROWS: usize, const COLUMNS: usize>(
    a: f64,
    b: f64,
) -> SMatrix<f64, ROWS, COLUMNS> {
    let s = SMatrix::from_fn(|i, j| (((7 * i + 3 * j + i * j) % 11) as f64 - 5.5) / 5.5);
    SMatrix::identity() * a + s * b
}

/// Positions, and as many of their derivatives as fit, along `M` axes.
fn track<const N: usize, const M: usize, T: Scalar>(name: &'static str) -> Workload<N, M, T> {
    let f = SMatrix::from_fn(|i, j| match j.checked_sub(i) {
        Some(0) => 1.0,
        Some(offset) if offset == M => 0.1,
        Some(offset) if offset == 2 * M => 0.005,
        _ => 0.0,
    });
    Workload::new(name, f, SMatrix::identity())
}

pub fn track4<T: Scalar>() -> Workload<4, 2, T> {
    track("track4")
}

pub fn dense6<T: Scalar>() -> Workload<6, 3, T> {
    Workload::new("dense6", dense(0.9, 0.02), dense(1.0, 0.3))
}

pub fn track9<T: Scalar>() -> Workload<9, 3, T> {
    track("track9")
}

/// Errors of position, velocity, attitude, accelerometer bias and gyro bias.
pub fn ins15<T: Scalar>() -> Workload<15, 6, T> {
    let c = dense::<3, 3>(1.0, 0.3);
    let mut f = SMatrix::<f64, 15, 15>::identity();
    for i in 0..3 {
        f[(i, i + 3)] = 0.01;
        for j in 0..3 {
            f[(3 + i, 6 + j)] = if i == j { 0.0 } else { 0.05 * c[(i, j)] };
            f[(3 + i, 9 + j)] = -0.01 * c[(i, j)];
            f[(6 + i, 12 + j)] = -0.01 * c[(i, j)];
        }
    }
    Workload::new("ins15", f, SMatrix::identity())
}

/// With the attitude error in the body's frame, which turns: F is no longer triangular.
pub fn attitude15<T: Scalar>() -> Workload<15, 6, T> {
    let mut workload = ins15::<T>().named("attitude15");
    workload
        .f
        .fixed_view_mut::<3, 3>(6, 6)
        .copy_from(&dense::<3, 3>(1.0, 0.01).map(convert::<_, T>));
    workload
}

pub fn dense15<T: Scalar>() -> Workload<15, 6, T> {
    dense_of_size().named("dense15")
}

pub fn dense_of_size<const N: usize, const M: usize, T: Scalar>() -> Workload<N, M, T> {
    Workload::new("dense", dense(0.9, 0.15 / N as f64), dense(1.0, 0.3))
}
