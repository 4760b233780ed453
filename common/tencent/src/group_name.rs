//! The table group itself: whether it exists, what it is called, and making it. Nothing deletes one.

use std::slice;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::{
    Error, Group,
    paging::{Listed, Listing},
    shared_reads::Ask,
};

const DESCRIBE: &str = "DescribeTableGroups";

impl Group {
    /// Its name. A cluster or group that does not exist is [`Error::GroupNotFound`].
    pub async fn name(&self) -> Result<String, Error> {
        let (id, mut query) =
            (&self.location.table_group_id, json!({ "ClusterId": self.location.cluster_id }));
        let ids = slice::from_ref(id);
        let ask =
            Ask { action: DESCRIBE, query: query.clone(), member: "TableGroupIds", ids, items: 1, bulk: 0.0 };
        let listed: Vec<GroupInfo> = match self.read_shared(ask).await {
            Some(listed) => listed,
            None => {
                query["TableGroupIds"] = json!(ids);
                self.list(DESCRIBE, Listing::Current, query).await?
            }
        };
        let ours = listed.into_iter().find(|group| group.table_group_id == *id);
        ours.map(|group| group.table_group_name).ok_or_else(|| Error::GroupNotFound(self.location.clone()))
    }

    /// Succeeds if it exists and is called `name`.
    pub async fn check_name(&self, name: &str) -> Result<(), Error> {
        match self.name().await? {
            found if found == name => Ok(()),
            found => Err(self.clash(name, self.location.table_group_id.clone(), &found)),
        }
    }

    /// Creates it, unless it exists under this name. It is safe to call again, and from several places at once:
    /// the request always names the id, which the service gives out only once.
    pub async fn ensure(&self, name: &str) -> Result<(), Error> {
        let (cluster, id) = (&self.location.cluster_id, &self.location.table_group_id);
        // Nothing promises that names are unique. This also stops a service that ignored the id after one group.
        let query = json!({ "ClusterId": cluster, "Filters": [{ "Name": "TableGroupName", "Value": name }] });
        let mut namesakes: Vec<GroupInfo> = self.list(DESCRIBE, Listing::Current, query).await?;
        namesakes.retain(|group| group.table_group_name == name);
        if namesakes.iter().any(|group| group.table_group_id == *id) {
            return Ok(());
        } else if let Some(other) = namesakes.pop() {
            return Err(self.clash(name, other.table_group_id, name));
        }

        let body = json!({ "ClusterId": cluster, "TableGroupId": id, "TableGroupName": name });
        let created = self.write::<IgnoredAny>("CreateTableGroup", &body).await;
        // Whatever the reply, or its absence, says: someone else may have been first.
        match (self.check_name(name).await, created) {
            (Err(Error::GroupNotFound(_)), Err(refusal)) => Err(refusal),
            (checked, _) => checked,
        }
    }

    fn clash(&self, wanted: &str, found_id: String, found_name: &str) -> Error {
        /// Twice what the service allows.
        const LONGEST_NAME: usize = 64;
        Error::GroupClash {
            wanted: (self.location.table_group_id.clone(), wanted.to_owned()).into(),
            found: (found_id, found_name.chars().take(LONGEST_NAME).collect()).into(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GroupInfo {
    table_group_id: String,
    #[serde(default)]
    table_group_name: String,
}

impl Listed for GroupInfo {
    type Key = String;

    fn key(&self) -> String {
        self.table_group_id.clone()
    }
}
