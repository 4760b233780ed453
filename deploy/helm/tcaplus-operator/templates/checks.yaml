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

{{- /* The API server refuses such a pod, or the ReplicaSet finds out only when it creates one. */}}
{{- range $list, $field := dict "extraEnv" "name" "extraVolumes" "name" "extraVolumeMounts" "mountPath" }}
{{- $seen := list }}
{{- range get $.Values $list | default list }}
{{- if has (get . $field) $seen }}
{{- fail (printf "%s has the %s %q twice" $list $field (get . $field)) }}
{{- end }}
{{- $seen = append $seen (get . $field) }}
{{- end }}
{{- end }}
{{- range .Values.extraEnv }}
{{- if and .value .valueFrom }}
{{- fail (printf "extraEnv gives %s both value and valueFrom" .name) }}
{{- else if and (eq .name "TCAPLUS_LISTEN") (not (regexMatch `^(|0\.0\.0\.0|\[::\]|\[?\$\(.*):8080$` (.value | default ""))) }}
{{- fail "extraEnv moves TCAPLUS_LISTEN away from the probes, which ask port 8080 of the pod's address" }}
{{- end }}
{{- end }}
{{- $volumes := list }}
{{- range .Values.extraVolumes }}
{{- $volumes = append $volumes .name }}
{{- end }}
{{- range .Values.extraVolumeMounts }}
{{- if not (has .name $volumes) }}
{{- fail (printf "extraVolumeMounts has %q, which is not among extraVolumes" .name) }}
{{- end }}
{{- end }}
{{- range $resource, $limit := (.Values.resources).limits }}
{{- $request := get ($.Values.resources.requests | default dict) $resource }}
{{- if and $request $limit (gt (include "tcaplus.quantity" $request | float64) (include "tcaplus.quantity" $limit | float64)) }}
{{- fail (printf "resources.requests.%s is %v, above its limit of %v; set both" $resource $request $limit) }}
{{- end }}
{{- end }}
