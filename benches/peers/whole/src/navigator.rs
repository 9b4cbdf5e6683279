//! An inertial error model: position, velocity, attitude, and the biases of accelerometer and gyro. With
//! `STATES=24` it has an autopilot's further states: the magnetic field, its bias, and the wind.

use crate::Matrix;

/// States, noise inputs, and the components of a fix, a compass and a wheel constraint.
pub const N: usize = match option_env!("STATES") {
    Some(states) if matches!(states.as_bytes(), b"24") => 24,
    _ => 15,
};
pub const K: usize = N - 3;
pub const FIX: usize = 6;
pub const COMPASS: usize = 3;
pub const WHEELS: usize = 2;
pub const HELD: [usize; 2] = [6, 7];
pub const CAPPED: usize = 9;

fn dense(i: usize, j: usize, diagonal: f32, spread: f32) -> f32 {
    f32::from(i == j) * diagonal + spread * (((7 * i + 3 * j + i * j) % 11) as f32 - 5.5) / 5.5
}

/// The matrix with `diagonal`, and 3×3 blocks of (row, column, diagonal, spread).
#[inline(always)]
fn blocks<const R: usize, const C: usize>(
    diagonal: f32,
    blocks: &[(usize, usize, f32, f32)],
) -> Matrix<R, C> {
    #[inline(never)]
    fn entry(i: usize, j: usize, diagonal: f32, blocks: &[(usize, usize, f32, f32)]) -> f32 {
        let block = blocks.iter().find(|b| (i / 3 * 3, j / 3 * 3) == (b.0, b.1));
        block.map_or(f32::from(i == j) * diagonal, |b| dense(i % 3, j % 3, b.2, b.3))
    }
    Matrix::from_fn(|i, j| entry(i, j, diagonal, blocks))
}

pub fn f() -> Matrix<N, N> {
    blocks(
        1.0,
        &[(0, 3, 0.01, 0.0), (3, 6, 0.01, 0.003), (3, 9, -0.01, 0.003), (6, 12, -0.01, 0.003)],
    )
}

pub fn g() -> Matrix<N, K> {
    let mut g = blocks(0.0, &[(3, 0, 1.0, 0.3), (6, 3, 1.0, 0.3)]);
    (9..N).for_each(|i| g[(i, i - 3)] = 1.0);
    g
}

pub fn reset() -> Matrix<N, N> {
    blocks(1.0, &[(6, 6, 1.0, 0.001)])
}

pub fn fix() -> Matrix<FIX, N> {
    blocks(1.0, &[])
}

pub fn compass() -> Matrix<COMPASS, N> {
    blocks(0.0, &[(0, 6, 1.0, 0.3), (0, 15, 1.0, 0.3), (0, 18, 1.0, 0.0)])
}

pub fn wheels() -> Matrix<WHEELS, N> {
    blocks(0.0, &[(0, 3, 1.0, 0.3), (0, 6, 1.0, 0.3)])
}
