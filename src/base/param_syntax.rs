//! The machinery behind a parameter declaration: parsing, range checks, messages and the reference table.

use std::ops::{Bound, RangeBounds};

use super::error::ensure;
use crate::{Error, Result};

/// One parameter, as the manual and `--help` show it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ParamInfo {
    /// The key.
    pub name: &'static str,
    /// The values that it takes, in words.
    pub accepts: String,
    /// Its default, spelled as a value.
    pub default: String,
    /// What it does.
    pub about: String,
}

/// A type that a parameter can have.
pub(crate) trait Value: Sized {
    /// The type in words; `range` is empty or like " from 2 to 256".
    fn describe(range: &str) -> String;
    fn parse(text: &str) -> Option<Self>;
    fn spell(&self) -> String;
    /// Whether `allows` holds for each number in it that a range applies to.
    fn is_within(&self, _allows: &dyn Fn(f64) -> bool) -> bool {
        true
    }
}

macro_rules! number_values {
    ($($type:ty: $noun:literal),*) => {$(
        impl Value for $type {
            fn describe(range: &str) -> String {
                format!("{}{range}", $noun)
            }
            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }
            fn spell(&self) -> String {
                self.to_string()
            }
            fn is_within(&self, allows: &dyn Fn(f64) -> bool) -> bool {
                allows(*self as f64)
            }
        }
    )*};
}
number_values!(f64: "a number", usize: "a whole number", u64: "a whole number", i64: "a whole number");

impl Value for bool {
    fn describe(_: &str) -> String {
        "true or false".into()
    }
    fn parse(text: &str) -> Option<Self> {
        text.to_ascii_lowercase().parse().ok()
    }
    fn spell(&self) -> String {
        self.to_string()
    }
}

/// Spelled in double quotes if it has spaces or quotes, with each quote doubled.
impl Value for String {
    fn describe(_: &str) -> String {
        "text, in double quotes if it has spaces".into()
    }
    fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix('"') {
            Some(rest) => rest.strip_suffix('"').map(|inner| inner.replace("\"\"", "\"")),
            None => Some(text.into()),
        }
    }
    fn spell(&self) -> String {
        match self.contains(|letter: char| letter == '"' || letter.is_whitespace()) {
            true => format!("\"{}\"", self.replace('"', "\"\"")),
            false => self.clone(),
        }
    }
}

impl<T: Value> Value for Option<T> {
    fn describe(range: &str) -> String {
        format!("{}, or auto", T::describe(range))
    }
    fn parse(text: &str) -> Option<Self> {
        if text == "auto" { Some(None) } else { T::parse(text).map(Some) }
    }
    fn spell(&self) -> String {
        self.as_ref().map_or("auto".into(), T::spell)
    }
    fn is_within(&self, allows: &dyn Fn(f64) -> bool) -> bool {
        self.iter().all(|value| value.is_within(allows))
    }
}

impl<T: Value> Value for Vec<T> {
    fn describe(range: &str) -> String {
        format!("a comma-separated list, each {}", T::describe(range))
    }
    fn parse(text: &str) -> Option<Self> {
        text.split_terminator(',').map(T::parse).collect()
    }
    fn spell(&self) -> String {
        self.iter().map(T::spell).collect::<Vec<_>>().join(",")
    }
    fn is_within(&self, allows: &dyn Fn(f64) -> bool) -> bool {
        self.iter().all(|value| value.is_within(allows))
    }
}

pub(crate) fn accepted<T: Value>(range: &impl RangeBounds<f64>) -> String {
    T::describe(&match (range.start_bound(), range.end_bound()) {
        (Bound::Included(low), Bound::Included(high)) => format!(" from {low} to {high}"),
        (Bound::Excluded(low), Bound::Included(high)) => format!(" above {low} and at most {high}"),
        (Bound::Included(low), _) => format!(" of at least {low}"),
        (Bound::Excluded(low), _) => format!(" above {low}"),
        (Bound::Unbounded, _) => String::new(),
    })
}

fn rejection<T: Value>(key: &str, text: &str, range: &impl RangeBounds<f64>) -> Error {
    Error::Parameter(format!("{key}={text} is not supported: `{key}` must be {}", accepted::<T>(range)))
}

pub(crate) fn check<T: Value>(key: &str, value: &T, range: &impl RangeBounds<f64>) -> Result<()> {
    let is_within = value.is_within(&|number| number.is_finite() && range.contains(&number));
    if is_within { Ok(()) } else { Err(rejection::<T>(key, &value.spell(), range)) }
}

pub(crate) fn parse<T: Value>(key: &str, text: &str, range: &impl RangeBounds<f64>) -> Result<T> {
    let value = T::parse(text).ok_or_else(|| rejection::<T>(key, text, range))?;
    check(key, &value, range).map(|()| value)
}

pub(crate) fn unknown_key(key: &str, known: &[&str]) -> Error {
    let key: String = key.chars().take(80).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&key.to_lowercase(), name);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(&"");
    Error::Parameter(format!("unknown parameter `{key}`; the nearest name is `{nearest}`"))
}

/// Hands each `key=value` in `text` to `set`.
pub(crate) fn for_each_pair(text: &str, mut set: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    let (mut seen, mut is_quoted) = (std::collections::BTreeMap::new(), false);
    let ends_pair = |letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    };
    for pair in text.split(ends_pair).filter(|pair| !pair.is_empty()) {
        let Some((key, value)) = pair.split_once('=') else {
            return Err(Error::Parameter(format!("`{pair}` is not of the form key=value")));
        };
        set(key, value)?;
        let earlier = seen.insert(key, value).unwrap_or(value);
        ensure!(earlier == value, Parameter, "`{key}` is given twice, as {earlier} and as {value}");
    }
    Ok(())
}

/// Declares an enum whose variants are chosen by name.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// The name by which a parameter chooses this.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl $crate::base::param_syntax::Value for $name {
            fn describe(_: &str) -> String {
                format!("one of {}", [$($text),+].join(", "))
            }
            fn parse(text: &str) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|choice| choice.name() == text)
            }
            fn spell(&self) -> String {
                self.name().into()
            }
        }
    };
}
pub(crate) use choice;

/// Declares a set of parameters, each as `/// About.` and `name: type = default, range;`. It may go on `with` other
/// sets, whose keys are spelled as its own are.
macro_rules! parameters {
    (
        $(#[$meta:meta])* $name:ident { $($(#[doc = $doc:literal])+ $key:ident: $type:ty = $default:expr, $range:expr;)+ }
        $(with { $($(#[doc = $group_doc:literal])+ $group:ident: $group_type:ty;)+ })?
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $doc])+ pub $key: $type,)+
            $($($(#[doc = $group_doc])+ pub $group: $group_type,)+)?
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)+ $($($group: Default::default(),)+)? }
            }
        }

        impl $name {
            /// Sets the parameter `key` from its text.
            pub fn set(&mut self, key: &str, value: &str) -> $crate::Result<()> {
                let unknown = || {
                    let keys = Vec::from_iter(Self::default().spelled().into_iter().map(|(key, _)| key));
                    Err($crate::base::param_syntax::unknown_key(key, &keys))
                };
                self.set_if_known(key, value).unwrap_or_else(unknown)
            }

            pub(crate) fn set_if_known(&mut self, key: &str, value: &str) -> Option<$crate::Result<()>> {
                use $crate::base::param_syntax::parse;
                match key {
                    $(stringify!($key) => Some(parse(key, value, &$range).map(|value| self.$key = value)),)+
                    _ => None $($(.or_else(|| self.$group.set_if_known(key, value)))+)?,
                }
            }

            /// Every key, with its value as [`Self::set`] takes it.
            pub fn spelled(&self) -> Vec<(&'static str, String)> {
                use $crate::base::param_syntax::Value;
                [vec![$((stringify!($key), self.$key.spell())),+] $($(, self.$group.spelled())+)?].concat()
            }

            /// Checks every field against its range.
            pub fn validate(&self) -> $crate::Result<()> {
                $($crate::base::param_syntax::check(stringify!($key), &self.$key, &$range)?;)+
                $($(self.$group.validate()?;)+)?
                Ok(())
            }

            /// Describes every parameter.
            pub fn reference() -> Vec<$crate::ParamInfo> {
                use $crate::base::param_syntax::{Value, accepted};
                let defaults = Self::default();
                let own = vec![$($crate::ParamInfo {
                    name: stringify!($key),
                    accepts: accepted::<$type>(&$range),
                    default: defaults.$key.spell(),
                    about: concat!($($doc),+).trim().into(),
                }),+];
                [own $($(, <$group_type>::reference())+)?].concat()
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            /// Parses `key=value` pairs separated by spaces.
            fn from_str(text: &str) -> $crate::Result<Self> {
                let mut params = Self::default();
                $crate::base::param_syntax::for_each_pair(text, |key, value| params.set(key, value))?;
                Ok(params)
            }
        }
    };
}
pub(crate) use parameters;
