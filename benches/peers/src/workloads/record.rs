//! One tick of a million rows, written as Parquet.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, FixedSizeListArray, Float32Array, Int64Array, RecordBatch, UInt64Array,
};
use arrow_schema::{DataType, Field};
use ecs::prelude::*;
use ecs::record::Recorder;
use ecs::sim::{Clock, next_tick};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, hash};

use crate::PLAIN;

#[derive(Archetype)]
struct Sheep {
    pos: [f32; 2],
    energy: f32,
}

subscription! { struct Hungry; }
world! { struct Farm { archetypes: [Sheep(Hungry)], resources: { clock: Clock } } }

fn flock() -> impl Iterator<Item = (Sheep, bool)> {
    let mut rng = Rng(1);
    (0..MILLION).map(move |_| {
        (Sheep { pos: [rng.unit(), rng.unit()], energy: rng.unit() }, rng.unit() < 0.1)
    })
}

/// A folder that goes when it is dropped.
struct Scratch(PathBuf);

impl Scratch {
    fn new(name: &str) -> Self {
        Self(std::env::temp_dir().join(format!("slotwise-{name}-{}", std::process::id())))
    }

    fn file(&self) -> PathBuf {
        self.0.join("Sheep/part-000000.parquet")
    }

    fn checksum(&self) -> u64 {
        let batches =
            ParquetRecordBatchReader::try_new(File::open(self.file()).unwrap(), 1 << 16).unwrap();
        let arrays = batches.flat_map(|batch| batch.unwrap().columns().to_vec());
        hash(arrays.flat_map(|array| format!("{array:?}").into_bytes()).map(u64::from))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

/// Its arrays are ready, where Slotwise makes them in each step.
fn direct() -> Contender {
    let floats = |values: Vec<f32>| Arc::new(Float32Array::from(values));
    let item = Arc::new(Field::new("item", DataType::Float32, true));
    let arrays: [(&str, ArrayRef); 5] = [
        ("tick", Arc::new(Int64Array::from_value(1, MILLION))),
        ("id", Arc::new(UInt64Array::from_iter_values((1 << 32..).take(MILLION)))),
        (
            "pos",
            Arc::new(FixedSizeListArray::new(
                item,
                2,
                floats(flock().flat_map(|it| it.0.pos).collect()),
                None,
            )),
        ),
        ("energy", floats(flock().map(|it| it.0.energy).collect())),
        ("Hungry", Arc::new(BooleanArray::from(Vec::from_iter(flock().map(|it| it.1))))),
    ];
    let (batch, folder) = (RecordBatch::try_from_iter(arrays).unwrap(), Scratch::new("direct"));
    fs::create_dir_all(folder.0.join("Sheep")).unwrap();
    let write = move |folder: &mut Scratch| {
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = ArrowWriter::try_new(
            File::create(folder.file()).unwrap(),
            batch.schema(),
            Some(properties),
        )
        .unwrap();
        writer.write(&batch).unwrap();
        writer.into_inner().unwrap().sync_all().unwrap();
    };
    Contender::prepared(
        folder,
        |folder| _ = fs::remove_file(folder.file()),
        write,
        |folder| folder.checksum(),
    )
}

fn recorded() -> Contender {
    let (mut farm, folder) =
        (Farm::new(FarmResources { clock: Clock::new(1) }), Scratch::new("recorded"));
    farm.spawn_batch_with(flock().map(|(sheep, is_hungry)| (sheep, is_hungry.then_some(Hungry))));
    let recorder = Recorder::create(&folder.0).unwrap().flush_every(1);
    let mut tick = workload![
        next_tick,
        recorder
            .column::<field!(Sheep.pos)>()
            .column::<field!(Sheep.energy)>()
            .membership::<Sheep, Hungry>()
    ];
    Contender::new(folder, move |_| tick.run(&mut farm), |folder| folder.checksum())
}

pub fn race(race: Race) -> Race {
    race.turns(10, 1).enter("hand", direct).enter(PLAIN, recorded)
}
