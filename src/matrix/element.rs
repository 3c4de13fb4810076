//! The number types that a matrix can hold.

/// A type of matrix values: `f32`, `f64`, or an integer of 8 to 64 bits.
pub trait Element: sealed::Number + Copy + Send + Sync + 'static {
    /// Whether every value is exactly an `f32`, which lets scoring compare twice as many at once.
    const FITS_F32: bool = false;

    /// The value as the engine sees it.
    fn to_f64(self) -> f64;

    /// The same memory, if this type is `f32`.
    #[doc(hidden)]
    fn as_f32(_: &[Self]) -> Option<&[f32]> {
        None
    }

    /// The same memory, if this type is `f64`.
    #[doc(hidden)]
    fn as_f64(_: &[Self]) -> Option<&[f64]> {
        None
    }
}

/// A type that matrices compute in: `f32` or `f64`.
pub trait Real: Element {
    /// The nearest number of this type.
    fn nearest(value: f64) -> Self;
}

/// The [`Real`] type that a matrix computes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// `f32`.
    F32,
    /// `f64`, which integers become.
    F64,
}

impl ValueType {
    /// The type that values of type `T` become.
    pub fn of<T: Element>() -> Self {
        if T::as_f32(&[]).is_some() { Self::F32 } else { Self::F64 }
    }

    /// "f32" or "f64".
    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

/// A type of sparse offsets and indices.
pub trait Index: sealed::Number + Copy + Send + Sync + std::fmt::Display + 'static {
    /// The value as a position. A negative one maps to a position that no array has.
    fn to_usize(self) -> usize;

    /// Whether the value is below 0.
    fn is_negative(self) -> bool;

    /// The same memory, if this type has 32 bits. Negative values don't survive.
    #[doc(hidden)]
    fn as_u32(indices: &[Self]) -> Option<&[u32]>;
}

macro_rules! elements {
    ($fits_f32:literal: $($type:ty $(: $as_self:ident)?),*) => {$(
        impl Element for $type {
            const FITS_F32: bool = $fits_f32;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            $(fn $as_self(values: &[Self]) -> Option<&[Self]> {
                Some(values)
            })?
        }
    )*};
}
elements!(true: f32: as_f32, i8, i16, u8, u16);
elements!(false: f64: as_f64, i32, i64, u32, u64);

impl Real for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

macro_rules! indices {
    ($($type:ty),*) => {$(
        impl Index for $type {
            #[inline(always)]
            fn to_usize(self) -> usize {
                usize::try_from(self).unwrap_or(usize::MAX)
            }

            fn is_negative(self) -> bool {
                (self as i128) < 0
            }

            fn as_u32(indices: &[Self]) -> Option<&[u32]> {
                (Self::BITS == 32).then(|| bytemuck::cast_slice(indices))
            }
        }
    )*};
}
indices!(i32, i64, u32, u64, usize);

/// No other crate may implement the traits, so that they can grow.
mod sealed {
    pub trait Number {}

    macro_rules! numbers {
        ($($number:ty)*) => { $(impl Number for $number {})* };
    }

    numbers!(f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 usize);
}
