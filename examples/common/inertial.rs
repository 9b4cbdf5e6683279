//! The samples of a gyro and an accelerometer in a log.

use anyhow::{Result, bail};
use condgauss::nalgebra::{self, Vector3, vector};

pub const IMU_COLUMNS: [&str; 6] =
    ["gyr_x_rad_s", "gyr_y_rad_s", "gyr_z_rad_s", "acc_x_m_s2", "acc_y_m_s2", "acc_z_m_s2"];

/// The two readings in those cells, unless the row belongs to another sensor.
pub fn imu_sample(line: usize, cells: [Option<f64>; 6]) -> Result<Option<[Vector3<f32>; 2]>> {
    Ok(match cells.iter().flatten().collect::<Vec<_>>()[..] {
        [&a, &b, &c, &x, &y, &z] => Some([vector![a, b, c].cast(), vector![x, y, z].cast()]),
        [] => None,
        _ => bail!("line {line}: a sample needs all of {}", IMU_COLUMNS.join(", ")),
    })
}
