//! The JSON that search engines' learning-to-rank modules take: nested comparisons of named `f32` features.
//!
//! Neither has a starting score or an average, so the first is a tree of one leaf and the second is in the leaves.

mod nested;

use std::collections::BTreeSet;

use self::nested::{Branch, Dialect, write_trees};
use crate::base::error::ensure;
use crate::model::sink::{Sink, digits, json_number, json_string};
use crate::{Error, Forest, Leaves, Link, Result};

/// The `definition` of a `model/xgboost+json`, for Elasticsearch's plug-in and for OpenSearch's.
pub fn to_elasticsearch(forest: &Forest) -> Result<Vec<u8>> {
    check::<Elasticsearch>(forest)?;
    let mut out = Sink::default();
    let sigmoid = matches!(forest.link, Link::Sigmoid | Link::ScaledSigmoid(_));
    out.push(if sigmoid { "{\"objective\":\"binary:logistic\",\"splits\":[\n" } else { "{\"splits\":[\n" })?;
    write_trees::<Elasticsearch>(forest, &mut out)?;
    out.push("\n]}\n")?;
    Ok(out.finish().into())
}

/// A `MultipleAdditiveTreesModel`, ready for Solr's model store.
pub fn to_solr(forest: &Forest) -> Result<Vec<u8>> {
    check::<Solr>(forest)?;
    let mut out = Sink::default();
    out.push(r#"{"class":"org.apache.solr.ltr.model.MultipleAdditiveTreesModel","name":"ferroboost","features":["#)?;
    for feature in 0..forest.features {
        let name = json_name(forest, feature);
        write!(out, r#"{}{{"name":{name}}}"#, if feature == 0 { "" } else { "," })?;
    }
    out.push("],\n\"params\":{\"isNullSameAsZero\":false,\"trees\":[\n")?;
    write_trees::<Solr>(forest, &mut out)?;
    out.push("\n]}}\n")?;
    Ok(out.finish().into())
}

/// Refuses what neither engine has.
fn check<D: Dialect>(forest: &Forest) -> Result<()> {
    let (engine, outputs) = (D::ENGINE, forest.outputs());
    ensure!(outputs == 1, Unsupported, "{engine} gives a document one score, but the model has {outputs} outputs");
    ensure!(forest.coefficients.is_empty(), Unsupported, "{engine}'s trees can't hold a linear model's coefficients");
    let has_terms =
        |leaves: &Leaves| matches!(leaves, Leaves::Linear(all) if all.iter().any(|it| !it.terms.is_empty()));
    if let Some(tree) = forest.trees.iter().position(|tree| has_terms(&tree.leaves)) {
        return Err(Error::Unsupported(format!("{engine}'s leaves are constants, but tree {tree} has linear leaves")));
    }
    let mut seen = BTreeSet::new();
    if let Some(name) = forest.feature_names.iter().find(|&name| !seen.insert(name)) {
        return Err(Error::Unsupported(format!("{engine} finds features by name, but two are named {name:?}")));
    }
    Ok(())
}

/// A feature's name as a JSON string.
fn json_name(forest: &Forest, feature: usize) -> String {
    forest.feature_names.get(feature).map_or_else(|| format!("\"f{feature}\""), |it| json_string(it))
}

struct Elasticsearch;

impl Dialect for Elasticsearch {
    const ENGINE: &str = "Elasticsearch";
    const AROUND_TREE: [&str; 2] = ["", ""];
    const AFTER_CHILDREN: [&str; 2] = [",", "]}"];

    fn leaf(id: usize, value: f32) -> String {
        format!(r#"{{"nodeid":{id},"leaf":{}}}"#, digits(value))
    }

    fn branch(&Branch { id, depth, name, at_most, missing_low, children: [yes, no] }: &Branch) -> String {
        // It asks `<`. With a double's digits, a parser that rounds twice still gets this float.
        let (below, missing) = (json_number(f64::from(at_most.next_up())), if missing_low { yes } else { no });
        let question = format!(r#""nodeid":{id},"depth":{depth},"split":{name},"split_condition":{below}"#);
        format!(r#"{{{question},"yes":{yes},"no":{no},"missing":{missing},"children":["#)
    }
}

/// Its numbers are strings: it reads a JSON number as a double, which its setters don't take.
struct Solr;

impl Dialect for Solr {
    const ENGINE: &str = "Solr";
    const AROUND_TREE: [&str; 2] = [r#"{"weight":"1","root":"#, "}"];
    const AFTER_CHILDREN: [&str; 2] = [r#","right":"#, "}"];

    fn leaf(_: usize, value: f32) -> String {
        format!(r#"{{"value":"{}"}}"#, digits(value))
    }

    fn branch(&Branch { name, at_most, missing_low, .. }: &Branch) -> String {
        let (threshold, missing) = (digits(without_slack(at_most)), if missing_low { "left" } else { "right" });
        format!(r#"{{"feature":{name},"threshold":"{threshold}","missing":"{missing}","left":"#)
    }
}

/// Solr adds this to every threshold, in `f32`, and then asks `<=`.
const SOLR_SLACK: f32 = 1e-6;

/// The threshold that Solr's slack brings to `at_most`, or else as near as it can.
fn without_slack(at_most: f32) -> f32 {
    let guess = at_most - SOLR_SLACK;
    let landing_on = |sum: f32| [guess, guess.next_up()].into_iter().find(|threshold| threshold + SOLR_SLACK == sum);
    // No sum is -1, for one. Then -1 or the next float goes astray, and the rounder is the likelier to be met.
    let is_round = at_most.to_bits().is_multiple_of(2);
    let short = if guess + SOLR_SLACK < at_most { guess } else { guess.next_down() };
    landing_on(at_most).or(landing_on(at_most.next_up()).filter(|_| is_round)).unwrap_or(short)
}
