//! Each crate, used as its documentation shows. Whatever can be built once is built in `new`.

mod adskalman;
mod condgauss;
#[cfg(feature = "eigen")]
mod eigen;
mod kfilter;
mod minikalman;
mod steady;
mod textbook;
mod typed;

use ::condgauss::nalgebra::{SMatrix, SVector};

pub use self::adskalman::Adskalman;
pub use self::condgauss::{Condgauss, Exact};
pub use self::kfilter::Kfilter;
pub use self::minikalman::Minikalman;
use crate::workloads::Workload;
#[cfg(feature = "eigen")]
pub use eigen::Eigen;
pub use steady::Steady;
pub use textbook::Textbook;
pub use typed::{Typed, TypedRoot};

pub type Moments<const N: usize, T> = (SVector<T, N>, SMatrix<T, N, N>);

pub trait Filter<const N: usize, const M: usize, T> {
    const NAME: &str;

    fn new(workload: &Workload<N, M, T>) -> Self;
    /// One prediction and one update.
    fn step(&mut self, z: &SVector<T, M>);
    fn moments(&self) -> Moments<N, T>;
}
