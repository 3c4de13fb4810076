//! The outputs of a tree with vector leaves. The tree grows on their [lead](super::split::JointSearch) as any other
//! does, but its nodes have a histogram for each of them as well, and are searched over all.

use std::collections::BTreeMap;

use super::blocks::PagedRows;
use super::evaluate::{Evaluator, Finding, JointNode, NodeHistogram, Request, Wanted};
use super::quantize::{Quantized, Sums};
use super::split::{Criteria, OutputNode, OutputTerms};
use crate::Result;
use crate::base::workers::Workers;

/// Nodes are evaluated in batches whose histograms take about this much memory, or one request's if that is more.
const BATCH_BYTES: usize = 32 << 20;

pub(super) struct Outputs<'a> {
    gradients: Vec<Quantized<'a>>,
    terms: Vec<OutputTerms>,
    /// For each bud, each output's part of it, and its sums on the left of the best split.
    nodes: Vec<Vec<OutputNode>>,
    lefts: BTreeMap<usize, Vec<Sums>>,
}

/// What the tree itself grows on.
pub(super) struct Lead<'a> {
    pub rows: &'a PagedRows,
    pub gradients: &'a Quantized<'a>,
    pub criteria: &'a Criteria,
    pub workers: &'a Workers,
}

impl<'a> Outputs<'a> {
    pub fn new(gradients: Vec<Quantized<'a>>, terms: Vec<OutputTerms>) -> Self {
        let nodes = vec![terms.iter().zip(&gradients).map(|(terms, gradients)| terms.root(gradients.total)).collect()];
        Self { gradients, terms, nodes, lefts: BTreeMap::new() }
    }

    pub fn count(&self) -> usize {
        self.terms.len()
    }

    /// Makes the next two buds the children of `parent`, whose column has this monotone `direction`.
    pub fn add_children(&mut self, parent: usize, direction: f64) {
        let lefts = self.lefts.remove(&parent).expect("only a bud with a split is expanded");
        let each_output = self.terms.iter().zip(&self.nodes[parent]).zip(lefts);
        let (left, right) = each_output.map(|((terms, node), left)| terms.divide(node, left, direction).into()).unzip();
        self.nodes.extend([left, right]);
    }

    pub fn leaf_value(&self, bud: usize, output: usize) -> f64 {
        self.terms[output].leaf_value(&self.nodes[bud][output])
    }

    /// Like [`Evaluator::evaluate`].
    pub fn evaluate(
        &mut self,
        evaluator: &mut Evaluator,
        mut requests: Vec<Request>,
        lead: &Lead,
    ) -> Result<Vec<Finding>> {
        let batch = (BATCH_BYTES / (2 * (1 + self.count()) * evaluator.histogram_bytes()).max(1)).max(1);
        let mut findings = Vec::new();
        while !requests.is_empty() {
            let requests = requests.split_off(requests.len().saturating_sub(batch));
            let derived = requests.iter().filter_map(|request| Some(request.derived.as_ref()?.0));
            let wanted = Vec::from_iter(requests.iter().map(|request| request.built).chain(derived));
            let mut histograms = self.build(evaluator, requests, lead)?;
            findings.extend(self.search(evaluator, &wanted, &histograms, lead));
            for Wanted { node, keep_histogram, .. } in wanted {
                let histogram = histograms.remove(&node).unwrap_or_default();
                if keep_histogram {
                    let parts = histogram.into_iter().enumerate();
                    findings.extend(parts.map(|(part, cells)| Finding { node, part, best: None, cells: Some(cells) }));
                } else {
                    evaluator.give_back(histogram);
                }
            }
        }
        Ok(findings)
    }

    /// The histograms of the requested nodes: the lead's, and then each output's.
    fn build(
        &self,
        evaluator: &mut Evaluator,
        requests: Vec<Request>,
        lead: &Lead,
    ) -> Result<BTreeMap<usize, NodeHistogram>> {
        let unsearched = |wanted| Wanted { search: false, keep_histogram: true, ..wanted };
        let shares = 1 + self.count();
        let mut requests = Vec::from_iter(requests.into_iter().map(|Request { built, derived }| {
            (built, derived.map(|(sibling, parent)| (sibling, parent.len() / shares, parent.into_iter())))
        }));
        let mut histograms = BTreeMap::<usize, NodeHistogram>::new();
        for gradients in [lead.gradients].into_iter().chain(&self.gradients) {
            let own = requests.iter_mut().map(|(built, derived)| Request {
                built: unsearched(*built),
                derived: derived
                    .as_mut()
                    .map(|(sibling, parts, parent)| (unsearched(*sibling), parent.take(*parts).collect())),
            });
            for finding in evaluator.evaluate(own.collect(), lead.rows, gradients, lead.criteria, lead.workers)? {
                histograms.entry(finding.node).or_default().extend(finding.cells);
            }
        }
        Ok(histograms)
    }

    fn search(
        &mut self,
        evaluator: &Evaluator,
        wanted: &[Wanted],
        histograms: &BTreeMap<usize, NodeHistogram>,
        lead: &Lead,
    ) -> Vec<Finding> {
        let node = |&wanted: &Wanted| {
            Some(JointNode { wanted, outputs: &self.nodes[wanted.node], histograms: histograms.get(&wanted.node)? })
        };
        let nodes = Vec::from_iter(wanted.iter().filter(|wanted| wanted.search).filter_map(node));
        let found = evaluator.search_jointly(&nodes, &lead.rows.data, (lead.criteria, &self.terms), lead.workers);
        let mut findings = Vec::new();
        for (node, found) in nodes.iter().map(|node| node.wanted.node).zip(found) {
            if let Some((best, left)) = found {
                self.lefts.insert(node, left);
                findings.push(Finding { node, part: 0, best: Some(best), cells: None });
            }
        }
        findings
    }
}
