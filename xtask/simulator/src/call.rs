//! A call as a test sees it, and what a test may do to it.

use std::time::{Duration, Instant};

use serde_json::Value;

/// A request that reached the simulator, whatever became of it.
#[derive(Clone, Debug)]
pub struct Call {
    /// Such as `CreateTables`.
    pub action: String,
    /// The request's JSON, or null if it was not JSON.
    pub body: Value,
    /// Whether the action changes anything. Uploads do.
    pub is_write: bool,
    /// When it arrived.
    pub at: Instant,
    /// The secret id that it claims.
    pub secret_id: String,
    /// The `Response` member of the reply once there is one, even if it was then lost.
    pub reply: Option<Value>,
}

impl Call {
    /// Whether the action changes tables, and not just the stored files or the groups.
    pub fn changes_tables(&self) -> bool {
        self.is_write && !self.action.ends_with("IdlFiles") && self.action != "CreateTableGroup"
    }

    /// The names of the tables that the request selects.
    pub fn tables(&self) -> Vec<&str> {
        let lists = ["SelectedTables", "TableQuotas", "TableMemos"].into_iter();
        let selected = lists.filter_map(|list| self.body[list].as_array()).flatten();
        selected.filter_map(|table| table["TableName"].as_str()).collect()
    }

    /// The code of the error that the call as a whole was answered with.
    pub fn error_code(&self) -> Option<&str> {
        self.reply.as_ref()?["Error"]["Code"].as_str()
    }
}

/// What a hook decides for a call. One that is carried out is so even if its caller has died meanwhile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Carry it out and reply.
    Serve,
    /// Wait, then carry it out and reply.
    Delay(Duration),
    /// Carry it out, then close the connection.
    LoseReply,
    /// Close the connection without carrying it out.
    LoseRequest,
    /// Close the connection, and carry it out only at [`deliver_late_calls`](crate::Handle::deliver_late_calls).
    Late,
    /// Carry it out, and leave the connection open and silent.
    Hang,
    /// Answer with this error code without carrying it out.
    Fail(&'static str),
    /// Carry it out, and still answer with this error code.
    ServeThenFail(&'static str),
    /// Answer with this HTTP status, as a gateway would, without carrying it out.
    Status(u16),
    /// Answer with this `Response` member without carrying it out.
    Reply(Value),
}
