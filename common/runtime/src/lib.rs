//! What a controller needs from Kubernetes and from its process. It knows nothing of tables.
//!
//! A [`watch`] delivers events, a [`filter`] drops some, and the [`queue`] says who is reconciled next. Every call
//! goes through [`api_server`], whose writes stop when the [`lease`] is lost.
//!
//! All of it runs on one thread, so state is shared through `Rc` and `RefCell`, and no borrow is held across an
//! `await`. Only the [`logging`] and what is handed to [`offload`] leave that thread.

pub mod api_server;
mod backoff;
pub mod event;
pub mod filter;
pub mod heap;
pub mod key;
pub mod lease;
pub mod logging;
pub mod offload;
pub mod probes;
pub mod queue;
pub mod watch;
