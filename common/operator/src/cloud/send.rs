//! Makes a decision's calls, each at most once, and tells it what came of them.

use jiff::Timestamp;
use tcaplus_api::Action;
use tcaplus_sync::{Call, Change, Decision, Desired, Fault, Reply};
use tcaplus_tencent::{BATCH, Capacity, Error, Group, NewFile, NewTable, Outcome, Request, Table, Upload};

use super::{failure::fault, observe::Sight, prune::Uploads};

/// Stops at the first sign that the service is in trouble, and returns it.
pub(super) async fn all(
    group: &Group,
    desired: &Desired,
    decision: &mut Decision,
    (sight, uploads): (&Sight, &Uploads),
) -> Result<(), Error> {
    let mut calls = decision.calls().to_vec();
    let kind = |call: &Call| call.change.action().map(|action| action as u8);
    calls.sort_by_key(kind);

    let mut trouble = None;
    for alike in calls.chunk_by(|a, b| kind(a) == kind(b)) {
        let upload =
            if trouble.is_none() { upload(group, desired, alike, (sight, uploads)).await } else { Ok(None) };
        for batch in alike.chunks(BATCH) {
            let replies = match &upload {
                _ if trouble.is_some() => Ok(vec![Reply::NotSent; batch.len()]),
                Err(error) => Err((error.clone(), false)),
                Ok(upload) => request(group, desired, batch, upload.as_ref()).await.map_err(|error| {
                    let may_have_happened = error.may_have_happened();
                    (error, may_have_happened)
                }),
            };
            let replies = replies.unwrap_or_else(|(error, may_have_happened)| {
                let fault = Fault { message: error.to_string(), transient: error.is_transient() };
                trouble = Some(error).filter(Error::is_transient);
                vec![Reply::Failed { fault, may_have_happened }; batch.len()]
            });
            batch
                .iter()
                .zip(replies)
                .for_each(|(call, reply)| decision.settle(call, reply, Timestamp::now()));
        }
    }
    trouble.map_or(Ok(()), Err)
}

/// Uploads the files that calls of one kind need, if they need any. A missing group is created first.
async fn upload(
    group: &Group,
    desired: &Desired,
    calls: &[Call],
    (sight, uploads): (&Sight, &Uploads),
) -> Result<Option<Upload>, Error> {
    let (Some(compiled), Some(action @ (Action::Create | Action::Alter))) =
        (&desired.files, calls[0].change.action())
    else {
        return Ok(None);
    };
    if let Some(name) = &sight.missing_group {
        group.ensure(name).await?;
    }
    let names: Vec<&str> = calls.iter().map(|call| call.table.as_str()).collect();
    let files = compiled.upload(&names, desired.owner.file_prefix()).into_iter();
    let files: Vec<NewFile> = files.map(|file| NewFile { name: file.name, text: file.text }).collect();
    let upload = match action {
        Action::Create => group.verify(&files).await,
        _ => group.compare(&files, &Vec::from_iter(&tables(calls))).await,
    };
    uploads.sent(&upload);
    upload.map(Some)
}

/// Sends calls of one kind as one request.
async fn request(
    group: &Group,
    desired: &Desired,
    calls: &[Call],
    upload: Option<&Upload>,
) -> Result<Vec<Reply>, Error> {
    let tables = tables(calls);
    let (mut new, mut resizes, mut memos) = (Vec::new(), Vec::new(), Vec::new());
    for (table, call) in tables.iter().zip(calls) {
        match call.change.clone() {
            Change::Create { capacity, memo } => {
                new.push(NewTable { name: table.name.clone(), capacity: reserved(capacity), memo })
            }
            Change::Resize(capacity) => resizes.push((table, reserved(capacity))),
            Change::SetMemo(memo) => memos.push((table, memo)),
            Change::Alter | Change::Recover | Change::Recycle => {}
        }
    }
    let tables = Vec::from_iter(&tables);
    let uploaded = || upload.expect("only files ask for a create or an alter");
    let request = match calls[0].change {
        Change::Create { .. } => Request::Create(uploaded(), &new),
        Change::Alter => Request::Modify(uploaded(), &tables),
        Change::Resize(_) => Request::Resize(&resizes),
        Change::SetMemo(_) => Request::SetMemos(&memos),
        Change::Recover => Request::Recover(&tables),
        Change::Recycle => Request::Recycle(&tables),
    };
    let mut replies: Vec<Reply> = group.submit(request).await?.into_iter().map(reply).collect();

    // The service states no limit for a memo, and a mark that it dropped in silence would be sent for ever.
    if !memos.is_empty() {
        let live = group.list_live(usize::MAX).await?;
        for ((table, sent), reply) in memos.iter().zip(&mut replies) {
            let lacks_mark =
                |live: &Table| live.id == table.id && !desired.owner.keeps_mark(sent, &live.memo);
            if *reply == Reply::Done && live.iter().any(lacks_mark) {
                *reply = Reply::MarkNotKept;
            }
        }
    }
    Ok(replies)
}

fn tables(calls: &[Call]) -> Vec<Table> {
    let table = |call: &Call| Table {
        name: call.table.clone(),
        id: call.id.clone().unwrap_or_default(),
        ..Table::default()
    };
    calls.iter().map(table).collect()
}

fn reserved(tcaplus_sync::Capacity { volume_gb, read_cu, write_cu }: tcaplus_sync::Capacity) -> Capacity {
    Capacity { volume_gb, read_cu, write_cu }
}

fn reply(outcome: Outcome) -> Reply {
    match outcome {
        Outcome::Tasks(tasks) => Reply::Tasks(tasks),
        Outcome::Application(id) => Reply::Application(id),
        Outcome::Done => Reply::Done,
        Outcome::Refused(refusal) => Reply::Refused(fault(&refusal)),
        Outcome::Unknown => Reply::Unknown,
    }
}
