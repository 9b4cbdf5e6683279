//! Inputs are written in `f64` and rounded to the type under test; results come back as `f64`.

// Each test program uses a part.
#![allow(dead_code)]

pub mod fractions;

use condgauss::nalgebra::{SMatrix, SVector, convert, convert_unchecked};
use condgauss::{Covariance, Error, Gaussian, Innovation, Measurement, Real};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rand::{SeedableRng, distr::Distribution, rngs::StdRng};
use serde_json::Value;

/// Makes two tests of each generic function that it names.
macro_rules! in_both_types {
    ($($test:ident),+ $(,)?) => {
        mod in_f32 {
            $(#[test] fn $test() { super::$test::<f32>() })+
        }
        mod in_f64 {
            $(#[test] fn $test() { super::$test::<f64>() })+
        }
    };
}

pub type Matrix<const R: usize, const C: usize> = SMatrix<f64, R, C>;
pub type Vector<const N: usize> = SVector<f64, N>;

pub fn narrow<T: Real, const R: usize, const C: usize>(m: Matrix<R, C>) -> SMatrix<T, R, C> {
    m.map(convert)
}

pub fn wide<T: Real>(x: T) -> f64 {
    convert_unchecked(x)
}

pub fn stacked(x1: Vector<2>, x2: Vector<3>) -> Vector<5> {
    Vector::from_iterator(x1.iter().chain(&x2).copied())
}

pub fn epsilon<T: Real>() -> f64 {
    wide(T::default_epsilon())
}

pub fn largest<T: Real>() -> f64 {
    wide(T::max_value().unwrap())
}

/// For well-conditioned problems.
pub fn tolerance<T: Real>() -> f64 {
    1000.0 * epsilon::<T>()
}

pub fn covariance<T: Real, const N: usize>(matrix: Matrix<N, N>) -> Covariance<N, T> {
    Covariance::new(narrow(matrix)).unwrap()
}

pub fn gaussian<T: Real, const N: usize>(mean: Vector<N>, p: Matrix<N, N>) -> Gaussian<N, T> {
    Gaussian::new(narrow(mean), narrow(p)).unwrap()
}

pub fn variance<T: Real>(variance: T) -> Covariance<1, T> {
    Covariance::from_variances([variance].into()).unwrap()
}

pub fn independent<const N: usize, T: Real>(mean: [T; N], variances: [T; N]) -> Gaussian<N, T> {
    let covariance = Covariance::from_variances(variances.into()).unwrap();
    Gaussian::from_covariance(mean.into(), covariance).unwrap()
}

pub fn update<T: Real, const M: usize, const N: usize>(
    state: &mut Gaussian<N, T>,
    h: Matrix<M, N>,
    z: Vector<M>,
    r: Matrix<M, M>,
) -> Result<Innovation<M, T>, Error> {
    state.update(&Measurement::linear(&narrow(h), narrow(z), &covariance(r)))
}

pub fn moments<T: Real, const N: usize>(g: &Gaussian<N, T>) -> (Vector<N>, Matrix<N, N>) {
    (g.mean().map(wide), g.covariance().matrix().map(wide))
}

#[track_caller]
pub fn near<T: Real>(got: T, right: f64, tolerance: f64) {
    assert!((wide(got) - right).abs() <= tolerance, "got {got}, right {right} ± {tolerance}");
}

#[track_caller]
pub fn assert_close<T: Real>(got: T, expected: f64) {
    let allowed = tolerance::<T>() * expected.abs().max(1.0);
    assert!((wide(got) - expected).abs() <= allowed, "{got} is not {expected}");
}

#[track_caller]
pub fn assert_entries<T: Real, const R: usize, const C: usize>(
    got: SMatrix<T, R, C>,
    expected: Matrix<R, C>,
) {
    got.iter().zip(&expected).for_each(|(&got, &expected)| assert_close(got, expected));
}

/// Compares in units of the expected standard deviations, so a zero variance must be exact.
#[track_caller]
pub fn assert_moments<T: Real, const N: usize>(
    got: &Gaussian<N, T>,
    (mean, p): (Vector<N>, Matrix<N, N>),
) {
    let (got_mean, got_p) = moments(got);
    let (sd, t) = (p.diagonal().map(f64::sqrt), tolerance::<T>());
    let close = (got_mean - mean).abs() <= (sd + mean.abs()) * t
        && (got_p - p).abs() <= sd * t * sd.transpose();
    assert!(close, "{got} is not mean {mean} covariance {p}");
}

/// Every random input follows from this. It is 1, or the environment's `SEED`, and any must pass.
pub fn seed() -> u64 {
    std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap())
}

/// Runs `test` on 100 draws.
pub fn for_all<S: Strategy>(inputs: S, test: impl Fn(S::Value)) {
    for_some(100, inputs, test);
}

pub fn for_some<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed()),
        max_shrink_iters: cases * 4,
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        test(input);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Entries within ±2, a third of them zero, so that the kernels find structure.
pub fn any_matrix<const R: usize, const C: usize>() -> impl Strategy<Value = Matrix<R, C>> {
    let entry = prop_oneof![1 => Just(0.0), 2 => (-200..=200).prop_map(|n| f64::from(n) / 100.0)];
    prop::collection::vec(entry, R * C).prop_map(Matrix::from_iterator)
}

/// Positive definite, and either diagonal or correlated.
pub fn any_covariance<const N: usize>() -> impl Strategy<Value = Matrix<N, N>> {
    (any_matrix::<N, N>(), prop::bool::weighted(0.25)).prop_map(|(g, diagonal)| {
        let p = g * g.transpose() + Matrix::identity() * 0.5;
        if diagonal { Matrix::from_diagonal(&p.diagonal()) } else { p }
    })
}

pub fn any_moments<const N: usize>() -> impl Strategy<Value = (Vector<N>, Matrix<N, N>)> {
    (any_matrix(), any_covariance())
}

/// A fixed pattern, for matrices too large to draw.
pub fn wave(i: usize, j: usize) -> f64 {
    ((3 * i + 7 * j + i * j) as f64).sin()
}

/// Factors from 1e-6 to 1e6.
pub fn any_units<const N: usize>() -> impl Strategy<Value = Vector<N>> {
    prop::collection::vec(-6.0..6.0, N)
        .prop_map(|powers| Vector::from_iterator(powers.into_iter().map(|p| 10f64.powf(p))))
}

/// The same `count` draws every time.
pub fn draws<T: Real, const N: usize>(from: &Gaussian<N, T>, count: usize) -> Vec<SVector<T, N>> {
    from.sample_iter(StdRng::seed_from_u64(seed())).take(count).collect()
}

/// The textbook update, in `f64`: the gain for the components that `movable` lets move, and the
/// Joseph form, which holds for any gain. Also returns the NIS.
pub fn joseph<const M: usize, const N: usize>(
    (mean, p): (Vector<N>, Matrix<N, N>),
    (h, z, r): (Matrix<M, N>, Vector<M>, Matrix<M, M>),
    movable: Vector<N>,
) -> ((Vector<N>, Matrix<N, N>), f64) {
    let (y, s_inverse) = (z - h * mean, (h * p * h.transpose() + r).try_inverse().unwrap());
    let k = Matrix::from_diagonal(&movable) * p * h.transpose() * s_inverse;
    let a = Matrix::identity() - k * h;
    ((mean + k * y, a * p * a.transpose() + k * r * k.transpose()), y.dot(&(s_inverse * y)))
}

/// A section of `tests/cases/tuning.json`.
pub fn outside_answers(section: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../cases/tuning.json")).unwrap()[section].take()
}

/// A matrix that is written row by row.
pub fn rows<const R: usize, const C: usize>(value: &Value) -> Matrix<R, C> {
    Matrix::from_fn(|i, j| value[i][j].as_f64().unwrap())
}

/// Compares in units of the right standard deviations.
#[track_caller]
pub fn assert_covariance<T: Real, const N: usize>(
    got: SMatrix<T, N, N>,
    right: Matrix<N, N>,
    allowed: f64,
) {
    let sd = right.diagonal().map(|variance| variance.abs().sqrt() + 1e-9 * epsilon::<T>());
    let miss = (got.map(wide) - right).component_div(&(sd * sd.transpose()));
    assert!(
        miss.iter().all(|miss| miss.abs() <= allowed),
        "{got} is not {right}: {:e}",
        miss.amax()
    );
}

/// A state that is the list of the events run on it, with the time before each, so that any slip of order or time
/// shows.
pub type Journal<Tick> = Vec<(Tick, usize)>;

pub fn record<Tick>(
    journal: &mut Journal<Tick>,
    elapsed: Tick,
    &event: &usize,
) -> Result<(), Error> {
    journal.push((elapsed, event));
    Ok(())
}

/// The Jacobian at zero, by a difference of fourth order, which is good to about 1e-12.
pub fn differences<const M: usize, const N: usize>(
    f: impl Fn(Vector<N>) -> Vector<M>,
) -> Matrix<M, N> {
    let column = |h: Vector<N>| ((f(h) - f(-h)) * 8.0 - (f(h * 2.0) - f(-h * 2.0))) / 12e-3;
    Matrix::from_columns(&std::array::from_fn::<_, N, _>(|j| {
        column(Vector::from_fn(|i, _| if i == j { 1e-3 } else { 0.0 }))
    }))
}
