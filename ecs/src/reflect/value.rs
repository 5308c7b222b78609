//! One value of any type.

use std::any::Any;
use std::fmt::{self, Debug};

use super::model::TypeModel;
use crate::AnyId;
use crate::table::{AbilityProbe, AsDebug};

/// A field, a resource, or the payload of a pair.
///
/// It prints as the value does if that is `Debug`, and else as its type: `<Brain>`. A link prints as its
/// target's id, or `None`.
#[derive(Clone, Copy)]
pub struct Value<'w> {
    pub(super) content: Content<'w>,
    pub(super) ty: &'static TypeModel,
}

#[derive(Clone, Copy)]
pub(super) enum Content<'w> {
    Stored(&'w dyn Any),
    /// A column holds a link as a slot, so there is no id to borrow.
    Link(Option<AnyId>),
}

impl<'w> Value<'w> {
    /// The value, unless it is a [link](Self::as_link).
    #[must_use]
    pub fn as_any(self) -> Option<&'w dyn Any> {
        let Content::Stored(value) = self.content else { return None };
        Some(value)
    }

    /// The value, if it is a `T` and no link.
    #[must_use]
    pub fn downcast_ref<T: 'static>(self) -> Option<&'w T> {
        self.as_any()?.downcast_ref()
    }

    /// For a link: its target, if it has one.
    #[must_use]
    pub fn as_link(self) -> Option<Option<AnyId>> {
        let Content::Link(target) = self.content else { return None };
        Some(target)
    }

    /// The value, if it is `Debug` and no link. A field whose type is a parameter of its struct is `Debug` only
    /// if the struct has that bound.
    #[must_use]
    pub fn as_debug(self) -> Option<&'w dyn Debug> {
        self.ty.abilities.debug?(self.as_any()?)
    }

    /// The name of its type, without paths.
    #[must_use]
    pub fn type_name(self) -> &'static str {
        &self.ty.name
    }
}

impl Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.content, self.as_debug()) {
            (Content::Link(Some(target)), _) => target.fmt(f),
            (Content::Link(None), _) => f.write_str("None"),
            (_, Some(value)) => value.fmt(f),
            (_, None) => write!(f, "<{}>", self.ty.name),
        }
    }
}

impl<T: Debug + 'static> AbilityProbe<T> {
    pub const DEBUG: Option<AsDebug> = Some(|value| Some(value.downcast_ref::<T>()?));
}
