//! The library's own types accept only what their methods could have made.

use ecs::persist::Parcel;
use ecs::prelude::*;
use ecs::spatial::*;
use serde_json::{Value, from_value, json};

use crate::forge::Forgery;
use crate::round_trip::table_of;

#[test]
fn a_subscription_fits_some_grid() {
    let accepts = |axes: [[u32; 3]; 2]| from_value::<CellSubscription>(json!(axes)).is_ok();
    assert!(accepts([[0; 3]; 2]) && accepts([[0, 8192, 8192], [8191, 2, 8192]]));
    for (axes, flaw) in [
        ([[0, 1, 8192], [0, 1, 8193]], "too many cells"),
        ([[0, 1, u32::MAX]; 2], "far too many cells"),
        ([[0, 0, 0], [0, 9, 9]], "rows without columns"),
        ([[9, 1, 9], [0, 1, 9]], "a start outside"),
        ([[0, 10, 9], [0, 1, 9]], "more than a row"),
        ([[0, 0, 9], [0, 1, 9]], "an empty stretch"),
        ([[3, 9, 9], [0, 1, 9]], "a whole row that starts midway"),
        ([[u32::MAX, 0, 0], [512, 512, 257]], "too many cubes"),
        ([[u32::MAX, 8, 0], [2, 2, 2]], "a start above the top layer"),
        ([[u32::MAX, 0, u32::MAX], [1, 1, 2]], "more than all layers"),
        ([[u32::MAX, 0, 0], [0, 2, 2]], "layers without columns"),
    ] {
        assert!(!accepts(axes), "{flaw}");
    }
}

#[test]
fn every_subscription_that_a_layout_makes_is_accepted() {
    let layouts = [GridLayout::bounded, GridLayout::wrapping]
        .map(|new| [1.0, 3.0, 50.0].map(|size| new([0.0_f32; 2], [10.0, 7.0], size).unwrap()));
    let cubic = [[true; 3], [false; 3]]
        .map(|wraps| GridLayout::cubic([0.0; 3], [10.0, 7.0, 9.0], 2.0, wraps).unwrap());
    for layout in layouts.as_flattened().iter().chain(&cubic) {
        for x in [-1e30, -0.5, 0.0, 4.9, 9.99, 10.0, f32::NAN] {
            for radius in [-1.0, 0.0, 0.6, 4.5, 30.0, f32::INFINITY] {
                let cells = layout.subscription([x; 3], radius);
                assert_eq!(from_value::<CellSubscription>(json!(cells)).unwrap(), cells);
            }
        }
    }
}

#[test]
fn a_viewer_keeps_to_its_limit_and_has_real_priorities() {
    let viewer = |priorities: &[f64]| {
        let known: Vec<Value> =
            priorities.iter().map(|priority| json!({ "id": 1, "priority": priority })).collect();
        let (limits, cells) = (ViewLimits::new(0, 2), CellSubscription::default());
        from_value::<Viewer<u32>>(json!({ "limits": limits, "cells": cells, "known": known }))
    };
    assert_eq!(viewer(&[0.0, 9.5]).unwrap().known().len(), 2);
    for (priorities, words) in
        [(&[0.0; 3][..], "its limit"), (&[-1.0], "negative"), (&[1e300], "not finite")]
    {
        assert!(viewer(priorities).unwrap_err().to_string().contains(words));
    }
}

#[test]
fn a_layout_is_checked_like_a_new_one() {
    let accepts = |max: f32, cell_size: f32| {
        let layout =
            json!({ "min": [0, 0], "max": [max, max], "cell_size": cell_size, "wraps": true });
        from_value::<GridLayout<f32>>(layout).is_ok()
    };
    assert!(accepts(9.0, 1.0) && !accepts(9.0, 0.0) && !accepts(-9.0, 1.0) && !accepts(1e6, 1.0));
}

#[test]
fn a_cubic_layout_is_saved_with_field_names_or_without() {
    let cubic = GridLayout::cubic([0, 1, 2], [7, 8, 9], 3, [false, true, false]).unwrap();
    let heights = json!({ "min": 2, "max": 9, "wraps": [false, true, false] });
    let named =
        json!({ "min": [7, 8], "max": [0, 1], "cell_size": 3, "wraps": false, "heights": heights });
    assert_eq!(json!(cubic), named);
    assert_eq!(from_value(json!([[7, 8], [0, 1], 3, false, heights])).ok(), Some(cubic));
    let flat = GridLayout::wrapping([0, 1], [7, 8], 3).unwrap();
    assert_eq!(from_value(json!([[0, 1], [7, 8], 3, true])).ok(), Some(flat));

    table_of!(GridLayout<i32>);
    let (mut table, mut other) = (Table::new(), Table::new());
    let ids = table.spawn_batch([cubic, flat].map(|value| Row { value }));
    other.adopt(&table.pack(ids).unwrap()).unwrap();
    assert!(other.query::<query!(Row { value })>().iter().eq(&[cubic, flat]));
}

#[test]
fn a_parcel_with_an_impossible_viewer_is_not_adopted() {
    table_of!(Viewer<u32>);
    let mut table = Table::new();
    let id = table.spawn(Row { value: Viewer::default() });
    let mut forgery = Forgery::of(table.pack([id]).unwrap().as_bytes());
    // The last block ends with the two stretches and is followed by the closing heading.
    let block = forgery.frames.iter_mut().nth_back(1).unwrap();
    block.truncate(block.len() - 24);
    block.extend([0, 70_000, 70_000_u32].repeat(2).into_iter().flat_map(u32::to_le_bytes));

    let error = table.adopt(&Parcel::from_bytes(forgery.sealed())).unwrap_err();
    assert!(error.to_string().contains("`Row.value`: in `cells`: no grid has 70000 by 70000"));
    assert_eq!(table.count::<Row>(), 1);
}
