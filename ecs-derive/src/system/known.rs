//! What the tokens of a system tell about its variables.

use syn::{BinOp, Expr, Ident, Member, PathArguments, Type, UnOp};

use super::{as_query, bare};
use crate::query::{Column, Query};
use crate::tokens::text;

pub enum Known {
    Yields(Items),
    /// The variable cannot be written through. The text says what to do instead.
    ReadOnly(String),
    /// A spawner, with its archetype if the spawner names no subscriptions.
    Spawner(Option<String>),
    Despawner,
    EventWriter,
    Dice,
}

impl Known {
    pub fn of_param(ty: &Type) -> Option<Self> {
        if let Some(query) = as_query(ty) {
            return Some(Self::Yields(Items::of(&query)));
        }
        let Type::Path(ty) = bare(ty) else { return None };
        let last = ty.path.segments.last()?;
        let only = match &last.arguments {
            PathArguments::AngleBracketed(list) if list.args.len() == 1 => Some(text(&list.args)),
            _ => None,
        };
        match last.ident.to_string().as_str() {
            "Res" => {
                Some(Self::ReadOnly(format!("a `Res` only reads: take a `ResMut<{}>`", only?)))
            }
            "Spawner" => Some(Self::Spawner(only)),
            "Despawner" => Some(Self::Despawner),
            "EventWriter" => Some(Self::EventWriter),
            "Dice" => Some(Self::Dice),
            _ => None,
        }
    }

    /// What to do instead, if threads cannot share this method of the variable `name`.
    pub fn remedy_in_parallel(&self, name: &str, method: &str) -> Option<String> {
        match (self, method) {
            (
                Self::Dice,
                "range" | "chance" | "choose" | "choose_weighted" | "shuffle" | "sample" | "normal"
                | "log_normal" | "exponential" | "gamma" | "poisson" | "binomial",
            ) => Some(format!(
                "threads cannot share one stream: ask the query for `@id`, and write `{name}.of(id).{method}(..)`"
            )),
            (Self::Spawner(_), "spawn" | "spawn_with")
            | (Self::Despawner, "despawn")
            | (Self::EventWriter, "send") => Some(format!(
                "threads would `{method}` in no fixed order: gather the values with `par_collect`, and `{method}` in a loop over its result"
            )),
            _ => None,
        }
    }
}

/// A query's items, in order.
#[derive(Clone)]
pub struct Items {
    pub names: Vec<String>,
    /// For each of the archetype's columns that cannot be written here, what to do instead.
    pub remedies: Vec<Option<String>>,
}

impl Items {
    pub fn of(query: &Query) -> Self {
        let remedy = |column: &Column| match column {
            Column::Field { mutable: false, name, .. } => {
                Some(format!("the query only reads `{name}`: write `mut {name}` in it"))
            }
            _ => None,
        };
        Self { names: query.item_names(), remedies: query.columns.iter().map(remedy).collect() }
    }

    /// The same items, as lent by a method that only reads.
    pub fn shared(mut self, reads: &str, writes: &str) -> Self {
        for remedy in &mut self.remedies {
            remedy.get_or_insert_with(|| {
                format!("{reads} lends the query's rows to read: use {writes}")
            });
        }
        self
    }
}

/// The left side of an assignment of any kind.
pub fn assigned(expr: &Expr) -> Option<&Expr> {
    use BinOp::{AddAssign, DivAssign, MulAssign, RemAssign, SubAssign};

    match expr {
        Expr::Assign(assign) => Some(&assign.left),
        Expr::Binary(it) => matches!(
            it.op,
            AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_)
        )
        .then_some(&it.left),
        _ => None,
    }
}

/// The `rabbit` and the `pos` in `*rabbit.pos += ..` or `rabbit.pos.x = ..`, and whether the field itself
/// is assigned to.
pub fn written_place(expr: &Expr) -> Option<(&Ident, &Ident, bool)> {
    let whole = assigned(expr)?;
    let mut target = whole;
    loop {
        target = match target {
            Expr::Field(field) => match (&*field.base, &field.member) {
                (Expr::Path(path), Member::Named(name)) => {
                    return Some((path.path.get_ident()?, name, std::ptr::eq(target, whole)));
                }
                (base, _) => base,
            },
            Expr::Index(index) => &index.expr,
            Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) && std::ptr::eq(target, whole) => {
                &it.expr
            }
            _ => return None,
        };
    }
}

/// The `pos` in `*pos += ..`, `pos.x = ..` or `pos[0] = ..`.
pub fn written_variable(expr: &Expr) -> Option<&Expr> {
    let mut target = assigned(expr)?;
    loop {
        let inner = match target {
            Expr::Field(field) => &*field.base,
            Expr::Index(index) => &*index.expr,
            // Past a second `*`, or a `*` on a field, there may be a raw pointer.
            Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => return Some(&it.expr),
            _ => return None,
        };
        if let Expr::Path(_) = inner {
            return Some(inner);
        }
        target = inner;
    }
}

/// The `Hurt` in `Hurt { left: 3 }`, or the name of a unit struct.
pub fn bundle_type(bundle: &Expr) -> Option<String> {
    let name = match bundle {
        Expr::Struct(value) => text(&value.path),
        Expr::Path(value) => text(&value.path),
        _ => return None,
    };
    // A variable or a constant may well be `()`.
    (name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)).then_some(name)
}
