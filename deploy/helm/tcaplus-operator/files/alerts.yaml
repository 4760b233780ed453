# kustomize puts the operator's name in the first quoted string of each expression, so that must be the job.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: operator
  namespace: system
spec:
  groups:
    - name: tcaplus
      rules:
        - alert: TcaplusOperatorDown
          expr: absent(up{job="operator"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of the operator answers, so no schema change is applied.
        - alert: TcaplusOperatorHasNoLeader
          expr: max by (job, namespace) (tcaplus_leader{job="operator"}) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica holds the Lease, so no schema change is applied.
        - alert: TcaplusWatchDown
          expr: max by (job, namespace, watch) (tcaplus_watch_up{job="operator"}) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: A watch keeps failing, so edits go unseen. The operator's log names the cause.
        - alert: TcaplusReconcileErrors
          expr: sum by (job, namespace) (rate(tcaplus_reconciles_total{job="operator", result="error"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Reconciles keep failing. The operator's log names the resource and the cause.
        - alert: TcaplusQueueBacklog
          expr: max by (job, namespace) (tcaplus_queue_depth{job="operator"}) > 100
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The operator is not keeping up. Raise --concurrency, or shard with --selector.
        - alert: TcaplusResourcesStalled
          expr: >-
            max by (job, namespace, reason) (tcaplus_resources{job="operator",
            reason=~"ConfigMapConflict|InvalidSchema|ApprovalRequired|IncompatibleChange|TableConflict|Drifted|CloudRejected|ManualStepRequired|RolloutCycle|InvalidWindow"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Resources wait for a person. Find them with kubectl get tcaplus -A.
        - alert: TcaplusResourcesNotConverging
          expr: >-
            max by (job, namespace, reason) (tcaplus_resources{job="operator",
            reason=~"ConfigMapNotFound|ChecksumMismatch|Applying|CloudUnavailable"}) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Resources have been reconciling for an hour. Find them with kubectl get tcaplus -A.
        - alert: TcaplusRolloutBlocked
          expr: max by (job, namespace) (tcaplus_rollout_waiting{job="operator", cause="blocked"}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Later waves wait for a resource that needs a person. Find it with kubectl tcaplus status -A.
        - alert: TcaplusRolloutStuck
          expr: >-
            max by (job, namespace) (tcaplus_rollout_waiting{job="operator", cause="earlier_wave"}) > 0
            unless on (job, namespace) tcaplus_rollout_waiting{cause="soak"} > 0
            unless on (job, namespace) tcaplus_waiting{for=~"servers|window"} > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Resources have waited an hour for an earlier wave. Find them with kubectl tcaplus status -A.
        - alert: TcaplusWaitingForServers
          expr: max by (job, namespace) (tcaplus_waiting_longest_seconds{job="operator", for="servers"}) > 6 * 3600
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A loss has waited six hours for old game servers to go. Find it with kubectl tcaplus status -A.
        - alert: TcaplusWaitingForWave
          expr: max by (job, namespace) (tcaplus_waiting_longest_seconds{job="operator", for="wave"}) > 24 * 3600
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A change has waited a day for an earlier wave. Find it with kubectl tcaplus status -A.
        - alert: TcaplusWaitingForWindow
          expr: max by (job, namespace) (tcaplus_waiting_longest_seconds{job="operator", for="window"}) > 8 * 24 * 3600
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A change has waited eight days for a window. Find it with kubectl tcaplus status -A.
