//! What do people see? All of it is derived, and no decision reads it.

pub(crate) mod advice;
pub(crate) mod history;
pub(crate) mod report;
pub(crate) mod summary;
pub(crate) mod tables;
