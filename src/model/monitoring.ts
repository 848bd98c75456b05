// The names of Holdfast's metrics, which workflows, activities and the worker all record.
import type { MetricCounter, MetricGauge, MetricMeter } from '@temporalio/common';

const COUNTERS = {
  operations: 'Applies and destroys that have ended',
  identity_errors: "Work refused for the worker's credentials or allow-lists",
};

const GAUGES = {
  worker_polling: '1 while the worker is taking work and Temporal answers it',
  stacks: 'Stacks on the task queue',
  unresolved_intents: 'Creates with no known outcome, and strays not yet removed',
  census_timestamp_seconds: 'When the stacks were last counted',
};

export function counter(meter: MetricMeter, name: keyof typeof COUNTERS): MetricCounter {
  return meter.createCounter(`holdfast_${name}`, undefined, COUNTERS[name]);
}

export function gauge(meter: MetricMeter, name: keyof typeof GAUGES): MetricGauge {
  return meter.createGauge(`holdfast_${name}`, 'int', undefined, GAUGES[name]);
}
