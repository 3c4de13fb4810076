//! The passes over a file's rows.

use super::convert::{Block, Coding, Scheme};
use super::field::FieldReader;
use super::gather::Gatherer;
use super::number::Notation;
use super::plan::{Expected, ExpectedClasses};
use super::survey::Survey;
use super::waves::{Step, in_order};
use super::{DateOrder, DecimalMark, Plan, Records, Sections};
use crate::io::names::quoted;
use crate::io::share::Readers;
use crate::io::{Share, Table};
use crate::{Error, Result};

/// What the earlier parts of a file have shown. A later part may add to it, but never overturns it.
#[derive(Clone, Default)]
pub(in crate::io) struct History {
    rows: usize,
    totals: usize,
    mark: Option<DecimalMark>,
    order: Option<DateOrder>,
    /// For each feature.
    holds_dates: Vec<Option<bool>>,
}

impl Plan {
    pub fn read(&self, records: &dyn Records, history: &mut History) -> Result<Table> {
        let sections = || Ok(Box::new([Ok(Box::new(records) as Box<dyn Records>)].into_iter()) as Sections);
        self.read_sections(&sections, history, &Readers::default())?.into_table()
    }

    /// Each call of `sections` starts a pass over this worker's rows.
    pub fn read_sections<'a>(
        &self,
        sections: &dyn Fn() -> Result<Sections<'a>>,
        history: &mut History,
        readers: &Readers,
    ) -> Result<Share> {
        let passes = Passes { plan: self, sections, readers };
        let share = match passes.hopeful(history)? {
            Some(share) => share,
            None => passes.thorough(history)?,
        };
        history.rows += share.rows();
        Ok(share)
    }
}

struct Passes<'a, 'b> {
    plan: &'a Plan,
    sections: &'a dyn Fn() -> Result<Sections<'b>>,
    readers: &'a Readers<'a>,
}

impl Passes<'_, '_> {
    /// If the whole file reads as its first block suggests, a survey of all of it would have found the same.
    fn hopeful(&self, history: &mut History) -> Result<Option<Share>> {
        let (group, mut hoped) = (&self.readers.group, history.clone());
        let mut glance = Survey::empty(self.plan);
        if group.rank() == 0
            && let Some(section) = (self.sections)()?.next().transpose()?
            && let Some(block) = section.blocks().next()
        {
            glance = Survey::of(block, &*section, self.plan)?;
        }
        let scheme = self.scheme(&self.pooled(glance)?, &mut hoped);
        let gathered = unless_refused(self.convert(&scheme))?;
        let any_refused = group.any(gathered.is_none());
        let Some(gatherer) = gathered.filter(|_| !any_refused) else { return Ok(None) };
        match unless_refused(gatherer.finish(group))? {
            Some((share, true)) if share.rows() > 0 => {
                *history = hoped;
                Ok(Some(share))
            }
            _ => Ok(None),
        }
    }

    fn thorough(&self, history: &mut History) -> Result<Share> {
        let (survey, header) = (self.survey()?, &self.plan.header);
        history.totals += survey.totals;
        match &survey.closing_total {
            // Where other rows begin in the same way, the word is an ordinary category.
            Some((line, word)) if history.totals == 1 && history.rows + survey.rows > 2 => {
                let fault = format!("the last row begins with {}, like a row of totals; delete it", quoted(word));
                Err(header.origin(vec![*line]).fault_in_field(0, 0, header.names.all().first(), fault))
            }
            _ if survey.rows == 0 && !self.plan.labels.is_empty() => {
                Err(header.fault("there are no rows below the header".into()))
            }
            _ => self.convert(&self.scheme(&survey, history))?.finish(&self.readers.group).map(|(share, _)| share),
        }
    }

    fn survey(&self) -> Result<Survey> {
        let plan = self.plan;
        let (mut whole, mut latest) = (Survey::empty(plan), Survey::empty(plan));
        let add = |section: &dyn Records, step| {
            match step {
                Step::Block(survey) => latest.extend(survey),
                Step::End => {
                    latest.close(section);
                    whole.extend(std::mem::replace(&mut latest, Survey::empty(plan)));
                }
            }
            Ok(())
        };
        in_order((self.sections)()?, plan.header.options.threads, |it, block| Survey::of(block, it, plan), add)?;
        self.pooled(whole)
    }

    /// The survey of all the workers' rows.
    fn pooled(&self, own: Survey) -> Result<Survey> {
        let mut whole = Survey::empty(self.plan);
        self.readers.group.gather(&own)?.into_iter().for_each(|survey| whole.extend(survey));
        Ok(whole)
    }

    fn convert<'s>(&self, scheme: &'s Scheme) -> Result<Gatherer<'s>> {
        let (mut gatherer, threads) = (Gatherer::new(scheme, self.readers.folder)?, self.plan.header.options.threads);
        let add = |section: &dyn Records, step| match step {
            Step::Block(block) => gatherer.add(section, block),
            Step::End => gatherer.end_section(section),
        };
        in_order((self.sections)()?, threads, |section, block| Block::convert(block, section, scheme), add)?;
        Ok(gatherer)
    }

    fn scheme(&self, survey: &Survey, history: &mut History) -> Scheme<'_> {
        let (plan, options, separator) = (self.plan, &self.plan.header.options, self.plan.header.separator);
        history.holds_dates.resize(plan.features.len(), None);
        let coding = |((column, expected), holds_dates): (&(usize, Expected), &mut Option<bool>)| {
            let found = &survey.columns[*column];
            *holds_dates = holds_dates.or(found.began_with_date);
            let numbers = |is_known| Coding::Numbers { holds_dates: *holds_dates == Some(true), is_known };
            match expected {
                Expected::Numbers => numbers(true),
                Expected::Names { .. } => Coding::Names { is_guessed: false },
                Expected::CodesOrNames if found.has_words() => Coding::Names { is_guessed: false },
                _ if found.is_text() || separator.is_none() && found.has_codes_as_text() => {
                    Coding::Names { is_guessed: true }
                }
                _ => numbers(false),
            }
        };
        let codings = Vec::from_iter(plan.features.iter().zip(&mut history.holds_dates).map(coding));
        let has_classes = match plan.classes {
            ExpectedClasses::Anything => plan.labels.iter().all(|&column| survey.columns[column].is_text()),
            ExpectedClasses::Numbers => false,
            ExpectedClasses::Words { .. } | ExpectedClasses::Known(_) => true,
        };
        let features = plan.features.iter().zip(&codings).filter(|it| matches!(it.1, Coding::Numbers { .. }));
        let labels = plan.labels.iter().copied().filter(|_| !has_classes);
        let numeric = Vec::from_iter(features.map(|it| it.0.0).chain(labels).chain(plan.weight).chain(plan.position));
        history.mark = history.mark.or(survey.decimal_mark(&numeric));
        history.order = history.order.or(survey.date_order(&numeric));
        let notation = match (options.decimal, history.mark) {
            (Some(mark), _) => Notation::Given(mark),
            (None, None) if separator == Some(b';') => Notation::Doubtful,
            (None, mark) => Notation::Found(mark.unwrap_or(DecimalMark::Point)),
        };
        // A column of numbers must hold integers: as text, ids that a spreadsheet has rounded to 1.2E+18 would merge.
        let has_text_ids = plan.query.is_some_and(|(it, known)| known || !survey.columns[it].has_only_plain_numbers());
        let fields = FieldReader { notation, date_order: options.dates.or(history.order), options };
        Scheme { plan, codings, has_classes, has_text_ids, fields }
    }
}

/// `None` for a fault in the data, which another scheme may not find. A full disk would only fill again.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    if let Err(Error::Data(_)) = outcome { Ok(None) } else { outcome.map(Some) }
}
