//! Clocks, sizes and Markdown tables.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// What one run of a program cost.
pub struct Cost {
    pub time: Duration,
    pub peak_megabytes: f64,
}

pub fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

pub fn median(times: impl IntoIterator<Item = Result<Duration>>) -> Result<Duration> {
    let mut times = times.into_iter().collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times.get(times.len() / 2).copied().unwrap_or_default())
}

/// The time of a whole process, from before its start to after its exit.
pub fn process(command: &mut Command) -> Result<Duration> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    timed(|| {
        ensure!(command.status()?.success(), "{command:?} failed");
        Ok(())
    })
}

/// Runs `command` under GNU time, which knows its peak memory.
pub fn cost(command: &Command) -> Result<Cost> {
    let report = tempfile::NamedTempFile::new()?;
    let mut under_time = Command::new("time");
    under_time.args(["--format=%M", "--output"]).arg(report.path());
    let time = process(under_time.arg(command.get_program()).args(command.get_args()))?;
    let kilobytes: f64 = fs_err::read_to_string(report.path())?.trim().parse()?;
    Ok(Cost { time, peak_megabytes: kilobytes * 1024.0 / 1e6 })
}

/// The most memory that a running process has held.
pub fn peak_megabytes(process: u32) -> Result<f64> {
    let status = fs_err::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}

/// The disk space that a folder takes.
pub fn disk_megabytes(folder: &Path) -> Result<f64> {
    let report = String::from_utf8(Command::new("du").arg("-sk").arg(folder).output()?.stdout)?;
    Ok(report.split('\t').next().unwrap_or_default().parse::<f64>()? * 1024.0 / 1e6)
}

pub fn milliseconds(time: Duration) -> String {
    format!("{:.2}", time.as_secs_f64() * 1e3)
}

pub fn header(titles: &[&str]) {
    println!();
    row(titles);
    println!("{}|", "|---".repeat(titles.len()));
}

pub fn row(cells: &[impl AsRef<str>]) {
    println!("| {} |", cells.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" | "));
}
