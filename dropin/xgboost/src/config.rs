//! The JSON objects that calls take as arguments. As in XGBoost, `null` is a key that is not given.

use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::xgboost::json;
use ferroboost::{Error, Result};

/// The JSON in the argument `name`.
pub fn parse<'a>(text: &'a str, name: &str) -> Result<Value<'a>> {
    json::read(text.as_bytes())
        .map_err(|cause| Error::Argument(format!("`{name}`: {}", cause.to_string().trim_start_matches("the model's "))))
}

pub fn spell(document: &Value) -> String {
    String::from_utf8(json::write(document)).expect("JSON is written as text")
}

pub fn texts<'a>(texts: impl IntoIterator<Item = impl ToString>) -> Value<'a> {
    Value::List(texts.into_iter().map(Value::text_of).collect())
}

pub struct Config<'a>(pub Value<'a>);

impl<'a> Config<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        match parse(text, "config")? {
            object @ Value::Object(_) => Ok(Self(object)),
            _ => Err(Error::Argument("`config` is not a JSON object".into())),
        }
    }

    pub fn find(&self, key: &str) -> Option<&Value<'a>> {
        self.0.find(key).filter(|value| **value != Value::Null)
    }

    /// Booleans count as 0 and 1.
    pub fn integer(&self, key: &str) -> Result<Option<i64>> {
        self.find(key).map(|_| self.0.integer(key)).transpose()
    }

    pub fn text(&self, key: &str) -> Result<Option<&str>> {
        self.find(key).map(|_| self.0.text(key)).transpose()
    }

    pub fn missing(&self) -> Result<f32> {
        self.required("missing", |config, key| match config.find(key) {
            Some(&Value::Float(number)) => Ok(Some(number)),
            _ => Ok(config.integer(key)?.map(|number| number as f32)),
        })
    }

    pub fn required<'s, T>(&'s self, key: &str, read: impl Fn(&'s Self, &str) -> Result<Option<T>>) -> Result<T> {
        read(self, key)?.ok_or_else(|| Error::Argument(format!("Argument `{key}` is required.")))
    }
}
