{{/* What the names of this install start with. Under an alias, one release can hold the chart twice. */}}
{{- define "tcaplus.instance" -}}
{{- $name := eq .Chart.Name "tcaplus-operator" | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) }}
{{- $name = .Values.fullnameOverride | default $name }}
{{- $valid := regexReplaceAll "[^a-z0-9.]+" (lower $name) "-" | trunc 54 | trimAll "-." }}
{{- regexMatch "^[-.a-z0-9]{0,62}[a-z0-9]$" $name | ternary $name (printf "%s-%s" $valid (sha256sum $name | trunc 8)) }}
{{- end }}

{{/* A quantity as a plain number. */}}
{{- define "tcaplus.quantity" -}}
{{- $units := dict "" 1.0 "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024.0 "Mi" 1048576.0 "Gi" 1073741824.0 "Ti" 1099511627776.0 }}
{{- $unit := regexFind "[a-zA-Z]*$" (toString .) }}
{{- mulf (toString . | trimSuffix $unit) (get $units $unit) }}
{{- end }}

{{/* The enabled operators, each with its name as a program and the names of its objects. Those outside the release's
namespace have that in their name, since a release of the same name may live in another. */}}
{{- define "tcaplus.operators" -}}
{{- range $variant := list "owned" "external" }}
{{- $values := index $.Values $variant }}
{{- if $values.enabled }}
- variant: {{ $variant }}
  program: {{ $variant }}-operator
  name: {{ include "tcaplus.instance" $ }}-{{ $variant }}-operator
  wideName: {{ include "tcaplus.instance" $ }}-{{ $variant }}-operator.{{ $.Release.Namespace }}
  image: {{ $values.image | default (printf "%s/%s-operator:%s" (trimSuffix "/" $.Values.image.registry) $variant $.Values.image.tag) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* One for each operator and shard. */}}
{{- define "tcaplus.deployments" -}}
{{- range $operator := include "tcaplus.operators" . | fromYamlArray }}
{{- range $.Values.shards | default (list (dict "name" "" "selector" "")) }}
- name: {{ list $operator.name .name | compact | join "-" }}
  operator: {{ toJson $operator }}
  selector: {{ quote .selector }}
  labels:
    app.kubernetes.io/name: {{ $operator.program }}
    app.kubernetes.io/instance: {{ include "tcaplus.instance" $ | quote }}
    example.blazehu.com/shard: {{ quote .name }}
{{- end }}
{{- end }}
{{- end }}

{{/* The labels of an object. Takes the root, then any further labels. */}}
{{- define "tcaplus.labels" -}}
{{- $root := first . }}
{{- $labels := dict "app.kubernetes.io/instance" (include "tcaplus.instance" $root) "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- $_ := set $labels "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | trimAll "-._") }}
{{- range rest . }}
{{- $labels = merge $labels . }}
{{- end }}
{{- toYaml $labels }}
{{- end }}

{{/* The metadata of an object in the release's namespace. Takes the root, its name, then any further labels. */}}
{{- define "tcaplus.metadata" -}}
name: {{ index . 1 }}
namespace: {{ quote (first .).Release.Namespace }}
labels: {{- include "tcaplus.labels" (prepend (slice . 2) (first .)) | nindent 2 }}
{{- end }}

{{/* What TKE's pod-identity-webhook looks for on a ServiceAccount. */}}
{{- define "tcaplus.identityAnnotations" -}}
tke.cloud.tencent.com/role-arn: {{ quote .roleArn }}
tke.cloud.tencent.com/audience: {{ quote .audience }}
tke.cloud.tencent.com/token-expiration: {{ int .tokenExpiration | quote }}
{{- end }}
