{{- /* Takes two maps, and merges the second into the first. Sprig's merge would lose false, and keep null. */}}
{{- define "tables.merge" }}
{{- $into := first . }}
{{- range $key, $value := last . }}
{{- if kindIs "invalid" $value }}
{{- $_ := unset $into $key }}
{{- else if kindIs "map" $value }}
{{- /* Half of one wave's selector and half of another's would select nothing. */}}
{{- if or (eq $key "after") (not (hasKey $into $key)) }}
{{- $_ := set $into $key dict }}
{{- end }}
{{- include "tables.merge" (list (get $into $key) $value) }}
{{- else }}
{{- $_ := set $into $key $value }}
{{- end }}
{{- end }}
{{- end }}

{{- /* As JSON: each realm's name, labels, annotations and spec fields. */}}
{{- define "tables.realms" }}
{{- $realms := .Values.realms | default list }}
{{- if and .Values.waves (not $realms) }}
{{- fail "there are waves, but no realms" }}
{{- end }}

{{- /* What each wave adds. One without realms is passed over, or the next would wait for nobody. */}}
{{- $fleet := dict "example.blazehu.com/fleet" .Release.Name }}
{{- $waves := dict }}
{{- $rollout := dict }}
{{- range $wave := .Values.waves }}
{{- if hasKey $waves .name }}
{{- fail (printf "two waves have the name %q" .name) }}
{{- end }}
{{- $labels := merge (dict "wave" .name) $fleet }}
{{- $_ := set $waves .name (merge (dict "labels" $labels) $rollout) }}
{{- range $realms }}
{{- if eq (.wave | default "") $wave.name }}
{{- $rollout = dict "rollout" (dict "after" (dict "matchLabels" $labels) "soak" $wave.soak) }}
{{- end }}
{{- end }}
{{- end }}

{{- $all := list }}
{{- $claims := dict }}
{{- range $realms | default (list (dict "name" .Release.Name)) }}
{{- $name := .name }}
{{- if and .wave (not (hasKey $waves .wave)) }}
{{- fail (printf "realm %q has the wave %q, which is not among waves" $name .wave) }}
{{- else if and $waves (not .wave) }}
{{- fail (printf "realm %q has no wave" $name) }}
{{- else if and (hasKey . "tableGroupId") (hasKey (.target | default dict) "tableGroupId") }}
{{- fail (printf "realm %q has both tableGroupId and target.tableGroupId" $name) }}
{{- end }}
{{- $wave := get $waves (.wave | default "") | default (dict "labels" ($realms | empty | ternary dict $fleet)) }}
{{- $realm := dict }}
{{- include "tables.merge" (list $realm (omit $.Values "waves" "realms" "global" "enabled")) }}
{{- include "tables.merge" (list $realm (pick $wave "rollout")) }}
{{- include "tables.merge" (list $realm (omit . "wave" "tableGroupId")) }}
{{- range $label, $value := $wave.labels }}
{{- if ne (dig "labels" $label $value $realm) $value }}
{{- fail (printf "realm %q sets the label %q, which the waves need" $name $label) }}
{{- end }}
{{- end }}
{{- with $wave.labels }}
{{- include "tables.merge" (list $realm (dict "labels" .)) }}
{{- end }}
{{- with pick . "tableGroupId" }}
{{- include "tables.merge" (list $realm (dict "target" .)) }}
{{- end }}
{{- $realm = toJson $realm | replace "$(REALM)" $name | fromJson }}

{{- $own := list (printf "the name %q" $name) }}
{{- with $target := $realm.target }}
{{- range list "region" "clusterId" "tableGroupId" }}
{{- $value := get $target . }}
{{- if eq (toString $value) "" }}
{{- fail (printf "realm %q has a target without %s" $name .) }}
{{- end }}
{{- /* YAML reads an id without quotes as a number. A wrong cluster is not found, but a wrong group may be created. */}}
{{- if and (eq . "tableGroupId") (not (kindIs "string" $value)) }}
{{- fail (printf "realm %q has the number %d for tableGroupId; quote it or use --set-string, since YAML reads 0101 as 65" $name (int64 $value)) }}
{{- end }}
{{- $_ := set $target . (kindIs "string" $value | ternary $value (int64 $value | toString)) }}
{{- end }}
{{- range $field, $value := pick $target "tableGroupId" "tableGroupName" }}
{{- $own = append $own (printf "the %s %q of cluster %s in %s" $field $value $target.clusterId $target.region) }}
{{- end }}
{{- end }}
{{- with $realm.configMapTemplate }}
{{- $own = append $own (printf "the configMapTemplate %q" .name) }}
{{- end }}
{{- range $own }}
{{- if hasKey $claims . }}
{{- fail (printf "realms %q and %q both have %s" (get $claims .) $name .) }}
{{- end }}
{{- $_ := set $claims . $name }}
{{- end }}
{{- if and $realm.rollout (not (hasKey $realm.rollout "after")) }}
{{- fail (printf "realm %q has a rollout, but nothing to come after" $name) }}
{{- end }}
{{- $all = append $all $realm }}
{{- end }}
{{- toJson $all }}
{{- end }}
