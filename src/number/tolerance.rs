//! Every tolerance, with its reason.
//!
//! Each is a share of the terms that made a number, never an absolute size, so no decision depends
//! on units. ε is the machine epsilon of `T`.

use super::{Real, Scalar};

/// ε: the last digit. An entry of a given matrix that elimination leaves below it is zero, and a
/// reading whose noise is below it of the innovation variance cancels entries of U outright.
#[inline]
pub fn resolution<T: Real>() -> T {
    T::EPSILON
}

/// 2ε: how far a given number may be from the one that was meant, having been computed in a step
/// or two and stored. Samples that miss a constraint by no more obey it, and a matrix that such
/// errors could make singular is singular.
#[inline]
pub fn stored<T: Real>() -> T {
    T::narrowed(2.0) * T::EPSILON
}

/// 4ε: what one short sum loses. Nothing below it carries information.
#[inline]
pub fn rounding<T: Real>() -> T {
    T::narrowed(4.0) * T::EPSILON
}

/// 16ε: what is left of an exact zero when the terms were themselves computed. Such an entry of a
/// constraint is set to zero, or it would pass for a dependence once the real ones are measured.
/// It is also the most that imposing a constraint may change a row, or drop of its variance.
#[inline]
pub fn residue<T: Real>() -> T {
    T::narrowed(16.0) * T::EPSILON
}

/// 128ε: what a chain of operations loses. It bounds the standard deviation that may be declared
/// zero, and the miss that still agrees with an exact value.
#[inline]
pub fn accumulated<T: Real>() -> T {
    T::narrowed(128.0) * T::EPSILON
}

/// √ε: half the digits. A sum that keeps more than this of its terms has not cancelled, and is
/// real however small it is. It also caps every allowance that grows with ill-conditioning.
#[inline]
pub fn cancelled<T: Real>() -> T {
    T::SQRT_EPSILON
}

/// 8ε: the error of a given matrix's entries at unit diagonal, after elimination. Divided by a thin
/// pivot, it is how far the support of a singular matrix may have tilted.
#[inline]
pub fn tilt<T: Real>() -> T {
    T::narrowed(8.0) * T::EPSILON
}

/// 16: a quantity this many times another dominates it. It caps how far an allowance may grow by
/// inheritance, from one step to the next or from one component to another.
#[inline]
pub fn dominance<T: Real>() -> T {
    T::narrowed(16.0)
}

/// 128²: how much decorrelating a reading may inflate its variance. The inflation cancels later, so
/// its square root is lost in accuracy; beyond this the update conditions the joint instead. A derived constraint
/// whose terms had this many times its variance is not stored as exact.
#[inline]
pub fn inflation<T: Real>() -> T {
    T::narrowed(128.0 * 128.0)
}

/// 512ε: an addition of this share keeps three digits. A column of the factor whose pivot noise renews
/// faster than that forgets its rounding in time, and needs no carry.
#[inline]
pub fn renewal<T: Real>() -> T {
    T::narrowed(512.0) * T::EPSILON
}

/// ε of `f32`, in either type: the last digit of a number that was typed to seven, computed in `f32`,
/// or cast from it.
#[inline]
pub fn single<T: Real>() -> T {
    T::narrowed(f32::EPSILON as f64)
}

/// 1/16: the largest flaw of a given matrix, at unit diagonal, that the rounding of a much larger
/// variance can excuse. A larger one leaves hardly a digit.
#[inline]
pub fn flaw<T: Real>() -> T {
    T::narrowed(1.0 / 16.0)
}

/// √`MAX`: below this variance no step can overflow, since the square of an entry of U is at most a
/// variance over a pivot. A step that is sure to stay below it needs no check and no way back.
#[inline]
pub fn is_far_from_overflow<T: Real>(variance: T) -> bool {
    variance < T::SQRT_MAX
}

/// Underflow is zero: eliminating with a subnormal pivot would send its column of U to infinity.
#[inline]
pub fn underflows<T: Real>(variance: T) -> bool {
    variance < T::MIN_POSITIVE
}

/// A positive pivot, which has left the range at neither end.
pub fn is_pivot<T: Real>(d: T) -> bool {
    d.is_between(T::MIN_POSITIVE, T::MAX)
}

#[inline]
pub fn unless_underflown<T: Real>(variance: T) -> T {
    if underflows(variance) { T::ZERO } else { variance }
}
