//! `Book`, against a plain model of its pages.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecs::{Book, BookHandle};
use proptest::prelude::*;

/// `Some(pick)` removes a value that there has been, `None` inserts one.
fn check<const PAGE: usize>(operations: &[Option<usize>]) {
    let (mut book, token) = (Book::<(usize, Arc<()>), PAGE>::new(), Arc::new(()));
    let size = size_of::<(usize, Arc<()>)>();
    let (mut all, mut live) = (Vec::<BookHandle>::new(), BTreeMap::new());
    // By the address of its first place: which places of a page are filled.
    let mut pages = BTreeMap::<usize, [bool; PAGE]>::new();
    let fill = |page: &[bool; PAGE]| page.iter().filter(|&&filled| filled).count();

    for (number, operation) in operations.iter().enumerate() {
        if let Some(&handle) = operation.and_then(|pick| all.get(pick.checked_rem(all.len())?)) {
            let old: Option<(usize, usize)> = live.remove(&handle);
            assert_eq!(book.remove(handle).map(|value| value.0), old.map(|old| old.0));
            if let Some((_, address)) = old {
                let (first, page) = pages.range_mut(..=address).next_back().unwrap();
                page[(address - first) / size] = false;
            }
        } else {
            let fullest = pages.values().map(fill).filter(|&len| len < PAGE).max();
            let handle = book.insert((number, token.clone()));
            let address = book.as_ptr(handle).unwrap().addr().get();
            if fullest.is_none() {
                pages.insert(address, [false; PAGE]);
            }
            let (first, page) = pages.range_mut(..=address).next_back().unwrap();
            assert_eq!(fill(page), fullest.unwrap_or(0));
            assert_eq!(page.iter().position(|filled| !filled), Some((address - first) / size));
            page[(address - first) / size] = true;
            all.push(handle);
            assert!(live.insert(handle, (number, address)).is_none());
        }
        if number % 50 == 49 {
            book.shrink_to_fit();
            pages.retain(|_, page| fill(page) > 0);
        }
        assert_eq!((book.len(), book.page_count()), (live.len(), pages.len()));
    }

    let place = |value: &(usize, Arc<()>)| (value.0, std::ptr::from_ref(value).addr());
    assert!(all.iter().all(|handle| book.get(*handle).map(place) == live.get(handle).copied()));
    // Handles are ordered by page and then by place.
    assert!(book.iter().map(place).eq(live.values().copied()));
    let mut folded = Vec::new();
    book.iter_mut().for_each(|value| folded.push(place(value)));
    assert!(folded.iter().eq(live.values()));
    drop(book);
    assert_eq!(Arc::strong_count(&token), 1);
}

proptest! {
    #![proptest_config(crate::seeded::config(32))]

    #[test]
    fn a_book_matches_its_model(
        operations in prop::collection::vec(prop::option::weighted(0.45, 0..1000_usize), 0..700),
    ) {
        check::<1>(&operations);
        check::<5>(&operations);
        check::<64>(&operations);
        check::<130>(&operations);
    }
}

#[test]
fn filling_the_fullest_page_lets_the_others_go() {
    let (mut book, mut slab) = (Book::<u64, 64>::new(), slab::Slab::new());
    let mut live: Vec<_> = (0..64_000).map(|n| (book.insert(n), slab.insert(n))).collect();
    let mut state = 1_u64;
    // Down to a tenth, and then each of those replaced ten times over.
    for step in 0..57_600 + 64_000 {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let (handle, key) = live.swap_remove((state >> 33) as usize % live.len());
        assert_eq!(book.remove(handle), Some(slab.remove(key)));
        live.extend((step >= 57_600).then(|| (book.insert(step), slab.insert(step))));
    }
    book.shrink_to_fit();
    let mut slab_pages: Vec<_> = slab.iter().map(|(key, _)| key / 64).collect();
    slab_pages.dedup();
    assert_eq!((book.len(), book.page_count(), slab_pages.len()), (6400, 101, 1000));
}

#[test]
fn a_destructor_that_panics_leaves_the_book_whole() {
    struct Fuse(bool);

    impl Drop for Fuse {
        fn drop(&mut self) {
            assert!(!self.0, "blown");
        }
    }

    let mut book = Book::<_, 2>::new();
    let [live, dud] = [true, false].map(|is_live| book.insert(Fuse(is_live)));
    assert_eq!(crate::panic_of(|| book.discard(live)), "blown");
    assert!(!book.discard(live) && book.get(dud).is_some());
    book.insert(Fuse(false));
    assert_eq!((book.len(), book.iter().count(), book.page_count()), (2, 2, 1));
}
