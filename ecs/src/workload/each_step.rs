//! A system for one entity as a step.

use std::any::TypeId;
use std::marker::PhantomData;

use super::node::{Action, Callee};
use super::step::{StepIn, StepOutput};
use super::{IntoStep, Steps};
use crate::names::access::Accesses;
use crate::query::{Source, TiledSource};
use crate::system::{
    Configurable, Each, EachParam, EachSystem, ForEachEntity, Given, NotGiven, Outcome, Param,
    TiledSystem,
};
use crate::world::Layout;

/// `F` is the body, `S` the entity's terms, and `P` the tuple of the other parameters.
pub struct EachStep<F, S, P, Out, C> {
    body: F,
    callee: Callee,
    config: C,
    signature: PhantomData<fn(S, P) -> Out>,
}

/// Keeps this impl of `IntoStep` apart from the others.
pub struct PerEntity<S, P, Out>(PhantomData<(S, P, Out)>);

#[diagnostic::do_not_recommend]
impl<Made, F, S: Source, P: Param, Out: Outcome> IntoStep<PerEntity<S, P, Out>> for Made
where
    Made: FnOnce(ForEachEntity) -> F + 'static,
    // This only lets rustc infer the parameters.
    F: Fn(Each<'static, 'static, S>, P) -> Out,
{
    type Step = EachStep<F, S, P, Out, NotGiven>;
    const PARAMS: &'static [&'static Accesses] = &[S::ACCESSES, P::ACCESSES];

    fn into_step(self) -> Self::Step {
        let (body, callee) = (self(ForEachEntity(())), Callee::of::<Made, Out>());
        EachStep { body, callee, config: NotGiven, signature: PhantomData }
    }
}

impl<F, S, P, Out> Configurable for EachStep<F, S, P, Out, NotGiven> {
    type With<T> = EachStep<F, S, P, Out, Given<T>>;

    fn with<T>(self, value: T) -> Self::With<T> {
        EachStep {
            body: self.body,
            callee: self.callee,
            config: Given(value),
            signature: PhantomData,
        }
    }
}

impl<W: Layout, F, S: TiledSource<W>, P: EachParam<W, C>, Out: StepOutput, C: 'static> StepIn<W>
    for EachStep<F, S, P, Out, C>
where
    EachSystem<W, F, S, P, Out, C>: TiledSystem<W> + 'static,
{
    #[track_caller]
    fn add_to(self, steps: &mut Steps<W>) {
        let system = Box::new(EachSystem::<W, F, S, P, Out, C>::new(self.body, self.config));
        steps.add_system(Action::Tiled(system), self.callee, const { TypeId::of::<C>() }).answers =
            P::ANSWERS;
    }
}
