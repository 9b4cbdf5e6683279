//! The navigator, with its Jacobians given.

#![no_std]
#![no_main]

use condgauss::{Covariance, Gate, Gaussian, Measurement, Motion};
use whole::navigator::*;
use whole::{Matrix, measure, opaque, repeat, sure};

fn spread<const M: usize>(sd: f32) -> Covariance<M, f32> {
    sure(Covariance::from_std_devs(opaque(Matrix::repeat(sd))))
}

fn reading<const M: usize>() -> Matrix<M, 1> {
    opaque(Matrix::repeat(0.1))
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut x = sure(Gaussian::<N, f32>::from_covariance(Matrix::zeros(), spread(1.0)));
    let (f, g, j, fix, compass, wheels) = (f(), g(), reset(), fix(), compass(), wheels());
    let (noise, r_fix, r_compass, r_wheels, r_baro) =
        (spread(0.1), spread(0.7), spread(0.7), spread(0.7), spread(0.7));
    let gate = sure(Gate::thresholds([16.0; FIX]));
    repeat(|| {
        measure("inertial step", &mut || {
            let motion = Motion::linear(opaque(&f), opaque(&noise));
            sure(x.advance(&motion.through(opaque(&g)).over(opaque(0.01))));
        });
        measure("gated fix", &mut || {
            let fix =
                Measurement::extended(opaque(&fix), reading(), &r_fix).mask(opaque([true; FIX]));
            assert!(sure(x.update(&fix.gate(&gate))).is_accepted());
        });
        measure("compass holding tilt", &mut || {
            let compass = Measurement::extended(opaque(&compass), reading(), &r_compass);
            assert!(sure(x.update(&compass.holding(&HELD))).is_accepted());
        });
        measure("wheels", &mut || {
            assert!(
                sure(x.update(&Measurement::extended(opaque(&wheels), reading(), &r_wheels)))
                    .is_accepted()
            );
        });
        measure("barometer", &mut || {
            assert!(
                sure(x.update(&Measurement::components([2], reading(), &r_baro))).is_accepted()
            );
        });
        measure("reset", &mut || {
            sure(x.reset(opaque(&j)));
            sure(x.set_mean(Matrix::zeros()));
        });
        let cap = 0.99 * x.covariance().variances()[CAPPED];
        measure("variance cap", &mut || assert!(sure(x.cap_variance(opaque(CAPPED), cap))));
    })
}
