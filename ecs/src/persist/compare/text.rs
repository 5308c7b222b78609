//! Saved values as text, and where two values first differ.

use crate::codec::{Archetypes, Node, Tag};
use crate::names::id::RawId;

/// A longer value is cut short.
const MAX_CHARS: usize = 120;
/// How many bytes of a string are shown before the first byte that differs.
const CONTEXT: usize = 16;

pub(super) fn entity(table: &str, bits: u64) -> String {
    RawId::from_bits(bits).map_or_else(|| "None".to_owned(), |id| format!("{table}#{id:?}"))
}

pub(super) fn value(node: &Node, archetypes: &Archetypes) -> String {
    let mut text = whole(node, archetypes);
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text.replace_range(end.., "..");
    }
    text
}

fn whole(node: &Node, archetypes: &Archetypes) -> String {
    if let Some((Some(table), bits)) = node.as_id(archetypes) {
        return entity(&archetypes.0[table].names[0], u64::from_le_bytes(*bits));
    }
    let mut bytes = [0; 16];
    bytes.iter_mut().zip(&*node.data).for_each(|(byte, &data)| *byte = data);
    let (number, [name, variant]) = (u128::from_le_bytes(bytes), node.names);
    let children: Vec<_> =
        node.children.iter().take(MAX_CHARS).map(|it| whole(it, archetypes)).collect();
    let list = children.join(", ");
    // NaNs with different bits must not read alike.
    let float = |text: String| if text == "NaN" { format!("NaN({number:#x})") } else { text };
    match node.tag {
        Tag::Bool => (number != 0).to_string(),
        Tag::U8 | Tag::U16 | Tag::U32 | Tag::U64 | Tag::U128 => number.to_string(),
        Tag::I8 | Tag::I16 | Tag::I32 | Tag::I64 | Tag::I128 => {
            let unused = 128 - 8 * node.data.len();
            ((number << unused).cast_signed() >> unused).to_string()
        }
        Tag::F32 => float(format!("{:?}", f32::from_bits(number as u32))),
        Tag::F64 => float(format!("{:?}", f64::from_bits(number as u64))),
        Tag::Char => format!("{:?}", char::from_u32(number as u32).unwrap_or_default()),
        Tag::Text => format!("{:?}", String::from_utf8_lossy(&node.data)),
        Tag::Bytes => format!("{:?}", node.data),
        Tag::End | Tag::Unit => "()".to_owned(),
        Tag::UnitStruct => name.to_owned(),
        Tag::Newtype | Tag::Tuple | Tag::TupleStruct => format!("{name}({list})"),
        Tag::Struct => format!("{name} {{ {list} }}"),
        Tag::Field => format!("{name}: {list}"),
        Tag::None => "None".to_owned(),
        Tag::Some => format!("Some({list})"),
        Tag::Sequence => format!("[{list}]"),
        Tag::Map => format!(
            "{{{}}}",
            children.chunks(2).map(|it| it.join(": ")).collect::<Vec<_>>().join(", ")
        ),
        Tag::Variant => match node.children[0].tag {
            Tag::Unit => variant.to_owned(),
            Tag::Tuple | Tag::Struct => format!("{variant}{}", list.trim_start_matches(name)),
            _ => format!("{variant}({list})"),
        },
    }
}

/// The path to the first innermost difference, and what each value has there, as text.
pub(super) fn first_difference(
    ours: &Node,
    theirs: &Node,
    archetypes: &Archetypes,
) -> (String, [String; 2]) {
    let is_alike =
        (ours.tag, ours.names) == (theirs.tag, theirs.names) && ours.as_id(archetypes).is_none();
    let at = ours.children.iter().zip(&theirs.children).position(|(a, b)| a != b);
    let is_key = |at: usize| ours.tag == Tag::Map && at.is_multiple_of(2);
    match at.filter(|&at| is_alike && !is_key(at)) {
        Some(at) => {
            let (path, values) =
                first_difference(&ours.children[at], &theirs.children[at], archetypes);
            let step = match ours.tag {
                Tag::Field => format!(".{}", ours.names[0]),
                Tag::Map => format!("[{}]", value(&ours.children[at - 1], archetypes)),
                Tag::Tuple | Tag::TupleStruct | Tag::Sequence => format!("[{at}]"),
                _ => String::new(),
            };
            (step + &path, values)
        }
        None if is_alike && matches!(ours.tag, Tag::Text | Tag::Bytes) => {
            let same = ours.data.iter().zip(&*theirs.data).take_while(|(a, b)| a == b).count();
            let from = same.saturating_sub(CONTEXT);
            let rest = |node: &Node| {
                value(&Node { data: node.data[from..].into(), ..node.clone() }, archetypes)
            };
            (if from > 0 { format!("[{from}..]") } else { String::new() }, [ours, theirs].map(rest))
        }
        None => {
            // A long list is shown from its first difference.
            let from = at.unwrap_or(ours.children.len().min(theirs.children.len()));
            let is_list = is_alike && from > 0 && matches!(ours.tag, Tag::Sequence | Tag::Map);
            let rest = |node: &Node| {
                value(
                    &Node { children: node.children[from..].to_vec(), ..node.clone() },
                    archetypes,
                )
            };
            match is_list {
                true => (
                    format!("[{}..]", if ours.tag == Tag::Map { from / 2 } else { from }),
                    [ours, theirs].map(rest),
                ),
                false => (String::new(), [ours, theirs].map(|node| value(node, archetypes))),
            }
        }
    }
}
