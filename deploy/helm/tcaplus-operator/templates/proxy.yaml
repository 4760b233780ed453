{{- with .Values.proxy.url }}
apiVersion: v1
kind: Secret
metadata: {{- include "tcaplus.metadata" (list $ (print (include "tcaplus.instance" $) "-operator-proxy")) | nindent 2 }}
data:
  url: {{ b64enc . | quote }}
{{- end }}
