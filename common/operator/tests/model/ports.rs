//! [`Cluster`] and [`Service`] in memory. Each call is a point at which a reconcile can fail, pause or die.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    rc::Rc,
};

use jiff::{SignedDuration, Timestamp};
use tcaplus_api::{Action, LabelSelector, RECYCLE_FINALIZER, Tcaplus, TcaplusStatus};
use tcaplus_operator::{
    ApiError, Loaded,
    steps::{Cluster, Failure, Lookup, Memory, Service, Since, Uploaded},
};
use tcaplus_planner::{
    Application, Batch, Call, Desired, Follower, ListedTable, Observed, OldPods, Pods, PodsUnknown, Proposal,
    Record, Reply, StoredFile, Task, Turn,
};
use tcaplus_runtime::offload::Offload;
use tcaplus_schema::UploadFile;
use tcaplus_tencent::{Error, FileId};

use crate::{
    api::{Key, is_deleted, reason, uid},
    files,
    group::{Group, Job, Request, Sender},
    rules::View,
    servers,
    state::State,
    story::{Fault, Io, Mishap},
    tally::Count,
};

/// What one reconcile's two ports share.
pub struct Wire {
    state: Rc<RefCell<State>>,
    key: Key,
    view: RefCell<View>,
    fault: Cell<Option<Fault>>,
    /// The service's files as the reconcile began.
    queued_files: Vec<StoredFile>,
    /// Tells a reconcile that is pending because its process has died from one that is paused.
    pub has_crashed: Cell<bool>,
}

impl Wire {
    pub fn new(state: &Rc<RefCell<State>>, key: Key, object: Tcaplus, fault: Option<Fault>) -> Rc<Self> {
        let (name, earlier) = (key.1.name(key.0), state.borrow().earlier(key.0, &object));
        let (files, tables, touches, gone) = Default::default();
        let was_at_work = object
            .status
            .as_ref()
            .is_some_and(|it| it.waiting.is_none() && !reason(it).is_some_and(|it| it.is_ready()));
        let view = RefCell::new(View {
            name,
            object,
            files,
            tables,
            touches,
            earlier,
            gone,
            has_written: false,
            has_old_listing: false,
            saw_new_servers: false,
            saw_window: false,
            was_at_work,
            unrecorded: Vec::new(),
        });
        Rc::new(Self {
            state: state.clone(),
            key,
            view,
            fault: Cell::new(fault),
            queued_files: state.borrow().groups[key.0].files.iter().map(|it| it.stored.clone()).collect(),
            has_crashed: Cell::new(false),
        })
    }

    /// Makes one call. `act` is told whether the request is late, and is not run if it never arrives.
    async fn call<T>(&self, io: Io, act: impl FnOnce(&mut State, &mut View, bool) -> T) -> Result<T, Mishap> {
        let mishap = self.next_mishap(io);
        match mishap {
            Some(Mishap::PauseBefore) => self.stop(false).await,
            Some(Mishap::CrashBefore) => self.stop(true).await,
            // The service stores files even when it refuses them.
            Some(Mishap::Rejected) if io != Io::Upload => return Err(Mishap::Rejected),
            Some(mishap @ (Mishap::Refused | Mishap::Failed | Mishap::RequestLost)) => return Err(mishap),
            _ => {}
        }
        let is_late = matches!(mishap, Some(Mishap::Late | Mishap::CrashWhileLate));
        let result = act(&mut self.state.borrow_mut(), &mut self.view.borrow_mut(), is_late);
        match mishap {
            Some(Mishap::PauseAfter) => self.stop(false).await,
            Some(Mishap::CrashAfter | Mishap::CrashWhileLate) => self.stop(true).await,
            Some(
                mishap @ (Mishap::Rejected | Mishap::FailedWithEffect | Mishap::ReplyLost | Mishap::Late),
            ) => {
                return Err(mishap);
            }
            _ => {}
        }
        Ok(result)
    }

    fn next_mishap(&self, io: Io) -> Option<Mishap> {
        let Fault(mishap, _, calls_before) = self.fault.get().filter(|fault| fault.1 == io)?;
        self.fault.set(calls_before.checked_sub(1).map(|rest| Fault(mishap, io, rest)));
        (calls_before == 0).then(|| {
            self.state.borrow_mut().tally.add(Count::Faults);
            mishap
        })
    }

    async fn stop(&self, for_good: bool) {
        self.has_crashed.set(for_good);
        self.state.borrow_mut().tally.add(if for_good { Count::Crashes } else { Count::Pauses });
        futures::pending!();
    }

    async fn read<T>(&self, read: impl FnOnce(&Group) -> T) -> Result<T, Error> {
        self.call(Io::Read, |state, _, _| read(&state.groups[self.key.0])).await.map_err(cloud_error)
    }
}

fn cloud_error(mishap: Mishap) -> Error {
    let code = match mishap {
        Mishap::Refused => "RequestLimitExceeded",
        Mishap::Rejected => "InvalidParameterValue",
        Mishap::Failed | Mishap::FailedWithEffect => "InternalError",
        _ => return Error::NoReply,
    };
    Error::Service {
        action: "Model",
        fault: tcaplus_tencent::Fault { code: code.into(), message: String::new() },
    }
}

fn api_error(mishap: Mishap) -> ApiError {
    match mishap {
        Mishap::Refused => conflict(),
        Mishap::Failed | Mishap::FailedWithEffect => {
            ApiError::Refused { code: 500, message: "etcd failed".into() }
        }
        _ => ApiError::TimedOut(std::time::Duration::from_secs(30)),
    }
}

fn conflict() -> ApiError {
    ApiError::Refused { code: 409, message: "the object has been modified".into() }
}

pub struct Kubernetes {
    wire: Rc<Wire>,
    object: Tcaplus,
    memory: Rc<Memory>,
    offload: Offload,
}

impl Kubernetes {
    pub fn new(wire: Rc<Wire>, memory: Rc<Memory>) -> Self {
        let object = wire.view.borrow().object.clone();
        Self { wire, object, memory, offload: Offload::default() }
    }

    fn stored(&mut self, stored: Result<Option<Tcaplus>, Mishap>) -> Result<(), ApiError> {
        self.object = stored.map_err(api_error)?.ok_or_else(conflict)?;
        self.wire.view.borrow_mut().object = self.object.clone();
        Ok(())
    }
}

impl Cluster for Kubernetes {
    type Service = Tencent;

    fn resource(&self) -> &Tcaplus {
        &self.object
    }

    fn memory(&self) -> Rc<Memory> {
        self.memory.clone()
    }

    fn offload(&self) -> &Offload {
        &self.offload
    }

    fn now(&self) -> Timestamp {
        let now = self.wire.state.borrow().now;
        self.wire.view.borrow_mut().saw_window |= servers::is_open(now);
        now
    }

    async fn load(&mut self) -> Result<Loaded, ApiError> {
        let realm = self.wire.key.0;
        let load = |state: &mut State, view: &mut View, _| {
            view.files = Some(state.files(realm));
            state.witnesses[realm].wants(view, &state.groups[realm], &state.plans);
            files::source(state.files(realm))
        };
        Ok(Loaded::Files {
            source: self.wire.call(Io::Read, load).await.map_err(api_error)?,
            version: String::new(),
        })
    }

    async fn set_finalizer(&mut self, wanted: bool) -> Result<(), ApiError> {
        if self.object.metadata.finalizers.is_some() == wanted {
            return Ok(());
        }
        let (key, mut object) = (self.wire.key, self.object.clone());
        object.metadata.finalizers = wanted.then(|| vec![RECYCLE_FINALIZER.into()]);
        let write = |state: &mut State, _: &mut View, _| {
            state.api.is_current(key, &object).then(|| state.api.store(key, object))
        };
        let stored = self.wire.call(Io::Status, write).await;
        self.stored(stored)
    }

    async fn write_status(&mut self, status: TcaplusStatus) -> Result<(), ApiError> {
        let key = self.wire.key;
        let write = |state: &mut State, view: &mut View, is_late| {
            if is_late {
                state.late_statuses.push((key, view.clone(), status));
                return None;
            }
            state.write_status(key, view, status).inspect(|_| view.has_written = true)
        };
        let stored = self.wire.call(Io::Status, write).await;
        self.stored(stored)
    }

    fn warn_of_tables(&self, _: &str) {}

    async fn turn(&self, proposal: Proposal) -> Result<Turn, ApiError> {
        let Tcaplus { metadata, spec, .. } = &self.object;
        let follower = Follower {
            name: metadata.name.clone().unwrap_or_default(),
            rollout: spec.rollout.clone().expect("only a follower asks"),
            config_map: spec.config_map_name().unwrap_or_default().into(),
            proposal: Rc::new(proposal),
        };
        let ask = |state: &mut State, view: &mut View, _| {
            view.earlier = state.earlier(self.wire.key.0, &self.object);
            state
                .api
                .peers
                .turns([&follower], &|selector| state.index(selector).map(Pods::readiness), state.now)
                .remove(0)
        };
        self.wire.call(Io::Read, ask).await.map_err(api_error)
    }

    async fn old_pods(
        &self,
        selector: &LabelSelector,
        digest: Option<&str>,
    ) -> Result<Result<OldPods, PodsUnknown>, ApiError> {
        let ask = |state: &mut State, view: &mut View, _| {
            view.saw_new_servers = state.may_read_pods && !state.servers[self.wire.key.0].has_old(view.files);
            state.index(selector).map(|pods| digest.map(|digest| pods.old(digest)).unwrap_or_default())
        };
        self.wire.call(Io::Read, ask).await.map_err(api_error)
    }

    async fn look_up(&self, resource: &str) -> Result<Lookup, ApiError> {
        let look = |state: &mut State, view: &mut View, _| {
            let Some((_, found)) = state.api.all().find(|((realm, alias), _)| alias.name(*realm) == resource)
            else {
                view.gone.push(resource.into());
                return Lookup::Gone;
            };
            Lookup::Exists(found.spec.target.as_ref().and_then(|target| target.adopt_from.clone()))
        };
        self.wire.call(Io::Read, look).await.map_err(api_error)
    }

    async fn connect(&self, _: &Desired) -> Result<Tencent, Failure> {
        let log_in = |state: &mut State, view: &mut View, _| {
            if is_deleted(&view.object) {
                state.witnesses[self.wire.key.0].wants(view, &state.groups[self.wire.key.0], &state.plans);
            }
        };
        self.wire.call(Io::Read, log_in).await.map_err(cloud_error)?;
        Ok(Tencent(self.wire.clone()))
    }
}

pub struct Tencent(Rc<Wire>);

impl Service for Tencent {
    type Upload = Vec<(StoredFile, files::Shapes)>;

    fn patience(&self) -> SignedDuration {
        SignedDuration::from_secs(60)
    }

    fn request_lifetime(&self) -> SignedDuration {
        SignedDuration::from_mins(10)
    }

    async fn applications(&self, ids: Option<&[String]>) -> Result<Vec<Application>, Error> {
        let is_wanted = |it: &&Application| ids.is_none_or(|ids| ids.contains(&it.id));
        self.0.read(|group| group.applications().filter(is_wanted).cloned().collect()).await
    }

    async fn tasks(&self, ids: &[String]) -> Result<Vec<Task>, Error> {
        self.0.read(|group| group.tasks(|task| ids.contains(&task.id))).await
    }

    async fn search_tasks(&self, since: Timestamp) -> Result<Vec<Task>, Error> {
        self.0
            .read(|group| {
                group.tasks(|task| task.started >= Some(since) || task.action == Some(Action::Recycle))
            })
            .await
    }

    async fn live(&self, _: usize) -> Result<Vec<ListedTable>, Error> {
        let list = |state: &mut State, view: &mut View, _| {
            let group = &state.groups[self.0.key.0];
            (view.tables, view.touches) = (Some(group.tables.clone()), group.touches);
            state.listings.insert(self.0.key, (group.tables.clone(), group.touches, state.now));
            view.has_old_listing = false;
            group.list(false)
        };
        self.0.call(Io::Read, list).await.map_err(cloud_error)
    }

    /// The other tables stay in view as they were last listed.
    async fn find_live(&self, names: &[&str]) -> Option<Vec<ListedTable>> {
        let find = |state: &mut State, view: &mut View, _| {
            let group = &state.groups[self.0.key.0];
            let found = Vec::from_iter(group.list(false).into_iter().filter(|it| names.contains(&&*it.name)));
            let (tables, touches, listed_at) =
                state.listings.get_mut(&self.0.key).filter(|_| found.len() == names.len())?;
            for index in names.iter().map(|name| files::index(name)) {
                tables.retain(|table| table.index != index);
                tables.extend(group.tables.iter().filter(|table| table.index == index).cloned());
                touches[index] = group.touches[index];
            }
            if view.tables.replace(tables.clone()).is_none() {
                state.tally.add(Count::FollowUps);
                view.has_old_listing = state.now.duration_since(*listed_at).as_secs() > 10;
            }
            view.touches = *touches;
            Some(found)
        };
        self.0.call(Io::Read, find).await.ok()?
    }

    async fn bin(&self) -> Result<Vec<ListedTable>, Error> {
        self.0.read(|group| group.list(true)).await
    }

    async fn read_schemas(
        &self,
        observed: &mut Observed,
        ids: &BTreeSet<String>,
        _: &Record,
    ) -> Result<(), Error> {
        let Observed { live, bin, .. } = observed;
        let read = |group: &Group| {
            for table in
                live.iter_mut().chain(bin.iter_mut().flatten()).filter(|table| ids.contains(&table.id))
            {
                let (index, file) = (files::index(&table.name), &table.files[0]);
                let text = group.text(file).ok_or(Error::FileNotFound(FileId(file.id)))?;
                table.schema =
                    Ok(files::schema(index, files::read(text)[index].expect("its file declares it")));
            }
            Ok(())
        };
        self.0.read(read).await?
    }

    async fn files(&self, since: Since, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<StoredFile>, Error> {
        let now = self.0.read(|group| Vec::from_iter(group.files.iter().map(|it| it.stored.clone()))).await?;
        let all = if since == Since::Queued { &self.0.queued_files } else { &now };
        Ok(all.iter().filter(|it| is_wanted(&it.name)).cloned().collect())
    }

    async fn download(&self, files: &[StoredFile]) -> Result<Vec<String>, Error> {
        let text = |group: &Group, file: &StoredFile| {
            group.text(file).map(Into::into).ok_or(Error::FileNotFound(FileId(file.id)))
        };
        self.0.read(|group| files.iter().map(|file| text(group, file)).collect()).await?
    }

    fn lacks_group(&self) -> bool {
        false
    }

    async fn create_group(&self) -> Result<(), Error> {
        unreachable!("every group exists")
    }

    async fn upload(
        &self,
        batch: Option<&Batch>,
        copy: Option<&UploadFile>,
    ) -> Result<Uploaded<Self::Upload>, Error> {
        let files = batch.map_or(&[][..], |batch| &batch.files);
        let store = |state: &mut State, view: &mut View, is_late| {
            let group = &mut state.groups[self.0.key.0];
            if is_late {
                state.tally.add(Count::LateCalls);
                group.delay(Request::Upload(files.iter().chain(copy).cloned().collect()));
                return Default::default();
            }
            let mut store = |file| {
                let is_recorded = view.has_written && Some(file) != copy;
                let stored = group.store(file, is_recorded.then(|| uid(&view.object)));
                view.unrecorded.extend((!is_recorded).then_some(stored.id));
                stored
            };
            (Vec::from_iter(files.iter().map(&mut store)), copy.map(store))
        };
        let (stored, copy) = match (self.0.call(Io::Upload, store).await, batch) {
            (Err(Mishap::Rejected), Some(batch)) => {
                let fault =
                    tcaplus_planner::Fault { message: "the files are refused".into(), transient: false };
                let refused = batch.calls.iter().map(|call| (call.table.clone(), fault.clone())).collect();
                return Ok(Uploaded { upload: Vec::new(), files: Vec::new(), copy: None, refused });
            }
            (stored, _) => stored.map_err(cloud_error)?,
        };
        let upload = stored.iter().cloned().zip(files.iter().map(|file| files::read(&file.text))).collect();
        Ok(Uploaded { upload, files: stored, copy, refused: Vec::new() })
    }

    async fn submit(&self, calls: &[Call], upload: Option<&Self::Upload>) -> Result<Vec<Reply>, Error> {
        let realm = self.0.key.0;
        let send = |state: &mut State, view: &mut View, is_late| {
            let one = |call: &Call| {
                let (table, id, write) = (files::index(&call.table), call.id.clone(), call.write.clone());
                let file = upload
                    .into_iter()
                    .flatten()
                    .find_map(|(file, shapes)| Some((file.clone(), shapes[table]?)));
                let job = state.job(realm, view, Job { table, id, write, file, sender: Sender::default() });
                state.tally.add(Count::Calls);
                if is_late {
                    state.tally.add(Count::LateCalls);
                    state.groups[realm].delay(Request::Job(job.into()));
                    return Reply::Unanswered;
                }
                state.in_group(realm, |group| group.receive(job))
            };
            calls.iter().map(one).collect()
        };
        self.0.call(Io::Submit, send).await.map_err(cloud_error)
    }

    async fn delete_files(&self, files: &[StoredFile]) -> Result<Vec<i64>, Error> {
        let delete = |state: &mut State, _: &mut View, is_late| match is_late {
            true => state.groups[self.0.key.0].delay(Request::DeleteFiles(files.into())),
            false => state.groups[self.0.key.0].delete_files(files),
        };
        self.0.call(Io::Prune, delete).await.map_err(cloud_error)?;
        Ok(files.iter().map(|file| file.id).collect())
    }
}
