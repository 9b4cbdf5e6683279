//! The two scalar types.

use nalgebra::RealField;

/// `f32` or `f64`: the only bound that generic code needs.
///
/// Write `f32` in firmware, since a Cortex-M4F does `f64` in software. The trait is sealed
/// because every tolerance assumes IEEE 754 rounding.
///
/// ```
/// use condgauss::{Gaussian, Real};
///
/// fn total_variance<const N: usize, T: Real>(state: &Gaussian<N, T>) -> T {
///     state.covariance().variances().sum()
/// }
/// ```
pub trait Real: RealField + Copy + Sealed {}

pub trait Sealed: Sized {
    const ZERO: Self;
    const ONE: Self;
    const EPSILON: Self;
    const SQRT_EPSILON: Self;
    const MIN_POSITIVE: Self;
    const MAX: Self;
    const INFINITY: Self;
    const NAN: Self;

    fn of(value: f64) -> Self;
    fn widened(self) -> f64;
    /// The absolute value as one instruction, whichever features nalgebra has.
    fn size(self) -> Self;
    /// Zero of either sign. Compares bits, which needs no call where floats are done in software.
    fn is_nil(&self) -> bool;
}

macro_rules! real {
    ($type:ty, $sqrt_epsilon:literal) => {
        impl Real for $type {}

        impl Sealed for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: Self = <$type>::EPSILON;
            const SQRT_EPSILON: Self = $sqrt_epsilon;
            const MIN_POSITIVE: Self = <$type>::MIN_POSITIVE;
            const MAX: Self = <$type>::MAX;
            const INFINITY: Self = <$type>::INFINITY;
            const NAN: Self = <$type>::NAN;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn widened(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn size(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn is_nil(&self) -> bool {
                self.to_bits() << 1 == 0
            }
        }
    };
}

real!(f32, 3.452_669_8e-4);
real!(f64, 1.490_116_119_384_765_6e-8);
