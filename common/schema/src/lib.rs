//! Compiles TcaplusDB `.proto` files to tables, and judges changes between them.
//!
//! ```text
//! Files ──syntax──▶ trees ──link──▶ types ──dialect──▶ Schema ──guard──▶ Plan
//! ```
//!
//! The crate is pure: it knows no cluster, file system or clock. Its input is untrusted, so recursion
//! is bounded by [`limits`] and every step is linear in the size of the files.
//!
//! It reads protobuf itself, and is tested against `protoc`. A general compiler links
//! `descriptor.proto` and builds full descriptors for each edit, which costs more than all the rest
//! of a reconcile, and its worst inputs would set the operators' memory limit.
//!
//! ```
//! use tcaplus_schema::{Files, Verdict, compare, compile};
//!
//! let schema = |fields: &str| {
//!     let text = format!(
//!         r#"syntax = "proto3";
//!            import "tcaplusservice.optionv1.proto";
//!            message player {{
//!              option (tcaplusservice.tcaplus_primary_key) = "id";
//!              {fields}
//!            }}"#
//!     );
//!     compile(&Files::from_iter([("game.proto".to_owned(), text.into_bytes())])).map(|c| c.schema)
//! };
//! let plan = compare(&schema("int64 id = 1; int32 gold = 2;")?, &schema("int64 id = 1;")?);
//! assert_eq!(plan.verdict(), Verdict::NeedsApproval);
//! # Ok::<(), tcaplus_schema::Invalid>(())
//! ```
//!
//! [`Compiled::locate`] gives each change's file and line. [`Schema::succeeding`] remembers what was
//! removed, [`Schema::keeping`] adds to the files what live tables keep, and [`Compiled::uploads`] turns
//! that into files again.
//!
//! # Picking a schema out of a tree
//!
//! Give each path its [`key_of`], and collect those into [`Keys`]. Start from the files that
//! [`may_declare_table`], and add what [`Keys::find`] gives for their [`imports`] until nothing is
//! new. Those [`Files`] resolve every import as the whole tree does.
//!
//! An import that is found only by its [base name](Found::BaseName) is no compiler warning: that is
//! how a flat ConfigMap is meant to work, and only a caller that sees the folders can doubt it.

#![warn(missing_docs)]

mod builtin;
mod compile;
mod diagnostic;
mod dialect;
mod files;
mod guard;
mod hash;
mod key;
pub mod limits;
mod link;
mod lookup;
mod model;
mod outline;
mod positions;
mod source;
mod syntax;
mod text;
mod upload;

pub use compile::{Compiled, compile, render};
pub use diagnostic::{Diagnostic, Invalid, Location, Severity};
pub use files::Files;
pub use guard::{Change, Keep, Plan, Rule, Verdict, compare};
pub use key::{KeyError, key_of, path_of};
pub use lookup::{Found, Keys};
pub use model::{DecodeError, Schema, Table, TableType};
pub use outline::{Import, imports, may_declare_table};
pub use text::Printable;
pub use upload::{Upload, UploadFile};
