# What the objects' names start with. Empty is the release's name, followed by the chart's alias if it has one.
fullnameOverride: ""

# The operator for resources with a configMapTemplate.
owned:
  enabled: true
  # A whole image reference, such as one with a digest. It replaces image.registry and image.tag.
  image: ""

# The operator for resources with a configMapRef.
external:
  enabled: true
  image: ""

crd:
  # The CRD, the policy that refuses an older one, and the roles that extend view, edit and admin to it. They are
  # upgraded with the chart, and stay when it is uninstalled. Turn this off in all but one release of a cluster.
  install: true

# The images are REGISTRY/owned-operator:TAG and REGISTRY/external-operator:TAG, as `cargo xtask image` builds them.
image:
  registry: localhost
  tag: 0.2.0
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

# Serve only these namespaces, which must exist, with a Role in each. With none, all are served with a ClusterRole.
namespaces: []

# One Deployment of each operator for each shard, such as {name: a, selector: shard=a}. Keep the selectors disjoint.
shards: []

highAvailability:
  # Runs standbys, spread over nodes, with a PodDisruptionBudget.
  enabled: false
  replicas: 2

flowSchema:
  # Moves the Lease's requests to the leader-election priority level. It is cluster-wide.
  enabled: false

servers:
  # Grants list and watch on pods wherever resources are served. spec.servers needs it.
  enabled: false

approvers:
  # Setting spec.approvedPlan or deletionPolicy: Ephemeral needs the verb approve, wherever resources are served.
  # The ClusterRole RELEASE-approvers.NAMESPACE has it.
  enabled: false

tencent:
  # Grants get on Secrets wherever resources are served. spec.target.credentialsSecretRef needs it.
  readSecrets: false
  # Empty means the public endpoints.
  endpoint: ""
  stsEndpoint: ""
  # Keyless login on TKE. Whoever can write a Tcaplus in one of these namespaces can use the role.
  identity:
    roleArn: ""
    namespaces: []
    audience: sts.cloud.tencent.com
    tokenExpiration: 86400

# HTTPS_PROXY, HTTP_PROXY and NO_PROXY, for calls to Tencent Cloud. The API server is always reached directly.
proxy:
  # Such as http://user:password@proxy.example.com:3128. The chart keeps it in a Secret.
  url: ""
  # Or a Secret of your own, in the release's namespace, that holds the URL.
  existingSecret:
    name: ""
    key: url
  noProxy: []

monitoring:
  # A PodMonitor and alerts for each Deployment, and the dashboard. It needs the Prometheus Operator's CRDs.
  enabled: false
  # For the PodMonitors and PrometheusRules, such as the label that your Prometheus selects them by.
  labels: {}
  alerts: true
  dashboard:
    enabled: true
    # Of the ConfigMap, for Grafana's sidecar.
    labels:
      grafana_dashboard: "1"
    annotations: {}

resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 512Mi

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# With none, highAvailability spreads over nodes. One without a labelSelector gets that of its Deployment.
topologySpreadConstraints: []
priorityClassName: ""

podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

# Every flag has a variable, such as {name: TCAPLUS_RESYNC, value: 30m}.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
