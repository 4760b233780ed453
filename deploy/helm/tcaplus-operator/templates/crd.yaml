{{- /* Not in crds/, which Helm never upgrades. Deleting the CRD would delete every resource, so it is kept. */}}
{{- /* `cargo xtask gen-crds` writes everything in files/. */}}
{{- /* Argo CD prunes in spite of Helm's annotation, so it gets its own. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- /* Two aliases in one release must not both render it. .Release is the one map that they share. */}}
{{- if and .Values.crd.install (not (hasKey .Release "hasTcaplusCrd")) }}
{{- $_ := set .Release "hasTcaplusCrd" true }}
{{- range $file := list "files/tcaplus.yaml" "files/roles.yaml" "files/no-downgrade.yaml" }}
{{- range $.Files.Get $file | replace "\r\n" "\n" | splitList "\n---\n" }}
{{- $kept := dict "annotations" $keep "labels" (include "tcaplus.labels" (list $) | fromYaml) }}
---
{{ merge (fromYaml .) (dict "metadata" $kept) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
