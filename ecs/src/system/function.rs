//! A function as a system.

use std::error::Error;
use std::marker::PhantomData;

use super::{Param, ParamIn, Prerequisite};
use crate::access::{Access, Accesses};
use crate::query::{Commit, Lending, Phase};
use crate::unwind::HeldPanic;
use crate::world::{Layout, State};

pub type SystemError = Box<dyn Error + Send + Sync>;

/// A system with its parameters in hand, to be called once. `Ok(false)` is a condition's "no".
pub type Job<'a> = &'a mut (dyn FnMut() -> Result<bool, SystemError> + Send);

pub trait Outcome {
    const FALLIBLE: bool = false;

    fn into_result(self) -> Result<bool, SystemError>;
}

impl Outcome for () {
    #[inline(always)]
    fn into_result(self) -> Result<bool, SystemError> {
        Ok(true)
    }
}

impl Outcome for bool {
    fn into_result(self) -> Result<bool, SystemError> {
        Ok(self)
    }
}

impl<E: Into<SystemError>> Outcome for Result<(), E> {
    const FALLIBLE: bool = true;

    fn into_result(self) -> Result<bool, SystemError> {
        self.map(|()| true).map_err(Into::into)
    }
}

/// `M` is the function's signature. It only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "this is not a system",
    label = "expected a function of at most 16 system parameters",
    note = "put `#[system]` on the function to see which parameter is at fault"
)]
pub trait SystemFn<M>: Send + 'static {
    type Params: Param;
    type Output;
    /// The accesses of each parameter.
    const PARAMS: &'static [&'static Accesses];

    fn call(&mut self, params: <Self::Params as Param>::Item<'_>) -> Self::Output;
}

macro_rules! function {
    ($($param:ident $i:tt)*) => {
        impl<F, Out, $($param: Param),*> SystemFn<fn($($param),*) -> Out> for F
        where
            // The first bound lets rustc infer the parameters; the second is the one called.
            F: FnMut($($param),*) -> Out + FnMut($($param::Item<'_>),*) -> Out + Send + 'static,
        {
            type Params = ($($param,)*);
            type Output = Out;
            const PARAMS: &'static [&'static Accesses] = &[$($param::ACCESSES),*];

            #[inline(always)]
            #[allow(unused_variables)]
            fn call(&mut self, params: ($($param::Item<'_>,)*)) -> Out {
                #[inline(always)]
                fn call<Out, $($param),*>(
                    f: &mut impl FnMut($($param),*) -> Out,
                    params: ($($param,)*),
                ) -> Out {
                    f($(params.$i),*)
                }
                call::<Out, $($param::Item<'_>),*>(self, params)
            }
        }
    };
}

function!();
crate::macros::for_tuples!(function);

pub trait System<W: Layout>: Send {
    fn accesses(&self) -> Vec<Access>;
    fn prerequisites(&self) -> Vec<Prerequisite<W>>;

    /// Borrows the parameters and passes the job on. It lives in this call's frame, so a stage
    /// gathers its jobs by nesting such calls and allocates nothing.
    fn with_job<'w>(
        &'w mut self,
        loans: &mut W::Loans<'w>,
        lending: Lending<'w>,
        then: &mut dyn FnMut(&mut W::Loans<'w>, Job<'_>),
    );

    /// Makes the effects of the last job real, whether it returned or panicked.
    fn commit(&mut self, state: &mut State<W>, visitor: usize, first_cursor: usize) -> HeldPanic;
}

pub struct FnSystem<F: SystemFn<M>, M, C> {
    function: F,
    kept: <F::Params as Param>::Kept,
    config: C,
    signature: PhantomData<fn() -> M>,
}

impl<F: SystemFn<M>, M, C> FnSystem<F, M, C> {
    pub(crate) fn new(function: F, config: C) -> Self {
        Self { function, kept: Default::default(), config, signature: PhantomData }
    }
}

impl<W: Layout, F, M, C: Send> System<W> for FnSystem<F, M, C>
where
    F: SystemFn<M, Params: ParamIn<W, C>, Output: Outcome>,
    for<'w> <F::Params as Param>::Item<'w>: Send,
{
    fn accesses(&self) -> Vec<Access> {
        F::Params::ACCESSES.to_vec()
    }

    fn prerequisites(&self) -> Vec<Prerequisite<W>> {
        let mut list = Vec::new();
        F::Params::prerequisites(&mut list);
        list
    }

    fn with_job<'w>(
        &'w mut self,
        loans: &mut W::Loans<'w>,
        mut lending: Lending<'w>,
        then: &mut dyn FnMut(&mut W::Loans<'w>, Job<'_>),
    ) {
        let mut params = Some(F::Params::lend(&mut self.kept, &self.config, loans, &mut lending));
        let function = &mut self.function;
        then(loans, &mut || function.call(params.take().expect("a job runs once")).into_result());
    }

    fn commit(&mut self, state: &mut State<W>, visitor: usize, first_cursor: usize) -> HeldPanic {
        let mut panic = HeldPanic::default();
        for phase in [Phase::Settle, Phase::Cursors, Phase::Spawn, Phase::Subscribe, Phase::Despawn]
        {
            let mut commit = Commit { phase, visitor, next_cursor: first_cursor };
            panic.insist(|| F::Params::commit(&mut self.kept, state, &mut commit));
        }
        panic.merge(state.finish_despawns());
        panic
    }
}
