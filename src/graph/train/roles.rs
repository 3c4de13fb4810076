//! What each step of a plan has to do with training. It follows from the edges alone.

use crate::base::error::ensure;
use crate::graph::module::Kind;
use crate::graph::nodes::Builtin;
use crate::graph::plan::Plan;
use crate::{Error, Result};

/// The flags are by slot.
pub(super) struct Roles {
    /// Those in training.
    pub boosters: Vec<BoosterRole>,
    /// Their slots.
    pub losses: Vec<usize>,
    /// For each loss, the booster whose `sole_loss` it is.
    pub sole_boosters: Vec<Option<usize>>,
    /// A loss or a booster in training reads it, or it is such a booster's.
    pub is_needed: Vec<bool>,
    /// It changes from round to round.
    pub moves: Vec<bool>,
    /// Its step has parameters in training.
    pub learns: Vec<bool>,
    pub wants_gradient: Vec<bool>,
    pub wants_curvature: Vec<bool>,
    pub needs_reach: Vec<bool>,
}

pub(super) struct BoosterRole {
    pub slot: usize,
    pub has_unit_hessian: bool,
    /// The loss that takes its scores as they are, if they reach no other. It then trains as it would outside a graph.
    pub sole_loss: Option<usize>,
}

/// The losses, by their places, that a value's gradient comes from.
#[derive(Clone, Copy, PartialEq)]
enum Reached {
    None,
    One(usize),
    Several,
}

impl Reached {
    fn add(&mut self, more: Self) {
        *self = match (*self, more) {
            (Self::None, only) | (only, Self::None) => only,
            (a, b) if a == b => a,
            _ => Self::Several,
        };
    }
}

impl Roles {
    pub fn new(plan: &Plan) -> Result<Self> {
        let (mut boosters, mut losses, mut learns) = (Vec::new(), Vec::new(), vec![false; plan.slots()]);
        for (slot, step) in plan.each_step() {
            let (module, is_frozen) = (&step.place.module, step.place.module.is_frozen());
            match module.role() {
                Kind::Booster(it) if !is_frozen => {
                    boosters.push(BoosterRole { slot, has_unit_hessian: it.has_unit_hessian(), sole_loss: None })
                }
                Kind::Loss(_) => losses.push(slot),
                _ => learns[slot] = !is_frozen && !module.state().parameters.is_empty(),
            }
        }
        ensure!(!losses.is_empty(), Graph, "the graph has no loss to train on");
        let scores = || boosters.iter().map(|booster| booster.slot);
        let learners = || scores().chain((0..plan.slots()).filter(|&slot| learns[slot]));
        ensure!(
            learners().next().is_some(),
            Graph,
            "the graph has nothing to train: no booster or parameter that is not frozen"
        );

        let (moves, wants_gradient) = (downstream(plan, learners(), false), downstream(plan, learners(), true));
        let by_rule = boosters.iter().filter(|booster| !booster.has_unit_hessian).map(|booster| booster.slot);
        let (has_reach, wants_curvature) = (downstream(plan, scores(), true), downstream(plan, by_rule, true));
        let loss_inputs = || losses.iter().map(|&slot| &plan.step(slot).inputs);
        let needs_reach = upstream(plan, loss_inputs().map(|it| it[0]).filter(|&it| wants_curvature[it]), &has_reach);
        let is_needed = plan.sources(loss_inputs().flatten().copied().chain(scores()));
        let sole_boosters = pair_off(plan, &mut boosters, &losses);
        let roles = Self {
            boosters,
            losses,
            sole_boosters,
            is_needed,
            moves,
            learns,
            wants_gradient,
            wants_curvature,
            needs_reach,
        };
        roles.check(plan).map(|()| roles)
    }

    fn check(&self, plan: &Plan) -> Result<()> {
        let is_of_loss = downstream(plan, self.losses.iter().copied(), false);
        for (slot, step) in plan.each_step() {
            let role = step.place.module.role();
            let only_adds = matches!(role, Kind::Input | Kind::Operation(_, Some(Builtin::Add)));
            let fault = match role {
                _ if !only_adds && step.inputs.iter().any(|&input| is_of_loss[input]) => {
                    "it reads a loss, but training only adds losses up; use row weights to weigh one"
                }
                Kind::Booster(_) if self.is_needed[slot] && self.moves[step.inputs[0]] => {
                    "its features come from a booster or a parameter that is still training, but are binned only once; \
                     freeze that"
                }
                Kind::Loss(_) if self.moves[step.inputs[1]] => {
                    "its labels come from a booster or a parameter that is still training; freeze that"
                }
                Kind::Operation(operation, _) if self.needs_reach[slot] && !operation.has_abs() => {
                    "a booster's hessian needs its `abs_forward` and `abs_backward`; give it those, or give hessian=one \
                     to each booster that feeds the same losses"
                }
                _ => continue,
            };
            return Err(plan.at(slot)(Error::Graph(fault.into())));
        }
        Ok(())
    }
}

/// The slots that are computed from the `origins`, or only those that can send them a gradient.
fn downstream(plan: &Plan, origins: impl Iterator<Item = usize>, by_gradient: bool) -> Vec<bool> {
    let mut flags = vec![false; plan.slots()];
    origins.for_each(|slot| flags[slot] = true);
    for (slot, step) in plan.each_step() {
        let counts = |at| !by_gradient || step.place.module.passes_gradient_to(at);
        flags[slot] |= step.inputs.iter().enumerate().any(|(at, &input)| flags[input] && counts(at));
    }
    flags
}

/// The slots `among` some that the `ends` can send a gradient to.
fn upstream(plan: &Plan, ends: impl Iterator<Item = usize>, among: &[bool]) -> Vec<bool> {
    let mut flags = vec![false; plan.slots()];
    ends.for_each(|slot| flags[slot] = true);
    for (slot, step) in plan.each_step().rev() {
        for (at, &input) in step.inputs.iter().enumerate() {
            flags[input] |= flags[slot] && among[input] && step.place.module.passes_gradient_to(at);
        }
    }
    flags
}

/// Sets each booster's `sole_loss`, and returns each loss's booster.
fn pair_off(plan: &Plan, boosters: &mut [BoosterRole], losses: &[usize]) -> Vec<Option<usize>> {
    let (mut reached, mut origins) = (vec![Reached::None; plan.slots()], Vec::from_iter(0..plan.slots()));
    for (slot, step) in plan.each_step().filter(|(_, step)| matches!(step.place.module.role(), Kind::Input)) {
        origins[slot] = origins[step.inputs[0]];
    }
    losses.iter().enumerate().for_each(|(at, &slot)| reached[slot] = Reached::One(at));
    for (slot, step) in plan.each_step().rev() {
        let onward = reached[slot];
        let inputs = step.inputs.iter().enumerate().filter(|&(at, _)| step.place.module.passes_gradient_to(at));
        inputs.for_each(|(_, &input)| reached[input].add(onward));
    }
    let mut sole_boosters = vec![None; losses.len()];
    for (at, booster) in boosters.iter_mut().enumerate().filter(|(_, booster)| !booster.has_unit_hessian) {
        if let Reached::One(loss) = reached[booster.slot]
            && origins[plan.step(losses[loss]).inputs[0]] == booster.slot
        {
            (booster.sole_loss, sole_boosters[loss]) = (Some(loss), Some(at));
        }
    }
    sole_boosters
}
