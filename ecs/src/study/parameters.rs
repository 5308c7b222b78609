//! A struct whose fields can be set by name.

use std::fmt::Write;
use std::path::Path;

use super::text::{Shown, position};
use super::{Outcome, files};

/// A struct that [`parameters!`](super::parameters) declares.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a study's parameters",
    label = "declare this struct inside `parameters! {{ .. }}`"
)]
pub trait Parameters: Default + Clone + Send + Sync + 'static {
    #[doc(hidden)]
    const ALL: &'static [Parameter<Self>];
}

/// A field of the struct `P`.
#[doc(hidden)]
pub struct Parameter<P> {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    pub show: fn(&P) -> Shown,
    pub read: fn(&mut P, &str) -> Result<(), String>,
}

impl<P> Parameter<P> {
    pub(super) fn name(&self) -> &'static str {
        self.name.trim_start_matches("r#")
    }

    pub(super) fn set(&self, parameters: &mut P, text: &str) -> Result<(), String> {
        (self.read)(parameters, text)
            .map_err(|why| format!("`{}` cannot be {text:?}: {why}", self.name()))
    }
}

/// The position of a parameter.
pub(super) fn find<P: Parameters>(name: &str) -> Result<usize, String> {
    position(P::ALL.iter().map(Parameter::name), name.trim())
        .ok_or_else(|| format!("there is no parameter {name:?}; {}", listing::<P>()))
}

pub(super) fn listing<P: Parameters>() -> String {
    match Vec::from_iter(P::ALL.iter().map(Parameter::name)).join(", ") {
        names if names.is_empty() => "this model has none".to_owned(),
        names => format!("the parameters are {names}"),
    }
}

/// The parameter and the text of `regrow=20`.
pub(super) fn split<P: Parameters>(assignment: &str) -> Result<(usize, &str), String> {
    let (name, text) = assignment
        .split_once('=')
        .ok_or_else(|| format!("{assignment:?} is not NAME=VALUE; {}", listing::<P>()))?;
    Ok((find::<P>(name)?, text))
}

/// Sets the parameters that a TOML file names.
pub(super) fn set_from_file<P: Parameters>(parameters: &mut P, path: &Path) -> Outcome {
    let text = files::read(path)?;
    let table = text.parse::<toml::Table>().map_err(|error| {
        let line = text[..error.span().map_or(0, |it| it.start)].matches('\n').count() + 1;
        format!("{}, line {line}: {}", path.display(), error.message())
    })?;
    for (name, value) in &table {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let set = find::<P>(name).and_then(|at| P::ALL[at].set(parameters, &text));
        set.map_err(|why| format!("{}: {why}", path.display()))?;
    }
    Ok(())
}

/// The end of `--help`.
pub(super) fn help<P: Parameters>() -> String {
    let line = |it: &Parameter<P>| format!("{}={}", it.name(), (it.show)(&P::default()).text);
    let width = P::ALL.iter().map(|it| line(it).chars().count()).max().unwrap_or(0);
    P::ALL.iter().fold("Parameters, with their defaults:".to_owned(), |mut help, it| {
        _ = write!(help, "\n  {:width$} {}", line(it), it.docs.concat());
        help.trim_end().to_owned()
    })
}

/// Declares the parameters of a [`Study`](crate::study::Study): a struct, with a default for each field.
///
/// ```
/// ecs::study::parameters! {
///     pub struct Rules {
///         /// The ticks until eaten grass is grown again
///         regrow: u8 = 10,
///         breeding: f64 = 0.4,
///     }
/// }
///
/// assert_eq!(Rules::default().regrow, 10);
/// ```
///
/// A field's doc comment goes into `--help`. Its type is a number, a `bool`, a `String`, a `PathBuf`, or anything
/// else with `Clone`, `Debug` and serde's traits, such as an enum. The struct has those too, and `Default`, so
/// it can be a resource of the model. Its fields are as public as it is.
#[doc(hidden)]
#[macro_export]
macro_rules! __parameters {
    ($(#[$outer:meta])* $vis:vis struct $name:ident {
        $($(#[doc = $doc:expr])* $field_vis:vis $field:ident: $ty:ty = $default:expr),* $(,)?
    }) => {
        $(#[$outer])*
        #[derive(Clone, Debug)]
        $vis struct $name { $($(#[doc = $doc])* pub $field: $ty),* }

        const _: () = {
            use $crate::study::expanded as __study;
            use __study::serde as __serde;

            impl ::core::default::Default for $name {
                fn default() -> Self {
                    Self { $($field: $default),* }
                }
            }

            impl $crate::study::Parameters for $name {
                const ALL: &'static [__study::Parameter<Self>] = &[$(__study::Parameter {
                    name: ::core::stringify!($field),
                    docs: &[$($doc),*],
                    show: |all| __study::show(&all.$field),
                    read: |all, text| __study::read(text).map(|value| all.$field = value),
                }),*];
            }

            // serde's derive takes its path as a string, which cannot have `$crate`. So it goes on a twin.
            type __Declared = $name;
            const _: () = {
                #[derive(__serde::Serialize, __serde::Deserialize)]
                #[serde(crate = "__serde")]
                struct $name { $($field: $ty),* }

                impl __serde::Serialize for __Declared {
                    fn serialize<S: __serde::Serializer>(&self, to: S) -> ::core::result::Result<S::Ok, S::Error> {
                        let Self { $($field),* } = ::core::clone::Clone::clone(self);
                        __serde::Serialize::serialize(&$name { $($field),* }, to)
                    }
                }

                impl<'de> __serde::Deserialize<'de> for __Declared {
                    fn deserialize<D: __serde::Deserializer<'de>>(from: D) -> ::core::result::Result<Self, D::Error> {
                        let $name { $($field),* } = __serde::Deserialize::deserialize(from)?;
                        ::core::result::Result::Ok(Self { $($field),* })
                    }
                }
            };
        };
    };
}
