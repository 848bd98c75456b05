# Otherwise every timer takes about a second, however short it is.
history.timerProcessorMaxTimeShift:
  - value: 10ms
# Holdfast's workflow IDs are fixed, and by default one cannot be used again within a second.
history.workflowIdReuseMinimalInterval:
  - value: 0s
frontend.enableServerVersionCheck:
  - value: false
