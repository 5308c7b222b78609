//! Which layer each entity is in, for the archetypes that have one.

use super::store::Entity;
use crate::replicate::catalog::LayerOf;
use crate::world::{Layout, State};

#[derive(Default)]
pub(super) struct Layers {
    /// By table and id index: the layer, and whether that is another than in the last tick.
    tables: Vec<Vec<(u64, bool)>>,
    pub(super) are_used: bool,
}

impl Layers {
    pub(super) fn read<W: Layout>(&mut self, state: &State<W>, layers: &[Option<LayerOf<W>>]) {
        self.are_used = layers.iter().any(Option::is_some);
        self.tables.resize(layers.len(), Vec::new());
        for ((all, table), layer_of) in self.tables.iter_mut().zip(&state.tables).zip(layers) {
            let Some(layer_of) = layer_of else { continue };
            for slot in (0..table.rows.len()).filter(|&slot| table.rows.is_live(slot)) {
                let (index, layer) = (table.rows.id_at(slot).index as usize, layer_of(state, slot));
                all.resize(all.len().max(index + 1), (0, false));
                all[index] = (layer, layer != all[index].0);
            }
        }
    }

    #[inline]
    fn get(&self, Entity { net_type, id }: Entity) -> Option<(u64, bool)> {
        self.tables.get(net_type)?.get(id.index as usize).copied()
    }

    /// The layer of a living entity, unless it is in all.
    #[inline]
    pub(super) fn of(&self, entity: Entity) -> Option<u64> {
        Some(self.get(entity)?.0)
    }

    #[inline]
    pub(super) fn has_changed(&self, entity: Entity) -> bool {
        self.get(entity).is_some_and(|it| it.1)
    }
}
