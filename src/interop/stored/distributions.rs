//! The stored numbers of each distribution, and the checks that they must pass to become one again.

use heapless::Vec;

use super::field::{Field, WRONG_SIZE, record};
use super::{Checked, Storable, require};
use crate::distribution::{Covariance, Gaussian, Lineage, Mvn};
use crate::factor::{Digits, FactorRef, Renewal};
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar, check_rows, copy, tolerance};

const NOT_FINITE: &str = "the covariance is not finite";
const WRONG_CARRY: &str = "a carry is too large for its number";

record! {
    CovarianceBody as "Covariance" [const N: usize, T: Real] [N, T] {
        d: Vec<T, N>,
        /// Each column, down to just above the diagonal.
        u: Vec<Vec<T, N>, N>,
    }
}

record! {
    CovarianceExtras as "CovarianceExtras" [const N: usize, T: Real] [N, T] {
        /// For each column, the carries of its entries and then of its pivot, or none where it keeps none.
        /// Empty where all columns keep carries, and all are zero.
        carry: Vec<Vec<T, N>, N>,
        credit: u8,
        coarse: bool,
    }
}

impl<const N: usize, T: Real> Storable for Covariance<N, T> {
    type Body = CovarianceBody<N, T>;
    type Extras = CovarianceExtras<N, T>;

    #[inline(always)]
    fn blank() -> Self {
        Self::zero()
    }

    #[inline(never)]
    fn store(&self, body: &mut Self::Body, extras: &mut Self::Extras) -> bool {
        let ((u, d, renewal, digits), mut has_carries) = (self.factor().parts(), false);
        body.d = list(d);
        for (j, column) in rolled(u.iter().enumerate()) {
            let is_renewed = self.factor().stores_no_carries(j);
            let carries: Vec<T, N> = list(
                u.iter()
                    .take(if is_renewed { 0 } else { j + 1 })
                    .filter_map(|mirror| mirror.get(j)),
            );
            has_carries |= is_renewed || rolled(&carries).any(|carry| !carry.is_nil());
            body.u.push(list(column.iter().take(j))).ok();
            extras.carry.push(carries).ok();
        }
        if !has_carries {
            extras.carry.clear();
        }
        (extras.credit, extras.coarse) = (renewal.steps_left, digits == Digits::F32);
        has_carries || extras.credit > 0 || extras.coarse
    }

    #[inline(never)]
    fn restore(&mut self, body: &Self::Body, extras: &Self::Extras) -> Checked {
        let factor = self.factor_mut();
        let (u, d, renewal) =
            factor.parts_to_restore(if extras.coarse { Digits::F32 } else { Digits::OWN });
        (*d, *renewal) = (*whole(&body.d)?, Renewal { steps_left: extras.credit, ..Renewal::NONE });
        for (j, (column, stored)) in rolled(u.iter_mut().zip(whole(&body.u)?).enumerate()) {
            require(stored.len() == j, WRONG_SIZE)?;
            copy(column, stored);
        }
        require(extras.carry.is_empty() || extras.carry.is_full(), WRONG_SIZE)?;
        for (j, stored) in rolled(extras.carry.iter().enumerate()) {
            if stored.is_empty() {
                renewal.columns.insert(j);
            }
            require(stored.is_empty() || stored.len() == j + 1, WRONG_SIZE)?;
            rolled(u.iter_mut().zip(stored)).for_each(|(mirror, &stored)| mirror.set(j, stored));
        }
        check_factor(&factor.view())?;
        factor.check_overflow().or(Err(NOT_FINITE))?;
        require(factor.has_valid_carries(), WRONG_CARRY)
    }
}

record! {
    GaussianBody as "Gaussian" [const N: usize, T: Real] [N, T] {
        mean: Vec<T, N>,
        covariance: CovarianceBody<N, T>,
        reach: Option<Vec<T, N>>,
    }
}

record! {
    GaussianExtras as "GaussianExtras" [const N: usize, T: Real] [N, T] {
        carry: Option<Vec<T, N>>,
        covariance: CovarianceExtras<N, T>,
        changes: u32,
        shift: Option<Vec<T, N>>,
    }
}

impl<const N: usize, T: Real> Storable for Gaussian<N, T> {
    type Body = GaussianBody<N, T>;
    type Extras = GaussianExtras<N, T>;

    #[inline(always)]
    fn blank() -> Self {
        Self::ZERO
    }

    #[inline(never)]
    fn store(&self, body: &mut Self::Body, extras: &mut Self::Extras) -> bool {
        let (mean, _, Lineage { changes, shift }) = self.parts();
        (body.mean, body.reach) = (list(mean.value()), mean.reach().map(list));
        // A reach is read as at most `T::MAX`, and not every format has an infinity.
        rolled(body.reach.iter_mut().flatten()).for_each(|reach| *reach = T::MAX.at_most(*reach));
        extras.carry =
            rolled(mean.carry()).any(|carry| !carry.is_nil()).then(|| list(mean.carry()));
        (extras.changes, extras.shift) = (*changes, shift.as_ref().map(list));
        self.covariance().store(&mut body.covariance, &mut extras.covariance)
            || extras.carry.is_some()
            || *changes > 0
            || shift.is_some()
    }

    #[inline(never)]
    fn restore(&mut self, body: &Self::Body, extras: &Self::Extras) -> Checked {
        let (value, reach, shift) =
            (whole(&body.mean)?, optional(&body.reach)?, optional(&extras.shift)?);
        require(are_finite(value), "the mean is not finite")?;
        require(shift.is_none_or(|shift| are_finite(shift)), "a shift is not finite")?;
        let is_size = |x: &T| (T::ZERO..T::INFINITY).contains(x);
        require(
            reach.is_none_or(|reach| rolled(reach).all(is_size)),
            "a reach is negative or not finite",
        )?;
        let (mean, _, lineage) = self.parts_mut();
        require(mean.restore_parts(value, optional(&extras.carry)?, reach), WRONG_CARRY)?;
        (lineage.changes, lineage.shift) = (extras.changes, shift.copied());
        self.covariance_mut().restore(&body.covariance, &extras.covariance)
    }
}

record! {
    MvnBody as "Mvn" [const D1: usize, const D2: usize, T: Real] [D1, D2, T] {
        conditional: GaussianBody<D1, T>,
        u12: Vec<Vec<T, D1>, D2>,
        marginal2: GaussianBody<D2, T>,
    }
}

record! {
    MvnExtras as "MvnExtras" [const D1: usize, const D2: usize, T: Real] [D1, D2, T] {
        conditional: GaussianExtras<D1, T>,
        marginal2: GaussianExtras<D2, T>,
    }
}

impl<const D1: usize, const D2: usize, T: Real> Storable for Mvn<D1, D2, T> {
    type Body = MvnBody<D1, D2, T>;
    type Extras = MvnExtras<D1, D2, T>;

    #[inline(always)]
    fn blank() -> Self {
        Self::ZERO
    }

    fn store(&self, body: &mut Self::Body, extras: &mut Self::Extras) -> bool {
        let (conditional, u12, marginal2) = self.parts();
        rolled(u12).for_each(|column| _ = body.u12.push(list(column)));
        conditional.store(&mut body.conditional, &mut extras.conditional)
            | marginal2.store(&mut body.marginal2, &mut extras.marginal2)
    }

    fn restore(&mut self, body: &Self::Body, extras: &Self::Extras) -> Checked {
        self.fill_parts(|conditional, u12, marginal2| {
            for (column, stored) in rolled(u12.iter_mut().zip(whole(&body.u12)?)) {
                *column = *whole(stored)?;
            }
            conditional.restore(&body.conditional, &extras.conditional)?;
            marginal2.restore(&body.marginal2, &extras.marginal2)
        })?;
        let mut verdict = Ok(());
        self.with_factor(0, |factor, _| verdict = check_factor(factor));
        verdict
    }
}

/// All that the kernels take for granted.
fn check_factor<T: Real>(factor: &FactorRef<T>) -> Checked {
    for (j, &d) in rolled(factor.d.iter().enumerate()) {
        let is_pivot = d.is_sign_positive() && (d.is_nil() || !tolerance::underflows(d));
        require(is_pivot, "a pivot is negative or subnormal")?;
        let has_column = rolled(factor.above(j)).any(|u| !u.is_nil());
        require(!(d.is_nil() && has_column), "a zero pivot has a column")?;
    }
    require(factor.largest_variance() <= T::MAX, NOT_FINITE)
}

pub fn are_finite<T: Real>(numbers: &[T]) -> bool {
    check_rows(numbers, 1).is_ok()
}

#[inline(never)]
pub fn list<'a, const N: usize, T: Real>(numbers: impl IntoIterator<Item = &'a T>) -> Vec<T, N> {
    let mut list = Vec::new();
    rolled(numbers).for_each(|&number| _ = list.push(number));
    list
}

pub fn whole<E, const N: usize>(list: &Vec<E, N>) -> Checked<&[E; N]> {
    list.as_slice().try_into().or(Err(WRONG_SIZE))
}

fn optional<T, const N: usize>(list: &Option<Vec<T, N>>) -> Checked<Option<&[T; N]>> {
    list.as_ref().map(whole).transpose()
}
