//! XGBoost's model files. JSON and UBJSON are two spellings of one [`document`].

pub mod category_names;
pub mod document;
mod export;
pub mod export_tree;
pub mod import;
mod import_tree;
pub mod json;
pub mod objective;
pub mod questions;
pub mod ubjson;

use self::document::Value;
pub use self::import_tree::CODE_BOUND;
use self::objective::Objective;
use crate::{Error, Forest, Result, Tree};

const SAVE_INSTEAD: &str = "load it in the XGBoost that wrote it and call save_model(\"model.json\")";

/// What the first bytes of a file show it to be.
enum Kind {
    Json,
    Ubjson,
    /// Another file that XGBoost's users take for a model, and what to tell them.
    Other(Error),
}

fn kind_of(bytes: &[u8]) -> Option<Kind> {
    let start = &bytes[..bytes.len().min(super::TELLING_BYTES)];
    let refused = |what| Some(Kind::Other(Error::Unsupported(format!("{what} can't be read: {SAVE_INSTEAD}"))));
    let dump = |what| {
        let cause = format!("{what} is not an XGBoost model: a dump lacks the objective and the base score");
        Some(Kind::Other(Error::Format(format!("{cause}; call save_model instead of dump_model"))))
    };
    if is_old_binary(start) {
        return refused("XGBoost's old binary format");
    }
    match json::without_bom(start).trim_ascii_start() {
        [b'{', b'i' | b'U' | b'I' | b'l' | b'L' | b'#' | b'$', ..] => Some(Kind::Ubjson),
        [b'{', ..] => Some(Kind::Json),
        [b'[', rest @ ..] if rest.trim_ascii_start().starts_with(b"{") => dump("a JSON list, such as a dump of trees,"),
        text if text.starts_with(b"booster[") => dump("a text dump of trees"),
        [0x80, 2..=5, rest @ ..] if rest.windows(7).any(|word| word == b"xgboost") => refused("a pickle of XGBoost"),
        _ => None,
    }
}

/// Not all such files have a signature, but each names its objective after a header and a length.
fn is_old_binary(start: &[u8]) -> bool {
    const OBJECTIVE_AT: usize = 136 + 8;
    ["binf", "bs64", "CONFIG-offset:"].iter().any(|signature| start.starts_with(signature.as_bytes()))
        || start.get(OBJECTIVE_AT..).is_some_and(Objective::starts) && start[OBJECTIVE_AT - 7..OBJECTIVE_AT] == [0; 7]
}

pub fn recognises(start: &[u8]) -> bool {
    kind_of(start).is_some()
}

pub fn read(bytes: &[u8]) -> Result<Forest> {
    import::forest(&parse(bytes)?)
}

/// The document in either spelling.
pub fn parse(bytes: &[u8]) -> Result<Value<'_>> {
    match kind_of(bytes) {
        Some(Kind::Other(refusal)) => Err(refusal),
        Some(Kind::Ubjson) => ubjson::read(bytes),
        Some(Kind::Json) | None => json::read(bytes),
    }
}

/// A tree of `forest` as it would be once it was written and read back.
pub fn as_stored(forest: &Forest, index: usize) -> Result<Tree> {
    let tree = &forest.trees[index];
    import_tree::tree(&export_tree::plain_document(forest, index)?, forest, tree.round, tree.output)
}

pub fn to_json(forest: &Forest) -> Result<Vec<u8>> {
    export::document(forest).map(|document| json::write(&document))
}

pub fn to_ubjson(forest: &Forest) -> Result<Vec<u8>> {
    export::document(forest).map(|document| ubjson::write(&document))
}

/// For `map_err`: says where in the model a fault lies.
fn within(place: impl std::fmt::Display) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Format(cause) => Error::Format(format!("{place}: {cause}")),
        other => other,
    }
}
