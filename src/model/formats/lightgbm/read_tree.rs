//! One tree, from lists by split and by leaf to nodes in breadth-first order.

use std::mem::replace;

use super::MAX_SET_WORDS;
use super::decision::{CATEGORICAL, MISSING_LEFT, NAN_IS_MISSING, ZERO_IS_MISSING};
use super::fields::Block;
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::limits::{LIGHTGBM_SPARE_CODES, MAX_MODEL_CODES};
use crate::model::split::ZERO_BAND;
use crate::{Formula, Leaves, Node, Reading, Result, Rule, Split};

pub const KEYS: [&str; 23] = [
    "num_leaves",
    "num_cat",
    "split_feature",
    "split_gain",
    "threshold",
    "decision_type",
    "left_child",
    "right_child",
    "leaf_parent",
    "leaf_value",
    "leaf_weight",
    "leaf_count",
    "internal_value",
    "internal_weight",
    "internal_count",
    "cat_boundaries",
    "cat_threshold",
    "is_linear",
    "leaf_const",
    "num_features",
    "leaf_features",
    "leaf_coeff",
    "shrinkage",
];

/// The codes of its category sets are taken from `codes_left` before any is unpacked.
pub fn read(block: &Block, codes_left: &mut usize) -> Result<(Vec<Node>, Leaves)> {
    let count = block.field("num_leaves")?;
    let leaves = count.number::<u32>()? as usize;
    let inner = leaves.checked_sub(1).ok_or_else(|| count.fault("is 0"))?;
    // This comes first: once it is read, the file is known to be as long as the counts claim.
    let leaf_values = block.field("leaf_value")?.list(leaves)?;
    let values = [block.statistics::<f64>("internal_value", inner)?, leaf_values];
    let rows = [block.statistics::<i32>("internal_count", inner)?, block.statistics("leaf_count", leaves)?];
    let hessians = [block.statistics("internal_weight", inner)?, block.statistics("leaf_weight", leaves)?];
    let mut splits = Splits::read(block, inner, codes_left)?;

    let mut next_child = 1;
    let mut nodes = try_with_capacity(inner + leaves)?;
    for child in breadth_first(block, inner)? {
        let (kind, id) = if child < 0 { (1, !child as usize) } else { (0, child as usize) };
        let (mut value, mut split) = (values[kind][id], None);
        if child >= 0 {
            let first = next_child;
            next_child += 2;
            split = Some(splits.take(id, [first, first + 1])?);
            // No prediction reads an inner node's value, so one that overflowed does not spoil the model.
            value = if value.is_finite() { value } else { 0.0 };
        }
        let rows = rows[kind][id].try_into().unwrap_or(0);
        nodes.push(Node { id: id as u32, value, rows, hessian: hessians[kind][id], split });
    }
    let leaves = match block.get("is_linear").map(|field| field.number::<u8>()).transpose()? {
        None | Some(0) => Leaves::Constant,
        Some(_) => Leaves::Linear(formulas(block, &nodes, leaves)?),
    };
    Ok((nodes, leaves))
}

/// Every node once, as the file refers to it: a split by its number, and a leaf by the complement of its own.
fn breadth_first(block: &Block, inner: usize) -> Result<Vec<i32>> {
    if inner == 0 {
        return Ok(vec![!0]);
    }
    let fields = [block.field("left_child")?, block.field("right_child")?];
    let children = [fields[0].list::<i32>(inner)?, fields[1].list(inner)?];
    let count = 2 * inner + 1;
    let place = |child: i32| usize::try_from(i64::from(child) + inner as i64 + 1).unwrap_or(count);
    let mut reached = try_collect((0..count).map(|node| node == place(0)))?;
    let mut order = try_with_capacity(count)?;
    order.push(0);
    for at in 0..count {
        let Some(&parent) = order.get(at) else {
            return Err(fields[0].fault(format_args!("and right_child lead to only {at} of the {count} nodes")));
        };
        let Ok(parent) = usize::try_from(parent) else { continue };
        for (field, child) in fields.iter().zip([children[0][parent], children[1][parent]]) {
            match reached.get_mut(place(child)).map(|reached| replace(reached, true)) {
                Some(false) => order.push(child),
                Some(true) => return Err(field.fault(format_args!("of split {parent} reaches {child} a second time"))),
                None => return Err(field.fault(format_args!("of split {parent} is {child}, which is out of range"))),
            }
        }
    }
    Ok(order)
}

struct Splits<'a> {
    block: &'a Block<'a>,
    features: Vec<usize>,
    gains: Vec<f64>,
    thresholds: Vec<f64>,
    decisions: Vec<u8>,
    /// The words of each bit set, until a split takes it. Shared sets could unpack to the square of the file's size.
    sets: Vec<Option<std::ops::Range<usize>>>,
    words: Vec<u32>,
}

impl<'a> Splits<'a> {
    fn read(block: &'a Block, len: usize, codes_left: &mut usize) -> Result<Self> {
        let (mut sets, mut words) = (Vec::new(), Vec::new());
        if let count @ 1.. = block.field("num_cat")?.number::<usize>()? {
            let field = block.field("cat_boundaries")?;
            let bounds = field.list::<usize>(count + 1)?;
            if !bounds.is_sorted() {
                return Err(field.fault("is not in rising order"));
            }
            let field = block.field("cat_threshold")?;
            words = field.list::<u32>(bounds[count])?;
            let codes = words.iter().map(|word| word.count_ones() as usize).sum();
            *codes_left = codes_left.checked_sub(codes).ok_or_else(|| {
                field.fault(format_args!(
                    "takes the model past the limit on category codes: {LIGHTGBM_SPARE_CODES} and one for each byte \
                     of the file, up to {MAX_MODEL_CODES}"
                ))
            })?;
            sets = try_collect(bounds.windows(2).map(|pair| Some(pair[0]..pair[1])))?;
        }
        Ok(Self {
            block,
            features: block.field("split_feature")?.list(len)?,
            gains: block.statistics("split_gain", len)?,
            thresholds: block.field("threshold")?.list(len)?,
            decisions: block.field("decision_type")?.list(len)?,
            sets,
            words,
        })
    }

    fn take(&mut self, id: usize, children: [usize; 2]) -> Result<Split> {
        let (decision, threshold) = (self.decisions[id], self.thresholds[id]);
        let (at_most, missing_left) = (Rule::AtMost(around_zero_band(threshold)), decision & MISSING_LEFT != 0);
        let (reading, rule, missing_left) = match decision & !(CATEGORICAL | MISSING_LEFT) {
            0 | ZERO_IS_MISSING | NAN_IS_MISSING if decision & CATEGORICAL != 0 => {
                (Reading::Truncated, Rule::In(self.take_codes(id)?), false)
            }
            // NaN is read as 0.
            0 => (Reading::Exact, at_most, 0.0 <= threshold),
            ZERO_IS_MISSING => (Reading::ZeroAsMissing, at_most, missing_left),
            NAN_IS_MISSING => (Reading::Exact, at_most, missing_left),
            _ => return Err(self.block.field("decision_type")?.fault(format_args!("can't hold {decision}"))),
        };
        Ok(Split { feature: self.features[id], reading, rule, missing_left, children, gain: self.gains[id] })
    }

    fn take_codes(&mut self, id: usize) -> Result<Box<[i64]>> {
        let set = self.thresholds[id];
        let Some(range) = self.sets.get_mut(set as usize).filter(|_| set as usize as f64 == set).and_then(Option::take)
        else {
            let cause = format_args!("of split {id} is {set:?}, which is no category set or that of another split");
            return Err(self.block.field("threshold")?.fault(cause));
        };
        let words = self.words[range].iter().take(MAX_SET_WORDS);
        let mut codes = try_with_capacity(words.clone().map(|word| word.count_ones() as usize).sum())?;
        for (&word, first) in words.zip((0..).step_by(32)).filter(|(word, _)| **word != 0) {
            codes.extend((0..32).filter(|bit| word >> bit & 1 == 1).map(|bit| first + bit));
        }
        Ok(codes.into())
    }
}

/// LightGBM flushes dense values in the band to zero, so all of the band goes the way of zero.
fn around_zero_band(threshold: f64) -> f64 {
    match threshold {
        0.0..=ZERO_BAND => ZERO_BAND,
        _ if threshold.abs() <= ZERO_BAND => (-ZERO_BAND).next_down(),
        _ => threshold,
    }
}

fn formulas(block: &Block, nodes: &[Node], leaves: usize) -> Result<Box<[Formula]>> {
    let constants = block.field("leaf_const")?.list::<f64>(leaves)?;
    let mut total = 0;
    let lens = block.field("num_features")?.list::<u32>(leaves)?;
    let ranges = try_collect(lens.iter().map(|&len| {
        total += len as usize;
        total - len as usize..total
    }))?;
    let features = block.field("leaf_features")?.list::<usize>(total)?;
    let coefficients = block.field("leaf_coeff")?.list::<f64>(total)?;
    let mut formulas = try_collect(nodes.iter().map(|node| Formula { constant: node.value, ..Formula::default() }))?;
    for (formula, node) in formulas.iter_mut().zip(nodes).filter(|(_, node)| node.split.is_none()) {
        let terms = ranges[node.id as usize].clone().map(|term| (features[term], coefficients[term]));
        *formula = Formula { constant: constants[node.id as usize], terms: try_collect(terms)?.into() };
    }
    Ok(formulas.into())
}
