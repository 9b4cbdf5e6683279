//! What each kind of case does.

use alloc::{format, string::ToString};

use condgauss::{Covariance, Error, Gaussian, Measurement, Mvn, Real};
use serde_json::Value;

use crate::case::{Case, Suite, Verdict, block, length, matrix, number, vector, within};

macro_rules! suites {
    ($($file:ident: $run:ident),+) => {
        [$(Suite {
            name: stringify!($file),
            json: include_str!(concat!("../cases/", stringify!($file), ".json")),
            in_f32: $run::<f32>,
            in_f64: $run::<f64>,
        }),+]
    };
}

pub const SUITES: [Suite; 5] =
    suites!(density: density, condition: condition, filter: filter, constraints: filter, fit: fit);

/// Evaluates `$body` with the run-time `$size` as the constant `$name`.
macro_rules! sized {
    ($name:ident = $size:expr, in [$($n:literal),+], $body:expr) => {
        match $size {
            $($n => {
                const $name: usize = $n;
                $body
            })+
            size => panic!("no instance for size {size}"),
        }
    };
}

fn density<T: Real>(case: &Case) -> Verdict {
    sized!(N = length(&case.input["mean"]), in [2, 3, 4, 5, 6], density_in::<N, T>(case))
}

fn condition<T: Real>(case: &Case) -> Verdict {
    let observed = length(&case.input["x2"]);
    sized!(D1 = length(&case.input["mean"]) - observed, in [1, 2, 3], {
        sized!(D2 = observed, in [1, 2, 3], condition_in::<D1, D2, T>(case))
    })
}

fn filter<T: Real>(case: &Case) -> Verdict {
    sized!(N = length(&case.input["mean"]), in [1, 2, 3, 4, 5, 6], filter_in::<N, T>(case))
}

fn fit<T: Real>(case: &Case) -> Verdict {
    sized!(N = length(&case.input["samples"][0]), in [2, 3, 4, 5, 6], fit_in::<N, T>(case))
}

fn prior<const N: usize, T: Real>(case: &Case) -> Result<Gaussian<N, T>, Error> {
    Gaussian::new(vector(&case.input["mean"], 0), matrix(&case.input["covariance"]))
}

fn density_in<const N: usize, T: Real>(case: &Case) -> Verdict {
    let Some(gaussian) = case.outcome(prior::<N, T>(case))? else { return Ok(()) };
    case.rank(gaussian.covariance().rank())?;
    let (x, expected) = (vector(&case.input["x"], 0), number(&case.expect["ln_pdf"]));
    let allowed = case.tolerance * expected.abs().max(1.0);
    within("ln_pdf", gaussian.ln_pdf(&x), expected, allowed)?;
    assert_eq!(gaussian.is_on_support(&x), expected.is_finite());
    within("the kept ln_pdf", gaussian.density().ln_pdf(&x), expected, allowed)
}

fn condition_in<const D1: usize, const D2: usize, T: Real>(case: &Case) -> Verdict {
    let (mean, covariance) = (&case.input["mean"], &case.input["covariance"]);
    let joint = Mvn::<D1, D2, T>::new(
        vector(mean, 0),
        vector(mean, D1),
        block(covariance, (0, 0)),
        block(covariance, (0, D1)),
        block(covariance, (D1, D1)),
    );
    let result = joint.and_then(|joint| joint.condition(&vector(&case.input["x2"], 0)));
    case.outcome(result)?.map_or(Ok(()), |conditional| case.moments(&conditional))
}

fn filter_in<const N: usize, T: Real>(case: &Case) -> Verdict {
    let mut state = prior::<N, T>(case).map_err(|error| error.to_string())?;
    let steps = case.input["steps"].as_array().unwrap();
    let count = steps.len() * number(&case.input["repeat"]) as usize;
    for (number, step) in (1..=count).zip(steps.iter().cycle()) {
        let result = match step.get("f") {
            Some(f) => {
                Covariance::new(matrix(&step["q"])).and_then(|q| state.predict(&matrix(f), &q))
            }
            None => {
                sized!(M = length(&step["z"]), in [1, 2, 3], update::<M, N, T>(&mut state, step))
            }
        };
        if number == count {
            case.outcome(result)?;
        } else {
            result.map_err(|error| format!("step {number}: {error}"))?;
        }
    }
    case.moments(&state)
}

fn update<const M: usize, const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    step: &Value,
) -> Result<(), Error> {
    let r = Covariance::<M, T>::new(matrix(&step["r"]))?;
    state.update(&Measurement::linear(&matrix(&step["h"]), vector(&step["z"], 0), &r)).map(drop)
}

fn fit_in<const N: usize, T: Real>(case: &Case) -> Verdict {
    let samples = case.input["samples"].as_array().unwrap().iter().map(|x| vector::<N, T>(x, 0));
    let fitted = Gaussian::fit(samples.clone()).map_err(|error| error.to_string())?;
    case.moments(&fitted)?;
    for (i, &variance) in fitted.principal_axes().variances().iter().enumerate() {
        let expected = case.expect["principal_variances"].get(i).map_or(0.0, number);
        within(&format!("principal variance {i}"), variance, expected, case.tolerance * expected)?;
    }
    let stray = samples.clone().find(|x| !fitted.ln_pdf(x).is_finite());
    stray.map_or(Ok(()), |x| Err(format!("{x:?} has no density")))
}
