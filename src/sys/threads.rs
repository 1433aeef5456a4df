//! What the kernel tells of this process's threads.

use std::fs;

/// Ours that act only on a peer's word. The I/O worker is not one.
const PASSIVE: [&str; 3] = ["oxmpi-progress", "oxmpi-tcp", "oxmpi-monitor"];

/// As `/proc` counts, which may be another PID namespace's. Without `/proc` it is 0.
pub fn own_id() -> u32 {
    fs::read_link("/proc/thread-self").ok().and_then(|path| path.file_name()?.to_str()?.parse().ok()).unwrap_or(0)
}

fn all() -> Option<Vec<u32>> {
    fs::read_dir("/proc/self/task").ok()?.map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect()
}

/// `Some` if every thread that is not `excused` sleeps until another thread wakes it, as in an idle pool or a join.
/// The value changes if any of them has run.
pub fn parked(excused: impl Fn(u32) -> bool) -> Option<Vec<(u32, String)>> {
    let (threads, mut switches) = (all()?, Vec::new());
    for &thread in threads.iter().filter(|&&thread| !excused(thread)) {
        let read = |file| fs::read_to_string(format!("/proc/self/task/{thread}/{file}")).ok();
        if !PASSIVE.contains(&read("comm")?.trim_end()) {
            waits_for_a_thread(&read("syscall")?, &threads)?.then_some(())?;
            switches.push((thread, read("status")?.lines().filter(|line| line.contains("ctxt_switches")).collect()));
        }
    }
    Some(switches)
}

/// `call` is a system call's number and then its arguments in hexadecimal, or a word if the thread runs.
fn waits_for_a_thread(call: &str, threads: &[u32]) -> Option<bool> {
    let mut words = call.split(' ');
    let is_futex = words.next()?.parse() == Ok(libc::SYS_futex);
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    let (_, operation, value, timeout) = (argument()?, argument()? as i32, argument()? as u32, argument()?);
    let waits = matches!(operation & libc::FUTEX_CMD_MASK, libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET);
    // Another process may wake a futex that is not private. That of a join is not, but holds the thread's id.
    let is_ours =
        operation & libc::FUTEX_PRIVATE_FLAG != 0 || (value != std::process::id() && threads.contains(&value));
    Some(is_futex && waits && timeout == 0 && is_ours)
}
