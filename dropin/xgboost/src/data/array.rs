//! The caller's arrays, as NumPy's array interface describes them in JSON.

use std::marker::PhantomData;

use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::{ensure, try_with_capacity, try_zeroed};
use ferroboost::ndarray::{ArrayView2, Axis, ShapeBuilder};
use ferroboost::{Error, Result};

/// A type of element.
pub trait Number: Copy {
    const TYPESTR: &str;
    fn to_f32(self) -> f32;
    /// A fraction is dropped.
    fn to_i64(self) -> i64;
}

/// C's `long double` on x86-64: 64 bits of significand, then the sign and 15 of exponent.
#[derive(Clone, Copy)]
struct Extended(u128);

impl Number for Extended {
    const TYPESTR: &str = "f16";

    fn to_f32(self) -> f32 {
        let (significand, exponent) = (self.0 as u64, (self.0 >> 64) as i32 & 0x7fff);
        let magnitude = match exponent {
            0x7fff if significand << 1 != 0 => f32::NAN,
            _ => libm::scalbnf(significand as f32, exponent - 16_383 - 63),
        };
        if self.0 >> 79 & 1 == 1 { -magnitude } else { magnitude }
    }

    fn to_i64(self) -> i64 {
        self.to_f32() as i64
    }
}

macro_rules! kinds {
    ($($kind:ident: $type:ty = $typestr:literal),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum Kind {
            $($kind,)+
            Extended,
        }

        impl Kind {
            const ALL: &[Self] = &[$(Self::$kind,)+ #[cfg(target_arch = "x86_64")] Self::Extended];
        }

        $(impl Number for $type {
            const TYPESTR: &str = $typestr;

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn to_i64(self) -> i64 {
                self as i64
            }
        })+

        /// Evaluates `$body` with `$T` as the type that `$of` stands for.
        macro_rules! with_type {
            ($of:expr, $T:ident => $body:expr) => {
                match $of {
                    $(Kind::$kind => {
                        type $T = $type;
                        $body
                    })+
                    Kind::Extended => {
                        type $T = Extended;
                        $body
                    }
                }
            };
        }
    };
}
kinds!(
    F32: f32 = "f4", F64: f64 = "f8", I8: i8 = "i1", U8: u8 = "u1", I16: i16 = "i2", U16: u16 = "u2", I32: i32 = "i4",
    U32: u32 = "u4", I64: i64 = "i8", U64: u64 = "u8"
);

/// The character that marks this machine's byte order.
const OWN_ORDER: char = if cfg!(target_endian = "little") { '<' } else { '>' };

impl Kind {
    pub fn typestr(self) -> &'static str {
        with_type!(self, T => T::TYPESTR)
    }

    pub fn bytes(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    pub fn is_float(self) -> bool {
        self.typestr().starts_with('f')
    }

    fn parse(typestr: &str) -> Result<Self> {
        let named = Self::ALL.iter().find(|kind| typestr.get(1..) == Some(kind.typestr()));
        let unknown = || Error::Argument(format!("Invalid type for array interface: `{typestr:.20}` is not supported"));
        let &kind = named.ok_or_else(unknown)?;
        let is_native = kind.bytes() == 1 || typestr.starts_with([OWN_ORDER, '|', '=']);
        ensure!(is_native, Unsupported, "`{typestr}` is not in this machine's byte order");
        Ok(kind)
    }
}

/// An array of one or two dimensions. With one, it is a column.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    data: *const u8,
    pub kind: Kind,
    pub shape: [usize; 2],
    /// In bytes.
    strides: [isize; 2],
    /// A bit for each row, the lowest first, which is 1 if the row has a value.
    mask: Option<&'a [u8]>,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: it only reads memory that nobody is changing.
unsafe impl Send for Array<'_> {}
// SAFETY: as above.
unsafe impl Sync for Array<'_> {}

impl<'a> Array<'a> {
    /// # Safety
    /// The memory that `interface` describes stays readable and unchanged for `'a`.
    pub unsafe fn parse(interface: &Value) -> Result<Self> {
        let interface = match interface {
            Value::List(items) if items.len() == 1 => &items[0],
            other => other,
        };
        let given = |key| interface.find(key).filter(|value| **value != Value::Null);
        ensure!(given("stream").is_none(), Unsupported, "the array is in a GPU's memory, which can't be read here");
        let version = interface.integer("version")?;
        ensure!(version <= 3, Unsupported, "version {version} of the array interface is not supported");
        let (kind, sides) = (Kind::parse(interface.text("typestr")?)?, interface.integers("shape")?);
        let is_shape = (1..=2).contains(&sides.len()) && sides.iter().all(|&side| side >= 0);
        ensure!(is_shape, Argument, "an array must have one or two dimensions, but has the shape {sides:?}");
        let shape = [0, 1].map(|axis| sides.get(axis).map_or(1, |&side| side as usize));
        // SAFETY: the caller vouches for the memory.
        let mut array = unsafe { Self::packed(address(interface)?, kind, shape)? };
        if given("strides").is_some() {
            let strides = interface.integers("strides")?;
            ensure!(strides.len() == sides.len(), Argument, "the strides {strides:?} don't fit the shape {sides:?}");
            array.strides.iter_mut().zip(strides).for_each(|(own, &stride)| *own = stride as isize);
            let reach = |axis: usize| shape[axis] as u128 * array.strides[axis].unsigned_abs() as u128;
            ensure!(reach(0) + reach(1) <= isize::MAX as u128, Argument, "the strides {strides:?} are too great");
        }
        if let Some(mask) = given("mask") {
            let is_bits = matches!(mask.text("typestr")?.get(1..), Some("t1" | "i1"));
            let fits = sides.len() == 1 && mask.integers("shape")?.first().is_some_and(|&bits| bits >= sides[0]);
            ensure!(is_bits && fits, Argument, "a mask must have a bit for each row of a column");
            // SAFETY: the caller vouches for the memory.
            array.mask = Some(unsafe { ferroboost::internals::slice(address(mask)?, shape[0].div_ceil(8), "mask")? });
        }
        Ok(array)
    }

    /// An array that is row by row, without gaps.
    ///
    /// # Safety
    /// `data` is null, or stays readable and unchanged for `'a`.
    pub unsafe fn packed(data: *const u8, kind: Kind, shape: [usize; 2]) -> Result<Self> {
        let bytes = shape.iter().try_fold(kind.bytes(), |bytes, &side| bytes.checked_mul(side.max(1)));
        ensure!(bytes.is_some_and(|bytes| bytes <= isize::MAX as usize), Argument, "no array has the shape {shape:?}");
        ensure!(!data.is_null() || shape.contains(&0), Argument, "the data of an array of shape {shape:?} is NULL");
        let strides = [shape[1] * kind.bytes(), kind.bytes()].map(|stride| stride as isize);
        Ok(Self { data, kind, shape, strides, mask: None, memory: PhantomData })
    }

    pub fn len(&self) -> usize {
        self.shape[0] * self.shape[1]
    }

    pub fn has_mask(&self) -> bool {
        self.mask.is_some()
    }

    /// The same as a column, if it is one row.
    pub fn column(self) -> Result<Self> {
        let is_line = self.shape[1] == 1 || self.len() == 0;
        ensure!(is_line || self.shape[0] == 1, Argument, "a vector is needed, but the shape is {:?}", self.shape);
        Ok(if is_line { Self { shape: [self.len(), 1], ..self } } else { self.transposed() })
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// Whether a column's values lie closer together than a row's.
    pub fn is_by_column(&self) -> bool {
        self.shape[1] > 1 && self.strides[0].unsigned_abs() < self.strides[1].unsigned_abs()
    }

    /// The memory as it is, if its elements are aligned `T`s.
    pub fn view<T: Number>(&self) -> Option<ArrayView2<'a, T>> {
        let size = size_of::<T>();
        let fits = self.kind.typestr() == T::TYPESTR && self.mask.is_none() && self.len() > 0;
        if !(fits && self.data.cast::<T>().is_aligned() && self.strides.iter().all(|it| it % size as isize == 0)) {
            return None;
        }
        let lowest = (0..2).map(|axis| self.strides[axis].min(0) * (self.shape[axis] as isize - 1)).sum();
        let shape = self.shape.strides(self.strides.map(|stride| stride.unsigned_abs() / size));
        // SAFETY: these are the elements that were vouched for, from the one at the lowest address.
        let mut view = unsafe { ArrayView2::from_shape_ptr(shape, self.data.offset(lowest).cast()) };
        (0..2).filter(|&axis| self.strides[axis] < 0).for_each(|axis| view.invert_axis(Axis(axis)));
        Some(view)
    }

    /// The values of the rows from `first` on, row by row, as many as `out` has room for. Masked ones are NaN.
    pub fn read_rows(&self, first: usize, out: &mut [f32]) {
        with_type!(self.kind, T => self.read_as(first, out, T::to_f32));
        if let Some(mask) = self.mask {
            let masked = out.iter_mut().zip(first..).filter(|(_, row)| mask[row / 8] >> (row % 8) & 1 == 0);
            masked.for_each(|(value, _)| *value = f32::NAN);
        }
    }

    #[inline(always)]
    fn read_as<T: Number, U>(&self, first: usize, out: &mut [U], convert: impl Fn(T) -> U) {
        let ([rows, cols], size) = (self.shape, size_of::<T>() as isize);
        if out.is_empty() {
            return;
        }
        assert!(first + out.len().div_ceil(cols) <= rows);
        // SAFETY: each offset below is that of an element of the rows that were just checked.
        let at = |offset: isize| convert(unsafe { self.data.offset(offset).cast::<T>().read_unaligned() });
        let start = first as isize * self.strides[0];
        if self.strides[0] == cols as isize * size && (cols == 1 || self.strides[1] == size) {
            return out.iter_mut().zip(0..).for_each(|(out, index): (_, isize)| *out = at(start + index * size));
        }
        for (out, row) in out.chunks_mut(cols).zip(0isize..) {
            let start = start + row * self.strides[0];
            out.iter_mut().zip(0isize..).for_each(|(out, col)| *out = at(start + col * self.strides[1]));
        }
    }

    /// Every value, row by row.
    pub fn floats(&self) -> Result<Vec<f32>> {
        try_zeroed(self.len()).map(|mut values| (self.read_rows(0, &mut values), values).1)
    }

    /// Every value as a whole number, row by row, after `convert`.
    pub fn integers<U: Default + Clone>(&self, convert: impl Fn(i64) -> U) -> Result<Vec<U>> {
        let mut values = try_with_capacity(self.len())?;
        values.resize(self.len(), U::default());
        with_type!(self.kind, T => self.read_as(0, &mut values, |value: T| convert(value.to_i64())));
        Ok(values)
    }
}

fn address(interface: &Value) -> Result<*const u8> {
    let address = interface.integers("data")?.first();
    let &address = address.ok_or_else(|| Error::Argument("an array's `data` has no address".into()))?;
    Ok(std::ptr::with_exposed_provenance(address as usize))
}

/// The interface of an array of ours, which is row by row.
pub fn interface_of<T>(values: &[T], kind: Kind, shape: &[usize]) -> Value<'static> {
    let address = Value::Integer(values.as_ptr().expose_provenance() as i64);
    Value::object([
        ("data", Value::List(vec![address, Value::Truth(true)])),
        ("shape", Value::list_of(shape.iter().map(|&side| side as i64))),
        ("strides", Value::Null),
        ("typestr", Value::text_of(format_args!("{OWN_ORDER}{}", kind.typestr()))),
        ("version", Value::Integer(3)),
    ])
}
