//! A function as a system.

use std::error::Error;
use std::marker::PhantomData;

use super::{Param, ParamIn, Prerequisite};
use crate::names::access::{Access, Accesses};
use crate::runtime::unwind::HeldPanic;
use crate::world::{Commit, Layout, Lender, Phase, Shared, State};

/// Any error that a system can return.
pub type SystemError = Box<dyn Error + Send + Sync>;

/// A system with its parameters in hand, to be called once. `Ok(false)` is a condition's "no".
pub type Job<'a> = &'a mut (dyn FnMut() -> Result<bool, SystemError> + Send);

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

/// A system with its type erased.
pub trait System<W: Layout>: Send {
    fn accesses(&self) -> Vec<Access>;

    /// Lists the derived resources that it reads.
    fn prerequisites(&self, _list: &mut Vec<Prerequisite<W>>) {}

    /// Does the parameters' work for each phase, and takes a phase off the list once it is done.
    fn run_phases(&mut self, _state: &mut State<W>, _start: Commit, _phases: &mut &[Phase]) {}

    /// Borrows the parameters and passes the job on. It lives in this call's frame, so a stage
    /// gathers its jobs by nesting such calls and allocates nothing.
    fn with_job<'w>(
        &'w mut self,
        loans: &mut W::Loans<'w>,
        shared: Shared<'w>,
        then: &mut dyn FnMut(&mut W::Loans<'w>, Job<'_>),
    );
}

// Compiled once for a world, and not for each system.
impl<W: Layout> dyn System<W> + '_ {
    pub(crate) fn prepare(&mut self, state: &mut State<W>, start: Commit) {
        self.run_phases(state, start, &mut &[Phase::Prepare][..]);
    }

    /// Makes the effects of the last job real, whether it returned or panicked.
    pub(crate) fn commit(&mut self, state: &mut State<W>, start: Commit) -> HeldPanic {
        let mut panic = HeldPanic::default();
        let mut phases: &[_] =
            &[Phase::Settle, Phase::Cursors, Phase::Spawn, Phase::Subscribe, Phase::Despawn];
        panic.insist(|| self.run_phases(state, start, &mut phases));
        panic.merge(state.finish_despawns());
        self.run_phases(state, start, &mut &[Phase::Check][..]);
        panic
    }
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

    fn prerequisites(&self, list: &mut Vec<Prerequisite<W>>) {
        F::Params::prerequisites(list);
    }

    fn run_phases(&mut self, state: &mut State<W>, start: Commit, phases: &mut &[Phase]) {
        while let &[phase, ref rest @ ..] = *phases {
            F::Params::commit(&mut self.kept, state, &mut Commit { phase, ..start });
            *phases = rest;
        }
    }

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
