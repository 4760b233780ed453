//! The planner through its public API. The model test in `tcaplus-operator` drives it through whole stories.

mod needs;
mod realm;
mod record;
mod servers;
mod waves;
mod windows;
