//! A whole forest, as rounds of one tree for each output.

use std::fmt::{self, Write};

use super::columns::Columns;
use super::write_tree::{Part, list};
use super::{objective, out_of_memory, pandas};
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::base::limits::{MAX_LIGHTGBM_GROWTH, MAX_LIGHTGBM_SET_WORDS};
use crate::{Forest, Formula, Leaves, Node, Result, Tree};

/// `forest` as LightGBM's text, or the reason why that can't express it.
pub fn to_text(forest: &Forest) -> Result<Vec<u8>> {
    let (objective, columns) = (objective::of(forest)?, Columns::of(forest)?);
    let (terms, nothing) = (linear_terms(forest)?, single_leaf(0, Leaves::Constant));
    let mut parts = try_collect((0..forest.outputs()).map(|_| Vec::new()))?;
    for tree in terms.iter().chain(&forest.trees) {
        for (lane, parts) in parts[tree.output..][..tree.values(0).len()].iter_mut().enumerate() {
            parts.try_reserve(1).map_err(|_| out_of_memory())?;
            parts.push(Part::new(forest, tree, lane)?);
        }
    }
    let rounds = count_rounds(forest, &parts)?;
    let words: usize = parts.iter().flatten().map(Part::set_words).sum();
    ensure!(
        words <= MAX_LIGHTGBM_SET_WORDS,
        Unsupported,
        "LightGBM spends a bit on every code up to a split's highest, which would take {words} words for this model; \
         the limit is {MAX_LIGHTGBM_SET_WORDS}. Number the categories from 0"
    );
    let filler = Part::new(forest, &nothing, 0)?;
    let trees = (0..rounds).flat_map(|round| parts.iter().map(move |parts| parts.get(round)));
    let trees = trees.map(|part| part.unwrap_or(&filler));
    write(forest, objective, &columns, trees).map(String::into_bytes).map_err(|_| out_of_memory())
}

/// A linear model as trees. Each term has its own, because a leaf that misses one feature drops them all.
fn linear_terms(forest: &Forest) -> Result<Vec<Tree>> {
    try_collect(forest.coefficients.iter().enumerate().map(|(at, &coefficient)| {
        let formula = Formula { constant: 0.0, terms: [(at / forest.outputs(), coefficient)].into() };
        single_leaf(at % forest.outputs(), Leaves::Linear([formula].into()))
    }))
}

fn single_leaf(output: usize, leaves: Leaves) -> Tree {
    Tree { round: 0, output, nodes: vec![Node { id: 0, value: 0.0, rows: 0, hessian: 0.0, split: None }], leaves }
}

fn count_rounds(forest: &Forest, parts: &[Vec<Part>]) -> Result<usize> {
    let holds_starts = forest.starting_scores.iter().any(|&start| start != 0.0);
    let rounds = parts.iter().map(Vec::len).fold(usize::from(holds_starts), usize::max);
    ensure!(
        !forest.averages_rounds || rounds == forest.rounds(),
        Unsupported,
        "the model averages {} rounds, but LightGBM would hold it in {rounds}, and average those",
        forest.rounds()
    );
    let trees: usize = parts.iter().map(|parts| parts.len().max(1)).sum();
    ensure!(
        rounds * parts.len() <= MAX_LIGHTGBM_GROWTH * trees,
        Unsupported,
        "LightGBM needs as many trees for every output, which would be over {MAX_LIGHTGBM_GROWTH} times as many in all"
    );
    Ok(rounds)
}

fn write<'a>(
    forest: &Forest,
    (objective, options): (&str, String),
    columns: &Columns,
    parts: impl Iterator<Item = &'a Part<'a>>,
) -> std::result::Result<String, fmt::Error> {
    let (mut trees, mut sizes, mut linear) = (Text::default(), Vec::new(), false);
    for (index, part) in parts.enumerate() {
        let before = trees.0.len();
        part.write(&mut trees, index, forest.starting_scores.get(index).copied().unwrap_or(0.0))?;
        sizes.push(trees.0.len() - before);
        linear |= part.is_linear();
    }
    let (mut out, outputs) = (Text::default(), forest.outputs());
    writeln!(out, "tree\nversion=v4\nnum_class={outputs}\nnum_tree_per_iteration={outputs}")?;
    writeln!(out, "label_index=0\nmax_feature_idx={}", forest.features - 1)?;
    if objective != objective::CUSTOM {
        writeln!(out, "objective={objective}{options}")?;
    }
    if forest.averages_rounds {
        writeln!(out, "average_output")?;
    }
    columns.write(&mut out)?;
    list(&mut out, "tree_sizes", sizes.into_iter())?;
    writeln!(out, "\n{}end of trees\n\nparameters:", trees.0)?;
    writeln!(out, "[objective: {objective}]\n[num_class: {outputs}]\n[linear_tree: {}]", u8::from(linear))?;
    writeln!(out, "[categorical_feature: {}]\n\nend of parameters", columns.categorical())?;
    writeln!(out, "\n{}", pandas::line(forest))?;
    Ok(out.0)
}

/// A string that fails to grow, where a plain one would abort.
#[derive(Default)]
struct Text(String);

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.try_reserve(text.len()).map_err(|_| fmt::Error)?;
        self.0.write_str(text)
    }
}
