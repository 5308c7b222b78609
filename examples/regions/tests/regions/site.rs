//! A folder and a broker of a test's own, and the processes that use them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use async_nats::jetstream;

/// Only a hang takes this long.
const HANG: Duration = Duration::from_secs(120);

/// It is killed when it is dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn await_line(&mut self, text: &str) -> String {
        self.poll(|ended, log| {
            let line = log.split_inclusive('\n').find(|it| it.contains(text) && it.ends_with('\n'));
            assert!(line.is_some() || ended.is_none(), "it ended without `{text}`:\n{log}");
            line.map(|line| line.trim_end().into())
        })
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        self.ends_with(0)
    }

    #[track_caller]
    pub fn fails_with(self, text: &str) -> String {
        let log = self.ends_with(1);
        assert!(log.contains(text), "expected `{text}` in:\n{log}");
        log
    }

    #[track_caller]
    fn ends_with(mut self, code: i32) -> String {
        let (status, log) = self.poll(|ended, log| Some((ended?, log.to_string())));
        assert_eq!(status.code(), Some(code), "{log}");
        log
    }

    fn poll<T>(&mut self, check: impl Fn(Option<ExitStatus>, &str) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            let ended = self.child.try_wait().unwrap();
            let log = fs::read_to_string(&self.log).unwrap();
            if let Some(outcome) = check(ended, &log) {
                return outcome;
            }
            assert!(started.elapsed() < HANG, "it hangs:\n{log}");
            thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Site {
    pub folder: PathBuf,
    /// The arguments for the map.
    pub map: String,
    broker: Option<Process>,
    port: Option<u16>,
}

impl Site {
    /// For a map with one row of two regions.
    pub fn new() -> Self {
        Self::with_config("jetstream {}")
    }

    pub fn with_config(config: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(unique_name());
        fs::create_dir_all(&folder).unwrap();
        let config = config.replace("jetstream {", "jetstream { store_dir: store\n");
        fs::write(folder.join("broker.conf"), config).unwrap();
        let map = "--columns 2 --rows 1 --side 400 --creatures 100".into();
        let mut site = Self { folder, map, broker: None, port: None };
        site.start_broker();
        site
    }

    /// On a free port the first time, and then on the same.
    pub fn start_broker(&mut self) {
        let path = format!("{}:/usr/sbin:/usr/local/sbin", env::var("PATH").unwrap());
        let port = self.port.map_or(-1, i32::from).to_string();
        let mut command = Command::new("nats-server");
        command.env("PATH", path).args(["-c", "broker.conf", "-a", "127.0.0.1", "-p", &port]);
        let mut broker = self.spawn(&mut command);
        let listening = broker.await_line("client connections on 127.0.0.1:");
        broker.await_line("Server is ready");
        self.port = Some(listening.rsplit(':').next().unwrap().parse().unwrap());
        self.broker = Some(broker);
    }

    pub fn kill_broker(&mut self) {
        self.broker = None;
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port.unwrap())
    }

    /// `regions run`, with a region and further arguments.
    pub fn run(&self, arguments: &str) -> Process {
        self.run_with(arguments, &[])
    }

    pub fn run_with(&self, arguments: &str, variables: &[(&str, &str)]) -> Process {
        let mut command = self.program("run", arguments);
        self.spawn(command.env("NATS_URL", self.address()).envs(variables.iter().copied()))
    }

    /// Runs the regions of a map of two to their end.
    pub fn run_both(&self, arguments: &str) -> [String; 2] {
        ["0-0", "1-0"]
            .map(|region| self.run(&format!("{region} {arguments}")))
            .map(Process::succeeds)
    }

    pub fn verify(&self, ticks: u64) -> Process {
        self.spawn(&mut self.program("verify", &format!("--ticks {ticks}")))
    }

    pub fn save_of(&self, region: &str) -> PathBuf {
        self.folder.join(format!("saves/{region}.world"))
    }

    pub async fn jetstream(&self) -> jetstream::Context {
        jetstream::new(async_nats::connect(self.address()).await.unwrap())
    }

    fn program(&self, verb: &str, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_regions"));
        command.env_clear().args([verb, "--saves", "saves"]);
        command.args(self.map.split_whitespace()).args(arguments.split_whitespace());
        command
    }

    fn spawn(&self, command: &mut Command) -> Process {
        let log = self.folder.join(unique_name() + ".log");
        let file = File::create(&log).unwrap();
        command.current_dir(&self.folder).stdout(file.try_clone().unwrap()).stderr(file);
        let program = command.get_program().to_owned();
        let child = command.spawn().unwrap_or_else(|error| panic!("{program:?}: {error}"));
        Process { child, log }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.kill_broker();
        let _ = fs::remove_dir_all(&self.folder);
    }
}

fn unique_name() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("{}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}
