//! The traits of other crates.

mod compare;
mod constants;
mod format;
#[cfg(feature = "defmt")]
mod logging;
#[cfg(feature = "rand")]
mod random;
#[cfg(feature = "serde")]
mod stored;
