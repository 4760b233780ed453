{{- range $operator := include "tcaplus.operators" . | fromYamlArray }}
{{- $owns := eq .variant "owned" }}
{{- $named := dict "app.kubernetes.io/name" .program }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" .name "namespace" $.Release.Namespace) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "tcaplus.metadata" (list $ .name $named) | nindent 2 }}
  {{- if $.Values.tencent.identity.roleArn }}
  annotations: {{- include "tcaplus.identityAnnotations" $.Values.tencent.identity | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "tcaplus.metadata" (list $ (print .name "-leader-election") $named) | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "tcaplus.metadata" (list $ (print .name "-leader-election") $named) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ .name }}-leader-election
subjects: {{- toYaml $subjects | nindent 2 }}
{{- range $namespace := $.Values.namespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" $operator.wideName "labels" (include "tcaplus.labels" (list $ $named) | fromYaml) }}
{{- if $namespace }}
{{- $_ := set $metadata "namespace" $namespace }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus]
    verbs: [{{ if $owns }}get, {{ end }}list, watch, patch]
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus/status]
    verbs: [patch]
  {{- if $owns }}
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus/finalizers]
    verbs: [update]
  {{- end }}
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch{{ if $owns }}, create, update, patch, delete{{ end }}]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  {{- if ($.Values.servers).enabled }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  {{- end }}
  {{- if $.Values.tencent.readSecrets }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $operator.wideName }}
subjects: {{- toYaml $subjects | nindent 2 }}
{{- end }}
{{- end }}
