//! The types and operations of an all-reduce, by XGBoost's numbers for them.

use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use ferroboost::{Error, Result};

/// The bytes of an element, and what combines two arrays of them.
pub type Reduction = (usize, Box<dyn Fn(&mut [u8], &[u8])>);

pub fn reduction(data_type: i32, operation: i32) -> Result<Reduction> {
    let found = match data_type {
        0 => ordered(
            operation,
            |a: u16, b| (half::f16::from_bits(a) + half::f16::from_bits(b)).to_bits(),
            half::f16::from_bits,
        ),
        1 => ordered(operation, |a: f32, b| a + b, |it| it),
        2 => ordered(operation, |a: f64, b| a + b, |it| it),
        4 => whole(operation, i8::wrapping_add),
        5 => whole(operation, i16::wrapping_add),
        6 => whole(operation, i32::wrapping_add),
        7 => whole(operation, i64::wrapping_add),
        8 => whole(operation, u8::wrapping_add),
        9 => whole(operation, u16::wrapping_add),
        10 => whole(operation, u32::wrapping_add),
        11 => whole(operation, u64::wrapping_add),
        _ => None,
    };
    found.ok_or_else(|| Error::Unsupported(format!("operation {operation} is not supported on data type {data_type}")))
}

fn of_pairs<T: Pod>(combine: impl Fn(T, T) -> T + 'static) -> Option<Reduction> {
    let size = size_of::<T>();
    let all = move |own: &mut [u8], other: &[u8]| {
        for (own, other) in own.chunks_exact_mut(size_of::<T>()).zip(other.chunks_exact(size_of::<T>())) {
            own.copy_from_slice(bytes_of(&combine(pod_read_unaligned(own), pod_read_unaligned(other))));
        }
    };
    Some((size, Box::new(all)))
}

/// The maximum, the minimum and the sum.
fn ordered<T: Pod, K: PartialOrd>(
    operation: i32,
    add: impl Fn(T, T) -> T + 'static,
    key: impl Fn(T) -> K + 'static,
) -> Option<Reduction> {
    match operation {
        0 => of_pairs(move |a, b| if key(b) > key(a) { b } else { a }),
        1 => of_pairs(move |a, b| if key(b) < key(a) { b } else { a }),
        2 => of_pairs(add),
        _ => None,
    }
}

fn whole<T>(operation: i32, add: impl Fn(T, T) -> T + 'static) -> Option<Reduction>
where
    T: Pod + Ord + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
{
    match operation {
        3 => of_pairs(T::bitand),
        4 => of_pairs(T::bitor),
        5 => of_pairs(T::bitxor),
        _ => ordered(operation, add, |it| it),
    }
}
