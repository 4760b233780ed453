{{- /* Values that contradict each other. values.schema.json checks each one alone. */}}
{{- $identity := .Values.tencent.identity }}
{{- if not (or .Values.owned.enabled .Values.external.enabled .Values.crd.install) }}
{{- fail "there is nothing to install: set owned.enabled, external.enabled or crd.install" }}
{{- end }}
{{- if ne (empty $identity.roleArn) (empty $identity.namespaces) }}
{{- fail "set both tencent.identity.roleArn and tencent.identity.namespaces, or neither" }}
{{- end }}
{{- range $identity.namespaces }}
{{- if and $.Values.namespaces (not (has . $.Values.namespaces)) }}
{{- fail (printf "tencent.identity.namespaces has %q, which is not among namespaces" .) }}
{{- end }}
{{- end }}
{{- if and .Values.proxy.url .Values.proxy.existingSecret.name }}
{{- fail "set proxy.url or proxy.existingSecret.name, not both" }}
{{- end }}
{{- range $field := list "name" "selector" }}
{{- $seen := list }}
{{- range $.Values.shards }}
{{- if has (get . $field) $seen }}
{{- fail (printf "two shards have the %s %q" $field (get . $field)) }}
{{- end }}
{{- $seen = append $seen (get . $field) }}
{{- end }}
{{- end }}
