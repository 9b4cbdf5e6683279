//! Mixtures, smoothers, noise fits, storage and comparisons, with an `ErrorState` in place of a `Gaussian`.

use approx::{assert_relative_eq, assert_relative_ne};
use condgauss::nalgebra::{
    self, Isometry3, UnitComplex, UnitQuaternion, Vector3, convert, matrix, vector,
};
use condgauss::{
    Accumulator, Angle, Covariance, Dual, ErrorState, FixedLag, Manifold, Measurement, Mixture,
    Motion, NoiseFit, Real, manifold,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::operations::Scalar;
use crate::operations::direction::Direction;
use crate::support::*;

in_both_types!(
    modes_on_both_sides_of_half_a_turn_collapse_to_it,
    a_heading_is_filtered_as_the_unwrapped_number_would_be,
    filters_are_compared_by_their_steps,
    a_restored_filter_goes_on_with_the_same_bits,
);

fn modes_on_both_sides_of_half_a_turn_collapse_to_it<T: Real>() {
    fn check<S: Manifold<Scalar = T>, const N: usize, T: Real>(at: impl Fn(T) -> S) {
        let modes = [3.13, -3.13].map(|angle| {
            ErrorState::<S, N, T>::new(
                at(convert(angle)),
                Covariance::isotropic(convert(1e-4)).unwrap(),
            )
            .unwrap()
        });
        let mixture = Mixture::new(modes, [T::one(); 2]).unwrap();
        let (whole, apart) = (mixture.collapse().unwrap(), std::f64::consts::PI - 3.13);
        near(whole.mahalanobis(&at(T::pi())), 0.0, 100.0 * tolerance::<T>());
        near(whole.covariance().variances()[N - 1], 1e-4 + apart * apart, tolerance::<T>() * 1e-3);
        near(
            mixture.ln_pdf(&at(T::pi())),
            wide(modes[0].ln_pdf(&at(T::pi()))),
            10.0 * tolerance::<T>(),
        );
    }
    check::<_, 1, T>(Angle);
    check::<_, 1, T>(UnitComplex::new);
    check::<_, 3, T>(|angle| UnitQuaternion::from_scaled_axis(Vector3::z() * angle));
    check::<_, 6, T>(|angle| Isometry3::rotation(Vector3::z() * angle));
}

manifold! {
    struct Turning<T>, TurningStep { heading: UnitComplex<T>, rate: T }
}

/// A rotation in the plane is a number but for its wrapping, so a `Gaussian` has the right answers.
fn a_heading_is_filtered_as_the_unwrapped_number_would_be<T: Real>() {
    type X<T> = Turning<Dual<2, T>>;
    let mut plain = gaussian::<T, 2>(vector![2.5, 0.3], matrix![0.1, 0.0; 0.0, 0.01]);
    let start = Turning { heading: UnitComplex::new(plain.mean().x), rate: plain.mean().y };
    let mut filter = ErrorState::new(start, *plain.covariance()).unwrap();
    let assert_same = |filter: &ErrorState<Turning<T>, 2, T>, plain: &condgauss::Gaussian<2, T>| {
        let right = Turning { heading: UnitComplex::new(plain.mean().x), rate: plain.mean().y };
        assert_entries(filter.state().minus(&right).into(), Vector::<2>::zeros());
        assert_covariance(filter.covariance().matrix(), moments(plain).1, tolerance::<T>());
    };
    let (f, h, r) =
        (narrow(matrix![1.0, 1.0; 0.0, 1.0]), narrow(matrix![1.0, 0.0]), variance(convert(0.01)));
    let noises = [0.001, 0.05].map(|q| Covariance::isotropic(convert(q)).unwrap());
    let motion = |k: usize| {
        Motion::incremental_automatic(
            |x: &X<T>| TurningStep { heading: x.rate, ..Default::default() },
            &noises[k],
        )
    };
    let switching = narrow(matrix![0.9, 0.1; 0.2, 0.8]);

    let (mut plain_modes, mut modes) = (
        Mixture::new([plain; 2], [T::one(); 2]).unwrap(),
        Mixture::new([filter; 2], [T::one(); 2]).unwrap(),
    );
    let (mut plain_window, mut window) =
        (FixedLag::<2, 3, T>::new(), FixedLag::<2, 3, T, _>::new());
    let (mut q_fits, mut r_fits) = ([NoiseFit::new(); 2], [NoiseFit::new(); 2]);
    for z in [2.8, 3.15, 3.3, 3.9, 4.6].map(convert::<f64, T>) {
        let plain_reading = Measurement::linear(&h, vector![z], &r);
        let reading = Measurement::automatic(|x: &X<T>| x.heading, UnitComplex::new(z), &r);
        plain_modes.advance(&switching, |k, mode| mode.predict(&f, &noises[k])).unwrap();
        modes.advance(&switching, |k, mode| mode.advance(&motion(k))).unwrap();
        let (right, got) =
            (plain_modes.update(&plain_reading).unwrap(), modes.update(&reading).unwrap());
        assert_close(got.ln_likelihood(), wide(right.ln_likelihood()));
        assert_same(&modes.collapse().unwrap(), &plain_modes.collapse().unwrap());

        let (plain_step, step) = (
            plain.advance_recorded(&Motion::linear(&f, &noises[0])).unwrap(),
            filter.advance_recorded(&motion(0)).unwrap(),
        );
        plain.update(&plain_reading).and(filter.update(&reading)).unwrap();
        plain_window.push(plain_step);
        window.push(step);
        assert_same(&window.oldest(&filter).unwrap(), &plain_window.oldest(&plain).unwrap());

        q_fits[0]
            .push_step(&plain, &plain_step, &f)
            .and(q_fits[1].push_motion(&filter, &step, &motion(0)))
            .unwrap();
        r_fits[0]
            .push_reading(&plain, &h, [Some(z)], &r)
            .and(r_fits[1].push_measurement(&filter, &reading))
            .unwrap();
    }
    assert_covariance(
        q_fits[1].whole().unwrap().matrix(),
        q_fits[0].whole().unwrap().matrix().map(wide),
        tolerance::<T>(),
    );
    assert_covariance(
        r_fits[1].whole().unwrap().matrix(),
        r_fits[0].whole().unwrap().matrix().map(wide),
        tolerance::<T>(),
    );
}

manifold! {
    struct Body<T>, BodyStep { pan: Angle<T>, attitude: UnitQuaternion<T>, sun: Direction<T> }
}

fn body<T: Real>(step: Vector<6>) -> ErrorState<Body<T>, 6, T> {
    let p = Matrix::from_fn(wave) * Matrix::<6, 6>::from_fn(wave).transpose() + Matrix::identity();
    ErrorState::new(Body::default().plus(&narrow::<T, 6, 1>(step).into()), covariance(p)).unwrap()
}

fn filters_are_compared_by_their_steps<T: Real>() {
    let (pi, close) = (std::f64::consts::PI, convert(tolerance::<T>()));
    let at = |pan, turn| body::<T>(vector![pan, 0.0, 0.0, turn, 0.1, 0.0]);
    assert_relative_eq!(
        at(pi - 4.0 * epsilon::<T>(), 1.0),
        at(pi + 4.0 * epsilon::<T>(), 1.0 - 2.0 * pi),
        max_relative = close,
        epsilon = close
    );
    assert_relative_ne!(at(1.0, 1.0), at(1.0, 1.01), max_relative = close, epsilon = close);
}

fn a_restored_filter_goes_on_with_the_same_bits<T: Scalar>() {
    fn check<V: Serialize + DeserializeOwned + Copy>(value: V, go_on: impl Fn(&mut V)) {
        let (bytes, text) =
            (postcard::to_allocvec(&value).unwrap(), serde_json::to_string(&value).unwrap());
        let ends =
            [value, postcard::from_bytes(&bytes).unwrap(), serde_json::from_str(&text).unwrap()]
                .map(|mut value| {
                    go_on(&mut value);
                    postcard::to_allocvec(&value).unwrap()
                });
        assert!(ends[0] != bytes && ends[1] == ends[0] && ends[2] == ends[0]);
        for place in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[place] ^= 4;
            assert!(postcard::from_bytes::<V>(&damaged).is_err(), "byte {place}");
        }
    }
    let (r, mut filter) =
        (Covariance::isotropic(T::one()).unwrap(), body::<T>(Vector::from_fn(wave)));
    let reading = Measurement::automatic(
        |x: &Body<Dual<1, T>>| x.attitude * x.sun.0 * x.pan.0,
        Vector3::x(),
        &r,
    );
    filter.update(&reading).unwrap();
    check(filter, |filter| _ = filter.update(&reading).unwrap());
    check(Mixture::new([filter, body(Vector::zeros())], [T::one(), T::zero()]).unwrap(), |modes| {
        _ = modes.update(&reading).unwrap()
    });
    let mut samples = Accumulator::<3, T>::new();
    (0..9).for_each(|k| samples.push(&narrow(Vector::from_fn(|i, _| wave(i, k)))).unwrap());
    check(samples, |samples| samples.push(&Vector3::x()).unwrap());
}

/// These were written by the first release that stores such values.
#[test]
fn stored_samples_open_and_edits_that_break_them_are_refused() {
    fn cause<V: Serialize + DeserializeOwned>(name: &str, path: &str, edit: Value) -> String {
        let file =
            |ending| format!("{}/tests/stored/v2-{name}.{ending}", env!("CARGO_MANIFEST_DIR"));
        let value: V = postcard::from_bytes(&std::fs::read(file("postcard")).unwrap()).unwrap();
        let text = std::fs::read_to_string(file("json")).unwrap();
        assert_eq!(serde_json::to_string(&value).unwrap(), text.trim());
        let mut stored: Value = serde_json::from_str(&text).unwrap();
        assert!(serde_json::from_value::<V>(stored.clone()).is_ok());
        *stored.pointer_mut(&format!("/v2/value/{path}")).unwrap() = edit;
        serde_json::from_value::<V>(stored).err().unwrap().to_string()
    }
    type Filter = ErrorState<Body<f32>, 6, f32>;
    assert!(cause::<Filter>("error-state", "state/1", json!(3.0)).contains("unit length"));
    assert!(
        cause::<Filter>("error-state", "state/0", json!(0.25)).contains("differs from the mean")
    );
    assert!(cause::<Filter>("error-state", "state", json!([0.0])).contains("dimension"));
    assert!(
        cause::<Mixture<2, 1, f32>>("mixture", "weights/0", json!(0.9)).contains("probabilities")
    );
    assert!(cause::<Accumulator<2, f32>>("accumulator", "lowest/0", json!(9.0)).contains("range"));
}
