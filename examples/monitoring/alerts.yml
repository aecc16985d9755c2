# Alert rules for Prometheus. They expect a job named broker. Fit the thresholds to your queues.
groups:
  - name: broker-server
    rules:
      - alert: BrokerDown
        expr: up{job="broker"} == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} cannot be scraped"}
      - alert: BrokerNotReady
        expr: broker_ready == 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} is not ready, and /readyz says why"}
      - alert: BrokerRefusesWrites
        expr: broker_disk_shortage == 1
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} is short of disk and refuses new data"}
      - alert: BrokerDiskFilling
        expr: predict_linear(broker_disk_free_bytes[1h], 4 * 3600) < broker_disk_reserve_bytes
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The disk of {{ $labels.instance }} will be full within four hours"}
      - alert: BrokerCannotReadData
        expr: increase(broker_cache_failed_loads_total[15m]) > 0
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} has met stored data that it cannot read"}
      - alert: BrokerMemoryNearLimit
        expr: broker_memory_used_bytes / (broker_memory_limit_bytes > 0) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} uses over 90% of maxmemory"}
      - alert: BrokerClientsNearLimit
        expr: broker_clients / broker_clients_limit > 0.9
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has over 90% of maxclients"}
      - alert: BrokerSlowCommits
        expr: histogram_quantile(0.99, rate(broker_commit_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Commits on {{ $labels.instance }} take {{ $value | humanizeDuration }}"}
      - alert: BrokerScrapeIncomplete
        expr: broker_scrape_complete == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.part }} metrics of {{ $labels.instance }} are missing: check the scraper's rights"}

  # Followers report the same queues. "broker_master == 1" keeps one alert for a group.
  - name: broker-queues
    rules:
      - alert: BrokerQueueNotDraining
        expr: >
          min_over_time(broker_queue_messages{state="ready"}[15m]) > 0
          and ignoring (state) increase(broker_queue_pops_total[15m]) == 0
          and on (job, instance) broker_master == 1
        for: 15m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.queue }} has jobs, and none is being finished"}
      - alert: BrokerGroupLagging
        expr: >
          broker_group_lag_entries > 10000 and deriv(broker_group_lag_entries[15m]) >= 0
          and on (job, instance) broker_master == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.group }} is {{ $value }} entries behind on {{ $labels.stream }}, and is not catching up"}
      - alert: BrokerEntryStuck
        expr: broker_group_oldest_pending_age_seconds > 3600 and on (job, instance) broker_master == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.group }} has not acknowledged an entry that {{ $labels.stream }} got {{ $value | humanizeDuration }} ago"}
      - alert: BrokerManyRedeliveries
        expr: >
          (rate(broker_queue_redeliveries_total[10m]) > 1 or rate(broker_group_redeliveries_total[10m]) > 1)
          and on (job, instance) broker_master == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Workers of {{ $labels.queue }}{{ $labels.stream }} keep failing or timing out"}
      - alert: BrokerDeadLetters
        expr: broker_backlog_messages{state="dead"} > 0 and on (job, instance) broker_master == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Database {{ $labels.db }} has {{ $value }} dead letters from {{ $labels.type }}s"}

  - name: broker-replication
    rules:
      - alert: BrokerGroupHasNoLeader
        expr: broker_raft_has_leader == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} knows of no leader"}
      - alert: BrokerMemberDown
        expr: broker_raft_member_up == 0 and on (job, instance) broker_master == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The leader cannot reach {{ $labels.member }}"}
      - alert: BrokerMemberLagging
        expr: broker_raft_member_lag_entries > 10000
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.member }} is {{ $value }} entries behind"}
      - alert: BrokerFrequentElections
        expr: changes(broker_raft_term[30m]) > 3
        labels: {severity: warning}
        annotations: {summary: "The group of {{ $labels.instance }} keeps changing its leader"}
      - alert: BrokerMasterLinkDown
        expr: broker_master_link_up == 0 unless broker_raft_has_leader
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has lost its master, and its data is getting old"}
