//! Makes a decision's calls, each at most once and after the copy of the record, and tells it what came of them.

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::Action;
use tcaplus_planner::{Batch, Call, Decision, Fault, NewCopy, Reply};
use tcaplus_tencent::{BATCH, Error};

use super::{
    memory::Memory,
    ports::{Cluster, Service, Uploaded},
};

/// The service has no conditional write, so a look at the tables that is older than this is repeated first.
const FRESH_FOR: SignedDuration = SignedDuration::from_secs(5);
/// No call leaves later than this after it was recorded. The request's lifetime allows for that.
const SEND_WITHIN: SignedDuration = SignedDuration::from_mins(2);

pub(super) struct Sender<'a, C: Cluster> {
    cluster: &'a C,
    service: &'a C::Service,
    decision: &'a mut Decision,
    /// Until the service has it.
    copy: Option<NewCopy>,
    recorded_at: Timestamp,
    looked_at: Timestamp,
    /// The first sign that the service is in trouble, after which nothing more is sent.
    trouble: Option<Error>,
}

impl<'a, C: Cluster> Sender<'a, C> {
    pub fn new(cluster: &'a C, service: &'a C::Service, decision: &'a mut Decision) -> Self {
        let (copy, recorded_at) = (decision.copy(), decision.decided_at());
        // A create harms no table that is there. For any other write, only a look after the copy counts.
        let only_creates = decision.batches().iter().all(|batch| batch.action == Action::Create);
        let looked_at = if only_creates { recorded_at } else { Timestamp::MIN };
        Self { cluster, service, decision, copy, recorded_at, looked_at, trouble: None }
    }

    pub async fn send_all(mut self) -> Result<(), Error> {
        for batch in self.decision.batches().to_vec() {
            let uploaded = self.upload(&batch).await;
            for calls in batch.calls.chunks(BATCH) {
                let replies = match &uploaded {
                    Ok(uploaded) => self.request(calls, uploaded.as_ref()).await,
                    Err(error) => vec![self.failed(error.clone(), false); calls.len()],
                };
                let now = self.cluster.now();
                calls.iter().zip(replies).for_each(|(call, reply)| self.decision.settle(call, reply, now));
            }
        }
        self.cluster.memory().settle(self.decision.record());
        self.trouble.map_or(Ok(()), Err)
    }

    async fn upload(
        &mut self,
        batch: &Batch,
    ) -> Result<Option<Uploaded<<C::Service as Service>::Upload>>, Error> {
        if self.trouble.is_some() || batch.files.is_empty() && self.copy.is_none() {
            return Ok(None);
        }
        if self.service.lacks_group() {
            self.service.create_group().await?;
        }
        let batch = Some(batch).filter(|batch| !batch.files.is_empty());
        upload(self.service, &self.cluster.memory(), self.decision, batch, &mut self.copy).await.map(Some)
    }

    async fn request(
        &mut self,
        calls: &[Call],
        uploaded: Option<&Uploaded<<C::Service as Service>::Upload>>,
    ) -> Vec<Reply> {
        let refusal = |call: &Call| uploaded?.refusal(call);
        let accepted = Vec::from_iter(calls.iter().filter(|call| refusal(call).is_none()).cloned());
        let replies = match self.may_send(&accepted).await {
            Ok(true) => {
                self.service.submit(&accepted, uploaded.map(|it| &it.upload)).await.map_err(|it| (it, true))
            }
            Ok(false) => Ok(Vec::new()),
            Err(error) => Err((error, false)),
        };
        let replies =
            replies.unwrap_or_else(|(error, was_sent)| vec![self.failed(error, was_sent); accepted.len()]);
        let mut replies = replies.into_iter();
        let reply = |call| match refusal(call) {
            Some(fault) => Reply::Rejected(fault),
            None => replies.next().unwrap_or(Reply::NotSent),
        };
        calls.iter().map(reply).collect()
    }

    /// Whoever takes a table over sets its mark and then reads the copies, so either that one sees this request, or
    /// this one sees the mark. Each delete has a look of its own.
    async fn may_send(&mut self, calls: &[Call]) -> Result<bool, Error> {
        let Some(first) = calls.first().filter(|_| self.trouble.is_none() && self.copy.is_none()) else {
            return Ok(false);
        };
        let now = self.cluster.now();
        if first.write.action() == Action::Recycle || now.duration_since(self.looked_at) > FRESH_FOR {
            let all = self.decision.batches().iter().flat_map(|batch| &batch.calls);
            let unsent = Vec::from_iter(all.skip_while(|it| it.table != first.table));
            let live = match self.service.find_live(&Vec::from_iter(unsent.iter().map(|it| &*it.table))).await
            {
                Some(found) => found,
                None => self.service.live(usize::MAX).await?,
            };
            if !unsent.iter().all(|call| call.still_fits(&live)) {
                self.looked_at = Timestamp::MIN;
                return Ok(false);
            }
            self.looked_at = now;
        }
        Ok(self.cluster.now().duration_since(self.recorded_at) <= SEND_WITHIN)
    }

    fn failed(&mut self, error: Error, was_sent: bool) -> Reply {
        // A key that has just expired is no fault of the table's.
        let (fault, is_trouble) = (fault(&error), error.is_transient() || error.is_unknown_key());
        let reply = match was_sent && error.may_have_happened() {
            true if error.may_still_arrive() => Reply::Unanswered,
            true if fault.transient => Reply::Unclear,
            true => Reply::Refused(fault),
            false if is_trouble => Reply::NotSent,
            false => Reply::Rejected(fault),
        };
        self.trouble = self.trouble.take().or(is_trouble.then_some(error));
        reply
    }
}

/// With no call to make, brings the copy up to date if it lacks anything that a successor would need.
pub(super) async fn send_copy(
    service: &impl Service,
    memory: &Memory,
    decision: &mut Decision,
) -> Result<(), Error> {
    match &mut decision.copy() {
        None => Ok(()),
        copy => upload(service, memory, decision, None, copy).await.map(drop),
    }
}

/// Has the service check the files of a rebuild that waits for a person.
pub(super) async fn rehearse(service: &impl Service, memory: &Memory, decision: &mut Decision) {
    let Some(batch) = decision.rehearsal().cloned() else { return };
    let uploaded = upload(service, memory, decision, Some(&batch), &mut None).await;
    for call in &batch.calls {
        let refusal = uploaded.as_ref().map_or_else(|error| Some(fault(error)), |it| it.refusal(call));
        refusal
            .into_iter()
            .for_each(|fault| decision.settle(call, Reply::Rejected(fault), decision.decided_at()));
    }
}

fn fault(error: &Error) -> Fault {
    Fault { message: error.to_string(), transient: error.is_transient() }
}

/// Takes `copy` once the service has stored it.
async fn upload<S: Service>(
    service: &S,
    memory: &Memory,
    decision: &mut Decision,
    batch: Option<&Batch>,
    copy: &mut Option<NewCopy>,
) -> Result<Uploaded<S::Upload>, Error> {
    // The service stores files even when it refuses them, and then does not give their ids.
    let knew_all = memory.knows_all_files.replace(false);
    let uploaded = service.upload(batch, copy.as_ref().map(|copy| &copy.file)).await;
    let uploaded = uploaded.inspect_err(|_| decision.upload_failed())?;
    memory.add_files(uploaded.files.iter().chain(&uploaded.copy));
    memory.knows_all_files.set(knew_all && (batch.is_none() || !uploaded.files.is_empty()));
    match (&uploaded.copy, copy.take_if(|_| uploaded.copy.is_some())) {
        (Some(file), Some(copy)) => {
            decision.copied(copy, file.clone());
            memory.newest_copy.set(Some(decision.record().serial()));
        }
        _ if copy.is_some() && uploaded.refused.is_empty() => {
            return Err(Error::Malformed("does not list every uploaded file"));
        }
        _ => {}
    }
    Ok(uploaded)
}
