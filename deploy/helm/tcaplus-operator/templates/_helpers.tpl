{{/* The enabled operators, each with its name as a program and the name of its objects. */}}
{{- define "tcaplus.operators" -}}
{{- range $variant := list "owned" "external" }}
{{- $values := index $.Values $variant }}
{{- if $values.enabled }}
- variant: {{ $variant }}
  program: {{ $variant }}-operator
  name: {{ $.Release.Name }}-{{ $variant }}-operator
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
    app.kubernetes.io/instance: {{ quote $.Release.Name }}
    example.blazehu.com/shard: {{ quote .name }}
{{- end }}
{{- end }}
{{- end }}

{{/* The labels of an object. Takes the root, then any further labels. */}}
{{- define "tcaplus.labels" -}}
{{- $root := first . }}
{{- $labels := dict "app.kubernetes.io/instance" $root.Release.Name "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- $_ := set $labels "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-") }}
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
