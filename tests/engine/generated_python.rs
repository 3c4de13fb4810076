//! The Python package's typed parameters come from their declaration.

use ferroboost::{ParamInfo, Params};

use crate::generated_files::check;

/// The lists of whole numbers in which Python also takes the columns' names.
const COLUMN_LISTS: [&str; 3] = ["categorical", "increasing", "decreasing"];

fn python_type(param: &ParamInfo) -> String {
    match param.name {
        "objective" => "ObjectiveName | Objective".into(),
        "metrics" => "Sequence[str | Metric] | str | Metric".into(),
        "cache_dir" => "str | PathLike[str]".into(),
        "class_weights" => "Sequence[float] | Mapping[Any, float]".into(),
        "interactions" => "Sequence[Sequence[int | str]]".into(),
        "feature_max_bins" => "Mapping[Any, int] | Sequence[str]".into(),
        "forced_bins" => "Mapping[Any, Sequence[float]] | Sequence[str]".into(),
        name if COLUMN_LISTS.contains(&name) => "Sequence[int | str]".into(),
        _ => type_in_words(&param.accepts),
    }
}

fn type_in_words(words: &str) -> String {
    if let Some(each) = words.strip_prefix("a comma-separated list, each ") {
        format!("Sequence[{}]", type_in_words(each))
    } else if let Some(value) = words.strip_suffix(", or auto") {
        format!("{} | None", type_in_words(value))
    } else if let Some(choices) = words.strip_prefix("one of ") {
        format!("Literal{:?}", Vec::from_iter(choices.split(", ")))
    } else {
        let known = [("a whole number", "int"), ("a number", "float"), ("true or false", "bool")];
        known.into_iter().find(|(start, _)| words.starts_with(start)).map_or("str", |(_, name)| name).into()
    }
}

fn python_value(text: &str, python_type: &str) -> String {
    match text {
        _ if python_type.contains("Sequence[") => {
            format!("({})", String::from_iter(text.split_terminator(',').map(|each| python_value(each, "") + ",")))
        }
        "auto" if python_type.ends_with("None") => "None".into(),
        "true" => "True".into(),
        "false" => "False".into(),
        _ if text.parse().is_ok_and(f64::is_finite) => text.into(),
        _ => format!("{text:?}"),
    }
}

#[test]
fn the_python_parameters_are_current() {
    let (mut keys, mut fields, mut objectives) = (String::new(), String::new(), String::new());
    for param in Params::reference() {
        let (ParamInfo { name, about, default, .. }, annotation) = (&param, python_type(&param));
        keys += &format!("    {name}: {annotation}\n    {about:?}\n");
        if *name == "objective" {
            objectives = type_in_words(&param.accepts);
        } else {
            fields += &format!("    {name}: {annotation} = {}\n    {about:?}\n", python_value(default, &annotation));
        }
    }
    let module = format!(
        r#"# Generated from src/base/params; do not edit.
# fmt: off
"""The engine's parameters, with their types and defaults. None stands for `auto`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypedDict

from ._custom import Metric, Objective

COLUMN_LISTS = {COLUMN_LISTS:?}

ObjectiveName = {objectives}


class Params(TypedDict, total=False):
    """The keywords of a dataset and a booster."""

{keys}

@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """The keywords of an estimator, but for its objective."""

{fields}"#
    );
    check("python/ferroboost/_params.py", module.as_bytes());
}
