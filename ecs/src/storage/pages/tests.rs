use std::collections::BTreeMap;
use std::rc::Rc;
use std::thread;

use super::*;
use crate::runtime::unwind::catch;

#[test]
fn every_value_is_dropped_once() {
    let token = Rc::new(());
    let mut pages = Pages::default();
    (0..200).step_by(3).for_each(|slot| pages.put(slot, Rc::clone(&token)));
    assert!(pages.take(3).is_some() && pages.take(3).is_none() && pages.take(999).is_none());
    pages.truncate(100);
    assert_eq!(Rc::strong_count(&token), 1 + 33);
    drop(pages);
    assert_eq!(Rc::strong_count(&token), 1);
}

#[test]
fn a_copy_replaces_all_values_and_keeps_those_made_before_a_panic() {
    let token = Rc::new(());
    let (mut from, mut to) = (Pages::default(), Pages::default());
    (0..70).for_each(|slot| from.put(slot, (slot, Rc::clone(&token))));
    to.put(500, (0, Rc::clone(&token)));
    let failing = |value: &(usize, Rc<()>)| value.0.lt(&9).then(|| value.clone()).unwrap();
    assert!(catch(|| to.copy_with(&from, failing)).is_err());
    assert_eq!(Rc::strong_count(&token), 1 + 70 + 9);
    to.copy_with(&from, Clone::clone);
    assert_eq!((Rc::strong_count(&token), to.as_ref().get(69).unwrap().0), (1 + 140, 69));

    let (mut from, mut to) = (Pages::default(), Pages::default());
    (0..65).for_each(|slot| from.put(slot, slot));
    to.put(66, 0);
    to.copy_with(&from, Clone::clone);
    assert_eq!([63, 64, 66].map(|slot| to.take(slot)), [Some(63), Some(64), None]);
}

#[test]
fn views_refuse_what_is_empty_given_away_or_in_another_word() {
    let mut pages = Pages::default();
    (0..100).filter(|&slot| slot != 20).for_each(|slot| pages.put(slot, slot));
    let mut view = pages.as_mut();
    assert_eq!(view.slice_mut(4..7), [4, 5, 6]);
    for slots in [6..8, 19..21, 63..65, 99..101, 30..30] {
        assert!(catch(|| view.slice_mut(slots).len()).is_err());
    }
    assert_eq!((view.share().get(6), view.share().get(7)), (None, Some(&7)));
    let mut front = view.split(20);
    assert!(catch(|| front.put(20, 0)).is_err());
    assert_eq!((front.take(21), view.take(21)), (None, Some(21)));
}

#[test]
fn a_focused_view_keeps_to_its_word_and_its_values() {
    let mut pages = Pages::default();
    [1, 2, 65].into_iter().for_each(|slot| pages.put(slot, slot));
    let mut view = pages.as_mut();
    view.focus(0);
    assert_eq!([0, 1, 65].map(|slot| view.share().get(slot).copied()), [None, Some(1), None]);
    assert!(catch(|| view.reborrow().take(1)).is_err() && catch(|| view.put(0, 0)).is_err());
    assert_eq!(view.slice_mut(1..3), [1, 2]);
}

#[test]
fn two_threads_fill_two_words_and_only_one_fills_a_shared_word() {
    let mut pages = Pages::default();
    pages.grow(3 * WORD);
    let mut rest = pages.as_mut();
    let [mut first, mut second, mut half] = [64, 128, 160].map(|end| rest.split(end));
    thread::scope(|scope| {
        scope.spawn(|| (0..64).for_each(|slot| first.put(slot, Box::new(slot))));
        scope.spawn(|| (64..128).for_each(|slot| second.put(slot, Box::new(slot))));
        scope.spawn(|| assert!(catch(|| half.split(130).put(128, Box::new(0))).is_err()));
        rest.put(160, Box::new(160));
    });
    pages.tidy();
    let values = (0..3 * WORD).filter_map(|slot| pages.as_ref().get(slot).map(|value| **value));
    assert!(values.eq((0..128).chain([160])));
}

#[test]
fn empty_blocks_are_given_back() {
    let mut pages = Pages::default();
    pages.put(1000, 1_u64);
    let in_use = pages.bytes();
    pages.take(1000);
    assert_eq!(pages.bytes(), in_use);
    pages.shrink_to_fit();
    assert_eq!(pages.bytes(), 0);
}

/// Random edits, by the owner and through views, take a few blocks through every layout and back.
fn agrees_with_a_map<T: Clone + PartialEq + std::fmt::Debug>(make: fn(usize) -> T) {
    const SLOTS: usize = BLOCK + 200;
    let (mut pages, mut copy, mut model) = (Pages::default(), Pages::default(), BTreeMap::new());
    let mut seed = 1_u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    pages.grow(SLOTS);
    for (round, percent) in
        [1, 3, 10, 24, 27, 100, 60, 14, 2, 0, 20, 1].repeat(3).into_iter().enumerate()
    {
        let (by_view, is_spread) = (below(3) > 0, below(3) == 0);
        if is_spread {
            pages.spread();
        }
        for slot in (0..SLOTS).map(|nth| nth * 2477 % SLOTS) {
            let old = if by_view { pages.as_mut().take(slot) } else { pages.take(slot) };
            assert_eq!(old, model.remove(&slot));
            if below(100) < percent {
                let value = make(slot + round);
                model.insert(slot, value.clone());
                if by_view { pages.as_mut().put(slot, value) } else { pages.put(slot, value) }
            }
        }
        if !is_spread {
            copy.clone_from(&pages);
            assert!((0..SLOTS).all(|slot| copy.as_ref().get(slot) == model.get(&slot)));
            (0..if percent > 1 { 1 } else { 64 }).for_each(|_| pages.tidy());
        }
        if round % 5 == 4 {
            pages.truncate(BLOCK - 70);
            model.split_off(&(BLOCK - 70));
            pages.shrink_to_fit();
            pages.grow(SLOTS);
        }
        let view = pages.as_ref();
        assert!((0..SLOTS).all(|slot| view.get(slot) == model.get(&slot)));
        for (&slot, value) in model.iter().filter(|(slot, _)| *slot % WORD != 0) {
            if let Some(before) = model.get(&(slot - 1)) {
                assert!(view.slice(slot - 1..slot + 1).iter().eq([before, value]));
            }
        }
        let packed = view.packed(3..WORD);
        assert!(packed.is_some() || is_spread || percent > 1, "a sparse block is packed");
        let wanted = model.range(3 * WORD..BLOCK).map(|(_, value)| value);
        assert!(packed.is_none_or(|values| values.iter().eq(wanted)));
    }
}

#[test]
fn every_layout_holds_what_a_map_does() {
    agrees_with_a_map(|n| n);
    agrees_with_a_map(Box::new);
    agrees_with_a_map(|n| [n; 32]);
    agrees_with_a_map(|_| ());
}

#[test]
fn a_block_is_dense_while_views_keep_adding_all_over_it() {
    let mut pages = Pages::default();
    pages.grow(2 * BLOCK);
    let mut add = |nth: usize| {
        (0..WORD).for_each(|word| pages.as_mut().put(word * WORD + nth, nth));
        pages.tidy();
        pages.as_ref().packed(0..WORD).is_some()
    };
    assert_eq!([0, 1, 2].map(&mut add), [true, false, false]);
    (0..64).for_each(|_| pages.tidy());
    assert_eq!(pages.as_ref().packed(0..WORD).unwrap(), [0, 1, 2].repeat(WORD));
}

#[test]
fn packed_values_are_refused_outside_the_view_or_the_block() {
    let mut pages = Pages::default();
    [1, 70, 130, BLOCK].into_iter().for_each(|slot| pages.put(slot, slot));
    let mut view = pages.as_mut();
    assert_eq!(view.share().packed(1..WORD + 1), None);
    let mut front = view.split(100);
    assert_eq!((front.packed_mut(0..2), view.packed_mut(1..3)), (None, None));
    assert_eq!(view.packed_mut(2..WORD).unwrap(), [130]);
    assert_eq!((view.packed_mut(2..3), view.share().get(130)), (None, None));
    assert_eq!((front.take(1), front.share().packed(0..1)), (Some(1), None));
}

#[test]
fn a_few_values_stay_small_when_a_view_and_the_owner_take_turns() {
    let mut pages = Pages::default();
    pages.grow(BLOCK);
    (0..3).for_each(|slot| pages.as_mut().put(slot, [0_u8; 1000]));
    pages.take(0);
    pages.put(9, [0; 1000]);
    assert!(pages.bytes() < 2 * WORD * 1000);
}
