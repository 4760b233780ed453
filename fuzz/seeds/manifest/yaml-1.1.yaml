%YAML 1.1
--- # a typed list
apiVersion: v1
kind: ConfigMapList
items:
- metadata: {name: a, labels: {commit: 48e7315, commit: 0x1_F}}
  data: &files
    a.proto: |2+
       message A {}

    ? b.proto
    : !!binary bWVzc2FnZSBCIHt9
- metadata: !<tag:yaml.org,2002:map> {name: !a%41 b}
  data: {<<: [*files, {c.proto: "\x41\u00e9\L"}], 'd.proto': ~}
  binaryData:
    e.proto: >-
      bWVzc2FnZSBFIHt9
...
