//! `BlockMatrix`, and the precision of an `Mvn`.

use condgauss::nalgebra::{self, SMatrix, matrix, vector};
use condgauss::{BlockMatrix, Error, Mvn, Real};

use crate::support::*;

in_both_types!(
    the_schur_complement_inverts_the_first_precision_block,
    a_singular_joint_has_no_precision,
    a_determinant_outlasts_its_partial_products,
    block_algebra_holds_in_any_units,
    a_small_corner_costs_no_digits,
    a_large_reflection_is_regular,
    singular_blocks_are_named_in_any_units,
);

fn blocks<T: Real>(m: Matrix<5, 5>) -> BlockMatrix<2, 3, T> {
    let m = narrow::<T, 5, 5>(m);
    BlockMatrix {
        m11: m.fixed_view::<2, 2>(0, 0).into(),
        m12: m.fixed_view::<2, 3>(0, 2).into(),
        m21: m.fixed_view::<3, 2>(2, 0).into(),
        m22: m.fixed_view::<3, 3>(2, 2).into(),
    }
}

fn whole<T: Real>(blocks: BlockMatrix<2, 3, T>) -> SMatrix<T, 5, 5> {
    SMatrix::from_fn(|i, j| match (i < 2, j < 2) {
        (true, true) => blocks.m11[(i, j)],
        (true, false) => blocks.m12[(i, j - 2)],
        (false, true) => blocks.m21[(i - 2, j)],
        (false, false) => blocks.m22[(i - 2, j - 2)],
    })
}

fn the_schur_complement_inverts_the_first_precision_block<T: Real>() {
    for_all(any_moments::<5>(), |(mean, p)| {
        let joint = Mvn::split(&gaussian::<T, 5>(mean, p), [0, 1], [2, 3, 4]).unwrap();
        let precision = joint.precision().unwrap();
        assert_entries(joint.schur_complement().matrix() * precision.m11, Matrix::identity());
        assert_entries(whole(precision), p.try_inverse().unwrap());
        assert_eq!(whole(precision), whole(precision).transpose());
        assert_close(joint.determinant(), p.determinant());
        assert_close(joint.ln_determinant(), p.determinant().ln());
    });
}

fn a_singular_joint_has_no_precision<T: Real>() {
    let line = gaussian::<T, 2>(Vector::zeros(), matrix![0.09, 0.21; 0.21, 0.49]);
    let joint = Mvn::split(&line, [0], [1]).unwrap();
    assert_eq!(joint.precision(), Err(Error::SingularCovariance));
    assert_eq!((wide(joint.determinant()), wide(joint.ln_determinant())), (0.0, -f64::INFINITY));
}

fn a_determinant_outlasts_its_partial_products<T: Real>() {
    let big = largest::<T>().powf(0.75);
    let p = Matrix::from_diagonal(&vector![big, big, 3.0, 1.0 / big, 1.0 / big]);
    let joint = Mvn::split(&gaussian::<T, 5>(Vector::zeros(), p), [0, 1], [2, 3, 4]).unwrap();
    assert_close(joint.determinant(), 3.0);
    assert_close(blocks::<T>(p).determinant().unwrap(), 3.0);
}

fn block_algebra_holds_in_any_units<T: Real>() {
    for_all((any_matrix::<5, 5>(), any_units(), any_units()), |(a, rows, columns)| {
        // Well conditioned, but in need of pivoting.
        let mut a = a + Matrix::identity() * 6.0;
        a.swap_rows(2, 4);
        let inverse = a.try_inverse().unwrap();
        let plain = blocks::<T>(a);
        assert_entries(whole(plain.inverse().unwrap() * plain), Matrix::identity());
        let complement = inverse.fixed_view::<2, 2>(0, 0).try_inverse().unwrap();
        assert_entries(plain.schur_complement().unwrap(), complement);
        let factors = plain.decompose().unwrap();
        assert_entries(whole(factors.upper * factors.diagonal * factors.lower), a);
        assert_entries(factors.diagonal.m11, complement);
        assert_close(plain.determinant().unwrap(), a.determinant());

        let (rows, columns) = (Matrix::from_diagonal(&rows), Matrix::from_diagonal(&columns));
        let scaled = whole(blocks::<T>(rows * a * columns).inverse().unwrap()).map(wide);
        assert_entries::<T, 5, 5>(narrow(columns * scaled * rows), inverse);
    });
}

fn a_small_corner_costs_no_digits<T: Real>() {
    let (one, small) = (narrow::<T, 1, 1>(matrix![1.0]), narrow(matrix![1e-20]));
    let inverse = BlockMatrix { m11: one, m12: one, m21: one, m22: small }.inverse().unwrap();
    assert_entries(inverse.m22, matrix![-1.0]);
    assert_entries(inverse.m12, matrix![1.0]);
}

/// Its signs are so mixed that a bound by absolute values proves nothing. The sine transform is its own inverse.
fn a_large_reflection_is_regular<T: Real>() {
    let sine =
        |i: usize, j: usize| ((i + 1) as f64 * (j + 1) as f64 * std::f64::consts::PI / 41.0).sin();
    let a = narrow::<T, 40, 40>(Matrix::from_fn(sine) * (2.0_f64 / 41.0).sqrt());
    let whole = BlockMatrix::<40, 0, T> {
        m11: a,
        m12: SMatrix::zeros(),
        m21: SMatrix::zeros(),
        m22: SMatrix::zeros(),
    };
    assert_entries(whole.inverse().unwrap().m11, a.map(wide));
    assert_close(whole.determinant().unwrap().abs(), 1.0);
}

fn singular_blocks_are_named_in_any_units<T: Real>() {
    let problem = (any_matrix::<5, 5>(), any_matrix::<1, 5>(), any_units(), any_units());
    for_all(problem, |(a, mix, rows, columns)| {
        let (rows, columns) = (Matrix::from_diagonal(&rows), Matrix::from_diagonal(&columns));
        let regular = a + Matrix::identity() * 6.0;

        let mut a = regular;
        a.set_row(0, &(mix.fixed_columns::<4>(1) * regular.fixed_rows::<4>(1)));
        let m = blocks::<T>(rows * a * columns);
        assert_eq!(m.inverse(), Err(Error::SingularComplement));
        assert_eq!(m.determinant(), Err(Error::SingularComplement));
        assert!(m.decompose().is_ok());

        let mut a = regular;
        let row = mix.fixed_columns::<2>(0) * regular.fixed_view::<2, 3>(3, 2);
        a.fixed_view_mut::<1, 3>(2, 2).copy_from(&row);
        let m = blocks::<T>(rows * a * columns);
        assert_eq!(m.inverse(), Err(Error::SingularBlock));
        assert_eq!(m.schur_complement(), Err(Error::SingularBlock));

        a[(3, 0)] = f64::NAN;
        assert_eq!(blocks::<T>(a).decompose(), Err(Error::NotFinite { component: 3 }));
    });
}
