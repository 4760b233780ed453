# The ConfigMap is yours. external-operator follows it and never writes it.
# After an edit of the ConfigMap alone, wait with `kubectl tcaplus wait`. For other tools, copy samples/kustomize instead.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tcaplus-configmap-example
data:
  demo.proto: |
    syntax = "proto3";
    package example;

    message Example {
      uint32 a = 1;
      uint32 b = 2;
      uint32 c = 3;
    }
---
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: tcaplus-sample
spec:
  checksum: "123"
  configMapRef:
    name: tcaplus-configmap-example
