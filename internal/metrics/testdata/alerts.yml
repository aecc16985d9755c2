# For "promtool test rules". These are the rules that join series, where a wrong label would keep one silent.
rule_files: [../../../examples/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'broker_master{instance="leader"}', values: 1+0x60}
      - {series: 'broker_master{instance="follower"}', values: 0+0x60}
      - {series: 'broker_queue_messages{instance="leader",queue="stuck",state="ready"}', values: 5+1x60}
      - {series: 'broker_queue_pops_total{instance="leader",queue="stuck"}', values: 9+0x60}
      - {series: 'broker_queue_messages{instance="follower",queue="stuck",state="ready"}', values: 5+1x60}
      - {series: 'broker_queue_pops_total{instance="follower",queue="stuck"}', values: 9+0x60}
      - {series: 'broker_queue_messages{instance="leader",queue="busy",state="ready"}', values: 5+0x60}
      - {series: 'broker_queue_pops_total{instance="leader",queue="busy"}', values: 0+9x60}
      - {series: 'broker_group_lag_entries{instance="leader",stream="s",group="slow"}', values: 20000+10x60}
      - {series: 'broker_group_lag_entries{instance="leader",stream="s",group="gaining"}', values: 90000-900x60}
      - {series: 'broker_master_link_up{instance="follower"}', values: 0+0x60}
      - {series: 'broker_raft_has_leader{instance="follower"}', values: 1+0x60}
      - {series: 'broker_master_link_up{instance="replica"}', values: 0+0x60}
      - {series: 'broker_memory_used_bytes{instance="leader"}', values: 100+0x60}
      - {series: 'broker_memory_limit_bytes{instance="leader"}', values: 0+0x60}
    promql_expr_test:
      - expr: count by (alertname, instance, queue, group) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="BrokerQueueNotDraining",instance="leader",queue="stuck"}', value: 1}
          - {labels: '{alertname="BrokerGroupLagging",instance="leader",group="slow"}', value: 1}
          - {labels: '{alertname="BrokerMasterLinkDown",instance="replica"}', value: 1}
