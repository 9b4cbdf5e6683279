//! Poses against the exponential of their matrices, and a user's own manifold against a filter in fixed coordinates.

use condgauss::nalgebra::{
    self, Isometry2, Isometry3, Matrix3, UnitComplex, Vector2, Vector3, convert, vector,
};
use condgauss::{
    Covariance, Dual, ErrorState, ExtendedPose2, ExtendedPose3, Manifold, Measurement, Motion,
    PoseStep3, Real, jacobian, manifold,
};

use crate::direction::Direction;
use crate::support::*;

in_both_types!(
    a_step_is_the_exponential_on_the_left,
    the_slopes_of_a_step_are_right_at_any_angle,
    a_pose_far_from_the_origin_takes_steps_below_its_last_digit,
    a_direction_keeps_its_covariance_where_its_axes_jump,
    a_new_landmark_shares_the_error_of_the_pose,
    a_clone_turns_a_relative_reading_into_one_of_the_step,
);

/// By its series.
fn exponential<const N: usize>(a: Matrix<N, N>) -> Matrix<N, N> {
    (1..40).rev().fold(Matrix::identity(), |sum, k| Matrix::identity() + a * sum / f64::from(k))
}

fn twist(step: Vector<6>) -> Matrix<4, 4> {
    let mut a = Matrix::<4, 4>::zeros();
    a.fixed_view_mut::<3, 3>(0, 0).copy_from(&vector![step[3], step[4], step[5]].cross_matrix());
    a.fixed_view_mut::<3, 1>(0, 3).copy_from(&step.xyz());
    a
}

fn a_step_is_the_exponential_on_the_left<T: Real>() {
    for_some(30, (any_matrix::<6, 1>(), any_matrix::<6, 1>()), |(start, step)| {
        for step in [0.0, 1e-6, 1e-2, 0.8].map(|scale| step * scale) {
            let x = Isometry3::<T>::origin().plus(&narrow(start));
            let y = x.plus(&narrow(step));
            assert_entries(
                y.to_homogeneous(),
                exponential(twist(step)) * exponential(twist(start)),
            );
            assert_entries(y.minus(&x), step);

            let [start, step] = [start, step].map(|v| vector![v[0], v[1], 0.0, 0.0, 0.0, v[5]]);
            let in_plane = |v: Vector<6>| narrow::<T, 3, 1>(vector![v[0], v[1], v[5]]);
            let x = Isometry2::<T>::origin().plus(&in_plane(start));
            let (y, right) =
                (x.plus(&in_plane(step)), exponential(twist(step)) * exponential(twist(start)));
            assert_entries(y.to_homogeneous(), right.remove_row(2).remove_column(2));
            assert_entries(y.minus(&x), in_plane(step).map(wide));
        }
    });
}

fn the_slopes_of_a_step_are_right_at_any_angle<T: Real>() {
    let end = |step: Vector<6>| (exponential(twist(step)) * vector![1.0, -2.0, 0.5, 1.0]).xyz();
    for angle in [0.0, 1e-5, 1e-3, 0.1, 0.25, 2.0] {
        let at = vector![0.3, -1.0, 2.0, 0.6 * angle, 0.0, -0.8 * angle];
        let start = |x: Vector3<f64>| ExtendedPose3 {
            vectors: [narrow::<T, 3, 1>(x).map(Dual::from)],
            ..Default::default()
        };
        let start = start(vector![1.0, -2.0, 0.5]);
        let (_, slope) =
            jacobian(&narrow(at), |step| start.plus(&PoseStep3::from(*step)).vectors[0]);
        let right = differences(|h| end(at + h));
        assert!(
            (slope.map(wide) - right).amax() < tolerance::<T>().max(1e-10),
            "{slope} is not {right}"
        );
        let (_, back) = jacobian::<6, 6, T>(&narrow::<T, 6, 1>(at), |step| {
            start.plus(&(*step).into()).minus(&start).into()
        });
        assert!(
            (back.map(wide) - Matrix::<6, 6>::identity()).amax() < tolerance::<T>().max(1e-11),
            "{back}"
        );
    }
}

fn a_pose_far_from_the_origin_takes_steps_below_its_last_digit<T: Real>() {
    let (far, step) = (5000.0, 5000.0 * epsilon::<T>() / 5.0);
    let start = Isometry2::new(narrow::<T, 2, 1>(vector![far, 0.0]), T::zero());
    let mut filters =
        [ErrorState::<_, 3, T>::new(start, Covariance::isotropic(T::one()).unwrap()).unwrap(); 2];
    let (change, none) = (narrow::<T, 3, 1>(vector![step, 0.0, 0.0]), Covariance::zero());
    for _ in 0..100 {
        let forward =
            |x: &Isometry2<Dual<3, T>>| x * Isometry2::translation(change.x.into(), convert(0.0));
        filters[0].advance(&Motion::automatic(forward, &none)).unwrap();
        filters[1].advance(&Motion::incremental(&Matrix3::identity(), change, &none)).unwrap();
    }
    filters
        .iter()
        .for_each(|filter| near(filter.state().translation.x, far + 100.0 * step, 5.0 * step));
}

/// The covariance of the unit vector itself, which no choice of axes enters.
fn in_space<T: Real>(filter: &ErrorState<Direction<T>, 2, T>) -> Matrix<3, 3> {
    let slope = Matrix::<3, 2>::from_columns(
        &filter.state().axes().map(|axis| axis.cross(&filter.state().0).map(wide)),
    );
    slope * filter.covariance().matrix().map(wide) * slope.transpose()
}

fn a_direction_keeps_its_covariance_where_its_axes_jump<T: Real>() {
    let start = Direction(narrow::<T, 3, 1>(vector![0.4995, 0.7, 0.5].normalize()));
    let prior =
        ErrorState::new(start, Covariance::from_std_devs(narrow(vector![2e-3, 2e-4])).unwrap())
            .unwrap();
    let (p, h, r) = (in_space(&prior), nalgebra::matrix![1.0, 0.0, -1.0], 1e-6);
    let gain = p * h.transpose() / ((h * p * h.transpose()).x + r);
    let mean = start.0.map(wide) + gain * (2e-3 - (h * start.0.map(wide)).x);
    let sensor = |x: &Direction<Dual<2, T>>| x.0.x - x.0.z;
    let noise = variance(convert(r));
    let reading = || Measurement::automatic(sensor, convert(2e-3), &noise);
    let mut filters = [prior; 3];
    filters[0].update(&reading()).unwrap();
    filters[1].update(&reading().iterated(5)).unwrap();
    filters[2].update(&reading().by_sigma_points()).unwrap();
    for filter in filters {
        assert!(filter.state().0.x > filter.state().0.z && start.0.x < start.0.z);
        assert!((filter.state().0.map(wide) - mean).norm() < 1e-5);
        // The two tangent planes are 2 mrad apart.
        let right = p - gain * h * p;
        assert!((in_space(&filter) - right).amax() < 0.01 * right.amax(), "{filter:?}");
    }

    // A smoother finds its way back across the jump.
    let (mut filter, none) = (prior, Covariance::zero());
    let step =
        filter.advance_recorded(&Motion::automatic(|x: &Direction<Dual<2, T>>| *x, &none)).unwrap();
    filter.update(&reading()).unwrap();
    let first = filter.smooth([&step]).last().unwrap().unwrap();
    assert!((first.state().0 - filter.state().0).norm() < convert(1e-6));
    assert!((in_space(&first) - in_space(&filter)).amax() < 1e-3 * in_space(&filter).amax());
}

manifold! {
    struct Map<T>, MapStep { landmarks: [Vector2<T>; 2], position: Vector2<T>, heading: UnitComplex<T> }
}

fn a_new_landmark_shares_the_error_of_the_pose<T: Real>() {
    for_some(10, any_covariance::<7>(), |p| {
        let start = Map {
            position: narrow(vector![1.0, 2.0]),
            heading: UnitComplex::new(T::frac_pi_2()),
            ..Map::default()
        };
        let mut map = ErrorState::<_, 7, T>::new(start, covariance(p)).unwrap();
        let place = |x: &Map<Dual<1, T>>, z: &Vector2<_>| Map {
            landmarks: [x.landmarks[0], x.position + x.heading * z],
            ..*x
        };
        map.set_from(
            place,
            narrow(vector![3.0, 0.0]),
            &covariance(nalgebra::matrix![0.1, 0.0; 0.0, 0.4]),
        )
        .unwrap();

        let (mut f, mut q) = (Matrix::<7, 7>::identity(), Matrix::<7, 7>::zeros());
        (f[(2, 2)], f[(3, 3)], f[(2, 4)], f[(3, 5)], f[(2, 6)]) = (0.0, 0.0, 1.0, 1.0, -3.0);
        (q[(2, 2)], q[(3, 3)]) = (0.4, 0.1);
        assert_entries(map.state().landmarks[1], vector![1.0, 5.0]);
        assert_covariance(map.covariance().matrix(), f * p * f.transpose() + q, tolerance::<T>());
    });
}

fn a_clone_turns_a_relative_reading_into_one_of_the_step<T: Real>() {
    type Both<U> = [ExtendedPose2<U, 1>; 2];
    let start = Both::<T>::origin().plus(&[narrow::<T, 3, 1>(vector![4.0, -2.0, 1.0]).into(); 2]);
    let mut filter = ErrorState::new(start, Covariance::isotropic(T::one()).unwrap()).unwrap();
    filter
        .advance(&Motion::automatic(|x: &Both<Dual<6, T>>| [x[0], x[0]], &Covariance::zero()))
        .unwrap();
    assert_eq!(filter.covariance().rank(), 3);

    let q = Covariance::from_variances(narrow(vector![0.0, 0.0, 0.5, 0.0, 0.0, 0.0])).unwrap();
    filter
        .advance(&Motion::incremental(&narrow(Matrix::identity()), narrow(Vector::zeros()), &q))
        .unwrap();
    let turn = |x: &Both<Dual<6, T>>| x[0].rotation / x[1].rotation;
    filter
        .update(&Measurement::automatic(
            turn,
            UnitComplex::new(convert(0.2)),
            &variance(convert(0.5)),
        ))
        .unwrap();
    let [now, then] =
        [0, 1].map(|k| (filter.state()[k].rotation.angle(), filter.std_devs()[k].rotation));
    assert_entries(vector![now.0, now.1, then.0, then.1], vector![1.1, f64::sqrt(1.25), 1.0, 1.0]);
}
