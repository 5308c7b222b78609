//! Why an exchange stopped.

use std::path::PathBuf;
use std::time::Duration;

use ecs::{AnyId, persist};

use super::Region;

/// Why an exchange stopped. Its save and its inbox still hold all that it needs to resume.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("{0}")]
    Options(String),
    #[error(transparent)]
    Persist(#[from] persist::Error),
    #[error("{} is a save of {saved}, but this is {wanted}", path.display())]
    ForeignSave { path: PathBuf, saved: String, wanted: String },
    #[error("the broker did not {action} within {waited:?}: {cause}")]
    Broker { action: String, waited: Duration, cause: String },
    #[error("region {region} is missing: no stream took `{subject}` within {waited:?}")]
    Absent { region: Region, subject: String, waited: Duration },
    #[error("{} missing: no letter for tick {tick} came within {waited:?}", list(regions))]
    Silent { regions: Vec<Region>, tick: u64, waited: Duration },
    #[error("bad message {sequence} in stream {stream}: {fault}")]
    Message { stream: String, sequence: u64, fault: Fault },
    #[error("{id:?} is at {position:?}, too far from region {home} to be handed over")]
    Astray { id: AnyId, position: [f64; 2], home: Region },
}

/// What is wrong with a message.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Fault {
    #[error("its subject `{0}` does not end in a region")]
    Subject(String),
    #[error("it is from region {0}, which is not a neighbour")]
    Stranger(Region),
    #[error("it claims to be from region {from}, but is malformed: {problem}")]
    Malformed { from: Region, problem: &'static str },
    #[error(
        "it has tick {tick} of region {from}, but the next that is due is byte {offset} of tick \
         {due}; a message or a save was lost, or the stream is from another run"
    )]
    Gap { from: Region, tick: u64, due: u64, offset: usize },
    #[error("region {0} runs with other settings")]
    Settings(Region),
    #[error("region {0} contradicts an earlier letter; did it restart and take another course?")]
    Diverged(Region),
    #[error("it begins a parcel from region {from} that cannot be adopted: {cause}")]
    Parcel { from: Region, cause: persist::Error },
}

fn list(regions: &[Region]) -> String {
    match regions {
        [region] => format!("region {region} is"),
        _ => {
            let names: Vec<_> = regions.iter().map(Region::to_string).collect();
            format!("regions {} are", names.join(", "))
        }
    }
}
