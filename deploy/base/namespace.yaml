apiVersion: v1
kind: Namespace
metadata:
  name: system
  annotations:
    example.blazehu.com/part-of: operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
