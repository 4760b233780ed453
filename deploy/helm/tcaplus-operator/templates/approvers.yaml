{{- if (.Values.approvers).enabled }}
{{- $name := printf "%s-approvers.%s" (include "tcaplus.instance" .) .Release.Namespace }}
{{- range .Files.Get "files/approvers.yaml" | replace "\r\n" "\n" | replace "tcaplus-approvers" $name | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "labels" (include "tcaplus.labels" (list $) | fromYaml) }}
{{- if and $.Values.namespaces (eq $object.kind "ValidatingAdmissionPolicyBinding") }}
{{- $served := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" $.Values.namespaces }}
{{- $_ := set $object.spec "matchResources" (dict "namespaceSelector" (dict "matchExpressions" (list $served))) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
