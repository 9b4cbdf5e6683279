//! `given`, `condition_on` and `intersect`, at every rank.

use std::array;

use condgauss::nalgebra::{self, matrix, vector};
use condgauss::{Covariance, Error, Gaussian, Mvn, Real};
use proptest::prelude::*;

use crate::support::fractions;
use crate::support::*;

in_both_types!(
    given_agrees_with_exact_fractions,
    given_refuses_what_cannot_be,
    given_holds_on_kernels_that_are_singular_to_rounding,
    condition_on_agrees_with_exact_fractions,
    condition_on_refuses_a_distribution_off_the_support,
    intersect_agrees_with_a_direct_search,
    intersect_keeps_what_either_knows_exactly,
    a_joint_answers_as_the_whole_does,
);

/// Quarters within ±2, so that their products and sums are exact in both types.
fn any_quarters<const R: usize, const C: usize>() -> impl Strategy<Value = Matrix<R, C>> {
    prop::collection::vec((-8..=8).prop_map(|n| f64::from(n) / 4.0), R * C)
        .prop_map(Matrix::from_iterator)
}

/// A mean, and a square root of a covariance of any rank. Its rows are far from dependent, unless they are so exactly.
fn any_root() -> impl Strategy<Value = (Vector<5>, Matrix<5, 5>)> {
    let rows = prop::array::uniform5((0..6_usize, prop::sample::select(vec![-2.0, 0.5, 1.0])));
    (any_quarters(), any_quarters::<5, 5>(), rows, any::<bool>()).prop_map(
        |(mean, g, rows, is_full)| {
            let g = g + Matrix::identity() * 8.0;
            let entry = |i: usize, j| g.get((rows[i].0, j)).map_or(0.0, |entry| entry * rows[i].1);
            (mean, if is_full { g } else { Matrix::from_fn(entry) })
        },
    )
}

fn of_root<T: Real, const N: usize, const K: usize>(
    mean: Vector<N>,
    root: Matrix<N, K>,
) -> Gaussian<N, T> {
    Gaussian::from_covariance(narrow(mean), Covariance::from_factor(narrow(root)).unwrap()).unwrap()
}

fn given_agrees_with_exact_fractions<T: Real>() {
    for_all(
        (any_root(), any_quarters::<5, 1>(), any::<[bool; 5]>()),
        |((mean, root), w, is_known)| {
            let x = mean + root * w;
            let known = array::from_fn(|i| is_known[i].then_some(x[i]));
            let got = of_root::<T, 5, 5>(mean, root)
                .given(known.map(|x| x.map(nalgebra::convert)))
                .unwrap();
            let (right_mean, right) = fractions::given((mean, root), known);
            assert!((moments(&got).0 - right_mean).amax() <= 16.0 * tolerance::<T>());
            assert_covariance(got.covariance().matrix(), right, tolerance::<T>());
            assert!((0..5).all(|i| !is_known[i] || wide(got.mean()[i]) == x[i]));
        },
    );
}

fn given_refuses_what_cannot_be<T: Real>() {
    let twins = gaussian::<T, 2>(vector![0.0, 0.0], matrix![1.0, 1.0; 1.0, 1.0]);
    let given = |a: f64, b: f64| twins.given([a, b].map(|x| Some(nalgebra::convert(x))));
    assert!(matches!(given(1.0, 1.001), Err(Error::OutsideSupport { .. })));
    assert!(matches!(given(1.0, f64::NAN), Err(Error::NotFinite { .. })));
    assert_eq!(twins.given([None, None]), Ok(twins));
}

/// A sum of kernels is a function that the process can take. For that, the error of the mean is at most the function's norm times
/// the standard deviation that is left.
fn given_holds_on_kernels_that_are_singular_to_rounding<T: Real>() {
    let run = || {
        for (length, every) in [(3.0, 2), (8.0, 3), (8.0, 13), (30.0, 2), (30.0, 7), (200.0, 5)] {
            let kernel = Matrix::<64, 64>::from_fn(|i, j| {
                (-((i as f64 - j as f64) / length).powi(2) / 2.0).exp()
            });
            let weights = Vector::<64>::from_fn(|i, _| wave(i, every) / 4.0);
            let (truth, norm) = (kernel * weights, weights.dot(&(kernel * weights)).sqrt());
            let known = array::from_fn(|i| (i % every == 0).then(|| nalgebra::convert(truth[i])));
            let (mean, p) =
                moments(&gaussian::<T, 64>(Vector::zeros(), kernel).given(known).unwrap());
            for i in 0..64 {
                let allowed = norm * (p[(i, i)].sqrt() + 30.0 * epsilon::<T>().sqrt());
                near(mean[i], truth[i], allowed);
                assert!(p[(i, i)] <= if i % every == 0 { 0.0 } else { 1.0 });
                // No worse than from the nearest known neighbour below.
                let from_one = 1.0 - kernel[(i, i - i % every)].powi(2);
                assert!(p[(i, i)] <= from_one + tolerance::<T>(), "{length} {every} {i}");
            }
        }
    };
    // Unoptimised, a few dozen matrices of this size fill a test's own stack.
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(1 << 25).spawn_scoped(scope, run).unwrap();
    });
}

fn condition_on_agrees_with_exact_fractions<T: Real>() {
    for_some(40, (any_root(), any_quarters::<5, 3>(), 0..3_usize), |((mean, root), w, rank)| {
        let joint = Mvn::split(&of_root::<T, 5, 5>(mean, root), [0, 1], [2, 3, 4]).unwrap();
        // The first column moves the mean of x₂, and the others are its new spread.
        let moves = root * Matrix::<5, 3>::from_fn(|i, j| if j <= rank { w[(i, j)] } else { 0.0 });
        let exact = |mean: Vector<5>, j: usize| {
            let known = array::from_fn(|i| (i >= 2).then(|| mean[i] + moves[(i, j)]));
            let (mean, p) = fractions::given((mean, root), known);
            (mean.xy(), p.fixed_view::<2, 2>(0, 0).into_owned())
        };
        let (right_mean, mut right) = exact(mean, 0);
        for (shift, _) in [1, 2].map(|j| exact(Vector::zeros(), j)) {
            right += shift * shift.transpose();
        }
        let x2 = of_root(
            (mean + moves.column(0)).fixed_rows::<3>(2).into(),
            moves.fixed_view::<3, 2>(2, 1).into(),
        );
        let (got_mean, got) = moments(&joint.condition_on(&x2).unwrap());
        assert!((got_mean - right_mean).amax() <= 16.0 * tolerance::<T>());
        assert!((got - right).amax() <= tolerance::<T>() * (1.0 + right.amax()), "{got} {right}");
    });
}

fn condition_on_refuses_a_distribution_off_the_support<T: Real>() {
    let whole = of_root::<T, 3, 2>(Vector::zeros(), matrix![1.0, 1.0; 0.0, 1.0; 0.0, 1.0]);
    let joint = Mvn::split(&whole, [0], [1, 2]).unwrap();
    for x2 in [
        gaussian(vector![0.0, 0.0], Matrix::identity()),
        gaussian(vector![0.0, 1.0], Matrix::zeros()),
    ] {
        assert!(matches!(joint.condition_on(&x2), Err(Error::OutsideSupport { .. })));
    }
}

fn intersect_agrees_with_a_direct_search<T: Real>() {
    for_some(30, (any_moments::<3>(), any_moments::<3>()), |((a, pa), (b, pb))| {
        let (ia, ib) = (pa.try_inverse().unwrap(), pb.try_inverse().unwrap());
        let information = |w: f64| ia * w + ib * (1.0 - w);
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..60 {
            let (left, right) = ((2.0 * low + high) / 3.0, (low + 2.0 * high) / 3.0);
            if information(left).determinant() < information(right).determinant() {
                low = left
            } else {
                high = right
            }
        }
        let p = information(low).try_inverse().unwrap();
        let mean = p * (ia * a * low + ib * b * (1.0 - low));
        // A search finds a flat peak to half the digits.
        let allowed = 20.0 * tolerance::<T>() + 1e-5;
        let (first, second) = (gaussian::<T, 3>(a, pa), gaussian::<T, 3>(b, pb));
        let fused = first.intersect(&second).unwrap();
        assert_covariance(fused.covariance().matrix(), p, allowed);
        assert!((moments(&fused).0 - mean).amax() <= 4.0 * allowed);

        // The same on a slanted support in a larger space.
        let map = matrix![1.0, 0.0, 0.0; 1.0, -2.0, 0.0; 0.0, 1.0, 0.0; 0.0, 0.0, 1.0];
        let [first, second] =
            [first, second].map(|x| x.affine(&narrow(map), &narrow(Vector::zeros())).unwrap());
        let fused = first.intersect(&second).unwrap();
        assert_eq!(fused.covariance().rank(), 3);
        assert_covariance(fused.covariance().matrix(), map * p * map.transpose(), allowed);
        assert!((moments(&fused).0 - map * mean).amax() <= 12.0 * allowed);
        assert_moments(&first.intersect(&first).unwrap(), moments(&first));
    });
}

fn intersect_keeps_what_either_knows_exactly<T: Real>() {
    let first = gaussian::<T, 2>(vector![1.0, 0.0], matrix![0.0, 0.0; 0.0, 4.0]);
    let second = gaussian::<T, 2>(vector![0.0, 2.0], matrix![1.0, 0.0; 0.0, 0.0]);
    assert_moments(&first.intersect(&second).unwrap(), (vector![1.0, 2.0], Matrix::zeros()));
    let elsewhere = gaussian::<T, 2>(vector![3.0, 0.0], matrix![0.0, 0.0; 0.0, 1.0]);
    assert!(matches!(first.intersect(&elsewhere), Err(Error::OutsideSupport { .. })));
}

fn a_joint_answers_as_the_whole_does<T: Real>() {
    for_all((any_root(), any_quarters::<5, 1>(), any::<bool>()), |((mean, root), w, is_drawn)| {
        let whole = of_root::<T, 5, 5>(mean, root);
        let joint = Mvn::split(&whole, [0, 1], [2, 3, 4]).unwrap();
        let x = narrow(mean + if is_drawn { root * w } else { w });
        let (x1, x2) = (x.xy(), x.fixed_rows::<3>(2).into());
        assert_eq!(joint.is_on_support(&x1, &x2), whole.is_on_support(&x));
        if whole.is_on_support(&x) {
            assert_close(joint.mahalanobis(&x1, &x2), wide(whole.mahalanobis(&x)));
        }
        let cast: Gaussian<5, f32> = joint.cast().unwrap().join([0, 1], [2, 3, 4]).unwrap();
        assert_moments(&cast, (mean, root * root.transpose()));
        assert_eq!(cast.covariance().rank(), whole.covariance().rank());
    });
}
