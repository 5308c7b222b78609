//! What a `Replicate` step works out once, and the mistakes that it refuses.

use std::any::TypeId;

use super::Server;
use super::grid::ErasedGrid;
use super::history::Drawing;
use super::settings::{MIN_TIMED_BUDGET, Settings};
use super::tick::Engine;
use crate::World;
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::NetType;
use crate::replicate::{CanServe, Error, ErrorKind};
use crate::world::unshared;

pub(super) struct Plan<W: World> {
    pub(super) catalog: &'static Catalog<W>,
    refusal: Option<Error>,
    grid: Option<TypeId>,
    /// The public net types of the grid.
    pub(super) searched: Vec<usize>,
    /// By net type, for those whose position in the grid is sent.
    pub(super) drawings: Vec<Option<Drawing>>,
    /// The public net types that no search finds, so that only owning brings their entities into a
    /// view.
    stranded: Vec<usize>,
}

fn unsupported(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

impl<W: CanServe + World> Plan<W> {
    pub(super) fn of(grid: Option<&ErasedGrid<W>>, settings: &Settings) -> Result<Self, Error> {
        let (catalog, tables) = (Catalog::<W>::served()?, &W::registry().tables);
        let (schema, types) = (&catalog.schema, &catalog.schema.types);
        if schema.is_timed && settings.budget < MIN_TIMED_BUDGET {
            let why = format!(
                "with events, inputs or interpolation, a budget is at least {MIN_TIMED_BUDGET} bytes"
            );
            return Err(Error::new(ErrorKind::Limit, why));
        }
        let position = |at: usize| (grid?.position_of)(tables.get(at)?.record.label);
        let (searched, others): (Vec<_>, Vec<_>) = (0..tables.len())
            .filter(|&at| types[at].is_public())
            .partition(|&at| position(at).is_some());
        let has_a_way =
            |it: &NetType| it.is_always_relevant || it.always_relevant.len() + it.holders.len() > 0;
        let layered = types.iter().find(|it| it.is_layered);
        if let Some((with, &without)) =
            layered.zip(searched.iter().find(|&&at| !types[at].is_layered))
        {
            return Err(unsupported(format_args!(
                "`{}` has a layer, and `{}` is in the grid without one: give that a `replicate(layer)` field too",
                with.name, types[without].name
            )));
        }
        Ok(Self {
            catalog,
            refusal: schema.refusal(),
            grid: grid.map(|it| it.type_id),
            drawings: (0..types.len()).map(|at| Drawing::of(schema, at, position(at)?)).collect(),
            stranded: others.into_iter().filter(|&at| !has_a_way(&types[at])).collect(),
            searched,
        })
    }

    /// The mistakes that show only once the server runs.
    pub(super) fn check(&self, engine: &Engine, server: &mut Server) -> Result<(), Error> {
        let Catalog { schema, post, .. } = self.catalog;
        self.refusal.clone().map_or(Ok(()), Err)?;
        if let Some(&net_type) =
            self.stranded.iter().find(|&&net_type| !engine.ever_owned[net_type])
        {
            return Err(unsupported(format_args!(
                "`{}` is replicated, but no client would ever get one: put it into the grid that \
                 `near` is given, or mark it `replicate(always)` or `replicate(owner)`",
                schema.types[net_type].name
            )));
        }
        if unshared(&mut server.rewound).iter().any(|&it| Some(it) != self.grid) {
            return Err(unsupported(
                "a system rewinds another grid than the one that `near` is given",
            ));
        }
        let has_notices =
            post.connected.is_some() || post.disconnected.is_some() || !post.submit.is_empty();
        if server.intake.forget_if_unread() && (has_notices || schema.hears_clients()) {
            return Err(unsupported(
                "the world has inputs or events from clients, and nothing brings them in: list \
                 `Receive::new()` first in the tick's workload",
            ));
        }
        Ok(())
    }
}
