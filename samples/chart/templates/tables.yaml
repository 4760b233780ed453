{{- $configMap := print .Release.Name "-tables" }}
{{- $files := dict }}
{{- include "tables.files" (dict "root" . "files" $files) }}
{{- $listing := "" }}
{{- $fields := dict "data" dict "binaryData" dict }}
{{- range $key, $file := $files }}
{{- $listing = printf "%s%s  %s\n" $listing (sha256sum .text) $key }}
{{- /* Text loses bytes that are not UTF-8, such as comments in GBK, and some control characters. */}}
{{- $isText := regexMatch `[\x{7f}-\x{9f}\x{fffd}-\x{ffff}]` .text | not }}
{{- $_ := set (get $fields ($isText | ternary "data" "binaryData")) $key ($isText | ternary .text (b64enc .text)) }}
{{- end }}
{{- $digest := print "sha256:" (sha256sum $listing) -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote $configMap }}
{{- range $field, $entries := $fields }}
{{- with $entries }}
{{ $field }}:
  {{- range $key, $value := . }}
  {{ quote $key }}: {{ quote $value }}
  {{- end }}
{{- end }}
{{- end }}
{{- range include "tables.realms" . | fromJsonArray }}
{{- $spec := omit . "name" "labels" "annotations" }}
{{- range $field, $value := $spec }}
{{- if not (or $value (kindIs "bool" $value)) }}
{{- $_ := unset $spec $field }}
{{- end }}
{{- end }}
{{- if not (or .configMapRef .configMapTemplate) }}
{{- $_ := set $spec "configMapRef" (dict "name" $configMap) }}
{{- end }}
{{- /* The digest gives each version a new generation. Without it, --wait would take the old Ready for the new. */}}
{{- if and (eq (dig "configMapRef" "name" "" $spec) $configMap) (not (.checksum | default "" | trim | lower | hasPrefix "sha256:")) }}
{{- $_ := set $spec "checksum" (list .checksum $digest | compact | join " ") }}
{{- end }}
---
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata: {{- pick . "name" "labels" "annotations" | toYaml | nindent 2 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
