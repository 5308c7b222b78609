//! The folder of `--out`, which shards can share, and in which a killed study goes on.

use std::env;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use toml::{Table, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::Outcome;
use super::flags::{Flags, Shard};
use super::journal::{Ended, Journal};
use super::parameters::Parameters;
use super::tables::Tables;

/// What made the folder.
const SETTINGS: &str = "study.toml";
/// The journals, the locks, and all that is not whole yet.
const PROGRESS: &str = ".progress";
/// The only entry of the settings that may differ from one process to the next.
const COMMAND: &str = "command";

pub(super) struct Folder {
    pub(super) path: PathBuf,
    progress: PathBuf,
    /// The name of this shard's files.
    shard: String,
    pub(super) journal: Journal,
    /// Locked for as long as this process runs the shard.
    _claim: File,
}

fn hash_of(path: &Path) -> Outcome<Value> {
    let bytes =
        fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Ok(format!("{:016x}", xxh3_64(&bytes)).into())
}

/// All that the results follow from.
fn settings<P: Parameters>(
    Tables { plan, measures, .. }: &Tables<P>,
    flags: &Flags,
) -> Outcome<Table> {
    let program = env::current_exe()?;
    let shown = P::ALL.iter().map(|it| (it.name().to_owned(), (it.show)(&plan.base).text.into()));
    // A list, since the order of the sweeps is that of the runs.
    let sweeps = plan
        .sweeps
        .iter()
        .map(|(at, values)| format!("{}={}", P::ALL[*at].name(), values.join(",")));
    let design = plan.design_digest().map(|(rows, hash)| format!("{rows} rows, {hash:016x}"));
    let recorded =
        cfg!(feature = "record").then(|| flags.record_every.map_or(1, |it| it.get()).into());
    let mut files = Table::new();
    for path in plan.input_files() {
        files.insert(format!("the file {path}"), hash_of(path.as_ref())?);
    }
    let entries: [(&str, Option<Value>); _] = [
        ("program", program.file_stem().map(|it| it.to_string_lossy().as_ref().into())),
        ("build", Some(hash_of(&program)?)),
        ("slotwise", Some(env!("CARGO_PKG_VERSION").into())),
        (
            COMMAND,
            Some(Vec::from_iter(env::args_os().map(|it| it.to_string_lossy().into_owned())).into()),
        ),
        ("runs", Some((plan.len as i64).into())),
        ("replicates", Some((plan.replicates as i64).into())),
        ("seed", Some(flags.seed.to_string().into())),
        ("ticks", Some(flags.ticks.into())),
        ("measures", Some(measures.to_vec().into())),
        ("record_every", recorded),
        ("design", design.map(Into::into)),
        ("sweeps", Some(Vec::from_iter(sweeps).into())),
        ("parameters", Some(Table::from_iter(shown).into())),
        ("inputs", Some(files.into())),
    ];
    Ok(entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect())
}

/// How the settings that a folder was made with differ from ours.
fn differences(theirs: &Table, ours: &Table) -> Vec<String> {
    let keys = ours.keys().chain(theirs.keys().filter(|&key| !ours.contains_key(key)));
    let shown = |value: Option<&Value>| value.map_or_else(|| "none".to_owned(), Value::to_string);
    let differences =
        keys.filter(|&key| key != COMMAND).flat_map(|key| match (theirs.get(key), ours.get(key)) {
            (was, is) if was == is => Vec::new(),
            (Some(Value::Table(was)), Some(Value::Table(is))) => differences(was, is),
            _ if key == "build" => {
                vec!["another build of the program, whose rules may differ".to_owned()]
            }
            (was, is) => vec![format!("{key} {}, not {}", shown(was), shown(is))],
        });
    differences.collect()
}

/// Waits until no other shard writes the folder's own files, and keeps them waiting while the result lives.
fn lock(progress: &Path) -> Outcome<File> {
    let file = File::create(progress.join("folder.lock"))?;
    file.lock()?;
    Ok(file)
}

/// Replaces a file, which is there whole or not at all. The caller has the lock.
fn put(folder: &Path, name: &str, contents: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    let draft = folder.join(PROGRESS).join("draft");
    let mut file = BufWriter::new(File::create(&draft)?);
    contents(&mut file)?;
    file.into_inner()?.sync_all()?;
    Ok(fs::rename(draft, folder.join(name))?)
}

impl Folder {
    /// Makes the folder, or checks that the same study has made it.
    pub(super) fn open<P: Parameters>(
        path: &Path,
        tables: &Tables<P>,
        flags: &Flags,
    ) -> Outcome<Self> {
        let (progress, ours) = (path.join(PROGRESS), settings(tables, flags)?);
        fs::create_dir_all(path)?;
        if fs::read_dir(path)?.next().is_some() && !progress.exists() {
            return Err("it has files of something else: name an empty or a new folder".into());
        }
        fs::create_dir_all(&progress)?;
        let _lock = lock(&progress)?;
        if path.join(SETTINGS).exists() {
            let theirs = fs::read_to_string(path.join(SETTINGS))?.parse::<Table>();
            let found =
                differences(&theirs.map_err(|_| format!("its {SETTINGS} is damaged"))?, &ours);
            if !found.is_empty() {
                return Err(
                    format!("it was made with {}: name another folder", found.join("; ")).into()
                );
            }
        } else if fs::read_dir(&progress)?
            .flatten()
            .any(|it| it.file_name().to_string_lossy().starts_with("shard"))
        {
            return Err(format!(
                "its {SETTINGS} is gone, so nothing says what made it: name another folder"
            )
            .into());
        } else {
            put(path, SETTINGS, |file| Ok(write!(file, "{ours}")?))?;
        }

        let Shard { nth, of } = tables.plan.shard;
        let shard = format!("shard-{nth}-of-{of}");
        let claim = File::create(progress.join(&shard).with_extension("lock"))?;
        match claim.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err("another process is doing the same runs in it".into());
            }
            other => other?,
        }
        let journal = Journal::open(&progress, &shard)?;
        Ok(Self { path: path.to_owned(), progress, shard, journal, _claim: claim })
    }

    pub(super) fn ended(&self, runs: usize) -> Outcome<Ended> {
        Ok(Ended::read(&self.progress, runs)?)
    }

    /// Where this shard keeps what is not whole yet.
    pub(super) fn drafts(&self) -> PathBuf {
        self.progress.join(&self.shard)
    }

    /// Moves the files of a run's recording into the tables of all runs.
    pub(super) fn take_recording(&self, draft: &Path, run: usize) -> io::Result<()> {
        for table in fs::read_dir(draft)? {
            let table = table?;
            let home = self.path.join(table.file_name());
            fs::create_dir_all(&home)?;
            for part in fs::read_dir(table.path())? {
                let part = part?;
                fs::rename(
                    part.path(),
                    home.join(format!("run-{run:07}-{}", part.file_name().display())),
                )?;
            }
        }
        Ok(())
    }

    /// Writes the tables, with the runs that any shard has ended, and returns those.
    pub(super) fn write_tables<P: Parameters>(&self, tables: &Tables<P>) -> Outcome<Ended> {
        self.journal.sync()?;
        // So the shard that writes last has seen all that the others have.
        let (_lock, runs) = (lock(&self.progress)?, tables.plan.len);
        let ended = self.ended(runs)?;
        put(&self.path, "ticks.csv", |file| tables.write_ticks(file, || ended.of(0..runs)))?;
        put(&self.path, "runs.csv", |file| tables.write_runs(file, ended.of(0..runs)))?;
        Ok(ended)
    }
}
