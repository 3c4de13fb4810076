//! The number types that a matrix can hold.

/// A type of matrix values: `f32`, `f64`, or an integer of 8 to 64 bits.
pub trait Element: Copy + Send + Sync + 'static {
    /// The value as the engine sees it.
    fn to_f64(self) -> f64;
}

/// A type of sparse offsets and indices.
pub trait Index: Copy + Send + Sync + std::fmt::Display + 'static {
    /// The value as a position. A negative one maps to a position that no array has.
    fn to_usize(self) -> usize;
}

macro_rules! elements {
    ($($type:ty),*) => {$(
        impl Element for $type {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
elements!(f32, f64, i8, i16, i32, i64, u8, u16, u32, u64);

macro_rules! indices {
    ($($type:ty),*) => {$(
        impl Index for $type {
            #[inline(always)]
            fn to_usize(self) -> usize {
                usize::try_from(self).unwrap_or(usize::MAX)
            }
        }
    )*};
}
indices!(i32, i64, u32, u64, usize);
