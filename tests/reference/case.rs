//! Reading a case, and comparing a result with it as `tests/cases/README.md` describes.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};

use condgauss::nalgebra::{SMatrix, SVector, convert, convert_unchecked};
use condgauss::{Covariance, Error, Gaussian, Real};
use serde_json::Value;

/// What went wrong, if anything.
pub type Verdict = Result<(), String>;

pub struct Case<'a> {
    pub input: &'a Value,
    pub expect: &'a Value,
    pub tolerance: f64,
}

/// A file of cases, and what runs one in each type.
pub struct Suite {
    pub name: &'static str,
    pub json: &'static str,
    pub in_f32: fn(&Case) -> Verdict,
    pub in_f64: fn(&Case) -> Verdict,
}

impl Suite {
    /// Panics unless all pass. Returns how many did, and how many of those by naming the feature
    /// `singular`, where that is missing and the case has an exact reading.
    pub fn run(&self) -> (usize, usize) {
        let cases: Vec<Value> = serde_json::from_str(self.json).unwrap();
        let (mut runs, mut refused, mut failures) = (0, 0, Vec::new());
        for input in &cases {
            for (kind, run) in [("f32", self.in_f32), ("f64", self.in_f64)] {
                let Some(tolerance) = input["tolerance"][kind].as_f64() else { continue };
                runs += 1;
                match run(&Case { input, expect: &input["expect"], tolerance }) {
                    Ok(()) => {}
                    Err(fault)
                        if may_need_singular(input) && fault.contains("feature `singular`") =>
                    {
                        refused += 1
                    }
                    Err(fault) => failures.push(format!("{} in {kind}: {fault}", input["name"])),
                }
            }
        }
        assert!(runs >= cases.len() && runs > 0);
        let (name, failed) = (self.name, failures.len());
        assert!(failed == 0, "{name}: {failed} of {runs} failed\n{}", failures.join("\n"));
        (runs, refused)
    }
}

/// Without the feature, a case may be refused if it has a singular R.
fn may_need_singular(input: &Value) -> bool {
    let is_exact = |r: &Value| {
        let entry = |i: usize, j: usize| r[i].get(j).map_or(f64::from(i == j), number);
        Covariance::new(SMatrix::<f64, 3, 3>::from_fn(entry)).is_ok_and(|r| r.rank() < 3)
    };
    let steps = input["steps"].as_array().into_iter().flatten();
    !cfg!(feature = "singular") && steps.map(|step| &step["r"]).any(is_exact)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}

pub fn length(value: &Value) -> usize {
    value.as_array().unwrap().len()
}

pub fn vector<const N: usize, T: Real>(value: &Value, start: usize) -> SVector<T, N> {
    SVector::from_fn(|i, _| convert(number(&value[start + i])))
}

pub fn block<const R: usize, const C: usize, T: Real>(
    value: &Value,
    (top, left): (usize, usize),
) -> SMatrix<T, R, C> {
    SMatrix::from_fn(|i, j| convert(number(&value[top + i][left + j])))
}

pub fn matrix<const R: usize, const C: usize, T: Real>(value: &Value) -> SMatrix<T, R, C> {
    block(value, (0, 0))
}

pub fn within<T: Real>(what: &str, got: T, expected: f64, allowed: f64) -> Verdict {
    let got: f64 = convert_unchecked(got);
    let close = got == expected || (expected.is_finite() && (got - expected).abs() <= allowed);
    if close { Ok(()) } else { Err(format!("{what} is {got}, not {expected}")) }
}

impl Case<'_> {
    /// The value, unless the case rightly ended in an error.
    pub fn outcome<V>(&self, result: Result<V, Error>) -> Result<Option<V>, String> {
        match (result, self.expect["error"].as_str()) {
            (Ok(value), None) => Ok(Some(value)),
            (Err(error), Some(cause)) if error.to_string().contains(cause) => Ok(None),
            (result, cause) => Err(format!(
                "error is {:?}, not {cause:?}",
                result.err().map(|error| error.to_string())
            )),
        }
    }

    pub fn rank(&self, got: usize) -> Verdict {
        let Some(expected) = self.expect["rank"].as_f64() else { return Ok(()) };
        within("rank", got as f64, expected, 0.0)
    }

    pub fn moments<const N: usize, T: Real>(&self, got: &Gaussian<N, T>) -> Verdict {
        let epsilon: f64 = convert_unchecked(T::default_epsilon());
        let mean = vector::<N, f64>(&self.expect["mean"], 0);
        let scale = vector::<N, f64>(&self.expect["scale"], 0);
        let expected = matrix::<N, N, f64>(&self.expect["covariance"]);
        let covariance = got.covariance().matrix();
        for i in 0..N {
            let allowed = self.tolerance * scale[i] + 8.0 * epsilon * mean[i].abs();
            within(&format!("mean {i}"), got.mean()[i], mean[i], allowed)?;
            for j in 0..N {
                let allowed = self.tolerance * scale[i] * scale[j];
                within(&format!("entry {i},{j}"), covariance[(i, j)], expected[(i, j)], allowed)?;
            }
        }
        self.rank(got.covariance().rank())
    }
}
