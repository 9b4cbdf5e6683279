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
///
/// It adds no names to those of `RealField`, so it combines with your own traits:
///
/// ```
/// trait Units {
///     const ZERO: Self;
///     fn of(metres: f64) -> Self;
///     fn size(self) -> usize;
/// }
///
/// fn sizes<T: condgauss::Real + Units>() -> usize {
///     T::ZERO.size() + T::of(1.0).size()
/// }
/// ```
pub trait Real: RealField + Copy + Sealed {}

/// The items of a supertrait show in users' generic code, so the helpers stand behind a type.
pub trait Sealed: Sized {
    type CondgaussFormat: Format<Self>;
}

/// What differs between the two types. [`Scalar`] describes each item.
pub trait Format<T> {
    const ZERO: T;
    const ONE: T;
    const EPSILON: T;
    const SQRT_EPSILON: T;
    const MIN_POSITIVE: T;
    const SQRT_MAX: T;
    const MAX: T;
    const INFINITY: T;
    const NAN: T;

    fn narrowed(x: f64) -> T;
    fn widened(x: T) -> f64;
    fn absolute(x: T) -> T;
    fn bits(x: T) -> u64;
    // With these here, a user's generic code needs no bound but `Real` to store a value.
    #[cfg(feature = "serde")]
    fn write<S: serde::Serializer>(x: T, serializer: S) -> Result<S::Ok, S::Error>;
    #[cfg(feature = "serde")]
    fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<T, D::Error>;
    fn sine_and_cosine(x: T) -> (T, T);
    fn is_nil(x: T) -> bool;
    fn is_positive_zero(x: T) -> bool;
    fn is_between(x: T, low: T, high: T) -> bool;
}

/// The crate's own helpers on every [`Real`]. The constants are those of `f32` and `f64`.
pub trait Scalar: Real {
    const ZERO: Self = Self::CondgaussFormat::ZERO;
    const ONE: Self = Self::CondgaussFormat::ONE;
    const EPSILON: Self = Self::CondgaussFormat::EPSILON;
    const SQRT_EPSILON: Self = Self::CondgaussFormat::SQRT_EPSILON;
    const MIN_POSITIVE: Self = Self::CondgaussFormat::MIN_POSITIVE;
    const SQRT_MAX: Self = Self::CondgaussFormat::SQRT_MAX;
    const MAX: Self = Self::CondgaussFormat::MAX;
    const INFINITY: Self = Self::CondgaussFormat::INFINITY;
    const NAN: Self = Self::CondgaussFormat::NAN;

    /// The nearest value of this type.
    #[inline(always)]
    fn narrowed(x: f64) -> Self {
        Self::CondgaussFormat::narrowed(x)
    }

    #[inline(always)]
    fn widened(self) -> f64 {
        Self::CondgaussFormat::widened(self)
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        Self::CondgaussFormat::bits(self)
    }

    /// The absolute value as one instruction, whichever features nalgebra has.
    #[inline(always)]
    fn absolute(self) -> Self {
        Self::CondgaussFormat::absolute(self)
    }

    #[inline(always)]
    fn sine_and_cosine(self) -> (Self, Self) {
        Self::CondgaussFormat::sine_and_cosine(self)
    }

    /// Zero of either sign. Compares bits, which needs no call where floats are done in software.
    #[inline(always)]
    fn is_nil(self) -> bool {
        Self::CondgaussFormat::is_nil(self)
    }

    /// The fastest test, which needs no floating-point unit. It suits pivots, which are never −0, and
    /// skipping zeros, where to miss one costs only time.
    #[inline(always)]
    fn is_positive_zero(self) -> bool {
        Self::CondgaussFormat::is_positive_zero(self)
    }

    /// For positive bounds, by one comparison of bits.
    #[inline(always)]
    fn is_between(self, low: Self, high: Self) -> bool {
        Self::CondgaussFormat::is_between(self, low, high)
    }

    /// `max` without its library call. A NaN in `other` is passed over, and one in `self` is kept.
    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// `min` in the same way.
    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        if other < self { other } else { self }
    }
}

impl<T: Real> Scalar for T {}

pub struct Ieee;

macro_rules! real {
    ($type:ty, $sqrt_epsilon:literal, $sqrt_max:literal, $sin_cos:path) => {
        impl Real for $type {}

        impl Sealed for $type {
            type CondgaussFormat = Ieee;
        }

        impl Format<$type> for Ieee {
            const ZERO: $type = 0.0;
            const ONE: $type = 1.0;
            const EPSILON: $type = <$type>::EPSILON;
            const SQRT_EPSILON: $type = $sqrt_epsilon;
            const MIN_POSITIVE: $type = <$type>::MIN_POSITIVE;
            const SQRT_MAX: $type = $sqrt_max;
            const MAX: $type = <$type>::MAX;
            const INFINITY: $type = <$type>::INFINITY;
            const NAN: $type = <$type>::NAN;

            #[inline(always)]
            fn narrowed(x: f64) -> $type {
                x as $type
            }

            #[inline(always)]
            fn widened(x: $type) -> f64 {
                x.into()
            }

            #[inline(always)]
            fn absolute(x: $type) -> $type {
                x.abs()
            }

            #[inline(always)]
            fn bits(x: $type) -> u64 {
                x.to_bits().into()
            }

            #[cfg(feature = "serde")]
            fn write<S: serde::Serializer>(x: $type, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&x, serializer)
            }

            #[cfg(feature = "serde")]
            fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<$type, D::Error> {
                serde::Deserialize::deserialize(deserializer)
            }

            #[inline(always)]
            fn sine_and_cosine(x: $type) -> ($type, $type) {
                $sin_cos(x)
            }

            #[inline(always)]
            fn is_nil(x: $type) -> bool {
                x.to_bits() << 1 == 0
            }

            #[inline(always)]
            fn is_positive_zero(x: $type) -> bool {
                x.to_bits() == 0
            }

            #[inline(always)]
            fn is_between(x: $type, low: $type, high: $type) -> bool {
                x.to_bits().wrapping_sub(low.to_bits())
                    <= high.to_bits().wrapping_sub(low.to_bits())
            }
        }
    };
}

real!(f32, 3.452_669_8e-4, 1.8e19, super::trigonometry::sin_cos);
real!(f64, 1.490_116_119_384_765_6e-8, 1.3e154, nalgebra::ComplexField::sin_cos);
