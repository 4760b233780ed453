{{- /* Not in crds/, which Helm never upgrades. Deleting the CRD would delete every resource, so it is kept. */}}
{{- /* `cargo xtask gen-crds` writes everything in files/. */}}
{{- if .Values.crd.install }}
{{- range $file := list "files/tcaplus.yaml" "files/roles.yaml" }}
{{- range $.Files.Get $file | replace "\r\n" "\n" | splitList "\n---\n" }}
{{- $kept := dict "annotations" (dict "helm.sh/resource-policy" "keep") "labels" (include "tcaplus.labels" (list $) | fromYaml) }}
---
{{ merge (fromYaml .) (dict "metadata" $kept) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
