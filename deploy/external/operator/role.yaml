apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator
  annotations:
    example.blazehu.com/part-of: operator
rules:
  # patch sets the finalizer of deletionPolicy: Recycle.
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus]
    verbs: [list, watch, patch]
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
