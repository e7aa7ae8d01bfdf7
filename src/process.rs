//! Starts every outside program, and ends it when gpack is interrupted or dies.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use regex::Regex;
use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::error::{Interrupted, WorkFailed};
use crate::files;
use crate::text;

const EXCERPT_LINES: usize = 12;
const EXCERPT_WIDTH: usize = 240;
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(10);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
static CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r"CMake Error|: (fatal )?error:|^error:|^E: |^bwrap: |tests FAILED:|undefined reference|ld: cannot find|multiple definition|recompile with -fPIC|No space left|Killed",
    )
});

fn groups() -> MutexGuard<'static, Vec<Pid>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn signal_all(signal: Signal) {
    for group in groups().iter() {
        // A group that has just ended needs no signal.
        let _ = kill_process_group(*group, signal);
    }
}

/// Turns Ctrl-C into an [`Interrupted`] error, so that unfinished files are removed on the way out.
pub fn watch_interrupts() -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        signals.forever().next();
        INTERRUPTED.store(true, Ordering::SeqCst);
        signal_all(Signal::TERM);
        std::thread::sleep(TIME_TO_CLEAN_UP);
        signal_all(Signal::KILL);
        std::thread::sleep(TIME_TO_CLEAN_UP);
        std::process::exit(130);
    });
    Ok(())
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::SeqCst) { Err(Interrupted.into()) } else { Ok(()) }
}

pub fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|directory| directory.join(program).is_file())
}

/// A child in a process group of its own, which does not outlive this value.
struct Running(Child);

impl Running {
    fn start(mut command: Command) -> Result<Self> {
        check_interrupt()?;
        command.stdin(Stdio::null()).process_group(0);
        // SAFETY: the closure makes system calls only; it neither allocates nor takes locks.
        unsafe {
            command.pre_exec(|| {
                // The user's umask must not reach the packages.
                rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
                Ok(set_parent_process_death_signal(Some(Signal::TERM))?)
            });
        }
        let program = command.get_program().to_string_lossy().into_owned();
        let child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("{program} is not installed; `gpack doctor` lists what this host lacks"),
            _ => anyhow!("cannot start {program}: {error}"),
        })?;
        groups().push(Pid::from_child(&child));
        Ok(Self(child))
    }

    fn finish(mut self) -> Result<ExitStatus> {
        let status = self.0.wait()?;
        check_interrupt()?;
        Ok(status)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.0);
        let _ = kill_process_group(group, Signal::TERM);
        let _ = self.0.wait();
        groups().retain(|other| *other != group);
    }
}

fn start_merged(mut command: Command) -> Result<(Running, io::PipeReader)> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    Ok((Running::start(command)?, reader))
}

pub struct Captured {
    pub code: Option<i32>,
    /// Standard output and standard error together.
    pub text: String,
}

impl Captured {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }
}

/// Runs a program whose failure is an answer, not an error.
pub fn capture(command: Command) -> Result<Captured> {
    let (running, mut reader) = start_merged(command)?;
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(Captured { code: running.finish()?.code(), text: String::from_utf8_lossy_owned(bytes) })
}

fn create_log(log: &Path) -> Result<File> {
    log.parent().map_or(Ok(()), files::create_dir)?;
    File::create(log).with_context(|| files::cannot("write", log))
}

/// Runs a program with its output in `log`. `what` names the work in the error.
pub fn run(command: Command, what: &str, log: &Path) -> Result<()> {
    run_watched(command, what, log, &mut |_| {})
}

pub fn run_watched(command: Command, what: &str, log: &Path, on_line: &mut dyn FnMut(&str)) -> Result<()> {
    let mut file = create_log(log)?;
    let (running, reader) = start_merged(command)?;
    for line in BufReader::new(reader).split(b'\n') {
        let mut line = line?;
        on_line(&String::from_utf8_lossy(&line));
        line.push(b'\n');
        file.write_all(&line).with_context(|| files::cannot("write", log))?;
    }
    if running.finish()?.success() { Ok(()) } else { Err(failure(what, log)) }
}

/// Runs a program whose standard output is data for `consume`.
pub fn run_piped(
    mut command: Command,
    what: &str,
    log: &Path,
    consume: impl FnOnce(&mut dyn Read) -> Result<()>,
) -> Result<()> {
    command.stdout(Stdio::piped()).stderr(create_log(log)?);
    let mut running = Running::start(command)?;
    let mut output = running.0.stdout.take().context("the program has no output")?;
    let consumed = consume(&mut output);
    io::copy(&mut output, &mut io::sink())?;
    if running.finish()?.success() { consumed } else { Err(failure(what, log)) }
}

/// The lines from the first error on, or else the last lines.
pub fn excerpt(log: impl BufRead) -> Vec<String> {
    let mut lines = VecDeque::new();
    let (mut found, mut of_failed_step) = (false, Vec::new());
    for line in log.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        // A script of upstream's may fail in any words.
        if !found && line.starts_with("ninja: build stopped") && !of_failed_step.is_empty() {
            return of_failed_step;
        }
        if (line.starts_with("FAILED: ") || !of_failed_step.is_empty()) && of_failed_step.len() < EXCERPT_LINES {
            of_failed_step.push(line.chars().take(EXCERPT_WIDTH).collect());
        }
        if !found && CAUSE.is_match(&line) {
            found = true;
            lines.clear();
        }
        // debhelper goes on to print the whole cache.
        if found && ["-- Configuring incomplete", "CMake Generate step failed"].iter().any(|end| line.starts_with(end))
        {
            break;
        }
        let is_status = found && line.starts_with("-- ");
        if is_status
            || line.trim().is_empty()
            || line.starts_with("Put cmake in trace")
            || line.starts_with("Trace will be")
        {
            continue;
        }
        if lines.len() == EXCERPT_LINES {
            if found {
                break;
            }
            lines.pop_front();
        }
        lines.push_back(line.chars().take(EXCERPT_WIDTH).collect());
    }
    lines.into()
}

fn failure(what: &str, log: &Path) -> anyhow::Error {
    let lines = File::open(log).map(|file| excerpt(BufReader::new(file))).unwrap_or_default();
    let cause: String = lines.iter().map(|line| format!("  | {line}\n")).collect();
    WorkFailed(format!("{what} failed:\n{cause}The full log is {}", log.display())).into()
}
