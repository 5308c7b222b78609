//! What `workload!` accepts, and how each becomes nodes.

use std::any::TypeId;
use std::marker::PhantomData;
use std::num::NonZeroU64;

use super::names::StepName;
use super::node::{Action, Callee, ExclusiveFn, Info, Node, Status};
use super::{Listing, Spelling, Workload};
use crate::macros::declared::Checked;
use crate::names::access::Accesses;
use crate::system::{
    Configurable, FnSystem, Message, NotGiven, Outcome, System, SystemError, SystemFn, WithName,
    aliasing_at_run_time, instance_aliasing,
};
use crate::world::Layout;

/// What [`workload!`](crate::workload) can list: a system, a closure with the same parameters, an
/// exclusive `fn(&mut Sim)`, an observing `fn(&Sim)`, another [`Workload`], or one of those with the
/// methods below applied.
///
/// `M` is inferred; it only keeps those cases apart.
///
/// # A type of your own as a step
/// Implement `IntoStep<()>`, and return a workload of one named step. [`named`](Self::named) on your
/// type replaces that name.
///
/// ```
/// # use ecs::prelude::*;
/// # use std::sync::mpsc::{Sender, channel};
/// struct Probe<W> { measure: fn(&W) -> usize, results: Sender<usize> }
///
/// impl<W: World> IntoStep<()> for Probe<W> {
///     type Step = Workload<W>;
///
///     fn into_step(self) -> Workload<W> {
///         workload![(move |world: &W| self.results.send((self.measure)(world))).named("probe")]
///     }
/// }
/// # #[derive(Archetype)] struct Ant { age: u32 }
/// # world! { struct Nest { archetypes: [Ant] } }
///
/// let (results, counts) = channel();
/// workload![Probe { measure: Nest::count::<Ant>, results }.every(10)].run(&mut Nest::new());
/// assert_eq!(counts.try_recv(), Ok(0));
/// ```
#[diagnostic::on_unimplemented(
    message = "this cannot be a step of a workload",
    label = "expected a system, a function that takes only the world, or a workload",
    note = "`#[system]` on a function reports the parameter at fault; a closure must give its \
            parameters' types, own what it captures and be `Send`"
)]
pub trait IntoStep<M>: Sized {
    /// What is listed in place of `self`. For a type of your own, that is a [`Workload`].
    type Step;
    #[doc(hidden)]
    const PARAMS: &'static [&'static Accesses] = &[];

    /// Called once, when `workload!` lists the step or a method below is applied to it.
    fn into_step(self) -> Self::Step;

    /// Gives this instance of a system the value of its [`Config`](crate::Config) parameter.
    fn with<T>(self, value: T) -> Step<<Self::Step as Configurable>::With<T>>
    where
        Self::Step: Configurable,
    {
        Step(self.into_step().with(value))
    }

    /// Runs the step only when `condition`, a system that returns `bool`, says so.
    ///
    /// The condition is asked once, also for a whole nested workload, and sees all that earlier
    /// steps did. If it looks at an [`EventReader`](crate::EventReader), it has seen those events.
    fn run_if<C: SystemFn<N, Output: Verdict>, N>(
        self,
        condition: C,
    ) -> Step<Gated<Condition<C, N>, Self::Step>> {
        Step(Gated { gate: Condition(FnSystem::new(condition, NotGiven)), inner: self.into_step() })
    }

    /// Runs the step the first time that the workload reaches it, and then every `runs`th time.
    ///
    /// # Panics
    /// If `runs` is zero.
    #[track_caller]
    fn every(self, runs: u64) -> Step<Gated<NonZeroU64, Self::Step>> {
        let gate = NonZeroU64::new(runs).expect("`every(0)` would never run: give at least 1");
        Step(Gated { gate, inner: self.into_step() })
    }

    /// Gives this instance a name of its own, and with that its own dice and its own place in each queue
    /// of events. Use it for a closure, or where one function plays two parts.
    fn named(self, name: impl Into<String>) -> Step<Renamed<Self::Step>> {
        Step(Renamed(name.into(), self.into_step()))
    }
}

/// What a condition can return.
#[diagnostic::on_unimplemented(
    message = "a condition cannot return `{Self}`",
    label = "expected a system that returns `bool`"
)]
pub trait Verdict: Outcome {}

impl Verdict for bool {}
#[diagnostic::do_not_recommend]
impl<N> Verdict for WithName<N, bool> where Self: Outcome {}

/// Checks an instance of a generic system.
#[must_use]
#[doc(hidden)]
pub const fn step_aliasing<S: IntoStep<M>, M>(system: &str, _: &S) -> Option<Message> {
    instance_aliasing(system, S::PARAMS)
}

/// A step with a method of [`IntoStep`] applied.
#[must_use = "a step does nothing until it is listed in a workload"]
pub struct Step<S>(S);

#[diagnostic::do_not_recommend]
impl<S> IntoStep<()> for Step<S> {
    type Step = S;

    fn into_step(self) -> S {
        self.0
    }
}

/// A workload that is listed in another. Its steps keep their names.
pub struct Nested<W: Layout>(Workload<W>);

#[diagnostic::do_not_recommend]
impl<W: Layout> IntoStep<()> for Workload<W> {
    type Step = Nested<W>;

    fn into_step(self) -> Nested<W> {
        Nested(self)
    }
}

macro_rules! function {
    ($($param:ident $i:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<F, Out, $($param),*> IntoStep<fn($($param),*) -> Out> for F
        where
            F: SystemFn<fn($($param),*) -> Out>,
        {
            type Step = FnSystem<F, fn($($param),*) -> Out, NotGiven>;
            const PARAMS: &'static [&'static Accesses] = <F as SystemFn<_>>::PARAMS;

            fn into_step(self) -> Self::Step {
                FnSystem::new(self, NotGiven)
            }
        }
    };
}

function!();
crate::macros::for_tuples!(function);

pub struct Exclusive<F, W, Out>(F, PhantomData<fn(&mut W) -> Out>);

#[diagnostic::do_not_recommend]
impl<F: FnMut(&mut W) -> Out + Send + 'static, W: Layout, Out> IntoStep<(W, Out)> for F {
    type Step = Exclusive<F, W, Out>;

    fn into_step(self) -> Self::Step {
        Exclusive(self, PhantomData)
    }
}

pub struct Observing<F, W, Out>(F, PhantomData<fn(&W) -> Out>);

#[diagnostic::do_not_recommend]
impl<F: FnMut(&W) -> Out + Send + 'static, W: Layout, Out> IntoStep<(W, Out, ())> for F {
    type Step = Observing<F, W, Out>;

    fn into_step(self) -> Self::Step {
        Observing(self, PhantomData)
    }
}

/// What a step that is no condition can return.
#[diagnostic::on_unimplemented(
    message = "a step cannot return `{Self}`",
    label = "expected `()`, or `Result<(), E>` with an error that is `Send + Sync`",
    note = "a function that returns `bool` is a condition: `step.run_if(condition)`"
)]
pub trait StepOutput: Outcome {}

impl StepOutput for () {}
#[diagnostic::do_not_recommend]
impl<E: Into<SystemError>> StepOutput for Result<(), E> {}
#[diagnostic::do_not_recommend]
impl<N, T: StepOutput> StepOutput for WithName<N, T> where Self: Outcome {}

/// A step that the world `W` can serve. This trait is separate from `IntoStep`, whose many impls would keep
/// rustc from saying what the world lacks.
#[diagnostic::on_unimplemented(message = "this step is for another world than `{W}`")]
pub trait StepIn<W: Layout> {
    fn add_to(self, steps: &mut Steps<W>);
}

/// With `StepIn` itself as the bound, an error would end with one of its impls.
pub trait Listable<W: Layout>: StepIn<W> {}

impl<W: Layout, S: StepIn<W>> Listable<W> for S {}

/// The nodes that `workload!` has gathered so far.
#[doc(hidden)]
pub struct Steps<W: Layout>(pub(super) Vec<Node<W>>);

impl<W: Layout> Steps<W> {
    #[must_use]
    #[expect(clippy::new_without_default, reason = "only `workload!` makes one")]
    pub fn new() -> Self {
        Self(Vec::with_capacity(8))
    }

    /// If the constant fails to compile, rustc says no more about the step.
    pub fn checked<const CHECK: u64>(&mut self) -> Checked<CHECK, &mut Self> {
        self
    }

    #[track_caller]
    pub fn add<S: IntoStep<M, Step: Listable<W>>, M>(&mut self, step: S) {
        step.into_step().add_to(self);
    }

    /// Names the nodes that the last `add` has made. The nodes of a nested workload are named already.
    #[inline(never)]
    pub fn spelled(&mut self, listing: &'static Listing) {
        let mut conditions = listing.conditions.iter();
        for Node { info, .. } in self.0.iter_mut().filter(|it| it.info.known_as.listed.is_none()) {
            let own = if info.is_condition { conditions.next() } else { Some(&listing.step) };
            let own = own.filter(|_| !info.is_every);
            info.known_as.listed = Some((own.unwrap_or(&Spelling::NONE), listing));
        }
    }

    pub fn finish(mut self) -> Workload<W> {
        let single: Vec<_> = self.0.iter().filter_map(|node| node.info.if_repeated).collect();
        let is_repeated = |error: &&str| single.iter().filter(|it| *it == error).count() > 1;
        for node in &mut self.0 {
            if let Some(error) = node.info.if_repeated.filter(is_repeated) {
                node.action = Action::Exclusive(Box::new(move |_| Err(error.into())));
            }
        }
        Workload::new(self.0)
    }

    /// Makes the last step fail with `error` in a workload that has another like it.
    pub(crate) fn allow_once(&mut self, error: &'static str) {
        self.0.last_mut().expect("a step was added").info.if_repeated = Some(error);
    }

    /// Adds an exclusive step that changes nothing but transient resources and grids.
    pub(crate) fn add_passive(
        &mut self,
        name: &'static str,
        step: impl FnMut(&mut W) -> Result<(), SystemError> + Send + 'static,
    ) {
        self.add_built_in(name, step);
        self.0.last_mut().expect("a step was added").info.is_passive = true;
    }

    /// Adds an exclusive step that is known by this name however it is listed.
    pub(crate) fn add_built_in(
        &mut self,
        name: &'static str,
        mut step: impl FnMut(&mut W) -> Result<(), SystemError> + Send + 'static,
    ) {
        let action = Action::Exclusive(Box::new(move |world| step(world).into_result()));
        self.push(action, Info::exclusive(name.into()).built_in());
    }

    // These take the step in a box, so that little is compiled for each.
    #[inline(never)]
    #[track_caller]
    pub(super) fn add_system(
        &mut self,
        system: Action<W>,
        callee: Callee,
        config: TypeId,
    ) -> &mut Info {
        let info = self.add_checked(system, callee);
        info.fallible |= callee.is_fallible;
        assert!(
            config == TypeId::of::<NotGiven>() || info.has_config,
            "system `{}` was given a value by `with`, but has no `Config` parameter to take it",
            info.name,
        );
        info
    }

    #[inline(never)]
    #[track_caller]
    fn add_checked(&mut self, mut system: Action<W>, callee: Callee) -> &mut Info {
        let accesses = system.borrower().expect("it is a system").accesses();
        let info = Info::new("".into(), accesses).calling(callee);
        if let Some(message) = aliasing_at_run_time(&info.name, &info.accesses) {
            panic!("{message}");
        }
        self.push(system, info)
    }

    #[inline(never)]
    fn add_exclusive(&mut self, step: Box<ExclusiveFn<W>>, callee: Callee) -> &mut Info {
        self.push(Action::Exclusive(step), Info::exclusive("".into()).calling(callee))
    }

    fn push(&mut self, action: Action<W>, info: Info) -> &mut Info {
        let at = self.0.len();
        self.0.push(Node { action, info: Box::new(info), status: Status::default() });
        &mut self.0[at].info
    }
}

impl<W: Layout, F: SystemFn<M, Output: StepOutput>, M, C: 'static> StepIn<W> for FnSystem<F, M, C>
where
    Self: System<W> + 'static,
{
    #[track_caller]
    fn add_to(self, steps: &mut Steps<W>) {
        let system = Action::System(Box::new(self));
        steps.add_system(system, Callee::of::<F, F::Output>(), const { TypeId::of::<C>() });
    }
}

impl<F, W: Layout, Out: StepOutput> StepIn<W> for Exclusive<F, W, Out>
where
    F: FnMut(&mut W) -> Out + Send + 'static,
{
    fn add_to(self, steps: &mut Steps<W>) {
        let mut function = self.0;
        let step = Box::new(move |world: &mut W| function(world).into_result());
        steps.add_exclusive(step, Callee::of::<F, Out>());
    }
}

impl<F, W: Layout, Out: StepOutput> StepIn<W> for Observing<F, W, Out>
where
    F: FnMut(&W) -> Out + Send + 'static,
{
    fn add_to(self, steps: &mut Steps<W>) {
        let mut function = self.0;
        let step = Box::new(move |world: &mut W| function(world).into_result());
        steps.add_exclusive(step, Callee::of::<F, Out>()).is_passive = true;
    }
}

impl<W: Layout> StepIn<W> for Nested<W> {
    fn add_to(self, steps: &mut Steps<W>) {
        steps.0.extend(self.0.nodes.into_iter().filter(|node| !node.info.inserted));
    }
}

/// What a type of another crate has turned into. Its last step, if that has a name, and the `every`s
/// around that step count as listed where the type is.
impl<W: Layout> StepIn<W> for Workload<W> {
    fn add_to(self, steps: &mut Steps<W>) {
        let first = steps.0.len();
        Nested(self).add_to(steps);
        let Some((Node { info, .. }, before)) = steps.0[first..].split_last_mut() else { return };
        let Some(name) = info.known_as.given.take() else { return };
        info.known_as = StepName { pinned: Some(name), ..StepName::default() };

        for (distance, gate) in (1..).zip(before.iter_mut().rev()) {
            if gate.info.covers == distance && gate.info.is_every {
                gate.info.known_as.listed = None;
            }
        }
    }
}

pub struct Gated<G, S> {
    gate: G,
    inner: S,
}

pub struct Condition<F: SystemFn<M>, M>(FnSystem<F, M, NotGiven>);

impl<W: Layout, F: SystemFn<M, Output: Outcome>, M> StepIn<W> for Condition<F, M>
where
    FnSystem<F, M, NotGiven>: System<W> + 'static,
{
    #[track_caller]
    fn add_to(self, steps: &mut Steps<W>) {
        let system = Action::System(Box::new(self.0));
        steps.add_checked(system, Callee::of::<F, F::Output>()).is_condition = true;
    }
}

impl<W: Layout> StepIn<W> for NonZeroU64 {
    fn add_to(self, steps: &mut Steps<W>) {
        let info = Info::new(format!("every {self}").into(), Vec::new()).built_in();
        steps.push(Action::Every(self.get()), info).is_every = true;
    }
}

pub struct Renamed<S>(String, S);

impl<W: Layout, S: StepIn<W>> StepIn<W> for Renamed<S> {
    #[track_caller]
    fn add_to(self, steps: &mut Steps<W>) {
        let first = steps.0.len();
        self.1.add_to(steps);
        // The innermost: the system, or the gate around a nested workload.
        let added = &mut steps.0[first..];
        let innermost = added.iter().rposition(|it| it.info.known_as.listed.is_none());
        if let Some(at) = innermost.or(added.len().checked_sub(1)) {
            let info = &mut added[at].info;
            (info.name, info.known_as.given) = (self.0.clone().into(), Some(self.0));
        }
    }
}

impl<W: Layout, G: StepIn<W>, S: StepIn<W>> StepIn<W> for Gated<G, S> {
    #[track_caller]
    fn add_to(self, steps: &mut Steps<W>) {
        let gate = steps.0.len();
        self.gate.add_to(steps);
        self.inner.add_to(steps);
        steps.0[gate].info.covers = steps.0.len() - gate - 1;
    }
}
