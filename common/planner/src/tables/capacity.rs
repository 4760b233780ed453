//! When to resize, and to what.
//!
//! The service may not list read and write CU as they were set, and a resize must name every figure. So the
//! figures last set are recorded, and the listing is believed only once it has shown them.

use tcaplus_api::Reservation;

use super::failure::Cause;
use crate::record::{AppliedCapacity, Capacity};

/// The resize that `asked` needs, if any. A figure that it leaves out stays as it is.
pub(crate) fn resize(
    asked: Reservation,
    applied: Option<AppliedCapacity>,
    listed: Capacity,
) -> Result<Option<Capacity>, Cause> {
    let now = in_force(asked, applied, listed);
    if over(asked, now) == now { Ok(None) } else { complete(asked, now).map(Some) }
}

/// What `asked` names, and the rest as it is `now`.
pub(crate) fn complete(asked: Reservation, now: Reservation) -> Result<Capacity, Cause> {
    match over(asked, now) {
        Reservation { read_cu: None, .. } => Err(Cause::UnknownCapacity("read CU")),
        Reservation { write_cu: None, .. } => Err(Cause::UnknownCapacity("write CU")),
        all => Ok(Capacity::or_default(all)),
    }
}

fn over(asked: Reservation, now: Reservation) -> Reservation {
    Reservation {
        volume_gb: asked.volume_gb.or(now.volume_gb),
        read_cu: asked.read_cu.or(now.read_cu),
        write_cu: asked.write_cu.or(now.write_cu),
    }
}

/// The figures that are known to be in force.
pub(crate) fn in_force(
    asked: Reservation,
    applied: Option<AppliedCapacity>,
    listed: Capacity,
) -> Reservation {
    // With no record, a listed figure is believed if it is one that a table of this resource would have.
    let likely = |listed, asked, default| (Some(listed) == asked || listed == default).then_some(listed);
    let (read_cu, write_cu) = match applied {
        Some(applied) if applied.read_back => (Some(listed.read_cu), Some(listed.write_cu)),
        Some(applied) => (applied.read_cu, applied.write_cu),
        None => (
            likely(listed.read_cu, asked.read_cu, Capacity::DEFAULT.read_cu),
            likely(listed.write_cu, asked.write_cu, Capacity::DEFAULT.write_cu),
        ),
    };
    Reservation { volume_gb: Some(listed.volume_gb), read_cu, write_cu }
}

pub(crate) fn describe(figures: Reservation) -> String {
    let [volume, read, write] = [figures.volume_gb, figures.read_cu, figures.write_cu]
        .map(|figure| figure.map_or("unknown".into(), |figure| figure.to_string()));
    format!("{volume} GB, {read} read CU and {write} write CU")
}

/// The record once the service has carried out a create or a resize to these figures.
pub(crate) fn applied(set: Capacity) -> AppliedCapacity {
    AppliedCapacity { read_cu: Some(set.read_cu), write_cu: Some(set.write_cu), read_back: false }
}

/// The record of a table that has appeared while the result of our create is not known. Someone else's create
/// may have been quicker, so unless the listing agrees, the figures that matter are set again.
pub(crate) fn presumed(set: Capacity, asked: Reservation, listed: Capacity) -> AppliedCapacity {
    let shown = compared(applied(set), listed);
    if shown.read_back {
        return shown;
    }
    let by_default =
        |figure, asked: Option<i64>, default| (asked.is_none() && figure == default).then_some(figure);
    AppliedCapacity {
        read_cu: by_default(set.read_cu, asked.read_cu, Capacity::DEFAULT.read_cu),
        write_cu: by_default(set.write_cu, asked.write_cu, Capacity::DEFAULT.write_cu),
        read_back: false,
    }
}

/// The record while a resize may take effect, or half of it.
pub(crate) fn unsettled(applied: AppliedCapacity, to: Capacity) -> AppliedCapacity {
    let kept = |figure: Option<i64>, to| figure.filter(|figure| applied.read_back || *figure == to);
    AppliedCapacity {
        read_cu: kept(applied.read_cu, to.read_cu),
        write_cu: kept(applied.write_cu, to.write_cu),
        ..applied
    }
}

/// The record, noting whether the listing shows its figures.
pub(crate) fn compared(applied: AppliedCapacity, listed: Capacity) -> AppliedCapacity {
    let shown = (applied.read_cu, applied.write_cu) == (Some(listed.read_cu), Some(listed.write_cu));
    AppliedCapacity { read_back: applied.read_back || shown, ..applied }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figures(read_cu: i64, write_cu: i64) -> Capacity {
        Capacity { volume_gb: 1, read_cu, write_cu }
    }

    fn reads(read_cu: i64) -> Reservation {
        Reservation { read_cu: Some(read_cu), ..Reservation::default() }
    }

    #[test]
    fn a_listing_that_never_showed_the_figures_is_not_believed() {
        let listed = figures(999, 777);
        let record = Some(compared(applied(figures(200, 50)), listed));
        assert_eq!(resize(reads(200), record, listed), Ok(None));
        assert_eq!(resize(reads(300), record, listed), Ok(Some(figures(300, 50))));
    }

    #[test]
    fn a_listing_that_did_shows_changes_by_hand() {
        let record = Some(compared(applied(figures(200, 50)), figures(200, 50)));
        assert_eq!(resize(reads(200), record, figures(200, 70)), Ok(None));
        assert_eq!(resize(reads(200), record, figures(100, 70)), Ok(Some(figures(200, 70))));
    }

    #[test]
    fn a_figure_that_is_neither_asked_nor_known_is_never_sent() {
        assert_eq!(resize(Reservation::default(), None, figures(999, 777)), Ok(None));
        assert_eq!(resize(reads(200), None, figures(200, 777)), Ok(None));
        assert_eq!(resize(reads(300), None, figures(200, 26)), Ok(Some(figures(300, 26))));
        assert_eq!(resize(reads(300), None, figures(200, 777)), Err(Cause::UnknownCapacity("write CU")));
    }

    #[test]
    fn after_a_resize_that_may_have_half_happened_the_old_figure_is_set_again() {
        let record = Some(unsettled(applied(figures(200, 50)), figures(300, 50)));
        assert_eq!(resize(reads(200), record, figures(999, 777)), Ok(Some(figures(200, 50))));
    }
}
