//! The `serde` form, which docs/storage.md describes. What was once written must always be read, so a change to it is a new
//! variant of `Format`.

mod distributions;
mod field;
mod filters;

use core::fmt;

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use serde::de::{EnumAccess, Error, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::filter::{ErrorState, Estimate, Mixture};
use crate::model::Manifold;
use crate::number::Real;
use crate::statistics::Accumulator;
use field::{Field, Fields, Name, Place, Record, Written};

type Checked<V = ()> = Result<V, &'static str>;

/// A type that can be stored. A value has a *body*, which is all of format 1, and *extras*, which format 2 adds.
pub trait Storable: Sized {
    type Body: Field;
    /// Blank extras are what a value of format 1 has.
    type Extras: Field;

    /// A value to be restored.
    fn blank() -> Self;

    /// Fills blank fields, and tells whether it has written any extras.
    fn store(&self, body: &mut Self::Body, extras: &mut Self::Extras) -> bool;

    /// Fills a blank value, if the fields pass its checks.
    fn restore(&mut self, body: &Self::Body, extras: &Self::Extras) -> Checked;
}

#[derive(Serialize)]
#[serde(rename = "Stored", rename_all = "lowercase", bound = "B: Field, E: Field")]
enum Format<'a, B, E> {
    V1 { bits: u8, value: Written<'a, B>, checksum: Option<u32> },
    V2 { bits: u8, value: Written<'a, B>, extras: Written<'a, E>, checksum: Option<u32> },
}

const FORMATS: &[&str] = &["v1", "v2"];

/// The fields of either format.
struct Stored<V: Storable> {
    has_extras: bool,
    bits: u8,
    value: V::Body,
    extras: V::Extras,
    checksum: Option<u32>,
}

impl<V: Storable> Stored<V> {
    #[inline(always)]
    fn blank() -> Self {
        Self {
            has_extras: false,
            bits: 0,
            value: Field::blank(),
            extras: Field::blank(),
            checksum: None,
        }
    }

    #[inline(never)]
    fn true_checksum(&self) -> u32 {
        static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);
        let mut digest = CRC.digest();
        let mut visit = |x: f64| digest.update(&x.to_le_bytes());
        self.value.numbers(&mut visit);
        if self.has_extras {
            self.extras.numbers(&mut visit);
        }
        digest.finalize()
    }
}

impl<V: Storable> Record for Stored<V> {
    fn fields(&self) -> (&'static [&'static str], &'static [bool]) {
        if self.has_extras {
            (&["bits", "value", "extras", "checksum"], &[false, false, false, true])
        } else {
            (&["bits", "value", "checksum"], &[false, false, true])
        }
    }

    fn read_field<'de, D: Deserializer<'de>>(
        &mut self,
        index: usize,
        deserializer: D,
    ) -> Result<(), D::Error> {
        match index {
            0 => self.bits.read(deserializer),
            1 => self.value.read(deserializer),
            2 if self.has_extras => self.extras.read(deserializer),
            _ => self.checksum.read(deserializer),
        }
    }
}

impl<'de, V: Storable> Visitor<'de> for Place<'_, Stored<V>> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a stored distribution")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<(), A::Error> {
        let ((format, _), fields) = data.variant_seed(Name(FORMATS))?;
        self.0.has_extras = format == 1;
        fields.struct_variant(self.0.fields().0, Fields(self.0))
    }
}

/// In format 1 where that holds the whole value, since it is shorter.
#[inline(never)]
fn write<V: Storable, S: Serializer>(
    whole: &V,
    bits: u8,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut stored = Stored::<V>::blank();
    stored.has_extras = whole.store(&mut stored.value, &mut stored.extras);
    // Text goes without, since a parser may round the last digit of a number.
    let checksum = (!serializer.is_human_readable()).then(|| stored.true_checksum());
    let (value, extras) = (Written(&stored.value), Written(&stored.extras));
    if stored.has_extras {
        Format::V2 { bits, value, extras, checksum }
    } else {
        Format::V1 { bits, value, checksum }
    }
    .serialize(serializer)
}

#[inline(never)]
fn read<'de, V: Storable, D: Deserializer<'de>>(
    whole: &mut V,
    bits: u8,
    deserializer: D,
) -> Result<(), D::Error> {
    let (mut stored, is_text) = (Stored::<V>::blank(), deserializer.is_human_readable());
    deserializer.deserialize_enum("Stored", FORMATS, Place(&mut stored))?;
    let is_sound = stored.checksum.map_or(is_text, |checksum| checksum == stored.true_checksum());
    require(stored.bits == bits, "it was stored in another scalar type")
        .and(require(is_sound, "the checksum does not match"))
        .and_then(|()| whole.restore(&stored.value, &stored.extras))
        .map_err(D::Error::custom)
}

fn require(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

macro_rules! with_serde {
    ($([$($parameters:tt)+] $Type:ty;)+) => {$(
        impl<$($parameters)+, T: Real> Serialize for $Type {
            fn serialize<Format: Serializer>(&self, serializer: Format) -> Result<Format::Ok, Format::Error> {
                write(self, 8 * size_of::<T>() as u8, serializer)
            }
        }

        impl<'de, $($parameters)+, T: Real> Deserialize<'de> for $Type {
            #[inline(always)]
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                // Filled in its place, which saves a copy on the stack.
                let mut result = Ok(Storable::blank());
                if let Ok(whole) = &mut result && let Err(error) = read(whole, 8 * size_of::<T>() as u8, deserializer) {
                    result = Err(error);
                }
                result
            }
        }
    )+};
}

with_serde! {
    [const N: usize] Covariance<N, T>;
    [const N: usize] Gaussian<N, T>;
    [const D1: usize, const D2: usize] Mvn<D1, D2, T>;
    [const N: usize] Accumulator<N, T>;
    [S: Manifold<Scalar = T>, const N: usize] ErrorState<S, N, T>;
    [const K: usize, const N: usize, Mode: Estimate<N, T> + Storable] Mixture<K, N, T, Mode>;
}
