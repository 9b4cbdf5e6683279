//! The `serde` form, which docs/storage.md describes. What was once written must always be read, so
//! a change to it is a new variant of `Stored`.

mod body;

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::number::Real;
use body::{Body, CovarianceBody, GaussianBody, MvnBody, Numbers};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
enum Stored<B, E> {
    V1 { bits: u8, value: B, checksum: Option<u32> },
    V2 { bits: u8, value: B, extras: E, checksum: Option<u32> },
}

fn bits<T>() -> u8 {
    8 * size_of::<T>() as u8
}

fn checksum_of(body: &impl Numbers, extras: Option<&impl Numbers>) -> u32 {
    static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);
    let mut digest = CRC.digest();
    let mut visit = |x: f64| digest.update(&x.to_le_bytes());
    body.numbers(&mut visit);
    extras.inspect(|extras| extras.numbers(&mut visit));
    digest.finalize()
}

/// In format 1 where that holds the whole value, since it is shorter.
fn write<T: Real, B: Body<Extras: Serialize> + Serialize, S: Serializer>(
    (value, extras): (B, B::Extras),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let (bits, extras) = (bits::<T>(), Some(extras).filter(|extras| *extras != Default::default()));
    // Text goes without, since a parser may round the last digit of a number.
    let checksum = (!serializer.is_human_readable()).then(|| checksum_of(&value, extras.as_ref()));
    match extras {
        None => Stored::V1 { bits, value, checksum },
        Some(extras) => Stored::V2 { bits, value, extras, checksum },
    }
    .serialize(serializer)
}

fn read<
    'de,
    T: Real,
    B: Body<Extras: Deserialize<'de>> + Deserialize<'de>,
    D: Deserializer<'de>,
>(
    deserializer: D,
) -> Result<B::Value, D::Error> {
    let is_text = deserializer.is_human_readable();
    let (stored_bits, value, extras, checksum) =
        match Stored::<B, B::Extras>::deserialize(deserializer)? {
            Stored::V1 { bits, value, checksum } => (bits, value, None, checksum),
            Stored::V2 { bits, value, extras, checksum } => (bits, value, Some(extras), checksum),
        };
    if stored_bits != bits::<T>() {
        Err(D::Error::custom("it was stored in another scalar type"))
    } else if !checksum.map_or(is_text, |checksum| checksum == checksum_of(&value, extras.as_ref()))
    {
        Err(D::Error::custom("the checksum does not match"))
    } else {
        value.checked(&extras.unwrap_or_default()).map_err(D::Error::custom)
    }
}

macro_rules! stored_as {
    ($type:ident<$($size:ident),+>: $body:ident) => {
        impl<$(const $size: usize,)+ T: Real + Serialize> Serialize for $type<$($size,)+ T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                write::<T, _, S>($body::of(self), serializer)
            }
        }

        impl<'de, $(const $size: usize,)+ T: Real + Deserialize<'de>> Deserialize<'de>
            for $type<$($size,)+ T>
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                read::<T, $body<$($size,)+ T>, D>(deserializer)
            }
        }
    };
}

stored_as!(Covariance<N>: CovarianceBody);
stored_as!(Gaussian<N>: GaussianBody);
stored_as!(Mvn<D1, D2>: MvnBody);
