//! Telling whether what follows the trees is whole. Its last line names the categories, so a cut can change scores.

use super::fields::{Block, Line, Lines};
use super::{pandas, placement};
use crate::Result;

/// `end` is the line after the last tree, and `trailer` the rest of `bytes`.
pub fn check_whole(bytes: &[u8], header: &Block, end: Line, trailer: &Lines, features: usize) -> Result<()> {
    let has = |text: &str| trailer.clone().any(|line| line.text == text.as_bytes());
    let last = trailer.clone().last().unwrap_or(end);
    let cut = |cause: &str| Err(last.fault(format_args!("the file is cut short: {cause}")));
    // A cut within the categories shows when they are parsed.
    if pandas::lists_in(trailer).is_some() {
        return Ok(());
    }
    if !bytes[bytes.trim_ascii_end().len()..].contains(&b'\n') && !can_end_a_file(last.text) {
        return cut("its last line is not whole");
    }
    // Versions before 2.2 mark neither the end of the trees nor that of the parameters.
    if end.after("end of trees").is_none() || has("end of parameters") {
        return Ok(());
    }
    if has("parameters:") {
        return cut("it ends before \"end of parameters\"");
    }
    // LightGBM writes the sizes and the parameters; a file that another hand made may have neither.
    if header.get("tree_sizes").is_some()
        && placement::columns(header, trailer.clone(), features)?.into_iter().any(placement::Column::may_read_codes)
    {
        return cut("it ends before its parameters and any names of categories; if it never had any, end it with \
                    the line pandas_categorical:null");
    }
    Ok(())
}

/// A marker, a parameter, or a feature's importance.
fn can_end_a_file(line: &[u8]) -> bool {
    match line {
        b"end of trees" | b"end of parameters" | b"feature importances:" | b"feature_importances:" => true,
        [b'[', .., b']'] => true,
        _ => line.contains(&b'=') && line.last().is_some_and(u8::is_ascii_digit),
    }
}
