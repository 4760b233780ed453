{{- if .Values.flowSchema.enabled }}
{{- range include "tcaplus.operators" . | fromYamlArray }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ .wideName }}
  labels: {{- include "tcaplus.labels" (list $) | nindent 4 }}
spec:
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 250
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: {{ .name }}
            namespace: {{ quote $.Release.Namespace }}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: ["*"]
{{- end }}
{{- end }}
