//! Ways to miss a change or to spin, all with the periodic resync off.

mod admission;
mod cluster;
mod overload;
mod requests;
mod restore;
mod rivals;
mod watches;
