//! The elementary functions of a [`Dual`], each with its slope.
//!
//! Where a function has no derivative, the partials are infinite or NaN, or the result is marked in its [`Trace`].
//! `model/limits.rs` then looks whether the whole model has a derivative all the same.

use nalgebra::{ComplexField, RealField};

use super::{Dual, Trace};
use crate::number::hints::rarely;
use crate::number::{Number, Real, Scalar, sin_cos, tolerance};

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

    /// simba's own would be zero at zero, where that of a plain number is ±1.
    #[inline]
    fn signum(self) -> Self {
        ComplexField::signum(self.value).into()
    }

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
        atan |x, _| (T::ONE + x * x).recip();
        sinh |x, _| x.cosh();
        cosh |x, _| x.sinh();
        tanh |x, _| x.cosh().recip().modulus_squared();
        asinh |x, _| x.hypot(T::ONE).recip();
        acosh |x, _| ((x - T::ONE).sqrt() * (x + T::ONE).sqrt()).recip();
        atanh |x, _| ((T::ONE - x) * (T::ONE + x)).recip();
    }

    fn asin(self) -> Self {
        self.arc(self.value.asin(), T::ONE)
    }

    fn acos(self) -> Self {
        self.arc(self.value.acos(), -T::ONE)
    }

    /// At zero the slope is infinite. A partial that is zero stays so, as is right for a number that is zero
    /// nearby too, such as the length of a step of no time. The mark has the other cases looked into.
    #[inline]
    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        if self.varies() && tolerance::underflows(self.value) {
            rarely();
            let partial = |_, x: T| if x.is_nil() { x } else { x * T::INFINITY };
            return self.mapped(root, partial).marked_if(true, Trace::SINGULAR);
        }
        self.chain(root, T::narrowed(0.5) / root)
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
        sin_cos(self.marked_if(self.trace.has(Trace::GUARDED), Trace::TURNED_BY_GUARD))
    }

    #[inline]
    fn sin(self) -> Self {
        sin_cos(self).0
    }

    #[inline]
    fn cos(self) -> Self {
        sin_cos(self).1
    }

    /// libm's `f32` tangent would link `f64`.
    fn tan(self) -> Self {
        let (sin, cos) = sin_cos(self.value);
        let is_single = size_of::<T>() == size_of::<f32>();
        self.chain(if is_single { sin / cos } else { self.value.tan() }, (cos * cos).recip())
    }

    fn sinc(self) -> Self {
        let (sin, cos) = sin_cos(self.value);
        self.over_itself(sin, cos, -T::ONE)
    }

    fn sinhc(self) -> Self {
        self.over_itself(self.value.sinh(), self.value.cosh(), T::ONE)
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
        self * self
    }

    fn to_exp(self) -> (Self, Self) {
        (self.abs(), self.value.to_exp().1.into())
    }

    #[inline]
    fn real(self) -> Self {
        self
    }

    #[inline]
    fn conjugate(self) -> Self {
        self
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
        Self { value: self.value.mul_add(a.value, b.value), ..self * a + b }
    }

    fn is_finite(&self) -> bool {
        self.value.is_finite()
    }
}

impl<const N: usize, T: Real> Dual<N, T> {
    /// An arcsine or an arccosine, given its value and the `sign` of its slope 1/√(1 − x²). The rounding of x
    /// changes that slope by the share ε/(1 − |x|), so near ±1 it first loses digits, and then all meaning.
    fn arc(self, value: T, sign: T) -> Self {
        let gap = T::ONE - self.value.absolute();
        let is_lost = self.varies() && gap < tolerance::accumulated();
        let is_imprecise = self.varies() && gap < tolerance::cancelled();
        let slope = if is_lost { T::NAN } else { sign / (gap * (T::narrowed(2.0) - gap)).sqrt() };
        let result = self.chain(value, slope);
        result.marked_if(is_lost, Trace::SINGULAR).marked_if(is_imprecise, Trace::IMPRECISE)
    }

    /// f(x)/x for the sine or the hyperbolic sine, given f(x) and f′(x), where f″ = `sign`·f.
    ///
    /// The slope (f′ − f/x)/x cancels near zero. There it is the series ±x/3·(1 ± x²/10·(1 ± x²/28·(…))).
    fn over_itself(self, f: T, slope_of_f: T, sign: T) -> Self {
        let x = self.value;
        let value = if x.is_nil() { T::ONE } else { f / x };
        if !(x.absolute() < T::ONE) {
            return self.chain(value, (slope_of_f - value) / x);
        }
        let (mut sum, mut k) = (T::ONE, T::narrowed(18.0));
        while k > T::ZERO {
            sum = T::ONE + sum * sign * x * x / (k * (k + T::narrowed(3.0)));
            k -= T::narrowed(2.0);
        }
        self.chain(value, sum * sign * x / T::narrowed(3.0))
    }

    /// This number, as the one that a comparison of `a` and `b` has picked.
    fn picked(self, a: &Self, b: &Self) -> Self {
        self.marked_if(a == b && (a.varies() || b.varies()), Trace::CORNER)
    }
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
        let is_kept = self.is_sign_negative() == sign.is_sign_negative();
        if is_kept { self } else { -self }.picked(&self, &T::ZERO.into())
    }

    /// At a tie the one that varies wins. A NaN is passed over, as among plain numbers.
    #[inline]
    fn max(self, other: Self) -> Self {
        let wins = other > self || other == self && !self.varies();
        let is_nan = self.value.partial_cmp(&self.value).is_none();
        if wins || is_nan { other } else { self }.picked(&self, &other)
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
            self.picked(&self, &min).picked(&self, &max)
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
