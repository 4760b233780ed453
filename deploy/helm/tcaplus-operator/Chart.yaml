apiVersion: v2
name: tcaplus-operator
description: Operators that keep TcaplusDB tables in step with the .proto files of a ConfigMap
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.31.0-0"
keywords: [tcaplusdb, protobuf, operator]
