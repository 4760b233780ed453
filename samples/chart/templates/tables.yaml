{{- $files := dict }}
{{- range $path, $_ := .Files.Glob "proto/**.proto" }}
{{- /* A key cannot hold "/", so "__" stands for it. */}}
{{- $_ := set $files (trimPrefix "proto/" $path | replace "/" "__") ($.Files.Get $path) }}
{{- else }}
{{- fail "proto/ holds no .proto file" }}
{{- end }}
{{- $listing := "" }}
{{- $fields := dict "data" dict "binaryData" dict }}
{{- range $key, $text := $files }}
{{- $listing = printf "%s%s  %s\n" $listing (sha256sum $text) $key }}
{{- /* Text loses bytes that are not UTF-8, such as comments in GBK, and some control characters. */}}
{{- $isText := regexMatch `[\x{7f}-\x{9f}\x{fffd}-\x{ffff}]` $text | not }}
{{- $_ := set (get $fields ($isText | ternary "data" "binaryData")) $key ($isText | ternary $text (b64enc $text)) }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-tables
{{- range $field, $entries := $fields }}
{{- with $entries }}
{{ $field }}:
  {{- range $key, $value := . }}
  {{ quote $key }}: {{ quote $value }}
  {{- end }}
{{- end }}
{{- end }}
---
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: {{ quote .Release.Name }}
spec:
  configMapRef:
    name: {{ .Release.Name }}-tables
  # The files' digest. It gives each version a new generation; without it, --wait would take the old Ready for the new.
  checksum: sha256:{{ sha256sum $listing }}
  removalPolicy: {{ quote .Values.removalPolicy }}
  {{- with .Values.approvedPlan }}
  approvedPlan: {{ quote . }}
  {{- end }}
  {{- with .Values.target }}
  target: {{- toYaml . | nindent 4 }}
  {{- end }}
