use condgauss::nalgebra::{self, Vector3, vector};
use condgauss::rotation_exp;

use super::{common::source::written_for, *};
use drive::Row;
use follow::Estimate;

fn follow(rows: &[Row]) -> Vec<Estimate> {
    Follower::default().follow(rows).unwrap().into_iter().flatten().collect()
}

fn largest_miss(estimates: &[Estimate]) -> f32 {
    estimates.iter().filter_map(|e| e.miss).fold(0.0, f32::max)
}

/// How many fixes were rejected, and how often the navigator restarted.
fn troubles(estimates: &[Estimate]) -> [usize; 2] {
    [Verdict::Rejected, Verdict::Restarted]
        .map(|verdict| estimates.iter().filter(|e| e.verdict == Some(verdict)).count())
}

#[test]
fn outages_and_wild_fixes_are_ridden_out_from_any_heading_and_in_reverse() {
    for (heading, gear) in [(0.5, 1.0), (3.1, 1.0), (-2.0, -1.0)] {
        let estimates = follow(&drive::simulate(heading, gear).rows);
        assert_eq!(troubles(&estimates), [5, 0]);
        assert!(largest_miss(&estimates[50..]) < 3.0, "{}", largest_miss(&estimates[50..]));
        let inside = estimates.iter().filter(|e| e.miss.unwrap() < e.bound).count();
        assert!(inside > estimates.len() * 9 / 10);
    }
}

#[test]
fn a_drive_may_start_on_the_move_and_have_no_heights() {
    let mut rows = drive::simulate(2.0, 1.0).rows.split_off(1199);
    rows.iter_mut().flat_map(|row| &mut row.fix).for_each(|fix| fix.has_height = false);
    let estimates = follow(&rows);
    assert_eq!(troubles(&estimates), [4, 0]);
    assert!(largest_miss(&estimates[50..]) < 6.0, "{}", largest_miss(&estimates[50..]));
}

#[test]
fn a_lasting_jump_ends_the_lock_out() {
    let (mut rows, jump) = (drive::simulate(0.5, 1.0).rows, vector![300.0, 0.0, 0.0]);
    for row in &mut rows[1200..] {
        row.truth
            .iter_mut()
            .chain(row.fix.iter_mut().map(|fix| &mut fix.position))
            .for_each(|x| *x += jump);
    }
    let estimates = follow(&rows);
    assert_eq!(troubles(&estimates)[1], 1);
    assert!(largest_miss(&estimates[1400..]) < 6.0, "{}", largest_miss(&estimates[1400..]));
}

#[test]
fn every_row_gets_a_row_far_from_the_origin_too() {
    let rows = "0,,,0,0,0,0,0,9.81\n1,500000.25,5e6,,,,,,\n2,,,0,0,0,0,0,9.81\n";
    let log = format!("t_s,east_m,north_m,{}\n{rows}", common::inertial::IMU_COLUMNS.join(","));
    let written =
        written_for(&log, "navigator", |source, out| run(&Arguments { source, out })).unwrap();
    let at_rest = "500000.25,5000000.0,0.0,1.0,0.0,0.0,0.0";
    let expected =
        format!("t_s,east_m,north_m,up_m,qw,qx,qy,qz\n0.0,,,,,,,\n1.0,{at_rest}\n2.0,{at_rest}\n");
    assert_eq!(written.replace("-0.0", "0.0"), expected);
}

/// The mean distance from the fix that ends an outage.
fn mean_outage_error(rows: &[Row], length: f64) -> f32 {
    let fixes: Vec<_> =
        rows.iter().map(|row| (row.t, row.fix.map(|fix| fix.position.xy().cast()))).collect();
    let (outages, mut follower, mut done) =
        (common::fixes::outages(&fixes, length), Follower::default(), 0);
    let error = |&(start, end): &(usize, usize)| {
        follower.follow(&rows[std::mem::replace(&mut done, start)..start]).unwrap();
        let blind = rows[start..end].iter().map(|row| Row { fix: None, ..*row });
        let blind: Vec<_> = blind.chain([rows[end]]).collect();
        follower.clone().follow(&blind).unwrap()[end - start].unwrap().miss.unwrap()
    };
    outages.iter().map(error).sum::<f32>() / outages.len() as f32
}

#[test]
#[ignore = "needs the recorded drives, in the folder that CONDGAUSS_LOGS names"]
fn recorded_drives_survive_outages() {
    // The bounds are the figures of docs/examples.md, and half of their last digit.
    for (name, turn, bounds) in [
        ("car_rtk_drive", 0.0, [0.335, 1.625]),
        ("car_rtk_drive", 2.3, [0.335, 1.625]),
        ("car_comma_highway", 0.0, [4.65, 35.5]),
    ] {
        let mut rows = drive::read(&common::recording(name).into()).unwrap().rows;
        for fix in rows.iter_mut().flat_map(|row| &mut row.fix) {
            fix.position = rotation_exp(&(Vector3::z() * turn)) * fix.position;
        }
        let [short, long] = [5.0, 15.0].map(|length| mean_outage_error(&rows, length));
        println!("{name} turned by {turn}: {short:.2} m after 5 s, and {long:.2} m after 15 s");
        assert_eq!(troubles(&follow(&rows)), [0, 0]);
        assert!(short <= bounds[0] && long <= bounds[1]);
    }
}
