//! The operators of [`Dual`], among themselves and with plain numbers.

use core::cmp::Ordering;
use core::hint::select_unpredictable;
use core::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use super::{Dual, Trace};
use crate::number::{Entries, Number, Real, Scalar};

impl<const N: usize, T: Real> Dual<N, T> {
    /// Finishes the sum of `a` and `b`, whose value and partials this number already has.
    #[inline(always)]
    fn as_sum_of(mut self, a: T, b: T) -> Self {
        self.trace.marks &= !Trace::TOLERANCE;
        // Knuth's two-sum finds the rounding error exactly, whichever term is the larger.
        let of_b = self.value - a;
        let lost = (a - (self.value - of_b)) + (b - of_b);
        // A branch here would keep the compiler from inlining nalgebra's small functions.
        let (is_tracked, first) =
            (self.trace.has(Trace::TRACKS_ROUNDING), self.partials.at_or_zero(0));
        if N > 0 {
            self.partials.set(0, select_unpredictable(is_tracked, first + lost, first));
        }
        self
    }
}

impl<const N: usize, T: Real> Neg for Dual<N, T> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.mapped(-self.value, |_, a| -a)
    }
}

impl<const N: usize, T: Real> Add for Dual<N, T> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        self.combined(&other, a + b, |da, db| da + db).as_sum_of(a, b)
    }
}

impl<const N: usize, T: Real> Sub for Dual<N, T> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        self.combined(&other, a - b, |da, db| da - db).as_sum_of(a, -b)
    }
}

impl<const N: usize, T: Real> Mul for Dual<N, T> {
    type Output = Self;

    #[inline]
    #[expect(clippy::suspicious_arithmetic_impl, reason = "the product rule")]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.value, other.value);
        self.combined(&other, a * b, |da, db| da * b + a * db)
    }
}

impl<const N: usize, T: Real> Div for Dual<N, T> {
    type Output = Self;

    /// (a/b)′ = (a′ − (a/b)·b′)/b.
    #[inline]
    fn div(self, other: Self) -> Self {
        let (ratio, inverse) = (self.value / other.value, T::ONE / other.value);
        let divisor = other.as_argument(ratio * inverse);
        self.combined(&divisor, ratio, |da, db| (da - ratio * db) * inverse)
    }
}

impl<const N: usize, T: Real> Rem for Dual<N, T> {
    type Output = Self;

    /// a % b = a − k·b, for a whole number k.
    fn rem(self, other: Self) -> Self {
        let rest = self.value % other.value;
        self.chain_both(other, rest, [T::ONE, ((rest - self.value) / other.value).round()])
    }
}

/// `x op= y`, `x op 2.0` and `2.0 op x`. The closure is the second of these.
macro_rules! mixed {
    ($($Op:ident $op:ident $Assign:ident $assign:ident |$x:ident, $c:ident| $with_plain:expr;)+) => {$(
        impl<const N: usize, T: Real> $Op<T> for Dual<N, T> {
            type Output = Self;

            #[inline]
            fn $op(self, $c: T) -> Self {
                let $x = self;
                $with_plain
            }
        }

        mixed!(@assign $op $Assign $assign Self T);
        mixed!(@left $Op $op f32 f64);
    )+};
    (@assign $op:ident $Assign:ident $assign:ident $($Other:ty)+) => {$(
        impl<const N: usize, T: Real> $Assign<$Other> for Dual<N, T> {
            #[inline]
            fn $assign(&mut self, other: $Other) {
                *self = self.$op(other);
            }
        }
    )+};
    (@left $Op:ident $op:ident $($T:ty)+) => {$(
        impl<const N: usize> $Op<Dual<N, $T>> for $T {
            type Output = Dual<N, $T>;

            #[inline]
            fn $op(self, other: Dual<N, $T>) -> Dual<N, $T> {
                Dual::from(self).$op(other)
            }
        }
    )+};
}

mixed! {
    Add add AddAssign add_assign |x, c| Self { value: x.value + c, ..x }.as_sum_of(x.value, c);
    Sub sub SubAssign sub_assign |x, c| Self { value: x.value - c, ..x }.as_sum_of(x.value, -c);
    Mul mul MulAssign mul_assign |x, c| x.mapped(x.value * c, |_, a| a * c);
    Div div DivAssign div_assign |x, c| x.chain(x.value / c, T::ONE / c);
    Rem rem RemAssign rem_assign |x, c| Self { value: x.value % c, ..x };
}

impl<const N: usize, T: Real> PartialEq for Dual<N, T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<const N: usize, T: Real> PartialOrd for Dual<N, T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.against(other).partial_cmp(&other.against(self))
    }
}

impl<const N: usize, T: Real> PartialEq<T> for Dual<N, T> {
    #[inline]
    fn eq(&self, other: &T) -> bool {
        self.value == *other
    }
}

impl<const N: usize, T: Real> PartialOrd<T> for Dual<N, T> {
    #[inline]
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        self.value.partial_cmp(other)
    }
}
