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
    verbs: [get, list, watch, patch]
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus/status]
    verbs: [patch]
  # Some clusters, such as OpenShift, ask for finalizers before an ownerReference may block deletion.
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
