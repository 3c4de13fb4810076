//! Declaring once, in Rust, the constants and structs that the host and a kernel must agree on.

use super::Ptr;

/// A type that a kernel has too, with the same layout.
pub(crate) trait Shared: Copy {
    /// The C++ that declares `name` to be one.
    fn declare(name: &str) -> String;
}

/// The one parameter of a kernel.
pub(crate) trait Kernel: Copy {
    const NAME: &str;
    /// For an error's message.
    const LAUNCHING: &str;
}

macro_rules! shared_numbers {
    ($($number:ty),*) => {$(
        impl Shared for $number {
            fn declare(name: &str) -> String {
                format!("{} {name}", stringify!($number))
            }
        }
    )*};
}

shared_numbers!(bool, u8, u32, u64, i64, f32, f64);

impl<T: Shared> Shared for Ptr<T> {
    fn declare(name: &str) -> String {
        T::declare(&format!("*{name}"))
    }
}

impl<T: Shared, const N: usize> Shared for [T; N] {
    fn declare(name: &str) -> String {
        T::declare(&format!("({name})[{N}]"))
    }
}

/// The C++ of the struct `T`, with a check of its size.
pub(crate) fn declare_struct<T>(name: &str, fields: &[String]) -> String {
    format!("struct {name} {{ {}; }};\nstatic_assert(sizeof({name}) == {});\n", fields.join("; "), size_of::<T>())
}

/// Declares `PART`, which is a `.cu` file with these `constants`, `records` and `kernels` ahead of it.
///
/// A record is a struct without padding, which can be kept in an array. A kernel is listed with the struct that is its
/// one parameter.
macro_rules! device_code {
    (
        $file:literal;
        constants { $($(#[$constant_doc:meta])* $constant:ident: $constant_type:ty = $value:expr;)* }
        records {
            $($(#[$record_doc:meta])* $record:ident { $($(#[$field_doc:meta])* $field:ident: $field_type:ty,)* })*
        }
        kernels { $($kernel:ident($args:ident) { $($(#[$arg_doc:meta])* $arg:ident: $arg_type:ty,)* })* }
    ) => {
        $($(#[$constant_doc])* pub(super) const $constant: $constant_type = $value;)*
        $(
            $(#[$record_doc])*
            #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub(super) struct $record { $($(#[$field_doc])* pub $field: $field_type,)* }

            impl $crate::gpu::Shared for $record {
                fn declare(name: &str) -> String {
                    format!("{} {name}", stringify!($record))
                }
            }
        )*
        $(
            #[derive(Clone, Copy)]
            #[repr(C)]
            struct $args { $($(#[$arg_doc])* $arg: $arg_type,)* }

            impl $crate::gpu::Kernel for $args {
                const NAME: &str = stringify!($kernel);
                const LAUNCHING: &str = concat!("to launch ", stringify!($kernel));
            }
        )*
        pub(super) const PART: $crate::gpu::Part = $crate::gpu::Part {
            file: $file,
            declarations: || {
                use $crate::gpu::{Shared, declare_struct};
                [
                    $(format!("constexpr {} = {:?};\n", <$constant_type>::declare(stringify!($constant)), $constant),)*
                    $(declare_struct::<$record>(
                        stringify!($record),
                        &[$(<$field_type>::declare(stringify!($field))),*],
                    ),)*
                    $(declare_struct::<$args>(stringify!($args), &[$(<$arg_type>::declare(stringify!($arg))),*]),)*
                ]
                .concat()
            },
            code: include_str!($file),
            kernels: &[$(stringify!($kernel)),*],
        };
    };
}
pub(crate) use device_code;
