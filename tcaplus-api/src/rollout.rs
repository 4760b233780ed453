use std::{collections::BTreeMap, fmt};

use kube::{KubeSchema, core::Expression};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The resources that go first.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rollout {
    /// Selects other Tcaplus resources in this namespace. A change waits until each of them, and each that they
    /// wait for, has it in its files and its tables, and is neither stalled nor suspended.
    pub after: LabelSelector,

    /// How long each of them must have had the change, such as 10m or 1h30m. For one with spec.servers it counts
    /// only while all those pods are Ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 2, max = 32), pattern(DURATION))]
    pub soak: Option<String>,
}

pub(crate) const DURATION: &str = "^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?([0-9]{1,6}ms)?$";

/// A Kubernetes label selector, with the checks that a CRD has to make for itself.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct LabelSelector {
    /// Labels that an object must have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32, "additionalProperties" = { "type": "string", "maxLength": 63, "pattern": VALUE }))]
    #[x_kube(validation = Rule::new(format!("self.all(key, key.matches('{KEY}'))")).message("keys must be label keys"))]
    pub match_labels: BTreeMap<String, String>,

    /// Requirements that an object must meet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub match_expressions: Vec<LabelRequirement>,
}

const KEY: &str = "^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$";
const VALUE: &str = "^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$";

/// A requirement on one label.
#[derive(KubeSchema, Serialize, Deserialize, Clone, Debug, PartialEq, Eq, Hash)]
#[x_kube(validation = Rule::new("(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)")
    .message("In and NotIn need values, and Exists and DoesNotExist take none"))]
pub struct LabelRequirement {
    /// The label's key.
    #[schemars(length(max = 317), pattern(KEY))]
    pub key: String,

    /// In, NotIn, Exists or DoesNotExist.
    pub operator: LabelOperator,

    /// For In and NotIn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000), inner(length(max = 63), pattern(VALUE)))]
    pub values: Vec<String>,
}

/// How a label is compared.
#[derive(JsonSchema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "documented variants would turn the CRD's enum into a oneOf")]
pub enum LabelOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelSelector {
    fn compiled(&self) -> kube::core::Selector {
        let equal =
            self.match_labels.iter().map(|(key, value)| Expression::Equal(key.clone(), value.clone()));
        let others =
            self.match_expressions.iter().cloned().map(|LabelRequirement { key, operator, values }| {
                match operator {
                    LabelOperator::In => Expression::In(key, values.into_iter().collect()),
                    LabelOperator::NotIn => Expression::NotIn(key, values.into_iter().collect()),
                    LabelOperator::Exists => Expression::Exists(key),
                    LabelOperator::DoesNotExist => Expression::DoesNotExist(key),
                }
            });
        equal.chain(others).collect()
    }

    /// A test of an object's labels.
    pub fn matcher(&self) -> impl Fn(&BTreeMap<String, String>) -> bool + use<> {
        let selector = self.compiled();
        move |labels| kube::core::SelectorExt::matches(&selector, labels)
    }
}

/// As `kubectl get -l` takes it.
impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.compiled().fmt(f)
    }
}
