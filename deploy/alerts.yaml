# Example Prometheus rules for workers that run with --metrics-address. docs/operating.md says what to do about each.
groups:
  - name: holdfast
    rules:
      # A worker that is gone exports nothing, so this has to name its queue. Copy it for each one.
      - alert: HoldfastNoWorkerPolling
        expr: absent(holdfast_worker_polling{taskQueue="holdfast"} == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No worker is polling the task queue holdfast, so clean-ups, sweeps and ttls are on hold.

      # Every worker of a queue counts the same stacks, hence max and not sum.
      - alert: HoldfastStackNeedsAttention
        expr: max by (namespace, taskQueue) (holdfast_stacks{status="needs-attention"}) > 0
        # The sweeps settle most of these within their 15 minutes.
        for: 20m
        labels: { severity: page }
        annotations:
          summary: "{{ $value }} stacks on {{ $labels.taskQueue }} need attention. holdfast list names them."

      - alert: HoldfastUnresolvedIntents
        expr: max by (namespace, taskQueue) (holdfast_unresolved_intents) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value }} creates on {{ $labels.taskQueue }} are unresolved, and may have made something."

      - alert: HoldfastOperationsFailing
        expr: sum by (namespace, taskQueue) (increase(holdfast_operations_total{outcome=~"failed|timed-out"}[30m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: Operations on {{ $labels.taskQueue }} have failed or run out of time in the last half hour.

      - alert: HoldfastThrottled
        expr: >-
          sum by (taskQueue, region) (rate(holdfast_ec2_throttles_total[5m]))
          / sum by (taskQueue, region) (rate(holdfast_ec2_calls_total[5m])) > 0.1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: EC2 throttles {{ $value | humanizePercentage }} of the calls in {{ $labels.region }}.

      - alert: HoldfastNoCapacity
        expr: sum by (taskQueue, region, code) (rate(holdfast_ec2_capacity_errors_total[5m])) > 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: EC2 keeps answering {{ $labels.code }} in {{ $labels.region }}.

      # The second half catches a counter's first appearance, in which Prometheus sees no increase.
      - alert: HoldfastIdentityRefused
        expr: >-
          sum by (taskQueue, code) (
            increase(holdfast_identity_errors_total[10m]) > 0
            or (holdfast_identity_errors_total unless holdfast_identity_errors_total offset 10m)
          )
        labels: { severity: ticket }
        annotations:
          summary: A worker on {{ $labels.taskQueue }} met {{ $labels.code }}. holdfast doctor says more.

      - alert: HoldfastWorkflowTasksFailing
        expr: >-
          sum by (namespace, task_queue) (
            increase(temporal_workflow_task_execution_failed_total{workflow_type=~"holdfast.*"}[15m]) > 0
          )
        for: 20m
        labels: { severity: page }
        annotations:
          summary: A worker on {{ $labels.task_queue }} cannot run a workflow. It may lack a key, or be too old.

      - alert: HoldfastCensusStale
        expr: >-
          max by (namespace, taskQueue) (holdfast_worker_polling) == 1
          unless time() - max by (namespace, taskQueue) (holdfast_census_timestamp_seconds) < 300
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: No worker can count the stacks on {{ $labels.taskQueue }}, so the alerts on stacks are blind.
