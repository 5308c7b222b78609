//! A `field!` as the same column in each member of a family. An archetype is a family of one.

use super::{ColumnIn, ColumnName, FieldOf, Layout, Lender, ListedIn, column_access};
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::sealed::Sealed;
use crate::table::{ArchetypeOrFamily, Binding, IndexedField, Kind, LinkKind, Record};

/// A [`field!`](crate::field): an archetype's column, or the column of that name in each member of
/// a family.
pub trait Columns: Sealed + 'static {
    /// The archetype or the family.
    type Holder: ArchetypeOrFamily;
    #[doc(hidden)]
    type Kind: Kind;

    #[doc(hidden)]
    const LEN: usize;
    #[doc(hidden)]
    const SUBSCRIPTION: Option<TypeLabel>;
    #[doc(hidden)]
    const NAME: &'static str;
    /// A read of the rows, and of the columns' watches.
    #[doc(hidden)]
    const WATCHES: &'static Accesses;
}

/// A [`field!`](crate::field) whose tables the world `W` lists.
pub trait ColumnsIn<W: Layout>: Columns<Holder: ListedIn<W>> {
    #[doc(hidden)]
    fn binding<'w>(lender: &mut Lender<'_, 'w, W>, member: usize) -> &'w Binding;
}

impl<O: 'static, const KEY: u64, K: 'static> Columns for FieldOf<O, KEY, K>
where
    Self: ColumnName,
{
    type Holder = <Self as ColumnName>::Table;
    type Kind = <Self as ColumnName>::Kind;

    const LEN: usize = 1;
    const SUBSCRIPTION: Option<TypeLabel> = <Self as ColumnName>::SUBSCRIPTION;
    const NAME: &'static str = Self::INFO.name;
    const WATCHES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(Access::new(Mode::Read, Part::Rows, Self::Holder::LABEL)),
        &Accesses::One(column_access::<Self>(Mode::Read, Part::Watch)),
    ]);
}

impl<W: Layout, O: 'static, const KEY: u64, K: 'static> ColumnsIn<W> for FieldOf<O, KEY, K>
where
    Self: ColumnIn<W, Table: ListedIn<W>>,
{
    #[inline(always)]
    fn binding<'w>(lender: &mut Lender<'_, 'w, W>, _: usize) -> &'w Binding {
        lender.binding::<Self>()
    }
}

/// A [`field!`](crate::field) that is `#[ecs(link(index))]` or `#[ecs(link(cascade))]`.
pub trait IndexedLink: Columns<Kind: LinkKind> {}

impl<O: 'static, const KEY: u64, K: 'static> IndexedLink for FieldOf<O, KEY, K> where
    Self: ColumnName<Record: IndexedField<KEY>, Kind: LinkKind>
{
}

/// The archetype or family that the link `F` points at.
pub type Target<F> = <<F as Columns>::Kind as LinkKind>::Of;
