//! Finding a state in a world that lists its enum.

use super::{Listed, Set, Sets, SetsOf, States};
use crate::world::{Expand, Layout, Parts, PayloadOf, Registry, SubscriptionAt};
use crate::{Archetype, HasArchetype, HasSubscription, Subscription};

/// What `world!` implements instead of `HasSubscription`, for an archetype that has an enum.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not list `{L}` under `{A}`",
    label = "add it to `{A}(..)` in `world!`, after `enum` if it is one"
)]
pub trait Lists<A: Archetype, L: Listed>: HasArchetype<A> {
    /// The position of `L`'s first set among the archetype's subscriptions.
    const POSITION: usize;

    fn sets(store: &Self::Store) -> &<L::Sets as Sets>::Columns;
    fn sets_mut(store: &mut Self::Store) -> &mut <L::Sets as Sets>::Columns;
    fn sets_loan<'a, 'w>(loans: &'a mut Self::Loans<'w>) -> &'a mut <L::Sets as Sets>::Loans<'w>;
}

/// The one `HasSubscription` impl for all subscriptions of an archetype that has an enum. `world!`
/// cannot see an enum's states, and a generic impl for the states alone would overlap the impls for
/// the other subscriptions.
#[doc(hidden)]
#[macro_export]
macro_rules! __through_lists {
    ($world:ty, $archetype:ty) => {
        const _: () = {
            use $crate::__private::{Holds, LazyLoan, Listed, Lists, SetsOf};

            impl<__S> $crate::HasSubscription<$archetype, __S> for $world
            where
                __S: $crate::Subscription<Listed: Listed<Sets: Holds<__S, __S::Path>>>,
                Self: Lists<$archetype, __S::Listed>,
            {
                const POSITION: usize = <Self as Lists<$archetype, __S::Listed>>::POSITION
                    + SetsOf::<__S::Listed>::OFFSET;

                #[inline(always)]
                fn payloads(store: &Self::Store) -> &__S::Columns {
                    SetsOf::<__S::Listed>::columns(<Self as Lists<$archetype, __S::Listed>>::sets(
                        store,
                    ))
                }

                #[inline(always)]
                fn payloads_mut(store: &mut Self::Store) -> &mut __S::Columns {
                    SetsOf::<__S::Listed>::columns_mut(
                        <Self as Lists<$archetype, __S::Listed>>::sets_mut(store),
                    )
                }

                #[inline(always)]
                fn payloads_loan<'a, 'w>(
                    loans: &'a mut Self::Loans<'w>,
                ) -> &'a mut LazyLoan<'w, __S::Columns, __S::Loans<'w>> {
                    SetsOf::<__S::Listed>::loan(
                        <Self as Lists<$archetype, __S::Listed>>::sets_loan(loans),
                    )
                }
            }
        };
    };
}

/// Maps a tree of sets to the tree of their payloads under the archetype `A`.
pub trait Under<A> {
    type Records;
}

impl<A, S> Under<A> for Set<S> {
    type Records = PayloadOf<A, S>;
}

impl<A, L: Under<A>, R: Under<A>> Under<A> for (L, R) {
    type Records = (L::Records, R::Records);
}

#[doc(hidden)]
pub type RecordsOf<A, E> = <SetsOf<E> as Under<A>>::Records;

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Parts<Registry<W>> for PayloadOf<A, S>
where
    Self: Expand<Columns: Parts<Registry<W>>>,
{
    fn visit(registry: &mut Registry<W>) {
        registry.set::<A, S>();
        registry.tables[W::TABLE].subscriptions[W::POSITION].leave =
            Some(|state, slot| _ = state.unsubscribe(SubscriptionAt::<W, S>::of::<A>(), slot));
    }
}

impl<W: Layout> Registry<W> {
    pub fn states<A: Archetype, E: States<Sets: Under<A, Records: Parts<Self>>>>(&mut self)
    where
        W: Lists<A, E>,
    {
        RecordsOf::<A, E>::visit(self);
        let all = W::POSITION..W::POSITION + E::Sets::LEN;
        for state in &mut self.tables[W::TABLE].subscriptions[all.clone()] {
            state.states = all.clone();
        }
    }
}
