//! The elementary functions of a [`Dual`], each with its slope.
//!
//! Where a function has no derivative, the partials are infinite or NaN. `model/jacobian.rs` then looks
//! whether the whole model has one all the same.

use nalgebra::{ComplexField, RealField};

use super::{Dual, LEAVES_ZERO, SQUARED, VARIES};
use crate::number::{Number, Real, Scalar, sin_cos};

/// For each function y = f(x), the slope in terms of x and y.
macro_rules! with_slopes {
    ($($f:ident |$x:pat_param, $y:pat_param| $slope:expr;)+) => {$(
        #[inline]
        fn $f(self) -> Self {
            let value = self.value.$f();
            let ($x, $y) = (self.value, value);
            self.chain(value, $slope)
        }
    )+};
}

/// Functions that are constant, or constant between steps.
macro_rules! flat {
    ($($f:ident($($self:ident)?)),+) => {$(
        #[inline]
        fn $f($($self)?) -> Self {
            T::$f($($self.value)?).into()
        }
    )+};
}

impl<const N: usize, T: Real> ComplexField for Dual<N, T> {
    type RealField = Self;

    flat!(imaginary(self), argument(self), floor(self), ceil(self), round(self), trunc(self));

    with_slopes! {
        fract |_, _| T::ONE;
        recip |_, y| -y * y;
        cbrt |_, y| (T::narrowed(3.0) * y * y).recip();
        exp |_, y| y;
        exp2 |_, y| y * T::ln_2();
        exp_m1 |x, _| x.exp();
        ln |x, _| x.recip();
        ln_1p |x, _| (T::ONE + x).recip();
        log2 |x, _| T::log2_e() / x;
        log10 |x, _| T::log10_e() / x;
        asin |x, _| ((T::ONE - x) * (T::ONE + x)).sqrt().recip();
        acos |x, _| -((T::ONE - x) * (T::ONE + x)).sqrt().recip();
        atan |x, _| (T::ONE + x * x).recip();
        sinh |x, _| x.cosh();
        cosh |x, _| x.sinh();
        tanh |x, _| x.cosh().recip().modulus_squared();
        asinh |x, _| x.hypot(T::ONE).recip();
        acosh |x, _| ((x - T::ONE).sqrt() * (x + T::ONE).sqrt()).recip();
        atanh |x, _| ((T::ONE - x) * (T::ONE + x)).recip();
    }

    /// nalgebra works out a squared norm as Re Σ x̄·x, and takes a vector for a constant if that is zero. At
    /// rest, `scaled_axis` would then have no slope. So these two keep the square of a zero vector that has a
    /// slope just above zero.
    #[inline]
    fn conjugate(self) -> Self {
        let is_zero = self.value.absolute() < T::narrowed(4.0) / T::SQRT_MAX;
        let leaves_zero = is_zero && !T::all_nil(self.partials.iter().copied());
        Self { marks: self.marks | SQUARED | if leaves_zero { LEAVES_ZERO } else { 0 }, ..self }
    }

    #[inline]
    fn real(self) -> Self {
        let plain = Self { marks: self.marks & VARIES, ..self };
        if self.marks & SQUARED == 0 || !(self.value.absolute() < T::MIN_POSITIVE) {
            plain
        } else if self.marks & LEAVES_ZERO != 0 {
            Self { value: T::MIN_POSITIVE, ..plain }
        } else if T::all_nil(self.partials.iter().copied()) {
            self.value.into()
        } else {
            plain
        }
    }

    /// The root of a square that is, or stands for, zero has a corner.
    #[inline]
    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        self.chain(
            root,
            if self.value > T::MIN_POSITIVE { T::narrowed(0.5) / root } else { T::INFINITY },
        )
    }

    fn try_sqrt(self) -> Option<Self> {
        (self.value >= T::ZERO).then(|| self.sqrt())
    }

    fn hypot(self, other: Self) -> Self {
        let length = self.value.hypot(other.value);
        self.chain_both(other, length, [self.value / length, other.value / length])
    }

    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        sin_cos(self)
    }

    #[inline]
    fn sin(self) -> Self {
        sin_cos(self).0
    }

    #[inline]
    fn cos(self) -> Self {
        sin_cos(self).1
    }

    fn tan(self) -> Self {
        let (sin, cos) = sin_cos(self.value);
        self.chain(sin / cos, (cos * cos).recip())
    }

    /// Near zero the quotient's slope would cancel.
    fn sinc(self) -> Self {
        if self.value.absolute() < T::ONE { even_series(-self * self) } else { self.sin() / self }
    }

    fn sinhc(self) -> Self {
        if self.value.absolute() < T::ONE { even_series(self * self) } else { self.sinh() / self }
    }

    #[inline]
    fn powi(self, n: i32) -> Self {
        let Some(lower) = n.checked_sub(1).filter(|_| n != 0) else {
            return self.value.powi(n).into();
        };
        self.chain(self.value.powi(n), T::narrowed(n.into()) * self.value.powi(lower))
    }

    /// The slope by a constant exponent is not used, so a negative base is no obstacle.
    fn powf(self, exponent: Self) -> Self {
        let (x, n) = (self.value, exponent.value);
        let power = x.powf(n);
        let by_base = if n.is_nil() { n } else { n * x.powf(n - T::ONE) };
        let by_exponent =
            if exponent.varies() && !power.is_nil() { power * x.ln() } else { T::ZERO };
        self.chain_both(exponent, power, [by_base, by_exponent])
    }

    fn powc(self, exponent: Self) -> Self {
        self.powf(exponent)
    }

    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    #[inline]
    fn abs(self) -> Self {
        self.copysign(T::ONE.into())
    }

    #[inline]
    fn modulus(self) -> Self {
        self.abs()
    }

    #[inline]
    fn norm1(self) -> Self {
        self.abs()
    }

    #[inline]
    fn modulus_squared(self) -> Self {
        (self.conjugate() * self).real()
    }

    fn to_exp(self) -> (Self, Self) {
        (self.abs(), self.value.to_exp().1.into())
    }

    #[inline]
    fn from_real(real: Self) -> Self {
        real
    }

    #[inline]
    fn scale(self, factor: Self) -> Self {
        self * factor
    }

    #[inline]
    fn unscale(self, factor: Self) -> Self {
        self / factor
    }

    #[inline]
    fn mul_add(self, a: Self, b: Self) -> Self {
        self * a + b
    }

    fn is_finite(&self) -> bool {
        self.value.is_finite()
    }
}

/// 1 + s/3! + s²/5! + …, for |s| < 1.
fn even_series<const N: usize, T: Real>(s: Dual<N, T>) -> Dual<N, T> {
    let term = |sum, k: u8| sum * s / T::narrowed(f64::from(2 * k) * f64::from(2 * k + 1)) + T::ONE;
    (1..10).rev().fold(T::ONE.into(), term)
}

impl<const N: usize, T: Real> RealField for Dual<N, T> {
    flat!(pi(), two_pi(), frac_pi_2(), frac_pi_3(), frac_pi_4(), frac_pi_6(), frac_pi_8());
    flat!(frac_1_pi(), frac_2_pi(), frac_2_sqrt_pi(), e(), log2_e(), log10_e(), ln_2(), ln_10());

    /// Scaled by the larger of the two, so that their squares stay in range.
    fn atan2(self, other: Self) -> Self {
        let scale = self.value.absolute().at_least(other.value.absolute()).recip();
        let (y, x) = (self.value * scale, other.value * scale);
        let per_square = scale / (x * x + y * y);
        self.chain_both(other, self.value.atan2(other.value), [x * per_square, -y * per_square])
    }

    #[inline]
    fn copysign(self, sign: Self) -> Self {
        if self.is_sign_negative() == sign.is_sign_negative() { self } else { -self }
    }

    /// At a tie the one that varies wins, so that a state on its bound keeps its slope.
    #[inline]
    fn max(self, other: Self) -> Self {
        let wins = other > self || other == self && !self.varies();
        if wins || self.value.partial_cmp(&self.value).is_none() { other } else { self }
    }

    #[inline]
    fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    #[inline]
    fn clamp(self, min: Self, max: Self) -> Self {
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    #[inline]
    fn is_sign_positive(&self) -> bool {
        self.value.is_sign_positive()
    }

    #[inline]
    fn is_sign_negative(&self) -> bool {
        self.value.is_sign_negative()
    }

    fn min_value() -> Option<Self> {
        T::min_value().map(Self::from)
    }

    fn max_value() -> Option<Self> {
        T::max_value().map(Self::from)
    }
}
