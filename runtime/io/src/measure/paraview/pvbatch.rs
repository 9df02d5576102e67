//! A running `pvbatch` with our script in it, which answers each request with one reply.
//!
//! Requests go to its stdin as JSON, so nothing that a user typed is ever part of the script.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::NonEmptyStringValueParser;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::duration;
use crate::measure::progress::Progress;
use crate::terminal::{printable, warn};

macro_rules! modules {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("script/", $name)))),*] };
}
/// The script's files by name. ParaView runs the first.
const SCRIPT: [(&str, &str); 6] = modules![
    "framecast_main.py",
    "framecast_channel.py",
    "framecast_pieces.py",
    "framecast_scene.py",
    "framecast_state.py",
    "framecast_timing.py"
];
/// It tells the script's lines from all else that ParaView prints.
const MARK: &str = "#framecast ";
/// A silence is reported after this long, and again whenever it has doubled.
const FIRST_REPORT: Duration = Duration::from_secs(20);
/// What Linux sends to a process when memory runs out.
const SIGKILL: i32 = 9;
const POLL: Duration = Duration::from_millis(100);
/// So many of ParaView's own last lines are kept, to explain a failure.
const KEPT_LINES: usize = 200;
const SHOWN_LINES: usize = 8;
/// What ParaView 5 and 6 print when they cannot open a window.
const NO_DISPLAY: [&str; 4] = [
    "bad X server connection",
    "Could not find a decent config",
    "Cannot create GLX context",
    "Failed to initialize OpenGL",
];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    /// What the script is about to do.
    Busy(String),
    /// A further share of the request is done.
    Advanced(f64),
    Warning(String),
    /// Why the data cannot be measured, and the remedy.
    Refusal(String),
    Reply(serde_json::Value),
}

/// How to start `pvbatch`.
#[derive(clap::Args)]
pub struct Program {
    /// ParaView's pvbatch, or its folder [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    pvbatch: Option<PathBuf>,
    /// A node's GPUs, which its ranks take in turn: 0,1,2,3 in ParaView's EGL build, or X displays as in :0.0,:0.1
    #[arg(long, value_name = "LIST", value_parser = NonEmptyStringValueParser::new())]
    displays: Option<String>,
    /// Give up if ParaView takes this long over one frame, or to read one brick
    #[arg(long, value_name = "DURATION", default_value = "30min", value_parser = duration::parse)]
    timeout: Duration,
}

/// Whether `pvbatch` joins the launcher's job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ranks {
    One,
    OfLauncher,
}

impl Program {
    fn path(&self) -> PathBuf {
        let Some(given) = &self.pvbatch else { return "pvbatch".into() };
        let inside =
            ["pvbatch", "bin/pvbatch", "Contents/bin/pvbatch"].map(|name| given.join(name));
        let found = inside.into_iter().chain([given.clone()]).find(|path| path.is_file());
        // A bare name would be looked for on PATH only.
        found.map_or(given.clone(), |path| Path::new(".").join(path))
    }

    fn not_started(&self, cause: &io::Error) -> anyhow::Error {
        match &self.pvbatch {
            None if cause.kind() == ErrorKind::NotFound => anyhow!(
                "ParaView's pvbatch is not on PATH; install ParaView (from paraview.org, or on \
                 Debian with `apt install paraview python3-paraview`), load its module, or give \
                 --pvbatch PATH"
            ),
            _ => anyhow!(
                "{} cannot be run: {cause}; give --pvbatch the pvbatch in ParaView's bin folder",
                self.path().display()
            ),
        }
    }

    /// Starts the script. Messages call its data `name`.
    pub fn start(&self, name: &str, ranks: Ranks) -> Result<Pvbatch> {
        let folder = tempfile::tempdir().context("no folder for ParaView's script; set TMPDIR")?;
        for (file, source) in SCRIPT {
            let path = folder.path().join(file);
            fs::write(&path, source).with_context(|| path.display().to_string())?;
        }
        let mut command = Command::new(self.path());
        // It takes all words up to the next flag, so it must not stand before the script.
        command.args(self.displays.iter().map(|list| format!("--displays={list}")));
        // The user's saved settings would make one command measure different things.
        command.arg("--disable-registry").args((ranks == Ranks::One).then_some("--no-mpi"));
        // That test opens and closes the display, and an X server then refuses clients as it resets.
        command.arg("--disable-xdisplay-test");
        command.arg(folder.path().join(SCRIPT[0].0));
        // Its log is then without colours.
        command.env("TERM", "dumb");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| self.not_started(&cause))?;
        let (sender, lines) = mpsc::channel();
        forward(child.stdout.take(), sender.clone());
        forward(child.stderr.take(), sender);
        Ok(Pvbatch {
            child,
            lines,
            script: Some(folder),
            name: name.to_owned(),
            activity: "starting".to_owned(),
            printed: VecDeque::new(),
            timeout: self.timeout,
        })
    }
}

fn forward(pipe: Option<impl Read + Send + 'static>, lines: Sender<String>) {
    let Some(pipe) = pipe else { return };
    thread::spawn(move || {
        let mut read = BufReader::new(pipe).split(b'\n').map_while(Result::ok);
        read.try_for_each(|line| lines.send(String::from_utf8_lossy(&line).into_owned()))
    });
}

/// The process, which ends when this is dropped.
pub struct Pvbatch {
    child: Child,
    /// Of its stdout and stderr.
    lines: Receiver<String>,
    /// The script's folder, until Python has loaded it.
    script: Option<TempDir>,
    name: String,
    activity: String,
    printed: VecDeque<String>,
    timeout: Duration,
}

impl Pvbatch {
    /// The script's next message, if one comes soon. It fails once the process has failed.
    fn poll(&mut self) -> Result<Polled> {
        // Its children may hold the pipes open, so their end shows nothing.
        let status = self.child.try_wait()?;
        let line = match self.lines.recv_timeout(POLL) {
            Ok(line) => line,
            Err(cause) => {
                if cause == RecvTimeoutError::Disconnected {
                    thread::sleep(POLL);
                }
                return Ok(status.map_or(Polled::Nothing, Polled::Ended));
            }
        };
        let message = line.strip_prefix(MARK).and_then(|json| serde_json::from_str(json).ok());
        let is_stack_frame = line.split_whitespace().nth(1).is_some_and(|at| at.starts_with("0x"));
        if message.is_none() && !is_stack_frame && !line.trim().is_empty() {
            self.printed.push_back(line);
            self.printed.drain(..self.printed.len().saturating_sub(KEPT_LINES));
        }
        Ok(message.map_or(Polled::Nothing, Polled::Message))
    }

    fn last_words(&self) -> String {
        let lines = self.printed.iter().skip(self.printed.len().saturating_sub(SHOWN_LINES));
        let lines: String = lines.map(|line| format!("\n  {line:.300}")).collect();
        if lines.is_empty() { lines } else { format!(". It printed:{lines}") }
    }

    fn failure(&self, status: ExitStatus) -> anyhow::Error {
        if self.printed.iter().any(|line| NO_DISPLAY.iter().any(|sign| line.contains(sign))) {
            return anyhow!(
                "ParaView found no display with OpenGL; use its EGL build, which needs none, or \
                 set DISPLAY to an X server on the GPU. To try it without a GPU, put `xvfb-run -a` \
                 before this command"
            );
        }
        let remedy = match status.signal() == Some(SIGKILL) {
            true => "if it ran out of memory, leave out the fewest nodes, or use a larger machine",
            false if self.script.is_some() => "check that it is ParaView's pvbatch, with Python",
            false => "check that this ParaView can show the data as a volume",
        };
        anyhow!("pvbatch ended ({status}) while {}; {remedy}{}", self.activity, self.last_words())
    }

    /// Sends `request`, and waits for its reply. It is this much `work` of `progress`.
    pub fn ask<R: DeserializeOwned>(
        &mut self,
        request: &serde_json::Value,
        progress: &mut Progress,
        work: f64,
        place: &str,
    ) -> Result<R> {
        // If it has ended, its status and output say more than the broken pipe.
        let _ =
            self.child.stdin.as_mut().map(|pipe| pipe.write_all(format!("{request}\n").as_bytes()));
        progress.advance(0.0, place);
        let mut heard = Instant::now();
        let mut report_after = FIRST_REPORT;
        loop {
            match self.poll()? {
                Polled::Ended(status) => return Err(self.failure(status)),
                Polled::Message(message) => {
                    self.script = None;
                    heard = Instant::now();
                    match message {
                        Message::Busy(activity) => self.activity = activity,
                        Message::Advanced(share) => progress.advance(share * work, place),
                        Message::Warning(text) => {
                            progress.aside(|| warn(printable(&format!("{}: {text}", self.name))));
                        }
                        Message::Refusal(cause) => {
                            bail!(printable(&format!("{}: {cause}", self.name)))
                        }
                        Message::Reply(reply) => {
                            return serde_json::from_value(reply).context("pvbatch's reply");
                        }
                    }
                }
                Polled::Nothing if heard.elapsed() > self.timeout => bail!(
                    "pvbatch was stopped after {} of silence while {}; if that is only slow, \
                     raise --timeout{}",
                    duration::show(self.timeout),
                    self.activity,
                    self.last_words()
                ),
                Polled::Nothing if heard.elapsed() > report_after => {
                    let report = format!(
                        "pvbatch has been silent for {} while {}, and is stopped at --timeout {}{}",
                        duration::show(report_after),
                        self.activity,
                        duration::show(self.timeout),
                        self.last_words()
                    );
                    progress.aside(|| warn(report));
                    report_after *= 2;
                }
                Polled::Nothing => {}
            }
        }
    }

    /// Waits for a rank other than 0, which runs no script and does as rank 0 tells it.
    pub fn follow(mut self) -> Result<()> {
        self.activity = "following rank 0".to_owned();
        loop {
            if let Polled::Ended(status) = self.poll()? {
                return if status.success() { Ok(()) } else { Err(self.failure(status)) };
            }
        }
    }
}

enum Polled {
    Message(Message),
    Nothing,
    Ended(ExitStatus),
}

impl Drop for Pvbatch {
    /// The end of its stdin ends the script, which lets the other ranks leave MPI in order.
    fn drop(&mut self) {
        const GRACE: Duration = Duration::from_secs(10);
        drop(self.child.stdin.take());
        let closed = Instant::now();
        while closed.elapsed() < GRACE.min(self.timeout)
            && matches!(self.child.try_wait(), Ok(None))
        {
            thread::sleep(POLL / 10);
        }
        let _ = self.child.kill();
    }
}
