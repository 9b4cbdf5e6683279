//! condgauss on a Cortex-M4F. A wrong answer fails an assertion, and QEMU exits with a failure.

#![no_std]
#![no_main]

mod drive;
mod tracker;

use approx::assert_relative_eq;
use condgauss::nalgebra::{self, matrix, vector};
use condgauss::{Error, Gaussian, Mvn};
use cortex_m_semihosting::{debug, hprintln};
use panic_semihosting as _;

use tracker::Tracker;

#[cortex_m_rt::entry]
fn main() -> ! {
    condition().and_then(|()| track()).expect("the models are valid");
    hprintln!("Both match the known answers.");
    debug::exit(debug::EXIT_SUCCESS);
    loop {
        cortex_m::asm::wfi();
    }
}

fn condition() -> Result<(), Error> {
    let (mean1, mean2) = (vector![0.0], vector![1.0]);
    let joint = Mvn::<1, 1, f32>::new(mean1, mean2, matrix![1.0], matrix![1.0], matrix![4.0])?;
    let x1 = joint.condition(&vector![3.0])?;
    hprintln!("x1 given x2 = 3: {}", x1);
    assert_relative_eq!(x1, Gaussian::new(vector![0.5], matrix![0.75])?);
    Ok(())
}

fn track() -> Result<(), Error> {
    let mut tracker = Tracker::new()?;
    for fix in drive::fixes() {
        tracker.predict()?;
        // A refused fix leaves the state as it was, so the filter coasts to the next one.
        if let Err(error) = tracker.fuse(fix) {
            hprintln!("skipped a fix: {}", error);
        }
    }
    let state = tracker.state;
    let variances = state.covariance().variances();
    hprintln!("after the drive: mean {:.3?}", state.mean().as_slice());
    hprintln!("            variances {:.4?}", variances.as_slice());

    // From the textbook Kalman equations in double precision.
    let mean = vector![270.1082, 337.6719, -2.801374, 11.27825];
    let (pp, pv, vv) = (0.032_925_4, 0.029_862_9, 0.061_097_1);
    let covariance = matrix![
        pp, 0.0, pv, 0.0;
        0.0, pp, 0.0, pv;
        pv, 0.0, vv, 0.0;
        0.0, pv, 0.0, vv
    ];
    assert_relative_eq!(*state.mean(), mean, epsilon = 1e-3);
    assert_relative_eq!(state.covariance().matrix(), covariance, max_relative = 1e-4);
    Ok(())
}
