//! The mean of a distribution, with a record of its rounding.

use core::array;

use nalgebra::{ArrayStorage, SVector};

use crate::error::Error;
#[cfg(feature = "singular")]
use crate::factor::FactorRef;
#[cfg(feature = "singular")]
use crate::factor::singular::correction;
#[cfg(feature = "singular")]
use crate::number::hints::rolled;
use crate::number::hints::{copied, counted, zeros};
use crate::number::loops::each;
use crate::number::{
    Entries, Real, Scalar, add_compensated, check_overflow, entries, is_carry_of, tolerance,
};

#[derive(Clone, Copy)]
pub struct Mean<const N: usize, T> {
    value: SVector<T, N>,
    /// What additions have rounded away: the mean is `value + carry`. Without it a step below the last
    /// digit, such as 0.2 mm at 5 km in `f32`, would be lost however often it was taken.
    carry: [T; N],
    /// The *reach*: the largest magnitude that has gone into each component while the covariance was
    /// singular. A mean that went to 1000 and came back to 0.1 meets its constraints only to the
    /// rounding of 1000, and a value that misses it by that much is no contradiction.
    reach: Option<[T; N]>,
}

/// A new value and carry for a mean, which a step holds until it is sure to succeed.
pub struct Compensated<const N: usize, T> {
    value: [T; N],
    carry: [T; N],
}

impl<const N: usize, T: Real> Compensated<N, T> {
    /// Returns the sum of the carries, which are tiny: it is finite if they all are.
    #[inline(always)]
    pub fn add(&mut self, step: &[T; N]) -> T {
        let mut carries = -T::ZERO;
        each!(N, for i in 0..N => {
            self.value[i] = add_compensated(self.value[i], step[i], &mut self.carry[i]);
            carries += self.carry[i];
        });
        carries
    }

    /// Adds `step` to component i.
    #[inline(always)]
    pub fn add_at(&mut self, i: usize, step: T) {
        if i < N {
            self.value[i] = add_compensated(self.value[i], step, &mut self.carry[i]);
        }
    }

    /// How far `value` is from component i with its carry.
    pub fn distance_to(&self, i: usize, value: T) -> T {
        (value - self.value.at(i)) - self.carry.at(i)
    }

    /// Gives component i a value of its own. Its carry is zero, unless that is not finite.
    #[inline(always)]
    pub fn set(&mut self, i: usize, value: T) {
        if i < N {
            (self.value[i], self.carry[i]) = (value, value * T::ZERO);
        }
    }

    /// Applies row i of J + E, where Jᵢᵢ is `kept`, given the products of that row of E with the value and with the
    /// carry. Without the first product, only the carry moves.
    #[inline(always)]
    pub fn move_row(&mut self, i: usize, kept: T, of_value: Option<T>, of_carry: T) {
        if i < N {
            self.carry[i] = kept * self.carry[i] + of_carry;
            if let Some(step) = of_value {
                self.value[i] *= kept;
                self.add_at(i, step);
            }
        }
    }

    /// The caller's value stands, so only a carry below its last digit is kept.
    #[inline(always)]
    pub fn replace(&mut self, value: &[T; N]) {
        each!(N, for i in 0..N => {
            let kept = if is_carry_of(value[i], self.carry[i]) { self.carry[i] } else { T::ZERO };
            (self.value[i], self.carry[i]) = (value[i], kept + value[i] * T::ZERO);
        });
    }

    #[inline]
    pub fn carry(&self) -> &[T; N] {
        &self.carry
    }

    /// A carry is not finite unless its value is.
    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        let mut carries = -T::ZERO;
        each!(N, for i in 0..N => carries += self.carry[i]);
        carries.absolute() <= T::MAX
    }
}

impl<const N: usize, T: Real> Mean<N, T> {
    pub const ZERO: Self = Self {
        value: SVector::from_array_storage(ArrayStorage([[T::ZERO; N]])),
        carry: [T::ZERO; N],
        reach: None,
    };

    #[inline]
    pub const fn new(value: [T; N], reach: Option<[T; N]>) -> Self {
        Self {
            value: SVector::from_array_storage(ArrayStorage([value])),
            carry: [T::ZERO; N],
            reach,
        }
    }

    /// [`new`](Self::new) without a reach, and faster.
    #[inline(always)]
    pub fn without_carry(value: [T; N]) -> Self {
        Self { value: value.into(), carry: zeros(), reach: None }
    }

    /// Fills a zero mean, and tells whether each carry lies below the last digit of its value.
    #[cfg(feature = "serde")]
    pub fn restore_parts(
        &mut self,
        value: &[T; N],
        carry: Option<&[T; N]>,
        reach: Option<&[T; N]>,
    ) -> bool {
        (self.value, self.reach) = ((*value).into(), reach.copied());
        if let Some(carry) = carry {
            self.carry = *carry;
        }
        counted(0, N).all(|i| is_carry_of(value.at(i), self.carry.at(i)))
    }

    #[inline]
    pub fn vector(&self) -> &SVector<T, N> {
        &self.value
    }

    #[inline]
    pub fn value(&self) -> &[T; N] {
        entries(&self.value)
    }

    #[inline]
    pub fn carry(&self) -> &[T; N] {
        &self.carry
    }

    /// Given if the covariance is singular.
    #[inline]
    pub fn reach(&self) -> Option<&[T; N]> {
        self.reach.as_ref()
    }

    #[inline]
    pub fn set_reach(&mut self, reach: Option<[T; N]>) {
        self.reach = reach;
    }

    /// The size at which each component has been rounded.
    #[inline]
    pub fn magnitude(&self) -> [T; N] {
        *{ *self }.widen_reach()
    }

    /// Makes the reach take in the present value.
    #[inline(never)]
    pub fn widen_reach(&mut self) -> &mut [T; N] {
        let (value, reach) = (entries(&self.value), self.reach.get_or_insert([T::ZERO; N]));
        for i in counted(0, N) {
            reach[i] = reach[i].at_most(T::MAX).at_least(value[i].absolute());
        }
        reach
    }

    #[inline(always)]
    pub fn compensated(&self) -> Compensated<N, T> {
        Compensated { value: copied(self.value()), carry: copied(&self.carry) }
    }

    /// The difference of two means, carries included.
    #[inline]
    pub fn minus(&self, other: &Self) -> [T; N] {
        array::from_fn(|i| (self.value()[i] - other.value()[i]) + (self.carry[i] - other.carry[i]))
    }

    /// The mean plus `step`, unless that overflows.
    #[inline(always)]
    pub fn plus(&self, step: &[T; N]) -> Option<Compensated<N, T>> {
        let mut sum = self.compensated();
        (sum.add(step).absolute() <= T::MAX).then_some(sum)
    }

    /// The same in place, where an overflow can be undone.
    #[cfg(feature = "singular")]
    pub fn add(&mut self, step: &[T; N]) {
        let [value] = &mut self.value.data.0;
        counted(0, N)
            .for_each(|i| value[i] = add_compensated(value[i], step[i], &mut self.carry[i]));
    }

    /// Takes a new value, and keeps the reach.
    #[inline(always)]
    pub fn assign(&mut self, new: &Compensated<N, T>) {
        (self.value, self.carry) = (copied(&new.value).into(), copied(&new.carry));
    }

    /// Takes a value that the caller gave. A component that does not change keeps its carry.
    #[inline]
    pub fn replace(&mut self, value: &[T; N]) {
        for i in 0..N {
            self.replace_at(i, value[i]);
        }
    }

    /// The same for component i.
    #[inline(always)]
    pub fn replace_at(&mut self, i: usize, value: T) {
        if value.bits() != self.value().at(i).bits() {
            self.carry.set(i, T::ZERO);
        }
        self.value.data.0[0].set(i, value);
    }

    /// Gives the components at `indices` back what they were in `prior`.
    #[cfg(feature = "singular")]
    pub fn restore(&mut self, prior: &Self, indices: &[usize]) {
        let [value] = &mut self.value.data.0;
        for &i in rolled(indices).filter(|&&i| i < N) {
            (value[i], self.carry[i]) = (prior.value()[i], prior.carry[i]);
        }
    }

    /// The reach of F·μ.
    ///
    /// The mean's rounding error e moves as e ← F e, so |F|·|e| bounds it. That bound can grow even for
    /// a stable F (a rotation), and would soon hide any contradiction. So it never rises beyond 16 times
    /// the terms of F·μ.
    #[cold]
    pub fn reach_after(&self, f: &[[T; N]; N]) -> [T; N] {
        let old = self.magnitude();
        let mut reach = old;
        for i in counted(0, N) {
            let (mut inherited, mut present) = (T::ZERO, T::ZERO);
            for j in counted(0, N) {
                inherited = inherited.at_least((f[j][i] * old[j]).absolute());
                present = present.at_least((f[j][i] * self.value()[j]).absolute());
            }
            reach[i] = inherited.at_most(old[i].at_least(tolerance::dominance::<T>() * present));
        }
        reach
    }

    /// Makes hᵀμ = `value` hold to the last digits, after an update that was told so.
    ///
    /// The miss is shared among the components in proportion to their magnitudes, since one with a tiny
    /// coefficient would otherwise take it all. A mean of zero has no magnitude, so where that still
    /// moves a component by more than its rounding, the shares follow how far an update with that `nis`, of that
    /// `prior`, can have moved each.
    #[cfg(feature = "singular")]
    pub fn impose(&mut self, h: &[T; N], value: T, prior: &FactorRef<T>, nis: T) {
        self.widen_reach();
        let Self { value: mean, carry, reach: Some(reach) } = self else { return };
        let ([mean], [mut moved, mut step]) = (&mut mean.data.0, [[T::ZERO; N]; 2]);
        let miss = counted(0, N).fold(value, |miss, i| miss - h[i] * mean[i]);
        if miss.is_nil() {
            return;
        }
        correction(h, reach, miss, &mut step);
        let (distance, mut is_too_far) = (nis.sqrt(), false);
        for i in counted(0, N) {
            if !h[i].is_nil() {
                moved[i] = reach[i].at_least(prior.variance(i).sqrt() * distance);
                is_too_far |= step[i].absolute() > tolerance::accumulated::<T>() * moved[i];
            }
        }
        if is_too_far {
            correction(h, &moved, miss, &mut step);
        }
        for i in counted(0, N) {
            if !step[i].is_nil() {
                (mean[i], carry[i]) = (mean[i] + step[i], T::ZERO);
                reach[i] = reach[i]
                    .at_least(moved[i].at_most(step[i].absolute() / tolerance::resolution()));
            }
        }
    }

    /// The same mean in another type. Where the covariance is singular, `variances` are its own.
    pub fn cast<U: Real>(&self, variances: Option<[T; N]>) -> Result<Mean<N, U>, Error> {
        let value = self.value().map(|x| U::narrowed(x.widened()));
        check_overflow(&value)?;
        let carry = array::from_fn(|i| {
            let lost = self.value()[i] - T::narrowed(value[i].widened());
            let carry = U::narrowed((lost + self.carry[i]).widened());
            if is_carry_of(value[i], carry) { carry } else { U::ZERO }
        });
        // The rounding stays what it was, so its size in units of the new ε changes.
        let (ratio, magnitude) = (T::EPSILON.widened() / U::EPSILON.widened(), self.magnitude());
        let reach = variances.map(|variances| {
            array::from_fn(|i| {
                let spread = if ratio > 1.0 { variances[i].sqrt() } else { T::ZERO };
                U::narrowed(magnitude[i].max(spread).widened() * ratio)
            })
        });
        Ok(Mean { value: value.into(), carry, reach })
    }
}
