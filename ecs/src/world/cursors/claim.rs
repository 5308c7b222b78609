//! Which cursors a workload gets when it first uses a world.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{
    ClaimStatus, Cursor, CursorList, CursorName, CursorRequest, CursorType, Cursors, CursorsAt,
    Doubt, Loss, Outline, Position, Role, WorkloadBinding, WorkloadName,
};

impl Cursors {
    /// Finds a workload's cursors, and claims or makes them if the workload is new to this world.
    /// `start` gives the position of a new reader of a queue.
    #[inline]
    pub(crate) fn find(
        &mut self,
        outline: &Outline,
        role: Role,
        start: impl Fn(usize) -> Position,
    ) -> CursorsAt {
        if outline.cursors.is_empty() {
            return CursorsAt::NONE;
        }
        let observes = role == Role::Observe;
        let known = if observes { &self.observing } else { &self.running }.binding_of(outline);
        let binding = known.unwrap_or_else(|| self.bind_workload(outline, role, &start));
        if role == Role::Run && !self.running.bindings[binding].has_run {
            self.running.note_first_run(binding);
        }
        CursorsAt { observes, binding }
    }

    #[cold]
    fn bind_workload(
        &mut self,
        outline: &Outline,
        role: Role,
        start: &dyn Fn(usize) -> Position,
    ) -> usize {
        // `attach` could not know that the workload would observe, and bound it as one that runs.
        let attached = (role == Role::Observe).then(|| self.running.withdraw(outline)).flatten();
        let list = if role == Role::Observe { &mut self.observing } else { &mut self.running };
        let mut claims = Claims {
            list,
            outline,
            found: Vec::new(),
            saved_matches: Vec::new(),
            first_ambiguous: None,
        };
        claims.by_identity();
        claims.by_name(role);
        claims.make_the_rest(|nth, inherited| {
            let fresh = || match outline.cursors[nth].name.counts {
                CursorType::Events(queue) => start(queue),
                _ => Position::default(),
            };
            let position =
                attached.as_ref().map(|all| all[nth]).or(inherited).unwrap_or_else(fresh);
            Position {
                loss: if role == Role::Run { position.loss } else { Loss::Accepted },
                ..position
            }
        });
        if role == Role::Attach {
            claims.accept_losses();
        }
        claims.bind()
    }
}

impl CursorList {
    #[inline]
    fn binding_of(&self, outline: &Outline) -> Option<usize> {
        self.bindings.iter().position(|it| it.owner.as_ptr() == Arc::as_ptr(&outline.owner))
    }

    /// Whether `wanted` fits another cursor of the same workload too, which stopped elsewhere.
    fn has_rival(&self, at: usize, wanted: &CursorName) -> bool {
        let own = &self.cursors[at];
        self.cursors.iter().any(|other| {
            (other.workload == own.workload && other.name.is_twin(wanted))
                && other.status != ClaimStatus::Replaced
                && other.position.at != own.position.at
        })
    }

    fn note_first_run(&mut self, binding: usize) {
        self.bindings[binding].has_run = true;
        for &at in &self.bindings[binding].cursors {
            if let ClaimStatus::Claimed { has_run, .. } = &mut self.cursors[at].status {
                *has_run = true;
            }
        }
    }

    /// Ends a workload's binding, and the cursors that no other workload has.
    pub(crate) fn dismiss(&mut self, outline: &Outline) {
        let Some(binding) = self.binding_of(outline) else { return };
        self.bindings[binding].owner = Default::default();
        for at in std::mem::take(&mut self.bindings[binding].cursors) {
            if !self.is_in_use(at) {
                self.cursors[at].status = ClaimStatus::Replaced;
            }
        }
    }

    /// Undoes an `attach` that no run has followed, and returns the positions.
    fn withdraw(&mut self, outline: &Outline) -> Option<Vec<Position>> {
        let binding = self.binding_of(outline).filter(|&at| !self.bindings[at].has_run)?;
        self.bindings[binding].owner = Default::default();
        let ours = std::mem::take(&mut self.bindings[binding].cursors);
        for &at in &ours {
            let is_unused =
                matches!(self.cursors[at].status, ClaimStatus::Claimed { has_run: false, .. });
            if is_unused && !self.is_in_use(at) {
                self.cursors[at].status = ClaimStatus::Replaced;
            }
        }
        Some(ours.iter().map(|&at| self.cursors[at].position).collect())
    }
}

struct Claims<'a> {
    list: &'a mut CursorList,
    outline: &'a Outline,
    /// For each cursor that the workload wants: its position in the world's list.
    found: Vec<Option<usize>>,
    /// For each cursor that was found in a file: its workload in that file, and what it counts.
    saved_matches: Vec<(WorkloadName, CursorType)>,
    first_ambiguous: Option<(usize, Doubt)>,
}

impl Claims<'_> {
    /// Finds the cursors of systems that have already used this world in this process.
    ///
    /// A step may have other `with` values or captures than the step that last had the cursor. It
    /// may then be that step with a new setting, or a second instance of the same function. Either
    /// guess can lose or repeat events, so the cursor is marked as ambiguous.
    fn by_identity(&mut self) {
        let name = self.outline.name;
        for (nth, wanted) in self.outline.cursors.iter().enumerate() {
            let list = &*self.list;
            let own = list.cursors.iter().enumerate().filter_map(|(at, cursor)| {
                let ClaimStatus::Claimed { identity, values, is_restored, .. } = cursor.status
                else {
                    return None;
                };
                if identity != wanted.identity || wanted.is_instance && list.is_in_use(at) {
                    return None;
                }
                let is_same_workload = cursor.workload == name;
                // A workload's name vouches for a step, but not for the order of its namesakes.
                let is_sure = values == wanted.values
                    || is_same_workload
                        && matches!(name, WorkloadName::Given(_))
                        && !list.has_rival(at, &wanted.name);
                Some(((!is_sure, !is_same_workload), at, is_restored))
            });
            // An unsure match gives way to a file's cursor of that name, which may be the step's own.
            let is_in_file = || {
                list.cursors.iter().any(|it| {
                    matches!(it.status, ClaimStatus::Loaded { .. })
                        && it.name.has_same_name(&wanted.name)
                })
            };
            let best =
                own.clone().min().filter(|&((is_unsure, _), ..)| !(is_unsure && is_in_file()));
            self.found.push(best.map(|it| it.1));
            let Some(((is_unsure, _), at, is_restored)) = best else { continue };
            // A restored world starts a new history, as a loaded one does.
            let starts_anew = is_restored
                && !list.has_rival(at, &wanted.name)
                && own.clone().all(|it| list.cursors[it.1].position == list.cursors[at].position);
            if is_unsure && !starts_anew && wanted.name.counts != CursorType::Local {
                self.first_ambiguous.get_or_insert((nth, Doubt::Remade));
            } else if let ClaimStatus::Claimed { values, is_restored, .. } =
                &mut self.list.cursors[at].status
            {
                (*values, *is_restored) = (wanted.values, false);
            }
        }
    }

    /// Finds the cursors that a file has for these systems, by name. Among cursors of one name, the
    /// best matches are paired first.
    fn by_name(&mut self, role: Role) {
        let mut fits = Vec::new();
        for (nth, CursorRequest { name, .. }) in self.outline.cursors.iter().enumerate() {
            for (at, saved) in self.list.cursors.iter().enumerate() {
                if self.found[nth].is_some() || !saved.name.has_same_name(name) {
                    continue;
                }
                let fit = [
                    saved.name.gated == name.gated,
                    saved.name.spelling[0] == name.spelling[0],
                    saved.name.spelling[1] == name.spelling[1],
                    saved.name.spelling[2] == name.spelling[2],
                    saved.workload == self.outline.name,
                    saved.name.nth == name.nth,
                ];
                match saved.status {
                    ClaimStatus::Loaded { .. } => fits.push((Reverse(fit), nth, at)),
                    ClaimStatus::Replaced if fit == [true; 6] => fits.push((Reverse(fit), nth, at)),
                    _ => {}
                }
            }
        }
        fits.sort_unstable();
        let mut taken = Vec::new();
        for (rank, &(Reverse(fit), nth, at)) in fits.iter().enumerate() {
            if self.found[nth].is_none() && !taken.contains(&at) {
                taken.push(at);
                let Cursor { mut position, workload, ref name, .. } = self.list.cursors[at];
                self.saved_matches.push((workload, name.counts));
                if role == Role::Run
                    && self.outline.cursors[nth].has_hidden_values
                    && name.counts != CursorType::Local
                    && self.list.has_rival(at, &self.outline.cursors[nth].name)
                {
                    self.first_ambiguous.get_or_insert((nth, Doubt::SavedTwins));
                }
                let rivals = fits[rank..].iter().take_while(|it| (it.0.0, it.1) == (fit, nth));
                let rivals = rivals.filter(|it| !taken.contains(&it.2));
                let gap = rivals
                    .map(|it| self.list.cursors[it.2].position.at.abs_diff(position.at))
                    .max();
                if let (CursorType::Events(_), Role::Run, Some(missed @ 1..)) =
                    (name.counts, role, gap)
                {
                    position = Position { missed, loss: Loss::Ambiguous, ..position };
                }
                // After an inexact match the saved cursor is kept, in case a system that matches it
                // exactly comes later.
                self.list.cursors[at].status = ClaimStatus::Replaced;
                self.claim(nth, position, (fit == [true; 6]).then_some(at), true);
            }
        }
    }

    fn claim(&mut self, nth: usize, position: Position, reused: Option<usize>, has_run: bool) {
        let (&CursorRequest { ref name, identity, values, .. }, cursors) =
            (&self.outline.cursors[nth], &mut self.list.cursors);
        let status = ClaimStatus::Claimed { identity, values, is_restored: false, has_run };
        let cursor =
            Cursor { name: Arc::clone(name), workload: self.outline.name, position, status };
        self.found[nth] = Some(reused.unwrap_or(cursors.len()));
        match reused {
            Some(at) => cursors[at] = cursor,
            None => cursors.push(cursor),
        }
    }

    /// Makes the cursors that were not found. `position` is given each new cursor's number, and the
    /// position that the cursor may inherit.
    fn make_the_rest(&mut self, position: impl Fn(usize, Option<Position>) -> Position) {
        let name = self.outline.name;
        let is_named = matches!(name, WorkloadName::Given(_));
        let mut former = Vec::from_iter(self.saved_matches.iter().map(|it| it.0));
        former.extend(
            (is_named && self.list.cursors.iter().any(|it| it.workload == name)).then_some(name),
        );
        for nth in 0..self.found.len() {
            if self.found[nth].is_none() {
                let inherited = self.inherited(&self.outline.cursors[nth], &former);
                self.claim(nth, position(nth, inherited), None, false);
            }
        }
        for cursor in &mut self.list.cursors {
            if let ClaimStatus::Loaded { is_absent, .. } = &mut cursor.status {
                *is_absent = true;
                // The saved workload of that name has now been bound, and it no longer has this
                // system.
                if is_named && cursor.workload == name {
                    cursor.status = ClaimStatus::Replaced;
                }
            }
        }
    }

    /// The position for a system that a file does not know. The system may have been renamed, so it
    /// carries on where the file's unclaimed cursors stopped. `former` has the file's names for the
    /// system's workload, as far as they are known.
    fn inherited(
        &self,
        CursorRequest { name, .. }: &CursorRequest,
        former: &[WorkloadName],
    ) -> Option<Position> {
        let (is_known, is_named) =
            (!former.is_empty(), matches!(self.outline.name, WorkloadName::Given(_)));
        let unclaimed = self.list.cursors.iter().filter(|it| {
            matches!(it.status, ClaimStatus::Loaded { was_absent: false, .. })
                && it.name.counts == name.counts
                && (name.counts != CursorType::Every || it.name.system == name.system)
        });
        let own = unclaimed.clone().filter(|it| !is_known || former.contains(&it.workload));
        let stops = own.map(|it| it.position.at);
        match (name.counts, stops.clone().min().zip(stops.max())) {
            // The file's readers of these events in this workload are all accounted for, so this
            // reader is new.
            (CursorType::Events(_), None)
                if is_named && self.saved_matches.contains(&(self.outline.name, name.counts)) =>
            {
                None
            }
            // The reader may also have moved here from another workload.
            (CursorType::Events(_), None) => Some(Position {
                at: unclaimed.map(|it| it.position.at).max()?,
                ..Position::default()
            }),
            (CursorType::Events(_), Some((least, at))) => {
                Some(Position { at, missed: at - least, loss: Loss::Unknown })
            }
            (CursorType::Every | CursorType::Local, Some((least, at)))
                if is_known && least == at =>
            {
                Some(Position { at, ..Position::default() })
            }
            _ => None,
        }
    }

    fn accept_losses(&mut self) {
        for &at in self.found.iter().flatten() {
            if matches!(self.list.cursors[at].status, ClaimStatus::Claimed { has_run: false, .. }) {
                self.list.cursors[at].position.missed = 0;
            }
        }
    }

    /// Returns the binding's position.
    fn bind(self) -> usize {
        let Self { list, outline, found, first_ambiguous, .. } = self;
        let cursors: Vec<_> = found.into_iter().flatten().collect();
        cursors.iter().for_each(|&at| list.cursors[at].workload = outline.name);
        let binding = WorkloadBinding {
            owner: Arc::downgrade(&outline.owner),
            cursors,
            has_run: false,
            first_ambiguous,
        };
        let Some(vacant) = list.bindings.iter().position(|it| it.owner.strong_count() == 0) else {
            list.bindings.push(binding);
            return list.bindings.len() - 1;
        };
        list.bindings[vacant] = binding;
        vacant
    }
}
