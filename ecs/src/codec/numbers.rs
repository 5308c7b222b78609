//! A column as a plain array of numbers.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Form;
use super::flat::write_flat;
use super::probe::blank;
use super::scratch::Scratch;
use super::tag::Tag;
use super::tree::Node;

/// Values that each consist of `width` numbers of one type.
pub(crate) struct Numbers {
    pub(crate) tag: Tag,
    pub(crate) width: usize,
    pub(crate) data: Vec<u8>,
}

impl Numbers {
    /// Returns `None` if the values hold anything else, or differ in shape.
    pub(crate) fn of<'v, T: Serialize + DeserializeOwned + 'v>(
        count: usize,
        get: impl Fn(usize) -> &'v T,
    ) -> Option<Self> {
        let first = match count {
            0 => Node::of(&*Scratch::new(blank::<T>()?), Form::Compact),
            _ => Node::of(get(0), Form::Compact),
        };
        let mut numbers = Vec::new();
        list_numbers(&first.ok()?, &mut numbers)?;
        let (&(tag, size), width) = (numbers.first()?, numbers.len());
        if numbers.iter().any(|it| it.0 != tag) {
            return None;
        }
        let mut data = vec![0; size * width * count];
        write_flat(&mut data, size * width, (0..count).map(get)).then_some(Self {
            tag,
            width,
            data,
        })
    }
}

/// Lists the tag and the size of each number in a value. Returns `None` if the value is not flat.
fn list_numbers(node: &Node, numbers: &mut Vec<(Tag, usize)>) -> Option<()> {
    if node.tag.varies() {
        return None;
    }
    numbers.extend((!node.data.is_empty()).then_some((node.tag, node.data.len())));
    node.children.iter().try_for_each(|child| list_numbers(child, numbers))
}
