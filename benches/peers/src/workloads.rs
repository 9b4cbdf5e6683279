//! The five models. Everywhere x = 0, P = I, Q = 0.01·I, R = 0.5·I, and each reading is 0.3.

use condgauss::nalgebra::SMatrix;

pub const Q: f32 = 0.01;
pub const R: f32 = 0.5;
pub const Z: f32 = 0.3;

pub struct Workload<const N: usize, const M: usize> {
    pub name: &'static str,
    pub f: SMatrix<f32, N, N>,
    pub h: SMatrix<f32, M, N>,
}

/// a·I + b·s, where s is a fixed pattern with no zero in it.
fn dense<const ROWS: usize, const COLUMNS: usize>(a: f32, b: f32) -> SMatrix<f32, ROWS, COLUMNS> {
    let s = SMatrix::from_fn(|i, j| (((7 * i + 3 * j + i * j) % 11) as f32 - 5.5) / 5.5);
    SMatrix::identity() * a + s * b
}

/// Positions, and as many of their derivatives as fit, along `M` axes.
fn track<const N: usize, const M: usize>(name: &'static str) -> Workload<N, M> {
    let f = SMatrix::from_fn(|i, j| match j.checked_sub(i) {
        Some(0) => 1.0,
        Some(offset) if offset == M => 0.1,
        Some(offset) if offset == 2 * M => 0.005,
        _ => 0.0,
    });
    Workload { name, f, h: SMatrix::identity() }
}

pub fn track4() -> Workload<4, 2> {
    track("track4")
}

pub fn dense6() -> Workload<6, 3> {
    Workload { name: "dense6", f: dense(0.9, 0.02), h: dense(1.0, 0.3) }
}

pub fn track9() -> Workload<9, 3> {
    track("track9")
}

/// Errors of position, velocity, attitude, accelerometer bias and gyro bias.
pub fn ins15() -> Workload<15, 6> {
    let c = dense::<3, 3>(1.0, 0.3);
    let mut f = SMatrix::identity();
    for i in 0..3 {
        f[(i, i + 3)] = 0.01;
        for j in 0..3 {
            f[(3 + i, 6 + j)] = if i == j { 0.0 } else { 0.05 * c[(i, j)] };
            f[(3 + i, 9 + j)] = -0.01 * c[(i, j)];
            f[(6 + i, 12 + j)] = -0.01 * c[(i, j)];
        }
    }
    Workload { name: "ins15", f, h: SMatrix::identity() }
}

pub fn dense15() -> Workload<15, 6> {
    Workload { name: "dense15", f: dense(0.9, 0.01), h: dense(1.0, 0.3) }
}
