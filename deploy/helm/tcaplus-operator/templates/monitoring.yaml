{{- if .Values.monitoring.enabled }}
{{- range include "tcaplus.deployments" . | fromYamlArray }}
{{- $metadata := include "tcaplus.metadata" (list $ .name .labels ($.Values.monitoring.labels | default dict)) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: {{- toYaml .labels | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      path: /metrics
      {{- /* A job for each shard, or one shard's leader would hide that another has none. */}}
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ .name }}
{{- if $.Values.monitoring.alerts }}
{{- $rules := $.Files.Get "files/alerts.yaml" | replace `job="operator"` (printf `job="%s", namespace="%s"` .name $.Release.Namespace) | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- $metadata | nindent 2 }}
spec: {{- toYaml $rules.spec | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tcaplus.metadata" (list $ (print (include "tcaplus.instance" $) "-operator-dashboard") (.labels | default dict)) | nindent 2 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  tcaplus.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
{{- end }}
