# Scraping, alerts and a dashboard for a cluster that runs the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - pod-monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: operator-dashboard
    namespace: system
    files: [tcaplus.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      # What Grafana's sidecar looks for.
      labels: {grafana_dashboard: "1"}
# The name, namespace, selector and job are those of the overlay's one Deployment.
replacements:
  - source: {kind: Deployment, fieldPath: metadata.namespace}
    targets:
      - select: {group: monitoring.coreos.com}
        fieldPaths: [metadata.namespace]
      - select: {kind: ConfigMap, name: operator-dashboard}
        fieldPaths: [metadata.namespace]
  - source: {kind: Deployment, fieldPath: metadata.name}
    targets:
      - select: {group: monitoring.coreos.com}
        fieldPaths: [metadata.name]
      - select: {kind: PrometheusRule}
        fieldPaths: [spec.groups.0.rules.*.expr]
        options: {delimiter: '"', index: 1}
      - select: {kind: ConfigMap, name: operator-dashboard}
        fieldPaths: [metadata.name]
  - source: {kind: Deployment, fieldPath: spec.selector}
    targets:
      - select: {kind: PodMonitor}
        fieldPaths: [spec.selector]
