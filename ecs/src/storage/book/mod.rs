//! A container whose values never move.

#[allow(unsafe_code)]
mod leaf;
mod shelves;

use std::fmt;
use std::num::NonZeroU32;
use std::pin::Pin;
use std::ptr::NonNull;

use self::leaf::Leaf;
use self::shelves::Shelves;

/// The name of a value in a [`Book`]. Once the value is removed, it never names another.
///
/// In a book other than the one that made it, it is memory-safe but may name any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BookHandle {
    index: u32,
    generation: NonZeroU32,
}

struct Page<T, const PAGE: usize> {
    /// `None` once the page's memory has been given back.
    leaf: Option<Leaf<T, PAGE>>,
    len: u32,
    /// Whether a place has used up its generations. The page then takes no more values.
    is_worn: bool,
}

/// A container whose values never move, kept in pages of `PAGE` (1 to 4,096).
///
/// A value goes into the lowest free place of the fullest page that has room, so values stay close
/// together and other pages can empty. Inserting and removing take constant time, however many pages
/// there are.
///
/// Every value is pinned. A method that could move a value needs `T: Unpin`, and has a counterpart
/// that does not.
///
/// ```
/// let mut book = ecs::Book::<String, 64>::new();
/// let first = book.insert("first".to_owned());
/// let address = book.as_ptr(first);
/// let others: Vec<_> = (0..1000).map(|n| book.insert(n.to_string())).collect();
/// assert_eq!(book.as_ptr(first), address);
///
/// assert_eq!(book.remove(others[0]).as_deref(), Some("0"));
/// assert_eq!(book.get(others[0]), None);
/// assert_eq!(book.iter().count(), 1000);
/// ```
pub struct Book<T, const PAGE: usize = 256> {
    pages: Vec<Page<T, PAGE>>,
    /// One for every place. Generations outlast their page, to keep old handles dead.
    generations: Vec<NonZeroU32>,
    shelves: Shelves,
    /// The pages that were given back, and can be made again.
    released: Vec<u32>,
    len: usize,
}

impl<T, const PAGE: usize> Book<T, PAGE> {
    /// Makes a book with no pages.
    #[must_use]
    pub fn new() -> Self {
        const { assert!(1 <= PAGE && PAGE <= 4096, "a book's page has 1 to 4,096 places") };
        let (pages, generations, released) = Default::default();
        Self { pages, generations, shelves: Shelves::new(PAGE), released, len: 0 }
    }

    /// The number of values.
    #[must_use]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no values.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of pages in memory, the empty ones among them.
    #[must_use]
    pub fn page_count(&self) -> usize {
        self.pages.len() - self.released.len()
    }

    /// Adds a value.
    ///
    /// # Panics
    /// If that needs more than 2³² places.
    #[inline]
    pub fn insert(&mut self, value: T) -> BookHandle {
        let number = self.shelves.fullest().unwrap_or_else(|| self.add_page());
        let page = &mut self.pages[number];
        let index = number * PAGE + page.leaf.get_or_insert_with(Leaf::new).insert(value);
        self.shelves.remove(number, page.len as usize);
        page.len += 1;
        self.shelves.add(number, page.len as usize);
        self.len += 1;
        BookHandle { index: index as u32, generation: self.generations[index] }
    }

    #[cold]
    fn add_page(&mut self) -> usize {
        let number = self.released.pop().map_or(self.pages.len(), |number| number as usize);
        if number == self.pages.len() {
            let places = (number + 1) * PAGE;
            assert!(u32::try_from(places - 1).is_ok(), "a book has at most 2^32 places");
            self.generations.resize(places, NonZeroU32::MIN);
            self.pages.push(Page { leaf: None, len: 0, is_worn: false });
        }
        self.shelves.add(number, 0);
        number
    }

    /// The page and the place of a value that is still there.
    #[inline]
    fn find(&self, BookHandle { index, generation }: BookHandle) -> Option<(usize, usize)> {
        let (number, place) = (index as usize / PAGE, index as usize % PAGE);
        self.generations.get(index as usize).filter(|&&current| current == generation)?;
        self.pages[number].leaf.as_ref()?.address(place).map(|_| (number, place))
    }

    /// Borrows a value.
    #[must_use]
    #[inline]
    pub fn get(&self, handle: BookHandle) -> Option<&T> {
        let (number, place) = self.find(handle)?;
        self.pages[number].leaf.as_ref()?.get(place)
    }

    /// Borrows a value for writing.
    #[inline]
    pub fn get_mut(&mut self, handle: BookHandle) -> Option<&mut T>
    where
        T: Unpin,
    {
        self.get_pin_mut(handle).map(Pin::get_mut)
    }

    /// Borrows a value for writing, pinned.
    #[inline]
    pub fn get_pin_mut(&mut self, handle: BookHandle) -> Option<Pin<&mut T>> {
        let (number, place) = self.find(handle)?;
        self.pages[number].leaf.as_mut()?.get_pin_mut(place)
    }

    /// A value's address, which holds until it is removed or the book is dropped. The rules for
    /// using it are those of [`Stable::as_ptr`](crate::Stable::as_ptr).
    #[must_use]
    #[inline]
    pub fn as_ptr(&self, handle: BookHandle) -> Option<NonNull<T>> {
        let (number, place) = self.find(handle)?;
        self.pages[number].leaf.as_ref()?.address(place)
    }

    /// Takes a value out.
    #[inline]
    pub fn remove(&mut self, handle: BookHandle) -> Option<T>
    where
        T: Unpin,
    {
        self.unregister(handle).and_then(|(leaf, place)| leaf.take(place))
    }

    /// Drops a value where it is, and returns whether it was there.
    #[inline]
    pub fn discard(&mut self, handle: BookHandle) -> bool {
        self.unregister(handle).map(|(leaf, place)| leaf.discard(place)).is_some()
    }

    /// Does all of a removal but emptying the place, so that a destructor's panic leaves the book
    /// consistent.
    #[inline]
    fn unregister(&mut self, handle: BookHandle) -> Option<(&mut Leaf<T, PAGE>, usize)> {
        let (number, place) = self.find(handle)?;
        let page = &mut self.pages[number];
        if !page.is_worn {
            self.shelves.remove(number, page.len as usize);
        }
        match handle.generation.checked_add(1) {
            Some(next) => self.generations[handle.index as usize] = next,
            None => page.is_worn = true,
        }
        page.len -= 1;
        self.len -= 1;
        if !page.is_worn {
            self.shelves.add(number, page.len as usize);
        }
        Some((page.leaf.as_mut()?, place))
    }

    /// The values, page by page, and within a page by address. No hole is touched.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.pages.iter().filter_map(|page| page.leaf.as_ref()).flat_map(Leaf::iter)
    }

    /// Like [`iter`](Self::iter), for writing.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T>
    where
        T: Unpin,
    {
        self.iter_pin_mut().map(Pin::get_mut)
    }

    /// Like [`iter`](Self::iter), for writing, pinned.
    pub fn iter_pin_mut(&mut self) -> impl Iterator<Item = Pin<&mut T>> {
        self.pages.iter_mut().filter_map(|page| page.leaf.as_mut()).flat_map(Leaf::iter_pin_mut)
    }

    /// Gives the empty pages back. Four bytes stay for each of their places, and so does a page in
    /// which one place has been reused 2³² − 1 times.
    pub fn shrink_to_fit(&mut self) {
        while let Some(number) = self.shelves.an_empty_page() {
            self.shelves.remove(number, 0);
            self.pages[number].leaf = None;
            self.released.push(number as u32);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.page_count() * (PAGE * size_of::<T>() + PAGE / 8)
            + self.pages.capacity() * size_of::<Page<T, PAGE>>()
            + self.generations.capacity() * size_of::<NonZeroU32>()
    }
}

impl<T, const PAGE: usize> Default for Book<T, PAGE> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug, const PAGE: usize> fmt::Debug for Book<T, PAGE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_with_an_exhausted_place_takes_no_more() {
        let mut book = Book::<u8, 4>::new();
        let (first, neighbour) = (book.insert(0), book.insert(1));
        book.remove(first);
        book.generations[0] = NonZeroU32::MAX;
        let last = book.insert(2);
        assert_eq!(
            (book.remove(last), book.remove(last), book.remove(neighbour)),
            (Some(2), None, Some(1))
        );
        assert_eq!((book.insert(3).index, book.get(last), book.len()), (4, None, 1));
    }
}
