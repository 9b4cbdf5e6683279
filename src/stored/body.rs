//! The stored numbers of each type, and the checks that they must pass to become one again.

use core::array;

use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::arrays::entries;
use crate::factor::{Factor, Shape, Whole, all_finite, tolerance};
use crate::{Covariance, Gaussian, Mvn, Real};

type Checked<V> = Result<V, &'static str>;

const WRONG_SIZE: &str = "it was stored with another dimension";

pub trait Body<T> {
    type Value;

    fn of(value: &Self::Value) -> Self;
    /// In the order in which they are stored.
    fn numbers(&self) -> impl Iterator<Item = T>;
    fn checked(&self) -> Checked<Self::Value>;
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

impl<const N: usize, T: Real> Body<T> for CovarianceBody<N, T> {
    type Value = Covariance<N, T>;

    fn of(Covariance { factor }: &Self::Value) -> Self {
        let u = array::from_fn::<_, N, _>(|j| {
            let mut column = Vec::from(factor.u[j]);
            column.truncate(j);
            column
        });
        Self { d: factor.d.into(), u: u.into() }
    }

    fn numbers(&self) -> impl Iterator<Item = T> {
        self.d.iter().chain(self.u.iter().flatten()).copied()
    }

    fn checked(&self) -> Checked<Self::Value> {
        let mut factor = Factor::<Whole<N>, T>::diagonal(*whole(&self.d)?);
        for (j, (column, stored)) in factor.u.iter_mut().zip(whole(&self.u)?).enumerate() {
            require(stored.len() == j, WRONG_SIZE)?;
            column.iter_mut().zip(stored).for_each(|(entry, &stored)| *entry = stored);
        }
        check_factor(&factor).map(|()| Covariance { factor })
    }
}

impl<const N: usize, T: Real> Body<T> for GaussianBody<N, T> {
    type Value = Gaussian<N, T>;

    fn of(value: &Self::Value) -> Self {
        Self {
            mean: (*entries(&value.mean)).into(),
            covariance: Body::of(&value.covariance),
            // A reach is read as at most `T::MAX`, and not every format has an infinity.
            reach: value.reach.map(|reach| reach.map(|x| x.min(T::MAX)).into()),
        }
    }

    fn numbers(&self) -> impl Iterator<Item = T> {
        let reach = self.reach.iter().flatten().copied();
        self.mean.iter().copied().chain(self.covariance.numbers()).chain(reach)
    }

    fn checked(&self) -> Checked<Self::Value> {
        let (mean, reach) = (*whole(&self.mean)?, self.reach.as_ref().map(whole).transpose()?);
        require(all_finite::<Whole<N>, T>(&mean), "the mean is not finite")?;
        let is_size = |x: &T| (T::ZERO..T::INFINITY).contains(x);
        require(reach.into_iter().flatten().all(is_size), "a reach is negative or not finite")?;
        let covariance = self.covariance.checked()?;
        Ok(Gaussian { mean: mean.into(), covariance, reach: reach.copied() })
    }
}

impl<const D1: usize, const D2: usize, T: Real> Body<T> for MvnBody<D1, D2, T> {
    type Value = Mvn<D1, D2, T>;

    fn of(value: &Self::Value) -> Self {
        Self {
            conditional: Body::of(&value.conditional),
            u12: value.u12.map(Vec::from).into(),
            marginal2: Body::of(&value.marginal2),
        }
    }

    fn numbers(&self) -> impl Iterator<Item = T> {
        let u12 = self.u12.iter().flatten().copied();
        self.conditional.numbers().chain(u12).chain(self.marginal2.numbers())
    }

    fn checked(&self) -> Checked<Self::Value> {
        let mut u12 = [[T::ZERO; D1]; D2];
        for (column, stored) in u12.iter_mut().zip(whole(&self.u12)?) {
            *column = *whole(stored)?;
        }
        let (conditional, marginal2) = (self.conditional.checked()?, self.marginal2.checked()?);
        let is_full_rank = conditional.factor().is_full_rank() && marginal2.factor().is_full_rank();
        let joint = Mvn { conditional, u12, marginal2, is_full_rank };
        joint.with_normal(|joint| check_factor(joint.factor)).map(|()| joint)
    }
}

/// All that the kernels take for granted.
fn check_factor<S: Shape, T: Real>(factor: &Factor<S, T>) -> Checked<()> {
    for j in 0..S::LEN {
        let d = factor.d[j];
        let is_pivot = d.is_sign_positive() && (d.is_nil() || !tolerance::underflows(d));
        require(is_pivot, "a pivot is negative or subnormal")?;
        for i in 0..j {
            require(!d.is_nil() || factor.u[j][i].is_nil(), "a zero pivot has a column")?;
        }
    }
    require(factor.check_overflow().is_ok(), "the covariance is not finite")
}

fn whole<E, const N: usize>(list: &Vec<E, N>) -> Checked<&[E; N]> {
    list.as_slice().try_into().or(Err(WRONG_SIZE))
}

fn require(holds: bool, otherwise: &'static str) -> Checked<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}
