{{- with .Values.proxy.url }}
apiVersion: v1
kind: Secret
metadata: {{- include "tcaplus.metadata" (list $ (print $.Release.Name "-operator-proxy")) | nindent 2 }}
data:
  url: {{ b64enc . | quote }}
{{- end }}
