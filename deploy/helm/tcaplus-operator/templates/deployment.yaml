{{- $values := .Values }}
{{- $available := $values.highAvailability.enabled }}
{{- $overNodes := dict "topologyKey" "kubernetes.io/hostname" "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" }}
{{- $spread := $values.topologySpreadConstraints | default ($available | ternary (list $overNodes) list) }}
{{- /* A pod reads these only as it starts, so a change must replace it. */}}
{{- $checksum := list $values.tencent.identity $values.proxy.url | toJson | sha256sum }}
{{- $extra := dict }}
{{- range $values.extraEnv }}
{{- $_ := set $extra .name . }}
{{- end }}
{{- range $deployment := include "tcaplus.deployments" . | fromYamlArray }}
{{- $selector := dict "matchLabels" .labels }}
{{- $variables := dict
  "TCAPLUS_NAMESPACE" (join "," $values.namespaces)
  "TCAPLUS_SELECTOR" .selector
  "TCAPLUS_TENCENT_ENDPOINT" $values.tencent.endpoint
  "TCAPLUS_TENCENT_STS_ENDPOINT" $values.tencent.stsEndpoint
  "TCAPLUS_TENCENT_IDENTITY_NAMESPACE" (join "," $values.tencent.identity.namespaces)
  "NO_PROXY" (join "," $values.proxy.noProxy)
}}
{{- $proxy := or $values.proxy.url $values.proxy.existingSecret.name }}
{{- range $name, $value := merge (dict "HTTPS_PROXY" $proxy "HTTP_PROXY" $proxy) $variables }}
{{- if and $value (hasKey $extra $name) }}
{{- fail (printf "extraEnv sets %s, which another value sets too" $name) }}
{{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tcaplus.metadata" (list $ .name .labels) | nindent 2 }}
spec:
  replicas: {{ $available | ternary $values.highAvailability.replicas 1 }}
  selector: {{- toYaml $selector | nindent 4 }}
  template:
    metadata:
      labels: {{- merge (deepCopy .labels) (omit ($values.podLabels | default dict) "example.blazehu.com/shard") | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/settings" $checksum) ($values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ .operator.name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      {{- with $values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- with $spread }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ merge (hasKey . "labelSelector" | ternary (deepCopy .) (set (deepCopy .) "labelSelector" $selector)) $overNodes | toJson }}
        {{- end }}
      {{- end }}
      {{- with $values.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $values.extraVolumes }}
      volumes: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ quote .operator.image }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          env:
            {{- range $name, $value := dict "TCAPLUS_LEADER_ELECT" "true" "TCAPLUS_LISTEN" ":8080" }}
            {{- if not (hasKey $extra $name) }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- end }}
            {{- range $name, $value := $variables }}
            {{- if $value }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- end }}
            {{- if $proxy }}
            {{- /* An http:// endpoint goes by the second, and would otherwise be reached directly. */}}
            {{- range list "HTTPS_PROXY" "HTTP_PROXY" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {{ empty $values.proxy.url | ternary $values.proxy.existingSecret (dict "name" (print (include "tcaplus.instance" $) "-operator-proxy") "key" "url") | toJson }}
            {{- end }}
            {{- end }}
            {{- with $values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with $values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with $values.extraVolumeMounts }}
          volumeMounts: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
{{- if $available }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tcaplus.metadata" (list $ .name .labels) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {{- toYaml $selector | nindent 4 }}
{{- end }}
{{- end }}
