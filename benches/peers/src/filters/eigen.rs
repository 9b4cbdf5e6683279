//! Calls `eigen.cpp` on the matrices of the textbook filter.

use core::ffi::c_void;
use core::ptr;

use condgauss::nalgebra::SVector;

use super::{Filter, Moments, Textbook};
use crate::{Scalar, workloads::Workload};

unsafe extern "C" {
    fn eigen_step_4(filter: *mut c_void, z: *const c_void);
    fn eigen_step_6(filter: *mut c_void, z: *const c_void);
    fn eigen_step_9(filter: *mut c_void, z: *const c_void);
    fn eigen_step_15(filter: *mut c_void, z: *const c_void);
}

pub struct Eigen<const N: usize, const M: usize, T>(Textbook<N, M, T>);

impl<const N: usize, const M: usize, T: Scalar> Filter<N, M, T> for Eigen<N, M, T> {
    const NAME: &str = "unchecked Eigen";

    fn new(workload: &Workload<N, M, T>) -> Self {
        Self(Textbook::new(workload))
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        let step = match (N, M, size_of::<T>()) {
            (4, 2, 4) => eigen_step_4,
            (6, 3, 4) => eigen_step_6,
            (9, 3, 4) => eigen_step_9,
            (15, 6, 4) => eigen_step_15,
            _ => panic!("eigen.cpp has no filter of this size"),
        };
        // SAFETY: both sides are the same packed arrays of `f32`, at the sizes just matched.
        unsafe { step(ptr::from_mut(&mut self.0).cast(), ptr::from_ref(z).cast()) }
    }

    fn moments(&self) -> Moments<N, T> {
        self.0.moments()
    }
}
