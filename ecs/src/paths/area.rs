//! Paths through the cells of an area.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use pathfinding::num_traits::Zero;
use pathfinding::prelude::{astar, dijkstra};

use super::cost::Cost;
use crate::sim::{Area, Field, Neighbourhood};

/// The searches of an [`Area`]. A move goes to any cell of the neighbourhood, whatever lies beside or between
/// the two. A path has the cells to move to: its goal, but not its start.
///
/// [The module](crate::paths) has an example.
///
/// # Panics
/// If a cell is outside the area, or a cost is negative or NaN.
pub trait AreaPaths<const N: usize>: Copy {
    /// A path with the fewest moves through open cells, if there is one. The start need not be open.
    fn path(
        self,
        from: [u32; N],
        to: [u32; N],
        moves: Neighbourhood,
        is_open: impl Fn([u32; N]) -> bool,
    ) -> Option<Vec<[u32; N]>>;

    /// For each open cell, the fewest moves to the nearest of some goals, if there is a way. The goals need
    /// not be open. With this one search, any number of agents can walk downhill.
    fn distances(
        self,
        goals: impl IntoIterator<Item = [u32; N]>,
        moves: Neighbourhood,
        is_open: impl Fn([u32; N]) -> bool,
    ) -> Field<Option<u32>, (), N>;

    /// The cheapest path, with its cost. `cost` prices the move from one cell to another. It bars the move
    /// with `None` or an infinity.
    fn cheapest_path<C: Into<Option<f64>>>(
        self,
        from: [u32; N],
        to: [u32; N],
        moves: Neighbourhood,
        cost: impl Fn([u32; N], [u32; N]) -> C,
    ) -> Option<(Vec<[u32; N]>, f64)>;

    /// For each cell, the cost of the cheapest path from there to any of some goals, which is infinite if
    /// there is none.
    fn costs<C: Into<Option<f64>>>(
        self,
        goals: impl IntoIterator<Item = [u32; N]>,
        moves: Neighbourhood,
        cost: impl Fn([u32; N], [u32; N]) -> C,
    ) -> Field<f64, (), N>;
}

// A search of the whole area keeps its state in the field that it returns. `pathfinding` would keep each cell in a
// hash table, which takes several times as long.
impl<const N: usize> AreaPaths<N> for Area<N> {
    #[track_caller]
    fn path(
        self,
        from: [u32; N],
        to: [u32; N],
        moves: Neighbourhood,
        is_open: impl Fn([u32; N]) -> bool,
    ) -> Option<Vec<[u32; N]>> {
        // Otherwise the search would visit every cell to find out.
        if self.distance(from, to, moves) != 0 && !is_open(to) {
            return None;
        }
        let next = |&cell: &_| self.around(cell, moves).filter(|&it| is_open(it)).map(|it| (it, 1));
        let at_least = |&cell: &_| u64::from(self.distance(cell, to, moves));
        Some(astar(&from, next, at_least, |&cell| cell == to)?.0.split_off(1))
    }

    #[track_caller]
    fn distances(
        self,
        goals: impl IntoIterator<Item = [u32; N]>,
        moves: Neighbourhood,
        is_open: impl Fn([u32; N]) -> bool,
    ) -> Field<Option<u32>, (), N> {
        let (mut distances, mut front) = (Field::new(self, None), VecDeque::new());
        for goal in goals {
            front.extend(distances[goal].replace(0).is_none().then_some((goal, 0)));
        }
        while let Some((cell, distance)) = front.pop_front() {
            self.around(cell, moves).for_each(|next| {
                if distances[next].is_none() && is_open(next) {
                    distances[next] = Some(distance + 1);
                    front.push_back((next, distance + 1));
                }
            });
        }
        distances
    }

    #[track_caller]
    fn cheapest_path<C: Into<Option<f64>>>(
        self,
        from: [u32; N],
        to: [u32; N],
        moves: Neighbourhood,
        cost: impl Fn([u32; N], [u32; N]) -> C,
    ) -> Option<(Vec<[u32; N]>, f64)> {
        let (cost, _) = (&cost, self.distance(from, to, moves));
        let next = |&cell: &_| {
            self.around(cell, moves)
                .filter_map(move |it| Some((it, Cost::of_step(cost(cell, it))?)))
        };
        let (mut path, total) = dijkstra(&from, next, |&cell| cell == to)?;
        Some((path.split_off(1), total.get()))
    }

    #[track_caller]
    fn costs<C: Into<Option<f64>>>(
        self,
        goals: impl IntoIterator<Item = [u32; N]>,
        moves: Neighbourhood,
        cost: impl Fn([u32; N], [u32; N]) -> C,
    ) -> Field<f64, (), N> {
        let (mut costs, mut front) = (Field::new(self, f64::INFINITY), BinaryHeap::new());
        for goal in goals {
            costs[goal] = 0.0;
            front.push(Reverse((Cost::zero(), goal)));
        }
        // The search goes backwards.
        while let Some(Reverse((rest, to))) = front.pop() {
            if rest.get() > costs[to] {
                continue;
            }
            self.around(to, moves).for_each(|from| {
                if let Some(total) = Cost::of_step(cost(from, to)).map(|step| rest + step)
                    && total.get() < costs[from]
                {
                    costs[from] = total.get();
                    front.push(Reverse((total, from)));
                }
            });
        }
        costs
    }
}
