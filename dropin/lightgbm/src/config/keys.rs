//! The parameters that LightGBM knows, and their values.

use std::collections::HashMap;
use std::sync::LazyLock;

use ferroboost::internals::ensure;
use ferroboost::{Error, Result};
use ferroboost_dropin::general;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Flag(bool),
    Int(i32),
    Real(f64),
    Text(String),
    Ints(Vec<i32>),
    Reals(Vec<f64>),
    Texts(Vec<String>),
}

pub struct Key {
    pub name: &'static str,
    /// It also gives the type.
    pub default: Value,
    /// Such as `>0,<=1`.
    limits: &'static str,
    pub aliases: Vec<&'static str>,
    /// Whether model files have it.
    pub is_saved: bool,
}

pub static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let (saved, others) = include_str!("keys.txt").split_once("\n\n").expect("the table has two parts");
    let lines = saved.lines().map(|line| (line, true)).chain(others.lines().map(|line| (line, false)));
    lines.filter(|(line, _)| !line.starts_with('#')).map(|(line, is_saved)| Key::new(line, is_saved)).collect()
});

static BY_NAME: LazyLock<HashMap<&str, &Key>> = LazyLock::new(|| {
    KEYS.iter().flat_map(|key| key.aliases.iter().chain([&key.name]).map(move |&name| (name, key))).collect()
});

impl Key {
    fn new(line: &'static str, is_saved: bool) -> Self {
        let mut words = line.split_whitespace().map(|word| if word == "-" { "" } else { word });
        let [name, kind, default, limits] = std::array::from_fn(|_| words.next().expect("a line has four columns"));
        let default_of_kind = match kind {
            "flag" => Value::Flag(false),
            "int" => Value::Int(0),
            "real" => Value::Real(0.0),
            "text" => Value::Text(String::new()),
            "ints" => Value::Ints(Vec::new()),
            "reals" => Value::Reals(Vec::new()),
            _ => Value::Texts(Vec::new()),
        };
        let key = Self { name, default: default_of_kind, limits, aliases: words.collect(), is_saved };
        Self { default: key.parse(default).expect("a default is valid"), ..key }
    }

    /// The key that has this name or alias.
    pub fn find(name: &str) -> Option<&'static Self> {
        BY_NAME.get(name).copied()
    }

    pub fn parse(&self, text: &str) -> Result<Value> {
        let name = self.name;
        let unfit = |kind: &str| Error::Parameter(format!("Parameter {name} should be {kind}, got \"{text}\""));
        let items = || text.split(',').filter(|item| !item.is_empty());
        let real = |text: &str| text.parse().ok().filter(|number: &f64| !number.is_nan());
        let value = match self.default {
            Value::Flag(_) => Value::Flag(match text.to_lowercase().as_str() {
                "true" | "+" => true,
                "false" | "-" => false,
                _ => return Err(unfit("\"true\"/\"+\" or \"false\"/\"-\"")),
            }),
            Value::Int(_) => Value::Int(integer(text).ok_or_else(|| unfit("of type int"))?),
            Value::Real(_) => Value::Real(real(text).ok_or_else(|| unfit("of type double"))?),
            Value::Text(_) => Value::Text(text.into()),
            Value::Ints(_) => {
                // Lists of floats from NumPy are common here, and LightGBM takes them.
                let whole = |item| real(item).filter(|&it| f64::from(it as i32) == it).map(|it| it as i32);
                Value::Ints(items().map(whole).collect::<Option<_>>().ok_or_else(|| unfit("a list of integers"))?)
            }
            Value::Reals(_) => {
                Value::Reals(items().map(real).collect::<Option<_>>().ok_or_else(|| unfit("a list of numbers"))?)
            }
            Value::Texts(_) => Value::Texts(items().map(String::from).collect()),
        };
        self.check(&value).map(|()| value)
    }

    fn check(&self, value: &Value) -> Result<()> {
        let number = match *value {
            Value::Int(number) => number.into(),
            Value::Real(number) => number,
            _ => return Ok(()),
        };
        for limit in self.limits.split_terminator(',') {
            let (relation, bound) = limit.split_at(if limit.contains('=') { 2 } else { 1 });
            let bound: f64 = bound.parse().expect("a limit ends in a number");
            let holds = relation.contains(if number < bound {
                '<'
            } else if number > bound {
                '>'
            } else {
                '='
            });
            ensure!(holds, Parameter, "Check failed: ({}) {relation} ({bound}), got {number}", self.name);
        }
        Ok(())
    }
}

/// Seeds come as unsigned 32-bit numbers too, which LightGBM lets wrap around.
pub fn integer(text: &str) -> Option<i32> {
    text.parse::<i64>()
        .ok()
        .filter(|&number| number >= i32::MIN.into() && number <= u32::MAX.into())
        .map(|it| it as i32)
}

impl Value {
    /// As a model file has it.
    pub fn spelled(&self) -> String {
        match self {
            Self::Flag(flag) => u8::from(*flag).to_string(),
            Self::Int(number) => number.to_string(),
            Self::Real(number) => general(*number, 6),
            Self::Text(text) => text.clone(),
            Self::Ints(list) => Vec::from_iter(list.iter().map(i32::to_string)).join(","),
            Self::Reals(list) => Vec::from_iter(list.iter().map(|&number| general(number, 17))).join(","),
            Self::Texts(list) => list.join(","),
        }
    }
}

/// Each key's aliases, as JSON.
pub fn aliases() -> String {
    serde_json::Value::from_iter(KEYS.iter().map(|key| (key.name, key.aliases.clone()))).to_string()
}
