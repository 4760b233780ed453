//! Between the client's types and the planner's, which knows no client.

use tcaplus_api::Action;
use tcaplus_planner::{
    Application, ApplicationState, Capacity, Fault, Health, ListedTable, Reply, StoredFile, Task, TaskState,
};
use tcaplus_tencent::{self as tencent, FileId, Outcome, TaskProgress};

pub(super) fn application(tencent::Application { id, table, state }: tencent::Application) -> Application {
    let state = match state {
        tencent::ApplicationState::Pending => ApplicationState::Pending,
        tencent::ApplicationState::Submitted { task } => ApplicationState::Submitted(task),
        tencent::ApplicationState::Rejected | tencent::ApplicationState::Withdrawn => {
            ApplicationState::Declined
        }
    };
    Application { id, table, state }
}

pub(super) fn task(task: tencent::Task) -> Task {
    let action = match task.action.as_str() {
        "CreateTables" => Some(Action::Create),
        "ModifyTables" => Some(Action::Alter),
        "ModifyTableQuotas" => Some(Action::Resize),
        "RecoverRecycleTables" => Some(Action::Recover),
        "DeleteTables" => Some(Action::Recycle),
        _ => None,
    };
    let state = match task.progress {
        TaskProgress::Running if task.is_queued => TaskState::Queued,
        TaskProgress::Running => TaskState::Running,
        TaskProgress::Done => TaskState::Done,
        TaskProgress::Failed => TaskState::Failed(task.detail),
    };
    Task { id: task.id, table: task.table, action, started: task.started, state }
}

pub(super) fn table(table: tencent::Table) -> ListedTable {
    let tencent::Capacity { volume_gb, read_cu, write_cu } = table.capacity;
    ListedTable {
        health: match &table.error {
            _ if table.is_running() => Health::Running,
            Some(error) => Health::Broken(fault(error)),
            None => Health::Busy(table.status),
        },
        capacity: Capacity { volume_gb, read_cu, write_cu },
        files: table.files.iter().map(file).collect(),
        schema: Err("the service lists no file for it".into()),
        name: table.name,
        id: table.id,
        memo: table.memo,
    }
}

pub(super) fn file(file: &tencent::StoredFile) -> StoredFile {
    StoredFile { id: file.id.0, name: file.name.clone(), size: file.size }
}

pub(super) fn stored(StoredFile { id, name, size }: &StoredFile) -> tencent::StoredFile {
    let (language, extension) = ("PROTO".into(), "proto".into());
    tencent::StoredFile { id: FileId(*id), name: name.clone(), language, extension, size: *size }
}

pub(super) fn reserved(Capacity { volume_gb, read_cu, write_cu }: Capacity) -> tencent::Capacity {
    tencent::Capacity { volume_gb, read_cu, write_cu }
}

pub(super) fn fault(fault: &tencent::Fault) -> Fault {
    Fault { message: fault.to_string(), transient: fault.is_transient() }
}

pub(super) fn reply(outcome: Outcome) -> Reply {
    match outcome {
        Outcome::Tasks(tasks) => Reply::Tasks(tasks),
        Outcome::Application(id) => Reply::Application(id),
        Outcome::Done => Reply::Done,
        Outcome::Refused(refusal) => Reply::Refused(fault(&refusal)),
        Outcome::Unknown => Reply::Unclear,
    }
}
