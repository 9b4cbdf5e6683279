//! condgauss on a Cortex-M4F. A wrong answer fails an assertion, and QEMU exits with a failure.

#![no_std]
#![no_main]

mod drive;
mod tracker;

use approx::assert_relative_eq;
use condgauss::nalgebra::{self, Vector3, matrix, vector};
use condgauss::{Error, Gaussian, Mvn};
use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_semihosting::{debug, hprintln};
use heapless::spsc::Queue;
use panic_semihosting as _;

use models::attitude::{Attitude, Sample, inclination_error, whole_error};
use models::navigator::Navigator;
use models::navigator::sensors::Fix;
use models::simulated::{imu, road};
use tracker::Tracker;

/// Under QEMU's `-icount shift=0`. On a board, a count of SysTick is one cycle.
const INSTRUCTIONS_PER_COUNT: u32 = 40;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut timer = cortex_m::Peripherals::take().expect("taken once").SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(0xFF_FFFF);
    timer.enable_counter();

    condition()
        .and_then(|()| track())
        .and_then(|()| level())
        .and_then(|()| navigate())
        .expect("the models are valid");
    hprintln!("All match the known answers.");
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

fn level() -> Result<(), Error> {
    const SAMPLES: u32 = 3000;
    let mut queue = Queue::<Sample, 16>::new();
    let (mut sensor, mut samples) = queue.split();
    let mut filter = Attitude::new(imu::sample(0).accelerometer)?;
    let (mut attitude, mut counts) = (Default::default(), 0);
    for step in 1..=SAMPLES {
        // On a board, the sensor's interrupt owns this end of the queue.
        if sensor.enqueue(imu::sample(step)).is_err() {
            hprintln!("the queue is full: lost a sample");
        }
        // The main loop comes round less often, and catches up.
        while step % 10 == 0
            && let Some(sample) = samples.dequeue()
        {
            let start = SYST::get_current();
            match filter.step(&sample) {
                Ok(estimate) => attitude = estimate,
                Err(error) => hprintln!("skipped a sample: {}", error),
            }
            counts += start.wrapping_sub(SYST::get_current()) & 0xFF_FFFF;
        }
    }
    let truth = imu::true_attitude(SAMPLES);
    let (tilt, error) = (inclination_error(&attitude, &truth), whole_error(&attitude, &truth));
    hprintln!("attitude: error {:.3}°, and {:.3}° in the tilt", error, tilt);
    hprintln!("          {} instructions per sample", counts * INSTRUCTIONS_PER_COUNT / SAMPLES);
    assert!(tilt < 0.3 && error < 1.0);
    assert_relative_eq!(filter.tilt.filter.state().gyro_bias, imu::GYRO_BIAS, epsilon = 1e-3);
    Ok(())
}

/// A minute's drive, whose last ten seconds have no fixes.
fn navigate() -> Result<(), Error> {
    let mut car = road::Car::parked(2.0);
    let fix = |car: &road::Car| Fix {
        position: car.position(),
        sd: Vector3::repeat(0.1),
        has_height: true,
        velocity: None,
    };
    let mut navigator = Navigator::new(&car.drive(Vector3::zeros()), &fix(&car))?;
    for step in 1..=3000 {
        navigator.step(&car.drive(Vector3::x() * car.cruise()), road::DT)?;
        if step % 10 == 0 && step <= 2500 {
            navigator.fuse(&fix(&car))?;
        }
    }
    let miss = (navigator.position() - car.position()).norm();
    let turn = navigator.attitude().angle_to(&car.state.attitude).to_degrees();
    hprintln!("navigator: {:.2} m and {:.1}° off after the outage", miss, turn);
    assert!(miss < 0.5 && turn < 2.0);
    Ok(())
}
