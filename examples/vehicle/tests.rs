use std::fs;

use condgauss::nalgebra::{self, Vector2, vector};

use super::{common::source::written_for, *};

fn errors(samples: &[Sample], truth: &[Vector2<f64>]) -> (Vec<f64>, Navigator) {
    let mut navigator = Navigator::new().unwrap();
    let positions = follow(&mut navigator, 0.0, samples).unwrap();
    let errors = positions.iter().zip(truth).map(|(at, truth)| (at.unwrap().mean() - truth).norm());
    (errors.collect(), navigator)
}

fn largest(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(0.0, f64::max)
}

#[test]
fn an_outage_and_wild_fixes_are_ridden_out() {
    let (samples, truth) = drive::simulate();
    let (errors, navigator) = errors(&samples, &truth);
    assert_eq!((navigator.rejected, navigator.restarts), (6, 0));
    assert!(largest(&errors[250..]) < 4.0, "{}", largest(&errors[250..]));
}

#[test]
fn a_gyro_and_fixes_are_enough() {
    let (mut samples, truth) = drive::simulate();
    for sample in &mut samples {
        (sample.imu.forward, sample.imu.pitch_rate, sample.wheel_speed) = (None, None, None);
    }
    assert!(largest(&errors(&samples, &truth).0[250..2700]) < 4.0);
}

#[test]
fn a_lasting_jump_ends_the_lock_out() {
    let (mut samples, mut truth) = drive::simulate();
    for (sample, truth) in samples.iter_mut().zip(&mut truth).skip(1000) {
        *truth += vector![300.0, 0.0];
        sample.fix.iter_mut().for_each(|fix| fix.position += vector![300.0, 0.0]);
    }
    let (errors, navigator) = errors(&samples, &truth);
    assert_eq!(navigator.restarts, 1);
    assert!(largest(&errors[1300..2700]) < 4.0);
}

#[test]
fn every_row_gets_a_row() {
    let log = "t_s,gyr_z_rad_s,east_m,north_m\n0,0,,\n1,,5,6\n2,0,,\n";
    let written =
        written_for(log, "vehicle", |source, out| run(&Arguments { source, out })).unwrap();
    assert_eq!(written, "t_s,east_m,north_m\n0.0,,\n1.0,5.0,6.0\n2.0,5.0,6.0\n");
}

#[test]
fn a_repeated_fix_counts_once() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let rows = "0,0,5,6\n1,0,5,6\n2,,,\n3,0,5,6\n4,0,5,7\n5,0,,\n6,0,5,7\n";
    fs::write(&log, format!("t_s,gyr_z_rad_s,east_m,north_m\n{rows}")).unwrap();
    let samples = drive::read(&log.path().into()).unwrap();
    // The last is from a car that stands, since this logger leaves the rows between fixes empty.
    let fixes: Vec<_> = samples.iter().filter_map(|sample| sample.fix.map(|_| sample.t)).collect();
    assert_eq!(fixes, [0.0, 4.0, 6.0]);
}

/// The mean distance from the fix that ends an outage of 5 s.
fn mean_outage_error(samples: &[Sample]) -> f64 {
    let fixes: Vec<_> = samples.iter().map(|s| (s.t, s.fix.map(|fix| fix.position))).collect();
    let (outages, mut navigator, mut done) =
        (common::fixes::outages(&fixes, 5.0), Navigator::new().unwrap(), 0);
    let before = |i: usize| samples[i.saturating_sub(1)].t;
    let error = |&(start, end): &(usize, usize)| {
        follow(&mut navigator, before(done), &samples[done..start]).unwrap();
        done = start;
        let blind: Vec<_> =
            samples[start..=end].iter().map(|s| Sample { fix: None, ..*s }).collect();
        let last = follow(&mut navigator.clone(), before(start), &blind).unwrap()[end - start];
        (last.unwrap().mean() - samples[end].fix.unwrap().position).norm()
    };
    let sum: f64 = outages.iter().map(error).sum();
    println!(
        "  {} outages, {} rejected, {} restarts",
        outages.len(),
        navigator.rejected,
        navigator.restarts
    );
    sum / outages.len() as f64
}

#[test]
#[ignore = "needs the recorded drives, in the folder that CONDGAUSS_LOGS names"]
fn recorded_drives_survive_outages() {
    // The bounds are the figures of docs/examples.md, and half of their last digit.
    for (name, bounds) in [("car_rtk_drive", [1.155, 3.925]), ("car_comma_highway", [0.565, 0.575])]
    {
        let mut samples = drive::read(&common::recording(name).into()).unwrap();
        let aided = mean_outage_error(&samples);
        samples.iter_mut().for_each(|sample| sample.imu.forward = None);
        let unaided = mean_outage_error(&samples);
        println!("{name}: {aided:.2} m, and {unaided:.2} m without the accelerometer");
        assert!(aided <= bounds[0] && unaided <= bounds[1]);
    }
}
