# Extend the built-in view, edit and admin roles to Tcaplus resources. Status stays the operators'.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tcaplus-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus, tcaplus/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tcaplus-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [example.blazehu.com]
    resources: [tcaplus]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
