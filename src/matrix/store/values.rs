//! The numbers of a matrix's entries.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Range, Sub};

use bytemuck::Pod;

use super::Array;
use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::limits::MAX_COMPONENTS;
use crate::base::workers::{Workers, ranges};
use crate::matrix::{Element, Real, ValueType};

/// For each entry of a matrix, a scalar or a vector. `f32` and `f64` keep their type, and integers become `f64`.
#[derive(Clone, Debug)]
pub struct Values<'a> {
    numbers: Numbers<'a>,
    components: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Numbers<'a> {
    F32(Array<'a, f32>),
    F64(Array<'a, f64>),
}

/// What the kernels need of a [`Real`].
pub(crate) trait Number:
    Real
    + Pod
    + PartialEq
    + AddAssign
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const ZERO: Self;

    fn wrap(numbers: Array<'_, Self>) -> Numbers<'_>;
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

macro_rules! numbers {
    ($($type:ident $variant:ident),*) => {$(
        impl Number for $type {
            const ZERO: Self = 0.0;

            fn wrap(numbers: Array<'_, Self>) -> Numbers<'_> {
                Numbers::$variant(numbers)
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                Self::from_bits(word as _)
            }
        }
    )*};
}
numbers!(f32 F32, f64 F64);

/// Evaluates `$body` with `$name` standing for the type that `$value_type` names.
macro_rules! with_number {
    ($value_type:expr, $name:ident => $body:expr) => {
        match $value_type {
            $crate::matrix::ValueType::F32 => {
                type $name = f32;
                $body
            }
            $crate::matrix::ValueType::F64 => {
                type $name = f64;
                $body
            }
        }
    };
}
pub(crate) use with_number;

impl<'a> Values<'a> {
    /// One number for each entry.
    pub fn scalars<T: Element>(numbers: &'a [T]) -> Result<Self> {
        Self::vectors(numbers, 1)
    }

    /// `components` numbers for each entry, side by side. A vector of one is a scalar.
    pub fn vectors<T: Element>(numbers: &'a [T], components: usize) -> Result<Self> {
        check_components(components)?;
        let len = numbers.len();
        ensure!(len.is_multiple_of(components), Shape, "{len} numbers don't make whole vectors of {components}");
        Ok(match (T::as_f32(numbers), T::as_f64(numbers)) {
            (Some(numbers), _) => Self::new(Array::Borrowed(numbers), components),
            (_, Some(numbers)) => Self::new(Array::Borrowed(numbers), components),
            _ => Self::new(Array::collect(numbers.iter().map(|number| number.to_f64()))?, components),
        })
    }

    /// Ones in every component of so many entries.
    pub fn ones(entries: usize, value_type: ValueType, components: usize) -> Result<Self> {
        check_components(components)?;
        let len = entries.saturating_mul(components);
        with_number!(value_type, T => Ok(Self::new::<T>(Array::collect(std::iter::repeat_n(1.0, len))?, components)))
    }

    pub(crate) fn new<T: Number>(numbers: impl Into<Array<'a, T>>, components: usize) -> Self {
        Self { numbers: T::wrap(numbers.into()), components }
    }

    /// Has `fill` write the numbers of each run of entries.
    pub(crate) fn filled<T: Number>(
        entries: usize,
        components: usize,
        workers: &Workers,
        fill: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) -> Result<Self> {
        let mut numbers = Buffer::zeroed(entries.saturating_mul(components))?;
        let run = entries.div_ceil(4 * workers.count()).max(1);
        workers.map(ranges(entries, run).zip(numbers.chunks_mut(run * components)), |(run, out)| fill(run, out));
        Ok(Self::new(numbers, components))
    }

    pub(crate) fn value_type(&self) -> ValueType {
        match self.numbers {
            Numbers::F32(_) => ValueType::F32,
            Numbers::F64(_) => ValueType::F64,
        }
    }

    pub(crate) fn components(&self) -> usize {
        self.components
    }

    pub(crate) fn entries(&self) -> usize {
        with_number!(self.value_type(), T => self.numbers::<T>().len() / self.components)
    }

    /// The numbers, which must be of this type.
    pub(crate) fn numbers<T: Number>(&self) -> &[T] {
        assert_eq!(self.value_type(), ValueType::of::<T>());
        match &self.numbers {
            Numbers::F32(numbers) => bytemuck::cast_slice(numbers),
            Numbers::F64(numbers) => bytemuck::cast_slice(numbers),
        }
    }

    pub(crate) fn owned(&self) -> Result<Values<'static>> {
        Ok(match &self.numbers {
            Numbers::F32(numbers) => Values::new::<f32>(numbers.owned()?, self.components),
            Numbers::F64(numbers) => Values::new::<f64>(numbers.owned()?, self.components),
        })
    }

    /// Fills `out`, which has room for exactly all the numbers.
    pub(crate) fn convert_into<U: Real>(&self, out: &mut [U]) {
        with_number!(self.value_type(), T => {
            out.iter_mut().zip(self.numbers::<T>()).for_each(|(out, number)| *out = U::nearest(number.to_f64()));
        });
    }

    pub(crate) fn cast(&self, value_type: ValueType) -> Result<Self> {
        if value_type == self.value_type() {
            return Ok(self.clone());
        }
        with_number!(value_type, T => {
            let mut numbers = Buffer::<T>::zeroed(self.entries() * self.components)?;
            self.convert_into(&mut numbers);
            Ok(Self::new::<T>(numbers, self.components))
        })
    }

    /// So many entries, of which each `(to, from)` of `moves` is copied from these. The others are 0.
    pub(crate) fn moved(&self, entries: usize, moves: impl Iterator<Item = (usize, usize)>) -> Result<Values<'static>> {
        with_number!(self.value_type(), T => {
            let (source, width) = (self.numbers::<T>(), self.components);
            let mut buffer = Buffer::<T>::zeroed(entries.saturating_mul(width))?;
            let out = &mut *buffer;
            match width {
                1 => moves.for_each(|(to, from)| out[to] = source[from]),
                _ => moves.for_each(|(to, from)| {
                    out[to * width..][..width].copy_from_slice(&source[from * width..][..width]);
                }),
            }
            Ok(Values::new::<T>(buffer, width))
        })
    }

    /// Fails unless `other` has the same type and number of components.
    pub(crate) fn check_alike(&self, other: &Values) -> Result<()> {
        self.check_same_type(other)?;
        let (own, others) = (self.components, other.components);
        ensure!(own == others, Shape, "the values of one operand have {own} components, and those of another {others}");
        Ok(())
    }

    pub(crate) fn check_same_type(&self, other: &Values) -> Result<()> {
        let (own, others) = (self.value_type().name(), other.value_type().name());
        ensure!(own == others, Type, "one operand holds {own} and another {others}; cast one of them");
        Ok(())
    }
}

fn check_components(components: usize) -> Result<()> {
    let is_allowed = (1..=MAX_COMPONENTS).contains(&components);
    ensure!(is_allowed, Shape, "a value can't have {components} components; it has 1 to {MAX_COMPONENTS}");
    Ok(())
}
