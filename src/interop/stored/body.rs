//! The stored numbers of each type, and the checks that they must pass to become one again.
//!
//! A value has a *body*, which is all of format 1, and *extras*, which format 2 adds.

use core::array;

use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::distribution::{Covariance, Gaussian, Lineage, Mean, Mvn};
use crate::factor::{Digits, Factor, FactorRef, Renewal};
use crate::number::{Entries, Real, Scalar, all_finite, tolerance};

pub type Checked<V> = Result<V, &'static str>;

const WRONG_SIZE: &str = "it was stored with another dimension";
const NOT_FINITE: &str = "the covariance is not finite";
const WRONG_CARRY: &str = "a carry is too large for its number";

/// Shows `visit` each number, in the order in which they are stored.
pub trait Numbers {
    fn numbers(&self, visit: &mut dyn FnMut(f64));
}

pub trait Body: Numbers + Sized {
    type Value;
    /// The default is what a value of format 1 has.
    type Extras: Numbers + Default + PartialEq;

    fn of(value: &Self::Value) -> (Self, Self::Extras);
    fn checked(&self, extras: &Self::Extras) -> Checked<Self::Value>;
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Covariance", deny_unknown_fields)]
pub struct CovarianceBody<const N: usize, T> {
    d: Vec<T, N>,
    /// Each column, down to just above the diagonal.
    u: Vec<Vec<T, N>, N>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Gaussian", deny_unknown_fields)]
pub struct GaussianBody<const N: usize, T> {
    mean: Vec<T, N>,
    covariance: CovarianceBody<N, T>,
    reach: Option<Vec<T, N>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Mvn", deny_unknown_fields)]
pub struct MvnBody<const D1: usize, const D2: usize, T> {
    conditional: GaussianBody<D1, T>,
    u12: Vec<Vec<T, D1>, D2>,
    marginal2: GaussianBody<D2, T>,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct CovarianceExtras<const N: usize, T> {
    /// For each column, the carries of its entries and then of its pivot, or none where it keeps none.
    /// Empty where all columns keep carries, and all are zero.
    carry: Vec<Vec<T, N>, N>,
    credit: u8,
    coarse: bool,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct GaussianExtras<const N: usize, T> {
    carry: Option<Vec<T, N>>,
    covariance: CovarianceExtras<N, T>,
    changes: u32,
    shift: Option<Vec<T, N>>,
}

#[derive(Serialize, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct MvnExtras<const D1: usize, const D2: usize, T> {
    conditional: GaussianExtras<D1, T>,
    marginal2: GaussianExtras<D2, T>,
}

// By hand, since deriving would ask for `T: Default`.
impl<const N: usize, T> Default for CovarianceExtras<N, T> {
    fn default() -> Self {
        Self { carry: Vec::new(), credit: 0, coarse: false }
    }
}

impl<const N: usize, T> Default for GaussianExtras<N, T> {
    fn default() -> Self {
        Self { carry: None, covariance: Default::default(), changes: 0, shift: None }
    }
}

impl<const D1: usize, const D2: usize, T> Default for MvnExtras<D1, D2, T> {
    fn default() -> Self {
        Self { conditional: Default::default(), marginal2: Default::default() }
    }
}

fn visit_all<'a, T: Real>(list: impl IntoIterator<Item = &'a T>, visit: &mut dyn FnMut(f64)) {
    list.into_iter().for_each(|x| visit(widened_exactly(*x)));
}

/// An FPU that flushes subnormal numbers would convert them to zero, and the checksum would then miss damage to the
/// last bits of a zero. So those of `f32` are converted by way of their bits.
fn widened_exactly<T: Real>(x: T) -> f64 {
    const LEAST: f64 = f32::MIN_POSITIVE as f64 * f32::EPSILON as f64;
    let digits = x.absolute().bits();
    if size_of::<T>() == size_of::<f64>() || digits >= T::MIN_POSITIVE.bits() {
        return x.widened();
    }
    f64::from(digits as u32) * if x.is_sign_negative() { -LEAST } else { LEAST }
}

impl<const N: usize, T: Real> Numbers for CovarianceBody<N, T> {
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        visit_all(self.d.iter().chain(self.u.iter().flatten()), visit);
    }
}

impl<const N: usize, T: Real> Numbers for GaussianBody<N, T> {
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        visit_all(&self.mean, visit);
        self.covariance.numbers(visit);
        visit_all(self.reach.iter().flatten(), visit);
    }
}

impl<const D1: usize, const D2: usize, T: Real> Numbers for MvnBody<D1, D2, T> {
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        self.conditional.numbers(visit);
        visit_all(self.u12.iter().flatten(), visit);
        self.marginal2.numbers(visit);
    }
}

impl<const N: usize, T: Real> Numbers for CovarianceExtras<N, T> {
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        visit_all(self.carry.iter().flatten(), visit);
        visit(self.credit.into());
        visit(u8::from(self.coarse).into());
    }
}

impl<const N: usize, T: Real> Numbers for GaussianExtras<N, T> {
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        visit_all(self.carry.iter().flatten(), visit);
        self.covariance.numbers(visit);
        visit(self.changes.into());
        visit_all(self.shift.iter().flatten(), visit);
    }
}

impl<const D1: usize, const D2: usize, T: Real> Numbers for MvnExtras<D1, D2, T> {
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        self.conditional.numbers(visit);
        self.marginal2.numbers(visit);
    }
}

impl<const N: usize, T: Real> Body for CovarianceBody<N, T> {
    type Value = Covariance<N, T>;
    type Extras = CovarianceExtras<N, T>;

    fn of(value: &Self::Value) -> (Self, Self::Extras) {
        let (u, d, Renewal { steps_left, .. }, digits) = value.factor().parts();
        let renewed: [_; N] = array::from_fn(|j| value.factor().stores_no_carries(j));
        let above: [_; N] = array::from_fn(|j| first(j, u[j]));
        let mut carry = Vec::from(array::from_fn::<_, N, _>(|j| {
            first(if renewed[j] { 0 } else { j + 1 }, array::from_fn(|i| u[i][j]))
        }));
        if !renewed.contains(&true) && carry.iter().flatten().all(|carry| carry.is_nil()) {
            carry.clear();
        }
        let body = Self { d: (*d).into(), u: above.into() };
        (body, CovarianceExtras { carry, credit: *steps_left, coarse: digits == Digits::F32 })
    }

    fn checked(&self, extras: &Self::Extras) -> Checked<Self::Value> {
        let CovarianceExtras { ref carry, credit, coarse } = *extras;
        let (mut u, mut renewal) =
            ([[T::ZERO; N]; N], Renewal { steps_left: credit, ..Renewal::NONE });
        for (j, (column, stored)) in u.iter_mut().zip(whole(&self.u)?).enumerate() {
            require(stored.len() == j, WRONG_SIZE)?;
            column.iter_mut().zip(stored).for_each(|(entry, &stored)| *entry = stored);
        }
        require(carry.is_empty() || carry.is_full(), WRONG_SIZE)?;
        for (j, stored) in carry.iter().enumerate() {
            if stored.is_empty() {
                renewal.columns.insert(j);
            }
            require(stored.is_empty() || stored.len() == j + 1, WRONG_SIZE)?;
            u.iter_mut().zip(stored).for_each(|(mirror, &stored)| mirror.set(j, stored));
        }
        let mut factor = Factor::from_parts(
            u,
            *whole(&self.d)?,
            renewal,
            if coarse { Digits::F32 } else { Digits::OWN },
        );
        check_factor(&factor.view())?;
        factor.check_overflow().or(Err(NOT_FINITE))?;
        require(factor.has_valid_carries(), WRONG_CARRY).map(|()| Covariance::of(factor))
    }
}

impl<const N: usize, T: Real> Body for GaussianBody<N, T> {
    type Value = Gaussian<N, T>;
    type Extras = GaussianExtras<N, T>;

    fn of(value: &Self::Value) -> (Self, Self::Extras) {
        let (mean, _, Lineage { changes, shift }) = value.parts();
        let (body, covariance) = Body::of(value.covariance());
        // A reach is read as at most `T::MAX`, and not every format has an infinity.
        let reach = mean.reach().map(|reach| reach.map(|x| x.min(T::MAX)).into());
        let carry =
            mean.carry().iter().any(|carry| !carry.is_nil()).then(|| (*mean.carry()).into());
        let extras =
            GaussianExtras { carry, covariance, changes: *changes, shift: shift.map(Vec::from) };
        (Self { mean: (*mean.value()).into(), covariance: body, reach }, extras)
    }

    fn checked(&self, extras: &Self::Extras) -> Checked<Self::Value> {
        let optional =
            |list: &Option<Vec<T, N>>| list.as_ref().map(|list| whole(list).copied()).transpose();
        let (value, reach, shift) =
            (*whole(&self.mean)?, optional(&self.reach)?, optional(&extras.shift)?);
        require(all_finite(&value), "the mean is not finite")?;
        require(shift.is_none_or(|shift| all_finite(&shift)), "a shift is not finite")?;
        let is_size = |x: &T| (T::ZERO..T::INFINITY).contains(x);
        require(reach.iter().flatten().all(is_size), "a reach is negative or not finite")?;
        let carry = optional(&extras.carry)?.unwrap_or([T::ZERO; N]);
        let mean = Mean::new(value, reach).with_carry(carry).ok_or(WRONG_CARRY)?;
        let covariance = self.covariance.checked(&extras.covariance)?;
        Ok(Gaussian::from_parts(
            mean,
            *covariance.factor(),
            Lineage { changes: extras.changes, shift },
        ))
    }
}

impl<const D1: usize, const D2: usize, T: Real> Body for MvnBody<D1, D2, T> {
    type Value = Mvn<D1, D2, T>;
    type Extras = MvnExtras<D1, D2, T>;

    fn of(value: &Self::Value) -> (Self, Self::Extras) {
        let (conditional, u12, marginal2) = value.parts();
        let (first, second) = (Body::of(conditional), Body::of(marginal2));
        let body =
            Self { conditional: first.0, u12: u12.map(Vec::from).into(), marginal2: second.0 };
        (body, MvnExtras { conditional: first.1, marginal2: second.1 })
    }

    fn checked(&self, extras: &Self::Extras) -> Checked<Self::Value> {
        let mut u12 = [[T::ZERO; D1]; D2];
        for (column, stored) in u12.iter_mut().zip(whole(&self.u12)?) {
            *column = *whole(stored)?;
        }
        let conditional = self.conditional.checked(&extras.conditional)?;
        let joint = Mvn::from_parts(conditional, u12, self.marginal2.checked(&extras.marginal2)?);
        let mut verdict = Ok(());
        joint.with_factor(0, |factor, _| verdict = check_factor(factor));
        verdict.map(|()| joint)
    }
}

/// All that the kernels take for granted.
fn check_factor<T: Real>(factor: &FactorRef<T>) -> Checked<()> {
    for (j, &d) in factor.d.iter().enumerate() {
        let is_pivot = d.is_sign_positive() && (d.is_nil() || !tolerance::underflows(d));
        require(is_pivot, "a pivot is negative or subnormal")?;
        let has_column = factor.above(j).iter().any(|u| !u.is_nil());
        require(!(d.is_nil() && has_column), "a zero pivot has a column")?;
    }
    require(factor.largest_variance() <= T::MAX, NOT_FINITE)
}

fn first<const N: usize, T>(len: usize, entries: [T; N]) -> Vec<T, N> {
    let mut list = Vec::from(entries);
    list.truncate(len);
    list
}

fn whole<E, const N: usize>(list: &Vec<E, N>) -> Checked<&[E; N]> {
    list.as_slice().try_into().or(Err(WRONG_SIZE))
}

fn require(holds: bool, otherwise: &'static str) -> Checked<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}
