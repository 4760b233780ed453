//! What does each table need next?
//!
//! [`survey`] identifies the tables ([`ownership`]), follows their requests ([`refresh`]) and has the guard judge
//! them. [`writes`] says what each needs, and [`calls`] which of that to send now. [`recall`] comes before all that
//! where the record may not know everything.

pub(crate) mod calls;
mod capacity;
mod failure;
pub(crate) mod managed;
pub(crate) mod marks;
pub(crate) mod observed;
pub(crate) mod ownership;
mod progress;
pub(crate) mod recall;
pub(crate) mod refresh;
pub(crate) mod removal;
pub(crate) mod survey;
pub(crate) mod tasks;
pub(crate) mod writes;
