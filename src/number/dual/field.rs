//! The traits that nalgebra asks of a scalar, beside its functions.

use core::fmt;

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use nalgebra::{ComplexField, Field, SimdValue};
use num_traits::{FromPrimitive, Num, One, Signed, Zero};
use simba::scalar::SubsetOf;

use super::{Dual, Trace};
use crate::number::{Real, Scalar};

impl<const N: usize, T: Real> Field for Dual<N, T> {}

impl<const N: usize, T: Real> Default for Dual<N, T> {
    fn default() -> Self {
        Self::zero()
    }
}

impl<const N: usize, T: Real> fmt::Display for Dual<N, T> {
    /// The value alone.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.value, f)
    }
}

impl<const N: usize, T: Real> Zero for Dual<N, T> {
    #[inline]
    fn zero() -> Self {
        T::ZERO.into()
    }

    /// nalgebra's decompositions ask this before they skip a step, so it counts as one of its tolerances.
    #[inline]
    fn is_zero(&self) -> bool {
        self.value.is_nil()
            || self.trace.has(Trace::WIDENS_TOLERANCES)
                && self.value.absolute() <= Self::default_epsilon().against(self)
    }
}

impl<const N: usize, T: Real> One for Dual<N, T> {
    #[inline]
    fn one() -> Self {
        T::ONE.into()
    }
}

impl<const N: usize, T: Real> Num for Dual<N, T> {
    type FromStrRadixErr = T::FromStrRadixErr;

    fn from_str_radix(text: &str, radix: u32) -> Result<Self, T::FromStrRadixErr> {
        T::from_str_radix(text, radix).map(Self::from)
    }
}

impl<const N: usize, T: Real> Signed for Dual<N, T> {
    fn abs(&self) -> Self {
        self.modulus()
    }

    fn abs_sub(&self, other: &Self) -> Self {
        if self < other { Self::zero() } else { *self - *other }
    }

    fn signum(&self) -> Self {
        Signed::signum(&self.value).into()
    }

    fn is_positive(&self) -> bool {
        self.value.is_positive()
    }

    fn is_negative(&self) -> bool {
        self.value.is_negative()
    }
}

impl<const N: usize, T: Real> FromPrimitive for Dual<N, T> {
    fn from_i64(n: i64) -> Option<Self> {
        T::from_i64(n).map(Self::from)
    }

    fn from_u64(n: u64) -> Option<Self> {
        T::from_u64(n).map(Self::from)
    }

    fn from_f64(x: f64) -> Option<Self> {
        T::from_f64(x).map(Self::from)
    }
}

impl<const N: usize, T: Real> AbsDiffEq for Dual<N, T> {
    type Epsilon = Self;

    #[inline]
    fn default_epsilon() -> Self {
        Self::from(T::EPSILON).marked_if(true, Trace::TOLERANCE | Trace::GUARDED)
    }

    fn abs_diff_eq(&self, other: &Self, epsilon: Self) -> bool {
        self.value.abs_diff_eq(&other.value, epsilon.against(self))
    }
}

impl<const N: usize, T: Real> RelativeEq for Dual<N, T> {
    fn default_max_relative() -> Self {
        T::default_max_relative().into()
    }

    fn relative_eq(&self, other: &Self, epsilon: Self, max_relative: Self) -> bool {
        self.value.relative_eq(&other.value, epsilon.against(self), max_relative.value)
    }
}

impl<const N: usize, T: Real> UlpsEq for Dual<N, T> {
    fn default_max_ulps() -> u32 {
        T::default_max_ulps()
    }

    fn ulps_eq(&self, other: &Self, epsilon: Self, max_ulps: u32) -> bool {
        self.value.ulps_eq(&other.value, epsilon.value, max_ulps)
    }
}

/// A dual is one lane wide.
impl<const N: usize, T: Real> SimdValue for Dual<N, T> {
    const LANES: usize = 1;
    type Element = Self;
    type SimdBool = bool;

    fn splat(value: Self) -> Self {
        value
    }

    fn extract(&self, _: usize) -> Self {
        *self
    }

    #[expect(unsafe_code, reason = "the trait's signature")]
    unsafe fn extract_unchecked(&self, _: usize) -> Self {
        *self
    }

    fn replace(&mut self, _: usize, value: Self) {
        *self = value;
    }

    #[expect(unsafe_code, reason = "the trait's signature")]
    unsafe fn replace_unchecked(&mut self, _: usize, value: Self) {
        *self = value;
    }

    fn select(self, condition: bool, other: Self) -> Self {
        if condition { self } else { other }
    }
}

impl<const N: usize, T: Real> SubsetOf<Self> for Dual<N, T> {
    fn to_superset(&self) -> Self {
        *self
    }

    fn from_superset_unchecked(dual: &Self) -> Self {
        *dual
    }

    fn is_in_subset(_: &Self) -> bool {
        true
    }
}

/// What `cast` and `convert` use to make constants.
macro_rules! constants_from {
    ($($plain:ty),+) => {$(
        impl<const N: usize, T: Real> SubsetOf<Dual<N, T>> for $plain {
            #[inline]
            fn to_superset(&self) -> Dual<N, T> {
                T::from_subset(self).into()
            }

            fn from_superset_unchecked(dual: &Dual<N, T>) -> $plain {
                dual.value.to_subset_unchecked()
            }

            fn is_in_subset(dual: &Dual<N, T>) -> bool {
                !dual.varies()
            }
        }
    )+};
}

constants_from!(f32, f64);
