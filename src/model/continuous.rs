//! The exact discrete form of ẋ = A x + white noise.
//!
//! ```text
//! F = exp(A dt)      Q = ∫ exp(A t) W exp(A t)ᵀ dt
//! ```
//!
//! dt is halved until A·h is small, both are summed as series for that h, and the step is doubled back. Neither
//! the measure of A·h nor the end of a series depends on the units of the states.
//! Van Loan's exponential of one large matrix holds exp(−A dt), which overflows for a stiff model. It also
//! gives Q as a matrix, whose digits cannot show the thin directions of a chain of integrators.
//!
//! So each column l of W's factor is followed through the step, as exp(A h s)·l = Σ vₘ sᵐ for s from 0 to 1.
//! Written in Legendre's polynomials, which are orthogonal there, the integral has no cross terms:
//!
//! ```text
//! Q = h Σ (2k + 1) cₖcₖᵀ      cₖ = Σ vₘ·m!²/((m − k)!(m + k + 1)!), over m ≥ k
//! ```
//!
//! The cₖ are a factor of Q. Each starts at the k-th power of h, so the tiny ones need no cancellation.

use heapless::Vec;
use nalgebra::SMatrix;

use super::doubling::Doubling;
use crate::distribution::Covariance;
use crate::error::Error;
use crate::factor::{Factor, FactorRef, Image, MatrixRef, Through};
use crate::number::hints::{counted, rolled};
use crate::number::{
    Real, Scalar, check_finite, check_overflow, check_time_step, product, tolerance,
};

/// Noise takes up to 63 terms to reach the last of 64 states, and 20 more give that all its digits.
const TERMS: usize = 84;

/// F and Q for a step `dt` of ẋ = A x + white noise, in any units, and for stiff models too.
///
/// They are as exact as the digits of A allow. A slow state keeps its digits beside a fast one. But a sum of fast
/// states that A conserves, as when two tanks exchange their contents, loses about log₁₀(‖A‖·dt) digits, since the
/// last digit of an entry of A already makes it leak that much.
///
/// `density` is the noise's covariance per unit of time: without A, that of x would grow by it each second.
/// For noise that enters through a matrix L, give [`density.through(&l)`](Covariance::through).
///
/// # Errors
/// [`Error::NotFinite`] with the row of A, [`Error::InvalidTimeStep`], [`Error::Overflow`].
///
/// # Cost
/// That of tens of predictions, and two more for each halving that brings the rates of A·dt below ½. So call it once where
/// dt is fixed, and prefer [`constant_velocity`](crate::constant_velocity) and its kin where they fit.
///
/// ```
/// use condgauss::{Covariance, discretise, nalgebra::{self, matrix, vector}};
///
/// // A bias that forgets itself in 5 ms.
/// let (f, q) = discretise(&matrix![-200.0], &Covariance::from_variances(vector![1.0])?, 0.02)?;
/// approx::assert_relative_eq!(f.x, f64::exp(-4.0), max_relative = 1e-14);
/// approx::assert_relative_eq!(q.variances().x, (1.0 - f.x * f.x) / 400.0, max_relative = 1e-14);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[doc(alias = "discretize", alias = "van_loan")]
pub fn discretise<const N: usize, T: Real>(
    a: &SMatrix<T, N, N>,
    density: &Covariance<N, T>,
    dt: T,
) -> Result<(SMatrix<T, N, N>, Covariance<N, T>), Error> {
    discretise_controlled(a, &SMatrix::<T, N, 0>::from([]), density, dt).map(|(f, _, q)| (f, q))
}

/// F, B and Q for a step `dt` of ẋ = A x + `b` u + white noise, where the input u is constant during the step. They are the
/// matrices that [`Motion::controlled`](crate::Motion::controlled) takes, and B = ∫ exp(A t) dt·`b`. A may be singular.
///
/// # Errors
/// Those of [`discretise`], and [`Error::NotFinite`] with the row of `b`.
///
/// ```
/// use condgauss::{Covariance, discretise_controlled, nalgebra::{self, matrix}};
///
/// // A force moves a mass of 2 kg for 3 s.
/// let (a, b) = (matrix![0.0, 1.0; 0.0, 0.0], matrix![0.0; 0.5]);
/// let (f, b, _) = discretise_controlled(&a, &b, &Covariance::zero(), 3.0)?;
/// assert_eq!((f, b), (matrix![1.0, 3.0; 0.0, 1.0], matrix![2.25; 1.5]));
/// # Ok::<(), condgauss::Error>(())
/// ```
#[doc(alias = "zero-order hold", alias = "c2d")]
#[expect(clippy::type_complexity, reason = "three matrices are the textbook's result")]
pub fn discretise_controlled<const N: usize, const K: usize, T: Real>(
    a: &SMatrix<T, N, N>,
    b: &SMatrix<T, N, K>,
    density: &Covariance<N, T>,
    dt: T,
) -> Result<(SMatrix<T, N, N>, SMatrix<T, N, K>, Covariance<N, T>), Error> {
    check_finite(a)?;
    check_finite(b)?;
    check_time_step(dt)?;
    let (a, half) = (&a.data.0, T::narrowed(0.5));
    let (mut h, mut halvings) = (dt, 0_u32);
    while !is_short(a, h) {
        (h, halvings) = (h * half, halvings + 1);
    }

    // The noise of so short a step could underflow. So it starts as if it had lasted for the whole `span`, and the
    // first doublings take the mean of their two halves in place of the sum.
    let (mut span, mut means) = (dt, halvings);
    while means > 0
        && !tolerance::is_far_from_overflow(density.factor().view().largest_variance() * span)
    {
        (span, means) = (span * half, means - 1);
    }
    let (mut change, mut terms) = ([[T::ZERO; N]; N], Vec::new());
    let mut q = Factor::zero();
    for j in counted(0, N) {
        let mut unit = [T::ZERO; N];
        unit[j] = T::ONE;
        follow(a, h, unit, &mut terms);
        for term in rolled(terms.iter().skip(1).rev()) {
            (0..N).for_each(|i| change[j][i] += term[i]);
        }
        let weight = density.factor().pivots()[j];
        if !weight.is_positive_zero() {
            follow(a, h, density.factor().column(j), &mut terms);
            integrate(&mut terms, weight * span, &mut q)?;
        }
    }
    check_overflow(change.as_flattened())?;
    // This is the mean of exp(A t)·b over the step so far, which cannot underflow as its integral might.
    let mut response = *b;
    for column in rolled(&mut response.data.0) {
        follow(a, h, *column, &mut terms);
        *column = [T::ZERO; N];
        for (m, term) in rolled(terms.iter().enumerate().rev()) {
            (0..N).for_each(|i| column[i] += term[i] / T::narrowed((m + 1) as f64));
        }
    }
    let mut step = Doubling::new(change.into(), Covariance::of(q));
    for doubling in 0..halvings {
        if doubling < means {
            step.q = step.q.scaled(half)?;
        }
        response = (response + product(&step.f, &response)) * half;
        step.double()?;
    }
    response *= dt;
    check_overflow(response.as_slice())?;
    Ok((step.f, response, step.q))
}

/// Whether the norm of A·h is below ½ in some units of the states.
///
/// The least norm that any units give is the spectral radius of |A|·h (Perron and Frobenius). That is below ½ if
/// and only if Gaussian elimination of ½I − |A|·h meets only positive pivots.
#[inline(never)]
fn is_short<const N: usize, T: Real>(a: &[[T; N]; N], h: T) -> bool {
    let mut rates = *a;
    rolled(rates.as_flattened_mut()).for_each(|rate| *rate = rate.absolute() * h);
    for k in counted(0, N) {
        let (column, pivot) = (rates[k], T::narrowed(0.5) - rates[k][k]);
        if !(pivot > T::ZERO) {
            return false;
        }
        for j in counted(k + 1, N) {
            let multiple = rates[j][k] / pivot;
            counted(k + 1, N).for_each(|i| rates[j][i] += column[i] * multiple);
        }
    }
    true
}

/// The vₘ = (A h)ᵐ·`start`/m!, until one adds no digit to any component.
#[inline(never)]
fn follow<const N: usize, T: Real>(
    a: &[[T; N]; N],
    h: T,
    start: [T; N],
    terms: &mut Vec<[T; N], TERMS>,
) {
    terms.clear();
    let (mut term, mut largest, mut m) = (start, [T::ZERO; N], T::ZERO);
    while terms.push(term).is_ok() {
        m += T::ONE;
        let (mut next, mut matters, share) = ([T::ZERO; N], false, h / m);
        for (column, &x) in rolled(a.iter().zip(&term)).filter(|(_, x)| !x.is_nil()) {
            (0..N).for_each(|i| next[i] += column[i] * share * x);
        }
        for i in 0..N {
            // The start does not count, since F − I has digits of its own.
            matters |= next[i].absolute() > T::EPSILON * largest[i];
            largest[i] = largest[i].at_least(next[i].absolute());
        }
        if !matters {
            return;
        }
        term = next;
    }
}

/// Turns the vₘ into the cₖ, and adds `weight`·Σ (2k + 1) cₖcₖᵀ to `q`.
#[inline(never)]
fn integrate<const N: usize, T: Real>(
    terms: &mut [[T; N]],
    weight: T,
    q: &mut Factor<N, T>,
) -> Result<(), Error> {
    let (mut weights, mut rest) = (Vec::<T, TERMS>::new(), &mut *terms);
    let (mut k, mut first) = (T::ZERO, T::ONE);
    while let Some((own, later)) = rest.split_first_mut() {
        let (mut m, mut share) = (k, first);
        own.iter_mut().for_each(|x| *x *= first);
        for term in rolled(&*later) {
            m += T::ONE;
            share *= m * m / ((m - k) * (m + k + T::ONE));
            (0..N).for_each(|i| own[i] += term[i] * share);
        }
        weights.push(weight * (k + k + T::ONE)).ok();
        (k, rest) = (k + T::ONE, later);
        first *= k / (T::narrowed(4.0) * k + T::narrowed(2.0));
    }
    let (before, source) = (*q, FactorRef::diagonal(&weights));
    q.add_without_carries(&Through::new::<TERMS>(terms, source));
    q.edit(|_| Ok(()))?;
    let image = Image::new(MatrixRef::new(terms.as_flattened(), N), source);
    q.settle::<TERMS>(&Image { noise: before.view(), ..image })
}
