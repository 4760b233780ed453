//! Times, for someone who has just been paged.

use jiff::Timestamp;

/// How long ago, in the two largest units.
pub fn age(since: Timestamp, now: Timestamp) -> String {
    let seconds = (now.as_second() - since.as_second()).max(0);
    match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60) {
        (0, 0, 0) => format!("{seconds}s"),
        (0, 0, minutes) => format!("{minutes}m"),
        (0, hours, 0) => format!("{hours}h"),
        (0, hours, minutes) => format!("{hours}h{minutes}m"),
        (days @ 10.., ..) | (days, 0, _) => format!("{days}d"),
        (days, hours, _) => format!("{days}d{hours}h"),
    }
}

pub fn utc(time: Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}

/// The time, and how far off it is.
pub fn moment(time: Timestamp, now: Timestamp) -> String {
    match time > now {
        true => format!("{}, in {}", utc(time), age(now, time)),
        false => format!("{}, {} ago", utc(time), age(time, now)),
    }
}
