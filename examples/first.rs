//! A Kalman filter for a cart on a rail, from nothing but noisy readings of its position. Read this one first.

use condgauss::nalgebra::{self, vector};
use condgauss::{Covariance, Error, Gate, Gaussian, Measurement, constant_velocity};

/// Metres, once a second. One reading is wild, and one is corrupt.
const READINGS: [f32; 8] = [2.1, 3.9, 6.2, 7.8, 40.0, 12.1, f32::NAN, 15.9];

fn main() -> Result<(), Error> {
    // The state is the position and the speed, and at first neither is known.
    let prior = Covariance::from_std_devs(vector![10.0, 10.0])?;
    let mut cart = Gaussian::from_covariance(vector![0.0, 0.0], prior)?;
    // In one second, the speed's variance grows by 0.01 m²/s². A reading is off by about 0.2 m.
    let (f, q) = constant_velocity(1.0, 0.01)?;
    let (r, gate) = (Covariance::from_std_devs(vector![0.2])?, Gate::probability(0.999)?);

    for z in READINGS {
        cart.predict(&f, &q)?;
        // Neither an outlier nor an error changes the state.
        match cart.update(&Measurement::components([0], vector![z], &r).gate(&gate)) {
            Ok(report) if report.is_accepted() => print!("{z:5.1} fused:    "),
            Ok(_) => print!("{z:5.1} rejected: "),
            Err(_) => print!("{z:5.1} refused:  "),
        }
        let (mean, sd) = (cart.mean(), cart.covariance().std_devs());
        println!("{:5.2} ± {:.2} m, {:.2} ± {:.2} m/s", mean[0], sd[0], mean[1], sd[1]);
    }
    Ok(())
}
