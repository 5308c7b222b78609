//! A function as a system.

use std::marker::PhantomData;

use super::{
    Borrower, Configurable, Given, Job, NotGiven, Param, ParamIn, Prerequisite, System, SystemError,
};
use crate::names::access::{Access, Accesses};
use crate::world::{Commit, Layout, Lender, Phase, Shared, State};

/// What a system can return.
pub trait Outcome {
    const FALLIBLE: bool = false;

    /// The name that `#[system(name = "..")]` gave to the function that returns this.
    fn system_name() -> Option<String> {
        None
    }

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

/// A function of system parameters. `M` is its signature, which only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "this is not a system",
    label = "expected a function or closure of at most 16 system parameters; an `impl FnMut` must be in a `Box`",
    note = "put `#[system]` on the function to see which parameter is at fault"
)]
pub trait SystemFn<M>: Send + 'static {
    #[doc(hidden)]
    type Params: Param;
    /// What it returns.
    type Output;
    /// The accesses of each parameter.
    #[doc(hidden)]
    const PARAMS: &'static [&'static Accesses];

    #[doc(hidden)]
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

impl<F: SystemFn<M>, M> Configurable for FnSystem<F, M, NotGiven> {
    type With<T> = FnSystem<F, M, Given<T>>;

    fn with<T>(self, value: T) -> Self::With<T> {
        FnSystem::new(self.function, Given(value))
    }
}

impl<W: Layout, F: SystemFn<M, Params: ParamIn<W, C>>, M, C: Send> Borrower<W>
    for FnSystem<F, M, C>
{
    fn accesses(&self) -> Vec<Access> {
        F::Params::ACCESSES.to_vec()
    }

    fn prerequisites(&self, list: &mut Vec<Prerequisite<W>>) {
        F::Params::prerequisites(list);
    }

    fn run_phases(&mut self, state: &mut State<W>, start: Commit, phases: &mut &[Phase]) {
        while let &[phase, ref rest @ ..] = *phases {
            F::Params::commit(&mut self.kept, state, &mut Commit { phase, ..start });
            *phases = rest;
        }
    }
}

impl<W: Layout, F, M, C: Send> System<W> for FnSystem<F, M, C>
where
    F: SystemFn<M, Params: ParamIn<W, C>, Output: Outcome>,
    for<'w> <F::Params as Param>::Item<'w>: Send,
{
    fn with_job<'w>(
        &'w mut self,
        loans: &mut W::Loans<'w>,
        shared: Shared<'w>,
        then: &mut dyn FnMut(&mut W::Loans<'w>, Job<'_>),
    ) {
        let mut lender = Lender::new(loans, shared);
        let mut params = Some(F::Params::lend(&mut self.kept, &self.config, &mut lender));
        let function = &mut self.function;
        then(loans, &mut || match params.take() {
            Some(params) => function.call(params).into_result(),
            None => unreachable!("a job runs once"),
        });
    }
}
