//! Bad input names its cause and changes nothing.

use condgauss::Error::*;
use condgauss::nalgebra::{convert, matrix, vector};
use condgauss::{Covariance, Gaussian, Measurement, Motion, Mvn, Real};

use crate::support::*;

in_both_types!(
    bad_covariances,
    bad_indices,
    values_that_are_not_finite,
    overflow_leaves_the_state,
    queries_pass_nan_on,
);

const BAD: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

fn prior<T: Real>() -> Gaussian<2, T> {
    gaussian(vector![0.0, 1.0], matrix![2.0, 1.0; 1.0, 2.0])
}

fn bad_covariances<T: Real>() {
    let new = |m: Matrix<2, 2>| Covariance::<2, T>::new(narrow(m)).unwrap_err();
    assert_eq!(new(matrix![1.0, 0.5; 0.499, 1.0]), NotSymmetric { component: 0 });
    assert_eq!(new(matrix![1.0, 0.0; 0.0, -1e-30]), Indefinite { component: 1 });
    assert_eq!(new(matrix![1.0, 1.0001; 1.0001, 1.0]), Indefinite { component: 1 });
    assert_eq!(new(matrix![0.0, 1e-9; 1e-9, 0.0]), Indefinite { component: 1 });

    let negative = narrow::<T, 2, 1>(vector![1.0, -1.0]);
    assert_eq!(Covariance::from_variances(negative), Err(Indefinite { component: 1 }));
    assert_eq!(Covariance::from_std_devs(negative), Err(Indefinite { component: 1 }));
    for scale in BAD.into_iter().chain([-1.0]) {
        assert_eq!(prior::<T>().covariance().scaled(convert(scale)), Err(InvalidScale));
    }

    // Each block is a covariance, but the whole is not.
    let (zero, one) = (narrow::<T, 1, 1>(vector![0.0]), narrow(matrix![1.0]));
    assert_eq!(Mvn::new(zero, zero, one, one + one, one), Err(Indefinite { component: 1 }));
}

fn bad_indices<T: Real>() {
    let whole = prior::<T>();
    assert_eq!(whole.marginal([2]), Err(IndexOutOfRange { index: 2 }));
    assert_eq!(whole.marginal([1, 1]), Err(RepeatedIndex { index: 1 }));
    assert_eq!(Mvn::split(&whole, [0], [usize::MAX]), Err(IndexOutOfRange { index: usize::MAX }));
    assert_eq!(Mvn::split(&whole, [0], [0]), Err(RepeatedIndex { index: 0 }));
    let joint = Mvn::split(&whole, [0], [1]).unwrap();
    assert_eq!(joint.join::<2>([0], [2]), Err(IndexOutOfRange { index: 2 }));
    assert_eq!(joint.join::<2>([1], [1]), Err(RepeatedIndex { index: 1 }));
}

fn values_that_are_not_finite<T: Real>() {
    let (identity, zero, refusal) =
        (Matrix::identity(), Vector::zeros(), NotFinite { component: 1 });
    for bad in BAD {
        // In the matrix it multiplies a zero of the mean, and is below the diagonal.
        let (v, m) = (vector![1.0, bad], matrix![1.0, 0.0; bad, 1.0]);
        let (one, origin) = (narrow::<T, 2, 2>(identity), narrow::<T, 2, 1>(zero));
        assert_eq!(Covariance::<2, T>::new(narrow(m)), Err(refusal));
        assert_eq!(Covariance::<2, T>::from_factor(narrow(m)), Err(refusal));
        assert_eq!(Covariance::<2, T>::from_variances(narrow(v)), Err(refusal));
        assert_eq!(Gaussian::new(narrow(v), one), Err(refusal));
        assert_eq!(Mvn::new(origin, narrow(v), one, one, one), Err(NotFinite { component: 3 }));

        for before in [prior::<T>(), gaussian(zero, Matrix::zeros())] {
            let noise = covariance(identity);
            assert_eq!(before.affine(&narrow(m), &origin), Err(refusal));
            assert_eq!(before.affine(&one, &narrow(v)), Err(refusal));
            assert_eq!(Mvn::from_observation(&before, &narrow(m), &origin, &noise), Err(refusal));
            let joint = Mvn::from_observation(&before, &one, &origin, &noise).unwrap();
            assert_eq!(joint.condition(&narrow(v)), Err(refusal));

            let mut state = before;
            assert_eq!(state.predict(&narrow(m), &noise), Err(refusal));
            for r in [identity, matrix![2.0, 1.0; 1.0, 2.0], Matrix::zeros()] {
                assert_eq!(update(&mut state, m, zero, r).unwrap_err(), refusal);
                assert_eq!(update(&mut state, identity, v, r).unwrap_err(), refusal);
            }
            assert_eq!(state, before);
        }
    }
}

fn overflow_leaves_the_state<T: Real>() {
    let (max, noise) = (largest::<T>(), covariance::<T, 2>(Matrix::identity()));
    let mut state = prior::<T>();
    // In the second, U and D are finite and only their product is not.
    for f in [matrix![max, 0.0; 0.0, 1.0], matrix![1.0, max.sqrt(); 0.0, 1.0]] {
        assert_eq!(state.predict(&narrow(f), &noise), Err(Overflow));
        assert_eq!(state.affine(&narrow(f), state.mean()), Err(Overflow));
    }
    // The density times the time step overflows, however small G is.
    for g in [0.0, 1.0 / max].map(|g| narrow(vector![g, 0.0])) {
        let (f, density) = (narrow(Matrix::identity()), covariance(matrix![49.0]));
        let motion = Motion::linear(&f, &density).through(&g).over(convert(max));
        assert_eq!(state.advance(&motion), Err(Overflow));
    }
    for (h, z) in [(matrix![max, 0.0], 0.0), (matrix![1.0, 0.0], max)] {
        assert_eq!(update(&mut state, h, vector![z], matrix![1.0]).unwrap_err(), Overflow);
    }
    assert_eq!(state, prior());

    let far = gaussian::<T, 1>(vector![max], matrix![1.0]);
    assert_eq!({ far }.predict(&narrow(matrix![2.0]), far.covariance()), Err(Overflow));
    let vague = covariance::<T, 1>(matrix![max]);
    assert_eq!(vague.sum(&vague), Err(Overflow));
    assert_eq!(vague.scaled(convert(2.0)), Err(Overflow));
    assert_eq!(Covariance::from_std_devs(*far.mean()), Err(Overflow));
    assert_eq!(Covariance::from_factor(*far.mean()), Err(Overflow));
}

fn queries_pass_nan_on<T: Real>() {
    for g in [prior::<T>(), gaussian(Vector::zeros(), matrix![0.0, 0.0; 0.0, 1.0])] {
        let (nan, far) = (narrow(vector![f64::NAN, 0.0]), narrow(Vector::repeat(f64::INFINITY)));
        for answer in [g.ln_pdf(&nan), g.pdf(&nan), g.mahalanobis(&nan), g.density().ln_pdf(&nan)] {
            assert!(wide(answer).is_nan());
        }
        assert_eq!(wide(g.ln_pdf(&far)), f64::NEG_INFINITY);
        assert_eq!(wide(g.mahalanobis(&far)), f64::INFINITY);
        assert!(!g.is_on_support(&nan) && !g.is_on_support(&far));
    }
}

#[test]
fn innovation_has_the_errors_of_update() {
    let r = variance(1.0);
    let reading = Measurement::components([0], vector![1.0], &r).holding(&[7]);
    assert_eq!(
        independent([0.0; 2], [1.0; 2]).innovation(&reading).err(),
        Some(IndexOutOfRange { index: 7 })
    );
}
