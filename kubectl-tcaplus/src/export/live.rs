//! Reads a table group's tables and their files from the service.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    env,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use tcaplus_tencent::{
    Credentials, FileContent, FileId, Location, Settings, StoredFile, Tencent, download_batches,
};
use tokio::runtime::Builder;

use crate::{args::Export, console};

/// Half of what the service allows, since an operator may share the key.
const CALLS_PER_SECOND: u32 = 10;

pub struct Group {
    /// Newest first.
    pub versions: Vec<Version>,
    /// Those that are not described in protobuf.
    pub other_tables: Vec<String>,
    pub memos: Vec<String>,
}

/// Files that were uploaded together, and the tables that hold them.
pub struct Version {
    pub files: Vec<Rc<FileContent>>,
    pub tables: Vec<String>,
}

pub fn read(args: &Export) -> Result<Group> {
    let endpoint = args.tencent_endpoint.clone().with_proxy_from_env()?;
    let settings = Settings { calls_per_second: CALLS_PER_SECOND, ..Settings::new(endpoint) };
    let location = Location {
        region: args.region.clone(),
        cluster_id: args.cluster_id.clone(),
        table_group_id: args.table_group_id.clone(),
    };
    let credentials = credentials()?;
    let runtime = Builder::new_current_thread().enable_all().build()?;
    // The fence is closed, so the client cannot write.
    let reading =
        async { fetch(Tencent::new(settings, Arc::new(|| false)).group(credentials, location)).await };
    runtime.block_on(reading).with_context(|| format!("cannot read table group {}", args.table_group_id))
}

fn credentials() -> Result<Credentials> {
    // The error for a value that is not text would quote it.
    let optional = |name| env::var_os(name).map(|value| value.to_string_lossy().into_owned());
    let required = |name| optional(name).with_context(|| format!("{name} is not set"));
    let (id, key) = (required("TENCENTCLOUD_SECRET_ID")?, required("TENCENTCLOUD_SECRET_KEY")?);
    Credentials::new(&id, &key, optional("TENCENTCLOUD_SECURITY_TOKEN").as_deref())
        .context("cannot use the TENCENTCLOUD_* variables")
}

async fn fetch(group: tcaplus_tencent::Group) -> Result<Group> {
    let bar = console::progress("Reading files", 0);
    bar.enable_steady_tick(Duration::from_millis(200));
    let is_proto = |file: &StoredFile| !file.language.eq_ignore_ascii_case("TDR");
    let live = group.list_live(usize::MAX).await?;
    if live.is_empty() {
        // A mistyped id looks just like an empty group.
        group.name().await?;
    }
    let live = live.into_iter().filter(|table| !table.is_recycled()).map(|mut table| {
        table.files.retain(|file| !tcaplus_planner::is_record_file(&file.name));
        table
    });
    let (listed, others): (Vec<_>, Vec<_>) =
        live.partition(|it| !it.files.is_empty() && it.files.iter().all(is_proto));

    let stored = BTreeMap::from_iter(listed.iter().flat_map(|it| &it.files).map(|file| (file.id, file)));
    bar.set_length(stored.len() as u64);
    let mut contents = HashMap::new();
    for batch in download_batches(stored.into_values()) {
        contents.extend(group.download(&batch).await?.into_iter().map(|file| (file.id, Rc::new(file))));
        bar.inc(batch.len() as u64);
    }

    let mut users: BTreeMap<BTreeSet<FileId>, Vec<String>> = BTreeMap::new();
    for table in &listed {
        users.entry(table.file_ids()).or_default().push(table.name.clone());
    }
    let mut versions = Vec::from_iter(users.into_iter().map(|(ids, tables)| Version {
        files: ids.iter().map(|id| Rc::clone(&contents[id])).collect(),
        tables,
    }));
    // Ids count upwards.
    versions.sort_by_key(|version| std::cmp::Reverse(version.files.last().map(|file| file.id)));
    Ok(Group {
        versions,
        other_tables: others.into_iter().map(|table| table.name).collect(),
        memos: listed.into_iter().map(|table| table.memo).collect(),
    })
}
