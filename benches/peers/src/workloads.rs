//! The models: six everyday filters, at the rates and with the noise of their trades, and one that is large and dense.

use condgauss::nalgebra::{self, SMatrix, SVector, convert, matrix, vector};

use crate::Scalar;

/// Every component of every reading.
pub const Z: f64 = 0.01;

pub struct Workload<const N: usize, const M: usize, T> {
    pub name: &'static str,
    pub f: SMatrix<T, N, N>,
    pub h: SMatrix<T, M, N>,
    /// Q and R as factors.
    pub q_root: SMatrix<T, N, N>,
    pub r_root: SMatrix<T, M, M>,
    prior_sd: SVector<T, N>,
}

impl<const N: usize, const M: usize, T: Scalar> Workload<N, M, T> {
    fn new(
        name: &'static str,
        (f, q_root): (SMatrix<f64, N, N>, SMatrix<f64, N, N>),
        (h, r_sd): (SMatrix<f64, M, N>, f64),
        prior_sd: SVector<f64, N>,
    ) -> Self {
        let (f, h, q_root) = (f.map(convert), h.map(convert), q_root.map(convert));
        let r_root = SMatrix::identity() * convert::<_, T>(r_sd);
        Self { name, f, h, q_root, r_root, prior_sd: prior_sd.map(convert) }
    }

    pub fn prior(&self) -> SMatrix<T, N, N> {
        SMatrix::from_diagonal(&self.prior_sd.component_mul(&self.prior_sd))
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

/// An angle and a gyro's bias, at 200 Hz.
pub fn tilt<T: Scalar>() -> Workload<2, 1, T> {
    let motion = (matrix![1.0, -0.005; 0.0, 1.0], matrix![2e-4, 0.0; 0.0, 2e-6]);
    Workload::new("tilt", motion, (matrix![1.0, 0.0], 0.03), vector![0.1, 0.02])
}

/// A cell's charge and two relaxation voltages, at 10 Hz.
pub fn battery<T: Scalar>() -> Workload<3, 1, T> {
    let [f, q_root] =
        [vector![1.0, 0.9995, 0.99], vector![2e-6, 2e-5, 1e-4]].map(|x| SMatrix::from_diagonal(&x));
    Workload::new(
        "battery",
        (f, q_root),
        (matrix![0.7, -1.0, -1.0], 0.005),
        vector![0.2, 0.01, 0.01],
    )
}

/// Two currents, the speed and the angle of a motor without a sensor, at 20 kHz.
pub fn motor<T: Scalar>() -> Workload<4, 2, T> {
    let f = matrix![0.97, 0.0, 4e-4, 0.3; 0.0, 0.97, -6e-4, 0.2; 0.0, 0.0, 1.0, 0.0; 0.0, 0.0, 5e-5, 1.0];
    let q_root = SMatrix::from_diagonal(&vector![0.01, 0.01, 0.3, 0.0]);
    Workload::new("motor", (f, q_root), (SMatrix::identity(), 0.05), vector![1.0, 1.0, 100.0, 1.0])
}

/// Constant velocity along `M` axes, with one acceleration held over each step.
fn coasting<const N: usize, const M: usize, T: Scalar>(
    name: &'static str,
    dt: f64,
    acceleration: f64,
    sd: f64,
) -> Workload<N, M, T> {
    let push = |i: usize| acceleration * dt * if i < M { dt / 2.0 } else { 1.0 };
    let f = SMatrix::from_fn(|i, j| if j == i + M { dt } else { f64::from(i == j) });
    let q_root = SMatrix::from_fn(|i, j| if j == i % M { push(i) } else { 0.0 });
    Workload::new(name, (f, q_root), (SMatrix::identity(), sd), SVector::repeat(10.0))
}

/// A position on a plane, at 100 Hz.
pub fn tracker<T: Scalar>() -> Workload<4, 2, T> {
    coasting("tracker", 0.01, 3.0, 0.1)
}

/// The error of an attitude in the body's frame and a gyro's bias, at 500 Hz, read by an accelerometer.
pub fn attitude<T: Scalar>() -> Workload<6, 3, T> {
    let (mut f, mut h) = (SMatrix::<f64, 6, 6>::identity(), SMatrix::<f64, 3, 6>::zeros());
    f.fixed_view_mut::<3, 3>(0, 0)
        .copy_from(&(SMatrix::identity() - vector![6e-4, -4e-4, 1e-3].cross_matrix()));
    f.fixed_view_mut::<3, 3>(0, 3).fill_diagonal(-0.002);
    h.fixed_view_mut::<3, 3>(0, 0).copy_from(&vector![1.0, -2.0, 9.55].cross_matrix());
    let q_root = SMatrix::from_diagonal(&vector![1e-4, 1e-4, 1e-4, 1e-6, 1e-6, 1e-6]);
    Workload::new("attitude", (f, q_root), (h, 0.5), vector![0.1, 0.1, 0.1, 0.01, 0.01, 0.01])
}

/// A box in an image, at 30 Hz.
pub fn bounding_box<T: Scalar>() -> Workload<8, 4, T> {
    coasting("box", 1.0 / 30.0, 200.0, 2.0)
}

/// With no zero in F or H.
pub fn dense_of_size<const N: usize, const M: usize, T: Scalar>() -> Workload<N, M, T> {
    let motion = (dense(0.9, 0.15 / N as f64), SMatrix::identity() * 0.1);
    Workload::new(
        "dense",
        motion,
        (dense(1.0, 0.3), core::f64::consts::FRAC_1_SQRT_2),
        SVector::repeat(1.0),
    )
}
