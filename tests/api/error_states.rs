//! The error-state filter, against one that takes its Jacobians from differences of nalgebra's rotations.

use condgauss::nalgebra::{self, Quaternion, UnitQuaternion, Vector2, Vector3, convert, vector};
use condgauss::{
    Angle, Covariance, Dual, Error, ErrorState, Gate, Manifold, Measurement, Motion, Number, Real,
    manifold, rotation_exp, wrap_angle,
};

use crate::support::*;

in_both_types!(
    a_step_is_the_textbook_one,
    a_reading_of_a_rotation_is_injected,
    iterating_finds_a_rotation_far_away,
    an_exact_rotation_may_be_repeated,
    fields_are_named,
    a_new_heading_keeps_the_tilt_of_the_body,
    what_is_refused_changes_nothing,
    smoothing_without_noise_runs_the_last_state_backwards,
    turns_below_the_last_digit_add_up,
);

manifold! {
    struct Mount<T>, MountStep { pan: Angle<T>, rate: T }
}
manifold! {
    struct State<T>, Step { place: Vector2<T>, attitude: UnitQuaternion<T>, mount: Mount<T> }
}
type Filter<T> = ErrorState<State<T>, 7, T>;
type X<T> = State<Dual<2, T>>;

fn plus(x: &State<f64>, e: Vector<7>) -> State<f64> {
    let attitude = UnitQuaternion::from_scaled_axis(vector![e[2], e[3], e[4]]) * x.attitude;
    let mount = Mount { pan: Angle(x.mount.pan.0 + e[5]), rate: x.mount.rate + e[6] };
    State { place: x.place + e.xy(), attitude, mount }
}

fn minus(a: &State<f64>, b: &State<f64>) -> Vector<7> {
    let (place, turn) = (a.place - b.place, (a.attitude / b.attitude).scaled_axis());
    let (pan, rate) = (wrap_angle(a.mount.pan.0 - b.mount.pan.0), a.mount.rate - b.mount.rate);
    vector![place.x, place.y, turn.x, turn.y, turn.z, pan, rate]
}

fn cast<A: Real, B: Real>(x: &State<A>) -> State<B> {
    let to = |x: A| convert(wide(x));
    let attitude = UnitQuaternion::new_normalize(x.attitude.coords.map(to).into());
    State {
        place: x.place.map(to),
        attitude,
        mount: Mount { pan: Angle(to(x.mount.pan.0)), rate: to(x.mount.rate) },
    }
}

fn filter<T: Real>((mean, p): (Vector<7>, Matrix<7, 7>)) -> (Filter<T>, State<f64>) {
    let state = plus(&State::default(), mean * 1.5);
    (Filter::new(cast(&state), covariance(p)).unwrap(), state)
}

#[track_caller]
fn assert_state<T: Real>(got: &Filter<T>, state: &State<f64>, p: Matrix<7, 7>) {
    let (allowed, sd) = (tolerance::<T>().max(1e-9), p.diagonal().map(f64::sqrt));
    assert!(minus(&cast(got.state()), state).amax() < allowed, "{got:?} is not {state:?}");
    assert!(
        (got.covariance().matrix().map(wide) - p).abs() <= sd * allowed * sd.transpose(),
        "{got:?} has not {p}"
    );
    assert!(got.state().mount.pan.0.abs() <= T::pi());
    near(got.state().attitude.norm(), 1.0, 2.0 * epsilon::<T>());
}

/// Its turn is in neither frame alone, and large.
fn change<U: Number>(x: &State<U>, gyro: &Vector3<U>) -> Step<U> {
    let attitude =
        x.attitude * gyro * x.mount.rate + x.place.push(x.mount.pan.0.sin()) * convert::<_, U>(0.2);
    Step {
        place: (x.attitude * Vector3::x()).xy(),
        attitude,
        mount: MountStep { pan: x.mount.rate, rate: U::zero() },
    }
}

fn a_step_is_the_textbook_one<T: Real>() {
    for_some(30, (any_moments(), any_covariance(), any_covariance::<3>()), |(prior, q, noise)| {
        let ((start, state), gyro) = (filter::<T>(prior), vector![0.2, -0.1, 0.3]);
        let moved = |x: State<f64>, gyro| plus(&x, change(&x, &gyro).into());
        let next = moved(state, gyro);
        let f = differences(|e| minus(&moved(plus(&state, e), gyro), &next));
        let g = differences(|e: Vector<7>| minus(&moved(state, gyro + e.xyz()), &next))
            .fixed_columns::<3>(0)
            .into_owned();
        let (p, through) = (f * prior.1 * f.transpose() + q, g * noise * g.transpose());

        let ([mut a, mut b, mut c, mut d], q, noise) =
            ([start; 4], covariance(q), covariance(noise));
        let whole = |x: &X<T>, u: &_| x.plus(&change(x, u));
        a.advance(&Motion::incremental_automatic(|x: &X<T>| change(x, &gyro.cast()), &q)).unwrap();
        b.advance(&Motion::automatic(|x: &X<T>| whole(x, &gyro.cast()), &q)).unwrap();
        c.advance(&Motion::incremental_driven(change::<Dual<1, T>>, narrow(gyro), &noise, &q))
            .unwrap();
        d.advance(&Motion::driven(whole, narrow(gyro), &noise, &q)).unwrap();
        [(a, p), (b, p), (c, p + through), (d, p + through)]
            .iter()
            .for_each(|(got, p)| assert_state(got, &next, *p));
    });
}

/// A camera on the mount.
fn camera<U: Number>(x: &State<U>) -> UnitQuaternion<U> {
    x.attitude * rotation_exp(&(Vector3::z() * x.mount.pan.0))
}

fn a_reading_of_a_rotation_is_injected<T: Real>() {
    for_some(
        30,
        (any_moments(), any_covariance::<3>(), any_matrix::<3, 1>()),
        |(prior, r, turn)| {
            let (mut got, state) = filter::<T>(prior);
            let z = UnitQuaternion::from_scaled_axis(turn / 2.0) * camera(&state);
            let h = differences(|e| (camera(&plus(&state, e)) / camera(&state)).scaled_axis());
            let linear = (h, turn / 2.0, r);
            let ((step, p), nis) = joseph((Vector::zeros(), prior.1), linear, Vector::repeat(1.0));

            let (r, z) = (covariance(r), UnitQuaternion::new_unchecked(narrow(z.coords).into()));
            let reading = Measurement::automatic(camera::<Dual<2, T>>, z, &r);
            near(got.innovation(&reading).unwrap().nis(), nis, tolerance::<T>().max(1e-9));
            got.update(&reading).unwrap();
            assert_state(&got, &plus(&state, step), p);
        },
    );
}

fn iterating_finds_a_rotation_far_away<T: Real>() {
    let (mut got, _) = filter::<T>((Vector::zeros(), Matrix::identity()));
    let truth = UnitQuaternion::from_scaled_axis(vector![0.6, -0.7, 0.5]);
    let axes = |q: &UnitQuaternion<Dual<2, T>>| {
        (q * Vector3::x()).push((q * Vector3::y()).z).push((q * Vector3::y()).x)
    };
    let z = axes(&truth.cast()).map(Dual::value);
    let r = covariance(Matrix::<5, 5>::identity() * 1e-8);
    got.update(&Measurement::automatic(|x: &X<T>| axes(&x.attitude), z, &r).iterated(10)).unwrap();
    assert!(cast::<T, f64>(got.state()).attitude.angle_to(&truth) < 1e-5);
    assert!(wide(got.std_devs().attitude.max()) < 3e-4);
}

fn an_exact_rotation_may_be_repeated<T: Real>() {
    for_some(30, (any_moments(), any_matrix::<3, 1>()), |(prior, turn)| {
        let (mut got, exact) = (filter::<T>(prior).0, Covariance::<3, T>::zero());
        let z = rotation_exp(&narrow(turn / 2.0)) * got.state().attitude;
        let reading = |z| Measurement::automatic(|x: &X<T>| x.attitude, z, &exact);
        for freedom in [3, 0, 0] {
            assert_eq!(got.update(&reading(z)).unwrap().degrees_of_freedom(), freedom);
        }
        let other = rotation_exp(&narrow(Vector::x() * 1e-3)) * z;
        assert!(matches!(got.update(&reading(other)), Err(Error::OutsideSupport { .. })));
    });
}

fn fields_are_named<T: Real>() {
    let sd = vector![1.0, 2.0, 0.03, 0.04, 0.5, 0.6, 7.0];
    let (mut got, _) =
        filter::<T>((Vector::zeros(), Matrix::from_diagonal(&sd.component_mul(&sd))));
    assert_eq!(got.indices(|x| vector![x.mount.rate, x.attitude.z, x.place.x]), [6, 4, 0]);
    assert_entries(got.std_devs().attitude, vector![0.03, 0.04, 0.5]);
    assert_entries(
        got.marginal(|x| x.place.yx()).unwrap().covariance().std_devs(),
        vector![2.0, 1.0],
    );
    assert_eq!(got.cap_variance(|x| x.mount.rate, convert(4.0)), Ok(true));
    assert_close(got.std_devs().mount.rate, 2.0);

    // A compass, in a field that dips.
    let (field, r) = (vector![0.0, 0.5, -0.8], covariance(Matrix::<3, 3>::identity() * 1e-4));
    let (tilt, z) = (got.indices(|x| x.attitude.xy()), narrow(vector![0.1, 0.5, -0.7]));
    got.update(
        &Measurement::automatic(|x: &X<T>| x.attitude.inverse() * field.cast(), z, &r)
            .holding(&tilt),
    )
    .unwrap();
    let q = got.state().attitude.coords.map(wide);
    assert!(q.x == 0.0 && q.y == 0.0 && q.z > 0.05, "{q}");
}

fn a_new_heading_keeps_the_tilt_of_the_body<T: Real>() {
    for_some(30, any_moments(), |prior| {
        let ((mut got, state), turn) = (filter::<T>(prior), vector![0.0, 0.0, 2.0]);
        let new = plus(&state, vector![3.0, 0.0, 0.0, 0.0, turn.z, 0.0, 0.0]);
        let fresh = Covariance::from_variances(narrow(vector![0.01, 9.0])).unwrap();
        got.reinitialise(cast(&new), |x| vector![x.attitude.z, x.place.x], &fresh).unwrap();

        let mut keep = Matrix::<7, 7>::identity();
        keep.fixed_view_mut::<3, 3>(2, 2).copy_from(nalgebra::Rotation3::new(turn).matrix());
        (keep[(0, 0)], keep[(4, 4)]) = (0.0, 0.0);
        let fresh = Matrix::from_diagonal(&vector![9.0, 0.0, 0.0, 0.0, 0.01, 0.0, 0.0]);
        assert_state(&got, &new, keep * prior.1 * keep.transpose() + fresh);
    });
}

fn what_is_refused_changes_nothing<T: Real>() {
    let (start, _) = filter::<T>((Vector::repeat(0.3), Matrix::identity()));
    let (mut got, q, r) = (start, *start.covariance(), covariance(Matrix::identity()));
    let none = State {
        attitude: UnitQuaternion::new_unchecked(Quaternion::default()),
        ..State::default()
    };
    let refusal = Some(Error::NotFinite { component: 2 });
    assert_eq!(Filter::new(none, q).err(), refusal);
    assert_eq!(got.reinitialise(none, |x| x.attitude, &r).err(), refusal);
    let corrupt = vector![0.0, f64::NAN, 0.0];
    assert_eq!(
        got.advance(&Motion::incremental_automatic(|x: &X<T>| change(x, &corrupt.cast()), &q))
            .err(),
        refusal
    );
    let lost =
        |x: &X<T>| State { attitude: UnitQuaternion::new_unchecked(Quaternion::default()), ..*x };
    assert_eq!(got.advance(&Motion::automatic(lost, &q)).err(), refusal);

    let (gate, reading) = (Gate::threshold(convert(0.1)).unwrap(), |z| {
        Measurement::automatic(camera::<Dual<2, T>>, z, &r)
    });
    assert!(
        !got.update(&reading(rotation_exp(&narrow(Vector::x() * -2.0))).gate(&gate))
            .unwrap()
            .is_accepted()
    );
    assert!(matches!(got.update(&reading(none.attitude)), Err(Error::NotFinite { .. })));
    assert_eq!(got, start);
}

/// Without noise, each smoothed state must lead to the next. The pan wraps on the way.
fn smoothing_without_noise_runs_the_last_state_backwards<T: Real>() {
    let (mut got, mut truth) =
        filter::<T>((vector![0.0, 0.0, 0.1, 0.2, 0.3, 1.3, 0.4], Matrix::identity() * 1e-6));
    truth = plus(&truth, Vector::repeat(1e-3));
    let (gyro, none, r) = (
        vector![0.2, -0.1, 0.3],
        Covariance::zero(),
        covariance(Matrix::<3, 3>::identity() * 1e-6),
    );
    let (moved, mut steps) = (|x: &State<f64>| plus(x, change(x, &gyro).into()), Vec::new());
    for step in 0..6 {
        truth = moved(&truth);
        let motion = Motion::incremental_automatic(|x: &X<T>| change(x, &gyro.cast()), &none);
        steps.push(got.advance_recorded(&motion).unwrap());
        for _ in 0..step % 3 {
            got.update(&Measurement::automatic(camera::<Dual<2, T>>, camera(&cast(&truth)), &r))
                .unwrap();
        }
    }
    let smoothed: Vec<_> = got.smooth(&steps).map(Result::unwrap).collect();
    assert_eq!((smoothed.len(), smoothed[0]), (7, got));
    for pair in smoothed.windows(2) {
        let ([later, earlier], p) = (
            [0, 1].map(|i| cast(pair[i].state())),
            [0, 1].map(|i| pair[i].covariance().matrix().map(wide)),
        );
        let f = differences(|e| minus(&moved(&plus(&earlier, e)), &later));
        // The filter linearised up to 2e-3 away.
        assert!(minus(&moved(&earlier), &later).amax() < 1e-5);
        assert!((f * p[1] * f.transpose() - p[0]).amax() < 1e-2 * p[0].amax());
    }
    got.cap_variance(|x| x.place.x, convert(1e-9)).unwrap();
    assert_eq!(got.smooth(&steps).last().unwrap().err(), Some(Error::UnrecordedChange));
}

fn turns_below_the_last_digit_add_up<T: Real>() {
    let start = rotation_exp(&narrow::<T, 3, 1>(vector![1.0, -0.8, 0.6]));
    let mut got = ErrorState::new(start, covariance::<T, 3>(Matrix::identity())).unwrap();
    let (turn, none) = (vector![0.1, 0.05, -0.02] * epsilon::<T>(), Covariance::zero());
    for _ in 0..2000 {
        got.advance(&Motion::incremental_automatic(
            |_: &UnitQuaternion<Dual<3, T>>| turn.cast(),
            &none,
        ))
        .unwrap();
    }
    assert!((got.state().minus(&start).map(wide) - turn * 2000.0).amax() < 3.0 * epsilon::<T>());
}
