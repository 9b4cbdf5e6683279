//! What automatic Jacobians, the queues for late events and a second mode add to a step.

#![no_std]
#![no_main]

use condgauss::nalgebra::{self, ComplexField, SVector, matrix, vector};
use condgauss::{
    Covariance, Dual, Error, Gaussian, History, Horizon, Measurement, Mixture, Motion, sin_cos,
};
use whole::{Matrix, measure, navigator, opaque, repeat, sure};

fn spread<const N: usize>(sd: f32) -> Covariance<N, f32> {
    sure(Covariance::from_std_devs(opaque(Matrix::repeat(sd))))
}

fn start<const N: usize>() -> Gaussian<N, f32> {
    sure(Gaussian::from_covariance(opaque(Matrix::repeat(1.0)), spread(1.0)))
}

/// East, north, heading, speed and rate of turn.
fn turn_by_hand(x: &mut Gaussian<5, f32>, dt: f32, q: &Covariance<5, f32>) -> Result<(), Error> {
    let [_, _, heading, speed, rate] = (*x.mean()).into();
    let (sin, cos) = sin_cos(heading + rate * dt / 2.0);
    let (east, north) = (speed * dt * cos, speed * dt * sin);
    let f = matrix![
        1.0, 0.0, -north, dt * cos, -north * dt / 2.0;
        0.0, 1.0, east, dt * sin, east * dt / 2.0;
        0.0, 0.0, 1.0, 0.0, dt;
        0.0, 0.0, 0.0, 1.0, 0.0;
        0.0, 0.0, 0.0, 0.0, 1.0
    ];
    x.advance(&Motion::incremental(&f, vector![east, north, rate * dt, 0.0, 0.0], q))
}

fn turn(x: &mut Gaussian<5, f32>, dt: f32, q: &Covariance<5, f32>) -> Result<(), Error> {
    let change = |x: &SVector<Dual<5, f32>, 5>| {
        let [_, _, heading, speed, rate] = (*x).into();
        let (sin, cos) = (heading + rate * dt / 2.0).sin_cos();
        vector![speed * dt * cos, speed * dt * sin, rate * dt, 0.0.into(), 0.0.into()]
    };
    x.advance(&Motion::incremental_automatic(change, q))
}

/// The same step bare, through a `History`, and through a `Horizon`. Each holds four events, so the last of
/// the 20 rounds is one in which the history makes a checkpoint.
fn late_events<const N: usize>(f: Matrix<N, N>, names: [&str; 3]) -> impl FnMut() {
    let (q, r, mut x, mut tick) = (spread(0.1), spread(0.7), start::<N>(), 0);
    let (mut history, mut horizon) = (History::<_, f32, 4>::new(), Horizon::<_, f32, 4>::new(3, 9));
    history.start(x, 0);
    horizon.start(x, 0);
    move || {
        let step = |x: &mut Gaussian<N, f32>, _: u32, &z: &f32| {
            x.predict(opaque(&f), &q)?;
            x.update(&Measurement::components([0], vector![z], &r)).map(drop)
        };
        tick += 1;
        measure(names[0], &mut || sure(step(&mut x, 1, opaque(&0.1))));
        measure(names[1], &mut || sure(history.insert(opaque(tick), opaque(0.1), step)));
        measure(names[2], &mut || {
            sure(horizon.insert(opaque(tick), opaque(0.1)));
            horizon.fuse(step).into_iter().for_each(sure);
        });
    }
}

/// A step of one filter, and one of two modes that differ in their noise. The first `M` states are read.
fn two_modes<const N: usize, const M: usize>(f: Matrix<N, N>, names: [&str; 2]) -> impl FnMut() {
    let (q, r, h) = ([spread(0.1), spread(1.0)], spread::<M>(0.7), Matrix::identity());
    let (mut x, mut mixture) = (start::<N>(), sure(Mixture::new([start(); 2], [1.0; 2])));
    move || {
        let reading = || Measurement::linear(opaque(&h), opaque(Matrix::repeat(0.3)), &r);
        measure(names[0], &mut || {
            sure(x.predict(opaque(&f), &q[0]));
            opaque(&sure(x.update(&reading())));
        });
        measure(names[1], &mut || {
            let transition = opaque(matrix![0.97, 0.03; 0.1, 0.9]);
            sure(mixture.advance(&transition, |k, mode| mode.predict(opaque(&f), &q[k])));
            assert!(sure(mixture.update(&reading())).is_accepted());
        });
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut by_hand, mut automatic, q) = (start(), start(), spread(0.1));
    let track =
        matrix![1.0, 0.0, 0.1, 0.0; 0.0, 1.0, 0.0, 0.1; 0.0, 0.0, 1.0, 0.0; 0.0, 0.0, 0.0, 1.0];
    let mut small = late_events(track, ["step4", "history4", "horizon4"]);
    let mut large = late_events(navigator::f(), ["step15", "history15", "horizon15"]);
    let mut few = two_modes::<4, 2>(track, ["one4", "two4"]);
    let mut many = two_modes::<15, 6>(navigator::f(), ["one15", "two15"]);
    repeat(|| {
        measure("turn by hand", &mut || sure(turn_by_hand(&mut by_hand, opaque(0.1), &q)));
        measure("turn", &mut || sure(turn(&mut automatic, opaque(0.1), &q)));
        assert!(
            (by_hand.covariance().variances() - automatic.covariance().variances()).amax() < 1e-4
        );
        small();
        large();
        few();
        many();
        measure("sin_cos", &mut || _ = opaque(sin_cos(opaque(-187.3_f32))));
    })
}
