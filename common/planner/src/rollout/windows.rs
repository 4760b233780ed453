//! When `spec.windows` lets a live table change.

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::{SignedDuration, Timestamp};
use jiff_zoned::{ZonedDateTime, tz::TimeZone};
use tcaplus_api::{Reason, Window, WindowKind};

use super::turn::{Wait, WaitCause};
use crate::{guard::Refusal, message};

/// Windows can follow each other without a gap for ever, so the search for an opening has to stop. This is enough for
/// a week of windows that last a minute each.
const MOST_STEPS: usize = 11_000;
const DAY: i64 = 24 * 3600;

/// # Errors
///
/// An entry of `spec.windows` cannot be read, or would never apply. The message starts with its path.
pub fn check_windows(windows: &[Window]) -> Result<(), Refusal> {
    read(windows).map(drop).map_err(|message| Refusal { reason: Reason::InvalidWindow, message })
}

/// What a change to a live table waits for at this time, if anything.
pub(super) fn wait(windows: &[Window], now: Timestamp) -> Option<Wait> {
    let wait = |until, message| Some(Wait { cause: WaitCause::Window(until), message });
    let windows = match read(windows) {
        Ok(windows) => windows,
        Err(message) => return wait(None, message),
    };
    let now = now.as_second();
    let (denial, mut next) = closed(&windows, now)?;
    let why = match denial.map(|window| &window.reason) {
        Some(Some(reason)) => {
            format!("Inside a Deny window: {}.", message::fit(reason.trim_end_matches('.'), 512))
        }
        Some(None) => "Inside a Deny window.".into(),
        None => "Outside every Allow window.".into(),
    };
    for _ in 0..MOST_STEPS {
        let Some(at) = next.and_then(|second| Timestamp::from_second(second).ok()) else { break };
        match closed(&windows, at.as_second()) {
            Some((_, later)) => next = later,
            None => return wait(Some(at), format!("{why} The next window opens at {at}.")),
        }
    }
    // The search goes on from there. That time moves with the clock, and status should not.
    let until = next.map(|second| second - second % DAY).filter(|second| *second > now).or(next);
    let until = until.and_then(|second| Timestamp::from_second(second).ok());
    wait(until, format!("{why} No window opens in the time ahead: change spec.windows."))
}

/// `None` if changes are allowed at this second. Else the Deny window that forbids them, if one does, and the next
/// second at which they might be allowed.
fn closed<'a>(windows: &[(&'a Window, Times)], at: i64) -> Option<(Option<&'a Window>, Option<i64>)> {
    let of = |kind| windows.iter().filter(move |(window, _)| window.kind == kind);
    let denials = of(WindowKind::Deny).filter_map(|(window, times)| Some((*window, times.end_of(at)?)));
    if let Some((window, end)) = denials.max_by_key(|(_, end)| *end) {
        return Some((Some(window), Some(end)));
    }
    let mut allowing = of(WindowKind::Allow).map(|(_, times)| times).peekable();
    allowing.peek()?;
    if allowing.clone().any(|times| times.end_of(at).is_some()) {
        return None;
    }
    Some((None, allowing.filter_map(|times| times.start_after(at)).min()))
}

/// In seconds. A window has its start and not its end.
enum Times {
    Once { from: i64, until: i64 },
    Recurring { schedule: Box<Cron>, zone: TimeZone, length: i64 },
}

impl Times {
    /// The end of the window that has this second, if one does.
    fn end_of(&self, at: i64) -> Option<i64> {
        let (start, end) = match self {
            Self::Once { from, until } => (*from, *until),
            Self::Recurring { schedule, zone, length } => {
                let start =
                    schedule.find_previous_occurrence(&zoned(at, zone)?, true).ok()?.timestamp().as_second();
                (start, start + length)
            }
        };
        (start..end).contains(&at).then_some(end)
    }

    fn start_after(&self, at: i64) -> Option<i64> {
        match self {
            Self::Once { from, .. } => Some(*from).filter(|from| *from > at),
            Self::Recurring { schedule, zone, .. } => {
                Some(schedule.find_next_occurrence(&zoned(at, zone)?, false).ok()?.timestamp().as_second())
            }
        }
    }
}

fn zoned(second: i64, zone: &TimeZone) -> Option<ZonedDateTime> {
    Some(ZonedDateTime::new(jiff_zoned::Timestamp::from_second(second).ok()?, zone.clone()))
}

fn read(windows: &[Window]) -> Result<Vec<(&Window, Times)>, String> {
    let one = |(index, window)| match times(window) {
        Ok(times) => Ok((window, times)),
        Err(fault) => Err(message::fit(&format!("spec.windows[{index}]{fault}."), 1024)),
    };
    windows.iter().enumerate().map(one).collect()
}

/// An error goes on from the window's path.
fn times(Window { schedule, duration, time_zone, from, until, .. }: &Window) -> Result<Times, String> {
    match (schedule, duration, time_zone, from, until) {
        (Some(schedule), Some(duration), zone, None, None) => recurring(schedule, duration, zone.as_deref()),
        (None, None, None, Some(from), Some(until)) => {
            let second = |field, text: &str| {
                let fault =
                    |_| format!(".{field} \"{text}\" is no time; write it as 2027-02-05T00:00:00+08:00");
                text.parse().map(Timestamp::as_second).map_err(fault)
            };
            match (second("from", from)?, second("until", until)?) {
                (from, until) if from < until => Ok(Times::Once { from, until }),
                _ => Err(".until must be later than from".into()),
            }
        }
        _ => Err(": set either schedule, duration and timeZone, or from and until".into()),
    }
}

fn recurring(text: &str, duration: &str, zone: Option<&str>) -> Result<Times, String> {
    // With this rule a listed hour that daylight saving skips still starts its window, as in Vixie cron.
    let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard);
    let schedule = parser.seconds(Seconds::Disallowed).year(Year::Disallowed).build().parse(text);
    let schedule = schedule.map_err(|error| {
        let error = error.to_string();
        format!(".schedule \"{text}\" is no cron expression of five fields: {}", error.trim_end_matches('.'))
    })?;
    let length = duration.parse::<SignedDuration>().ok().map(|it| it.as_secs()).filter(|it| *it > 0);
    let length = length.ok_or(".duration must be a second or more, such as 2h or 1h30m")?;
    let name = zone.unwrap_or("UTC");
    let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    let zone =
        zone.ok_or_else(|| format!(".timeZone \"{name}\" is no IANA time zone, such as Asia/Shanghai"))?;
    let times = Times::Recurring { schedule: schedule.into(), zone, length };
    times.start_after(0).ok_or_else(|| format!(".schedule \"{text}\" names a day that never comes"))?;
    Ok(times)
}
