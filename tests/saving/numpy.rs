use ecs::prelude::*;

use crate::farm::*;

#[test]
fn export_names_what_it_leaves_out() {
    let mut file = Vec::new();
    let skipped = Farm::with_cows(5).export_npz(&mut file).unwrap();
    assert_eq!(skipped, ["Cow.name", "Cow.scratch", "Cow(Tethered).knots", "Barn.roof"]);
    assert!(file.starts_with(b"PK"));
    assert_eq!(Farm::empty().export_npz(Vec::new()).unwrap(), skipped);
}

const CHECK: &str = "
import sys, numpy
full, empty = (numpy.load(path) for path in sys.argv[1:])
def check(name, dtype, values):
    assert (full[name].dtype, full[name].tolist()) == (numpy.dtype(dtype), values), full[name]
    assert (empty[name].dtype, empty[name].shape) == (full[name].dtype, (0, *full[name].shape[1:]))
first = 1 << 32
check('Cow@id', 'uint64', [first, first + 2, first + 3, first + 4])
check('Cow.pos', 'float32', [[0, 0], [2, 2], [3, 3], [4, 4]])
check('Cow.milk', 'uint32', [0, 2, 3, 4])
check('Cow.friend', 'uint64', [0, 0, 0, 0])
check('Cow.barn', 'uint64', [first, first, first + 1, first])
check('Cow(Hungry)', 'bool', [True, False, False, True])
check('Cow(Tethered).rope', 'uint32', [0, 3])
";

#[test]
#[ignore = "it needs `python3` with numpy, which .ci/run installs"]
fn numpy_reads_the_export() {
    let (mut farm, folder) = (Farm::with_cows(5), crate::folder("numpy"));
    let ids: Vec<_> = farm.query::<query!(Cow { @id })>().iter().collect();
    farm.get_mut(ids[0]).unwrap().friend.set(ids[1]);
    farm.despawn(ids[1]);
    let mut python =
        std::process::Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
    python.args(["-c", CHECK]);
    for (farm, name) in [(farm, "full.npz"), (Farm::empty(), "empty.npz")] {
        farm.export_npz(std::fs::File::create(folder.join(name)).unwrap()).unwrap();
        python.arg(folder.join(name));
    }
    assert!(python.status().unwrap().success());
}
