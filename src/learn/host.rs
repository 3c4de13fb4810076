//! The processor as a back end.

use super::backend::{Backend, Division, Request};
use super::blocks::PagedRows;
use super::evaluate::{Evaluator, NodeHistogram};
use super::outputs::{Lead, Outputs};
use super::quantize::Quantized;
use super::split::{Candidate, Criteria, Ledger};
use crate::Result;
use crate::base::workers::Workers;

/// One tree's rows and histograms.
pub(super) struct Host<'a, 'o> {
    pub workers: &'a Workers,
    pub ledger: &'a Ledger,
    pub rows: &'a mut PagedRows,
    pub evaluator: &'a mut Evaluator,
    pub gradients: Quantized<'a>,
    /// If the leaves are vectors.
    pub outputs: Option<&'a mut Outputs<'o>>,
    /// For each node. Empty unless it is kept.
    pub histograms: Vec<NodeHistogram>,
}

impl Backend for Host<'_, '_> {
    fn divide(&mut self, divisions: Vec<Division>, criteria: &Criteria) -> Result<()> {
        self.histograms.resize_with(self.histograms.len() + 2 * divisions.len(), NodeHistogram::new);
        if let Some(outputs) = &mut self.outputs {
            divisions.iter().for_each(|it| outputs.add_children(it.cut.node, criteria.direction(it.cut.column)));
        }
        let rows = divisions.iter().flat_map(|division| division.rows).sum();
        self.rows.split(self.workers, divisions.into_iter().map(|division| division.cut).collect(), rows)
    }

    fn search(&mut self, requests: Vec<Request>, criteria: &Criteria) -> Result<Vec<(usize, Candidate)>> {
        let with_histogram = |Request { built, derived }: Request| Request {
            built,
            derived: derived.map(|(sibling, parent)| (sibling, std::mem::take(&mut self.histograms[parent]))),
        };
        let requests = requests.into_iter().map(with_histogram).collect();
        let lead = Lead { rows: self.rows, gradients: &self.gradients, criteria, workers: self.workers };
        let findings = match &mut self.outputs {
            None => self.evaluator.evaluate(requests, lead.rows, lead.gradients, criteria, lead.workers),
            Some(outputs) => outputs.evaluate(self.evaluator, requests, &lead),
        }?;
        self.rows.turn_round();
        let mut splits = Vec::with_capacity(findings.len());
        for finding in findings {
            self.histograms[finding.node].extend(finding.cells);
            splits.extend(finding.best.map(|best| (finding.node, best)));
        }
        Ok(splits)
    }

    fn holds(&self, node: usize) -> bool {
        !self.histograms[node].is_empty()
    }

    fn release(&mut self, node: usize) {
        self.evaluator.give_back(std::mem::take(&mut self.histograms[node]));
    }

    fn rows_read(&self, node: usize) -> Vec<i64> {
        self.ledger.count_read(self.rows, node)
    }
}
