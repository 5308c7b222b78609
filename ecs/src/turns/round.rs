//! The loop of a system of turns.

use super::beside::{Rest, Touched};
use super::order::{Agent, Queue, list};
use super::{Beside, BesideIn, TurnSource, TurnSourceIn};
use crate::HasResource;
use crate::names::access::{Accesses, Side};
use crate::query::{Chance, Kernel, Shuffles, Term, Tiling, Width, enter};
use crate::runtime::simd::unlikely;
use crate::storage::Rota;
use crate::system::{Before, Each, Hook, Kept, Param, ParamIn};
use crate::table::Table;
use crate::world::{Commit, Dying, Elders, Lender, Phase, State, TurnPlan};

/// So many turns before its own, an entity's values are prefetched.
const AHEAD: usize = 12;

/// What `#[system(turns)]` makes of the `each!` of `S` and of the parameters `B` beside it. `H` shuffles.
#[doc(hidden)]
pub struct Turns<'w, S: TurnSource, B: Beside, H> {
    rota: Rota,
    own: S::Lent<'w>,
    beside: B::Lent<'w>,
    dice: H,
    progress: &'w mut Progress,
    plan: &'w TurnPlan,
    tables: &'w [Table],
    dying: Option<&'w Dying>,
}

/// How far a run has come.
#[derive(Default)]
pub struct Progress {
    agents: Vec<Agent>,
    /// The position of the next turn, if the system has paused.
    paused_at: Option<usize>,
    touched: Touched,
}

/// What the body of a system of turns can return.
#[diagnostic::on_unimplemented(
    message = "a turn cannot return `{Self}`",
    label = "expected `()`, or `Result<(), E>`"
)]
pub trait TurnOutput {
    const DONE: Self;

    fn is_failure(&self) -> bool;
}

impl TurnOutput for () {
    const DONE: Self = ();

    #[inline(always)]
    fn is_failure(&self) -> bool {
        false
    }
}

impl<E> TurnOutput for Result<(), E> {
    const DONE: Self = Ok(());

    #[inline(always)]
    fn is_failure(&self) -> bool {
        self.is_err()
    }
}

impl<S: TurnSource, B: Beside, H: Chance> Turns<'_, S, B, H> {
    /// Calls `body` for each turn, until one fails, or the system must pause for a commit.
    #[inline(always)]
    pub fn run<Out: TurnOutput>(
        mut self,
        body: impl for<'t> FnMut(Each<'t, 't, S>, B::Item<'t>, &Queue<S>) -> Out,
    ) -> Out {
        let paused_at = self.progress.paused_at.take();
        if paused_at.is_none() {
            self.shuffle();
        }
        B::begin(&mut self.beside, &mut self.rota, paused_at.is_some());
        let mut output = Out::DONE;
        enter(Round { turns: self, first: paused_at.unwrap_or(0), body, output: &mut output });
        output
    }

    #[inline(never)]
    fn shuffle(&mut self) {
        let agents = &mut self.progress.agents;
        list::<S::Part>(&S::view(&self.own, &mut self.rota.whole(Side::Own)), agents);
        self.dice.shuffle(agents);
        self.progress.touched.get_mut().clear();
    }
}

struct Round<'w, 'o, S: TurnSource, B: Beside, H, F, Out> {
    turns: Turns<'w, S, B, H>,
    first: usize,
    body: F,
    output: &'o mut Out,
}

impl<S: TurnSource, B: Beside, H, F, Out: TurnOutput> Kernel for Round<'_, '_, S, B, H, F, Out>
where
    F: for<'t> FnMut(Each<'t, 't, S>, B::Item<'t>, &Queue<S>) -> Out,
{
    #[inline(always)]
    fn run(self, _: impl Width) {
        let Self { turns, first, mut body, output } = self;
        let Turns { mut rota, own, mut beside, progress, plan, tables, dying, .. } = turns;
        let Progress { agents, paused_at, touched } = progress;
        let (agents, may_pause) = (agents.as_slice(), plan.may_pause);
        let logs_deaths = dying.is_some_and(Dying::is_logged);
        let marks_of = |member| {
            dying.map_or_else(Elders::default, |it| it.slots(S::table(&own, member)).elders())
        };
        let first_marks = marks_of(0);
        let marks = |member| if member == 0 { first_marks } else { marks_of(member) };
        let mut next = first;
        while let Some(&agent) = agents.get(next) {
            next += 1;
            let queue = Queue::new(agent, agents, next);
            if let Some(later) = queue.later(AHEAD) {
                let (member, slot) = later.place::<S>();
                S::prefetch(&own, member, slot);
                if logs_deaths {
                    tables[S::table(&own, member)].rows.prefetch_id(slot, later.index);
                }
            }
            let (member, slot) = agent.place::<S>();
            let table = S::table(&own, member);
            let [before, mut deal, after] = rota.around(table, slot);
            let mut view = S::view(&own, &mut deal);
            let row = S::Part::row_of(&view, member, slot);
            // An earlier turn may have despawned the entity, or taken it out of the query.
            if !S::Part::has(&view, row) || marks(member).contains(slot) {
                continue;
            }
            let mut rest = Rest {
                deals: [before, after],
                own: (table, slot),
                touched: B::FOLLOWS.then_some(touched),
                dying,
                param: 0,
                writers: 0,
            };
            let outcome = body(
                Each(S::Part::item(&mut view, row)),
                B::for_turn(&mut beside, &mut rest),
                &queue,
            );
            drop(view);
            if outcome.is_failure() {
                return *output = outcome;
            }
            if B::FOLLOWS {
                B::follow(&mut beside, &mut rota, (table, slot));
                for (row, _) in touched.get_mut().drain(..) {
                    B::follow(&mut beside, &mut rota, row);
                }
            }
            if may_pause {
                unlikely();
                if next < agents.len() && plan.must_pause(tables, dying) {
                    return *paused_at = Some(next);
                }
            }
        }
    }
}

impl<S: TurnSource, B: Beside, H: Hook> Param for Turns<'_, S, B, H> {
    type Item<'w> = Turns<'w, S, B, H>;
    type Kept = Kept<(Progress, B::Kept, <Before<H> as Param>::Kept)>;
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::As(Side::Own, S::ACCESSES),
        B::ACCESSES,
        Before::<H>::ACCESSES,
    ]);
}

impl<W, C, S: TurnSourceIn<W>, B: BesideIn<W>, H: Hook> ParamIn<W, C> for Turns<'_, S, B, H>
where
    W: HasResource<H::Resource>,
{
    #[inline]
    fn lend<'w>(
        kept: &'w mut Self::Kept,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Turns<'w, S, B, H> {
        let (progress, beside, dice) = &mut kept.0;
        let plan = lender.shared.turn_plan.expect("the planner has seen the turns");
        let mut tiling = Tiling { rota: Rota::new(), written: &plan.written, tags: &[] };
        let own = S::lend_to(Side::Own, lender, &mut tiling);
        let beside = B::lend(beside, lender, &mut tiling);
        let (Before(dice), shared) = (Before::<H>::lend(dice, config, lender), lender.shared);
        let (rota, tables, dying) = (tiling.rota, shared.tables, shared.dying);
        Turns { rota, own, beside, dice, progress, plan, tables, dying }
    }

    #[inline]
    fn commit(kept: &mut Self::Kept, state: &mut State<W>, commit: &mut Commit) {
        let (progress, _, dice) = &mut kept.0;
        match commit.phase {
            // A run that has failed is not carried on.
            Phase::Prepare if commit.resumed == 0 => progress.paused_at = None,
            Phase::Settle => state.scratch.has_paused = progress.paused_at.is_some(),
            _ => {}
        }
        S::commit(state, commit);
        B::commit(state, commit);
        <Before<H> as ParamIn<W, C>>::commit(dice, state, commit);
    }
}
